"""Exact neighbours where `nearest` is slow: many of them, far apart in time, or of long vectors.

A query's squared distances to the whole library enter a tournament, whose winners are taken one
by one. For long vectors, lower bounds from a matrix product enter instead, and the winners
queue by their exact distances until no bound is lower. So BLAS changes nothing but the speed.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.blas import one_thread
from xr_embed.kernels.base.jit import helper, kernel
from xr_embed.kernels.base.lanes import WIDTH, load, plus_squared_gap, scratch, splat, store
from xr_embed.kernels.base.pieces import in_pieces
from xr_embed.kernels.search.screening import Screen, Singles, make_screen
from xr_embed.kernels.search.states import States
from xr_embed.kernels.search.tournament import first_place, least, level_starts, replay

_MOST_DIRECT = 16  # coordinates; with more, bounds are quicker than exact distances
_STRIDE = 2 * WIDTH  # numbers that a sum takes at a time
_QUERIES_AT_ONCE, _PAIRS_AT_ONCE = 256, 1 << 22  # enough for BLAS, and 16 MiB of products
_STEPS_PER_WINNER = 200
_COORDINATES_AT_ONCE = 64  # whose series are read side by side, and stay in the nearest cache


class Search(NamedTuple):
    """What to find in one row of `States`. All times are those of complete vectors."""

    queries: Ints
    library: Ints  # in rising order
    k: int
    barred: Ints  # by query and period: the first and last time at which it has no neighbours
    apart: int = 0  # a query's neighbours lie more than so many samples from each other
    copies: float = -1.0  # a vector within this squared distance is passed over, up to k times
    phases: Floats | None = None  # by time, from 0 to 1: if given, those of a query and its
    reach: float = 0.5  # neighbours are no further apart than this, around the circle


class Found(NamedTuple):
    """By query and rank, nearest first and then earliest; -1 and NaN where there is none."""

    place: Ints  # in the library
    squared: Floats  # Euclidean distance


class _Library(NamedTuple):
    vectors: Floats  # by place, then those of other queries; padded with zeros to whole strides
    columns: Floats  # short vectors again, by coordinate and padded with infinity; or empty
    floor: Floats  # these two are of the `Screen` of long vectors
    unit: float
    around: Ints  # by place: the first and last place that a neighbour there rules out
    room: int  # for a query's nearest vectors, among which all its neighbours must be
    starts: Ints  # of the tournament's levels
    phases: Floats  # as `vectors`; or empty
    reach: float


class _Queries(NamedTuple):
    rows: Ints  # of the library's `vectors`
    barred: Ints  # as in `Search`, but places in the library
    products: Singles  # by query and place, if the vectors are long
    floor: Floats


@one_thread()
def nearest_in_blocks(
    states: States,
    row: int,
    search: Search,
    take: Callable[[slice, Found], None],
    *,
    overwrite: bool = False,
) -> None:
    """Call `take` with each block of the queries and its neighbours, in any order and thread.

    To `overwrite` the row's values saves half of their size in memory.
    """
    queries, times, k = search.queries, search.library, search.k
    if not len(queries) or not len(times):
        return
    # The library comes first, so that its part of the screen is no copy.
    others = np.setdiff1d(queries, times, assume_unique=True)
    listed = np.concatenate([times, others])
    row_at = np.empty(states.depth.shape[1], np.int64)
    row_at[listed] = np.arange(len(listed))
    offsets = states.offsets[row, : states.d[row] * states.variables]
    starts, is_long = level_starts(len(times)), len(offsets) > _MOST_DIRECT
    width = -(-len(offsets) // _STRIDE) * _STRIDE
    vectors = scratch(len(listed) * width // WIDTH)[: len(listed) * width].reshape(-1, width)
    vectors[:, len(offsets) :] = 0.0
    _gather(states.values[row], offsets, listed, vectors)

    columns = np.full((0 if is_long else len(offsets), starts[1]), np.inf)
    columns[:, : len(times)] = vectors[: len(times), : len(columns)].T
    screen = Screen(np.empty((0, 0), np.float32), np.zeros(len(listed)), 1.0)
    if is_long:
        spare = states.values[row] if overwrite else None
        screen = make_screen(vectors[:, : len(offsets)], len(queries), spare)
    around = _places(times, times[:, None] + np.array([-search.apart, search.apart]))
    floor, room = screen.floor[: len(times)], 2 * k * (search.apart + 1)
    phases = np.empty(0) if search.phases is None else search.phases[listed]
    library = _Library(
        vectors, columns, floor, screen.unit, around, room, starts, phases, search.reach
    )
    size = min(max(_PAIRS_AT_ONCE // len(times), 1), _QUERIES_AT_ONCE)

    def work(start: int, stop: int) -> None:
        products = np.empty((min(size, len(queries)), len(times) * is_long), np.float32)
        for first in range(start * size, stop * size, size):
            block = slice(first, min(first + size, len(queries)))
            rows = row_at[queries[block]]
            if is_long:
                np.matmul(
                    screen.vectors[rows], screen.vectors[: len(times)].T, out=products[: len(rows)]
                )
            barred = _places(times, search.barred[block])
            found = Found(np.full((len(rows), k), -1), np.full((len(rows), k), np.nan))
            _pick(
                library, _Queries(rows, barred, products, screen.floor[rows]), search.copies, found
            )
            take(block, found)

    comparing = len(times) * min(len(offsets), _MOST_DIRECT + screen.vectors.shape[1] // WIDTH)
    picking = k * (_STEPS_PER_WINNER + len(offsets))
    in_pieces(work, -(-len(queries) // size), size * (comparing + picking))


def _places(times: Ints, periods: Ints) -> Ints:
    """From first and last times, along the last axis, to first and last places among `times`."""
    past_last = np.array([0, 1])
    return np.asarray(np.searchsorted(times, periods + past_last) - past_last)


@kernel
def _gather(values: Floats, offsets: Ints, times: Ints, vectors: Floats) -> None:
    for first in range(0, len(offsets), _COORDINATES_AT_ONCE):
        for i in range(len(times)):
            for c in range(first, min(first + _COORDINATES_AT_ONCE, len(offsets))):
                at = np.uint64(c)
                vectors[i, at] = values[np.uint64(times[i] + offsets[at])]


@helper
def _enter_distances(own: Floats, columns: Floats, levels: Floats) -> None:
    size = columns.shape[1]
    for at in range(0, size, _STRIDE):
        even = odd = splat(0.0)
        for c in range(len(columns)):
            even = plus_squared_gap(even, splat(own[c]), load(columns, c * size + at))
            odd = plus_squared_gap(odd, splat(own[c]), load(columns, c * size + at + WIDTH))
        store(levels, at, even)
        store(levels, at + WIDTH, odd)


@helper
def _enter_bounds(library: _Library, products: Singles, floor: float, levels: Floats) -> None:
    floors, unit = library.floor, library.unit
    for place in range(len(floors)):
        bound = (floors[place] + floor - 2.0 * products[place]) * unit
        levels[place] = bound if bound > 0.0 else 0.0  # so that the first of many copies can win


@helper
def _squared_distance(vectors: Floats, one: int, other: int, parts: Floats) -> float:
    width = vectors.shape[1]
    a, b = one * width, other * width
    even = odd = splat(0.0)
    for c in range(0, width, _STRIDE):
        even = plus_squared_gap(even, load(vectors, a + c), load(vectors, b + c))
        odd = plus_squared_gap(odd, load(vectors, a + c + WIDTH), load(vectors, b + c + WIDTH))
    store(parts, 0, even + odd)
    total = 0.0
    for lane in range(WIDTH):
        total += parts[lane]
    return total


@helper
def _strike_out(levels: Floats, first: int, last: int) -> None:
    for at in range(first, last + 1):
        levels[np.uint64(at)] = np.inf


@helper
def _strike_out_of_phase(levels: Floats, phases: Floats, own: float, reach: float) -> None:
    for place in range(len(phases)):
        apart = abs(phases[place] - own)
        levels[place] = levels[place] if min(apart, 1 - apart) <= reach else np.inf


@helper
def _is_before(squared: float, place: int, other_squared: float, other_place: int) -> bool:
    return squared < other_squared or (squared == other_squared and place < other_place)


@helper
def _join(queue: Found, head: int, tail: int, squared: float, place: int) -> None:
    """Put a vector in order among those from `head` up to `tail`, which is a free entry."""
    places, squares = queue
    at = np.uint64(tail)
    while at > np.uint64(head):
        ahead = at - np.uint64(1)
        if _is_before(squares[ahead], places[ahead], squared, place):
            break
        squares[at], places[at], at = squares[ahead], places[ahead], ahead
    squares[at], places[at] = squared, place


@kernel
def _pick(library: _Library, queries: _Queries, copies: float, found: Found) -> None:
    vectors, columns, _, _, around, room, starts, phases, reach = library
    is_long, k = len(columns) == 0, found.place.shape[1]
    levels, parts = scratch(starts[-1] // WIDTH + 1), scratch(1)
    _strike_out(levels, 0, len(levels) - 1)
    queue = Found(np.empty(len(around) + 1, np.int64), np.empty(len(around) + 1))
    ruled_out_for = np.full(len(around), -1)  # by place: the last query
    for query in range(len(queries.rows)):
        own = queries.rows[query]
        if is_long:
            _enter_bounds(library, queries.products[query], queries.floor[query], levels)
        else:
            _enter_distances(vectors[own], columns, levels)
        for period in range(queries.barred.shape[1]):
            _strike_out(levels, queries.barred[query, period, 0], queries.barred[query, period, 1])
        if len(phases):
            _strike_out_of_phase(levels, phases[: len(around)], phases[own], reach)
        replay(levels, starts, 0, len(around) - 1)

        rank = passed = head = tail = 0
        while rank < k and passed < k:
            bound = least(levels, starts)
            winner = first_place(levels, starts, bound)
            # The queue's first is the next neighbour, once nothing in the tournament can beat it.
            while head < tail and rank < k and passed < k:
                place, squared = queue.place[head], queue.squared[head]
                if not _is_before(squared, place, bound, winner):
                    break
                head += 1
                if ruled_out_for[place] == query:
                    continue
                if squared <= copies:
                    passed += 1
                    continue
                found.place[query, rank], found.squared[query, rank] = place, squared
                rank += 1
                first, last = around[place, 0], around[place, 1]
                if first < last:
                    for at in range(first, last + 1):
                        ruled_out_for[np.uint64(at)] = query
                    _strike_out(levels, first, last)
                    replay(levels, starts, first, last)
            if bound == np.inf:
                break
            if rank < k and ruled_out_for[winner] != query:
                levels[winner] = np.inf
                replay(levels, starts, winner, winner)
                squared = _squared_distance(vectors, own, winner, parts) if is_long else bound
                _join(queue, head, tail, squared, winner)
                tail = min(tail + 1, head + room)
