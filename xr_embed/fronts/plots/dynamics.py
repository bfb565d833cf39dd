"""Divergence curves and correlation sums, with their slopes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import xarray as xr

from xr_embed.fronts.flags import spelt_out
from xr_embed.fronts.plots import canvas, fields, labels, lines
from xr_embed.fronts.plots.canvas import Place
from xr_embed.fronts.plots.curves import over_counts, plain
from xr_embed.kernels import Bools, Floats

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_FITS_SHOWN = 3  # further on, the divergence has long levelled off


def lyapunov(result: xr.Dataset, ax: Place) -> Axes | Figure:
    exponent = result.get("exponent")
    has_no_curve = exponent is not None and exponent.count() and not result["divergence"].count()
    if has_no_curve or (exponent is not None and exponent.size > lines.COLOURS):
        return fields.headlines(result, ax)
    if "spectrum" in result:
        left, right = canvas.panels(ax, [[0, 1]], (11, 4.5))
        _spectrum(result, right)
        lyapunov(result.drop_vars("spectrum"), left)
        return canvas.figure_of(left)
    if "fit_end" in result and result["fit_end"].notnull().any():
        result = result.sel(lag=result["lag"] <= _FITS_SHOWN * result["fit_end"].max())
    curve, axes = result["divergence"], canvas.panel(ax)
    _with_fits(axes, result, {"": curve}, "lag", "exponent")
    axes.set_xlabel(labels.samples("lag", curve), **canvas.AS_TYPED)
    return axes


def _spectrum(result: xr.Dataset, ax: Axes) -> None:
    rates = result["spectrum"]
    rates = rates.dropna("rank", how="all") if rates.count() else rates
    over_counts({"": rates}, "rank", "rank", labels.quantity(rates), ax)
    ax.axhline(0, **canvas.GUIDE)
    if (dimension := result.get("kaplan_yorke")) is not None:
        found = ", ".join("none" if np.isnan(d) else f"{d:.3g}" for d in dimension.values.ravel())
        ax.set_title(f"Kaplan-Yorke dimension: {found}", fontsize="medium")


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
    if {slope, "fit_start", "fit_end", "status"} <= result.keys():
        for name, at in labels.named_indexes(curve, lines.series_dims(curve, along)):
            one = result.isel(at)
            label = labels.joined([name, _verdict(one, slope)], ": ")
            handles.append(_slope(ax, one, curve.isel(at), slope, label))
    canvas.legend(ax, handles)


def _verdict(one: xr.Dataset, slope: str) -> str:
    if one[slope].isnull():
        return f"no {slope}: {spelt_out(one['status'])}"
    words = f"{slope} = {float(one[slope]):.3g}"
    if "lower" in one:
        words += f" ({float(one['lower']):.3g} to {float(one['upper']):.3g})"
    return words


def _slope(ax: Axes, one: xr.Dataset, curve: xr.DataArray, slope: str, label: str) -> Artist:
    """Draw it through the middle of the curve's range, and its interval as a fan around it."""
    x, y = curve[curve.dims[0]].values, curve.values
    inside = _fitted_range(one, x, y) & np.isfinite(y) & bool(one[slope].notnull())
    if not inside.any():
        return ax.plot([], [], linewidth=0, label=label)[0]
    straighten, undo = (np.log, np.exp) if ax.get_xscale() == "log" else (np.array, np.array)
    u, v = straighten(x[inside]), straighten(y[inside])
    rays = {
        name: undo(v.mean() + float(one[name]) * (u - u.mean()))
        for name in (slope, "lower", "upper")
        if name in one
    }
    if "lower" in rays:
        ax.fill_between(x[inside], rays["lower"], rays["upper"], color="k", alpha=0.15, lw=0)
    width = 1.5 if "lower" in rays else 5
    return ax.plot(x[inside], rays[slope], color="k", alpha=1.5 / width, lw=width, label=label)[0]


def _fitted_range(one: xr.Dataset, x: Floats, y: Floats) -> Bools:
    """For an exponent that was not fitted to the curve, the lower half of the curve's rise."""
    if one["fit_start"].notnull():
        return (x >= float(one["fit_start"])) & (x <= float(one["fit_end"]))
    low, high = np.fmin.reduce(y, initial=np.nan), np.fmax.reduce(y, initial=np.nan)
    inside: Bools = np.cumsum(y > (low + high) / 2) <= 1
    return inside
