"""How far ahead can El Niño be forecast from the Niño 3.4 index alone?

Data: NOAA Climate Prediction Center, public domain.
"""

from importlib.resources import files

import matplotlib.pyplot as plt
import pandas as pd
import xarray as xr
from _folder import output_folder

import xr_embed

folder = output_folder()
table = pd.read_csv(files("statsmodels") / "datasets/elnino/src/elnino.dat", sep=r"\s+")
months = pd.to_datetime({"year": table["YR"], "month": table["MON"], "day": 1})
attrs = {"long_name": "Niño 3.4 anomaly", "units": "K"}
nino = xr.DataArray(table.iloc[:, -1].to_numpy(), {"time": months.to_numpy()}, attrs=attrs)

# A series needs no dimension to be worth forecasting.
print(nino.embed.explain())

# Every forecast from 1981 on uses only what was known when it was made.
skill = nino.embed.skill(12, start="1981")
print(skill["rmse"].sel(lead=[1, 3, 6, 12]).to_pandas().round(2))
print(skill[["skill_score", "p_value"]].sel(lead=[1, 3, 6, 12]).to_pandas().round(3))

# The manual's picture is this one: python examples/el_nino.py docs/images
figure, axes = plt.subplot_mosaic("ab;cc", figsize=(11, 7), layout="constrained")
xr_embed.plot(skill["rmse"], ax=axes["a"])
nino.embed.plot.skill(12, start="1981", by="month", ax=axes["b"])
nino.embed.plot.forecast(12, ax=axes["c"])
figure.savefig(folder / "el_nino.png", dpi=80)
