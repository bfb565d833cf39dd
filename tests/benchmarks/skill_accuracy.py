"""False alarms and power of `skill`, and the coverage of intervals, as in docs/skill.md."""

import sys
from functools import partial

import numpy as np
import pandas as pd
import xarray as xr
from scipy.signal import lfilter

import xr_embed
from tests.real_data import real_file

LEADS, LENGTHS = [1, 6, 12], (120, 600)
MODELS = ["auto", "linear", "simplex"]


def monthly(values):
    time = pd.date_range("1950", periods=values.shape[1], freq="MS")
    return xr.DataArray(values, {"time": time}, ("series", "time"))


def red(shocks, phi):
    return lfilter([1], [1, -phi], shocks)


def garch(shocks):
    values, variance = np.empty(shocks.shape), 1.0
    for t in range(shocks.shape[1]):
        values[:, t] = shocks[:, t] * np.sqrt(variance)
        variance = 0.03 + 0.12 * values[:, t] ** 2 + 0.85 * variance
    return values


def without_skill(rng, shape):
    """Series that a baseline, or a combination of them, forecasts as well as anything can."""
    t, normal = np.arange(shape[1]), partial(rng.normal, size=shape)
    season, rise = np.sin(t * np.pi / 6), t / len(t)
    yield "white noise", normal(), None
    yield "AR(0.9)", red(normal(), 0.9), None
    yield "a cycle and AR(0.6)", 3 * season + red(normal(), 0.6), None
    yield "a walk", red(normal(), 1), None
    yield "a trend and AR(0.5)", 3 * rise + red(normal(), 0.5), None
    waves = lfilter([1], [1, -1.0, 0.4], normal())
    yield "a trend, a cycle and AR(2)", 8 * rise + 3 * season + waves, None
    yield "seasonal rain", rng.gamma(2, size=shape) * (1.1 + season) ** 2, None
    yield "events in 10% of the months", rng.exponential(size=shape) * (normal() > 1.28), None
    yield "GARCH with heavy tails", garch(rng.standard_t(5, shape) * 0.6**0.5), None
    yield "AR(0.5) with a useless predictor", red(normal(), 0.5), monthly(normal())


def percentages(p, level):
    return ", ".join(f"{100 * each:.1f}" for each in (p <= level).mean("series").values)


def false_alarms(count):
    print(f"% of {count} series without skill that pass at 0.05, at leads {LEADS}")
    for length in LENGTHS:
        pooled = []
        for name, values, predictors in without_skill(np.random.default_rng(3), (count, length)):
            models = {each: each for each in MODELS}
            result = monthly(values).embed.skill(LEADS, predictors=predictors, model=models)
            pooled.append(result.p_value.sel(forecaster=MODELS))
            shares = [percentages(pooled[-1].sel(forecaster=each), 0.05) for each in MODELS]
            print(f"{length} months, {name}:", " | ".join(shares), flush=True)
        for each in MODELS:
            p = xr.concat(pooled, "series").sel(forecaster=each)
            print(f"{length} months, all, {each}: {percentages(p, 0.05)}", end="")
            print(f"; at 0.001: {percentages(p, 0.001)}")


def power(count):
    """A predictor that acts one month later explains the true skill score's share of the shocks."""
    rng = np.random.default_rng(4)
    for length, true in ((120, 0.25), (600, 0.08), (600, 0.15)):
        shocks, driver = rng.normal(size=(2, count, length))
        values = red(shocks + np.sqrt(true / (1 - true)) * np.roll(driver, 1, axis=1), 0.5)
        for model in ("auto", "linear"):
            result = monthly(values).embed.skill(predictors=monthly(driver), model=model)
            print(f"{length} months, true score {true}, {model}:", end=" ")
            print(f"score {float(result.skill_score.mean()):.3f},", end=" ")
            print(f"{percentages(result.p_value, 0.05)}% pass", flush=True)


def mixed_blessing(count):
    """A model that knows as much as in `power`, and adds noise that costs as much, or twice."""

    class Given:
        def fit(self, vectors, targets):
            pass

        def predict(self, vectors):
            return vectors[:, 1]

    shocks, driver, noise = 0.3 * np.random.default_rng(5).normal(size=(3, count, 600))
    x = monthly(shocks / 0.3 + np.roll(driver, 1, axis=1))
    for cost in (1, 2):
        told = monthly(driver + np.sqrt(cost) * noise)
        result = x.embed.skill(model=Given(), predictors=told, tau=1, d=1, weights=1)
        print(f"noise that costs {cost} times the gain:", end=" ")
        print(f"score {float(result.skill_score.mean()):.3f}, {percentages(result.p_value, 0.05)}%")


def horizons(count):
    for length in (120, 600, 2400):
        x = monthly(red(np.random.default_rng(6).normal(size=(count // 2, length)), 0.8))
        quartiles = np.percentile(x.embed.skill(12).horizon, [25, 50, 75])
        print(f"horizon of AR(0.8), truly 6, on {length} months: quartiles {quartiles}")


def pacific():
    sst = xr.load_dataset(real_file("kaplan_sst_pacific.nc")).sst.sel(time=slice("1950", None))
    result = sst.embed.skill(12, start="1990", state=[dim for dim in sst.dims if dim != "time"])
    for lead in (1, 3, 6, 12):
        p = result.p_value.sel(lead=lead)
        passed = int((xr_embed.q_values(p) <= 0.05).sum())
        print(f"Pacific, lead {lead}: q <= 0.05 in {passed} of {int(p.count())} cells")
    least = result.horizon.where(result.anomaly_corr.sel(forecaster="auto", lead=3) > 0.7).min()
    print(f"least horizon where the correlation at 3 months is over 0.7: {float(least):g}")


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
    for study in (false_alarms, power, mixed_blessing, horizons):
        study(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
    pacific()
    coverage()
