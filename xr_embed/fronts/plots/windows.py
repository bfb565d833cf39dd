"""The results of rolling windows: a measure through time, and its trend."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING

import numpy as np
import xarray as xr

from xr_embed.analyses.multiple_testing import FALSE_DISCOVERY_RATE, q_values
from xr_embed.fronts import links
from xr_embed.fronts.flags import cases
from xr_embed.fronts.plots import canvas, charts, fields, labels, lines, palettes, times
from xr_embed.fronts.plots.canvas import Place
from xr_embed.fronts.windowed import measures, own_dim, own_dims, tested, window_dim
from xr_embed.wording import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_LINES = 6  # along a method's own dimension; more are drawn in colour


def through_time(result: xr.Dataset, ax: Place) -> Figure:
    time, shown = window_dim(result), measures(result).compute()
    like, shown = next(iter(shown.values())), links.by_arrow(shown)
    count = len(shown)
    axes = canvas.panels(ax, [[each] for each in range(count)], (8.5, 1.8 + 2.1 * count))
    first = next(iter(shown.values()))
    for panel, da in zip(axes, shown.values(), strict=True):
        x_label = _panel(panel, da, time)
        repeats = panel is not axes[0] and da.ndim > 1 and da.dims == first.dims
        if repeats and (legend := panel.get_legend()):
            legend.remove()
        if "status" in result and not da.count():
            reasons = [word for word, cells in cases(result["status"]).items() if cells.any()]
            canvas.caption(panel, y=panel.get_ylabel(), title=f"status: {', '.join(reasons)}")
    x_label += f", at the end of each window of {labels.span(first.attrs['window'], first)}"
    axes[-1].set_xlabel(x_label, **canvas.AS_TYPED)
    is_pair = "other_dims" in first.attrs
    return fields.titled(axes[0], ax, links.question(like) if is_pair else labels.selection(first))


def _panel(ax: Axes, da: xr.DataArray, time: Hashable) -> str:
    """Draw one variable, and return the words for its time axis."""
    x, x_label = times.positions(ax, times.stamps_of(da, time))
    own = own_dim(da, time)
    series = da.size // (da.sizes[time] * da.sizes.get(own, 1))
    if own and series == 1 and da.sizes[own] > _MOST_LINES:
        _in_colour(ax, x, da.squeeze(lines.series_dims(da, own, time)).transpose(own, time))
        return x_label
    y_label = labels.heading(da)
    if own and series > 1 and series * da.sizes[own] > lines.COLOURS:
        da = da.isel({own: 0})
        y_label += f" at {own} = {labels.position(da[own], da)}"
    handles = lines.draw(ax, x, {"": da}, time)
    if da.ndim == 1 and charts.has_interval(da):
        handles.append(ax.fill_between(x, da["lower"], da["upper"], alpha=0.2, label="interval"))
    if palettes.is_count(da):
        canvas.whole_ticks(ax.yaxis)
    if da.name in palettes.CHANCES:
        ax.set_yscale("log")
        ax.yaxis.set_major_formatter("{x:g}")
        words = f"{FALSE_DISCOVERY_RATE:g}"
        handles.append(ax.axhline(FALSE_DISCOVERY_RATE, label=words, **canvas.THRESHOLD))
    canvas.legend(ax, handles)
    canvas.caption(ax, y=y_label)
    ax.margins(x=0.01)
    return x_label


def _in_colour(ax: Axes, x: np.ndarray, da: xr.DataArray) -> None:
    """A curve for each window, upright."""
    own, palette = da[da.dims[0]], palettes.palette_of(da)
    mesh = ax.pcolormesh(x, own, da, cmap=palette.cmap, norm=palette.norm, rasterized=True)
    canvas.colour_bar(ax, mesh, labels.quantity(da))
    canvas.whole_ticks(ax.yaxis)
    canvas.caption(ax, y=labels.coordinate(own, da))


def trend(result: xr.Dataset, ax: Place) -> Figure:
    """Kendall's tau. The series are one family of tests, on a map as in a chart."""
    result = tested(links.by_arrow(result.compute()))
    tau = result["kendall_tau"]
    names = [name for name in ("kendall_tau", "p_value") if name in result.data_vars]
    series = lines.series_dims(tau, *own_dims())
    if "p_value" in names and not fields.is_map(tau) and any(tau.sizes[dim] > 1 for dim in series):
        result["q_value"] = q_values(result["p_value"], series)  # a chart fills those that pass
        names[-1] = "q_value"
    shown = result.set_coords(result.keys() & {"status"})[names]
    title = f"trend of {printable(tau.attrs['method'])}"
    title += f" in windows of {labels.span(tau.attrs['window'], tau)}"
    return fields.fields(shown, ax, title)
