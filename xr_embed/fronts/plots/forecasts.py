"""Forecasts and hindcasts: fans for a few series, and maps or charts for many."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import xarray as xr

from xr_embed.analyses.declaration import is_result
from xr_embed.fronts.blends import mean_weights
from xr_embed.fronts.flags import cases
from xr_embed.fronts.plots import canvas, charts, curves, fans, fields, labels, lines, outlooks
from xr_embed.fronts.plots.canvas import Place

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_HISTORY_PER_LEAD = 5
_LEAST_HISTORY = 60
_DISTRIBUTION = {"quantiles": "quantile", "members": "member", "probability": "category"}


def is_a_part(result: xr.Dataset) -> bool:
    """Whether this is a forecast at one lead, or holds a variable of its distribution."""
    held = {name: each.dims for name, each in result.data_vars.items() if is_result(each)}
    if any(dim in held.get(name, ()) for name, dim in _DISTRIBUTION.items()):
        return True
    return len(held) == len(result.data_vars) and {"forecast", "lower", "upper"} <= held.keys()


def part(result: xr.Dataset, ax: Place) -> Axes | Figure:
    if not result.keys() & {"forecast", "quantiles", "members"}:
        return outlooks.outlook(result, ax)
    if "init" in result.dims:
        return hindcast(result, ax)
    return forecast(result.compute(), ax) if "lead" in result.dims else _at_one_lead(result, ax)


def forecast(result: xr.Dataset, ax: Place, record: xr.DataArray | None = None) -> Axes | Figure:
    """Draw forecasts after the end of `record`, which is on even steps; map them if many."""
    result = result.sortby("lead")
    ahead, longest = fans.one_value(result), result["lead"].max().item()
    if ahead.size > lines.COLOURS * ahead.sizes["lead"]:
        return _at_one_lead(_at_longest_lead(result), ax)
    past, stamps = None, ahead["valid_time"]
    if record is not None:
        time, average = record.dims[-1], ahead.attrs.get("average", 1)
        shown = max(_HISTORY_PER_LEAD * longest, _LEAST_HISTORY)
        past = record.isel({time: slice(1 - shown - average, None)}).compute()
        if average > 1:
            means = (
                past.rolling({time: average}).construct("averaged").mean("averaged", skipna=False)
            )
            past = means.isel({time: slice(-shown, None)})
        both = np.concatenate([past[time].values, stamps.values])
        stamps = xr.DataArray(both, name=time, attrs=record[time].attrs)
    y_label = labels.quantity(ahead if record is None else record)
    return fans.fan(result, "lead", stamps, past, y_label, ax)


def hindcast(result: xr.Dataset, ax: Place) -> Axes | Figure:
    """Draw what was forecast at the longest lead beside what happened; map the error if many."""
    last = _at_longest_lead(result) if "lead" in result.dims else result
    issued = fans.one_value(last)
    if issued.size <= lines.COLOURS * issued.sizes["init"]:
        last, y_label = last.compute(), labels.quantity(issued)
        return fans.fan(last, "init", last["valid_time"], last.get("observed"), y_label, ax)
    if "forecast" not in last:
        return _at_one_lead(last.isel(init=-1), ax)
    if "observed" not in last:
        return curves.record(issued, ax, "init")
    error = abs(issued - last["observed"]).mean("init").compute()
    error.attrs = issued.attrs | {"long_name": "mean absolute error"}
    return fields.fields(error.to_dataset(name="error"), ax)


def _at_one_lead(result: xr.Dataset, ax: Place) -> Figure:
    """The forecast and its uncertainty, and the status if a series with data has no forecast."""
    if "probability" in result and "category" in result.dims:
        return outlooks.outlook(result, ax)
    if "forecast" not in result:
        name = "quantiles" if "quantiles" in result else "members"
        return fields.fields(result[[name]].compute(), ax)
    beside = [name for name in ("lower", "upper", "status") if name in result]
    shown = result.set_coords(beside)[["forecast"]].compute()
    issued = shown["forecast"]
    has_bars = not fields.is_map(issued) and issued.size <= charts.MAX_ROWS
    if charts.has_interval(issued) and not has_bars:
        words = f"width of the {100 * issued.attrs['level']:g}% interval"
        width = shown["upper"] - shown["lower"]
        shown["width"] = width.assign_attrs(issued.attrs, long_name=words)
    if "status" in shown.coords:
        is_refused = issued.isnull()
        if fields.is_map(issued):  # which has a colour for cells without data
            is_refused &= ~cases(shown["status"])["no_data"]
        if is_refused.any():
            shown = shown.reset_coords("status")[[*shown.data_vars, "status"]]
    return fields.fields(shown, ax)


def weights(weight: xr.DataArray, ax: Place) -> Axes:
    """Stack the candidates' weights at each lead, as means over any series and origins."""
    from matplotlib import colormaps
    from matplotlib.patches import Patch

    axes, weight = canvas.panel(ax), weight if "lead" in weight.dims else weight.expand_dims("lead")
    shares = mean_weights(weight, "lead").sortby("lead").transpose("candidate", "lead").fillna(0)
    leads, colours = shares["lead"].values, colormaps["tab20"](np.r_[0:20:2, 1:20:2])
    width, bottoms = min(np.diff(leads), default=1), shares.cumsum("candidate") - shares
    keys = []
    for at, name in enumerate(shares["candidate"].values):
        colour = colours[at % len(colours)]
        axes.bar(leads, shares.values[at], width, bottoms.values[at], color=colour)
        keys.append(Patch(facecolor=colour, label=labels.text(name)))
    canvas.legend(axes, keys[::-1], loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    is_mean = weight.size > weight.sizes["candidate"] * weight.sizes["lead"]
    words = f"{'mean ' * is_mean}weight in the blend"
    canvas.caption(axes, labels.samples("lead", weight), words, labels.selection(weight))
    axes.locator_params(axis="x", integer=True, min_n_ticks=1)
    axes.set_ylim(0, 1)
    return axes


def _at_longest_lead(result: xr.Dataset) -> xr.Dataset:
    return result.sel(lead=result["lead"].max()).drop_vars("lead_time", errors="ignore")
