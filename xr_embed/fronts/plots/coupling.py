"""Pictures that say which way the arrow points."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING

import numpy as np
import xarray as xr

from xr_embed.analyses.multiple_testing import FALSE_DISCOVERY_RATE, q_values
from xr_embed.fronts import links
from xr_embed.fronts.links import Links
from xr_embed.fronts.plots import canvas, charts, curves, fields, labels, lines, maps, palettes
from xr_embed.fronts.plots.canvas import Place

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_ROLES = ("driver", "driven")
_MOST_WITH_LAGS = 20  # in a larger one the cells have room for dots only


def pairs(result: xr.Dataset, ax: Place) -> Axes | Figure:
    """One number for each pair: a matrix for a panel, maps for a grid, or else a chart."""
    found = links.links_of(result)
    strength, table = found.strength, found.table
    if dims := _matrix_dims(strength):
        return _matrix(found, dims, ax)
    names = [name for name in (found.measure, "lag", "p_value") if name in table.data_vars]
    title = links.question(strength)
    if not fields.is_map(strength):
        drivers, driven = (each.values.ravel() for each in found.sides())
        rows = [f"{one} → {two}" for one, two in zip(drivers, driven, strict=True)]
        if found.is_tested and strength.size > 1:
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


def cross_map(result: xr.Dataset, ax: Place) -> Axes | Figure:
    corr = result["corr"]
    along = "lag" if corr.sizes.get("lag", 1) > 1 else "library_size"
    if along == "lag" and "library_size" in corr.dims:
        result = result.sel(library_size=corr["library_size"].max())
    elif "lag" in corr.dims:
        result = result.squeeze("lag")
    corr = result["corr"]
    if along not in corr.dims or lines.are_many(corr, along) or _matrix_dims(corr):
        return pairs(result, ax)
    axes = _against_lag(result.sortby("lag"), ax) if along == "lag" else _converging(result, ax)
    axes.axhline(0, **canvas.GUIDE)
    axes.set_title(links.question(corr), fontsize="medium", **canvas.AS_TYPED)
    return axes


def _matrix_dims(strength: xr.DataArray) -> tuple[Hashable, Hashable] | None:
    """The dimensions of a panel with several drivers and several driven series."""
    dims = links.panel_dims(strength)
    return dims if dims and min(strength.sizes[dim] for dim in dims) > 1 else None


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


def _matrix(found: Links, dims: tuple[Hashable, Hashable], ax: Place) -> Axes:
    strength = found.strength.transpose(*dims)
    side = float(np.clip(2.5 + 0.3 * max(strength.shape), 4.5, 10))
    [axes] = canvas.panels(ax, [[0]], (side + 1, side + 0.4))
    palette = palettes.strengths(strength.values)
    colours = palette.cmap.with_extremes(bad=palettes.REFUSED)
    image = axes.imshow(strength, cmap=colours, norm=palette.norm, interpolation="nearest")
    canvas.colour_bar(axes, image, labels.heading(strength))
    rows, columns = (labels.series_names(strength, [dim]) for dim in dims)
    canvas.named_ticks(axes.yaxis, rows, fontsize="small")
    canvas.named_ticks(axes.xaxis, columns, fontsize="small", rotation=90)
    title = [f"does the row drive the column{links.beyond(strength)}?", labels.place(strength)]
    if found.is_tested:
        title.append(_mark_links(axes, found, dims))
    driver, driven = links.parties(strength) if links.are_two_quantities(strength) else _ROLES
    canvas.caption(axes, f"to ({driven})", f"from ({driver})", labels.joined(title, "\n"))
    return axes


def _mark_links(ax: Axes, found: Links, dims: tuple[Hashable, Hashable]) -> str:
    """Mark the pairs that pass, and return words for the marks."""
    table = found.table.transpose(*dims)
    rows, columns = np.nonzero(found.passed.transpose(*dims).values)
    words = maps.passing(table["q_value"])
    across = max(found.strength.shape)
    if "lag" not in table.data_vars or across > _MOST_WITH_LAGS:
        ax.scatter(columns, rows, min(30, (100 / across) ** 2), "k", linewidths=0)
        return f"dots: {words}"
    disc = {"boxstyle": "circle,pad=0.2", "facecolor": "white", "linewidth": 0.8}
    for row, column in zip(rows.tolist(), columns.tolist(), strict=True):
        lag = f"{table['lag'].values[row, column]:g}"
        ax.text(column, row, lag, ha="center", va="center", fontsize="small", bbox=disc)
    return f"{words}\nin their rings: the {labels.samples('lag', found.strength)}"
