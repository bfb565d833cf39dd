"""The Lyapunov spectrum against known values, and exponents that maps used to overrate."""

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose

import xr_embed
from tests import hard_systems, suite
from tests.arrays import meaning, series
from xr_embed import systems
from xr_embed.fronts.cli.findings import findings
from xr_embed.kernels.invariants.parting import Parting


def spectrum_of(values, **keywords):
    found = series(values).embed.lyapunov(spectrum=True, **keywords)
    return found.spectrum.dropna("rank").values, float(found.kaplan_yorke)


@pytest.fixture(scope="module")
def henon():
    return systems.henon(2000).sel(component="x")


def test_henon_s_spectrum_is_that_of_its_jacobians(henon):
    square, growth = np.eye(2), 0
    for x in henon.values:
        square, triangle = np.linalg.qr([[-2.8 * x, 1], [0.3, 0]] @ square)
        growth += np.log(abs(triangle.diagonal())) / henon.size
    rates, dimension = spectrum_of(henon.values)
    assert_allclose(rates, growth, atol=0.02)
    assert dimension == pytest.approx(1.26, abs=0.02)


def test_noise_and_gaps_add_no_exponent(henon):
    rng = np.random.default_rng(0)
    noisy = suite.noisy(0.05, rng, henon.values)
    noisy[700:750] = noisy[1500] = np.nan
    rates, dimension = spectrum_of(noisy)
    assert_allclose(rates, [0.419, -1.623], rtol=0.2)
    assert dimension == pytest.approx(1.26, rel=0.05)


def test_noise_does_not_lower_a_map_s_exponent(henon):
    noisy = suite.noisy(0.05, np.random.default_rng(0), henon.values)
    assert float(series(noisy).embed.lyapunov().exponent) == pytest.approx(0.419, rel=0.04)


def test_lorenz_s_third_exponent_shows_only_in_the_whole_state():
    orbit = systems.lorenz(3500, dt=0.02).isel(time=slice(500, None))
    rates, dimension = spectrum_of(orbit.sel(component="x").values)
    assert_allclose(rates / 0.02, [0.906, 0], atol=0.08)
    assert dimension == pytest.approx(2.06, rel=0.04)
    whole = orbit.embed.lyapunov(spectrum=True, state="component").spectrum.dropna("rank")
    assert_allclose(whole / 0.02, [0.906, 0, -14.57], atol=0.08, rtol=0.2)


def test_a_long_feedback_gives_its_many_exponents():
    rates, dimension = spectrum_of(hard_systems.mackey_glass(100, 4))
    assert dimension == pytest.approx(10.3, rel=0.08)
    assert len(rates) >= 10
    assert (np.diff(rates) <= 0).all()


def test_a_map_of_an_interval_has_one_exponent():
    rates, dimension = spectrum_of(systems.logistic(1000).values)
    assert_allclose(rates, [np.log(2)], rtol=0.05)
    assert dimension == 1


def test_maps_that_fit_poorly_give_no_further_exponent():
    """Ikeda's has 0.51 and -0.72, and its x needs four delays, which add spurious ones."""
    rates, dimension = spectrum_of(suite.SYSTEMS["ikeda"].make(np.random.default_rng(0), 3000, 1))
    assert_allclose(rates, [0.51], rtol=0.15)
    assert np.isnan(dimension)


@pytest.mark.parametrize("name", ["halvorsen", "duffing"])
def test_delays_of_a_flow_show_no_slow_contraction_that_it_lacks(name):
    """Their dimensions are below 2.5."""
    rates, dimension = spectrum_of(suite.SYSTEMS[name].make(np.random.default_rng(0), 2000, 40))
    assert 1 <= len(rates) <= 2
    assert not dimension > 2.5


def test_the_spectrum_changes_nothing_else_and_noise_has_none(henon):
    noise = henon.copy(data=np.random.default_rng(1).normal(size=henon.size))
    both = xr.concat([henon, noise], "cell")
    found = both.embed.lyapunov(spectrum=True)
    xr.testing.assert_identical(
        found.drop_dims("rank").drop_vars("kaplan_yorke"), both.embed.lyapunov()
    )
    assert found.spectrum[0, 0] == found.exponent[0]
    assert not found.spectrum[1].count()
    assert "kaplan_yorke 1.2" in "\n".join(findings(found.isel(cell=0))[1])
    pyplot = pytest.importorskip("matplotlib.pyplot")
    assert xr_embed.plot(found).axes[1].get_title().endswith(", none")
    pyplot.close("all")


def test_bursts_get_their_exponent_or_none():
    x = hard_systems.hindmarsh_rose(0.5, 20_000)
    assert float(series(x).embed.lyapunov().exponent) / 0.5 == pytest.approx(0.0132, rel=0.3)
    assert meaning(series(x[::2]).embed.lyapunov().status) == "models_disagree"


def test_an_attractor_that_the_record_does_not_fill_is_declined():
    x = hard_systems.lorenz_96(5, 0.05, 6000)[0]
    assert meaning(series(x).embed.lyapunov().status) == "models_disagree"


def test_neighbours_that_stay_close_rule_out_a_larger_exponent():
    lags = np.arange(1000)
    parting = Parting(np.minimum(0.01 * lags - 6, 0), lags, 2)
    assert [parting.is_too_slow(rate, 3) for rate in (0.005, 0.012, 0.02)] == [False, False, True]
