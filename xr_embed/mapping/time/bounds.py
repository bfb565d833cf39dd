"""Whether a mean stamped on 1 February is January's, which only the bounds in its file can say.

A DataArray cannot carry the bounds, but xarray leaves it their name and the file's path.
"""

import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr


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
    path = Path(str(time.encoding.get("source")))
    with suppress(OSError, RuntimeError, ValueError, LookupError, AttributeError, TypeError):
        if path.is_file():
            changed = path.stat().st_ctime_ns
            earliest, period = _end_stamps(path.resolve(), changed, bounds_name(time))
            if period != months:  # as after resampling, which labels each period by its start
                return False
            return True if first_month >= earliest else None  # or its stamps were moved since
    return None


@lru_cache(maxsize=64)
def _end_stamps(path: Path, _changed: int, name: str) -> tuple[int, int]:
    """Return the month of the earliest stamp, and the months that a stamp ends, if any."""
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
    return first, end - start if dates[1] >= ends[1] and latest == end else 0
