"""Has the memory of a record changed? A measure through time, and the test of its trend.

The data are generated: in a patch of the grid, the lag-1 coefficient rises from 0.2 to 0.9.
"""

import matplotlib.pyplot as plt
import numpy as np
import xarray as xr
from _folder import output_folder, save_small

import xr_embed

months = xr.date_range("1940", periods=1000, freq="MS")
y, x = np.ogrid[-4:5, -7:8]
rise = 0.7 * (np.hypot(x - 2, y) < 3.2)
values = np.random.default_rng(0).normal(size=(len(months), *rise.shape))
for t in range(1, len(months)):
    values[t] += (0.2 + rise * t / len(months)) * values[t - 1]
coords = {
    "time": months,
    "y": ("y", 100 * y.ravel(), {"units": "km"}),
    "x": ("x", 100 * x.ravel(), {"units": "km"}),
}
grid = xr.DataArray(values, coords, ("time", "y", "x"))

figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4.6), layout="constrained")
xr_embed.plot(grid.sel(y=0, x=[200, -700]).embed.rolling("20 years").acf(1), ax=left)

test = grid.embed.rolling("20 years").trend("acf", max_lag=1).sel(lag=1)
passed = xr_embed.q_values(test["p_value"]) <= 0.05
print(f"{int(passed.sum())} cells pass, {int((passed & (rise > 0)).sum())} of them in the patch")
xr_embed.plot(test.set_coords("p_value"), ax=right)
save_small(figure, output_folder() / "rolling.png", dpi=80)
