"""However two records are stamped, none lends the other a sample from a later month."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from tests.real_data import real_file
from tests.test_archive_layouts import days_of, means
from tests.test_time_bounds import assert_paired, loaded, written
from tests.time_axes import cf_range, series_on
from xr_embed import open_archive
from xr_embed.fronts.cli.main import main

SIZE, INIT = 40, 30
LINEAR = {"model": "linear", "tau": 1, "d": 1}
LATER = r"later month.*restamp"


def stamps(months, first, place, calendar):
    """Every so many months from the month `first`, at a share of that month."""
    edges = cf_range(SIZE * months + 13, "MS", calendar, "1950-01-01").values
    starts, ends = edges[first:-1:months][:SIZE], edges[first + 1 :: months][:SIZE]
    dates = xr.CFTimeIndex(starts + (ends - starts) * place).floor("D")
    return dates.to_datetimeindex(time_unit="s") if calendar == "standard" else dates


CONVENTIONS = [
    (months, first, place, calendar)
    for months, firsts in {1: [0], 3: [0, 1, 2], 6: [0, 5], 12: [0, 6, 11]}.items()
    for first in firsts
    for place, calendar in [(0, "standard"), (0.5, "noleap"), (0.99, "360_day")]
]


def noise(dates, seed):
    return series_on(dates, np.random.default_rng(seed).normal(size=len(dates)))


def month(da):
    return 12 * da.time.dt.year.values + da.time.dt.month.values


def test_changing_a_predictor_after_init_changes_nothing():
    dates, accepted = {each: stamps(*each) for each in CONVENTIONS}, set()
    for ours, theirs in product(CONVENTIONS, repeat=2):
        x, w = noise(dates[ours][: INIT + 1], 0), noise(dates[theirs], 1)
        try:
            before = x.embed.forecast(predictors=w, **LINEAR).forecast
        except ValueError:
            continue
        accepted.add((ours, theirs))
        after = x.embed.forecast(predictors=w + 5 * (month(w) > month(x)[-1]), **LINEAR).forecast
        assert before.item() == after.item(), (ours, theirs)
    # The same months pair on any day and in any calendar, and so do the earlier ones of a year.
    assert accepted == {
        (ours, theirs)
        for ours, theirs in product(CONVENTIONS, repeat=2)
        if ours[:2] == theirs[:2] or (ours[0] == theirs[0] == 12 and theirs[1] < ours[1])
    }


PAIRINGS = {
    "predictors": lambda x, w: x.embed.skill(predictors=w, **LINEAR),
    "transfer_entropy": lambda x, w: x.embed.transfer_entropy(w),
    "given": lambda x, w: x.embed.transfer_entropy(x**2, given=w),
    "cross_map": lambda x, w: x.embed.cross_map(w, tau=1, d=1, lag=-1),
    "rolling": lambda x, w: x.embed.rolling(30).transfer_entropy(w),
}


@pytest.mark.parametrize("call", PAIRINGS.values(), ids=PAIRINGS)
def test_every_pairing_refuses_a_later_month(call):
    x, w = (noise(stamps(12, first, 0, "standard"), first) for first in (0, 1))
    with pytest.raises(ValueError, match=LATER):
        call(x, w)


def test_one_late_stamp_among_any_days_of_the_year_is_refused():
    days = pd.to_timedelta(np.random.default_rng(0).integers(30, 300, SIZE), "D")
    x = noise(pd.date_range("1950", periods=SIZE, freq="YS") + days, 0)
    assert x.drop_isel(time=[3, 9]).embed.forecast(predictors=x**2, **LINEAR).status == 0
    late = x.assign_coords(time=x.time + np.timedelta64(40, "D") * (np.arange(SIZE) == 20))
    with pytest.raises(ValueError, match=LATER):
        x.embed.forecast(predictors=late, **LINEAR)


@pytest.mark.parametrize("freq", ["YS", "QS", "YS-OCT", "QS-DEC"])
def test_bounds_that_show_the_same_period_pair_wherever_it_is_stamped(tmp_path, freq):
    places = {0: "standard", 0.5: "noleap", 0.99: "360_day", 1: "standard"}
    paths = [written(tmp_path, place, calendar, freq) for place, calendar in places.items()]
    records = [each for path in paths for each in (xr.load_dataset(path).t, open_archive(path))]
    for one, two in product(records[::3], records):
        assert_paired(one.compute(), two.compute())


@pytest.mark.parametrize("place", [0.5, 1])
def test_the_bounds_of_one_record_do_not_show_the_period_of_the_other(tmp_path, place):
    annual = loaded(tmp_path, place, "standard", "YS")
    januaries = noise(pd.date_range("2000", periods=100, freq="YS"), 0)
    with pytest.raises(ValueError, match=LATER):
        januaries.embed.forecast(predictors=annual, **LINEAR)


def test_bounds_that_end_later_are_refused_though_the_stamps_agree(tmp_path, capsys):
    july = days_of(cf_range(SIZE, "YS-JUL", "noleap").values, "noleap")
    years, from_july = (
        means(
            tmp_path / f"{freq}.nc",
            days_of(cf_range(SIZE + 1, freq, "noleap").values, "noleap"),
            july,
            "noleap",
        )
        for freq in ("YS", "YS-JUL")
    )
    words = ["forecast", years, "--predictors", "t", "--predictors-from", from_july]
    assert main([*map(str, words), "-q", "-o", str(tmp_path / "out.nc")]) != 0
    assert "cdo shifttime" in " ".join(capsys.readouterr().err.split())


@pytest.mark.parametrize(
    ("attrs", "pairs"),
    [
        ({"units": "days since 1950-1-1 00:00:00"}, True),
        ({"units": "days since 1950-02-01"}, False),
        ({"units": "days since 1950-01-01", "calendar": "360_day"}, False),
    ],
)
def test_numbers_pair_only_if_they_count_from_the_same_date(attrs, pairs):
    x, w = noise(np.arange(SIZE), 0), noise(np.arange(SIZE), 0)
    x.time.attrs["units"], w.time.attrs = "days since 1950-01-01", attrs
    if pairs:
        assert_paired(x, w)
    else:
        with pytest.raises(ValueError, match="same origin"):
            assert_paired(x, w)


def test_januaries_of_el_nino_are_not_forecast_from_their_decembers():
    index = xr.load_dataset(real_file("XRO_indices_oras5.nc")).Nino34
    januaries, decembers = (index[index.time.dt.month == each] for each in (1, 12))
    with pytest.raises(ValueError, match=LATER):
        januaries.embed.skill(predictors=decembers)
    known = decembers[:-1].assign_coords(time=januaries.time[1:].values)
    assert januaries.embed.skill(predictors=known).rmse[0] > 0.9
