"""Putting the rows of an array in order of time."""

import warnings
from collections.abc import Hashable

import numpy as np
import xarray as xr

from xr_embed.kernels import Bools, Ints
from xr_embed.mapping.time.stamps import AS_THEY_STAND, Stamps
from xr_embed.wording import advice


def rows_in_order(da: xr.DataArray, stamps: Stamps) -> slice | Ints:
    """Select the rows that have a stamp, oldest first; by a slice where that is possible."""
    missing = stamps.missing()
    if not missing.any():
        return slice(None, None, -1) if _is_descending(stamps) else slice(None)
    _check_unstamped(da, stamps.dim, np.flatnonzero(missing))
    rows = np.flatnonzero(~missing)
    descending = _is_descending(stamps.take(rows))
    if not len(rows) or rows[-1] - rows[0] >= len(rows):
        return rows[::-1] if descending else rows
    first, last = int(rows[0]), int(rows[-1])
    return slice(last, first - 1 if first else None, -1) if descending else slice(first, last + 1)


def rows_with_data(da: xr.DataArray, dim: Hashable) -> Bools:
    others = [name for name in da.dims if name != dim]
    return np.asarray(da.variable.notnull().any(others))


def _is_descending(stamps: Stamps) -> bool:
    """Tell which way the stamps run, and refuse duplicates and mixed order."""
    earlier, later = stamps.values[:-1], stamps.values[1:]
    rising = later > earlier
    if rising.all():
        return False
    falling = later < earlier
    if falling.all():
        return True
    dim = stamps.dim
    row = int((rising if rising.sum() >= falling.sum() else falling).argmin()) + 1
    if np.count_nonzero(stamps.values == stamps.values[row]) > 1:
        fault = f"has the duplicate stamp {stamps.describe(row)}"
        mend = advice(python=f"use .drop_duplicates({dim!r})", shell="remove one of the rows")
    else:
        fault = f"is out of order: {stamps.describe(row)} follows {stamps.describe(row - 1)}"
        mend = advice(python=f"use .sortby({dim!r})", shell="sort the file by time")
    if falling.any():  # as in a CF ragged array, where that mend would splice the stations
        mend = f"if it holds stations laid end to end, give each its own series; if not, {mend}"
    raise ValueError(f"{dim!r} {fault}; {mend}, or {stamps.as_they_stand}")


def _check_unstamped(da: xr.DataArray, dim: Hashable, rows: Ints) -> None:
    how = advice(python=f"with .isel({{{dim!r}: da[{dim!r}].notnull()}})", shell="from the file")
    mend = f"drop such rows {how} or give them stamps"
    if da.chunks is not None:
        warnings.warn(
            f"left out {len(rows)} rows of {dim!r} that have no stamp (NaT or NaN), without "
            f"computing whether they hold data; {mend}",
            stacklevel=2,
        )
        return
    filled = rows_with_data(da.isel({dim: rows}), dim)
    if filled.any():
        raise ValueError(
            f"row {rows[filled.argmax()]} of {dim!r} holds data but has no stamp (NaT or NaN); "
            f"{mend}, or {AS_THEY_STAND}"
        )
