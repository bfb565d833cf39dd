"""Restoring a record: taking out its noise, and filling its gaps."""

import math
from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import xarray as xr

from xr_embed.analyses.cycles import CycleChoice, chosen_cycles, cycle_names
from xr_embed.analyses.declaration import declared
from xr_embed.analyses.keywords import documented
from xr_embed.kernels import Floats
from xr_embed.kernels.restoration.methods import Method
from xr_embed.kernels.seasons.cycles import Cycle
from xr_embed.mapping.blocks import Array
from xr_embed.mapping.metadata import Output, flag_output, status_output, words
from xr_embed.mapping.record import Record
from xr_embed.mapping.time.axis import Span, Step
from xr_embed.mapping.time.cycles import calendar_cycles
from xr_embed.mapping.time.dimension import time_coordinate
from xr_embed.mapping.time.input_order import in_input_order
from xr_embed.mapping.weighing import StateDims, state_dims

_MOST_VALUES = 1 << 24  # of one state, which is held up to forty times over
_WEIGHT = 50


@declared("signal", headlines=("noise",), summarised=("noise",), keeps_time=True)
@documented()
def denoise(
    da: xr.DataArray,
    *,
    state: StateDims | None = None,
    dim: Hashable | None = None,
    step: Step = None,
) -> xr.Dataset:
    """The series without its measurement noise, if it follows a deterministic rule.

    A map of one step is learnt from the record, which is moved to the nearest path that keeps to
    that map. The noise is taken to be white, and of one size. The signal looks ahead, and is shaped
    by the map: never score a forecast on it, nor test it for nonlinearity.

    Parameters
    ----------
    state : hashable or sequence of them, optional
        The dimensions whose positions are cleaned together, as the variables of one system.

    Returns
    -------
    Dataset
        `signal`, with the input's shape and gaps; `noise`, the standard deviation of what was taken
        out of each variable; and `status`. Unless that is "ok", the signal is the input: "no_rule"
        says that no map forecasts it better than memory, the calendar and a trend do.

    References
    ----------
    Davies (1994), Physica D 79, 174.

    Examples
    --------
    >>> orbit = xr_embed.systems.henon(2000).sel(component="x")
    >>> noisy = orbit + np.random.default_rng(0).normal(0, 0.05, 2000)
    >>> found = noisy.embed.denoise()
    >>> round(found.noise.item(), 2), (found.signal - orbit).std().item() < 0.02
    (0.05, True)
    """
    record, parameters = _record(da, dim, step, state)
    cycles = list(calendar_cycles(record.axis, ("daily", "annual"), 0).values())
    outputs = {
        "signal": _like_the_data(da, record, "signal"),
        "noise": Output(
            "standard deviation of the noise taken out",
            record.inner,
            record.units,
            is_difference=True,
        ),
        "status": status_output("why the series is unchanged"),
    }
    result = record.map(
        partial(_by_state, partial(_denoise, cycles)),
        outputs,
        parameters=parameters,
        weight=_WEIGHT,
    )
    return _as_the_input(result, da, record)


@declared("filled", headlines=("error",), keeps_time=True)
@documented()
def fill(
    da: xr.DataArray,
    max_gap: Span | None = None,
    *,
    cycle: CycleChoice = "auto",
    state: StateDims | None = None,
    dim: Hashable | None = None,
    step: Step = None,
) -> xr.Dataset:
    """The series with its gaps filled, and the standard error of each filled sample.

    Gaps like the record's own are cut into it, and filled by a line, by memory, by the cycle, by
    the other variables and by the dynamics. Each real gap goes to the method that did best on those
    of its length. Filled samples look ahead, and vary less than real ones: never score a forecast
    on them, nor test them for nonlinearity.

    Parameters
    ----------
    max_gap : int or duration, optional
        Longer gaps stay empty. So do the ends of each series, always.
    cycle : {"auto", "annual", "daily", "both", "none"}, int or None
        The cycles to try. "auto" takes those that the axis resolves. An integer is a period in
        samples.
    state : hashable or sequence of them, optional
        The dimensions whose positions help to fill each other, such as stations or a field's cells.

    Returns
    -------
    Dataset
        Over the even time axis, absent stamps included: `filled`, whose valid samples are the
        input's; `error`, which is 0 for those; and the `method` of each sample. Also `status`.

    Examples
    --------
    >>> wave = xr.DataArray(np.sin(np.arange(200) / 3), dims="time")
    >>> found = wave.where((wave.time < 100) | (wave.time > 110)).embed.fill()
    >>> abs(found.filled - wave).max().item() < 0.01
    True
    """
    record, parameters = _record(da, dim, step, state)
    axis, cycles = record.axis, chosen_cycles(record.axis, cycle)
    longest = axis.size if max_gap is None else record.count("max_gap", max_gap, 1)
    filled = _like_the_data(da, record, "filled record")
    outputs = {
        "filled": filled,
        "error": replace(
            filled, long_name="standard error of the filled value", is_difference=True
        ),
        "method": replace(flag_output("how the value was found", words(Method)), dims=filled.dims),
        "status": status_output("why nothing is filled"),
    }
    parameters |= {"max_gap": "none" if max_gap is None else longest, "cycle": cycle_names(cycles)}
    is_even = len(axis.slots) == axis.size
    result = record.map(
        partial(_by_state, partial(_fill, longest, list(cycles.values()))),
        outputs,
        coords={} if is_even else {record.dim: _every_stamp(record)},
        parameters=parameters,
        weight=_WEIGHT,
    )
    if is_even:
        return _as_the_input(result, da, record)
    stamps = time_coordinate(da, record.dim)  # which need not have the dimension's name
    if stamps is not None and stamps.name != record.dim:
        result = result.drop_indexes(record.dim).rename_vars({record.dim: stamps.name})
    return result.transpose(*da.dims, ...)


def _record(
    da: xr.DataArray, dim: Hashable | None, step: Step, state: StateDims | None
) -> tuple[Record, dict[str, object]]:
    """With what its results say of the state. The variables stay as they are, each in its units."""
    record = Record(da, dim, step)
    record.gaps_are_meant = True  # a series that is declined would lose its valid samples
    if state is None:
        return record, {}
    record.inner = record.together = state_dims(record.data, record.dim, state)
    variables = math.prod(record.data.sizes[name] for name in record.inner)
    if (values := variables * record.axis.size) > _MOST_VALUES:
        raise ValueError(
            f"a state holds {values:,} values, and the limit is {_MOST_VALUES:,}; select a region "
            "or a period, or coarsen the grid"
        )
    return record, {"state": " ".join(map(str, record.inner)), "state_size": variables}


def _like_the_data(da: xr.DataArray, record: Record, long_name: str) -> Output:
    dtype = np.float32 if da.dtype == np.float32 else np.float64
    return Output(long_name, (record.dim, *record.inner), record.units, dtype)


def _every_stamp(record: Record) -> xr.Variable:
    return record.axis.coordinate((record.dim,), np.arange(record.axis.size), "time")


def _as_the_input(result: xr.Dataset, da: xr.DataArray, record: Record) -> xr.Dataset:
    ordered = {
        name: in_input_order(each, da, record.axis) if record.dim in each.dims else each
        for name, each in result.items()
    }
    return xr.Dataset(ordered, attrs=result.attrs)


def _by_state(function: Callable[[Floats], Mapping[str, Array]], x: Floats) -> Mapping[str, Array]:
    """Call a function of values over (row, variable, time), and give its results time first."""
    found = function(x.reshape(len(x), -1, x.shape[-1]))
    results = {name: each.reshape(x.shape[:-1]) for name, each in found.items() if each.ndim == 2}
    for name, each in found.items():
        if each.ndim == 3:
            results[name] = np.moveaxis(each.reshape(x.shape), -1, 1)
    return {**found, **results}


def _denoise(cycles: list[Cycle], x: Floats) -> Mapping[str, Array]:
    from xr_embed.kernels.restoration import batches

    return batches.denoise(x, cycles)


def _fill(longest: int, cycles: list[Cycle], x: Floats) -> Mapping[str, Array]:
    from xr_embed.kernels.restoration import batches

    return batches.fill(x, longest, cycles)
