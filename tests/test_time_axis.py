"""Reading time axes. What the methods then make of them is in test_awkward_input.py."""

from datetime import date, timedelta

import cftime
import dask.array
import numpy as np
import pandas as pd
import pytest
import xarray as xr

from tests.time_axes import EVEN_AXES, cf_range, series_on
from xr_embed.mapping.time.axis import read_time_axis
from xr_embed.mapping.time.dimension import find_time_dim

DAYS = pd.date_range("2000-01-01", periods=60)
MONTHS = pd.date_range("2000-01-01", periods=60, freq="MS")
even_axes = pytest.mark.parametrize("kind", EVEN_AXES)


def axis_of(stamps, step=None):
    return read_time_axis(series_on(stamps), None, step)


def all_stamps(axis, extra=0):
    return axis.stamps(np.arange(axis.size + extra))


def assert_same_stamps(actual, expected):
    if expected.dtype.kind == "f":
        np.testing.assert_allclose(actual, expected, rtol=3e-7)
    else:
        np.testing.assert_array_equal(actual, expected)


@even_axes
def test_even_axes_have_no_gaps_in_either_direction(kind):
    make, step = EVEN_AXES[kind]
    for rows in (slice(None), slice(None, None, -1)):
        axis = axis_of(make(150)[rows])
        assert axis.rows == rows
        np.testing.assert_array_equal(axis.slots, np.arange(150))
        assert axis.attrs["time_step"].startswith(step)
        assert axis.attrs["absent_samples"] == 0


@even_axes
def test_absent_stamps_are_gaps(kind):
    kept = np.r_[0:20, 26:70, 110:150]
    axis = axis_of(EVEN_AXES[kind][0](150)[kept])
    np.testing.assert_array_equal(axis.slots, kept)
    assert axis.attrs["absent_samples"] == 46


@pytest.mark.parametrize("kind", [kind for kind in EVEN_AXES if not kind.startswith("rough")])
def test_made_up_stamps_are_the_ones_left_out_and_can_be_saved(kind, tmp_path):
    stamps = EVEN_AXES[kind][0](200)
    made_up = all_stamps(axis_of(stamps[np.r_[0:20, 26:80]]), extra=120)
    assert_same_stamps(made_up, all_stamps(axis_of(stamps)))
    grid = xr.Dataset(coords={"valid_time": (("a", "b"), made_up.reshape(20, 10))})
    grid.to_netcdf(tmp_path / "stamps.nc")


@even_axes
def test_each_stamp_finds_its_own_slot(kind):
    stamps = EVEN_AXES[kind][0](50)
    axis = axis_of(stamps)
    for slot in (0, 17, 49):
        assert axis.slot_at("start", stamps[slot]) == slot
        assert axis.slot_at("start", series_on(stamps).time[slot]) == slot


@pytest.mark.parametrize("kind", ["month start", "daily", "noleap monthly", "floats", "ISO days"])
@pytest.mark.parametrize("length", [0, 1, 2])
def test_tiny_axes(kind, length):
    axis = axis_of(EVEN_AXES[kind][0](5)[:length])
    assert axis.size == length
    assert all_stamps(axis, extra=2).shape == (length + 2,)
    assert axis.season() is None or len(axis.season()) == length


@pytest.mark.parametrize("months", [(12, 1, 2), (6, 7, 8), (2, 3), (1, 2)])
@pytest.mark.parametrize("kind", ["month start", "mid-month", "noleap monthly", "daily"])
def test_a_selected_season_keeps_its_places(kind, months):
    whole = series_on(EVEN_AXES[kind][0](1200))
    kept = np.flatnonzero(whole.time.dt.month.isin(months))
    np.testing.assert_array_equal(axis_of(whole.time[kept].values).slots, kept - kept[0])


@pytest.mark.parametrize("seed", range(20))
def test_jitter_does_not_add_up(seed):
    rng = np.random.default_rng(seed)
    steps = rng.choice([1, 1, 1, 2, 5], 400)
    seconds = np.cumsum(600 * steps + rng.uniform(-60, 60, 400)).round()
    axis = axis_of(DAYS[0] + pd.to_timedelta(seconds, "s"))
    np.testing.assert_array_equal(np.diff(axis.slots), steps[1:])
    assert axis.attrs["time_step"] == "10min"


def test_holidays_are_steps_and_five_absent_weekdays_a_gap():
    weekdays = pd.bdate_range("2001-01-01", periods=60)
    assert axis_of(weekdays.delete([3, 10, 11, 12, 13])).size == 55
    assert axis_of(weekdays.delete([10, 11, 12, 13, 14])).size == 60
    assert axis_of(weekdays, "1D").size == 82
    assert axis_of(weekdays[:5]).attrs["time_step"] == "1D"


def test_a_hair_either_side_of_the_month_boundary():
    stamps = MONTHS - (np.arange(60) % 7 == 3).astype("m8[h]")
    np.testing.assert_array_equal(axis_of(stamps).season(), np.arange(60) % 12)


@pytest.mark.parametrize(
    ("stamps", "message"),
    [
        (DAYS.insert(5, DAYS[4]), "duplicate stamp 2000-01-05.*drop_duplicates"),
        (DAYS.append(DAYS[50:]), "duplicate stamp 2000-02-20"),
        (DAYS[[0, 1, 3, 2, 4]], "2000-01-03 follows 2000-01-04.*sortby"),
        (DAYS[:20].insert(5, DAYS[4] + timedelta(hours=12)), "2000-01-05T12.*step="),
        (MONTHS.insert(5, MONTHS[4] + timedelta(days=12)), "2000-05-13.*step="),
        (np.cumsum(np.random.default_rng(0).exponential(size=99)), "unevenly.*step="),
        (DAYS.insert(0, pd.Timestamp("1900-01-01")), "stamp 1900-01-01 .*100-fold"),
        (DAYS.as_unit("ns").insert(0, pd.Timestamp("1680-01-01")), "stamp 1680-01-01 "),
        (np.r_[0:50, 9.97e36], r"stamp 9.97e\+36"),
        (DAYS.strftime("%d/%m/%Y"), "not ISO dates.*01/01/2000.*to_datetime"),
        (list("abc"), "not ISO dates"),
        ([True, False], "neither dates nor numbers"),
        ([20000229, 20000230, 20000301], "20000230 is not one"),
        ([20000131.5, 20000201.5], "spell dates"),
        ([100 * y + w for y in (2001, 2002) for w in range(1, 53)], "200152 to 200201"),
        ([100 * y + m for y in (1, 2, 3) for m in range(1, 13)], "112 to 201"),
        ([100 * y + p for y in (2001, 2002) for p in range(1, 74)], "year and pentad"),
        ([y + p / 100 for y in (2001, 2002) for p in range(1, 74)], "year and pentad"),
        ([100 * y + p for y in (2001, 2002) for p in range(1, 37)], "year and dekad"),
        (pd.date_range("1996", "1999").strftime("%y%j").astype(int), "96366 to 97001.*YYDDD"),
        (pd.bdate_range("1992", "1999").strftime("%y%j").astype(int), "YYDDD"),
        (pd.date_range("1996", "1999").strftime("%y%m%d").astype(int), "month and day"),
        (pd.date_range("1996", "1997", freq="h").strftime("%y%m%d%H").astype(int), "day and hour"),
        ([10 * y + q for y in (2001, 2002) for q in range(1, 5)], "20014 to 20021"),
        ([y + m / 100 for y in (2001, 2002) for m in range(1, 13)], "2001.12 to 2002.01"),
    ],
)
def test_axes_that_are_refused_can_be_taken_as_they_stand(stamps, message):
    with pytest.raises(ValueError, match=message):
        axis_of(stamps)
    axis = axis_of(stamps, "index")
    assert (axis.rows, axis.size, axis.step_length()) == (slice(None), len(stamps), None)
    assert len(all_stamps(axis, extra=2)) == len(stamps) + 2


@pytest.mark.parametrize("start", [0, 199_990, 2_459_001, 20_000_101, 1_700_000_000])
def test_counters_are_not_taken_for_dates(start):
    assert axis_of(start + np.arange(300)).attrs == {"time_step": "1", "absent_samples": 0}


@pytest.mark.parametrize("where", [[0], [59], [0, 1, 59], [7, 30]])
@pytest.mark.parametrize("direction", [1, -1])
def test_rows_without_a_stamp(where, direction):
    blank = np.isin(np.arange(60), where)
    da = series_on(DAYS.where(~blank))[::direction]
    with pytest.raises(ValueError, match="holds data but has no stamp"):
        read_time_axis(da, None, None)
    with pytest.warns(UserWarning, match="no stamp"):
        read_time_axis(da.chunk(), None, None)
    axis = read_time_axis(da.where(da.time.notnull()), None, None)
    np.testing.assert_array_equal(da.time[axis.rows], DAYS[~blank])
    assert isinstance(axis.rows, slice) == (where != [7, 30])


@pytest.mark.parametrize(
    ("stamps", "steps", "stride"),
    [
        (DAYS[::2], ["1D", "D", "24h", timedelta(days=1), np.timedelta64(1, "D")], 2),
        (MONTHS[::2], ["1 month", "month", "MS", "1ME", np.timedelta64(1, "M")], 2),
        (MONTHS[::12], ["3 months", "QS"], 4),
        (MONTHS[::24], ["1 year", "YS"], 2),
        (pd.date_range("2001", periods=9, freq="2W-MON"), ["1 trading day", "B"], 10),
        (np.arange(9) * 0.5, [0.25, np.float32(0.25)], 2),
    ],
)
def test_stated_steps(stamps, steps, stride):
    for step in steps:
        np.testing.assert_array_equal(axis_of(stamps, step).slots, stride * np.arange(len(stamps)))


@pytest.mark.parametrize(
    ("stamps", "step"),
    [(DAYS, step) for step in (1, "0D", "-1D", "2D", "1s", "often", "0 months", True, [1])]
    + [(np.arange(9), step) for step in ("1D", "month", 0, -1, np.nan, np.inf, 1e-300)],
)
def test_bad_steps(stamps, step):
    with pytest.raises((ValueError, TypeError), match="step"):
        axis_of(stamps, step)


def test_a_step_without_a_coordinate():
    da = xr.DataArray(np.zeros(9))
    assert read_time_axis(da, None, None).step_length() is None
    assert read_time_axis(da, None, 0.01).step_length() == (0.01, "")
    axis = read_time_axis(da, None, "6h")
    assert (axis.count("tau", "1D"), axis.step_length()) == (4, (6.0, "hour"))
    np.testing.assert_array_equal(all_stamps(axis, extra=1), np.arange(10))


def test_counts_and_durations():
    axis = axis_of(pd.date_range("2000", periods=9, freq="6h"))
    for value in (4, np.int8(4), 4.0, "1D", "24 hours", timedelta(1), np.timedelta64(1, "D")):
        assert axis.count("tau", value) == 4
    calendar_spans = ("6MS", "21600000.0MS", "6M", "1Y", "2 months", "3B", np.timedelta64(1, "M"))
    for value in (*calendar_spans, True, 1.5, np.nan, None, "7h", "4", "NaT", np.timedelta64(4)):
        with pytest.raises((ValueError, TypeError), match="tau="):
            axis.count("tau", value)
    np.testing.assert_array_equal(axis.lag_time(np.arange(2)), np.array([0, 6], "m8[h]"))


@pytest.mark.parametrize("kind", ["month start", "360-day monthly", "year end", "trading days"])
def test_calendar_steps_take_counts_only(kind):
    axis = axis_of(EVEN_AXES[kind][0](40))
    assert axis.lag_time(np.arange(3)) is None
    with pytest.raises(ValueError, match="give a count"):
        axis.count("tau", "360D")


@pytest.mark.parametrize("kind", ["mid-month", "noleap monthly", "YYYYMM", "monthly periods"])
def test_labels(kind):
    axis = axis_of(EVEN_AXES[kind][0](60)[2:])
    for label in ("2001", "2001-01", 2001, 200101, date(2001, 1, 1), np.datetime64("2000-12-20")):
        assert axis.slot_at("start", label) == 10
    assert axis.slot_at("start", cftime.DatetimeNoLeap(2001, 1, 1)) == 10
    assert axis.slot_at("start", "2000") == 0
    for label in ("1999", "2006", 30, "soon", 2001.5, None):
        with pytest.raises(ValueError, match="start="):
            axis.slot_at("start", label)


def test_positions_are_labels_without_a_coordinate():
    axis = read_time_axis(xr.DataArray(np.zeros(9)), None, None)
    assert axis.slot_at("start", 8) == 8
    for label in (-1, 9):
        with pytest.raises(ValueError, match="from 0 to 8"):
            axis.slot_at("start", label)


@pytest.mark.parametrize("calendar", ["standard", "julian", "noleap", "all_leap", "360_day"])
def test_places_in_the_cycles(calendar):
    time = series_on(cf_range(4 * 800, "6h", calendar, start="1899-11-03")).time
    axis = axis_of(np.delete(time.values, [5, 700]))
    np.testing.assert_array_equal(axis.time_of_day(), time.dt.hour // 6)
    day = (100 * time.dt.month + time.dt.day).values
    if calendar == "julian":
        day[day == 229] = 228
    np.testing.assert_array_equal(axis.season(), np.unique(day, return_inverse=True)[1])


def test_axes_without_cycles():
    assert axis_of(MONTHS[::12]).season() is None
    assert axis_of(np.arange(9)).season() is None
    assert axis_of(DAYS).time_of_day() is None


@pytest.mark.parametrize(
    "coordinate",
    [
        ("t", DAYS[:3]),
        ("t", DAYS[:3].strftime("%Y-%m-%d")),
        ("t", cf_range(3, "D", "noleap")),
        ("t", pd.period_range("2000", periods=3, freq="M")),
        ("t", [1, 2, 3], {"axis": "T"}),
        ("t", [1, 2, 3], {"standard_name": "time"}),
        ("t", [1, 2, 3], {"units": "days since 2000-01-01"}),
    ],
)
def test_the_time_dimension_is_found(coordinate):
    coords = {"t": coordinate, "station": ["2001", "2002"]}
    assert find_time_dim(xr.DataArray(np.zeros((2, 3)), coords, ("station", "t")), None) == "t"


def test_an_unclear_time_dimension_lists_the_candidates():
    da = xr.DataArray(np.zeros((2, 2, 2)), {"a": DAYS[:2], "b": DAYS[:2]}, ("a", "b", "c"))
    with pytest.raises(ValueError, match=r"one of a, b$"):
        find_time_dim(da, None)
    with pytest.raises(ValueError, match=r"dim='t'.*a, b, c"):
        find_time_dim(da, "t")
    assert find_time_dim(da.rename(c="time"), None) == "time"


def test_dates_beside_a_dimension_without_a_coordinate():
    da = xr.DataArray(np.zeros((59, 2)), {"when": ("row", DAYS.delete(9))}, ("row", "site"))
    for each in (da, da.assign_coords(row=np.arange(59))):
        for axis in (read_time_axis(each, None, None), read_time_axis(each.chunk(), None, None)):
            assert (axis.dim, axis.size) == ("row", 60)


def test_stacked_and_binned_times():
    stacked = xr.DataArray(np.zeros((3, 12)), dims=("year", "month")).stack(time=[...])
    with pytest.raises(ValueError, match="neither dates nor numbers"):
        read_time_axis(stacked, None, None)
    assert read_time_axis(stacked, None, "index").size == 36
    binned = series_on(DAYS).groupby_bins("time", DAYS[::5]).mean()
    assert read_time_axis(binned, None, None).attrs["time_step"] == "5D"


def test_lazy_coordinates_stay_lazy_beside_an_index_of_dates():
    def fail(block):
        raise AssertionError("computed")

    lazy = dask.array.zeros(5).map_blocks(fail, meta=np.array([], object))
    da = xr.DataArray(lazy, {"t": DAYS[:5], "when": ("t", lazy)}, "t")
    assert read_time_axis(da, None, None).size == 5
