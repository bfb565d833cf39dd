"""Weighing and reducing labelled states, in memory and lazily."""

import dask
import numpy as np
import pytest
import xarray as xr
from sklearn.decomposition import PCA

import xr_embed
from tests.real_data import real_file
from tests.red_fields import distance_error, red_state, svd_scores, with_gaps
from xr_embed.mapping import joint, large_states
from xr_embed.mapping.joint import STATE, joint_state

MAP = ("lat", "lon")


def field(gaps=0.0, length=240):
    values = with_gaps(red_state(120, length), gaps).reshape(10, 12, length)
    coords = {"lat": np.linspace(-90, 90, 10), "lon": np.arange(12.0), "time": np.arange(length)}
    return xr.DataArray(values, coords, name="sst", attrs={"units": "K"}).transpose("time", ...)


def reduced(da, state=MAP, **keywords):
    return joint_state(da, "time", state, **keywords)


def lazily_reduced(da, **keywords):
    with dask.config.set(scheduler=lambda *_, **__: pytest.fail("the call computed")):
        return reduced(da, **keywords)


@pytest.fixture
def large(monkeypatch):
    monkeypatch.setattr(joint, "_ONE_TASK", 100)
    monkeypatch.setattr(large_states, "_BLOCK_VALUES", 8000)


@pytest.mark.parametrize("name", ["ncep_slp_natl_2001_2010.nc", "kaplan_sst_pacific.nc"])
def test_real_fields_agree_with_scikit_learn(name):
    with xr.open_dataset(real_file(name)) as ds:
        da = ds["slp" if "slp" in ds else "sst"].load()
    weighed = da.astype(float) * np.sqrt(np.cos(np.radians(da.lat.astype(float))))
    peer = PCA(10, svd_solver="full")
    expected = peer.fit_transform(weighed.stack(cell=MAP).dropna("cell").values).T
    found = reduced(da)
    np.testing.assert_allclose(found.data, expected, atol=1e-8 * expected.std())
    assert found.share == pytest.approx(peer.explained_variance_ratio_.sum())


def test_a_curvilinear_field_is_weighed_by_area():
    da = field()
    north, east = (each.values for each in xr.broadcast(da.lat, da.lon))
    curved = xr.DataArray(da.values, {"time": da.time}, ("time", "y", "x"), attrs=da.attrs)
    found = reduced(curved.assign_coords(lat=(("y", "x"), north), lon=(("y", "x"), east)), [*"yx"])
    weighed = (da * np.sqrt(np.cos(np.radians(da.lat))))[:, 1:-1]
    np.testing.assert_allclose(found.data, svd_scores(weighed.values.reshape(240, -1).T, 10))
    assert (found.weighing.word, found.rank) == ("area", 10)
    assert (found.data.dims, list(found.data.coords)) == ((STATE, "time"), ["time"])


def test_stations_are_standardised_and_lose_their_units_to_the_last_bit():
    places = {name: ("station", [10.0, 50, 80]) for name in MAP}
    da = xr.DataArray(red_state(3, 200).round(1), places, ("station", "time"))
    found = reduced(da, "station")
    assert (found.weighing.word, found.components) == ("standardised", None)
    np.testing.assert_allclose(found.data, (da - da.mean("time")) / da.std("time"), atol=1e-10)
    xr.testing.assert_equal(reduced(da * [[1], [1e4], [1.8]] + 32, "station").data, found.data)


def test_the_units_of_several_fields_do_not_matter():
    both = xr.concat([field(), field()[::-1].assign_coords(time=field().time)], "variable")
    state = ("lat", "variable", "lon")
    scaled = both * xr.DataArray([1, 1e4], dims="variable")
    np.testing.assert_allclose(reduced(scaled, state).data, reduced(both, state).data, atol=1e-10)


def test_given_weights_multiply_and_extremes_are_gaps():
    da = field().isel(lat=4, lon=slice(3)).copy()
    da[:2, 0] = [np.inf, -1e300]
    found = reduced(da, "lon", weights=da.lon.copy(data=[2, np.nan, 1]))
    np.testing.assert_array_equal(found.data, da.where(abs(da) < 1e9).T * [[2], [np.nan], [1]])
    assert np.isinf(da[0, 0])


def test_one_variable_is_untouched():
    da = field(0.1).isel(lat=[3], lon=[0])
    np.testing.assert_array_equal(reduced(da, components=4).data[0], da.squeeze())


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"state": "depth"}, "not a dimension"),
        ({"state": "time"}, "time dimension"),
        ({"state": ["lat", "lat"]}, "twice"),
        ({"state": []}, "no dimension"),
        ({"weights": 0}, "out of range"),
        ({"weights": [1, 2]}, "no labels"),
        ({"weights": field().lat}, "holds -90"),
        ({"weights": field().lon[1:]}, "other labels"),
        ({"weights": field().lon * 0}, "every variable"),
        ({"weights": field().time}, "varies along 'time'"),
        ({"weights": xr.DataArray([1, 2], dims="depth")}, "the data lacks"),
        ({"components": 0}, "out of range"),
        ({"components": "most"}, "unknown"),
        ({"pool": "lat"}, "other than time"),
    ],
)
def test_bad_arguments(keywords, message):
    with pytest.raises((TypeError, ValueError), match=message):
        reduced(field(), **keywords)


@pytest.mark.parametrize("chunks", [{"time": 50}, {"lat": 3, "lon": 5, "time": 99}])
@pytest.mark.parametrize("state", [MAP, "lon", "lat"])
def test_a_small_lazy_state_gives_the_same_bits(chunks, state):
    da = field(0.05)
    found, expected = lazily_reduced(da.chunk(chunks), state=state), reduced(da, state)
    for name in ("data", "rank", "share"):
        xr.testing.assert_identical(getattr(found, name).compute(), getattr(expected, name))


def test_a_lazy_state_without_samples():
    found = lazily_reduced(field()[:0].chunk())
    assert found.data.chunks is not None
    assert (found.data.compute().shape, found.rank) == ((10, 0), 0)


def test_lazy_weights_by_state():
    da = field()
    weights = 1 / da.std("time")
    found = lazily_reduced(da.chunk(lat=4), state="lon", weights=weights.chunk(lat=3, lon=5))
    np.testing.assert_allclose(found.data, reduced(da, "lon").data, atol=1e-8)


@pytest.mark.parametrize("gaps", [0, 0.05])
def test_a_large_lazy_state_depends_on_its_chunks_by_rounding(large, gaps):
    da = field(gaps)
    da[:, 2, :5] = np.nan
    maps, tiles = (lazily_reduced(da.chunk(c)) for c in ({"time": 9}, {"lon": 5, "time": 101}))
    scores, share = dask.compute(maps.data, maps.share)
    np.testing.assert_allclose(tiles.data, scores, atol=1e-8)
    assert distance_error(scores.values, reduced(da).data.values) < 0.005
    assert share == pytest.approx(float(reduced(da).share), abs=1e-3)


def test_pooled_runs_are_more_samples(large):
    da = field()
    runs = xr.concat([da[:120].drop_vars("time"), da[120:].drop_vars("time")], "run")
    expected = reduced(da).data.values.reshape(10, 2, 120)
    np.testing.assert_array_equal(reduced(runs, pool="run").data, expected)
    two = xr.concat([runs, 2 * runs], "model").chunk(time=50)
    found = lazily_reduced(two, pool="run").data.compute()
    assert found.dims == ("model", STATE, "run", "time")
    np.testing.assert_allclose(found[1, :3] / 2, expected[:3], atol=0.01)


def test_a_large_state_from_files(large, tmp_path):
    da = field()
    da.to_netcdf(path := tmp_path / "sst.nc")
    with xr.open_dataarray(path, chunks={"time": 60}) as opened:
        for lazy in (opened, xr_embed.open_archive(path), opened.persist()):
            assert distance_error(reduced(lazy).data.values, reduced(da).data.values) < 0.005


def test_each_pass_reads_afresh_and_after_the_last(large):
    reads = []

    def read(block, block_id=None):
        reads.append(block_id[0])
        return block

    da = field().chunk(time=20)
    reduced(da.copy(data=da.data.map_blocks(read, meta=da.data))).data.compute()
    assert np.sort(np.reshape(reads, (-1, 12))).tolist() == [list(range(12))] * 13


@pytest.mark.parametrize("state", [MAP, "lat", "lon"])
def test_later_samples_change_no_earlier_value(state):
    da = field(0.05).round(1)
    da[200:] += 0.03
    found = reduced(da, state, known=150).data
    xr.testing.assert_identical(reduced(da[:190], state, known=150).data, found[..., :190])


def test_a_large_state_learns_from_its_known_samples_alone(large):
    da = field(0.05)
    da[200:] += 3  # more than a standard deviation, in every cell
    da[210] = np.nan
    found = lazily_reduced(da.chunk(time=40, lon=7), known=150).data.values
    np.testing.assert_allclose(found[:, :150], reduced(da[:150].chunk(time=40)).data, atol=1e-8)
    assert distance_error(found, reduced(da, known=150).data.values) < 0.01
    assert np.flatnonzero(np.isnan(found[0])).tolist() == [210]
