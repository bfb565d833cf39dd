"""Transfer entropy from counts of neighbours (Frenzel and Pompe 2007), tested by surrogates."""

from collections.abc import Sequence

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.jit import kernel
from xr_embed.kernels.base.series import standardise, summarise
from xr_embed.kernels.base.signals import Signals
from xr_embed.kernels.coupling.own_past import FEWEST_SAMPLES
from xr_embed.kernels.dynamics.surrogates import Null, as_low, draw, each_piece, p_value
from xr_embed.kernels.reconstruction.kraskov import digamma_table
from xr_embed.kernels.search.neighbours import nearest
from xr_embed.kernels.search.states import States
from xr_embed.kernels.seasons.cycles import Cycle


def counted_influence(
    known: Floats, driver: Floats, lags: Ints, k: int, surrogates: int, null: Null
) -> tuple[float, float, float]:
    """Return the bits at the best lag, that lag and the p-value.

    `known` is over coordinate and time: the conditions, and last the value that they precede.
    """
    nats = _by_lag(known, driver[None], lags, k)[0]
    if np.isnan(nats).all():
        return np.nan, np.nan, np.nan
    best = int(np.nanargmax(nats))
    others = np.empty(surrogates)

    def score(_: Ints, numbers: Ints) -> None:
        drawn = draw(np.tile(driver, (len(numbers), 1)), numbers, Null("iaaft", null.seed))
        drawn = _with_values_in_season(drawn, driver, null.cycles)
        others[numbers] = np.fmax.reduce(_by_lag(known, drawn, lags, k), axis=1)

    each_piece(1, len(lags) * known.size, surrogates, score)
    chance = p_value(nats[best], as_low(-others, -nats[best]).sum(), surrogates)
    return nats[best] / np.log(2), lags[best], float(chance) if surrogates else np.nan


def _with_values_in_season(drawn: Floats, driver: Floats, cycles: Sequence[Cycle]) -> Floats:
    """Give each twelfth of the cycle its own values back. Those of dry days tell the season."""
    for part in np.unique(cycles[-1].parts) if cycles else ():
        times = np.flatnonzero(cycles[-1].parts == part)
        order = times[np.argsort(drawn[:, times], axis=1, kind="stable")]
        np.put_along_axis(drawn, order, np.sort(driver[times]), axis=1)
    return drawn


def _by_lag(known: Floats, drivers: Floats, lags: Ints, k: int) -> Floats:
    """Nats, by driver and lag."""
    coordinates, size = known.shape
    vectors = np.full((len(drivers), len(lags), coordinates + 1, size), np.nan)
    vectors[:, :, :-1] = known
    for place, lag in enumerate(lags):
        vectors[:, place, -1, lag:] = drivers[:, : max(size - lag, 0)]
    return conditional_information(vectors.reshape(-1, coordinates + 1, size), k).reshape(
        len(drivers), -1
    )


def conditional_information(vectors: Floats, k: int) -> Floats:
    """Between the last two coordinates of each row, given the others, in nats.

    `vectors` is over row, coordinate and time. Each coordinate is standardised.
    """
    complete = ~np.isnan(vectors.sum(axis=1))
    size = vectors.shape[2]
    flat = np.where(complete[:, None], vectors, np.nan).reshape(-1, size)
    z = np.nan_to_num(standardise(flat, summarise(flat))).reshape(vectors.shape)
    z = np.where(complete[:, None], z, np.nan)
    counts = complete.sum(axis=1)
    enough = counts >= FEWEST_SAMPLES + k
    states = States.delays(Signals(z), 1, 1, active=enough)
    radii = nearest(states, k=k, chebyshev=True).distance[:, :, 0, -1]
    digamma, nats = digamma_table(size + k + 1), np.full(len(z), np.nan)
    for row in np.flatnonzero(enough):
        order = np.argsort(z[row, 0])[: counts[row]]
        closer = _closer(z[row].take(order, axis=1), radii[row, order])
        alone, with_one, with_other = digamma[closer]
        nats[row] = digamma[k] + np.mean(alone - with_one - with_other)
    return nats


@kernel
def _closer(z: Floats, radii: Floats) -> Ints:
    """Count the vectors within each one's own radius, itself included.

    The three counts are in the conditions alone, and with each of the last two coordinates. They
    share one pass over the vectors that are near in the first coordinate, by which `z` is sorted.
    """
    keys, one, other = z[0], z[-2], z[-1]
    counts, distances = np.empty((3, len(keys)), np.int64), np.empty(len(keys))
    for i in range(len(keys)):
        radius, ends = radii[i], [0, 0]
        for side in range(2):  # bisect for the first key that is not too low, and then too high
            low, high = 0, len(keys)
            while low < high:
                middle = (low + high) // 2
                gap = keys[np.uint64(middle)] - keys[i]
                beyond = gap >= radius if side else gap > -radius
                low, high = (low, middle) if beyond else (middle + 1, high)
            ends[side] = low
        start, stop = np.uint64(ends[0]), np.uint64(max(ends))
        for j in range(start, stop):
            distances[j] = 0.0
        for condition in z[1:-2]:
            centre = condition[i]
            for j in range(start, stop):
                distances[j] = max(distances[j], abs(condition[j] - centre))
        alone = with_one = with_other = 0
        for j in range(start, stop):
            is_near = distances[j] < radius
            alone += is_near
            with_one += is_near & (abs(one[j] - one[i]) < radius)
            with_other += is_near & (abs(other[j] - other[i]) < radius)
        counts[0, i], counts[1, i], counts[2, i] = (
            max(alone, 1),
            max(with_one, 1),
            max(with_other, 1),
        )
    return counts
