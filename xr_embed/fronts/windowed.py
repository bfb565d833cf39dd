"""What plots and summaries show of a result of rolling windows, or of its trend."""

from collections.abc import Hashable

import xarray as xr

from xr_embed.fronts.flags import meanings
from xr_embed.fronts.plots import fields, lines

_MOST_MEASURES = 3
_CURVES_OVER = ("lag", "dim", "lead")  # a method's own dimensions that are worth seeing whole
# Of the other dimensions that a method adds, the position that stands for the rest.
_TELLING = {"library_size": -1, "forecaster": 0, "extra_dim": 0}
OWN_DIMS = ("measure", *_CURVES_OVER, *_TELLING)


def window_dim(result: xr.Dataset) -> Hashable | None:
    """The dimension along which the windows lie, if there are any."""
    named = (each.attrs.get("window_dim") for each in result.data_vars.values())
    return next((dim for dim in named if dim in result.dims), None)


def own_dim(da: xr.DataArray, time: Hashable) -> str | None:
    """The dimension of the curve that each window gave, if it gave one."""
    return next((dim for dim in _CURVES_OVER if dim in da.dims and dim != time), None)


def measures(result: xr.Dataset) -> xr.Dataset:
    """The variables worth following through time, without the parts that never change."""
    names = [n for n in fields.leading_names(result) if not meanings(result[n])][:_MOST_MEASURES]
    bounds = [name for name in ("lower", "upper") if name in result and names]
    shown = result.set_coords(bounds)[names or list(result.data_vars)]
    shown = shown.isel({dim: at for dim, at in _TELLING.items() if dim in shown.dims})
    if {"acf", "ami"} & set(names) and shown.sizes.get("lag", 1) > 1:
        shown = shown.sel(lag=shown["lag"] != 0)
    return shown.squeeze([dim for dim in _CURVES_OVER if shown.sizes.get(dim) == 1])


def tested(result: xr.Dataset) -> xr.Dataset:
    """Leave out the lags and measures that have no trend anywhere, such as lag 0."""
    for dim in OWN_DIMS:
        tau = result["kendall_tau"]
        if dim in tau.dims and tau.count():
            result = result.isel({dim: tau.notnull().any(lines.series_dims(tau, dim)).values})
    return result
