"""What counts most in a blend, for plots and the command's summary alike."""

import xarray as xr

_NEGLIGIBLE = 0.005  # rounds to 0%


def has_weights(result: xr.Dataset) -> bool:
    return "weight" in result.data_vars and "candidate" in result["weight"].dims


def mean_weights(weight: xr.DataArray, *kept: str) -> xr.DataArray:
    """Over `candidate` and any `kept` dimensions: of those that count, the heaviest first."""
    mean = weight.mean([dim for dim in weight.dims if dim not in ("candidate", *kept)]).compute()
    mean = mean.isel(candidate=(mean >= _NEGLIGIBLE).any(kept).values)
    return mean.sortby(-mean.mean(kept))
