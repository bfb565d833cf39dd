"""The search's first pass, on the sketch: which boxes matter, and each group's least distance."""

import numpy as np

from xr_embed.kernels import Floats
from xr_embed.kernels.base.jit import helper
from xr_embed.kernels.base.lanes import (
    WIDTH,
    Lanes,
    filled,
    larger,
    least_row,
    load,
    load_as_rows,
    sift,
    smaller,
    store,
    tile_of,
    where,
)
from xr_embed.kernels.search.packet import LIMIT, MARGIN, RANKED, TIE, Packet, Progress, hopeful
from xr_embed.kernels.search.request import bar, extend
from xr_embed.kernels.search.sketch import Numbers, Sketch

_ASK_NOTHING = -1.0  # no distance is within it


@helper
def open_bounds(sketch: Sketch, packet: Packet, bounds: Numbers, chebyshev: bool) -> None:
    size = zero = filled(load(bounds, 0), 0.0)
    infinity, far = filled(zero, np.inf), filled(zero, sketch.far)
    due, slot = packet.lowest - 1, 0  # `due` is the coordinate that completes the next dimension
    for c in range(packet.lowest + (packet.dimensions - 1) * packet.variables):
        own = load(sketch.queries, packet.asking + c * WIDTH)
        size = extend(size, own, zero, chebyshev)
        if c == due:
            margin = size * filled(zero, sketch.share) + filled(zero, sketch.underflow)
            store(bounds, slot + LIMIT, where(own < infinity, far, filled(zero, _ASK_NOTHING)))
            store(bounds, slot + MARGIN, where(size < infinity, margin, zero))
            for part in range(slot + TIE, slot + packet.per_dimension, WIDTH):
                store(bounds, part, infinity)
            due, slot = due + packet.variables, slot + packet.per_dimension


@helper
def _window(queries: Numbers, packet: Packet) -> tuple[Lanes, Lanes]:
    now = load(queries, packet.asking + packet.time)
    return now - filled(now, packet.before), now + filled(now, packet.after)


@helper
def coordinates_needed(
    sketch: Sketch, packet: Packet, bounds: Numbers, node: int, chebyshev: bool
) -> int:
    """Those of the highest dimension in which a node's box may hold a neighbour; 0 if none."""
    boxes, row, own_node = sketch.boxes, np.uint64(packet.row), np.uint64(node)
    times = np.uint64(boxes.shape[2] - 1)
    earliest, latest = boxes[row, own_node, times, 0], boxes[row, own_node, times, 1]
    barred_from, barred_to = _window(sketch.queries, packet)
    zero = filled(barred_to, 0.0)
    barred = (barred_from <= filled(zero, earliest)) & (filled(zero, latest) <= barred_to)
    distance = where(barred, filled(zero, np.inf), zero)
    needed, due, slot = 0, packet.lowest - 1, 0
    for c in range(packet.lowest + (packet.dimensions - 1) * packet.variables):
        own = load(sketch.queries, packet.asking + c * WIDTH)
        below = filled(zero, boxes[row, own_node, np.uint64(c), 0]) - own
        above = own - filled(zero, boxes[row, own_node, np.uint64(c), 1])
        distance = extend(distance, larger(larger(below, zero), above), zero, chebyshev)
        if c == due:
            needed = c + 1 if hopeful(distance, earliest, bounds, slot) else needed
            due, slot = due + packet.variables, slot + packet.per_dimension
    return needed


@helper
def note_blocks(
    sketch: Sketch,
    packet: Packet,
    progress: Progress,
    spans: Floats,
    leaf: tuple[int, int],
    needed: int,
    groups: int,
    chebyshev: bool,
) -> int:
    """Note a leaf's range of blocks after the `groups` that wait, and return the new number."""
    library, queries, minima = sketch.library, sketch.queries, progress.minima
    barred_from, barred_to = _window(queries, packet)
    zero, row, asking = filled(barred_to, 0.0), np.uint64(packet.row), packet.asking
    (begin, end), earliest, latest = leaf, packet.earliest, packet.latest
    passed = (packet.lowest - 1) * WIDTH
    while begin < end:
        count, at = min(packet.group_size, end - begin), packet.first + begin * packet.stride
        since, until = spans[row, np.uint64(begin), 0], spans[row, np.uint64(begin + count - 1), 1]
        progress.begins[np.uint64(groups)] = begin
        begin += count
        if (latest - packet.before <= since) & (until <= earliest + packet.after):
            continue  # barred to all eight
        meets_window = (since <= latest + packet.after) & (earliest - packet.before <= until)
        # A group's first block overwrites what its place held.
        slot, fresh = groups * packet.per_group - passed, filled(zero, np.inf)
        groups += 1
        for _ in range(count):
            tile = tile_of(zero)
            if meets_window:
                tile = bar(load_as_rows(library, at + packet.time), barred_from, barred_to)
            # Neither loop may branch, or the compiler copies the tile from register to register.
            for c in range(0, passed, WIDTH):
                own, others = load(queries, asking + c), load_as_rows(library, at + c)
                tile = extend(tile, own, others, chebyshev)
            for c in range(passed, needed * WIDTH, WIDTH):
                own, others = load(queries, asking + c), load_as_rows(library, at + c)
                tile = extend(tile, own, others, chebyshev)
                held = larger(load(minima, slot + c), fresh)
                store(minima, slot + c, smaller(least_row(tile), held))
            if packet.ranks_vectors:
                for rank in range(RANKED, packet.per_dimension, WIDTH):
                    tile, held = sift(tile, load(progress.bounds, rank))
                    store(progress.bounds, rank, held)
            at, fresh = at + packet.stride, zero
    return groups


@helper
def tighten_limits(
    sketch: Sketch, packet: Packet, progress: Progress, known: int, groups: int, needed: int
) -> None:
    """Take in the groups after the `known` ones, which were noted up to `needed` coordinates."""
    bounds, minima = progress.bounds, progress.minima
    for m in range(packet.dimensions):
        slot, column = m * packet.per_dimension, m * packet.variables * WIDTH
        last = slot + packet.per_dimension - WIDTH
        kth = load(bounds, last)
        if packet.lowest + m * packet.variables > needed:
            for group in range(known, groups):
                store(minima, group * packet.per_group + column, filled(kth, np.inf))
            continue
        for group in range(groups if packet.ranks_vectors else known, groups):
            loser = load(minima, group * packet.per_group + column)
            for rank in range(slot + RANKED, last, WIDTH):  # each keeps the winner
                held = load(bounds, rank)
                store(bounds, rank, smaller(loser, held))
                loser = larger(loser, held)
            kth = smaller(loser, kth)
        store(bounds, last, kth)
        limit = kth * filled(kth, sketch.stretch) + load(bounds, slot + MARGIN)
        # A lane that asks nothing may have NaN here, and keeps its limit.
        limit = larger(limit, filled(kth, 0.0))
        store(bounds, slot + LIMIT, smaller(limit, load(bounds, slot + LIMIT)))
