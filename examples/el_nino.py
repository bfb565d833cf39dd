"""How far ahead can El Niño be forecast from the Niño 3.4 index alone?

Data: NOAA Climate Prediction Center, public domain.
"""

import matplotlib.pyplot as plt
from _folder import output_folder, save_small
from _records import nino_34

import xr_embed

folder = output_folder()
nino = nino_34()

# A series needs no dimension to be worth forecasting.
print(nino.embed.explain())

# Every forecast from 1981 on uses only what was known when it was made.
skill = nino.embed.skill(12, start="1981")
print(skill["rmse"].sel(lead=[1, 3, 6, 12]).to_pandas().round(2))
print(skill[["skill_score", "p_value"]].sel(lead=[1, 3, 6, 12]).to_pandas().round(3))

figure, axes = plt.subplot_mosaic("ab;cc", figsize=(11, 7), layout="constrained")
xr_embed.plot(skill["rmse"], ax=axes["a"])
nino.embed.plot.skill(12, start="1981", by="month", ax=axes["b"])
nino.embed.plot.forecast(12, ax=axes["c"])
save_small(figure, folder / "el_nino.png", dpi=80)
