"""One reading of the dates that users write, and one search for the dates of a dimension."""

from datetime import date, datetime

import cftime
import numpy as np
import pandas as pd
import pytest
import xarray as xr

from tests.time_axes import cf_range, series_on
from xr_embed.mapping.time.axis import read_time_axis
from xr_embed.mapping.time.dimension import time_coordinate
from xr_embed.mapping.time.stamps import read_stamps

HOURS = pd.date_range("2009-11-01", "2011-02-01", freq="6h")
AXES = {
    "datetime64": HOURS,
    "nanoseconds": HOURS.as_unit("ns"),
    "zoned": HOURS.tz_localize("Australia/Sydney"),
    "cftime": cf_range(len(HOURS), "6h", "noleap", "2009-11-01"),
    "text": HOURS.astype(str),
    "integers": HOURS.strftime("%Y%m%d%H").astype(int),
}
DAYS = pd.date_range("2000", periods=150).delete(slice(40, 90))


def stamps_of(labels):
    return read_stamps(series_on(labels).time)


@pytest.mark.parametrize("kind", AXES)
@pytest.mark.parametrize(
    ("labels", "period"),
    [
        (["2010", 2010, 2010.0, np.int16(2010), pd.Period("2010")], "2010"),
        (["201001", 201001, "2010-01", "2010-1", "Jan 2010", pd.Period("2010-01")], "2010-01"),
        (["20100115", 20100115, 2010015, "2010/01/15", date(2010, 1, 15)], "2010-01-15"),
        (["2010011506", "2010-01-15T06", "2010-01-15_06:00:00", "20100115T0600"], "2010-01-15 06"),
        ([datetime(2010, 1, 15), cftime.Datetime360Day(2010, 1, 15)], "2010-01-15 00"),
        (["2010Q2"], "2010-04 to 2010-06"),
    ],
)
def test_a_label_is_the_whole_period_that_it_names(kind, labels, period):
    rows = pd.Series(np.arange(len(HOURS)), HOURS)
    ends = period.split(" to ")
    expected = rows[ends[0] : ends[-1]].to_numpy()
    stamps, backwards = stamps_of(AXES[kind]), stamps_of(AXES[kind][::-1])
    axis = read_time_axis(series_on(AXES[kind]), None, None)
    for label in labels:
        np.testing.assert_array_equal(stamps.between("sel", label, label), expected)
        np.testing.assert_array_equal(stamps.between("sel", None, label), rows[: ends[-1]])
        found = backwards.between("sel", label, None)
        np.testing.assert_array_equal(found, np.arange(len(HOURS) - expected[0]))
        assert axis.slot_at("start", label) == expected[0]


@pytest.mark.parametrize("kind", ["datetime64", "zoned", "cftime"])
@pytest.mark.parametrize(
    "label",
    ["NaT", pd.NaT, np.nan, "", "now", "May", "201013", "2010-02-30", 2010.5, "20101", True, [1]],
)
def test_nonsense_is_no_label(kind, label):
    with pytest.raises(ValueError, match=r"sel=.* is not a label of 'time'; give one like 2009"):
        stamps_of(AXES[kind]).between("sel", None, label)


def test_ranges_beyond_the_record():
    for kind in ("nanoseconds", "zoned"):
        assert len(stamps_of(AXES[kind]).between("sel", "1000", "9000")) == len(HOURS)
    with pytest.raises(ValueError, match="'2020' selects no time; the record holds 2009-11-01 to"):
        stamps_of(HOURS[::-1].insert(0, pd.NaT)).between("sel", "2020", "2020")


def test_labels_with_an_offset_and_in_other_calendars():
    zoned = stamps_of(AXES["zoned"])
    for label in ("2009-10-31T19:00Z", "2009-11-01 00:30+05:30", np.datetime64("2009-10-31T19")):
        assert zoned.between("sel", label, label).tolist() == [1]
    model = stamps_of(cf_range(99, "D", "360_day", "0001-01-01"))
    for label in ("0001-02-30", "00010230"):
        assert model.between("sel", label, label).tolist() == [59]


def test_start_and_base_read_six_digits_as_year_and_month():
    months = pd.date_range("2000", periods=160, freq="MS")
    da = series_on(months, np.random.default_rng(0).normal(size=160))
    assert da.embed.anomalies(base=("200101", "201012")).base == "2001-01-01 to 2010-12-01"
    assert read_time_axis(da, None, None).slot_at("start", "201001") == 120


@pytest.mark.parametrize("lazy", [False, True])
@pytest.mark.parametrize(
    "own", [None, np.arange(100), np.arange(1.0, 101), np.zeros(100), np.repeat(DAYS[:1], 100)]
)
@pytest.mark.parametrize(
    "dates",
    [
        ("obs", DAYS),
        ("obs", DAYS.strftime("%Y-%m-%d_%H:%M:%S").to_numpy("S19")),
        ("obs", cf_range(150, "D", "360_day").delete(slice(40, 90))),
        ("obs", DAYS.strftime("%Y%m%d.5").astype(float), {"units": "day as %Y%m%d.%f"}),
    ],
)
def test_dates_beside_a_counter_show_the_hole(dates, own, lazy):
    coords = {"when": dates, "run": ("obs", np.repeat(DAYS[:1], 100))}
    da = xr.DataArray(np.zeros((2, 100)), coords, ("site", "obs"))
    da = da if own is None else da.assign_coords(obs=own)
    axis = read_time_axis(da.chunk() if lazy else da, None, None)
    assert axis.attrs == {"time_step": "1D", "absent_samples": 50}


def test_which_of_several_coordinates_dates_the_rows():
    da = xr.DataArray(np.zeros(100), {"a": ("obs", DAYS), "b": ("obs", DAYS[::-1])}, "obs")
    with pytest.raises(ValueError, match="'a' and 'b' all date 'obs'"):
        time_coordinate(da, "obs")
    assert read_time_axis(da, None, "index").size == 100
    assert time_coordinate(da.rename(b="time"), "obs").name == "time"
    for own in (DAYS, np.arange(100) / 4, ("obs", np.arange(100), {"units": "hours"})):
        assert time_coordinate(da.assign_coords(obs=own), "obs").name == "obs"


@pytest.mark.parametrize(
    ("calendar", "start"), [("standard", "2000-02-20"), ("360_day", "0001-02-20")]
)
def test_days_with_a_fraction_are_dates(calendar, start):
    dates = xr.date_range(start, periods=99, freq="8h", calendar=calendar)
    codes = [10_000 * t.year + 100 * t.month + t.day + t.hour / 24 for t in dates]
    time = ("time", codes, {"units": "day as %Y%m%d.%f", "calendar": calendar})
    axis = read_time_axis(xr.DataArray(np.zeros(99), {"time": time}, "time"), None, None)
    np.testing.assert_array_equal(axis.stamps(np.arange(axis.size)), dates)


def test_hour_24_is_the_next_midnight():
    axis = read_time_axis(series_on([2000123123, 2000123124, 2001010101]), None, None)
    np.testing.assert_array_equal(
        axis.stamps(np.arange(3)), pd.date_range("2000-12-31 23:00", periods=3, freq="h")
    )
