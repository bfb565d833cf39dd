"""False alarms and power of `skill`, and the coverage of intervals, as in docs/skill.md."""

import sys

import numpy as np
import pandas as pd
import xarray as xr
from scipy.signal import lfilter

import xr_embed
from tests.real_data import real_file

LEADS, LENGTHS = [1, 6, 12], (120, 600)


def monthly(values):
    time = pd.date_range("1950", periods=values.shape[1], freq="MS")
    return xr.DataArray(values, {"time": time}, ("series", "time"))


def red(shocks, phi):
    return lfilter([1], [1, -phi], shocks)


def cases(count, length):
    rng, t = np.random.default_rng(3), np.arange(length)
    shocks, season = rng.normal(size=(count, length)), np.sin(t * np.pi / 6)
    yield "cycle and white noise", 3 * season + shocks, None
    yield "AR(0.5)", red(shocks, 0.5), None
    yield "AR(0.9)", red(shocks, 0.9), None
    yield "walk", red(shocks, 1), None
    yield "skewed AR(0.5)", red(rng.gamma(0.5, size=shocks.shape), 0.5), None
    yield "seasonal rain", rng.gamma(2, size=shocks.shape) * (1.1 + season) ** 2, None
    yield "trend and AR(0.5)", red(shocks, 0.5) + 3 * t / length, None
    driver = rng.normal(size=shocks.shape)
    for strength in (0.3, 0.6):
        driven = red(shocks + strength * np.roll(driver, 1, axis=1), 0.5)
        yield f"AR(0.5) driven by {strength} of a predictor", driven, monthly(driver)


def significance(count):
    for length in LENGTHS:
        for name, values, predictors in cases(count, length):
            result = monthly(values).embed.skill(LEADS, predictors=predictors)
            shares = (result.p_value <= 0.05).mean("series").values
            print(f"{length} months, {name}: p <= 0.05 in", *(f"{s:.1%}" for s in shares), end="")
            print(f"; skill score at lead 1 {float(result.skill_score[:, 0].mean()):.3f}", end="")
            print(f"; a horizon in {float((result.horizon > 0).mean()):.1%}", flush=True)


def report(name, shares):
    print(f"{name}: {float(shares.min()):.1%} to {float(shares.max()):.1%}")


def coverage():
    short = monthly(red(np.random.default_rng(3).normal(size=(200, 120)), 0.8))
    shares = short.embed.skill(LEADS).coverage.mean("series").values
    print("AR(0.8), 120 months:", *(f"{each:.1%}" for each in shares))
    with xr.open_dataset(real_file("ahccd_1950-2013.nc")) as stations:
        shares = stations.tasmax.load().embed.skill([1, 10, 90], by="season").coverage
    for lead in shares.lead.values:
        report(f"stations by season, lead {lead}", shares.sel(lead=lead))
    rates = pd.read_csv(real_file("eurofxref-hist.csv"), index_col=0, parse_dates=True)
    moves = abs(np.log(xr.DataArray(rates.USD.sort_index(), dims="time")).diff("time"))
    for lead in (1, 20):
        past = xr_embed.hindcast(moves, [lead], start="2005").isel(lead=0).dropna("init")
        inside = (past.lower <= past.observed) & (past.observed <= past.upper)
        report(f"EUR/USD by year, lead {lead}", inside.groupby("init.year").mean())


if __name__ == "__main__":
    significance(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
    coverage()
