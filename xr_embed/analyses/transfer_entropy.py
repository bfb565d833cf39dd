"""Transfer entropy between two arrays."""

from collections.abc import Hashable
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, get_args

import numpy as np
import xarray as xr

from xr_embed.analyses.cycles import CycleChoice, checked_cycle, chosen_cycles, cycle_names
from xr_embed.analyses.declaration import declared
from xr_embed.analyses.keywords import documented
from xr_embed.analyses.surrogates import MAX_SURROGATES
from xr_embed.kernels import Floats
from xr_embed.kernels.seasons.cycles import Cycle
from xr_embed.mapping import checks
from xr_embed.mapping.blocks import Array
from xr_embed.mapping.companions import (
    VARIABLE,
    Predictors,
    as_variables,
    predictor_arrays,
    side_by_side,
    with_data,
)
from xr_embed.mapping.metadata import Output, status_output
from xr_embed.mapping.partner import Partner, other_attrs
from xr_embed.mapping.record import PerSeries, Record
from xr_embed.mapping.state_record import StateRecord
from xr_embed.mapping.time.axis import Span, Step
from xr_embed.mapping.wild import WILD, with_more_wild_values

if TYPE_CHECKING:
    from xr_embed.kernels.coupling.pooling import Removal
    from xr_embed.kernels.coupling.transfer_entropy import Prepared, Settings

Estimator = Literal["auto", "gaussian", "kraskov"]

MOST_SAMPLES = 1_000_000  # the terms to choose from take kilobytes for each
MAX_LAG = 1_000
_MAX_GIVEN = 32
_POOLED, _SLOT = "__pooled__", "__slot__"  # names that no user's array has

OUTPUTS = {
    "transfer_entropy": Output("transfer entropy from the other", units="bit"),
    "lag": Output("samples by which the other leads"),
    "p_value": Output("chance of such evidence if the other did not drive"),
    "d": Output("samples of the own past allowed for"),
    "status": status_output("why there is no transfer entropy"),
}


@declared("transfer_entropy", headlines=("transfer_entropy", "p_value"))
@documented()
def transfer_entropy(
    da: xr.DataArray,
    other: xr.DataArray,
    *,
    given: Predictors | None = None,
    lag: Span | None = None,
    estimator: Estimator = "auto",
    surrogates: int = 99,
    seed: int = 0,
    d: int | xr.DataArray | None = None,
    max_lag: Span | None = None,
    k: int = 3,
    cycle: CycleChoice = "auto",
    pool: Hashable | None = None,
    dim: Hashable | None = None,
    step: Step = None,
) -> xr.Dataset:
    """What the past of `other` tells about this array's next value: evidence that it drives it.

    The transfer entropy is the information between x[t] and other[t - lag], given the past of x
    and of `given`. Cycles and trends are allowed for first, since two series may share them
    though neither drives.

    Parameters
    ----------
    other : DataArray
        The supposed driver. It pairs with this array by time stamp, and broadcasts against it in
        the other dimensions. Each pair is tested on the period that it shares.
    given : DataArray, Dataset or list of DataArrays, optional
        Possible common drivers, up to 32 series. They pair with either array along its
        dimensions, and each position along any other dimension is one more series.
    lag : int or duration, optional
        How far `other` leads, from 1 up. By default the best up to `max_lag` is found, and
        `p_value` allows for that search.
    estimator : {"auto", "gaussian", "kraskov"}
        "gaussian" is linear, and half of Granger's measure. "auto" adds nonlinear terms to both
        of its regressions. "kraskov" counts neighbours: it also sees influence on the spread,
        but is far slower and needs more data.
    surrogates : int
        How many surrogates of `other` test "kraskov"; with 0 its `p_value` is NaN. The regressions
        need none, and their `p_value` has no lower limit.
    seed : int
        Seeds the surrogates.
    d : int or DataArray, optional
        How many of its own past samples the array is forecast from. By default as many as help.
    max_lag : int or duration, optional
        The longest lag to try. By default the square root of a third of the samples, up to 32.
    k : int
        The number of neighbours for "kraskov".
    cycle : {"auto", "annual", "daily", "both", "none"}, int or None
        The cycle to allow for, as in `anomalies`. Any other strict period is found in the
        spectrum. None takes the series as they are.
    pool : hashable, optional
        A dimension of trials or other runs of one system, which get one result together. A course
        in time that the runs share counts as a cycle, unless `other` lacks this dimension. Runs
        that are alike count as fewer.
    step : duration, number or "index", optional
        The sampling step of all arrays. Inferred by default.

    Returns
    -------
    Dataset
        `transfer_entropy` in bits, its `lag` in samples, `p_value`, the `d` used and `status`.

    References
    ----------
    Schreiber (2000), Phys. Rev. Lett. 85, 461.
    Frenzel and Pompe (2007), Phys. Rev. Lett. 99, 204101.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> cause, noise = xr.DataArray(rng.normal(size=(2, 500)), dims=("series", "time"))
    >>> effect = cause.shift(time=3) ** 2 + noise
    >>> found = effect.embed.transfer_entropy(cause)
    >>> int(found.lag), bool(found.p_value < 0.001)
    (3, True)
    >>> bool(cause.embed.transfer_entropy(effect).p_value < 0.05)
    False
    """
    from xr_embed.kernels.coupling.transfer_entropy import Settings

    record = StateRecord(da, dim, step, pool=pool)
    record.check_length("transfer entropy", MOST_SAMPLES // record.runs)
    is_pooled = record.runs > 1
    longest = min(MAX_LAG, max(record.axis.size - 1, 1)) if is_pooled else MAX_LAG
    checks.choice("estimator", estimator, get_args(Estimator))
    if estimator != "kraskov":
        checks.unused("k", k, 3, "estimator='kraskov'")
    if lag is not None:
        checks.unused("max_lag", max_lag, None, "lag=None")
    cycles = chosen_cycles(record.axis, cycle)
    settings = Settings(
        cycles=to_take_out(cycles, cycle),
        estimator=estimator,
        lag=None if lag is None else record.count("lag", lag, 1, longest),
        max_lag=None if max_lag is None else record.count("max_lag", max_lag, 1, longest),
        most_reach=max(longest // 2, 1) if is_pooled else None,
        run=2 * max(record.axis.size, 1) if is_pooled else None,
        k=checks.whole("k", k, 1, checks.MAX_NEIGHBOURS),
        surrogates=checks.whole("surrogates", surrogates, 0, MAX_SURROGATES),
        seed=checks.seed(seed),
    )
    parameters: dict[str, object] = {
        "estimator": estimator,
        "lag": settings.lag,
        "max_lag": settings.lag or settings.max_lag,
        "cycle": cycle_names(cycles),
    }
    if estimator == "kraskov":
        parameters |= {"k": settings.k, "surrogates": settings.surrogates, "seed": settings.seed}
    per_series = {"d": record.dimension("d", d)}
    if pool is not None:
        return _of_a_pool(record, other, given, step, settings, per_series, parameters)
    partner = _drivers(record, other, step, settings)
    beside, named = conditions(record, given, step, partner.data)
    parameters |= other_attrs(da, other, partner) | named
    return _tested(record, partner, beside, settings, per_series, parameters)


def _tested(
    record: Record,
    partner: Partner,
    beside: dict[str, xr.DataArray],
    settings: "Settings",
    per_series: dict[str, PerSeries],
    parameters: dict[str, object],
) -> xr.Dataset:
    return record.map(
        partial(_transfer_entropy, settings=settings),
        OUTPUTS,
        per_series=per_series,
        partner=partner,
        beside=beside,
        parameters=parameters,
        weight=1 + settings.surrogates * (settings.estimator == "kraskov"),
    )


def _of_a_pool(
    record: StateRecord,
    other: xr.DataArray,
    given: Predictors | None,
    step: Step,
    settings: "Settings",
    per_series: dict[str, PerSeries],
    parameters: dict[str, object],
) -> xr.Dataset:
    """Lay the runs of every array end to end, and test those as single series."""
    [pool], time = record.inner, record.dim
    if not isinstance(other, xr.DataArray):
        raise TypeError(f"other is a {type(other).__name__}; give a DataArray")
    [driver] = predictor_arrays(record, other, step, None, "other")
    removes = record.runs > 1 and settings.cycles is not None and pool in driver.dims
    usual: Removal = "if shown" if removes else "never"
    own, theirs = (_end_to_end(record, each, usual) for each in (record.data, driver))
    wild = own[WILD].variable + theirs[WILD].variable

    whole = Record(own[_POOLED].rename(record.data.name), time, "index")
    whole.data.attrs = record.data.attrs
    whole.screens, whole.gaps_are_meant = False, record.gaps_are_meant
    if settings.cycles is not None:
        slots = np.arange(whole.axis.size) % max(record.axis.size, 1)
        # More runs are no more years, from which to tell a cycle in finer detail.
        cycles = [c.take(slots)._replace(enough=c.enough * record.runs) for c in settings.cycles]
        settings = settings._replace(cycles=cycles)
    partner = _drivers(whole, theirs[_POOLED], "index", settings)
    beside, named = conditions(record, given, step, driver)
    if beside:
        # The series may have lost what its runs share, or not. So what is given comes both ways.
        ways: list[Removal] = ["never", "always"] if removes else ["never"]
        parts = [_end_to_end(record, beside["given"], each) for each in ways]
        beside["given"] = side_by_side([each[_POOLED].variable for each in parts], time)
        wild = wild + parts[0][WILD].variable.sum(VARIABLE)
    parameters |= {"pool": pool, **other_attrs(record.data, other, partner), **named}
    result = with_more_wild_values(
        _tested(whole, partner, beside, settings, per_series, parameters), wild
    )
    for each in (result, *result.data_vars.values()):
        each.attrs |= record.axis.attrs
    return result


def _end_to_end(record: StateRecord, values: xr.DataArray, removal: "Removal") -> xr.Dataset:
    """An array on the record's rows, with its runs along time; and the count of its wild values."""
    [pool], size = record.inner, 2 * record.runs * max(record.axis.size, 1)
    values = values if pool in values.dims else values.expand_dims({pool: record.runs})
    joined = with_data(record, values).map(
        partial(_laid_end_to_end, removal=removal),
        {_POOLED: Output("", (_SLOT,), units=None)},
        coords={_SLOT: xr.Variable(_SLOT, np.arange(size))},
    )
    joined = joined.drop_vars(_SLOT).rename({_SLOT: record.dim})
    joined.variables[_POOLED].attrs = {}
    return joined


def chance_of_driving(
    record: StateRecord, other: xr.DataArray, step: Step, cycle: CycleChoice, reach: int
) -> xr.Variable:
    """The default test's p-value, for a series or a state, with lags up to `reach` at least."""
    from xr_embed.kernels.coupling.transfer_entropy import Settings

    cycles = chosen_cycles(record.axis, cycle)
    settings = Settings(to_take_out(cycles, cycle), least_reach=min(reach, MAX_LAG))
    result = record.map_states(
        partial(_chance_for_states, settings=settings),
        {"p_value": OUTPUTS["p_value"]},
        partner=_drivers(record, other, step, settings),
        parameters={},
        in_levels=False,
    )
    return result["p_value"].variable


def to_take_out(cycles: dict[str, Cycle], cycle: CycleChoice) -> list[Cycle] | None:
    """None leaves even the lines of the spectrum, which an empty list does not."""
    return None if checked_cycle(cycle) == "none" else list(cycles.values())


def _drivers(record: Record, other: xr.DataArray, step: Step, settings: "Settings") -> Partner:
    return record.partner(other, step, 0, partial(_prepare, settings=settings))


def conditions(
    record: Record,
    given: Predictors | None,
    step: Step,
    like: xr.DataArray,
    apart: Hashable | None = None,
) -> tuple[dict[str, xr.DataArray], dict[str, object]]:
    """`given` for `Record.map`, and its name. It pairs with the record or with `like`.

    It does not along the dimension `apart`.
    """
    if given is None:
        return {}, {}
    arrays = predictor_arrays(record, given, step, None, "given", apart)
    names = ", ".join(str(each.name or "unnamed") for each in arrays)
    pairing = with_data(record, like)
    arrays = [pairing.aligned("given", each, apart) for each in arrays]
    values = as_variables(arrays, record.dim, {*record.data.dims, *like.dims} - {apart})
    if not 0 < values.shape[-2] <= _MAX_GIVEN:
        raise ValueError(
            f"given holds {values.shape[-2]:,} series for each pair; give from 1 to {_MAX_GIVEN}, "
            "such as a few indices or the leading components of a field"
        )
    return {"given": values}, {"given_name": names}


def _laid_end_to_end(x: Floats, removal: "Removal") -> Floats:
    from xr_embed.kernels.coupling.pooling import end_to_end

    return end_to_end(x, removal)


def _prepare(values: Floats, settings: "Settings") -> "Prepared":
    from xr_embed.kernels.coupling.transfer_entropy import prepare

    return prepare(values, settings)


def _chance_for_states(*batch: Any, **arguments: Any) -> dict[str, Array]:
    from xr_embed.kernels.coupling.transfer_entropy import chance_for_states

    return chance_for_states(*batch, **arguments)


def _transfer_entropy(x: Floats, **arguments: Any) -> dict[str, Array]:
    from xr_embed.kernels.coupling.transfer_entropy import transfer_entropy

    return transfer_entropy(x, **arguments)
