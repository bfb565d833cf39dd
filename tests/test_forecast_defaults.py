"""Default forecasts are safe on short, sparse, bounded, trending, seasonal and gappy records."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from tests.forecast_data import annual, henon, lorenz, monthly, noise, pooled, series, statuses
from tests.random_series import red_noise
from xr_embed import systems

BOUNDS = ["forecast", "lower", "upper"]


def panel(values):
    return xr.DataArray(values, dims=("series", "time"))


@pytest.mark.parametrize(
    "values", [[0.0] * 21 + [0.1, 1.8, 0], [0.0] * 50 + [0.1, 5] + [0] * 7 + [8]]
)
def test_a_dry_record_is_forecast_near_its_range(values):
    result = series(values).embed.forecast(3)[BOUNDS].to_dataarray()
    assert result.notnull().all()
    assert 0 <= result.min() <= result.max() <= 2 * max(values)


def test_no_dry_record_runs_away():
    rng = np.random.default_rng(0)
    x = panel(rng.gamma(0.5, size=(500, 60)) * (rng.random((500, 60)) < 0.08))
    result = x.embed.forecast(3)
    assert ((result.status == 0) == (x.max("time") > 0)).all()
    assert result.forecast.notnull().all()
    assert result.lower.min() >= 0
    assert (result.upper / x.max("time")).max() < 2.5


@pytest.mark.parametrize("model", ["auto", "linear", "smap"])
@pytest.mark.parametrize("at", [0, 100, 300])
def test_a_wild_value_costs_only_the_vectors_that_hold_it(model, at):
    wild, gappy = noise(1, 400)[0], noise(1, 400)[0]
    wild[[at, at + 20]], gappy[[at, at + 20]] = 1e20, np.nan
    found, expected = (x.embed.hindcast(2, model=model) for x in (wild, gappy))
    xr.testing.assert_equal(found, expected.assign(wild_values=2))


def test_a_fill_value_teaches_nothing_but_a_jump_is_followed():
    filled, jumped = 280 + noise(2, 400)
    filled[[50, 250]] = -9999
    assert abs(filled.embed.hindcast().forecast - 280).max() < 8
    jumped[300:] += 1e4
    assert abs(jumped.embed.forecast().forecast - 10_280) < 20


@pytest.mark.parametrize("model", ["auto", "persistence"])
def test_a_snowfall_after_traces_is_forecast_from_and_scored(model):
    snow = abs(noise(1, 200)[0]) * 1e-12
    snow[150], snow[182] = 1.05e-4, 9.1e-5
    past = snow.embed.hindcast(model=model).isel(lead=0)
    assert past.forecast.notnull().all()
    np.testing.assert_array_equal(past.observed[:-1], snow[1 - past.sizes["init"] :])


@pytest.mark.parametrize("size", [100, 200, 300])
@pytest.mark.parametrize("curve", [lambda t: np.sin(0.2 * t), lambda t: 0.01 * t])
def test_a_clean_curve_goes_on_at_leads_with_few_errors_or_none(size, curve):
    x, leads = xr.DataArray(curve(np.arange(size)), dims="time"), np.array([50, 70])
    found = x.embed.forecast(leads).forecast
    np.testing.assert_allclose(found, curve(size - 1 + leads), atol=1e-3)
    assert found[1] == x.embed.forecast(70).forecast[-1]


def test_a_storm_of_two_days_is_not_forecast_to_last():
    rng = np.random.default_rng(0)
    rain = rng.gamma(0.5, 4, (20, 2000)) * (rng.random((20, 2000)) < 0.4)
    rain[:, -2:] = 56, 120
    assert panel(rain).embed.forecast().forecast.max() < 60  # persistence would say 120


@pytest.mark.parametrize("unit", [1e-6, 1])
@pytest.mark.parametrize("at", [100, 250])
def test_a_spike_teaches_nothing_in_any_units(unit, at):
    x = noise(1, 400)[0]
    extreme, x[at] = abs(x).max().item(), 1e4
    assert abs((x * unit).embed.hindcast().forecast).max() < extreme * unit


@pytest.mark.parametrize("unit", [1, 1e4])
def test_a_peg_that_moves_is_followed(unit):
    rate = 1.2 + 1e-4 * noise(1, 300)[0]
    rate[200:] = 1.5
    assert (rate * unit).embed.forecast().forecast.item() == pytest.approx(1.5 * unit, rel=0.01)


def test_forecasts_and_intervals_keep_to_the_limits_that_the_past_shows():
    rng = np.random.default_rng(0)
    ice = np.clip(0.5 + annual(480, 0.8) + 0.1 * red_noise(0, 480), 0, 1)
    x = monthly([ice, abs(rng.standard_t(4, 480)), rng.poisson(0.7, 480)])
    result = x.embed.hindcast(3)[BOUNDS].to_dataarray()
    assert result.min() == 0
    assert result.isel(series=0).max() == 1
    assert x.embed.hindcast(3, limits=None).lower.min(["init", "lead"]).max() < 0


@pytest.mark.parametrize("model", ["auto", "linear"])
def test_given_limits_hold(model):
    result = noise(3, 200).embed.hindcast(2, model=model, limits=(-1, 0.5))[BOUNDS].to_dataarray()
    assert (result.min(), result.max()) == (-1, 0.5)


def test_a_falling_series_may_cross_zero():
    np.testing.assert_allclose(series(np.arange(100)[::-1]).embed.forecast(2).forecast, [-1, -2])


def test_a_trend_is_followed():
    x = panel(np.random.default_rng(0).normal(size=(20, 200)) + np.arange(200) / 20)
    assert (pooled(x.embed.skill([1, 10]).drop_sel(forecaster="trend")) < 1).all()


def test_the_cycle_is_a_baseline_and_no_skill():
    x = monthly(annual(360) + np.random.default_rng(0).normal(size=(30, 360)))
    skill = x.embed.skill([1, 6])
    assert list(skill.forecaster) == ["auto", "persistence", "mean", "ar", "climatology", "trend"]
    np.testing.assert_allclose(
        skill.rmse.sel(forecaster=["ar", "climatology"]).mean(), 1, atol=0.04
    )
    np.testing.assert_allclose(pooled(skill), 1, atol=0.01)


def test_the_climatology_of_a_sharp_cycle_is_the_calendar_mean():
    rng = np.random.default_rng(0)
    x = monthly(np.tile(10 * rng.normal(size=12), 20) + rng.normal(size=240) / 10)
    found = x.embed.forecast(12, model="climatology").forecast
    np.testing.assert_allclose(found, x.groupby("time.month").mean(), atol=0.01)


def test_the_day_and_the_year_come_back_in_the_datas_units():
    hours = np.arange(3 * 2920 + 8) * 3
    year, day = np.sin(2 * np.pi * hours / 8766), np.cos(2 * np.pi * hours / 24)
    cycle = 280 + 10 * year + (4 + 2 * year) * day
    stamps = pd.date_range("2001", periods=len(hours), freq="3h")
    x = xr.DataArray(cycle + np.random.default_rng(0).normal(size=len(hours)), {"time": stamps})
    result = x[:-800].embed.forecast(np.arange(793, 801))
    assert result.cycle == "annual and daily"
    np.testing.assert_allclose(result.forecast, cycle[-8:], atol=0.5)


def test_a_named_model_sees_a_cycle_only_if_asked():
    x = monthly(annual(240) + red_noise(0, 240) / 10)
    options = {"lead": [3], "model": "linear", "tau": 1, "d": 1}
    plain = x.embed.hindcast(**options)
    undated = x.drop_vars("time").embed
    np.testing.assert_array_equal(plain.forecast, undated.hindcast(**options).forecast)
    asked = x.embed.hindcast(cycle="annual", **options)
    assert (
        abs(asked.forecast - asked.observed).mean()
        < abs(plain.forecast - plain.observed).mean() / 5
    )
    np.testing.assert_allclose(asked.forecast, undated.hindcast(cycle=12, **options).forecast)


def test_the_climatology_needs_two_cycles():
    x = monthly(red_noise(0, 24))
    assert "climatology" in x.embed.skill(cycle=None).forecaster
    assert "climatology" not in x[:23].embed.skill().forecaster


def test_memory_may_depend_on_the_season():
    rng = np.random.default_rng(0)
    values = rng.normal(size=1200)
    for t in range(1, 1200):
        values[t] += 0.8 * np.cos(t * np.pi / 6) * values[t - 1]
    assert pooled(monthly(values).embed.skill()) < 0.9


def test_a_late_series_is_forecast_once_it_has_a_past_and_learns_as_it_grows():
    x = henon(1500).drop_vars("time").where(np.arange(1500) >= 800)
    past = x.embed.hindcast()
    assert past.forecast.dropna("init").init[0] == 806
    xr.testing.assert_equal(
        past.forecast.sel(init=806, drop=True).variable, x[:807].embed.forecast().forecast.variable
    )
    assert abs(past.forecast - past.observed)[-200:].mean() < 0.02


@pytest.mark.parametrize("model", ["auto", "linear", "simplex", "smap"])
def test_an_origin_with_a_latest_sample_gets_a_forecast(model):
    x = lorenz(3000)[::5].drop_vars("time")
    x[np.random.default_rng(0).random(600) < 0.1] = np.nan
    past = x.embed.hindcast(model=model)
    assert past.d > 1
    np.testing.assert_array_equal(past.forecast[:, 0].notnull(), x[300:].notnull())


def test_mornings_are_scored():
    stamps = pd.date_range("2020-01-06", periods=42 * 96, freq="15min")
    stamps = stamps[(stamps.hour >= 9) & (stamps.hour < 16) & (stamps.day_of_week < 5)]
    x = xr.DataArray(np.sin(np.arange(840) / 3) + red_noise(0, 840) / 5, {"time": stamps})
    skill = x.embed.skill(start="2020-02-03")
    assert statuses(skill) == ["ok"]
    assert (skill.n == 10 * 27).all()


@pytest.mark.parametrize("period", [8, 20, 23.7, 50, 117.3])
@pytest.mark.parametrize("n", [200, 1000])
def test_a_sine_takes_two_dimensions(period, n):
    skill = series(np.sin(2 * np.pi * np.arange(n) / period)).embed.skill(model="simplex")
    assert skill.d >= 2


def test_each_lead_is_as_if_asked_for_alone():
    x = lorenz(2560)[::5]
    together = x.embed.hindcast(300)
    for lead in (1, 7, 40):
        xr.testing.assert_equal(together[BOUNDS].sel(lead=[lead]), x.embed.hindcast([lead])[BOUNDS])
    assert abs(together.forecast).max() < 2 * abs(x).max()


@pytest.mark.parametrize("freq", ["B", "MS", "6h"])
def test_a_forecast_equals_the_hindcast_whatever_stamps_follow(freq):
    stamps = pd.date_range("1960", periods=701, freq=freq).delete(602)
    wave = np.sin(2 * np.pi * (stamps.day_of_year / 365 + stamps.hour / 24))
    x = xr.DataArray(5 * wave + red_noise(0, 700), {"time": stamps})
    past = x.embed.hindcast(5, start=stamps[600]).isel(init=0)
    np.testing.assert_array_equal(
        past[BOUNDS].to_dataarray(), x[:601].embed.forecast(5)[BOUNDS].to_dataarray()
    )


def test_a_peg_is_expected_to_hold():
    x = noise(1, 400)[0]
    x[250:], x[300] = 1.5, np.nan
    assert (x.embed.forecast(5).forecast == 1.5).all()


def test_a_long_period_in_noise_is_found():
    wave = np.sin(np.arange(4000) * 2 * np.pi / 150)
    x = series(wave + np.random.default_rng(0).normal(size=4000) / 2)
    assert pooled(x.embed.skill([40])) < 0.9


def test_an_early_failure_does_not_bar_the_best_model():
    assert (pooled(systems.rossler(1000).isel(component=0).embed.skill([1, 4])) < 1).all()


def test_a_year_and_a_half_of_days_is_enough_for_the_cycle():
    days = pd.date_range("2000", periods=1095)
    values = 15 * np.sin(np.arange(1095) * 2 * np.pi / 365) + 2 * red_noise(0, (6, 1095))
    x = xr.DataArray(values, {"time": days}, ("series", "time"))
    assert (pooled(x.embed.skill([30, 90])) < 1.03).all()


@pytest.mark.parametrize("size", [150, 300])
def test_a_predictor_that_acts_through_its_square_is_used(size):
    wind, shocks = (panel(each) for each in np.random.default_rng(0).normal(size=(2, 6, size)))
    x = (wind**2).shift(time=1).fillna(1) + 0.2 * shocks
    assert pooled(x.embed.skill(predictors=wind)) < 0.3


def test_old_errors_fade_when_the_rule_changes():
    shocks = np.random.default_rng(0).normal(size=(2, 9000))
    walks = panel(np.hstack([shocks[:, :6000], shocks[:, 6000:].cumsum(axis=1)]))
    assert walks.embed.skill().rmse.sel(forecaster="auto").mean() < 1.06  # the best is 1


def test_a_learnt_map_loses_its_weight_when_the_chaos_ends():
    x = series(np.append(henon(2000), 0.7 * np.random.default_rng(0).normal(size=1000)))
    weight = x.embed.hindcast(candidates=True).weight.sel(candidate="kernel", lead=1)
    assert weight.sel(init=1990) > 0.9
    assert weight.sel(init=slice(2300, None)).mean() < 0.15


def test_the_daily_cycle_swells_with_the_year():
    hours = np.arange(4 * 2920) * 3
    year, day = np.sin(2 * np.pi * hours / 8766), np.cos(2 * np.pi * hours / 24)
    values = 10 * year + (4 + 2 * year) * day + np.random.default_rng(0).normal(size=len(hours))
    x = xr.DataArray(values, {"time": pd.date_range("2001", periods=len(hours), freq="3h")})
    assert x.embed.skill([800]).rmse.sel(forecaster="auto") < 1.05  # the best is 1


def test_a_nonlinear_model_that_won_the_first_leads_is_tried_at_the_next():
    """The probe at lead 4 misses two of these fifteen, which would then err twice as much."""
    orbits = np.tile(henon(900).values.reshape(5, 180), (3, 1))
    noise = np.vstack([np.random.default_rng(seed).normal(size=(5, 180)) for seed in range(3)])
    rmse = panel(8 * orbits + noise / 2).embed.skill([3]).rmse.sel(forecaster="auto")
    assert rmse.max() < 4
