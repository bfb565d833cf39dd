"""Sessions, weekends, composites and zones, from the caller's side."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from matplotlib.figure import Figure

import xr_embed
from tests.time_axes import composites, series_on
from xr_embed.mapping.time.axis import read_time_axis
from xr_embed.wording import advising_the_shell


def axis_of(stamps, step=None, **attrs):
    da = series_on(stamps)
    da.time.attrs.update(attrs)
    return read_time_axis(da, None, step)


def stamps_after(axis, count):
    slots = axis.size + np.arange(count)
    return pd.DatetimeIndex(axis.coordinate(("lead",), slots, "valid time").values)


@pytest.mark.parametrize("zone", [None, "America/New_York"])
@pytest.mark.parametrize("end", ["2024-02-07 11:00", "2024-03-08 16:00", "2024-03-12 09:30"])
def test_sessions_skip_nights_and_weekends(zone, end):
    times = pd.date_range("2024-02-05", "2024-03-25", freq="5min", tz=zone)
    times = times[times.indexer_between_time("09:30", "16:00")]
    times = times[times.day_of_week < 5]
    past, future = times[times <= end], times[times > end]
    holiday = (past.month == 2) & (past.day == 19)
    half_day = (past.month == 3) & (past.day == 7) & (past.hour >= 13)
    axis = axis_of(past[~holiday & ~half_day].delete(100), "session")
    assert axis.attrs == {"time_step": "5min in session", "absent_samples": 0}
    assert stamps_after(axis, 500).tolist() == future[:500].tolist()


def test_sessions_that_run_from_sunday_evening_to_friday_evening():
    times = pd.date_range("2024-01-07", periods=2000, freq="h")
    hour = 24 * times.day_of_week + times.hour
    times = times[((hour < 4 * 24 + 17) | (hour >= 6 * 24 + 18)) & (times.hour != 17)]
    assert stamps_after(axis_of(times[:800], "session"), 300).equals(times[800:1100])


def test_trading_days_leave_the_weekend_rows_of_a_panel_out():
    days = pd.date_range("2020", periods=400)
    values = np.random.default_rng(0).normal(size=400).cumsum()
    stock = series_on(days, values).where(days.day_of_week < 5)
    alone = stock.dropna("time").embed.acf(9)
    for panel in (stock, stock[::-1]):
        xr.testing.assert_identical(panel.embed.acf(9, step="B"), alone)
    assert stock.embed.anomalies(step="B").isnull().equals(stock.isnull())
    np.testing.assert_array_equal(axis_of(days).weekend(), days.day_of_week >= 5)
    assert axis_of(days, "B").weekend() is None


@pytest.mark.parametrize("step", [None, "8D"])
def test_composites_have_46_steps_a_year(step):
    axis = axis_of(composites(1, 8)(460), step)
    assert axis.attrs == {"time_step": "8D (46 a year)", "absent_samples": 0}
    np.testing.assert_array_equal(axis.season(), np.arange(460) % 46)


DAYS = pd.date_range("1995", "2014")
PENTADS = {
    "the last is longer": DAYS[(DAYS.day_of_year % 5 == 1) & (DAYS.day_of_year < 366)],
    "31 December stands alone": DAYS[DAYS.day_of_year % 5 == 1],
    "on fixed dates": DAYS[(DAYS.day_of_year - (DAYS.is_leap_year & (DAYS.month > 2))) % 5 == 1],
}


@pytest.mark.parametrize("stamps", PENTADS.values(), ids=PENTADS)
def test_pentads_whatever_a_leap_year_does_to_them(stamps):
    axis = axis_of(stamps[:700].delete(300))
    assert axis.attrs == {"time_step": "5D (73 a year)", "absent_samples": 1}
    assert stamps_after(axis, 600).tolist() == stamps[700:1300].tolist()
    in_year = pd.Series(stamps[:700]).groupby(stamps[:700].year).cumcount()
    np.testing.assert_array_equal(axis.season(), np.minimum(in_year, 72))


@pytest.mark.parametrize(("unit", "freq"), [("us", "YS"), ("us", "400D"), ("ns", "B"), ("ns", "D")])
def test_stamps_past_the_end_of_their_type_are_refused(unit, freq):
    axis = axis_of(pd.date_range("1900", periods=99, freq=freq, unit=unit))
    with pytest.raises(ValueError, match="overflow"):
        axis.stamps(np.array([10**6]))


def test_zoned_stamps_past_the_year_9999_are_refused():
    axis = axis_of(pd.date_range("2000", periods=9, freq="YS", tz="CET", unit="us"))
    with pytest.raises(ValueError, match="overflow"):
        axis.stamps(np.array([10**4]))


@pytest.mark.parametrize(
    ("size", "units", "text"),
    [(1, "months since 1960-01", "1 month"), (6, "hour", "6 hours"), (2, "s", "2 s")],
)
def test_steps_read_as_words(size, units, text):
    assert axis_of(size * np.arange(9), units=units).attrs["time_step"] == text


def test_zoned_forecasts_align_with_the_input_and_can_be_saved(tmp_path):
    times = pd.date_range("2024-03-01", periods=300, freq="h", tz="America/New_York")
    da = series_on(times, np.random.default_rng(0).normal(size=300))
    past = da.embed.hindcast(2, model="linear", tau=1, d=1, start="2024-03-09")
    np.testing.assert_array_equal(da.sel(time=past.init), da[192:])
    assert (past.forecast.rename(init="time").reindex_like(da) - da).count() == 2 * 108
    assert past.reindex(init=times).forecast.count() == past.forecast.count()
    early = past.sel(init=slice(times[200], times[240]))
    np.testing.assert_array_equal(da.sel(time=early.valid_time), early.observed)
    ahead = da[:290].embed.forecast(3, model="linear", tau=1, d=1)
    np.testing.assert_array_equal(da.reindex(time=ahead.valid_time.values), da[290:293])
    zoned = past.assign_coords(init=pd.DatetimeIndex(past.init.values))  # as the manual advises
    assert zoned.sel(init=slice("2024-03-11", "2024-03-12")).sizes["init"] == 48
    assert zoned.forecast.resample(init="D").count()[:2, 0].values.tolist() == [24, 23]
    assert (zoned.forecast.rename(init="time").reindex_like(da) - da).count() == 2 * 108
    past.assign_coords(init=zoned.indexes["init"].tz_convert(None)).to_netcdf(tmp_path / "utc.nc")
    assert xr.load_dataset(tmp_path / "utc.nc").init.dt.hour[0] == 5
    for result in (past, ahead):
        result.to_netcdf(tmp_path / "result.nc")
        saved = xr.load_dataset(tmp_path / "result.nc").valid_time.values.ravel()
        assert pd.to_datetime(saved, utc=True).tolist() == result.valid_time.values.ravel().tolist()


def test_plots_name_the_zone(tmp_path):
    times = pd.date_range("2024-03-01", periods=99, freq="h", tz="Asia/Tokyo")
    da = series_on(times, np.random.default_rng(0).normal(size=99))
    settings = {"model": "linear", "tau": 1, "d": 1}
    past = da.embed.hindcast(2, **settings)
    past.to_netcdf(tmp_path / "past.nc")
    drawn = Figure().subplots(3)
    da.embed.plot.forecast(2, ax=drawn[0], **settings)
    xr_embed.plot(past, ax=drawn[1])
    xr_embed.plot(xr.load_dataset(tmp_path / "past.nc"), ax=drawn[2])
    assert [ax.get_xlabel() for ax in drawn] == ["time [Asia/Tokyo]"] * 2 + ["time [UTC]"]
    for ax in drawn[1:]:
        assert ax.lines[0].get_xdata()[-1] == np.datetime64("2024-03-04T19")


@pytest.mark.parametrize("rows", [[0, 1, 1, 2], [0, 2, 1, 3], [0, 1, 2, 0, 1, 2]])
def test_the_shell_is_advised_no_python(rows):
    with advising_the_shell(), pytest.raises(ValueError, match=r"^[^(]*$"):
        axis_of(pd.date_range("2000", periods=4)[rows])
