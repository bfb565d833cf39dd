"""The picture on the manual's page on chaos: a forecast of Lorenz's x, beside the baselines."""

import matplotlib.pyplot as plt
import numpy as np
from _folder import output_folder, save_small

import xr_embed

SKIPPED, KNOWN, AHEAD = 1050, 512, 300  # a stretch that is followed about as far as most

x = xr_embed.systems.lorenz(SKIPPED + KNOWN + AHEAD, dt=0.035).sel(component="x", drop=True)
x = x[SKIPPED:]
past, future = x[:KNOWN], x[KNOWN:]
steps = np.arange(1 - KNOWN, AHEAD + 1)

figure, (top, bottom) = plt.subplots(
    2, figsize=(11, 5), sharex=True, sharey=True, layout="constrained"
)
for ax in (top, bottom):
    ax.plot(steps, x, color="black", linewidth=1, label="Lorenz's x")
    ax.axvline(0, color="grey", linestyle=":")
    ax.set(xlim=(-100, AHEAD), ylim=(-24, 32), ylabel="x")

for model, ax in (("auto", top), ("ar", bottom), ("persistence", bottom), ("mean", bottom)):
    ahead = past.embed.forecast(AHEAD, model=model)
    is_close = abs(ahead.forecast.values - future.values) <= 0.4 * past.std().item()
    name = "the default" if model == "auto" else model
    label = f"{name}: valid for {np.append(is_close, False).argmin()} steps"
    print(label)
    ax.plot(ahead.lead, ahead.forecast, linestyle="--", label=label)
    if model == "auto":
        ax.fill_between(ahead.lead, ahead.lower, ahead.upper, alpha=0.2, label="its 90% interval")

top.set_title(f"A forecast from {KNOWN} samples of one variable")
bottom.set(title="The baselines", xlabel="steps after the record's end")
for ax in (top, bottom):
    ax.legend(loc="upper left", ncols=4, frameon=False)
save_small(figure, output_folder() / "chaos.png", dpi=90)
