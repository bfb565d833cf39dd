"""Surrogate series and the test for nonlinearity."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from tests import naive_dynamics as naive
from tests import suite
from tests.null_cases import chaotic, dated, stationary
from tests.real_data import real_file
from xr_embed import systems

KINDS = ["shuffle", "fourier", "iaaft", "seasonal", "anomaly"]
every_kind = pytest.mark.parametrize("kind", KINDS)


def red(count, n, coefficient=0.8):
    rng, make = np.random.default_rng(0), suite.autoregression(coefficient)
    time = xr.date_range("1950", periods=n, freq="MS", use_cftime=True)
    return xr.DataArray([make(rng, n) for _ in range(count)], {"time": time}, ("cell", "time"))


def with_gaps(da, share=0.2):
    return da.where(np.random.default_rng(1).random(da.shape) > share)


def amplitudes(da):
    return abs(np.fft.rfft(da))


def rejected(result):
    return float((result.p_value <= 0.05).mean())


@pytest.mark.parametrize("n", [2, 3, 255, 256])
def test_fourier_surrogates_keep_the_spectrum(n):
    da = red(1, n)[0] + 5
    np.testing.assert_allclose(amplitudes(da.embed.surrogates(kind="fourier"))[0], amplitudes(da))


@pytest.mark.parametrize("kind", ["shuffle", "iaaft"])
def test_the_values_are_kept_exactly(kind):
    da = with_gaps(np.exp(red(3, 200)).round(1))
    copies = da.embed.surrogates(4, kind=kind)
    np.testing.assert_array_equal(np.sort(copies), np.broadcast_to(np.sort(da), copies.shape))


def test_iaaft_nearly_keeps_the_spectrum_and_loses_the_dynamics():
    da = systems.henon(2000).sel(component="x")
    copy = da.embed.surrogates()[0]
    assert np.linalg.norm(amplitudes(copy) - amplitudes(da)) < 0.03 * np.linalg.norm(amplitudes(da))
    assert copy.embed.estimate().d.isnull()


def test_all_orders_are_equally_likely_in_a_shuffle():
    copies = xr.DataArray([0, 1, 2], dims="time").embed.surrogates(6000, kind="shuffle")
    _, counts = np.unique(copies, axis=0, return_counts=True)
    np.testing.assert_allclose(counts, [1000] * 6, atol=100)


def test_seasonal_surrogates_keep_the_cycle_and_the_anomalies_memory():
    da = red(1, 600)[0]
    da = da + 10 * (da.time.dt.month == 7)
    copy = da.embed.surrogates(kind="seasonal")[0]
    np.testing.assert_allclose(*(each.groupby("time.month").mean() for each in (copy, da)))
    anomalies = [each.embed.anomalies() for each in (copy, da)]
    np.testing.assert_allclose(*(each.embed.acf(3) for each in anomalies), atol=0.02)
    assert abs(xr.corr(*anomalies)) < 0.3
    counted = da.drop_vars("time").embed.surrogates(kind="seasonal", cycle=12)[0]
    np.testing.assert_allclose(counted, copy)


@pytest.mark.parametrize("kind", ["fourier", "iaaft"])
@pytest.mark.parametrize("coefficient", [-0.7, 0, 0.95])
def test_gaps_neither_whiten_nor_redden(kind, coefficient):
    da = with_gaps(red(1, 2000, coefficient)[0], 0.3)
    da[500:900] = np.nan
    copies = da.embed.surrogates(10, kind=kind)
    np.testing.assert_allclose(copies.embed.acf(2).mean("surrogate"), da.embed.acf(2), atol=0.04)


def test_a_long_gap_in_a_pure_tone_is_filled_in_bounds():
    da = xr.DataArray(np.sin(np.arange(4000) / 30), dims="time")
    da[1000:2500] = np.nan
    spread = da.embed.surrogates(5, kind="fourier").std("time")
    np.testing.assert_allclose(spread, float(da.std()), rtol=0.3)


@every_kind
def test_surrogates_depend_only_on_the_seed_and_the_series(kind):
    da = with_gaps(red(3, 240), 0.05)
    copies = da.embed.surrogates(3, kind=kind, seed=7)
    assert (copies.isnull() == da.isnull()).all()
    xr.testing.assert_equal(da[2].embed.surrogates(2, kind=kind, seed=7), copies[:2, 2])
    assert not copies[0].equals(da.embed.surrogates(kind=kind, seed=8)[0])
    rescaled = (1e12 * (da + 1e3)).embed.surrogates(3, kind=kind, seed=7)
    np.testing.assert_allclose(rescaled / 1e12 - 1e3, copies, atol=1e-8)
    longer = da.reindex(time=xr.date_range("1949-06", periods=260, freq="MS", use_cftime=True))
    xr.testing.assert_equal(longer.embed.surrogates(3, kind=kind, seed=7).sel(time=da.time), copies)


@every_kind
def test_related_series_get_unrelated_surrogates(kind):
    first, second = red(2, 1200, 0.3)
    pair = xr.concat([first, first + second / 3], "cell").embed.surrogates(kind=kind)[0]
    assert abs(xr.corr(pair[0], pair[1])) < 0.15


@pytest.mark.parametrize(("freq", "n", "period"), [("MS", 480, 12), ("D", 3650, 365.25)])
def test_on_dates_the_default_keeps_the_cycle_the_spread_and_the_trend(freq, n, period):
    cases = stationary(np.random.default_rng(0), 1, n, period)
    for name in [
        "seasonal rain",
        "AR(0.9) with a seasonal spread",
        "curved trend, sine and AR(0.6)",
    ]:
        da = with_gaps(dated(cases[name], freq)[0], 0.05)
        copies = da.embed.surrogates(10)
        assert (copies.kind, copies.cycle) == ("anomaly", "annual")
        own, theirs = da.groupby("time.month"), copies.groupby("time.month")
        assert (abs(theirs.mean(...) - own.mean()) < 0.4 * own.std()).all()
        np.testing.assert_allclose(theirs.std(...), own.std(), rtol=0.3)
        quarters = [each.coarsen(time=n // 4, boundary="trim").mean() for each in (copies, da)]
        assert abs(quarters[0].mean("surrogate") - quarters[1]).max() < 0.25 * da.std()
        assert da.min() <= copies.min()
        assert copies.max() <= da.max()
        assert abs(xr.corr(copies[0] - copies[1], da.embed.anomalies())) < 0.3


def test_without_a_cycle_or_a_trend_the_default_is_iaaft():
    da = red(3, 240, 0)
    xr.testing.assert_equal(da.embed.surrogates(2), da.embed.surrogates(2, kind="iaaft"))
    assert da.drop_vars("time").embed.surrogates().kind == "iaaft"
    assert da.drop_vars("time").embed.surrogates(cycle=12).kind == "anomaly"


def test_a_season_that_never_varies_stays_as_it_is():
    da = red(1, 360)[0] + np.arange(360) / 100
    da = da.where(da.time.dt.month > 3, 2.5)
    assert (da.embed.surrogates(3).where(da == 2.5, drop=True) == 2.5).all()


def test_joint_surrogates_keep_the_correlation_of_the_anomalies():
    first, second = red(2, 600, 0.5)
    sine = np.sin(np.arange(600) * np.pi / 6)
    pair = xr.concat([first * (2 + sine), np.exp((first + second) / 3 - sine)], "variable")
    copy = pair.embed.surrogates(state="variable")[0]
    found, wanted = (xr.corr(*each.embed.anomalies(standardize=True)) for each in (copy, pair))
    assert float(found) == pytest.approx(float(wanted), abs=0.05)


def test_bad_arguments():
    da = red(1, 50)
    with pytest.raises(ValueError, match="kind='aaft' is unknown"):
        da.embed.surrogates(kind="aaft")
    with pytest.raises(ValueError, match="n=0"):
        da.embed.nonlinearity(0)
    with pytest.raises(ValueError, match="cycle=12 has no effect"):
        da.embed.surrogates(kind="iaaft", cycle=12)
    with pytest.raises(ValueError, match="such as cycle=12"):
        da.drop_vars("time").embed.surrogates(kind="seasonal")


def test_the_statistic_is_the_error_of_simplex_forecasts():
    # The first 180 samples run on into their own start, so they are the stretch that is tested.
    x = np.random.default_rng(0).normal(size=200)
    x[180:182], x[50] = x[:2], np.nan
    kept = x[:180]
    forecast, actual = naive.simplex(kept, np.r_[kept[2:], np.nan, np.nan], 2, 3, 5)
    result = xr.DataArray(x, dims="time").embed.nonlinearity(1, tau=2, theiler=5)
    expected = np.sqrt(np.mean((forecast - actual) ** 2)) / np.nanstd(kept)
    assert float(result.statistic) == pytest.approx(expected)


def test_linear_noise_is_rejected_at_the_stated_level():
    assert 0.02 <= rejected(red(400, 500).embed.nonlinearity(19)) <= 0.08


@pytest.mark.parametrize("spoil", [with_gaps, lambda da: da.cumsum("time")], ids=["gaps", "walk"])
def test_gaps_and_unequal_ends_are_not_nonlinearity(spoil):
    assert rejected(spoil(red(150, 200, 0.5)).embed.nonlinearity(19)) <= 0.11


def test_noisy_chaos_is_rejected():
    orbits = systems.henon(10_000).sel(component="x").values.reshape(20, 500)
    noisy = orbits + np.random.default_rng(0).normal(0, 0.1 * orbits.std(), orbits.shape)
    result = xr.DataArray(noisy, dims=("cell", "time")).embed.nonlinearity()
    assert (result.p_value == 0.01).all()
    assert (result.statistic < result.expected / 2).all()


def test_the_seasonal_test_looks_past_the_cycle():
    da = red(40, 360, 0.3)
    cycle = 2 * (da.time.dt.month == 7)
    chaos = da.copy(data=systems.henon(da.size).sel(component="x").values.reshape(da.shape))
    assert rejected((da + 3 * cycle).embed.nonlinearity(19, kind="seasonal")) < 0.15
    assert rejected((chaos + cycle).embed.nonlinearity(19, kind="seasonal")) > 0.9


@pytest.mark.parametrize(
    "name",
    ["seasonal rain", "seasonal rain with dry days", "sine and AR(0.6)", "trend and AR(0.6)"],
)
def test_on_dates_cycles_and_trends_are_not_nonlinearity(name):
    da = dated(stationary(np.random.default_rng(2), 80, 240, 12)[name], "MS")
    assert rejected(da.embed.nonlinearity(19)) <= 0.11


def test_chaos_is_found_beside_a_cycle_and_a_trend():
    da = dated(
        chaotic(np.random.default_rng(0), 10, 240, 12)["Hénon map, a sine and a trend"], "MS"
    )
    assert rejected(da.embed.nonlinearity(19)) == 1


def test_the_test_ignores_units_and_padding():
    da = red(4, 200).drop_vars("time")
    plain = da.embed.nonlinearity(19)
    xr.testing.assert_equal(da.pad(time=(13, 40)).embed.nonlinearity(19), plain)
    xr.testing.assert_allclose((1e-9 * (da + 1e5)).embed.nonlinearity(19), plain)


def test_series_without_a_test_say_why():
    da = red(4, 100)
    da[0], da[1], da[2, 8:] = np.nan, 3.0, np.nan
    result = da.embed.nonlinearity(3)
    reasons = np.array(result.status.flag_meanings.split())[result.status]
    assert reasons.tolist() == ["no_data", "constant", "too_short", "ok"]
    assert result.p_value.notnull().values.tolist() == [False, False, False, True]


def test_volatility_clustering_in_real_returns_is_not_predictability():
    rates = pd.read_csv(real_file("eurofxref-hist.csv"), index_col=0, parse_dates=True)
    returns = np.log(xr.DataArray(rates[["USD", "JPY", "GBP"]][:2000])).diff("Date")
    assert rejected(returns.embed.nonlinearity(19)) == 0


def test_nonlinearity_takes_a_d_for_each_series():
    da = xr.DataArray(np.random.default_rng(0).normal(size=(3, 300)), dims=("cell", "time"))
    found = da.embed.nonlinearity(5, d=xr.DataArray([2, np.nan, 4], dims="cell"))
    np.testing.assert_array_equal(found.d, [2, np.nan, 4])
    assert found.p_value[1].isnull()
    for cell in (0, 2):
        xr.testing.assert_equal(found.isel(cell=cell), da[cell].embed.nonlinearity(5, d=2 + cell))


def test_choosing_d_does_not_favour_the_series():
    noise = xr.DataArray(np.random.default_rng(0).normal(size=(300, 120)), dims=("cell", "time"))
    assert abs(noise.embed.nonlinearity(3, d=None).p_value.mean() - 0.625) < 0.05
