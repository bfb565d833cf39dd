"""The variables of a forecast or a hindcast, and the keywords that describe its distribution."""

from collections.abc import Collection, Hashable, Sequence
from typing import Any, TypeAlias

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from xr_embed.kernels.prediction.settings import Backtest
from xr_embed.mapping import checks
from xr_embed.mapping.metadata import Output, count_coord

Quantiles: TypeAlias = float | Sequence[float] | NDArray[Any] | xr.DataArray | None

_MAX_QUANTILES, _MAX_MEMBERS, _MAX_CATEGORIES = 1_000, 10_000, 100


def checked_levels(level: float, quantiles: Quantiles) -> tuple[float, ...]:
    """Those of the interval's two ends, and then the quantiles, sorted."""
    outside = (1 - checks.number("level", level, above=0, below=1)) / 2
    ends = round(outside, 15), round(1 - outside, 15)  # so that 0.9 gives the quantile 0.05
    if quantiles is None:
        return ends
    given: Any = quantiles
    if isinstance(quantiles, xr.DataArray | np.ndarray):
        given = np.asarray(quantiles).ravel()
    listed = given if isinstance(given, Collection) and not isinstance(given, str) else [given]
    if not 1 <= len(listed) <= _MAX_QUANTILES:
        raise ValueError(f"quantiles lists {len(listed):,}; give from 1 to {_MAX_QUANTILES:,}")
    return *ends, *sorted({checks.number("quantiles", each, above=0, below=1) for each in listed})


def checked_members(members: int | None, seed: int) -> int:
    if members is None:
        checks.unused("seed", seed, 0, "members")
        return 0
    return checks.whole("members", members, 1, _MAX_MEMBERS)


def checked_categories(categories: int | None) -> int:
    return 0 if categories is None else checks.whole("categories", categories, 2, _MAX_CATEGORIES)


def distribution_outputs(
    backtest: Backtest, dims: tuple[str, ...], units: str | None
) -> tuple[dict[str, Output], dict[Hashable, xr.Variable]]:
    """Those beyond the interval, and the coordinates of their further dimensions."""
    outputs: dict[str, Output] = {}
    coords: dict[Hashable, xr.Variable] = {}
    if levels := backtest.levels[2:]:
        outputs["quantiles"] = Output("quantile of the forecast", (*dims, "quantile"), units)
        coords["quantile"] = count_coord("quantile", list(levels), "probability up to the quantile")
    if backtest.members:
        outputs["members"] = Output("member of the forecast", (*dims, "member"), units)
        coords["member"] = count_coord("member", np.arange(backtest.members), "member")
        coords["member"].attrs["standard_name"] = "realization"
    if count := backtest.categories:
        outputs["probability"] = Output("probability of the category", (*dims, "category"))
        outputs["edges"] = Output("upper edge of the category", (*dims, "edge"), units)
        numbers = np.arange(1, count + 1)
        coords["category"] = count_coord("category", numbers, "category, the lowest first")
        coords["edge"] = count_coord("edge", numbers[:-1], "category below the edge")
    return outputs, coords
