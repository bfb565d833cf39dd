"""Default forecasts of jumps, growth, trends, plateaus, bounds, weeks and ragged ends."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy.signal import lfilter
from scipy.special import expit

from tests import suite
from tests.forecast_data import annual, monthly, pooled, red, series, stamped, statuses
from tests.real_records import variable

BOUNDS = ["forecast", "lower", "upper"]


def returns(count, size):
    return stamped([suite.garch(np.random.default_rng(seed), size) for seed in range(count)], "B")


@pytest.mark.parametrize(
    ("size", "jump", "since"),
    [(300, 20, 6), (100, -20, 6), (1000, 8, 12), (60, 50, 4), (500, -12, 8), (200, 100, 15)],
)
def test_a_jump_is_followed_at_every_lead(size, jump, since):
    x = red(5, size)
    x[:, -since:] += jump
    ahead = monthly(x).embed.forecast([6, 12])
    assert ((ahead.lower < jump) & (jump < ahead.upper)).all()
    assert abs(ahead.forecast - jump).median() < 0.2 * abs(jump)


@pytest.mark.parametrize(
    ("rate", "size", "error"),
    [(0.1, 60, 0.01), (0.03, 120, 0.01), (-0.05, 60, 0.02), (0.15, 45, 0.01), (0.01, 400, 0.03)],
)
def test_growth_goes_on(rate, size, error):
    x = monthly(np.exp(rate * np.arange(size)) * (1 + error * red(size)))
    assert x.embed.forecast([12]).forecast == pytest.approx(np.exp(rate * (size + 11)), rel=0.05)


def test_a_season_grows_with_the_level():
    values = np.exp(0.015 * np.arange(108)) * (1 + annual(108, 0.4)) * (1 + 0.01 * red(108))
    np.testing.assert_allclose(monthly(values[:96]).embed.forecast(12).forecast, values[96:], 0.05)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_warming_goes_on(sign):
    air = sign * variable("A1B_north_america.nc", "air_temperature")[:, ::9, ::12]
    ahead, before = air[:-30].embed.forecast(30), air[-35:-25].mean().item()
    rise = ahead.forecast.isel(lead=slice(-10, None)).mean().item() - before
    assert rise == pytest.approx(air[-10:].mean().item() - before, rel=0.3)


@pytest.mark.parametrize("slope", [0.005, -0.05])
def test_intervals_hold_about_a_trend(slope):
    scores = monthly(red(10, 600, phi=0.5) + slope * np.arange(600)).embed.skill([1, 6, 12])
    assert abs(scores.coverage.mean("series") - 0.9).max() < 0.04
    assert pooled(scores).max() < 1.05


@pytest.mark.parametrize(
    ("size", "height", "error"), [(300, 5000, 3), (150, 5000, 3), (600, -800, 1), (200, 40, 0.05)]
)
def test_bounds_on_a_plateau_are_those_of_the_present_errors(size, height, error):
    curve = height * expit((np.arange(size) / size - 0.4) * 35)
    ahead = monthly(curve + error * red(3, size)).embed.forecast(12)
    assert abs(ahead[BOUNDS].to_dataarray() - height).max() < 12 * error


def test_so_are_those_of_a_count_that_has_all_but_stopped():
    rates = 60 * np.exp(-(((np.arange(300) - 100) / 35) ** 2)) + 0.2
    total = series(np.random.default_rng(0).poisson(rates).cumsum())
    assert abs(total.embed.forecast(12)[BOUNDS].to_dataarray() - total[-1].item()).max() < 35


@pytest.mark.parametrize("as_state", [False, True])
@pytest.mark.parametrize(("lag", "share"), [(1, 0.05), (2, 0.05), (3, 0.1)])
def test_bounds_widen_where_a_predictor_is_missing(lag, share, as_state):
    wind = red(8, 600)
    x = monthly(3 * np.roll(wind, lag, axis=1) + red(8, 600, seed=1))
    is_missing = np.random.default_rng(2).random(wind.shape) < share
    wind = monthly(np.where(is_missing, np.nan, wind))
    if as_state:
        past = xr.concat([x, wind], "both").embed.hindcast(state="both").isel(both=0)
    else:
        past = x.embed.hindcast(predictors=wind)
    inside = ((past.lower <= past.observed) & (past.observed <= past.upper)).values[:, :-1, 0]
    lacks = np.roll(is_missing, lag - 1, axis=1)[:, 300:-1]
    assert 0.82 < inside[lacks].mean() < 0.97
    assert 0.86 < inside[~lacks].mean() < 0.95


def test_a_weak_predictor_is_put_to_use():
    wind = red(20, 600)
    x = lfilter([1], [1, -0.5], 0.29 * np.roll(wind, 1, axis=1) + red(20, 600, seed=1))
    assert monthly(x).embed.skill(predictors=monthly(wind)).skill_score.mean() > 0.06  # of 0.078


@pytest.mark.parametrize("size", [600, 1500])
def test_bursts_of_variance_are_no_cycle(size):
    x = returns(40, size) ** 2
    cycle = x.embed.forecast(260, model="climatology").forecast
    assert (cycle.std("lead") > 1e-9).sum() <= 1
    assert x.embed.forecast(20).forecast.min() > 0.05  # the variance is never below 0.14


@pytest.mark.parametrize("top", [1, 100])
@pytest.mark.parametrize(("middle", "swing"), [(0, 4), (2, 0), (1, 2)])
def test_a_share_stays_within_its_bounds(top, middle, swing):
    x = monthly(top * expit(middle + annual(240, swing) + red(5, 240, phi=0.7)))
    for model in ("auto", "ar"):
        found = x.embed.hindcast(6, model=model)[BOUNDS].to_dataarray()
        assert 0 <= found.min() < found.max() <= top


def test_a_price_may_pass_100():
    assert series(np.linspace(50, 99, 100) + red(100) / 5).embed.forecast(12).forecast[-1] > 103


@pytest.mark.parametrize("model", ["auto", "simplex"])
@pytest.mark.parametrize("value", [0, -1.8])
def test_a_constant_is_expected_to_stay(value, model):
    x = monthly(np.full(60, value))
    ahead, scores = x.embed.forecast(3, model=model, members=3), x.embed.skill(model=model)
    assert (ahead[[*BOUNDS, "members"]].to_dataarray() == value).all()
    assert statuses(ahead) == statuses(scores) == ["constant"]
    assert scores.rmse.isnull().all()


@pytest.mark.parametrize(
    ("freq", "weeks", "dip"),
    [("h", 5, 2), ("h", 12, -1), ("3h", 8, 2), ("D", 30, 3), ("30min", 4, 2)],
)
def test_a_week_is_a_cycle(freq, weeks, dip):
    week = pd.Timedelta(weeks=1) // pd.Timedelta(freq if freq[0].isdigit() else f"1{freq}")
    x = stamped(0.52 * red(4, (weeks + 1) * week), freq)
    x += 10 + 3 * np.sin(x.time.dt.hour * np.pi / 12) - dip * (x.indexes["time"].day_of_week >= 5)
    errors = x[:, :-week].embed.forecast(week).forecast.values - x.values[:, -week:]
    assert np.sqrt((errors**2).mean()) < 0.62  # a copy of the last week has 0.74


@pytest.mark.parametrize("phi", [0, 0.95, 1])
@pytest.mark.parametrize(("freq", "leads"), [("h", [1, 25, 73]), ("D", [1, 2, 4])])
def test_noise_and_trends_have_no_week(freq, leads, phi):
    x = stamped(red(100, 350, phi=phi) + np.arange(350) / 20, freq)
    assert (x.embed.forecast(leads, model="climatology").forecast.std("lead") > 1e-6).sum() <= 1


@pytest.mark.parametrize("model", ["auto", "linear"])
@pytest.mark.parametrize(("size", "gap"), [(240, 8), (100, 1), (1000, 25)])
def test_a_record_that_ends_in_a_gap_is_forecast_from_its_last_sample(size, gap, model):
    x = monthly(annual(size) + red(2, size, phi=0.7))
    x[0, -gap:] = np.nan
    ahead = x.embed.forecast(3, model=model)
    cut = x[0, :-gap].embed.forecast(gap + np.arange(1, 4), model=model)
    assert statuses(ahead) == ["ok", "ok"]
    np.testing.assert_array_equal(ahead.valid_time, cut.valid_time)
    for name in BOUNDS:
        np.testing.assert_allclose(ahead[name][0], cut[name], rtol=1e-9)


def test_but_not_if_that_is_long_ago():
    x = monthly(red(240)).where(np.arange(240) < 200)
    assert statuses(x.embed.forecast()) == ["gap_at_origin"]


def test_a_backtest_stands_for_live_use():
    x = returns(4, 3000)
    past = x.embed.hindcast(start=x.time[1600], level=0.98).lower.values[:, 1300::10]
    live = [x[:, : t + 1].embed.forecast(level=0.98).lower for t in range(2900, 3000, 10)]
    assert np.median(abs(np.stack(live, axis=1) / past - 1)) < 0.04


def test_many_leads_take_little_more_memory_than_a_few():
    x = stamped(red(6000, phi=0.8), "D")

    def peak(leads):
        tracemalloc.start()
        x.embed.skill(leads)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    x[:800].embed.skill(2)
    assert peak(200) < 1.6 * peak(40)
