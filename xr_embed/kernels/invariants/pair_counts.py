"""How many pairs of delay vectors lie within each of a ladder of radii."""

import numpy as np

from xr_embed.kernels import Bools, Ints
from xr_embed.kernels.base.series import sample_of
from xr_embed.kernels.search.states import States
from xr_embed.kernels.search.within import Ladder, count_within

DIMENSIONS = 3
_LOWEST, _HIGHEST = -28, 8  # the squared radii are these powers of two, and all between
RADII = np.sqrt(2.0 ** np.arange(_LOWEST, _HIGHEST + 1))


def count_pairs(states: States, most: int, seed: int) -> Ints:
    """Count among at most `most` vectors, by series, dimension from `d` up, and radius.

    All dimensions use the same vectors. One more count, after the radii, is that of all pairs.
    """
    chosen = sample_of(states.complete(spare=DIMENSIONS - 1), most, seed)
    rows = len(chosen)
    ladder = Ladder(
        lowest=np.full(rows, 2.0**_LOWEST),
        fineness=np.zeros(rows, np.int64),
        steps=np.full(rows, _HIGHEST - _LOWEST),
    )
    counts = np.empty((rows, DIMENSIONS, len(RADII) + 1), np.int64)
    counts[:, :, :-1] = count_within(states, chosen, ladder, dimensions=DIMENSIONS, chebyshev=False)
    counts[:, :, -1] = _pairs_apart(chosen, states.theiler)[:, None]
    return counts


def _pairs_apart(chosen: Bools, theiler: Ints) -> Ints:
    """Count the pairs of chosen samples that lie outside each other's Theiler window."""
    so_far = chosen.cumsum(axis=1)
    last_barred = np.minimum(np.arange(chosen.shape[1]) + theiler[:, None], chosen.shape[1] - 1)
    later = so_far[:, -1:] - np.take_along_axis(so_far, last_barred, axis=1)
    return np.asarray(np.sum(later, axis=1, where=chosen))
