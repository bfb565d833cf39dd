"""A result names the variables that its state went without."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
import xarray as xr

import xr_embed
from tests.random_series import red_noise
from xr_embed.fronts.cli.main import main
from xr_embed.mapping import joint

STATE = {"state": "asset"}


def stocks(count=20, late=range(3, 19, 2), size=300):
    values = red_noise(0, (count, size))
    values[list(late), : size // 2] = np.nan
    names = [f"S{number}" for number in range(count)]
    coords = {"asset": names, "time": xr.date_range("2000", periods=size)}
    return xr.DataArray(values, coords, name="price"), [names[each] for each in late]


def named(result):
    return result.asset[result.left_out.compute()].values.tolist()


METHODS = {
    "analogues": lambda da: da.embed.analogues(2, **STATE),
    "analogues of components": lambda da: da.embed.analogues(2, components=3, **STATE),
    "analogues elsewhere": lambda da: da.embed.analogues(2, library=2 * da, **STATE),
    "local_dimension": lambda da: da.embed.local_dimension(**STATE),
    "recurrence": lambda da: da.embed.recurrence(**STATE),
    "modes": lambda da: da.embed.modes(2, d=2, **STATE),
    "estimate": lambda da: da.embed.estimate(max_d=2, **STATE),
    "lyapunov": lambda da: da.embed.lyapunov(1, 1, **STATE),
    "correlation_dimension": lambda da: da.embed.correlation_dimension(1, 1, **STATE),
    "cross_map": lambda da: da.embed.cross_map(da[0], tau=1, d=1, surrogates=0, **STATE),
}


@pytest.mark.parametrize("name", METHODS)
def test_late_listed_stocks_are_named(name, tmp_path):
    da, late = stocks()
    found = METHODS[name](da)
    assert (named(found), found.variables_used) == (late, 12)
    lazy = METHODS[name](da.chunk(asset=7))
    assert lazy.left_out.chunks
    lazy.to_netcdf(tmp_path / "found.nc")
    stored = xr.load_dataset(tmp_path / "found.nc", decode_timedelta=True)
    assert named(stored) == late
    plt.close(xr_embed.plot(stored))


@pytest.mark.parametrize(("count", "late"), [(11, [0]), (12, []), (40, [38, 39]), (25, range(12))])
def test_other_panels(count, late):
    da, late = stocks(count, late)
    assert named(da.embed.analogues(1, **STATE)) == named(METHODS["estimate"](da.T)) == late


@pytest.mark.parametrize("method", ["analogues", "estimate"])
def test_each_state_has_its_own_and_any_reason_counts(method):
    da, late = stocks()
    other, _ = stocks(late=[])
    other[0], other[1] = np.nan, 7.0
    found = METHODS[method](xr.concat([da, other], "market"))
    assert [named(found.isel(market=at)) for at in (0, 1)] == [late, ["S0", "S1"]]


def test_a_large_lazy_state(monkeypatch):
    monkeypatch.setattr(joint, "_ONE_TASK", 100)
    da, late = stocks()
    assert named(METHODS["estimate"](da.chunk(asset=7, time=100))) == late


@pytest.mark.parametrize("method", ["forecast", "hindcast", "skill"])
def test_forecasts_name_what_their_components_lack(method):
    da, late = stocks(30)
    found = getattr(da.embed, method)(1, model="linear", tau=1, d=1, **STATE)
    assert named(found) == late
    plt.close(xr_embed.plot(found))


def test_each_window_has_its_own():
    da, late = stocks()
    windows = da.embed.rolling(100, 100)
    for found in (windows.recurrence(**STATE), windows.estimate(max_d=2, **STATE)):
        assert [named(found.isel(time=at)) for at in (0, 2)] == [late, []]
        plt.close(xr_embed.plot(found))


def test_targets_along_the_same_dimension_keep_their_labels():
    da, _ = stocks()
    found = da.embed.cross_map(da[:2], tau=1, d=1, surrogates=0, **STATE)
    assert found.asset.values.tolist() == ["S0", "S1"]


@pytest.mark.parametrize("method", ["analogues", "local_dimension", "recurrence", "modes"])
def test_plots_from_the_data(method):
    getattr(stocks()[0].embed.plot, method)(**STATE)
    assert plt.gcf().axes
    plt.close("all")


def test_explain_names_them():
    text = " ".join(stocks(late=[4, 9])[0].embed.explain(max_d=2, **STATE).split())
    assert "It leaves out S4, S9." in text


@pytest.mark.parametrize(
    ("command", "line"),
    [
        ("analogues", "Left out 2 of 20 variables: S4, S9\n"),
        ("estimate --max-d 2", "Left out 2 of 20 variables: S4, S9\n"),
        ("recurrence --window 200", "Left out up to 2 of 20 variables: S4, S9\n"),
        ("fnn --max-d 2", "Left out 2 of 20 variables\n"),
    ],
)
def test_the_summary_names_them(command, line, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    stocks(late=[4, 9])[0].to_netcdf("in.nc")
    assert main(f"{command} in.nc --state asset -o out.zarr".split()) == 0
    assert line in capsys.readouterr().out


def test_a_field_that_keeps_its_cells_gives_a_map():
    da, _ = stocks()
    places = {"lat": [10.0, 20, 30, 40], "lon": np.arange(5.0), "time": da.time}
    found = xr.DataArray(da.values.reshape(4, 5, -1), places).embed.analogues(state=("lat", "lon"))
    np.testing.assert_array_equal(found.left_out, da[:, 0].isnull().values.reshape(4, 5))
    plt.close(xr_embed.plot(found))
