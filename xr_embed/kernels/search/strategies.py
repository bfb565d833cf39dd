"""The two exact search strategies. Both answer a block of eight queries at a time, one per lane.

The distance in one more dimension is the last one plus a term for each variable, so one pass
serves a range of dimensions. Work item `row * blocks + b` is query block b of a row. Positions
named `at`, `asking` and `slot` are flat ones, as `load` and `store` take them.
"""

from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Floats, Ints, Samples
from xr_embed.kernels.base.jit import helper, kernel_with
from xr_embed.kernels.base.lanes import (
    HELD_ROWS,
    WIDTH,
    Lanes,
    Tile,
    at_least_gap,
    first_lane,
    larger,
    least_row,
    load,
    load_as_held_rows,
    plus_squared_gap,
    scratch,
    smaller,
    splat,
    store,
    where,
    zeros_to_hold,
)
from xr_embed.kernels.search.tree import (
    LEAF_BLOCKS,
    Blocks,
    Tree,
    count_blocks,
    count_levels,
    first_block,
)

_FAR = np.finfo(np.float64).max  # any real distance beats it, and an infinite one does not
_ASK_NOTHING = -1.0  # no distance beats it
_PARTS = WIDTH // HELD_ROWS  # a block of the library is met in so many
_CHEBYSHEV = False  # each strategy is compiled for either value: a branch in its loop would spill
_DEEPEST = 64  # nodes waiting in a walk; one per level of the tree


class Neighbours(NamedTuple):
    """Indexed by (row, query, dimension, rank), nearest first; -1 and NaN where there is none."""

    sample: Samples
    distance: Floats


class Request(NamedTuple):
    """What to find for the queries, and where in the result it goes."""

    coordinates: Ints  # of each row's first dimension
    variables: int  # coordinates that each further dimension adds
    dimensions: int
    before: Ints  # by row: vectors i - before to i + after cannot be neighbours of i
    after: Ints
    first_column: int  # of the result's dimensions
    places: Ints  # by row and time: the query's place in the result


@helper
def extend(distance: Tile, a: Tile, b: Tile, chebyshev: bool) -> Tile:
    """Add the gap between `a` and `b` to a Chebyshev or a squared Euclidean distance."""
    return at_least_gap(distance, a, b) if chebyshev else plus_squared_gap(distance, a, b)


@helper
def _extended(
    tile: Tile, queries: Floats, asking: int, library: Floats, at: int, c: int, chebyshev: bool
) -> Tile:
    """Add coordinate `c` to the distances between a block of queries and some library vectors."""
    own, others = load(queries, asking + c * WIDTH), load_as_held_rows(library, at + c * WIDTH)
    return extend(tile, own, others, chebyshev)


@helper
def _part_at(first: int, stride: int, part: int) -> int:
    """Where a part of a block starts, if the blocks lie `stride` apart from `first` on."""
    return first + part // _PARTS * stride + part % _PARTS * HELD_ROWS


@helper
def bar(sample: Tile, barred_from: Lanes, barred_to: Lanes) -> Tile:
    """What to add to a distance: infinity inside the query's excluded window, else 0."""
    return where((barred_from <= sample) & (sample <= barred_to), splat(np.inf), splat(0.0))


@helper
def _beats(distance: Lanes, sample: Lanes, best: Lanes, holder: Lanes) -> Lanes:
    return (distance < best) | ((distance == best) & (sample < holder))


def _sweep(
    offered: Blocks, asked: Blocks, request: Request, found: Neighbours, start: int, stop: int
) -> None:
    """Find one neighbour by comparing all pairs, in time order and without a branch on the data."""
    library, queries = offered.vectors, asked.vectors
    coordinates, variables, dimensions, before, after, first_column, places = request
    width = library.shape[2] - 1
    stride, time = (width + 1) * WIDTH, width * WIDTH  # of a block, and its row of times
    best, best_part = scratch(dimensions), scratch(dimensions)
    for item in range(start, stop):
        row, packet = divmod(item, queries.shape[1])
        if packet * WIDTH >= asked.sizes[row]:
            continue
        lowest = coordinates[row]
        highest = lowest + (dimensions - 1) * variables
        asking, first = item * stride, row * library.shape[1] * stride
        samples = load(queries, asking + time)
        barred_from, barred_to = samples - splat(before[row]), samples + splat(after[row])
        window_start = queries[row, packet, width, 0] - before[row]  # of all eight together
        window_end = queries[row, packet, width, WIDTH - 1] + after[row]
        for m in range(dimensions):
            store(best, m * WIDTH, splat(np.inf))
            store(best_part, m * WIDTH, splat(0.0))

        for part in range(count_blocks(offered.sizes[row]) * _PARTS):
            at = _part_at(first, stride, part)
            tile = zeros_to_hold()
            if library.flat[at + time] <= window_end and (
                library.flat[at + time + HELD_ROWS - 1] >= window_start
            ):
                tile = bar(load_as_held_rows(library, at + time), barred_from, barred_to)
            due, slot = lowest - 1, 0  # the coordinate that completes the next dimension
            for c in range(highest):
                tile = _extended(tile, queries, asking, library, at, c, _CHEBYSHEV)
                if c < due:
                    continue
                least, held = least_row(tile), load(best, slot)
                # A sum, because a plain choice compiles to a masked store, which can be slow.
                winner = load(best_part, slot)
                store(best_part, slot, winner + where(least < held, splat(at) - winner, splat(0.0)))
                store(best, slot, smaller(least, held))
                due, slot = due + variables, slot + WIDTH

        # Tracking only the winning part is cheaper; now see which of its vectors won.
        for lane in range(min(WIDTH, asked.sizes[row] - packet * WIDTH)):
            i = int(queries[row, packet, width, lane])
            for m in range(dimensions):
                value, used = best[np.uint64(m * WIDTH + lane)], lowest + m * variables
                if not (value < np.inf and queries[row, packet, used - 1, lane] < np.inf):
                    break
                at = int(best_part[np.uint64(m * WIDTH + lane)]) // WIDTH * WIDTH
                samples = load(library, at + time)
                again = bar(samples, splat(i - before[row]), splat(i + after[row]))
                for c in range(used):
                    own = splat(queries[row, packet, np.uint64(c), lane])
                    again = extend(again, own, load(library, at + c * WIDTH), _CHEBYSHEV)
                entry = row, places[row, i], np.uint64(first_column + m), 0
                found.sample[entry] = library.flat[at + time + first_lane(again == splat(value))]
                found.distance[entry] = value if _CHEBYSHEV else np.sqrt(value)


def _prune(
    tree: Tree,
    offered: Blocks,
    asked: Blocks,
    request: Request,
    found: Neighbours,
    start: int,
    stop: int,
) -> None:
    """Find k neighbours by walking a k-d tree, skipping nodes that no lane can gain from."""
    boxes, splits = tree
    library, queries = offered.vectors, asked.vectors
    coordinates, variables, dimensions, before, after, first_column, places = request
    k, width = found.sample.shape[3], library.shape[2] - 1
    stride, time = (width + 1) * WIDTH, width * WIDTH  # of a block, and its row of times
    ranks = k * WIDTH  # the room for one dimension's neighbours
    best, holders = scratch(dimensions * k), scratch(dimensions * k)  # by dimension, rank and lane
    rivals, rival_samples = scratch(WIDTH), scratch(WIDTH)
    stack = np.empty((_DEEPEST, 2), np.int64)  # of nodes and their levels
    for item in range(start, stop):
        row, packet = divmod(item, queries.shape[1])
        if packet * WIDTH >= asked.sizes[row]:
            continue
        lowest = coordinates[row]
        highest = lowest + (dimensions - 1) * variables
        asking, first = item * stride, row * library.shape[1] * stride
        samples = load(queries, asking + time)
        barred_from, barred_to = samples - splat(before[row]), samples + splat(after[row])
        for m in range(dimensions):
            asks = load(queries, asking + (lowest + m * variables - 1) * WIDTH) < splat(np.inf)
            for slot in range(m * ranks, (m + 1) * ranks, WIDTH):
                store(best, slot, where(asks, splat(_FAR), splat(_ASK_NOTHING)))
                store(holders, slot, splat(-1.0))

        blocks = count_blocks(offered.sizes[row])
        levels = count_levels(blocks, LEAF_BLOCKS)
        stack[0, 0], stack[0, 1], pending = 1, 0, 1
        while pending:
            pending -= 1
            node, level = np.uint64(stack[pending, 0]), stack[pending, 1]

            # Up to which coordinate can this box still give some lane a better neighbour?
            earliest, latest = splat(boxes[row, node, width, 0]), splat(boxes[row, node, width, 1])
            bound = smaller(
                bar(earliest, barred_from, barred_to), bar(latest, barred_from, barred_to)
            )
            # `due` completes the next dimension, whose furthest neighbours are held at `worst`.
            needed, due, worst = 0, lowest - 1, ranks - WIDTH
            for c in range(highest):
                own = load(queries, asking + c * WIDTH)
                low, high = boxes[row, node, np.uint64(c), 0], boxes[row, node, np.uint64(c), 1]
                closest = larger(splat(low), smaller(own, splat(high)))
                bound = extend(bound, own, closest, _CHEBYSHEV)
                if c < due:
                    continue
                hopeful = _beats(bound, earliest, load(best, worst), load(holders, worst))
                needed = c + 1 if first_lane(hopeful) < WIDTH else needed
                due, worst = due + variables, worst + ranks
            if not needed:
                continue

            if level < levels:  # visit first the child on the side of the first query
                left = 2 * stack[pending, 0]
                axis = np.uint64(splits[row, node])
                right = queries[row, packet, axis, 0] > boxes[row, np.uint64(left), axis, 1]
                stack[pending, 0], stack[pending + 1, 0] = left + (not right), left + right
                stack[pending, 1] = stack[pending + 1, 1] = level + 1
                pending += 2
                continue

            leaf = stack[pending, 0]
            begin, end = first_block(leaf, level, blocks), first_block(leaf + 1, level, blocks)
            for part in range(begin * _PARTS, end * _PARTS):
                at = _part_at(first, stride, part)
                tile, due, worst = zeros_to_hold(), lowest - 1, -WIDTH
                for c in range(needed):
                    tile = _extended(tile, queries, asking, library, at, c, _CHEBYSHEV)
                    if c < due:
                        continue
                    due, worst = due + variables, worst + ranks
                    limit = load(best, worst)
                    if first_lane(least_row(tile) <= limit) == WIDTH:
                        continue
                    # Few tiles come this far, so only these are tested against the window.
                    times = load_as_held_rows(library, at + time)
                    tile = tile + bar(times, barred_from, barred_to)
                    better = _beats(least_row(tile), earliest, limit, load(holders, worst))
                    if first_lane(better) == WIDTH:
                        continue  # barred, or a mere tie, which tied data is full of
                    # Each rank keeps the winner and hands the losers on to the next.
                    store(rivals, 0, tile)
                    store(rival_samples, 0, times)
                    for slot in range(worst + WIDTH - ranks, worst + 1, WIDTH):
                        held, holder = load(best, slot), load(holders, slot)
                        for place in range(0, HELD_ROWS * WIDTH, WIDTH):
                            rival, sample = load(rivals, place), load(rival_samples, place)
                            wins = _beats(rival, sample, held, holder)
                            store(rivals, place, where(wins, held, rival))
                            store(rival_samples, place, where(wins, holder, sample))
                            held, holder = smaller(rival, held), where(wins, sample, holder)
                        store(best, slot, held)
                        store(holders, slot, holder)

        for lane in range(min(WIDTH, asked.sizes[row] - packet * WIDTH)):
            place = places[row, int(queries[row, packet, width, lane])]
            for m in range(dimensions):
                for rank in range(k):
                    slot = m * ranks + rank * WIDTH + lane
                    holder, value = holders[np.uint64(slot)], best[np.uint64(slot)]
                    if holder >= 0:
                        entry = row, place, np.uint64(first_column + m), rank
                        found.sample[entry] = holder
                        found.distance[entry] = value if _CHEBYSHEV else np.sqrt(value)


# By whether the distance is Chebyshev's.
SWEEP = {each: kernel_with(_sweep, _CHEBYSHEV=each) for each in (False, True)}
PRUNE = {each: kernel_with(_prune, _CHEBYSHEV=each) for each in (False, True)}
