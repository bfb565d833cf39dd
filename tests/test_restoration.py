"""`denoise` and `fill`, against known signals and dense algebra."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import xr_embed
from tests.arrays import meaning, series
from tests.random_series import red_noise
from tests.restoration_cases import gain, henon, holes, lorenz, mackey_glass, noises, noisy, rms
from tests.test_command_line import run  # noqa: F401  # a fixture
from xr_embed.fronts.cli.main import main
from xr_embed.fronts.flags import cases
from xr_embed.kernels.learnt_map import Expansion, Features, Shape
from xr_embed.kernels.restoration import bands, dynamics
from xr_embed.kernels.restoration.memory import from_memory


def state(values):
    return xr.DataArray(values, dims=("time", "variable"))


def ways(result):
    return {word for word, marks in cases(result.method).items() if marks.any()} - {"measured"}


@pytest.mark.parametrize("variables", [1, 3])
def test_banded_algebra_equals_dense(variables):
    rng, times, width = np.random.default_rng(0), 9, 3 * variables
    taps = rng.normal(size=(times, variables, width))
    dense = np.zeros((times * variables, (times + 2) * variables))
    for t in range(times):
        dense[t * variables : (t + 1) * variables, t * variables : t * variables + width] = taps[t]
    shares, columns = rng.uniform(1, 2, dense.shape[1]), rng.normal(size=(len(dense), 2))
    whole = dense * shares @ dense.T

    factor = bands.factorised(bands.covariance(taps, shares))
    told = bands.information(taps, bands.inverse(factor))
    np.testing.assert_allclose(told, np.diag(dense.T @ np.linalg.solve(whole, dense)))
    np.testing.assert_allclose(bands.spread_back(taps, columns[:, 0]), dense.T @ columns[:, 0])
    expected = np.linalg.solve(np.linalg.cholesky(whole), columns)
    bands.whiten(factor, columns)
    np.testing.assert_allclose(columns, expected)


def test_the_slopes_of_a_map_equal_its_differences():
    rng = np.random.default_rng(0)
    states, steps = rng.normal(size=(2, 50, 3))
    expansion = Expansion(states, Shape(1, 3, 1.5), 10)
    weights, features = rng.normal(size=expansion.size), Features(expansion, states)
    ahead, behind = (Features(expansion, states + h * steps).values for h in (1e-5, -1e-5))
    changes = (ahead - behind) / 2e-5
    np.testing.assert_allclose(features.changes(steps), changes, atol=1e-6)
    along = np.sum(features.slopes(weights) * steps, axis=1)
    np.testing.assert_allclose(along, changes @ weights, atol=1e-6)


@pytest.mark.parametrize("share", [0.02, 0.4])
def test_memory_gives_the_gaussian_conditional_of_red_noise(share):
    values = red_noise(0, 6000, memory=0.8) * 0.6
    missing = np.random.default_rng(1).random(6000) < share
    guess = from_memory(np.where(missing, np.nan, values)[:, None])
    lost, kept = np.flatnonzero(missing[:400]), np.flatnonzero(~missing[:450])
    across, among = (0.8 ** abs(each[:, None] - kept) for each in (lost, kept))
    weights = np.linalg.solve(among, across.T).T
    assert rms(guess.values[lost, 0] - weights @ values[kept]) < 0.07
    variances = 1 - np.sum(weights * across, axis=1)
    np.testing.assert_allclose(guess.variances[lost, 0], variances, rtol=0.12)


CLEAN = {
    "map": lambda: henon(1500),
    "flow": lambda: lorenz(1500)[:, 0],
    "fine flow": lambda: lorenz(3001, dt=0.01)[:, 2],
    "long delay": lambda: mackey_glass(1500),
    "tones": lambda: np.sin(np.arange(1500) / 3) + np.sin(np.arange(1500) / 7.1),
}


@pytest.mark.parametrize("name", CLEAN)
def test_noise_is_taken_out_and_measured(name):
    measured = noisy(clean := CLEAN[name](), 0.1)
    found = series(280 + 5 * measured).embed.denoise()
    assert meaning(found.status) == "ok"
    assert gain(measured, (found.signal - 280) / 5, clean) > 9
    assert found.noise == pytest.approx(0.5, rel=0.1)


@pytest.mark.parametrize("name", ["map", "flow"])
def test_a_clean_record_stays_clean(name):
    found = series(clean := CLEAN[name]()).embed.denoise()
    assert meaning(found.status) == "ok"
    assert rms(found.signal - clean) < 2e-3


@pytest.mark.parametrize("size", [150, 1000])
def test_noise_of_any_kind_comes_back_unchanged(size):
    da = series(np.array([*noises(size, 0).values()], "f4"))
    found = da.embed.denoise()
    xr.testing.assert_equal(found.signal, da)
    assert {meaning(each) for each in found.status} == {"no_rule"}
    assert not found.noise.any()


def test_the_weather_about_the_seasons_is_no_noise():
    values = noisy(5 * np.sin(np.arange(900) * np.pi / 6), 1)
    assert meaning(series(values, "MS").embed.denoise().status) == "no_rule"


def test_what_is_not_equally_strong_everywhere_is_no_noise():
    clean = henon(1500)
    values = clean + (clean > 0) * noisy(0 * clean, 0.2)
    np.testing.assert_array_equal(series(values).embed.denoise().signal, values)


def test_series_that_cannot_be_cleaned_say_why():
    values = np.array([np.full(200, np.nan), np.ones(200), noisy(henon(200), 0.1)])
    values[2, 60:] = np.nan
    found = series(values).embed.denoise()
    assert [meaning(each) for each in found.status] == ["no_data", "constant", "too_short"]
    np.testing.assert_array_equal(found.signal, values)


def test_gaps_stay_and_cost_little():
    measured = noisy(clean := lorenz(1500)[:, 0], 0.1)
    measured[holes((1500,), 10)] = measured[700:900] = np.nan
    signal = series(measured).embed.denoise().signal
    np.testing.assert_array_equal(signal.isnull(), np.isnan(measured))
    assert gain(measured, signal, clean) > 8


def test_a_long_record_is_cleaned_stretch_by_stretch(monkeypatch):
    monkeypatch.setattr(dynamics, "_LONGEST_STRETCH", 900)
    measured = noisy(clean := henon(2000), 0.05)
    signal = series(measured).embed.denoise().signal.values
    for part in np.split(np.arange(2000), 4):
        assert gain(measured[part], signal[part], clean[part]) > 8


def test_each_variable_of_a_state_has_its_own_noise():
    clean = np.column_stack([lorenz(1000)[:, ::2], red_noise(0, 1000)])
    measured = noisy(clean, np.array([0.05, 0.2, 0]))
    found = state(measured).embed.denoise(state="variable")
    np.testing.assert_allclose(found.noise, [0.05, 0.2, 0], rtol=0.15)
    assert gain(measured[:, 1], found.signal[:, 1], clean[:, 1]) > 12


def test_a_field_is_cleaned_through_its_patterns():
    clean = np.tanh(lorenz(800) @ np.random.default_rng(0).normal(size=(3, 30)) / 2)
    measured = noisy(clean, 0.1)
    measured[:, 0] = np.nan
    found = state(measured).embed.denoise(state="variable")
    assert gain(measured, found.signal, clean) > 9
    assert found.signal[:, 0].isnull().all()


def filled(clean, measured, hidden, freq=None, **keywords):
    """The result, its errors in the gaps, and their size over that which is claimed."""
    gappy = np.where(hidden, np.nan, measured)
    found = (state(gappy) if gappy.ndim > 1 else series(gappy, freq)).embed.fill(**keywords)
    np.testing.assert_array_equal(found.filled.values[~hidden], measured[~hidden])
    assert not found.error.values[~hidden].any()
    guesses = found.filled.values[hidden]
    calibration = rms(guesses - measured[hidden]) / rms(found.error.values[hidden])
    return found, rms(guesses - clean[hidden]), calibration


@pytest.mark.parametrize(("name", "length", "most"), [("map", 2, 0.05), ("fine flow", 40, 0.05)])
def test_chaos_is_filled_by_its_dynamics(name, length, most):
    clean = CLEAN[name]()
    found, error, _ = filled(clean, noisy(clean, 0.03), holes(clean.shape, length, 0.05))
    assert ways(found) == {"dynamics"}
    assert error < most


@pytest.mark.parametrize("length", [1, 8, 100])
def test_weather_is_filled_by_its_cycle_and_memory(length):
    cycle = 10 * np.sin(np.arange(7300) * 2 * np.pi / 365.25)
    values, hidden = cycle + red_noise(0, 7300, memory=0.7), holes((7300,), length)
    _, error, calibration = filled(values, values, hidden, "D")
    line = series(np.where(hidden, np.nan, values)).interpolate_na("time")
    assert error < 1.01 * min(rms((each - values)[hidden]) for each in (cycle, line))
    assert calibration == pytest.approx(1, abs=0.15)


def test_a_walk_gets_the_errors_of_a_brownian_bridge():
    values = np.random.default_rng(0).normal(size=3000).cumsum()
    values[1000:1009] = np.nan
    found, steps = series(values).embed.fill().isel(time=slice(1000, 1009)), np.arange(1, 10)
    np.testing.assert_allclose(found.error, np.sqrt(steps * (10 - steps) / 10), rtol=0.15)
    line = values[999] + steps / 10 * (values[1009] - values[999])
    np.testing.assert_allclose(found.filled, line, atol=0.2)


def test_rain_is_never_negative():
    rain = np.maximum(red_noise(0, 2000, memory=0.95), 0)
    assert filled(rain, rain, holes((2000,), 4))[0].filled.min() == 0


@pytest.mark.parametrize("variables", [5, 30])
def test_other_variables_fill_a_gap_unless_they_share_it(variables):
    shared = red_noise(0, (2, 600), memory=0.7).T
    values = noisy(shared @ np.random.default_rng(1).uniform(0.5, 1, (2, variables)), 0.1)
    found, error, calibration = filled(values, values, holes(values.shape, 6), state="variable")
    assert ways(found) == {"other_variables"}
    assert error < 0.2
    assert calibration == pytest.approx(1, abs=0.25)
    together = np.broadcast_to(holes((600, 1), 1), values.shape)
    _, error, calibration = filled(values, values, together, state="variable")
    assert error < 0.7 * values.std()
    assert calibration == pytest.approx(1, abs=0.25)


def test_ends_land_and_long_gaps_stay_empty():
    values = red_noise(0, (3, 200))
    values[0, :5] = values[0, -5:] = values[0, 50:54] = values[0, 90:93] = values[1] = np.nan
    values[2] = np.where(np.arange(200) == 7, np.nan, 3.5)
    for keywords in ({}, {"state": "cell"}):
        found = series(values, "6h").embed.fill("18h", **keywords)
        assert found.filled.isnull().sum("time").values.tolist() == [14, 200, 0]
        np.testing.assert_array_equal(found.error.isnull(), found.filled.isnull())
        assert found.filled[2, 7] == 3.5


def test_absent_stamps_are_filled_too():
    da = series(red_noise(0, 100), "MS")
    found = da.drop_isel(time=[20, 21])[::-1].embed.fill()
    xr.testing.assert_equal(found, da.where(~da.time.isin(da.time[20:22])).embed.fill())
    assert found.filled.notnull().all()
    by_row = da.drop_isel(time=[20, 21]).swap_dims(time="row").embed.fill()
    xr.testing.assert_equal(by_row.swap_dims(row="time"), found)


@pytest.mark.parametrize(
    ("keywords", "words"),
    [({"max_gap": 0}, "max_gap"), ({"state": "time"}, "time dimension"), ({"cycle": 1}, "cycle")],
)
def test_bad_arguments_are_named(keywords, words):
    with pytest.raises(ValueError, match=words):
        series(np.arange(9.0)).embed.fill(**keywords)


def test_a_state_past_the_limit_is_refused_at_once():
    huge = state(np.broadcast_to(np.float32(0), (4000, 10_000)))
    with pytest.raises(ValueError, match="select a region"):
        huge.chunk().embed.denoise(state="variable")


def test_plots_and_summaries(tmp_path, capsys):
    values = noisy(henon(400), 0.05)
    values[200:203] = np.nan
    da = xr.DataArray(values, {"time": pd.date_range("2000", periods=400)}, name="x")
    dots, curve = da.embed.plot.denoise().axes[0].lines
    np.testing.assert_array_equal(dots.get_ydata(), values[:300])
    np.testing.assert_array_equal(curve.get_ydata(), da.embed.denoise().signal[:300])
    assert xr_embed.plot(da.embed.fill()).axes[0].get_title() == "3 of 400 samples filled"
    da.to_netcdf(path := tmp_path / "in.nc")
    for name, words in [("fill", "3 samples by dynamics"), ("denoise", "noise 0.0")]:
        saved = ["-o", str(tmp_path / f"{name}.nc"), "--plot", str(tmp_path / f"{name}.png")]
        assert main([name, str(path), *saved]) == 0
        assert words in capsys.readouterr().out


def test_the_summary_of_fill_mixes_no_units(run, tmp_path):  # noqa: F811
    x = xr.DataArray(np.random.default_rng(0).normal(size=60), dims="time")
    x[30] = np.nan
    xr.Dataset({"kelvin": x, "pascal": 100 * x}).to_netcdf(tmp_path / "in.nc")
    for names, is_shown in [("kelvin", True), ("kelvin,pascal", False)]:
        words = run(f"fill {tmp_path}/in.nc --var {names} -o {tmp_path}/out.nc --overwrite")
        assert ("typical error" in words) == is_shown
