"""Pairing the series of two arrays by the coordinates that say which is which."""

from collections.abc import Collection, Hashable, Iterable
from itertools import product
from typing import Any, TypeAlias

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from xr_embed.kernels import Ints
from xr_embed.mapping.places import is_latitude, is_longitude
from xr_embed.wording import advice

SINGLE_PRECISION = 2e-7  # the most by which float32 rounds a label, as a share of it
SAME_PLACE = 5e-5  # in degrees: single precision near 360, or about 5 m
_SORTING_DECIMALS = 3  # of a degree: coarse enough that rounding seldom changes the order

_Labels: TypeAlias = dict[Hashable, xr.DataArray]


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


def reordered(
    data: xr.DataArray, other: xr.DataArray, name: str, skip: Collection[Hashable] = ()
) -> xr.DataArray:
    """As `paired`, and also along indexes that hold the labels of `data` in another order."""
    other = paired(data, other, name, skip)
    for dim in (other.indexes.keys() & data.indexes.keys() & set(other.dims)) - set(skip):
        ours, theirs = data.indexes[dim], other.indexes[dim]
        is_shuffled = len(ours) == len(theirs) and not ours.equals(theirs)
        if is_shuffled and theirs.is_unique and ours.isin(theirs).all():
            other = other.isel({dim: theirs.get_indexer(ours)})
    return other


def pair_orders(
    data: xr.DataArray, other: xr.DataArray, both: str, skip: Iterable[Hashable] = ()
) -> dict[Hashable, Ints]:
    """For each dimension whose series can be told apart, the place in `other` of each in `data`.

    A dimension that differs in size, or has an index of its own, is for the caller to compare.
    """
    orders = {}
    for dim in set(data.dims) & set(other.dims) - set(skip):
        indexed = all(dim in each.coords and not _numbers_rows(each[dim]) for each in (data, other))
        if data.sizes[dim] != other.sizes[dim] or indexed:
            continue
        order = _order(_along(data, other, dim), _along(other, data, dim), both, dim)
        if order is not None:
            orders[dim] = order
    return orders


def identifies(coord: xr.DataArray) -> bool:
    """Tell whether it is a name, an id, or the latitude or longitude of points."""
    return coord.ndim == 1 and (_is_name(coord) or _is_place(coord) or _may_be_id(coord))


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
        return np.allclose(x, y, rtol=SINGLE_PRECISION, atol=least, equal_nan=True)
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


def _along(da: xr.DataArray, other: xr.DataArray, dim: Hashable) -> _Labels:
    """The coordinates that may say which series is which."""
    return {
        name: coord
        for name, coord in da.coords.items()
        if coord.dims == (dim,) and not (name == dim and _numbers_rows(coord))
        if not (name in other.coords and _same_task(coord, other[name]))
    }


def _order(ours: _Labels, theirs: _Labels, both: str, dim: Hashable) -> Ints | None:
    """Pair by ids, names or places. Failing those, by any labels that are the same and distinct."""
    keys = _keys({name: coord for name, coord in ours.items() if name in theirs})
    known = [_labels(ours[key]) for key in keys]
    order = _match(known, [_labels(theirs[key]) for key in keys]) if keys else None
    if order is not None and _distinct(known):
        return order
    differing = keys if order is None else []
    for a, b in product(ours.values(), theirs.values()):
        if any(map(_is_id, known)) or not _comparable(a, b):
            continue
        x, y = _labels(a), _labels(b)
        found = _match([x], [y])
        if found is None:
            overlap = _is_name(x) and _distinct([x]) and np.isin(x, y).any()
            if not differing and identifies(x) and (a.name == b.name or overlap):
                differing = [a.name]
            continue
        # Any two arrays may agree in one label, or in counting their rows.
        by_chance = x.size == 1 or (_numbers_rows(x) and (a.name != b.name or same_labels(x, y)))
        if _distinct([x]) and not by_chance:
            return found
    if differing:
        raise ValueError(_unpaired(both, dim, differing))
    return order


def _keys(shared: _Labels) -> list[Hashable]:
    """Choose one coordinate that tells all series apart, or else all that may do so together."""
    names = [name for kind in (_is_id, _is_name) for name in shared if kind(shared[name])]
    places = [name for name in shared if _is_place(shared[name])]
    return next(([name] for name in names if _distinct([_labels(shared[name])])), names + places)


def _match(ours: list[xr.DataArray], theirs: list[xr.DataArray]) -> Ints | None:
    """Return the place in `theirs` of each series, if the labels allow just one."""
    order = np.arange(ours[0].size)
    if all(map(same_labels, ours, theirs)):
        return order
    order[_sorting(ours)] = _sorting(theirs)
    same = all(same_labels(a, b[order]) for a, b in zip(ours, theirs, strict=True))
    return order if same and _distinct(ours) else None


def _comparable(a: xr.DataArray, b: xr.DataArray) -> bool:
    """Names and ids may stand under other names. A latitude alone tells no station."""
    if a.name == b.name:
        return not _is_place(a)
    return (_is_name(a) and _is_name(b)) or (a.dtype.kind in "iu" and b.dtype.kind in "iu")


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
    return str(coord.attrs.get("cf_role")).endswith("_id")


def _may_be_id(coord: xr.DataArray) -> bool:
    """Distinct whole numbers that measure nothing."""
    if coord.dtype.kind not in "iuf" or str(coord.attrs.get("units", "")) not in ("", "1"):
        return _is_id(coord)
    return _is_id(coord) or (_is_whole(coord.to_numpy()) and _distinct([coord]))


def _is_place(coord: xr.DataArray) -> bool:
    return is_latitude(coord) or is_longitude(coord)


def _is_whole(numbers: NDArray[Any]) -> bool:
    return np.array_equal(numbers, np.rint(numbers), equal_nan=True)
