"""What every public method promises."""

import inspect
from functools import cache

import dask
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import xr_embed
from tests.calls import CALLS, TOGETHER, blank_outputs
from tests.random_series import red_noise

every_method = pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
EVERY_WAY = CALLS | TOGETHER
every_way = pytest.mark.parametrize("call", EVERY_WAY.values(), ids=EVERY_WAY)


def grid():
    """Red noise with a land cell first, a constant cell, a chaotic one, gaps and packing."""
    values = red_noise(0, (2, 3, 240), memory=0.7) + 280
    values[0, 0] = np.nan
    values[0, 1] = 271.35
    values[1, 0, 30:37] = np.nan
    values[1, 2] = xr_embed.systems.henon(240).sel(component="x") + 280
    da = xr.DataArray(
        values.astype("f4"),
        dims=("lat", "lon", "time"),
        coords={
            "lat": ("lat", [10.0, 20.0], {"units": "degrees_north"}),
            "lon": [0.0, 1.0, 2.0],
            "time": pd.date_range("2000-01-01", periods=240, freq="6h"),
            "area": (("lat", "lon"), np.ones((2, 3))),
            "forecast_period": ("time", np.arange(240)),
        },
        name="t2m",
        attrs={"units": "K", "standard_name": "air_temperature", "valid_range": [200.0, 330.0]},
    ).transpose("lat", "time", "lon")
    da.encoding = {"dtype": "i2", "scale_factor": 0.01, "add_offset": 280.0, "_FillValue": -32767}
    return da


@cache
def in_memory(call):
    return call(grid())


def as_dataset(result):
    return result if isinstance(result, xr.Dataset) else result.to_dataset()


def refuse_to_compute(*_, **__):
    raise AssertionError("the call computed something")


def test_the_table_covers_the_accessor():
    methods = {name for name, _ in inspect.getmembers(xr_embed.EmbedAccessor, inspect.isfunction)}
    public = {name for name in methods if not name.startswith("_")}
    assert public - {"explain", "rolling"} == {name.split("-")[0] for name in CALLS}
    for name in public:
        function, method = getattr(xr_embed, name), getattr(grid().embed, name)
        assert function.__doc__ == method.__doc__
        assert [*inspect.signature(function).parameters][1:] == [
            *inspect.signature(method).parameters
        ]


@every_way
def test_the_grid_gives_every_output_a_value_to_compare(call):
    assert not blank_outputs(as_dataset(in_memory(call)))


@every_way
@pytest.mark.parametrize("chunks", [{"time": 50}, {"lat": 1, "lon": 2}], ids=["time", "space"])
def test_lazy_result_equals_the_in_memory_one(call, chunks):
    with dask.config.set(scheduler=refuse_to_compute):
        lazy = as_dataset(call(grid().chunk(chunks)))
    assert all(variable.chunks is not None for variable in lazy.data_vars.values())
    for variable in lazy.data_vars.values():
        [raw] = dask.compute(variable.data)
        assert (raw.shape, raw.dtype) == (variable.shape, variable.dtype)
    xr.testing.assert_identical(lazy.compute(), as_dataset(in_memory(call)))


@every_way
def test_input_is_untouched(call):
    da = grid()
    call(da)
    xr.testing.assert_identical(da, grid())
    assert da.encoding == grid().encoding


@every_way
def test_result_describes_itself(call):
    result = as_dataset(in_memory(call))
    xr.testing.assert_identical(result.lat, grid().lat)
    assert "area" in result.coords
    for variable in result.data_vars.values():
        assert {"long_name", "time_step"} <= variable.attrs.keys()
        # Nobody knows the units of what a user's function returns.
        is_users = "function" in variable.attrs and variable.name != "wild_values"
        is_users |= "statistic" in variable.attrs and variable.name in ("statistic", "expected")
        assert ("units" in variable.attrs) != is_users
        assert not {"standard_name", "valid_range"} & variable.attrs.keys()
        assert "scale_factor" not in variable.encoding


@every_way
@pytest.mark.parametrize("suffix", ["nc", "zarr"])
def test_result_survives_storage(call, suffix, tmp_path):
    result, path = as_dataset(in_memory(call)), tmp_path / f"result.{suffix}"
    if suffix == "nc":
        result.to_netcdf(path)
    else:
        result.to_zarr(path, zarr_format=2)
    with xr.open_dataset(path, decode_timedelta=True) as stored:
        xr.testing.assert_equal(stored.load(), result)


@every_way
def test_a_series_does_not_depend_on_the_others_or_on_threads(call):
    with xr_embed.set_options(workers=3):
        together = call(xr.concat([grid()] * 8, "copy")).isel(copy=5, lat=1)
    for gappy_or_chaotic in (0, 2):
        with xr_embed.set_options(workers=1):
            alone = call(grid().isel(lat=1, lon=gappy_or_chaotic))
        xr.testing.assert_equal(together.isel(lon=gappy_or_chaotic), alone)


@every_method
def test_series_of_very_different_pace_do_not_affect_each_other(call):
    rng = np.random.default_rng(1)
    periods = np.array([[7.3], [23], [61], [230], [410]])
    waves = np.sin(2 * np.pi * np.arange(1700) / periods) + 0.05 * rng.normal(size=(5, 1700))
    lorenz = xr_embed.systems.lorenz(1700).sel(component="x")
    henon = xr_embed.systems.henon(1700).sel(component="x")
    rest = [lorenz, lorenz.round(), henon, rng.normal(size=1700).cumsum(), rng.normal(size=1700)]
    stamps = pd.date_range("2000", periods=1700)
    panel = xr.DataArray(np.vstack([waves, *rest]), {"time": stamps}, ("cell", "time"))
    with xr_embed.set_options(workers=1):
        together = call(panel)
        for cell in range(len(panel)):
            xr.testing.assert_allclose(together.isel(cell=cell), call(panel[cell]), rtol=1e-9)


@every_method
def test_every_land_cell_gets_the_result_of_one_alone(call):
    together = call(xr.concat([grid()] * 3, "copy")).isel(copy=2, lat=0, lon=0)
    xr.testing.assert_equal(together, call(grid().isel(lat=0, lon=0)))


@every_way
@pytest.mark.parametrize("chunked", [False, True])
def test_no_series_gives_an_empty_result(call, chunked):
    empty = grid().isel(lon=slice(0))
    result = call(empty.chunk(time=100) if chunked else empty).compute()
    assert dict(result.sizes) == {**in_memory(call).sizes, "lon": 0}
