"""How many pairs of delay vectors lie within each of a ladder of radii."""

import numpy as np
from numpy.typing import NDArray

from xr_embed.kernels import Ints
from xr_embed.kernels.base.jit import helper, kernel
from xr_embed.kernels.base.pieces import in_pieces
from xr_embed.kernels.base.series import listed, sample_of
from xr_embed.kernels.search.states import States

DIMENSIONS = 3
# Squared radii are powers of two, so that a squared distance's binary exponent is its bin.
_LOWEST, _HIGHEST = -28, 8
RADII = np.sqrt(2.0 ** np.arange(_LOWEST, _HIGHEST + 1))

_BIAS, _MANTISSA_BITS = 1023, 52
_TABLES = 8  # used in turn, so that no increment waits for the one before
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


@helper
def _tally(table: Ints, places: NDArray[np.uint32], size: int) -> None:
    """Several at a time, since the loop around a single increment would cost as much again."""
    whole = size // _TABLES * _TABLES
    for j in range(0, whole, _TABLES):
        for offset in range(_TABLES):
            table[places[np.uint64(j + offset)]] += 1
    for j in range(whole, size):
        table[places[np.uint64(j)]] += 1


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
                for m in range(DIMENSIONS):
                    used = lowest + m * variables
                    for c in range(used - variables if m else 0, used):
                        own, others = vectors[c, i], vectors[c, first : first + size]
                        for j in range(size):
                            squares[j] += (others[j] - own) ** 2
                    for j in range(size):
                        place = (bits[j] >> _MANTISSA_BITS) - (_BIAS + _LOWEST - 1)
                        place = min(max(np.int32(place), np.int32(0)), np.int32(bins - 1))
                        places[j] = np.int32(place) * _TABLES + (j & (_TABLES - 1))
                    _tally(tables[m], places, size)
        for m in range(DIMENSIONS):
            for place in range(bins * _TABLES):
                counts[row, part, m, place // _TABLES] += tables[m, place]
