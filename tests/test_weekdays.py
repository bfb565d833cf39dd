"""A series that trades on weekdays, in a panel with one that trades every day."""

import numpy as np
import pytest
import xarray as xr

from tests.arrays import meaning
from tests.calls import CALLS
from xr_embed import systems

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
