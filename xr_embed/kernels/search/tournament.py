"""The least of many numbers, kept up to date as they change. Ties go to the first.

One array holds the numbers, and above them levels of minima: each tile of 64 gives a row of 8 to
the next level, until one row is left. `starts` says where each level begins.
"""

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.jit import helper
from xr_embed.kernels.base.lanes import WIDTH, first_lane, least_row, load, load_tile, splat, store

TILE = WIDTH * WIDTH


def level_starts(count: int) -> Ints:
    """For `count` numbers. The array is `starts[-1] + WIDTH` long, and begins full of infinity."""
    starts = [0]
    while count > WIDTH or len(starts) == 1:
        tiles = max(-(-count // TILE), 1)
        starts.append(starts[-1] + tiles * TILE)
        count = tiles * WIDTH
    return np.array(starts)


@helper
def replay(levels: Floats, starts: Ints, first: int, last: int) -> None:
    """Renew the minima above the numbers from `first` to `last`, both included."""
    for level in range(len(starts) - 1):
        first, last = first // TILE, last // TILE
        for tile in range(first, last + 1):
            least = least_row(load_tile(levels, starts[level] + tile * TILE))
            store(levels, starts[level + 1] + tile * WIDTH, least)
        first, last = first * WIDTH, last * WIDTH


@helper
def least(levels: Floats, starts: Ints) -> float:
    top = np.uint64(starts[-1])
    value = levels[top]
    for lane in range(1, WIDTH):
        other = levels[top + np.uint64(lane)]
        value = other if other < value else value
    return float(value)


@helper
def first_place(levels: Floats, starts: Ints, value: float) -> int:
    """Where the least `value` first stands."""
    wanted, row = splat(value), 0
    for level in range(len(starts) - 2, -1, -1):
        tile, winner = starts[level] + row * TILE, 0
        for each in range(WIDTH - 1, -1, -1):  # backwards, so that no branch must leave the loop
            holds = first_lane(load(levels, tile + each * WIDTH) == wanted) < WIDTH
            winner = each if holds else winner
        row = row * WIDTH + winner
    return int(row * WIDTH + first_lane(load(levels, row * WIDTH) == wanted))
