"""Numbers that go with the series into any block or batch, and the names that they stand for."""

import math
from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass

import numpy as np
import xarray as xr

from xr_embed.mapping.blocks import Array
from xr_embed.wording import printable

_MOST_SCALARS = 3


@dataclass(frozen=True, eq=False)
class SeriesNames:
    """The series are numbered in C order over the dimensions of `labels`."""

    labels: Mapping[Hashable, Array]
    place: str  # the scalar coordinates, which all share

    @classmethod
    def of(cls, da: xr.DataArray, whole: Collection[Hashable]) -> "SeriesNames":
        """`whole` are the dimensions that belong to one series."""
        scalars = [each for each in da.coords.values() if not each.ndim and each.chunks is None]
        names_first = sorted(scalars, key=lambda each: each.dtype.kind in "iuf")[:_MOST_SCALARS]
        place = ", ".join(_pair(each.name, each.values[()]) for each in names_first)
        return cls({dim: _labels(da, dim) for dim in da.dims if dim not in whole}, place)

    @property
    def numbers(self) -> xr.DataArray:
        shape = [len(each) for each in self.labels.values()]
        return xr.DataArray(np.arange(math.prod(shape)).reshape(shape), dims=list(self.labels))

    def name(self, number: int) -> str:
        index = np.unravel_index(number, [len(each) for each in self.labels.values()])
        places = zip(self.labels.items(), index, strict=True)
        words = ", ".join(_pair(dim, labels[at]) for (dim, labels), at in places) or self.place
        return f"the series at {words}" if words else "the series"


def _labels(da: xr.DataArray, dim: Hashable) -> Array:
    """The dimension's coordinate, else strings along it, else its positions."""
    along = (each for each in da.coords.values() if each.dims == (dim,) and each.chunks is None)
    names = [each for each in along if each.dtype.kind in "OSUT"]
    return (da[dim] if dim in da.coords or not names else names[0]).to_numpy()


def _pair(name: Hashable, label: object) -> str:
    return f"{printable(name)} = {printable(label)}"
