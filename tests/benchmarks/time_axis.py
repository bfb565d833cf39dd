"""Time the reading of time axes. Run it on two versions in turn to compare them.

python -m tests.benchmarks.time_axis
"""

import time
import timeit
from functools import partial

import numpy as np
import pandas as pd
import xarray as xr

from xr_embed.mapping.time.axis import read_time_axis

DAYS = pd.date_range("1950", periods=20_000)
AXES = {
    "daily": DAYS,
    "hourly with a gap": pd.date_range("2000", periods=200_000, freq="h").delete(slice(9, 99)),
    "weekly": DAYS[::7],
    "monthly": pd.date_range("1850", periods=2000, freq="MS"),
    "trading days": DAYS[DAYS.day_of_week < 5],
    "zoned": DAYS.tz_localize("America/New_York"),
    "noleap": xr.date_range("1950", periods=20_000, calendar="noleap"),
    "YYYYMMDD": DAYS.strftime("%Y%m%d").astype(int),
    "numbers": np.arange(20_000) * 0.01,
    "numbers with units": xr.Variable("time", np.arange(20_000) * 0.01, {"units": "s"}),
    "annual": pd.date_range("1700", periods=500, freq="YS"),
}

if __name__ == "__main__":
    for name, stamps in AXES.items():
        read = partial(
            read_time_axis, xr.DataArray(np.zeros(len(stamps)), {"time": stamps}), None, None
        )
        best = min(timeit.repeat(read, timer=time.process_time, number=3, repeat=15)) / 3
        print(f"{name:20}{1e3 * best:8.3f} ms")
