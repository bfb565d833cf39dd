"""Series with a longer step than their axis: a stock beside a coin, or quarters among months."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from tests.arrays import meaning
from tests.calls import CALLS
from xr_embed import systems
from xr_embed.fronts.cli.main import main

WITH_STATUS = ["estimate", "lyapunov", "cross_map", "nonlinearity", "forecast", "hindcast", "skill"]
WITH_STATUS += ["analogues", "local_dimension", "modes", "recurrence", "transfer_entropy"]


@pytest.fixture(scope="module")
def panel():
    days = xr.date_range("2020-01-01", periods=700)
    values = np.tile(systems.henon(700).sel(component="x").values, (3, 1))
    values[1, days.dayofweek < 5] = values[0, :500]
    values[1, days.dayofweek > 4] = values[2] = np.nan
    return xr.DataArray(values, {"asset": ["coin", "stock", "delisted"], "time": days})


@pytest.mark.parametrize("name", WITH_STATUS)
@pytest.mark.parametrize("lazy", [False, True])
def test_the_result_names_the_cause(panel, name, lazy):
    found = CALLS[name](panel.chunk(asset=2) if lazy else panel).compute()
    assert [meaning(each) for each in found.status] == ["ok", "weekdays_only", "no_data"]
    xr.testing.assert_equal(found.isel(asset=0), CALLS[name](panel[0]))


def test_business_days_give_the_result_of_the_stock_alone(panel):
    assert "step='B'" in panel[1].embed.explain()
    alone = panel[1].dropna("time").embed.estimate()
    xr.testing.assert_equal(panel.embed.estimate(step="B").isel(asset=1), alone)
    assert alone.d == 2


def test_a_stated_day_makes_gaps_of_the_weekends(panel):
    assert meaning(panel[1].embed.forecast(step="1D").status) != "weekdays_only"


def test_a_state_with_such_a_variable_names_the_cause(panel):
    assert meaning(panel.embed.estimate(state="asset").status) == "weekdays_only"


def every(count, first=0):
    return lambda stamps: np.arange(len(stamps)) % count == first


# The axis, the rows that hold data, and their step.
COARSER = {
    "hours": (pd.date_range("2020", periods=1200, freq="10min"), every(6), "1h"),
    "twenty past": (pd.date_range("2020", periods=1200, freq="10min"), every(6, 2), "1h"),
    "quarters": (pd.date_range("1950", periods=600, freq="MS"), every(3, 2), "3 months"),
    "years": (xr.date_range("1900", None, 1800, "ME", calendar="360_day"), every(12, 6), "1 year"),
    "month ends": (pd.date_range("2000", "2012"), lambda days: days.is_month_end, "1 month"),
    "Fridays": (pd.date_range("2000", periods=1400), lambda days: days.day_of_week == 4, "7D"),
    "closes": (
        pd.date_range("2000", periods=1100, freq="6h"),
        lambda hours: (hours.hour == 18) & (hours.day_of_week < 5),
        "1 trading day",
    ),
    "every second": (np.arange(400) / 4, every(2, 1), 0.5),
}


def coarse(kind, missing=0.1):
    stamps, rule, step = COARSER[kind]
    rows = np.flatnonzero(rule(stamps))
    values = np.full(len(stamps), np.nan)
    values[rows] = systems.henon(len(rows)).sel(component="x")
    values[rows[:-9][np.random.default_rng(0).random(len(rows) - 9) < missing]] = np.nan
    return xr.DataArray(values, {"time": stamps}, name="x"), step


@pytest.mark.parametrize("kind", COARSER)
def test_a_coarser_series_is_named_and_its_step_mends_it(kind):
    da, step = coarse(kind)
    said = " ".join(da.embed.explain().split())
    assert "coarser_than_step" in said
    assert f"step={step!r}" in said
    for name in ("estimate", "forecast"):
        assert meaning(CALLS[name](da).status) == "coarser_than_step"
    for name in ("estimate", "forecast", "surrogates", "anomalies"):
        found = CALLS[name](da[::-1].chunk(time=500), step=step)
        found = found.dropna("time") if name == "anomalies" else found
        xr.testing.assert_equal(found, CALLS[name](da.dropna("time")[::-1]))


@pytest.mark.parametrize("name", WITH_STATUS)
def test_a_coarser_series_in_a_lazy_panel_is_named(name):
    sparse, _ = coarse("quarters")
    dense = sparse.copy(data=systems.henon(sparse.size).sel(component="x"))
    found = CALLS[name](xr.concat([dense, sparse], "site").chunk(site=2)).compute()
    assert [meaning(each) for each in found.status] == ["ok", "coarser_than_step"]
    xr.testing.assert_equal(found.isel(site=0), CALLS[name](dense))


def test_so_it_is_in_windows_states_and_beside_a_library():
    da, _ = coarse("quarters")
    dense = da.fillna(0) + np.sin(np.arange(da.size))
    for found in (
        da.embed.rolling(200).recurrence().isel(time=0),
        da.embed.rolling(200).trend("permutation_entropy", tau=3, surrogates=3).squeeze(),
        xr.concat([dense, da], "site").embed.estimate(state="site"),
        xr.concat([dense, da], "site").embed.forecast(state="site").isel(site=1),
        da[400:].embed.forecast(library=da[:400]),
        da[400:].embed.analogues(library=da[:400]),
    ):
        assert meaning(found.status) == "coarser_than_step"


def test_methods_without_a_status_give_the_numbers_of_dropna_or_none():
    da, _ = coarse("twenty past", missing=0)
    sparse, alone = da.embed, da.dropna("time").embed
    np.testing.assert_allclose(sparse.acf(18)[::6], alone.acf(3), atol=0.02)
    np.testing.assert_allclose(sparse.ami(18)[::6], alone.ami(3))
    assert sparse.permutation_entropy(tau=6) == alone.permutation_entropy()
    for empty in (sparse.acf(5)[1:], sparse.permutation_entropy(), sparse.surrogates(2)):
        assert empty.isnull().all()


@pytest.mark.parametrize("valid", [0.02, 0.08, 0.3, 0.5])
def test_gaps_at_random_are_gaps(valid):
    rng = np.random.default_rng(0)
    values = np.where(rng.random((20, 3000)) < valid, rng.normal(size=(20, 3000)), np.nan)
    found = xr.DataArray(values, dims=["site", "time"]).embed.recurrence(tau=1, d=1)
    assert "coarser_than_step" not in map(meaning, found.status)


def test_a_longer_step_drops_no_data_and_the_own_step_makes_gaps():
    da, step = coarse("hours")
    assert meaning(da.embed.recurrence(tau=6, d=2, step="10min").status) == "ok"
    with pytest.raises(ValueError, match="unevenly spaced"):
        xr.concat([da, da.fillna(0)], "site").embed.acf(step=step)


def test_the_shell_names_the_step_and_takes_it(tmp_path, capsys):
    da, step = coarse("quarters")
    da.to_netcdf(path := str(tmp_path / "in.nc"))
    assert main(["explain", path]) == 0
    assert "--step '3 months'" in " ".join(capsys.readouterr().out.split())
    assert main(["forecast", path, "--step", step, "-q", "-o", str(tmp_path / "out.nc")]) == 0
    expected = da.dropna("time").embed.forecast().forecast
    np.testing.assert_array_equal(xr.load_dataset(tmp_path / "out.nc").forecast, expected)
