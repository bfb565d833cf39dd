"""A user's own function: over series, in windows, in a trend and as a test's statistic."""

import os
import threading
from functools import partial

import dask
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import xr_embed
from tests.arrays import meaning
from tests.null_cases import dated, time_asymmetry
from tests.random_series import red_noise
from tests.test_every_method import refuse_to_compute
from tests.test_plots import _plain_axes_and_no_windows  # noqa: F401  # a fixture
from xr_embed.fronts.cli.main import cli

STATIONS = ["Aarau", "Bern", "Chur", "Davos"]
both_ways = pytest.mark.parametrize("lazy", [False, True], ids=["in memory", "lazy"])


def panel(lazy=False):
    """Bern is empty, and only Davos lies above 50."""
    values = red_noise(0, (4, 120), memory=0.5)
    values[1], values[2, 10:15], values[3] = np.nan, np.nan, values[3] + 100
    time = pd.date_range("2000", periods=120, freq="MS")
    da = xr.DataArray(values, {"station": STATIONS, "time": time}, name="x")
    return da.chunk(station=1, time=50) if lazy else da


def seen_by(call):
    kept = []
    call(lambda x: kept.append(x) or 0).compute()
    return kept


def fails_at_davos(x):
    return 1 / int(np.nanmean(x) < 50)


@both_ways
@pytest.mark.filterwarnings("ignore:Degrees of freedom")  # xarray's, of an empty series
def test_it_is_called_once_for_each_series_that_has_data(lazy):
    with dask.config.set(scheduler=refuse_to_compute):
        found = panel(lazy).embed.apply(np.nanvar)
    assert (found.name, found.dims, found.chunks is not None) == ("nanvar", ("station",), lazy)
    assert_allclose(found, panel().var("time"))
    assert len(seen_by(panel(lazy).embed.apply)) == 3


def test_it_gets_floats_on_the_even_grid_oldest_first():
    months = pd.to_datetime(["2000-05", "2000-04", "2000-02", "2000-01"])
    [x] = seen_by(xr.DataArray(np.int16([5, 4, 2, 1]), {"time": months}).embed.apply)
    assert (type(x), x.dtype) == (np.ndarray, np.float64)
    assert_array_equal(x, [1, 2, np.nan, 4, 5])


def test_delay_vectors_are_the_complete_ones():
    chur = panel().sel(station="Chur")
    [vectors] = seen_by(partial(chur.embed.apply, tau=2, d=3))
    assert_array_equal(vectors, chur.embed.delay_vectors(2, 3).dropna("time"))


def test_settings_may_differ_by_series_and_rule_one_out():
    tau = xr.DataArray([2, 1, np.nan, 60], {"station": STATIONS})
    assert_array_equal(panel().embed.apply(len, tau=tau, d=3), [116, np.nan, np.nan, np.nan])


def test_a_state_has_a_column_for_each_variable_as_it_is():
    [columns] = seen_by(partial(panel().embed.apply, state="station"))
    assert_array_equal(columns, panel().T)
    [vectors] = seen_by(partial(panel().embed.apply, state="station", tau=3, d=2))
    pairs = np.hstack([columns[:-3], columns[3:]])
    assert_array_equal(vectors, pairs[~np.isnan(pairs[:, [2, 6]]).any(axis=1)])


def test_the_variables_of_a_field_come_in_the_order_of_state():
    field = xr.DataArray(np.arange(30.0).reshape(5, 2, 3), dims=("time", "y", "x"))
    [columns] = seen_by(partial(field.embed.apply, state=["x", "y"]))
    assert_array_equal(columns[0], [0, 3, 1, 4, 2, 5])


@pytest.mark.parametrize(
    "pack", [tuple, list, np.array, lambda ends: {"high": ends[1], "low": ends[0]}]
)
def test_several_outputs_make_a_dataset(pack):
    da = panel()
    found = da.embed.apply(lambda x: pack([np.nanmin(x), np.nanmax(x)]), outputs=["low", "high"])
    assert_array_equal([found.low, found.high], [da.min("time"), da.max("time")])


@pytest.mark.parametrize(
    ("returned", "value"),
    [(True, 1), (3, 3), (np.float32(0.5), 0.5), (np.array([2.0]), 2), (np.ma.masked, np.nan)],
)
def test_any_real_number_will_do(returned, value):
    assert_array_equal(panel()[0].embed.apply(lambda x: returned), value)


@pytest.mark.parametrize(
    ("returned", "outputs", "error", "words"),
    [
        (None, None, TypeError, "returned None for the series at station = Aarau; return one"),
        ("0.5", None, TypeError, "returned '0.5'"),
        (1j, None, TypeError, "one real number"),
        ((1, 2), None, ValueError, "name all 2 in outputs="),
        (np.zeros(120), None, ValueError, "name all 120 in outputs="),
        (1.0, ["a", "b"], ValueError, "for each of outputs=, which are a, b"),
        ((1, 2, 3), ["a", "b"], ValueError, "for each of outputs="),
        ((1, [2, 3]), ["a", "b"], TypeError, "for each of outputs="),
        ({"a": 1}, ["a", "b"], TypeError, "for each of outputs="),
    ],
)
def test_a_wrong_return_is_explained(returned, outputs, error, words):
    with pytest.raises(error, match=words):
        panel().embed.apply(lambda x: returned, outputs=outputs)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda embed: embed.apply("hurst"), "func='hurst' cannot be called"),
        (lambda embed: embed.apply(len, outputs=[]), "must list names"),
        (lambda embed: embed.apply(len, outputs=2), "must list names"),
        (lambda embed: embed.apply(len, outputs={"a", "b"}), "must list names in order"),
        (lambda embed: embed.apply(len, outputs=["a", "a"]), "repeats a name"),
        (lambda embed: embed.apply(len, outputs=["status"]), "keep the name status"),
        (lambda embed: embed.apply(len, outputs=["station"]), "already has 'station'"),
        (lambda embed: embed.apply(len, d=3), "give both tau= and d="),
        (lambda embed: embed.apply(len, tau=60, d=3), "span 121 samples"),
        (lambda embed: embed.rolling(50).apply(3), "cannot be called"),
        (lambda embed: embed.nonlinearity(statistic="skew"), "statistic='skew' cannot be"),
        (lambda embed: embed.nonlinearity(statistic=len, d=2), "use it with tau="),
        (lambda embed: embed.nonlinearity(statistic=len, theiler=2), "has no effect"),
    ],
)
def test_wrong_arguments_are_refused_at_the_call(call, words):
    with pytest.raises((TypeError, ValueError), match=words):
        call(panel(lazy=True).embed)


@both_ways
@pytest.mark.parametrize(
    ("call", "part"),
    [
        (lambda embed: embed.apply(fails_at_davos), ""),
        (lambda embed: embed.nonlinearity(3, statistic=fails_at_davos), ""),
        (lambda embed: embed.rolling(50).apply(fails_at_davos), "a window of "),
        (lambda embed: embed.rolling(50).trend(fails_at_davos, surrogates=3), "a window of "),
        (lambda embed: embed.rolling(50).nonlinearity(3, statistic=fails_at_davos), "a window of "),
    ],
)
def test_a_failure_keeps_its_class_and_names_the_series(call, part, lazy):
    with pytest.raises(ZeroDivisionError) as caught:
        call(panel(lazy).embed).compute()
    assert f"failed on {part}the series at station = Davos with Zero" in str(caught.value)
    assert str(caught.value.__cause__) == "division by zero"


@pytest.mark.parametrize(
    ("relabel", "words"),
    [
        (lambda da: da.sel(station="Davos"), "at station = Davos "),
        (lambda da: da.drop_vars("station"), "at station = 3 "),
        (lambda da: da.drop_vars("station").assign_coords(name=("station", STATIONS)), "Davos"),
        (lambda da: da.expand_dims(level=[850.0]).T, "at station = Davos, level = 850.0 "),
        (lambda da: da[3].drop_vars("station"), "on the series with"),
    ],
)
def test_a_series_is_named_by_whatever_labels_it_has(relabel, words):
    with pytest.raises(ZeroDivisionError, match=words):
        xr_embed.apply(relabel(panel()), fails_at_davos)


def test_a_failure_on_a_surrogate_says_so():
    x = panel()[0]

    def only_itself(values):
        return 1 / int(values.tobytes() in x.values.tobytes())

    with pytest.raises(ZeroDivisionError, match="on a surrogate of the series at station = Aarau"):
        x.embed.nonlinearity(3, statistic=only_itself)
    with pytest.raises(ZeroDivisionError, match="on a window of a surrogate of the series at"):
        x.embed.rolling(50).trend(lambda values: only_itself(values) * values[0])


def test_an_error_that_takes_no_message_is_still_named():
    with pytest.raises(RuntimeError, match="Aarau with UnicodeDecodeError"):
        panel().embed.apply(lambda x: b"\xff".decode())


@pytest.mark.parametrize(
    "call",
    [
        lambda embed, func: embed.apply(func),
        lambda embed, func: embed.apply(func, tau=1, d=1),
        lambda embed, func: embed.apply(func, state="station"),
        lambda embed, func: embed.rolling(50, 1).apply(func),
        lambda embed, func: embed.rolling(50).trend(func, surrogates=9),
        lambda embed, func: embed.nonlinearity(9, statistic=func),
    ],
)
def test_it_may_write_to_its_argument_and_keep_it(call):
    kept = []

    def vandal(x):
        first = x.flat[0]
        x[...] = len(kept)
        kept.append(x)
        return first

    da = panel()
    xr.testing.assert_equal(call(da.embed, vandal), call(da.embed, lambda x: x.flat[0]))
    xr.testing.assert_identical(da, panel())
    assert all((x == number).all() for number, x in enumerate(kept))


def test_in_memory_it_runs_in_the_callers_thread():
    threads = set()

    def note(x):
        threads.add(threading.get_ident())
        return x[0]

    da = xr.DataArray(red_noise(0, (40, 2000)), dims=("cell", "time"))
    with xr_embed.set_options(workers=4):
        da.embed.apply(note)
        da.embed.nonlinearity(2, statistic=note)
        da.embed.rolling(1000).apply(note)
        da.embed.rolling(1000).trend(note, surrogates=2)
    assert threads == {threading.get_ident()}


def test_a_lambda_runs_in_other_processes():
    found = panel(lazy=True).embed.apply(lambda x: os.getpid())
    assert found.compute(scheduler="processes", num_workers=1)[0] != os.getpid()


def test_two_lambdas_are_two_tasks():
    results = [panel(lazy=True).embed.apply(lambda x, k=k: k) for k in (1, 2)]
    assert [each[0] for each in dask.compute(*results)] == [1, 2]


@pytest.mark.parametrize("names", [["variance", "mean"], ["lower", "upper"], ["tau", "forecast"]])
def test_outputs_are_drawn_and_tested_whatever_their_names(names):
    ends = {"func": lambda x: (np.nanmin(x), np.nanmax(x)), "outputs": names}
    assert len(panel().embed.plot.apply(**ends).axes) == 2
    windows = panel().embed.rolling(50)
    assert len(xr_embed.plot(windows.apply(**ends)).axes) == 2
    assert windows.trend("apply", **ends, tau=1, d=1, surrogates=1).measure.values.tolist() == names


def test_it_has_no_subcommand():
    assert "apply" not in cli.commands


@both_ways
@pytest.mark.filterwarnings("ignore:Degrees of freedom")  # xarray's, of an empty series
def test_windows_equal_those_of_xarray(lazy):
    found = panel(lazy).embed.rolling(30, 1).apply(np.nanvar)
    expected = panel().rolling(time=30, min_periods=1).var()[:, 29:]
    xr.testing.assert_allclose(found, expected.T)


@both_ways
def test_the_trend_of_the_variance(lazy):
    noise = red_noise(0, (2, 480), memory=0.5)
    da = dated(noise * [np.ones(480), np.linspace(1, 3, 480)], "MS")
    windows = (da.chunk(cell=1) if lazy else da).embed.rolling("10 years")
    found = windows.trend(np.nanvar, surrogates=39).compute()
    curves = windows.apply(np.nanvar).T.values
    assert_allclose(found.kendall_tau, [stats.kendalltau(range(31), c).statistic for c in curves])
    assert (found.p_value <= 0.05).values.tolist() == [False, True]
    assert "trend of nanvar" in xr_embed.plot(found).get_suptitle()


def test_a_function_gets_the_test_that_a_method_gets():
    def entropy(x):
        return xr.DataArray(x).embed.permutation_entropy()

    windows = panel()[0].embed.rolling(60, 20)
    ours, theirs = (windows.trend(f, surrogates=9) for f in ("permutation_entropy", entropy))
    assert (ours.kendall_tau, ours.p_value) == (theirs.kendall_tau, theirs.p_value)


@pytest.mark.parametrize("kind", ["auto", "shuffle", "fourier"])
def test_a_statistic_is_ranked_among_those_of_the_usual_surrogates(kind):
    da = panel().drop_sel(station="Bern")
    found = da.embed.nonlinearity(39, statistic=time_asymmetry, kind=kind, seed=3)
    own = da.embed.apply(time_asymmetry)
    others = da.embed.surrogates(39, kind=kind, seed=3).embed.apply(time_asymmetry)
    tails = [(1 + side.sum("surrogate")) / 40 for side in (others <= own, others >= own)]
    assert_allclose(found.p_value, np.minimum(2 * np.minimum(*tails), 1))
    assert_allclose([found.statistic, found.expected], [own, others.mean("surrogate")])


@pytest.mark.parametrize("factor", [1, -1, 1e-12, -1e12])
def test_the_test_has_two_sides_and_no_units(factor):
    x = xr_embed.systems.henon(500).sel(component="x")
    assert x.embed.nonlinearity(statistic=lambda v: factor * time_asymmetry(v)).p_value == 0.02


def test_what_the_surrogates_keep_is_no_finding():
    assert panel()[3].embed.nonlinearity(statistic=np.var, kind="iaaft").p_value == 1


def test_a_statistic_may_take_delay_vectors():
    x = panel()[0]
    found = x.embed.nonlinearity(3, statistic=np.size, tau=2)
    assert (found.statistic, found.expected) == (3 * 116, 3 * 116)


def test_the_status_says_why_a_statistic_has_no_test():
    da = xr.concat([panel(), 0 * panel()[:1]], "station").drop_vars("station")
    da[2, 2:] = np.nan
    found = da.embed.nonlinearity(3, statistic=lambda v: v[0, 0] if v.max() < 50 else np.nan, tau=1)
    reasons = ["ok", "no_data", "too_short", "model_failed", "constant"]
    assert [meaning(each) for each in found.status] == reasons
    assert found.p_value.notnull().values.tolist() == [True, False, False, False, False]
