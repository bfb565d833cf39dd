import dask.array
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import xr_embed
from tests.real_data import real_file
from tests.time_axes import EVEN_AXES, cf_range, series_on

MONTHS = pd.date_range("1980-04-01", periods=245, freq="MS")


def noise_on(stamps, seed=0):
    return series_on(stamps, np.random.default_rng(seed).normal(size=len(stamps)))


def with_gaps(da, share=0.1):
    return da.where(np.random.default_rng(1).random(da.shape) > share)


def annual_wave(da):
    days = (da.time - da.time[0]) / np.timedelta64(1, "D")
    angle = 2 * np.pi * days / 365.2425
    return 10 * np.cos(angle + 1) + 3 * np.sin(2 * angle)


def assert_close(actual, expected, atol=1e-9):
    np.testing.assert_allclose(actual, expected, rtol=0, atol=atol)


@pytest.mark.parametrize("kind", ["month end", "mid-month", "360-day monthly", "quarter end"])
@pytest.mark.parametrize("base", [None, slice("2003", "2012-06")])
def test_monthly_means_are_those_of_groupby(kind, base):
    da = with_gaps(noise_on(EVEN_AXES[kind][0](245)))
    reference = da.sel(time=base or slice(None)).groupby("time.month")
    expected = da.groupby("time.month") - reference.mean()
    assert_close(da.embed.anomalies(base=base), expected)
    scaled = expected.groupby("time.month") / reference.std()
    assert_close(da.embed.anomalies(base=base, standardize=True), scaled)


@pytest.mark.parametrize("calendar", ["standard", "noleap", "360_day"])
@pytest.mark.parametrize(("freq", "per_day"), [("D", 1), ("12h", 2)])
def test_long_records_get_a_mean_per_date_and_hour(calendar, freq, per_day):
    da = with_gaps(noise_on(cf_range(3700 * per_day, freq, calendar)))
    day = 100 * da.time.dt.month + da.time.dt.day
    if calendar == "standard":
        day = day.where(day != 229, 228)
    key = (100 * day + da.time.dt.hour).values
    means = da.to_series().groupby(key).transform("mean").values
    assert_close(da.embed.anomalies(harmonics="all"), da - means)


@pytest.mark.parametrize("freq", ["D", "B", "12h"])
@pytest.mark.parametrize("detrend", [0, 1])
def test_means_per_date_lose_their_weather(freq, detrend):
    stamps = pd.date_range("1990", "2009-12-31", freq=freq)
    noise = with_gaps(noise_on(stamps).rolling(time=3, min_periods=1).sum())
    da = noise + annual_wave(noise) + detrend * np.linspace(0, 9, noise.size)

    def error(**options):
        return (da.embed.anomalies(base=(None, "2002"), detrend=detrend, **options) - noise).std()

    assert error() < 0.5 * error(harmonics="all")


def test_a_sharp_cycle_stays_sharp_and_a_still_season_stays_zero():
    noise = noise_on(pd.date_range("1990", "2001-12-31"))
    holiday = 30 * ((noise.time.dt.month == 12) & (noise.time.dt.day == 25))
    assert abs((noise + holiday).embed.anomalies()).max() < 5
    summer = noise.time.dt.month.isin([6, 7, 8])
    assert not (5 + noise).where(~summer, 0).embed.anomalies()[summer].any()


def test_smoothing_sees_only_the_base():
    da = noise_on(pd.date_range("1990", "2003-12-31"))
    first, second = (
        each.embed.anomalies(base=(None, "1999"), standardize=True)[:4000]
        for each in (da, da.where(da.time < da.time[4000], 50))
    )
    np.testing.assert_array_equal(first, second)


@pytest.mark.parametrize(("freq", "period", "count"), [("D", 365, 3), ("D", 365, 9), ("MS", 12, 2)])
def test_stated_harmonics_are_a_least_squares_fit(freq, period, count):
    da = noise_on(cf_range(10 * period, freq, "noleap"))
    angles = 2 * np.pi * np.outer(np.arange(da.size), np.arange(1, count + 1)) / period
    design = np.column_stack([np.ones(da.size), np.cos(angles), np.sin(angles)])
    fitted = design @ np.linalg.lstsq(design, da.values)[0]
    assert_close(da.embed.anomalies(harmonics=count), da - fitted)


def test_the_hours_of_one_year_are_too_few_for_a_mean_per_date():
    days = noise_on(pd.date_range("2003", periods=365))
    hours = series_on(pd.date_range("2003", periods=8760, freq="h"), days.values.repeat(24))
    assert hours.embed.anomalies(cycle="annual").std() > 0.9


@pytest.mark.parametrize("degree", [0, 1, 3, 10])
def test_trend_alone_is_that_of_polyfit(degree):
    da = with_gaps(noise_on(np.linspace(-1, 1, 300)).cumsum())
    trend = xr.polyval(da.time, da.polyfit("time", degree).polyfit_coefficients)
    assert_close(da.embed.anomalies(detrend=degree), da - trend, 1e-7)


def test_cycle_and_trend_are_one_least_squares_fit():
    da = with_gaps(noise_on(MONTHS[:41])) + 0.3 * np.arange(41)
    t, valid = np.arange(41.0), da.notnull().values
    design = np.column_stack([np.eye(12)[MONTHS[:41].month - 1], t, t**2])
    fitted = design @ np.linalg.lstsq(design[valid], da.values[valid])[0]
    assert_close(da.embed.anomalies(detrend=2), da - fitted)


def test_trend_spans_the_record_and_the_base_sets_the_level():
    da = noise_on(MONTHS).cumsum()
    whole = da.embed.anomalies(detrend=2)
    expected = (
        whole.groupby("time.month")
        - whole.sel(time=slice("1985", "1989")).groupby("time.month").mean()
    )
    for base in [(1985, 1989), ["1985-01", "1989-12"], slice(MONTHS[57], MONTHS[116])]:
        assert_close(da.embed.anomalies(detrend=2, base=base), expected)


@pytest.mark.parametrize(
    ("freq", "length"), [("D", 365), ("D", 1100), ("B", 800), ("W", 1000), ("h", 8760)]
)
def test_short_records_lose_the_cycle_and_keep_the_noise(freq, length):
    noise = with_gaps(noise_on(pd.date_range("2003-05-01", periods=length, freq=freq)))
    cycle = annual_wave(noise) * (2 + np.cos(2 * np.pi * noise.time.dt.hour / 24))
    assert_close((cycle + 0.01 * np.arange(length)).embed.anomalies(detrend=1), 0, 1e-6)
    assert xr.corr((cycle + noise).embed.anomalies(), noise) > 0.97


def test_harmonics_are_a_least_squares_fit():
    da = with_gaps(noise_on(cf_range(700, "D", "noleap")))
    angles = 2 * np.pi * np.outer(np.arange(700), np.arange(1, 5)) / 365
    design = np.column_stack([np.ones(700), np.cos(angles), np.sin(angles), np.arange(700)])
    valid = da.notnull().values
    fitted = design @ np.linalg.lstsq(design[valid], da.values[valid])[0]
    assert_close(da.embed.anomalies(detrend=1), da - fitted)


def test_a_single_year_of_months_is_not_wiped_out():
    assert noise_on(MONTHS[:12]).embed.anomalies().std() > 0.3


@pytest.mark.parametrize("days", [2, 20])
def test_a_few_days_lose_the_daily_cycle_only(days):
    noise = noise_on(pd.date_range("2003-05-01", periods=144 * days, freq="10min"))
    wave = 5 * np.sin(2 * np.pi * np.arange(noise.size) / 144)
    assert xr.corr((noise + wave).embed.anomalies(), noise) > 0.95


def test_a_burst_of_milliseconds_loses_only_its_mean():
    da = noise_on(pd.date_range("2003-05-01 23:00", periods=500, freq="us"))
    assert_close(da.embed.anomalies(), da - da.mean())


def test_one_cycle_by_name_or_by_period():
    da = noise_on(pd.date_range("2003", periods=24 * 200, freq="h"))
    by_hour = da.groupby("time.hour") - da.groupby("time.hour").mean()
    assert_close(da.embed.anomalies(cycle="daily"), by_hour)
    assert_close(da.drop_vars("time").embed.anomalies(cycle=24), by_hour)
    assert_close(da.embed.anomalies(cycle=None), da - da.mean())
    assert da.embed.anomalies().attrs["cycle"] == "daily and annual"
    assert da.embed.anomalies(cycle="annual").attrs["cycle"] == "annual"


@pytest.mark.parametrize("stamps", [MONTHS, pd.date_range("2000", periods=2000, freq="6h")])
@pytest.mark.parametrize("options", [{}, {"detrend": 2}, {"standardize": True}])
def test_constant_and_empty_cells(stamps, options):
    values = np.tile(np.float32([np.nan, -1.8, 273.15]), (len(stamps), 1))
    da = with_gaps(xr.DataArray(values, {"time": stamps}, ("time", "cell")))
    np.testing.assert_array_equal(da.embed.anomalies(**options), da * 0)


@pytest.mark.parametrize("length", [30, 245])
def test_standardising_does_not_blow_up_rounding_errors(length):
    da = series_on(MONTHS[:length], np.sin(MONTHS[:length].month) + 0.1 * np.arange(length))
    assert not da.embed.anomalies(detrend=1, standardize=True).any()


def test_short_records_are_standardised_by_month():
    da = noise_on(pd.date_range("2001", periods=730))
    result = (da * da.time.dt.month).embed.anomalies(standardize=True)
    assert_close((result**2).groupby("time.month").mean(), 1)


@pytest.mark.parametrize("freq", ["MS", "D"])
def test_seasons_that_the_base_never_saw_are_nan(freq):
    da = noise_on(pd.date_range("1990", "2009-12-31", freq=freq))
    da = da.where((da.time.dt.year > 1999) | (da.time.dt.month < 7))
    result = da.embed.anomalies(base=(None, "1999"))
    np.testing.assert_array_equal(result.isnull(), da.time.dt.month >= 7)


def test_each_series_gets_the_model_that_its_own_span_allows():
    da = noise_on(pd.date_range("1990", periods=4000))
    panel = xr.concat([da, da.where(da.time >= da.time[3300])], "station")
    result = panel.embed.anomalies(detrend=1)
    assert_close(result[0], da.embed.anomalies(detrend=1))
    assert_close(result[1, 3300:], da[3300:].embed.anomalies(detrend=1))


def test_result_is_laid_out_like_the_input():
    da = noise_on(MONTHS).expand_dims(x=2, axis=1).astype("f4").assign_attrs(units="K")
    stamps = MONTHS.where(np.arange(245) != 9)
    odd = da.assign_coords(time=stamps).where(lambda x: x.time.notnull()).drop_isel(time=30)[::-1]
    result = xr_embed.anomalies(odd)
    assert (result.dims, result.dtype, result.units) == (odd.dims, np.float32, "K")
    xr.testing.assert_identical(result.time, odd.time)
    assert_close(result.dropna("time")[::-1], da.drop_isel(time=[9, 30]).embed.anomalies())
    assert da.embed.anomalies(standardize=True).units == "1"


def test_an_archive_chunked_in_time_gives_a_modest_graph():
    time = pd.date_range("1980", periods=14_600)
    lazy = dask.array.empty((14_600, 180, 360), chunks=(365, -1, -1), dtype="f4")
    result = xr.DataArray(lazy, {"time": time}, ("time", "y", "x")).embed.anomalies(detrend=1)
    assert len(result.data.dask) < 30_000
    assert np.prod(result.data.chunksize) * 4 < 2**27


@pytest.mark.parametrize(
    "bad",
    [{"cycle": each} for each in ("weekly", "daily", 1, 2.5, True)]
    + [{"detrend": each} for each in (-1, 11, 1.5, "linear", True)]
    + [{"base": each} for each in ("1990", ("2050", "2060"), ("soon", None), (1, 2, 3))]
    + [{"harmonics": each} for each in (-1, 51, 1.5, "some")]
    + [{"standardize": "yes"}],
)
def test_bad_arguments(bad):
    with pytest.raises((ValueError, TypeError), match=f"{next(iter(bad))}="):
        noise_on(MONTHS).chunk().embed.anomalies(**bad)


def in_units(numbers, units):
    da = noise_on(numbers)
    da.time.attrs["units"] = units
    return da


@pytest.mark.parametrize(
    ("numbers", "units"),
    [
        ((MONTHS - MONTHS[0]).days, "days"),
        (np.arange(245) * 730.5, "hours since 1980-04-01"),
        (np.arange(245), "months"),
        (np.arange(245) / 12, "years"),
        (1950 + np.arange(245) / 12, ""),
    ],
)
def test_months_in_plain_numbers_lose_their_cycle(numbers, units):
    assert_close(in_units(numbers, units).embed.anomalies(), noise_on(MONTHS).embed.anomalies())


@pytest.mark.parametrize(("size", "units"), [(30, "days"), (90, "days"), (720, "hours")])
def test_numbers_that_do_not_tell_the_cycle_ask_for_it(size, units):
    da = in_units(size * np.arange(245), units)
    with pytest.raises(ValueError, match="cycle=12"):
        da.embed.anomalies()
    assert_close(da.embed.anomalies(cycle="none"), da - da.mean())


@pytest.mark.parametrize("units", ["s", "seconds", "years", ""])
def test_numbers_without_a_cycle_lose_their_mean(units):
    assert in_units(np.arange(245), units).embed.anomalies().cycle == "none"


def test_the_long_name_names_the_input():
    da = noise_on(MONTHS)
    assert da.embed.anomalies().long_name == "anomalies"
    assert da.rename("sst").embed.anomalies().embed.anomalies().long_name == "sst anomalies"
    named = da.assign_attrs(long_name="rain").embed.anomalies(standardize=True)
    assert named.long_name == "standardised rain anomalies"


def test_nino_anomalies_match_the_published_ones():
    table = np.loadtxt(real_file("elnino.dat"), skiprows=1)
    sst = series_on((100 * table[:, 0] + table[:, 1]).astype(int), table[:, -2])
    assert_close(sst.embed.anomalies(base=("1971", "2000")), table[:, -1], 0.011)


def test_one_year_of_hourly_sunshine_keeps_its_weather():
    with xr.open_dataset(real_file("ERA5_example_data.nc")) as ds:
        sun = ds.ssrd.load()
    result = sun.embed.anomalies()
    assert 0.2 < result.std() / sun.std() < 0.7
    assert abs(result.groupby("time.hour").mean()).max() < 1e-6 * sun.std()
