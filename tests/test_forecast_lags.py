"""Uneven lags in forecasts: those that are given, and those that the default finds."""

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

from tests import suite
from tests.arrays import meaning, series
from tests.hard_systems import long_henon, mackey_glass
from xr_embed.kernels.prediction.models import kernel


class LeastSquares:
    def fit(self, vectors, targets):
        self.weights = np.linalg.lstsq(np.c_[np.ones(len(vectors)), vectors], targets, rcond=None)[
            0
        ]

    def predict(self, vectors):
        return self.weights[0] + vectors @ self.weights[1:]


def error(found, x):
    return float(np.sqrt(((found.forecast - found.observed) ** 2).mean())) / np.nanstd(x)


@pytest.mark.parametrize("library", ["expanding", 60])
@pytest.mark.parametrize("model", ["linear", LeastSquares()])
def test_a_linear_forecast_is_least_squares_on_the_lags(model, library):
    x, lags = suite.red(np.random.default_rng(0), 200), np.array([9, 4, 2])
    x[170] = np.nan
    times = np.arange(9 if library == "expanding" else 200 - 60 + 9, 198)
    times = times[~np.isnan(x[times[:, None] - [*lags, 0, -2]]).any(axis=1)]
    naive = LeastSquares()
    naive.fit(x[times[:, None] - lags], x[times + 2])
    keywords = {"coefficients": True} if model == "linear" else {}
    found = series(x).embed.forecast([2], model=model, lags=[4, 9, 2], library=library, **keywords)
    assert_allclose(found.forecast, naive.predict(x[199 - lags]))
    assert (found.d, found.attrs["lags"], np.isnan(found.tau)) == (3, "2 4 9", True)
    if keywords:
        assert_array_equal(found.lag, lags)
        assert_allclose(found.coefficient[0], naive.weights[1:])


@pytest.mark.parametrize("model", ["simplex", "smap", "linear"])
def test_even_lags_are_tau_and_d(model):
    x = series(long_henon(3, 300))
    found = x.embed.hindcast(2, model=model, lags=[0, 2, 4])
    assert_array_equal(found.forecast, x.embed.hindcast(2, model=model, tau=2, d=3).forecast)


@pytest.mark.parametrize("model", ["simplex", "smap", "kernel", "auto"])
def test_each_series_is_forecast_from_its_own_lags(model):
    values = np.array([long_henon(8, 800), long_henon(13, 800), long_henon(3, 800)])
    panel = xr.DataArray(values, dims=("cell", "time"))
    lags = xr.DataArray([[6, 7, np.nan], [0, 11, 12], [np.nan] * 3], dims=("cell", "dim"))
    found = panel.chunk(cell=2).embed.hindcast(model=model, lags=lags.chunk(), start=700).compute()
    assert max(error(found.isel(cell=cell), values[cell]) for cell in (0, 1)) < 0.2
    assert meaning(found.status[2]) == "no_parameters"
    alone = panel[0].embed.hindcast(model=model, lags=[6, 7], start=700)
    assert_array_equal(found.forecast[0], alone.forecast)


def test_the_baselines_keep_their_own_states():
    x = series(long_henon(8, 400))
    given, plain = (x.embed.skill(model="linear", **each) for each in ({"lags": [6]}, {"d": 1}))
    xr.testing.assert_equal(given.rmse[1:], plain.rmse[1:])


@pytest.mark.parametrize(
    ("x", "lead", "noise", "most"),
    [
        (long_henon(8), 1, 0, 0.05),
        (mackey_glass(100, 2), 5, 0, 0.05),
        (mackey_glass(100, 2), 5, 0.05, 0.1),
    ],
    ids=["map", "flow", "noisy flow"],
)
def test_the_default_finds_a_long_feedback(x, lead, noise, most):
    found = series(suite.noisy(noise, np.random.default_rng(0), x)).embed.hindcast([lead])
    assert error(found, x) < most
    assert (meaning(found.chosen_model), np.isnan(found.tau)) == ("kernel", True)


@pytest.mark.parametrize("keywords", [{}, {"model": "kernel", "lags": [6, 7]}])
def test_nothing_after_the_origin_counts_even_beside_gaps(keywords):
    x = long_henon(8, 700)
    x[[520, 597, 600]] = np.nan
    other = np.r_[x[:601], long_henon(5, 99)]
    one, two = (series(each).embed.hindcast(3, start=500, **keywords) for each in (x, other))
    assert_array_equal(one.forecast[:101], two.forecast[:101])
    assert np.isnan(one.tau)
    assert_array_equal(one.forecast[0], series(x[:501]).embed.forecast(3, **keywords).forecast)


def test_noise_has_no_lags_selected(monkeypatch):
    monkeypatch.setattr(kernel, "selection", None)
    rng, kinds = np.random.default_rng(1), ("white", "red 0.9", "cauchy", "garch", "low pass")
    noises = xr.DataArray([suite.STOCHASTIC[k](rng, 500) for k in kinds], dims=("kind", "time"))
    assert noises.embed.forecast().tau.notnull().all()


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"lags": [-1, 0]}, "lags=-1"),
        ({"lags": [0], "d": 1}, "leave out tau"),
        ({"lags": []}, "1 to"),
    ],
)
def test_odd_lags_are_refused(keywords, message):
    with pytest.raises(ValueError, match=message):
        series(np.zeros(50)).embed.forecast(**keywords)
