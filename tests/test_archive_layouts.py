"""Files as models and data centres write them: bounds, unnamed dates, groups and stations."""

import os
import subprocess
import sys
from pathlib import Path

import netCDF4
import numpy as np
import pandas as pd
import pytest
import xarray as xr

from tests.test_archives import record, save, thirds
from xr_embed import open_archive
from xr_embed.fronts.archives.variables import list_variables
from xr_embed.fronts.cli.main import main

NAMES = np.array(["Amos", "Oslo", "Lima"])
NOISE = np.random.default_rng(0).normal(size=(120, 3))


def means(path, edges, stamps, calendar="standard", **attrs):
    days = {"units": "days since 2000-01-01", "calendar": calendar, "bounds": "time_bnds"}
    variables = {
        "t": ("time", NOISE[: len(stamps), 0], attrs),
        "time_bnds": (("time", "nv"), np.transpose([edges[:-1], edges[1:]])),
    }
    xr.Dataset(variables, {"time": ("time", stamps, days)}).to_netcdf(path)
    return path


def days_of(time, calendar="standard"):
    return xr.coding.times.encode_cf_datetime(time, "days since 2000-01-01", calendar, "f8")[0]


@pytest.mark.parametrize("calendar", ["standard", "noleap"])
@pytest.mark.parametrize("freq", ["D", "MS", "YS"])
def test_bounds_decide_the_period(tmp_path, freq, calendar):
    starts = xr.date_range("2000-01-01", periods=41, freq=freq, calendar=calendar, use_cftime=True)
    edges = days_of(starts.values, calendar).astype("i4")
    means(tmp_path / "a.nc", edges[:21], edges[1:21], calendar)
    means(tmp_path / "b.nc", edges[20:], edges[21:], calendar)
    found = open_archive(tmp_path / "*.nc")
    expected = edges[:-1] if freq == "D" else (edges[1:] + edges[:-1]) / 2
    np.testing.assert_array_equal(days_of(found.time.values, calendar), expected)


def test_means_stamped_at_the_end_pair_with_those_stamped_inside(tmp_path):
    edges = days_of(pd.date_range("2000-01-01", periods=121, freq="MS").values)
    late, middle = means(tmp_path / "a.nc", edges, edges[1:]), tmp_path / "b.nc"
    means(middle, edges, edges[:-1] + 14)
    words = ["cross-map", late, "--other", "t", "--other-from", middle, "--tau", 1, "--d", 1]
    assert main([*map(str, words), "-q", "-o", str(tmp_path / "c.nc")]) == 0
    assert xr.load_dataset(tmp_path / "c.nc")["corr"].max() > 0.99
    np.testing.assert_array_equal(open_archive(late, sel={"time": "2000-01"}), NOISE[:1, 0])


@pytest.mark.parametrize(
    ("step", "lateness", "attrs"),
    [(30, 0, {}), (30, 10, {}), (0.25, 0.25, {}), (30, 30, {"cell_methods": "time: point"})],
    ids=["start", "inside", "hours", "instants"],
)
def test_other_stamps_stay(tmp_path, step, lateness, attrs):
    edges = step * np.arange(9.0)
    found = open_archive(means(tmp_path / "a.nc", edges, edges[:-1] + lateness, **attrs))
    np.testing.assert_array_equal(days_of(found.time.values), edges[:-1] + lateness)


def test_files_of_one_mean_each_whose_bounds_no_attribute_names(tmp_path):
    ds = xr.load_dataset(means(tmp_path / "all", [0, 31, 60], [31, 60]), decode_times=False)
    del ds.time.attrs["bounds"]
    for row in range(2):
        ds.isel(time=row).expand_dims(x=2).assign(time_bnds=ds.time_bnds[row]).to_netcdf(
            tmp_path / f"{row}.nc"
        )
    np.testing.assert_array_equal(
        days_of(open_archive(tmp_path / "*.nc").time.values), [15.5, 45.5]
    )


def test_a_first_record_without_length(tmp_path):
    found = open_archive(means(tmp_path / "a.nc", [0, 0, 1, 2, 3], [0, 1, 2, 3]))
    np.testing.assert_array_equal(days_of(found.time.values), [-1, 0, 1, 2])


def wrf(values, dates):
    stamps = np.array(dates.strftime("%Y-%m-%d_%H:%M:%S"), "S19")
    return xr.Dataset({"Times": ("Time", stamps), "t": (("Time", "x"), values)})


def wrf_with_minutes(values, dates):
    return wrf(values, dates).assign_coords(XTIME=("Time", dates))


def observations(values, dates):
    return xr.Dataset({"time": ("obs", dates), "t": (("obs", "x"), values)})


def nemo(values, dates):
    coords = {
        "time_counter": ("time_counter", np.zeros(len(dates)), {"axis": "T"}),
        "time_centered": ("time_counter", dates, {"standard_name": "time"}),
        "time_instant": ("time_counter", dates + pd.Timedelta("12h"), {"standard_name": "time"}),
    }
    ds = xr.Dataset({"t": (("time_counter", "x"), values)}, coords)
    ds.t.encoding["coordinates"] = "time_centered"
    return ds


@pytest.mark.parametrize("layout", [wrf, wrf_with_minutes, observations, nemo])
@pytest.mark.parametrize("edges", [[0, 120], [0, 1, 70, 120]], ids=["one file", "three files"])
def test_dates_beside_the_dimension(tmp_path, layout, edges):
    dates = pd.date_range("2000-01-01", periods=170).delete(slice(60, 110))
    for number, rows in enumerate(map(slice, edges, edges[1:])):
        layout(NOISE[rows], dates[rows]).to_netcdf(tmp_path / f"in{9 - number}.nc")
    plain = xr.DataArray(NOISE, {"time": dates}, ("time", "x"))
    found = open_archive(tmp_path / "in*.nc")
    np.testing.assert_array_equal(found.embed.acf(5), plain.embed.acf(5))
    for name in ("time", found.dims[0]):
        february = open_archive(tmp_path / "in*.nc", sel={name: "2000-02"})
        np.testing.assert_array_equal(february, NOISE[31:60])
    assert main(["anomalies", str(tmp_path / "in*.nc"), "-o", str(tmp_path / "out.nc"), "-q"]) == 0


@pytest.mark.parametrize("calendar", ["standard", "noleap"])
@pytest.mark.filterwarnings("ignore:left out 1 row")
def test_a_record_of_which_not_even_the_stamp_was_written(tmp_path, calendar):
    for first in (0, 60):
        with netCDF4.Dataset(tmp_path / f"{first}.nc", "w") as file:
            file.createDimension("time", 60)
            time, t = (file.createVariable(name, "f8", "time") for name in ("time", "t"))
            time.setncatts({"units": "days since 2000-01-01", "calendar": calendar})
            for row in set(range(first, first + 60)) - {20}:
                time[row - first], t[row - first] = row, NOISE[row, 0]
    expected = xr.DataArray(np.where(np.arange(120) == 20, np.nan, NOISE[:, 0])).embed.acf(3)
    np.testing.assert_array_equal(open_archive(tmp_path / "*.nc").embed.acf(3), expected)


@pytest.mark.parametrize("renamed", [0, 2])
def test_a_product_whose_time_and_precision_changed(tmp_path, renamed):
    da = record().assign_coords(lat=np.arange(6) / 10).drop_vars("area")
    parts = thirds(da)
    parts[1] = parts[1].assign_coords(lat=da.lat + 5e-6)
    parts[renamed] = parts[renamed].rename(time="valid_time")
    xr.testing.assert_identical(open_archive(save(tmp_path, parts)).compute(), da)


def stations(rows, order, **labels):
    dates = pd.date_range("2000-01-01", periods=120)
    variables = {name: ("station", np.array(each)) for name, each in labels.items()}
    ds = xr.Dataset({"t": (("time", "station"), NOISE), **variables}, {"time": dates})
    return ds.isel(time=rows, station=order)


@pytest.mark.parametrize("declared", [False, True])
@pytest.mark.parametrize(
    "labels",
    [{"name": NAMES}, {"name": NAMES.astype("S")}, {"id": [7, 3, 5]}, {"lat": [1.5, 9, -4]}],
)
def test_stations_in_another_order(tmp_path, labels, declared):
    for name, rows, order in [("a", slice(60), [0, 1, 2]), ("b", slice(60, None), [2, 0, 1])]:
        part = stations(rows, order, **labels)
        part.set_coords(list(labels) * declared).to_netcdf(tmp_path / f"{name}.nc")
    np.testing.assert_array_equal(open_archive(tmp_path / "*.nc"), NOISE)
    sel = {name: each[1] for name, each in labels.items()}
    np.testing.assert_array_equal(open_archive(tmp_path / "*.nc", sel=sel), NOISE[:, 1])


def test_a_station_that_moved_keeps_its_series(tmp_path):
    stations(slice(60), [0, 1, 2], name=NAMES, lat=[1, 2, 3]).to_netcdf(tmp_path / "a.nc")
    stations(slice(60, None), [2, 0, 1], name=NAMES, lat=[1, 2, 4]).to_netcdf(tmp_path / "b.nc")
    with pytest.warns(UserWarning, match="differ between files: lat"):
        np.testing.assert_array_equal(open_archive(tmp_path / "*.nc"), NOISE)


@pytest.mark.parametrize(("ours", "theirs"), [([0, 1], [0, 2]), (0, 1)])
def test_other_stations_are_not_spliced(tmp_path, ours, theirs):
    for name, rows, order in [("a", slice(60), ours), ("b", slice(60, None), theirs)]:
        part = stations(rows, order, station_name=NAMES).set_coords("station_name")
        part.to_netcdf(tmp_path / f"{name}.nc")
    with pytest.raises(ValueError, match=r"a\.nc and .*b\.nc .*'station_name'"):
        open_archive(tmp_path / "*.nc")


@pytest.mark.parametrize(
    "layout",
    [
        ("station", [60, 60], {"sample_dimension": "obs"}),
        ("obs", np.arange(120) % 2, {"instance_dimension": "station"}),
    ],
)
def test_a_ragged_array_is_refused_by_name(tmp_path, layout):
    ds = observations(NOISE, pd.date_range("2000", periods=120)).isel(x=0)
    ds.assign(rows=layout, name=("station", NAMES[:2])).to_netcdf(tmp_path / "a.nc")
    with pytest.raises(ValueError, match="CF ragged array"):
        open_archive(tmp_path / "a.nc", "t")


@pytest.mark.parametrize("mapping", ["Lambert Conformal Conic", "crs: lat lon", "absent", 3])
def test_links_between_variables_hide_none(tmp_path, mapping):
    ds = record().to_dataset().assign(PS=record() * 2, crs=0)
    ds["t"] = ds.t.expand_dims(lev=2).assign_attrs(grid_mapping=mapping)
    ds["lev"] = "lev", [0.5, 1], {"formula_terms": "a: hyam b: hybm p0: P0 ps: PS"}
    ds.to_netcdf(tmp_path / "a.nc")
    np.testing.assert_array_equal(open_archive(tmp_path / "a.nc", "PS"), ds.PS)
    np.testing.assert_array_equal(open_archive(tmp_path / "a.nc"), ds.t)
    assert list_variables(tmp_path / "a.nc") == ["t", "PS"]


@pytest.mark.parametrize("suffix", ["nc", "zarr"])
def test_groups_inherit_their_coordinates(tmp_path, suffix):
    da = record().drop_vars(["area", "height"])
    for number, part in enumerate(thirds(da)):
        tree = xr.DataTree.from_dict(
            {"/": part.coords.to_dataset(), "model/air": part.to_dataset()}
        )
        path = tmp_path / f"{number}.{suffix}"
        tree.to_netcdf(path) if suffix == "nc" else tree.to_zarr(path, consolidated=False)
    for var in ("model/air/t", "/model/air/t", None):
        xr.testing.assert_identical(open_archive(tmp_path / f"*.{suffix}", var).compute(), da)
    for var in ("t", "sea/t"):
        with pytest.raises(ValueError, match=r"give one of: model/air/t$"):
            open_archive(path, var)


def test_a_long_list_of_variables_is_cut_short(tmp_path):
    xr.Dataset({f"v{i}": ("time", [1, 2]) for i in range(345)}).to_netcdf(tmp_path / "a.nc")
    with pytest.raises(ValueError, match=r"v9 and 335 more$"):
        open_archive(tmp_path / "a.nc")


def test_a_file_of_strings_that_is_open_elsewhere(tmp_path):
    stations(slice(None), [0, 1, 2], station=NAMES).to_netcdf(tmp_path / "a.nc")
    ds = stations(slice(None), [0, 1, 2], name=NAMES)
    ds.to_netcdf(tmp_path / "b.nc")
    script = """
import sys, xarray, xr_embed
for path in sys.argv[1:]:
    left_open = xarray.open_dataset(path)
    for _ in range(3):
        assert (xr_embed.open_archive(path).values == left_open.t.values).all()
    xarray.open_dataset(path)
"""
    command = [sys.executable, "-c", script, tmp_path / "a.nc", tmp_path / "b.nc"]
    subprocess.run(command, cwd=Path(__file__).parents[1], check=True)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow only Unicode names")
@pytest.mark.parametrize("kind", ["NETCDF4", "NETCDF3_CLASSIC"])
def test_a_file_name_in_latin_1(tmp_path, kind):
    da = record(2).assign_attrs(comment="longer than the values " * 300)
    [path] = save(tmp_path, [da], format=kind)
    path = path.rename(tmp_path / os.fsdecode("Zürich.nc".encode("latin-1")))
    xr.testing.assert_identical(open_archive(path).compute(), da)
    path.write_text("<html>")
    with pytest.raises(ValueError, match="neither netCDF nor Zarr"):
        open_archive(path)


def test_latin_1_inside_a_file(tmp_path):
    da = record().assign_attrs(long_name="Temp@rature").rename("d@bit")
    da.to_netcdf(path := tmp_path / "a.nc", format="NETCDF3_CLASSIC")
    path.write_bytes(path.read_bytes().replace(b"Temp@", b"Temp\xe9"))
    np.testing.assert_array_equal(open_archive(path), da)
    path.write_bytes(path.read_bytes().replace(b"d@bit", b"d\xe9bit"))
    with pytest.raises(ValueError, match=r"a\.nc holds text that is not UTF-8, 'd\\xe9bit'"):
        open_archive(path)
