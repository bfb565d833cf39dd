"""Time and peak memory of ten components of a lazy field, with land and 1% of gaps.

    python -m tests.benchmarks.components field.nc --gib 2 [--archive] [--compare]

The file is made if it is absent: float32 maps of 256 by 512 cells, one chunk each.
"""

import argparse
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import netCDF4
import numpy as np
import xarray as xr

import xr_embed
from tests.red_fields import distance_error
from xr_embed.mapping.joint import joint_state

SHAPE, MODES, STRETCH = (256, 512), 100, 64


def generate(path, gib):
    """Modes whose variance falls as 1 / rank."""
    rng = np.random.default_rng(0)
    cells = SHAPE[0] * SHAPE[1]
    length = int(gib * 2**28 / cells / STRETCH) * STRETCH
    patterns = rng.normal(size=(MODES, cells)) / np.sqrt(np.arange(1, MODES + 1))[:, None]
    patterns[:, np.arange(cells) % SHAPE[1] < 0.3 * SHAPE[1]] = np.nan
    axes = {"time": np.arange(length), "lat": np.linspace(-89, 89, SHAPE[0])}
    axes["lon"] = np.linspace(0, 359, SHAPE[1])
    with netCDF4.Dataset(path, "w") as file:
        for name, labels in axes.items():
            file.createDimension(name, len(labels))
            file.createVariable(name, "f8", name)[:] = labels
        values = file.createVariable("t", "f4", tuple(axes), chunksizes=(1, *SHAPE))
        for start in range(0, length, STRETCH):
            maps = 285 + rng.normal(size=(STRETCH, MODES)) @ patterns
            maps.flat[rng.integers(maps.size, size=maps.size // 100)] = np.nan
            values[start : start + STRETCH] = maps.reshape(-1, *SHAPE)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    parser.add_argument("--gib", type=float, default=2)
    parser.add_argument("--archive", action="store_true", help="read through open_archive")
    parser.add_argument("--compare", action="store_true", help="then reduce it in memory too")
    settings = parser.parse_args()
    if not settings.path.exists():
        with ProcessPoolExecutor(1) as pool:  # keeps its memory out of the peak
            pool.submit(generate, settings.path, settings.gib).result()
    if settings.archive:
        da = xr_embed.open_archive(settings.path)
    else:
        da = xr.open_dataarray(settings.path, chunks={"time": STRETCH})
    start, cpu = time.perf_counter(), time.process_time()
    scores = joint_state(da, "time", ("lat", "lon")).data.values
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20  # KiB on Linux
    print(
        f"{time.perf_counter() - start:.0f} s, {time.process_time() - cpu:.0f} s of CPU, "
        f"peak memory {peak:.2f} GiB"
    )
    if settings.compare:
        exact = joint_state(da.compute(), "time", ("lat", "lon")).data.values
        print(f"distances differ from those in memory by {distance_error(scores, exact):.2%}")


if __name__ == "__main__":
    main()
