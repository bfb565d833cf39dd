"""`state=` and `pool=`: oracles, known answers and refusals."""

import dask
import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

from tests import joint_suite, naive, naive_joint
from tests.arrays import meaning
from tests.calls import CALLS, TOGETHER
from tests.random_series import red_noise
from tests.real_data import real_file
from tests.real_records import exchange_rates
from xr_embed import systems
from xr_embed.kernels.search import neighbours

BOTH = {"state": "variable", "pool": "run"}
WITH_STATE, WITH_POOL = (
    [name for name in CALLS if f"{name}-{way}" in TOGETHER] for way in ("state", "pool")
)


def labelled(runs):
    return xr.DataArray(runs, dims=("run", "variable", "time")[-runs.ndim :])


def gappy_runs(seed, runs, variables, n=70):
    """Each variable has its own units and gaps."""
    rng = np.random.default_rng(seed)
    x = red_noise(seed, (runs, variables, n)) * 10.0 ** np.arange(variables)[:, None]
    x[rng.random(x.shape) < 0.02] = np.nan
    return x


@pytest.fixture(scope="module")
def lorenz():
    return systems.lorenz(3200)


@pytest.mark.parametrize("strategy", ["sweep", "pruned"])
@pytest.mark.parametrize("seed", range(12))
def test_curves_equal_the_oracle(seed, strategy, monkeypatch):
    monkeypatch.setattr(neighbours, "_quicker", lambda *_: strategy)
    x, tau, theiler = gappy_runs(seed, 1 + seed % 3, 1 + seed % 4), 1 + seed % 5, seed % 2 * 9
    z, settings = naive_joint.standardised(x), {"theiler": theiler, **BOTH}
    if seed > 5:  # full of ties
        x = np.round(2 * z)
        z, settings["weights"] = x, 1
    fnn, cao = labelled(x).embed.fnn(tau, 3, **settings), labelled(x).embed.cao(tau, 3, **settings)
    assert_allclose(fnn, [naive_joint.fnn(z, tau, d, theiler) for d in (1, 2, 3)])
    e = np.array([naive_joint.cao(z, tau, d, theiler) for d in (1, 2, 3, 4)])
    assert_allclose(cao.to_dataarray().T, e[1:] / e[:-1])


@pytest.mark.parametrize("seed", range(4))
def test_correlation_sums_equal_the_oracle(seed):
    x, theiler = gappy_runs(seed, 1 + seed, 3), (3, 500)[seed % 2]
    sums = labelled(x).embed.correlation_dimension(2, 1, theiler=theiler, **BOTH).correlation_sum
    z, radii = naive_joint.standardised(x), sums.radius.values
    assert_allclose(
        sums, [naive_joint.correlation_sum(z, 2, 1, m, theiler, radii) for m in range(3)]
    )


def test_cross_mapping_equals_the_oracle():
    x, other = gappy_runs(0, 1, 3, 150), red_noise(1, 150)
    settings = {"tau": 2, "d": 2, "theiler": 3, "library_sizes": 150, "state": "variable"}
    corr = labelled(x[0]).embed.cross_map(labelled(other), **settings).corr
    assert_allclose(corr, naive_joint.cross_map(naive_joint.standardised(x)[0], other, 2, 2, 3))


def test_no_pair_spans_two_runs():
    x = gappy_runs(0, 6, 1, 30)[:, 0]
    embed = xr.DataArray(x, dims=("run", "time")).embed
    acf, ami = embed.acf(70, pool="run"), embed.ami(70, bins=5, pool="run")
    kraskov = embed.ami(70, estimator="kraskov", pool="run")
    for curve in (acf, ami, kraskov):
        assert curve[30:].isnull().all()
    codes = naive.equal_width_codes(x.ravel(), 5).reshape(x.shape)
    apart = np.hstack([x, np.full_like(x, np.nan)]).ravel()
    for lag in (1, 7, 25):
        a, b = naive_joint.pooled_pairs(codes, lag)
        assert_allclose(ami[lag], naive.entropy(a) + naive.entropy(b) - naive.entropy(a, b))
        assert_allclose(acf[lag], naive.acf(apart, lag))
        assert_allclose(kraskov[lag], naive.kraskov(apart, lag, 3))


@pytest.mark.parametrize("name", WITH_STATE)
def test_a_state_of_one_variable_gives_the_scalar_result(name, lorenz):
    x = lorenz.isel(component=0, time=slice(900), drop=True)
    joint = CALLS[name](x.expand_dims("variable"), state="variable")
    xr.testing.assert_equal(
        joint.squeeze("variable") if "variable" in joint.dims else joint, CALLS[name](x)
    )


@pytest.mark.parametrize("name", WITH_POOL)
def test_a_pool_of_one_run_gives_the_scalar_result(name, lorenz):
    x = lorenz.isel(component=0, time=slice(900), drop=True)
    xr.testing.assert_equal(CALLS[name](x.expand_dims("run"), pool="run"), CALLS[name](x))


def test_lorenz_needs_no_delays_and_keeps_its_invariants(lorenz):
    embed = lorenz.embed
    assert embed.estimate(state="component").d == 1
    assert "d = 1" in embed.explain(state="component")
    assert_allclose(embed.lyapunov(state="component").exponent_per_time, 0.906, rtol=0.15)
    assert_allclose(embed.correlation_dimension(state="component").dimension, 2.05, atol=0.1)


def test_the_least_dimension_counts_coordinates(lorenz):
    assert lorenz.sel(component=["x", "z"]).embed.estimate(state="component").d == 2
    angle = np.arange(2000) / 9.7
    circle = labelled(np.array([np.sin(angle), np.cos(angle)]))
    assert circle.embed.estimate(state="variable").d == 1


@pytest.mark.parametrize("method", ["fnn", "cao", "estimate", "lyapunov", "correlation_dimension"])
@pytest.mark.parametrize("digits", [12, 0])
def test_units_land_and_constants_change_nothing(method, digits, lorenz):
    orbit = lorenz[:1500].round(digits).drop_vars("component")
    rescaled = orbit * xr.DataArray([1, 1e4, 1], dims="component")
    padded = xr.concat([np.nan * orbit[:, :1], rescaled, 0 * orbit[:, :1]], "component")
    found, plain = (getattr(each.embed, method)(state="component") for each in (padded, orbit))
    xr.testing.assert_allclose(found, plain, rtol=1e-8)


@pytest.mark.parametrize("kind", joint_suite.NOISE)
def test_joint_noise_gets_no_dimension(kind):
    rng = np.random.default_rng(5)
    for variables in (3, 14):
        states = joint_suite.as_states(
            [joint_suite.NOISE[kind](rng, variables, 600) for _ in "abc"]
        )
        assert states.embed.estimate(state="variable").d.isnull().all()


def test_a_field_with_land_and_gaps_unfolds_in_its_components():
    rng = np.random.default_rng(0)
    values = joint_suite.seen_by_sensors(rng, joint_suite.orbit("lorenz", rng, 2000), 60, 0.01)
    values[:7] = values[rng.random(values.shape) < 0.1] = np.nan
    coords = {"lat": np.linspace(-50, 50, 6), "lon": np.arange(10.0)}
    field = xr.DataArray(values.reshape(6, 10, -1), coords, ("lat", "lon", "time"))
    found = field.embed.estimate(state=("lat", "lon"))
    assert (found.d, found.components, found.weights, dict(found.sizes)) == (1, 10, "area", {})
    assert found.variance_kept > 0.99
    assert field.embed.fnn(state=("lat", "lon"), components=3).coords["components"] == 3


def test_pressure_anomalies_get_no_dimension():
    pressure = xr.load_dataset(real_file("ncep_slp_natl_2001_2010.nc")).slp
    assert (
        meaning(pressure.embed.anomalies().embed.estimate(state=("lat", "lon")).status)
        == "not_unfolded"
    )


def test_runs_that_are_too_short_alone_unfold_together():
    order = np.random.default_rng(0).permutation(100)
    runs = systems.henon(4000).sel(component="x").values.reshape(100, 40)[order]
    embed = xr.DataArray(runs, dims=("run", "time")).embed
    assert embed.estimate().d.isnull().all()
    assert embed.estimate(pool="run").d == 2
    assert_allclose(embed.lyapunov(pool="run").exponent, 0.419, rtol=0.15)
    assert_allclose(embed.correlation_dimension(pool="run").dimension, 1.21, atol=0.1)


@pytest.mark.parametrize("memory", [0, 0.8, 0.99])
def test_pooled_noise_gets_no_dimension(memory):
    noise = xr.DataArray(red_noise(0, (5, 100, 40), memory), dims=("case", "run", "time"))
    assert noise.embed.estimate(pool="run").d.isnull().all()


def test_runs_that_end_before_neighbours_part_are_too_short_for_an_exponent():
    runs = systems.lorenz(6000).sel(component="x").values.reshape(60, 100)
    found = xr.DataArray(runs, dims=("run", "time")).embed.lyapunov(pool="run")
    assert (found.d, meaning(found.status)) == (3, "too_short")


def test_a_state_without_values_says_why():
    values = np.full((3, 2, 200), np.nan)
    values[1, 1] = 5.0
    values[2, 0, ::2], values[2, 1, 1::2] = red_noise(0, (2, 100))
    found = joint_suite.as_states(values).embed.estimate(state="variable")
    assert [meaning(each) for each in found.status[::2]] == ["no_data", "no_data"]
    assert meaning(found.status[1]) == "constant"


@pytest.mark.parametrize("kind", ["iaaft", "fourier", "shuffle", "seasonal"])
def test_surrogates_keep_the_correlations_and_each_variables_gaps(kind):
    common = red_noise(0, 1203)
    values = np.array([common[3:], common[3:], common[:-3], np.nan * common[3:]])
    values += 0.3 * np.random.default_rng(1).normal(size=values.shape)
    values[0, 50:60] = values[1, ::97] = np.nan
    da, cycle = labelled(values), {"cycle": 12} if kind == "seasonal" else {}
    made = da.embed.surrogates(3, kind=kind, state="variable", **cycle)
    assert made.dims == ("surrogate", "variable", "time")
    for each in made:
        assert_array_equal(each.isnull(), da.isnull())
        assert abs(xr.corr(each[0], da[0])) < 0.3
        assert_allclose(xr.corr(each[0], each[1]), xr.corr(da[0], da[1]), atol=0.04)
        if kind != "shuffle":
            assert xr.corr(each[0], each[2].shift(time=-3)) > 0.9
        if kind in ("iaaft", "shuffle"):
            assert_array_equal(np.sort(each), np.sort(da))


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"state": "depth"}, "not a dimension.*run, variable"),
        ({"state": "time"}, "time dimension"),
        ({"pool": "time"}, "not a dimension of runs"),
        ({"pool": "depth"}, "name one of: run, variable"),
        ({"state": "run", "pool": "run"}, "other than time and the state's"),
        ({"weights": 1}, "weights=1 has no effect.*state="),
        ({"state": "variable", "weights": xr.DataArray([1, 2], dims="variable")}, "other labels"),
        ({"state": "variable", "components": "all"}, "600 coordinates.*limit is 500"),
        ({"state": "variable", "tau": xr.DataArray(np.ones(60), dims="variable")}, "varies along"),
        ({"pool": "run", "theiler": xr.DataArray([1, 2], dims="run")}, "varies along 'run'"),
    ],
)
@pytest.mark.parametrize("method", ["fnn", "estimate", "lyapunov"])
def test_bad_input_is_refused_at_the_call(method, keywords, message):
    lazy = labelled(np.zeros((2, 60, 99))).chunk()
    with dask.config.set(scheduler=pytest.fail), pytest.raises(ValueError, match=message):
        getattr(lazy.embed, method)(**keywords)


@pytest.mark.parametrize(
    "call",
    [
        lambda embed: embed.ami(estimator="kraskov", bins=8),
        lambda embed: embed.ami(k=5),
        lambda embed: embed.delay("ami", estimator="kraskov", bins=8),
        lambda embed: embed.delay(base=10),
        lambda embed: embed.estimate(tau=2, max_lag=9),
        lambda embed: embed.cross_map(embed._da, kind="fourier"),
    ],
)
def test_an_argument_without_effect_is_refused(call):
    with pytest.raises(ValueError, match="has no effect"):
        call(labelled(red_noise(0, 99)).embed)


@pytest.mark.parametrize("wild", [1e20, -999])
@pytest.mark.parametrize("variables", [3, 20])
def test_a_wild_value_is_a_gap(wild, variables):
    rng = np.random.default_rng(0)
    x = joint_suite.seen_by_sensors(rng, joint_suite.orbit("henon", rng, 600), variables, 0.01)
    spoilt, gappy = x.copy(), x.copy()
    spoilt[1, 100], gappy[1, 100] = wild, np.nan
    for weights in (None, 1):
        found, expected = (
            labelled(each).embed.estimate(state="variable", weights=weights)
            for each in (spoilt, gappy)
        )
        xr.testing.assert_equal(found, expected.assign(wild_values=1))
        assert found.d == 1


@pytest.mark.parametrize("components", [3, 8, 10, 16])
def test_a_late_start_beside_pegged_currencies_moves_little(components):
    returns = np.log(exchange_rates()).diff("time").dropna("currency")
    late = returns.copy()
    late[:1500, -1] = np.nan
    whole, found = (
        each.embed.fnn(1, 1, state="currency", components=components) for each in (returns, late)
    )
    assert_allclose(found.variance_kept, whole.variance_kept, atol=0.03)
    assert_allclose(found, whole, atol=0.05)


def test_variables_that_are_left_out_are_counted():
    x = red_noise(0, (14, 400))
    x[0], x[1, :200] = np.nan, np.nan
    assert labelled(x).embed.estimate(state="variable").variables_used == 12
    assert "12 variables, out of 14" in labelled(x).embed.explain(state="variable").replace(
        "\n", " "
    )
    assert meaning(labelled(0 * x).embed.estimate(state="variable").status) == "constant"
    x[2, 200:] = np.nan
    assert "At no time" in labelled(x[1:4]).embed.explain(state="variable")


@pytest.mark.parametrize("memory", [0, 0.9])
def test_runs_that_share_their_noise_are_declined(memory):
    shared = red_noise(0, 500, memory) + 0.1 * red_noise(1, (10, 500), 0)
    embed = xr.DataArray(shared, dims=("run", "time")).embed
    assert meaning(embed.estimate(pool="run").status) == "runs_alike"
    assert "follow one path" in embed.explain(pool="run")


def test_weights_may_come_in_another_order_and_be_zero_but_for_rounding(lorenz):
    weights = xr.DataArray([1, 0.5, 0], {"component": ["x", "y", "z"]})
    rounded = (weights + np.array([0, 0, np.cos(np.float32(np.pi / 2))]))[::-1]
    xr.testing.assert_equal(
        *(lorenz.embed.cao(max_d=2, state="component", weights=w) for w in (rounded, weights))
    )
