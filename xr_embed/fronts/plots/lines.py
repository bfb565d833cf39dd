"""A line per series, or the median and spread where the series are too many to tell apart."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from xr_embed.fronts.plots import canvas, labels
from xr_embed.kernels import Floats, Ints

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

COLOURS = 10  # in Matplotlib's cycle
MAX_LINES = 50

_SHAPES = "osD^v"
_DASHES = ("-", "--", ":", "-.", (0, (6, 1, 1, 1, 1, 1)), (0, (9, 3)))
_POINTS_WITH_DOTS = 25
_SHAPES_PER_LINE = 8
_LISTED_MARKS = 6
RING: dict[str, Any] = {"marker": "o", "ms": 10, "mfc": "none", "mew": 1.6, "ls": "", "zorder": 4}


@dataclass(frozen=True)
class Mark:
    """A chosen x for each series, and what to call it."""

    name: str
    at: xr.DataArray


def draw(
    ax: Axes,
    x: NDArray[Any],
    curves: Mapping[str, xr.DataArray],
    along: Hashable,
    mark: Mark | None = None,
) -> list[Artist]:
    """Draw named curves that share their dimensions, and return what the legend should list."""
    first = next(iter(curves.values()))
    dims = series_dims(first, along)
    rows = {name: as_rows(curve, dims, along) for name, curve in curves.items()}
    chosen = None if mark is None else (mark.name, per_series(mark.at, first, along))
    ax.grid(alpha=0.25)
    if len(x):  # so that the axis also shows where the curves are NaN
        ax.xaxis.update_units(x)
        ends = ax.convert_xunits(x[[0, -1]])
        ax.update_datalim(np.column_stack([ends, [0, 0]]), updatey=False)
    if not any(np.isfinite(each).any() for each in rows.values()):
        canvas.note(ax, "no values")
    if are_many(first, along, len(curves)):
        return _spreads(ax, x, rows, chosen)
    if not dims:
        return _one_series(ax, x, rows, chosen)
    return _each_series(ax, x, rows, labels.series_names(first, dims), chosen)


def are_many(curve: xr.DataArray, along: Hashable, curves: int = 1) -> bool:
    count = np.prod([curve.sizes[dim] for dim in series_dims(curve, along)])
    return bool(count > (MAX_LINES if curves == 1 else COLOURS))


def evenly(count: int, most: int) -> Ints:
    """Pick at most `most` of `count` positions, from the first to the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.int64)


def series_dims(da: xr.DataArray, *own: Hashable) -> list[Hashable]:
    return [dim for dim in da.dims if dim not in own]


def as_rows(da: xr.DataArray, dims: list[Hashable], along: Hashable) -> Floats:
    values = np.asarray(da.transpose(*dims, along), float).reshape(-1, da.sizes[along])
    return np.where(np.isfinite(values), values, np.nan)


def per_series(value: xr.DataArray, curve: xr.DataArray, along: Hashable) -> Floats:
    """One number for each row of `curve`."""
    sizes = {dim: curve.sizes[dim] for dim in series_dims(curve, along)}
    if not set(value.dims) <= sizes.keys():
        raise ValueError(f"mark varies along {value.dims}; give one value per series")
    value, _ = xr.align(value, curve, join="right")
    return np.asarray(value.variable.set_dims(sizes), float).ravel()


def style_for(x: NDArray[Any]) -> dict[str, Any]:
    if len(x) <= _POINTS_WITH_DOTS:
        return {"marker": "o", "markersize": 4, "linewidth": 1.5}
    return {"linewidth": 1.5 if len(x) < 500 else 0.6}


def _one_series(
    ax: Axes, x: NDArray[Any], rows: Mapping[str, Floats], chosen: tuple[str, Floats] | None
) -> list[Artist]:
    lines = [
        ax.plot(x, y[0], label=name, linestyle=dashes, **style_for(x))[0]
        for (name, y), dashes in zip(rows.items(), cycle(_DASHES))
    ]
    handles: list[Artist] = [*lines] if len(lines) > 1 else []
    if chosen:
        name, (at,) = chosen
        y = next(iter(rows.values()))[0]
        handles += ax.plot(*_point(x, y, at), color="C3", label=_value(name, at), **RING)
        if x[0] <= at <= x[-1]:
            ax.axvline(at, **canvas.GUIDE)
    return handles


def _each_series(
    ax: Axes,
    x: NDArray[Any],
    rows: Mapping[str, Floats],
    names: list[str],
    chosen: tuple[str, Floats] | None,
) -> list[Artist]:
    from matplotlib.lines import Line2D

    kinds: list[dict[str, Any]] = [{"ls": dashes} for _, dashes in zip(rows, cycle(_DASHES))]
    for kind in kinds[1:]:  # the first curve of a series stands out from the rest
        kind |= {"linewidth": 0.9, "marker": "", "zorder": 1.9}
    if len(x) == 1 < len(rows):  # a single point shows no dashes
        kinds = [{"marker": shape, "ls": ""} for _, shape in zip(rows, cycle(_SHAPES))]
    handles: list[Artist] = []
    for i, name in enumerate(names):
        style: dict[str, Any] = {**style_for(x), "color": f"C{i % COLOURS}"}
        if len(names) > COLOURS:
            every = max(1, len(x) // _SHAPES_PER_LINE)
            style |= {"marker": _SHAPES[i // COLOURS], "markersize": 3.5, "linewidth": 0.8}
            style |= {"markevery": (i % every, every)}
        own = [each[i] for each in rows.values()]
        if np.isnan(own).all():
            name += " (no values)"
        drawn = [ax.plot(x, y, **style | kind)[0] for y, kind in zip(own, kinds, strict=True)]
        drawn[0].set_label(name)
        handles.append(drawn[0])
        if chosen:
            ax.scatter(*_point(x, own[0], chosen[1][i]), s=90, fc="none", ec=style["color"], lw=1.5)
    if len(rows) > 1:
        keys = zip(rows, kinds, strict=True)
        handles += [Line2D([], [], color="0.3", label=name, **kind) for name, kind in keys]
    if chosen:
        values = ", ".join("none" if np.isnan(at) else f"{at:g}" for at in chosen[1])
        label = f"{chosen[0]} = {values}" if len(names) <= _LISTED_MARKS else chosen[0]
        handles.append(Line2D([], [], color="0.3", label=label, **RING))
    return handles


def _spreads(
    ax: Axes, x: NDArray[Any], rows: Mapping[str, Floats], chosen: tuple[str, Floats] | None
) -> list[Artist]:
    from matplotlib.patches import Patch

    handles: list[Artist] = []
    bands = {"25-75%": (1, 3, 0.3), "5-95%": (0, 4, 0.12)}
    if len(rows) > 1:
        del bands["5-95%"]  # overlapping bands hide each other
    for i, (name, y) in enumerate(rows.items()):
        known = np.isfinite(y)
        levels = np.full((5, len(x)), np.nan)
        if (held := known.any(axis=0)).any():
            levels[:, held] = np.nanpercentile(y[:, held], [5, 25, 50, 75, 95], axis=0)
        median = f"median of {known.any(axis=1).sum():,} series"
        label = f"{name}: {median}" if len(rows) > 1 else median
        style = style_for(x)
        if i:  # the first lies on top, and the others show round it where they coincide
            style |= {"zorder": 1.9, "markersize": 4 + 2 * i, "mfc": "none", "ls": "--"}
        [line] = ax.plot(x, levels[2], label=label, **style)
        handles.append(line)
        for low, high, alpha in bands.values():
            ax.fill_between(x, levels[low], levels[high], color=line.get_color(), alpha=alpha, lw=0)
    colour = line.get_color() if len(rows) == 1 else "0.3"
    handles += [Patch(fc=colour, alpha=alpha, label=name) for name, (*_, alpha) in bands.items()]
    if chosen and (found := chosen[1][np.isfinite(chosen[1])]).size:
        label = f"median {_value(chosen[0], np.median(found))} ({found.size:,} series)"
        handles.append(ax.axvline(np.median(found), color="C3", linestyle=":", label=label))
    return handles


def _point(x: NDArray[Any], y: Floats, at: float) -> tuple[NDArray[Any], Floats]:
    return x[x == at], y[x == at]


def _value(name: str, at: float) -> str:
    return f"no {name}" if np.isnan(at) else f"{name} = {at:g}"
