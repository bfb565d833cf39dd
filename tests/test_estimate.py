import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose
from scipy.stats import norm, rankdata

from tests import real_records, suite
from tests.arrays import meaning, series
from tests.scoring import score
from xr_embed import systems
from xr_embed.kernels.base.series import normal_scores, summarise

LORENZ = systems.lorenz(3200).sel(component="x", drop=True).values
HENON = systems.henon(1000, transient=100).sel(component="x").values
T = np.arange(3000)


def estimate(values, **keywords):
    return series(values).embed.estimate(**keywords)


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape)


def sine(period, n=3000):
    return np.sin(2 * np.pi * np.arange(n) / period + 0.4)


def flagged(result, name):
    flags = result.flags
    return flags & flags.flag_masks[flags.flag_meanings.split().index(name)] > 0


def test_lorenz():
    result = estimate(LORENZ)
    assert (result.tau, result.d, result.flags, result.theiler) == (18, 3, 0, 36)
    assert (meaning(result.status), meaning(result.tau_rule)) == ("ok", "ami")


QUICK_SYSTEMS = [
    *("logistic", "tent", "henon", "ikeda", "henon of order 4", "henon of order 6"),
    *("sine", "2-torus", "modulated wave", "van der pol", "lorenz x", "rossler x", "chua"),
    *("mackey-glass 17", "mackey-glass 30", "lorenz 96 of 8", "pomeau-manneville"),
    *("intermittent logistic", "logistic period 4"),
]


def test_a_sample_of_the_labelled_systems():
    pairs = score(suite.cases(0, QUICK_SYSTEMS))
    for groups, least in [(("plain", "high"), 0.98), (("hard",), 0.95)]:
        assert np.mean([case.is_right(d) for case, d in pairs if case.group in groups]) >= least


def test_stochastic_series_are_declined():
    pairs = score(case for seed in range(3) for case in suite.cases(seed, suite.STOCHASTIC))
    assert np.mean([np.isfinite(d) for _, d in pairs]) <= 0.01


@pytest.mark.parametrize(
    ("values", "tau", "d"),
    [
        (HENON, 1, 2),
        (systems.logistic(1000).values, 1, 1),
        (suite.orbit("pomeau-manneville", 3000, (1, 1), 0), 1, 1),
        (sine(12), 3, 2),
        (sine(4), 1, 2),
        (np.round(LORENZ), 18, 3),
        (np.where(np.arange(3200) % 640 == 300, 500, LORENZ), 18, 3),
    ],
    ids=["henon", "logistic", "intermittent", "period 12", "period 4", "rounded", "spikes"],
)
def test_series_that_mislead_the_textbook_rule(values, tau, d):
    result = estimate(values)
    assert result.d == d
    assert abs(result.tau - tau) <= tau // 6


@pytest.mark.parametrize("level", [0, 0.1, 0.3])
def test_a_noisy_sine_gets_a_quarter_period(level):
    assert_allclose(series(sine(200) + level * noise(10, 3000)).embed.delay(), 50, atol=6)


def test_slow_switching_does_not_hide_the_oscillation():
    switching = np.sign(sine(1000)) + sine(40)
    assert_allclose(series(switching).embed.delay(), 10, atol=2)


def test_close_tones_are_periodic_and_chaos_is_not():
    beat = sine(31.3) + sine(34.7) + 0.05 * noise(3000)
    assert flagged(estimate([beat, LORENZ[:3000]]), "periodic").values.tolist() == [True, False]


def test_an_early_jump_is_not_periodic():
    jumps = (np.arange(300) > np.arange(10, 60, 5)[:, None]) + 0.05 * noise(10, 300)
    assert estimate(jumps).d.isnull().all()


def test_a_long_noisy_record_gets_no_more_dimensions():
    x = systems.lorenz(100_000).sel(component="x").values
    result = estimate(x + 0.4 * noise(len(x)))
    assert result.d in (3, 4)
    assert result.false_fraction_error > 0


REFUSALS = {
    "no_data": (np.full(200, np.nan), {}),
    "constant": (np.full(200, 271.35, "f4"), {}),
    "too_short": (LORENZ[:40], {}),
    "too_short: trend": (T + noise(3000), {"tau": 1}),
    "too_short: no pairs": (np.where(T % 4 > 1, np.nan, LORENZ[:3000]), {"tau": 18}),
    "coarser_than_step": (np.where(T % 2, np.nan, LORENZ[:3000]), {"tau": 17}),
    "no_delay": (np.sin(T / 100), {"max_lag": 20}),
    "not_unfolded": (noise(1000), {}),
    "not_unfolded: linear": (suite.resonance(0.995)(np.random.default_rng(0), 3000), {}),
    "not_unfolded: max_d": (LORENZ, {"max_d": 2}),
    "not_unfolded: max_d of a map": (HENON, {"max_d": 1}),
    "not_unfolded: max_error": (LORENZ, {"max_error": 0.001}),
    "not_unfolded: max_ratio": (LORENZ, {"max_ratio": 0.001}),
    "stuck": (np.maximum(sine(12) + 0.05 * noise(3000), 0), {}),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_each_refusal_has_its_status(name):
    values, keywords = REFUSALS[name]
    result = estimate(values, **keywords)
    assert meaning(result.status) == name.split(":")[0]
    assert result.d.isnull()


def test_max_false_moves_the_dimension():
    torus = sine(31.3) + sine(19.34)
    assert estimate(torus, max_false=0.9).d < estimate(torus).d


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("few_cycles", LORENZ[:1000]),
        ("repeated_values", np.maximum(noise(500), 0)),
        ("outliers", np.r_[LORENZ, 300]),
        ("periodic", sine(41.3)),
    ],
)
def test_flags(name, values):
    assert flagged(estimate(values), name)


@pytest.fixture(scope="module")
def mixed():
    red = suite.red(np.random.default_rng(0), 1000)
    gappy = np.where(noise(1000) > 1.5, np.nan, LORENZ[::3][:1000])
    rows = [LORENZ[:1000], HENON, gappy, sine(41.3, 1000) + 0.1 * noise(1000), red, red.cumsum()]
    return series([*rows, np.ones(1000), np.full(1000, np.nan)])


def test_results_feed_the_other_methods(mixed):
    result = mixed.embed.estimate()
    assert result.d.notnull().values.tolist() == [True] * 4 + [False] * 4
    np.testing.assert_array_equal(result.tau, mixed.embed.delay())
    vectors = mixed.embed.delay_vectors(result.tau, result.d)
    assert_allclose(vectors.notnull().any("time").sum("dim"), result.d.fillna(0))
    assert mixed.embed.cao(result.tau, 3, theiler=result.theiler).e1[:4].notnull().all()


def test_the_false_fraction_is_that_of_a_sample_of_the_vectors():
    da = series(systems.logistic(3000).values + 0.03 * noise(3000))
    result = da.embed.estimate()
    curve = da.embed.sampled_fnn(size=256).sel(dim=int(result.scored_d))
    assert (result.false_fraction, result.false_fraction_error) == (curve.fnn, curve.standard_error)
    assert result.false_fraction > 0


@pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (1e12, 0), (1, 1e6)])
def test_units_change_nothing(mixed, scale, shift):
    xr.testing.assert_allclose(
        (mixed * scale + shift).embed.estimate(), mixed.embed.estimate(), rtol=1e-4
    )


@pytest.mark.parametrize("n", [500, 1000])
def test_padding_and_company_change_nothing(mixed, n):
    cut = mixed[:, :n]
    padded = cut.pad(time=(777, 1234)).embed.estimate()
    for cell in range(len(cut)):
        xr.testing.assert_equal(padded.isel(cell=cell), cut[cell].embed.estimate())


def test_a_given_delay():
    result = estimate([LORENZ] * 3, tau=xr.DataArray([10, 18, np.nan], dims="cell"))
    assert_allclose([result.tau, result.d], [[10, 18, np.nan], [3, 3, np.nan]])
    assert [meaning(rule) for rule in result.tau_rule] == ["given", "given", "none"]
    assert series(LORENZ, "h").embed.estimate(tau="12h", theiler="2D").theiler == 48


@pytest.mark.parametrize(
    "bad", [{"max_d": 0}, {"tau": 0}, {"max_false": 2}, {"max_error": 0}, {"max_ratio": -1}]
)
def test_bad_arguments_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        estimate(LORENZ, **bad)


def test_forecast_errors_match_a_plain_computation():
    """At 200 samples and tau = 1 every vector is both a query and a candidate."""
    x = HENON[:200] + 0.01 * noise(200)
    result = estimate(x, max_d=3)
    x = (x - x.mean()) / x.std()
    scores = norm.ppf((rankdata(x) - 0.5) / len(x))

    def rms(misses):
        return np.sqrt(np.mean(np.square(misses)))

    def local(d, ahead):
        vectors = np.lib.stride_tricks.sliding_window_view(x[:-1], d)
        outcomes, misses = np.r_[x, np.nan][d - 1 + ahead :], []
        for i in range(len(x) - d + 1 - ahead):
            others = np.flatnonzero(abs(np.arange(len(vectors)) - i) > 2)
            near = others[np.linalg.norm(vectors[others] - vectors[i], axis=1).argsort()[:12]]
            y = np.nan_to_num(outcomes[near], nan=np.nanmean(outcomes[near]))
            centre = vectors[near].mean(axis=0)
            a = vectors[near] - centre
            slopes = np.linalg.solve(a.T @ a + 0.01 * (a**2).sum() / d * np.eye(d), a.T @ y)
            forecast = y.mean() + (vectors[i] - centre) @ slopes
            margin = np.ptp(y) / 4
            misses.append(forecast.clip(y.min() - margin, y.max() + margin) - outcomes[i])
        return rms(misses)

    def linear(values, d, ahead):
        rows = np.lib.stride_tricks.sliding_window_view(values / values.std(), d + ahead)
        a = np.c_[np.ones(len(rows)), rows[:, :d]]
        return rms(a @ np.linalg.lstsq(a, rows[:, -1])[0] - rows[:, -1])

    ours = [min(local(d, ahead) for d in (1, 2, 3)) for ahead in (1, 2)]
    lines = [min(linear(v, d, ahead) for v in (x, scores) for d in (1, 2, 3)) for ahead in (1, 2)]
    assert_allclose(result.forecast_error, ours[0])
    assert_allclose(result.error_ratio, np.divide(ours, lines).min())


def test_equal_values_share_a_normal_score():
    x = np.array([[3, np.nan, 1, 3, 2, 3, 9.0]])
    expected = norm.ppf((rankdata(x[0], nan_policy="omit") - 0.5) / 6)
    scores = normal_scores(x, summarise(x))
    assert_allclose(scores[0], expected / np.nanstd(expected))


@pytest.mark.parametrize(("freq", "period", "n"), [("MS", 12, 600), ("D", 365.25, 14_610)])
def test_the_seasonal_share_is_the_cycles_share_of_the_variance(freq, period, n):
    result = series(2**0.5 * sine(period, n) + noise(n), freq).embed.estimate()
    assert_allclose(result.seasonal_share, 0.5, atol=0.05)
    assert flagged(result, "seasonal")


def test_a_spike_does_not_hide_the_season():
    assert flagged(series(np.r_[sine(12, 240), 30], "MS").embed.estimate(), "seasonal")


def test_a_daily_cycle_is_found_under_larger_weather():
    values = sine(24, 720) + 0.1 * noise(720) + 20 * sine(500, 720)
    assert flagged(series(values, "h").embed.estimate(), "seasonal")


@pytest.mark.parametrize(("freq", "n"), [("MS", 24), ("MS", 60), ("D", 400), ("h", 120)])
def test_short_records_are_not_seasonal_by_chance(freq, n):
    values = np.r_[noise(100, n), noise(100, n).cumsum(axis=1), noise(100, n) + np.arange(n)]
    assert flagged(series(values, freq).embed.estimate(), "seasonal").mean() <= 0.01


@pytest.mark.parametrize("name", real_records.STOCHASTIC)
def test_real_records_without_an_attractor(name):
    assert real_records.STOCHASTIC[name]().embed.estimate().d.isnull().all()


@pytest.mark.parametrize("name", ["station temperature", "hourly temperature"])
def test_real_temperatures_are_seasonal(name):
    assert flagged(real_records.SEASONAL[name]().embed.estimate(), "seasonal").all()


def test_real_sea_surface_temperatures():
    sst = real_records.sst()[:, :, ::6]
    result = sst.embed.estimate()
    assert flagged(result, "seasonal").values[result.d.notnull()].mean() == 1
    frozen = ((sst <= -1.8).mean("time") > 0.3) & (sst.max("time") > -1.8)
    assert result.d.isnull().values[frozen].mean() == 1
    assert flagged(result, "repeated_values").values[frozen].mean() == 1
