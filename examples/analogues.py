"""When did it last look like this? And how many ways are there to leave a state?

Data: NOAA Climate Prediction Center; Met Office, UK Open Government Licence; generated.
"""

from pathlib import Path

import iris_sample_data
import matplotlib.pyplot as plt
import xarray as xr
from _folder import output_folder
from _records import nino_34

import xr_embed

folder = output_folder()
path = Path(iris_sample_data.path, "A1B_north_america.nc")
weather = (
    xr.load_dataset(path)["air_temperature"].reset_coords(drop=True).embed.anomalies(detrend=3)
)
field = ("latitude", "longitude")
print(weather.embed.analogues(3, at="2099", state=field)[["analogue", "distance"]].to_dataframe())

figure, (top, bottom) = plt.subplots(2, figsize=(11, 6), height_ratios=(2, 3), layout="constrained")
weather.embed.plot.analogues(2, state=field, ax=top)
nino_34().embed.plot.analogues(4, at="2009-12", library="past", tau=1, d=12, ax=bottom)
figure.savefig(folder / "analogues.png", dpi=80)

orbit = xr_embed.systems.lorenz(8000, dt=0.05)
local = orbit.embed.local_dimension(state="component", weights=1)
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
x, z = orbit.sel(component="x"), orbit.sel(component="z")
points = left.scatter(x, z, 3, local["dimension"], vmin=1, vmax=3)
figure.colorbar(points, label="local dimension", extend="both")
left.set(xlabel="x", ylabel="z", title="Lorenz's attractor")
xr_embed.plot(local, ax=right)
right.set(xlim=(1, 4), title="Its states, but for a few of higher dimension")
figure.savefig(folder / "local_dimension.png", dpi=80)
