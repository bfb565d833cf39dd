"""Patterns with their scores."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import xarray as xr

from xr_embed.fronts.plots import canvas, fields, geometry, labels, lines, maps, times
from xr_embed.fronts.plots.canvas import Place

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_MODES = 4
_MOST_LAGS = 3  # of a field's pattern
_MOST_SERIES = 4
_ROW_HEIGHT = 1.9  # inches


def modes(result: xr.Dataset, ax: Place) -> Figure:
    """A row for each leading mode. Many series give the first mode's share and period."""
    if "mode" not in result.dims:
        result = result.expand_dims("mode")
    if result["score"].ndim == result["variance"].ndim:
        return fields.headlines(result, ax)  # one stamp was selected
    series = lines.series_dims(result["variance"], "mode")
    if result["variance"].size > _MOST_SERIES * result.sizes["mode"]:
        return fields.headlines(result.isel(mode=0).set_coords(result.keys() & {"status"}), ax)
    wanted = result.keys() & {"variance", "period", "pattern", "score", "tau", "d"}
    shown = result[list(wanted)].isel(mode=slice(_MOST_MODES))
    state = lines.series_dims(shown["pattern"], "mode", "dim", *series)
    left_out = ""
    if state:  # its variables take the colours, so there is room for one series only
        shown, left_out = maps.first_layer(shown, series)
    shown = _with_lags(shown.compute())
    one = shown["pattern"].isel(mode=0, dim=0, drop=True)
    if state and fields.is_map(one):
        axes, layers = _with_maps(shown, geometry.geometry_of(one), ax)
        left_out = labels.joined([left_out, layers])
    else:
        axes = _with_curves(shown, ax)
    return fields.titled(
        axes[0], ax, labels.joined([labels.selection(shown["variance"]), left_out])
    )


def _with_lags(result: xr.Dataset) -> xr.Dataset:
    """Where `tau` or `d` was left open, patterns are padded and have no lags. Supply them."""
    if "lag" in result.coords or not {"tau", "d"} <= result.keys() or not result["d"].count():
        return result
    tau, d = (np.unique(result[name].values[result["d"].notnull().values]) for name in ("tau", "d"))
    result = result.isel(dim=slice(int(d.max())))
    if len(tau) > 1 or len(d) > 1:
        return result
    return result.assign_coords(lag=("dim", (d[0] - result["dim"].values) * tau[0]))


def _with_curves(result: xr.Dataset, ax: Place) -> list[Axes]:
    count = result.sizes["mode"]
    mosaic = [[2 * row, 2 * row + 1, 2 * row + 1] for row in range(count)]
    axes = canvas.panels(ax, mosaic, (11, _ROW_HEIGHT * count + 0.8))
    for row in range(count):
        mode, left = result.isel(mode=row), axes[2 * row]
        pattern = mode["pattern"]
        x, x_label = _delays(pattern)
        if len(x) == 1 and pattern.ndim > 1:
            names = labels.series_names(pattern, lines.series_dims(pattern, "dim"))
            left.bar(range(len(names)), pattern.values.ravel())
            canvas.named_ticks(left.xaxis, names, rotation=90, size="small")
            x_label = ""
        else:
            handles = lines.draw(left, x, {"": pattern}, "dim")
            if row == 0:
                canvas.legend(axes[1], handles)
        left.axhline(0, **canvas.GUIDE)
        canvas.caption(left, x_label if row == count - 1 else "", "pattern")
        _score(axes[2 * row + 1], mode, row == count - 1)
    return axes


def _with_maps(result: xr.Dataset, places: geometry.Geometry, ax: Place) -> tuple[list[Axes], str]:
    """The pattern at a few delays, oldest first, so that a row reads as its course in time."""
    others = lines.series_dims(result["pattern"], "mode", "dim", *places.dims)
    result, left_out = maps.first_layer(result, others)
    count, picked = result.sizes["mode"], lines.evenly(result.sizes["dim"], _MOST_LAGS)
    across, width = len(picked) + 1, 0.65 * maps.MAP_WIDTH
    mosaic = [
        [*range(row * across, (row + 1) * across), (row + 1) * across - 1] for row in range(count)
    ]
    size = width * (across + 1), (0.8 * width * places.shape + 0.8) * count + 0.5
    axes = canvas.panels(ax, mosaic, size, ([places.projection] * len(picked) + [None]) * count)
    for row in range(count):
        *panels, right = axes[row * across : (row + 1) * across]
        mode = result.isel(mode=row)
        pattern = mode["pattern"]
        before = -_delays(pattern)[0][picked]
        newest = "at the score's time" if len(picked) > 1 else "pattern"
        titles = [f"{labels.span(n, pattern)} before" if n > 0 else newest for n in before]
        maps.on_one_scale(panels, places, [pattern.isel(dim=at) for at in picked], titles)
        _score(right, mode, row == count - 1)
    return axes, left_out


def _delays(pattern: xr.DataArray) -> tuple[np.ndarray, str]:
    if "lag" in pattern.coords and pattern["lag"].dims == ("dim",):
        return -pattern["lag"].values, labels.samples("time in the pattern", pattern)
    return pattern["dim"].values, "coordinate, oldest first"


def _score(ax: Axes, mode: xr.Dataset, is_last: bool) -> None:
    [time] = lines.series_dims(mode["score"], *mode["variance"].dims)
    x, x_label = times.positions(ax, times.stamps_of(mode["score"], time))
    lines.draw(ax, x, {"": mode["score"]}, time)
    ax.margins(x=0.01)
    y_label = labels.with_units("score", mode["score"])
    canvas.caption(ax, x_label if is_last else "", y_label, _title(mode))


def _title(mode: xr.Dataset) -> str:
    shares = ", ".join(f"{each:.1%}" for each in mode["variance"].values.ravel())
    title, period = f"mode {mode['mode'].item()}: {shares} of the variance", mode["period"]
    if np.isfinite(period).any():
        spans = [
            labels.span(float(f"{each:.3g}"), period) if np.isfinite(each) else "none"
            for each in period.values.ravel()
        ]
        title += (", period " if period.size == 1 else "\nperiods ") + ", ".join(spans)
    return title if mode["variance"].count() else f"mode {mode['mode'].item()}: none"
