"""The test for a trend in a measure through the windows."""

import itertools
from dataclasses import replace

import dask
import numpy as np
import pytest
import xarray as xr
from scipy import stats

from tests.null_cases import dated, rising_memory, stationary
from tests.random_series import red_noise
from tests.test_every_method import grid, refuse_to_compute
from tests.test_rolling import monthly, slices
from xr_embed import as_words, rolling
from xr_embed.analyses import trend
from xr_embed.analyses.declaration import DECLARED
from xr_embed.kernels.significance.kendall import kendall_tau


def significant(da, window):
    test = rolling(da, window).trend("acf", max_lag=1, surrogates=39)
    return float((test.p_value.sel(lag=1) <= 0.05).mean())


def naive_tau(values):
    signs = [np.sign(b - a) for a, b in itertools.combinations(values[~np.isnan(values)], 2)]
    return np.sum(signs) / np.sqrt(np.count_nonzero(signs) * len(signs))


def test_kendalls_tau_with_gaps_and_ties():
    rng = np.random.default_rng(0)
    x = np.round(rng.normal(size=(20, 33)) + np.arange(33) / 30)
    x[rng.random(x.shape) < 0.2] = np.nan
    np.testing.assert_allclose(kendall_tau(x), [naive_tau(row) for row in x])
    peer = [stats.kendalltau(np.arange(33), row, nan_policy="omit").statistic for row in x]
    np.testing.assert_allclose(kendall_tau(x), peer)
    np.testing.assert_allclose(kendall_tau(x + 1e-15 * rng.normal(size=x.shape)), peer)


def test_it_is_a_loop_over_surrogates_and_slices(monkeypatch):
    monkeypatch.setattr(trend, "_ROUNDS", 200)  # as in `surrogates`
    da = monthly(1)[0].drop_isel(time=[7, 8])

    def tau(series):
        parts = slices(series.reindex(time=monthly().time), 120, 20)
        return naive_tau(np.array([each.embed.ami(1).values[1] for each in parts]))

    others = np.array([tau(copy) for copy in da.embed.surrogates(9, seed=3)])
    result = rolling(da, 120, 20).trend("ami", 1, surrogates=9, seed=3).sel(lag=1)
    assert result.kendall_tau == pytest.approx(tau(da))
    assert result.p_value == pytest.approx((1 + np.sum(abs(others) >= abs(tau(da)))) / 10)
    assert result.windows == 7


def test_rising_memory_is_found_and_steady_memory_is_not():
    rising = xr.DataArray(rising_memory(np.random.default_rng(0), 30, 1000), dims=("cell", "time"))
    assert significant(rising, 250) >= 0.9
    assert significant(rising[:, ::-1], 500) >= 0.8
    steady = xr.DataArray(red_noise(0, (200, 300), memory=0.7), dims=("cell", "time"))
    assert 0.015 <= significant(steady, 100) <= 0.08


@pytest.mark.parametrize("name", ["seasonal rain", "curved trend, sine and AR(0.6)"])
def test_cycles_and_trends_in_the_mean_are_no_change(name):
    da = dated(stationary(np.random.default_rng(0), 80, 240, 12)[name], "MS")
    assert significant(da, 100) <= 0.11
    assert significant(da.drop_vars("time"), 100) <= 0.11


def test_cells_without_a_test_say_why():
    da = xr.DataArray(red_noise(0, (3, 100), memory=0.5), dims=("cell", "time"))
    da[0], da[1, 40:] = np.nan, np.nan
    result = rolling(da, 20, 20).trend("acf", 1, surrogates=3)
    expected = [["no_data"] * 2, ["too_short"] * 2, ["constant", "ok"]]
    assert as_words(result).status.values.tolist() == expected
    assert result.windows.sel(lag=1).values.tolist() == [0, 2, 5]
    xr.testing.assert_equal(result.p_value.notnull(), result.status == 0)


def test_a_cell_depends_on_no_other_nor_on_chunks_or_tiles(monkeypatch, tmp_path):
    def test(da):
        return rolling(da, 100, 35).trend("cao", 1, 2, surrogates=9)

    whole = test(grid())
    assert whole.p_value.dims == ("measure", "lat", "lon", "dim")
    assert whole.measure.values.tolist() == ["e1", "e2"]
    xr.testing.assert_equal(whole.isel(lat=1, lon=0), test(grid().isel(lat=1, lon=0)))
    with dask.config.set(scheduler=refuse_to_compute):
        lazy = test(grid().chunk(time=50, lon=2))
    xr.testing.assert_identical(lazy.compute(), whole)
    monkeypatch.setattr(trend, "CALL_SAMPLES", 1_000)
    xr.testing.assert_identical(test(grid()), whole)
    whole.to_netcdf(tmp_path / "trend.nc")
    xr.testing.assert_equal(xr.load_dataset(tmp_path / "trend.nc"), whole)


@pytest.mark.parametrize(
    ("name", "measure", "keywords"),
    [
        ("fnn", "fnn", {"tau": 1, "max_d": 1, "state": "cell"}),
        ("acf", "acf", {"max_lag": 1, "pool": "cell"}),
        ("skill", "rmse", {"model": "linear", "tau": 1, "d": 1, "state": "cell"}),
        ("cross_map", "corr", {"other": monthly().rename(cell="driver"), "tau": 1, "d": 2}),
    ],
)
def test_states_pools_and_second_arrays(name, measure, keywords):
    windows = rolling(monthly(), 120, 40)
    result = windows.trend(name, surrogates=2, measure=measure, **keywords)
    values = getattr(windows, name)(**keywords)
    values = values if isinstance(values, xr.DataArray) else values[measure]
    expected = np.apply_along_axis(lambda each: kendall_tau(each[None])[0], 0, values.values)
    np.testing.assert_allclose(result.kendall_tau, expected)
    assert result.p_value.dims == values.dims[1:]
    assert result.p_value.notnull().any()


def test_second_arrays_stay_coupled_in_the_surrogates(monkeypatch):
    da, seen = monthly(), []

    def spy(da, other, *, dim=None, step=None):
        seen.append(xr.corr(da, other, dim).values.ravel())
        return da.embed.acf(1, dim=dim, step=step)

    monkeypatch.setitem(DECLARED, "spy", replace(DECLARED["acf"], analysis=spy))
    da = da.copy(data=red_noise(0, da.shape, memory=0.5)).drop_isel(time=9)
    rolling(da, 120, 60).trend("spy", da.sum("cell"), surrogates=5)
    correlations = np.concatenate(seen)
    assert len(correlations) == 2 * 3 * (1 + 5)
    assert correlations.min() > 0.4


def test_settings_are_tested_only_if_chosen():
    windows = rolling(monthly(), 120, 40)
    measures = windows.trend("recurrence", 1, 2, surrogates=1).measure.values
    assert {"determinism", "laminarity"} <= set(measures)
    assert not {"rate", "tau", "d", "theiler", "status"} & set(measures)
    field = rolling(xr.DataArray(np.eye(12, 40), dims=["cell", "time"]), 30, 5)
    of_state = field.trend("recurrence", state="cell", components=2, surrogates=1)
    assert of_state.measure.values.tolist() == measures.tolist()
    assert windows.trend("estimate", surrogates=1, measure="tau").measure == "tau"


def test_bad_arguments():
    windows = rolling(monthly().chunk(), 100)
    with pytest.raises(ValueError, match="name='anomalies' is unknown"):
        windows.trend("anomalies")
    with pytest.raises(ValueError, match="measure='e3' is unknown; give one of 'e1', 'e2'"):
        windows.trend("cao", measure="e3")
    with pytest.raises(ValueError, match="surrogates=0 is out of range"):
        windows.trend("acf", surrogates=0)
    with pytest.raises(ValueError, match="needs 3 windows, and the record has room for 1 window;"):
        rolling(monthly(), 240).trend("acf")
