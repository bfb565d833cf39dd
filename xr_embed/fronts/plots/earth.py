"""A region of the Earth on axes: its projection, its graticule and its coasts."""

from __future__ import annotations

from dataclasses import dataclass
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import numpy as np

from xr_embed.fronts.plots.coasts import coastlines
from xr_embed.kernels import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ROUND_THE_WORLD = 300  # degrees of longitude
_WORLD_HEIGHT = 120  # degrees of latitude; a narrower belt is drawn as a strip
_OUTSIDE_TROPICS = 10  # degrees: a region beyond this latitude lies in one hemisphere
_WIDEST_CONE = 140  # degrees of longitude
_NARROWEST_CONE = 15  # a smaller region shows no curvature
_COAST: dict[str, Any] = {"color": "0.15", "linewidth": 0.5, "zorder": 2.5}
_HALO: dict[str, Any] = {"foreground": "white", "linewidth": 1.5, "alpha": 0.7}  # for dark colours


@dataclass(frozen=True)
class Region:
    """In degrees. `east` is above `west`, and may pass 180."""

    west: float
    east: float
    south: float
    north: float

    @classmethod
    def around(cls, lon: Floats, lat: Floats) -> Region:
        """The narrowest that holds the points: it leaves out the widest gap in longitude."""
        meridians = np.unique(lon[np.isfinite(lon)] % 360)
        gaps = np.diff(meridians, append=meridians[0] + 360)
        west = meridians[(gaps.argmax() + 1) % len(gaps)]
        width = 360 - gaps.max()
        if width >= _ROUND_THE_WORLD:  # it is centred as the data are
            west = np.nanmin(lon)
        return cls(float(west), float(west + width), float(np.nanmin(lat)), float(np.nanmax(lat)))

    @property
    def width(self) -> float:
        return self.east - self.west

    @property
    def is_world(self) -> bool:
        return self.width >= _ROUND_THE_WORLD and self.north - self.south >= _WORLD_HEIGHT

    def projection(self) -> Any:
        """One of Cartopy's that suits the region, or None without Cartopy."""
        if not find_spec("cartopy"):
            return None
        from cartopy import crs

        middle = (round((self.west + self.east) / 2) + 180) % 360 - 180
        if self.is_world:
            return crs.Robinson(middle)
        in_north, in_south = self.south >= _OUTSIDE_TROPICS, self.north <= -_OUTSIDE_TROPICS
        if (in_north or in_south) and self.width >= _ROUND_THE_WORLD:
            return crs.NorthPolarStereo() if in_north else crs.SouthPolarStereo()
        if (in_north or in_south) and _NARROWEST_CONE <= self.width <= _WIDEST_CONE:
            # The usual standard parallels, a sixth of the way in from each edge.
            low, centre, high = np.interp([1 / 6, 1 / 2, 5 / 6], [0, 1], [self.south, self.north])
            return crs.AlbersEqualArea(middle, centre, standard_parallels=(low, high))
        return crs.PlateCarree(middle)


def is_projected(ax: Axes) -> bool:
    return hasattr(ax, "gridlines")


def in_degrees(ax: Axes) -> dict[str, Any]:
    """The keywords with which these axes take longitudes and latitudes."""
    return {"transform": _degrees()} if is_projected(ax) else {}


def projected(projection: Any, lon: Floats, lat: Floats) -> tuple[Floats, Floats]:
    points = projection.transform_points(_degrees(), lon.ravel(), lat.ravel())
    x, y = np.where(np.isfinite(points), points, np.nan).T[:2]
    return x, y


def frame_projected(ax: Any, region: Region, lon: Floats, lat: Floats) -> None:
    """Show just these points on Cartopy's axes, with a graticule and coasts."""
    if region.is_world:
        ax.set_global()
    else:
        x, y = projected(ax.projection, lon, lat)
        ax.set(xlim=(np.nanmin(x), np.nanmax(x)), ylim=(np.nanmin(y), np.nanmax(y)))
    graticule = ax.gridlines(
        draw_labels={"bottom": "x", "left": "y", "geo": "y" if region.is_world else False},
        x_inline=False,
        y_inline=False,
        rotate_labels=False,
        color="0.4",
        alpha=0.35,
        linewidth=0.4,
    )
    # Cartopy drops a label whose box meets another's, so a wider box keeps them apart.
    graticule.xlabel_style = {"size": "small", "bbox": {"pad": 2, "visible": False}}
    graticule.ylabel_style = {"size": "small"}
    graticule.right_labels = False
    graticule.xlocator.set_params(nbins=6)
    graticule.ylocator.set_params(nbins=5)
    x, y = projected(ax.projection, *coastlines(region.width).T)
    # A line that leaves by one edge of the projection comes back by the other.
    leaps = np.flatnonzero(abs(np.diff(x)) > np.ptp(ax.projection.x_limits) / 4) + 1
    _draw_coasts(ax, np.insert(x, leaps, np.nan), np.insert(y, leaps, np.nan))


def frame_plain(ax: Axes, region: Region) -> None:
    """Draw coasts on axes of longitude and latitude, which may run past the date line."""
    ax.set_ylim(*np.clip(ax.get_ylim(), -90, 90))
    lon, lat = coastlines(region.width).T
    turns = (-360, 0, 360)
    _draw_coasts(ax, np.concatenate([lon + turn for turn in turns]), np.tile(lat, len(turns)))


def _draw_coasts(ax: Axes, x: Floats, y: Floats) -> None:
    from matplotlib.lines import Line2D
    from matplotlib.patheffects import withStroke

    if np.isfinite(x).any():
        line = Line2D(x, y, gid="coasts", path_effects=[withStroke(**_HALO)], **_COAST)
        ax.add_artist(line)  # which leaves the limits as they are


def _degrees() -> Any:
    from cartopy import crs

    return crs.PlateCarree()
