"""Print the figures of the pages on surrogates and on rolling windows.

    python -m tests.benchmarks.windows [nonlinearity alarms warnings noise speed memory]

No rule was chosen on this seed, nor on the cases marked as held back.
"""

import sys
import time
import tracemalloc

import numpy as np
import xarray as xr
from scipy import stats

import xr_embed
from tests import null_cases
from tests.benchmarks.dynamics_accuracy import row, table
from tests.null_cases import dated
from tests.random_series import red_noise

SEED = 100
MONTHLY, DAILY = ("MS", 480, 12), ("D", 1826, 365.25)  # frequency, length, period


def share(p):
    return f"{np.mean(np.asarray(p) <= 0.05):.1%}"


def rates(test, groups, axes):
    """A row for each case, and a column for each axis and its number of series."""
    for group in groups:
        columns = [
            (freq, group(np.random.default_rng(SEED), count, n, period))
            for (freq, n, period), count in axes
        ]
        for name in columns[0][1]:
            found = [share(test(dated(cases[name], freq))) for freq, cases in columns]
            row(name + " (held back)" * (group is null_cases.held_back), *found)


def nonlinearity():
    """With 19 surrogates, which give the same level at 0.05 as the default does."""
    table("Series", "40 years of months", "5 years of days")
    groups = null_cases.stationary, null_cases.held_back
    rates(lambda da: da.embed.nonlinearity(19).p_value, groups, [(MONTHLY, 400), (DAILY, 100)])
    axes = [(MONTHLY, 100), (DAILY, 20)]
    rates(lambda da: da.embed.nonlinearity(19).p_value, [null_cases.chaotic], axes)


def alarms():
    """False alarms of the trend in the autocorrelation, in windows of a quarter of the record."""

    def test(da):
        windows = da.embed.rolling(da.sizes["time"] // 4)
        return windows.trend("acf", max_lag=1, surrogates=39).p_value.sel(lag=1)

    table("Series", "40 years of months", "5 years of days")
    rates(test, (null_cases.stationary, null_cases.held_back), [(MONTHLY, 400), (DAILY, 200)])


def warnings(count=300, n=1000):
    """The early-warning test with default arguments, beside Kendall's own p-value."""
    rng = np.random.default_rng(SEED)
    cases = {f"steady at {memory}": red_noise(SEED, (count, n), memory) for memory in (0.2, 0.9)}
    cases["rising from 0.2 to 0.95"] = null_cases.rising_memory(rng, count, n)
    table("Coefficient", "Window 100", "250", "500", "Kendall's own, 250")
    for name, values in cases.items():
        da = xr.DataArray(values, dims=("cell", "time"))
        tests = [da.embed.rolling(window).trend("acf", max_lag=1) for window in (100, 250, 500)]
        curves = da.embed.rolling(250).acf(1).sel(lag=1).T.values
        own = [stats.kendalltau(np.arange(len(curve)), curve).pvalue for curve in curves]
        row(name, *(share(each.p_value.sel(lag=1)) for each in tests), share(own))


def noise(count=2000, n=1000):
    """What Kendall's tau of the autocorrelation is by chance, in AR(0.5)."""
    da = xr.DataArray(red_noise(SEED, (count, n), 0.5), dims=("cell", "time"))
    table("Window", "Median of abs(tau)", "95th percentile")
    for window in (100, 250, 500):
        tau = da.embed.rolling(window).trend("acf", 1, surrogates=1).kendall_tau.sel(lag=1)
        row(window, *np.quantile(abs(tau), [0.5, 0.95]).round(2))


def seconds(*jobs):
    """Of CPU: the least of three runs each, with the jobs taking turns."""
    times = np.empty((3, len(jobs)))
    for turn, at in np.ndindex(times.shape):
        start = time.process_time()
        jobs[at]()
        times[turn, at] = time.process_time() - start
    return [f"{each:.3g}" for each in times.min(axis=0)]


def looped(da, window, stride, call):
    ends = range(da.sizes["time"], window - 1, -stride)[::-1]
    return xr.concat([call(da.isel(time=slice(end - window, end)).embed) for end in ends], "time")


def xarrays_acf(da, window, stride):
    """At lag 1. It needs a record without gaps."""
    views = da.rolling(time=window).construct("within")
    views = views.isel(time=slice(window - 1, None, stride))
    centred = views - views.mean("within", skipna=False)
    products = xr.dot(centred[..., 1:], centred[..., :-1], dim="within")
    return products / xr.dot(centred, centred, dim="within")


def speed():
    series = dated(red_noise(SEED, (1, 2_500), 0.5), "D")[0]
    grid = dated(red_noise(SEED, (2_000, 1_000), 0.5), "MS")
    table("Job", "rolling, s", "Loop over slices, s", "xarray's rolling, s")
    for name, da, window, stride, method, keywords in [
        ("2,001 windows of 500 days", series, 500, 1, "acf", {"max_lag": 1}),
        ("2,001 windows of 500 days", series, 500, 1, "permutation_entropy", {}),
        ("201 windows of 500 days", series, 500, 10, "estimate", {}),
        ("31 windows of 250 months, 2,000 cells", grid, 250, 25, "acf", {"max_lag": 1}),
    ]:
        row(f"`{method}`, {name}", *compared(da, window, stride, method, keywords))
    [trend] = seconds(lambda: grid[:100].embed.rolling(250).trend("acf", max_lag=1))
    row('`trend("acf", max_lag=1)`, 31 windows of 250 months, 100 cells', trend)


def compared(da, window, stride, method, keywords):
    def call(methods):
        return getattr(methods, method)(**keywords)

    jobs = [
        lambda: call(da.embed.rolling(window, stride)),
        lambda: looped(da, window, stride, call),
    ]
    return seconds(*jobs, *[lambda: xarrays_acf(da, window, stride)] * (method == "acf"))


def memory():
    """The peak beyond the input, at the sizes of `speed` and at ten times those."""
    table("Job", "Input, MiB", "All windows, MiB", "Peak, MiB")
    for cells, n, window, stride, method in [
        (1, 2_500, 500, 1, "acf"),
        (1, 25_000, 5_000, 1, "acf"),
        (2_000, 1_000, 250, 25, "acf"),
        (20_000, 1_000, 250, 25, "acf"),
        (100, 1_000, 250, 25, "trend"),
        (1_000, 1_000, 250, 25, "trend"),
    ]:
        da = dated(red_noise(SEED, (cells, n), 0.5), "D")
        da[0, :50].embed.rolling(20).trend("acf", 1)  # loads the kernels
        windows = da.embed.rolling(window, stride)
        tracemalloc.start()
        windows.acf(1) if method == "acf" else windows.trend("acf", 1)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        held = 8 * cells * window * ((n - window) // stride + 1) * (200 if method == "trend" else 1)
        sizes = (f"{each / 2**20:,.1f}" for each in (da.nbytes, held, peak))
        row(f"`{method}`, {cells:,} by {n:,} samples, window {window:,}, stride {stride}", *sizes)


if __name__ == "__main__":
    xr_embed.set_options(workers=1)
    for study in (nonlinearity, alarms, warnings, noise, speed, memory):
        if study.__name__ in sys.argv or len(sys.argv) == 1:
            study()
