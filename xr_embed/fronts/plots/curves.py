"""Curves over the lag, the dimension and time."""

from __future__ import annotations

import math
from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING

import xarray as xr

from xr_embed.fronts.plots import canvas, labels, lines, times
from xr_embed.fronts.plots.canvas import Place
from xr_embed.fronts.plots.lines import Mark
from xr_embed.mapping.time.axis import Step

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes


def acf(result: xr.Dataset, ax: Place, mark: xr.DataArray | None = None) -> Axes:
    curve = result["acf"]
    below = _first("first below 1/e", curve < 1 / math.e)
    axes = _over_lag(curve, ax, below if mark is None else Mark("τ", mark))
    axes.axhline(0, color="0.3", linewidth=0.8, zorder=1)
    axes.axhline(1 / math.e, **canvas.GUIDE)
    return axes


def ami(result: xr.Dataset, ax: Place, mark: xr.DataArray | None = None) -> Axes:
    curve = result["ami"]
    dips = (curve < curve.shift(lag=1)) & (curve < curve.shift(lag=-1))
    return _over_lag(curve, ax, _first("first minimum", dips) if mark is None else Mark("τ", mark))


def fnn(result: xr.Dataset, ax: Place, mark: xr.DataArray | None = None) -> Axes:
    curve = result["fnn"]
    axes = _over_dimension({"fnn": curve}, labels.quantity(curve), ax, mark)
    axes.set_ylim(-0.04, 1.04)
    return axes


def cao(result: xr.Dataset, ax: Place, mark: xr.DataArray | None = None) -> Axes:
    curves = {name.upper(): result[name] for name in ("e1", "e2") if name in result}
    axes = _over_dimension(curves, f"Cao's {' and '.join(curves)}", ax, mark)
    axes.axhline(1, **canvas.GUIDE)
    return axes


def record(da: xr.DataArray, ax: Place, dim: Hashable | None = None, step: Step = None) -> Axes:
    series = times.on_even_steps(da, dim, step).compute()
    axes, time = canvas.panel(ax), series.dims[-1]
    x, x_label = times.positions(axes, series[time])
    canvas.legend(axes, lines.draw(axes, x, {"": series}, time))
    canvas.caption(axes, x_label, labels.quantity(da), labels.selection(da))
    axes.margins(x=0.01)
    return axes


def over_counts(
    curves: Mapping[str, xr.DataArray],
    along: str,
    x_label: str,
    y_label: str,
    ax: Place,
    mark: Mark | None = None,
) -> Axes:
    """Draw curves over a coordinate of whole numbers."""
    axes, first = canvas.panel(ax), next(iter(curves.values()))
    x = first[along].values
    canvas.legend(axes, lines.draw(axes, x, curves, along, mark))
    canvas.caption(axes, x_label, y_label, labels.selection(first))
    canvas.whole_ticks(axes.xaxis)
    return axes


def over_own_dim(curve: xr.DataArray, along: str, ax: Place) -> Axes:
    """The plot of any analysis that gives a curve, and has none of its own."""
    x_label = labels.coordinate(curve[along], curve)
    axes = canvas.panel(ax)
    canvas.legend(axes, plain(axes, {"": curve}, along))
    axes.set_xlabel(x_label, **canvas.AS_TYPED)
    return axes


def plain(ax: Axes, curves: Mapping[str, xr.DataArray], along: str) -> list[Artist]:
    """Draw curves over a coordinate, and return what the legend should list."""
    first = next(iter(curves.values()))
    x = first[along]
    canvas.caption(ax, labels.quantity(x), labels.quantity(first), labels.selection(first))
    return lines.draw(ax, x.values, curves, along)


def _over_lag(curve: xr.DataArray, ax: Place, mark: Mark) -> Axes:
    x_label = labels.samples("lag", curve)
    return over_counts({"": curve}, "lag", x_label, labels.quantity(curve), ax, mark)


def _over_dimension(
    curves: Mapping[str, xr.DataArray], y_label: str, ax: Place, d: xr.DataArray | None
) -> Axes:
    mark = None if d is None else Mark("d", d)
    return over_counts(curves, "dim", "embedding dimension", y_label, ax, mark)


def _first(name: str, passed: xr.DataArray) -> Mark:
    return Mark(name, passed["lag"].where(passed).min("lag"))
