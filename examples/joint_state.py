"""The picture on the manual's page on joint states: one variable, three, and a real field."""

from pathlib import Path

import iris_sample_data
import matplotlib.pyplot as plt
import xarray as xr
from _folder import output_folder, save_small

import xr_embed

orbit = xr_embed.systems.lorenz(3200)
sst = xr.load_dataset(Path(iris_sample_data.path, "ostia_monthly.nc"))["surface_temperature"]
sst = sst.reset_coords(drop=True)

figure = plt.figure(figsize=(12, 4), layout="constrained")
left, middle, right = (
    figure.add_subplot(1, 3, place, projection=kind)
    for place, kind in enumerate(["3d", None, None], start=1)
)
orbit.embed.plot.attractor(state="component", ax=left)
left.set_title("Lorenz's x, y and z as one state")

orbit.sel(component="x").embed.fnn(max_d=5).plot(ax=middle, marker="o", label="x alone")
orbit.embed.fnn(max_d=5, state="component").plot(ax=middle, marker="s", label="x, y and z")
middle.set(title="The joint state needs no delays", ylabel="false neighbours", xticks=range(1, 6))
middle.legend()

sst.embed.plot.attractor(state=("latitude", "longitude"), ax=right)
right.set_title("Tropical sea temperature (OSTIA)")
save_small(figure, output_folder() / "joint.png", dpi=90)
