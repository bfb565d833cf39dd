"""Awkward axes and values, and the invariants that every method keeps on them."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numba.core import event

import xr_embed
from tests import random_series
from tests.calls import CALLS, blank_outputs
from tests.time_axes import EVEN_AXES, series_on

every_method = pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
seeds = pytest.mark.parametrize("seed", range(3))

# These read the calendar as well as the order of the samples.
SEASONAL = {"anomalies", "estimate", "forecast", "hindcast", "skill", "transfer_entropy", "network"}
SEASONAL |= {"denoise", "fill"}
DAYS = pd.date_range("2000-01-01", periods=240)


def red_noise(shape=240, seed=0):
    return random_series.red_noise(seed, shape, memory=0.7)


def chaos(length=240):
    """Unlike noise, it has a dimension and an exponent."""
    return xr_embed.systems.henon(length).sel(component="x").values


def random_panel(seed):
    """Red noise, a noisy wave and chaos of random length, with scattered NaN and one long gap."""
    rng = np.random.default_rng(seed)
    length = rng.integers(200, 300)
    values = red_noise((3, length), seed)
    values[1] = 0.02 * values[1] + np.sin(np.arange(length) / rng.uniform(2, 3))
    values[2] = chaos(length)
    inner = values[:, 10:-10]
    inner[rng.random(inner.shape) < 0.02] = np.nan
    inner[0, 50:62] = np.nan
    time = pd.date_range("1990", periods=length, freq=["MS", "D", "6h"][seed % 3])
    return xr.DataArray(values, {"time": time}, ("site", "time"))


def variables(result):
    return result if isinstance(result, xr.Dataset) else result.to_dataset()


def assert_same_values(actual, expected, **tolerance):
    actual, expected = variables(actual), variables(expected)
    for name, variable in expected.items():
        np.testing.assert_allclose(
            actual[name].transpose(*variable.dims), variable, err_msg=name, **tolerance
        )


def at_labels_of(result, other):
    shared = {dim: index for dim, index in other.indexes.items() if dim in result.indexes}
    return result.sel(shared)


@pytest.mark.parametrize("kind", EVEN_AXES)
def test_every_axis_gives_the_results_of_the_plain_array(kind):
    values, stamps = red_noise(150), EVEN_AXES[kind][0](150)
    values[40:47] = np.nan
    plain, dated = xr.DataArray(values, dims="time"), series_on(stamps, values)
    assert_same_values(dated.embed.ami(9), plain.embed.ami(9))
    awkward = dated[np.isfinite(values)][::-1]
    assert_same_values(awkward.embed.acf(9), plain.embed.acf(9))
    assert awkward.embed.acf(9).absent_samples == 7


@pytest.mark.parametrize("name", [name for name in CALLS if name.split("-")[0] not in SEASONAL])
@pytest.mark.parametrize("kind", ["360-day monthly", "local trading days"])
def test_every_method_gives_the_results_of_the_plain_array(name, kind):
    call, values = CALLS[name], chaos()
    dated = call(series_on(EVEN_AXES[kind][0](240), values))
    assert_same_values(dated, call(xr.DataArray(values, dims="time")))


@every_method
def test_selected_winters_are_the_record_with_nan_between(call):
    da = series_on(pd.date_range("1999-12-01", "2003-02-28"), red_noise(1186))
    winter = da.time.dt.season == "DJF"
    selected = call(da.sel(time=winter))
    assert_same_values(at_labels_of(call(da.where(winter)), selected), selected)


@every_method
@pytest.mark.parametrize("name", ["valid_time", "init", "lead", "dim", "surrogate"])
def test_time_may_have_any_name(call, name):
    da = series_on(DAYS, red_noise())
    expected = variables(call(da))
    if name in expected.variables and "time" in expected.dims:
        with pytest.raises(ValueError, match="rename"):
            call(da.rename({"time": name}))
        return
    for key, variable in variables(call(da.rename({"time": name}))).items():
        np.testing.assert_array_equal(variable, expected[key])


@every_method
@pytest.mark.parametrize("kind", ["durations", "noleap monthly"])
def test_results_on_other_axes_can_be_saved(call, kind, tmp_path):
    call(series_on(EVEN_AXES[kind][0](99), red_noise(99))).to_netcdf(tmp_path / "result.nc")


def test_forecasts_keep_the_calendar_of_undecoded_times():
    attrs = {"units": "days since 2000-01-01", "calendar": "360_day"}
    da = xr.DataArray(red_noise(59), {"time": ("time", np.arange(59), attrs)})
    assert str(xr.decode_cf(da.embed.forecast()).valid_time.item()).startswith("2000-02-30")


def test_arrays_with_rounded_stamps_pair_up():
    da = series_on(EVEN_AXES["float32 decimal years"][0](240), red_noise())
    for start in range(1, 6):
        assert da.embed.cross_map(da[start:], tau=1, d=2, samples=1).corr[-1] > 0.9


def test_time_may_be_named_lag():
    da = series_on(DAYS, red_noise())
    xr.testing.assert_identical(da.rename(time="lag").embed.acf(), da.embed.acf())


def test_durations_count_steps():
    da = series_on(pd.date_range("2000", periods=240, freq="6h"), red_noise())
    xr.testing.assert_identical(da.embed.acf("2D"), da.embed.acf(8))
    xr.testing.assert_equal(da.embed.fnn("12h", 3, theiler="1D"), da.embed.fnn(2, 3, theiler=4))
    day = da.time[4] - da.time[0]
    for lag in (day, pd.offsets.Day(), np.array(4), xr.DataArray(4.0)):
        xr.testing.assert_identical(da.embed.acf(lag, step=day / 4), da.embed.acf(4))
    xr.testing.assert_equal(da.embed.fnn(day, 3), da.embed.fnn(4, 3))
    assert da.embed.ami(4).lag_time[-1] == np.timedelta64(1, "D")


@every_method
@pytest.mark.parametrize(("seed", "scale", "shift"), [(0, 1e-9, 0), (1, 1e12, 0), (2, 1, 1e5)])
def test_a_change_of_units(call, seed, scale, shift):
    da = random_panel(seed).assign_attrs(units="K")
    expected = variables(call(da))
    actual = variables(call((da * scale + shift).assign_attrs(units="K")))
    for name, variable in expected.items():
        value = actual[name]
        # A level moves with the shift, and a difference does not.
        if variable.attrs.get("units") == "K":
            value = (value - shift * bool(value.mean() > shift / 2)) / scale
        np.testing.assert_allclose(value, variable, rtol=1e-5, atol=1e-7, err_msg=name)


@every_method
@seeds
def test_padding_with_nan(call, seed):
    da = random_panel(seed)
    freq = xr.infer_freq(da.time)
    before = pd.date_range(end=da.time.values[0], periods=38, freq=freq)
    after = pd.date_range(da.time.values[-1], periods=38, freq=freq)
    if call is CALLS["forecast"]:  # it starts from the end of the axis, which padding would move
        after = after[:1]
    expected, padded = call(da), call(da.reindex(time=before.union(after).union(da.time.values)))
    assert_same_values(at_labels_of(padded, expected), expected, atol=1e-10)


@every_method
@seeds
def test_reversing_transposing_and_rechunking(call, seed):
    da = random_panel(seed)
    expected = call(da)
    assert not blank_outputs(variables(expected))
    for other in (da[:, ::-1], da.T, da[:, ::-1].T.chunk(time=37 + seed, site=1)):
        assert_same_values(at_labels_of(call(other).compute(), expected), expected, rtol=0)


@every_method
@seeds
def test_dropping_stamps_is_masking_them(call, seed):
    da = random_panel(seed)
    kept = np.random.default_rng(seed).random(da.time.size) > 0.1
    kept[[0, -1]] = True
    step = xr.infer_freq(da.time)
    dropped = call(da[:, kept], step=step)
    masked = call(da.where(xr.Variable("time", kept)), step=step)
    assert_same_values(at_labels_of(masked, dropped), dropped, rtol=0)


# Delay vectors with the same lags for all series show such values as they are.
@pytest.mark.parametrize(
    "name", [name for name in CALLS if name not in ("delay_vectors", "delay_vectors-uneven")]
)
def test_infinities_and_values_that_would_overflow_are_gaps(name):
    values = chaos()
    values[[20, 90, 130]] = np.inf, -np.inf, np.finfo(float).min
    da = series_on(DAYS, values)
    assert_same_values(CALLS[name](da), CALLS[name](da.where(abs(da) < 100)))


@every_method
def test_data_that_was_not_decoded(call):
    attrs = {"_FillValue": -99, "scale_factor": 0.5, "add_offset": 280.0}
    raw = (20 * random_panel(1)).fillna(-99).astype("i2").assign_attrs(attrs)
    assert_same_values(call(raw), call(xr.decode_cf(raw.to_dataset(name="t")).t))
    single = random_panel(1).astype("f4")
    marked = single.fillna(1e20).assign_attrs(missing_value=np.float64(1e20))
    assert_same_values(call(marked), call(single))


@pytest.mark.parametrize("method", ["acf", "ami", "delay", "fnn", "anomalies"])
@pytest.mark.parametrize("chunked", [False, True])
def test_a_record_without_samples(method, chunked):
    empty = random_panel(0)[:, :0]
    assert getattr((empty.chunk() if chunked else empty).embed, method)().isnull().all()


def test_gaps_keep_their_places():
    values = np.tile([1.0, -1.0], 150)
    values[::3] = np.nan
    assert xr.DataArray(values).embed.acf(1)[1] < -0.99


@every_method
@pytest.mark.parametrize("level", [np.nan, 271.35])
def test_an_empty_or_constant_cell_spoils_no_other(call, level):
    values = np.float32([np.full(240, level), red_noise()])
    da = xr.DataArray(values, {"time": DAYS}, ("cell", "time"))
    together = call(da)
    for cell in range(2):
        assert_same_values(together.isel(cell=cell), call(da[cell]))


@pytest.mark.parametrize("level", [np.nan, 0.1, 271.35])
def test_an_empty_or_constant_cell_is_nan(level):
    embed = xr.DataArray(np.full(999, level, "f4")).embed
    for result in (embed.acf(3), embed.ami(3), embed.delay(), embed.fnn(1, 2), embed.cao(1, 2).e1):
        assert result.isnull().all()


def test_every_pair_is_counted_once_with_the_maximum_last():
    x = np.linspace(0, 1, 101)
    bins = np.minimum(np.arange(101) // 10, 9)
    joint = pd.crosstab(bins[:-3], bins[3:], normalize=True).to_numpy()
    independent = np.outer(joint.sum(1), joint.sum(0))
    expected = sum(joint[joint > 0] * np.log2(joint[joint > 0] / independent[joint > 0]))
    assert xr.DataArray(x).embed.ami(3, bins=10)[3] == pytest.approx(expected)


TIED = {
    "period 4": np.tile([0, 1, 0, -1], 150),
    "integers": np.random.default_rng(0).integers(4, size=600),
    "mostly zero": np.maximum(red_noise(600) - 0.5, 0),
}


@pytest.mark.parametrize("values", TIED.values(), ids=TIED)
def test_ties_give_finite_curves(values):
    embed = xr.DataArray(values).embed
    curves = [embed.ami(4, estimator=each)[1:] for each in ("histogram", "quantile", "kraskov")]
    assert all(np.isfinite(curve).all() for curve in [*curves, embed.acf(4), embed.fnn(1, 4)])


@every_method
@pytest.mark.parametrize("values", [*TIED.values(), *(red_noise(n) for n in (5, 9))])
def test_ties_and_tiny_records_give_nothing_infinite(call, values):
    if len(values) < 10 and call is CALLS["local_dimension"]:
        with pytest.raises(ValueError, match="quantile="):
            call(xr.DataArray(values, dims="time"))
        return
    for variable in variables(call(xr.DataArray(values, dims="time"))).values():
        assert not np.isinf(variable).any()


def test_neighbours_are_filtered_before_they_are_chosen():
    # The nearest allowed neighbour on this ramp is 22 samples away, in every dimension.
    ramp = np.arange(400.0)
    ramp[1::2] = np.nan
    e1 = xr.DataArray(ramp).embed.cao(2, 3, theiler=20, metric="euclidean").e1
    ratio = np.sqrt(np.arange(2, 6) / np.arange(1, 5))
    np.testing.assert_allclose(e1, ratio[1:] / ratio[:-1])
    false = [
        xr.DataArray(ramp).embed.fnn(2, 1, theiler=20, atol=reach * 2**0.5 / np.nanstd(ramp))
        for reach in (21.9, 22.1)
    ]
    assert false == [1, 0]


def test_only_the_dimensions_that_fit_have_values():
    false = xr.DataArray(red_noise(176)).embed.fnn(30, 7, theiler=0)
    np.testing.assert_array_equal(false.notnull(), false["dim"] <= 5)


def read_only(values):
    values.flags.writeable = False
    return values


LAYOUTS = {
    "int8": lambda x: x.astype("i1"),
    "uint64": lambda x: abs(x).astype("u8"),
    "bool": lambda x: x > 0,
    "float16": lambda x: x.astype("f2"),
    "long double": lambda x: x.astype(np.longdouble),
    "big-endian": lambda x: x.astype(">f8"),
    "read-only": read_only,
    "strided": lambda x: np.repeat(x, 2)[::2],
    "nullable": lambda x: pd.Series(x).mask(x == 3).astype("Int64").array,
    "nullable bool": lambda x: pd.Series(x > 0, dtype="boolean").mask(x == 3).array,
}


@every_method
def test_any_real_dtype_is_float64_without_compiling_again(call):
    for convert in LAYOUTS.values():
        values = convert((10 * red_noise()).round())
        expected = call(
            series_on(DAYS, np.array([np.nan if v is pd.NA else v for v in values], float))
        )
        with event.install_recorder("numba:compile") as compilations:
            assert_same_values(call(series_on(DAYS, values)), expected, rtol=0)
        assert not compilations.buffer


@every_method
@pytest.mark.parametrize("dtype", ["U3", "O", "c16", "M8[ns]", "m8[ns]"])
def test_other_dtypes_are_named_in_a_type_error(call, dtype):
    da = series_on(DAYS, np.arange(240).astype(dtype))
    with pytest.raises(TypeError) as error:
        call(da)
    assert str(da.dtype) in str(error.value)


@every_method
def test_packed_input_leaves_no_packing_in_a_saved_result(call, tmp_path):
    packing = {"dtype": "i2", "scale_factor": 0.01, "add_offset": 280.0, "_FillValue": -32767}
    (280 + random_panel(1)).rename("t").to_netcdf(tmp_path / "in.nc", encoding={"t": packing})
    result = variables(call(xr.load_dataarray(tmp_path / "in.nc")))
    result.to_netcdf(tmp_path / "out.nc")
    assert_same_values(xr.load_dataset(tmp_path / "out.nc"), result, rtol=0)


@every_method
@pytest.mark.filterwarnings("ignore:.*Zarr")
def test_results_from_a_part_of_a_zarr_store_go_to_zarr(call, tmp_path):
    pytest.importorskip("zarr")
    coords = {"height": ("cell", np.arange(7.0)), "hour": ("time", np.arange(250))}
    da = xr.DataArray(red_noise(7 * 250).reshape(7, 250), coords, ("cell", "time"), "x")
    da.chunk(cell=3, time=100).to_zarr(tmp_path / "in.zarr")
    result = variables(call(xr.open_zarr(tmp_path / "in.zarr").x[1:, 5:]))
    result.to_zarr(tmp_path / "out.zarr")
    xr.testing.assert_equal(xr.open_zarr(tmp_path / "out.zarr"), result)


@every_method
def test_names_that_the_result_needs_are_not_overwritten(call):
    da = series_on(DAYS, red_noise())
    for name in call(da).coords.keys() - {"time"}:
        for clashing in (da.expand_dims([name]), da.assign_coords({name: 1})):
            with pytest.raises(ValueError, match=f"'{name}'.*rename"):
                call(clashing)
