"""A packet of eight queries, one per lane, and what it knows of their neighbours so far.

Positions named `at`, `asking` and `slot` are flat ones, as `load` and `store` take them.
"""

from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.bits import Word, as_word
from xr_embed.kernels.base.jit import helper
from xr_embed.kernels.base.lanes import WIDTH, Lanes, filled, load
from xr_embed.kernels.search.sketch import Numbers

# What each dimension's `bounds` hold, each over the lanes, and all on the scale of the sketch:
LIMIT = 0  # no neighbour is further; negative in a lane that lacks the dimension
MARGIN = WIDTH  # the part of the limit that allows for the query's size
TIE = 2 * WIDTH  # the distance of the k-th neighbour so far, where the sketch has it exactly
HOLDER = 3 * WIDTH  # the time of that neighbour
RANKED = 4 * WIDTH  # from here on, the k least distances noted


class Packet(NamedTuple):
    row: int
    asking: int  # where the queries start
    first: int  # where the row's library starts
    blocks: int  # in that library
    stride: int  # from one block to the next
    time: int  # from the start of a block to its times
    earliest: float  # of the queries
    latest: float
    lowest: int  # the coordinates of the first dimension
    variables: int
    dimensions: int
    k: int
    before: int
    after: int
    group_size: int
    ranks_vectors: bool  # whether each vector's distance is ranked, or just each group's least
    per_group: int  # the room in `Progress.minima`
    per_dimension: int  # the room in `Progress.bounds`


class Progress(NamedTuple):
    bounds: Numbers
    minima: Numbers  # the least sketched distance by group, coordinate from `lowest` on, and lane
    begins: Ints  # each group's first block
    chosen: Ints  # room for a list of groups
    best: Floats  # exact distances by dimension, lane and rank, with a spare rank
    holders: Floats  # their times
    exact: Floats  # room for one block's distances


@helper
def hopeful(distance: Lanes, earliest: float, bounds: Numbers, slot: int) -> Word:
    """The lanes that may gain from vectors at least this far away, and no earlier than this."""
    is_closer = distance < load(bounds, slot + TIE)
    is_earlier = filled(distance, earliest) <= load(bounds, slot + HOLDER)
    return as_word((distance <= load(bounds, slot + LIMIT)) & (is_closer | is_earlier))


@helper
def first_rank(packet: Packet, dimension: int, lane: int) -> Word:
    """Where a query's neighbours start in `best` and `holders`."""
    return np.uint64((dimension * WIDTH + lane) * (packet.k + 1))
