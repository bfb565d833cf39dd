"""The forecast models, their intervals and their scores, against oracles and each other."""

from functools import partial

import numpy as np
import pytest
import xarray as xr
from scipy.signal import lfilter
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import xr_embed
from tests import naive_forecast as naive
from tests.forecast_data import henon, lorenz, nino34, noise, ratio, series, statuses
from tests.random_series import red_noise
from tests.real_records import exchange_rates
from tests.time_axes import EVEN_AXES, series_on

ISSUED = ["forecast", "lower", "upper", "chosen_model", "tau", "d", "theta"]


class Slope:
    """A regressor that owes nothing to scikit-learn, and rounds alike for any batch."""

    def fit(self, vectors, targets):
        self.shift = targets.mean() - vectors[:, -1].mean() / 2

    def predict(self, vectors):
        return self.shift + vectors[:, -1] / 2


MODELS = {
    "auto": {},
    "simplex": {"model": "simplex"},
    "smap": {"model": "smap"},
    "linear": {"model": "linear"},
    "regressor": {"model": Slope()},
    "given simplex": {"model": "simplex", "tau": 2, "d": 3},
    "given smap": {"model": "smap", "tau": 2, "d": 3, "theta": 2},
    "given d": {"d": 2},
    "given tau": {"tau": 3},
}
every_model = pytest.mark.parametrize("options", MODELS.values(), ids=MODELS)
both_libraries = pytest.mark.parametrize("library", ["expanding", "fixed"])


def panel(seed=0, n=360):
    """Noise, chaos, rounded values, gaps, a late start and a peg that breaks."""
    rng = np.random.default_rng(seed)
    red = red_noise(seed + 100, (4, n))
    red[0, rng.choice(n, 8)] = np.nan
    red[1, : n // 4] = np.nan
    red[2, : 3 * n // 4] = 1.5
    red[3] = red[3].round()
    chaos = [henon(n + seed).values[seed:], lorenz(5 * n).values[seed::5] + rng.normal(size=n) / 9]
    return xr.DataArray([*red, *chaos], {"time": np.arange(n)}, ("series", "time"))


@pytest.mark.parametrize(
    ("lead", "expected"),
    [
        (1, [-12.65577309016, -13.30582629986, -9.27855417932, 9.64586556869]),
        (7, [-15.42134161941, -15.50421228339, -12.37034506192, 5.68713887477]),
    ],
)
def test_simplex_equals_pyedm(lead, expected):
    """pyEDM 2.5.7: Simplex(E=3, tau=-5, Tp=lead, lib=[1, 801], pred=[801, 1200])."""
    x = lorenz(1200)
    past = x.embed.hindcast([lead], start=x.time[800], library="fixed", tau=5, d=3, model="simplex")
    np.testing.assert_allclose(past.forecast[[0, 1, 150, 399], 0], expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize(("model", "theta"), [("linear", None), ("smap", 2)])
def test_a_wild_first_sample_does_not_hide_the_state(model, theta):
    x = np.append(1e6, henon(169))
    kept = series(x).assign_attrs(keep_wild_values=1)
    past = kept.embed.hindcast(start=160, tau=2, d=3, model=model, theta=theta)
    expected = naive.hindcast(x, [1], 160, 2, 3, partial(naive.smap, theta=theta or 0), False)
    np.testing.assert_allclose(past.forecast, expected, atol=1e-6)


@both_libraries
@pytest.mark.parametrize(
    ("options", "oracle"),
    [
        ({"model": "simplex", "d": 3}, partial(naive.simplex, k=4)),
        ({"model": "simplex", "d": 2, "k": 1}, partial(naive.simplex, k=1)),
        ({"model": "smap", "d": 3, "theta": 4}, partial(naive.smap, theta=4)),
        ({"model": "smap", "d": 9, "theta": 0.5}, partial(naive.smap, theta=0.5)),
        ({"model": "smap", "d": 1, "theta": 0}, partial(naive.smap, theta=0)),
        ({"model": "linear", "d": 10}, partial(naive.smap, theta=0)),
    ],
)
def test_models_follow_their_definitions(options, oracle, library):
    x, leads = panel(n=170).isel(series=[0, 3, 5]), [1, 4]
    past = x.embed.hindcast(leads, start=157, tau=2, library=library, **options)
    for values, ours in zip(x.values, past.forecast.values, strict=True):
        expected = naive.hindcast(values, leads, 157, 2, options["d"], oracle, library == "fixed")
        np.testing.assert_allclose(ours, expected, rtol=0, atol=1e-9)


def test_a_lead_does_not_depend_on_the_others():
    for options in (MODELS["given simplex"], MODELS["given smap"], {"model": "linear"}):
        run = partial(panel().embed.hindcast, **{"tau": 1, "d": 4} | options)
        xr.testing.assert_equal(run(11).sel(lead=[3, 10]), run([3, 10]))


@every_model
@both_libraries
def test_later_samples_change_nothing_that_was_issued(options, library):
    rng = np.random.default_rng(1)
    for seed, future in enumerate([1e200, np.nan, rng.normal(size=360)]):
        x, start = panel(seed), rng.integers(150, 250)
        init = start + seed * rng.integers(1, 50)
        run = partial(xr_embed.hindcast, lead=3, start=start, library=library, **options)
        one, other = (
            run(each)[ISSUED].sel(init=slice(init)) for each in (x, x.where(x.time <= init, future))
        )
        assert one.lower.notnull().any()
        xr.testing.assert_equal(one, other)


@every_model
@both_libraries
def test_forecast_equals_the_hindcast_from_its_last_sample(options, library):
    x = panel()
    past = x.embed.hindcast([1, 5], start=300, library=library, **options)
    future = x.sel(time=slice(300)).embed.forecast([1, 5], **options)
    assert future.upper.notnull().sum() >= 8
    xr.testing.assert_equal(future[ISSUED], past[ISSUED].sel(init=300, drop=True))


@every_model
def test_padding_changes_no_value(options):
    x = panel()
    padded = x.reindex(time=np.arange(-5003, 377))
    plain, wide = (each.embed.hindcast(3, start=200, **options) for each in (x, padded))
    xr.testing.assert_equal(wide.sel(init=plain.init), plain)
    xr.testing.assert_equal(*(each.embed.skill(3, start=200, **options) for each in (x, padded)))


@every_model
@pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (1e12, 0), (1, 1e5)])
def test_units_change_nothing(options, scale, shift):
    x = panel().isel(series=[0, 1, 4, 5])
    plain, changed = (each.embed.hindcast(2, **options) for each in (x, x * scale + shift))
    for name in ("forecast", "upper"):
        xr.testing.assert_allclose((changed[name] - shift) / scale, plain[name], atol=1e-6)


@pytest.mark.parametrize("model", ["simplex", "smap", "linear"])
def test_reported_choices_reproduce_the_forecasts(model):
    x = panel().isel(series=[1, 3, 4, 5])
    chosen = x.embed.hindcast(3, model=model)
    theta = chosen.theta if model == "smap" else None
    again = x.embed.hindcast(3, model=model, tau=chosen.tau, d=chosen.d, theta=theta)
    xr.testing.assert_equal(again, chosen)


@both_libraries
def test_skill_scores_causal_baselines_on_the_same_origins(library):
    x = series(lfilter([1], [1, -0.6, 0.1, -0.4], np.random.default_rng(2).normal(size=200)))
    x[[20, 185]] = np.nan
    options = {"start": 170, "library": library, "model": "simplex", "tau": 4, "d": 2}
    skill, past = x.embed.skill([2], **options).isel(lead=0), x.embed.hindcast([2], **options)
    values, fixed, order = x.values, library == "fixed", naive.aic_order(x.values[:171], 24)
    forecasts = np.array(
        [
            past.forecast[:, 0],
            values[170:],
            [np.nanmean(values[: (170 if fixed else t) + 1]) for t in range(170, 200)],
            [
                naive.autoregression(values, t, 170 if fixed else t, 2, order)
                for t in range(170, 200)
            ],
            x.embed.hindcast([2], start=170, library=library, model="trend").forecast[:, 0],
        ]
    )
    observed = np.append(values[172:], [np.nan, np.nan])
    scored = ~np.isnan(forecasts - observed).any(axis=0)
    forecasts, observed = forecasts[:, scored], observed[scored]

    assert list(skill.forecaster) == ["simplex", "persistence", "mean", "ar", "trend"]
    assert (skill.ar_order, *skill.n) == (order, *[scored.sum()] * 5)
    np.testing.assert_allclose(skill.rmse, np.sqrt(((forecasts - observed) ** 2).mean(axis=1)))
    np.testing.assert_allclose(skill.mae, abs(forecasts - observed).mean(axis=1))
    correlations = [np.corrcoef(f, observed)[0, 1] if np.ptp(f) else np.nan for f in forecasts]
    np.testing.assert_allclose(skill["corr"], correlations)
    inside = (past.lower <= past.observed) & (past.observed <= past.upper)
    assert skill.coverage == inside[scored].mean()


@pytest.mark.parametrize("model", ["auto", "simplex", "smap", "linear"])
@pytest.mark.parametrize("d", [None, 6])
def test_a_cycle_is_continued_despite_singular_fits_and_zero_distances(model, d):
    x = series([0, 1, 0, -1] * 40)
    theta = 50 if model == "smap" else None
    result = x.embed.forecast(4, model=model, d=d, theta=theta)
    np.testing.assert_allclose(result.forecast, [0, 1, 0, -1], atol=1e-9)


def test_a_ramp_is_continued():
    result = series(np.arange(100)).embed.forecast(3)
    np.testing.assert_allclose(result.forecast, [100, 101, 102])


def test_each_series_without_a_forecast_has_its_reason():
    x = noise(7, 100)
    x[1], x[2], x[3, :95], x[4, 90:], x[5, :-1] = np.nan, 0.1, np.nan, np.nan, np.nan
    result = x.embed.forecast(2, tau=xr.DataArray([1] * 6 + [np.nan], dims="series"))
    reasons = ["no_data", "constant", "too_short", "gap_at_origin", "too_short", "no_parameters"]
    assert statuses(result) == ["ok", *reasons]
    assert result.forecast.notnull().sum("lead").values.tolist() == [2, 0, 2, 0, 0, 0, 0]
    assert (result.forecast[2] == 0.1).all()


@pytest.mark.parametrize("n", [0, 1, 2, 5])
@every_model
def test_tiny_records_have_no_forecast(n, options):
    x = series(np.arange(n) ** 2)
    for result in (x.embed.forecast(3, **options), x.embed.skill(3, **options)):
        assert statuses(result) == ["too_short" if n else "no_data"]


def test_a_late_series_joins_in_once_a_given_model_can_be_fitted():
    x = noise(1, 100)[0]
    x[:70] = np.nan
    past = x.embed.hindcast(model="linear", tau=1, d=2)
    assert past.forecast.dropna("init").init[0] == 75
    assert statuses(x.embed.hindcast(library="fixed")) == ["too_short"]


def test_scattered_gaps_keep_the_dimension_low():
    rng = np.random.default_rng(0)
    x = series(np.sin(np.arange(2000) / 3) + rng.normal(size=2000) / 2)
    x[rng.random(2000) < 0.15] = np.nan
    skill = x.embed.skill()
    assert skill.n[0] > 300
    assert ratio(skill, "persistence") < 0.95


@pytest.mark.parametrize("name", [name for name in EVEN_AXES if not name.startswith("rough")])
def test_future_stamps_continue_the_axis(name):
    x = series_on(EVEN_AXES[name][0](132), noise(1, 132)[0].values)
    past, future = x.embed.hindcast(12, d=1), x[:120].embed.forecast(12, d=1)
    assert future.forecast.notnull().all()
    xr.testing.assert_allclose(
        xr.Variable("lead", future.valid_time.values), xr.Variable("lead", past.init[-12:].values)
    )
    assert (past.valid_time[:-3, 2].values == past.init[3:].values).all()


@pytest.mark.parametrize("dim", ["valid_time", "init", "lead"])
def test_time_may_have_the_name_of_an_output(dim):
    x = panel().rename(series="model")
    for method in ("forecast", "hindcast", "skill"):
        one, other = (getattr(each.embed, method) for each in (x, x.rename(time=dim)))
        xr.testing.assert_identical(one(2), other(2, dim=dim))


def test_leads_and_start_take_durations_and_labels():
    x = series_on(EVEN_AXES["6-hourly"][0](200), noise(1, 200)[0].values)
    past = x.embed.hindcast(["6h", np.timedelta64(1, "D")], start="2000-02-01")
    assert past.lead.values.tolist() == [1, 4]
    assert past.init[0] == np.datetime64("2000-02-01")
    np.testing.assert_array_equal(past.observed[:-4, 1], x.sel(time=past.valid_time[:-4, 1]))
    assert x.embed.forecast("1D").lead.values.tolist() == [1, 2, 3, 4]
    assert x.embed.forecast(past.lead).lead.values.tolist() == [1, 4]


def test_an_absent_stamp_is_a_gap():
    x = panel()
    absent = x.drop_sel(time=[100, 250]).embed.hindcast(2)
    masked = x.where(~x.time.isin([100, 250])).embed.hindcast(2)
    xr.testing.assert_equal(absent, masked.drop_sel(init=250))


@pytest.mark.parametrize("schedule", [{"library": "fixed"}, {"refit": 1}])
def test_a_linear_regressor_equals_the_linear_model(schedule):
    x, regressor = panel()[0], LinearRegression()
    run = partial(x.embed.hindcast, [1, 3], start=345, tau=2, d=3)
    expected = run(model="linear", library=schedule.get("library", "expanding"))
    xr.testing.assert_allclose(run(model=regressor, **schedule).forecast, expected.forecast)
    assert not hasattr(regressor, "coef_")


def test_a_regressor_is_refitted_as_the_series_grows_by_a_fifth():
    class Size(Slope):
        def predict(self, vectors):
            return np.full(len(vectors), self.size)

        def fit(self, vectors, targets):
            self.size = len(targets)

    sizes = noise(1, 200)[0].embed.hindcast(start=99, tau=1, d=1, model=Size()).forecast[:, 0]
    assert np.unique(sizes).tolist() == [99, 119, 143, 172]
    assert (sizes <= sizes.init).all()


def test_a_neural_network_learns_the_henon_map():
    network = MLPRegressor(hidden_layer_sizes=[16], solver="lbfgs", tol=1e-2, random_state=0)
    model = make_pipeline(StandardScaler(), network)
    skill = henon(400).chunk().embed.skill(model=model, library="fixed").compute()
    assert skill.forecaster[0] == "Pipeline"
    assert ratio(skill, "ar") < 0.3


def test_a_failing_regressor_stops_no_other_series():
    x = noise(2, 200)
    x[0, :180] = np.nan
    with pytest.warns(UserWarning, match="KNeighborsRegressor failed.*n_neighbors"):
        result = x.embed.forecast(model=KNeighborsRegressor(30), tau=1, d=2)
    assert statuses(result) == ["model_failed", "ok"]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"lead": 0}, ValueError, "lead=0"),
        ({"lead": 10**7}, ValueError, "lead=10000000"),
        ({"lead": []}, ValueError, "lead lists 0"),
        ({"lead": range(1, 10**9)}, ValueError, "lead lists 999,999,999"),
        ({"lead": [1, 2.5]}, ValueError, "lead=2.5"),
        ({"lead": None}, TypeError, "lead=None"),
        ({"model": "arima"}, ValueError, "model='arima'"),
        ({"model": LinearRegression}, TypeError, "an instance"),
        ({"model": np.mean}, TypeError, "fit and predict"),
        ({"model": "linear", "theta": 1}, ValueError, "model='smap'"),
        ({"model": "smap", "k": 3}, ValueError, "model='simplex'"),
        ({"theta": -1}, ValueError, "theta=-1"),
        ({"k": 0}, ValueError, "k=0"),
        ({"level": 90}, ValueError, "level=90"),
        ({"library": "all"}, ValueError, "library='all'"),
        ({"refit": 5}, ValueError, "refit=5"),
        ({"start": 500}, ValueError, "start=500"),
        ({"d": 0}, ValueError, "d=0"),
    ],
)
def test_bad_arguments_raise_at_the_call(options, error, message):
    with pytest.raises(error, match=message):
        noise(1, 100).chunk().embed.hindcast(**options)


def test_an_oversized_backtest_is_refused():
    with pytest.raises(ValueError, match="later start"):
        noise(1, 30_000).embed.skill(10_000)


def test_auto_beats_autoregression_on_chaos():
    assert ratio(henon().embed.skill(), "ar") < 0.1
    assert ratio(lorenz().embed.skill([50]), "ar") < 0.5


def test_auto_loses_nothing_on_noise_and_its_intervals_hold():
    skill = noise(100, 500).embed.skill()
    assert ratio(skill, "ar").mean() < 1.01
    assert (skill.theta.fillna(0) < 1).mean() > 0.9
    assert 0.85 < skill.coverage.mean() < 0.95


@pytest.mark.parametrize("lead", [6, [6], 12])
def test_nino34_at_six_months(lead):
    skill = nino34().embed.skill(lead, start="1981").sel(lead=6)
    assert skill.rmse[0] < 0.75
    assert 0.82 < skill.coverage < 0.95


def test_exchange_rates_match_their_baselines():
    rates = np.log(exchange_rates())
    assert ratio(rates.embed.skill(), "persistence").median() < 1.02
    assert ratio(rates.diff("time").embed.skill(), "mean").median() < 1.02
