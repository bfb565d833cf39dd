"""`sel=` and `--sel`: longitudes, exact labels, dates and the names of stations."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from xr_embed import open_archive
from xr_embed.fronts.cli.main import main

EAST, BOTH = np.arange(0, 360, 30), np.arange(-180, 180, 30)
ATLANTIC, PACIFIC = np.arange(-80, 21, 20), np.arange(100, 301, 50)
MONTHS = pd.date_range("2000-01-01", periods=144, freq="MS")


def saved(folder, dim, labels, **more):
    """Each cell holds its own position."""
    values = np.tile(np.arange(len(labels), dtype="f4"), (4, 1))
    coords = {dim: labels, **{name: (dim, each) for name, each in more.items()}}
    xr.DataArray(values, coords, ("time", dim), "t").to_netcdf(folder / "a.nc")
    return folder / "a.nc"


@pytest.mark.parametrize(
    ("grid", "text", "expected"),
    [
        (EAST, "320:40", [330, 0, 30]),
        (EAST, "-60:10", [300, 330, 0]),
        (EAST, "-90:-30", [270, 300, 330]),
        (EAST, "30:90", [30, 60, 90]),
        (EAST, "300:360", [300, 330, 0]),
        (EAST, "0:360", EAST),
        (EAST, "360:0", EAST),
        (EAST, "-180:180", BOTH % 360),
        (EAST, "-60:", [300, 330]),
        (EAST, ":60", [0, 30, 60]),
        (EAST, "-60", 300),
        (EAST, "360", 0),
        (EAST, "-60,30", [30, 300]),
        (EAST[::-1], "30:90", [90, 60, 30]),
        (EAST[::-1], "320:40", [330, 0, 30]),
        (np.arange(0, 361, 90), "0:360", [0, 90, 180, 270, 360]),
        (np.arange(0, 361, 90), "270:360", [270, 360]),
        (np.arange(0, 361, 90), "-90:90", [270, 0, 90]),
        (BOTH, "150:-150", [150, -180, -150]),
        (BOTH, "150:210", [150, -180, -150]),
        (BOTH, "350:40", [0, 30]),
        (BOTH, "0:360", (EAST + 180) % 360 - 180),
        (BOTH, "300", -60),
        (ATLANTIC, "0:-60", [-60, -40, -20, 0]),
        (ATLANTIC, "40:-30", [-20, 0, 20]),
        (ATLANTIC, "330:10", [-20, 0]),
        (PACIFIC, "100:-60", PACIFIC),
        (PACIFIC, "150:-110", [150, 200, 250]),
        (PACIFIC, "250:150", [150, 200, 250]),
        (np.float32([0.1, 120.1, 240.1, 359.9]), "-0.1:0.1", np.float32([359.9, 0.1])),
        (np.float32([0.1, 120.1, 240.1, 359.9]), "-0.1", np.float32(359.9)),
    ],
)
def test_longitudes_run_eastward(tmp_path, grid, text, expected):
    found = open_archive(saved(tmp_path, "lon", grid), sel={"lon": text})
    np.testing.assert_array_equal(found.lon, expected)
    assert found.lon.shape == np.shape(expected)
    np.testing.assert_array_equal(grid[found[0].astype(int)], expected)


@pytest.mark.parametrize("dtype", ["i4", "i8", "f4", "f8"])
def test_whole_numbers_match_exactly(tmp_path, dtype):
    path = saved(tmp_path, "id", np.array([6335020, 6335021, 6335022, 6335100, 7e6], dtype))
    for label in (6335021, "6335021", 6335021.0):
        assert open_archive(path, sel={"id": label})[0].values.tolist() == 1
    with pytest.raises(ValueError, match="no label 6335101"):
        open_archive(path, sel={"id": 6335101})


def test_ids_beyond_the_precision_of_floats(tmp_path):
    path = saved(tmp_path, "id", 2**60 + np.arange(3))
    assert open_archive(path, sel={"id": str(2**60 + 1)})[0].values.tolist() == 1


@pytest.mark.parametrize("fraction", [0, 0.25])
def test_a_range_of_epoch_seconds(tmp_path, fraction):
    seconds = 1.7e9 + fraction + 10 * np.arange(300)
    xr.DataArray(np.zeros(300), {"time": seconds}, name="t").to_netcdf(tmp_path / "a.nc")
    found = open_archive(tmp_path / "a.nc", sel={"time": f"{seconds[100]}:{seconds[200] - 1}"})
    np.testing.assert_array_equal(found.time, seconds[100:200])


def test_single_precision_labels_in_a_double_precision_file(tmp_path):
    path = saved(tmp_path, "lat", np.float32([52.35, 52.6, 52.85]).astype(float))
    assert open_archive(path, sel={"lat": "52.35:52.6"}).sizes["lat"] == 2
    assert open_archive(path, sel={"lat": 52.85})[0] == 2


@pytest.mark.parametrize(
    "time",
    [
        MONTHS,
        MONTHS[::-1],
        xr.date_range("2000-01-01", periods=144, freq="MS", calendar="noleap", use_cftime=True),
        100 * MONTHS.year + MONTHS.month,
    ],
    ids=["dates", "newest first", "no leap", "codes"],
)
@pytest.mark.parametrize("text", ["200101:201012", "2001:2010", "2001-01-01:2010-12"])
def test_dates_are_read_as_everywhere_else(tmp_path, time, text):
    months = np.argsort(np.argsort(time))
    xr.DataArray(months, {"time": time}, name="t").to_netcdf(tmp_path / "a.nc")
    found = open_archive(tmp_path / "a.nc", sel={"time": text})
    np.testing.assert_array_equal(np.sort(found), np.arange(12, 132))


@pytest.mark.parametrize("text", [":NaT", "NaT", "nan:", ",", "a:b:c"])
def test_what_is_no_date(tmp_path, text):
    xr.DataArray(np.zeros(144), {"time": MONTHS}, name="t").to_netcdf(tmp_path / "a.nc")
    with pytest.raises(ValueError, match="'time'"):
        open_archive(tmp_path / "a.nc", sel={"time": text})


@pytest.mark.parametrize("encoding", [None, "utf-8", "latin-1"])
@pytest.mark.parametrize(
    ("sel", "expected"),
    [
        ({"station_name": "Amos"}, 1),
        ({"station": "Zürich"}, 0),
        ({"station": 12}, 2),
        ({"station_name": "Zürich,Oslo"}, [0, 2]),
        ({"lon": "270:9"}, [0, 1]),
        ({"lon": "0:20", "lat": "50:"}, [2]),
    ],
)
def test_stations_by_any_coordinate(tmp_path, encoding, sel, expected):
    names = ["Zürich", "Amos", "Oslo"]
    names = [each.encode(encoding).ljust(8) for each in names] if encoding else names
    places = {"lat": [47.4, 48.6, 59.9], "lon": [8.5, -78.1, 10.8]}
    path = saved(tmp_path, "station", [10, 11, 12], station_name=names, **places)
    assert open_archive(path, sel=sel)[0].values.tolist() == expected


def test_the_command_takes_the_delay_of_the_station_that_it_selects(tmp_path):
    values = np.random.default_rng(0).normal(size=(144, 3))
    names = {"name": ("station", ["Zürich", "Amos", "Oslo"])}
    da = xr.DataArray(values, {"time": MONTHS, **names}, ("time", "station"), "t")
    da.to_netcdf(tmp_path / "a.nc")
    xr.DataArray([1, 2, 3], names, "station", "tau")[[2, 0, 1]].to_netcdf(tmp_path / "tau.nc")
    words = ["fnn", tmp_path / "a.nc", "-o", tmp_path / "b.nc", "--tau", tmp_path / "tau.nc"]
    assert main([*map(str, words), "--sel", "name=Amos", "-q"]) == 0
    np.testing.assert_array_equal(xr.load_dataset(tmp_path / "b.nc").fnn, da[:, 1].embed.fnn(2))


def test_the_command_crosses_the_seam(tmp_path):
    values = np.random.default_rng(0).normal(size=(144, 12))
    da = xr.DataArray(values, {"time": MONTHS, "lon": EAST}, name="t")
    da.to_netcdf(tmp_path / "a.nc")
    words = ["--sel", "lon=320:10", "--sel", "time=200101:201012", "-q"]
    assert main(["acf", str(tmp_path / "a.nc"), "-o", str(tmp_path / "b.nc"), *words]) == 0
    expected = da[12:132, [11, 0]].embed.acf()
    np.testing.assert_array_equal(
        xr.load_dataset(tmp_path / "b.nc").acf, expected.transpose("lag", "lon")
    )
