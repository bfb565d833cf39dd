"""Forecast a whole field five years ahead, with intervals, and check it against what followed.

Data: a climate model's run under the A1B scenario. Met Office, UK Open Government Licence.
"""

from pathlib import Path

import cartopy.crs as ccrs
import iris_sample_data
import matplotlib.pyplot as plt
import xarray as xr
from _folder import output_folder, save_small

import xr_embed  # noqa: F401 (adds .embed)

LEAD, FIELD = 5, ("latitude", "longitude")

folder = output_folder()
path = Path(iris_sample_data.path, "A1B_north_america.nc")
air = xr.load_dataset(path)["air_temperature"].reset_coords(drop=True)
past, outcome = air[:-LEAD], air[-1]

# With state=, each cell is forecast from the whole field, not from its own past alone.
ahead = past.embed.forecast([LEAD], state=FIELD).squeeze("lead")
is_inside = (ahead["lower"] <= outcome) & (outcome <= ahead["upper"])
print(f"{is_inside.mean().item():.0%} of the cells lie within their 90% interval")

# One year may be luck, so score every forecast since 1980. The gain is the warming's.
scores = air.embed.skill([LEAD], state=FIELD).squeeze("lead")
print(scores["rmse"].mean(FIELD).to_series().round(2))
print(f"coverage: {scores['coverage'].mean().item():.0%}")

normal = air.sel(time=slice("1961", "1990")).mean("time")
globe = {"projection": ccrs.AlbersEqualArea(central_longitude=270)}
figure, axes = plt.subplots(1, 2, figsize=(12, 4), subplot_kw=globe, layout="constrained")
maps = {"the forecast from 2094": ahead["forecast"], "the outcome in 2099": outcome}
for ax, (title, values) in zip(axes, maps.items(), strict=True):
    style = {"vmin": 0, "vmax": 10, "cmap": "YlOrRd", "add_colorbar": False}
    mesh = (values - normal).plot(ax=ax, x="longitude", transform=ccrs.PlateCarree(), **style)
    ax.set_title(title)
figure.colorbar(mesh, ax=axes, extend="both", label="above the mean of 1961 to 1990 [K]")
save_small(figure, folder / "field_forecast.png")
