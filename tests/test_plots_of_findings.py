"""Pictures of influence, windows, recurrences, analogues and modes show what was found."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from matplotlib.colors import to_rgb

import xr_embed
from tests.test_plots import (  # noqa: F401  # the first is a fixture
    NAMES,
    _plain_axes_and_no_windows,
    legend_of,
    noise,
    rendered_words,
    stations,
)


def chain():
    """The first station drives the third, two steps later."""
    da = noise(station=4, time=300).assign_coords(station=NAMES)
    da[2, 2:] += da.values[0, :-2]
    return da


def field(calendar="standard"):
    time = xr.date_range("2000", periods=120, freq="MS", calendar=calendar)
    coords = {"time": time, "lat": [10.5, 20.5, 30.5], "lon": [0.5, 10.5, 20.5, 30.5]}
    return noise(time=120, lat=3, lon=4).assign_coords(coords).rename("t")


def words_of(labels):
    return [each.get_text() for each in labels]


@pytest.mark.parametrize("turned", [False, True])
def test_a_row_of_the_matrix_drives_a_column(turned):
    da = chain()
    found = da.embed.transfer_entropy(da.rename(station="driver"))
    [ax] = xr_embed.plot(found.transpose(*found.p_value.dims[:: -1 if turned else 1])).axes
    [ring] = ax.texts
    column, row = ring.get_position()
    assert (ax.get_ylabel(), ax.get_yticklabels()[row].get_text()) == ("from (driver)", NAMES[0])
    assert (ax.get_xticklabels()[column].get_text(), ring.get_text()) == (NAMES[2], "2")
    assert np.nanargmax(ax.images[0].get_array().filled(np.nan)) == 4 * row + column
    assert "1 of 12 pass" in ax.get_title()


def test_two_panels_with_the_same_labels_keep_their_diagonal():
    rain = chain()
    flow = rain.shift(time=1) + noise(station=4, time=301)[::-1, 1:].values
    ax = flow.embed.plot.transfer_entropy(rain.rename(station="driver"))
    assert {(i, i) for i in range(4)} <= {each.get_position() for each in ax.texts}


def test_a_map_of_influence_dots_the_driven_cells():
    da, index = field(), noise(cell=2, time=120)[1].assign_coords(time=field().time).rename("index")
    index.values = np.random.default_rng(1).normal(size=120)
    da[1:, 1, 2] += 2 * index.values[:-1]
    figure = da.embed.plot.transfer_entropy(index)
    assert figure.get_suptitle() == "does index drive t?"
    assert figure.axes[0].collections[0].get_offsets().tolist() == [[20.5, 20.5]]
    assert figure.axes[1].collections[-1].get_array().compressed().tolist() == [1]


def test_a_chart_names_each_arrow():
    da = chain()
    figure = da[2].drop_vars("station").rename("sea").embed.plot.transfer_entropy(da[:2])
    assert words_of(figure.axes[0].get_yticklabels()) == [f"{name} → sea" for name in NAMES[:2]]


def test_the_recurrence_matrix_is_that_of_the_distances():
    x = noise(time=50)
    image = x.embed.plot.recurrence(1, 1, radius=0.3).images[0]
    np.testing.assert_array_equal(image.get_array(), abs(x.values - x.values[:, None]) < 0.3)
    assert list(image.get_extent()) == [-0.5, 49.5, -0.5, 49.5]
    assert field().embed.plot.recurrence().axes[0].get_title() == "determinism"


def test_dimension_is_drawn_against_persistence():
    da = field()
    found = da.embed.local_dimension(quantile=0.9, state=("lat", "lon"))
    [ax] = xr_embed.plot(found).axes
    points = zip(found.dimension.values, 1 / found.extremal_index.values, strict=True)
    assert sorted(map(tuple, ax.collections[0].get_offsets())) == sorted(points)
    assert (ax.get_ylabel(), legend_of(ax)) == (
        "persistence [months]",
        ["DJF", "MAM", "JJA", "SON"],
    )


@pytest.mark.parametrize("calendar", ["standard", "360_day"])
def test_the_last_map_stands_beside_its_analogues(calendar):
    da = field(calendar)
    da[17] = da[-1] + 0.01
    now, best, _ = da[::-1].embed.plot.analogues(2, state=("lat", "lon")).axes
    assert (now.get_title(), best.get_title()[:13]) == ("2009-12-01", "1: 2001-06-01")
    for ax, row in ((now, -1), (best, 17)):
        np.testing.assert_allclose(ax.collections[0].get_array(), da[row] - da.mean("time"))


def test_analogues_from_another_record_are_cut_from_that():
    x, other = field()[:60, 0, 0], field()[60:, 0, 0].copy()
    other[30:33] = x.values[-3:]
    now, best = x.embed.plot.analogues(1, library=other, tau=1, d=3).lines
    np.testing.assert_array_equal(best.get_ydata(), other[20:45])
    np.testing.assert_array_equal(now.get_ydata()[:13], x[-13:])


def test_patterns_stand_beside_their_scores():
    found = field().embed.modes(2, d=5, state=("lat", "lon"))
    *patterns, score = xr_embed.plot(found).axes[4:]
    second = found.sel(mode=2)
    for ax, coordinate in zip(patterns, (1, 3, 5), strict=True):
        np.testing.assert_array_equal(
            ax.collections[0].get_array(), second.pattern.sel(dim=coordinate)
        )
    assert patterns[0].get_title() == "4 months before"
    np.testing.assert_array_equal(score.lines[0].get_ydata(), second.score)
    assert f"mode 2: {float(second.variance):.1%}" in score.get_title()


@pytest.mark.parametrize(
    "draw",
    [
        lambda da: da.embed.plot.transfer_entropy(da.rename(station="driver")),
        lambda da: da.embed.plot.recurrence(1, 1),
        lambda da: da.embed.plot.local_dimension(1, 2, quantile=0.9),
        lambda da: da.embed.plot.modes(1, d=1, state="station"),
        lambda da: da.embed.plot.modes(1, d=4, state="station"),
    ],
)
def test_names_appear_as_typed(draw):
    words = rendered_words(draw(stations()))
    assert all(f">{each}<" in words for each in NAMES)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("value", "cells"), [(np.nan, {"lat": 0, "lon": 0}), (1.0, {"lat": 0}), (np.nan, {})]
)
def test_nothing_found_is_still_a_picture(value, cells):
    da = xr.full_like(field(), value).isel(cells)
    plot = da.embed.plot
    plot.transfer_entropy(field()[:, 0, 0].reset_coords(drop=True))
    for state in [None, da.dims[1:]] if da.ndim > 1 else [None]:
        plot.recurrence(state=state)
        plot.local_dimension(quantile=0.9, state=state)
        plot.analogues(state=state)
        plot.modes(2, d=4, state=state)
    assert all(plt.figure(number).axes for number in plt.get_fignums())


@pytest.mark.parametrize("calendar", ["standard", "360_day"])
def test_a_measure_is_drawn_through_time(calendar):
    found = field(calendar)[:, 0, 0].embed.rolling(60, 20).acf(1)
    [ax] = xr_embed.plot(found.T).axes
    np.testing.assert_array_equal(ax.lines[0].get_ydata(), found.sel(lag=1))
    assert ax.get_xlabel() == "time, at the end of each window of 60 months"
    assert xr_embed.plot(found.isel(time=-1)).axes[0].get_xlabel() == "lag [months]"


def test_a_curve_for_each_window_is_drawn_in_colour():
    found = noise(time=100).embed.rolling(50, 25).acf(12)
    mesh = xr_embed.plot(found).axes[0].collections[0]
    np.testing.assert_array_equal(mesh.get_array(), found.sel(lag=slice(1, None)).T)


def test_the_trend_map_dots_the_cells_that_pass():
    found = field().embed.rolling(60, 20).trend("acf", max_lag=1, surrogates=1)
    found["p_value"].loc[{"lag": 1, "lat": 20.5, "lon": 0.5}] = 0.001
    tau, _ = xr_embed.plot(found).axes
    assert tau.collections[0].get_offsets().tolist() == [[0.5, 20.5]]
    np.testing.assert_array_equal(tau.collections[-1].get_array(), found.kendall_tau.sel(lag=1))


def test_one_variable_along_time_is_a_line():
    x = field()[:, 0, 0]
    for da in (x.embed.local_dimension(quantile=0.9).extremal_index, x.embed.modes(1, d=4).score):
        [line] = xr_embed.plot(da).axes[0].lines
        np.testing.assert_array_equal(line.get_ydata(), da.squeeze())


def test_skill_is_drawn_against_the_lag():
    wind, _, sea, _ = (each.drop_vars("station") for each in chain())
    found = sea.rename("sea").embed.cross_map(wind.rename("wind"), lag=[0, -2, -4], surrogates=99)
    [ax] = xr_embed.plot(found).axes
    curve, rings, *_ = ax.lines
    np.testing.assert_array_equal(curve.get_ydata(), found.corr.isel(library_size=-1).sortby("lag"))
    assert np.isfinite(rings.get_ydata()[1])
    assert ax.get_title() == "does wind drive sea?\nlibrary_size = 300"
    assert ax.get_xlabel() == "lag [samples]; below 0, wind leads"


def test_windows_without_values_give_the_reason():
    _, d = xr_embed.plot(noise(time=60).embed.rolling(30).estimate()).axes
    assert d.get_title() == "status: too_short"


def test_patterns_of_an_open_d_get_their_lags():
    found = field().embed.modes(1, state=("lat", "lon"), reconstruct=False)
    oldest, *_, newest, _ = xr_embed.plot(found).axes
    assert oldest.get_title() == f"{int(found.d) - 1} months before"
    np.testing.assert_array_equal(
        newest.collections[0].get_array(), found.pattern[0, int(found.d) - 1]
    )


def test_years_have_no_seasons_and_wild_dimensions_get_a_log_scale():
    years = noise(time=80).assign_coords(time=xr.date_range("1900", periods=80, freq="YS"))
    found = years.embed.local_dimension(1, 2, quantile=0.9)
    found["dimension"][5] = 1e4
    [ax] = xr_embed.plot(found).axes
    assert (ax.get_legend(), ax.get_xscale()) == (None, "log")


def test_a_record_that_ends_in_a_gap_shows_its_last_whole_state():
    x = field()[:, 0, 0]
    x[-3:] = np.nan
    assert legend_of(x.embed.plot.analogues(1, tau=1, d=2))[0] == "2009-09-01"


MONTHS = pd.date_range("2000", periods=120, freq="MS")
LABELS = {
    "periods": {"time": MONTHS.to_period("M")},
    "text": {"time": MONTHS.strftime("%Y-%m-%d")},
    "numbers": {"time": MONTHS.strftime("%Y%m").astype(int)},
    "dates": {"time": MONTHS.date},
    "zoned": {"time": MONTHS.tz_localize("UTC")},
    "beside": {"date": ("time", MONTHS)},
}


@pytest.mark.parametrize("coords", LABELS.values(), ids=LABELS)
def test_dates_of_any_type_give_the_same_pictures(coords):
    bare = noise(time=120).drop_vars("time", errors="ignore")

    def drawn(x):
        cloud = x.embed.plot.local_dimension(1, 2, quantile=0.9).collections[0]
        stretches = x.embed.plot.analogues(2, tau=1, d=2)
        return [
            cloud.get_facecolors(),
            [line.get_ydata() for line in stretches.lines],
            [words[:10] for words in legend_of(stretches)],
            xr_embed.plot(x.embed.analogues(1, tau=1, d=2)).axes[0].collections[0].get_offsets(),
            x.embed.plot.modes(1, d=4).axes[1].lines[0].get_xydata(),
            xr_embed.plot(x.embed.rolling(60, 20).acf(1)).axes[0].lines[0].get_xydata(),
        ]

    expected = drawn(bare.assign_coords(time=MONTHS))
    for ours, theirs in zip(drawn(bare.assign_coords(coords)), expected, strict=True):
        np.testing.assert_array_equal(ours, theirs)


def test_each_month_takes_the_colour_of_its_season():
    found = field()[:, 0, 0].embed.local_dimension(1, 1, quantile=0.9)
    found["dimension"][:], found["extremal_index"][:] = found.time.dt.month, 1
    [ax] = xr_embed.plot(found).axes
    cloud, winter = ax.collections[0], to_rgb(ax.get_legend().legend_handles[0].get_color())
    is_winter = (cloud.get_facecolors()[:, :3] == winter).all(axis=1)
    assert set(cloud.get_offsets()[is_winter, 0]) == {12, 1, 2}


@pytest.mark.parametrize(("at", "row"), [(None, 119), (40, 40)])
@pytest.mark.parametrize("step", [None, "1h"])
def test_analogues_of_a_series_without_stamps(at, row, step):
    x = noise(time=120).drop_vars("time", errors="ignore")
    ax = x.embed.plot.analogues(1, at=at, tau=1, d=2, step=step)
    assert legend_of(ax)[0] == str(row)
    np.testing.assert_array_equal(ax.lines[0].get_ydata()[:13], x[row - 12 : row + 1])


def test_parts_of_a_result_are_drawn_or_refused_with_advice():
    found = field()[:, 0, 0].embed.analogues(3, tau=1, d=2)
    [line] = xr_embed.plot(found.distance).axes[0].lines
    np.testing.assert_array_equal(line.get_ydata(), found.distance.sel(rank=1))
    with pytest.raises(TypeError, match=r"'analogue' holds dates.*give the whole result"):
        xr_embed.plot(found.analogue)
    with pytest.raises(TypeError, match=r"'status' holds words.*before as_words"):
        xr_embed.plot(xr_embed.as_words(found))
    local = field().embed.local_dimension(1, 1, quantile=0.9)[["dimension", "extremal_index"]]
    assert xr_embed.plot(local).axes[0].get_title() == "median local dimension"


def test_a_chart_of_trends_takes_its_series_as_one_family():
    found = chain().embed.rolling(100, 50).trend("acf", max_lag=1, surrogates=1)
    found["p_value"].loc[{"lag": 1}] = [0.03, 0.001, 0.5, 0.9]
    _, chances = xr_embed.plot(found).axes
    assert chances.get_title("left") == "q-value"
    assert words_of(chances.texts) == ["0.06", "0.004", "0.67", "0.9"]


def test_the_modes_of_a_few_series_give_each_period():
    waves = np.sin(2 * np.pi * np.arange(400) / np.array([[10], [20], [np.inf]]))
    figure = xr.DataArray(waves, dims=["station", "time"]).embed.plot.modes(1, d=40)
    assert figure.axes[1].get_title().endswith("periods 10 samples, 20 samples, none")
