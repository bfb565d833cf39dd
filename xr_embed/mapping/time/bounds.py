"""Whether a mean stamped on 1 February is January's, which only the bounds in its file can say.

A DataArray cannot carry the bounds, but xarray leaves it their name and the file's path.
"""

import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from xr_embed.mapping.time.calendars import GREGORIAN_YEAR

PERIOD = "bounds_period"  # the attribute in which an archive keeps what its time bounds said


class _Habit(NamedTuple):
    """How a file stamps its periods."""

    earliest: int  # the month of its first stamp, from January 1970
    ended: int  # the months that a stamp ends, if it lies at the end
    period: str


def bounds_name(time: xr.DataArray | xr.Variable) -> str:
    return str(time.attrs.get("bounds", time.encoding.get("bounds", "")))


def holds_instants(da: xr.DataArray) -> bool:
    """Its file's time bounds are then those of other variables."""
    return bool(re.search(r"time\w*: *point", str(da.attrs.get("cell_methods"))))


def stamped_at_end(time: xr.DataArray, first_month: int, months: int) -> bool | None:
    """Ask the file about periods of `months`; None if it cannot tell.

    The array may be a part of the file, or go on into later files, so that only the file's habit
    counts. `first_month` is that of the array's first stamp, from January 1970.
    """
    if (habit := _habit(time)) is None:
        return None
    if habit.ended != months:  # as after resampling, which labels each period by its start
        return False
    return True if first_month >= habit.earliest else None  # or its stamps were moved since


def period_start(time: xr.DataArray, months: int) -> int | None:
    """A month of the year, from 0, in which periods start, if bounds show them to be so long."""
    period = time.attrs.get(PERIOD)
    if period is None and bounds_name(time) and (habit := _habit(time)):
        period = habit.period
    found = re.fullmatch(rf"{months} months from month (\d+)", str(period))
    return int(found[1]) - 1 if found else None


def described_period(start: Any, end: Any) -> str:
    """The attribute `PERIOD`, for a period between two dates of any calendar."""
    months = round((end - start).days * 12 / GREGORIAN_YEAR)
    return f"{months} months from month {start.month}"


def _habit(time: xr.DataArray) -> _Habit | None:
    path = Path(str(time.encoding.get("source")))
    with suppress(OSError, RuntimeError, ValueError, LookupError, AttributeError, TypeError):
        if path.is_file():
            return _read_habit(path.resolve(), path.stat().st_ctime_ns, bounds_name(time))
    return None


@lru_cache(maxsize=64)
def _read_habit(path: Path, _changed: int, name: str) -> _Habit:
    import netCDF4
    from xarray.backends.netCDF4_ import NETCDF4_PYTHON_LOCK

    # Not through xarray, which reads all strings: HDF5 may then crash in a file left open.
    with NETCDF4_PYTHON_LOCK, netCDF4.Dataset(path) as file:
        time, bounds = file.get_variables_by_attributes(bounds=name)[0], file[name]
        calendar, stamps = getattr(time, "calendar", "standard"), np.ravel(time[:])
        last = stamps.argmax()  # a model's first record may have no length
        edges = np.sort(bounds[:].reshape(-1, 2)[last])
        ends: Any = netCDF4.num2date(edges, getattr(bounds, "units", time.units), calendar)
        dates: Any = netCDF4.num2date([stamps.min(), stamps[last]], time.units, calendar)
    first, latest, start, end = (12 * (d.year - 1970) + d.month - 1 for d in (*dates, *ends))
    ended = end - start if dates[1] >= ends[1] and latest == end else 0
    return _Habit(first, ended, described_period(*ends))
