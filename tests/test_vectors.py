"""Delay vectors."""

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_array_equal

either_label = pytest.mark.parametrize("label", ["last", "first"])


def ramp(n=20):
    """Each value equals its stamp."""
    return xr.DataArray(
        np.arange(n, dtype="i2"), coords={"time": np.arange(n)}, attrs={"units": "m"}
    )


@either_label
@pytest.mark.parametrize("chunked", [False, True])
def test_lag_says_where_each_element_comes_from(label, chunked):
    v = (ramp().chunk(time=3) if chunked else ramp()).embed.delay_vectors(4, 3, label=label)
    assert (v.dims, v.shape, v.dtype, v.units) == (("time", "dim"), (12, 3), "i2", "m")
    assert_array_equal(v[0], [0, 4, 8])
    assert_array_equal(v.dim, [1, 2, 3])
    assert v.time[0] == (8 if label == "last" else 0)
    assert_array_equal(v, v.time - v.lag)


def test_plain_vectors_are_a_read_only_view():
    x = ramp()
    v = x.embed.delay_vectors(2, 3)
    assert np.shares_memory(v.values, x.values)
    assert not v.values.flags.writeable


def test_dask_input_stays_chunked_in_time():
    assert len(ramp(1000).chunk(time=100).embed.delay_vectors(5, 3).chunksizes["time"]) == 10


@either_label
def test_an_absent_stamp_is_a_nan_element(label):
    v = ramp().drop_sel(time=[1, 10]).embed.delay_vectors(4, 3, label=label)
    source = v.time - v.lag
    assert_array_equal(v, source.where(~source.isin([1, 10])))
    rows = range(8, 20) if label == "last" else range(12)
    assert_array_equal(v.time, sorted({*rows} - {1, 10}))


@either_label
def test_per_series_vectors_keep_the_whole_axis(label):
    da = ramp().expand_dims(cell=4)
    tau, d = (
        xr.DataArray([1, 3, np.nan, 2], dims="cell"),
        xr.DataArray([3, 2, 2, np.nan], dims="cell"),
    )
    v = da.embed.delay_vectors(tau, d, label=label)
    assert v.sizes == {"cell": 4, "time": 20, "dim": 3}
    for cell, (delay, size) in enumerate([(1, 3), (3, 2)]):
        plain = ramp().embed.delay_vectors(delay, size, label=label)
        assert_array_equal(v[cell, :, :size].sel(time=plain.time), plain)
        source = v.time - v.lag[cell]
        assert_array_equal(v[cell], source.where((source >= 0) & (source < 20)))
        assert_array_equal(v.lag[cell, :size], plain.lag)
    assert v[2:].isnull().all()


def test_a_lazy_dimension_runs_to_ten_and_has_no_lag():
    d = xr.DataArray([2, 11], dims="cell").chunk()
    v = ramp().expand_dims(cell=2).embed.delay_vectors(1, d)
    assert v.sizes["dim"] == 10
    assert "lag" not in v.coords
    assert v.count(["time", "dim"]).values.tolist() == [39, 0]


def test_a_window_longer_than_the_record_is_refused():
    with pytest.raises(ValueError, match="tau=10 and d=3 span 21 samples"):
        ramp().embed.delay_vectors(10, 3)


@pytest.mark.parametrize(
    "lags", [[0, 4, 21], [21, 0, 4], [3], [2, 5], [6, 3, 0], [-2, 0, 7], [0, 1]]
)
@pytest.mark.parametrize("absent", [[], [30, 31]])
@pytest.mark.parametrize("lazy", [False, True])
def test_uneven_lags_hold_the_samples_that_they_name(lags, absent, lazy):
    days = np.delete(np.arange(60), absent)
    x = xr.DataArray(days**2.0, {"time": days})
    vectors = (x.chunk(time=25) if lazy else x).embed.delay_vectors(lags=lags)
    assert vectors.lag.values.tolist() == lags
    assert (vectors.time[0], vectors.time[-1]) == (max(lags), 59 + min(0, *lags))
    for column, lag in zip(vectors.T, lags, strict=True):
        np.testing.assert_array_equal(column, x.reindex(time=vectors.time.values - lag))


def test_lags_may_be_durations():
    x = xr.DataArray(np.arange(20), {"time": xr.date_range("2000", periods=20, freq="6h")})
    assert x.embed.delay_vectors(lags=[0, "1D"]).lag.values.tolist() == [0, 4]


@pytest.mark.parametrize(
    "keywords",
    [{"lags": each} for each in ([], [1, 1], [0, 20], [[0, 1]], [0.5])]
    + [{"lags": [0, 1], "tau": 1}, {"lags": [0, 1], "label": "first"}],
)
def test_bad_lags(keywords):
    with pytest.raises(ValueError, match="lags"):
        xr.DataArray(np.arange(20)).embed.delay_vectors(**keywords)
