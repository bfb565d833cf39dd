"""Permutation and sample entropy: known values, the definitions, and what must not matter."""

import numpy as np
import pytest
import xarray as xr
from scipy.special import erf

from tests import naive_measures as naive
from tests.arrays import series
from tests.random_series import awkward, red_noise
from xr_embed import systems
from xr_embed.analyses.entropy import permutation_entropy, sample_entropy
from xr_embed.kernels.base import pieces

either = pytest.mark.parametrize("entropy", [permutation_entropy, sample_entropy])


def test_values_of_antropy_0_2_3():
    found = permutation_entropy(series([4, 7, 9, 10, 6, 11, 3]))
    assert found == pytest.approx(1.521928 / np.log2(6), abs=1e-6)
    henon = systems.henon(1000).sel(component="x")
    assert sample_entropy(henon) == pytest.approx(0.459635, abs=1e-6)


def test_closed_forms():
    noise = series(np.random.default_rng(0).normal(size=20_000))
    assert sample_entropy(noise) == pytest.approx(-np.log(erf(0.1)), abs=0.01)
    assert permutation_entropy(noise, d=4) == pytest.approx(1, abs=1e-3)
    # A walk keeps its direction for half the time, in two orders, and turns in the other four.
    assert permutation_entropy(noise.cumsum()) == pytest.approx(2.5 / np.log2(6), abs=3e-3)
    assert permutation_entropy(series(np.arange(50))) == 0
    assert sample_entropy(series(np.tile([0, 3, 1, 7], 50))) == 0


def test_a_tie_is_shared_among_its_orders():
    # (0, 0, 1) is half of each of two orders, and (0, 1, 2) is one of those.
    expected = naive.nats([1.5, 0.5]) / np.log(6)
    assert permutation_entropy(series([0, 0, 1, 2])) == pytest.approx(expected)
    coin = np.random.default_rng(0).random(20_000) < 0.1
    assert permutation_entropy(series(coin), d=5) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("seed", range(15))
def test_equals_the_definition(seed):
    rng = np.random.default_rng(seed)
    x = np.stack([awkward(seed + row, 150) for row in range(3)])
    tau, d, radius = rng.integers(1, 5, 3), rng.integers(1, 5, 3), rng.uniform(0.1, 1)
    by_cell = [xr.DataArray(each, dims="cell") for each in (tau, d)]
    orders = permutation_entropy(series(x), by_cell[0], by_cell[1] + 1)
    matches = sample_entropy(series(x), *by_cell, radius=radius)
    for row in range(3):
        expected = naive.permutation_entropy(x[row], tau[row], d[row] + 1)
        np.testing.assert_allclose(orders[row], expected, rtol=1e-12)
        expected = naive.sample_entropy(x[row], tau[row], d[row], radius)
        np.testing.assert_allclose(matches[row], expected, rtol=1e-12)


@pytest.mark.parametrize(("d", "size"), [(6, 2500), (8, 40)])
def test_long_orders_equal_the_definition(d, size):
    x = awkward(1, size)
    expected = naive.permutation_entropy(x, 1, d)
    assert permutation_entropy(series(x), d=d) == pytest.approx(expected, rel=1e-12)


@either
def test_changes_of_rounded_prices_keep_their_ties(entropy):
    ticks = np.random.default_rng(0).integers(-3, 4, 500)
    changes = np.diff((100 + 0.01 * ticks.cumsum()).round(2))
    assert len(np.unique(changes)) > 7
    assert entropy(series(changes)) == pytest.approx(entropy(series(ticks[1:])).item(), rel=1e-12)


@pytest.mark.parametrize("seed", range(5))
def test_only_the_order_of_values_matters_to_permutation_entropy(seed):
    x = series(awkward(seed))
    for other in (np.arcsinh(x), -x, x[::-1]):
        assert permutation_entropy(other, 2, 4) == pytest.approx(
            permutation_entropy(x, 2, 4).item()
        )


@either
def test_small_pieces_change_nothing(entropy, monkeypatch):
    x = series(np.stack([awkward(seed, 300) for seed in range(4)]))
    whole = entropy(x)
    monkeypatch.setattr(pieces, "_STEPS_PER_PIECE", 30_000)
    xr.testing.assert_identical(entropy(x), whole)


@either
def test_series_without_an_entropy(entropy):
    x = red_noise(0, (5, 200))
    x[0], x[1], x[2, ::2] = np.nan, 3.0, np.nan
    tau = xr.DataArray([1, 1, 1, np.nan, 1], dims="cell")
    assert entropy(series(x), tau).isnull().values.tolist() == [True] * 4 + [False]
    assert entropy(series(x), 10**9).isnull().all()
    assert entropy(series([1.0, 3, 2])).isnull()


@pytest.mark.parametrize(
    ("entropy", "keywords", "message"),
    [
        (permutation_entropy, {"d": 1}, "from 2 to 8"),
        (permutation_entropy, {"d": 9}, "from 2 to 8"),
        (permutation_entropy, {"d": xr.DataArray([3, 9], dims="cell")}, "from 2 to 8"),
        (permutation_entropy, {"tau": None}, "tau=None is not chosen"),
        (sample_entropy, {"d": None}, "d=None is not chosen"),
        (sample_entropy, {"radius": 0}, "radius=0 is out of range"),
    ],
)
def test_bad_arguments(entropy, keywords, message):
    with pytest.raises((TypeError, ValueError), match=message):
        entropy(series(red_noise(0, (2, 50))), **keywords)


def test_too_long_a_record_is_refused():
    with pytest.raises(ValueError, match="limit for sample entropy is 1,000,000"):
        sample_entropy(series(np.zeros(1_000_001)))
