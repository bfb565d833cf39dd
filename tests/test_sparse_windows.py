"""A window that is mostly gaps has no result, unless such gaps are usual in its series."""

import numpy as np
import pytest
import xarray as xr

from tests.arrays import meaning
from xr_embed.fronts.cli.main import main

SIZE = 600
MONTHS = xr.date_range("1950", periods=SIZE, freq="MS")
STEPS = np.arange(SIZE)


def noise(present=True, seed=0):
    values = np.random.default_rng(seed).normal(size=SIZE)
    return xr.DataArray(np.where(present, values, np.nan), {"time": MONTHS}, name="x")


def counts(da, like):
    return da.notnull().rolling(time=like.attrs["window"]).sum().sel(time=like.time)


RECORDS = {
    "late start": (STEPS >= 236, 120),
    "early end": (STEPS < 305, 120),
    "long hole": ((STEPS < 150) | (STEPS > 420), 100),
    "only the ends": ((STEPS < 90) | (STEPS > 500), 80),
    "a few samples": (STEPS > 570, 200),
    "a stray first sample": ((STEPS == 3) | (STEPS > 350), 150),
}


@pytest.mark.parametrize("name", RECORDS)
@pytest.mark.parametrize("form", ["memory", "lazy", "absent rows"])
def test_half_a_window_is_needed(name, form):
    present, window = RECORDS[name]
    da = noise(present)
    given = {
        "memory": da,
        "lazy": da.chunk(time=70),
        "absent rows": da[present | (STEPS % 599 == 0)],
    }
    found = given[form].embed.rolling(window).permutation_entropy().compute()
    np.testing.assert_array_equal(found.notnull(), counts(da, found) >= window / 2)
    assert not (found < 0.9).any()


METHODS = {
    "acf": lambda windows, _: windows.acf(2),
    "sample_entropy": lambda windows, _: windows.sample_entropy(),
    "recurrence": lambda windows, _: windows.recurrence(tau=1, d=2).determinism,
    "forecast": lambda windows, _: windows.forecast(1, model="mean").forecast,
    "other": lambda _, da: (
        noise(seed=1).embed.rolling(120, 20).transfer_entropy(da, estimator="gaussian").p_value
    ),
}


@pytest.mark.parametrize("name", METHODS)
def test_any_method_and_any_second_array(name):
    da = noise(STEPS >= 315)
    found = METHODS[name](da.embed.rolling(120, 20), da)
    has_value = found.notnull().any([dim for dim in found.dims if dim != "time"])
    np.testing.assert_array_equal(has_value, counts(da, found) >= 60)


def test_the_status_tells_few_samples_from_none():
    panel = xr.concat([noise(STEPS >= 315), noise()], "station")
    found = panel.embed.rolling(120, 60).recurrence(tau=1, d=2)
    words = [meaning(each) for each in found.status.isel(station=0)]
    assert words == ["no_data"] * 4 + ["too_short"] + ["ok"] * 4
    assert (found.status.isel(station=1) == 0).all()


@pytest.mark.parametrize(
    "present", [MONTHS.month < 5, STEPS % 7 < 2, np.random.default_rng(1).random(SIZE) < 0.35]
)
def test_gaps_that_are_usual_cost_no_window(present):
    assert noise(present).embed.rolling(120).acf(1).notnull().all()
    late = noise(present & (STEPS >= 300)).embed.rolling(120, 24).acf(1).sel(lag=1)
    assert late.isnull()[late.time < MONTHS[345]].all()
    assert late.notnull()[late.time > MONTHS[380]].all()


def test_a_variable_that_is_mostly_gaps_does_not_cut_its_state_short():
    state = xr.concat([noise(), noise(seed=1), noise(STEPS >= 570, 2)], "variable")
    both = (each.embed.rolling(120).recurrence(state="variable") for each in (state, state[:2]))
    np.testing.assert_allclose(*(each.determinism for each in both))


def test_a_late_start_is_no_trend():
    panel = xr.concat([noise(STEPS >= 400, seed) for seed in range(60)], "station")
    found = panel.embed.rolling(120, 6).trend("permutation_entropy", surrogates=1)
    assert (found.windows == 24).all()
    assert abs(found.kendall_tau.mean()) < 0.25


def test_in_the_shell(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    noise(STEPS >= 236).to_netcdf("in.nc")
    assert main(["permutation-entropy", "in.nc", "--window", "120", "-o", "out.nc"]) == 0
    assert xr.load_dataset("out.nc").permutation_entropy.min() > 0.9
