"""Transfer entropy from counts of neighbours (Frenzel and Pompe 2007), tested by surrogates."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.jit import kernel
from xr_embed.kernels.base.pieces import in_pieces
from xr_embed.kernels.base.series import summarise
from xr_embed.kernels.base.signals import Signals
from xr_embed.kernels.coupling.own_past import FEWEST_SAMPLES
from xr_embed.kernels.reconstruction.kraskov import digamma_table
from xr_embed.kernels.search.neighbours import nearest
from xr_embed.kernels.search.states import States
from xr_embed.kernels.seasons.cycles import Cycle
from xr_embed.kernels.significance.surrogates import (
    Null,
    as_low,
    draw_together,
    each_piece,
    p_value,
)

_STRIDE = 32  # vectors; to look at a few too many is quicker than a bisection


def counted_influence(
    known: Floats, driver: Floats, lags: Ints, k: int, surrogates: int, null: Null, run: int | None
) -> tuple[float, float, float]:
    """Return the bits at the best lag, that lag and the p-value.

    `known` is over coordinate and time: the conditions, and last the value that they precede.
    The runs of a pool, each of `run` samples with its gap, keep their likeness in the surrogates.
    """
    nats = _by_lag(known, driver[None], lags, k)[0]
    if np.isnan(nats).all():
        return np.nan, np.nan, np.nan
    best = int(np.nanargmax(nats))
    others = np.empty(surrogates)

    def score(_: Ints, numbers: Ints) -> None:
        drawn = draw_together(driver.reshape(-1, run or len(driver)), numbers, null)
        drawn = drawn.reshape(len(numbers), -1)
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
    nats = conditional_information(vectors.reshape(-1, coordinates + 1, size), k)
    return nats.reshape(len(drivers), len(lags))


def conditional_information(vectors: Floats, k: int) -> Floats:
    """Between the last two coordinates of each row, given the others, in nats.

    `vectors` is over row, coordinate and time. Each coordinate is standardised, in place.
    """
    rows, _, size = vectors.shape
    incomplete = np.isnan(vectors.sum(axis=1, keepdims=True))
    np.copyto(vectors, np.nan, where=incomplete)
    flat = vectors.reshape(-1, size)
    summary = summarise(flat)
    flat -= summary.mean[:, None]
    flat /= np.where(summary.std > 0, summary.std, 1)[:, None]
    counts = summary.valid.reshape(rows, -1)[:, 0]
    enough = counts >= FEWEST_SAMPLES + k
    states = States.delays(Signals(vectors), 1, 1, active=enough)
    radii = nearest(states, k=k, chebyshev=True).distance[:, :, 0, -1]
    digamma, nats = digamma_table(size + k + 1), np.full(rows, np.nan)
    for row in np.flatnonzero(enough):
        complete = np.flatnonzero(~incomplete[row, 0])
        order = complete[np.argsort(vectors[row, 0, complete])]
        columns = vectors[row].take(order, axis=1)
        closer = np.empty((3, len(order)), np.int64)
        work = partial(_count_in_parts, columns, radii[row, order], closer)
        in_pieces(work, len(order), columns.size)
        alone, with_one, with_other = digamma[np.maximum(closer, 1)]
        nats[row] = digamma[k] + np.mean(alone - with_one - with_other)
    return nats


@kernel
def _count_in_parts(columns: Floats, radii: Floats, counts: Ints, start: int, stop: int) -> None:
    """Count the vectors within each one's own radius, itself included.

    The three counts are in the conditions alone, and with each of the last two coordinates. They
    share one pass over the vectors that are near in the first coordinate, by which all are sorted.
    """
    keys, one, other = columns[0], columns[-2], columns[-1]
    distances = np.empty(len(keys))
    for i in range(start, stop):
        radius, low, high = radii[i], i, i + 1
        while low > 0 and keys[i] - keys[low - 1] < radius:
            low = max(low - _STRIDE, 0)
        while high < len(keys) and keys[high] - keys[i] < radius:
            high = min(high + _STRIDE, len(keys))
        first, last, gaps, origin = np.uint64(low), np.uint64(high), keys, keys[i]
        for condition in columns[1:-2]:
            centre = condition[i]
            for j in range(first, last):
                distances[j] = max(abs(gaps[j] - origin), abs(condition[j] - centre))
            gaps, origin = distances, 0.0
        alone = with_one = with_other = 0
        one_centre, other_centre = one[i], other[i]
        for j in range(first, last):
            is_near = abs(gaps[j] - origin) < radius
            alone += is_near
            with_one += is_near & (abs(one[j] - one_centre) < radius)
            with_other += is_near & (abs(other[j] - other_centre) < radius)
        counts[0, i], counts[1, i], counts[2, i] = alone, with_one, with_other
