"""Forecasts from predictors and joint states, from other libraries, and of several models."""

from functools import partial

import numpy as np
import pytest
import xarray as xr
from sklearn.linear_model import LinearRegression

import xr_embed
from tests import naive_forecast as naive
from tests.forecast_data import annual, henon, monthly, noise, pooled, statuses
from tests.random_series import red_noise

ISSUED = ["forecast", "lower", "upper", "chosen_model", "tau", "d", "theta"]
GIVEN = {
    "linear": {"model": "linear", "tau": 2, "d": 2},
    "smap": {"model": "smap", "tau": 2, "d": 2, "theta": 3},
    "simplex": {"model": "simplex", "tau": 2, "d": 2, "k": 4},
}
ORACLES = {
    "linear": partial(naive.smap, theta=0),
    "smap": partial(naive.smap, theta=3),
    "simplex": partial(naive.simplex, k=4),
}


def field(n=200):
    """Positive and seasonal, with land and scattered gaps."""
    rng = np.random.default_rng(0)
    values = np.tensordot(rng.normal(size=(5, 6, 3)), red_noise(0, (3, n)), 1)
    values = np.maximum(values + annual(n) + rng.normal(size=values.shape), 0)
    values[0, 0], values[rng.random(values.shape) < 0.01] = np.nan, np.nan
    coords = {"lat": np.linspace(0, 60, 5), "lon": np.arange(6.0)}
    return monthly(values, ("lat", "lon")).assign_coords(coords)


def follower(n=400):
    """A series, and the leader that it follows three steps behind."""
    rng = np.random.default_rng(0)
    leader = rng.normal(size=n + 3)
    return monthly(leader[:-3] + rng.normal(size=n) / 5), monthly(leader[3:]).rename("leader")


@pytest.mark.parametrize("model", GIVEN)
@pytest.mark.parametrize("weights", [None, 1])
def test_joint_models_follow_their_definitions(model, weights):
    x = noise(3, 120) * xr.DataArray([1, 10, 0.1], dims="series")
    x[1, [40, 110]] = np.nan
    options = {"lead": [1, 4], "start": 100, "weights": weights, **GIVEN[model]}
    scales = 1 if weights else np.nanstd(x[:, :101], axis=1, keepdims=True)
    expected = naive.hindcast(
        x.values[0], [1, 4], 100, 2, 2, ORACLES[model], joint=x.values / scales
    )
    as_state = x.embed.hindcast(state="series", **options).forecast[0]
    as_predictors = x[0].embed.hindcast(predictors=x[1:], **options).forecast
    np.testing.assert_allclose(as_state, expected, atol=1e-9)
    np.testing.assert_allclose(as_predictors, expected, atol=1e-9)


def test_a_regressor_gets_the_joint_vectors():
    run = partial(noise(3, 120).embed.hindcast, state="series", tau=2, d=2, library="fixed")
    xr.testing.assert_allclose(run(model=LinearRegression()).forecast, run(model="linear").forecast)


CASES = {
    "field": lambda x: {"predictors": x.rename(lon="x", lat="latitude")},
    "indices": lambda x: {"predictors": [x[1, 1].drop_vars(["lat", "lon"]), x.mean("lon")]},
    "state": lambda x: {"state": "lon"},
    "smap": lambda x: {"state": "lon", "model": "smap", "cycle": "annual"},
    "window": lambda x: {"library": 60},
    "long window": lambda x: {"library": 150},
    "fixed": lambda x: {"library": "fixed", "state": "lon"},
}


@pytest.mark.parametrize("case", [*CASES, "whole field"])
def test_nothing_leaks_and_a_forecast_is_the_first_hindcast(case):
    def run(method, x, **more):
        if case == "whole field":
            return method(x, 3, state=("lat", "lon"), **more)[ISSUED]
        return method(x[:, :2], 3, **CASES[case](x), **more)[ISSUED]

    x = field()
    start, init = x.time[120], x.time[140]
    past = run(xr_embed.hindcast, x, start=start)
    assert past.lower.notnull().mean() > 0.7
    changed = x.where(x.time <= init, -50 * x.fillna(1)[..., ::-1].values)
    xr.testing.assert_equal(
        *(
            each.sel(init=slice(init))
            for each in (past, run(xr_embed.hindcast, changed, start=start))
        )
    )
    xr.testing.assert_equal(past.isel(init=0, drop=True), run(xr_embed.forecast, x[..., :121]))


def test_a_lazy_field_gives_the_same():
    run = partial(xr_embed.skill, state=("lat", "lon"))
    lazy = run(field().chunk(lat=2, time=50))
    assert lazy.rmse.chunks
    assert lazy.components == 10
    xr.testing.assert_identical(lazy.compute(), run(field()))


def test_a_state_of_one_variable_gives_the_scalar_result():
    x = noise(1, 200)
    xr.testing.assert_identical(x.embed.hindcast(2, state="series"), x.embed.hindcast(2))


def test_a_state_brings_nonlinear_skill():
    skill = xr_embed.systems.henon(600).embed.skill(state="component")
    assert (pooled(skill) < 0.05).all()


@pytest.mark.parametrize("form", ["array", "dataset", "among others", "longer, newest first"])
def test_a_leader_is_found(form):
    x, leader = follower()
    predictors = {
        "array": leader,
        "dataset": leader.to_dataset().assign(crs=0),
        "among others": [monthly(red_noise(1, (7, 400))), 1e9 * leader],
        "longer, newest first": leader[::-1],
    }[form]
    assert (pooled(x[20:].embed.skill(3, predictors=predictors)) < 0.3).all()


def test_useless_predictors_cost_next_to_nothing():
    x, useless = (
        monthly(red_noise(0, (8, 400))),
        monthly(red_noise(1, (8, 15, 400)), ("series", "index")),
    )
    alone, joint = (pooled(x.embed.skill([1, 6], predictors=each)) for each in (None, useless))
    assert (joint < 1.02 * alone).all()


def test_predictors_that_end_early_or_miss_the_data_say_so():
    x, leader = follower()
    assert statuses(x.embed.forecast(predictors=leader.where(x.time < x.time[-2]))) == [
        "predictors_end_early"
    ]
    assert statuses(x.embed.skill(predictors=leader[:-50])) == ["predictors_end_early"]
    with pytest.raises(ValueError, match=r"'leader' runs from .* first forecast is issued"):
        x.embed.forecast(predictors=leader[:-1])
    with pytest.raises(ValueError, match="shares no stamp"):
        x[:100].embed.forecast(predictors=leader[200:])


@pytest.mark.parametrize("model", GIVEN)
def test_a_rolling_library_is_the_record_cut_to_the_window(model):
    x = noise(2, 160)
    x[0, 100], x[1, 90] = np.nan, 1e6
    past = x.embed.hindcast([1, 4], start=80, library=40, **GIVEN[model]).forecast
    for init in (80, 103, 130, 131, 136, 159):
        alone = x[:, init - 39 : init + 1].embed.forecast([1, 4], **GIVEN[model]).forecast
        np.testing.assert_allclose(past.sel(init=init), alone, rtol=1e-6, atol=1e-8)


def test_the_baselines_share_a_rolling_library():
    x = noise(1, 300)[0].assign_coords(time=xr.date_range("2000", periods=300))
    skill = x.embed.skill(library="30D", start=x.time[100])
    errors = (x.rolling(time=30).mean().shift(time=1) - x)[101:]
    np.testing.assert_allclose(skill.rmse.sel(forecaster="mean"), np.sqrt((errors**2).mean()))


@pytest.mark.parametrize("model", GIVEN)
def test_other_runs_are_learnt_from_one_by_one(model):
    x, *runs = red_noise(0, (3, 50))
    library = xr.DataArray(runs, dims=("member", "time"))
    found = xr.DataArray(x[:5], dims="time").embed.forecast([3], library=library, **GIVEN[model])
    pairs = [naive.library(run, 49, 3, 2, 2) for run in runs]
    vectors, targets = (np.concatenate(each) for each in zip(*pairs, strict=True))
    np.testing.assert_allclose(found.forecast, ORACLES[model](vectors, targets, x[[2, 4]]))


def test_a_control_run_teaches_a_short_record_its_dynamics_and_its_cycle():
    values = henon(1260).values + annual(1260)
    control, x = monthly(values)[:1195], monthly(values)[1200:]
    skill = x.embed.skill(library=control)
    assert skill.time_step == "1 month"
    assert pooled(skill) < 0.3
    past = x.embed.hindcast(2, library=control, start=x.time[30])[ISSUED].isel(init=0, drop=True)
    xr.testing.assert_equal(past, x[:31].embed.forecast(2, library=control)[ISSUED])


def test_several_models_are_scored_as_each_is_alone():
    x, leader = follower()
    models = {"blend": "auto", "own": LinearRegression(), "local": "smap", "mean": "mean"}
    together = x.embed.skill(2, model=models, predictors=leader)
    assert list(together.forecaster) == [*models, "persistence", "ar", "climatology", "trend"]
    for name, model in models.items():
        alone = x.embed.skill(2, model=model, predictors=leader)
        np.testing.assert_array_equal(together.rmse.sel(forecaster=name), alone.rmse[0])


@pytest.mark.parametrize("name", ["persistence", "mean", "ar", "climatology", "trend"])
def test_a_baseline_is_a_model_too(name):
    x = monthly(annual(200) + red_noise(0, 200))
    past, skill = x.embed.hindcast(2, model=name), x.embed.skill(2, model="linear")
    rmse = np.sqrt(((past.forecast - past.observed) ** 2).mean("init"))
    np.testing.assert_allclose(rmse, skill.rmse.sel(forecaster=name))
    assert past.lower.notnull().all()


@pytest.mark.parametrize(
    ("model", "name", "values"), [("smap", "theta", [0, 0.5, 8]), ("simplex", "k", [1, 5])]
)
def test_a_sweep_is_one_call(model, name, values):
    run = partial(henon(300).embed.skill, model=model, tau=1, d=2)
    swept = run(**{name: xr.DataArray(values, {name: values})})
    for value in values:
        np.testing.assert_array_equal(swept.rmse.sel({name: value}), run(**{name: value}).rmse)


def test_coefficients_are_those_of_least_squares_in_the_order_of_delay_vectors():
    x = noise(1, 300)[0]
    result = x.embed.forecast([2], model="linear", tau=3, d=4, coefficients=True)
    fit = LinearRegression().fit(*naive.library(x.values, 299, 2, 3, 4))
    np.testing.assert_allclose(result.coefficient[0], fit.coef_)
    np.testing.assert_array_equal(result.lag, x.embed.delay_vectors(3, 4).lag)
    chosen = x.embed.forecast([2], model="linear", coefficients=True)
    assert chosen.coefficient[0].dropna("dim")["dim"][-1] == chosen.d


def test_smap_coefficients_follow_the_jacobian_in_the_datas_units():
    orbit = xr_embed.systems.henon(2000)
    options = {"model": "smap", "theta": 30, "tau": 1, "d": 1, "start": orbit.time[1900]}
    past = orbit.embed.hindcast(state="component", coefficients=True, **options)
    slopes = past.coefficient.sel(component="x", lead=1).swap_dims(dim="source")
    x = orbit.sel(component="x")[1900:].values
    assert np.median(abs(slopes.sel(source="x") + 2.8 * x)) < 0.05
    assert np.median(abs(slopes.sel(source="y") - 1)) < 0.15


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"predictors": np.zeros(100)}, TypeError, "predictors holds a ndarray"),
        ({"predictors": []}, ValueError, "no numbers"),
        ({"predictors": noise(3, 100)}, ValueError, "other labels or sizes"),
        ({"predictors": noise(2, 90)}, ValueError, "same length"),
        ({"predictors": noise(2, 100), "library": noise(2, 50)}, ValueError, "state="),
        ({"state": "time"}, ValueError, "time dimension"),
        ({"weights": 1}, ValueError, "no effect"),
        ({"cycle": "annual"}, ValueError, "needs dates"),
        ({"cycle": "weekly"}, ValueError, "cycle='weekly'"),
        ({"library": 2}, ValueError, "library=2"),
        ({"limits": (1, 0)}, ValueError, "lower limit first"),
        ({"limits": 0}, TypeError, "pair"),
        ({"model": "climatology"}, ValueError, "needs dates"),
        ({"model": {"a": "linear"}}, TypeError, "only skill"),
        ({"model": {"ar": "linear"}}, ValueError, "like a baseline"),
        ({"coefficients": True}, ValueError, "model='linear'"),
        ({"theta": xr.DataArray([1, -1], dims="series")}, ValueError, "theta holds -1"),
    ],
)
def test_bad_arguments_raise_at_the_call(options, error, message):
    with pytest.raises(error, match=message):
        noise(2, 100).chunk().embed.hindcast(**options)


def test_a_joint_simplex_equals_pyedm():
    """pyEDM 2.5.7, on three columns that it takes as embedded."""
    table = pytest.importorskip("pyEDM").sampleData["block_3sp"]
    x = xr.DataArray(table[["x_t", "y_t", "z_t"]].to_numpy(), dims=("time", "species"))
    options = {"tau": 1, "d": 1, "model": "simplex", "start": 98, "library": "fixed"}
    past = x.embed.hindcast(state="species", weights=1, **options).isel(species=0, lead=0)
    past = past.sel(init=slice(99, 196))
    np.testing.assert_allclose(past.forecast[:3], [0.829063, 0.196982, 0.545527], atol=1e-6)
    np.testing.assert_allclose(xr.corr(past.forecast, past.observed), 0.781975, atol=1e-6)


def test_many_predictors_are_reduced_together():
    x, leader = follower()
    copies = [leader + each for each in monthly(red_noise(0, (60, 400)) / 3)]
    skill = x.embed.skill(predictors=copies)
    assert (skill.components, pooled(skill) < 0.3) == (10, True)


def test_nothing_leaks_through_the_daily_and_annual_cycles():
    stamps = xr.date_range("2000", periods=4000, freq="6h")
    waves = 4 * np.sin(np.arange(4000) * np.pi / 730.5) + np.sin(np.arange(4000) * np.pi / 2)
    x = xr.DataArray(
        np.maximum(waves + red_noise(0, (2, 4000)), 0), {"time": stamps}, ("v", "time")
    )
    run = partial(xr_embed.hindcast, lead=[1, 30], state="v", start=stamps[1200])
    past = run(x)[ISSUED]
    for init in (1200, 1500, 3000):
        cut = run(x[:, : init + 1])[ISSUED]
        xr.testing.assert_equal(cut, past.sel(init=cut.init))
