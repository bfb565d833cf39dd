"""Finding the time dimension, and the coordinate that dates it."""

from collections.abc import Hashable

import numpy as np
import xarray as xr

from xr_embed.mapping.time.ages import holds_ages, may_hold_ages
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
    marked = marked or [name for name in da.dims if any(map(holds_ages, _ages_along(da, name)))]
    if len(marked) != 1:
        raise ValueError(
            f"cannot tell which dimension is time; pass dim= one of {listed(marked or da.dims)}"
        )
    return marked[0]


def time_coordinate(da: xr.DataArray, dim: Hashable) -> xr.DataArray | None:
    """Return the dimension's own coordinate or, if that only counts rows, the one with dates."""
    own = da[dim] if dim in da.coords else None
    others = any(each.dims == (dim,) for name, each in da.coords.variables.items() if name != dim)
    if not others:
        return own
    is_stamped = own is not None and not _counts_rows(own)
    # Lazy ones too: they are tiny, and without them gaps and order would go unseen.
    found = [] if is_stamped else [each.compute() for each in _times_along(da, dim)]
    found = found or _age_model(da, dim, own)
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


def _age_model(da: xr.DataArray, dim: Hashable, own: xr.DataArray | None) -> list[xr.DataArray]:
    """The ages of rows that are numbered, or labelled against time, as by their depth in a core."""
    if own is not None and (own.dtype.kind not in "iuf" or _is_time(own) or may_hold_ages(own)):
        return []
    ages = [each.compute() for each in _ages_along(da, dim)]
    ages = [each for each in ages if 1 < each.size < 2 * each.to_index().nunique()]
    ages = [each for each in ages if str(each.name).lower() == "age"] or ages
    if own is None or not ages or (dim != "time" and _counts_rows(own) and own.values[0] in (0, 1)):
        return ages
    return [each for each in ages if holds_ages(each) and _rises(each) == _rises(own)]


def _rises(coordinate: xr.DataArray) -> bool:
    return bool(np.nanargmax(coordinate.values) > np.nanargmin(coordinate.values))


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
    return [each for each in _along(da, dim) if each.name != dim and _is_time(each)]


def _ages_along(da: xr.DataArray, dim: Hashable) -> list[xr.DataArray]:
    return list(filter(may_hold_ages, _along(da, dim)))


def _along(da: xr.DataArray, dim: Hashable) -> list[xr.DataArray]:
    coords = da.coords.variables.items()
    return [xr.DataArray(each, name=name) for name, each in coords if each.dims == (dim,)]
