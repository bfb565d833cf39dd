"""The pairs of states that lie within a radius: counted, or marked one diagonal at a time.

Radii here are on the scale that is compared: the maximum norm, or the square of the Euclidean.
A pair is within a radius if it is strictly closer.
"""

from collections.abc import Callable
from functools import partial
from threading import Lock
from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.bits import (
    BITS,
    NO_BITS,
    ONE,
    Words,
    as_word,
    count_ones,
)
from xr_embed.kernels.base.jit import helper, kernel
from xr_embed.kernels.base.lanes import (
    WIDTH,
    Tile,
    larger,
    load_tile,
    scratch,
    smaller,
    splat,
    store,
    tile_of,
)
from xr_embed.kernels.base.pieces import in_pieces
from xr_embed.kernels.search.request import bar, extend
from xr_embed.kernels.search.states import States

_MANTISSA_BITS = 52
_BITS_OF_ONE = 1023 << _MANTISSA_BITS
_FINEST = 40  # a step must dwarf the rounding of a ratio
_TABLES = 8  # used in turn, so that no increment waits for the one before
_STEPS_PER_PAIR = 4  # besides those for its coordinates


class Columns(NamedTuple):
    """Vectors copied so that each coordinate is contiguous. An empty place is infinite."""

    values: Floats  # by row, coordinate and place; a tile of empty places follows the last vector
    sizes: Ints  # by row: the places in use
    coordinates: Ints  # by row: those of dimension d


class Ladder(NamedTuple):
    """Radii by row, from `lowest` up, in equal steps within each octave.

    So the leading bits of a distance over `lowest` are its rung, and nothing is searched.
    """

    lowest: Floats
    fineness: Ints  # an octave has 2**fineness steps
    steps: Ints  # one fewer than the radii

    @classmethod
    def single(cls, radius: Floats) -> "Ladder":
        return cls(radius, *np.zeros((2, len(radius)), np.int64))

    @classmethod
    def spanning(cls, lowest: Floats, highest: Floats, most_steps: Ints) -> "Ladder":
        """The finest that reaches `highest` in at most so many steps."""
        reach = np.maximum((highest / lowest).view(np.int64) - _BITS_OF_ONE, 1)
        fitting = _MANTISSA_BITS - np.ceil(np.log2(reach / most_steps)).astype(np.int64)
        fineness = np.clip(fitting, 0, _FINEST)
        return cls(lowest, fineness, -(-reach >> (_MANTISSA_BITS - fineness)))

    def radius(self, rung: Ints) -> Floats:
        """One for each row."""
        bits = _BITS_OF_ONE + (rung << (_MANTISSA_BITS - self.fineness))
        return np.asarray(self.lowest * bits.view(np.float64))


def in_time_order(states: States) -> Columns:
    """Each complete vector at the place of its time, so that gaps stay where they are."""
    times = np.where(states.complete(), np.arange(states.depth.shape[1]), -1)
    return _lay_out(states, times, times.max(axis=1, initial=-1) + 1, spare=0)


def count_within(
    states: States, chosen: Bools, ladder: Ladder, *, dimensions: int = 1, chebyshev: bool
) -> Ints:
    """Count pairs of `chosen` vectors, by row, dimension from `states.d` up, and radius.

    Each pair counts once, and only outside the Theiler window. The vectors are sorted by their
    first coordinate, so each meets only those that are close enough in that one.
    """
    columns, times = _in_rising_order(states, chosen, spare=dimensions - 1)
    clock = np.pad(times.astype(np.float64), ((0, 0), (0, BITS)))
    request = _Request(ladder, ladder.radius(ladder.steps), states.theiler, states.variables)
    counts = np.zeros((len(chosen), dimensions, ladder.steps.max(initial=0) + 1), np.int64)
    sum_in_pieces(partial(_count, columns, clock, request, chebyshev), columns, counts)
    return counts.cumsum(axis=2)


def sum_in_pieces(work: Callable[[Ints, int, int], None], columns: Columns, totals: Ints) -> None:
    """Add up `work(counts, start, stop)`, where `counts` begins with the row of item `start`.

    Each row has an item for each of its places, which takes at most one pass over the others.
    """
    rows, coordinates, places = columns.values.shape
    lock = Lock()

    def piece(start: int, stop: int) -> None:
        own = totals[start // places : (stop - 1) // places + 1]
        counts = np.zeros(own.shape, own.dtype)
        work(counts, start, stop)
        with lock:
            own += counts

    in_pieces(piece, rows * places, places * (coordinates + _STEPS_PER_PAIR) / 2)


@helper
def share_of(columns: Columns, row: int, start: int, stop: int) -> tuple[int, int]:
    """Which of a row's places are among the items `start` to `stop` of `sum_in_pieces`."""
    first = row * columns.values.shape[2]
    return max(start - first, 0), min(stop - first, columns.sizes[row])


@helper
def mark_diagonal(
    columns: Columns, row: int, lag: int, radius: float, chebyshev: bool, marks: Words
) -> int:
    """Set bit i where places i and i + lag are within `radius`. Return how many words that takes.

    The word after those is cleared.
    """
    values = columns.values
    places = values.shape[2]
    first = row * values.shape[1] * places
    words = (max(columns.sizes[row] - lag, 0) + BITS - 1) // BITS
    for word in range(words):
        at = first + word * BITS
        tile = tile_of(splat(0.0))
        for _ in range(columns.coordinates[row]):
            tile = extend(tile, load_tile(values, at), load_tile(values, at + lag), chebyshev)
            at += places
        marks[np.uint64(word)] = as_word(tile < splat(radius))
    marks[words] = NO_BITS
    return words


class _Request(NamedTuple):
    ladder: Ladder
    highest: Floats  # each row's greatest radius
    theiler: Ints
    variables: int


def _in_rising_order(states: States, chosen: Bools, spare: int) -> tuple[Columns, Ints]:
    """Sort by the first coordinate. Also return the time of each place, or -1."""
    first = np.arange(chosen.shape[1]) + states.offsets[:, :1]
    keys = np.take_along_axis(states.values, first * chosen, axis=1)
    order, sizes = np.argsort(np.where(chosen, keys, np.inf), axis=1), chosen.sum(axis=1)
    most = int(sizes.max(initial=0))
    times = np.where(np.arange(most) < sizes[:, None], order[:, :most], -1)
    return _lay_out(states, times, sizes, spare), times


def _lay_out(states: States, times: Ints, sizes: Ints, spare: int) -> Columns:
    """`times` gives the vector of each place, or -1."""
    coordinates = states.d * states.variables * (sizes > 0)
    width = int(coordinates.max(initial=0)) + spare * states.variables
    values = np.full((len(times), width, times.shape[1] + BITS), np.inf)
    _gather(states, times, coordinates + spare * states.variables, values)
    return Columns(values, sizes, coordinates)


@kernel
def _gather(states: States, times: Ints, coordinates: Ints, values: Floats) -> None:
    for row in range(len(times)):
        series = states.values[row]
        for c in range(coordinates[row]):
            offset, column = states.offsets[row, c], values[row, c]
            for place, time in enumerate(times[row]):
                if time >= 0:
                    column[np.uint64(place)] = series[np.uint64(time + offset)]


@helper
def _extended(tile: Tile, values: Floats, i: int, j: int, count: int, chebyshev: bool) -> Tile:
    """Add `count` coordinates to the distances from the flat position i to a tile from j on."""
    for c in range(count):
        own = splat(values.flat[np.uint64(i + c * values.shape[2])])
        tile = extend(tile, load_tile(values, j + c * values.shape[2]), own, chebyshev)
    return tile


@kernel
def _count(
    columns: Columns,
    clock: Floats,
    request: _Request,
    chebyshev: bool,
    counts: Ints,
    start: int,
    stop: int,
) -> None:
    """Count each pair at the first radius that it is within. `clock` holds the places' times."""
    values, (ladder, highest, theiler, variables) = columns.values, request
    width, places = values.shape[1:]
    _, dimensions, radii = counts.shape
    ratios, slots = scratch(WIDTH), (radii + 1) * _TABLES  # the last rung takes all further pairs
    bits, tables = ratios.view(np.uint64), np.empty(dimensions * slots, np.int64)
    for counted in range(len(counts)):
        row = start // places + counted
        lowest, top, window = ladder.lowest[row], highest[row], splat(theiler[row])
        shift = np.uint64(_MANTISSA_BITS - ladder.fineness[row])
        # A ratio to `lowest` is held between the middles of the steps just off the ladder.
        least = 1 - 0.25 / (1 << ladder.fineness[row])
        most = top / lowest * (2 - least)
        first_rung = (np.uint64(_BITS_OF_ONE) >> shift) - ONE
        tables[:] = 0
        begin, end = share_of(columns, row, start, stop)
        for i in range(begin, end):
            key, time = values[row, 0, i], splat(clock[row, i])
            for j in range(i + 1, columns.sizes[row], BITS):
                gap = values[row, 0, np.uint64(j)] - key
                if not (gap if chebyshev else gap * gap) < top:
                    break
                tile, at, due = tile_of(splat(0.0)), row * width * places, columns.coordinates[row]
                if theiler[row]:
                    tile = bar(load_tile(clock, row * places + j), time - window, time + window)
                for m in range(dimensions):
                    tile = _extended(tile, values, at + i, at + j, due, chebyshev)
                    at, due = at + due * places, variables
                    if not ladder.steps[row]:
                        tables[np.uint64(m * slots)] += count_ones(as_word(tile < splat(top)))
                        continue
                    store(
                        ratios,
                        0,
                        larger(smaller(tile * splat(1 / lowest), splat(most)), splat(least)),
                    )
                    base = np.uint64(m * slots) - first_rung * np.uint64(_TABLES)
                    for lane in range(BITS):
                        bits[lane] = (bits[lane] >> shift) * np.uint64(_TABLES) + base
                    for lane in range(0, BITS, _TABLES):
                        for table in range(_TABLES):
                            tables[bits[np.uint64(lane + table)] + np.uint64(table)] += 1
        for m in range(dimensions):
            for slot in range((ladder.steps[row] + 1) * _TABLES):
                counts[counted, m, slot // _TABLES] += tables[m * slots + slot]
