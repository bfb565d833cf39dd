"""Permutation entropy, sample entropy and recurrence measures."""

from functools import partial

import antropy
from pyunicorn.timeseries import RecurrencePlot

from tests.benchmarks.job import Job, lorenz, red_noise

SYSTEMS = {
    "AR(1)": red_noise,
    "rounded AR(1)": lambda series, n: red_noise(series, n).round(1),
    "Lorenz": lorenz,
}


def permutation_job(system, d):
    return Job(
        f"`permutation_entropy`, d = {d}, {system}, N = 3,000",
        partial(SYSTEMS[system], 1000, 3000),
        lambda da: da.embed.permutation_entropy(d=d),
        {"antropy": partial(antropy.perm_entropy, order=d, normalize=True)},
        3,
    )


def sample_job(system):
    return Job(
        f"`sample_entropy`, {system}, N = 3,000",
        partial(SYSTEMS[system], 100, 3000),
        lambda da: da.embed.sample_entropy(),
        {"antropy": antropy.sample_entropy},
        3,
    )


def with_pyunicorn(x, **settings):
    plot = RecurrencePlot(x, dim=3, metric="supremum", silence_level=2, **settings)
    diagonal = plot.determinism(), plot.average_diaglength(), plot.max_diaglength()
    return *diagonal, plot.diag_entropy(), plot.laminarity(), plot.trapping_time()


def recurrence_job(system, tau, radius):
    ours, theirs = (
        {"radius": radius},
        {"threshold": radius} if radius else {"recurrence_rate": 0.05},
    )
    return Job(
        f"`recurrence`, {'given radius' if radius else 'rate of 5%'}, d = 3, {system}, N = 5,000",
        partial(SYSTEMS[system], 20, 5000),
        lambda da: da.embed.recurrence(tau, 3, **ours),
        {"pyunicorn": partial(with_pyunicorn, tau=tau, **theirs)},
        10,
    )


JOBS = [
    *(permutation_job(system, d) for system in SYSTEMS for d in (3, 5)),
    *(sample_job(system) for system in SYSTEMS),
    *(recurrence_job("AR(1)", 1, radius) for radius in (1.0, None)),
    *(recurrence_job("Lorenz", 18, radius) for radius in (3.0, None)),
]
