"""The search itself. It answers a packet of eight queries at a time, one per lane.

The packet walks a tree, which for the sweep is a single leaf. Of each group of vectors that it
meets it notes only the least sketched distance, without a branch on the values. The k-th least of
those gives a limit that no neighbour exceeds, which prunes the walk. The few groups within the
limit are then measured in float64, so the sketch's rounding changes no result.

The distance in one more dimension is the last one plus a term for each variable, so one pass
serves a range of dimensions. Work item `row * blocks + b` is query block b of a row.
"""

import numpy as np

from xr_embed.kernels import Bools
from xr_embed.kernels.base.jit import ZERO, kernel_with
from xr_embed.kernels.base.lanes import WIDTH
from xr_embed.kernels.search.measuring import measure_groups, report
from xr_embed.kernels.search.noting import (
    coordinates_needed,
    note_blocks,
    open_bounds,
    tighten_limits,
)
from xr_embed.kernels.search.packet import RANKED, Packet, Progress
from xr_embed.kernels.search.request import Neighbours, Request
from xr_embed.kernels.search.sketch import Sketch
from xr_embed.kernels.search.tree import Blocks, Tree, count_blocks, count_levels, first_block

_CHEBYSHEV = _IN_FLOAT32 = False  # compiled for each value of these; a branch on them would spill
_DEEPEST = 64  # nodes waiting in a walk; one per level of the tree
# Groups measured for each neighbour, beyond which float32 blurs too much to be of use, as it does
# the turns of an exact cycle. A row starts with the allowance of a few packets.
_MOST_MEASURED, _PACKETS_IN_HAND = 10, 8
_NO_LIMIT = 2**62


def _search(
    sketch: Sketch,
    tree: Tree,
    offered: Blocks,
    asked: Blocks,
    request: Request,
    found: Neighbours,
    waiting: Bools,
    start: int,
    stop: int,
) -> None:
    """Answer the packets that are `waiting`. Those of a row that proves blurred wait on."""
    library, queries, spans = offered.vectors, asked.vectors, offered.spans
    coordinates, variables, dimensions, before, after, first_column, places = request
    k, stride = found.sample.shape[3], library.shape[2] * WIDTH
    further = (dimensions - 1) * variables  # coordinates, after those of the first dimension
    per_group, per_dimension = (further + 1) * WIDTH, RANKED + k * WIDTH
    most_groups = tree.capacity + tree.leaf_blocks // tree.group_size + 1
    ranks = dimensions * WIDTH * (k + 1)
    ranks_vectors = dimensions == 1 and k > 1 and tree.capacity > 0
    progress = Progress(
        bounds=np.empty(dimensions * per_dimension, sketch.boxes.dtype),
        minima=np.zeros(most_groups * per_group, sketch.boxes.dtype),
        begins=np.empty(most_groups, np.int64),
        chosen=np.empty(most_groups, np.int64),
        best=np.empty(ranks),
        holders=np.zeros(ranks),
        exact=np.empty(WIDTH),
    )
    stack = np.empty((_DEEPEST, 2), np.int64)  # of nodes and their levels
    per_packet, allowance = _MOST_MEASURED * WIDTH * dimensions * k, 0
    for item in range(start, stop):
        row, block = divmod(item, queries.shape[1])
        lanes = min(WIDTH, asked.sizes[row] - block * WIDTH)
        if not block or item == start:
            allowance = _PACKETS_IN_HAND * per_packet if _IN_FLOAT32 else _NO_LIMIT
        waiting[item] &= lanes > 0
        if not waiting[item] or allowance < 0:
            continue
        allowance += per_packet
        packet = Packet(
            row=row,
            asking=item * stride,
            first=row * library.shape[1] * stride,
            blocks=count_blocks(offered.sizes[row]),
            stride=stride,
            time=stride - WIDTH,
            earliest=asked.spans[row, block, 0],
            latest=asked.spans[row, block, 1],
            lowest=coordinates[row],
            variables=variables,
            dimensions=dimensions,
            k=k,
            before=before[row],
            after=after[row],
            group_size=tree.group_size,
            ranks_vectors=ranks_vectors,
            per_group=per_group,
            per_dimension=per_dimension,
        )
        open_bounds(sketch, packet, progress.bounds, _CHEBYSHEV)
        for rank in range(ranks):
            progress.best[rank] = np.inf

        levels = count_levels(packet.blocks, tree.leaf_blocks)
        stack[0, 0], stack[0, 1], pending, groups = 1, 0, 1, ZERO
        while pending and allowance >= 0:
            pending -= 1
            node, level, needed = stack[pending, 0], stack[pending, 1], packet.lowest + further
            if level:
                needed = coordinates_needed(sketch, packet, progress.bounds, node, _CHEBYSHEV)
            if needed and level < levels:  # visit first the child on the side of the middle query
                axis, left = np.uint64(tree.splits[row, np.uint64(node)]), 2 * node
                middle = sketch.queries[row, block, axis, np.uint64(lanes // 2)]
                right = middle > sketch.boxes[row, np.uint64(left), axis, 1]
                stack[pending, 0], stack[pending + 1, 0] = left + (not right), left + right
                stack[pending, 1] = stack[pending + 1, 1] = level + 1
                pending += 2
            elif needed:
                leaf = (
                    first_block(node, level, packet.blocks),
                    first_block(node + 1, level, packet.blocks),
                )
                known = groups
                groups = note_blocks(
                    sketch, packet, progress, spans, leaf, needed, known, _CHEBYSHEV
                )
                tighten_limits(sketch, packet, progress, known, groups, needed)
            if groups >= tree.capacity or not pending:
                allowance = measure_groups(
                    sketch, packet, progress, library, queries, spans, groups, allowance, _CHEBYSHEV
                )
                groups = ZERO

        if allowance >= 0:
            waiting[item] = False
            report(packet, progress, queries, lanes, places, first_column, found, _CHEBYSHEV)


# By whether the distance is Chebyshev's, and whether the sketch is in float32.
SEARCH = {
    (chebyshev, single): kernel_with(_search, _CHEBYSHEV=chebyshev, _IN_FLOAT32=single)
    for chebyshev in (False, True)
    for single in (False, True)
}
