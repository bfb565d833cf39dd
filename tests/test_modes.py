"""`modes`: its oracle, the values of ssalib, gaps, and scores that do not look ahead."""

import dask.array
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter

from tests import naive_fields
from tests.arrays import meaning, series
from tests.random_series import red_noise
from tests.real_data import real_file
from tests.test_analogues import AS_IT_IS, FIELD, cells, smooth_field
from xr_embed.analyses.modes import modes
from xr_embed.kernels.modes import trajectory


@pytest.fixture(params=["covariance", "Lanczos"])
def either_solver(request, monkeypatch):
    if request.param == "Lanczos":
        monkeypatch.setattr(trajectory, "_DENSE", 0)
        monkeypatch.setattr(trajectory, "_DENSE_IF_FEW", 0)


def with_gaps(da, share, seed=0):
    return da.where(np.random.default_rng(seed).random(da.shape) >= share)


@pytest.mark.usefixtures("either_solver")
@pytest.mark.parametrize("seed", range(8))
def test_modes_equal_the_oracle(seed):
    variables, d, size = [(1, 12, 90), (3, 5, 140), (25, 1, 70), (14, 6, 40)][seed // 2]
    tau, x = 1 + 2 * (seed % 2), red_noise(seed, (variables, size)) + 280
    x = np.round(x) if seed % 2 else x
    found = modes(cells(x), 4, tau=tau, d=d, **AS_IT_IS)
    values, patterns, scores, parts = naive_fields.modes(x, tau, d)
    assert_allclose(found.singular_value, values[:4])
    assert_allclose(found.variance, values[:4] ** 2 / np.sum(values**2))
    assert_allclose(found.pattern.values.reshape(4, -1), patterns[:4], atol=1e-8)
    assert_allclose(found.score[(d - 1) * tau :], scores[:, :4], atol=1e-8)
    assert found.score[: (d - 1) * tau].isnull().all()
    assert_allclose(found.reconstruction.transpose(..., "time"), parts[:4], atol=1e-8)


def test_nino_as_in_ssalib():
    found = modes(series(np.loadtxt(real_file("elnino.dat"), skiprows=1)[:, -1]), 4, d=60)
    assert_allclose(found.singular_value, [78.803665, 75.709358, 62.293794, 57.730843], atol=1e-6)
    summed = found.reconstruction.sum("mode")[[0, 366, 731]]
    assert_allclose(summed, [-0.795321, 0.043776, -0.389597], atol=1e-6)


def test_scores_are_the_delay_vectors_times_the_patterns():
    x = series(red_noise(0, 100)).assign_coords(time=pd.date_range("2000", periods=100))
    found, vectors = modes(x, 3, tau="2D", d=5), (x - x.mean()).embed.delay_vectors(2, 5)
    xr.testing.assert_allclose(xr.dot(vectors, found.pattern), found.score[8:])
    assert_array_equal(found.lag, vectors.lag)


@pytest.mark.parametrize("share", [0, 0.1])
@pytest.mark.parametrize("weights", [None, xr.DataArray([1, 2, 9], dims="cell").chunk()])
def test_all_modes_sum_to_the_centred_data(share, weights):
    x = cells(red_noise(0, (3, 200)) * [[1], [50], [1e-3]] + 7)
    x = x.where(with_gaps(x[0], share).notnull())
    found = modes(x, 30, d=8, state="cell", weights=weights)
    assert_allclose(found.reconstruction.sum("mode", min_count=1).T, x - x.mean("time"), atol=1e-9)
    assert_allclose(found.variance.sum(), 1)
    assert found.variance.count() == 24


@pytest.mark.usefixtures("either_solver")
def test_with_gaps_the_patterns_are_those_of_the_pairs_that_are_present():
    x = red_noise(0, (3, 400), memory=0.9)
    x[:, np.random.default_rng(0).choice(np.arange(1, 399), 60)] = np.nan
    found = modes(cells(x), 2, tau=2, d=16, **AS_IT_IS)
    _, axes = np.linalg.eigh(naive_fields.pairwise_covariance(x, 2, 16))
    assert_allclose(
        abs(found.pattern.values.reshape(2, -1) @ axes[:, :-3:-1]), np.eye(2), atol=1e-8
    )


@pytest.mark.parametrize("gaps", ["scattered", "long", "weekends"])
def test_a_wave_is_found_through_gaps(gaps):
    time = np.arange(900)
    wave = np.sin(2 * np.pi * time / 23)
    x = series(wave + 0.5 * np.random.default_rng(1).normal(size=900))
    gappy = {
        "scattered": with_gaps(x, 0.3),
        "long": x.where(time % 300 < 200),
        "weekends": x.where(time % 7 < 5),
    }[gaps]
    found, whole = modes(gappy, 2, d=60), modes(x, 2, d=60)
    assert_allclose(found.period, 23, rtol=0.01)
    assert_allclose(found.variance, whole.variance, atol=0.04)
    error = found.reconstruction.sum("mode", min_count=1) - wave
    assert error.count() >= 0.99 * gappy.count()
    assert error.std() < 0.15
    xr.testing.assert_equal(modes(gappy, 7, d=60).isel(mode=[0, 1]), found)


@pytest.mark.usefixtures("either_solver")
def test_twin_modes_of_a_pure_wave_are_both_found():
    wave = series(np.sin(2 * np.pi * np.arange(359) / 12))
    found = modes(wave, 5, d=120)
    assert_allclose(found.variance[:2], 0.5, atol=1e-4)
    assert_allclose(found.reconstruction.sum("mode"), wave - wave.mean(), atol=1e-8)


def test_a_trend_has_no_period_and_hides_none():
    time = np.arange(2000)
    irregular = lfilter([1], [1, -1.9 * np.cos(np.pi / 24), 0.95**2], red_noise(0, 2000, memory=0))
    x = cells([time / 1000, time / 1000 + irregular / irregular.std(), (-1.0) ** time])
    period = modes(x, 1, d=12).period[:, 0]
    assert_array_equal(period[[0, 2]], [np.nan, 2])
    assert 35 < period[1] < 70


def test_constant_cells_hold_zeros_unlike_land():
    field = smooth_field(0, 100, (3, 5))
    field[0, 0], field[0, 1] = np.nan, -1.8
    found = modes(field, 30, d=2, **FIELD)
    summed = found.reconstruction.sum("mode", min_count=1).transpose(*field.dims)
    assert_allclose(summed, field - field.mean("time"), atol=1e-9)
    assert_array_equal(found.pattern[0, :, 0, :2], [[np.nan, 0], [np.nan, 0]])


def test_a_field_with_land_and_scattered_gaps():
    field = smooth_field(0, 300)
    field[:2, :3] = np.nan
    gappy = with_gaps(field, 0.1)
    found, whole = (modes(each, 3, d=8, **FIELD) for each in (gappy, field))
    assert_allclose(found.singular_value, whole.singular_value, rtol=0.01)
    assert (abs((found.pattern * whole.pattern).sum(["dim", "lat", "lon"])) > 0.999).all()
    assert found.score.count() == whole.score.count()
    assert (found.reconstruction.isnull() == gappy.isnull()).all()
    assert (found.pattern.isnull() == field[..., 0].isnull()).all()
    with dask.config.set(scheduler=pytest.fail):
        lazy = modes(gappy.chunk(time=99, lat=3), 3, d=8, **FIELD)
    xr.testing.assert_identical(lazy.compute(), found)


@pytest.mark.parametrize("share", [0, 0.1])
@pytest.mark.parametrize("state", [None, "lat", ("lat", "lon")])
def test_later_scores_use_no_later_sample(state, share):
    field = with_gaps(smooth_field(0, 200, (3, 5)), share)
    changed = xr.concat([field[..., :150], with_gaps(9 * field[..., 150:] + 50, 0.2, 1)], "time")
    found, cut, other = (
        modes(each, 3, base=(10, 119), state=state) for each in (field, field[..., :150], changed)
    )
    assert (found.d <= 27).all()
    assert found.score.isel(time=slice(120, 150)).notnull().mean() > 0.5
    for each in (cut, other):
        xr.testing.assert_equal(each.score.isel(time=slice(150)), found.score.isel(time=slice(150)))
        xr.testing.assert_equal(each.pattern, found.pattern)
    alone = modes(field[..., 10:120], 3, state=state)
    xr.testing.assert_allclose(alone.singular_value, found.singular_value)


def test_statuses_and_settings_by_series():
    x = cells(red_noise(0, (6, 80)))
    x[0], x[1], x[2, 6:] = np.nan, 2.0, np.nan
    d = xr.DataArray([5, 5, 9, np.nan, 4, 7], dims="cell")
    found = modes(x, 2, d=d)
    words = ["no_data", "constant", "too_short", "no_parameters", "ok", "ok"]
    assert [meaning(each) for each in found.status] == words
    assert found.pattern[4, :, 4:].isnull().all()
    xr.testing.assert_equal(found.isel(cell=4, dim=slice(4)), modes(x[4], 2, d=4).drop_vars("lag"))


def test_sizes_past_the_limits_are_refused():
    large = cells(dask.array.zeros((2000, 50_000)))
    with pytest.raises(ValueError, match="a smaller n, or reconstruct=False"):
        modes(large, state="cell")
    assert "reconstruction" not in modes(large, state="cell", reconstruct=False)
    with pytest.raises(ValueError, match="d=2001 is out of range"):
        modes(large, d=2001)


@pytest.mark.parametrize("n", [1, 3])
def test_a_lone_spike_has_modes_though_all_are_as_strong(n):
    spikes = xr.DataArray(273 + np.eye(400)[100:300:5], dims=("place", "time"))
    found = spikes.embed.modes(n, d=100)
    np.testing.assert_allclose(found.singular_value, 1, rtol=1e-6)
