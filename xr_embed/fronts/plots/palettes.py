"""Colours for one value per series: counts, statuses and plain numbers."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
import xarray as xr

from xr_embed.fronts.flags import meanings
from xr_embed.kernels import Floats

if TYPE_CHECKING:
    from matplotlib.colors import Colormap, Normalize

NO_DATA = "#e9dfc8"
REFUSED = "#9d9d9d"
CHANCES = ("p_value", "q_value")

_COUNTS = ("tau", "d", "horizon", "lag")
_MAX_CLASSES = 13  # a year of monthly leads, and none
_CHANCE_EDGES = (0, 0.01, 0.05, 0.1, 1)
_LEAST_GAIN = 0.05  # that a scale reaches, so that a map of no skill stays pale
_STATUS_COLOURS = {"ok": "#009e73", "no_data": NO_DATA, "constant": "#56b4e9"}
_REASON_COLOURS = (
    *("#cc79a7", "#f0e442", "#e69f00", "#0072b2", "#d55e00", "#332288", "#882255", "#999933"),
    *("#000000", "#663300", "#ffaabb", "#aa4499", "#bbcc33", "#ee3333", "#99ddff", "#555555"),
)


@dataclass(frozen=True)
class Palette:
    """`classes` names the colours of a discrete scale, by the value in the middle of each."""

    cmap: Colormap
    norm: Normalize
    classes: dict[float, str] = field(default_factory=dict)
    extend: str = "neither"  # the ends of the scale that values may pass


def is_count(da: xr.DataArray) -> bool:
    return da.name in _COUNTS and bool((da.fillna(0) % 1 == 0).all())


def palette_of(da: xr.DataArray) -> Palette:
    values = np.asarray(da, float)
    values = values[np.isfinite(values)]
    if known := meanings(da):
        return _statuses(known)
    if da.name == "skill_score":
        return _gains(values)
    if da.name == "kendall_tau":
        return _correlations()
    if da.name == "transfer_entropy":
        return strengths(values)
    if da.name in CHANCES:
        return _chances()
    return _counts(values) if is_count(da) and values.size else _numbers(values)


def _correlations() -> Palette:
    """Without the darkest shades, on which the dots of significant cells would be lost."""
    from matplotlib import colormaps
    from matplotlib.colors import ListedColormap, Normalize

    return Palette(ListedColormap(colormaps["RdBu_r"](np.linspace(0.13, 0.87))), Normalize(-1, 1))


def strengths(values: Floats) -> Palette:
    """From nothing, which is pale, up to the strongest."""
    from matplotlib import colormaps
    from matplotlib.colors import Normalize

    most = np.fmax.reduce(values, axis=None, initial=0) or 1
    return Palette(colormaps["Oranges"], Normalize(0, most))


def about_zero(values: Floats) -> Palette:
    from matplotlib import colormaps
    from matplotlib.colors import Normalize

    reach = np.fmax.reduce(abs(values), axis=None, initial=0) or 1
    return Palette(colormaps["RdBu_r"], Normalize(-reach, reach))


def _statuses(known: dict[int, str]) -> Palette:
    from matplotlib.colors import BoundaryNorm, ListedColormap

    spare = iter(_REASON_COLOURS * len(known))
    codes = sorted(known)
    colours = [_STATUS_COLOURS.get(known[code]) or next(spare) for code in codes]
    edges = np.append(codes, codes[-1] + 1) - 0.5
    return Palette(ListedColormap(colours), BoundaryNorm(edges, len(codes)))


def _counts(values: Floats) -> Palette:
    from matplotlib import colormaps
    from matplotlib.colors import BoundaryNorm, ListedColormap

    low, high = values.min(), values.max() + 1
    if high - low <= _MAX_CLASSES:
        starts = np.arange(low, high + 1)
    else:  # delays span orders of magnitude
        starts = np.unique(np.geomspace(max(low, 1), high, _MAX_CLASSES + 1).round())
        starts = np.union1d([low], starts)  # a horizon may be 0
    classes = {
        (first + past - 1) / 2: f"{first:g}" if past - first == 1 else f"{first:g}-{past - 1:g}"
        for first, past in pairwise(starts)
    }
    reach = min(0.45, 0.15 * len(classes))  # two classes need not shout
    colours = colormaps["viridis"](np.linspace(0.5 - reach, 0.5 + reach, len(classes)))
    return Palette(ListedColormap(colours), BoundaryNorm(starts - 0.5, len(classes)), classes)


def _gains(values: Floats) -> Palette:
    """A score has no lower bound, and a few failures must not bleach the rest."""
    from matplotlib import colormaps
    from matplotlib.colors import Normalize

    reach = np.quantile(abs(values), 0.98) if values.size else 1.0
    reach = float(np.clip(reach, _LEAST_GAIN, 1))
    return Palette(colormaps["RdBu_r"], Normalize(-reach, reach), extend="both")


def _chances() -> Palette:
    from matplotlib import colormaps
    from matplotlib.colors import BoundaryNorm, ListedColormap

    classes = {(low + high) / 2: f"{low:g}-{high:g}" for low, high in pairwise(_CHANCE_EDGES)}
    # The colours leap at 0.05, and a value on an edge, as 5 of 100 is, belongs below it.
    colours = ListedColormap(colormaps["Purples"]([0.95, 0.7, 0.25, 0.05]))
    edges = np.append(0, np.nextafter(_CHANCE_EDGES[1:], 2))
    return Palette(colours, BoundaryNorm(edges, len(classes)), classes)


def _numbers(values: Floats) -> Palette:
    from matplotlib import colormaps
    from matplotlib.colors import Normalize

    low, high = (values.min(), values.max()) if values.size else (0, 1)
    if min(-low, high) > (high - low) / 8:  # well to both sides of zero
        return about_zero(values)
    return Palette(colormaps["viridis"], Normalize(low, high))
