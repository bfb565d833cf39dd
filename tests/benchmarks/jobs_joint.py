"""False neighbours of a joint state."""

from functools import partial

import numpy as np
import xarray as xr
from pykdtree.kdtree import KDTree
from scipy.spatial import cKDTree

import xr_embed
from tests.benchmarks.job import Job, red_noise

VARIABLES = DELAYS = 3


def states(system, count, n):
    if system == "Lorenz":
        values = xr_embed.systems.lorenz(count * n).values.reshape(count, n, -1).swapaxes(1, 2)
    else:
        values = red_noise(count * VARIABLES, n).values.reshape(count, VARIABLES, n)
    return xr.DataArray(values.copy(), dims=("series", "variable", "time"))


def search_alone(tree, tau, x):
    """An easier job than ours: no Theiler window, no statistics."""
    z = x / x.std(axis=1, keepdims=True)
    for d in range(1, DELAYS + 1):
        size = z.shape[1] - d * tau
        vectors = np.hstack([z[:, m * tau : m * tau + size].T for m in range(d)])
        vectors = np.ascontiguousarray(vectors)
        tree(vectors).query(vectors, k=2)


def joint_job(system, tau, n):
    return Job(
        f"joint `fnn`, {VARIABLES} variables, d = 1..{DELAYS}, {system}, N = {n:,}",
        partial(states, system, 90_000 // n, n),
        lambda da: da.embed.fnn(tau, DELAYS, state="variable"),
        {
            "pykdtree": partial(search_alone, KDTree, tau),
            "cKDTree": partial(search_alone, cKDTree, tau),
        },
        3,
    )


JOBS = [
    joint_job(system, tau, n)
    for system, tau in [("AR(1)", 5), ("Lorenz", 16)]
    for n in (3000, 30_000)
]
