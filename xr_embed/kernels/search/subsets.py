"""Neighbours within many libraries that are all drawn from one short series.

Each query ranks all of the series' vectors once. A library's neighbours are then the first of its
members in that ranking: the same, to the last bit, as a search of its own would find.
"""

import numpy as np

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.jit import kernel
from xr_embed.kernels.search.request import Neighbours
from xr_embed.kernels.search.states import States


def nearest_members(
    states: States, usable: Bools, rows: Ints, libraries: Bools, k: int
) -> Neighbours:
    """As `nearest`, packed, by library. `rows` are their series, whose `usable` vectors all ask."""
    shape = (len(rows), int(usable[rows].sum(axis=1).max()), 1, k)
    found = Neighbours(np.full(shape, -1, np.int32), np.full(shape, np.nan))
    for row in np.unique(rows).tolist():
        ranking = _ranking(states, row, np.flatnonzero(usable[row]))
        _first_members(*ranking, libraries, np.flatnonzero(rows == row), found)
    return found


def _ranking(states: States, row: int, times: Ints) -> tuple[Ints, Floats]:
    """By query and rank: the times of the vectors, and their distances; infinite if barred."""
    squared = np.where(np.abs(times[:, None] - times) > states.theiler[row], 0.0, np.inf)
    for offset in states.offsets[row, : states.d[row] * states.variables]:
        coordinate = states.values[row, times + offset]
        squared += (coordinate[:, None] - coordinate) ** 2
    ranked = np.sort(squared)
    has_ties = ((ranked[:, 1:] == ranked[:, :-1]) & (ranked[:, 1:] < np.inf)).any()
    order = np.argsort(squared, stable=bool(has_ties))  # a stable sort is several times slower
    return times[order], np.sqrt(ranked)


@kernel
def _first_members(
    times: Ints, distances: Floats, libraries: Bools, chosen: Ints, found: Neighbours
) -> None:
    """Fill in the `chosen` libraries from a ranking."""
    k = found.sample.shape[3]
    ranks = np.empty(k, np.uint64)
    for query in range(len(times)):
        ranked, allowed = times[query], np.searchsorted(distances[query], np.inf)
        for library in chosen:
            count = rank = 0
            while count < k and rank < allowed:  # write in any case, so as not to branch
                ranks[np.uint64(count)] = rank
                count += libraries[np.uint64(library), np.uint64(ranked[np.uint64(rank)])]
                rank += 1
            for at in range(count):
                found.sample[np.uint64(library), query, 0, at] = ranked[ranks[at]]
                found.distance[np.uint64(library), query, 0, at] = distances[query, ranks[at]]
