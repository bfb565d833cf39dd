"""Measures that no choice of coordinates changes: their frame, and the correlation dimension."""

from collections.abc import Callable
from functools import partial

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.counts import Given
from xr_embed.kernels.base.signals import Signals
from xr_embed.kernels.base.status import Status, first_reason
from xr_embed.kernels.invariants.pair_counts import DIMENSIONS, RADII, count_pairs
from xr_embed.kernels.invariants.scaling import power_range
from xr_embed.kernels.reconstruction.settling import Policy, Settled, settle
from xr_embed.kernels.search.states import States

Measures = dict[str, Floats | Ints]  # by name and row

_PAIRS_PER_DELAY = 200  # close pairs come in runs, about as long as the delay
_FEWEST_PAIRS = 5 * _PAIRS_PER_DELAY


def correlation_dimension(signals: Signals, given: Given, size: int, seed: int) -> Measures:
    settled = settle(signals, given, Policy.UNFOLDED, spare=DIMENSIONS - 1, direction="ahead")
    return where_unfolded(signals, settled, partial(_dimension, size=size, seed=seed))


def where_unfolded(
    signals: Signals, settled: Settled, measure: Callable[[States], Measures]
) -> Measures:
    """Measure the active rows, in standard deviations."""
    rows = np.flatnonzero(settled.states.active)
    found = measure(settled.states.with_values(signals.over(signals.width)).take(rows))
    results: Measures = {**settled.used, "status": settled.status}
    for name, values in found.items():
        results.setdefault(name, np.full((signals.rows, *values.shape[1:]), np.nan))
        results[name][rows] = values
    return results


def _dimension(states: States, size: int, seed: int) -> Measures:
    counts, signals = count_pairs(states, size, seed), states.signals()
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
