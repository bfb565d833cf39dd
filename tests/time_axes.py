"""Evenly spaced time axes of every kind: a function of the length, and the step it has."""

import numpy as np
import pandas as pd
import xarray as xr


def series_on(stamps, values=None):
    values = np.zeros(len(stamps)) if values is None else values
    return xr.DataArray(values, {"time": stamps}, "time")


def cf_range(n, freq, calendar, start="2000-01-01"):
    return xr.date_range(start, periods=n, freq=freq, calendar=calendar, use_cftime=True)


def dates(freq, start="2000-01-01", **options):
    return lambda n: pd.date_range(start, periods=n, freq=freq, **options)


def cf_dates(freq, calendar, start="2000-01-01"):
    return lambda n: cf_range(n, freq, calendar, start)


def spelled(freq, layout, dtype):
    return lambda n: dates(freq)(n).strftime(layout).astype(dtype)


def mid_month(n):
    edges = dates("MS")(n + 1)
    return edges[:-1] + (edges[1:] - edges[:-1]) / 2


def any_day(freq, days):
    return lambda n: (
        dates(freq)(n) + pd.to_timedelta(np.random.default_rng(0).integers(days, size=n), "D")
    )


def composites(first, days):
    stamps = pd.date_range("2000", "2060")
    return lambda n: stamps[stamps.day_of_year % days == first][:n]


def sunday_to_thursday(n):
    return pd.bdate_range("2000-01-02", periods=n, freq="C", weekmask="Sun Mon Tue Wed Thu")


# The stamps of "rough" axes follow no rule that could be continued exactly.
EVEN_AXES = {
    "month start": (dates("MS"), "1 month"),
    "month end": (dates("ME"), "1 month"),
    "mid-month": (mid_month, "1 month"),
    "the 15th": (lambda n: dates("MS")(n) + pd.Timedelta("14D12h"), "1 month"),
    "local month start": (dates("MS", tz="Australia/Sydney"), "1 month"),
    "rough business month end": (dates("BME"), "1 month"),
    "rough day of the month": (any_day("MS", 28), "1 month"),
    "rough day of the year": (any_day("YS", 300), "1 year"),
    "quarter end": (dates("QE"), "3 months"),
    "year start": (dates("YS", "1700", unit="ns"), "1 year"),
    "year end": (dates("YE"), "1 year"),
    "30 days": (dates("30D"), "30D"),
    "8-day composites": (composites(1, 8), "8D"),
    "16-day composites": (composites(9, 16), "16D"),
    "weekly": (dates("W"), "7D"),
    "daily": (dates("D"), "1D"),
    "6-hourly": (dates("6h", unit="s"), "6h"),
    "250 Hz": (dates("4ms"), "4ms"),
    "trading days": (dates("B"), "1 trading day"),
    "local trading days": (dates("B", tz="Asia/Tokyo"), "1 trading day"),
    "Sunday to Thursday": (sunday_to_thursday, "1 trading day"),
    "local daily": (dates("D", tz="Europe/Paris"), "1D"),
    "local hourly": (dates("h", "2000-10-25", tz="Europe/Paris"), "1h"),
    "rough local daily in UTC": (lambda n: dates("D", tz="CET")(n).tz_convert(None), "1D"),
    "noleap monthly": (cf_dates("MS", "noleap"), "1 month"),
    "noleap daily": (cf_dates("D", "noleap"), "1D"),
    "360-day monthly": (cf_dates("ME", "360_day"), "1 month"),
    "360-day annual": (cf_dates("YS", "360_day", "0001-01-01"), "1 year"),
    "julian month end": (cf_dates("ME", "julian", "0850-01-01"), "1 month"),
    "across 1582": (cf_dates("D", "standard", "1582-08-01"), "1D"),
    "monthly periods": (lambda n: pd.period_range("2000", periods=n, freq="M"), "1 month"),
    "daily periods": (lambda n: pd.period_range("2000", periods=n, freq="D"), "1D"),
    "date objects": (lambda n: dates("D")(n).date, "1D"),
    "ISO days": (spelled("D", "%Y-%m-%d", str), "1D"),
    "ISO months": (spelled("MS", "%Y-%m", str), "1 month"),
    "YYYYMM": (spelled("MS", "%Y%m", int), "1 month"),
    "YYYYMM as floats": (spelled("MS", "%Y%m", float), "1 month"),
    "YYYYMMDD": (spelled("B", "%Y%m%d", int), "1 trading day"),
    "YYYYMMDDHH": (spelled("6h", "%Y%m%d%H", int), "6h"),
    "YYYYMMDDHH from 1 to 24": (lambda n: spelled("h", "%Y%m%d%H", int)(n) + 1, "1h"),
    "YYYYDDD": (spelled("D", "%Y%j", int), "1D"),
    "WRF": (lambda n: spelled("6h", "%Y-%m-%d_%H:%M:%S", str)(n).to_numpy("S19"), "6h"),
    "durations": (lambda n: pd.timedelta_range(0, periods=n, freq="90min"), "90min"),
    "years": (lambda n: np.arange(1700, 1700 + n, dtype="u2"), "1"),
    "floats": (lambda n: np.arange(n) * 0.01, "0.01"),
    "float32 decimal years": (lambda n: (1950 + np.arange(n) / 12).astype("f4"), "0.0833"),
    "rough decimal years": (lambda n: (1950 + np.arange(n) / 12).round(2), "0.083"),
    "rough days of 28-31": (lambda n: dates("MS")(n).to_julian_date(), "30.4375"),
}


def labelled(make, name="time", dim=None, **attrs):
    """A function that puts values, oldest first, along a coordinate with these attributes."""
    dim = dim or name
    return lambda x: xr.DataArray(x, {name: (dim, make(len(x)), attrs)}, dim, "x")


def newest_first(make):
    return lambda x: make(x)[::-1]


def with_unstamped_row(x):
    return labelled(lambda n: dates("MS")(n - 1).insert(5, pd.NaT))(np.insert(x, 5, np.nan))


def ages(n):
    return np.arange(n)[::-1] / 2 - 3


def bars(n):
    hours = dates("h", "2000-01-03")(6 * n)
    return hours[(hours.day_of_week < 5) & (hours.hour > 9) & (hours.hour < 17)][:n]


# Every way to put values along time. "session" needs that step stated.
RECORDS = {kind: labelled(make) for kind, (make, _) in EVEN_AXES.items()} | {
    "no coordinate": lambda x: xr.DataArray(x, dims="time", name="x"),
    "time(obs)": labelled(dates("MS"), dim="obs"),
    "newest first": newest_first(labelled(dates("MS"))),
    "a row without a stamp": with_unstamped_row,
    "intervals": labelled(lambda n: pd.IntervalIndex.from_breaks(dates("MS")(n + 1))),
    "session": labelled(bars),
    "CDO days": labelled(spelled("D", "%Y%m%d", float), units="day as %Y%m%d.%f"),
    "months": labelled(np.arange, units="months"),
    "months since": labelled(lambda n: np.arange(n) + 0.5, units="months since 2000-01-01"),
    "months in days": labelled(lambda n: (dates("MS")(n) - dates("MS")(1)[0]).days, units="days"),
    "hours since": labelled(lambda n: 6 * np.arange(n), units="hours since 2000-01-01"),
    "seconds": labelled(lambda n: np.arange(n) / 250, units="s"),
    "ages": labelled(ages, "age", units="ka BP"),
    "ages from the top": newest_first(labelled(ages, "age", units="Myr")),
    "age(depth)": newest_first(labelled(ages, "age", "depth", units="cal ka BP")),
}
