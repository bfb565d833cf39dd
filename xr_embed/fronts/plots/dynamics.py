"""Divergence curves and correlation sums, with their slopes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import xarray as xr

from xr_embed.fronts.flags import meanings
from xr_embed.fronts.plots import canvas, fields, labels, lines
from xr_embed.fronts.plots.canvas import Place
from xr_embed.fronts.plots.curves import plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_FITS_SHOWN = 3  # further on, the divergence has long levelled off


def lyapunov(result: xr.Dataset, ax: Place) -> Axes | Figure:
    if "exponent" in result and result["exponent"].size > lines.COLOURS:
        return fields.headlines(result, ax)
    if "fit_end" in result and result["fit_end"].notnull().any():
        result = result.sel(lag=result["lag"] <= _FITS_SHOWN * result["fit_end"].max())
    curve, axes = result["divergence"], canvas.panel(ax)
    _with_fits(axes, result, {"": curve}, "lag", "exponent")
    axes.set_xlabel(labels.samples("lag", curve), **canvas.AS_TYPED)
    return axes


def correlation_dimension(result: xr.Dataset, ax: Place) -> Axes | Figure:
    if "dimension" in result and result["dimension"].size > lines.COLOURS:
        return fields.headlines(result, ax)
    sums, axes = result["correlation_sum"], canvas.panel(ax)
    sums = sums.copy(data=sums.where(sums > 0).data)
    if sums.notnull().any():
        sums = sums.dropna("radius", how="all")
        axes.set(xscale="log", yscale="log")
    curves = {"": sums}
    if "extra_dim" in sums.dims:
        extras = sums["extra_dim"].values
        curves = {f"d + {n}" if n else "d": sums.sel(extra_dim=n, drop=True) for n in extras}
    _with_fits(axes, result, curves, "radius", "dimension")
    return axes


def _with_fits(
    ax: Axes, result: xr.Dataset, curves: Mapping[str, xr.DataArray], along: str, slope: str
) -> None:
    """Lay each series' reported slope over its fitted range, or give the reason for none."""
    handles, curve = plain(ax, curves, along), next(iter(curves.values()))
    needed = (slope, "fit_start", "fit_end", "status")
    if all(name in result for name in needed):
        dims, x = lines.series_dims(curve, along), curve[along].values
        straighten, undo = (np.log, np.exp) if ax.get_xscale() == "log" else (np.array, np.array)
        numbers = (lines.per_series(result[name], curve, along) for name in needed)
        series = labels.series_names(curve, dims), lines.as_rows(curve, dims, along)
        for name, y, rate, start, end, status in zip(*series, *numbers, strict=True):
            inside = (x >= start) & (x <= end) & np.isfinite(y)
            u, v = straighten(x[inside]), straighten(y[inside])
            fitted = undo(rate * u + np.mean(v - rate * u)) if inside.any() else []
            reason = meanings(result["status"])[status]
            verdict = f"no {slope}: {reason}" if np.isnan(rate) else f"{slope} = {rate:.3g}"
            label = labels.joined([name, verdict], ": ")
            width = 5 * inside.any()
            handles += ax.plot(x[inside], fitted, color="k", alpha=0.3, lw=width, label=label)
    canvas.legend(ax, handles)
