"""How regular is a record? Recurrence matrices, and two entropies on the road to chaos.

Data: generated; NOAA Climate Prediction Center, public domain.
"""

import matplotlib.pyplot as plt
import numpy as np
import xarray as xr
from _folder import output_folder, save_small
from _records import nino_34

import xr_embed

folder = output_folder()
chaos = xr_embed.systems.lorenz(732, dt=0.02).sel(component="x", drop=True)
noise = xr.DataArray(np.random.default_rng(0).normal(size=732), dims="time")

figure, axes = plt.subplots(1, 3, figsize=(12, 4.4), layout="constrained")
records = [chaos.assign_attrs(long_name="Lorenz's x"), nino_34(), noise.rename("white noise")]
for ax, record in zip(axes, records, strict=True):
    record.embed.plot.recurrence(d=3, ax=ax)
    print(ax.get_title().replace("\n", ": "))
save_small(figure, folder / "recurrence.png", dpi=80)

r = np.linspace(3.5, 4, 250)
orbits = xr_embed.systems.logistic(2000, r=xr.DataArray(r, {"r": r}))
figure, axes = plt.subplots(2, figsize=(8, 4.4), sharex=True, layout="constrained")
axes[0].plot(r, orbits.transpose("r", "time")[:, -150:], "k,", alpha=0.5)
axes[0].set(title="The logistic map", ylabel="x")
axes[1].plot(r, orbits.embed.permutation_entropy(d=5), label="permutation entropy, d = 5")
axes[1].plot(r, orbits.embed.sample_entropy(), label="sample entropy [nats]")
axes[1].set(xlabel="r", xlim=r[[0, -1]], ylim=(-0.02, 0.9))
axes[1].legend(loc="upper left", ncols=2)
save_small(figure, folder / "entropy.png", dpi=90)
