"""Recurrence measures: known values, the definitions, the search for a radius, and the image."""

import tracemalloc

import numpy as np
import pytest
import xarray as xr

from tests import naive_measures as naive
from tests.arrays import meaning, series
from tests.naive import levels, vectors
from tests.random_series import awkward, red_noise
from xr_embed import systems
from xr_embed.analyses.recurrence import recurrence, recurrence_matrix
from xr_embed.kernels.base import pieces

METRICS = ["chebyshev", "euclidean"]
either_metric = pytest.mark.parametrize("metric", METRICS)


def assert_measures(found, expected, **tolerance):
    for name, value in expected.items():
        np.testing.assert_allclose(found[name], value, err_msg=name, **tolerance)


def test_values_of_pyunicorn_1_0_0_and_pyrqa_8_1_0():
    found = recurrence(systems.henon(1000).sel(component="x"), 1, 2, radius=0.1, theiler=0)
    expected = {
        "rate": 0.034512,
        "determinism": 0.845832,
        "mean_line": 3.569013,
        "longest_line": 23,
        "line_entropy": 1.668984,
        "laminarity": 0.037860,
        "trapping_time": 3.505376,
    }
    assert_measures(found, expected, rtol=0, atol=1e-6)
    lorenz = systems.lorenz(2000, dt=0.01).sel(component="x")
    expected = {"determinism": 0.994382, "longest_line": 364, "laminarity": 0.993786}
    assert_measures(recurrence(lorenz, 18, 3, radius=2, theiler=17), expected, rtol=0, atol=1e-6)


@pytest.mark.parametrize("d", [1, 3])
def test_embedding_gives_white_noise_lines(d):
    # A recurrence goes on if one more pair of samples is close, which has the chance rate^(1/d).
    found = recurrence(series(np.random.default_rng(0).random(4000)), 1, d)
    assert found.determinism == pytest.approx(1 - (1 - 0.05 ** (1 / d)) ** 2, abs=0.01)


@pytest.mark.parametrize("seed", range(20))
def test_equals_the_definition(seed):
    rng, metric = np.random.default_rng(seed), METRICS[seed % 2]
    size = rng.choice([40, 64, 65, 128, 131, 200])
    x = np.stack([awkward(seed + row, size) for row in range(3)])
    tau, d, theiler = rng.integers(1, 4, 3), rng.integers(1, 4, 3), rng.integers(0, 5, 3)
    radius = rng.uniform(0.2, 2, 3)
    settings = {"tau": tau, "d": d, "theiler": theiler, "radius": radius}
    by_cell = {name: xr.DataArray(each, dims="cell") for name, each in settings.items()}
    found = recurrence(series(x), metric=metric, **by_cell)
    for row in range(3):
        apart = naive.distances(vectors(x[row], tau[row], d[row]), metric)
        expected = naive.recurrence(apart, radius[row], theiler[row])
        assert_measures(found.isel(cell=row), expected, rtol=1e-12)


@pytest.mark.parametrize("seed", range(20))
def test_the_radius_gives_the_nearest_rate_that_there_is(seed):
    x, metric = awkward(seed), METRICS[seed % 2]
    rate, d = [0.05, 0.02, 0.3, 0.999][seed % 4], 1 + seed % 3
    found = recurrence(series(x), 2, d, rate=rate, metric=metric)
    best = naive.nearest_rate(naive.distances(vectors(levels(x), 2, d), metric), rate)
    assert abs(found.rate - rate) <= abs(best - rate) + 1e-6
    apart = naive.distances(vectors(x, 2, d), metric)
    assert_measures(found, naive.recurrence(apart, found.radius.item(), found.theiler.item()))
    xr.testing.assert_equal(recurrence(series(x), 2, d, radius=found.radius, metric=metric), found)


def test_the_rate_of_a_long_record_is_close_and_memory_is_linear():
    x = series(red_noise(0, 10_000))
    recurrence(x[:100], 1, 3)
    tracemalloc.start()
    found = recurrence(x, 1, 3)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert found.rate == pytest.approx(0.05, abs=2e-6)
    assert peak < x.size**2 / 16


@either_metric
@pytest.mark.parametrize("radius", [None, 2.0])
@pytest.mark.parametrize(
    ("scale", "shift", "dtype"), [(0.1, 0, "f8"), (0.18, 32, "f8"), (0.1, 273.15, "f4")]
)
def test_rounded_values_recur_alike_in_any_units(metric, radius, scale, shift, dtype):
    x = series((2 * awkward(5, 400)).round())
    plain = recurrence(x, metric=metric, radius=radius)
    converted = (scale * x + shift).astype(dtype)
    found = recurrence(converted, metric=metric, radius=radius and scale * radius)
    xr.testing.assert_equal(found.drop_vars("radius"), plain.drop_vars("radius"))
    assert found.radius == pytest.approx(scale * plain.radius.item(), rel=1e-4)


def test_a_pair_at_the_radius_does_not_recur():
    x = series(red_noise(0, 300).round())
    at, below, above = (recurrence(x, 1, 2, radius=r).rate for r in (1, 0.5, 1.000001))
    assert below == at < above


@either_metric
def test_the_turns_of_a_cycle_are_equal_despite_rounding(metric):
    found = recurrence(series(np.sin(2 * np.pi * np.arange(702) / 7)), 1, 3, metric=metric)
    assert_measures(found, {"rate": 1 / 7, "determinism": 1, "longest_line": 693})


@either_metric
def test_values_of_every_magnitude_still_get_the_rate(metric):
    growth = series(np.exp(0.1 * (np.arange(900) + red_noise(0, 900))))
    assert recurrence(growth, 1, 2, metric=metric).rate == pytest.approx(0.05, abs=1e-4)
    assert recurrence(growth, 1, 2, metric=metric, radius=1e200).rate == 1


@either_metric
def test_a_joint_state_has_one_delay_and_equals_the_definition(metric):
    orbit = systems.lorenz(200, dt=0.05).transpose("time", "component").assign_attrs(units="m")
    orbit[50:53, 1] = np.nan
    found = recurrence(orbit, state="component", weights=1, metric=metric)
    assert (found.d, found.radius.units) == (1, "m")
    apart = naive.distances(orbit.values, metric)
    assert_measures(found, naive.recurrence(apart, found.radius.item(), found.theiler.item()))
    assert recurrence(orbit, state="component").radius.units == "1"


@either_metric
def test_a_state_of_many_variables_keeps_them_all(metric):
    x = xr.DataArray(red_noise(0, (2, 25, 150)), dims=["run", "cell", "time"])
    radius = (
        xr.DataArray([1.1, 1.2], dims="run")
        * recurrence(x, state="cell", weights=1, metric=metric).radius
    )
    found = recurrence(x, state="cell", weights=1, metric=metric, radius=radius, theiler=2)
    for run in range(2):
        apart = naive.distances(x.values[run].T, metric)
        assert_measures(found.isel(run=run), naive.recurrence(apart, radius[run].item(), 2))
    assert (recurrence(x, state="cell", components=3).components == 3).all()
    gappy = x.where(np.random.default_rng(0).random(x.shape) > 0.2)
    assert recurrence(gappy, state="cell").determinism.notnull().all()


def test_a_very_large_state_is_reduced():
    x = xr.DataArray(0.0).expand_dims(cell=1000, time=5000).chunk()
    assert "components" in recurrence(x, state="cell")
    assert "components" not in recurrence(x, state="cell", components="all")


@pytest.mark.parametrize("memory", [0, 0.9, 1])
def test_noise_gets_measures_and_the_settings_that_gave_them(memory):
    x = series(red_noise(0, 500, memory))
    found = recurrence(x)
    assert meaning(found.status) == "ok"
    assert np.isfinite(found.to_dataarray()).all()
    xr.testing.assert_equal(recurrence(x, found.tau, found.d, theiler=found.theiler), found)


@pytest.mark.parametrize(
    ("values", "keywords", "reason"),
    [
        (np.full(99, np.nan), {}, "no_data"),
        (np.ones(99), {}, "constant"),
        (red_noise(0, 20), {}, "too_short"),
        (red_noise(0, 99), {"tau": 10**9, "d": 2}, "too_short"),
        (red_noise(0, 99), {"theiler": 99, "radius": 1}, "too_short"),
        (red_noise(0, 99), {"radius": xr.DataArray(np.nan)}, "no_parameters"),
    ],
)
def test_reasons_for_no_result(values, keywords, reason):
    found = recurrence(series(values), **keywords)
    assert meaning(found.status) == reason
    assert (
        found.drop_vars(["status", "tau", "d", "theiler", "wild_values"])
        .to_dataarray()
        .isnull()
        .all()
    )


def test_a_ramp_never_returns():
    found = recurrence(series(np.arange(100)), 1, 1, radius=1.5, theiler=1)
    assert meaning(found.status) == "no_recurrence"
    assert_measures(found, {"rate": 0.0298, "determinism": np.nan, "laminarity": 1})


def test_small_pieces_change_nothing(monkeypatch):
    x = series(np.stack([awkward(seed, 200) for seed in range(4)]))
    whole = recurrence_matrix(x, 1, 2, pixels=30)
    for steps in (1, 30_000):
        monkeypatch.setattr(pieces, "_STEPS_PER_PIECE", steps)
        xr.testing.assert_identical(recurrence_matrix(x, 1, 2, pixels=30), whole)


@pytest.mark.parametrize(("pixels", "side"), [(1000, 1), (30, 5)])
def test_the_image_is_the_share_of_pairs_that_recur(pixels, side):
    x = series(awkward(1, 150), "D")
    x[60:70] = np.nan
    found = recurrence_matrix(x.drop_isel(time=[64, 65]), 2, 2, pixels=pixels)
    apart = naive.distances(vectors(x.values, -2, 2))
    matrix = xr.DataArray(np.where(np.isnan(apart), np.nan, apart < found.radius.item()))
    np.testing.assert_allclose(found.matrix, matrix.coarsen(dim_0=side, dim_1=side).mean())
    np.testing.assert_array_equal(found.row, x.time[::side])


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"rate": 5}, "rate=5 is out of range"),
        ({"radius": 0}, "radius=0 is out of range"),
        ({"radius": xr.DataArray([1, -1], dims="cell")}, "radius holds -1"),
        ({"radius": 1, "rate": 0.1}, "rate=0.1 has no effect"),
        ({"metric": "taxi"}, "metric='taxi' is unknown"),
    ],
)
def test_bad_arguments(keywords, message):
    with pytest.raises(ValueError, match=message):
        recurrence(series(red_noise(0, (2, 50))), **keywords)


def test_too_long_a_record_is_refused():
    with pytest.raises(ValueError, match="limit for recurrence is 500,000"):
        recurrence(series(np.zeros(500_001)))
