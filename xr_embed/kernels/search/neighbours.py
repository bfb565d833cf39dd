"""Exact nearest neighbours among states: the one search that every analysis uses."""

from functools import partial
from itertools import pairwise
from typing import Literal

import numpy as np

from xr_embed.kernels import Bools, Ints
from xr_embed.kernels.base.lanes import WIDTH
from xr_embed.kernels.base.pieces import in_pieces
from xr_embed.kernels.search.request import Neighbours, Request
from xr_embed.kernels.search.sketch import LONGEST_SKETCHED, find_frame, in_float32, in_float64
from xr_embed.kernels.search.states import States
from xr_embed.kernels.search.tree import build_tree, lay_out, one_leaf
from xr_embed.kernels.search.walk import SEARCH

Strategy = Literal["sweep", "pruned"]

# A tree saves more than it costs from so many vectors, a number that multiplies with each
# coordinate in noise. Per coordinate it is capped, since a map may have few dimensions unseen.
_TREE_PAYS, _PER_FURTHER_COORDINATE = 350, 1.5
_AT_MOST_PER_COORDINATE, _PER_COORDINATE_IF_SMOOTH = 600, 130
_MANY_NEIGHBOURS = 24  # a sweep bounds each by a whole block, which is too loose for more
# A series is smooth if its squared changes over one sample are this share of those over many.
_SMOOTH_SHARE, _MANY_SAMPLES = 0.02, 37  # a prime, and so no multiple of a short period
_FEW_QUERIES = 500  # per series: sweeping for these is quicker than building the trees
# A tree built for many dimensions prunes badly in the first few, so a search of several starts a
# new one at each of these. Few queries repay fewer trees, and so does a smooth joint state, whose
# first delay has unfolded it.
_TREE_STARTS, _TREE_STARTS_IF_FEW, _TREE_STARTS_IF_JOINT = (0, 1, 3), (0, 1), (0, 3)
_STEPS_PER_INSERTION = 50


def nearest(
    states: States,
    *,
    dimensions: int = 1,
    k: int = 1,
    spare: int = 0,
    library: Bools | None = None,
    queries: Bools | None = None,
    past_only: bool = False,
    chebyshev: bool = False,
    packed: bool = False,
    strategy: Strategy | None = None,
) -> Neighbours:
    """Find each vector's `k` nearest neighbours in `dimensions` dimensions from `states.d` up.

    A vector takes part in a dimension only if it has `spare` further delays. The masks `library`
    and `queries` limit who can be a neighbour, and who gets some. Neighbours lie outside the
    Theiler window, and before it if `past_only`. Ties go to the earliest sample. With `packed`
    the result has an entry for each of the `queries`, in time order, and not for every sample.
    The `strategy` changes only the speed.
    """
    rows, size = states.depth.shape
    variables, d = states.variables, np.maximum(states.d, 1)
    usable = (states.depth - spare) * variables  # coordinates, by row and time
    in_library = usable if library is None else usable * library
    in_queries = usable if queries is None else usable * queries
    few = queries is not None and int(np.count_nonzero(queries)) <= _FEW_QUERIES * rows
    if strategy is None:
        most = (int(d.max(initial=1)) + dimensions - 1) * variables
        strategy = _quicker(states, in_library, most, k, few)
    as_tree = strategy == "pruned"

    if packed and queries is not None:
        places = queries.cumsum(axis=1, dtype=np.int64) - 1
    else:
        places = np.tile(np.arange(size), (rows, 1))
    shape = (rows, places[:, -1:].max(initial=-1) + 1, dimensions, k)
    found = Neighbours(np.full(shape, -1, np.int32), np.full(shape, np.nan))

    frame, whole = find_frame(states)
    for first, stop in _stages(states, dimensions, as_tree, few):
        request = Request(
            coordinates=(d + first) * variables,
            variables=variables,
            dimensions=stop - first,
            before=states.theiler,
            after=np.full(rows, size) if past_only else states.theiler,
            first_column=first,
            places=places,
        )
        lowest, highest = request.coordinates, (d + stop - 1) * variables
        offered = asking = lay_out(states, frame, in_library, lowest, highest, as_tree=as_tree)
        if queries is not library:
            asking = lay_out(states, frame, in_queries, lowest, highest, as_tree=as_tree)
        tree = build_tree(offered) if as_tree else one_leaf(offered, k)
        # A tree nearly always skips most of its vectors, and tiny pieces would keep threads idle.
        comparing = offered.vectors[:1].size * (1 if as_tree else WIDTH)
        steps = comparing + WIDTH * _STEPS_PER_INSERTION * k * k
        waiting = np.ones(rows * asking.vectors.shape[1], np.bool_)  # by packet of queries
        task = tree, offered, asking, request, found, waiting
        if size <= LONGEST_SKETCHED:
            sketch = in_float32(offered, asking, tree, frame, whole, chebyshev)
            in_pieces(partial(SEARCH[chebyshev, True], sketch, *task), len(waiting), steps)
        if waiting.any():
            sketch = in_float64(offered, asking, tree)
            in_pieces(partial(SEARCH[chebyshev, False], sketch, *task), len(waiting), steps)
    return found


def _stages(states: States, dimensions: int, as_tree: bool, few: bool) -> list[tuple[int, int]]:
    """Cut the dimensions into ranges that share one layout of the vectors."""
    if not as_tree:
        return [(0, dimensions)]
    starts: tuple[int, ...] = _TREE_STARTS_IF_FEW if few else _TREE_STARTS
    if dimensions > 1 and states.variables > 2 and _is_smooth(states):
        starts = _TREE_STARTS_IF_JOINT
    return list(pairwise([*(start for start in starts if start < dimensions), dimensions]))


def _quicker(states: States, in_library: Ints, coordinates: int, k: int, few: bool) -> Strategy:
    if k > _MANY_NEIGHBOURS:
        return "pruned"
    if few:
        return "sweep"
    vectors = int(np.count_nonzero(in_library > 0)) / max(int(states.active.sum()), 1)
    pays_in_noise = vectors * _PER_FURTHER_COORDINATE ** (1 - coordinates) >= _TREE_PAYS
    if pays_in_noise or vectors >= _AT_MOST_PER_COORDINATE * coordinates:
        return "pruned"
    is_long = vectors >= _PER_COORDINATE_IF_SMOOTH * coordinates
    return "pruned" if is_long and _is_smooth(states) else "sweep"


def _is_smooth(states: States) -> bool:
    """A smooth series keeps near a curve or a surface, most of which is far from any query."""
    x = states.values
    near = np.nansum((x[:, 1:] - x[:, :-1]) ** 2)
    far = np.nansum((x[:, _MANY_SAMPLES:] - x[:, :-_MANY_SAMPLES]) ** 2)
    return bool(near < _SMOOTH_SHARE * far)
