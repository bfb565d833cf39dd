"""Vectors copied into blocks for the search, and balanced k-d trees over them, one per row.

A tree is implicit. Its vectors are cut into blocks of `WIDTH`; node `2**level + p` holds the
blocks from `p * blocks >> level` to `(p + 1) * blocks >> level`.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.jit import helper, kernel, shared
from xr_embed.kernels.base.lanes import WIDTH, scratch
from xr_embed.kernels.search.states import States

_LEAF_BLOCKS = 6
_NOTED_GROUPS = 64  # that a walk gathers before it measures them, and so learns of ties
_BLOCKS_PER_SQUARED_GROUP = 64  # a larger group is quicker to note, and slower to measure
_SPREAD_SAMPLE = 8  # vectors looked at to choose the coordinate to split
_MULTIPLIER, _INCREMENT, _RANDOM_BITS = 1103515245, 12345, 31  # a linear congruential generator


class Frame(NamedTuple):
    """By row: what is taken from each variable, and what the rest is multiplied by, for float32."""

    origins: Floats
    scale: Floats


class Blocks(NamedTuple):
    """After its coordinates, a vector has one more that holds its time.

    Coordinates that it lacks are infinite, which puts it out of the search in those dimensions.
    """

    vectors: Floats  # by row, block, coordinate and lane
    singles: NDArray[np.float32]  # the same, with the coordinates in a `Frame`
    spans: Floats  # by row and block: the earliest time and the latest
    sizes: Ints  # how many vectors each row has


class Tree(NamedTuple):
    boxes: Floats  # by row, node and coordinate: the least and the greatest finite value
    splits: Ints  # by row and node: the coordinate that best parts its children
    leaf_blocks: int
    group_size: int  # blocks of a leaf that are taken as one
    capacity: int  # groups that may wait to be measured


def lay_out(
    states: States, frame: Frame, usable: Ints, lowest: Ints, highest: Ints, *, as_tree: bool
) -> Blocks:
    """Copy up to `highest` coordinates of the vectors that have at least `lowest` `usable` ones.

    For a tree, close vectors come together. Otherwise they stay in time order.
    """
    rows = len(usable)
    order, sizes = np.empty(usable.shape, np.int64), np.empty(rows, np.int64)
    _arrange(states.values, states.offsets, usable, lowest, highest * as_tree, order, sizes)
    shape = (rows, count_blocks(int(sizes.max(initial=0))), int(highest.max(initial=0)) + 1)
    room = scratch(math.prod(shape))[: math.prod(shape) * WIDTH]
    vectors = room.reshape(*shape, WIDTH)
    singles = scratch(math.prod(shape) // 2 + 1).view(np.float32)[: vectors.size]
    blocks = Blocks(vectors, singles.reshape(vectors.shape), np.empty((*shape[:2], 2)), sizes)
    _gather(states.values, states.offsets, frame, usable, order, blocks)
    return blocks


def build_tree(blocks: Blocks) -> Tree:
    rows, most_blocks, columns, _ = blocks.vectors.shape
    nodes = 2 << count_levels(most_blocks, _LEAF_BLOCKS)
    boxes, splits = np.full((rows, nodes, columns, 2), np.inf), np.empty((rows, nodes), np.int64)
    tree = Tree(boxes, splits, _LEAF_BLOCKS, 1, _NOTED_GROUPS)
    _enclose(blocks, tree)
    return tree


def one_leaf(blocks: Blocks, k: int) -> Tree:
    """The tree of a sweep for k neighbours, among vectors in time order."""
    rows, most_blocks, columns, _ = blocks.vectors.shape
    group_size = max(1, math.isqrt(most_blocks // (_BLOCKS_PER_SQUARED_GROUP * k)))
    no_boxes, no_splits = np.zeros((rows, 0, columns, 2)), np.zeros((rows, 0), np.int64)
    return Tree(no_boxes, no_splits, max(most_blocks, 1), group_size, capacity=0)


@shared
def count_blocks(size: int) -> int:
    return (size + WIDTH - 1) // WIDTH


@helper
def first_block(node: int, level: int, blocks: int) -> int:
    """Where a node starts; it ends where `node + 1` starts."""
    return ((node - (1 << level)) * blocks) >> level


@shared
def count_levels(blocks: int, leaf_blocks: int) -> int:
    levels = 0
    while leaf_blocks << levels < blocks:
        levels += 1
    return levels


@helper
def _select(
    keys: Floats, order: Ints, low: int, high: int, rank: int, spare: tuple[Floats, Ints]
) -> None:
    """Move the smallest of `keys[low:high]` before `rank`. Equal keys rank by sample."""
    later_keys, later_order = spare
    state, one = _INCREMENT, np.uint64(1)
    while low < rank < high:
        # A scrambled pivot, because periodic series defeat any fixed position.
        state = (state * _MULTIPLIER + _INCREMENT) & (2**_RANDOM_BITS - 1)
        at = np.uint64(low + ((state * (high - low)) >> _RANDOM_BITS))
        last = np.uint64(high - 1)
        pivot, pivot_sample = keys[at], order[at]
        keys[at], order[at] = keys[last], order[last]
        edge, above = np.uint64(low), np.uint64(0)
        for i in range(np.uint64(low), last):  # write to both sides, so as not to branch
            key, sample = keys[i], order[i]
            keys[edge], order[edge] = key, sample
            later_keys[above], later_order[above] = key, sample
            less = np.uint64((key < pivot) | ((key == pivot) & (sample < pivot_sample)))
            edge, above = edge + less, above + one - less
        keys[edge], order[edge] = pivot, pivot_sample
        for i in range(above):
            keys[edge + one + i], order[edge + one + i] = later_keys[i], later_order[i]
        if np.int64(edge) < rank:
            low = int(np.int64(edge)) + 1
        else:
            high = int(np.int64(edge))


@helper
def _widest_axis(
    series: Floats, offsets: Ints, usable: Ints, samples: Ints, low: int, high: int, axes: int
) -> int:
    """The coordinate in which a few of `samples[low:high]` lie furthest apart."""
    axis, widest = 0, -1.0
    stride = max(1, (high - low) // _SPREAD_SAMPLE)
    for c in range(axes if axes > 1 else 0):
        least, most = np.inf, -np.inf
        for at in range(low, high, stride):
            i = samples[np.uint64(at)]
            if c < usable[np.uint64(i)]:
                value = series[np.uint64(i + offsets[c])]
                least, most = min(least, value), max(most, value)
        if most - least > widest:
            axis, widest = c, most - least
    return axis


@kernel
def _arrange(
    values: Floats, offsets: Ints, usable: Ints, lowest: Ints, axes: Ints, order: Ints, sizes: Ints
) -> None:
    """List in `order` the times of the vectors to lay out. Splits use the first `axes`."""
    keys = np.empty(usable.shape[1])
    spare = np.empty(usable.shape[1]), np.empty(usable.shape[1], np.int64)
    for row in range(len(values)):
        series, own_offsets, samples, reach = values[row], offsets[row], order[row], usable[row]
        size = 0
        for i in range(len(reach)):
            samples[size] = i
            size += reach[i] >= lowest[row]
        sizes[row] = size
        blocks = count_blocks(size)
        for level in range(count_levels(blocks, 1) if axes[row] else 0):
            for node in range(1 << level, 2 << level):
                low = first_block(node, level, blocks) * WIDTH
                high = min(first_block(node + 1, level, blocks) * WIDTH, size)
                if high - low <= WIDTH:
                    continue
                axis = _widest_axis(series, own_offsets, reach, samples, low, high, axes[row])
                offset = own_offsets[axis]
                for at in range(low, high):
                    i = samples[np.uint64(at)]
                    exists = axis < reach[np.uint64(i)]
                    keys[np.uint64(at)] = series[np.uint64(i + offset)] if exists else np.inf
                middle = first_block(2 * node + 1, level + 1, blocks) * WIDTH
                _select(keys, samples, low, high, middle, spare)


@kernel
def _gather(
    values: Floats, offsets: Ints, frame: Frame, usable: Ints, order: Ints, blocks: Blocks
) -> None:
    vectors, singles, spans, sizes = blocks
    width, variables = vectors.shape[2] - 1, frame.origins.shape[1]
    times, reaches = np.empty(WIDTH, np.int64), np.empty(WIDTH, np.int64)
    for row in range(len(values)):
        for block in range(count_blocks(sizes[row])):
            earliest, latest = usable.shape[1], 0
            for lane in range(WIDTH):
                at = block * WIDTH + lane
                i = times[lane] = order[row, np.uint64(min(at, sizes[row] - 1))]
                reaches[lane] = usable[row, np.uint64(i)] if at < sizes[row] else 0
                vectors[row, block, width, lane] = singles[row, block, width, lane] = i
                earliest, latest = min(earliest, i), max(latest, i)
            spans[row, block, 0], spans[row, block, 1] = earliest, latest
            variable = 0
            for c in range(width):
                origin, scale = frame.origins[row, np.uint64(variable)], frame.scale[row]
                offset = offsets[row, c] if c < offsets.shape[1] else 0
                variable = variable + 1 if variable + 1 < variables else 0
                for lane in range(WIDTH):
                    exists = c < reaches[lane]
                    value = values[row, np.uint64(times[lane] + offset)] if exists else np.inf
                    vectors[row, block, c, lane] = value
                    singles[row, block, c, lane] = (value - origin) * scale


@kernel
def _enclose(laid_out: Blocks, tree: Tree) -> None:
    """Fill the tree from its leaves up."""
    vectors, sizes = laid_out.vectors, laid_out.sizes
    boxes, splits = tree.boxes, tree.splits
    for row in range(len(vectors)):
        blocks = count_blocks(sizes[row])
        levels = count_levels(blocks, tree.leaf_blocks)
        for node in range((2 << levels) - 1, 0, -1):
            widest, splits[row, node] = -np.inf, 0
            for m in range(vectors.shape[2]):
                if node < 1 << levels:
                    gap = boxes[row, 2 * node + 1, m, 0] - boxes[row, 2 * node, m, 1]
                    if widest < gap < np.inf and m < vectors.shape[2] - 1:
                        widest, splits[row, node] = gap, m
                    least = min(boxes[row, 2 * node, m, 0], boxes[row, 2 * node + 1, m, 0])
                    most = max(boxes[row, 2 * node, m, 1], boxes[row, 2 * node + 1, m, 1])
                else:
                    least, most = np.inf, -np.inf
                    end = first_block(node + 1, levels, blocks)
                    for block in range(first_block(node, levels, blocks), end):
                        for lane in range(WIDTH):
                            value = vectors[row, np.uint64(block), np.uint64(m), lane]
                            least = min(least, value)
                            most = max(most, value if value < np.inf else -np.inf)
                boxes[row, node, m, 0], boxes[row, node, m, 1] = least, most
