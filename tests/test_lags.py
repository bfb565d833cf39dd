"""`select_lags`, against equations whose lags are known, and the lists that it gives as input."""

import numpy as np
import pytest
import xarray as xr

import xr_embed
from tests import suite
from tests.hard_systems import long_henon
from xr_embed.fronts.cli.main import main
from xr_embed.kernels.base.status import Status
from xr_embed.kernels.reconstruction.lag_trials import LagTrials


def series(values):
    return xr.DataArray(values, dims=("cell", "time")[-np.ndim(values) :], name="x")


def listed(found, name="lags"):
    return found[name].dropna("dim").values.tolist()


@pytest.mark.parametrize("order", [3, 8, 31])
def test_a_map_gets_the_lags_of_its_equation(order):
    found = series(long_henon(order)).embed.select_lags()
    assert listed(found) == [order - 2, order - 1]
    first, both = listed(found, "error")
    assert both < 0.02 < first


def test_noise_gaps_and_units_leave_them():
    rng = np.random.default_rng(0)
    x = suite.gapped(rng, suite.noisy(0.02, rng, long_henon(8, 3000)))
    assert listed(series(280 + 1e-3 * x).embed.select_lags()) == [6, 7]


def test_a_delay_equation_gets_lags_around_its_delay():
    x = xr_embed.systems.mackey_glass(3000, delay=100, dt=2, substeps=8, transient=500)
    found = x.embed.select_lags(5)
    now, *delayed = listed(found)
    assert now == 0
    assert 45 <= min(delayed) <= max(delayed) <= 50
    assert found.error.min() < 0.05
    assert max(listed(x.embed.select_lags(5, max_lag=30))) <= 30


def test_linear_noise_gets_its_own_lags_and_white_noise_lag_0():
    rng = np.random.default_rng(1)
    seasonal = suite.autoregression(0.4, *[0] * 10, 0.5)(rng, 2000)
    assert listed(series(seasonal).embed.select_lags()) == [0, 11]
    found = series(rng.normal(size=(20, 400))).embed.select_lags()
    assert (found.lags[:, 0] == 0).all()
    assert found.lags.count() == 20
    np.testing.assert_allclose(found.error[:, 0], 1, atol=0.1)


def test_a_state_names_each_lag_s_variable_among_all_that_it_was_given():
    driver = np.random.default_rng(2).normal(size=1005)
    state = series([np.ones(1000), driver[:-5] ** 2, np.full(1000, np.nan), driver[5:]])
    found = state.embed.select_lags(state="cell")
    assert (listed(found), listed(found, "source")) == ([4], [3])


def test_errors_are_those_of_plain_fits_to_the_nearest_vectors_outside_the_window():
    x, lead, window = suite.standard(long_henon(4, 300)), 1, 5
    trials = LagTrials(x[None], lead, 3, window)
    times = np.arange(3, 299)
    vectors = np.column_stack([x[times - 3], x[times - 2]])
    misses = []
    for time, vector in zip(times, vectors, strict=True):
        distances = np.where(abs(times - time) > window, np.hypot(*(vectors - vector).T), np.inf)
        near = distances.argsort()[:8]
        terms = np.column_stack([np.ones(8), vectors[near] - vector])
        misses.append(np.linalg.lstsq(terms, x[times[near] + lead], rcond=None)[0][0] - x[time + 1])
    assert trials.attempt((-3, -2)).error == pytest.approx(
        np.sqrt(np.mean(np.square(misses))), 0.05
    )


def test_a_series_without_lags_says_why():
    values = np.random.default_rng(3).normal(size=(3, 200))
    values[0], values[1], values[2, 30:] = np.nan, 1, np.nan
    found = series(values).embed.select_lags()
    assert found.status.values.tolist() == [Status.NO_DATA, Status.CONSTANT, Status.TOO_SHORT]
    assert not found.lags.count()
    assert series(long_henon(3, 200)).embed.select_lags(500).status == Status.TOO_SHORT


@pytest.fixture(scope="module")
def panel():
    values = [long_henon(3, 600), long_henon(6, 600), np.full(600, np.nan)]
    return series(values).assign_coords(cell=["a", "b", "land"])


@pytest.mark.parametrize("chunks", [None, {"cell": 1}])
def test_delay_vectors_take_each_series_own_lags(panel, chunks):
    lags = (panel.chunk(chunks) if chunks else panel).embed.select_lags().lags
    vectors = panel.embed.delay_vectors(lags=lags).compute()
    assert vectors.sizes["dim"] == (8 if chunks else 2)
    for cell, own in {"a": (1, 2), "b": (4, 5)}.items():
        shifted = [panel.sel(cell=cell).shift(time=lag) for lag in own]
        np.testing.assert_array_equal(vectors.sel(cell=cell)[:, :2], np.transpose(shifted))
    assert vectors.count() == 4 * 600 - 12
    assert vectors.attrs["lags"] == "per series"
    assert chunks or vectors.lag.sel(cell="b").values.tolist() == [4, 5]


def test_odd_arguments_are_refused(panel):
    found = panel.embed.select_lags()
    with pytest.raises(TypeError, match=r"lags=found\.lags"):
        panel.embed.delay_vectors(lags=found)
    with pytest.raises(ValueError, match="lacks the dimension 'dim'"):
        panel.embed.delay_vectors(lags=found.lags.rename(dim="other"))
    with pytest.raises(ValueError, match=r"lags holds 1\.5"):
        panel.embed.delay_vectors(lags=found.lags + 0.5)
    with pytest.raises(ValueError, match="lead=0"):
        panel.embed.select_lags(0)
    with pytest.raises(ValueError, match="fewer components"):
        series(np.zeros((40, 100))).embed.select_lags(state="cell", components="all")


def test_the_plot_shows_each_list_or_their_shares(panel):
    pyplot = pytest.importorskip("matplotlib.pyplot")
    found = panel.embed.select_lags()
    lines = xr_embed.plot(found).axes[0].lines
    assert [line.get_label() for line in lines] == ["a", "b", "land: no_data"]
    assert lines[1].get_xdata()[:2].tolist() == [4, 5]
    bars = xr_embed.plot(xr.concat([found] * 4, "member")).axes[0].patches
    assert [bar.get_height() for bar in bars] == [0.5] * 4
    pyplot.close("all")


def test_the_shell_passes_lags_on_by_file(panel, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    panel.to_netcdf("in.nc")
    assert main(["select-lags", "in.nc", "-o", "lags.nc"]) == 0
    assert "4, 5 for 1 series" in capsys.readouterr().out
    assert main(["delay-vectors", "in.nc", "--lags", "lags.nc", "-o", "out.nc"]) == 0
    stored = xr.load_dataset("out.nc").delay_vectors
    np.testing.assert_array_equal(stored.sel(cell="b", dim=1), panel[1].shift(time=4))
