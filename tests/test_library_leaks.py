"""A library must not hold the samples that are to be forecast."""

import numpy as np
import pytest
import xarray as xr

import xr_embed
from tests.forecast_data import monthly
from tests.random_series import red_noise

LEAK = "library_holds_outcomes"
SIMPLEX = {"model": "simplex", "tau": 1, "d": 2}
X, OTHER = (monthly(red_noise(seed, 400, memory=0)) for seed in (0, 1))


def status(result):
    return xr_embed.as_words(result.compute()).status.values.tolist()


def plain(values):
    return xr.DataArray(np.asarray(values, float), dims=("run", "time")[-np.ndim(values) :])


@pytest.mark.parametrize("method", ["skill", "hindcast"])
def test_the_record_itself_is_refused(method):
    with pytest.raises(ValueError, match="library is the data itself"):
        getattr(X.embed, method)(model="simplex", library=X.copy())


LEAKS = {
    "a run": xr.concat([OTHER, X], "run"),
    "past the start": X[:202],
    "the end": X[370:],
    "the middle": X[150:300],
    "other units": 32 - 1.8 * X,
    "single precision": (X + 280).astype("f4"),
    "shifted": X.shift(time=7),
    "other dates": X[:350].assign_coords(time=X.time[50:].values),
    "gaps": X.where(OTHER > -1),
    "lazy": X.chunk(time=100),
}


@pytest.mark.parametrize("name", LEAKS)
def test_a_copy_gives_no_scores(name):
    result = X.embed.skill(library=LEAKS[name], **SIMPLEX)
    assert status(result) == LEAK
    assert result[["skill_score", "p_value", "horizon", "rmse"]].isnull().all().to_dataarray().all()


def test_each_series_is_judged_alone_and_lazily():
    x = xr.concat([X, X, X * np.nan, X * 0], "site").chunk(site=1)
    result = x.embed.hindcast(library=xr.concat([X, OTHER, X, X * 0], "site"), **SIMPLEX)
    assert result.forecast.chunks
    assert status(result) == [LEAK, "ok", "gap_at_origin", "constant"]
    alone = X.embed.hindcast(library=OTHER, **SIMPLEX)
    np.testing.assert_array_equal(result.forecast[1], alone.forecast)


def test_the_records_own_past_is_a_fair_library():
    assert status(X.embed.skill(library=X[:201], **SIMPLEX)) == "ok"
    assert status(X[200:].embed.skill(library=X[:200], **SIMPLEX)) == "ok"
    assert status(X.embed.forecast(library=X, **SIMPLEX)) == "ok"
    assert status(X[:399].embed.forecast(library=X, **SIMPLEX)) == LEAK


def kinds():
    rng, t = np.random.default_rng(2), np.arange(3000)
    yield "flow", xr_embed.systems.lorenz(3000).isel(component=0).values
    yield "map", xr_embed.systems.henon(3000).isel(component=0).values
    yield "walk", rng.normal(size=3000).cumsum()
    yield "showers", rng.exponential(size=3000) * (rng.random(3000) < 0.1)
    yield "coin", rng.integers(2, size=3000)
    yield "clean cycle", np.sin(t * np.pi / 6) + 1e-3 * rng.normal(size=3000)


@pytest.mark.parametrize("values", [pytest.param(v, id=name) for name, v in kinds()])
def test_like_runs_are_no_copies(values):
    x, runs = plain(values[:300]), values.reshape(10, 300)
    assert status(x.embed.skill(library=plain(runs[1:]), **SIMPLEX)) == "ok"
    assert status(x.embed.skill(library=plain(runs * 2), **SIMPLEX)) == LEAK


@pytest.mark.parametrize("shape", [np.sin, lambda t: t % 7, lambda t: t, lambda t: 1.01**t])
def test_an_exact_pattern_repeats_in_any_run(shape):
    values = shape(np.arange(600))
    assert status(plain(values[300:]).embed.skill(library=plain(values[:300]), **SIMPLEX)) == "ok"
