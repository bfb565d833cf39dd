"""Delay vectors as an orbit in two or three dimensions."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from xr_embed.fronts.plots import canvas, labels, lines
from xr_embed.fronts.plots.canvas import Place

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

_MAX_ORBITS = 6
_SMOOTH_STEP = 0.6  # of the spread; longer steps between samples would draw a ball of wool


def attractor(result: xr.Dataset, ax: Place) -> Axes:
    vectors = result["delay_vectors"].transpose(..., "dim")
    if vectors.sizes["dim"] < 2:
        raise ValueError("d=1 gives no picture of an attractor; use d=2 or d=3")
    axes = canvas.panel(ax, "3d" if vectors.sizes["dim"] > 2 else None)
    shown = 3 if axes.name == "3d" else 2
    if vectors.sizes["dim"] < shown:
        raise ValueError("ax is three-dimensional, but d=2; use d=3, or flat axes")
    dims = list(vectors.dims[:-2])
    part = vectors.isel({"dim": slice(shown)})
    usable = part.notnull().all("dim").any([part.dims[-2]]).values
    held = np.flatnonzero(usable)
    picked = held[lines.evenly(len(held), _MAX_ORBITS)]
    names = labels.series_names(vectors, dims)
    handles = [
        _orbit(axes, part[np.unravel_index(i, usable.shape)], names[i], number)
        for number, i in enumerate(picked)
    ]
    if dims:
        canvas.legend(axes, handles, loc="upper left", fontsize="x-small")
    if not handles:
        canvas.note(axes, "no complete vectors")
    title = [labels.selection(vectors)]
    if vectors.sizes["dim"] > shown:
        title.append(f"{shown} of {vectors.sizes['dim']} coordinates")
    if dims and len(picked) < usable.size:
        title.append(f"{len(picked)} of {usable.size:,} series")
    _caption(axes, [_coordinate(part, j) for j in range(shown)], labels.joined(title))
    return axes


def _orbit(ax: Axes, vectors: xr.DataArray, name: str, number: int) -> Artist:
    from matplotlib.lines import Line2D

    orbit = np.array(vectors, float)
    orbit[~np.isfinite(orbit).all(axis=1)] = np.nan
    steps = np.abs(np.diff(orbit[:, 0]))
    moves = steps[steps > 0]
    colour = f"C{number}"
    crowding = float(np.clip(3000 / len(orbit), 0.25, 1))
    if moves.size and np.mean(moves) < _SMOOTH_STEP * np.nanstd(orbit[:, 0]):
        ax.plot(*orbit.T, color=colour, linewidth=0.6 * crowding, alpha=0.85, label=name)
    else:
        size = 1.5 * crowding if len(orbit) > 1000 else 3
        ax.plot(*orbit.T, "o", color=colour, markersize=size, mew=0, alpha=0.7, label=name)
    return Line2D([], [], color=colour, label=name)


def delayed(name: str, lag: float) -> str:
    return f"{name}(t {'-' if lag > 0 else '+'} {abs(lag):g})" if lag else f"{name}(t)"


def _coordinate(vectors: xr.DataArray, j: int) -> str:
    if "coordinate" in vectors.coords:  # of a joint state
        return labels.with_units(str(vectors["coordinate"].values[j]), vectors)
    lag = vectors.coords.get("lag")
    if lag is None or lag.dims != ("dim",):
        words = f"coordinate {j + 1}"
    else:
        words = delayed("x", float(lag[j]))
    return labels.with_units(words, vectors)


def _caption(ax: Any, names: list[str], title: str) -> None:
    canvas.caption(ax, names[0], names[1], title)
    if ax.name == "3d":
        ax.set_zlabel(names[2], **canvas.AS_TYPED)
        ax.set_box_aspect(None, zoom=0.88)  # layouts leave no room for the third label
        ax.locator_params(nbins=4)
        ax.tick_params(labelsize="small", pad=1)
    else:
        ax.set_box_aspect(1)
