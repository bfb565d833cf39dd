"""`lags=`: one list for all series, or a list for each, as `select_lags` gives them."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import xarray as xr

from xr_embed.kernels import Floats, Ints
from xr_embed.mapping import checks
from xr_embed.mapping.coordinates import unlabelled
from xr_embed.mapping.metadata import UNLISTED
from xr_embed.mapping.record import Record
from xr_embed.mapping.time.axis import Span

Lags: TypeAlias = Sequence[Span] | xr.DataArray

_COLUMN = f"{UNLISTED}lag"


def read_lags(record: Record, lags: Lags, least: int) -> Ints | list[xr.DataArray]:
    """Check them. Lists that may differ by series come as one array for each place in them."""
    if isinstance(lags, xr.Dataset):
        raise TypeError("lags is a Dataset; give its variable, as in lags=found.lags")
    if isinstance(lags, xr.DataArray):
        if lags.ndim > 1 or (lags.dims == ("dim",) and lags.dtype.kind == "f"):
            return _by_place(record, lags, least)
        lags = list(np.atleast_1d(lags.values))
    given = np.atleast_1d(lags if isinstance(lags, np.ndarray) else np.asarray(lags, object))
    _check_length(len(given) if given.ndim == 1 else 0)
    return np.array([record.count("lags", each, least) for each in given])


def _by_place(record: Record, lags: xr.DataArray, least: int) -> list[xr.DataArray]:
    if "dim" not in lags.dims:
        raise ValueError("lags lacks the dimension 'dim'; list each series' lags along it")
    if lags.chunks is None and lags.count():
        lags = lags.dropna("dim", how="all")
    _check_length(lags.sizes["dim"])
    places = (unlabelled(lags, "dim").isel(dim=at) for at in range(lags.sizes["dim"]))
    return [record.per_series("lags", each, least, checks.MAX_SAMPLES) for each in places]


def as_arguments(columns: Sequence[Any]) -> dict[str, Any]:
    """Name them as per-series arguments, which `from_arguments` joins again in a batch."""
    return {f"{_COLUMN}{at}": each for at, each in enumerate(columns)}


def from_arguments(per_series: Mapping[str, Floats]) -> Floats | None:
    """By row and place."""
    columns = [each for name, each in per_series.items() if name.startswith(_COLUMN)]
    return np.column_stack(columns) if columns else None


def _check_length(count: int) -> None:
    if not 1 <= count <= checks.MAX_DIMENSION:
        raise ValueError(f"lags= must list from 1 to {checks.MAX_DIMENSION} lags")
