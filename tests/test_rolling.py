"""Methods on sliding windows. The oracle is a loop that calls the method on each slice."""

import pickle
import tracemalloc
from dataclasses import replace

import dask
import dask.array
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import xr_embed
from tests.calls import CALLS, TOGETHER, views
from tests.random_series import red_noise
from tests.test_every_method import as_dataset, grid, refuse_to_compute
from tests.time_axes import EVEN_AXES, series_on
from xr_embed import rolling
from xr_embed.analyses.declaration import DECLARED
from xr_embed.fronts.rolling import methods

KEEP_TIME = {"anomalies", "delay_vectors", "surrogates", "hindcast"}
KEEP_TIME |= {"local_dimension", "analogues", "modes", "denoise", "fill"}
WINDOW, STRIDE = 200, 19
REDUCING = {name: call for name, call in CALLS.items() if name.split("-")[0] not in KEEP_TIME}


class Rolled(xr.DataArray):
    """Makes the rows of `CALLS` run on windows."""

    __slots__ = ()

    @property
    def embed(self):
        return rolling(xr.DataArray(self), WINDOW, STRIDE)


@pytest.fixture(autouse=True)
def _plain_powers(monkeypatch):
    """The second arrays in `CALLS` must be the same for a slice as for the whole record."""
    monkeypatch.setattr("tests.calls.power", lambda da, exponent, **_: np.sin(exponent * da))


def monthly(count=2, n=240):
    """A cycle and red noise, rounded, with scattered gaps."""
    values = red_noise(1, (count, n), memory=0.6) + 2 * np.sin(np.arange(n) * np.pi / 6)
    values[0, 50::37] = np.nan
    time = xr.date_range("1990-03", periods=n, freq="MS")
    return xr.DataArray(values.round(1), {"time": time}, ("cell", "time"), name="x")


def slices(da, window, stride):
    ends = range(da.sizes["time"], window - 1, -stride)[::-1]
    return [da.isel(time=slice(end - window, end)) for end in ends]


def assert_each_window(result, expected):
    assert result.sizes["time"] == len(expected)
    for number, alone in enumerate(expected):
        xr.testing.assert_equal(result.isel(time=number).drop_vars("time"), alone)


def test_the_table_covers_every_method():
    assert set(methods()) == {name.split("-")[0] for name in REDUCING}
    assert {"acf", "skill", "trend"} <= set(dir(rolling(monthly(), 50)))


@pytest.mark.parametrize("call", REDUCING.values(), ids=REDUCING)
def test_a_window_gives_the_result_of_its_slice(call):
    """Two rows are absent: the first of a window, and one within all."""
    full = monthly()
    da = full.drop_isel(time=[21, 100])
    parts = [
        da.sel(time=slice(*each.time.values[[0, -1]])) for each in slices(full, WINDOW, STRIDE)
    ]
    result, expected = call(Rolled(da)), [call(each) for each in parts]
    if not all(index.equals(result.indexes[dim]) for dim, index in expected[1].indexes.items()):
        expected[1] = call(parts[1].reindex(time=slices(full, WINDOW, STRIDE)[1].time))
    assert type(result) is type(expected[0])
    np.testing.assert_array_equal(result.time, [each.time.values[-1] for each in parts])
    assert_each_window(result, expected)


@pytest.mark.parametrize("name", [name for name in TOGETHER if name.split("-")[0] not in KEEP_TIME])
def test_so_does_a_window_of_states_and_pools(name):
    row, _, way = name.rpartition("-")
    da = monthly(6, WINDOW + STRIDE).drop_vars("time")
    da = xr.DataArray(da.values.reshape(3, 2, -1) * [[[1]], [[5]], [[9]]], dims=("v", "r", "time"))
    da, keywords = {
        "state": (da[:, 0], {"state": "v"}),
        "pool": (da[0], {"pool": "r"}),
        "all": (da, {"state": "v", "components": 2, "pool": "r"}),
    }[way]
    result = CALLS[row](Rolled(da), **keywords)
    xr.testing.assert_equal(
        result.isel(time=0).drop_vars("time"), CALLS[row](da[..., :WINDOW], **keywords)
    )


@pytest.mark.parametrize("name", ["acf", "fnn", "estimate", "cross_map", "skill-several"])
def test_lazy_windows_equal_those_in_memory(name):
    call = CALLS[name]
    da = grid().isel(lon=[0, 2], time=slice(WINDOW + STRIDE))
    with dask.config.set(scheduler=refuse_to_compute):
        lazy = as_dataset(call(Rolled(da.chunk(time=50, lat=1))))
    assert all(variable.chunks is not None for variable in lazy.data_vars.values())
    xr.testing.assert_identical(
        pickle.loads(pickle.dumps(lazy)).compute(), as_dataset(call(Rolled(da)))
    )


def test_the_result_describes_itself_and_can_be_stored(tmp_path):
    result = rolling(grid(), "10D").estimate()
    alone = grid().isel(time=slice(-40, None)).embed.estimate()
    added = {"window": 40, "stride": 4, "window_dim": "time"}
    assert result.attrs == alone.attrs | added
    np.testing.assert_equal(result.status.attrs, alone.status.attrs | added)
    assert result.tau.dims == ("time", "lat", "lon")
    xr.testing.assert_identical(result.time, grid().time[39::4])
    result.to_netcdf(tmp_path / "result.nc")
    xr.testing.assert_equal(xr.load_dataset(tmp_path / "result.nc"), result)
    assert "start" not in rolling(monthly(1, 60), 50).skill(model="linear").rmse.attrs


@pytest.mark.parametrize(
    ("time", "window"),
    [
        (xr.date_range("2000", periods=90, freq="D", calendar="360_day"), "30D"),
        (xr.date_range("2000", periods=90, freq="ME", calendar="noleap"), "30 months"),
        (pd.date_range("2000", periods=90, freq="QS"), "90 months"),
        (pd.date_range("2021-03-27", periods=90, freq="h", tz="Europe/Paris"), "30h"),
        (pd.bdate_range("2000", periods=91).delete(40), "30 trading days"),
        (pd.date_range("2000", periods=90, freq="YS"), "30 years"),
        (np.arange(90) / 4, 30),
    ],
)
def test_calendars_and_durations(time, window):
    da = xr.DataArray(red_noise(0, (90,), memory=0.5), {"time": time})
    result = rolling(da[::-1], window, 7).acf(2)
    xr.testing.assert_equal(da.sel(time=result.time.values), da[33::7])
    assert_each_window(result, [each.embed.acf(2) for each in slices(da, 30, 7)])


@pytest.mark.parametrize("kind", EVEN_AXES)
def test_every_axis_gives_the_same_windows_and_can_be_saved(kind, tmp_path):
    values = red_noise(0, 150)
    values[45:52] = np.nan  # a window ends among them
    da = series_on(EVEN_AXES[kind][0](150), values)
    plain = rolling(xr.DataArray(values, dims="time"), 40, 11).acf(2)
    np.testing.assert_array_equal(rolling(da.dropna("time"), 40, 11).acf(2), plain)
    result = rolling(da, 40, 11).acf(2)
    np.testing.assert_array_equal(result, plain)
    result.to_netcdf(tmp_path / "result.nc")


def test_absent_rows_are_gaps_and_get_stamps():
    full = monthly()
    full[:, 100:170] = np.nan
    result = rolling(full.dropna("time", how="all"), "4 years", 5).acf(3)
    xr.testing.assert_equal(result, rolling(full, 48, 5).acf(3))
    assert result.sel(time="2003").isnull().all()


def test_without_stamps_windows_end_at_positions():
    da = monthly().drop_vars("time")
    result = rolling(da, 100, 70).skill(model="linear", start=80)
    np.testing.assert_array_equal(result.time, [99, 169, 239])
    assert_each_window(
        result, [x.embed.skill(model="linear", start=80) for x in slices(da, 100, 70)]
    )


def test_the_axis_may_be_stated_in_either_call():
    da = monthly().drop_isel(time=[30, 31]).rename(time="when")
    early = rolling(da, 60, dim="when", step="index").acf(1)
    xr.testing.assert_identical(rolling(da, 60).acf(1, dim="when", step="index"), early)
    assert not early.equals(rolling(da, 60).acf(1))


def test_weekends_are_followed_through_the_windows():
    days = pd.date_range("2020", periods=120)
    da = xr.DataArray(red_noise(0, (2, 120), memory=0.5), {"time": days}, ("asset", "time"))
    da[1, days.day_of_week > 4] = np.nan
    result = rolling(da, 100, 2).lyapunov(1, 2)
    assert_each_window(result, [each.embed.lyapunov(1, 2) for each in slices(da, 100, 2)])


@pytest.mark.parametrize("chunks", [None, {"cell": 1}])
def test_arguments_are_paired_by_stamp_and_by_name(chunks):
    da = monthly(3).assign_coords(station=("cell", ["a", "b", "c"]))
    other = da.shift(time=-1).isel(time=slice(30, None), cell=[2, 0, 1])
    tau = xr.DataArray([3, 1, 2], {"station": ("cell", ["c", "a", "b"])}, "cell")
    windows, settings = rolling(da.chunk(chunks) if chunks else da, 120, 60), {"tau": tau, "d": 2}
    parts = slices(da, 120, 60)
    for second in (other, other.drop_vars("station").rename(cell="driver", time="date")):
        expected = [each.embed.cross_map(second, **settings) for each in parts]
        assert_each_window(windows.cross_map(second, **settings).compute(), expected)
    settings |= {"model": "linear"}
    for more in ({"predictors": other.to_dataset()}, {"library": other}):
        expected = [each.embed.skill(**more, **settings) for each in parts]
        assert_each_window(windows.skill(**more, **settings).compute(), expected)


def test_a_setting_may_differ_by_window():
    da = monthly()
    windows = rolling(da, 120, 30)
    tau = windows.delay() + xr.DataArray(np.arange(5), dims="time")
    parts = zip(slices(da, 120, 30), tau.drop_vars("time"), strict=True)
    assert_each_window(windows.fnn(tau, 2), [each.embed.fnn(own, 2) for each, own in parts])
    with pytest.raises(ValueError, match="tau varies along 'time', but not by these windows"):
        rolling(da, 120, 20).fnn(tau)


def test_a_lazy_field_keeps_its_weights():
    field = grid().isel(lon=[1, 2]).assign_coords(lon=("lon", [1, 2], {"units": "degrees_east"}))
    field = field.drop_vars("forecast_period")
    result = rolling(field.chunk(lat=1), 200, 40).fnn(1, 2, state=("lat", "lon"))
    assert result.attrs["weights"] == "area"
    expected = [each.embed.fnn(1, 2, state=("lat", "lon")) for each in slices(field, 200, 40)]
    assert_each_window(result.compute(), expected)


def test_windows_share_calls_and_are_never_all_held(monkeypatch):
    """A method that is new to the package gets windows too."""
    shapes = []

    def spread(da, *, dim=None, step=None):
        shapes.append(da.shape)
        return xr_embed.acf(da, 1, dim=dim, step=step)

    monkeypatch.setitem(DECLARED, "spread", replace(DECLARED["acf"], analysis=spread))
    da = xr.DataArray(red_noise(0, (12_000,), 0.5), {"time": pd.date_range("1980", periods=12_000)})
    rolling(da[:9], 5).spread()  # compiled before the memory is traced
    tracemalloc.start()
    with xr_embed.set_options(workers=1):
        result = rolling(da, 4_000, 1).spread()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert result.sizes["time"] == 8_001
    assert len(shapes) < 40
    assert peak < 8_001 * 4_000 * 8 / 4


def test_the_graph_of_a_reanalysis_is_small():
    values = dask.array.zeros((14_600, 721, 1_440), dtype="f4", chunks=(365, -1, -1))
    stamps = pd.date_range("1980", periods=len(values))
    windows = rolling(xr.DataArray(values, {"time": stamps}, ("time", "lat", "lon")), 3650, 10)
    for result in (windows.acf(1), windows.skill(), windows.trend("acf", 1)):
        assert len(result.__dask_graph__()) < 200_000


@pytest.mark.parametrize(
    ("time", "window", "samples"),
    [
        (pd.date_range("2000", periods=900), "2 years", 730),
        (pd.date_range("2000", periods=900).delete(slice(100, 200)), "2 years", 730),
        (xr.date_range("2000", periods=900, calendar="360_day"), "2 years", 720),
        (pd.date_range("2000", periods=900, freq="6h"), "3 months", 365),
        (pd.date_range("2000", periods=900, freq="W"), "10 years", 522),
        (pd.bdate_range("2000", periods=901), "365D", 261),
        (pd.bdate_range("2000", periods=901).delete(slice(13, None, 26)), "1 year", 251),
    ],
)
def test_a_span_of_no_fixed_count_takes_the_nearest(time, window, samples):
    da = xr.DataArray(red_noise(0, (len(time),), memory=0.5), {"time": time})
    found = rolling(da, window, window).acf(1)
    xr.testing.assert_identical(found, rolling(da, samples, samples).acf(1))


def test_a_span_under_a_step_is_refused():
    da = xr.DataArray(np.zeros(90), {"time": pd.bdate_range("2000", periods=90)})
    with pytest.raises(ValueError, match="stride='1h' is under 1 step of 1 trading day"):
        rolling(da, 30, "1h")


@pytest.mark.parametrize("chunked", [False, True])
def test_no_series_gives_an_empty_result(chunked):
    empty = monthly()[:0]
    windows = rolling(empty.chunk(time=100) if chunked else empty, 120, 60)
    assert windows.acf(1).compute().shape == (3, 0, 2)
    assert windows.trend("acf", 1).compute().p_value.shape == (0, 2)


def test_what_cannot_be_done_is_refused_at_the_call():
    da = monthly().chunk()
    with pytest.raises(ValueError, match="window=241 takes 241 samples, and the record has 240"):
        rolling(da, 241)
    with pytest.raises(ValueError, match="stride=0 is out of range"):
        rolling(da, 24, 0)
    with pytest.raises(ValueError, match="window='30D' is a duration"):
        rolling(da, "30D")
    with pytest.raises(ValueError, match="max_d=0 is out of range"):
        rolling(da, 24).fnn(max_d=0)
    with pytest.raises(ValueError, match="start='2009' is outside the record"):
        rolling(da, 120).skill(start="2009")
    with pytest.raises(AttributeError, match="'anomalies' does not reduce time"):
        rolling(da, 24).anomalies()
    with pytest.raises(ValueError, match="has 'lag' of its own"):
        rolling(da.rename(time="lag"), 24).acf()
    long = xr.DataArray(np.zeros(1_000_000), dims="time")
    with pytest.raises(
        ValueError, match="limit for each series is 250,000,000; give a longer stride"
    ):
        rolling(long.chunk(), 2_000, 1).acf(500)
    with pytest.raises(ValueError, match=r"limit for data in memory .* or chunk the data"):
        rolling(views(long), 2_000, 1).acf(100)
