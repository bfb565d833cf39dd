"""Prediction in the reconstructed space: forecasts, backtests and their skill."""

from collections.abc import Hashable, Mapping

import numpy as np
import xarray as xr

from xr_embed.analyses.cycles import CycleChoice
from xr_embed.analyses.declaration import declared
from xr_embed.analyses.forecast_arguments import (
    Leads,
    LibraryName,
    Limits,
    ModelChoice,
)
from xr_embed.analyses.forecast_job import Job, Request
from xr_embed.analyses.forecast_labels import with_cf_times
from xr_embed.analyses.forecast_outputs import Quantiles, distribution_outputs
from xr_embed.analyses.keywords import documented
from xr_embed.analyses.skill_outputs import By, period_dim, periods, skill_outputs
from xr_embed.kernels import Ints
from xr_embed.kernels.prediction.settings import Report
from xr_embed.mapping.companions import Predictors
from xr_embed.mapping.lag_lists import Lags
from xr_embed.mapping.metadata import Output
from xr_embed.mapping.record import Coords, Record
from xr_embed.mapping.time.axis import Span, Step
from xr_embed.mapping.weighing import StateDims, Weights


@declared("forecast", over=("lead",), headlines=("forecast", "status"))
@documented()
def forecast(
    da: xr.DataArray,
    lead: Leads = 1,
    *,
    predictors: Predictors | None = None,
    state: StateDims | None = None,
    weights: Weights = None,
    cycle: CycleChoice = "auto",
    library: LibraryName | Span | xr.DataArray = "expanding",
    tau: Span | xr.DataArray | None = None,
    d: int | xr.DataArray | None = None,
    lags: Lags | None = None,
    model: ModelChoice = "auto",
    theta: float | xr.DataArray | None = None,
    k: int | xr.DataArray | None = None,
    limits: Limits = "auto",
    level: float = 0.9,
    average: Span = 1,
    categories: int | None = None,
    quantiles: Quantiles = None,
    members: int | None = None,
    seed: int = 0,
    coefficients: bool = False,
    candidates: bool = False,
    dim: Hashable | None = None,
    step: Step = None,
) -> xr.Dataset:
    """Forecast past the end of the record, with a distribution from out-of-sample errors.

    The state is the last delay vector. Each lead has a model of its own, learnt from the library
    of earlier vectors and the values that followed them. With r the distance of a library vector
    from the state, `"simplex"` averages the `k` nearest targets with weights exp(-r / least r),
    `"linear"` is least squares with an intercept, and `"smap"` is the same with each row
    multiplied by exp(-theta r / mean r). `"kernel"` instead learns one step by kernel ridge
    regression and iterates it, which follows a chaotic flow furthest.

    Parameters
    ----------
    lead : int, duration or sequence of them
        How far ahead. One value means every lead up to it; a sequence lists the leads.
    predictors : DataArray, Dataset or list of DataArrays, optional
        Further series, paired by stamp, whose past joins that of the data. Dimensions that the
        data has are paired, and the others join the state.
    state : hashable or sequence of them, optional
        The dimensions whose positions together make one state. Each is forecast from all.
    weights : float or DataArray, optional
        Multiplies the variables of the state, or else the predictors; 1 takes them as they are.
        By default a field is weighted by area, and other variables are standardised.
    cycle : {"auto", "annual", "daily", "both", "none"}, int or None
        The cycle to fit on the past, take out and put back; an integer is a period in samples.
        "auto" gives the automatic model the cycles that the axis resolves, and a named one none.
    library : {"expanding", "fixed"}, int, duration or DataArray
        What the models learn from: the record up to each origin, the record up to the start, a
        rolling window of this length, or other runs, such as a control run.
    tau : int, duration or DataArray, optional
        The delay. By default chosen by forecast error, like `d` and `theta`.
    d : int or DataArray, optional
        The embedding dimension: the delays of each variable.
    lags : sequence of int or duration, or DataArray, optional
        How far before the origin each coordinate lies, in place of `tau` and `d`. A DataArray may
        list each series' own along `dim`, as `select_lags` does.
    model : name, regressor or list of them
        "auto", "simplex", "smap", "linear", "kernel", or a baseline: "persistence", "mean", "ar",
        "climatology" or "trend". "auto" blends baselines, smoothers, ridge regressions and whatever
        else shows promise, by their past errors. An object with `fit` and `predict` is copied and
        fitted for each series and lead. A list is blended as "auto" is, and may hold "auto"; in
        the shell, join its names with +.
    theta : float or DataArray, optional
        How local an S-map is; 0 gives the linear model.
    k : int or DataArray, optional
        The neighbours of a simplex. By default one more than the state has coordinates.
    limits : "auto", pair of numbers or None
        The least and the greatest possible value; None leaves one side or both open. "auto"
        gives the automatic model the limits that the past shows, such as 0 for rain.
    level : float
        The share of outcomes that the interval is to hold.
    average : int or duration
        The target at each lead is the mean of so many samples that end there. Those that are
        known already count as they are.
    categories : int, optional
        Adds the `probability` of so many classes, which were equally frequent in the library at
        that time of year, and the `edges` between them. 3 gives terciles.
    quantiles : float or sequence of them, optional
        Adds `quantiles`, the values that the outcome stays below with these probabilities.
    members : int, optional
        Adds so many `members`: equally likely paths, which hang together across leads and series.
    seed : int
        Picks the past errors that the members follow.
    coefficients : bool
        Whether to add `coefficient`, the derivative of a linear, S-map or kernel forecast by
        each coordinate of the state.
    candidates : bool
        Whether to add `weight`, the share of each `candidate` in the blend.

    Returns
    -------
    Dataset
        `forecast`, `lower` and `upper` over `lead`, with the future stamps in `valid_time`. For
        each series, `chosen_model`, `tau`, `d` and `theta`, and a `status` that says why there
        is no forecast, if there is none.

    References
    ----------
    Sugihara and May (1990), Nature 344, 734. Sugihara (1994), Phil. Trans. R. Soc. A 348, 477.

    Examples
    --------
    >>> x[:3000].embed.forecast([5, 10]).forecast.round(1).values
    array([-7. , -9.4])
    >>> x[[3004, 3009]].round(1).values
    array([-7. , -9.4])
    """
    request = Request(
        lead=lead,
        predictors=predictors,
        state=state,
        weights=weights,
        cycle=cycle,
        library=library,
        tau=tau,
        d=d,
        lags=lags,
        model=model,
        theta=theta,
        k=k,
        limits=limits,
        level=level,
        average=average,
        categories=categories,
        step=step,
        coefficients=coefficients,
        candidates=candidates,
        quantiles=quantiles,
        members=members,
        seed=seed,
    )
    record = Record(da, dim, step)
    last = max(record.axis.size - 1, 0)
    job = Job(record, request, last, np.array([last]))
    outputs, coords = _predictions(job, ("lead",))
    del outputs["observed"]
    valid_time = record.axis.coordinate(("lead",), last + job.leads, "valid time")
    result = job.run("forecast", outputs, {"valid_time": valid_time, **coords}, {})
    return with_cf_times(result, record.axis)


@declared("forecast", over=("init", "lead"), headlines=("forecast", "status"), keeps_time=True)
@documented(forecast)
def hindcast(
    da: xr.DataArray,
    lead: Leads = 1,
    *,
    start: object = None,
    predictors: Predictors | None = None,
    state: StateDims | None = None,
    weights: Weights = None,
    cycle: CycleChoice = "auto",
    library: LibraryName | Span | xr.DataArray = "expanding",
    tau: Span | xr.DataArray | None = None,
    d: int | xr.DataArray | None = None,
    lags: Lags | None = None,
    model: ModelChoice = "auto",
    theta: float | xr.DataArray | None = None,
    k: int | xr.DataArray | None = None,
    limits: Limits = "auto",
    level: float = 0.9,
    average: Span = 1,
    categories: int | None = None,
    quantiles: Quantiles = None,
    members: int | None = None,
    seed: int = 0,
    refit: Span | None = None,
    coefficients: bool = False,
    candidates: bool = False,
    dim: Hashable | None = None,
    step: Step = None,
) -> xr.Dataset:
    """The forecasts that would have been issued at each stamp from `start` on.

    Nothing issued at `init` depends on a later sample, and whatever is chosen automatically is
    chosen on the samples up to `start`. At `init` = `start` the result is that of `forecast` on
    the record cut there.

    Parameters
    ----------
    start : label, optional
        The first origin; a position if time has no coordinate. By default the middle of the axis.
    refit : int or duration, optional
        How often a regressor is fitted again. By default whenever a fifth of its library is new.

    Returns
    -------
    Dataset
        `forecast`, `observed`, `lower` and `upper` over `(init, lead)`, with `valid_time`, and
        the variables for each series that `forecast` has.

    References
    ----------
    Tashman (2000), Int. J. Forecasting 16, 437.

    Examples
    --------
    >>> past = x.embed.hindcast(3, start=x.time[3000])
    >>> past.forecast.shape
    (200, 3)
    >>> bool(abs(past.forecast - past.observed).max() < 0.01)
    True
    """
    request = Request(
        lead=lead,
        predictors=predictors,
        state=state,
        weights=weights,
        cycle=cycle,
        library=library,
        tau=tau,
        d=d,
        lags=lags,
        model=model,
        theta=theta,
        k=k,
        limits=limits,
        level=level,
        average=average,
        categories=categories,
        step=step,
        refit=refit,
        coefficients=coefficients,
        candidates=candidates,
        quantiles=quantiles,
        members=members,
        seed=seed,
    )
    record = Record(da, dim, step)
    first, inits = origins(record, start)
    job, dims = Job(record, request, first, inits), ("init", "lead")
    outputs, coords = _predictions(job, dims)
    stamps = {
        "init": record.axis.coordinate(("init",), inits, "time of issue"),
        "valid_time": record.axis.coordinate(dims, inits[:, None] + job.leads, "valid time"),
    }
    result = job.run("hindcast", outputs, {**stamps, **coords}, _backtest_attrs(job, first))
    return with_cf_times(result, record.axis)


@declared(
    "rmse",
    "mae",
    "corr",
    "anomaly_corr",
    "crps",
    "rps",
    "skill_score",
    over=("lead",),
    headlines=("skill_score", "p_value", "horizon"),
    shown_at={"forecaster": 0},
)
@documented(hindcast)
def skill(
    da: xr.DataArray,
    lead: Leads = 1,
    *,
    start: object = None,
    predictors: Predictors | None = None,
    state: StateDims | None = None,
    weights: Weights = None,
    cycle: CycleChoice = "auto",
    library: LibraryName | Span | xr.DataArray = "expanding",
    tau: Span | xr.DataArray | None = None,
    d: int | xr.DataArray | None = None,
    lags: Lags | None = None,
    model: ModelChoice | Mapping[str, ModelChoice] = "auto",
    theta: float | xr.DataArray | None = None,
    k: int | xr.DataArray | None = None,
    limits: Limits = "auto",
    level: float = 0.9,
    average: Span = 1,
    categories: int | None = None,
    refit: Span | None = None,
    by: By | None = None,
    dim: Hashable | None = None,
    step: Step = None,
) -> xr.Dataset:
    """Score a `hindcast` beside the baselines, all causal and on the same origins.

    `"persistence"` repeats the latest sample and `"mean"` is the mean so far. `"ar"` is least
    squares with an intercept for each lead, of the order up to 24 that has the least
    AIC = n log(sum of squared residuals) + 2 order on the samples up to `start`; it has the cycle
    unless `cycle` is None. `"climatology"`, if the axis spans two cycles, is the mean cycle so far.
    `"trend"` is a straight line, with the cycle where `"ar"` has it. All learn from the same
    library as the model.

    Parameters
    ----------
    model : name, regressor, list, or mapping from names to those
        As in `forecast`. The models of a mapping are scored side by side; `coverage` and the
        choices that are reported are those of the first.
    categories : int, optional
        Adds `rps`, the ranked probability score for so many classes, as `forecast` has them.
    by : {"month", "season", "init.month", "init.season"}, optional
        Score each month or season apart, along `month` or `season`: that of the valid time, or
        with "init." that of issue.

    Returns
    -------
    Dataset
        `rmse`, `mae`, `corr`, `anomaly_corr` and the number of origins `n` over
        `(forecaster, lead)`, with the requested model first. Anomalies are departures from the
        climatology known at `init`. The share of outcomes inside its intervals is `coverage`. For
        each series, `ar_order` and the variables that `forecast` has. `skill_score` over `lead` is
        1 - MSE over that of the best baseline. `p_value` tests that the model adds to the
        baselines' best combination, and is small only for a gain. `horizon` is the lead up to
        which the MSE stays 5% below that of the mean, the trend and the climatology; 0 unless the
        first lead beats them with p <= 0.05. With a mapping, these three run over `forecaster`.

    References
    ----------
    Akaike (1974), IEEE Trans. Automat. Contr. 19, 716. Diebold and Mariano (1995), J. Bus. Econ.
    Stat. 13, 253. Harvey, Leybourne and Newbold (1998), J. Bus. Econ. Stat. 16, 254.

    Examples
    --------
    >>> rmse = x.embed.skill([20]).rmse
    >>> rmse.forecaster.values.tolist()
    ['auto', 'persistence', 'mean', 'ar', 'trend']
    >>> bool(rmse.sel(forecaster="auto") < rmse.sel(forecaster="ar") / 10)
    True
    """
    from xr_embed.analyses.forecast_models import baselines

    request = Request(
        lead=lead,
        predictors=predictors,
        state=state,
        weights=weights,
        cycle=cycle,
        library=library,
        tau=tau,
        d=d,
        lags=lags,
        model=model,
        theta=theta,
        k=k,
        limits=limits,
        level=level,
        average=average,
        categories=categories,
        step=step,
        refit=refit,
        is_scored=True,
    )
    record = Record(da, dim, step)
    first, inits = origins(record, start)
    job = Job(record, request, first, inits)
    rivals = baselines(job.cycle, job.cycles.values(), record.axis.size)
    names = list(dict.fromkeys(each.name for each in (*job.models, *rivals)))
    coords = {"forecaster": xr.Variable("forecaster", names, {"long_name": "forecaster"})}
    report = Report(compares=isinstance(model, Mapping))
    if by is not None:
        of_slots, labels, at_init = periods(record.axis, by)
        coords[period_dim(by)] = labels
        of_slots = of_slots[inits[0] if len(inits) else 0 :]
        report = Report(report.compares, labels.size, of_slots, at_init)
    outputs = skill_outputs(record.units, by, report.compares, bool(job.backtest.categories))
    attrs = _backtest_attrs(job, first) | ({} if by is None else {"by": by})
    return job.run("skill", outputs, coords, attrs, baselines=rivals, report=report)


def origins(record: Record, start: object) -> tuple[int, Ints]:
    axis = record.axis
    first = axis.size // 2 if start is None else axis.slot_at("start", start)
    return first, axis.slots[axis.slots >= first]


def _predictions(job: Job, dims: tuple[str, ...]) -> tuple[dict[str, Output], Coords]:
    """The outputs of a forecast or a hindcast, and the coordinates of any further dimensions."""
    if isinstance(job.request.model, Mapping):
        raise TypeError(
            "model= maps names to models, which only skill takes; give one, or a list to blend"
        )
    long_names = {
        "forecast": "forecast",
        "observed": "observed value",
        "lower": "lower end of the prediction interval",
        "upper": "upper end of the prediction interval",
    }
    units = job.record.units
    outputs = {name: Output(long_name, dims, units) for name, long_name in long_names.items()}
    more, coords = distribution_outputs(job.backtest, dims, units)
    outputs |= more
    if job.backtest.delays:
        slope_units = "1" if job.request.predictors is None else None  # they may differ along dim
        long_name = "derivative of the forecast by the coordinate"
        outputs["coefficient"] = Output(long_name, (*dims, "dim"), slope_units)
        coords |= job.coefficient_coords()
    if names := list(job.backtest.candidates):
        outputs["weight"] = Output("weight of the candidate in the blend", (*dims, "candidate"))
        coords["candidate"] = xr.Variable("candidate", names, {"long_name": "candidate"})
    return outputs, coords


def _backtest_attrs(job: Job, start: int) -> dict[str, object]:
    attrs = {"start": job.record.axis.stamps(np.array([start]))[0]}
    return attrs | ({"refit": job.backtest.refit} if job.takes_refit else {})
