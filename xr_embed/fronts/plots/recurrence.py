"""The recurrence matrix: which times resemble which."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from xr_embed.analyses.recurrence import recurrence_matrix
from xr_embed.fronts.flags import spelt_out
from xr_embed.fronts.plots import canvas, fields, labels, lines, palettes, times
from xr_embed.fronts.plots.canvas import Place

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_MATRICES = 4
_SIDE = 5.2  # inches
_DARKEST = 0.99  # the quantile of the pixels' shares that is black


def with_the_data(
    result: xr.Dataset, da: xr.DataArray, settings: Mapping[str, Any], ax: Place
) -> Axes | Figure:
    """The matrices of a few series, or else the measures. `result` may be lazy."""
    if 0 < result["rate"].size <= _MOST_MATRICES:
        return _matrices(recurrence_matrix(da, **settings).compute(), ax)
    return fields.headlines(result, ax)


def _matrices(result: xr.Dataset, ax: Place) -> Axes | Figure:
    matrix = result["matrix"]
    dims = lines.series_dims(matrix, "row", "column")
    series = labels.named_indexes(matrix, dims)
    axes = canvas.panels(ax, [range(len(series))], (_SIDE * len(series) + 0.4, _SIDE + 0.5))
    for panel, (name, at) in zip(axes, series, strict=True):
        _matrix(panel, result.isel(at), name or labels.selection(matrix))
    return fields.titled(axes[0], ax, labels.selection(matrix)) if dims else axes[0]


def _matrix(ax: Axes, result: xr.Dataset, name: str) -> None:
    from matplotlib import colormaps

    matrix = result["matrix"].transpose("row", "column")
    x, words = times.positions(ax, matrix["column"])
    times.positions(ax, matrix["row"], upright=True)
    ax.xaxis.update_units(x)
    ax.yaxis.update_units(x)
    first, last = np.asarray(ax.convert_xunits(x[[0, -1]]), float)
    half = (last - first) / max(2 * (len(x) - 1), 1) or 0.5
    shares = matrix.values[matrix.values > 0]
    ax.imshow(
        matrix,
        cmap=colormaps["Greys"].with_extremes(bad=palettes.NO_DATA),
        vmin=0,
        vmax=np.quantile(shares, _DARKEST) if shares.size else 1,
        origin="lower",
        extent=(first - half, last + half) * 2,
    )
    canvas.caption(ax, words, words, labels.joined([name, _verdict(result)], "\n"))


def _verdict(result: xr.Dataset) -> str:
    if result["rate"].isnull():
        return f"no recurrences: {spelt_out(result['status'])}"
    shares = (f"{name} {float(result[name]):.2f}" for name in ("rate", "determinism"))
    return f"τ = {float(result['tau']):g}, d = {float(result['d']):g}; {', '.join(shares)}"
