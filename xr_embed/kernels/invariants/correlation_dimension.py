"""The correlation dimension, from how many pairs of vectors lie within each of some radii."""

from functools import partial

import numpy as np

from xr_embed.kernels import Bools, Ints
from xr_embed.kernels.base.batches import Results
from xr_embed.kernels.base.counts import Given
from xr_embed.kernels.base.series import sample_of
from xr_embed.kernels.base.signals import Signals
from xr_embed.kernels.base.status import Status, first_reason
from xr_embed.kernels.invariants.scaling import power_range
from xr_embed.kernels.invariants.unfolded import where_unfolded
from xr_embed.kernels.reconstruction.settling import Policy, settle
from xr_embed.kernels.search.states import States
from xr_embed.kernels.search.within import Ladder, count_within

DIMENSIONS = 3
_LOWEST, _HIGHEST = -28, 8  # the squared radii are these powers of two, and all between
RADII = np.sqrt(2.0 ** np.arange(_LOWEST, _HIGHEST + 1))
_PAIRS_PER_DELAY = 200  # close pairs come in runs, about as long as the delay
_FEWEST_PAIRS = 5 * _PAIRS_PER_DELAY


def correlation_dimension(signals: Signals, given: Given, size: int, seed: int) -> Results:
    settled = settle(signals, given, Policy.UNFOLDED, spare=DIMENSIONS - 1, direction="ahead")
    return where_unfolded(signals, settled, partial(_dimension, size=size, seed=seed))


def _dimension(states: States, size: int, seed: int) -> Results:
    counts, signals = _count_pairs(states, size, seed), states.signals()
    sums = counts[:, :, :-1] / counts[:, :, -1:]
    sampled_per_delay = np.maximum(states.tau * np.minimum(size / signals.valid, 1), 1)
    too_few = counts[:, -1, :-1] < _PAIRS_PER_DELAY * sampled_per_delay[:, None]
    too_fine = 2 * signals.resolution[:, None] > RADII
    slope, start, end = power_range(np.log2(sums), RADII, (too_few | too_fine).sum(axis=1))
    reasons = {Status.OK: slope > 0, Status.TOO_SHORT: counts[:, 0, -1] < _FEWEST_PAIRS}
    return {
        "dimension": slope,
        "fit_start": start,
        "fit_end": end,
        "correlation_sum": sums,
        "status": first_reason(reasons, Status.NO_SCALING_RANGE),
    }


def _count_pairs(states: States, most: int, seed: int) -> Ints:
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
