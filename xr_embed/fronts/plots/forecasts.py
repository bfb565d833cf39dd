"""Forecasts with their intervals."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import xarray as xr

from xr_embed.fronts.blends import mean_weights
from xr_embed.fronts.plots import canvas, curves, fields, labels, lines, times
from xr_embed.fronts.plots.canvas import Place

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_HISTORY_PER_LEAD = 5
_LEAST_HISTORY = 60


def forecast(result: xr.Dataset, ax: Place, record: xr.DataArray | None = None) -> Axes | Figure:
    """Draw forecasts after the end of `record`, which is on even steps; map them if many."""
    ahead, longest = result["forecast"].sortby("lead"), result["lead"].max().item()
    if ahead.size > lines.COLOURS * ahead.sizes["lead"]:
        return fields.headlines(_at_longest_lead(result), ax)
    past, stamps = None, ahead["valid_time"]
    if record is not None:
        time = record.dims[-1]
        past = record.isel({time: slice(-max(_HISTORY_PER_LEAD * longest, _LEAST_HISTORY), None)})
        both = np.concatenate([past[time].values, stamps.values])
        stamps = xr.DataArray(both, name=time, attrs=past[time].attrs)
    y_label = labels.quantity(ahead if record is None else record)
    return _with_intervals(result.sortby("lead"), "lead", stamps, past, y_label, ax)


def hindcast(result: xr.Dataset, ax: Place) -> Axes | Figure:
    """Draw what was forecast at the longest lead beside what happened; map the error if many."""
    last = _at_longest_lead(result).compute()
    issued = last["forecast"]
    if issued.size <= lines.COLOURS * issued.sizes["init"]:
        known, y_label = last.get("observed"), labels.quantity(issued)
        return _with_intervals(last, "init", last["valid_time"], known, y_label, ax)
    if "observed" not in last:
        return curves.record(issued, ax, "init")
    error = abs(issued - last["observed"]).mean("init")
    error.attrs = issued.attrs | {"long_name": "mean absolute error"}
    return fields.fields(error.to_dataset(name="error"), ax)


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


def _with_intervals(
    result: xr.Dataset,
    along: str,
    stamps: xr.DataArray,
    known: xr.DataArray | None,
    y_label: str,
    ax: Place,
) -> Axes:
    """`known` fills the first stamps and the forecasts the last; the two may overlap."""
    axes, issued = canvas.panel(ax), result["forecast"]
    dims = lines.series_dims(issued, along)
    x, x_label = times.positions(axes, stamps)
    ahead = x[-issued.sizes[along] :]
    values = lines.as_rows(issued, dims, along)
    bounds = [lines.as_rows(result[n], dims, along) for n in ("lower", "upper") if n in result]
    if known is not None:
        [time] = lines.series_dims(known, *dims)
        truth = lines.as_rows(known.broadcast_like(issued, exclude=[along]), dims, time)
    handles: list[Artist] = []
    for i, name in enumerate(labels.series_names(issued, dims)):
        colour = f"C{i}"
        if known is not None:
            shade = colour if dims else "0.25"
            axes.plot(x[: truth.shape[1]], truth[i], color=shade, linewidth=0.9)
        style = lines.style_for(ahead)
        style |= {"color": colour, "linestyle": "--" if dims else "-"}
        empty = " (no forecast)" if np.isnan(values[i]).all() else ""
        handles += axes.plot(ahead, values[i], label=(name or "forecast") + empty, **style)
        if len(bounds) == 2 and len(ahead) == 1:
            axes.vlines(ahead, bounds[0][i], bounds[1][i], color=colour, alpha=0.25, linewidth=8)
        elif len(bounds) == 2:
            axes.fill_between(ahead, bounds[0][i], bounds[1][i], color=colour, alpha=0.2, lw=0)
    level = issued.attrs.get("level") if len(bounds) == 2 else None
    canvas.legend(axes, handles + _keys(known is not None, level, "0.3" if dims else "C0"))
    canvas.caption(axes, x_label, y_label, labels.selection(issued))
    axes.grid(alpha=0.25)
    return axes


def _keys(observed: bool, level: float | None, colour: str) -> list[Artist]:
    from matplotlib.lines import Line2D
    from matplotlib.patches import Patch

    keys: list[Artist] = []
    if level is not None:
        keys.append(Patch(facecolor=colour, alpha=0.2, label=f"{100 * level:g}% interval"))
    if observed:
        keys.append(Line2D([], [], color="0.25", linewidth=0.9, label="observed"))
    return keys
