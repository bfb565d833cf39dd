"""What is missing, with netCDF4-python's own masking as the oracle."""

import netCDF4
import numpy as np
import pytest
import xarray as xr

from xr_embed import open_archive
from xr_embed.fronts.cli.main import main

TYPES = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"]
PACKINGS = {
    "plain": {},
    "single": {"scale_factor": np.float32(0.01), "add_offset": np.float32(273.15)},
    "falling": {"scale_factor": -0.25},
}
MARKS = {
    "none": {},
    "fill": {"_FillValue": 120},
    "missing": {"missing_value": [3, 120]},
    "range": {"valid_range": [5, 100]},
    "min": {"valid_min": 5},
    "max and fill": {"valid_max": 100, "_FillValue": 7},
}
READERS = {
    "decoded": lambda path: xr.load_dataset(path).x,
    "undecoded": lambda path: xr.load_dataset(path, mask_and_scale=False).x,
    "lazy": lambda path: xr.load_dataset(path).x.chunk(time=50),
    "lazy and undecoded": lambda path: xr.load_dataset(path, mask_and_scale=False).x.chunk(time=50),
    "archive": open_archive,
}
pytestmark = pytest.mark.filterwarnings("ignore:variable 'x' has multiple fill values")


def write(path, stored, attrs, unwritten=None, first=0):
    """Return the values as netCDF4-python reads them."""
    attrs = dict(attrs)
    with netCDF4.Dataset(path, "w") as file:
        file.createDimension("time", None)
        file.createVariable("time", "f8", "time")[:] = first + np.arange(len(stored))
        fill = attrs.pop("_FillValue", None)
        if stored.itemsize == 1 and fill is None:  # old versions mask bytes that are prefilled
            fill, unwritten = False, None
        x = file.createVariable("x", stored.dtype, "time", fill_value=fill)
        x.set_auto_maskandscale(False)
        x.setncatts(attrs)
        for row in set(range(len(stored))) - {unwritten}:
            x[row] = stored[row]
    with netCDF4.Dataset(path) as file, np.errstate(over="ignore"):
        return file["x"][:].astype(float).filled(np.nan)


def seen(da):
    return da.embed.delay_vectors(1, 1).values.ravel()


def assert_all_readers_see(path, expected):
    for name, read in READERS.items():
        np.testing.assert_allclose(seen(read(path)), expected, rtol=2e-7, err_msg=name)


@pytest.mark.parametrize("packing", PACKINGS)
@pytest.mark.parametrize("dtype", TYPES)
def test_gaps_are_those_of_netcdf4(tmp_path, dtype, packing):
    for marks in MARKS.values():
        attrs = {key: np.array(value, dtype) for key, value in marks.items()} | PACKINGS[packing]
        expected = write(tmp_path / "a.nc", np.arange(126, dtype=dtype), attrs, unwritten=60)
        assert np.isnan(expected).any() or (dtype[1] == "1" and not marks)
        assert_all_readers_see(tmp_path / "a.nc", expected)


@pytest.mark.parametrize("packing", PACKINGS)
@pytest.mark.parametrize("dtype", ["i1", "i2", "i4"])
@pytest.mark.parametrize("marks", [{"_FillValue": -1}, {"missing_value": -2, "valid_max": -4}])
def test_unsigned_values_in_a_signed_type(tmp_path, dtype, packing, marks):
    attrs = {key: np.array(value, dtype) for key, value in marks.items()} | PACKINGS[packing]
    stored = np.arange(-60, 60, dtype=dtype)
    if dtype == "i4":  # far enough apart for single precision
        stored[:50] *= 1 << 16
        stored[50:59] = -1
    expected = write(tmp_path / "a.nc", stored, attrs | {"_Unsigned": "true"})
    assert_all_readers_see(tmp_path / "a.nc", expected)


@pytest.mark.parametrize(
    ("limits", "kept"),
    [
        (np.float32([290.1, 290.5]), slice(10, 51)),  # physical units, as in NCEP's files
        (np.int32([10, 50]), slice(10, 51)),
        (np.int16([50, 10]), slice(None)),
        ("10 to 50", slice(None)),
    ],
)
@pytest.mark.filterwarnings("ignore:WARNING. valid_range not used")
def test_a_range_is_read_in_its_own_type(tmp_path, limits, kept):
    attrs = {"scale_factor": np.float32(0.01), "add_offset": np.float32(290), "valid_range": limits}
    write(tmp_path / "a.nc", np.arange(100, dtype="i2"), attrs)
    expected = np.full(100, np.nan)
    expected[kept] = 290 + 0.01 * np.arange(100)[kept]
    assert_all_readers_see(tmp_path / "a.nc", expected)


@pytest.mark.filterwarnings("ignore:WARNING. missing_value not used")
def test_a_mark_in_double_precision_on_single_values(tmp_path):
    write(tmp_path / "a.nc", np.float32([1, -999.9, 3]), {"missing_value": -999.9})
    assert_all_readers_see(tmp_path / "a.nc", [1, np.nan, 3])


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("packing", ["plain", "single"])
def test_a_range_does_not_outlive_arithmetic(tmp_path, reader, packing):
    attrs = {"valid_range": np.int16([0, 100])} | PACKINGS[packing]
    write(tmp_path / "a.nc", np.arange(100, dtype="i2"), attrs)
    da = READERS[reader](tmp_path / "a.nc")
    with xr.set_options(keep_attrs=True):
        anomaly = da - da.mean("time")
    np.testing.assert_array_equal(seen(anomaly), anomaly)


@pytest.mark.parametrize("packing", ["plain", "single"])
def test_integers_that_were_changed_in_place_lose_nothing(tmp_path, packing):
    attrs = {"valid_range": np.int16([0, 100]), "_FillValue": -1} | PACKINGS[packing]
    write(tmp_path / "a.nc", np.arange(100, dtype="i2"), attrs)
    da = xr.load_dataarray(tmp_path / "a.nc")
    da -= da.mean("time")
    np.testing.assert_array_equal(seen(da), da)


def test_the_float_fill_outlives_arithmetic(tmp_path):
    expected = write(tmp_path / "a.nc", np.arange(9, dtype="f4"), {}, unwritten=4)
    da = xr.load_dataarray(tmp_path / "a.nc").drop_vars("time")
    joined = xr.concat([da.astype(float) - 273, da - 273], "time")
    np.testing.assert_array_equal(seen(joined), np.tile(expected - 273, 2))


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize(
    "values", [np.uint16([1, 65535, 3]), np.int16([1, -32767, 3]), np.array([1, 1e37, 1e40])]
)
def test_an_array_from_no_file_loses_nothing(values, chunked):
    da = xr.DataArray(values, dims="time", attrs={"valid_max": 2, "keep_wild_values": 1})
    found = seen(da.chunk() if chunked else da)
    np.testing.assert_array_equal(found, values, strict=True)


def test_each_file_has_its_own_packing_and_marks(tmp_path):
    stored = np.arange(0, 126, dtype="i2")
    narrow = {"scale_factor": 0.013, "valid_range": np.int16([0, 125])}
    parts = [
        write(tmp_path / "a.nc", stored, narrow, unwritten=9),
        write(tmp_path / "b.nc", stored[1:12], {"scale_factor": 7.1}, first=126),
        write(tmp_path / "c.nc", stored, {"valid_min": np.int16(50)}, unwritten=70, first=137),
    ]
    np.testing.assert_allclose(seen(open_archive(tmp_path / "*.nc")), np.concatenate(parts))
    # xarray keeps the first file's range and packing, which say nothing about the second.
    joined = xr.concat([xr.load_dataarray(tmp_path / name) for name in ("a.nc", "b.nc")], "time")
    np.testing.assert_allclose(seen(joined), np.concatenate(parts[:2]))


@pytest.mark.parametrize("dtype", ["i2", "f4"])
def test_clean_values_are_not_copied(tmp_path, dtype):
    write(tmp_path / "a.nc", np.arange(50, dtype=dtype), {"valid_min": np.array(0, dtype)})
    da = xr.load_dataarray(tmp_path / "a.nc")
    assert np.shares_memory(da.embed.delay_vectors(2, 3).values, da.values)


@pytest.mark.parametrize("chunks", [None, {}])
def test_floats_changed_in_place_are_not_lost_to_their_range(tmp_path, chunks):
    values = np.random.default_rng(0).uniform(270, 300, 300)
    xr.DataArray(values, dims="time", attrs={"valid_range": [200.0, 330.0]}).to_netcdf(
        tmp_path / "a.nc"
    )
    with xr.open_dataarray(tmp_path / "a.nc", chunks=chunks) as da:
        da -= da.mean("time")
        with pytest.raises(ValueError, match="outside the valid range, 200 to 330"):
            da.embed.acf(1).compute()


SEA = np.random.default_rng(0).normal(15, 5, 400).astype("f4")
SEA_RANGE = {"valid_range": np.float32([-1.8, 45])}


def assert_all_readers_refuse(path, cause):
    tiny_chunks = lambda path: xr.load_dataset(path).x.chunk(time=3)  # noqa: E731
    for read in (*READERS.values(), tiny_chunks):
        with pytest.raises(ValueError, match=f"outside the valid range.*{cause}.*attrs.*ncatted"):
            seen(read(path))


@pytest.mark.parametrize("shift", [-15, 273.15])
def test_a_range_that_was_saved_with_changed_values_is_refused(tmp_path, shift, capsys):
    path = tmp_path / "a.nc"
    xr.DataArray(SEA + shift, dims="time", name="x", attrs=SEA_RANGE).to_netcdf(path)
    assert_all_readers_refuse(path, "predate")
    assert main(["acf", str(path), "-q", "-o", str(tmp_path / "b.nc")]) != 0
    message = capsys.readouterr().err
    assert "a.nc" in message
    assert "ncatted" in message
    assert ".where" not in message


def test_values_that_contradict_their_actual_range_too_are_refused(tmp_path):
    attrs = SEA_RANGE | {"actual_range": [SEA.min(), SEA.max()], "_FillValue": -999}
    write(tmp_path / "a.nc", SEA - 15, attrs)
    assert_all_readers_refuse(tmp_path / "a.nc", "predate")


@pytest.mark.parametrize("spread", [400, 3000])
def test_a_range_of_integers_that_is_meant_in_kelvin_is_refused(tmp_path, spread):
    stored = np.int16((SEA - 15) / 5 * spread)
    write(tmp_path / "a.nc", stored, {"valid_range": np.int16([150, 400])} | PACKINGS["single"])
    assert_all_readers_refuse(tmp_path / "a.nc", "unpacked values")


@pytest.mark.parametrize(("dtype", "packing"), [("f4", {}), ("i2", {"scale_factor": 0.01})])
def test_a_true_range_may_cut_half_of_the_values(tmp_path, dtype, packing):
    stored = np.sort(100 * SEA).astype(dtype)  # so that whole chunks lie outside
    attrs = {"valid_range": np.array([0, 1500], dtype), "actual_range": stored[[0, -1]]}
    expected = write(tmp_path / "a.nc", stored, attrs | packing)
    assert 0.45 < np.isnan(expected).mean() < 0.55
    assert_all_readers_see(tmp_path / "a.nc", expected)


def test_flags_are_gaps_however_many_and_whoever_wrote_them(tmp_path):
    flagged = np.where(np.arange(400) < 380, 248 + np.arange(400) % 8, SEA).astype("f4")
    attrs = SEA_RANGE | {"actual_range": [0, 30]}
    xr.DataArray(flagged, dims="time", name="x", attrs=attrs).to_netcdf(tmp_path / "a.nc")
    assert_all_readers_see(tmp_path / "a.nc", np.where(flagged > 45, np.nan, flagged))


@pytest.mark.parametrize("reader", READERS)
def test_results_carry_no_range(tmp_path, reader):
    write(tmp_path / "a.nc", SEA, SEA_RANGE | {"valid_min": np.float32(-1.8)})
    embed = READERS[reader](tmp_path / "a.nc").embed
    ahead = embed.forecast(1, model="linear", tau=1, d=1).forecast
    for result in (embed.anomalies(), embed.delay_vectors(2, 1), embed.surrogates(1), ahead):
        assert not [key for key in (*result.attrs, *result.encoding) if key.startswith("valid_")]
