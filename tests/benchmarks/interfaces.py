"""Time every method through each interface, on four shapes of data.

    python -m tests.benchmarks.interfaces [--seconds S] [--kinds KIND,...] [METHOD ...]

Each case runs on as many of the shape's series as fit in about S seconds on one thread, and on
at least one. The series are smooth, noisy, tied and gappy in turn, unless --kinds says otherwise.
The table gives wall seconds for those series, then the projection to the whole shape on all cores.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from distributed import Client, LocalCluster

import xr_embed
from tests.benchmarks.job import lorenz, red_noise

SHAPES = [(100_000, 120), (2_000, 3_000), (20, 25_000), (1, 1_000_000)]
KINDS = {
    "smooth": lorenz,
    "noisy": red_noise,
    "tied": lambda *shape: np.maximum(red_noise(*shape) - 0.6, 0).round(1),
    "gappy": lambda *shape: red_noise(*shape).where(np.random.default_rng(2).random(shape) > 0.03),
}
METHODS = {
    "acf": {},
    "ami": {},
    "delay": {},
    "delay_vectors": {"tau": 2, "d": 3},
    "fnn": {},
    "sampled_fnn": {},
    "cao": {},
    "anomalies": {},
    "estimate": {},
    "forecast": {},
    "hindcast": {},
    "skill": {},
    "lyapunov": {},
    "correlation_dimension": {},
    "surrogates": {},
    "nonlinearity": {"n": 4},
    "cross_map": {},
    "transfer_entropy": {},
    "permutation_entropy": {},
    "sample_entropy": {},
    "recurrence": {},
    "local_dimension": {},
    "analogues": {},
    "modes": {},
}
WITH_A_DRIVER = ("cross_map", "transfer_entropy")


def panel(kinds, series, n):
    each = -(-series // len(kinds))
    values = np.stack([KINDS[kind](each, n).values for kind in kinds[:series]], axis=1)
    stamps = pd.date_range("1900", periods=n, freq="MS" if n < 1000 else "D" if n < 1e5 else "h")
    columns = np.ascontiguousarray(values.reshape(-1, n)[:series].T, "f4")
    return xr.DataArray(columns, dims=("time", "series"), coords={"time": stamps}, name="x")


def driver(da):
    return da.isel(series=-1).roll(time=7)


def call(method, da):
    other = [driver(da)] if method in WITH_A_DRIVER else []
    return getattr(da.embed, method)(*other, **METHODS[method])


def on_one_thread(method, da):
    with xr_embed.set_options(workers=1):
        call(method, da)


def from_the_shell(method, path):
    flags = [f"--{name}={value}" for name, value in METHODS[method].items()]
    if method in WITH_A_DRIVER:
        flags = ["--other", "x", "--other-from", path.with_name("other.nc")]
    command = [sys.executable, "-m", "xr_embed", method.replace("_", "-"), path, *flags]
    subprocess.run(
        [*command, "-o", path.with_name("out.nc"), "--overwrite"], check=True, capture_output=True
    )


def seconds(function):
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def time_case(method, whole, budget, client, folder):
    total, count = whole.sizes["series"], 4
    while (alone := seconds(partial(on_one_thread, method, whole[:, :count]))) < budget / 2:
        if count >= total:
            break
        count *= min(8, int(budget / alone))
    da = whole[:, :count].copy()
    lazy, path = da.chunk(time=-(-len(da) // 10)), folder / "in.nc"
    da.to_netcdf(path)
    driver(da).to_netcdf(path.with_name("other.nc"))
    times = [
        alone,
        seconds(lambda: call(method, da)),
        seconds(lambda: call(method, lazy).compute(scheduler="threads")),
        seconds(lambda: call(method, lazy).compute(scheduler=client)),
        seconds(lambda: from_the_shell(method, path)),
    ]
    return da.sizes["series"], [*times, times[1] * total / da.sizes["series"]]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", default=list(METHODS))
    parser.add_argument("--seconds", type=float, default=2)
    parser.add_argument("--kinds", type=lambda text: text.split(","), default=list(KINDS))
    parser.add_argument("--samples", type=int, help="only the shape of this length")
    given = parser.parse_args()
    xr_embed.set_options(progress=False)
    panels = [panel(given.kinds, *shape) for shape in SHAPES if given.samples in (None, shape[1])]
    print(
        "| Method | Samples | Series | One thread | In memory | Dask threads | LocalCluster", end=""
    )
    print(" | Command line | Whole shape |\n|---" + "|--:" * 8 + "|")
    with (
        LocalCluster(host="127.0.0.1", threads_per_worker=1, dashboard_address=None) as cluster,
        Client(cluster, set_as_default=False) as client,
        tempfile.TemporaryDirectory() as folder,
    ):
        for method in given.methods:
            warm_up = partial(call, method, panel(list(KINDS), 4, 7000))
            warm_up()
            client.run(warm_up)
            for whole in panels:
                if method == "transfer_entropy" and len(whole) == 1_000_000:
                    continue  # a smooth series so long needs over 20 GB
                try:
                    count, times = time_case(method, whole, given.seconds, client, Path(folder))
                except ValueError as refusal:  # the shape is past the method's stated limits
                    print(f"| `{method}` | {len(whole):,} | {refusal} |", flush=True)
                    continue
                cells = " | ".join(f"{each:.2f}" for each in times)
                print(f"| `{method}` | {len(whole):,} | {count:,} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
