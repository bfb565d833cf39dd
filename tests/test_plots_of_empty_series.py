"""A series without values stops no plot."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import xr_embed
from tests.random_series import red_noise
from tests.test_plots import _plain_axes_and_no_windows, legend_of  # noqa: F401  # a fixture
from xr_embed.fronts.plots.accessor import PlotMethods

LINEAR = {"model": "linear", "tau": 1, "d": 1}
METHODS = [name for name in dir(PlotMethods(None)) if not name.startswith("_")]


def stations(count, empty, freq="MS", size=240):
    values = red_noise(0, (count, size), memory=0.7)
    values[empty] = np.nan
    time = pd.date_range("2000", periods=size, freq=freq)
    coords = {"station": [f"s{number}" for number in range(count)], "time": time}
    return xr.DataArray(values, coords, name="x")


@pytest.mark.parametrize(
    ("da", "by", "keywords", "blank"),
    [
        (stations(3, [1]), "season", {}, [False, True, False]),
        (stations(2, [0]), "month", LINEAR, [True, False]),
        (stations(1, [0])[0], "season", LINEAR, [True]),
        (stations(2, [0, 1]), "season", LINEAR, [True, True]),
        (stations(7, [6], "D", 900), "season", LINEAR, [False, False, False, True]),
        (
            stations(2, [1]),
            "season",
            {**LINEAR, "model": {"a": "linear", "b": "simplex"}},
            [False, False, True, True],
        ),
    ],
)
def test_skill_through_the_year_says_which_series_has_no_data(da, by, keywords, blank):
    panels = [ax for ax in da.embed.plot.skill(3, by=by, **keywords).axes if ax.get_title()]
    assert ["no data" in legend_of(ax) for ax in panels] == blank


@pytest.mark.parametrize("name", METHODS)
@pytest.mark.parametrize("count", [1, 2])
def test_every_plot_takes_an_empty_series(name, count):
    da = stations(count, [0], size=300).squeeze()
    arguments = {"cross_map": [da**2], "transfer_entropy": [da**2], "nonlinearity": [3]}
    arguments |= {"delay_vectors": [1, 2], "sampled_fnn": [1, 2], "apply": [np.std]}
    arguments |= {"attractor": [1]} if count == 1 else {}  # or it asks for a delay
    da = da[0] if name == "summary" and count > 1 else da
    if name == "network":
        da, arguments[name] = stations(2, range(3 - count), size=300), ["station"]
    drawn = getattr(da.embed.plot, name)(*arguments.get(name, []))
    assert any(ax.has_data() or ax.texts for ax in drawn.figure.axes)


def test_so_do_windows_and_their_trend():
    windows = stations(2, [0]).embed.rolling(100)
    assert "s0 (no values)" in legend_of(xr_embed.plot(windows.acf(1)).axes[0])
    chart = xr_embed.plot(windows.trend("permutation_entropy", surrogates=3)).axes[0]
    assert chart.texts[0].get_text() == "none"
