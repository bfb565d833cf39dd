"""The learnt map of one step, iterated: against known equations, and the promises of a forecast."""

import numpy as np
import pytest
import xarray as xr

import xr_embed
from tests.benchmarks.chaos import copy_of_best_match, valid_time
from tests.forecast_data import annual, henon, monthly, noise, pooled, series, statuses
from tests.real_data import real_file
from xr_embed.kernels.learnt_map import fitting
from xr_embed.kernels.learnt_map.orbits import follow
from xr_embed.kernels.learnt_map.samples import Samples, Shape
from xr_embed.kernels.learnt_map.symmetry import mirror_level

ISSUED = ["forecast", "lower", "upper", "tau", "d"]
KERNEL = {"model": "kernel"}


@pytest.fixture(scope="module")
def orbit():
    """Lorenz's system at about 40 samples a period, standardised."""
    values = xr_embed.systems.lorenz(3000, dt=0.035).drop_vars("time")
    return (values - values.mean("time")) / values.std("time")


@pytest.fixture(scope="module")
def flow(orbit):
    return orbit.sel(component="x", drop=True)


def test_orbits_follow_the_formula_of_the_map(orbit):
    values = orbit.transpose("time", ...).values[:300, [0, 1, 2]]
    samples, shape = Samples(values, 2), Shape(2, 3, 1.0)
    step = fitting.fit(samples, shape, 1e-4).map()
    histories = samples.histories(np.arange(100, 111), shape.span)
    found = follow(step, histories, np.array([1, 2, 7]))
    for history, leads in zip(histories, found, strict=True):
        rows = list(history)
        for _ in range(7):
            state = np.concatenate([rows[-1][:2], rows[-3][:2], rows[-5][:2]]) - step.middle
            nearness = 1 / (1 + ((step.projection @ state - step.centres) ** 2).sum(axis=1))
            rows.append(step.linear @ state + step.intercepts + step.weights @ nearness)
        np.testing.assert_allclose(leads, np.array(rows)[[5, 6, 11], 2], atol=1e-9)


@pytest.mark.parametrize(("noise_level", "gain"), [(0, 2), (0.05, 1)])
def test_a_flow_is_followed_further_than_by_copying(flow, noise_level, gain):
    x = flow + noise_level * np.random.default_rng(0).normal(size=flow.size)
    times = []
    for end in range(512, 2700, 300):
        past, truth = x[end - 512 : end], flow.values[end : end + 300]
        forecasts = [past.embed.forecast(300, **KERNEL).forecast.values]
        forecasts += [copy_of_best_match(past.values, window) for window in (5, 30)]
        times.append([valid_time(each, truth) for each in forecasts])
    ours, *copies = np.mean(times, axis=0)
    assert ours > gain * max(copies)


def test_a_gap_in_the_past_does_not_blunt_the_default():
    x = xr_embed.systems.henon(400).sel(component="x")
    past = x[:397].where(~np.isin(np.arange(397), [150, 260, 340]))
    errors = past.embed.forecast(3).forecast.values - x[397:].values
    assert np.abs(errors).max() < 5e-4


def test_coefficients_are_those_of_henons_equations():
    x = henon(600)
    result = x.embed.hindcast(2, start=x.time[-20], tau=1, d=2, coefficients=True, **KERNEL)
    now = x.values[-20:]
    then = 1 - 1.4 * now**2 + 0.3 * x.values[-21:-1]
    one = np.column_stack([np.full(20, 0.3), -2.8 * now])
    two = -2.8 * then[:, None] * one + [0, 0.3]
    np.testing.assert_allclose(result.forecast.sel(lead=1), then, atol=1e-3)
    np.testing.assert_allclose(result.coefficient, np.stack([one, two], axis=1), atol=0.05)


def test_a_joint_state_gives_coefficients_in_the_datas_units():
    both = xr_embed.systems.henon(600)
    result = both.embed.forecast(1, state="component", d=1, coefficients=True, **KERNEL)
    jacobian = [[-2.8 * both.sel(component="x").values[-1], 1], [0.3, 0]]
    np.testing.assert_allclose(result.coefficient.isel(lead=0), jacobian, atol=0.02)


def test_an_open_dimension_has_a_coefficient_for_each_delay(flow):
    result = flow[:400].embed.forecast(1, coefficients=True, **KERNEL)
    assert result.coefficient.count() == result.d > 2


def test_predictors_are_iterated_too(orbit):
    x, rest = orbit.isel(component=0, time=slice(900)), orbit.isel(component=[1, 2])
    skill = x.embed.skill([20], predictors=rest.isel(time=slice(900)), d=1, **KERNEL)
    assert pooled(skill) < 0.1


@pytest.mark.parametrize(
    "options",
    [{}, {"library": "fixed"}, {"library": 120}, {"cycle": 12}, {"state": "component"}, {"d": 3}],
    ids=str,
)
def test_nothing_leaks_and_a_forecast_is_the_first_hindcast(orbit, options):
    x = orbit.isel(time=slice(320), component=[0, 2]).transpose(..., "time").copy()
    x[:, [50, 130, 131, 198, 243]] = np.nan
    options = {"lead": [1, 9], **KERNEL, **options}
    result = x.embed.hindcast(start=200, **options)[ISSUED]
    assert result.upper.isel(init=-1).notnull().all()
    changed = x.where(np.arange(320) <= 243, 5 - x).embed.hindcast(start=200, **options)[ISSUED]
    xr.testing.assert_equal(changed.isel(init=slice(44)), result.isel(init=slice(44)))
    if "d" not in options:
        first = x[:, :201].embed.forecast(**options)
        for name in ISSUED:
            np.testing.assert_array_equal(first[name], result.isel(init=0)[name])


def test_a_lead_is_the_same_whichever_others_are_asked_for(flow):
    alone, among = (flow[:400].embed.forecast(lead, **KERNEL) for lead in ([3], 200))
    xr.testing.assert_equal(alone[ISSUED], among[ISSUED].sel(lead=[3]))


def test_a_fixed_or_rolling_library_forgets(flow):
    x, options = flow[:700], {"start": 300, "tau": 1, "d": 6, **KERNEL}
    changed = x.where((np.arange(700) < 310) | (np.arange(700) > 400), -x)
    for library, forgets in (("fixed", True), (200, True), ("expanding", False)):
        one, other = (each.embed.hindcast(library=library, **options) for each in (x, changed))
        assert one.forecast[-20:].equals(other.forecast[-20:]) == forgets


def test_other_runs_serve_as_the_library(flow):
    runs = xr.DataArray(flow.values[:1500].reshape(3, 500), dims=("run", "time"))
    result = flow[2000:2060].embed.forecast(20, library=runs, **KERNEL)
    np.testing.assert_allclose(result.forecast, flow[2060:2080], atol=0.05)


def test_gaps_cost_only_the_origins_in_them(flow):
    x = flow[:1200].where(np.random.default_rng(0).random(1200) > 0.05)
    x[700:760] = np.nan
    result = x.embed.hindcast([5], start=600, **KERNEL).isel(lead=0)
    np.testing.assert_array_equal(result.forecast[1:].notnull(), x[601:].notnull())
    assert abs(result.forecast - result.observed).median() < 0.02
    strict = x.embed.hindcast(start=600, tau=1, d=3, **KERNEL).forecast[:, 0]
    np.testing.assert_array_equal(strict[1:].notnull(), x.rolling(time=3).count()[601:] == 3)


@pytest.mark.parametrize(("place", "value"), [(509, np.nan), (100, 8), (100, -100)])
def test_one_bad_sample_costs_the_default_little(flow, place, value):
    times = []
    for end in (900, 1500, 2100):
        past, truth = flow[end - 512 : end].copy(), flow.values[end : end + 100]
        past[place] = value
        times.append(valid_time(past.embed.forecast(100).forecast.values, truth))
    assert np.mean(times) > 70


@pytest.mark.parametrize("end", [900, 1500, 2100])
def test_a_spike_within_the_range_costs_the_default_little(flow, end):
    past, truth = flow[end - 512 : end].copy(), flow.values[end : end + 100]
    past[100 + past.values[100:200].argmin()] = 1.5
    assert past.max() > 1.5
    assert valid_time(past.embed.forecast(100).forecast.values, truth) > 70


def test_a_long_run_stays_on_the_attractor(flow):
    far = flow[:1000].embed.forecast(10_000, **KERNEL).forecast[-5000:]
    assert abs(far).max() < 1.25 * abs(flow[:1000]).max()
    assert far.std() == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize(
    "values",
    [[0.0] * 21 + [0.1, 1.8, 0], [0.0] * 50 + [0.1, 5] + [0] * 7 + [8], 1.1 ** np.arange(99)],
    ids=["dry", "storm", "growth"],
)
def test_no_forecast_runs_away(values):
    forecast = series(values).embed.forecast(500, **KERNEL).forecast
    assert not (abs(forecast) > 1.25 * max(values)).any()


def test_intervals_widen_as_the_forecast_decays_and_cover(flow):
    result = flow.embed.hindcast([1, 30, 200], start=1000, **KERNEL)
    widths = (result.upper - result.lower).isel(init=0).values
    assert (widths[1:] > 5 * widths[:-1]).all()
    inside = (result.lower <= result.observed) & (result.observed <= result.upper)
    assert (abs(inside.sum("init") / result.observed.count("init") - 0.9) < 0.08).all()


def test_noise_and_a_noisy_cycle_are_forecast_nearly_as_by_the_baselines():
    assert (pooled(noise(8, 400).embed.skill(2, **KERNEL)) < 1.1).all()
    x = monthly(noise(4, 400).values + annual(400))
    assert (pooled(x.embed.skill(2, cycle="annual", **KERNEL)) < 1.1).all()


def test_series_without_a_forecast_say_why(flow):
    x = xr.DataArray(np.tile(flow.values[:100], (5, 1)), dims=("series", "time"))
    x[1], x[2], x[3, :-4], x[4, -20:] = np.nan, 1, np.nan, np.nan
    found = statuses(x.embed.forecast(**KERNEL))
    assert found == ["ok", "no_data", "constant", "too_short", "gap_at_origin"]


def test_the_default_follows_a_flow_nearly_as_far(flow):
    times = [
        [
            valid_time(
                flow[end - 512 : end].embed.forecast(300, model=model).forecast.values,
                flow.values[end : end + 300],
            )
            for end in range(512, 2700, 600)
        ]
        for model in ("auto", "kernel")
    ]
    assert np.mean(times[0]) > 0.75 * np.mean(times[1])


def test_the_defaults_intervals_keep_to_the_attractor_at_every_lead(flow):
    past = flow[:512]
    ahead = past.embed.forecast(300)
    assert ((ahead.lower <= ahead.forecast) & (ahead.forecast <= ahead.upper)).all()
    assert ahead.upper.max() - ahead.lower.min() < 1.5 * (past.max() - past.min())
    assert (ahead.upper - ahead.lower)[:5].max() < 0.1
    held = past.embed.forecast(300, limits=(-1, 0.5))
    assert (held.lower.min(), held.upper.max()) == (-1, 0.5)


def test_the_autoregression_of_a_very_smooth_series_does_not_explode():
    x = xr_embed.systems.rossler(900, dt=0.05).sel(component="x")
    result = x.embed.hindcast(12, model="ar", start=x.time[400])
    assert abs(result.forecast - result.observed).max() < 0.5 * x.std()


def test_an_unfamiliar_state_does_not_spoil_the_defaults_first_lead():
    x = xr_embed.systems.lorenz(4000, dt=0.03).sel(component="x")[:1000]
    assert x.embed.skill().skill_score > 0


def test_only_flows_and_maps_show_promise(flow):
    red = noise(3, 500).values
    smooth = np.convolve(red.ravel(), np.hanning(15), "same")[:500]
    x = np.array([flow[:500], henon(500), red[0], red[1].cumsum(), smooth])
    chosen = xr.DataArray(x, dims=("series", "time")).embed.forecast().chosen_model
    assert (xr_embed.as_words(chosen) == "kernel").values.tolist() == [True, True] + 3 * [False]


def test_a_climate_index_that_is_smooth_gets_no_map():
    index = xr.load_dataset(real_file("XRO_indices_oras5.nc")).Nino34.sel(time=slice("2002-01"))
    assert xr_embed.as_words(index.embed.forecast().chosen_model) != "kernel"


def test_a_mirror_is_found_where_the_equations_have_one():
    x, _, z = xr_embed.systems.lorenz(600, dt=0.035).transpose("component", ...).values
    assert mirror_level(x[:, None] + 7) == pytest.approx(7, abs=0.01 * x.std())
    assert mirror_level(noise(1, 600).values.T) is None
    assert mirror_level(z[:, None] ** 4) is None


def test_a_mirrored_map_forecasts_a_wing_that_it_has_not_seen(flow):
    x = flow.values[:600] - mirror_level(flow.values[:, None])
    one_wing = Samples(np.where(x > -0.3, x, np.nan)[:, None], 1)
    origins = 12 + np.flatnonzero(x[12:-1] < -1)
    errors = []
    for mirror in (0.0, None):
        step = fitting.fit(one_wing, Shape(1, 6, 2.0, mirror=mirror), 1e-8).map()
        step = step._replace(lowest=-step.highest)
        found = follow(step, Samples(x[:, None], 1).histories(origins, 6), np.array([1]))
        errors.append(np.median(abs(found[:, 0] - x[origins + 1])))
    assert errors[0] < 0.003 < errors[1] / 10


@pytest.mark.parametrize("size", [400, 1500], ids=["exact", "expanded"])
def test_a_map_without_a_stretch_learns_nothing_from_it(flow, size):
    values = flow.values[:size, None]
    fit = fitting.fit(Samples(values, 1), Shape(1, 8, 1.5), 1e-6)
    before = fit.map_without(100, 160)
    fit.wanted[(fit.times >= 100) & (fit.times <= 160)] += 1
    np.testing.assert_array_equal(fit.map_without(100, 160).weights, before.weights)
    assert not np.isin(before.successors, values[101:162]).any()


@pytest.mark.parametrize("options", [{}, {"library": "fixed"}, {"library": 300}], ids=str)
def test_the_default_keeps_its_promises_on_a_flow_beside_noise(flow, options):
    x = xr.DataArray([flow.values[:520], noise(1, 520).values[0]], dims=("series", "time"))
    x[0, [100, 430]] = np.nan

    def issued(da, lead=(2, 30)):
        return da.embed.hindcast(list(lead), start=400, **options)[ISSUED]

    result = issued(x)
    assert abs(result.forecast[0, :90, 1] - flow.values[430:520]).median() < 0.1
    for row in range(2):
        xr.testing.assert_equal(issued(x[row]), result.isel(series=row))
    xr.testing.assert_equal(issued(x, [30]).forecast, result.forecast.sel(lead=[30]))
    changed = issued(x.where(np.arange(520) <= 460, 1 - x))
    xr.testing.assert_equal(changed.isel(init=slice(61)), result.isel(init=slice(61)))
    first = x[:, :401].embed.forecast([2, 30], **options)
    for name in ISSUED:
        np.testing.assert_array_equal(first[name], result.isel(init=0)[name])
