"""How the cost grows, and what start-up, threads, Dask and ties add.

python -m tests.benchmarks.scaling [SECTION ...]
"""

import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from functools import partial

import dask.array
import numba
import numpy as np
import pandas as pd
import xarray as xr

import xr_embed
from tests.benchmarks.interfaces import KINDS, panel, seconds
from tests.benchmarks.job import red_noise
from xr_embed.kernels.base.lanes import HELD_ROWS, WIDTH, load, load_held_rows, load_tile, store
from xr_embed.kernels.base.signals import Signals
from xr_embed.kernels.search.neighbours import nearest
from xr_embed.kernels.search.states import States


def best(function, workers=1, rounds=3):
    with xr_embed.set_options(workers=workers):
        return min(seconds(function) for _ in range(rounds))


def peak_bytes(function):
    tracemalloc.start()
    with xr_embed.set_options(workers=1):
        function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def length():
    """Milliseconds per series by length."""
    for kind in ("smooth", "noisy"):
        for n in (1_000, 10_000, 100_000):
            da = KINDS[kind](100_000 // n, n)
            for method in ("ami", "fnn", "estimate"):
                call = getattr(da.embed, method)
                each, memory = best(call, rounds=2) / len(da), peak_bytes(call) / da.size
                print(f"{method} {kind} N={n}: {1e3 * each:.3g} ms, {memory:.0f} bytes a sample")


def cells():
    for count in (1_000, 10_000, 100_000):
        each = best(red_noise(count, 120).embed.estimate, rounds=2) / count
        print(f"estimate, {count} series of 120: {1e6 * each:.1f} microseconds each")


def dimension():
    da = red_noise(20, 3000)
    for max_d in (2, 5, 10, 20, 40):
        print(f"fnn, max_d={max_d}: {1e3 * best(partial(da.embed.fnn, 5, max_d)) / len(da):.2f} ms")


def ties():
    """Time on tied data over that on untied data."""
    for n in (600, 3000, 25_000):
        plain = red_noise(50_000 // n, n)
        tied = [KINDS["tied"](*plain.shape), plain.round().clip(0, 3), np.maximum(plain - 2.5, 0)]
        calls = {
            "ami": xr_embed.ami,
            "kraskov": partial(xr_embed.ami, max_lag=4, estimator="kraskov"),
            "fnn": partial(xr_embed.fnn, tau=3),
            "cao": partial(xr_embed.cao, tau=3),
            "estimate": xr_embed.estimate,
            "simplex": partial(xr_embed.hindcast, tau=1, d=4, model="simplex"),
        }
        for name, call in calls.items():
            worst = max(best(partial(call, da), rounds=2) for da in tied)
            print(f"{name} N={n}: at worst {worst / best(partial(call, plain)):.2f}")


def threads():
    for shape in ((30_000, 120), (600, 3000)):
        da = panel(list(KINDS), *shape)
        lazy = da.chunk(time=len(da) // 10)
        for method in (xr_embed.fnn, xr_embed.estimate):
            ways = [
                partial(best, partial(method, da), 1, rounds=1),
                partial(best, partial(method, da), 2, rounds=1),
                partial(best, lambda m=method, da=lazy: m(da).compute(num_workers=2), 2, rounds=1),
            ]
            one, two, tasks = np.min([[way() for way in ways] for _ in range(6)], axis=0)
            print(f"{method.__name__} {shape}: two cores {one / two:.2f}, Dask {tasks / two:.2f}")


def graph():
    values = dask.array.zeros((14_600, 721, 1_440), dtype="f4", chunks=(365, -1, -1))
    stamps = pd.date_range("1980", periods=len(values))
    da = xr.DataArray(values, dims=("time", "lat", "lon"), coords={"time": stamps})
    for method in (xr_embed.ami, xr_embed.fnn, xr_embed.estimate):
        start = time.perf_counter()
        tasks = len(dict(method(da).__dask_graph__()))
        print(f"{method.__name__}: {tasks} tasks in {time.perf_counter() - start:.2f} s")


def start_up():
    estimate = "import xr_embed; xr_embed.systems.lorenz(3200).embed.estimate()"
    forecast = (
        "import numpy as np, xarray as xr, xr_embed\n"
        "months = {'time': xr.date_range('1980', periods=480, freq='MS')}\n"
        "xr.DataArray(np.random.default_rng(0).normal(size=480), months).embed.forecast(12)"
    )
    chaos = "import xr_embed; xr_embed.systems.lorenz(3200).sel(component='x').embed.forecast(50)"
    with tempfile.TemporaryDirectory() as folder:

        def python(*words, cache="estimate"):
            variables = {"NUMBA_CACHE_DIR": f"{folder}/{cache}", "PYTHONDONTWRITEBYTECODE": ""}
            command = [sys.executable, *words]
            subprocess.run(command, env=os.environ | variables, check=True, capture_output=True)

        for name, code in {"estimate": estimate, "forecast": forecast, "chaos": chaos}.items():
            print(f"first {name}: {seconds(partial(python, '-c', code, cache=name)):.1f} s")
        commands = [("-c", "import xarray"), ("-c", estimate), ("-m", "xr_embed", "--help")]
        rounds = [[seconds(partial(python, *words)) for words in commands] for _ in range(7)]
        bare, later, usage = np.min(rounds, axis=0)
        print(f"import xarray: {bare:.2f} s, later estimate: {later:.2f} s, --help: {usage:.2f} s")


@numba.njit
def sums_and_products(numbers, steps):
    """As many as the processor can do: all in registers, and none waits for another."""
    sums, products, operand = load_held_rows(numbers, 0), load_tile(numbers, 0), load(numbers, 0)
    for _ in range(steps):
        sums, products = sums + operand, products * operand
    store(numbers, 0, sums)
    store(numbers, WIDTH**2, products)


def limit():
    """Billions of operations a second, in eight lanes. A fused one counts once."""
    x, steps = red_noise(1, 8000).values, 10**8
    states = States.delays(Signals.scalar(x), 1, 1, spare=9)
    swept = best(partial(nearest, states, dimensions=10, strategy="sweep"))
    bare = best(partial(sums_and_products, np.ones(2 * WIDTH**2, np.float32), steps))
    # Each pair and coordinate takes a difference, a square and a minimum.
    print(f"sweep, float32: {30 * x.size**2 / swept / 1e9:.0f}", end=", ")
    print(f"limit {steps * (HELD_ROWS + WIDTH) * WIDTH / bare / 1e9:.0f}")
    long = red_noise(20, 30_000)
    pairs = long.size * 500 / best(partial(long.embed.ami, 499))
    print(f"histogram: {pairs / 1e9:.2f} billion pairs a second")


def era5():
    """Series as long as 40 years of days: a season, weather and a little noise."""
    season = 10 * np.sin(2 * np.pi * np.arange(14_600) / 365.25)
    da = red_noise(100, 14_600) + season
    da = da.assign_coords(time=pd.date_range("1980", periods=14_600))
    anomalies = da.embed.anomalies()
    calls = {
        "anomalies": (da, xr_embed.anomalies),
        "estimate, raw": (da, xr_embed.estimate),
        "estimate, anomalies": (anomalies, xr_embed.estimate),
        "fnn": (anomalies[:6], xr_embed.fnn),
    }
    for name, (data, call) in calls.items():
        print(f"{name}: {1e3 * best(partial(call, data)) / len(data):.2f} ms a cell")


SECTIONS = [length, cells, dimension, ties, threads, graph, start_up, limit, era5]

if __name__ == "__main__":
    xr_embed.set_options(progress=False)
    for section in SECTIONS:
        if section.__name__ in sys.argv[1:] or not sys.argv[1:]:
            print(f"\n{section.__name__}. {section.__doc__ or ''}")
            section()
