"""How many pairs of delay vectors lie within each of a ladder of radii."""

import numpy as np

from xr_embed.kernels import Ints
from xr_embed.kernels.base.jit import kernel
from xr_embed.kernels.base.pieces import in_pieces
from xr_embed.kernels.base.series import listed, sample_of
from xr_embed.kernels.search.states import States

DIMENSIONS = 3
# Squared radii are powers of two, so that a squared distance's binary exponent is its bin.
_LOWEST, _HIGHEST = -28, 8
RADII = np.sqrt(2.0 ** np.arange(_LOWEST, _HIGHEST + 1))

_BIAS, _MANTISSA_BITS = 1023, 52
_TABLES = 4  # used in turn, so that no increment waits for the one before
_STRIP = 512  # vectors that stay in the fastest cache
_STEPS_TO_BIN = 20
_PAIRS_PER_PART = 20_000_000  # a long series comes in parts, to share among threads


def count_pairs(states: States, most: int, seed: int) -> Ints:
    """Count among at most `most` vectors, by series, dimension from `d` up, and radius.

    All dimensions use the same vectors. One more count, after the radii, is that of all pairs.
    """
    chosen = sample_of(states.complete(spare=DIMENSIONS - 1), most, seed)
    samples, sizes = listed(chosen), chosen.sum(axis=1)
    longest = samples.shape[1]
    parts = 1 + longest**2 // _PAIRS_PER_PART
    counts = np.zeros((len(sizes), parts, DIMENSIONS, len(RADII) + 1), np.int64)

    def work(start: int, stop: int) -> None:
        _count(states, samples, sizes, counts, start, stop)

    steps_per_pair = _STEPS_TO_BIN + states.offsets.shape[1]
    in_pieces(work, len(sizes) * parts, longest**2 / parts * steps_per_pair)
    return np.asarray(counts.sum(axis=1).cumsum(axis=2))


@kernel
def _count(states: States, samples: Ints, sizes: Ints, counts: Ints, start: int, stop: int) -> None:
    """Fill `counts[row, part, dimension, bin]`. The parts take the vectors in turn."""
    z, offsets, d, theiler = states.values, states.offsets, states.d, states.theiler
    variables = states.variables
    parts, bins = counts.shape[1], counts.shape[3]
    squares, places = np.empty(_STRIP), np.empty(_STRIP, np.uint32)
    bits = squares.view(np.int64)
    tables = np.empty((DIMENSIONS, bins * _TABLES), np.int64)
    for item in range(start, stop):
        row, part = divmod(item, parts)
        times = samples[row, : sizes[row]]
        lowest = d[row] * variables
        vectors = np.empty((lowest + (DIMENSIONS - 1) * variables, len(times)))
        for c in range(len(vectors)):
            for i, time in enumerate(times):
                vectors[c, i] = z[row, time + offsets[row, c]]
        tables[:] = 0
        allowed = 0
        for i in range(part, len(times), parts):
            while allowed < len(times) and times[allowed] <= times[i] + theiler[row]:
                allowed += 1
            for first in range(allowed, len(times), _STRIP):
                size = min(_STRIP, len(times) - first)
                squares[:size] = 0.0
                m, due = 0, lowest - 1  # the next dimension, and the coordinate that completes it
                for c in range(len(vectors)):
                    own, others = vectors[c, i], vectors[c, first : first + size]
                    for j in range(size):
                        squares[j] += (others[j] - own) ** 2
                    if c < due:
                        continue
                    for j in range(size):
                        place = (bits[j] >> _MANTISSA_BITS) - (_BIAS + _LOWEST - 1)
                        places[j] = min(max(place, 0), bins - 1) * _TABLES + (j & (_TABLES - 1))
                    table = tables[m]
                    for j in range(size):
                        table[places[j]] += 1
                    m, due = m + 1, due + variables
        for m in range(DIMENSIONS):
            for place in range(bins * _TABLES):
                counts[row, part, m, place // _TABLES] += tables[m, place]
