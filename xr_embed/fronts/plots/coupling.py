"""Pictures that say which way the arrow points."""

from __future__ import annotations

from typing import TYPE_CHECKING

import xarray as xr

from xr_embed.analyses.multiple_testing import FALSE_DISCOVERY_RATE, q_values
from xr_embed.fronts import links
from xr_embed.fronts.plots import (
    canvas,
    charts,
    curves,
    fields,
    graphs,
    labels,
    lines,
    maps,
    matrices,
)
from xr_embed.fronts.plots.canvas import Place

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def pairs(result: xr.Dataset, ax: Place) -> Axes | Figure:
    """One number for each pair: a matrix for a panel, maps for a grid, or else a chart."""
    found = links.links_of(result)
    strength, table = found.strength, found.table
    if matrices.suit(strength):
        return matrices.matrices(found, ax)
    names = [name for name in (found.measure, "lag", "p_value") if name in table.data_vars]
    title = links.question(strength)
    if not fields.is_map(strength):
        drivers, driven = (each.values.ravel() for each in found.sides())
        rows = [f"{one} → {two}" for one, two in zip(drivers, driven, strict=True)]
        if "q_value" in table and strength.size > 1:
            names[names.index("p_value")] = "q_value"
        if "status" in table and strength.isnull().any():
            names.append("status")
        axes = charts.chart(table[names].transpose(*strength.dims), ax, rows)
        return fields.titled(axes[0], ax, title)
    if found.is_tested and "lag" in names:  # the lag of no influence means nothing
        table["lag"] = table["lag"].where(found.passed)
        table["lag"].attrs = strength.attrs | {maps.WHY_BLANK: "does not pass"}
    beside = [name for name in ("status", "q_value") if name in table]
    axes, left_out = maps.side_by_side(table.set_coords(beside)[names[:2]].squeeze(), ax)
    return fields.titled(axes[0], ax, labels.joined([title, left_out], "\n"))


def network(result: xr.Dataset, ax: Place) -> Axes | Figure:
    """Graphs of a whole result, and matrices of some of its variables."""
    found = links.links_of(result)
    if not found.strength.size:
        raise ValueError(f"there is no series to draw: the sizes are {dict(found.strength.sizes)}")
    if not links.nodes_of(found.strength):
        return pairs(result, ax)
    if found.table.keys() >= graphs.NEEDED:
        return graphs.graphs(found, ax)
    return matrices.matrices(found, ax)


def cross_map(result: xr.Dataset, ax: Place) -> Axes | Figure:
    corr = result["corr"]
    along = "lag" if corr.sizes.get("lag", 1) > 1 else "library_size"
    if along == "lag" and "library_size" in corr.dims:
        result = result.sel(library_size=corr["library_size"].max())
    elif "lag" in corr.dims:
        result = result.squeeze("lag")
    corr = result["corr"]
    if along not in corr.dims or lines.are_many(corr, along) or matrices.suit(corr):
        return pairs(result, ax)
    axes = _against_lag(result.sortby("lag"), ax) if along == "lag" else _converging(result, ax)
    axes.axhline(0, **canvas.GUIDE)
    axes.set_title(links.question(corr), fontsize="medium", **canvas.AS_TYPED)
    return axes


def _converging(result: xr.Dataset, ax: Place) -> Axes:
    from matplotlib.ticker import LogLocator

    corr, axes = result["corr"], canvas.panel(ax)
    axes.set_xscale("log")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.minorticks_off()
    handles = curves.plain(axes, {"": corr}, "library_size")
    if "p_value" in result:
        largest = result.sel(library_size=[corr["library_size"].max().item()])
        handles.append(_rings(axes, largest, "library_size"))
    canvas.legend(axes, handles)
    return axes


def _against_lag(result: xr.Dataset, ax: Place) -> Axes:
    corr, axes = result["corr"], canvas.panel(ax)
    handles = curves.plain(axes, {"": corr}, "lag")
    if "p_value" in result:
        handles.append(_rings(axes, result, "lag"))
    canvas.legend(axes, handles)
    if corr["lag"].min() <= 0 <= corr["lag"].max():
        axes.axvline(0, **canvas.GUIDE)
    driver, _ = links.parties(corr)
    axes.set_xlabel(f"{labels.samples('lag', corr)}; below 0, {driver} leads", **canvas.AS_TYPED)
    canvas.whole_ticks(axes.xaxis)
    return axes


def _rings(ax: Axes, result: xr.Dataset, along: str) -> Artist:
    """Ring the points whose tests pass."""
    p = result["p_value"]
    q = q_values(p)
    passed = q <= FALSE_DISCOVERY_RATE
    shown, x = xr.broadcast(result["corr"].where(passed), result[along])
    words = f"p = {p.item():.2g}" if p.size == 1 else maps.passing(q)
    style = lines.RING if passed.any() else {"ls": ""}
    return ax.plot(x.values.ravel(), shown.values.ravel(), color="k", label=words, **style)[0]
