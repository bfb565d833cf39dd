"""Lyapunov exponents, correlation dimensions, cross-mapping and transfer entropy."""

import contextlib
import io
from functools import partial

import ennemi
import kedm
import nolds
import numpy as np
from statsmodels.tsa.stattools import grangercausalitytests

from tests.benchmarks.job import Job, batch, lorenz, red_noise

PANEL = 200


def exponent_job(n):
    """nolds gets the delay and the dimension, and fits a plain line; ours also finds all three."""
    settings = {"emb_dim": 3, "lag": 18, "min_tsep": 36, "trajectory_len": 200, "fit": "poly"}
    return Job(
        f"`lyapunov`, Lorenz, N = {n:,}",
        partial(lorenz, 30_000 // n, n),
        lambda da: da.embed.lyapunov(),
        {"nolds": partial(nolds.lyap_r, **settings)},
        5,
    )


def dimension_job(n):
    """nolds counts pairs in one dimension, and ours in three."""
    return Job(
        f"`correlation_dimension`, Lorenz, N = {n:,}",
        partial(lorenz, 30_000 // n, n),
        lambda da: da.embed.correlation_dimension(),
        {"nolds": partial(nolds.corr_dim, emb_dim=3, lag=18, fit="poly")},
        5,
    )


def convergence_job(system, n, tau, d):
    """Each series against its own later self, over seven library sizes with ten draws of each."""
    sizes = np.geomspace(20, n - d * tau, 7).astype(int).tolist()
    make = {"AR(1)": red_noise, "Lorenz": lorenz}[system]
    return Job(
        f"`cross_map`, 7 library sizes, 10 draws, d = {d}, {system}, N = {n:,}",
        partial(make, max(1, 12_000 // n), n),
        lambda da: da.embed.cross_map(da.roll(time=-3), tau=tau, d=d, library_sizes=sizes),
        {
            "kEDM": lambda x: kedm.ccm(
                x, np.roll(x, -3), lib_sizes=sizes, sample=10, E=d, tau=tau, seed=1
            )
        },
        2,
    )


def panel_job(n):
    """The whole panel counts as one series, because kEDM takes it in one call."""

    def ours(da):
        panel = batch(da.values.reshape(PANEL, n))
        return panel.embed.cross_map(panel.rename(series="driver"), tau=1, d=4, library_sizes=n)

    return Job(
        f"`cross_map`, all pairs of {PANEL} series, full library, d = 4, AR(1), N = {n:,}",
        partial(red_noise, 1, PANEL * n),
        ours,
        {"kEDM": lambda x: kedm.xmap(x.reshape(PANEL, n).T, [4] * PANEL)},
        2,
    )


def kraskov_job(n):
    """The estimate alone, from each series' own later self."""
    settings = {"estimator": "kraskov", "lag": 1, "d": 1, "surrogates": 0}
    return Job(
        f"`transfer_entropy`, Kraskov's estimate, AR(1), N = {n:,}",
        partial(red_noise, 1, n),
        lambda da: da.embed.transfer_entropy(da.roll(time=-3), **settings),
        {
            "ennemi": lambda x: ennemi.estimate_mi(
                x, np.roll(x, -3), 1, cond=x, cond_lag=1, max_threads=1
            )
        },
        5,
    )


def granger_job(lag, count=100, n=480):
    """Times are for one series against all. statsmodels is given the order, or tries 1 to 12."""

    def ours(panel):
        settings = {"estimator": "gaussian", "lag": lag, "d": lag}
        return panel.embed.transfer_entropy(panel.rename(series="driver"), **settings)

    def theirs(x):
        with contextlib.redirect_stdout(io.StringIO()):
            for driver in red_noise(count - 1, n).values[:, ::-1]:
                grangercausalitytests(np.column_stack([x, driver]), [lag] if lag else 12)

    lags = f"lag {lag}" if lag else "12 lags"
    return Job(
        f"`transfer_entropy`, Gaussian, all pairs of {count} series, {lags}, AR(1), N = {n:,}",
        partial(red_noise, count, n),
        ours,
        {"statsmodels": theirs},
        20,
    )


JOBS = [
    *(job(n) for job in (exponent_job, dimension_job) for n in (3000, 10_000)),
    convergence_job("AR(1)", 120, 1, 3),
    convergence_job("AR(1)", 500, 1, 3),
    convergence_job("AR(1)", 3000, 1, 4),
    convergence_job("Lorenz", 10_000, 18, 3),
    panel_job(1000),
    kraskov_job(5000),
    granger_job(1),
    granger_job(None),
]
