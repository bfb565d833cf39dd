"""One value for each cell of a grid, as maps with their colour bars and keys."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING

import numpy as np
import xarray as xr

from xr_embed.analyses.multiple_testing import FALSE_DISCOVERY_RATE, q_values
from xr_embed.fronts.flags import meanings, raised
from xr_embed.fronts.plots import canvas, geometry, labels, lines, palettes
from xr_embed.fronts.plots.canvas import Place
from xr_embed.mapping.coordinates import Data
from xr_embed.wording import listed, printable

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

WHY_BLANK = "why_blank"  # an attribute with words for cells that a plot itself has left out
MAP_WIDTH = 4.8  # inches
_MAX_LAYERS = 4


def side_by_side(result: xr.Dataset, ax: Place) -> tuple[list[Axes], str]:
    """A panel per variable, and a row of them for each of a few levels or members.

    Where there are p-values, the first panel has dots on the cells that pass.
    """
    first = next(iter(result.values()))
    places = geometry.geometry_of(first)
    picked, left_out = few_layers(result, lines.series_dims(first, *places.dims))
    axes = map_panels(ax, len(picked) * len(result), len(result), places)
    panels, scales = iter(axes), [palettes.palette_of(each) for each in result.values()]
    for name, layer in picked:
        for da, palette in zip(layer.values(), scales, strict=True):
            panel = next(panels)
            marks = stipple(panel, places, layer) if da.name == first.name else []
            status = layer["status"] if "status" in layer.variables else None
            draw_map(panel, places, da, status, palette, marks)
            places.frame(panel, labels.joined([labels.heading(da), name], "\n"))
    return axes, left_out


def map_panels(
    ax: Place, count: int, columns: int, places: geometry.Geometry, *, has_keys: bool = True
) -> list[Axes]:
    mosaic = np.arange(count).reshape(-1, columns if count % columns == 0 else count)
    rows, columns = mosaic.shape
    width = MAP_WIDTH if columns > 1 else 1.5 * MAP_WIDTH
    margins = 0.5 + 0.8 * has_keys + places.footer() / 8  # for the title, any keys and the ticks
    size = width * columns, (0.82 * width * places.shape + margins) * rows + 0.3
    return canvas.panels(ax, mosaic.tolist(), size, [places.projection] * count)


def stipple(ax: Axes, places: geometry.Geometry, layer: xr.Dataset) -> list[Artist]:
    """Dot the cells that pass, if any were tested. Without q-values, a panel is one family."""
    if "q_value" in layer.coords:
        q = layer["q_value"]
    elif "p_value" in layer.variables:
        q = q_values(layer["p_value"])
    else:
        return []
    return [places.dot(ax, q <= FALSE_DISCOVERY_RATE, passing(q))]


def passing(q: xr.DataArray) -> str:
    return f"{share_passed(q)} pass at a false discovery rate of {FALSE_DISCOVERY_RATE:.0%}"


def share_passed(q: xr.DataArray) -> str:
    return f"{int((q <= FALSE_DISCOVERY_RATE).sum()):,} of {int(q.count()):,}"


def few_layers(
    result: xr.Dataset, dims: list[Hashable]
) -> tuple[list[tuple[str, xr.Dataset]], str]:
    """A few layers along `dims` with their names, and words for any that are left out."""
    layers = labels.named_indexes(result, dims)
    picked = [layers[at] for at in lines.evenly(len(layers), _MAX_LAYERS)]
    left_out = left_out_of(len(picked), len(layers), dims)
    return [(name, result.isel(index)) for name, index in picked], left_out


def left_out_of(shown: int, count: int, dims: list[Hashable]) -> str:
    return "" if shown == count else f"{shown} of {count:,} along {listed(dims)}"


def first_layer(data: Data, dims: list[Hashable]) -> tuple[Data, str]:
    """The first position along `dims`, and words for any that are left out."""
    count = int(np.prod([data.sizes[dim] for dim in dims]))
    left_out = f"the first of {count:,} along {listed(dims)}"
    return data.isel(dict.fromkeys(dims, 0)), left_out if count > 1 else ""


def on_one_scale(
    axes: Sequence[Axes],
    places: geometry.Geometry,
    layers: Sequence[xr.DataArray],
    titles: Sequence[str],
    words: str = "",
) -> None:
    """Draw fields that lie to both sides of zero, with a colour bar beside the last."""
    palette = palettes.about_zero(np.array(layers, float))
    for ax, layer, title in zip(axes, layers, titles, strict=True):
        shade(ax, places, layer.isnull(), palettes.NO_DATA)
        painted = places.paint(ax, layer, cmap=palette.cmap, norm=palette.norm)
        places.frame(ax, title)
    canvas.colour_bar(axes[-1], painted, words)


def draw_map(
    ax: Axes,
    places: geometry.Geometry,
    da: xr.DataArray,
    status: xr.DataArray | None,
    palette: palettes.Palette,
    marks: Sequence[Artist] = (),
) -> None:
    if known := meanings(da):
        places.paint(ax, da, cmap=palette.cmap, norm=palette.norm)
        counts = {code: int((da == code).sum()) for code in known}
        keys = [
            canvas.key(palette.cmap(palette.norm(code)), f"{known[code]} ({count:,})")
            for code, count in counts.items()
            if count
        ]
    else:
        keys = list(marks)
        for words, colour, cells in blanks(da, status):
            if cells.any():
                shade(ax, places, cells, colour)
                keys.append(canvas.key(colour, words))
        painted = places.paint(ax, da, cmap=palette.cmap, norm=palette.norm)
        if da.notnull().any():
            bar = canvas.colour_bar(ax, painted, extend=palette.extend)
            if palette.classes:
                bar.set_ticks(list(palette.classes), labels=list(palette.classes.values()))
                bar.minorticks_off()
        if da.name == "d" and "flags" in da.coords:
            for word, cells in raised(da["flags"]).items():
                if count := int(da.where(cells).count()):
                    keys.append(canvas.key("none", f"{count:,} flagged {word}"))
    placing = {
        "loc": "upper center",
        "bbox_to_anchor": (0.5, 0),
        "borderaxespad": places.footer(ax),
    }
    canvas.legend(ax, keys, ncols=1 if marks else 2, frameon=False, **placing)


def shade(ax: Axes, places: geometry.Geometry, cells: xr.DataArray, colour: str) -> None:
    from matplotlib.colors import ListedColormap

    if cells.any():
        places.paint(ax, cells.where(cells), cmap=ListedColormap([colour]))


def blanks(da: xr.DataArray, status: xr.DataArray | None) -> list[tuple[str, str, xr.DataArray]]:
    """Tell the cells that had no data from those that were refused a value."""
    if status is None:
        return [("no value", palettes.REFUSED, da.isnull())]
    empty = status.isin([c for c, word in meanings(status).items() if word == "no_data"])
    empty = empty.broadcast_like(da)  # a map may be of one series, as over season and lead
    refused = da.attrs.get(WHY_BLANK, f"no {printable(da.name)}: see status")
    return [
        ("no data", palettes.NO_DATA, empty),
        (refused, palettes.REFUSED, da.isnull() & ~empty),
    ]
