"""The size of anomalies through a cycle.

It is measured at evenly spaced knots, and runs straight from one to the next. Steps from month to
month would put jumps into a smooth series that is divided by it.
"""

from collections.abc import Sequence

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.jit import kernel
from xr_embed.kernels.seasons.cycles import Cycle

_KNOTS = 24  # every month, and every hour of a day, falls on one
_SAMPLES_PER_KNOT = 5  # with fewer, dividing by the spread would flatten the series itself
_DECIMALS = 9  # of a position among the knots, so that rounding moves no sample off its own


def seasonal_spread(anomalies: Floats, cycles: Sequence[Cycle]) -> Floats:
    """The root mean square at each sample's place, in as many nested cycles as a row can afford."""
    size = anomalies.shape[1]
    spread, groups = np.empty_like(anomalies), np.zeros(size, np.int64)
    _fit(anomalies, groups, np.zeros(size), 1, 0, spread)
    for cycle in cycles:
        turns = np.arctan2(cycle.waves[:, 1], cycle.waves[:, 0]) / (2 * np.pi)
        positions = np.round(_KNOTS * turns, _DECIMALS) % _KNOTS
        _fit(anomalies, groups, positions, int(groups.max()) + 1, _SAMPLES_PER_KNOT, spread)
        groups = cycle.groups
    return spread


@kernel
def _fit(
    x: Floats, groups: Ints, positions: Floats, group_count: int, enough: int, spread: Floats
) -> None:
    """Each group has knots of its own. Rows without `enough` samples keep their `spread`."""
    before = groups * _KNOTS + positions.astype(np.int64)
    after = groups * _KNOTS + (positions.astype(np.int64) + 1) % _KNOTS
    share = positions % 1  # of the knot after
    for row in range(len(x)):
        squares, weights = np.zeros(group_count * _KNOTS), np.zeros(group_count * _KNOTS)
        for t in range(len(groups)):
            if not np.isnan(x[row, t]):
                weights[before[t]] += 1 - share[t]
                weights[after[t]] += share[t]
                squares[before[t]] += (1 - share[t]) * x[row, t] ** 2
                squares[after[t]] += share[t] * x[row, t] ** 2
        valid, used = 0.0, 0
        for knot in range(len(weights)):
            if weights[knot] > 0:
                valid, used = valid + weights[knot], used + 1
                squares[knot] = np.sqrt(squares[knot] / weights[knot])
        if valid + 0.5 > enough * used:
            for t in range(len(groups)):
                spread[row, t] = (1 - share[t]) * squares[before[t]] + share[t] * squares[after[t]]
