"""Where each series lies on a map."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from xr_embed.fronts.plots import canvas, labels
from xr_embed.kernels import Floats
from xr_embed.mapping.places import is_latitude, is_longitude, latitude, longitude

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.cm import ScalarMappable

_MAX_NAMED_TICKS = 45


@dataclass(frozen=True)
class Geometry:
    """A mesh over `dims`, or loose points. An axis with `names` just counts its labels."""

    dims: tuple[Hashable, ...]
    x: xr.DataArray
    y: xr.DataArray
    is_mesh: bool
    names: tuple[list[str], list[str]] = ([], [])

    @property
    def shape(self) -> float:
        """Height over width, as the map should be drawn."""
        if not self._is_earth:
            return 0.75
        width, height = (float(each.max() - each.min()) for each in (self.x, self.y))
        return float(np.clip(self._stretch * height / (width or 1), 0.3, 1.3))

    @property
    def footer(self) -> float:
        """The room that the x axis' ticks and label take, in font sizes."""
        return 4.2 + 0.5 * max(map(len, self.names[0]), default=0)

    def paint(self, ax: Axes, da: xr.DataArray, **colours: Any) -> ScalarMappable:
        values = np.asarray(da.transpose(*self.dims), float)
        if not self.is_mesh:
            size = float(np.clip(70_000 / values.size, 2, 40))
            x, y = self.x.values.ravel(), self.y.values.ravel()
            return ax.scatter(x, y, size, values.ravel(), linewidths=0, rasterized=True, **colours)
        x, y = self.x.values, self.y.values
        if x.ndim == 1:
            values, x, y = values[np.ix_(y.argsort(), x.argsort())], np.sort(x), np.sort(y)
        return ax.pcolormesh(x, y, values, shading="nearest", rasterized=True, **colours)

    def frame(self, ax: Axes, title: str) -> None:
        canvas.caption(ax, labels.quantity(self.x), labels.quantity(self.y), title)
        ax.set_box_aspect(self.shape)
        if self._is_earth:
            ax.set_ylim(*np.clip(ax.get_ylim(), -90, 90))
        for axis, names in zip((ax.xaxis, ax.yaxis), self.names, strict=True):
            if names:
                every = -(-len(names) // _MAX_NAMED_TICKS)
                is_crowded = sum(map(len, names)) > _MAX_NAMED_TICKS
                turn = 90 if axis is ax.xaxis and is_crowded else 0
                size = "x-small" if is_crowded else "medium"
                style = {"rotation": turn, "fontsize": size, **canvas.AS_TYPED}
                axis.set_ticks(range(0, len(names), every), names[::every], **style)

    @property
    def _is_earth(self) -> bool:
        return is_longitude(self.x) and is_latitude(self.y)

    @property
    def _stretch(self) -> float:
        return 1 / max(float(np.cos(np.radians(self.y.mean()))), 0.3)


def map_dims(da: xr.DataArray) -> tuple[Hashable, ...]:
    """The dimensions that span a map: those of latitude and longitude, else the last two."""
    east, north = longitude(da), latitude(da)
    if east is not None and north is not None:
        return tuple(dict.fromkeys([*north.dims, *east.dims]))
    return da.dims[-2:]


def has_places(da: xr.DataArray) -> bool:
    return longitude(da) is not None and latitude(da) is not None


def geometry_of(da: xr.DataArray) -> Geometry:
    dims = map_dims(da)
    east, north = longitude(da), latitude(da)
    if east is None or north is None:
        (y, y_names), (x, x_names) = (_axis(da, dim) for dim in dims)
        return Geometry(dims, x, y, True, (x_names, y_names))
    if len(dims) == 2 and east.ndim == north.ndim == 1:
        # A region across the date line may run 170, 180, -170.
        unwrapped = np.unwrap(east.values.astype(float), period=360)
        if unwrapped.max() > 360:  # and one across Greenwich 350, 0, 10
            unwrapped -= 360
        return Geometry(dims, east.copy(data=unwrapped), north, True)
    for order in (dims, dims[::-1]):
        x, y = (each.transpose(*order) for each in xr.broadcast(east, north))
        if is_mesh := len(dims) == 2 and _is_orderly(x.values, y.values):
            break
    return Geometry(order, x, y, is_mesh)


def _axis(da: xr.DataArray, dim: Hashable) -> tuple[xr.DataArray, list[str]]:
    if da[dim].dtype.kind in "iuf":
        return da[dim], []
    return xr.DataArray(np.arange(da.sizes[dim]), name=dim), labels.along(da, dim)


def _is_orderly(x: Floats, y: Floats) -> bool:
    """A mesh smears cells across the map at a pole or a jump in longitude, and refuses NaN."""
    steps = np.diff(x, axis=1), np.diff(y, axis=0)
    one_way = all((each >= 0).all() or (each <= 0).all() for each in steps)
    return one_way and all(np.abs(np.diff(x, axis=axis)).max() < 180 for axis in (0, 1))
