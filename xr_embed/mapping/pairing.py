"""Pairing the series of two arrays by the coordinates that say which is which."""

import re
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from xr_embed.kernels import Ints
from xr_embed.mapping.places import is_latitude, is_longitude
from xr_embed.wording import advice

_SINGLE_PRECISION = 2e-7
SAME_PLACE = 5e-5  # in degrees: single precision near 360, or about 5 m
_SORTING_DECIMALS = 3  # of a degree: coarse enough that rounding seldom changes the order
_ID = re.compile(r"(^|_)(id|code|number|wmo|wban|permno)(_|$)|^(stations?|stn|site)_?(id|no)?$")


def paired(
    data: xr.DataArray, other: xr.DataArray, name: str, skip: Iterable[Hashable] = ()
) -> xr.DataArray:
    """Return `other` with its series in the order of `data`, along all dimensions but `skip`.

    The names of the series, and their row numbers if both have any, become those of `data`.
    """
    for dim, order in pair_orders(data, other, f"{name} and the data", skip).items():
        if (order != np.arange(len(order))).any():
            other = other.isel({dim: order})
        if dim in data.coords and dim in other.coords:
            other = other.assign_coords({dim: data.coords.variables[dim]})
    return other


def pair_orders(
    data: xr.DataArray, other: xr.DataArray, both: str, skip: Iterable[Hashable] = ()
) -> dict[Hashable, Ints]:
    """For each dimension whose series can be told apart, the place in `other` of each in `data`.

    A dimension that differs in size, or has an index of its own, is for the caller to compare.
    """
    orders = {}
    for dim in set(data.dims) & set(other.dims) - set(skip):
        if data.sizes[dim] != other.sizes[dim] or not (keys := _keys(data, other, dim)):
            continue
        ours, theirs = ([_labels(each[key]) for key in keys] for each in (data, other))
        order = np.arange(data.sizes[dim])
        if not all(map(same_labels, ours, theirs)):
            order[_sorting(ours)] = _sorting(theirs)
            same = all(same_labels(a, b[order]) for a, b in zip(ours, theirs, strict=True))
            if not same or not _distinct(ours):
                raise ValueError(_unpaired(both, dim, keys))
        orders[dim] = order
    return orders


def identifies(coord: xr.DataArray) -> bool:
    """Tell whether it is a name, an id, or the latitude or longitude of points."""
    return coord.ndim == 1 and (_is_name(coord) or _is_id(coord) or _is_place(coord))


def same_labels(a: xr.DataArray, b: xr.DataArray) -> bool:
    """One grid may be stored in either precision. Whole numbers are never rounded ones."""
    if a.sizes != b.sizes:
        return False
    x, y = a.to_numpy(), b.variable.transpose(*a.dims).to_numpy()
    if _is_name(a) and _is_name(b):
        return np.array_equal(as_text(x), as_text(y))
    if x.dtype.kind == y.dtype.kind == "f" and not (_is_whole(x) and _is_whole(y)):
        in_degrees = _is_place(a) or str(a.attrs.get("units")).startswith("degree")
        least = SAME_PLACE if in_degrees else 1e-10
        return np.allclose(x, y, rtol=_SINGLE_PRECISION, atol=least, equal_nan=True)
    return bool(a.variable.equals(b.variable.transpose(*a.dims)))


def as_text(labels: NDArray[Any]) -> NDArray[np.str_]:
    """Names without their padding. Files of characters hold UTF-8, or else Latin-1."""
    if labels.dtype.kind == "S":
        try:
            labels = np.strings.decode(labels, "utf-8")
        except UnicodeDecodeError:
            labels = np.strings.decode(labels, "latin-1")
    elif labels.size and isinstance(labels.flat[0], bytes):
        return as_text(labels.astype(bytes))
    return np.strings.strip(labels.astype(str))


def _keys(data: xr.DataArray, other: xr.DataArray, dim: Hashable) -> list[Hashable]:
    """Choose one coordinate that tells all series apart, or else all that may do so together."""
    if all(dim in each.coords and not _numbers_rows(each[dim]) for each in (data, other)):
        return []
    shared = [
        name
        for name, coord in data.coords.items()
        if name != dim and name in other.coords and coord.dims == other[name].dims == (dim,)
    ]
    keys = [name for name in shared if identifies(data[name])]
    if all(_same_task(data[name], other[name]) for name in keys):
        return []
    names = sorted(
        (key for key in keys if not _is_place(data[key])), key=lambda k: not _is_id(data[k])
    )
    return next(([name] for name in names if _distinct([_labels(data[name])])), keys)


def _same_task(a: xr.DataArray, b: xr.DataArray) -> bool:
    """Lazy labels from one source need not be computed to be compared."""
    return a.chunks is not None and b.chunks is not None and a.data.name == b.data.name


def _labels(coord: xr.DataArray) -> xr.DataArray:
    values = coord.to_numpy()
    if _is_name(coord):
        values = as_text(values)
    elif is_longitude(coord):
        values = np.where(values > 180, values - 360.0, values)
    return xr.DataArray(values, dims=coord.dims, name=coord.name, attrs=coord.attrs)


def _rounded(keys: list[xr.DataArray]) -> list[NDArray[Any]]:
    return [
        key.values.astype(float).round(_SORTING_DECIMALS) if _is_place(key) else key.values
        for key in keys
    ]


def _sorting(keys: list[xr.DataArray]) -> Ints:
    return np.lexsort([key.values for key in keys] + _rounded(keys))


def _distinct(keys: list[xr.DataArray]) -> bool:
    return len(set(zip(*(key.values.tolist() for key in keys), strict=True))) == keys[0].size


def _unpaired(both: str, dim: Hashable, keys: list[Hashable]) -> str:
    mend = advice(
        python=f"select the same ones in both, or pair by position after .drop_vars({keys})",
        shell="give files that hold the same ones",
    )
    by = " and ".join(f"'{key}'" for key in keys)
    return f"{both} cannot be paired along '{dim}': they differ in {by}; {mend}"


def _numbers_rows(index: xr.DataArray) -> bool:
    """0 to n - 1, or 1 to n, say where a series stands and not which it is."""
    if index.dtype.kind not in "iuf" or _is_place(index) or "cf_role" in index.attrs:
        return False
    return any(np.array_equal(np.sort(index), np.arange(index.size) + first) for first in (0, 1))


def _is_name(coord: xr.DataArray) -> bool:
    return coord.dtype.kind in "SUTO"


def _is_id(coord: xr.DataArray) -> bool:
    role = str(coord.attrs.get("cf_role"))
    return role.endswith("_id") or bool(_ID.search(str(coord.name).lower()))


def _is_place(coord: xr.DataArray) -> bool:
    return is_latitude(coord) or is_longitude(coord)


def _is_whole(numbers: NDArray[Any]) -> bool:
    return np.array_equal(numbers, np.rint(numbers), equal_nan=True)
