"""One value for each of some stations or assets, as a labelled chart."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from xr_embed.analyses.multiple_testing import FALSE_DISCOVERY_RATE
from xr_embed.fronts.flags import as_words, meanings
from xr_embed.fronts.plots import canvas, labels, palettes
from xr_embed.fronts.plots.canvas import Place
from xr_embed.kernels import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_ROWS = 60
_ROWS_NAMED_IF_MORE = 20
_LEAST_CHANCE = 1e-4  # smaller ones would squeeze the scale where it matters
_ROOM_FOR_WORDS = 60  # the end of that scale
_BESIDE_A_BAR: dict[str, Any] = {"va": "center", "size": "small", "color": "0.25"}


def chart(result: xr.Dataset, ax: Place, names: list[str] | None = None) -> list[Axes]:
    """A row per series, and a column per variable."""
    first = next(iter(result.values()))
    names = names or labels.series_names(first, first.dims)
    every = 1 if len(names) <= MAX_ROWS else -(-len(names) // _ROWS_NAMED_IF_MORE)
    rows = np.arange(len(names))
    height = 1.3 + 0.22 * len(rows[::every])
    axes = canvas.panels(ax, [range(len(result))], (1.5 + 2.9 * len(result), height))
    for panel, da in zip(axes, result.values(), strict=True):
        values = np.asarray(da, float).ravel()
        if meanings(da):
            _status_column(panel, da, values, every == 1)
        elif da.name in palettes.CHANCES and da.count():
            _chance_column(panel, values, every == 1)
        else:
            _value_column(panel, da, values, every == 1)
        words = names[::every] if panel is axes[0] else [""] * len(rows[::every])
        panel.set_yticks(rows[::every], words, fontsize="small", **canvas.AS_TYPED)
        panel.set_ylim(len(names) - 0.4, -0.6)
        panel.tick_params(left=False)
        panel.spines[["top", "right"]].set_visible(False)
        panel.set_title(labels.heading(da), fontsize="medium", loc="left", **canvas.AS_TYPED)
    return axes


def has_interval(da: xr.DataArray) -> bool:
    """Whether the coordinates `lower` and `upper` are there, and are this variable's."""
    return da.name in ("exponent", "forecast") and {"lower", "upper"} <= da.coords.keys()


def _value_column(ax: Axes, da: xr.DataArray, values: Floats, with_words: bool) -> None:
    from matplotlib.ticker import MaxNLocator

    rows = np.arange(len(values))
    whole = palettes.is_count(da)
    if with_words:
        words = [
            "none" if np.isnan(v) else f"{v:g}" if whole else labels.rounded(v) for v in values
        ]
        lengths, reach = np.nan_to_num(values), _interval(da)
        ax.barh(rows, lengths, 0.7, xerr=reach, ecolor="0.25")
        # Always to the right, since to the left they would run into the names.
        ends = np.maximum(lengths if reach is None else lengths + reach[1], 0)
        for row, (word, end) in enumerate(zip(words, ends, strict=True)):
            ax.annotate(word, (end, row), (3, 0), textcoords="offset points", **_BESIDE_A_BAR)
        ax.use_sticky_edges = bool(lengths.min() >= 0)  # or zero could be the right edge
    else:
        ax.plot(values, rows, ".", markersize=3)
    ax.xaxis.set_major_locator(MaxNLocator(5, integer=whole))
    ax.margins(x=0.2)
    if np.isnan(values).all():
        ax.set(xlim=(0, 1), xticks=[])
        canvas.note(ax, "" if with_words else "no values")


def _chance_column(ax: Axes, values: Floats, with_words: bool) -> None:
    """Points on a logarithmic scale, filled where they pass."""
    rows, at = np.arange(len(values)), np.maximum(values, _LEAST_CHANCE)
    faces = np.where(values <= FALSE_DISCOVERY_RATE, "C0", "w")
    ax.scatter(at, rows, 30 if with_words else 9, faces, edgecolors="C0", zorder=3)
    ax.axvline(FALSE_DISCOVERY_RATE, **canvas.THRESHOLD)
    ax.set(xscale="log", xlim=(_LEAST_CHANCE / 2, _ROOM_FOR_WORDS if with_words else 2))
    ticks = [_LEAST_CHANCE, FALSE_DISCOVERY_RATE, 1]
    ax.set_xticks(ticks, [f"≤ {ticks[0]:g}", *(f"{each:g}" for each in ticks[1:])])
    ax.minorticks_off()
    for row, value in enumerate(values if with_words else []):
        words = "none" if np.isnan(value) else f"{value:.2g}"
        ax.text(_ROOM_FOR_WORDS, row, words, ha="right", va="center", size="small", color="0.25")


def _interval(da: xr.DataArray) -> Floats | None:
    """How far the interval reaches below and above each value, if it has one."""
    if not has_interval(da):
        return None
    reaches = [abs(da[name] - da).transpose(*da.dims).values.ravel() for name in ("lower", "upper")]
    return np.array(np.nan_to_num(reaches), float)


def _status_column(ax: Axes, da: xr.DataArray, codes: Floats, with_words: bool) -> None:
    known, palette = meanings(da), palettes.palette_of(da)
    edges = [0, 0.07], np.arange(len(codes) + 1) - 0.5
    gaps = "white" if with_words else "none"
    ax.pcolormesh(*edges, codes[:, None], cmap=palette.cmap, norm=palette.norm, edgecolors=gaps)
    ax.set(xlim=(0, 1), xticks=[])
    ax.spines[["left", "bottom"]].set_visible(False)
    if with_words:
        cautions = as_words(da["flags"]).values.ravel() if "flags" in da.coords else None
        for row, code in enumerate(codes):
            words = labels.joined([known.get(code, ""), "" if cautions is None else cautions[row]])
            ax.text(0.1, row, words, va="center", fontsize="small")
    else:
        keys = [canvas.key(palette.cmap(palette.norm(c)), known[c]) for c in known if c in codes]
        canvas.legend(ax, keys, loc="upper left", bbox_to_anchor=(0.1, 1), frameon=False)
