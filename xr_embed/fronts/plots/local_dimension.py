"""Each state's local dimension against its persistence."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from xr_embed.fronts.plots import canvas, fields, labels, lines, times
from xr_embed.fronts.plots.canvas import Place

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_CLOUDS = 4
_WIDEST_LINEAR = 20  # times the median; a few states far beyond it would squash the rest
_SEASONS = {"DJF": "#0072b2", "MAM": "#009e73", "JJA": "#d55e00", "SON": "#e69f00"}
_SEASON_OF_MONTH = np.roll(np.repeat(list(_SEASONS), 3), -1)  # from January


def local_dimension(result: xr.Dataset, ax: Place) -> Axes | Figure:
    """A point for each state; many series give the medians over time."""
    time, dimension = times.kept_dim(result, "dimension"), result["dimension"]
    index = result["extremal_index"]
    persistence = 1 / index.where(index > 0)
    persistence.attrs = index.attrs | {"long_name": labels.samples("persistence", index)}
    both = xr.Dataset({"dimension": dimension, "persistence": persistence})
    if time is None:
        return fields.fields(both, ax)
    if dimension.size > _MOST_CLOUDS * dimension.sizes[time]:
        medians = both.median([time])
        for name, each in both.items():
            medians[name].attrs = each.attrs | {"long_name": f"median {each.attrs['long_name']}"}
        if "status" in result:
            medians.coords["status"] = result["status"]
        return fields.fields(medians, ax)
    axes = canvas.panel(ax)
    canvas.legend(axes, _clouds(axes, dimension, persistence, time), markerscale=2, loc="best")
    if dimension.count():
        if dimension.max() > _WIDEST_LINEAR * dimension.median():
            axes.set_xscale("log")
        axes.axvline(float(dimension.median()), **canvas.GUIDE)
        axes.axhline(float(persistence.median()), **canvas.GUIDE)
    else:
        canvas.note(axes, "no values")
    words = "local dimension", labels.quantity(persistence), labels.selection(dimension)
    canvas.caption(axes, *words)
    return axes


def _clouds(ax: Axes, x: xr.DataArray, y: xr.DataArray, time: Hashable) -> list[Artist]:
    """A colour for each series or, for one series with dates, for each season."""
    from matplotlib.lines import Line2D

    dims = lines.series_dims(x, time)
    across, up = (lines.as_rows(each, dims, time) for each in (x, y))
    months = times.months_of(x, time)
    if not dims and months is not None and len(set(_SEASON_OF_MONTH[months])) > 1:
        colours, groups = _SEASONS, _SEASON_OF_MONTH[months]
    else:
        colours = {name: f"C{i}" for i, name in enumerate(labels.series_names(x, dims))}
        groups = np.repeat(labels.series_names(x, dims), x.sizes[time])
    # Shuffled, so that no group covers another.
    order = np.random.default_rng(0).permutation(across.size)
    size = float(np.clip(20_000 / across.size, 1, 14))
    style: dict[str, Any] = {"linewidths": 0, "alpha": 0.7, "rasterized": True}
    painted = [colours[name] for name in groups[order]]
    ax.scatter(across.ravel()[order], up.ravel()[order], size, painted, **style)
    shown = [name for name in colours if name and name in groups]
    return [Line2D([], [], color=colours[name], marker=".", ls="", label=name) for name in shown]
