"""CPU time of `open_archive` in this tree and in another checkout, the two taking turns.

    python -m tests.benchmarks.open_archive /path/to/other/checkout

Each figure is the least of several runs: to open the files, and then to read all their values.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import xarray as xr

ROUNDS = 3
TIMER = """
import json, sys, time, xr_embed
times = []
for _ in range(4):
    start = time.process_time()
    da = xr_embed.open_archive(sys.argv[1])
    opened = time.process_time()
    da.compute(scheduler="synchronous")
    times.append([opened - start, time.process_time() - opened])
print(json.dumps(times[1:]))
"""


def maps(year, days, calendar="standard"):
    """Daily maps with time bounds, as a climate model writes them."""
    values = np.random.default_rng(year).normal(280, 3, (days, 45, 90)).astype("f4")
    attrs = {"units": f"days since {year}-01-01", "calendar": calendar, "bounds": "time_bnds"}
    coords = {
        "time": ("time", np.arange(days) + 0.5, attrs),
        "lat": np.linspace(-88, 88, 45),
        "lon": np.arange(0.0, 360, 4),
    }
    bounds = ("time", "nv"), np.arange(days)[:, None] + [0.0, 1]
    return xr.Dataset({"t": (("time", "lat", "lon"), values), "time_bnds": bounds}, coords)


def stations(year):
    values = np.random.default_rng(year).normal(size=(365, 500)).astype("f4")
    coords = {
        "time": xr.date_range(str(year), periods=365),
        "name": ("station", [f"station {number}" for number in range(500)]),
    }
    return xr.Dataset({"t": (("time", "station"), values)}, coords)


def archives():
    packed = {"dtype": "i2", "scale_factor": 0.01, "add_offset": 280.0, "_FillValue": -32767}
    yield "one file", [maps(2000, 3000)], {}
    yield "one packed file", [maps(2000, 3000)], packed
    yield "40 compressed files", [maps(1980 + i, 90) for i in range(40)], {"zlib": True}
    yield "40 files without leap days", [maps(1980 + i, 90, "noleap") for i in range(40)], {}
    yield "40 files of named stations", [stations(1980 + i) for i in range(40)], {}


def seconds(tree, pattern):
    environment = {**os.environ, "PYTHONPATH": str(tree)}
    command = [sys.executable, "-c", TIMER, pattern]
    return json.loads(subprocess.check_output(command, cwd=tree, env=environment))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path)
    trees = [Path(__file__).parents[2], parser.parse_args().other.resolve()]
    print(f"{'ms: this tree, the other':28}{'open':>14}{'read':>14}")
    for name, datasets, encoding in archives():
        with tempfile.TemporaryDirectory() as folder:
            for number, dataset in enumerate(datasets):
                dataset.to_netcdf(f"{folder}/{number}.nc", encoding={"t": encoding})
            runs = [[seconds(tree, f"{folder}/*.nc") for tree in trees] for _ in range(ROUNDS)]
        least = 1000 * np.min(runs, axis=(0, 2))
        print(f"{name:28}" + "".join(f"{each:7.1f}" for each in least.T.ravel()))


if __name__ == "__main__":
    main()
