"""Means belong to the period that their bounds give, wherever in it they are stamped."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from tests.test_archive_layouts import days_of, means
from tests.time_axes import series_on
from xr_embed import open_archive
from xr_embed.fronts.cli.main import main
from xr_embed.mapping.time.axis import read_time_axis
from xr_embed.mapping.time.matching import match_rows

DOUBT = "may start or end their periods"


def written(folder, place, calendar="standard", freq="MS"):
    """The same 120 means from January 2000 on, stamped at this share of their periods."""
    starts = xr.date_range("2000", periods=121, freq=freq, calendar=calendar, use_cftime=True)
    edges = days_of(starts.values, calendar)
    stamps = edges[:-1] + place * np.diff(edges)
    return means(folder / f"{place}{calendar}.nc", edges, stamps, calendar)


def loaded(*arguments, **keywords):
    return xr.load_dataset(written(*arguments), **keywords).t


def assert_paired(one, two):
    for a, b in ((one, two), (two, one)):
        slots, rows = match_rows(read_time_axis(a, None, None), read_time_axis(b, None, None), 0)
        assert len(slots) == min(a.size, b.size)
        np.testing.assert_array_equal(a.values[slots], b.values[rows])


def assert_refused(one, two):
    for a, b in ((one, two), (two, one)):
        with pytest.raises(ValueError, match=f"{DOUBT}.*time bounds.*open_archive"):
            a.embed.cross_map(b, tau=1, d=1)


@pytest.mark.parametrize("calendar", ["standard", "noleap"])
@pytest.mark.parametrize("decode_coords", [True, "all"])
@pytest.mark.parametrize("place", [0, 1])
def test_any_part_of_a_record_pairs_by_the_bounds_in_its_file(
    tmp_path, calendar, decode_coords, place
):
    da = loaded(tmp_path, place, calendar, decode_coords=decode_coords)
    for other in (0, 0.5, 1):
        for part in (da, da.sel(time=slice("2003", "2008")) + 0, da[2:]):
            assert_paired(part, loaded(tmp_path, other))
            assert_paired(part, open_archive(written(tmp_path, other)))


def test_the_first_of_several_files_speaks_for_all(tmp_path):
    whole = xr.load_dataset(written(tmp_path, 1))
    for name, rows in (("a", slice(60)), ("b", slice(60, None))):
        whole.isel(time=rows).to_netcdf(tmp_path / f"part-{name}.nc")
    with xr.open_mfdataset(str(tmp_path / "part-*.nc")) as joined:
        assert_paired(joined.t[70:], loaded(tmp_path, 0.5))


def test_annual_means(tmp_path):
    assert_paired(*(loaded(tmp_path, place, "noleap", "YS") for place in (1, 0.5)))


def test_months_follow_the_bounds_and_labels_the_input(tmp_path):
    late, early = loaded(tmp_path, 1), loaded(tmp_path, 0)
    found, expected = (each.embed.anomalies(base=("2001", "2004")) for each in (late, early))
    np.testing.assert_array_equal(found, expected)
    assert found.time.equals(late.time)
    assert_paired(found, expected)
    np.testing.assert_array_equal(read_time_axis(late, None, None).season(), np.arange(120) % 12)
    for start in ("2007-01", late.time[84]):
        past = late.embed.hindcast(1, model="linear", tau=1, d=1, start=start)
        assert past.init[0] == late.time[84]
        np.testing.assert_array_equal(late.sel(time=past.valid_time[:-1]), past.observed[:-1])


@pytest.mark.parametrize("fate", ["gone", "damaged", "saved without them"])
def test_bounds_that_cannot_be_found_are_not_guessed(tmp_path, fate):
    path = written(tmp_path, 1)
    da, middles = xr.load_dataset(path).t, loaded(tmp_path, 0.5)
    assert_paired(da, middles)
    path.unlink()
    if fate == "damaged":
        path.write_text("something else")
    elif fate == "saved without them":
        da.to_netcdf(path)
    for part in (da, da.sel(time=slice("2003", "2008"))):
        assert_refused(part, middles)
        assert_paired(part, da)
    assert_refused(da, loaded(tmp_path, 0, "noleap"))


def test_stamps_that_name_no_bounds_are_starts_unless_they_copy_ends(tmp_path):
    late, early = loaded(tmp_path, 1), loaded(tmp_path, 0, "noleap")
    assert_paired(late, series_on(pd.date_range("2000", periods=120, freq="MS"), late.values))
    assert_paired(early.assign_coords(time=early.time.values), loaded(tmp_path, 0.5))
    assert_refused(late, late.assign_coords(time=late.time.values))


def test_the_shell_refuses_a_copy_that_lost_its_bounds(tmp_path, capsys):
    late, copy = written(tmp_path, 1), tmp_path / "copy.nc"
    xr.load_dataset(late).t.to_netcdf(copy)
    words = ["cross-map", late, "--other", "t", "--other-from", copy, "--tau", 1, "--d", 1]
    assert main([*map(str, words), "-q", "-o", str(tmp_path / "c.nc")]) != 0
    assert DOUBT in capsys.readouterr().err


def test_bounds_are_read_from_a_file_of_strings_that_is_left_open(tmp_path):
    stations = xr.load_dataset(written(tmp_path, 1)).assign(name=("station", ["Amos", "Oslo"]))
    stations.to_netcdf(tmp_path / "a.nc")
    script = """if True:
        import sys, xarray as xr, xr_embed
        from xr_embed.mapping.time.axis import read_time_axis
        ds = xr.open_dataset(sys.argv[1])
        assert read_time_axis(ds.t, None, None).edge == "end"
        xr_embed.open_archive(sys.argv[1]).compute(), xr.open_dataset(sys.argv[1]).load()
    """
    subprocess.run([sys.executable, "-c", script, tmp_path / "a.nc"], check=True)


@pytest.mark.parametrize("calendar", ["standard", "noleap"])
def test_daily_means_stamped_at_either_midnight_pair(tmp_path, calendar):
    late, early = (open_archive(written(tmp_path, place, calendar, "D")) for place in (1, 0))
    assert_paired(late, early[5:])


def test_hours_pair_by_stamp_alone():
    hours = pd.date_range("2020", periods=99, freq="6h")
    with pytest.raises(ValueError, match="shares no stamp"):
        assert_paired(series_on(hours), series_on(hours + pd.Timedelta("3h")))
