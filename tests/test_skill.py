"""Skill scores, their p-values and q-values."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats
from scipy.signal import lfilter

import xr_embed
from tests.real_data import real_file


def dated(values, freq="MS"):
    time = pd.date_range("1950", periods=values.shape[-1], freq=freq)
    return xr.DataArray(values, {"time": time}, ("series", "time")[-values.ndim :], "x")


def noise(*shape, phi=0.0):
    return lfilter([1], [1, -phi], np.random.default_rng(0).normal(size=shape))


def cosine_t(values, freedom):
    n = len(values)
    waves = np.sqrt(2) * np.cos(np.pi * np.outer(range(1, freedom + 1), np.arange(n) + 0.5) / n)
    return values.mean() / np.sqrt(np.mean((waves @ values / n) ** 2))


def naive_p_value(own, rivals, others, lead, tested=slice(None)):
    """From the errors of the model, of its rivals and of others that join their combination."""
    n, differences = len(own), np.transpose([*rivals[1:], *others] - rivals[0])
    missed, news = (
        each - differences @ np.linalg.lstsq(differences, each, rcond=1e-9)[0]
        for each in (rivals[0], rivals[0] - own)
    )
    spare, times = 1 - np.linalg.matrix_rank(differences, 1e-9) / n, np.arange(n)[tested]
    overlap = np.maximum(1 - abs(np.subtract.outer(times, times)) / lead, 0).sum() / len(times)
    freedom = int(min(spare * len(times) / (2 * overlap), 32))
    gains = [3 * cosine_t((each**2 - own**2)[tested], freedom) for each in rivals]
    added = cosine_t((missed * news)[tested], freedom) * np.sqrt(spare)
    return stats.t.sf(min(added, *gains), freedom)


def driven(strength, count, length):
    shocks, driver = noise(2, count, length)
    values = lfilter([1], [1, -0.5], shocks + strength * np.roll(driver, 1, axis=1))
    return dated(values), dated(driver)


@pytest.mark.parametrize("strength", [0, 0.3, 1])
def test_score_and_p_value_are_those_of_the_hindcasts(strength):
    x, driver = (each[0].drop_vars("time") for each in driven(strength, 1, 400))
    options = {"tau": 1, "d": 2, "model": "linear", "predictors": driver}
    result = x.embed.skill([1, 9], **options)
    on_dates = options | {"predictors": dated(driver.values), "cycle": None, "by": "init.month"}
    by_month = dated(x.values).embed.skill([1, 9], **on_dates).p_value
    level = x - np.polyfit(range(201), x[:201], 1)[0] * np.arange(400)
    runs = [x.embed.hindcast([1, 9], **options)]
    runs += [x.embed.hindcast([1, 9], model=each) for each in result.forecaster.values[1:].tolist()]
    runs += [level.embed.hindcast([1, 9], model="ar")]
    for lead in (1, 9):
        errors = [(each.observed - each.forecast).sel(lead=lead).dropna("init") for each in runs]
        own, *rivals, about_trend = np.array(errors)
        found, best = result.sel(lead=lead), np.mean(np.square(rivals), axis=1).min()
        assert found.skill_score == pytest.approx(1 - np.mean(own**2) / best)
        assert found.p_value == pytest.approx(naive_p_value(own, rivals, [about_trend], lead))
        january = by_month.sel(lead=lead, month=1)
        assert january == pytest.approx(
            naive_p_value(own, rivals, [about_trend], lead, slice(4, None, 12))
        )


def test_a_small_gain_is_found_and_a_loss_never_passes():
    x, driver = driven(0.3, 40, 600)
    models = {"linear": "linear", "simplex": "simplex"}
    result = x.embed.skill(predictors=driver, model=models, tau=1, d=1)
    assert (result.p_value.sel(forecaster="linear") <= 0.05).mean() > 0.85
    assert (result.skill_score.sel(forecaster="simplex") < 0).all()
    assert not ((result.skill_score <= 0) & (result.p_value < 0.5)).any()


@pytest.mark.parametrize(
    ("memory", "rise", "swing"),
    [([-0.5], 3, 0), ([-0.5], -20, 3), ([-1.2, 0.5], 8, 0), ([-0.7], 0, 3)],
)
def test_a_trend_with_a_cycle_and_memory_is_no_skill(memory, rise, swing):
    t = np.arange(600)
    values = lfilter([1], [1, *memory], noise(40, 600)) + swing * np.sin(t * np.pi / 6)
    result = dated(values + rise * t / 600).embed.skill([1, 6])
    assert ((result.p_value <= 0.05).mean("series") <= 0.1).all()


def test_the_horizon_shows_skill_whatever_the_length_of_the_record():
    for length in (600, 6000):  # the true skill score, 0.64^lead, is over 0.05 up to 6
        x = xr.DataArray(noise(15, length, phi=0.8), dims=("series", "time"))
        assert 5 <= x.embed.skill(12, model="ar").horizon.median() <= 7
    rising = dated(noise(30, 300) + np.arange(300) / 30)
    assert (rising.embed.skill(3).horizon > 0).mean() <= 0.1


def test_the_pacific_has_skill_at_six_months():
    sst = xr.load_dataset(real_file("kaplan_sst_pacific.nc")).sst.sel(time=slice("1950", None))
    result = sst.embed.skill([1, 3, 6], start="1990", state=["lat", "lon"])
    assert (xr_embed.q_values(result.p_value.sel(lead=6)) <= 0.05).sum() > 40
    assert result.horizon.where(result.anomaly_corr.sel(forecaster="auto", lead=3) > 0.7).min() >= 3


@pytest.mark.parametrize("kind", ["cycle", "red", "walk"])
def test_no_skill_is_rarely_significant(kind):
    values = noise(60, 200, phi={"cycle": 0, "red": 0.8, "walk": 1}[kind])
    values += 3 * np.sin(np.arange(200) * np.pi / 6) * (kind == "cycle")
    result = dated(values).embed.skill([1, 6])
    assert (result.p_value <= 0.05).mean() <= 0.07
    has_horizon = (result.horizon > 0).mean()
    assert has_horizon <= 0.07 if kind == "cycle" else has_horizon > 0.8


def test_chaos_is_significant_up_to_a_horizon():
    x = xr_embed.systems.henon(1000).isel(component=0)
    result = x.embed.skill([1, 2, 4, 60], model="simplex", tau=1, d=2)
    assert (result.p_value[:3] < 1e-6).all()
    assert result.horizon == 4


def test_a_mapping_judges_every_forecaster_and_empty_cells_get_nothing():
    x = dated(noise(2, 200, phi=0.8)).where(lambda x: x.series == 0)
    both = x.embed.skill(2, model={"a": "linear", "b": "ar"})
    assert both.horizon.dims == ("series", "forecaster")
    alone = x.embed.skill(2, model="linear")
    np.testing.assert_allclose(both.p_value.sel(forecaster="a"), alone.p_value)
    assert (both.p_value.sel(series=0, forecaster="b") == 1).all()
    assert both[["skill_score", "p_value", "horizon"]].sel(series=1).to_dataarray().isnull().all()


@pytest.mark.parametrize(
    ("by", "freq"),
    [("month", "MS"), ("season", "ME"), ("month", "D"), ("init.month", "MS"), ("init.season", "D")],
)
def test_by_groups_the_valid_times_or_those_of_issue(by, freq):
    x = dated(noise(900, phi=0.5), freq).drop_isel(time=[450, 600])
    options = {"lead": [1, 5], "model": "linear", "tau": 1, "d": 1}
    result, past = x.chunk().embed.skill(by=by, **options).compute(), x.embed.hindcast(**options)
    for lead in (1, 5):
        at = past.sel(lead=lead)
        squares = ((at.forecast - at.observed) ** 2).groupby(
            by if "." in by else f"valid_time.{by}"
        )
        found = result.rmse.sel(lead=lead, forecaster="linear").sortby(by.removeprefix("init."))
        np.testing.assert_allclose(found**2, squares.mean())


def seasonal_record():
    return dated(noise(300, phi=0.7) + 3 * np.sin(np.arange(300) * np.pi / 6))


@pytest.mark.parametrize("climate", ["climatology", "mean"])
def test_the_anomaly_correlation_is_that_of_departures_from_the_known_climate(climate):
    x = seasonal_record().where(np.arange(300) % 37 > 0)
    x = x if climate == "climatology" else x.drop_vars("time")
    found = x.embed.skill([1, 4], model="ar").anomaly_corr
    usual = x.embed.hindcast([1, 4], model=climate).forecast.where(
        x[150:].notnull().values[:, None]
    )
    for name in ("ar", "persistence", "trend"):
        past = x.embed.hindcast([1, 4], model=name)
        expected = xr.corr(past.forecast - usual, past.observed - usual, "init")
        np.testing.assert_allclose(found.sel(forecaster=name), expected)
    assert found.sel(forecaster=climate).isnull().all()


def test_the_scores_are_those_of_xskillscore():
    """Version 0.0.29 on the hindcast of persistence; anomalies are from that of the mean."""
    found = seasonal_record().drop_vars("time").embed.skill([1, 4], model="persistence")
    theirs = {
        "rmse": [1.625560038, 4.149721046],
        "mae": [1.355972318, 3.573943266],
        "corr": [0.803646686, -0.284828725],
        "anomaly_corr": [0.803432718, -0.278640016],
    }
    for name, values in theirs.items():
        np.testing.assert_allclose(found[name].sel(forecaster="persistence"), values, atol=1e-8)


def test_by_needs_dates():
    with pytest.raises(ValueError, match="by='month' needs dates"):
        xr.DataArray(noise(99), dims="time").embed.skill(by="month")


@pytest.mark.parametrize("dim", [None, "x", ("x", "y")])
def test_q_values_are_those_of_scipy(dim):
    values = np.random.default_rng(0).random((6, 3, 7)).round(1) ** 3
    p = xr.DataArray(values, {"x": range(6)}, ("x", "lead", "y")).where(values != values[0, 0, 0])
    family = p.dims if dim is None else np.atleast_1d(dim).tolist()
    expected = p.transpose(..., *family).copy()
    for index in np.ndindex(expected.shape[: -len(family)]):
        tests = expected.values[index]
        tests[~np.isnan(tests)] = stats.false_discovery_control(tests[~np.isnan(tests)])
    lazy = xr_embed.q_values(p.chunk(x=2), dim)
    assert lazy.chunks
    for q in (lazy, xr_embed.q_values(p, dim)):
        xr.testing.assert_allclose(q, expected.transpose(*p.dims))


def test_q_values_of_odd_input():
    assert xr_embed.q_values(xr.DataArray(0.2)) == 0.2
    assert (xr_embed.q_values(xr.DataArray([0.05] * 3)) == 0.05).all()
    assert xr_embed.q_values(xr.DataArray([np.nan] * 2)).isnull().all()
    with pytest.raises(ValueError, match="from 0 to 1"):
        xr_embed.q_values(xr.DataArray([0.1, 5]))
    with pytest.raises(ValueError, match="dim='lat'"):
        xr_embed.q_values(xr.DataArray([0.1]), "lat")
