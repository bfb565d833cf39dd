"""How nearest neighbours move apart when one more delay is added."""

from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Bools, Floats, Ints, Samples
from xr_embed.kernels.base.jit import helper, kernel
from xr_embed.kernels.base.series import FINEST
from xr_embed.kernels.base.signals import Signals
from xr_embed.kernels.search.neighbours import nearest
from xr_embed.kernels.search.request import Neighbours
from xr_embed.kernels.search.states import States

FEWEST_VECTORS = 10


class FalseNeighbours(NamedTuple):
    """Indexed by series and dimension."""

    fraction: Floats
    vectors: Floats  # how many were scored
    error: Floats  # the spread of the next delay given the vector, in standard deviations


def extensible_neighbours(
    states: States,
    max_d: int,
    *,
    chebyshev: bool = False,
    same_points: bool = False,
    queries: Bools | None = None,
) -> Neighbours:
    """Nearest neighbours in dimensions 1 to `max_d`, among vectors that have a next delay.

    `states` look ahead, have d = 1, and list at least `max_d` spare delays.
    """
    library = states.complete(spare=max_d) if same_points else None
    if library is not None:
        queries = library if queries is None else library & queries
    return nearest(
        states, dimensions=max_d, spare=1, library=library, queries=queries, chebyshev=chebyshev
    )


def false_neighbours(
    signals: Signals, states: States, found: Neighbours, rtol: float, atol: float
) -> FalseNeighbours:
    """Apply both tests of Kennel, Brown and Abarbanel (1992)."""
    floor = np.maximum(signals.resolution / 2, FINEST * signals.width)
    far = atol * signals.width
    false, vectors, squares = _count_false(states, found.sample, floor, float(rtol), far)
    error = np.sqrt(_mean(squares, vectors) / 2) / signals.spread[:, None]
    return FalseNeighbours(_mean(false, vectors), vectors, error)


def standard_error(fraction: Floats, scored: Floats, sampled: int, valid: Ints) -> Floats:
    """Of a false fraction, when queries were drawn from the valid samples without replacement."""
    unsampled = 1 - np.minimum(sampled / valid, 1)
    return np.asarray(np.sqrt(fraction * (1 - fraction) * unsampled / (scored - 1)))


def cao_ratios(states: States, found: Neighbours, chebyshev: bool) -> tuple[Floats, Floats]:
    """E1 and E2 of Cao (1997), in one dimension fewer than was searched."""
    ratios, apart, gaps, vectors = _sum_growth(states, found, chebyshev)
    e = np.where(vectors >= FEWEST_VECTORS, ratios / apart, np.nan)
    e_star = _mean(gaps, vectors)
    e2 = e_star[:, 1:] / np.where(e_star > 0, e_star, np.nan)[:, :-1]
    return e[:, 1:] / e[:, :-1], e2


def _mean(total: Floats, vectors: Floats) -> Floats:
    return np.where(vectors >= FEWEST_VECTORS, total / np.maximum(vectors, 1), np.nan)


@helper
def _gap(values: Floats, offsets: Ints, row: int, i: int, j: int, c: int) -> float:
    """Between vectors i and j, in coordinate c."""
    offset = offsets[row, np.uint64(c)]
    return float(abs(values[row, np.uint64(i + offset)] - values[row, np.uint64(j + offset)]))


@kernel
def _count_false(
    states: States, neighbour: Samples, floor: Floats, rtol: float, far: Floats
) -> Floats:
    """By row and dimension: the false neighbours, all neighbours, and their squared jumps."""
    values, offsets, variables = states.values, states.offsets, states.variables
    rows, size, dimensions, _ = neighbour.shape
    sums = np.zeros((3, rows, dimensions))
    for row in range(rows):
        for i in range(size):
            for m in range(dimensions):
                j, used = neighbour[row, i, m, 0], (m + 1) * variables
                if j < 0:
                    break
                near = jump = 0.0  # squared and Euclidean, whichever metric found the neighbour
                for c in range(used):
                    near += _gap(values, offsets, row, i, j, c) ** 2
                for c in range(used, used + variables):
                    jump += _gap(values, offsets, row, i, j, c) ** 2
                leaps = np.sqrt(jump) > rtol * max(np.sqrt(near), floor[row])  # equation 4
                sums[0, row, m] += leaps | (near + jump > far[row] ** 2)  # equation 5
                sums[1, row, m] += 1
                sums[2, row, m] += jump
    return sums


@kernel
def _sum_growth(states: States, found: Neighbours, chebyshev: bool) -> Floats:
    """By row and dimension: the sum and number of ratios of distances, then those of the jumps."""
    values, offsets, variables = states.values, states.offsets, states.variables
    neighbour, distance = found
    rows, size, dimensions, _ = neighbour.shape
    sums = np.zeros((4, rows, dimensions))
    for row in range(rows):
        for i in range(size):
            for m in range(dimensions):
                j, near, used = neighbour[row, i, m, 0], distance[row, i, m, 0], (m + 1) * variables
                if j < 0:
                    break
                jump = 0.0
                for c in range(used, used + variables):
                    gap = _gap(values, offsets, row, i, j, c)
                    jump = max(jump, gap) if chebyshev else jump + gap * gap
                if near > 0:
                    grown = max(near, jump) if chebyshev else np.sqrt(near * near + jump)
                    sums[0, row, m] += grown / near  # equations 1 and 2
                    sums[1, row, m] += 1
                sums[2, row, m] += jump if chebyshev else np.sqrt(jump)  # equation 4
                sums[3, row, m] += 1
    return sums
