"""One value per series: maps for grids, and a labelled chart for stations and assets."""

from __future__ import annotations

import textwrap
from collections.abc import Collection, Hashable
from typing import TYPE_CHECKING

import xarray as xr

from xr_embed.analyses.declaration import DIAGNOSTICS, headlines_of, is_result
from xr_embed.fronts.plots import canvas, charts, geometry, labels, maps
from xr_embed.fronts.plots.canvas import Place
from xr_embed.wording import listed

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

LETTERS_PER_INCH = 12  # of a title


def headlines(result: xr.Dataset, ax: Place, added: Collection[Hashable] = ()) -> Figure:
    """Draw the variables of a result that matter most, and any that the caller has `added`."""
    names = leading_names(result)
    beside = [name for name in ("flags", "lower", "upper") if name in result and name not in names]
    if further := set(added) - {*names, *beside}:
        names = [name for name in result.data_vars if name in {*names, *further}]
    return fields(result.set_coords(beside)[names].compute(), ax)


def leading_names(result: xr.Dataset) -> list[Hashable]:
    names = [name for name, each in result.data_vars.items() if is_result(each)]
    if not names:
        raise ValueError(
            f"none of {listed(result.data_vars)} is a result of xr_embed; analyse it first, as in "
            "xr_embed.plot(da.embed.estimate()), or use xarray's own .plot()"
        )
    chosen: list[Hashable] = [name for name in headlines_of(result[names]) if name in names]
    return chosen or [name for name in names if name not in DIAGNOSTICS] or names


def fields(shown: xr.Dataset, ax: Place, about: str = "") -> Figure:
    """Draw the variables side by side."""
    first = next(iter(shown.values()))
    shown = shown.transpose(*first.dims, ...)
    if not first.size:
        raise ValueError(f"there is no series to draw: the sizes are {dict(first.sizes)}")
    flat = first.squeeze()
    if is_map(flat):
        axes, title = maps.side_by_side(shown.squeeze(), ax)
    else:
        axes, title = charts.chart(shown.squeeze() if flat.ndim else shown, ax), ""
    return titled(axes[0], ax, labels.joined([labels.selection(flat), about, title]))


def is_map(da: xr.DataArray) -> bool:
    """Tell whether one value for each series is better drawn as a map than as a chart."""
    flat = da.squeeze()
    if flat.size > charts.MAX_ROWS:
        return flat.ndim > 1 or geometry.has_places(flat)
    return flat.ndim > 1 and all(flat[dim].dtype.kind in "iuf" for dim in flat.dims)


def titled(panel: Axes, ax: Place, title: str) -> Figure:
    """A panel's figure, which gets the title unless it is the caller's."""
    figure = canvas.figure_of(panel)
    if ax is None and title:
        title = textwrap.fill(title, int(LETTERS_PER_INCH * figure.get_figwidth()))
        figure.suptitle(title, fontsize="medium", **canvas.AS_TYPED)
    return figure
