"""A forecast's one distribution: interval, quantiles, members, categories and their scores."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats
from sklearn.tree import DecisionTreeRegressor

import xr_embed
from tests.forecast_data import annual, monthly, red, series, stamped, statuses
from tests.real_data import real_file
from xr_embed.kernels.prediction.backtest import issuing

LEVELS = [0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99]
EVERYTHING = {"quantiles": LEVELS, "members": 20, "categories": 3}
ISSUED = ["forecast", "lower", "upper", "quantiles", "members", "probability", "edges"]
MODELS = ["auto", "linear", "simplex", "persistence", DecisionTreeRegressor(max_depth=2)]


def panel(values):
    return xr.DataArray(values, dims=("series", "time"))


def inside(low, high, observed):
    return ((low <= observed) & (observed <= high)).where((observed + low).notnull())


def covered(past):
    return inside(past.lower, past.upper, past.observed)


@pytest.mark.parametrize("model", MODELS)
def test_all_variables_describe_one_distribution(model):
    x = monthly([annual(150) + red(150, phi=0.6), np.maximum(red(150), 0) ** 2])
    past = x.embed.hindcast(3, model=model, quantiles=LEVELS, members=200, categories=4)
    np.testing.assert_array_equal(past.lower, past.quantiles.sel(quantile=0.05))
    np.testing.assert_array_equal(past.upper, past.quantiles.sel(quantile=0.95))
    assert ((past.lower <= past.forecast) & (past.forecast <= past.upper)).all()
    assert (past.quantiles.diff("quantile") >= 0).all()
    assert abs(past.probability.sum("category") - 1).max() < 1e-12
    assert past.probability.min() >= 0
    below = past.probability.cumsum("category").values[..., :-1]
    np.testing.assert_allclose((past.members <= past.edges).mean("member"), below, atol=0.006)
    assert ((past.members < past.quantiles).mean("member") <= past["quantile"] + 0.006).all()


def test_the_level_picks_the_bounds_and_changes_nothing_else():
    x = series(red(200, phi=0.5))
    half = x.embed.forecast(3, level=0.5)
    usual = x.embed.forecast(3, quantiles=[0.75, 0.25])
    np.testing.assert_array_equal([half.lower, half.upper], usual.quantiles.T)
    np.testing.assert_array_equal(half.forecast, usual.forecast)


@pytest.mark.parametrize("model", ["auto", "linear"])
@pytest.mark.parametrize("kind", ["red", "heavy", "skewed"])
def test_quantiles_hold(kind, model):
    rng = np.random.default_rng(1)
    shocks = {
        "red": red(20, 600, phi=0.8),
        "heavy": rng.standard_t(3, (20, 600)),
        "skewed": rng.exponential(size=(20, 600)),
    }
    past = monthly(shocks[kind]).embed.hindcast([1, 6], model=model, quantiles=LEVELS)
    below = (past.observed < past.quantiles).where(past.observed.notnull())
    assert abs(below.mean(["series", "init"]) - past["quantile"]).max() < 0.025


def test_red_noise_gets_the_quantiles_and_the_crps_of_its_closed_form():
    x = panel(red(10, 2000, phi=0.8))
    ahead = x.embed.forecast(12, quantiles=[0.25, 0.75])
    spread = np.sqrt((1 - 0.64**ahead.lead) / 0.36)
    width = ahead.quantiles.diff("quantile").squeeze().mean("series")
    np.testing.assert_allclose(width, 2 * stats.norm.ppf(0.75) * spread, rtol=0.07)
    crps = x.embed.skill().crps.mean(["series", "lead"])
    np.testing.assert_allclose(crps.sel(forecaster=["auto", "ar"]), np.pi**-0.5, rtol=0.02)
    assert crps.sel(forecaster="mean") == pytest.approx(np.pi**-0.5 / 0.6, rel=0.05)


@pytest.mark.parametrize("model", ["auto", "ar", "persistence"])
def test_the_scores_are_those_of_the_hindcast(model):
    x = monthly(annual(240) + red(240, phi=0.6))
    options = {"lead": 2, "average": 2, "categories": 3, "cycle": "annual"}
    past = x.embed.hindcast(model=model, members=100, **options).isel(lead=1, init=slice(-2))
    scores = x.embed.skill(**options).sel(forecaster=model, lead=2)
    members, observed = past.members.values, past.observed.values[:, None]
    crps = abs(members - observed).mean() - abs(members[..., None] - members[:, None]).mean() / 2
    assert scores.crps == pytest.approx(crps, rel=0.005)
    misses = past.probability.values.cumsum(axis=1)[:, :-1] - (observed <= past.edges.values)
    assert scores.rps == pytest.approx((misses**2).sum(axis=1).mean())


def test_the_scores_agree_with_xskillscore():
    """Version 0.0.29's `crps_ensemble` of 500 members, and `rps` of them with the same edges."""
    scores = monthly(red(400, phi=0.8)).embed.skill([1, 3], categories=3).isel(forecaster=0)
    expected = [[0.5787, 0.7803], [0.3017, 0.3888]]
    np.testing.assert_allclose([scores.crps, scores.rps], expected, rtol=0.02)


@pytest.mark.parametrize("count", [2, 3, 7])
def test_an_average_is_the_mean_of_known_samples_and_forecasts(count):
    x = monthly(annual(120) + red(120, phi=0.6))
    single, mean = x.embed.hindcast(8), x.embed.hindcast([1, 2, 5, 8], average=count)
    for at in (0, 31):
        path = pd.Series(np.append(x[: 61 + at], single.forecast[at])).rolling(count).mean()
        np.testing.assert_allclose(mean.forecast[at], path[60 + at + mean.lead.values])
        outcomes = x.rolling(time=count).mean()[60 + at + mean.lead.values]
        np.testing.assert_allclose(mean.observed[at], outcomes)


def test_an_average_has_its_own_spread():
    past = monthly(red(20, 400)).embed.hindcast([1, 9], average=9)
    width = (past.upper - past.lower).mean(["series", "init"])
    np.testing.assert_allclose(width, 2 * 1.645 * np.array([1 / 9, 1 / 3]), rtol=0.15)


def test_a_long_average_is_learnt_despite_scattered_gaps():
    x = stamped(red(6, 3000), "D").where(np.random.default_rng(1).random((6, 3000)) > 0.05)
    ahead = x.embed.forecast([60], average=60, categories=3)
    assert (
        ((ahead.upper - ahead.lower) / (2 * 1.645 / np.sqrt(60))).to_series().between(0.5, 2).all()
    )
    assert ahead.probability.notnull().all()


@pytest.mark.parametrize("library", ["expanding", "fixed", 96])
def test_categories_are_those_of_the_library_at_that_time_of_year(library):
    x = monthly(annual(300, 10) + red(300))
    past = x.embed.hindcast([2], average=3, categories=3, library=library).isel(lead=0)
    for init in (150, 217, 290):
        first = init - 96 + 1 if library == 96 else 0
        means = x[first : (150 if library == "fixed" else init) + 1].rolling(time=3).mean()
        alike = means[means.time.dt.month == x.time.dt.month[init + 2]]
        np.testing.assert_allclose(past.edges[init - 150], np.nanquantile(alike, [1 / 3, 2 / 3]))


@pytest.mark.parametrize(("freq", "period"), [("D", 365.25), ("h", 24)])
def test_categories_follow_a_fine_cycle(freq, period):
    x = stamped(5 * np.sin(2 * np.pi * np.arange(6000) / period) + 2 * red(6000), freq)
    past = x.embed.hindcast([10], categories=3)
    np.testing.assert_allclose(past.probability.mean(["init", "lead"]), 1 / 3, atol=0.04)
    assert past.probability.std() < 0.1


def test_dry_days_belong_to_the_lowest_category_and_lie_within_the_interval():
    past = series(np.maximum(red(3000) - 0.8, 0)).embed.hindcast(categories=3)
    np.testing.assert_allclose(past.probability.mean(["init", "lead"]), [0.79, 0, 0.21], atol=0.03)
    assert (past.lower == 0).all()
    assert (past.observed > past.upper).mean() == pytest.approx(0.05, abs=0.012)


@pytest.mark.parametrize(("freq", "period", "average"), [("h", 24, 1), ("D", 365.25, 30)])
def test_a_night_or_a_dry_season_is_expected_to_be_dry(freq, period, average):
    wave = np.sin(2 * np.pi * np.arange(6000) / period)
    x = stamped(np.maximum(wave, 0) * np.exp(red(6000, phi=0.5)), freq)
    past = x.embed.hindcast([average], average=average, categories=3).isel(lead=0)
    is_dry = np.roll(wave, -average)[3000:] < -0.8
    assert past.probability[is_dry, 0].mean() > 0.75


def test_a_young_series_has_categories_at_every_time_of_year():
    x = monthly(red(300, phi=0.5)).where(np.arange(300) > 200)
    past = x.embed.hindcast(3, categories=3)
    assert (past.probability.notnull() == past.forecast.notnull()).all()


@pytest.mark.parametrize("name", ["lorenz", "rossler"])
def test_errors_of_every_order_of_size_leave_the_bounds_finite(name):
    x = getattr(xr_embed.systems, name)(12 * 512, dt=0.04).sel(component="x").values.reshape(12, -1)
    assert np.isfinite(panel(x).embed.forecast(300)[["lower", "upper"]].to_dataarray()).all()


def test_bounds_on_chaos_stay_wide_beyond_the_errors_that_are_known():
    x = xr_embed.systems.lorenz(4 * 812, dt=0.035).sel(component="x").values.reshape(4, -1)
    ahead = panel(x[:, :512]).embed.forecast(300)
    assert ((ahead.lower <= x[:, 512:]) & (x[:, 512:] <= ahead.upper))[:, 200:].mean() > 0.8


@pytest.mark.parametrize(("phi", "shared"), [(0, 0), (0, 0.9), (0.8, 0.5)])
def test_members_give_a_sum_over_leads_and_series_its_spread(phi, shared):
    values = np.sqrt(1 - shared) * red(4, 2400, phi=phi)
    values += np.sqrt(shared) * red(2400, phi=phi, seed=1)
    values[0, :500] = np.nan
    past = panel(values).embed.hindcast(5, members=50)
    sums = past[["members", "observed"]].sum(["series", "lead"], skipna=False)
    low, high = sums.members.quantile([0.05, 0.95], "member")
    assert 0.84 < inside(low, high, sums.observed).mean() < 0.94


@pytest.mark.parametrize("size", [120, 300])
def test_members_hang_together_though_one_series_starts_later(size):
    x = monthly(np.tile(red(size, phi=0.5), (2, 1)))
    x[1, :2] = np.nan
    assert np.corrcoef(x.embed.forecast(members=50).members[:, 0])[0, 1] > 0.75


@pytest.mark.parametrize(("model", "gap"), [("auto", 49), ("mean", slice(50, 53))])
def test_a_gap_at_the_start_lets_nothing_leak(model, gap):
    x = series(red(60))
    x[gap] = np.nan
    options = {"start": 50, "average": 3, "model": model}
    plain, moved = (each.embed.hindcast([3], **options) for each in (x, x + 3 * (x.time > 52)))
    np.testing.assert_array_equal(plain.lower[:3], moved.lower[:3])


@pytest.mark.parametrize("size", [13, 24])
def test_the_mean_of_a_short_walk_is_mostly_covered(size):
    walks = red(200, size + 12, phi=1)
    ahead = panel(walks[:, :size]).embed.forecast([12], average=12).isel(lead=0)
    assert (
        inside(ahead.lower, ahead.upper, ahead.forecast * 0 + walks[:, size:].mean(1)).mean() > 0.65
    )


def test_a_gap_among_the_known_samples_of_a_mean_is_named():
    x = series(red(300)).where(np.arange(300) != 298)
    assert statuses(x.embed.forecast(average=3)) == ["gap_at_origin"]


def test_bounds_stay_wide_as_a_series_falls_towards_zero():
    x = 100 - np.arange(100) + 2 * red(50, 100)
    ahead = panel(x[:, :85]).embed.forecast(15)
    assert ((ahead.lower <= x[:, 85:]) & (x[:, 85:] <= ahead.upper))[:, 9:].mean() > 0.75


def test_members_depend_on_the_seed_and_not_on_other_series():
    x = monthly(red(3, 200, phi=0.5))
    x[1, :70] = np.nan
    together, other = (x.embed.forecast(4, members=9, seed=seed).members for seed in (0, 1))
    for row in range(3):
        np.testing.assert_array_equal(together[row], x[row].embed.forecast(4, members=9).members)
    assert not together.equals(other)
    np.testing.assert_array_equal(np.sort(together), np.sort(other))


@pytest.mark.parametrize("model", ["auto", "linear"])
@pytest.mark.parametrize("average", [1, 3])
def test_nothing_in_the_distribution_reads_the_future(model, average):
    x = monthly(30 + annual(260) + 3 * red(2, 260, phi=0.7))
    x[0, [40, 205, 206]] = x[1, :60] = np.nan
    options = {"model": model, "average": average, **EVERYTHING}
    whole = x.embed.hindcast(5, start=x.time[180], **options)[ISSUED]
    for size in (181, 209):
        changed = x.where(np.arange(260) < size, -x).embed.hindcast(5, start=x.time[180], **options)
        known = {"init": slice(size - 180)}
        xr.testing.assert_equal(changed[ISSUED][known], whole[known])
    first = x[:, :181].embed.forecast(5, **options)
    for name in ISSUED:
        np.testing.assert_array_equal(first[name], whole[name].isel(init=0))


@pytest.mark.parametrize("method", ["hindcast", "skill"])
def test_leads_may_be_taken_a_few_at_a_time(method, monkeypatch):
    x = monthly(np.exp(annual(200, 0.3) + 0.2 * red(2, 200, phi=0.9)))
    options = {"lead": [*range(3, 22), 40], "average": 2, "categories": 3}
    options |= {"members": 7, "candidates": True} if method == "hindcast" else {}
    at_once = getattr(x.embed, method)(**options)
    monkeypatch.setattr(issuing, "_MOST_HELD", 1)
    xr.testing.assert_equal(getattr(x.embed, method)(**options), at_once)


@pytest.mark.parametrize("model", ["auto", "ar", "mean"])
@pytest.mark.parametrize("size", [9, 14, 40])
def test_a_forecast_always_has_a_distribution(size, model):
    x = series(red(size).cumsum())
    ahead = x.embed.forecast(size - 1, model=model, level=0.99, members=5, categories=3)
    assert ahead.forecast[0].notnull()
    ahead = ahead.isel(lead=ahead.forecast.notnull())
    assert (ahead.upper > ahead.lower).all()
    assert ahead[["members", "probability"]].to_dataarray().notnull().all()


def test_intervals_follow_the_season():
    x = stamped(red(9000) * (2 + np.cos(2 * np.pi * np.arange(9000) / 365.25)), "D")
    by_season = covered(x.embed.hindcast([1, 60], start=x.time[2000])).groupby("valid_time.season")
    assert abs(by_season.mean(...) - 0.9).max() < 0.035


def test_intervals_survive_an_error_after_none():
    x = series(np.concatenate([1e-15 * red(50), red(700)]))
    past = x.embed.hindcast(start=10)
    assert abs(past[["lower", "upper"]].to_dataarray()).max() < 3 * abs(x).max()
    assert covered(past)[100:].mean() == pytest.approx(0.9, abs=0.05)


def test_bounds_widen_smoothly():
    ahead = panel(red(20, 100, phi=1)).embed.forecast(60)
    widths = np.log(ahead.upper - ahead.lower).values
    assert max(abs(b - a).max() for a, b in pairwise(widths.T[4:])) < 0.25
    assert (widths[:, 30] > widths[:, 0] + np.log(2)).all()


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"quantiles": [0.5, 1]}, ValueError, "quantiles"),
        ({"quantiles": 95}, ValueError, "quantiles"),
        ({"quantiles": []}, ValueError, "lists 0"),
        ({"quantiles": "0.5"}, TypeError, "quantiles"),
        ({"members": 0}, ValueError, "members"),
        ({"members": True}, TypeError, "members"),
        ({"seed": 1}, ValueError, "use it with members"),
        ({"categories": 1}, ValueError, "categories"),
        ({"average": 0}, ValueError, "average"),
        ({"average": 2, "model": "linear", "coefficients": True}, ValueError, "single samples"),
        ({"lead": 300, "members": 10_000}, ValueError, "values per series.*fewer members"),
        ({"lead": 100, "members": 1_000}, ValueError, "GiB.*chunk"),
    ],
)
def test_bad_or_oversized_requests_are_refused_at_the_call(options, error, message):
    with pytest.raises(error, match=message):
        panel(np.zeros((500, 400))).embed.hindcast(**options)


def test_the_interval_after_a_first_shower_stays_near_the_record():
    ahead = xr.DataArray([0.0] * 50 + [0.1, 5] + [0] * 7 + [8], dims="time").embed.forecast(2)
    assert (ahead.lower >= 0).all()
    assert (ahead.upper < 12).all()


def test_a_peg_that_has_just_moved_gets_an_interval_with_some_width():
    ahead = xr.DataArray([1.2] * 100 + [1.0], dims="time").embed.forecast(3)
    assert (ahead.upper - ahead.lower > 0.1).all()


def test_intervals_hold_in_each_year_of_exchange_rates():
    rates = pd.read_csv(real_file("eurofxref-hist.csv"), index_col=0, parse_dates=True)
    moves = abs(np.log(xr.DataArray(rates.USD.sort_index(), dims="time")).diff("time"))
    past = moves.embed.hindcast(start="2005").isel(lead=0).dropna("init")
    inside = (past.lower <= past.observed) & (past.observed <= past.upper)
    assert inside.groupby("init.year").mean().to_series().between(0.8, 0.96).all()
    assert (past.lower >= 0).all()
