"""Simplex projection, S-map and a whole skill assessment.

The alternatives return point forecasts only; xr_embed's times include its intervals.
"""

from functools import partial

import kedm
import pandas as pd
import pyEDM

from tests.benchmarks.job import Job, lorenz, red_noise

D, THETA = 4, 2.0


def with_kedm(model, tau, x):
    library, targets = x[: len(x) // 2], x[len(x) // 2 :]
    if model == "simplex":
        return kedm.simplex(library, targets, E=D, tau=tau, Tp=1)
    return kedm.smap(library, targets, E=D, tau=tau, Tp=1, theta=THETA)


def with_pyedm(model, tau, x):
    n = len(x)
    run = pyEDM.Simplex if model == "simplex" else partial(pyEDM.SMap, theta=THETA)
    table = pd.DataFrame({"time": range(n), "x": x})
    halves = {"lib": [1, n // 2], "pred": [n // 2 + 1, n]}
    return run(dataFrame=table, columns="x", target="x", E=D, tau=-tau, kdWorkers=1, **halves)


def model_job(model, system, library):
    make, tau = {"AR(1)": (red_noise, 1), "Lorenz": (lorenz, 18)}[system]
    theta = THETA if model == "smap" else None
    return Job(
        f"`hindcast`, {model}, d = {D}, {library} library, {system}, N = 3,000",
        partial(make, 20, 3000),
        lambda da: da.embed.hindcast(library=library, tau=tau, d=D, model=model, theta=theta),
        {"kEDM": partial(with_kedm, model, tau), "pyEDM": partial(with_pyedm, model, tau)},
        {"simplex": 3, "smap": 10}[model] if library == "fixed" else 1,  # theirs stays fixed
    )


def skill_job(system, make):
    return Job(
        f"`skill`, all defaults, 12 leads, {system}, N = 1,000",
        partial(make, 1, 1000),
        lambda da: da.embed.skill(12),
        {"pyEDM, one S-map": partial(with_pyedm, "smap", 1)},
        1,
    )


JOBS = [
    *(
        model_job(model, system, library)
        for model in ("simplex", "smap")
        for system in ("AR(1)", "Lorenz")
        for library in ("fixed", "expanding")
    ),
    skill_job("AR(1)", red_noise),
    skill_job("Lorenz", lorenz),
]
