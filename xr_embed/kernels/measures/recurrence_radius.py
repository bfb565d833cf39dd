"""The radius at which a given share of all pairs of vectors recur, found without listing them.

A sample of the pairs brackets it, and a count of all pairs on a fine ladder across that bracket
finds it. Radii are on the scale of `search.within`.
"""

import numpy as np

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.draws import uniform
from xr_embed.kernels.base.jit import kernel
from xr_embed.kernels.base.series import listed
from xr_embed.kernels.search.states import States
from xr_embed.kernels.search.within import Ladder, count_within

# Pairs in the sample, and steps of the ladder: so many per vector, between these bounds.
_DRAWS_PER_VECTOR, _DRAWS = 4, (256, 1 << 16)
_STEPS_PER_VECTOR, _STEPS = 2, (256, 1 << 13)
_LADDERS, _CLOSE_ENOUGH = 2, 1e-6  # a finer one follows if the rate is off by more than this
_STANDARD_ERRORS = 5  # the bracket's reach. After a miss, its end still has very nearly the rate.
_BEYOND_THE_SAMPLE = 4  # times its greatest distance, for a rate near 1
# Widens the bracket, so that no rung falls on a sampled distance, which many pairs may share.
_MARGIN = 1 + np.pi / 10_000
# Distances below the first share of a large one are 0 but for rounding, as between the turns of a
# cycle, provided that none lies between that and the second.
_ROUNDING, _CLEAR_OF_ROUNDING = 1e-9, 1e-6


def radius_for_rate(states: States, rate: float, chebyshev: bool, whole: Bools) -> Floats:
    """The radius whose rate is nearest to `rate`, which counts each vector's pair with itself.

    In the rows marked `whole`, all distances are whole numbers.
    """
    states = states._replace(theiler=np.zeros_like(states.theiler))
    vectors = states.complete().sum(axis=1)
    wanted = np.maximum(rate * vectors**2 - vectors, 0) / 2
    share = wanted / np.maximum(vectors * (vectors - 1) / 2, 1)
    lowest, highest = _bracket(states, share, vectors, chebyshev)
    radius, rows = np.empty(len(vectors)), np.arange(len(vectors))
    for _ in range(_LADDERS):
        steps = np.clip(_STEPS_PER_VECTOR * vectors[rows], *_STEPS)
        ladder, part = Ladder.spanning(lowest, highest, steps), states.take(rows)
        counts = count_within(part, part.complete(), ladder, chebyshev=chebyshev)[:, 0]
        misses = np.abs(counts - wanted[rows, None])
        best = misses.argmin(axis=1)
        # The middle of the rungs with the best count is furthest from any distance.
        as_good = np.sum(counts == counts[np.arange(len(rows)), best, None], axis=1)
        radius[rows] = ladder.radius((best + np.minimum(best + as_good - 1, ladder.steps)) // 2)

        # The step in which the count passes the wanted one may hide a better radius.
        past = np.minimum(np.sum(counts < wanted[rows, None], axis=1), ladder.steps)
        lowest, highest = ladder.radius(np.maximum(past - 1, 0)), ladder.radius(past)
        again = 2 * misses.min(axis=1) > _CLOSE_ENOUGH * vectors[rows] ** 2
        again &= highest - lowest > whole[rows]
        rows, lowest, highest = rows[again], lowest[again], highest[again]
        if not len(rows):
            break
    return np.where(whole, np.ceil(radius) - 0.5, radius)  # halfway between two distances


def _bracket(
    states: States, share: Floats, vectors: Ints, chebyshev: bool
) -> tuple[Floats, Floats]:
    """Two radii between which lies the quantile `share` of the distances."""
    draws = np.clip(_DRAWS_PER_VECTOR * vectors, *_DRAWS)
    sample = np.full((len(draws), draws.max(initial=1)), np.inf)
    _sample_distances(states, listed(states.complete()), vectors, draws, chebyshev, sample)
    sample.sort(axis=1)

    def ranked(rank: Floats | Ints) -> Floats:
        return sample[np.arange(len(draws)), np.clip(rank, 0, draws - 1).astype(np.int64)]

    middle = share * draws
    reach = _STANDARD_ERRORS * (np.sqrt(middle * (1 - share)) + 1)
    power, large, upper = 1 if chebyshev else 2, ranked(3 * draws // 4), ranked(middle + reach)
    # Where nearly all vectors are equal, the sample may hold nothing but zeros.
    large = np.where((large > 0) & (large < np.inf), large, states.signals().spread ** power)
    floor, clear = _ROUNDING**power * large, _CLEAR_OF_ROUNDING**power * large
    all_scales = ((floor[:, None] < sample) & (sample < clear[:, None])).any(axis=1) & (upper > 0)
    floor = np.where(all_scales, _ROUNDING**power * upper, floor)
    lowest = np.maximum(np.where(middle > reach, ranked(middle - reach), 0), floor)
    highest = np.maximum(upper, floor) * np.where(middle + reach < draws, 1, _BEYOND_THE_SAMPLE)
    usable = (floor > 0) & (vectors > 1)
    return np.where(usable, lowest / _MARGIN, 1.0), np.where(usable, highest * _MARGIN, 1.0)


@kernel
def _sample_distances(
    states: States, times: Ints, vectors: Ints, draws: Ints, chebyshev: bool, sample: Floats
) -> None:
    """`times` lists each row's vectors. The draws depend on nothing but how many there are."""
    for row in range(len(times)):
        series, count = states.values[row], vectors[row]
        for draw in range(draws[row] if count > 1 else 0):
            first, other = int(uniform(0, draw) * count), int(uniform(1, draw) * (count - 1))
            i, j = times[row, first], times[row, other + (other >= first)]
            distance = 0.0
            for c in range(states.d[row] * states.variables):
                offset = states.offsets[row, c]
                gap = abs(series[np.uint64(i + offset)] - series[np.uint64(j + offset)])
                distance = max(distance, gap) if chebyshev else distance + gap * gap
            sample[row, draw] = distance
