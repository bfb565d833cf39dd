"""One value for each cell of a grid, as maps with their colour bars and keys."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from xr_embed.analyses.discoveries import FALSE_DISCOVERY_RATE, q_values
from xr_embed.fronts.flags import meanings, raised
from xr_embed.fronts.plots import canvas, geometry, labels, lines, palettes
from xr_embed.fronts.plots.canvas import Place
from xr_embed.wording import listed, printable

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

MAP_WIDTH = 4.8  # inches
_MAX_LAYERS = 4


def side_by_side(result: xr.Dataset, ax: Place) -> tuple[list[Axes], str]:
    """A panel per variable, and a row of them for each of a few levels or members.

    Where there are p-values, the first panel has dots on the cells that pass.
    """
    first = next(iter(result.values()))
    places = geometry.geometry_of(first)
    picked, left_out = few_layers(first, lines.series_dims(first, *places.dims))
    axes = map_panels(ax, len(picked) * len(result), len(result), places)
    panels, scales = iter(axes), [palettes.palette_of(each) for each in result.values()]
    for name, index in picked:
        layer = result.isel(index)
        for da, palette in zip(layer.values(), scales, strict=True):
            panel, is_tested = next(panels), da.name == first.name and "p_value" in layer.variables
            marks = [discoveries(panel, places, layer["p_value"])] if is_tested else []
            draw_map(panel, places, da, layer.get("status"), palette, marks)
            places.frame(panel, labels.joined([labels.heading(da), name], "\n"))
    return axes, left_out


def map_panels(ax: Place, count: int, columns: int, places: geometry.Geometry) -> list[Axes]:
    mosaic = np.arange(count).reshape(-1, columns if count % columns == 0 else count)
    rows, columns = mosaic.shape
    width = MAP_WIDTH if columns > 1 else 1.5 * MAP_WIDTH
    size = width * columns, (0.75 * width * places.shape + 1.1 + places.footer() / 8) * rows + 0.3
    return canvas.panels(ax, mosaic.tolist(), size, [places.projection] * count)


def discoveries(ax: Axes, places: geometry.Geometry, p: xr.DataArray) -> Artist:
    """Dot the cells that pass. The tests of one panel are one family."""
    q = q_values(p)
    passed = q <= FALSE_DISCOVERY_RATE
    words = f"{int(passed.sum()):,} of {int(q.count()):,} pass at a false discovery rate of "
    return places.dot(ax, passed, f"{words}{FALSE_DISCOVERY_RATE:.0%}")


def few_layers(
    da: xr.DataArray, dims: list[Hashable]
) -> tuple[list[tuple[str, dict[Hashable, Any]]], str]:
    """The names and positions of a few layers along `dims`, and words for any that are left out."""
    shape = [da.sizes[dim] for dim in dims]
    names, count = labels.series_names(da, dims), int(np.prod(shape))
    picked = [
        (names[index], dict(zip(dims, np.unravel_index(index, shape), strict=True)))
        for index in lines.evenly(count, _MAX_LAYERS)
    ]
    left_out = f"{len(picked)} of {count:,} along {listed(dims)}"
    return picked, left_out if len(picked) < count else ""


def draw_map(
    ax: Axes,
    places: geometry.Geometry,
    da: xr.DataArray,
    status: xr.DataArray | None,
    palette: palettes.Palette,
    marks: Sequence[Artist] = (),
) -> None:
    from matplotlib.colors import ListedColormap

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
        for words, colour, cells in _blanks(da, status):
            if cells.any():
                places.paint(ax, cells.where(cells), cmap=ListedColormap([colour]))
                keys.append(canvas.key(colour, words))
        painted = places.paint(ax, da, cmap=palette.cmap, norm=palette.norm)
        if da.notnull().any():
            beside = ax.inset_axes((1.03, 0, 0.04, 1))
            bar = ax.figure.colorbar(painted, cax=beside, extend=palette.extend)
            if palette.classes:
                bar.set_ticks(list(palette.classes), labels=list(palette.classes.values()))
                bar.minorticks_off()
            bar.ax.tick_params(labelsize="small")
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


def _blanks(da: xr.DataArray, status: xr.DataArray | None) -> list[tuple[str, str, xr.DataArray]]:
    """Tell the cells that had no data from those that were refused a value."""
    if status is None:
        return [("no value", palettes.REFUSED, da.isnull())]
    empty = status.isin([c for c, word in meanings(status).items() if word == "no_data"])
    return [
        ("no data", palettes.NO_DATA, empty),
        (f"no {printable(da.name)}: see status", palettes.REFUSED, da.isnull() & ~empty),
    ]
