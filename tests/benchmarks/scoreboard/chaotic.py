"""Tasks on the first variable of the chaotic flows of dysts: one record of each, clean or noisy."""

from functools import partial

import numpy as np

from tests.benchmarks.chaos import LEADS
from tests.benchmarks.flows import chaotic_flows, observe
from tests.benchmarks.scoreboard.tasks import CACHE, Task, Trial, dated, half_of

ORBITS = CACHE / "orbits"
_SAMPLES = 512


def flows_of(half):
    return half_of(list(chaotic_flows(ORBITS)), half)


def followed(clean, noisy):
    """The task of following orbits, by series and time, whose standard deviation is 1."""
    past, outcomes = noisy[:, -LEADS - _SAMPLES : -LEADS], noisy[:, -LEADS:]
    scale, orbit = np.ones(len(past)), clean[:, -LEADS:]
    return Task([Trial(dated(past, None), LEADS, past, outcomes, scale, orbit=orbit)])


def flows(noise, half):
    chosen = flows_of(half)[bool(noise) :: 2]
    pairs = [observe(flow.orbit[:, 0], noise, seed) for seed, flow in enumerate(chosen)]
    return followed(*np.swapaxes(pairs, 0, 1))


TASKS = {"flows, clean": partial(flows, 0), "flows, 5% noise": partial(flows, 0.05)}
