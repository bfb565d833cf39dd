"""One value per series: maps for grids, and a labelled chart for stations and assets."""

from __future__ import annotations

import textwrap
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from xr_embed.fronts.flags import meanings, raised
from xr_embed.fronts.plots import canvas, geometry, labels, lines, palettes
from xr_embed.fronts.plots.canvas import Place
from xr_embed.kernels import Floats
from xr_embed.wording import listed, printable

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MAX_ROWS = 60
_ROWS_NAMED_IF_MORE = 20
_MAX_LAYERS = 4
_TITLE_WIDTH = 36  # characters
_MAP_WIDTH = 4.6  # inches
# The first row whose leading variable a result has says which of its variables to draw.
_HEADLINES = (
    ("exponent", "status"),
    ("dimension", "status"),
    ("forecast", "status"),
    ("skill_score", "p_value", "horizon"),
    ("rmse", "corr"),
    ("corr", "p_value", "status"),
    ("p_value", "statistic", "status"),
    ("tau", "d", "status"),
)


def headlines(result: xr.Dataset, ax: Place) -> Figure:
    """Draw the variables of a result that matter most."""
    names = [name for name, each in result.data_vars.items() if is_result(each)]
    if not names:
        raise ValueError(
            f"none of {listed(result.data_vars)} is a result of xr_embed; analyse it first, as in "
            "xr_embed.plot(da.embed.estimate()), or use xarray's own .plot()"
        )
    chosen = next((each for each in _HEADLINES if each[0] in names), names)
    flagged = result.set_coords("flags") if "flags" in names and len(names) > 1 else result
    return fields(flagged[[name for name in chosen if name in flagged.data_vars]].compute(), ax)


def is_result(da: xr.DataArray) -> bool:
    return "time_step" in da.attrs or da.name == "q_value"


def fields(shown: xr.Dataset, ax: Place) -> Figure:
    """Draw the variables side by side."""
    first = next(iter(shown.values()))
    shown = shown.transpose(*first.dims, ...)
    if not first.size:
        raise ValueError(f"there is no series to draw: the sizes are {dict(first.sizes)}")
    flat = first.squeeze()
    named = any(flat[dim].dtype.kind not in "iuf" for dim in flat.dims)
    if flat.size > _MAX_ROWS:
        is_map = flat.ndim > 1 or geometry.has_places(flat)
    else:
        is_map = flat.ndim > 1 and not named
    if is_map:
        axes, title = _maps(shown.squeeze(), ax)
    else:
        axes, title = _chart(shown.squeeze() if flat.ndim else shown, ax), ""
    return titled(axes[0], ax, labels.joined([labels.selection(flat), title]))


def titled(panel: Axes, ax: Place, title: str) -> Figure:
    """A panel's figure, which gets the title unless it is the caller's."""
    figure = canvas.figure_of(panel)
    if ax is None and title:
        figure.suptitle(title, fontsize="medium", **canvas.AS_TYPED)
    return figure


def _maps(result: xr.Dataset, ax: Place) -> tuple[list[Axes], str]:
    """A panel per variable, and a row of them for each of a few levels or members."""
    first = next(iter(result.values()))
    places = geometry.geometry_of(first)
    picked, left_out = few_layers(first, lines.series_dims(first, *places.dims))
    mosaic = np.arange(len(picked) * len(result)).reshape(len(picked), -1)
    width = _MAP_WIDTH if len(result) > 1 else 1.5 * _MAP_WIDTH
    size = (
        width * len(result),
        (0.75 * width * places.shape + 1 + places.footer / 8) * len(picked) + 0.3,
    )
    axes = canvas.panels(ax, mosaic.tolist(), size)
    scales = [palettes.palette_of(each) for each in result.values()]
    for row, (name, index) in zip(mosaic, picked, strict=True):
        layer = result.isel(index)
        for number, da, palette in zip(row, layer.values(), scales, strict=True):
            draw_map(axes[number], places, da, layer.get("status"), palette)
            places.frame(axes[number], labels.joined([_title(da), name], "\n"))
    return axes, left_out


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
            _key(palette.cmap(palette.norm(code)), f"{known[code]} ({count:,})")
            for code, count in counts.items()
            if count
        ]
    else:
        keys = list(marks)
        for words, colour, cells in _blanks(da, status):
            if cells.any():
                places.paint(ax, cells.where(cells), cmap=ListedColormap([colour]))
                keys.append(_key(colour, words))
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
                    keys.append(_key("none", f"{count:,} flagged {word}"))
    placing = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "borderaxespad": places.footer}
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


def _key(colour: Any, words: str) -> Artist:
    from matplotlib.patches import Patch

    return Patch(facecolor=colour, edgecolor="0.4", linewidth=0.5 * (colour != "none"), label=words)


def _chart(result: xr.Dataset, ax: Place) -> list[Axes]:
    """A row per series, and a column per variable."""
    first = next(iter(result.values()))
    names = labels.series_names(first, first.dims)
    every = 1 if len(names) <= _MAX_ROWS else -(-len(names) // _ROWS_NAMED_IF_MORE)
    rows = np.arange(len(names))
    height = 1.3 + 0.22 * len(rows[::every])
    axes = canvas.panels(ax, [range(len(result))], (1.5 + 2.9 * len(result), height))
    for panel, da in zip(axes, result.values(), strict=True):
        values = np.asarray(da, float).ravel()
        if meanings(da):
            _status_column(panel, da, values, every == 1)
        else:
            _value_column(panel, da, values, every == 1)
        words = names[::every] if panel is axes[0] else [""] * len(rows[::every])
        panel.set_yticks(rows[::every], words, fontsize="small", **canvas.AS_TYPED)
        panel.set_ylim(len(names) - 0.4, -0.6)
        panel.tick_params(left=False)
        panel.spines[["top", "right"]].set_visible(False)
        panel.set_title(_title(da), fontsize="medium", loc="left", **canvas.AS_TYPED)
    return axes


def _value_column(ax: Axes, da: xr.DataArray, values: Floats, with_words: bool) -> None:
    from matplotlib.ticker import MaxNLocator

    rows = np.arange(len(values))
    whole = palettes.is_count(da)
    if with_words:
        words = ["none" if np.isnan(v) else f"{v:g}" if whole else f"{v:.3g}" for v in values]
        bars = ax.barh(rows, np.nan_to_num(values), 0.7)
        ax.bar_label(bars, words, padding=3, fontsize="small", color="0.25")
    else:
        ax.plot(values, rows, ".", markersize=3)
    ax.xaxis.set_major_locator(MaxNLocator(5, integer=whole))
    ax.margins(x=0.2)
    if np.isnan(values).all():
        ax.set(xlim=(0, 1), xticks=[])
        canvas.note(ax, "" if with_words else "no values")


def _status_column(ax: Axes, da: xr.DataArray, codes: Floats, with_words: bool) -> None:
    known, palette = meanings(da), palettes.palette_of(da)
    edges = [0, 0.07], np.arange(len(codes) + 1) - 0.5
    gaps = "white" if with_words else "none"
    ax.pcolormesh(*edges, codes[:, None], cmap=palette.cmap, norm=palette.norm, edgecolors=gaps)
    ax.set(xlim=(0, 1), xticks=[])
    ax.spines[["left", "bottom"]].set_visible(False)
    if with_words:
        flags = raised(da["flags"]) if "flags" in da.coords else {}
        for row, code in enumerate(codes):
            cautions = ", ".join(word for word, up in flags.items() if up.values.flat[row])
            words = labels.joined([known.get(code, ""), cautions])
            ax.text(0.1, row, words, va="center", fontsize="small")
    else:
        keys = [_key(palette.cmap(palette.norm(c)), known[c]) for c in known if c in codes]
        canvas.legend(ax, keys, loc="upper left", bbox_to_anchor=(0.1, 1), frameon=False)


def _title(da: xr.DataArray) -> str:
    if meanings(da):
        return printable(da.name)
    words = labels.samples("delay τ", da) if da.name == "tau" else labels.quantity(da)
    return textwrap.fill(words, _TITLE_WIDTH)
