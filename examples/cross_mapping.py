"""Which of two chaotic maps drives the other, and how much later?"""

import matplotlib.pyplot as plt
import numpy as np
import xarray as xr
from _folder import output_folder, save_small

import xr_embed

folder = output_folder()

# Here x drives y, two steps later.
x, y = np.full((2, 1000), [[0.4], [0.2]])
for t in range(3, len(x)):
    x[t] = 3.8 * x[t - 1] * (1 - x[t - 1])
    y[t] = y[t - 1] * (3.7 * (1 - y[t - 1]) - 0.2 * x[t - 2])
x, y = xr.DataArray(x, dims="time", name="x"), xr.DataArray(y, dims="time", name="y")

figure, axes = plt.subplots(1, 2, figsize=(10, 4), sharey=True, layout="constrained")
for ax, (driven, driver) in zip(axes, [(y, x), (x, y)], strict=True):
    found = driven.embed.cross_map(driver, lag=list(range(-8, 5)), surrogates=199)
    print(f"does {driver.name} drive {driven.name}? least p = {found['p_value'].min().item():.3f}")
    xr_embed.plot(found, ax=ax)
save_small(figure, folder / "cross_map.png", dpi=85)
