"""Two numbers that no choice of coordinates changes: Lyapunov exponent, correlation dimension."""

from collections.abc import Hashable, Mapping
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from xr_embed.analyses.declaration import declared
from xr_embed.analyses.keywords import documented
from xr_embed.kernels import Ints
from xr_embed.kernels.reconstruction.verdicts import DEFAULT
from xr_embed.mapping import checks
from xr_embed.mapping.blocks import Array
from xr_embed.mapping.joint import Components
from xr_embed.mapping.metadata import EMBEDDING, THEILER, Output, count_coord, status_output
from xr_embed.mapping.record import PerSeries
from xr_embed.mapping.state_record import StateRecord
from xr_embed.mapping.time.axis import Span, Step
from xr_embed.mapping.weighing import StateDims, Weights

_LAGS_PER_OCTAVE = 16
_MAX_SIZE = 1_000_000
_RATES = {
    "exponent": "largest Lyapunov exponent",
    "lower": "lower bound of the exponent",
    "upper": "upper bound of the exponent",
}
_RANKS = 16
_SPECTRUM = {
    "spectrum": Output("Lyapunov exponent in nats per sample", ("rank",)),
    "kaplan_yorke": Output("Kaplan-Yorke dimension"),
}


@declared("divergence", over=("lag",), headlines=("exponent", "kaplan_yorke", "status"))
@documented()
def lyapunov(
    da: xr.DataArray,
    tau: Span | xr.DataArray | None = None,
    d: int | xr.DataArray | None = None,
    *,
    spectrum: bool = False,
    theiler: Span | xr.DataArray | None = None,
    seed: int = 0,
    state: StateDims | None = None,
    weights: Weights = None,
    components: Components = None,
    pool: Hashable | None = None,
    dim: Hashable | None = None,
    step: Step = None,
) -> xr.Dataset:
    """The largest Lyapunov exponent: the rate at which neighbouring orbits move apart.

    Several smooth maps of one step are learnt from a deterministic series, and their Jacobians
    are multiplied along their own orbits and along the record. The exponent is NaN where these
    rates disagree, and for noise and cycles. Another witness is the divergence curve
    S(lag) = ln median |v[i + lag] - v[j + lag]|, in standard deviations of the series, with v[i]
    a delay vector and v[j] its nearest neighbour.

    Parameters
    ----------
    d : int or DataArray, optional
        The curve's embedding dimension. By default that of `estimate()`, which gives noise none.
        The maps choose their own delays.
    spectrum : bool
        Whether to add the further exponents, as far as they can be told from spurious ones, and
        the Kaplan-Yorke dimension.
    seed : int
        Seeds the maps, and the choice of 5,000 vectors v[i] from a longer series.

    Returns
    -------
    Dataset
        `exponent` in nats per sample, between `lower` and `upper` about nine times in ten; where
        the step is known, `exponent_per_time`, `lower_per_time` and `upper_per_time`;
        `divergence` over `lag`, with its `slope` from `fit_start` to `fit_end`; `status`; and
        the curve's `tau`, `d` and `theiler`. On request, `spectrum` over `rank`, descending, in
        nats per sample and padded with NaN, and `kaplan_yorke`.

    References
    ----------
    Rosenstein, Collins and De Luca (1993), Physica D 65, 117.

    Examples
    --------
    >>> xr_embed.systems.logistic(3000).embed.lyapunov().exponent.round(1).item()
    0.7
    """
    record = StateRecord(
        da, dim, step, state=state, weights=weights, components=components, pool=pool
    )
    lags, seed = _thinning_lags(record.length // 4), checks.seed(seed)
    outputs = {
        **{name: Output(f"{meaning} in nats per sample") for name, meaning in _RATES.items()},
        "slope": Output("slope of the divergence in nats per sample"),
        "fit_start": Output("first lag of the fitted range"),
        "fit_end": Output("last lag of the fitted range"),
        "divergence": Output("log of neighbours' median distance in standard deviations", ("lag",)),
        "status": status_output("why there is no exponent"),
    }
    coords, ranks = record.lag_coords(lags), _RANKS * checks.flag("spectrum", spectrum)
    if ranks:
        outputs |= _SPECTRUM
        coords["rank"] = count_coord("rank", np.arange(1, ranks + 1), "rank of the exponent")
    result = record.map_states(
        partial(_lyapunov, lags=lags, seed=seed, ranks=ranks),
        outputs | EMBEDDING | THEILER,
        coords=coords,
        per_series=_embedding(record, tau, d, theiler),
        parameters={"seed": seed},
    )
    if (known := record.axis.step_length()) is None:
        return result
    record.check_names([f"{name}_per_time" for name in _RATES], keep_time=False)
    length, unit = known
    for name, meaning in _RATES.items():
        rate = Output(
            f"{meaning} in nats per {unit or 'unit of time'}",
            units=f"{unit}-1" if unit.isalpha() else "1",  # UDUNITS has no trading day
            attrs={"per": unit or "unit of time"},
        )
        per_sample = result[name].variable
        per_time = per_sample.copy(data=per_sample.data / length)
        per_time.attrs.update(rate.all_attrs())
        result[f"{name}_per_time"] = per_time
    return result


@declared(
    "correlation_sum",
    over=("radius",),
    headlines=("dimension", "status"),
    summarised=("dimension",),
    shown_at={"extra_dim": 0},
)
@documented()
def correlation_dimension(
    da: xr.DataArray,
    tau: Span | xr.DataArray | None = None,
    d: int | xr.DataArray | None = None,
    *,
    theiler: Span | xr.DataArray | None = None,
    size: int = 12_000,
    seed: int = 0,
    state: StateDims | None = None,
    weights: Weights = None,
    components: Components = None,
    pool: Hashable | None = None,
    dim: Hashable | None = None,
    step: Step = None,
) -> xr.Dataset:
    """The correlation dimension D: the share of pairs of vectors within r grows as r^D.

    The correlation sum C(r) counts pairs that lie more than `theiler` apart in time, by Euclidean
    distance in standard deviations of the series. D is the slope of log C against log r where that
    is steady, and the same in d, d + 1 and d + 2 dimensions; it is NaN without such a range.

    Parameters
    ----------
    d : int or DataArray, optional
        The lowest embedding dimension. By default that of `estimate()`, which gives noise none.
    size : int
        How many vectors to sample from a longer series. The time taken grows as its square.
    seed : int
        Seeds that sample.

    Returns
    -------
    Dataset
        `dimension`; `correlation_sum` over `extra_dim` (0, 1 and 2 more than d) and `radius`,
        fitted from `fit_start` to `fit_end`; `status`; and the
        `tau`, `d` and `theiler` used.

    References
    ----------
    Grassberger and Procaccia (1983), Physica D 9, 189. Theiler (1986), Phys. Rev. A 34, 2427.

    Examples
    --------
    >>> henon = xr_embed.systems.henon(3000).sel(component="x")
    >>> henon.embed.correlation_dimension().dimension.round(1).item()
    1.2
    """
    from xr_embed.kernels.invariants.correlation_dimension import DIMENSIONS, RADII

    record = StateRecord(
        da, dim, step, state=state, weights=weights, components=components, pool=pool
    )
    size, seed = checks.whole("size", size, 100, _MAX_SIZE), checks.seed(seed)
    coords = {
        "extra_dim": count_coord("extra_dim", np.arange(DIMENSIONS), "dimensions beyond d"),
        "radius": count_coord("radius", RADII, "radius in standard deviations"),
    }
    outputs = {
        "dimension": Output("correlation dimension"),
        "fit_start": Output("smallest radius of the fitted range"),
        "fit_end": Output("largest radius of the fitted range"),
        "correlation_sum": Output("share of pairs of vectors within the radius", tuple(coords)),
        "status": status_output("why there is no dimension"),
    }
    return record.map_states(
        partial(_dimension, size=size, seed=seed),
        outputs | EMBEDDING | THEILER,
        coords=coords,
        per_series=_embedding(record, tau, d, theiler),
        parameters={"size": size, "seed": seed},
    )


def _embedding(
    record: StateRecord,
    tau: Span | xr.DataArray | None,
    d: int | xr.DataArray | None,
    theiler: Span | xr.DataArray | None,
) -> dict[str, PerSeries]:
    if d is None:
        record.delays("the search up to d", DEFAULT.max_d)
    return record.embedding(tau, d, theiler)


def _thinning_lags(longest: int) -> Ints:
    """Every lag at first, then fewer: one ladder serves maps and finely sampled flows alike."""
    strides = 1 << np.arange(1, 32)[:, None]
    later = strides * np.arange(_LAGS_PER_OCTAVE, 2 * _LAGS_PER_OCTAVE)
    lags = np.append(np.arange(2 * _LAGS_PER_OCTAVE), later)
    return np.asarray(lags[lags <= longest])


def _lyapunov(*batch: Any, **settings: Any) -> Mapping[str, Array]:
    from xr_embed.kernels.invariants import exponent

    return exponent.lyapunov(*batch, **settings)


def _dimension(*batch: Any, **settings: Any) -> Mapping[str, Array]:
    from xr_embed.kernels.invariants.correlation_dimension import correlation_dimension

    return correlation_dimension(*batch, **settings)
