"""Every method finds the same cycles on an axis, and takes the same values of `cycle=`."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from tests.time_axes import cf_range, series_on

MONTHS = pd.date_range("2000", periods=240, freq="MS")
HOURS = pd.date_range("2000-03-01 06:00", periods=240, freq="h")
COUNT = np.arange(240)


def on(stamps, period=12, **attrs):
    noise = np.random.default_rng(0).normal(size=len(stamps))
    da = series_on(stamps, 3 * np.sin(2 * np.pi * np.arange(len(stamps)) / period) + noise)
    da.time.attrs |= attrs
    return da


METHODS = {
    "anomalies": lambda da, **cycle: da.embed.anomalies(**cycle),
    "skill": lambda da, **cycle: da.embed.skill(6, **cycle).rmse,
    "surrogates": lambda da, **cycle: da.embed.surrogates(1, **cycle),
    "nonlinearity": lambda da, **cycle: da.embed.nonlinearity(4, **cycle).p_value,
    "transfer_entropy": lambda da, **cycle: da.embed.transfer_entropy(da**3, **cycle).p_value,
}
# Numbers, their attributes, the dates that say the same, and the samples in a cycle.
NUMBERS = {
    "decimal years": (2000 + COUNT / 12, {}, MONTHS, 12),
    "rounded mid-months": ((2000.29 + COUNT / 12).round(2), {}, MONTHS.shift(3), 12),
    "years AD": (1900 + COUNT / 4, {"units": "yr AD"}, pd.date_range("1900", None, 240, "QS"), 4),
    "months": (COUNT, {"units": "months"}, MONTHS, 12),
    "months since": (COUNT + 0.5, {"units": "months since 2000-5-1"}, MONTHS.shift(4), 12),
    "months in days": ((MONTHS - MONTHS[0]).days, {"units": "days"}, MONTHS, 12),
    "months as durations": (MONTHS - MONTHS[0], {}, MONTHS, 12),
    "model months": (30 * COUNT + 15, {"units": "days", "calendar": "360_day"}, MONTHS, 12),
    "weeks": (7 * COUNT, {"units": "d"}, pd.date_range("1970", None, 240, "7D"), 52.18),
    "hours since": (COUNT, {"units": "hours since 2000-3-1 06:00:0.0 UTC"}, HOURS, 24),
    "hours in seconds": (3600 * COUNT, {"units": "s"}, pd.date_range("1970", None, 240, "h"), 24),
    "model pentads": (
        5 * COUNT,
        {"units": "days since 0001-01-01", "calendar": "noleap"},
        cf_range(240, "5D", "noleap", "0001-01-01"),
        73,
    ),
}


@pytest.mark.parametrize("kind", NUMBERS)
def test_numbers_have_the_cycles_of_the_dates_that_they_stand_for(kind):
    numbers, attrs, dates, period = NUMBERS[kind]
    numbered, dated = on(numbers, period, **attrs), on(dates, period)
    for name, method in METHODS.items():
        found, expected = method(numbered), method(dated)
        assert found.cycle == expected.cycle != "none"
        np.testing.assert_allclose(found, expected, atol=1e-9, err_msg=name)
    assert numbered.embed.estimate().seasonal_share == dated.embed.estimate().seasonal_share
    skill = numbered.embed.skill(6)
    assert "climatology" in skill.forecaster
    assert skill.horizon == 0


@pytest.mark.parametrize("kind", ["decimal years", "rounded mid-months", "months since"])
def test_numbers_that_tell_the_month_are_scored_by_it(kind):
    numbers, attrs, dates, _ = NUMBERS[kind]
    found, expected = (da.embed.skill(by="month") for da in (on(numbers, **attrs), on(dates)))
    xr.testing.assert_allclose(found.rmse, expected.rmse)


def test_numbers_without_an_origin_do_not_tell_the_month():
    with pytest.raises(ValueError, match="by='season' needs dates"):
        on(COUNT, units="months").embed.skill(by="season")


def test_a_library_in_numbers_keeps_its_own_seasons():
    numbered, dated = on(2000 + COUNT / 12), on(MONTHS)
    found, expected = (da[185:].embed.forecast(3, library=da[:170]) for da in (numbered, dated))
    np.testing.assert_allclose(found.forecast, expected.forecast)


@pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)
def test_every_method_takes_every_spelling(method):
    da = on(HOURS, 24)
    for one, other in [("both", "auto"), (False, "none"), (None, "none"), (24.0, 24)]:
        xr.testing.assert_identical(method(da, cycle=one), method(da, cycle=other))
    for name in ("annual", "daily"):
        assert method(da, cycle=name).cycle == name
    for wrong in ("both", "daily", "weekly", True, 1):
        with pytest.raises((ValueError, TypeError), match=f"cycle={wrong!r}"):
            method(on(MONTHS), cycle=wrong)


@pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)
def test_steps_of_30_days_need_a_calendar(method):
    da = on(30 * COUNT, units="days")
    with pytest.raises(ValueError, match=r"whether a year has 360 days.*cycle=12"):
        method(da)
    assert method(da, cycle=12).cycle == "12 samples"
    assert method(da, cycle=None).attrs.get("cycle", "none") == "none"
