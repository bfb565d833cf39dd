"""Autocorrelation, mutual information, false neighbours and Cao's method."""

from functools import partial

import ennemi
import numpy as np
from nolitisea.embedding.mutual import embedded_mutual_information
from numpy.lib.stride_tricks import sliding_window_view
from pykdtree.kdtree import KDTree
from scipy.spatial import cKDTree
from statsmodels.tsa.stattools import acf

from tests.benchmarks.job import Job, lorenz, red_noise

LAGS, BINS = 50, 13


def bincount_loop(x):
    codes = np.minimum(((x - x.min()) * (BINS / np.ptp(x))).astype(np.intp), BINS - 1)
    rows, curve = codes * BINS, []
    for lag in range(LAGS + 1):
        joint = np.bincount(rows[: len(x) - lag] + codes[lag:], minlength=BINS**2)
        p = joint.reshape(BINS, BINS) / (len(x) - lag)
        seen = p > 0
        curve.append(p[seen] @ np.log2(p[seen] / np.outer(p.sum(1), p.sum(0))[seen]))
    return curve


def search_alone(tree, tau, x):
    """An easier job than ours: no Theiler window, no statistics."""
    for d in range(1, 11):
        vectors = np.ascontiguousarray(sliding_window_view(x, d * tau + 1)[:, :-1:tau])
        tree(vectors).query(vectors, k=2)


def neighbour_job(method, system, n, target):
    make, tau = {"AR(1)": (red_noise, 5), "Lorenz": (lorenz, 18)}[system]
    return Job(
        f"`{method}`, d = 1..10, {system}, N = {n:,}",
        partial(make, max(1, 60_000 // n), n),
        lambda da: getattr(da.embed, method)(tau),
        {
            "pykdtree": partial(search_alone, KDTree, tau),
            "cKDTree": partial(search_alone, cKDTree, tau),
        },
        target,
    )


JOBS = [
    Job(
        "`acf`, 50 lags, N = 3,000",
        partial(red_noise, 500, 3000),
        lambda da: da.embed.acf(LAGS),
        {"statsmodels": partial(acf, nlags=LAGS)},
        2,
    ),
    Job(
        "histogram `ami`, 50 lags, N = 3,000",
        partial(red_noise, 500, 3000),
        lambda da: da.embed.ami(LAGS),
        {
            "`bincount` loop": bincount_loop,
            "nolitisea": partial(embedded_mutual_information, max_lag=LAGS, n_bins=BINS),
        },
        8,
    ),
    Job(
        "Kraskov `ami`, 50 lags, N = 3,000",
        partial(red_noise, 6, 3000),
        lambda da: da.embed.ami(LAGS, estimator="kraskov"),
        {"ennemi": lambda x: ennemi.estimate_mi(x, x, lag=np.arange(1, LAGS + 1), max_threads=1)},
        10,
    ),
    *(
        neighbour_job(method, *case)
        for case in [
            ("AR(1)", 600, 15),
            ("AR(1)", 3000, 10),
            ("AR(1)", 15_000, 5),
            ("Lorenz", 3000, 5),
            ("Lorenz", 100_000, 5),
        ]
        for method in ("fnn", "cao")
    ),
]
