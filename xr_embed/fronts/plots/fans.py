"""A few series' forecasts through time, as fans: nested intervals, other quantiles and members."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import xarray as xr
from numpy.typing import NDArray

from xr_embed.fronts.calibration import known_quantiles, rounded
from xr_embed.fronts.plots import canvas, labels, lines, times
from xr_embed.fronts.plots.canvas import Place

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

_INNER = (0.3, 0.6)  # the intervals within that of `level`, if the caller names no quantiles
_MOST_BANDS, _MOST_LINES, _MOST_PATHS = 5, 4, 20
_ALPHA = 0.2  # of each band; they add up towards the middle
_DASHES = (":", "-.", (0, (5, 2)), (0, (6, 1, 1, 1, 1, 1)))
_PATH: dict[str, Any] = {"linewidth": 0.5, "alpha": 0.55, "zorder": 1.5}
_EDGE: dict[str, Any] = {"color": "C1", "linewidth": 1, "linestyle": "--", "zorder": 1.8}


def inner_quantiles(level: float) -> list[float]:
    shares = [share for share in _INNER if share < level] or [level / 2]
    return sorted(rounded((1 + sign * share) / 2) for share in shares for sign in (-1, 1))


def one_value(result: xr.Dataset) -> xr.DataArray:
    """An array with the labels of the forecast, which a part of a result may lack."""
    first = next(result[name] for name in ("forecast", "quantiles", "members") if name in result)
    return first.isel(quantile=0, member=0, drop=True, missing_dims="ignore")


def fan(
    result: xr.Dataset,
    along: str,
    stamps: xr.DataArray,
    known: xr.DataArray | None,
    y_label: str,
    ax: Place,
) -> Axes:
    """`known` fills the first stamps and the forecasts the last; the two may overlap."""
    axes, issued = canvas.panel(ax), one_value(result)
    dims = lines.series_dims(issued, along)
    x, x_label = times.positions(axes, stamps)
    ahead, quantiles = x[-issued.sizes[along] :], _quantiles(result)
    if known is not None:
        [time] = lines.series_dims(known, *dims)
        truth = lines.as_rows(known.broadcast_like(issued, exclude=[along]), dims, time)
    handles: list[Artist] = []
    keys: list[Artist] = []
    for i, (name, index) in enumerate(labels.named_indexes(issued, dims)):
        colour, own = f"C{i}", result.isel(index)
        if known is not None:
            shade = colour if dims else "0.25"
            axes.plot(x[: truth.shape[1]], truth[i], color=shade, linewidth=0.9)
        label = (name or "forecast") + " (no forecast)" * (not issued.isel(index).count())
        if "forecast" in own:
            style = lines.style_for(ahead)
            style |= {"color": colour, "linestyle": "--" if dims else "-"}
            handles += axes.plot(ahead, own["forecast"].values, label=label, **style)
        elif dims:
            handles.append(canvas.key(colour, label))
        levels = {level: each.isel(index).values for level, each in quantiles.items()}
        keys = _spread(axes, ahead, levels, colour, "0.3" if dims else colour)
        if not dims and along == "lead":
            keys += _paths_and_edges(axes, ahead, own)
    if known is not None:
        keys.append(_line_key("observed", color="0.25", linewidth=0.9))
    canvas.legend(axes, handles + keys)
    canvas.caption(axes, x_label, y_label, labels.selection(issued))
    axes.grid(alpha=0.25)
    return axes


def _quantiles(result: xr.Dataset) -> dict[float, xr.DataArray]:
    """Members stand in for quantiles, as far out as they reach."""
    known = known_quantiles(result)
    if "members" not in result or "quantiles" in result:
        return known
    members = result["members"]
    level, count = members.attrs.get("level", 0.9), members.sizes.get("member", 0)
    for each in (*inner_quantiles(level), rounded((1 - level) / 2), rounded((1 + level) / 2)):
        if each not in known and count * min(each, 1 - each) >= 0.5:
            known[each] = members.quantile(each, "member", method="hazen", skipna=False)
    return dict(sorted(known.items()))


def _spread(
    ax: Axes, x: NDArray[Any], quantiles: dict[float, NDArray[Any]], colour: str, in_key: str
) -> list[Artist]:
    """A band for each two quantiles that mirror each other, and a line for any other."""
    from matplotlib.patches import Patch

    paired = [level for level in quantiles if level < 0.5 and rounded(1 - level) in quantiles]
    alone = [level for level in quantiles if rounded(min(level, 1 - level)) not in paired]
    keys: list[Artist] = []
    for depth, at in enumerate(lines.evenly(len(paired), _MOST_BANDS), 1):
        low, high = quantiles[paired[at]], quantiles[rounded(1 - paired[at])]
        if len(x) == 1:
            ax.vlines(x, low, high, color=colour, alpha=_ALPHA, linewidth=8)
        else:
            ax.fill_between(x, low, high, color=colour, alpha=_ALPHA, lw=0)
        label = f"{100 * (1 - 2 * paired[at]):g}% interval"
        keys.insert(0, Patch(facecolor=in_key, alpha=1 - (1 - _ALPHA) ** depth, label=label))
    for at, dashes in zip(lines.evenly(len(alone), _MOST_LINES), _DASHES, strict=False):
        style: dict[str, Any] = {"ls": dashes, "lw": 1, "marker": "_" if len(x) == 1 else ""}
        ax.plot(x, quantiles[alone[at]], color=colour, **style)
        keys.append(_line_key(f"{100 * alone[at]:g}% quantile", color=in_key, **style))
    return keys


def _paths_and_edges(ax: Axes, x: NDArray[Any], result: xr.Dataset) -> list[Artist]:
    keys: list[Artist] = []
    marker = "_" if len(x) == 1 else ""
    if "members" in result:
        paths = result["members"].transpose("lead", ...).values.reshape(len(x), -1)
        shown, count = paths[:, :_MOST_PATHS], paths.shape[1]
        ax.plot(x, shown, color="C0", marker=marker, **_PATH)
        label = "members" if count <= _MOST_PATHS else f"{_MOST_PATHS} of {count:,} members"
        keys.append(_line_key(label, color="C0", **_PATH))
    if "edges" in result:
        ax.plot(x, result["edges"].transpose("lead", ...).values, marker=marker, **_EDGE)
        keys.append(_line_key("edges of the categories", **_EDGE))
    return keys


def _line_key(label: str, **style: Any) -> Artist:
    from matplotlib.lines import Line2D

    return Line2D([], [], label=label, **style)
