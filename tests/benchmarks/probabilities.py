"""Print the figures of docs/probabilities.md, given the public files in XR_EMBED_TEST_DATA."""

import time

import numpy as np
import xarray as xr

import xr_embed
from tests.benchmarks.scoreboard.catalogue import GROUPS, REAL, prepare
from tests.benchmarks.scoreboard.files import climate_indices, pacific, returns
from tests.forecast_data import monthly, red

LEVELS = np.array([1, 5, 10, 25, 50, 75, 90, 95, 99]) / 100


def calibration():
    """The share of outcomes below each quantile. One on it counts as far as it needs to."""
    shares = {}
    for group in REAL:
        for name in GROUPS[group]:
            below, up_to = [], []
            for trial in prepare(group, name, "held-out").trials:
                found = trial.record.embed.forecast(trial.leads, quantiles=LEVELS).quantiles.values
                is_scored = np.isfinite(trial.outcomes + found[..., 0])
                below.append(trial.outcomes[is_scored, None] < found[is_scored])
                up_to.append(trial.outcomes[is_scored, None] <= found[is_scored])
            shares[name] = LEVELS.clip(np.vstack(below).mean(axis=0), np.vstack(up_to).mean(axis=0))
    print("quantiles, %:", *(100 * LEVELS).round())
    print("outcomes below, %:", *(100 * np.mean(list(shares.values()), axis=0)).round(1))


def held(total):
    """The share of outcomes within the members' 90% range, in percent."""
    low, high = total.members.quantile([0.05, 0.95], "member", skipna=False)
    inside = (low <= total.observed) & (total.observed <= high)
    return (100 * inside.where((low + total.observed).notnull()).mean("init")).round(1).values


def sums():
    field = pacific().sel(time=slice("1950", None))
    past = field.embed.hindcast([1, 3, 6], start="1990", members=50)[["members", "observed"]]
    print("the Pacific's mean at 1, 3 and 6 months:", held(past.mean(["lat", "lon"])))
    daily = returns().dropna("time", how="all")
    [assets] = set(daily.dims) - {"time"}
    daily = daily.sel({assets: ["USD", "JPY", "GBP", "CHF", "SEK", "AUD"]})
    past = daily.embed.hindcast(10, members=50)[["members", "observed"]].sum("lead", skipna=False)
    print("ten days of returns:", held(past), "together:", held(past.sum(assets, skipna=False)))


def terciles():
    indices = climate_indices()
    nino, others = indices.sel(series="Nino34", drop=True), indices.drop_sel(series="Nino34")
    for name, predictors in (("alone", None), ("with nine indices", others)):
        options = {"lead": [3], "average": 3, "categories": 3, "predictors": predictors}
        past = nino.embed.hindcast(**options)
        thirds = xr.DataArray([1 / 3, 2 / 3], dims="edge")
        misses = (thirds - (past.observed <= past.edges)).where(past.observed.notnull())
        usual = (misses**2).sum("edge", skipna=False).mean()
        score = 1 - nino.embed.skill(**options).rps[0, 0] / usual
        print(f"ranked probability skill score of Niño 3.4, {name}: {score:.3f}")


def live_use():
    daily = returns().dropna("time", how="all")
    [assets] = set(daily.dims) - {"time"}
    daily = daily.sel({assets: ["GBP", "CHF", "SEK", "AUD"]}).transpose(..., "time")
    past = daily.embed.hindcast(start=daily.time[-1500], level=0.98).lower.values[:, -200::5]
    live = [daily[:, : t + 1].embed.forecast(level=0.98).lower for t in range(-200, -1, 5)]
    change = np.median(abs(np.stack(live, axis=1) / past - 1))
    print(f"1% quantiles of forecasts and of a hindcast differ by {100 * change:.1f}%")


def cost():
    x = monthly(red(200, 600, phi=0.8))
    for method in (x.embed.forecast, x.embed.hindcast):
        seconds = {}
        for members in 3 * [None, 50]:
            began = time.process_time()
            method(12, members=members)
            seconds[members] = min(seconds.get(members, np.inf), time.process_time() - began)
        print(f"50 members take {seconds[50] / seconds[None]:.2f} times a {method.__name__}")


if __name__ == "__main__":
    with xr_embed.set_options(workers=1, progress=False):
        for study in (calibration, sums, terciles, live_use, cost):
            study()
