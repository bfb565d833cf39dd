"""Who drives whom: in a known chain, among the indices of El Niño, and of two chaotic maps.

Data: generated; NOAA Climate Prediction Center; Darwin's pressure index, in iris-sample-data.
"""

from pathlib import Path

import iris_sample_data
import matplotlib.pyplot as plt
import numpy as np
import xarray as xr
from _folder import output_folder
from _records import nino_indices
from scipy.signal import lfilter

import xr_embed

folder = output_folder()

# A known chain: wind forces the sea, and a sea far from normal brings rain. Tourism just shares
# their season.
months = xr.date_range("1980", periods=480, freq="MS")
wind, noise, rain, tourism = np.random.default_rng(0).normal(size=(4, len(months)))
sea = lfilter([0, 0.5], [1, -0.8], wind) + 0.5 * noise
rain[3:] += sea[:-3] ** 2
values = np.array([wind, sea, rain, tourism]) + 3 * np.sin(2 * np.pi * months.month.values / 12)
chain = xr.DataArray(values, {"index": ["wind", "sea", "rain", "tourism"], "time": months})

darwin = xr.load_dataarray(Path(iris_sample_data.path, "SOI_Darwin.nc"))
enso = xr.concat([nino_indices(), darwin.expand_dims(index=["Darwin SOI"])], "index", join="inner")

figure, axes = plt.subplots(1, 2, figsize=(11, 5.2), layout="constrained")
for ax, panel in zip(axes, [chain, enso], strict=True):
    # Each against each: the argument is the supposed driver.
    found = panel.embed.transfer_entropy(panel.rename(index="driver"))
    print(found["p_value"].to_pandas().round(3))
    xr_embed.plot(found, ax=ax)
figure.savefig(folder / "coupling.png", dpi=80)

# Without noise, cross-mapping tells too. Here x drives y, two steps later.
x, y = np.full((2, 1000), [[0.4], [0.2]])
for t in range(3, len(x)):
    x[t] = 3.8 * x[t - 1] * (1 - x[t - 1])
    y[t] = y[t - 1] * (3.7 * (1 - y[t - 1]) - 0.2 * x[t - 2])
x, y = xr.DataArray(x, dims="time", name="x"), xr.DataArray(y, dims="time", name="y")

figure, axes = plt.subplots(1, 2, figsize=(10, 4), sharey=True, layout="constrained")
for ax, (driven, driver) in zip(axes, [(y, x), (x, y)], strict=True):
    driven.embed.plot.cross_map(driver, lag=list(range(-8, 5)), surrogates=199, ax=ax)
figure.savefig(folder / "cross_map.png", dpi=85)
