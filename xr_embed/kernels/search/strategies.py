"""The two exact search strategies. Both answer a block of eight queries at a time, one per lane.

The distance in one more dimension is the last one plus a term for each variable, so one pass
serves a range of dimensions. Work item `row * blocks + b` is query block b of a row. Positions
named `at`, `asking` and `slot` are flat ones, as `load` and `store` take them.
"""

from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Floats, Ints, Samples
from xr_embed.kernels.base.jit import helper, kernel
from xr_embed.kernels.base.lanes import (
    WIDTH,
    Lanes,
    Tile,
    first_lane,
    larger,
    least_row,
    load,
    load_as_rows,
    magnitude,
    scratch,
    smaller,
    splat,
    store,
    where,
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
    chebyshev: bool
    first_column: int  # of the result's dimensions
    places: Ints  # by row and time: the query's place in the result


@helper
def extend(distance: Tile, gap: Tile, chebyshev: bool) -> Tile:
    """Add one coordinate to a Chebyshev or a squared Euclidean distance."""
    return larger(distance, magnitude(gap)) if chebyshev else distance + gap * gap


@helper
def _extended(
    tile: Tile, queries: Floats, asking: int, library: Floats, at: int, c: int, chebyshev: bool
) -> Tile:
    """Add coordinate `c` to the distances between a block of queries and one of the library."""
    gap = load(queries, asking + c * WIDTH) - load_as_rows(library, at + c * WIDTH)
    return extend(tile, gap, chebyshev)


@helper
def bar(sample: Tile, barred_from: Lanes, barred_to: Lanes) -> Tile:
    """The distance to start from: infinite inside the query's excluded window, else 0."""
    return where((barred_from <= sample) & (sample <= barred_to), splat(np.inf), splat(0.0))


@helper
def _beats(distance: Lanes, sample: Lanes, best: Lanes, holder: Lanes) -> Lanes:
    return (distance < best) | ((distance == best) & (sample < holder))


@kernel
def sweep(
    offered: Blocks, asked: Blocks, request: Request, found: Neighbours, start: int, stop: int
) -> None:
    """Find one neighbour by comparing all pairs, in time order and without a branch on the data."""
    library, queries = offered.vectors, asked.vectors
    coordinates, variables, dimensions, before, after, chebyshev, first_column, places = request
    width = library.shape[2] - 1
    stride, time = (width + 1) * WIDTH, width * WIDTH  # of a block, and its row of times
    best, best_block = scratch(dimensions), scratch(dimensions)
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
            store(best, m * WIDTH, splat(np.inf))

        for block in range(count_blocks(offered.sizes[row])):
            at = first + block * stride
            tile = bar(load_as_rows(library, at + time), barred_from, barred_to)
            due, slot = lowest - 1, 0  # the coordinate that completes the next dimension
            for c in range(highest):
                tile = _extended(tile, queries, asking, library, at, c, chebyshev)
                if c < due:
                    continue
                least, held = least_row(tile), load(best, slot)
                store(best_block, slot, where(least < held, splat(at), load(best_block, slot)))
                store(best, slot, smaller(least, held))
                due, slot = due + variables, slot + WIDTH

        # Tracking only the winning block is cheaper; now see which of its vectors won.
        for lane in range(min(WIDTH, asked.sizes[row] - packet * WIDTH)):
            i = int(queries[row, packet, width, lane])
            for m in range(dimensions):
                value, used = best[np.uint64(m * WIDTH + lane)], lowest + m * variables
                if not (value < np.inf and queries[row, packet, used - 1, lane] < np.inf):
                    break
                at = int(best_block[np.uint64(m * WIDTH + lane)])
                samples = load(library, at + time)
                again = bar(samples, splat(i - before[row]), splat(i + after[row]))
                for c in range(used):
                    own = splat(queries[row, packet, np.uint64(c), lane])
                    again = extend(again, own - load(library, at + c * WIDTH), chebyshev)
                entry = row, places[row, i], np.uint64(first_column + m), 0
                found.sample[entry] = library.flat[at + time + first_lane(again == splat(value))]
                found.distance[entry] = value if chebyshev else np.sqrt(value)


@kernel
def prune(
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
    coordinates, variables, dimensions, before, after, chebyshev, first_column, places = request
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
                below = splat(boxes[row, node, np.uint64(c), 0]) - own
                above = own - splat(boxes[row, node, np.uint64(c), 1])
                bound = extend(bound, larger(larger(below, above), splat(0.0)), chebyshev)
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
            for block in range(
                first_block(leaf, level, blocks), first_block(leaf + 1, level, blocks)
            ):
                at = first + block * stride
                tile = bar(load_as_rows(library, at + time), barred_from, barred_to)
                due, worst = lowest - 1, -WIDTH
                for c in range(needed):
                    tile = _extended(tile, queries, asking, library, at, c, chebyshev)
                    if c < due:
                        continue
                    due, worst = due + variables, worst + ranks
                    least, limit = least_row(tile), load(best, worst)
                    if first_lane(least <= limit) == WIDTH:
                        continue
                    if first_lane(_beats(least, earliest, limit, load(holders, worst))) == WIDTH:
                        continue  # a mere tie, which tied data is full of
                    # Each rank keeps the winner and hands the losers on to the next.
                    store(rivals, 0, tile)
                    store(rival_samples, 0, load_as_rows(library, at + time))
                    for slot in range(worst + WIDTH - ranks, worst + 1, WIDTH):
                        held, holder = load(best, slot), load(holders, slot)
                        for place in range(0, WIDTH * WIDTH, WIDTH):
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
                        found.distance[entry] = value if chebyshev else np.sqrt(value)
