"""The largest Lyapunov exponent and the correlation dimension."""

import numpy as np
import pytest
import xarray as xr

from tests import naive_dynamics as naive
from tests import suite
from tests.arrays import meaning, series
from xr_embed import systems

N = 10_000
both = pytest.mark.parametrize(
    ("method", "name"), [("lyapunov", "exponent"), ("correlation_dimension", "dimension")]
)


def observed(system, n=N, **settings):
    return system(n, **settings).sel(component="x", drop=True)


def status(result):
    return meaning(result.status)


def with_gaps(da, share=0.03):
    return da.where(np.random.default_rng(0).random(da.shape) > share)


@pytest.mark.parametrize(
    ("make", "exponent", "tolerance"),
    [
        (lambda: systems.logistic(N), np.log(2), 0.03),
        (lambda: series(suite.orbit("tent", N, (1, 1), 0)), np.log(1.99), 0.03),
        (lambda: observed(systems.henon), 0.419, 0.05),
        (lambda: with_gaps(observed(systems.henon)), 0.419, 0.05),
        (lambda: observed(systems.lorenz), 0.906, 0.15),
        (lambda: observed(systems.lorenz, dt=0.05, substeps=5), 0.906, 0.15),
        (lambda: observed(systems.lorenz, 100_000, dt=0.002), 0.906, 0.15),
    ],
    ids=["logistic", "tent", "henon", "gaps", "lorenz", "coarse lorenz", "fine lorenz"],
)
def test_known_exponents(make, exponent, tolerance):
    result = make().embed.lyapunov()
    assert status(result) == "ok"
    suffix = "_per_time" if "exponent_per_time" in result else ""
    assert float(result[f"exponent{suffix}"]) == pytest.approx(exponent, rel=tolerance)
    assert result[f"lower{suffix}"] < exponent < result[f"upper{suffix}"]


@pytest.mark.parametrize(
    ("make", "dimension"),
    [
        (lambda: observed(systems.henon), 1.21),
        (lambda: with_gaps(observed(systems.henon, 3000)), 1.21),
        (lambda: observed(systems.lorenz), 2.05),
        (lambda: observed(systems.lorenz, 200_000), 2.05),
        (lambda: series(np.sin(np.arange(3000) / 7)), 1),
    ],
    ids=["henon", "gaps", "lorenz", "sampled lorenz", "circle"],
)
def test_known_dimensions(make, dimension):
    result = make().embed.correlation_dimension()
    assert status(result) == "ok"
    assert float(result.dimension) == pytest.approx(dimension, abs=0.1)


def test_a_torus_is_not_chaotic_and_has_about_two_dimensions():
    da = series(suite.orbit("2-torus", N, (20, 70), 0))
    assert status(da.embed.lyapunov()) == "no_divergence"
    # Its curvature adds about 0.1 at the radii that so many samples resolve.
    assert 2 < da.embed.correlation_dimension().dimension < 2.2


@both
@pytest.mark.parametrize("d", [None, 1, 3, 6])
def test_noise_gets_no_number_in_any_dimension(method, name, d):
    kinds = ["white", "walk", "red 0.9", "resonance 0.99", "integrated walk", "garch"]
    values = [suite.STOCHASTIC[kind](suite.generator(kind), 3000) for kind in kinds]
    result = getattr(xr.DataArray(values, dims=("kind", "time")).embed, method)(d=d)
    assert result[[name, "fit_start", "fit_end"]].to_dataarray().isnull().all()
    assert (result.status > 0).all()


@pytest.mark.parametrize("period", [50, 2 * np.pi * 7])
@pytest.mark.parametrize("noise", [0, 0.02])
def test_a_sine_does_not_diverge(period, noise):
    wave = np.sin(2 * np.pi * np.arange(N) / period)
    result = series(suite.noisy(noise, np.random.default_rng(0), wave)).embed.lyapunov()
    assert np.isnan(result.exponent)
    assert status(result) == "no_divergence"


def test_a_sweep_tells_periodic_windows_from_chaos():
    r = xr.DataArray([3.5, 3.7, 3.83, 3.9], dims="r")
    orbits = systems.logistic(3000, r=r, transient=1000)
    by_derivative = np.log(abs(r * (1 - 2 * orbits))).mean("time")
    expected = by_derivative.where(by_derivative > 0)
    np.testing.assert_allclose(orbits.embed.lyapunov().exponent, expected, rtol=0.08)


@pytest.mark.parametrize(("tau", "d", "theiler"), [(1, 2, 0), (2, 3, 15)])
def test_curves_match_brute_force(tau, d, theiler):
    da = with_gaps(observed(systems.henon, 600))
    curve = da.embed.lyapunov(tau, d, theiler=theiler).divergence.dropna("lag")
    np.testing.assert_allclose(
        curve, naive.divergence(da.values, tau, d, theiler, curve.lag.values)
    )
    sums = da.embed.correlation_dimension(tau, d, theiler=theiler).correlation_sum
    expected = naive.correlation_sums(da.values, tau, d, theiler, sums.radius.values)
    np.testing.assert_allclose(sums, expected)


def test_the_numbers_are_the_slopes_of_the_reported_ranges():
    da = observed(systems.henon, 3000)
    result = da.embed.lyapunov()
    curve = result.divergence.sel(lag=slice(result.fit_start, result.fit_end))
    assert float(result.slope) == pytest.approx(np.polyfit(curve.lag, curve, 1)[0])
    result = da.embed.correlation_dimension()
    sums = result.correlation_sum.sel(radius=slice(result.fit_start, result.fit_end))
    slope = np.polyfit(np.log(sums.radius), np.log(sums[1:]).mean("extra_dim"), 1)[0]
    assert float(result.dimension) == pytest.approx(slope)


def test_the_exponent_per_time_follows_the_step():
    da = series(systems.logistic(1000).values)
    assert "exponent_per_time" not in da.embed.lyapunov()
    result = da.assign_coords(time=xr.date_range("2000", periods=1000, freq="6h")).embed.lyapunov()
    for name in ("exponent", "lower", "upper"):
        assert result[f"{name}_per_time"] == result[name] / 6
        assert (result[f"{name}_per_time"].units, result[name].units) == ("hour-1", "1")


@both
@pytest.mark.parametrize("system", [systems.henon, systems.lorenz])
def test_units_padding_and_company_change_nothing(method, name, system):
    da = series(observed(system, 6000).values)
    plain = getattr(da.embed, method)()
    assert status(plain) == "ok"
    rescaled = getattr((1e-9 * (da + 1e5)).embed, method)()
    assert float(rescaled[name]) == pytest.approx(float(plain[name]), rel=1e-6)
    padded = da.pad(time=(700, 31))
    company = xr.concat([padded * np.nan, padded, series(np.sin(np.arange(6731) / 9))], "cell")
    together = getattr(company.embed, method)().isel(cell=1)
    xr.testing.assert_equal(together.reindex_like(plain), plain)


@both
def test_each_failure_has_its_reason(method, name):
    def reason(values, **settings):
        return status(getattr(series(values).embed, method)(**settings))

    white = np.random.default_rng(0).normal(size=1000)
    assert reason(white * np.nan) == reason(white * np.nan, d=2) == "no_data"
    assert reason(white * 0) == reason(white * 0, d=2) == "constant"
    assert reason(white[:15]) == reason(white[:15], d=2) == "too_short"
    assert reason(white, tau=400, d=5) == "too_short"
    assert reason(white, tau=xr.DataArray(np.nan), d=2) == "no_delay"
    assert reason(white) == reason(white, d=xr.DataArray(np.nan)) == "not_unfolded"
    assert reason(white, d=2) in ("no_linear_range", "no_scaling_range")


@both
def test_estimate_can_supply_the_embedding(method, name):
    da = xr.concat([observed(systems.henon, 2000), systems.logistic(2000)], "system")
    found = da.embed.estimate()
    call = getattr(da.embed, method)
    xr.testing.assert_equal(call(found.tau, found.d), call())
    assert call()[name].notnull().all()
