"""Curves over the embedding dimension: false nearest neighbours and Cao's method."""

from collections.abc import Hashable
from functools import partial
from typing import Any, Literal, get_args

import xarray as xr

from xr_embed.analyses.declaration import declared
from xr_embed.analyses.keywords import documented
from xr_embed.kernels import Floats
from xr_embed.mapping import checks
from xr_embed.mapping.joint import Components
from xr_embed.mapping.metadata import EMBEDDING, THEILER, Output, dimension_coords
from xr_embed.mapping.state_record import StateFunction, StateRecord
from xr_embed.mapping.time.axis import Span, Step
from xr_embed.mapping.weighing import StateDims, Weights
from xr_embed.mapping.wild import counted_in_attrs

Metric = Literal["euclidean", "chebyshev"]

_FALSE_FRACTION = Output("fraction of false nearest neighbours", ("dim",))
_USED = {"tau": EMBEDDING["tau"], **THEILER}


@declared("fnn", over=("dim",))
@documented()
def fnn(
    da: xr.DataArray,
    tau: Span | xr.DataArray | None = None,
    max_d: int = 10,
    *,
    rtol: float = 15,
    atol: float = 2,
    theiler: Span | xr.DataArray | None = None,
    metric: Metric = "euclidean",
    same_points: bool = False,
    state: StateDims | None = None,
    weights: Weights = None,
    components: Components = None,
    pool: Hashable | None = None,
    dim: Hashable | None = None,
    step: Step = None,
) -> xr.DataArray:
    """The fraction of false nearest neighbours in dimensions 1 to `max_d`.

    With R the Euclidean distance to a vector's nearest neighbour, D their gap in the next
    coordinate and s the series' standard deviation, the neighbour is false if
    D > rtol max(R, floor) or hypot(R, D) > atol s. The floor is half the series' resolution, and
    at least 1e-6 s. In a joint state D spans all variables, and s is the standard deviation along
    the longest axis.

    Parameters
    ----------
    rtol : float
        The tolerance of the first test.
    atol : float
        The tolerance of the second test.
    metric : {"euclidean", "chebyshev"}
        The distance that picks the neighbour.
    same_points : bool
        Score all dimensions on the vectors that the highest one has.

    Returns
    -------
    DataArray
        `fnn` over `dim`, from 0 to 1. NaN where fewer than ten vectors have a neighbour. The
        coordinates `tau_used` and `theiler_used` hold each series' settings.

    References
    ----------
    Kennel, Brown and Abarbanel (1992), Phys. Rev. A 45, 3403.

    Examples
    --------
    >>> x.embed.fnn(max_d=4).round(2).values
    array([0.97, 0.04, 0.  , 0.  ])
    """
    record = StateRecord(
        da, dim, step, state=state, weights=weights, components=components, pool=pool
    )
    settings = _search(record, max_d, metric, same_points) | _tolerances(rtol, atol)
    return _map(record, _fnn, {"fnn": _FALSE_FRACTION}, tau, theiler, settings)["fnn"]


@declared("fnn", over=("dim",))
@documented(fnn)
def sampled_fnn(
    da: xr.DataArray,
    tau: Span | xr.DataArray | None = None,
    max_d: int = 10,
    *,
    size: int = 5000,
    seed: int = 0,
    rtol: float = 15,
    atol: float = 2,
    theiler: Span | xr.DataArray | None = None,
    metric: Metric = "euclidean",
    same_points: bool = False,
    state: StateDims | None = None,
    weights: Weights = None,
    components: Components = None,
    pool: Hashable | None = None,
    dim: Hashable | None = None,
    step: Step = None,
) -> xr.Dataset:
    """`fnn` on a random sample of the vectors, for very long noisy series.

    Each sampled vector still gets its exact neighbour among all vectors. For a fraction f of n
    sampled vectors out of N, the standard error is sqrt(f (1 - f) (1 - n / N) / (n - 1)).

    Parameters
    ----------
    size : int
        How many vectors to sample from each series.
    seed : int
        Seeds the sample.

    Returns
    -------
    Dataset
        `fnn` and `standard_error` over `dim`, with `tau_used` and `theiler_used` as in `fnn`.

    Examples
    --------
    >>> x.embed.sampled_fnn(max_d=2, size=500).standard_error.round(2).values
    array([0.01, 0.01])
    """
    record = StateRecord(
        da, dim, step, state=state, weights=weights, components=components, pool=pool
    )
    settings = _search(record, max_d, metric, same_points) | _tolerances(rtol, atol)
    settings |= {"size": checks.whole("size", size, 10), "seed": checks.seed(seed)}
    error = Output("standard error of the false fraction", ("dim",))
    outputs = {"fnn": _FALSE_FRACTION, "standard_error": error}
    return _map(record, _fnn, outputs, tau, theiler, settings)


@declared("e1", "e2", over=("dim",), headlines=("e1", "e2"))
@documented(fnn)
def cao(
    da: xr.DataArray,
    tau: Span | xr.DataArray | None = None,
    max_d: int = 10,
    *,
    theiler: Span | xr.DataArray | None = None,
    metric: Metric = "chebyshev",
    same_points: bool = False,
    state: StateDims | None = None,
    weights: Weights = None,
    components: Components = None,
    pool: Hashable | None = None,
    dim: Hashable | None = None,
    step: Step = None,
) -> xr.Dataset:
    """Cao's statistics in dimensions 1 to `max_d`.

    E(d) is the mean ratio of a nearest neighbour's distance in d + 1 coordinates to that in d,
    and E*(d) the mean gap in coordinate d + 1. Then e1 = E(d + 1) / E(d) levels off near 1 once
    the attractor has unfolded, and e2 = E*(d + 1) / E*(d) stays at 1 for independent noise.
    A neighbour at distance 0 is left out of E and kept in E*.

    Parameters
    ----------
    metric : {"chebyshev", "euclidean"}
        The distance between vectors.

    Returns
    -------
    Dataset
        `e1` and `e2` over `dim`, NaN where fewer than ten vectors have a neighbour, with `tau_used`
        and `theiler_used` as in `fnn`.

    References
    ----------
    Cao (1997), Physica D 110, 43.

    Examples
    --------
    >>> x.embed.cao(max_d=4).e1.round(1).values
    array([0. , 0.4, 0.9, 0.9])
    """
    record = StateRecord(
        da, dim, step, state=state, weights=weights, components=components, pool=pool
    )
    outputs = {"e1": Output("Cao's E1", ("dim",)), "e2": Output("Cao's E2", ("dim",))}
    return _map(record, _cao, outputs, tau, theiler, _search(record, max_d, metric, same_points))


def _search(record: StateRecord, max_d: int, metric: Metric, same_points: bool) -> dict[str, Any]:
    checks.choice("metric", metric, get_args(Metric))
    return {
        "max_d": record.delays("max_d", max_d),
        "metric": metric,
        "same_points": checks.flag("same_points", same_points),
    }


def _tolerances(rtol: float, atol: float) -> dict[str, Any]:
    return {
        "rtol": checks.number("rtol", rtol, above=0),
        "atol": checks.number("atol", atol, above=0),
    }


def _map(
    record: StateRecord,
    function: StateFunction,
    outputs: dict[str, Output],
    tau: Span | xr.DataArray | None,
    theiler: Span | xr.DataArray | None,
    settings: dict[str, Any],
) -> xr.Dataset:
    # The result is its curves, so the settings are coordinates. One named "tau" would not merge
    # with the result of `delay`.
    used = {name: f"{name}_used" for name in _USED}
    record.check_names(used.values(), keep_time=False)
    result = record.map_states(
        partial(function, **settings),
        outputs | _USED,
        coords=dimension_coords(settings["max_d"]),
        per_series=record.delay_and_window(tau, theiler),
        parameters=settings,
    )
    result = counted_in_attrs(result).rename_vars(used)
    return result.set_coords([name for name in result.data_vars if name not in outputs])


def _fnn(*batch: Any, **settings: Any) -> dict[str, Floats]:
    from xr_embed.kernels.reconstruction import curves

    return curves.fnn(*batch, **settings)


def _cao(*batch: Any, **settings: Any) -> dict[str, Floats]:
    from xr_embed.kernels.reconstruction import curves

    return curves.cao(*batch, **settings)
