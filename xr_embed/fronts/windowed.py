"""What plots and summaries show of a result of rolling windows, or of its trend."""

from collections.abc import Hashable

import xarray as xr

from xr_embed.analyses.declaration import DECLARED
from xr_embed.fronts.flags import meanings
from xr_embed.fronts.plots import fields, lines

_MOST_MEASURES = 3


def own_dims() -> list[str]:
    """The dimensions that a method or a trend adds to those of the series."""
    return ["measure", *_curve_dims(), *_shown_at()]


def _curve_dims() -> list[str]:
    dims = (dim for each in DECLARED.values() if not each.keeps_time for dim in each.over)
    return [dim for dim in dict.fromkeys(dims) if dim not in _shown_at()]


def _shown_at() -> dict[str, int]:
    return {dim: at for each in DECLARED.values() for dim, at in each.shown_at.items()}


def window_dim(result: xr.Dataset) -> Hashable | None:
    """The dimension along which the windows lie, if there are any."""
    named = (each.attrs.get("window_dim") for each in result.data_vars.values())
    return next((dim for dim in named if dim in result.dims), None)


def own_dim(da: xr.DataArray, time: Hashable) -> str | None:
    """The dimension of the curve that each window gave, if it gave one."""
    return next((dim for dim in _curve_dims() if dim in da.dims and dim != time), None)


def measures(result: xr.Dataset) -> xr.Dataset:
    """The variables worth following through time, without the parts that never change."""
    names = [n for n in fields.leading_names(result) if not meanings(result[n])][:_MOST_MEASURES]
    bounds = [name for name in ("lower", "upper") if name in result and name not in names]
    shown = result.set_coords(bounds if names else [])[names or list(result.data_vars)]
    shown = shown.isel({dim: at for dim, at in _shown_at().items() if dim in shown.dims})
    if {"acf", "ami"} & set(names) and shown.sizes.get("lag", 1) > 1:
        shown = shown.sel(lag=shown["lag"] != 0)
    return shown.squeeze([dim for dim in _curve_dims() if shown.sizes.get(dim) == 1])


def tested(result: xr.Dataset) -> xr.Dataset:
    """Leave out the lags and measures that have no trend anywhere, such as lag 0."""
    for dim in own_dims():
        tau = result["kendall_tau"]
        if dim in tau.dims and tau.count():
            result = result.isel({dim: tau.notnull().any(lines.series_dims(tau, dim)).values})
    return result
