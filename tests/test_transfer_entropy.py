"""Transfer entropy: its values, and which way its test points."""

import tracemalloc

import dask
import numpy as np
import pytest
import xarray as xr

import xr_embed
from tests import coupled
from tests import naive_coupling as naive
from tests.real_data import real_file
from tests.test_cross_map import noise
from tests.test_every_method import refuse_to_compute
from xr_embed.kernels.coupling.adjustment import adjust
from xr_embed.kernels.coupling.own_past import Request, own_past

ESTIMATORS = ["auto", "gaussian", "kraskov"]
SNOWFALL = "prsn_day_CanESM5_*.nc"
CLOSED_FORM = np.log2(55 / 42) / 2


def textbook_pairs(rng, shape):
    """x' = x / 2 + e, y' = y / 2 + x / 2 + e."""
    x = coupled.remembered(rng.normal(size=shape), 0.5)
    return x, coupled.remembered(coupled.later(x, 1) / 2 + rng.normal(size=shape), 0.5)


def textbook(n):
    return [each[0] for each in coupled.drawn(textbook_pairs, 1, n, None)]


def significant(da, other, **settings):
    result = da.embed.transfer_entropy(other, **settings)
    assert (result.status == 0).all()
    return (result.p_value <= 0.05).mean().item()


def reasons(result):
    return np.array(result.status.flag_meanings.split())[result.status].tolist()


@pytest.mark.parametrize("freq", [None, "D"])
@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_the_closed_form(estimator, freq):
    x, y = coupled.drawn(textbook_pairs, 8, 4000, freq)
    settings = {"lag": 1, "d": 1, "estimator": estimator, "surrogates": 0}
    found = [a.embed.transfer_entropy(b, **settings).transfer_entropy for a, b in [(y, x), (x, y)]]
    np.testing.assert_allclose(np.mean(found, axis=1), [CLOSED_FORM, 0], atol=0.015)


@pytest.mark.parametrize(
    ("settings", "expected", "tolerance"),
    [
        # statsmodels 0.15.0: half the log of the two fits' ssr in `grangercausalitytests`
        ({"estimator": "gaussian", "lag": 1, "d": 1}, 0.1955420773, 1e-9),
        # ennemi 1.5.0: `estimate_mi` with `cond`, which scales the series before it lags them
        ({"estimator": "kraskov", "lag": 1, "d": 1}, 0.200402, 1e-3),
        ({"estimator": "kraskov", "lag": 2, "d": 2, "k": 5}, 0.023164, 1e-3),
    ],
)
def test_agreement_with_peers(settings, expected, tolerance):
    x, y = textbook(2000)
    found = y.embed.transfer_entropy(x, surrogates=0, **settings).transfer_entropy
    np.testing.assert_allclose(found, expected, atol=tolerance)


@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize(("lag", "d"), [(1, 1), (4, 2), (1, 3)])
def test_the_estimates_equal_their_definitions(lag, d, gaps):
    x, y = textbook(200)
    if gaps:
        x[:30], x[::11], y[90:96] = np.nan, np.nan, np.nan
    settings = {"lag": lag, "d": d, "surrogates": 0, "cycle": None}
    linear = y.embed.transfer_entropy(x, estimator="gaussian", **settings).transfer_entropy
    counted = y.embed.transfer_entropy(x, estimator="kraskov", k=4, **settings).transfer_entropy
    np.testing.assert_allclose(linear, naive.gaussian(y.values, x.values, lag, d))
    np.testing.assert_allclose(counted, naive.kraskov(y.values, x.values, lag, d, 4))


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_the_lag_is_found(estimator):
    driver, driven = coupled.drawn(coupled.forced(lambda x: x, lag=5), 1, 300)
    result = driven.embed.transfer_entropy(driver, estimator=estimator, surrogates=4)
    assert result.lag == 5
    assert result.p_value <= (0.2 if estimator == "kraskov" else 1e-6)
    assert driven.embed.transfer_entropy(driver, max_lag=3).lag <= 3


def test_the_search_costs_evidence():
    driver, driven = coupled.drawn(coupled.forced(lag=3), 1)
    searched, stated = (driven.embed.transfer_entropy(driver, lag=lag) for lag in (None, 3))
    np.testing.assert_allclose(searched.transfer_entropy, stated.transfer_entropy)
    assert 5 * stated.p_value < searched.p_value < 0.05


@pytest.mark.parametrize(
    ("make", "count"),
    [
        pytest.param(coupled.forced(lag=6), 20, id="linear"),
        pytest.param(coupled.forced(lambda x: 0.3 * x**2), 20, id="square"),
        pytest.param(coupled.wind_and_sea, 20, id="wind and sea"),
        pytest.param(coupled.with_gaps(coupled.follower(), 0.2), 20, id="gaps"),
        pytest.param(
            coupled.measured(coupled.forced(lambda x: x, 1, (0.9,)), 1, 0), 20, id="noisy"
        ),
        pytest.param(coupled.correlated_shocks(0.6, push=0.25), 30, id="correlated shocks"),
        pytest.param(coupled.rare_events(), 20, id="five events"),
        pytest.param(coupled.logistic_maps(), 4, id="maps"),
        pytest.param(coupled.rossler_drives_lorenz(0.05), 3, id="flows"),
    ],
)
def test_only_the_true_direction_is_significant(make, count):
    driver, driven = coupled.drawn(make, count, seed=1)
    assert significant(driven, driver) >= 0.9
    assert significant(driver, driven) <= 0.1


def test_a_flow_is_blurred_whatever_was_taken_out_of_it():
    x = xr_embed.systems.rossler(480, dt=0.18).sel(component="y").values
    variables = adjust(x[None], (), only_if_shown=False)
    assert variables.fitted[0]  # its main period is a line
    model = own_past(variables, Request(None, 12, nonlinear=True, cycles=()))
    assert model.blurred
    assert not model.adjusted


def test_a_late_copy_of_a_flow_does_not_drive_it():
    x = xr_embed.systems.lorenz(1440, dt=0.1).sel(component="x").values.reshape(3, -1)
    flow = xr.DataArray(x, dims=("run", "time"))
    assert significant(flow, flow.shift(time=2)) == 0


def test_feedback_shows_in_both_directions():
    x, y = coupled.drawn(coupled.feedback(), 20)
    assert min(significant(x, y), significant(y, x)) >= 0.9


def test_the_gaussian_estimator_is_blind_to_a_square():
    driver, driven = coupled.drawn(coupled.forced(lambda x: 0.3 * x**2), 20)
    assert significant(driven, driver, estimator="gaussian") < 0.3


def test_neighbours_see_an_influence_on_the_spread():
    driver = noise(n=600)
    driven = np.exp(driver.shift(time=1)) * noise(1, n=600)
    result = driven.embed.transfer_entropy(driver, estimator="kraskov", lag=1, surrogates=19)
    assert result.p_value == 0.05
    assert result.transfer_entropy > 0.3


@pytest.mark.parametrize(
    ("make", "freq"),
    [
        pytest.param(coupled.correlated_garch, "MS", id="returns"),
        pytest.param(coupled.measured(coupled.twice(0.8), 0.7, 0.7), "MS", id="one signal"),
        pytest.param(coupled.seasonal(), "MS", id="season"),
        pytest.param(coupled.seasonal(period=9.3), None, id="unknown period"),
        pytest.param(coupled.apart(coupled.trending), None, id="trend"),
        pytest.param(coupled.apart(coupled.stepping), "MS", id="jump"),
        pytest.param(coupled.apart(coupled.bending), None, id="bent trend"),
        pytest.param(coupled.apart(coupled.growing_season), "MS", id="growing season"),
        pytest.param(coupled.correlated_walks, "MS", id="walks"),
        pytest.param(coupled.apart(coupled.rain), "MS", id="rain"),
        pytest.param(coupled.shared_dropouts(0.05, 5), "MS", id="dropouts"),
    ],
)
def test_what_two_series_merely_share_is_no_influence(make, freq):
    assert significant(*coupled.drawn(make, 50, freq=freq, seed=1)) <= 0.08


@pytest.mark.parametrize("size", [2, 10])
def test_a_shared_step_does_not_mislead_the_gaussian_estimator(size):
    panel = noise(series=12, n=400) + size * (np.arange(400) > 123)
    assert significant(panel, panel.rename(series="driver"), estimator="gaussian") <= 0.08


@pytest.mark.parametrize("estimator", ["auto", "gaussian"])
@pytest.mark.parametrize(
    "make",
    [coupled.wet_days(0.02), lambda rng, shape: rng.lognormal(0, 1.5, shape), coupled.garch_noise],
    ids=["sparse", "skewed", "heavy-tailed"],
)
def test_the_far_tail_is_right(make, estimator):
    x, y = coupled.drawn(coupled.apart(make), 30, freq=None)
    p = x.embed.transfer_entropy(y.rename(pair="driver"), estimator=estimator).p_value
    assert p.count() == 900
    assert (p <= 0.001).sum() <= 3
    assert p.min() > 1e-5


def test_two_decades_of_snowfall_are_unrelated():
    snow = xr.load_dataset(real_file(SNOWFALL)).prsn.isel(lon=0)
    first, second = snow[:3650], snow[3650:].rename(lat="driver")
    assert first.embed.transfer_entropy(second.assign_coords(time=first.time)).p_value.min() > 1e-3


def test_a_link_that_is_symmetric_in_time_shows_by_its_onset():
    x, y = coupled.drawn(coupled.feedback(0.25, 0.25, 0.5), 20)
    assert min(significant(x, y), significant(y, x)) >= 0.9
    for memories, push, lag in [((0.8, 0.5), 0.2, 3), ((0.5, 0.8), -0.2, 1)]:
        x, y = coupled.drawn(coupled.correlated_shocks(0.6, memories, push, lag), 10, 1500)
        assert significant(y, x) >= 0.9


def test_volatility_spills_over_between_correlated_assets():
    source, follower = coupled.drawn(coupled.spillover, 10, 2500, None)
    assert significant(follower, source) == 1
    assert significant(source, follower) <= 0.1


def trials(make, count=30, n=20):
    """Twenty pools of short trials."""
    arrays = coupled.drawn(make, 20 * count, n, None)
    return [
        xr.DataArray(x.values.reshape(20, count, n), dims=("p", "trial", "time")) for x in arrays
    ]


def test_trials_too_short_alone_show_a_link_together():
    driver, driven = trials(textbook_pairs)
    assert set(reasons(driven[0].embed.transfer_entropy(driver[0]))) == {"too_short"}
    result = driven.embed.transfer_entropy(driver, pool="trial")
    assert (result.lag == 1).all()
    assert (result.p_value < 1e-6).all()
    np.testing.assert_allclose(result.transfer_entropy.mean(), CLOSED_FORM, atol=0.03)
    assert significant(driver, driven, pool="trial") <= 0.1


def test_no_lag_reaches_from_one_trial_to_the_next():
    x, y = noise(trial=40, n=20), noise(1, trial=40, n=20)
    y[1:, 0] = 5 * x[:-1, -1].values
    assert y.embed.transfer_entropy(x, pool="trial", cycle=None).p_value > 0.05
    with pytest.raises(ValueError, match="from 1 to 19"):
        y.embed.transfer_entropy(x, pool="trial", lag=20)


@pytest.mark.parametrize("shared", ["response", "level"])
def test_what_trials_share_is_no_influence(shared):
    x, y = trials(coupled.apart(lambda rng, shape: coupled.red(rng, shape, 0.5)))
    if shared == "response":
        x, y = (z + 4 * np.exp(-((z.time - peak) ** 2) / 4) for z, peak in [(x, 6), (y, 8)])
    else:
        x, y = (z + 3 * np.sin(z.trial) for z in (x, y))
    assert significant(y, x, pool="trial") <= 0.1
    assert significant(y, x, pool="trial", cycle=None) > 0.5


def test_a_pool_takes_given_and_one_stimulus_for_all_trials():
    early, late, common = trials(coupled.common_driver())
    assert significant(late, early, pool="trial") == 1
    assert significant(late, early, pool="trial", given=common) <= 0.1
    stimulus = noise(1, n=40)
    responses = noise(trial=10, n=40) + stimulus.shift(time=3)
    result = responses.embed.transfer_entropy(stimulus, pool="trial")
    assert result.lag == 3
    assert result.p_value < 1e-6


def alike_runs(kind, seed, runs=12, n=60, pools=20):
    rng = np.random.default_rng(seed)
    shared = coupled.red(rng, (pools, n + 3 * runs), 0.5)
    own = rng.normal(size=(pools, runs, n))
    values = {
        "shared noise": shared[:, None, :n] + own,
        "copies": shared[:, None, :n] + own / 100,
        "either sign": shared[:, None, :n] * np.linspace(-1, 2, runs)[:, None] + own / 2,
        "overlapping": np.stack([shared[:, 3 * run :][:, :n] for run in range(runs)], axis=1),
    }[kind]
    return xr.DataArray(values, dims=("p", "run", "time"))


@pytest.mark.parametrize("kind", ["shared noise", "copies", "either sign", "overlapping"])
def test_runs_that_are_alike_count_as_fewer(kind):
    x, y = alike_runs(kind, 0), alike_runs(kind, 1)
    for driver in (y, y.isel(run=-1)):
        p = x.embed.transfer_entropy(driver, pool="run").p_value
        assert (p <= 0.05).mean() <= 0.15
        assert p.min() > 0.001
    assert significant(x + y.isel(run=-1).shift(time=2), y.isel(run=-1), pool="run") >= 0.9


def test_neighbouring_cells_are_not_driven_by_the_weather_of_other_years():
    field = xr.load_dataset(real_file("ncep_slp_natl_2001_2010.nc")).slp[:, 6:10, 10:14]
    cells = field.stack(cell=field.dims[1:]).reset_index("cell", drop=True)
    later = cells.roll(time=1030)
    for driver in (later, later.isel(cell=3)):
        assert cells.embed.transfer_entropy(driver, pool="cell").p_value > 0.05


def test_memory_does_not_grow_with_the_lags_of_what_is_given():
    panel = noise(series=22, n=3000)
    tracemalloc.start()
    panel[0].embed.transfer_entropy(panel[1], given=panel[2:])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 100 * panel.nbytes  # 31 lags of five terms each would take 155 times


@pytest.mark.parametrize("estimator", ["auto", "gaussian"])
def test_the_level_is_about_right(estimator):
    panel = noise(series=30, n=300)
    p = panel.embed.transfer_entropy(noise(1, driver=30, n=300), estimator=estimator).p_value
    assert 0.01 < (p <= 0.05).mean() < 0.06


@pytest.mark.parametrize(
    "make",
    [
        coupled.common_driver(),
        coupled.common_driver(np.square),
        coupled.in_season(coupled.common_driver(lambda z: 3 * z), 1, 1, 0),
    ],
    ids=["linear", "squares", "seasons"],
)
def test_a_common_driver_misleads_unless_it_is_given(make):
    early, late, common = coupled.drawn(make, 15)
    assert significant(late, early) == 1
    assert significant(late, early, given=common) < 0.1


def test_given_may_be_an_array_a_dataset_or_a_list():
    da, other, conditions = noise(cell=2), noise(1, driver=3), noise(2, index=2)
    named = conditions.assign_coords(index=["a", "b"])
    expected = da.embed.transfer_entropy(other, given=conditions)
    for given in (named.to_dataset("index"), [conditions[0], conditions[1, ::-1]]):
        xr.testing.assert_equal(da.embed.transfer_entropy(other, given=given), expected)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_arrays_broadcast_and_stay_lazy(estimator):
    da, other, given = noise(cell=2), noise(1, driver=3), noise(2, driver=3, cell=2)
    other[1, :20] = np.nan
    settings = {"estimator": estimator, "surrogates": 2, "max_lag": 2}
    result = da.embed.transfer_entropy(other, given=given, **settings)
    for cell, driver in np.ndindex(2, 3):
        alone = da[cell].embed.transfer_entropy(
            other[driver], given=given[driver, cell], **settings
        )
        xr.testing.assert_equal(
            result.isel(cell=cell, driver=driver, drop=True), alone.reset_coords(drop=True)
        )
    with dask.config.set(scheduler=refuse_to_compute):
        lazy = da.embed.transfer_entropy(
            other.chunk(driver=2), given=given.chunk(time=40), **settings
        )
    assert lazy.p_value.chunks
    xr.testing.assert_identical(lazy.compute(), result)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_each_driver_is_tested_on_the_period_that_it_shares(estimator):
    driver, driven = (each[0] for each in coupled.drawn(coupled.alike_and_slow(), 1))
    spans = [slice(None), slice(360, None), slice(120, 360), slice(432), slice(120, 360)]
    panel = xr.concat([driver[each] for each in spans], "driver", join="outer")
    settings = {"estimator": estimator, "surrogates": 0}
    result = driven.embed.transfer_entropy(panel, **settings)
    assert (result.status == 0).all()
    for place, span in enumerate(spans):
        alone = driven.embed.transfer_entropy(driver[span], **settings)
        xr.testing.assert_equal(result.isel(driver=place), alone)
        xr.testing.assert_allclose(
            alone, driven[span].embed.transfer_entropy(driver[span], **settings)
        )


def test_a_panel_of_different_spans_pairs_each_two_on_their_own_period():
    driver, driven = (each[0] for each in coupled.drawn(coupled.alike_and_slow(), 1))
    records = [driver, driven[120:360], driver[200:], driven[:432]]
    panel = xr.concat(records, "series", join="outer")
    result = panel.embed.transfer_entropy(panel.rename(series="driver"))
    for row, place in np.ndindex(4, 4):
        x, y = xr.align(records[row], records[place])
        xr.testing.assert_allclose(
            result.isel(series=row, driver=place), x.embed.transfer_entropy(y)
        )


def test_a_longer_record_of_darwin_hides_nothing_of_el_nino():
    soi = xr.load_dataarray(real_file("SOI_Darwin.nc"))
    values = np.loadtxt(real_file("elnino.dat"), skiprows=1)[:, -1]
    nino = xr.DataArray(values, {"time": xr.date_range("1950", periods=len(values), freq="MS")})
    whole, cut = (x.embed.transfer_entropy(nino) for x in (soi, soi.sel(time=nino.time)))
    xr.testing.assert_allclose(whole, cut)
    assert whole.p_value < 0.001


def test_a_long_gap_in_the_driver_is_no_part_of_the_period():
    driver, driven = coupled.drawn(coupled.alike_and_slow(), 2)
    driver[:, 100:300] = np.nan
    results = (x.embed.transfer_entropy(driver) for x in (driven, driven.where(driver.notnull())))
    xr.testing.assert_equal(*results)


def test_short_gaps_in_the_driver_cost_only_their_share_of_the_evidence():
    driver, driven = coupled.drawn(coupled.alike_and_slow(), 30, n=960)
    gappy = driver.where(np.random.default_rng(0).random(driver.shape) > 0.2)
    whole, left = (
        np.log(driven.embed.transfer_entropy(each, estimator="gaussian", lag=1).p_value).mean()
        for each in (driver, gappy)
    )
    assert 0.75 < left / whole < 1


def test_a_stated_lag_reaches_beyond_the_end_of_the_driver():
    x, y = textbook(200)
    x[:50], x[120:] = np.nan, np.nan
    found = y.embed.transfer_entropy(x, estimator="gaussian", lag=40, d=2, cycle=None)
    np.testing.assert_allclose(found.transfer_entropy, naive.gaussian(y.values, x.values, 40, 2))


def test_the_status_is_that_of_the_shared_period():
    da, other, given = noise(cell=4), noise(1), noise(2, cell=4)
    other[75:], da[0, :75], da[1, :75], given[2, :75] = np.nan, np.nan, 2.0, np.nan
    result = da.embed.transfer_entropy(other, given=given)
    assert reasons(result) == ["too_short", "constant", "too_short", "ok"]


def test_cross_mapping_tells_the_direction_on_the_shared_period():
    driver, driven = coupled.drawn(coupled.alike_and_slow(), 10, n=960)
    whole, cut = (
        x.embed.cross_map(driver[:, 480:], library_sizes=10**6, surrogates=19).p_value
        for x in (driven, driven[:, 480:])
    )
    assert (cut <= 0.05).any()
    np.testing.assert_allclose(whole, cut)


@pytest.mark.parametrize("cycle", ["auto", "none", None])
def test_cross_mapping_takes_out_what_transfer_entropy_does(cycle):
    x, y = coupled.drawn(coupled.seasonal(period=9.3), 6, freq=None)
    direction = y.embed.transfer_entropy(x, cycle=cycle).p_value
    both = y.embed.cross_map(x, library_sizes=10**6, surrogates=1, cycle=cycle).p_value
    assert (direction < 0.05).any() == (cycle != "auto")  # the period misleads if it stays
    # One surrogate gives 1/2 or 1.
    assert ((both == np.maximum(direction, 0.5)) | (both == 1)).all()
    assert (both < 1).any()


def test_a_panel_gives_its_one_link_after_q_values():
    panel = noise(asset=10, n=500)
    panel[3] += 0.4 * panel[7].shift(time=2, fill_value=0)
    result = panel.embed.transfer_entropy(panel.rename(asset="driver"))
    assert np.argwhere(xr_embed.q_values(result.p_value).values <= 0.05).tolist() == [[3, 7]]
    assert (result.transfer_entropy.values.diagonal() == 0).all()
    assert (result.p_value.values.diagonal() == 1).all()


def test_a_driver_that_is_given_adds_nothing():
    x, y = textbook(300)
    result = y.embed.transfer_entropy(x, given=32 - 1.8 * x)
    assert (result.transfer_entropy, result.p_value) == (0, 1)


def test_one_wild_value_hides_no_influence():
    x, y = textbook(480)
    y[200] = 1e6
    assert y.embed.transfer_entropy(x).p_value < 1e-6


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_rounded_values_give_about_the_same(estimator):
    x, y = (each.round() for each in textbook(3000))
    settings = {"estimator": estimator, "lag": 1, "surrogates": 0}
    assert 0.1 < y.embed.transfer_entropy(x, **settings).transfer_entropy < CLOSED_FORM + 0.02
    assert abs(x.embed.transfer_entropy(y, **settings).transfer_entropy) < 0.03


@pytest.mark.parametrize("freq", [None, "MS"])
def test_a_pure_cycle_is_driven_by_nothing(freq):
    [other, _] = coupled.drawn(coupled.seasonal(), 1, freq=freq)
    cycle = other.copy(data=coupled.season(other.shape)[None])
    assert significant(cycle, other) == significant(other, cycle) == 0


@pytest.mark.parametrize("months", [40, 45, 50])
def test_a_short_seasonal_record_takes_no_more_lags_than_it_can_afford(months):
    values = np.random.default_rng(0).normal(size=(2, 100, months))
    values += 3 * np.sin(np.arange(months) * np.pi / 6)
    time = xr.date_range("2000", periods=months, freq="MS")
    x, y = xr.DataArray(values, {"time": time}, ("side", "pair", "time"))
    assert significant(x, y) <= 0.1


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_pairs_without_a_result_say_why(estimator):
    other, settings = noise(1, driver=4), {"estimator": estimator, "surrogates": 2, "lag": 1}
    other[0], other[1], other[2, 12:] = np.nan, 2.0, np.nan
    for da, driver in [(noise(), other), (other, noise())]:
        result = da.embed.transfer_entropy(driver, **settings)
        assert reasons(result) == ["no_data", "constant", "too_short", "ok"]
        assert result.p_value.notnull().values.tolist() == [False, False, False, True]
    assert (
        reasons(noise().embed.transfer_entropy(other[3], given=other[0], **settings)) == "no_data"
    )


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"lag": 0}, ValueError, "lag=0 is out of range"),
        ({"lag": [1, 2]}, TypeError, "lag"),
        ({"lag": 2, "max_lag": 5}, ValueError, "max_lag=5 has no effect"),
        ({"max_lag": 10**6}, ValueError, "from 1 to 1,000"),
        ({"d": 0}, ValueError, "d=0 is out of range"),
        ({"k": 5}, ValueError, "estimator='kraskov'"),
        ({"estimator": "binned"}, ValueError, "is unknown"),
        ({"given": np.zeros(150)}, TypeError, "given holds a ndarray"),
        ({"given": []}, ValueError, "given holds no numbers"),
        ({"given": noise(index=40)}, ValueError, "given holds 40 series"),
        ({"given": noise()[::2]}, ValueError, "given has a step of 2D"),
    ],
)
def test_bad_arguments(settings, error, message):
    with pytest.raises(error, match=message):
        noise().embed.transfer_entropy(noise(1), **settings)


def test_warm_water_drives_el_nino():
    indices = xr.load_dataset(real_file("XRO_indices_oras5.nc"))
    for given in (None, indices.drop_vars(["Nino34", "WWV"])):
        assert indices.Nino34.embed.transfer_entropy(indices.WWV, given=given).p_value < 0.001


def test_a_record_past_the_limit_is_refused():
    da = xr.DataArray(np.zeros(1_000_001), dims="time")
    with pytest.raises(ValueError, match="limit for transfer entropy is 1,000,000"):
        da.embed.transfer_entropy(da)
