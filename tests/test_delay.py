"""Autocorrelation, mutual information and the plain delay rules."""

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose

import xr_embed
from tests import naive
from tests.arrays import series
from tests.random_series import awkward, red_noise

seeds = pytest.mark.parametrize("seed", range(15))


@seeds
@pytest.mark.parametrize("max_lag", [40, 600], ids=["direct", "fft"])
def test_acf_equals_the_oracle(seed, max_lag):
    x = awkward(seed)
    expected = [naive.acf(x, lag) for lag in range(max_lag + 1)]
    assert_allclose(series(x).embed.acf(max_lag), expected, atol=1e-11)


@seeds
@pytest.mark.parametrize(
    ("estimator", "codes"),
    [("histogram", naive.equal_width_codes), ("quantile", naive.equal_count_codes)],
)
def test_binned_ami_equals_the_oracle(seed, estimator, codes):
    x, bins = awkward(seed), 5 * seed if seed % 2 else None
    binned = codes(x, bins or np.ceil(np.log2(np.isfinite(x).sum())) + 1)
    expected = [naive.binned_information(binned, lag) for lag in range(9)]
    assert_allclose(series(x).embed.ami(8, estimator=estimator, bins=bins), expected, atol=1e-11)


@pytest.mark.parametrize(("seed", "k"), [(0, 1), (5, 3), (8, 4), (10, 70), (13, 3)])
def test_kraskov_equals_the_oracle(seed, k):
    x = awkward(seed, 500)
    expected = [np.nan] + [naive.kraskov(x, lag, k) for lag in range(1, 5)]
    assert_allclose(series(x).embed.ami(4, estimator="kraskov", k=k), expected, atol=1e-11)


@pytest.mark.parametrize("memory", [0.0, 0.8])
def test_kraskov_matches_the_gaussian_closed_form(memory):
    found = series(red_noise(1, (20, 2000), memory)).embed.ami(4, estimator="kraskov")[:, 1:]
    exact = -0.5 * np.log2(1 - memory ** (2 * found.lag))
    assert (abs(found.mean("cell") - exact) < 3.5 * found.std("cell") / np.sqrt(20)).all()


@pytest.mark.parametrize("estimator", ["quantile", "kraskov"])
def test_ties_invent_no_information(estimator):
    rain = series(np.maximum(red_noise(2, 5000, 0.0) - 0.4, 0).round(1))
    found = rain.embed.ami(5, estimator=estimator)
    assert (abs(found[1:]) < 0.04).all()
    xr.testing.assert_identical(found, rain.embed.ami(5, estimator=estimator))


def test_ami_follows_the_base():
    x = series(awkward(0))
    nats = x.embed.ami(3, base=np.e)
    assert_allclose(nats, x.embed.ami(3) * np.log(2))
    assert nats.attrs["base"] == np.e


@seeds
@pytest.mark.parametrize("nth", [1, 7])
def test_ami_rule_takes_the_nth_strict_minimum(seed, nth):
    x = series(awkward(seed))
    curve = x.embed.ami(30).values
    dips = [lag for lag in range(1, 30) if curve[lag - 1] > curve[lag] < curve[lag + 1]]
    assert_allclose(x.embed.delay("ami", max_lag=30, nth=nth), [*dips, *[np.nan] * nth][nth - 1])


@pytest.mark.parametrize("period", [20, 200, 2000, 4000])
def test_acf_rule_finds_a_quarter_period(period):
    sine = series(np.sin(2 * np.pi * np.arange(200_000) / period))
    assert abs(sine.embed.delay("acf", threshold=0) - period / 4) <= 1 + period / 500


@pytest.mark.parametrize("rule", ["auto", "acf"])
def test_no_delay_within_reach_is_nan(rule):
    assert series(np.sin(np.arange(5000) / 100)).embed.delay(rule, max_lag=20).isnull()


def test_a_keyword_of_another_rule_is_refused():
    with pytest.raises(ValueError, match="rule='ami'"):
        series(awkward(0)).embed.delay(nth=2)
    with pytest.raises(ValueError, match="rule='acf'"):
        xr_embed.delay(series(awkward(0)), "ami", threshold=0)


def test_gaps_that_leave_only_extremes_paired_give_a_true_correlation():
    stamps = xr.date_range("2020", periods=20 * 288, freq="5min")
    hours = stamps.hour + stamps.minute / 60
    da = xr.DataArray((hours - 13) ** 2, {"time": stamps})[(hours >= 10) & (hours <= 16)]
    for max_lag in (300, 1200):  # by direct sums, and by FFT
        curve = da.embed.acf(max_lag)
        assert float(abs(curve).max()) == 1
        assert curve[73:216].isnull().all()
        np.testing.assert_allclose(curve[[72, 288]], [0.99, 0.95], atol=0.03)


@pytest.mark.parametrize("seed", range(20))
def test_the_autocorrelation_stays_within_one_with_any_gaps(seed):
    rng = np.random.default_rng(seed)
    x = rng.standard_cauchy(700)
    x[rng.random(700) < rng.uniform(0.3, 0.97)] = np.nan
    curve = xr.DataArray(x, attrs={"keep_wild_values": 1}).embed.acf(300 * (1 + seed % 2))
    assert abs(curve).max() == 1
    np.testing.assert_allclose(curve, [naive.acf(x, lag) for lag in curve.lag.values], atol=1e-7)


@pytest.mark.parametrize("scale", [1e-140, 1e140])
def test_an_intermittent_map_is_known_in_extreme_units(scale):
    x = [0.3]
    for _ in range(2000):
        x.append((x[-1] + x[-1] ** 1.6 + 1e-4) % 1)
    assert series(np.array(x)).embed.acf(1)[1] > 0.5
    assert series(scale * np.array(x)).embed.delay() == 1
