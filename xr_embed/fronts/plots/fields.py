"""One value per series: maps for grids, and a labelled chart for stations and assets."""

from __future__ import annotations

from typing import TYPE_CHECKING

import xarray as xr

from xr_embed.fronts.plots import canvas, charts, geometry, labels, maps
from xr_embed.fronts.plots.canvas import Place
from xr_embed.wording import listed

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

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
    if flat.size > charts.MAX_ROWS:
        is_map = flat.ndim > 1 or geometry.has_places(flat)
    else:
        is_map = flat.ndim > 1 and not named
    if is_map:
        axes, title = maps.side_by_side(shown.squeeze(), ax)
    else:
        axes, title = charts.chart(shown.squeeze() if flat.ndim else shown, ax), ""
    return titled(axes[0], ax, labels.joined([labels.selection(flat), title]))


def titled(panel: Axes, ax: Place, title: str) -> Figure:
    """A panel's figure, which gets the title unless it is the caller's."""
    figure = canvas.figure_of(panel)
    if ax is None and title:
        figure.suptitle(title, fontsize="medium", **canvas.AS_TYPED)
    return figure
