"""Print the figures of the page on a user's own function.

    python -m tests.benchmarks.own_function [speed trend statistic kept tail]

No rule was chosen on this seed.
"""

import sys
import time
from functools import partial

import numpy as np
import xarray as xr

import xr_embed
from tests import null_cases
from tests.benchmarks.dynamics_accuracy import row, table
from tests.benchmarks.windows import SEED, share
from tests.coupled import garch
from tests.null_cases import dated, time_asymmetry
from tests.random_series import red_noise

MONTHS = 480


def noises(count):
    rng = np.random.default_rng(SEED)
    known = null_cases.stationary(rng, count, MONTHS, 12)
    kept = ["AR(0.6)", "AR(0.95)", "sine and AR(0.6)", "AR(0.9) with a seasonal spread"]
    events = rng.exponential(size=(count, MONTHS)) * (rng.random((count, MONTHS)) < 0.05)
    return {
        "white noise": rng.normal(size=(count, MONTHS)),
        **{name: known[name] for name in [*kept, "trend and AR(0.6)"]},
        "sparse: zero but for 5% of the samples": events,
    }


def variance_trend(values, surrogates, variance=np.nanvar):
    windows = dated(values, "MS").embed.rolling("10 years")
    return windows.trend(variance, surrogates=surrogates).p_value


def two_sided(values, n, statistic=time_asymmetry):
    return dated(values, "MS").embed.nonlinearity(n, statistic=statistic).p_value


def trend(count=400):
    table("Series", "p <= 0.05")
    for name, values in noises(count).items():
        row(name, share(variance_trend(values, 39)))
    returns = garch(np.random.default_rng(SEED).normal(size=(count // 2, MONTHS)))
    row("GARCH returns", share(variance_trend(returns, 39)))
    noise = red_noise(SEED, (count // 2, MONTHS), 0.6)
    for last in (1.25, 1.5, 2):
        growing = noise * np.linspace(1, last, MONTHS)
        row(f"AR(0.6) whose spread grows {last:g}-fold", share(variance_trend(growing, 39)))
    slowing = null_cases.rising_memory(np.random.default_rng(SEED), count // 2, MONTHS)
    row("AR(1) that rises from 0.2 to 0.95", share(variance_trend(slowing, 39)))


def statistic(count=1000):
    table("Series", "p <= 0.05")
    for name, values in noises(count).items():
        row(name, share(two_sided(values, 39)))
    for name, values in null_cases.chaotic(np.random.default_rng(SEED), 100, MONTHS, 12).items():
        row(name, share(two_sided(values, 39)))


def kept(count=400):
    """A statistic that the surrogates keep nearly, but not quite."""

    def memory(x):
        x = x - x.mean()
        return x[1:] @ x[:-1] / (x @ x)

    table("Series", "p <= 0.05 for the autocorrelation at lag 1")
    for name, values in noises(count).items():
        row(name, share(two_sided(values, 39, memory)))


def tail(count=2000):
    """With the fewest surrogates that allow p = 0.001, which a series must then all outdo.

    The first few are the same however many there are, so those rule out most series cheaply.
    """

    def outdoing(test, values, sides):
        for n in (19, 199, 1000 * sides - 1):
            if len(values):
                values = values[np.isclose(test(values, n), sides / (n + 1))]
        return len(values)

    def variance(x):  # np.nanvar of a series without gaps, in a fifth of the time
        return x @ x / len(x) - (x.sum() / len(x)) ** 2

    table(f"Of {count} series, p <= 0.001", "Trend of the variance", "Time asymmetry")
    for name, values in noises(count).items():
        trending = outdoing(partial(variance_trend, variance=variance), values, 1)
        row(name, trending, outdoing(two_sided, values, 2))


def speed(count=10_000):
    """Against a bare loop, for two functions of about 0.1 ms. The least of five turns each."""

    def in_numpy(x):
        return sum(np.std(x[lag:] - x[:-lag]) for lag in range(1, 8))

    def in_python(x):
        return sum(step * step for step in range(2000)) + x[0]

    table("Function", "Samples", "Workers", "Loop, ms a series", "apply over loop: CPU", "Clock")
    for func in (in_numpy, in_python):
        for n in (500, 2000):
            da = xr.DataArray(red_noise(SEED, (count, n)), dims=("cell", "time"))
            for workers in (1, None):
                loop, ours = _taking_turns(func, da, workers)
                ratios = (f"{each:.2f}" for each in ours / loop)
                row(func.__name__, n, workers or "default", f"{1e3 * loop[0] / count:.3f}", *ratios)


def _taking_turns(func, da, workers):
    jobs = [lambda: np.array([func(x) for x in da.values]), lambda: da.embed.apply(func)]
    times = np.empty((5, 2, 2))
    with xr_embed.set_options(workers=workers):
        for turn, job in np.ndindex(times.shape[:2]):
            start = np.array([time.process_time(), time.perf_counter()])
            jobs[job]()
            times[turn, job] = [time.process_time(), time.perf_counter()] - start
    return times.min(axis=0)


if __name__ == "__main__":
    for study in (speed, trend, statistic, kept, tail):
        if study.__name__ in sys.argv or len(sys.argv) == 1:
            study()
