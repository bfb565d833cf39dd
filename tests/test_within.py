"""The counts within a radius equal brute force."""

import numpy as np
import pytest

from tests.naive import vectors
from tests.naive_measures import distances
from tests.random_series import awkward
from xr_embed.kernels.base.signals import Signals
from xr_embed.kernels.search.states import States
from xr_embed.kernels.search.within import Ladder, count_within


@pytest.mark.parametrize("seed", range(10))
def test_counts_on_a_ladder(seed):
    rng = np.random.default_rng(seed)
    x = np.stack([awkward(seed + row, 220) for row in range(3)])
    d, theiler = rng.integers(1, 4, 3), rng.integers(0, 9, 3)
    states = States.delays(Signals.scalar(x), 2, d, theiler, spare=1)
    chosen = states.complete(spare=1) & (rng.random(x.shape) < 0.9)
    lowest = rng.uniform(0.001, 1, 3)
    ladder = Ladder.spanning(lowest, lowest * [1.1, 30, 1e5], np.array([50, 9, 40]))
    found = count_within(states, chosen, ladder, dimensions=2, chebyshev=bool(seed % 2))
    for row, extra in np.ndindex(3, 2):
        points = np.where(chosen[row, :, None], vectors(x[row], -2, d[row] + extra), np.nan)
        apart = distances(points) if seed % 2 else distances(points, "euclidean") ** 2
        apart = apart[np.triu_indices(220, theiler[row] + 1)]
        for rung in range(ladder.steps[row] + 1):
            assert found[row, extra, rung] == np.sum(apart < ladder.radius(np.full(3, rung))[row])
