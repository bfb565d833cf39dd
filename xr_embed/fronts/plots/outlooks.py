"""The probabilities of categories: a map of the likeliest, or stacked bars."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from xr_embed.fronts.plots import canvas, charts, fields, geometry, labels, lines, maps, palettes
from xr_embed.fronts.plots.canvas import Place
from xr_embed.kernels import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_ON_A_MAP = 5  # categories; each has a colour bar
TIES = "ties at an edge"

_NAMES = {
    2: ["below the median", "above the median"],
    3: ["below normal", "near normal", "above normal"],
}
_SCALES = {
    2: ["Blues", "Reds"],
    3: ["Blues", "Greys", "Reds"],
    4: ["Blues", "Greens", "YlOrBr", "Reds"],
    5: ["Blues", "Greens", "Greys", "YlOrBr", "Reds"],
}
_SHADES = np.array([0.28, 0.45, 0.63, 0.82])
_LEANING = 1.2  # times an even chance; a terciles' map is white below 40%
_TIED, _REFUSED = "#f6d5ec", "#7b5aa6"  # grey is taken
_NEARLY_ALL = 0.98  # allows for rounding
_LEAST_WRITTEN = 0.07  # of a bar
_KEYS: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "frameon": False}


def names(count: int) -> list[str]:
    return _NAMES.get(count) or [f"category {at + 1}" for at in range(count)]


def colours(count: int) -> list[Any]:
    from matplotlib import colormaps

    if count in _SCALES:
        return [colormaps[name](0.4 if name == "Greys" else 0.62) for name in _SCALES[count]]
    return [colormaps["coolwarm"](at) for at in np.linspace(0, 1, count)]


def outlook(result: xr.Dataset, ax: Place) -> Figure:
    """Draw `probability`, at the last origin; at the longest lead unless all fit a chart."""
    if "init" in result.dims:
        result = result.isel(init=-1)
    if "lead" in result.dims:
        first = result["probability"].isel(category=0, drop=True)
        is_much = first.size > charts.MAX_ROWS or fields.is_map(first.isel(lead=0))
        result = result.sortby("lead").isel(lead=-1 if is_much else slice(None))
    kept = result.keys() & {"probability", "edges", "lower", "upper", "status"}
    result = result[sorted(kept, key=str)].drop_vars("lead_time", errors="ignore").compute()
    first = result["probability"].isel(category=0, drop=True)
    if (result["probability"].sum("category", skipna=False) < _NEARLY_ALL).any():
        raise ValueError("the probabilities do not sum to 1; give all categories, or a single one")
    if not fields.is_map(first) or "lead" in first.dims:
        return canvas.figure_of(_bars(result, ax))
    if result.sizes["category"] > MOST_ON_A_MAP:
        likeliest = result["probability"].idxmax("category")
        likeliest.attrs = first.attrs | {"long_name": "likeliest category"}
        return fields.fields(likeliest.to_dataset(name="likeliest"), ax)
    return _maps(result.squeeze(), ax)


def _bars(result: xr.Dataset, ax: Place) -> Axes:
    probability = result["probability"]
    first = probability.isel(category=0, drop=True)
    dims = sorted(first.dims, key=lambda dim: dim == "lead")
    if "lead" in dims and "valid_time" in first.coords:
        first = first.assign_coords(lead=[labels.text(v) for v in first["valid_time"].values])
    rows, chances = labels.series_names(first, dims), lines.as_rows(probability, dims, "category")
    tied = is_tied(result).broadcast_like(probability.isel(category=0, drop=True))
    are_tied = tied.transpose(*dims).values.ravel()
    chances[are_tied] = np.nan
    height = 1.6 + 0.25 * min(len(rows), canvas.MOST_NAMED_TICKS)
    [axes], count = canvas.panels(ax, [[0]], (8, height)), chances.shape[1]
    percent, keys = 100 * np.nan_to_num(chances), []
    for at, (name, colour) in enumerate(zip(names(count), colours(count), strict=True)):
        left = percent[:, :at].sum(axis=1)
        bars = axes.barh(range(len(rows)), percent[:, at], 0.8, left, color=colour)
        if len(rows) <= canvas.MOST_NAMED_TICKS:
            words = [f"{each:.0%}" if each >= _LEAST_WRITTEN else "" for each in chances[:, at]]
            axes.bar_label(bars, words, label_type="center", fontsize="small")
        keys.append(canvas.key(colour, name))
    for row in np.flatnonzero(np.isnan(chances).all(axis=1)):
        axes.text(1, int(row), TIES if are_tied[row] else "none", va="center", fontsize="small")
    canvas.named_ticks(axes.yaxis, rows, fontsize="small")
    axes.set(xlim=(0, 100), ylim=(len(rows) - 0.4, -0.6))
    shown = [keys[at] for at in lines.evenly(count, lines.COLOURS)]
    canvas.legend(axes, shown, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    canvas.caption(axes, "probability [%]", title=labels.selection(first))
    return axes


def _maps(result: xr.Dataset, ax: Place) -> Figure:
    first = result["probability"].isel(category=0, drop=True)
    places = geometry.geometry_of(first)
    layers, left_out = maps.few_layers(result, lines.series_dims(first, *places.dims))
    axes = maps.map_panels(ax, len(layers), min(len(layers), 2), places)
    what = "likeliest tercile" if result.sizes["category"] == 3 else "likeliest category"
    for panel, (name, layer) in zip(axes, layers, strict=True):
        _likeliest(panel, places, layer)
        places.frame(panel, labels.joined([f"{what}, and its probability [%]", name], "\n"))
    return fields.titled(axes[0], ax, labels.joined([labels.selection(first), left_out]))


def _likeliest(ax: Axes, places: geometry.Geometry, layer: xr.Dataset) -> None:
    from matplotlib import colormaps
    from matplotlib.colors import BoundaryNorm, ListedColormap

    percent, count = 100 * layer["probability"], layer.sizes["category"]
    chance, which = percent.max("category"), percent.fillna(0).argmax("category")
    least = 10 * math.ceil(round(10 * _LEANING / count, 6))
    steps: Floats = np.append(least + 10.0 * np.arange(len(_SHADES)), 100)
    tied, keys = is_tied(layer) & chance.notnull(), []
    for words, colour, cells in [
        (f"none reaches {least}%", "white", (chance < least) & ~tied),
        (f"{TIES}, as in a dry season", _TIED, tied),
        *maps.blanks(chance.assign_attrs({maps.WHY_BLANK: "no forecast"}), layer.get("status")),
    ]:
        if cells.any():
            shade = _REFUSED if colour == palettes.REFUSED else colour
            maps.shade(ax, places, cells, shade)
            keys.append(canvas.key(shade, words))
    for at, (name, scale) in enumerate(zip(names(count), _SCALES[count], strict=True)):
        shades = ListedColormap(colormaps[scale](_SHADES))
        leaning = chance.where((which == at) & (chance >= least) & ~tied)
        painted = places.paint(ax, leaning, cmap=shades, norm=BoundaryNorm(steps, len(_SHADES)))
        room = ax.inset_axes((1.03, (at + 0.08) / count, 0.03, 0.84 / count))
        bar = ax.figure.colorbar(painted, cax=room, ticks=steps[:: 1 if count <= 3 else 4].tolist())
        bar.set_label(
            name.replace(" ", "\n", 1) if count in _NAMES else str(at + 1), fontsize="small"
        )
        bar.ax.tick_params(labelsize="x-small")
    canvas.legend(ax, keys, ncols=2, borderaxespad=places.footer(ax), **_KEYS)


def is_tied(layer: xr.Dataset) -> xr.DataArray:
    """Where many values equal an edge, the categories were not equally frequent."""
    if "edges" not in layer:
        return xr.DataArray(False)
    edges = layer["edges"]
    tied = (edges.diff("edge") == 0).any("edge")
    for name in layer.keys() & {"lower", "upper"}:
        tied = tied | (edges == layer[name]).any("edge")
    return tied
