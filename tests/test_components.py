"""The leading components of one state in memory."""

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from tests.red_fields import distance_error, red_state, svd_scores, with_gaps
from xr_embed.kernels.base import components
from xr_embed.kernels.base.census import in_sequence, take_census
from xr_embed.kernels.base.components import fit


def plain_scores(x, count):
    return fit(x, count, np.ones(len(x))).scores(x)


@pytest.mark.parametrize("shape", [(30, 500), (500, 30), (12, 12), (6, 300)])
@pytest.mark.parametrize("standardised", [False, True])
def test_the_singular_value_decomposition(shape, standardised):
    x = red_state(*shape)
    weights = 1 / x.std(axis=1) if standardised else np.linspace(0.5, 2, len(x))
    basis = fit(x, 5, None if standardised else weights)
    weighed = x * weights[:, None]
    expected = svd_scores(weighed, 5)
    np.testing.assert_allclose(basis.scores(x), expected, atol=1e-9)
    assert basis.share == pytest.approx(expected.var(axis=1).sum() / weighed.var(axis=1).sum())


@pytest.mark.parametrize("shape", [(80, 200), (200, 80)])
@pytest.mark.parametrize("unit", [1, 1e-20])
def test_the_iterative_solver(monkeypatch, shape, unit):
    monkeypatch.setattr(components, "_LARGEST_GRAM", 50)
    x = red_state(*shape)
    np.testing.assert_allclose(plain_scores(x * unit, 10) / unit, svd_scores(x, 10), atol=1e-8)


def test_land_constants_and_variables_without_weight_are_left_out():
    x = red_state(40, 200)
    more = np.vstack([np.full((3, 200), np.nan), np.full((2, 200), 0.1), 9 * x[:2], x])
    basis = fit(more, 4, np.r_[np.ones(5), 0, np.nan, np.ones(40)])
    np.testing.assert_array_equal(basis.scores(more), plain_scores(x, 4))
    assert np.isnan(basis.values(basis.scores(more))[:7]).all()


@pytest.mark.parametrize("gaps", [0, 0.05])
def test_components_past_the_rank_are_nan(gaps):
    whole = red_state(200, 300, modes=3, noise=0)
    x = with_gaps(whole, gaps)
    basis = fit(x, 10)
    scores = basis.scores(x)
    assert basis.rank == 3
    assert basis.share == pytest.approx(1, abs=0.01)
    assert np.isnan(scores[3:]).all()
    np.testing.assert_allclose(basis.values(scores), whole, atol=1e-5)


@pytest.mark.parametrize(
    "x", [np.full((4, 9), np.nan), np.ones((4, 9)), np.ones((4, 1)), np.ones((4, 0))]
)
def test_a_state_without_variance_has_no_components(x):
    basis = fit(x, 3)
    assert basis.rank == 0
    assert np.isnan(basis.share)
    np.testing.assert_array_equal(basis.scores(x), np.full((3, x.shape[1]), np.nan))


@pytest.mark.parametrize(("gaps", "error"), [(0.05, 0.01), (0.3, 0.02), (0.6, 0.04)])
def test_scattered_gaps_keep_the_distances(gaps, error):
    """Zeros in the gaps would make the error as large as their share."""
    x = red_state(400, 600)
    scores = plain_scores(with_gaps(x, gaps), 10)
    assert np.isfinite(scores).all()
    assert distance_error(scores, svd_scores(x, 10)) < error


def test_a_time_with_too_little_of_the_state_is_a_gap():
    x = red_state(100, 200)
    x[:, 7], x[:60, 20], x[:30, 40] = np.nan, np.nan, np.nan
    assert np.flatnonzero(np.isnan(plain_scores(x, 5)).any(axis=0)).tolist() == [7, 20]


@pytest.mark.parametrize("absent", [0.1, 0.24, 0.5, 0.97])
def test_cells_that_start_late_make_no_step_and_no_mode(absent):
    trend = np.linspace(-10, 10, 500) * np.random.default_rng(1).uniform(0.5, 1.5, (150, 1))
    x = red_state(150, 500, modes=3) + trend
    late = x.copy()
    late[:50, : int(500 * absent)] = np.nan
    basis = fit(late, 6, np.ones(150))
    truth = svd_scores(x[basis.factor > 0], 6)
    assert distance_error(basis.scores(late)[: basis.rank], truth) < 0.005
    assert basis.variance[4] < 2 * truth[4].var()


def test_many_rare_cells_do_not_make_gaps_of_the_state():
    x = red_state(300, 400)
    sparse = np.vstack([x[:50], with_gaps(x[50:], 0.97)])
    np.testing.assert_allclose(plain_scores(sparse, 5), svd_scores(x[:50], 5), atol=1e-9)


@pytest.mark.parametrize("gaps", [0, 0.1])
def test_no_score_depends_on_a_later_sample(gaps):
    x = with_gaps(red_state(70, 700), gaps)
    scores = fit(x, 8, known=200).scores(x)
    for stop in (200, 201, 257, 515):
        shorter = np.asfortranarray(x[:, :stop])
        np.testing.assert_array_equal(fit(shorter, 8, known=200).scores(shorter), scores[:, :stop])


def test_threads_change_nothing_and_are_given_back():
    x = with_gaps(red_state(400, 700), 0.02)
    results = []
    for threads in (1, 3):
        with threadpool_limits(threads):
            before = threadpool_info()
            results.append(plain_scores(x, 10))
            assert threadpool_info() == before
    np.testing.assert_array_equal(*results)


def test_each_field_has_one_scale():
    x = red_state(60, 200)
    fields = np.repeat([0, 1], [20, 40])
    totals = np.bincount(fields, x.var(axis=1))
    in_other_units = x * np.where(fields, 1e4, 1)[:, None]
    scores = fit(in_other_units, 4, np.ones(60), fields=fields).scores(in_other_units)
    np.testing.assert_allclose(scores, svd_scores(x / np.sqrt(totals)[fields, None], 4), atol=1e-9)


def test_censuses_of_periods_join_up():
    x = with_gaps(red_state(20, 101), 0.3)
    x[0], x[1], x[2, :50] = np.nan, x[1] * 0 + 0.1, np.nan
    joined = in_sequence([take_census(part) for part in np.split(x, [3, 42, 43], axis=1)])
    for found, expected in zip(joined, take_census(x), strict=True):
        np.testing.assert_allclose(found, expected, rtol=1e-12)
