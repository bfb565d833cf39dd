"""Whether a hindcast's probabilities came true, for plots and the command's summary alike."""

from collections.abc import Hashable, Iterable

import numpy as np
import xarray as xr

from xr_embed.kernels import Floats


def known_quantiles(result: xr.Dataset) -> dict[float, xr.DataArray]:
    """By their levels, ascending: a result's `quantiles`, and the ends of its interval."""
    found: dict[float, xr.DataArray] = {}
    if "quantiles" in result and "quantile" in result["quantiles"].dims:
        for at, level in enumerate(result["quantile"].values):
            found[rounded(level)] = result["quantiles"].isel(quantile=at, drop=True)
    for name, sign in (("lower", -1), ("upper", 1)):
        if name in result and "level" in result[name].attrs:
            found[rounded((1 + sign * result[name].attrs["level"]) / 2)] = result[name]
    return dict(sorted(found.items()))


def rounded(level: float) -> float:
    """So that 1 - 0.9 is 0.1."""
    return round(float(level), 12)


def outcomes(result: xr.Dataset) -> xr.DataArray:
    """Those that test a forecast. A series that never changes would flatter any."""
    observed = result["observed"]
    return observed.where(observed.max("init") > observed.min("init"))


def ranks(result: xr.Dataset) -> tuple[Floats, xr.DataArray, xr.DataArray]:
    """The levels at which the forecasts are known, from 0 to 1, and two that hold each outcome.

    An outcome that equals several quantiles, as a dry day does, spans all their levels.
    """
    known = known_quantiles(result)
    if "members" in result and (count := result["members"].sizes.get("member", 0)) > len(known):
        ladder, levels = result["members"], (np.arange(count) + 0.5) / count
    else:
        ladder, levels = xr.concat(list(known.values()), "member"), np.array(list(known))
    bounds, observed = np.concatenate([[0], levels, [1]]), outcomes(result)
    below, up_to = (ladder < observed).sum("member"), (ladder <= observed).sum("member")
    is_tied, middles = up_to > below, (bounds[:-1] + bounds[1:]) / 2
    # A run of ties ends somewhere between two levels, unless it is at a limit of the series.
    starts_inside = is_tied & ((below > 0) | (observed > observed.min("init")))
    ends_inside = is_tied & ((up_to < len(levels)) | (observed < observed.max("init")))
    low = _pick(middles, below).where(starts_inside, _pick(bounds, below))
    high = _pick(middles, up_to).where(ends_inside, _pick(bounds, up_to + 1))
    is_scored = observed.notnull() & ladder.notnull().all("member")
    return bounds, low.where(is_scored), high.where(is_scored)


def shares_below(
    low: xr.DataArray, high: xr.DataArray, levels: Iterable[float], *kept: Hashable
) -> xr.DataArray:
    """The share of outcomes below each `level` of the forecast, from their `ranks`."""
    pooled = [dim for dim in low.dims if dim not in kept]
    shares = [((level - low) / (high - low)).clip(0, 1).mean(pooled) for level in levels]
    return xr.concat(shares, "level")


def _pick(values: Floats, places: xr.DataArray) -> xr.DataArray:
    picked: xr.DataArray = xr.apply_ufunc(
        values.take, places, dask="parallelized", output_dtypes=[float]
    )
    return picked
