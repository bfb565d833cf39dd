"""Where each series lies on a map."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from xr_embed.fronts.plots import canvas, earth, labels
from xr_embed.kernels import Floats
from xr_embed.mapping.places import is_latitude, is_longitude, latitude, longitude

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.cm import ScalarMappable

_LONGEST_RUN_NAMED = 12  # a longer run of even numbers reads as a scale
_DOTS_ACROSS = 130  # would just touch, on the width of a map
_FLATTEST, _TALLEST = 0.3, 1.3  # a strip beyond these is stretched
_MARGIN = 0.04  # of a map's width, around loose points


@dataclass(frozen=True)
class Geometry:
    """A mesh over `dims`, or loose points. An axis with `names` just counts its labels."""

    dims: tuple[Hashable, ...]
    x: xr.DataArray
    y: xr.DataArray
    is_mesh: bool
    names: tuple[list[str], list[str]] = ([], [])
    margin: float = _MARGIN

    @cached_property
    def projection(self) -> Any:
        return self._region and self._region.projection()

    @cached_property
    def shape(self) -> float:
        """Height over width, as the map should be drawn."""
        if self._region is None:
            return 0.75
        if self.projection is None:
            width, height = (float(each.max() - each.min()) for each in (self.x, self.y))
            height /= max(float(np.cos(np.radians(self.y.mean()))), 0.3)
        else:
            points = earth.projected(self.projection, *self._outline)
            width, height = (float(np.nanmax(each) - np.nanmin(each)) for each in points)
        return float(np.clip(height / (width or 1), _FLATTEST, _TALLEST))

    def footer(self, ax: Axes | None = None) -> float:
        """The room that the x axis' ticks and label take, in font sizes."""
        is_projected = self.projection is not None if ax is None else earth.is_projected(ax)
        if is_projected:
            return 2.0
        return 4.2 + 0.5 * max(map(len, self.names[0]), default=0)

    def paint(self, ax: Axes, da: xr.DataArray, **colours: Any) -> ScalarMappable:
        values = np.asarray(da.transpose(*self.dims), float)
        style = {"rasterized": True, **earth.in_degrees(ax), **colours}
        if not self.is_mesh:
            size = float(np.clip(70_000 / values.size, 2, 40))
            x, y = self.x.values.ravel(), self.y.values.ravel()
            return ax.scatter(x, y, size, values.ravel(), linewidths=0, **style)
        x, y = self.x.values, self.y.values
        if x.ndim == 1:
            values, x, y = values[np.ix_(y.argsort(), x.argsort())], np.sort(x), np.sort(y)
            if earth.is_projected(ax):  # a cell that passes a pole has no place
                return ax.pcolormesh(_edges(x), np.clip(_edges(y), -90, 90), values, **style)
        return ax.pcolormesh(x, y, values, shading="nearest", **style)

    def dot(self, ax: Axes, cells: xr.DataArray, label: str) -> Artist:
        """Put a dot on each of the cells that are true."""
        chosen = cells.transpose(*self.dims).values
        x, y = self.x.values, self.y.values
        if self.is_mesh and x.ndim == 1:
            x, y = np.meshgrid(x, y)
        across = chosen.shape[-1] if self.is_mesh else np.sqrt(chosen.size)
        size = float(np.clip((_DOTS_ACROSS / across) ** 2, 0.2, 14))
        style = {"color": "k", "edgecolors": "w", "zorder": 3, **earth.in_degrees(ax)}
        style["linewidths"] = size / 18  # a rim that shows a large dot on a dark cell
        return ax.scatter(x[chosen], y[chosen], size, label=label, **style)

    def frame(self, ax: Axes, title: str) -> None:
        if self._region and earth.is_projected(ax):
            canvas.caption(ax, title=title)
            earth.frame_projected(ax, self._region, *self._outline)
            if self.shape in (_FLATTEST, _TALLEST):
                ax.set(aspect="auto", box_aspect=self.shape)
            return
        canvas.caption(ax, labels.quantity(self.x), labels.quantity(self.y), title)
        ax.set_box_aspect(self.shape)
        if self._region:
            earth.frame_plain(ax, self._region)
        for axis, names in zip((ax.xaxis, ax.yaxis), self.names, strict=True):
            if names:
                is_crowded = sum(map(len, names)) > canvas.MOST_NAMED_TICKS
                turn = 90 if axis is ax.xaxis and is_crowded else 0
                size = "x-small" if is_crowded else "medium"
                canvas.named_ticks(axis, names, rotation=turn, fontsize=size)

    @cached_property
    def _region(self) -> earth.Region | None:
        is_earth = is_longitude(self.x) and is_latitude(self.y) and self.x.count()
        if not is_earth or not abs(self.y).max() <= 90:
            return None
        return earth.Region.around(self.x.values.astype(float), self.y.values.astype(float))

    @cached_property
    def _outline(self) -> tuple[Floats, Floats]:
        """Points that a map must hold: the cells' corners, or loose points and a margin."""
        x, y = self.x.values.astype(float), self.y.values.astype(float)
        if self.is_mesh and x.ndim == 1:
            x, y = np.meshgrid(_edges(np.sort(x)), _edges(np.sort(y)))
        elif not self.is_mesh and self._region:
            margin = self.margin * max(self._region.width, 1)
            x, y = (
                np.add.outer(x, [-margin, margin] * 2),
                np.add.outer(y, [-margin] * 2 + [margin] * 2),
            )
        return x, np.clip(y, -90, 90)


def _edges(centres: Floats) -> Floats:
    halves = np.diff(centres) / 2 if len(centres) > 1 else np.array([0.5])
    return np.concatenate(
        [centres[:1] - halves[0], centres[:-1] + halves, centres[-1:] + halves[-1]]
    )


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
    if not _are_labels(da[dim]):
        return da[dim], []
    return xr.DataArray(np.arange(da.sizes[dim]), name=dim), labels.along(da, dim)


def _are_labels(coord: xr.DataArray) -> bool:
    """Names, and whole numbers without units, such as those of members, have no in between."""
    if coord.dtype.kind not in "iuf":
        return True
    is_measured = coord.attrs.get("units", "1") != "1" or is_latitude(coord) or is_longitude(coord)
    if is_measured or (coord.values % 1 != 0).any():
        return False
    return coord.size <= _LONGEST_RUN_NAMED or len(np.unique(np.diff(coord))) > 1


def _is_orderly(x: Floats, y: Floats) -> bool:
    """A mesh smears cells across the map at a pole or a jump in longitude, and refuses NaN."""
    steps = np.diff(x, axis=1), np.diff(y, axis=0)
    one_way = all((each >= 0).all() or (each <= 0).all() for each in steps)
    return one_way and all(np.abs(np.diff(x, axis=axis)).max() < 180 for axis in (0, 1))
