"""An attractor rebuilt from one variable, and the same for a whole grid."""

import matplotlib.pyplot as plt
import numpy as np
import xarray as xr
from _folder import output_folder, save_small

import xr_embed

path = output_folder() / "overview.png"
rng = np.random.default_rng(0)

# A made-up sea: noise, with a chaotic flow in the west, a chaotic map in the east and an island.
n, rows, columns = 2000, np.arange(-15.0, 16, 1.5), np.arange(0.0, 46, 1.5)
sea = xr.DataArray(rng.normal(size=(len(rows), len(columns), n)), dims=("north", "east", "time"))
sea = sea.assign_coords(north=rows, east=columns)
flow = xr_embed.systems.lorenz(n, dt=0.03, substeps=3, rho=28 + sea.north / 4, transient=200)
jumps = xr_embed.systems.henon(n, transient=200)
for system, east, north, radius in [(flow, 12, 2, 10), (jumps, 34, 5, 8)]:
    outside = np.hypot(sea.east - east, sea.north - north) > radius
    sea = sea.where(outside, system.sel(component="x", drop=True).drop_vars("time"))
sea = sea.where(np.hypot((sea.east - 33) / 2, sea.north + 12) > 5)

x = xr_embed.systems.lorenz(8000).sel(component="x", drop=True)
figure, axes = plt.subplots(1, 3, figsize=(11, 3.7), layout="constrained", width_ratios=(1, 1, 1.3))
x.embed.plot.attractor(12, 2, ax=axes[0]).set_title("an attractor, from x alone")
x.embed.plot.fnn(max_d=6, ax=axes[1]).set_title("its dimension")
xr_embed.plot(sea.embed.estimate().set_coords("status")["d"], ax=axes[2])
axes[2].set_title("a dimension per cell, or a reason for none")
for ax in axes:
    ax.set_box_aspect(None)
save_small(figure, path, dpi=100)
print(f"Saved {path.name}")

short = xr_embed.systems.lorenz(3200).sel(component="x", drop=True)
save_small(short.embed.plot.summary(), path.with_name("summary.png"), dpi=75)
