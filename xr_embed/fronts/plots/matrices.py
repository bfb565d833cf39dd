"""All pairs of a panel as a matrix, in which a row drives a column; one for each place."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from xr_embed.fronts import links
from xr_embed.fronts.links import Links
from xr_embed.fronts.plots import canvas, fields, labels, lines, maps, palettes
from xr_embed.fronts.plots.canvas import Place
from xr_embed.wording import counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_ROLES = ("driver", "driven")
_SIGNED = ("strength", "same_step")
_MOST_WITH_LAGS = 20  # in a larger one the cells have room for dots only
_MOST_PANELS = 12
_MOST_NAMED = 60


def suit(values: xr.DataArray) -> bool:
    """Whether these are of several drivers and several driven series."""
    dims = links.panel_dims(values)
    return dims is not None and min(values.sizes[dim] for dim in dims) > 1


def matrices(found: Links, ax: Place) -> Axes | Figure:
    if "strength" in found.table:
        found = replace(found, measure="strength")
    shown, left_out = layers(found)
    colours = palette(found, [each for _, each in shown])
    side = side_of(found)
    axes = grid(ax, len(shown), (side + 1, side + 0.4))
    asked = f"does the row drive the column{links.beyond(found.strength)}?"
    if found.measure == "same_step":
        asked = "within one step, which has no direction"
    about = [asked, labels.place(found.strength if len(shown) > 1 else shown[0][1].strength)]
    if found.given_too:
        about.append(f"no test of {counted(found.given_too, 'pair')} whose driver is also given")
        about.append("network tests each pair given all the other series")
    marks = [passing(found), key(found)] if found.is_tested else []
    if len(shown) == 1:
        draw(axes[0], shown[0][1], colours, wrapped([*about, *marks, left_out], side))
        return axes[0]
    for panel, (name, layer) in zip(axes, shown, strict=True):
        draw(panel, layer, colours, name)
    return fields.titled(axes[0], ax, labels.joined([*about, *marks, left_out], " · "))


def layers(found: Links) -> tuple[list[tuple[str, Links]], str]:
    """A few positions along any other dimensions, and words for those that are left out.

    Where they are too many, those without a result, such as land, go first.
    """
    table, pair = found.table, pair_dims(found)
    dims = lines.series_dims(found.strength, *pair)
    every = labels.named_indexes(table, dims)
    has_values = found.strength.notnull().any(pair).transpose(*dims).values.ravel()
    kept = every
    if len(every) > _MOST_PANELS and has_values.any():
        kept = [each for each, has in zip(every, has_values, strict=True) if has]
    picked = [kept[at] for at in lines.evenly(len(kept), _MOST_PANELS)]
    shown = [(name, replace(found, table=table.isel(at).transpose(*pair))) for name, at in picked]
    return shown, maps.left_out_of(len(picked), len(every), dims)


def grid(ax: Place, count: int, size: tuple[float, float], projection: Any = None) -> list[Axes]:
    """So many panels of one size, in rows."""
    rows = math.isqrt(count)
    columns = -(-count // rows)
    mosaic = np.where(np.arange(rows * columns) < count, np.arange(rows * columns), -1)
    whole = size[0] * columns, size[1] * rows + 0.5 * (count > 1)
    return canvas.panels(ax, mosaic.reshape(rows, -1).tolist(), whole, [projection] * count)


def wrapped(parts: Sequence[str], inches: float) -> str:
    """A title of a line or more for each part."""
    return labels.joined(
        [textwrap.fill(each, int(fields.LETTERS_PER_INCH * inches)) for each in parts], "\n"
    )


def side_of(found: Links) -> float:
    """In inches."""
    return float(np.clip(2.5 + 0.3 * _across(found), 4.5, 10))


def pair_dims(found: Links) -> tuple[Hashable, Hashable]:
    dims = links.panel_dims(found.strength)
    assert dims is not None
    return dims


def palette(found: Links, shown: Sequence[Links]) -> palettes.Palette:
    """One scale for all panels."""
    values = np.array([each.strength.values for each in shown], float)
    if found.measure in _SIGNED:
        return palettes.about_zero(values)
    if found.measure in ("p_value", "lag"):
        return palettes.palette_of(xr.DataArray(values, name=found.measure))
    return palettes.strengths(values)


def passing(found: Links) -> str:
    share = f"{int(found.passed.sum()):,} of {found.tests:,}"
    return f"{share} pass at a false discovery rate of {100 * found.level:g}%"


def key(found: Links) -> str:
    if _has_rings(found):
        return f"in their rings: the {labels.samples('lag', found.strength)}"
    return "dots: the pairs that pass"


def draw(ax: Axes, found: Links, palette: palettes.Palette, title: str) -> None:
    """`found` is over the drivers and the driven series, in that order."""
    values = found.strength
    colours = palette.cmap.with_extremes(bad=palettes.REFUSED)
    image = ax.imshow(values, cmap=colours, norm=palette.norm, interpolation="nearest")
    bar = canvas.colour_bar(ax, image, labels.heading(values))
    if palette.classes:
        bar.set_ticks(list(palette.classes), labels=list(palette.classes.values()))
    rows, columns = (labels.series_names(values, [dim]) for dim in values.dims)
    canvas.named_ticks(ax.yaxis, rows, _MOST_NAMED, fontsize="small")
    canvas.named_ticks(ax.xaxis, columns, _MOST_NAMED, fontsize="small", rotation=90)
    if found.is_tested:
        _mark(ax, found)
    driver, driven = links.parties(values) if links.are_two_quantities(values) else _ROLES
    sides = ("", "") if found.measure == "same_step" else (f"to ({driven})", f"from ({driver})")
    canvas.caption(ax, *sides, title)


def _across(found: Links) -> int:
    return max(found.strength.sizes[dim] for dim in pair_dims(found))


def _has_rings(found: Links) -> bool:
    return "lag" in found.table.data_vars and _across(found) <= _MOST_WITH_LAGS


def _mark(ax: Axes, found: Links) -> None:
    rows, columns = np.nonzero(found.passed.values)
    if not _has_rings(found):
        size = min(30, (170 / _across(found)) ** 2)
        ax.scatter(columns, rows, size, "k", edgecolors="w", linewidths=min(size / 18, 0.6))
        return
    disc = {"boxstyle": "circle,pad=0.2", "facecolor": "white", "linewidth": 0.8}
    for row, column in zip(rows.tolist(), columns.tolist(), strict=True):
        lag = f"{found.table['lag'].values[row, column]:g}"
        ax.text(column, row, lag, ha="center", va="center", fontsize="small", bbox=disc)
