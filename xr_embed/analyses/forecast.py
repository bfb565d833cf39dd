"""Prediction in the reconstructed space: forecasts, backtests and their skill."""

from collections.abc import Hashable
from functools import partial
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from xr_embed.analyses.forecast_arguments import (
    Leads,
    Library,
    Model,
    checked_plan,
    model_name,
    origins,
)
from xr_embed.analyses.keywords import documented
from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.prediction.plan import (
    BASELINES,
    MODELS,
    REGRESSOR,
    Plan,
    Regressor,
)
from xr_embed.mapping.metadata import EMBEDDING, Output, flag_output, status_output
from xr_embed.mapping.record import Coords, Record
from xr_embed.mapping.time.axis import Span, Step

_CHOICES = {
    "status": status_output("why a series has no forecast"),
    "chosen_model": flag_output("model that made the forecasts", MODELS),
    **EMBEDDING,
    "theta": Output("S-map localisation"),
}


@documented()
def forecast(
    da: xr.DataArray,
    lead: Leads = 1,
    *,
    tau: Span | xr.DataArray | None = None,
    d: int | xr.DataArray | None = None,
    model: Model | Regressor = "auto",
    theta: float | None = None,
    k: int | None = None,
    level: float = 0.9,
    dim: Hashable | None = None,
    step: Step = None,
) -> xr.Dataset:
    """Forecast past the end of the record, with an interval from past out-of-sample errors.

    The state is the last delay vector. Each lead has a model of its own, learnt from the library
    of earlier vectors and the values that followed them. With r the distance of a library vector
    from the state, `"simplex"` averages the `k` nearest targets with weights exp(-r / least r),
    `"linear"` is least squares with an intercept, and `"smap"` is the same with each row
    multiplied by exp(-theta r / mean r).

    Parameters
    ----------
    lead : int, duration or sequence of them
        How far ahead. One value means every lead up to it; a sequence lists the leads.
    tau : int, duration or DataArray, optional
        The delay. By default chosen by forecast error, like `d` and `theta`.
    d : int or DataArray, optional
        The embedding dimension.
    model : {"auto", "simplex", "smap", "linear"} or regressor
        `"auto"` takes the linear model unless another is clearly better out of sample. An object
        with `fit` and `predict` is copied and fitted for each series and lead.
    theta : float, optional
        How local an S-map is; 0 gives the linear model.
    k : int, optional
        The neighbours of a simplex. By default d + 1.
    level : float
        The share of outcomes that the interval is to hold.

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
    record = Record(da, dim, step)
    last = max(record.axis.size - 1, 0)
    plan = checked_plan(
        record, lead, last, np.array([last]), "expanding", model, theta, k, level, None
    )
    outputs = _predictions(record, ("lead",))
    del outputs["observed"]
    coords: Coords = {"valid_time": _stamps(record, ("lead",), last + plan.leads, "valid time")}
    return _map(record, "forecast", plan, tau, d, outputs, coords, {})


@documented(forecast)
def hindcast(
    da: xr.DataArray,
    lead: Leads = 1,
    *,
    start: object = None,
    library: Library = "expanding",
    tau: Span | xr.DataArray | None = None,
    d: int | xr.DataArray | None = None,
    model: Model | Regressor = "auto",
    theta: float | None = None,
    k: int | None = None,
    level: float = 0.9,
    refit: Span | None = None,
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
    library : {"expanding", "fixed"}
        Whether models learn from the targets up to each `init`, or only from those up to `start`.
    refit : int or duration, optional
        How often a regressor is fitted again to an expanding library. By default whenever the
        series has grown by a fifth. The built-in models are fitted at every origin.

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
    record = Record(da, dim, step)
    first, inits = origins(record, start)
    plan = checked_plan(record, lead, first, inits, library, model, theta, k, level, refit)
    dims = ("init", "lead")
    coords: Coords = {
        "init": _stamps(record, ("init",), inits, "time of issue"),
        "valid_time": _stamps(record, dims, inits[:, None] + plan.leads, "valid time"),
    }
    parameters = _backtest_attrs(record, plan, library)
    return _map(record, "hindcast", plan, tau, d, _predictions(record, dims), coords, parameters)


@documented(hindcast)
def skill(
    da: xr.DataArray,
    lead: Leads = 1,
    *,
    start: object = None,
    library: Library = "expanding",
    tau: Span | xr.DataArray | None = None,
    d: int | xr.DataArray | None = None,
    model: Model | Regressor = "auto",
    theta: float | None = None,
    k: int | None = None,
    level: float = 0.9,
    refit: Span | None = None,
    dim: Hashable | None = None,
    step: Step = None,
) -> xr.Dataset:
    """Score a `hindcast` beside three baselines, all causal and on the same origins.

    `"persistence"` repeats the latest sample and `"mean"` is the mean so far. `"ar"` is least
    squares with an intercept for each lead, of the order up to 24 that has the least
    AIC = n log(sum of squared residuals) + 2 order on the samples up to `start`. With a fixed
    library the mean and the autoregression stop learning at `start` too.

    Returns
    -------
    Dataset
        `rmse`, `mae`, `corr` and the number of origins `n` over `(forecaster, lead)`, with the
        requested model first. The share of outcomes inside its intervals is `coverage`. For each
        series, `ar_order` and the variables that `forecast` has.

    References
    ----------
    Akaike (1974), IEEE Trans. Automat. Contr. 19, 716.

    Examples
    --------
    >>> rmse = x.embed.skill([20]).rmse
    >>> rmse.forecaster.values.tolist()
    ['auto', 'persistence', 'mean', 'ar']
    >>> bool(rmse.sel(forecaster="auto") < rmse.sel(forecaster="ar") / 10)
    True
    """
    record = Record(da, dim, step)
    first, inits = origins(record, start)
    plan = checked_plan(record, lead, first, inits, library, model, theta, k, level, refit)
    dims = ("forecaster", "lead")
    outputs = {
        "rmse": Output("root-mean-square error", dims, record.units),
        "mae": Output("mean absolute error", dims, record.units),
        "corr": Output("correlation of forecasts and observations", dims),
        "n": Output("number of scored origins", dims, dtype=np.int32),
        "coverage": Output("share of observations inside the interval", ("lead",)),
        "ar_order": Output("order of the autoregressive baseline"),
    }
    names = xr.Variable("forecaster", [model_name(plan), *BASELINES], {"long_name": "forecaster"})
    parameters = _backtest_attrs(record, plan, library)
    return _map(record, "skill", plan, tau, d, outputs, {"forecaster": names}, parameters)


def _predictions(record: Record, dims: tuple[str, ...]) -> dict[str, Output]:
    long_names = {
        "forecast": "forecast",
        "observed": "observed value",
        "lower": "lower end of the prediction interval",
        "upper": "upper end of the prediction interval",
    }
    return {name: Output(long_name, dims, record.units) for name, long_name in long_names.items()}


def _stamps(record: Record, dims: tuple[str, ...], slots: Ints, long_name: str) -> xr.Variable:
    return record.axis.coordinate(dims, slots, long_name)


def _backtest_attrs(record: Record, plan: Plan, library: Library) -> dict[str, object]:
    attrs = {"start": record.axis.stamps(np.array([plan.start]))[0], "library": library}
    return attrs | ({"refit": plan.refit} if plan.model == REGRESSOR else {})


def _map(
    record: Record,
    analysis: str,
    plan: Plan,
    tau: Span | xr.DataArray | None,
    d: int | xr.DataArray | None,
    outputs: dict[str, Output],
    coords: Coords,
    parameters: dict[str, object],
) -> xr.Dataset:
    outputs = outputs | _CHOICES
    settings = {"model": model_name(plan), "theta": plan.theta, "k": plan.k, "level": plan.level}
    return record.map(
        partial(_run, analysis=analysis, plan=plan),
        outputs,
        coords={**record.lag_coords(plan.leads, "lead", "lead"), **coords},
        per_series={"tau": record.lag("tau", tau, 1), "d": record.dimension("d", d)},
        parameters=settings | parameters,
        weight=max(4, len(plan.leads) / 4),
    )


def _run(
    x: Floats,
    *,
    analysis: str,
    plan: Plan,
    tau: Floats | None = None,
    d: Floats | None = None,
) -> dict[str, NDArray[Any]]:
    from xr_embed.kernels.prediction import backtest

    results: dict[str, NDArray[Any]] = getattr(backtest, analysis)(x, plan, tau, d)
    return results
