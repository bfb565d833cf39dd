"""A hindcast's reliability diagram and rank histogram, pooled over its series and leads."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from xr_embed.fronts import calibration
from xr_embed.fronts.plots import canvas, fields, labels, lines, outlooks
from xr_embed.fronts.plots.canvas import Place
from xr_embed.kernels import Floats

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# What a hindcast is asked for, unless the caller says otherwise.
ASKED: dict[str, Any] = {"categories": 3, "quantiles": np.arange(1, 20) / 20}

_BINS = 10
_FEWEST_IN_A_BIN = 5
_LARGEST_DOT, _LEAST_DOT = 220, 8
_PERFECT: dict[str, Any] = {"color": "0.3", "linewidth": 1, "linestyle": "--", "label": "reliable"}


def reliability(result: xr.Dataset, ax: Place) -> Figure:
    if not {"observed", "lower", "upper"} <= result.keys() or "init" not in result["observed"].dims:
        raise ValueError(
            "reliability needs a whole hindcast, with its outcomes; give one, as from "
            "da.embed.hindcast(categories=3, members=20)"
        )
    bounds, low, high = calibration.ranks(result)
    found = xr.Dataset({"low": low, "high": high, **_events(result)}).compute()
    diagram, histogram = canvas.panels(ax, [[0, 1]], (9.6, 4.8))
    bounds = bounds[lines.evenly(len(bounds), _BINS + 1)]
    if found["low"].count():
        shares = calibration.shares_below(found["low"], found["high"], bounds).values
        if "chance" in found:
            keys = _of_events(diagram, found, result.sizes["category"])
        else:
            keys = [*diagram.plot(bounds[1:-1], shares[1:-1], "o-", label="up to a quantile")]
        canvas.legend(diagram, keys + diagram.plot([0, 1], [0, 1], **_PERFECT), loc="upper left")
        widths = np.diff(bounds)
        histogram.bar(bounds[:-1], np.diff(shares) / widths, widths, align="edge", edgecolor="w")
        histogram.axhline(1, **_PERFECT)
    else:
        for panel in (diagram, histogram):
            canvas.note(panel, "no forecast has an outcome to test it")
    canvas.caption(diagram, "forecast probability", "observed frequency", "reliability diagram")
    diagram.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
    diagram.grid(alpha=0.25)
    x_label = "level of the outcome in its forecast"
    canvas.caption(histogram, x_label, "frequency over that expected", "rank histogram")
    histogram.set_xlim(0, 1)
    return fields.titled(diagram, ax, _title(result["observed"], found["low"].notnull()))


def _events(result: xr.Dataset) -> dict[str, xr.DataArray]:
    """The chances of the lowest and the highest category, and whether they came."""
    if not {"probability", "edges"} <= result.keys():
        return {}
    observed, edges = calibration.outcomes(result), result["edges"].drop_vars("edge")
    chance = result["probability"].drop_vars("category").isel(category=[0, -1])
    came = xr.concat([observed <= edges.isel(edge=0), observed > edges.isel(edge=-1)], "category")
    return {"chance": chance.where(observed.notnull()), "came": came}


def _of_events(ax: Axes, found: xr.Dataset, categories: int) -> list[Artist]:
    """A dot's area tells how often such a probability was issued."""
    keys: list[Artist] = []
    for end in (0, -1):
        event = found.isel(category=end)
        chance, came = (event[name].transpose(*event["low"].dims) for name in ("chance", "came"))
        counts, said, seen = _binned(chance.values.ravel(), came.values.ravel())
        colour, name = outlooks.colours(categories)[end], outlooks.names(categories)[end]
        keys += ax.plot(said, seen, color=colour, label=name)
        areas = np.maximum(_LARGEST_DOT * counts / counts.max(initial=1), _LEAST_DOT)
        ax.scatter(said, seen, areas, color=colour, alpha=0.7, linewidths=0, zorder=3)
    return keys


def _binned(chance: Floats, came: Floats) -> tuple[Floats, Floats, Floats]:
    """The count, the mean probability and the frequency, in each bin that has enough."""
    is_known = np.isfinite(chance)
    bins = (chance[is_known] * _BINS).astype(int).clip(0, _BINS - 1)
    counts = np.bincount(bins).astype(float)
    said, seen = (np.bincount(bins, each[is_known]) for each in (chance, came))
    kept = counts >= _FEWEST_IN_A_BIN
    return counts[kept], said[kept] / counts[kept], seen[kept] / counts[kept]


def _title(observed: xr.DataArray, is_scored: xr.DataArray) -> str:
    series = int(is_scored.any([dim for dim in ("init", "lead") if dim in observed.dims]).sum())
    pooled = f"{int(is_scored.sum()):,} forecasts" + f" of {series:,} series" * (series > 1)
    if "lead" in observed.dims:
        leads = observed["lead"].sortby("lead")
        first, last = (labels.lead(leads[at], observed) for at in (0, -1))
        pooled += f" at {last}" if first == last else f" at {first} to {last}"
    return labels.joined([labels.selection(observed), pooled])
