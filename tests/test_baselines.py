"""`skill` owns the baselines: nothing about them depends on the models, or on their order."""

import numpy as np
import pytest
import xarray as xr
from sklearn.linear_model import Ridge

from tests.forecast_data import annual, monthly
from tests.random_series import red_noise

BASELINES = ["persistence", "mean", "ar", "climatology", "trend"]


def record(size=400, seed=0):
    return monthly(280 + annual(size, 2) + red_noise(seed, size, memory=0.8))


@pytest.mark.parametrize(
    ("size", "at", "value"),
    [
        (400, 100, -9999),
        (400, 300, -9999),
        (150, 20, 9999),
        (600, 450, 1e20),
        (240, 200, 0),
        (240, 200, 330),
    ],
)
def test_the_order_of_the_models_changes_no_score(size, at, value):
    x = record(size)
    x[at] = value
    one = x.embed.skill(model={"l": "linear", "a": "auto"})
    other = x.embed.skill(model={"a": "auto", "l": "linear"}).sel(forecaster=one.forecaster)
    scores = ["rmse", "mae", "corr", "n", "skill_score", "p_value", "horizon", "ar_order"]
    xr.testing.assert_equal(one[scores], other[scores])
    assert one.p_value.sel(forecaster="a") > 0.05


@pytest.mark.parametrize(
    ("share", "size", "options"),
    [
        (0.05, 1200, {"model": "linear"}),
        (0.2, 300, {"model": "linear"}),
        (0.1, 600, {"model": "simplex"}),
        (0.1, 600, {"model": "smap", "theta": 1, "library": "fixed"}),
        (0.1, 300, {"model": Ridge(), "cycle": None}),
        (0.3, 600, {"model": "ar"}),
    ],
)
def test_a_strict_model_costs_the_baselines_no_origin(share, size, options):
    x = record(size)
    x[np.random.default_rng(0).random(size) < share] = np.nan
    pairs = (x.notnull() & x.shift(time=-1).notnull())[size // 2 :].sum()
    assert (x.embed.skill(tau=1, d=1, **options).n == pairs).all()


@pytest.mark.parametrize("cycle", ["auto", None, 12])
@pytest.mark.parametrize(
    "options",
    [
        {"model": "linear"},
        {"model": "smap", "tau": 2, "d": 3, "theta": 1},
        {"model": "ar"},
        {"model": "mean"},
        {"model": {"own": Ridge(), "blend": "auto"}},
        {"predictors": record(seed=1)},
    ],
)
def test_the_baselines_are_the_same_for_every_model(options, cycle):
    def baselines(**options):
        found = record().embed.skill([1, 5], cycle=cycle, **options)
        return found[["rmse", "n", "ar_order"]].sel(forecaster=BASELINES)

    xr.testing.assert_equal(baselines(**options), baselines())


@pytest.mark.parametrize("library", ["expanding", "fixed", 30, 4])
def test_the_trend_is_the_least_squares_line_of_the_library(library):
    values = 1e6 + 0.1 * np.arange(120) + red_noise(0, 120, memory=0.5)
    values[[3, 50, 51, 70, 71, 72, 73, 74, 90]] = np.nan
    past = xr.DataArray(values, dims="time").embed.hindcast([1, 7], model="trend", library=library)
    for init in 60 + np.flatnonzero(~np.isnan(values[60:])):
        first = init + 1 - library if isinstance(library, int) else 0
        times = np.arange(first, 61 if library == "fixed" else init + 1)
        times = times[~np.isnan(values[times])]
        fit = np.polyfit(times - init, values[times] - 1e6, min(len(times) - 1, 1))
        found = past.forecast[init - 60] - 1e6
        np.testing.assert_allclose(found, np.polyval(fit, [1, 7]), atol=1e-6)


def test_the_trend_has_the_cycle_where_the_autoregression_has():
    exact = 0.05 * np.arange(252) + annual(252, 2)
    x = monthly(exact[:240] + 0.01 * red_noise(0, 240, memory=0))
    np.testing.assert_allclose(x.embed.forecast(12, model="trend").forecast, exact[240:], atol=0.01)
    plain = x.embed.forecast(12, model="trend", cycle=None).forecast
    np.testing.assert_allclose(np.diff(plain, 2), 0, atol=1e-9)


def test_the_slope_of_other_runs_is_not_carried_on():
    run = xr.DataArray(np.arange(100.0), dims="time")
    x = xr.DataArray(red_noise(0, 50, memory=0.5), dims="time")
    np.testing.assert_allclose(x.embed.forecast(3, model="trend", library=run).forecast, 49.5)
