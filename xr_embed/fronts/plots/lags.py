"""Selected lags, and what each does to the error."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import xarray as xr

from xr_embed.fronts.flags import spelt_out
from xr_embed.fronts.plots import canvas, labels, lines
from xr_embed.fronts.plots.canvas import Place

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes


def selected_lags(result: xr.Dataset, ax: Place) -> Axes:
    lags, axes = result["lags"], canvas.panel(ax)
    dims = lines.series_dims(lags, "dim")
    if lags.size > lines.COLOURS * lags.sizes["dim"]:
        y_label = _shares(axes, lags)
    else:
        named = labels.named_indexes(lags, dims)
        handles = [_steps(axes, result.isel(at), name) for name, at in named]
        canvas.legend(axes, handles if dims or not lags.count() else [])
        y_label = labels.quantity(result["error"])
    if not lags.count():
        canvas.note(axes, "no lags")
    canvas.caption(axes, labels.samples("lag", lags), y_label, labels.selection(lags))
    canvas.whole_ticks(axes.xaxis)
    axes.update_datalim([(0, 0), (lags.attrs.get("max_lag", 0), 0)])  # all that were tried
    axes.autoscale_view()
    axes.set_ylim(bottom=0)
    axes.grid(alpha=0.25)
    return axes


def _steps(ax: Axes, one: xr.Dataset, name: str) -> Artist:
    """The error falls at each lag that is taken. Those of a state carry their variable's number."""
    if "status" in one and not one["lags"].count():
        name = labels.joined([name, spelt_out(one["status"])], ": ")
    x, y = one["lags"].values, one["error"].values
    [line] = ax.plot(x, y, marker="o", drawstyle="steps-post", label=name)
    for at in np.flatnonzero(np.isfinite(x + y)) if "source" in one else ():
        number = f"#{one['source'].values[at]:.0f}"
        ax.annotate(number, (x[at], y[at]), (5, 5), textcoords="offset points", fontsize="small")
    return line


def _shares(ax: Axes, lags: xr.DataArray) -> str:
    rows = np.sort(lines.as_rows(lags, lines.series_dims(lags, "dim"), "dim"), axis=1)
    is_new = np.isfinite(rows) & (np.diff(rows, axis=1, prepend=-1) != 0)
    taken, counts = np.unique(rows[is_new], return_counts=True)
    series = int(is_new.any(axis=1).sum())
    ax.bar(taken, counts / max(series, 1))
    return f"share of {series:,} series that take the lag"
