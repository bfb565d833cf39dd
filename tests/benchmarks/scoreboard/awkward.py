"""Tasks on generated records that trip forecasters up. The halves have different seeds.

Each maker takes a generator and a length, and its last `LEADS` samples are the outcomes.
"""

from dataclasses import replace
from functools import partial

import numpy as np
import xarray as xr

from tests import suite
from tests.benchmarks.scoreboard.tasks import Task, dated, hold_back

LEADS, SERIES = 12, 24
_red = suite.autoregression(0.7)


def jump(rng, n):
    """By 5 to 20 times the noise, a few samples before the origin."""
    is_after = np.arange(n) >= n - LEADS - rng.integers(3, 20)
    return rng.normal(size=n) + is_after * rng.choice([-1, 1]) * rng.uniform(5, 20)


def growth(rng, n):
    return np.exp(rng.uniform(0.02, 0.1) * np.arange(n) + rng.normal(0, 0.02, n))


def trend(rng, n):
    return rng.choice([-1, 1]) * rng.uniform(0.03, 0.3) * np.arange(n) + _red(rng, n)


def plateau(rng, n):
    middle, width = rng.uniform(0.2, 0.5) * n, rng.uniform(0.02, 0.05) * n
    return 5000 / (1 + np.exp((middle - np.arange(n)) / width)) + rng.normal(0, 10, n)


def _wave(rng, n, period):
    return np.sin(2 * np.pi * (np.arange(n) / period + rng.random()))


def fraction(rng, n):
    return (rng.uniform(0.2, 0.8) + 0.7 * _wave(rng, n, 12) + 0.1 * _red(rng, n)).clip(0, 1)


def sparse_counts(rng, n):
    return rng.poisson(rng.uniform(0.05, 0.5), n).astype(float)


def running_total(rng, n):
    return rng.poisson(rng.uniform(0.5, 5), n).cumsum().astype(float)


def peg(rng, n):
    """A walk that stops for good, or, one time in six, until the outcomes."""
    steps = rng.normal(0, 0.01, n)
    resumes = n - rng.integers(1, LEADS) if rng.random() < 1 / 6 else n
    steps[rng.integers(n // 4, n - 2 * LEADS) : resumes] = 0
    return np.exp(steps.cumsum())


def seasonal(rng, n):
    return 10 + rng.uniform(1, 5) * _wave(rng, n, 12) + _red(rng, n)


def growing_season(rng, n):
    level = 100 * np.exp(rng.normal(0.01, 0.01, n).cumsum())
    return level * (1 + 0.3 * _wave(rng, n, 12) + 0.1 * _wave(rng, n, 4) + rng.normal(0, 0.02, n))


def undated_cycle(rng, n):
    return np.exp(_wave(rng, n, rng.uniform(5, 40))) + rng.normal(0, 0.2, n)


def gaps(rng, n):
    """A tenth of the samples at random, and a long hole; but not the latest."""
    is_missing, hole = rng.random(n) < 0.1, rng.integers(n - 60)
    is_missing[hole : hole + 40] = True
    is_missing[-LEADS - 1 :] = False
    return np.where(is_missing, np.nan, seasonal(rng, n))


def late_start(rng, n):
    x = seasonal(rng, n)
    x[: n - LEADS - rng.integers(15, 80)] = np.nan
    return x


def early_end(rng, n):
    x = seasonal(rng, n)
    x[-LEADS - rng.integers(1, 5) : -LEADS] = np.nan
    return x


def spikes(rng, n):
    x = seasonal(rng, n)
    x[:-LEADS] = suite.spiked(3, rng, x[:-LEADS])
    return x


def two_gaps(rng, n):
    x = seasonal(rng, n)
    x[rng.integers(n - LEADS - 1, size=2)] = np.nan
    return x


def noisy_map(rng, n):
    return suite.noisy(0.05, rng, suite.SYSTEMS["henon"].make(rng, n, 1))


# The maker, the length of the past, and the frequency of its dates.
_RECORDS = {
    "a recent jump": (jump, 150, None),
    "level shifts": (suite.levels(0.02, 0.2), 300, None),
    "growth": (growth, 60, None),
    "a trend": (trend, 100, None),
    "a plateau": (plateau, 160, None),
    "a fraction": (fraction, 180, "MS"),
    "sparse counts": (sparse_counts, 200, None),
    "a running total": (running_total, 120, None),
    "a peg": (peg, 320, None),
    "volatility clusters": (suite.garch, 500, "B"),
    "squared returns": (lambda rng, n: suite.garch(rng, n) ** 2, 600, "B"),
    "a growing season": (growing_season, 96, "MS"),
    "a cycle without dates": (undated_cycle, 250, None),
    "gaps": (gaps, 190, "MS"),
    "a late start": (late_start, 140, "MS"),
    "an early end": (early_end, 110, "MS"),
    "spikes": (spikes, 130, "MS"),
    "a noisy map": (noisy_map, 280, None),
    "a fill value": (two_gaps, 170, "MS"),
}


def generated(name, half):
    make, n, freq = _RECORDS[name]
    rng, period = suite.generator(name, half), 12 if freq == "MS" else 1
    values = np.array([make(rng, n + LEADS) for _ in range(SERIES)])
    return Task([hold_back(dated(values, freq), LEADS, period)], period)


def with_fill_values(half):
    """The gaps hold a fill value that nothing masks. The peers get NaN there."""
    task = generated("a fill value", half)
    [trial] = task.trials
    fills = xr.DataArray(np.resize([1e20, -9999, 9.96921e36], SERIES), dims="series")
    return replace(task, trials=[replace(trial, record=trial.record.fillna(fills))])


TASKS = {name: partial(generated, name) for name in _RECORDS} | {"a fill value": with_fill_values}
