"""The lines of a recurrence matrix, which is met one diagonal at a time and never held.

Diagonal `lag` has bit i set where the vectors at i and i + lag recur. The matrix is symmetric, so
only the diagonals above the line of identity are made.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.bits import BITS, LAST, NO_BITS, ONE, Word, Words, count_ones, first_one
from xr_embed.kernels.base.jit import helper, kernel
from xr_embed.kernels.search.within import Columns, mark_diagonal, share_of, sum_in_pieces

# What a row's counts begin with. Those of its diagonal lines follow, by length.
_POINTS, _POINTS_APART, _PAIRS, _TRIPLES, _LINES = range(5)


class Lines(NamedTuple):
    """Counts by row."""

    points: Ints  # in the whole matrix
    points_apart: Ints  # in one triangle, outside the Theiler window
    diagonals: Ints  # there, by length; none is shorter than 2
    verticals: Ints  # lines of 2 or more points, in the whole matrix
    points_in_verticals: Ints


def count_lines(columns: Columns, radius: Floats, theiler: Ints, chebyshev: bool) -> Lines:
    rows, _, places = columns.values.shape
    counts = np.zeros((rows, _LINES + places), np.int64)
    sum_in_pieces(partial(_count, columns, radius, theiler, chebyshev), columns, counts)
    # A vertical line of n points has n - 1 pairs of adjacent points, and n - 2 triples.
    pairs, triples = counts[:, _PAIRS], counts[:, _TRIPLES]
    return Lines(
        points=counts[:, _POINTS],
        points_apart=counts[:, _POINTS_APART],
        diagonals=counts[:, _LINES:],
        verticals=pairs - triples,
        points_in_verticals=2 * pairs - triples,
    )


def count_by_pixel(columns: Columns, radius: Floats, chebyshev: bool, side: int) -> Ints:
    """The points in each square of `side` samples, by row and the square's two places."""
    rows, _, places = columns.values.shape
    pixel = np.arange(places - BITS) // side
    counts = np.zeros((rows, pixel[-1] + 1, pixel[-1] + 1), np.int64)
    sum_in_pieces(partial(_bin, columns, radius, chebyshev, pixel), columns, counts)
    return counts


@helper
def _ahead(marks: Words, word: int, by: int) -> Word:
    """A word of the marks that lie `by` places on."""
    at, shift = np.uint64(word), np.uint64(by)
    return marks[at] >> shift | marks[at + ONE] << (np.uint64(BITS) - shift)


@helper
def _tally_lines(marks: Words, words: int, lines: Ints) -> None:
    """Count the runs of two or more marks by their length."""
    carry, began = NO_BITS, -1
    for word in range(words):
        goes_on = marks[np.uint64(word)] & _ahead(marks, word, 1)
        edges, carry = goes_on ^ (goes_on << ONE | carry), goes_on >> LAST
        while edges:
            place = word * BITS + first_one(edges)
            edges &= edges - ONE
            if began < 0:
                began = place
            else:
                lines[np.uint64(place - began + 1)] += 1
                began = -1


@kernel
def _count(
    columns: Columns,
    radius: Floats,
    theiler: Ints,
    chebyshev: bool,
    counts: Ints,
    start: int,
    stop: int,
) -> None:
    """Count what ends on each diagonal. The two before it hold its points' vertical neighbours."""
    places = columns.values.shape[2]
    latest = np.zeros((3, places // BITS + 2), np.uint64)
    for counted in range(len(counts)):
        row, own = start // places + counted, counts[counted]
        begin, end = share_of(columns, row, start, stop)
        for lag in range(max(begin - 2, 0), end):
            marks, nearer, nearest = latest[lag % 3], latest[(lag + 2) % 3], latest[(lag + 1) % 3]
            words = mark_diagonal(columns, row, lag, radius[row], chebyshev, marks)
            if lag < begin:
                continue
            points = pairs = triples = 0
            for word in range(words):
                at = np.uint64(word)
                points += count_ones(marks[at])
                # Towards the identity, along the column of i and along that of i + lag.
                in_first, in_second = marks[at] & nearer[at], marks[at] & _ahead(nearer, word, 1)
                pairs += count_ones(in_first) + count_ones(in_second)
                triples += count_ones(in_first & nearest[at])
                triples += count_ones(in_second & _ahead(nearest, word, 2))
            if lag == 1:  # these triples cross the identity
                triples = 0
                for word in range(words):
                    triples += count_ones(marks[word] & _ahead(marks, word, 1))
            own[_POINTS] += 2 * points if lag else points
            if lag:
                own[_PAIRS] += pairs
                own[_TRIPLES] += triples
            if lag > theiler[row]:
                own[_POINTS_APART] += points
                _tally_lines(marks, words, own[_LINES:])


@kernel
def _bin(
    columns: Columns,
    radius: Floats,
    chebyshev: bool,
    pixel: Ints,
    counts: Ints,
    start: int,
    stop: int,
) -> None:
    places = columns.values.shape[2]
    marks = np.empty(places // BITS + 2, np.uint64)
    for counted in range(len(counts)):
        row, image = start // places + counted, counts[counted]
        begin, end = share_of(columns, row, start, stop)
        for lag in range(begin, end):
            for word in range(mark_diagonal(columns, row, lag, radius[row], chebyshev, marks)):
                left = marks[word]
                while left:
                    i = word * BITS + first_one(left)
                    left &= left - ONE
                    early, late = np.uint64(pixel[i]), np.uint64(pixel[i + lag])
                    image[early, late] += 1
                    image[late, early] += lag > 0
