"""`skill` owns the baselines: nothing about them depends on the models, or on their order."""

import numpy as np
import pytest
import xarray as xr
from sklearn.linear_model import Ridge

from tests.forecast_data import annual, monthly
from tests.random_series import red_noise

BASELINES = ["persistence", "mean", "ar", "climatology"]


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
