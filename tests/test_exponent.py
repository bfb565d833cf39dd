"""The learnt maps behind the Lyapunov exponent, and the rules by which it is declined."""

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose

from tests import suite
from tests.arrays import meaning, series
from xr_embed import systems
from xr_embed.kernels.base.status import Status
from xr_embed.kernels.invariants import agreement, exponent
from xr_embed.kernels.invariants.ensemble import Members
from xr_embed.kernels.learnt_map import fitting
from xr_embed.kernels.learnt_map.samples import Samples, Shape
from xr_embed.kernels.learnt_map.tangents import Orbits

LORENZ, HENON = 0.906 * 0.03, 0.419  # per sample


def lorenz(n):
    return systems.lorenz(n, dt=0.03, substeps=3).transpose("component", "time").values


def henon(n):
    return systems.henon(n).sel(component="x").values


def with_noise(values):
    noise = np.random.default_rng(0).normal(size=values.shape)
    return values + 0.05 * values.std(axis=-1, keepdims=True) * noise


def assert_finds(result, truth, tolerance):
    assert meaning(result.status) == "ok"
    assert float(result.exponent) == pytest.approx(truth, rel=tolerance)
    assert result.lower < truth < result.upper < 2.5 * result.lower


def naive_orbit(step, history, steps):
    """Iterate the formula in `StepMap`'s docstring."""
    values = list(history)
    for _ in range(steps):
        state = np.concatenate([values[-1 - lag] for lag in step.lags]) - step.middle
        nearness = 1 / (1 + ((step.projection @ state - step.centres) ** 2).sum(axis=1))
        values.append(step.linear @ state + step.intercepts + step.weights @ nearness)
    return np.array(values)


def test_a_perturbation_grows_as_the_gap_between_twin_orbits():
    samples, shape = Samples(lorenz(300)[:2].T / 8, 2), Shape(2, 3, 1.0)
    step = fitting.fit(samples, shape, 1e-3).map()
    histories = samples.histories(np.arange(20, 180, 10), shape.span)
    nudges = np.random.default_rng(0).normal(size=histories.shape)
    guide = np.full((16, 9, 2), np.nan)
    stretch = Orbits(step, histories, nudges).advance(guide)
    for history, nudge, values, growth, _ in zip(histories, nudges, *stretch, strict=True):
        assert_allclose(values, naive_orbit(step, history, 9)[shape.span :], atol=1e-9)
        one, other = (naive_orbit(step, history + h * nudge, 9) for h in (1e-5, -1e-5))
        gap = np.abs(one - other)[-shape.span :].max() / 2e-5
        assert growth == pytest.approx(np.log(gap / np.abs(nudge).max()), abs=1e-4)

    guide[:, 0] = 0.5
    assert (Orbits(step, histories, nudges).advance(guide).values[:, 0] == 0.5).all()


def test_noise_that_hides_the_curves_slope_leaves_the_exponent():
    result = series(with_noise(henon(2000))).embed.lyapunov()
    assert np.isnan(result.slope)
    assert_finds(result, HENON, 0.12)


def test_units_change_nothing_though_the_maps_are_chaotic():
    values = with_noise(henon(1000))
    plain, rescaled = (series(each).embed.lyapunov() for each in (values, 1e-9 * (values + 1e5)))
    assert plain.exponent == rescaled.exponent


def test_a_noisy_flow_with_gaps_and_spikes():
    values = with_noise(lorenz(2000)[0])
    values[150::170] += 50
    values[::41] = values[900:1000] = np.nan
    assert_finds(series(values).embed.lyapunov(), LORENZ, 0.2)


def test_the_curve_bears_out_the_maps_where_gaps_leave_no_long_stretch():
    values = np.where(np.arange(3000) % 150 < 8, np.nan, lorenz(3000)[0])
    assert_finds(series(values).embed.lyapunov(), LORENZ, 0.2)


def test_a_few_short_runs_of_chaos_are_not_said_to_lack_divergence():
    runs = systems.lorenz(320).sel(component="x").values.reshape(8, 40)
    result = xr.DataArray(runs, dims=("run", "time")).embed.lyapunov(5, 3, pool="run")
    assert meaning(result.status) == "too_short"


def test_a_pool_of_noisy_joint_states():
    runs = with_noise(lorenz(1600)).reshape(3, 4, 400)[:, [2, 0, 3, 1]]
    embed = xr.DataArray(runs, dims=("component", "run", "time")).embed
    assert_finds(embed.lyapunov(state="component", pool="run"), LORENZ, 0.2)


def test_a_given_embedding_shapes_the_curve_alone():
    embed = series(with_noise(henon(1000))).embed
    default, given = embed.lyapunov(), embed.lyapunov(2, 5)
    assert (given.tau, given.d) == (2, 5)
    assert given.divergence[0] > default.divergence[0]
    assert given.exponent == default.exponent


def test_a_long_record_is_learnt_from_excerpts(monkeypatch):
    sizes, fit = [], fitting.fit

    def counting(samples, *settings):
        sizes.append(len(samples.values))
        return fit(samples, *settings)

    monkeypatch.setattr(fitting, "fit", counting)
    assert_finds(series(with_noise(henon(200_000))).embed.lyapunov(), HENON, 0.12)
    assert 0 < max(sizes) < 70_000


def test_only_the_best_forms_learn_from_all_states(monkeypatch):
    counts, fit = [], fitting.fit

    def counting(*arguments):
        found = fit(*arguments)
        counts.append(len(found.times))
        return found

    monkeypatch.setattr(fitting, "fit", counting)
    assert_finds(series(with_noise(lorenz(3000)[0])).embed.lyapunov(), LORENZ, 0.2)
    assert sum(count > 640 for count in counts) == 3


@pytest.mark.parametrize("d", [None, 3])
def test_noise_and_cycles_learn_no_map_and_get_no_exponent(monkeypatch, d):
    monkeypatch.setattr(exponent, "learn", pytest.fail)
    kinds = ["white", "red 0.98", "walk", "trend", "garch", "rainfall", "log-normal red"]
    values = [suite.STOCHASTIC[kind](suite.generator(kind), 2000) for kind in kinds]
    values.append(3 * np.sin(np.arange(2000) * np.pi / 6) + suite.standard(values[1]))
    for name in ("skewed wave", "2-torus"):
        cycle = suite.orbit(name, 2000, (20, 40), 0)
        values += [cycle, with_noise(cycle)]
    result = xr.DataArray(values, dims=("kind", "time")).embed.lyapunov(d=d)
    assert result[["exponent", "lower", "upper"]].to_dataarray().isnull().all()


def test_a_thinly_sampled_torus_gets_no_exponent():
    a, b, c = np.outer([0.2, 0.0731, 0.113], np.arange(3000))
    assert series(np.exp(np.sin(a) + np.sin(b) * np.cos(c))).embed.lyapunov().exponent.isnull()


def test_chaos_in_rare_bursts_is_not_said_to_lack_divergence():
    z = systems.rossler(1000, substeps=10).sel(component="z")
    assert meaning(z.embed.lyapunov(d=3).status) == "no_linear_range"
    pulses = np.exp(30 * np.cos(np.arange(2000) * np.pi / 50))
    assert meaning(series(pulses).embed.lyapunov(d=3).status) == "no_divergence"


@pytest.mark.parametrize(("samples", "have_parted"), [(10, True), (100, False)])
def test_weak_evidence_of_chaos_needs_maps_that_agree_closely(samples, have_parted):
    def status(own):
        members = Members(np.array(own), np.ones(3), np.ones(3), np.zeros(3))
        return agreement.of_flow(members, np.nan, samples, have_parted=have_parted).status

    assert status([0.9, 1.0, 1.1]) == Status.OK
    assert status([0.7, 1.0, 1.5]) == Status.MODELS_DISAGREE


@pytest.mark.parametrize(
    ("own", "share", "guided", "samples", "status"),
    [
        ([0.9, 1.0, 1.1], 1.0, 1.0, 100, Status.OK),
        ([0.9, 1.0, 1.1], 1.0, 1.0, 5, Status.TOO_SHORT),
        ([0.9, 1.0, 1.1], 1.0, np.nan, 100, Status.TOO_SHORT),
        ([0.9, 1.0, 1.1], 0.0, 1.0, 100, Status.MODELS_DISAGREE),
        ([0.9, 1.0, 1.1], 0.3, 1.0, 100, Status.OK),
        ([0.9, 1.0, 1.1], 0.3, 1.0, 40, Status.MODELS_DISAGREE),
        ([0.9, 1.0, 1.1], 1.0, -0.1, 100, Status.MODELS_DISAGREE),
        ([0.9, 1.0, 1.1], 1.0, 9.0, 100, Status.MODELS_DISAGREE),
        ([0.0, 1.0, 4.0], 1.0, 1.0, 100, Status.MODELS_DISAGREE),
        ([-0.2, -0.1, 1.0], 1.0, 1.0, 100, Status.MODELS_DISAGREE),
        ([-0.2, -0.1, 0.01], 1.0, 1.0, 100, Status.NO_DIVERGENCE),
    ],
)
def test_witnesses_must_agree(own, share, guided, samples, status):
    members = Members(np.array(own), *(np.full(3, each) for each in (share, guided, 0.01)))
    verdict = agreement.of_flow(members, np.nan, samples, have_parted=True)
    assert verdict.status == status
    assert (verdict.lower < verdict.exponent < verdict.upper) == (status == Status.OK)


@pytest.mark.parametrize(
    ("own", "share", "guided", "expected"),
    [
        ([0.6, 0.8, 1.0], 1.0, 1.2, 1.1),
        ([0.6, 0.8, 1.0], 0.5, 1.2, 0.8),
        ([0.6, 0.8, 1.0], 1.0, -1.0, Status.MODELS_DISAGREE),
        ([-0.2, -0.1, 0.01], 1.0, 1.2, Status.NO_DIVERGENCE),
    ],
)
def test_rates_along_the_record_count_for_maps_that_stay_near(own, share, guided, expected):
    members = Members(np.array(own), *(np.full(3, each) for each in (share, guided, 0.05)))
    verdict = agreement.of_flow(members, np.nan, 100, have_parted=True)
    if isinstance(expected, Status):
        assert verdict.status == expected
    else:
        assert verdict.exponent == pytest.approx(expected)
