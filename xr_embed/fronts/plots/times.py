"""Time along the x axis, in any calendar."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from xr_embed.analyses.declaration import is_result
from xr_embed.fronts.plots import labels
from xr_embed.kernels import Ints
from xr_embed.mapping.coordinates import unlabelled
from xr_embed.mapping.record import Record
from xr_embed.mapping.time.ages import holds_ages
from xr_embed.mapping.time.axis import Step, read_time_axis
from xr_embed.mapping.time.stamps import holds_dates

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

_YEARS_FOR_YEAR_TICKS = 4
_DURATION_UNITS = {"days": "D", "hours": "h", "minutes": "m", "seconds": "s"}


def on_even_steps(da: xr.DataArray, dim: Hashable | None, step: Step) -> xr.DataArray:
    """Put time last and oldest first, with NaN for absent stamps, so that lines break at gaps."""
    record = Record(da, dim, step)
    data = record.data if is_result(da) else record.without_wild_values()
    axis, data = record.axis, data.transpose(..., record.dim)
    slots = np.arange(axis.size)
    filled = unlabelled(data, record.dim).astype(float).assign_coords({record.dim: axis.slots})
    stamps = axis.coordinate((record.dim,), slots, "time")
    stamps.attrs = data[record.dim].attrs
    return filled.reindex({record.dim: slots}).assign_coords({record.dim: stamps})


def dated_dim(da: xr.DataArray, given: Hashable | None) -> Hashable | None:
    """A dimension that is plainly time, and has several stamps."""
    dims = (
        dim
        for dim in da.dims
        if dim in (given, "time") or holds_dates(da[dim]) or holds_ages(da[dim])
    )
    return next((dim for dim in dims if da.sizes[dim] > 1), None)


def kept_dim(result: xr.Dataset, timed: str, *own: str) -> Hashable | None:
    """The time dimension of a variable, of a result whose `status` has none."""
    others = {*own, *result["status"].dims} if "status" in result else set(own)
    return next((dim for dim in reversed(result[timed].dims) if dim not in others), None)


def stamps_of(da: xr.DataArray, time: Hashable) -> xr.DataArray:
    """A result keeps the input's labels, which may be periods, text or numbers that spell dates."""
    axis = read_time_axis(da, time, "index")
    stamps = axis.coordinate((time,), axis.slots, "time")
    return xr.DataArray(stamps.data, dims=[time], name=time, attrs=da[time].attrs)


def months_of(da: xr.DataArray, time: Hashable) -> Ints | None:
    """Each row's month, with 0 for January; None without dates."""
    stamps = read_time_axis(da, time, "index").row_stamps
    return None if stamps.calendar is None else stamps.calendar.month_of(stamps.days()) % 12


def positions(ax: Axes, time: xr.DataArray, *, upright: bool = False) -> tuple[NDArray[Any], str]:
    """Return stamps as Matplotlib can place them, and the axis label; set ticks to match."""
    from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

    axis = ax.yaxis if upright else ax.xaxis
    index = pd.Index(time.variable.to_index().to_numpy()).infer_objects()
    if index.inferred_type == "string":  # zoned stamps are saved as text
        index = pd.to_datetime(index, format="ISO8601", utc=True)
    if isinstance(index, pd.DatetimeIndex):
        zone = index.tz
        locator = AutoDateLocator(zone)
        axis.set_major_locator(locator)
        axis.set_major_formatter(ConciseDateFormatter(locator, zone))
        return (index.tz_convert(None).values, f"time [{zone}]") if zone else (index.values, "time")
    if time.dtype.kind == "m":
        longest = np.abs(time.values).max()
        fitting = (name for name, unit in _DURATION_UNITS.items() if longest > _span(3, unit))
        name = next(fitting, "seconds")
        return time.values / _span(1, _DURATION_UNITS[name]), f"time [{name}]"
    if time.dtype == object:
        return _calendar_positions(axis, time), "time"
    if holds_ages(time):  # so that time runs on to the right, or upwards
        axis.set_inverted(True)
    return time.values, labels.quantity(time)


def _span(count: int, unit: Any) -> np.timedelta64:
    span: np.timedelta64 = np.timedelta64(count, unit)
    return span


def _calendar_positions(axis: Axis, time: xr.DataArray) -> NDArray[Any]:
    """Matplotlib knows one calendar, so the others go in as years, or as days with date ticks."""
    import cftime
    from matplotlib.ticker import MaxNLocator

    first, last = time.values.min(), time.values.max()
    if last.year - first.year >= _YEARS_FOR_YEAR_TICKS:
        axis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
        axis.set_major_formatter("{x:.0f}")
        return np.asarray(time.dt.decimal_year)
    units, whole_days = "days since 2000-01-01", (last - first).days >= _YEARS_FOR_YEAR_TICKS
    style = "%Y-%m-%d" if whole_days else "%Y-%m-%d\n%H:%M"
    axis.set_major_locator(MaxNLocator(5, integer=whole_days))
    axis.set_major_formatter(
        lambda day, _: cftime.num2date(day, units, first.calendar).strftime(style)
    )
    return np.asarray(cftime.date2num(time.values, units, first.calendar), float)
