"""`local_dimension`: its oracle, the values of CDSK, and what ties, gaps and noise give."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose

from tests import naive_fields
from tests.arrays import meaning
from tests.random_series import red_noise
from tests.real_data import real_file
from tests.test_analogues import AS_IT_IS, FIELD, cells, smooth_field
from xr_embed import set_options, systems
from xr_embed.analyses.local_dimension import local_dimension


def assert_equals_oracle(found, states):
    dimension, index = naive_fields.local_dimension(states, found.attrs["quantile"])
    assert np.isfinite(dimension).any()
    assert_allclose(found.dimension, dimension, rtol=1e-9)
    assert_allclose(found.extremal_index, index, atol=1e-7)


@pytest.mark.parametrize("seed", range(12))
def test_local_dimension_equals_the_oracle(seed):
    rng = np.random.default_rng(seed)
    variables, d = [(1, 2), (1, 4), (3, 1), (1, 20), (9, 3), (40, 1)][seed // 2]
    size, tau = rng.integers(200, 260), rng.integers(1, 3)
    x = red_noise(seed, (variables, size))
    if seed % 2:  # ties, and states that come again
        x = np.round(2 * x)
        x[:, -50:] = x[:, :50]
    x[:, rng.integers(size, size=2)] = np.nan
    found = local_dimension(cells(x), tau, d, quantile=[0.95, 0.9, 0.5][seed % 3], **AS_IT_IS)
    assert_equals_oracle(found, naive_fields.vectors(x, tau, d))


def test_a_field_that_is_screened_on_few_axes_equals_the_oracle():
    field = smooth_field(0, 651)  # whose quantile falls on a state
    with set_options(workers=2):
        found = local_dimension(field, weights=1, **FIELD)
    assert_equals_oracle(found, field.values.reshape(80, -1).T)
    assert 4 < found.dimension.median() < 6


def test_henon_as_in_cdsk():
    found = local_dimension(systems.henon(5000), state="component", weights=1)
    assert_allclose(
        [found.dimension.mean(), found.extremal_index.mean()], [1.3491, 0.9945], atol=5e-5
    )


def test_north_atlantic_pressure_as_in_cdsk():
    pressure = xr.load_dataset(real_file("ncep_slp_natl_2001_2010.nc")).slp
    both = local_dimension(pressure, weights=1, **FIELD)[["dimension", "extremal_index"]]
    assert_allclose(both.mean().to_dataarray(), [11.1914, 0.6114], atol=5e-5)
    assert_allclose(both.isel(time=1000).to_dataarray(), [14.28132, 0.700675], atol=5e-6)


def test_noise_gets_an_answer_with_open_settings():
    found = local_dimension(xr.DataArray(np.random.default_rng(0).normal(size=1500), dims="time"))
    assert meaning(found.status) == "ok"
    assert 0.7 * found.d < found.dimension.median() < 1.1 * found.d
    assert found.extremal_index.mean() > 0.95


def test_absent_summers_are_no_waits():
    days = pd.date_range("2000", periods=4000)
    x = cells(red_noise(0, (3, 4000), memory=0.97)).assign_coords(time=days)
    winters = local_dimension(x[:, days.month.isin([12, 1, 2])], **AS_IT_IS)
    unbroken = local_dimension(x[:, : winters.time.size], **AS_IT_IS)
    assert_allclose(winters.extremal_index.mean(), unbroken.extremal_index.mean(), atol=0.05)


def test_states_that_repeat_have_no_dimension():
    rain = np.maximum(red_noise(0, 600) - 0.5, 0)
    x = cells([rain, np.sin(np.arange(600) * np.pi / 10), np.arange(600) % 2, rain])
    x[3, 100:] = np.nan
    found = local_dimension(x, 1, 2)
    words = ["ok", "states_repeat", "states_repeat", "too_short"]
    assert [meaning(each) for each in found.status] == words
    is_dry = (rain[1:] == 0) & (rain[:-1] == 0)
    assert found.dimension[0, 1:][is_dry].isnull().all()
    assert found.dimension[0, 1:][~is_dry].notnull().mean() > 0.8


def test_nearly_dry_days_of_snowfall_have_no_dimension():
    found = local_dimension(xr.load_dataset(real_file("prsn_day_*.nc")).prsn, **FIELD)
    assert found.dimension.max() < 60
    assert 7 < found.dimension.median() < 10
    assert (found.dimension.isnull() == found.extremal_index.isnull()).all()


@pytest.mark.parametrize(
    ("variables", "size", "blur"),
    [(1, 900, 1e-6), (2, 1500, -1e-4), (5, 1000, 1e-7), (30, 2000, 1e-4), (200, 1200, 1e-5)],
)
def test_a_clump_that_is_seen_from_outside_gives_no_dimension(variables, size, blur):
    x = np.random.default_rng(size).normal(size=(variables, size))
    x[:, : size // 3] *= blur
    x[:, size // 3 :] += 20
    x[:, -1] = 1  # nearer to the clump than to the rest
    found = local_dimension(cells(x), 1, 1, **AS_IT_IS)
    assert np.flatnonzero(found.dimension.isnull()).tolist() == [size - 1]


@pytest.mark.parametrize("quantile", [0.9, 0.98, 0.997])
def test_attractors_and_noise_keep_every_value(quantile):
    for orbit in (systems.lorenz(2500), systems.rossler(2500), systems.henon(2500)):
        found = local_dimension(orbit, quantile=quantile, state="component")
        assert found.dimension.notnull().all()
    for variables in (3, 60, 600):
        x = np.random.default_rng(0).uniform(size=(variables, 1800))
        assert local_dimension(cells(x), quantile=quantile, **AS_IT_IS).dimension.notnull().all()


@pytest.mark.parametrize(
    ("size", "quantile", "words"),
    [
        (1000, 0.999, "leaves 1 of the 1,000 states.*0.994 at most, or a longer record"),
        (8, 0.9, "too few.*give a longer record"),
        (1000, 1, "out of range"),
        (1000, 1e-4, "takes every state as close"),
    ],
)
def test_a_quantile_that_leaves_too_few_is_refused(size, quantile, words):
    with pytest.raises(ValueError, match=words):
        local_dimension(xr.DataArray(red_noise(0, size), dims="time").chunk(), quantile=quantile)


def test_no_table_of_all_pairs_is_held():
    field = smooth_field(0, 8000, (4, 5))
    local_dimension(field[..., :300], **FIELD)
    tracemalloc.start()
    with set_options(workers=1):
        local_dimension(field, quantile=0.999, **FIELD)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 8000**2 / 2  # bytes


def test_a_record_past_the_limit_is_refused():
    with pytest.raises(ValueError, match="limit for the local dimension is 500,000"):
        xr.DataArray(np.zeros(500_001), dims="time").embed.local_dimension()
