"""Checks on the arguments that forecasts, hindcasts and skill share."""

import math
from collections.abc import Collection, Sequence
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from xr_embed.kernels import Ints
from xr_embed.kernels.prediction.settings import Regressor
from xr_embed.mapping import checks
from xr_embed.mapping.lag_lists import Lags, read_lags
from xr_embed.mapping.record import Record
from xr_embed.mapping.time.axis import Span

ModelChoice: TypeAlias = str | Regressor | Sequence[str | Regressor]
LibraryName = Literal["expanding", "fixed"]
Leads: TypeAlias = Span | Sequence[Span] | NDArray[Any] | xr.DataArray
Limits: TypeAlias = Literal["auto"] | tuple[float | None, float | None] | None

MAX_VALUES = 100_000_000  # forecasts, coefficients or neighbours of one series
MAX_AVERAGE = 10_000
_MAX_LEADS, _MAX_LEAD = 10_000, 1_000_000
_MAX_THETA = 1e6
_FEWEST_IN_WINDOW = 4  # the least that a linear model can be fitted to


def checked_leads(record: Record, lead: Leads) -> Ints:
    given: Any = np.asarray(lead)[()] if isinstance(lead, xr.DataArray | np.ndarray) else lead
    if isinstance(given, str) or not isinstance(given, Collection):
        return np.arange(1, record.count("lead", given, 1, _MAX_LEADS) + 1)
    if not 1 <= len(given) <= _MAX_LEADS:
        raise ValueError(f"lead lists {len(given):,} leads; give from 1 to {_MAX_LEADS:,}")
    return np.unique([record.count("lead", each, 1, _MAX_LEAD) for each in given])


def checked_lags(record: Record, lags: Lags | None, tau: object, d: object) -> list[Any]:
    """Rising numbers, or an array for each place in the series' own lists; empty if left open."""
    if lags is None:
        return []
    if tau is not None or d is not None:
        raise ValueError("lags= says all about the state; leave out tau and d")
    found = read_lags(record, lags, 0)
    return found if isinstance(found, list) else list(np.unique(found).tolist())


def checked_window(record: Record, library: object) -> int | None:
    """The samples in a rolling library, or None for any other kind."""
    if isinstance(library, xr.DataArray) and library.ndim:
        return None
    given: Any = checks.plain(library)
    if isinstance(given, str) and not any(each.isdigit() for each in given):
        checks.choice("library", given, get_args(LibraryName))
        return None
    return record.count("library", given, _FEWEST_IN_WINDOW)


def check_not_the_record(record: Record, library: xr.DataArray, inits: Ints) -> None:
    """Lazy data and other copies are found series by series, and get a status."""
    is_loaded = library.chunks is None and record.data.chunks is None
    if len(inits) > 1 and is_loaded and library.variable.equals(record.data.variable):
        raise ValueError(
            "library is the data itself, so each forecast would look up its own outcome; "
            "leave it out, or cut it off at start"
        )


def checked_limits(limits: Limits) -> tuple[float, float] | None:
    """None stands for "auto"."""
    if limits is None:
        return -math.inf, math.inf
    if isinstance(limits, str):
        checks.choice("limits", limits, ["auto"])
        return None
    if not isinstance(limits, tuple | list) or len(limits) != 2:
        raise TypeError(f"limits={limits!r} must be a pair such as (0, None), or 'auto' or None")
    low, high = (
        default if each is None or each == default else checks.number("limits", each)
        for each, default in zip(limits, (-math.inf, math.inf), strict=True)
    )
    if not low < high:
        raise ValueError(f"limits={limits!r} leaves no room; give the lower limit first")
    return low, high


def checked_theta(
    record: Record, theta: float | xr.DataArray | None
) -> float | xr.DataArray | None:
    if theta is None:
        return None
    if isinstance(theta, xr.DataArray) and (theta.ndim or theta.chunks is not None):
        return record.per_series("theta", theta, 0, int(_MAX_THETA), whole=False)
    return 0.0 if theta == 0 else checks.number("theta", theta, above=0, below=_MAX_THETA)


def checked_k(record: Record, k: int | xr.DataArray | None) -> int | xr.DataArray | None:
    if k is None:
        return None
    most = min(checks.MAX_NEIGHBOURS, MAX_VALUES // (record.axis.size + 1))
    if isinstance(k, xr.DataArray):
        return record.per_series("k", k, 1, most)
    return checks.whole("k", k, 1, most)
