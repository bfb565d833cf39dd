"""Finding the time dimension, and the coordinate that dates it."""

from collections.abc import Hashable

import numpy as np
import xarray as xr

from xr_embed.mapping.time.stamps import AS_THEY_STAND, holds_dates, read_stamps
from xr_embed.wording import listed


def find_time_dim(da: xr.DataArray, dim: Hashable | None) -> Hashable:
    """Return `dim`, else "time", else the dimension marked as time, else the only one."""
    if not da.dims:
        raise ValueError("the array is a single value; it needs a time dimension")
    if dim is not None:
        if dim not in da.dims:
            raise ValueError(f"dim={dim!r} is not a dimension; choose from {listed(da.dims)}")
        return dim
    if "time" in da.dims:
        return "time"
    if da.ndim == 1:
        return da.dims[0]
    marked = [name for name in da.dims if name in da.coords and _is_time(da.coords[name])]
    marked = marked or [name for name in da.dims if _times_along(da, name)]
    if len(marked) != 1:
        raise ValueError(
            f"cannot tell which dimension is time; pass dim= one of {listed(marked or da.dims)}"
        )
    return marked[0]


def time_coordinate(da: xr.DataArray, dim: Hashable) -> xr.DataArray | None:
    """Return the dimension's own coordinate or, if that only counts rows, the one with dates."""
    own = da[dim] if dim in da.coords else None
    others = any(each.dims == (dim,) for name, each in da.coords.variables.items() if name != dim)
    if not others or (own is not None and not _counts_rows(own)):
        return own
    # Lazy ones too: they are tiny, and without them gaps and order would go unseen.
    found = [each.compute() for each in _times_along(da, dim)]
    # One that repeats, such as the start of a model's run, is used only for want of any other.
    distinct = [each for each in found if each.to_index().dropna().is_unique]
    if distinct or (own is not None and not np.array_equal(own, np.arange(own.size))):
        found = distinct
    for preferred in (holds_dates, _is_named_time):
        found = list(filter(preferred, found)) or found
    if len(found) > 1:
        raise ValueError(
            f"{' and '.join(repr(each.name) for each in found)} all date {dim!r}; "
            f"drop all but one of them, or {AS_THEY_STAND}"
        )
    return found[0] if found else own


def _counts_rows(own: xr.DataArray) -> bool:
    """Spot whole numbers without units, and counters that start again in each file."""
    if not own.to_index().is_unique:
        return True
    if own.dtype.kind not in "iuf" or str(own.attrs.get("units", "")) not in ("", "1"):
        return False
    return not np.any(own.values % 1) and read_stamps(own).calendar is None


def _is_named_time(coordinate: xr.DataArray) -> bool:
    return "time" in (coordinate.name, str(coordinate.attrs.get("standard_name")))


def _is_time(coordinate: xr.DataArray) -> bool:
    attrs = {key: str(value) for key, value in coordinate.attrs.items()}
    return (
        attrs.get("axis") == "T"
        or attrs.get("standard_name") == "time"
        or " since " in attrs.get("units", "")
        or holds_dates(coordinate)
    )


def _times_along(da: xr.DataArray, dim: Hashable) -> list[xr.DataArray]:
    along = [name for name, each in da.coords.variables.items() if each.dims == (dim,)]
    bare = [xr.DataArray(da.coords.variables[name], name=name) for name in along if name != dim]
    return list(filter(_is_time, bare))
