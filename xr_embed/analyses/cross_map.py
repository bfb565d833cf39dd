"""Convergent cross-mapping between two arrays."""

from collections.abc import Hashable, Iterable
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from xr_embed.analyses.cycles import CycleChoice
from xr_embed.analyses.declaration import declared
from xr_embed.analyses.keywords import documented
from xr_embed.analyses.surrogates import MAX_SURROGATES, Kind, null_hypothesis, surrogates
from xr_embed.analyses.transfer_entropy import OUTPUTS, chance_of_driving
from xr_embed.kernels import Floats, Ints
from xr_embed.mapping import checks
from xr_embed.mapping.blocks import Array
from xr_embed.mapping.joint import Components
from xr_embed.mapping.metadata import EMBEDDING, THEILER, Output, count_coord, status_output
from xr_embed.mapping.partner import other_attrs
from xr_embed.mapping.state_record import StateRecord
from xr_embed.mapping.time.axis import Span, Step
from xr_embed.mapping.weighing import StateDims, Weights

if TYPE_CHECKING:
    from xr_embed.kernels.coupling.recovery import Targets

_MAX_SAMPLES = 1_000
_MAX_SIZES = 1_000
_MAX_LAGS = 1_000

_OUTPUTS = {
    "corr": Output("correlation of the cross-mapped estimates", ("library_size",)),
    "n": Output("vectors in the full library", dtype=np.int32),
    **EMBEDDING,
    **THEILER,
    "status": status_output("why there is no correlation"),
}
_TEST = {"p_skill": Output("chance of such skill with surrogates of the other")}


@declared(
    "corr",
    over=("library_size",),
    headlines=("corr", "p_value", "status"),
    shown_at={"library_size": -1},
)
@documented(surrogates)
def cross_map(
    da: xr.DataArray,
    other: xr.DataArray,
    *,
    tau: Span | xr.DataArray | None = None,
    d: int | xr.DataArray | None = None,
    library_sizes: int | Iterable[int] | None = None,
    seed: int = 0,
    samples: int = 10,
    lag: Span | Iterable[Span] | None = None,
    theiler: Span | xr.DataArray | None = None,
    surrogates: int = 0,
    kind: Kind = "auto",
    cycle: CycleChoice = "auto",
    state: StateDims | None = None,
    weights: Weights = None,
    components: Components = None,
    dim: Hashable | None = None,
    step: Step = None,
) -> xr.Dataset:
    """How well this array's delay vectors recover `other`: evidence that `other` drives it.

    The estimate of other[t + lag] is its mean over the library vectors nearest to
    (x[t], x[t - tau], ...), one more than there are coordinates, weighted by
    exp(-distance / nearest distance). A driver leaves its trace in what it drives, so the
    estimates' correlation with it grows with the library.

    Parameters
    ----------
    other : DataArray
        The supposed driver. It pairs with this array by time stamp, and broadcasts against it in
        the other dimensions.
    tau : int, duration or DataArray, optional
        The delay. By default that of `delay()`, but at most a twentieth of the series.
    d : int or DataArray, optional
        The embedding dimension. By default the lowest, from 2 to 8 coordinates, whose full library
        recovers `other` within 0.01 of the best.
    library_sizes : int or sequence of int, optional
        By default 20, 50, 100, 200 and so on, and last the length of the record. A size beyond
        the number of usable vectors takes them all.
    seed : int
        Seeds the libraries and the surrogates.
    samples : int
        How many random libraries of each size to average over.
    lag : int, duration or sequence of them, optional
        A negative lag recovers the past of `other`, where a cause shows best. A sequence adds a
        dimension `lag`. By default `corr` is for lag 0, and the test searches the lags up to 0.
    theiler : int, duration or DataArray, optional
        Neighbours must be further apart in time than this. The default is that of `fnn`, or 0
        for a series that decorrelates within one sample.
    surrogates : int
        How many surrogates of `other` to test the full library's correlation against, which gives
        `p_skill`. Skill alone does not tell the direction, so `p_value` is the larger of that and
        the p-value of `transfer_entropy`.
    cycle : {"auto", "annual", "daily", "both", "none"}, int or None
        The cycle that the surrogates keep, as in `anomalies`, and that the test of direction
        allows for, as in `transfer_entropy`. With "none" that test takes the series as they are.
    dim : hashable, optional
        The time dimension. Found by default.
    step : duration, number or "index", optional
        The sampling step of both arrays. Inferred by default.

    Returns
    -------
    Dataset
        `corr` over `library_size`, the number `n` of usable vectors, `status`, and the `tau`,
        `d` and `theiler` used; with surrogates, also `p_skill` and `p_value`.

    References
    ----------
    Sugihara, May, Ye, Hsieh, Deyle, Fogarty and Munch (2012), Science 338, 496.

    Examples
    --------
    >>> y = xr_embed.systems.lorenz(3200).sel(component="y")
    >>> x.embed.cross_map(y, library_sizes=[20, 3200]).corr.round(1).values
    array([0.9, 1. ])
    """
    from xr_embed.kernels.coupling.cross_map import Resampling

    record = StateRecord(da, dim, step, state=state, weights=weights, components=components)
    sizes = _library_sizes(library_sizes, record.axis.size)
    samples = checks.whole("samples", samples, 1, _MAX_SAMPLES)
    surrogates = checks.whole("surrogates", surrogates, 0, MAX_SURROGATES)
    if not surrogates:
        checks.unused("kind", kind, "auto", "some surrogates=")
        checks.unused("cycle", cycle, "auto", "some surrogates=")
    null, parameters = null_hypothesis(record, kind, seed, cycle)
    resampling = Resampling(sizes, samples, surrogates, null, searches_lags=lag is None)
    per_series = record.embedding(tau, d, theiler)
    coords = {"library_size": count_coord("library_size", sizes, "vectors in the library, at most")}

    def at_lag(count: int) -> xr.Dataset:
        partner = record.partner(other, step, count, _prepare)
        stated = {"lag": count, "samples": samples, "surrogates": surrogates, **parameters}
        result = record.map_states(
            partial(_cross_map, resampling=resampling),
            _OUTPUTS | (_TEST if surrogates else {}),
            coords=coords,
            per_series=per_series,
            partner=partner,
            parameters=stated | other_attrs(da, other, partner),
            weight=max(samples / 10, 1),
        )
        if surrogates:
            direction = chance_of_driving(record, other, step, cycle, -count)
            result["p_value"] = _larger(result["p_skill"], direction)
            result["p_value"].attrs |= OUTPUTS["p_value"].all_attrs()
        return result

    lag = checks.plain(lag)
    if isinstance(lag, str) or not isinstance(lag, Iterable):
        return at_lag(0 if lag is None else record.count("lag", lag, -checks.MAX_SAMPLES))
    lags = _lags(record, lag)
    labels = record.lag_coords(lags)
    record.check_names(labels, [other] if isinstance(other, xr.DataArray) else [], keep_time=False)
    return _along_lag([at_lag(count) for count in lags.tolist()], labels)


def _larger(skill: xr.DataArray, direction: xr.Variable) -> xr.Variable:
    """Both tests must pass. A record too short to tell the direction gives no evidence of one."""
    own = skill.variable
    direction = direction.fillna(1).set_dims(dict(own.sizes))
    if own.chunks is not None:
        direction = direction.chunk(own.chunksizes)
    return own.copy(data=np.maximum(own.data, direction.data))


def _lags(record: StateRecord, given: Iterable[Span]) -> Ints:
    listed = list(islice(given, _MAX_LAGS + 1))
    if not 0 < len(listed) <= _MAX_LAGS:
        raise ValueError(
            f"lag lists too {'many' if listed else 'few'} lags; give from 1 to {_MAX_LAGS:,}"
        )
    return np.array(
        [*dict.fromkeys(record.count("lag", each, -checks.MAX_SAMPLES) for each in listed)]
    )


def _along_lag(results: list[xr.Dataset], labels: dict[Hashable, xr.Variable]) -> xr.Dataset:
    joined = xr.concat(
        results, "lag", data_vars="all", coords="minimal", compat="override", join="override"
    )
    for each in (joined, *joined.data_vars.values()):
        del each.attrs["lag"]
    return joined.assign_coords(labels).transpose(..., "lag", "library_size")


def _library_sizes(given: int | Iterable[int] | None, length: int) -> Ints:
    if given is None:
        ladder = np.outer(10 ** np.arange(9), [20, 50, 100]).ravel()
        return np.append(ladder[ladder < length], max(length, 1))
    listed = np.atleast_1d(np.asarray(given, object))
    if listed.ndim > 1 or not 0 < len(listed) <= _MAX_SIZES:
        raise ValueError(
            f"library_sizes has the shape {listed.shape}; give from 1 to {_MAX_SIZES:,} sizes"
        )
    return np.array([*dict.fromkeys(checks.whole("library_sizes", size, 2) for size in listed)])


def _prepare(values: Floats) -> "Targets":
    from xr_embed.kernels.coupling.recovery import prepare

    return prepare(values)


def _cross_map(*batch: Any, **settings: Any) -> dict[str, Array]:
    from xr_embed.kernels.coupling.cross_map import cross_map

    return cross_map(*batch, **settings)
