"""Leaving out an array's coordinates by the dimensions that they lie along."""

from collections.abc import Collection, Hashable
from typing import TypeVar

import xarray as xr

Data = TypeVar("Data", xr.DataArray, xr.Dataset)


def unlabelled(data: Data, *dims: Hashable) -> Data:
    """Without the coordinates that have any of these dimensions."""
    along = [name for name, each in data.coords.items() if not set(each.dims).isdisjoint(dims)]
    return data.drop_vars(along)


def coords_within(data: xr.DataArray | xr.Dataset, dims: Collection[Hashable]) -> xr.Coordinates:
    """The coordinates that have no other dimensions. They hold no reference to the values."""
    others = [dim for dim in data.dims if dim not in dims]
    return unlabelled(data.coords.to_dataset(), *others).coords
