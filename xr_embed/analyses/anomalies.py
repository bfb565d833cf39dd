"""Anomalies: the series without their annual and daily cycles and their trend."""

import warnings
from collections.abc import Hashable
from functools import partial
from typing import Any, Literal, get_args

import numpy as np
import xarray as xr

from xr_embed.kernels import Bools, Floats
from xr_embed.kernels.seasons.cycles import Cycle
from xr_embed.mapping import checks
from xr_embed.mapping.metadata import Output
from xr_embed.mapping.record import Record
from xr_embed.mapping.time.axis import Step, TimeAxis
from xr_embed.mapping.time.cycles import annual_cycle, counted_cycle, daily_cycle

CycleName = Literal["auto", "annual", "daily", "none"]

_NAME = "anomalies"
_MAX_DEGREE = 10


def anomalies(
    da: xr.DataArray,
    *,
    cycle: CycleName | int | None = "auto",
    detrend: int = 0,
    base: slice | tuple[Any, Any] | None = None,
    standardize: bool = False,
    dim: Hashable | None = None,
    step: Step = None,
) -> xr.DataArray:
    """The series minus their mean cycle c and a polynomial trend p: x[t] - c(t) - p(t).

    c is the mean of each calendar month, or of each day of the year and time of day. A series
    with too few years for such means (under 2 for months, under 8 for days) gets up to four
    harmonics of the year instead. c and p are fitted together by least squares, so that neither
    takes up a part of the other.

    Parameters
    ----------
    cycle : {"auto", "annual", "daily", "none"}, int or None
        "auto" removes the cycles that the dates resolve: the annual one, and for sub-daily data
        the daily one too. An integer is a period in samples. None or "none" removes the mean.
    detrend : int
        The degree of p, up to 10. The default, 0, leaves any trend in.
    base : slice or pair of labels, optional
        The period, both ends included, that gives c and the standard deviations, such as
        ``("1991", "2020")``. The trend always comes from the whole record.
    standardize : bool
        Whether to divide by the standard deviation at the same place in the cycle.
    dim : hashable, optional
        The time dimension. Found by default.
    step : duration, number or "index", optional
        The sampling step. Inferred by default.

    Returns
    -------
    DataArray
        `anomalies`, with the input's shape, order and coordinates, and its units unless
        standardised. The `cycle` attribute names what was removed.

    References
    ----------
    Wilks (2019), Statistical Methods in the Atmospheric Sciences, 4th edition.

    Examples
    --------
    >>> quarters = xr.date_range("2000", periods=8, freq="QS")
    >>> sales = xr.DataArray([1, 5, 9, 3, 3, 5, 7, 3], {"time": quarters})
    >>> sales.embed.anomalies().values
    array([-1.,  0.,  1.,  0.,  1.,  0., -1.,  0.])
    """
    record = Record(da, dim, step)
    cycles = chosen_cycles(record.axis, cycle)
    degree = checks.whole("detrend", detrend, 0, _MAX_DEGREE)
    standardize = checks.flag("standardize", standardize)
    in_base, base_text = _base(record.axis, base)
    output = Output(
        "standardised anomalies" if standardize else "anomalies",
        (record.dim,),
        "1" if standardize else record.units,
        np.float32 if da.dtype == np.float32 else np.float64,
    )
    result = record.map(
        partial(_anomalies, list(cycles.values()), degree, in_base, standardize),
        {_NAME: output},
        parameters={
            "cycle": " and ".join(cycles) or "none",
            "detrend": degree,
            "base": base_text,
            "standardize": standardize,
        },
    )[_NAME]
    return _in_input_order(result, da, record.axis)


def _anomalies(
    cycles: list[Cycle], degree: int, base: Bools, standardize: bool, x: Floats
) -> Floats:
    from xr_embed.kernels.seasons import climatology

    if not len(base):
        return x
    return climatology.anomalies(x, cycles, degree, base, standardize)


def chosen_cycles(axis: TimeAxis, cycle: CycleName | int | None) -> dict[str, Cycle]:
    if cycle is None or cycle is False:
        return {}
    if not isinstance(cycle, str):
        period = checks.whole("cycle", cycle, 2)
        return {f"{period} samples": counted_cycle(axis, period)}
    checks.choice("cycle", cycle, get_args(CycleName))
    daily = daily_cycle(axis) if cycle in ("auto", "daily") else None
    annual = annual_cycle(axis, daily) if cycle in ("auto", "annual") else None
    found = {name: each for name, each in [("daily", daily), ("annual", annual)] if each}
    if cycle in ("annual", "daily") and not found:
        raise ValueError(
            f"cycle={cycle!r} needs dates along {axis.dim!r} that resolve it, and the step is "
            f"{axis.attrs['time_step']}; give a period in samples, such as cycle=12, or None"
        )
    if cycle == "auto" and not found and _looks_dated(axis):
        warnings.warn(
            f"{axis.dim!r} holds numbers and not dates, so no cycle was removed; decode them, "
            "or give a period in samples, such as cycle=12, or cycle=None",
            stacklevel=3,
        )
    return found


def _looks_dated(axis: TimeAxis) -> bool:
    """Spot undecoded CF times and decimal years, whose owner expects a cycle to go."""
    stamps = axis.row_stamps
    if stamps.unit or not len(stamps):
        return False
    decimal_years = axis.label_step.width(stamps) <= 0.5 and 1500 < stamps.values[0] < 2500
    return decimal_years or " since " in stamps.units_attr


def _base(axis: TimeAxis, base: slice | tuple[Any, Any] | None) -> tuple[Bools, str]:
    """Mark the slots of the base period, and describe it."""
    if base is None:
        return np.ones(axis.size, np.bool_), "whole record"
    ends = (base.start, base.stop) if isinstance(base, slice) and base.step is None else base
    if not isinstance(ends, tuple | list) or len(ends) != 2:
        raise TypeError(f"base={base!r} must be a slice or a pair, such as ('1991', '2020')")
    stamps = axis.row_stamps
    rows = stamps.between("base", *map(checks.plain, ends))
    marks = np.zeros(axis.size, np.bool_)
    marks[axis.slots[rows]] = True
    return marks, f"{stamps.describe(rows[0])} to {stamps.describe(rows[-1])}"


def _in_input_order(result: xr.DataArray, da: xr.DataArray, axis: TimeAxis) -> xr.DataArray:
    result = result.transpose(*da.dims)
    if len(axis.slots) in (da.sizes[axis.dim], 0):
        return result.isel({axis.dim: axis.rows})  # a reversal undoes itself
    source = np.full(da.sizes[axis.dim], -1)
    source[axis.rows] = np.arange(len(axis.slots))
    restored = result.variable.isel({axis.dim: source}).where(xr.Variable([axis.dim], source >= 0))
    return xr.DataArray(restored, da.coords, name=result.name, attrs=result.attrs)
