"""The neighbour search equals brute force, by either strategy and for every kind of state."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.spatial import cKDTree

from tests import naive
from tests.random_series import awkward, red_noise
from xr_embed.kernels.base import pieces
from xr_embed.kernels.base.signals import Signals
from xr_embed.kernels.search import neighbours, tree
from xr_embed.kernels.search.neighbours import nearest
from xr_embed.kernels.search.states import States
from xr_embed.kernels.search.subsets import nearest_members

either_strategy = pytest.mark.parametrize("strategy", ["sweep", "pruned"])


def delays(x, tau, d, spare=0, **settings):
    return States.delays(Signals.scalar(np.atleast_2d(x)), tau, d, spare=spare, **settings)


@either_strategy
@pytest.mark.parametrize("seed", range(30))
def test_equals_brute_force(strategy, seed):
    rng = np.random.default_rng(seed)
    n, dimensions = int(rng.integers(8, 300)), int(rng.integers(1, 6))
    x = np.stack([awkward(seed + row, n) for row in range(3)])
    tau, d, theiler = rng.choice([1, 2, 7, 9], 3), rng.integers(1, 4, 3), rng.integers(0, 12, 3)
    direction, past_only = rng.choice(["ahead", "back"]), bool(rng.integers(2))
    library, queries = rng.random((2, 3, n)) < (0.7 if seed % 4 == 0 else 1)
    k = int(rng.integers(2, 7)) if seed % 3 == 0 else 1
    same = {"k": k, "spare": int(rng.integers(2)), "chebyshev": bool(seed % 2)}

    states = delays(x, tau, d, dimensions, theiler=theiler, direction=direction)
    masks = {"library": library, "queries": queries, "past_only": past_only}
    found = nearest(states, dimensions=dimensions, strategy=strategy, **masks, **same)
    for row, offset in np.ndindex(3, dimensions):
        window = {"before": theiler[row], "after": n if past_only else theiler[row]}
        step = tau[row] if direction == "ahead" else -tau[row]
        sample, distance = naive.neighbours(
            x[row], step, d[row] + offset, library=library[row], **window, **same
        )
        asked = queries[row, :, None]
        assert_array_equal(found.sample[row, :, offset], np.where(asked, sample, -1))
        assert_array_equal(found.distance[row, :, offset], np.where(asked, distance, np.nan))


@either_strategy
@pytest.mark.parametrize("seed", range(36))
def test_joint_uneven_and_pooled_states_equal_brute_force(strategy, seed):
    rng = np.random.default_rng(seed)
    variables, count, n = 1 + seed % 3, 1 + seed // 3 % 3, int(rng.integers(20, 120))
    runs = np.array([awkward(seed + each, n) for each in range(count * variables)])
    runs = runs.reshape(count, variables, n)
    lags = np.append(0, np.sort(rng.choice(np.arange(1, 25), 3, replace=False)))
    lags *= rng.choice([1, -1])
    theiler, k, chebyshev = int(rng.choice([0, 4, 500])), int(rng.choice([1, 4])), bool(seed % 2)

    padded = np.concatenate([runs, np.full_like(runs, np.nan)], axis=2)
    signals = Signals(padded.transpose(1, 0, 2).reshape(1, variables, -1), n)
    states = States.lagged(signals, lags[None], theiler)._replace(d=np.array([1]))
    found = nearest(states, dimensions=4, k=k, chebyshev=chebyshev, strategy=strategy)
    real = np.arange(signals.size) % (2 * n) < n
    places = np.append(np.flatnonzero(real), -1)
    for d in range(1, 5):
        sample, distance = naive.joint_neighbours(
            runs, lags[:d], d, k=k, theiler=theiler, chebyshev=chebyshev
        )
        assert_array_equal(found.sample[0, real, d - 1], places[sample])
        assert_array_equal(found.distance[0, real, d - 1], distance)
    assert (found.sample[0, ~real] == -1).all()


@either_strategy
@pytest.mark.parametrize("k", [1, 3])
def test_a_packed_result_lists_the_queries_in_time_order(strategy, k):
    x = np.stack([awkward(seed, 200) for seed in range(4)])
    queries = np.random.default_rng(0).random(x.shape) < np.array([[0.1], [0.6], [0], [1]])
    settings = {"dimensions": 3, "k": k, "queries": queries, "strategy": strategy}
    states = delays(x, 2, 1, 2, theiler=3)
    spread, packed = nearest(states, **settings), nearest(states, packed=True, **settings)
    for row, count in enumerate(queries.sum(axis=1)):
        assert_array_equal(packed.sample[row, :count], spread.sample[row, queries[row]])
        assert_array_equal(packed.distance[row, :count], spread.distance[row, queries[row]])
        assert (packed.sample[row, count:] == -1).all()
    assert (packed.sample[0] >= 0).any()


@either_strategy
def test_equals_scipy_on_a_long_series(strategy):
    x = red_noise(0, 8000)
    points = naive.vectors(x, 3, 4)[:-9]
    found = nearest(delays(x, 3, 4, direction="ahead"), strategy=strategy)
    assert_array_equal(found.sample[0, :-9, 0, 0], cKDTree(points).query(points, 2)[1][:, 1])


@either_strategy
def test_small_pieces_change_nothing(strategy, monkeypatch):
    states = delays(np.stack([awkward(seed, 200) for seed in range(3)]), 2, 1, 3)
    whole = nearest(states, dimensions=4, strategy=strategy)
    monkeypatch.setattr(pieces, "_STEPS_PER_PIECE", 30_000)
    assert_array_equal(nearest(states, dimensions=4, strategy=strategy).sample, whole.sample)


@either_strategy
@pytest.mark.parametrize(
    ("x", "tau", "active"),
    [([np.nan] * 40, 1, True), ([1], 1, True), (range(40), 1, False), (range(40), 10**9, True)],
)
def test_no_vectors_give_no_neighbours(strategy, x, tau, active):
    states = delays(np.array(x, float), tau, 2, 2, active=np.array([active]))
    assert (nearest(states, dimensions=3, strategy=strategy).sample == -1).all()


def hard_for_float32(n=400):
    noise, turns = red_noise(0, n), np.sin(2 * np.pi * np.arange(n) / 3.5)
    return {
        "a cycle, equal but for rounding": turns,
        "differences near float32's last bit": turns + 1e-7 * noise,
        "an offset": 1e9 + noise,
        "two levels far apart": noise + 1e8 * (np.arange(n) > n // 2),
        "one huge value": np.where(np.arange(n) == 77, 1e140, noise),
        "every magnitude": np.exp(15 * noise),
        "squares that underflow": 1e-162 * noise,
        "whole numbers with inexact squares": (3000 * turns).round() * 1000 + noise.round(),
        "three levels": (noise / 2).round().clip(-1, 1),
        "tenths": noise.round(1),
        "a dry clump": np.maximum(noise - 2, 0),
    }


@either_strategy
@pytest.mark.parametrize(("k", "chebyshev"), [(1, False), (3, True), (40, False)])
@pytest.mark.parametrize("kind", hard_for_float32())
def test_the_sketch_changes_no_result(strategy, k, chebyshev, kind, monkeypatch):
    monkeypatch.setattr(tree, "_NOTED_GROUPS", 9)
    monkeypatch.setattr(tree, "_BLOCKS_PER_SQUARED_GROUP", 2)
    x = hard_for_float32()[kind]
    states, same = (
        delays(x, 1, 3, 1, theiler=2, direction="ahead"),
        {"k": k, "chebyshev": chebyshev},
    )
    sample, distance = naive.neighbours(x, 1, 3, before=2, after=2, **same)
    for dimensions in (1, 2):
        found = nearest(states, dimensions=dimensions, strategy=strategy, **same)
        assert_array_equal(found.sample[0, :, 0], sample)
        assert_array_equal(found.distance[0, :, 0], distance)


@either_strategy
def test_a_record_too_long_for_float32_times_gets_the_same(strategy, monkeypatch):
    states = delays(np.stack([awkward(seed, 200) for seed in range(5)]), 2, 1, 3, theiler=4)
    sketched = nearest(states, dimensions=4, k=2, strategy=strategy)
    monkeypatch.setattr(neighbours, "LONGEST_SKETCHED", 100)
    assert_array_equal(nearest(states, dimensions=4, k=2, strategy=strategy), sketched)


def test_plain_delays_copy_nothing():
    x = red_noise(0, (2, 50))
    assert np.shares_memory(delays(x, 3, 4).values, x)


@pytest.mark.parametrize("seed", range(15))
def test_one_ranking_serves_each_library_as_its_own_search(seed):
    rng, n = np.random.default_rng(seed), 90
    x = np.stack([awkward(seed + row, n) for row in range(3)])
    states = delays(x, *rng.integers(1, 4, (2, 3)), theiler=rng.integers(0, 12, 3))
    usable, rows = states.complete(), rng.integers(3, size=12)
    libraries = usable[rows] & (rng.random((12, n)) < rng.random((12, 1)) ** 2)
    found = nearest_members(states, usable, rows, libraries, 4)
    asked = {"library": libraries, "queries": usable[rows], "packed": True}
    expected = nearest(states.take(rows), k=4, **asked)
    assert (expected.sample >= 0).any()
    assert_array_equal(found.sample, expected.sample)
    assert_array_equal(found.distance, expected.distance)
