"""Plots show the numbers and the words that they were given."""

import inspect
import io
import subprocess
import sys
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from matplotlib.collections import PathCollection, QuadMesh

import xr_embed
from tests.calls import CALLS
from tests.real_data import real_file
from xr_embed.mapping.record import Record

NAMES = ["US$ in HK$", "_private", "Montréal [A] (b)", r"$\broken{$"]


@pytest.fixture(autouse=True)
def _plain_axes_and_no_windows(monkeypatch):
    monkeypatch.setitem(sys.modules, "cartopy", None)  # test_maps.py has the projections
    plt.switch_backend("agg")
    yield
    plt.close("all")


@pytest.fixture(scope="module")
def x():
    return xr_embed.systems.lorenz(3200).sel(component="x", drop=True)


def noise(**sizes):
    return xr.DataArray(np.random.default_rng(0).normal(size=[*sizes.values()]), dims=[*sizes])


def stations():
    da = noise(station=4, time=200).cumsum("time").assign_coords(station=NAMES)
    return da.assign_attrs(long_name="price in $ or $", units="$/$")


def mixed_grid():
    """Hénon cells, with land at [0, 0] and noise at [0, 1]."""
    henon = xr_embed.systems.henon(400).sel(component="x", drop=True)
    grid = henon.expand_dims(lat=[10.0, 20.0], lon=[0.0, 10.0, 20.0]).copy()
    grid[0, 0], grid[0, 1] = np.nan, noise(time=400).values
    return grid


def legend_of(ax):
    return [text.get_text() for text in ax.get_legend().texts]


def rendered_words(drawn):
    """SVG with real text keeps a string whole, unless it was set as a formula."""
    svg = io.StringIO()
    with plt.rc_context({"svg.fonttype": "none"}):
        drawn.figure.savefig(svg, format="svg")
    return svg.getvalue()


def colour_at(ax, x, y):
    pixels = np.asarray(ax.figure.canvas.buffer_rgba())
    column, row = ax.transData.transform((x, y)).astype(int)
    return tuple(pixels[len(pixels) - row, column])


@pytest.mark.parametrize(("name", "marked"), [("acf", 27), ("ami", 18), ("fnn", 3), ("cao", 3)])
def test_curve_and_its_mark(x, name, marked):
    _, given = plt.subplots()
    ax = getattr(x.embed.plot, name)(ax=given)
    result = getattr(x.embed, name)()
    curve = result.e1 if name == "cao" else result
    assert ax is given
    np.testing.assert_array_equal(ax.lines[0].get_xydata().T, [curve[curve.dims[0]], curve])
    [ring] = [line for line in ax.lines if line.get_label().endswith(f"= {marked}")]
    np.testing.assert_array_equal(ring.get_xydata(), [[marked, curve.loc[marked]]])


def test_the_delay_of_a_map_is_marked_and_not_a_chance_minimum():
    henon = xr_embed.systems.henon(1000).sel(component="x")
    assert legend_of(henon.embed.plot.ami()) == ["τ = 1"]


def test_another_estimator_marks_its_own_minimum(x):
    assert legend_of(x.embed.plot.ami(20, estimator="kraskov")) == ["first minimum = 16"]


def test_marks_follow_labels_and_not_positions():
    tau = xr.DataArray([1, 2, 3, 4], {"station": NAMES})
    [ax] = xr_embed.plot(stations().embed.ami(), mark=tau[::-1]).axes
    assert legend_of(ax)[-1] == "τ = 1, 2, 3, 4"


def test_plots_take_the_arguments_of_their_analysis(x):
    parameters = [*inspect.signature(x.embed.plot.fnn).parameters]
    assert parameters == [*inspect.signature(x.embed.fnn).parameters, "ax"]


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_every_result_is_drawn_from_a_file_without_analysing(call, tmp_path, monkeypatch):
    da = mixed_grid()[..., :240].assign_coords(time=pd.date_range("2000", periods=240, freq="6h"))
    call(da).to_netcdf(tmp_path / "result.nc")
    monkeypatch.delattr(Record, "map")
    with xr.open_dataset(tmp_path / "result.nc", chunks={}) as stored:
        figure = xr_embed.plot(stored)
    assert all(ax.has_data() for ax in figure.axes)


def test_methods_draw_a_result_as_it_is(x, monkeypatch):
    curve, found = x.embed.ami(30), x.embed.estimate()
    monkeypatch.delattr(Record, "map")
    np.testing.assert_array_equal(curve.embed.plot.ami().lines[0].get_ydata(), curve)
    assert found.d.embed.plot.estimate().axes[0].patches[0].get_width() == 3
    assert curve.embed.plot().axes[0].get_ylabel() == "average mutual information [bit]"
    with pytest.raises(ValueError, match="already a result, so bins"):
        curve.embed.plot.ami(bins=4)


def test_data_that_shares_a_name_with_a_result_is_analysed(x):
    assert len(x.rename("tau").embed.plot.estimate().axes) == 3
    with pytest.raises(ValueError, match=r"none of tau is a result"):
        xr_embed.plot(x.rename("tau"))


@pytest.mark.parametrize("keeps_attrs", [False, True])
@pytest.mark.parametrize("beside", ["horizon", "p_value"])
def test_a_derived_variable_gets_a_panel(beside, keeps_attrs):
    scores = stations().embed.skill(lead=1).sel(forecaster="auto", lead=1)
    gain = 100 * scores.skill_score.drop_attrs(deep=False)
    gain.attrs = scores.skill_score.attrs if keeps_attrs else {}
    left, _ = xr_embed.plot(xr.Dataset({"gain": gain, beside: scores[beside]})).axes
    np.testing.assert_allclose([bar.get_width() for bar in left.patches], gain)


def test_a_variable_that_is_added_to_a_result_gets_a_panel():
    found = mixed_grid().embed.estimate()
    span = (found.tau * (found.d - 1)).drop_attrs(deep=False)
    figure = xr_embed.plot(found.assign(span=span, crs=0))
    assert [ax.get_title() for ax in figure.axes][2:] == ["status", "span"]


def test_a_variable_that_has_no_place_is_named():
    delay, curves = stations().embed.delay(), stations().embed.acf(5)
    for result in (delay, curves):
        with pytest.warns(UserWarning, match="no place for gain") as caught:
            xr_embed.plot(xr.Dataset({result.name: result, "gain": noise(year=3)}))
        assert caught[0].filename == __file__


@pytest.mark.parametrize("name", ["ami", "cao", "attractor", "estimate", "forecast", "skill"])
def test_names_appear_as_typed(name):
    words = rendered_words(getattr(stations().embed.plot, name)())
    assert all(f">{each}<" in words for each in NAMES)


def test_titles_and_units_appear_as_typed():
    words = rendered_words(stations()[0].embed.plot.summary())
    assert "station = US$ in HK$<" in words
    assert ">price in $ or $ [$/$]<" in words


@pytest.mark.filterwarnings("error")  # a glyph that the font lacks
@pytest.mark.parametrize(
    "draw",
    [
        lambda da: da.embed.plot.acf(),
        lambda da: da.embed.plot.attractor(1, 3),
        lambda da: da.embed.plot.estimate(),
        lambda da: da.embed.plot.forecast(model="linear"),
        lambda da: da[0].embed.plot.summary(),
        lambda da: xr_embed.plot(da.embed.anomalies(cycle=None)),
        lambda da: xr_embed.plot(da.expand_dims({"y\a": 5}).drop_vars("s\b").embed.delay()),
    ],
)
def test_control_characters_are_spelt_out(draw):
    names = ["\x1b[31mred", "a\x00b", "Z\udcfcrich", "\r\x9b"]
    da = stations().assign_coords(station=np.array(names, object)).rename(station="s\b")
    da = da.assign_attrs(long_name="\x1b[2J", units="\a").assign_coords({"run\x1b": b"\x1b"})
    words = rendered_words(draw(da.assign_coords(time=("time", np.arange(200), {"units": "\b"}))))
    ElementTree.fromstring(words)
    assert r"run\x1b = \x1b" in words


@pytest.mark.parametrize(
    ("stamps", "axis", "place"),
    [
        (pd.date_range("2000", periods=60, freq="MS"), "lag [months]", "lag = 3 months"),
        (pd.date_range("2000", periods=60, freq="B"), "lag [trading days]", "lag = 3 trading days"),
        (pd.date_range("2000", periods=60, freq="6h"), "lag [steps of 6 hours]", "lag = 18 hours"),
        (("time", np.arange(60), {"units": "months"}), "lag [months]", "lag = 3 months"),
        (("time", 5 * np.arange(60), {"units": "m"}), "lag [steps of 5 m]", "lag = 3"),
        (6 * np.arange(60), "lag [steps of 6 time units]", "lag = 3"),
        (np.arange(60), "lag [samples]", "lag = 3"),
    ],
)
def test_steps_read_as_a_person_writes_them(stamps, axis, place):
    curve = noise(time=60).assign_coords(time=stamps).embed.acf(5)
    assert xr_embed.plot(curve).axes[0].get_xlabel() == axis
    assert xr_embed.plot(curve.sel(lag=3)).get_suptitle() == place


def test_a_title_names_the_input_and_the_place_but_no_settings():
    curve = noise(time=60).assign_coords(lat=5).embed.fnn(max_d=2).assign_attrs(input_name="sst")
    assert xr_embed.plot(curve).axes[0].get_title() == "sst; lat = 5"
    on_the_axis = curve.assign_attrs(long_name="sst anomalies")
    assert xr_embed.plot(on_the_axis).axes[0].get_title() == "lat = 5"


@pytest.mark.parametrize(
    ("step", "words"),
    [("5min in session", "5 minutes in session"), ("8D (46 a year)", "8 days (46 a year)")],
)
def test_a_step_keeps_its_remark(step, words):
    curve = noise(time=60).embed.acf(5).assign_attrs(time_step=step)
    assert xr_embed.plot(curve).axes[0].get_xlabel() == f"lag [steps of {words}]"


def test_a_lead_of_the_input_is_not_read_in_our_steps():
    da = noise(time=60).assign_coords(time=pd.date_range("2000", periods=60, freq="YS"), lead=3)
    da = da.assign_coords(step=np.timedelta64(36, "h"))
    assert da.embed.plot.acf().get_title() == "step = 36 hours, lead = 3"


def test_names_come_from_strings_along_a_bare_dimension():
    da = noise(station=2, time=100).assign_coords(name=("station", [b"Amos", "Genève".encode()]))
    assert legend_of(da.embed.plot.acf())[:2] == ["Amos", "Genève"]


def test_a_panel_of_assets_has_lines_that_differ():
    ax = noise(asset=41, time=100).embed.plot.acf()
    assert len({(line.get_color(), line.get_marker()) for line in ax.lines[:41]}) == 41


def test_many_series_give_their_median():
    da = noise(y=10, x=10, time=100)
    da[0] = np.nan
    ax = da.embed.plot.acf()
    np.testing.assert_allclose(ax.lines[0].get_ydata(), da.embed.acf().median(["y", "x"]))
    assert legend_of(ax)[0] == "median of 90 series"


@pytest.mark.parametrize(("d", "projection"), [(2, "rectilinear"), (3, "3d"), (5, "3d")])
def test_attractor(x, d, projection):
    ax = x.embed.plot.attractor(10, d)
    line = ax.lines[0]
    drawn = line.get_data() if d == 2 else line.get_data_3d()
    assert ax.name == projection
    np.testing.assert_array_equal(drawn[1], x[10 : 3200 - (d - 2) * 10])
    assert line.get_linestyle() == "-"


def test_a_map_is_drawn_as_points_on_flat_axes():
    henon = xr_embed.systems.henon(500).sel(component="x")
    assert henon.embed.plot.attractor(ax=plt.subplot()).lines[0].get_linestyle() == "None"


def test_attractor_of_a_grid_says_what_it_left_out():
    assert noise(cell=100, time=50).embed.plot.attractor(1).get_title() == "6 of 100 series"


@pytest.mark.parametrize("order", [("lat", "lon"), ("lon", "lat")])
def test_land_refused_and_accepted_cells_differ(order):
    _, d, status = mixed_grid()[::-1].transpose(..., *order).embed.plot.estimate().axes
    d.figure.canvas.draw()
    for ax in (d, status):
        land, refused, accepted = (colour_at(ax, lon, 10) for lon in (0, 10, 20))
        assert len({land, refused, accepted}) == 3
        assert colour_at(ax, 0, 20) == accepted
    assert legend_of(status) == ["ok (4)", "no_data (1)", "not_unfolded (1)"]


@pytest.mark.parametrize(("shift", "artist"), [(0, QuadMesh), (175, PathCollection)])
def test_two_dimensional_coordinates(shift, artist):
    grid = mixed_grid().rename(lat="j", lon="i")
    lon = (grid.i + 0.1 * grid.j + shift + 180) % 360 - 180
    grid = grid.assign_coords(lon=lon, lat=grid.j + 0.1 * grid.i)
    ax = grid.embed.plot.estimate().axes[1]
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("lon", "lat")
    assert isinstance(ax.collections[-1], artist)


def test_a_long_sweep_is_a_chart_of_points():
    tau = noise(rho=200, time=60).cumsum("time").embed.delay()
    [ax] = xr_embed.plot(tau).axes
    np.testing.assert_array_equal(ax.lines[0].get_xdata(), tau)
    assert len(ax.get_yticklabels()) == 20


def test_a_region_across_the_date_line_stays_whole():
    ax = mixed_grid().assign_coords(lon=[170, -180, -170]).embed.plot.estimate().axes[0]
    assert ax.get_xlim() == (165, 195)
    ax = mixed_grid().assign_coords(lon=[350, 0, 10]).embed.plot.estimate().axes[0]
    assert ax.get_xlim() == (-15, 15)


def test_levels_get_rows_and_say_what_was_left_out():
    figure = xr_embed.plot(noise(level=9, y=3, x=3, time=40).embed.delay())
    assert [ax.get_title()[-1] for ax in figure.axes] == ["0", "3", "5", "8"]
    assert figure.get_suptitle() == "4 of 9 along level"


def test_one_axes_is_divided_and_several_are_used():
    result = mixed_grid().embed.estimate()
    figure, (top, _) = plt.subplots(2)
    assert xr_embed.plot(result, ax=top) is figure
    assert len(figure.axes) == 4
    _, three = plt.subplots(3)
    xr_embed.plot(result, ax=three)
    assert all(ax.has_data() for ax in three)


@pytest.mark.parametrize(
    ("calendar", "freq", "tick"),
    [("360_day", "MS", "2004"), ("360_day", "D", "2000-0"), ("noleap", "h", ":00")],
)
def test_any_calendar_has_dates_on_its_ticks(calendar, freq, tick):
    time = xr.date_range("2000", periods=72, freq=freq, calendar=calendar)
    figure = xr_embed.plot(noise(time=72).assign_coords(time=time).embed.anomalies(cycle=None))
    assert any(tick in label.get_text() for label in figure.axes[0].get_xticklabels())


def test_the_record_runs_forward_and_breaks_at_absent_stamps(x):
    line = x.drop_isel(time=range(100, 110))[::-1].embed.plot.summary().axes[0].lines[0]
    np.testing.assert_allclose(line.get_xdata(), x.time)
    assert np.flatnonzero(np.isnan(line.get_ydata())).tolist() == [*range(100, 110)]


@pytest.mark.parametrize("calendar", ["standard", "360_day"])
def test_forecast_follows_the_record(calendar):
    time = xr.date_range("2000", periods=200, freq="MS", calendar=calendar)
    da = noise(time=200).cumsum().assign_coords(time=time)
    ax, result = da[::-1].embed.plot.forecast(6, level=0.8), da.embed.forecast(6, level=0.8)
    past, future = (line.get_xydata() for line in ax.lines)
    np.testing.assert_array_equal(past[:, 1], da[-60:])
    np.testing.assert_array_equal(future[:, 1], result.forecast)
    steps = np.diff([*past[:, 0], *future[:, 0]])
    np.testing.assert_allclose(steps, steps.mean(), rtol=0.1)
    band = ax.collections[0].get_paths()[0].vertices[:, 1]
    assert (band.min(), band.max()) == (result.lower.min(), result.upper.max())
    assert legend_of(ax) == ["forecast", "30% interval", "60% interval", "80% interval", "observed"]


def test_each_station_is_forecast_after_its_own_record():
    ax = stations().T.embed.plot.forecast(2)
    np.testing.assert_array_equal([line.get_ydata() for line in ax.lines[::2]], stations()[:, -60:])


def test_hindcast_is_drawn_at_the_time_it_is_for():
    da = noise(time=200).cumsum()
    observed, _ = xr_embed.plot(da.embed.hindcast(3)).axes[0].lines
    np.testing.assert_array_equal(observed.get_xydata()[0], [103, da[103]])


def test_forecasters_can_be_told_apart_at_a_single_lead():
    ax = noise(asset=2, time=120).embed.plot.skill(model="linear")
    assert len({(line.get_color(), line.get_marker()) for line in ax.lines}) == 10


def test_skill_of_a_grid_marks_the_cells_that_pass_the_false_discovery_rate():
    da = noise(lat=3, lon=4, time=300).assign_coords(lat=[20, 10, 0], lon=[0, 10, 20, 30])
    da[0, 1] = xr_embed.systems.logistic(300).values.ravel()
    result = da.embed.skill(2, model="simplex", tau=1, d=1)
    first, _, horizon = xr_embed.plot(result).axes
    [dots] = [each for each in first.collections if isinstance(each, PathCollection)]
    assert dots.get_offsets().tolist() == [[10, 20]]
    painted = first.collections[-1].get_array()
    np.testing.assert_allclose(painted, result.skill_score.sel(lead=1).sortby("lat"))
    assert horizon.get_title() == "horizon against climatology and trend [samples]"


def test_skill_by_season_and_sweeps_are_drawn_along_their_own_dimension():
    da = noise(time=200).assign_coords(time=pd.date_range("2000", periods=200, freq="MS"))
    [ax] = da.embed.plot.skill(2, model="linear", by="season").axes
    assert [each.get_text() for each in ax.get_xticklabels()] == ["DJF", "MAM", "JJA", "SON"]
    by_issue = da.embed.skill(2, model="linear", by="init.month")
    assert xr_embed.plot(by_issue).axes[0].get_xlabel() == "month of issue"
    [ax] = xr_embed.plot(by_issue.anomaly_corr.sel(month=1)).axes
    assert ax.get_ylabel() == "anomaly correlation"
    theta = xr.DataArray([0, 1, 4], {"theta": [0, 1, 4]})
    ax = da.embed.plot.skill(model="smap", tau=1, d=2, theta=theta)
    assert ax.lines[0].get_xdata().tolist() == [0, 1, 4]


def test_skill_of_many_series_is_relative_to_persistence():
    result = noise(asset=11, time=120).cumsum("time").embed.skill(2, model="linear")
    [ax] = xr_embed.plot(result).axes
    ratio = result.rmse.sel(forecaster="linear") / result.rmse.sel(forecaster="persistence")
    np.testing.assert_allclose(ax.lines[1].get_ydata(), ratio.median("asset"))


@pytest.mark.parametrize(
    ("method", "slope", "scale"),
    [("lyapunov", "exponent", np.array), ("correlation_dimension", "dimension", np.log)],
)
def test_the_reported_slope_lies_over_the_fitted_range(method, slope, scale):
    henon = xr_embed.systems.henon(3000).sel(component="x", drop=True)
    result = getattr(xr.concat([henon, 0 * henon], "site").embed, method)()
    [ax], first = xr_embed.plot(result).axes, result.isel(site=0)
    x, y = ax.lines[-2].get_data()
    assert (x[0], x[-1]) == (first.fit_start, first.fit_end)
    np.testing.assert_allclose(np.diff(scale(y)) / np.diff(scale(x)), float(first[slope]))
    assert legend_of(ax)[-1] == f"site = 1: no {slope}: constant"


@pytest.mark.parametrize(("value", "verdict"), [(np.nan, "no_data"), (1.0, "constant")])
def test_summary_of_nothing_gives_the_reason(value, verdict):
    figure = xr.DataArray(np.full(100, value), dims="time").embed.plot.summary()
    assert f"no d: {verdict}" in figure.axes[0].get_title()


@pytest.mark.parametrize("size", [(12, 7.2), (8, 5), (12, 9)])
def test_a_summary_has_room_for_its_third_label(size):
    spots = xr.DataArray(pd.read_csv(real_file("sunspots.csv")).SUNACTIVITY.values, dims="time")
    figure = spots.embed.plot.summary()
    figure.set_size_inches(size)
    figure.canvas.draw()
    assert figure.axes[4].zaxis.label.get_window_extent().x1 < figure.bbox.x1


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: stations().embed.plot.summary(), ValueError, "pick one with .sel"),
        (lambda: stations().embed.plot.attractor(d=1), ValueError, "use d=2"),
        (lambda: (0 * stations()).embed.plot.attractor(), ValueError, "no series has a tau"),
        (lambda: stations().embed.plot.acf(ax="left"), TypeError, "ax='left'"),
        (lambda: stations().embed.plot.estimate(ax=plt.subplots(2)[1]), ValueError, "give 3"),
        (lambda: stations()[:0].embed.plot.estimate(), ValueError, "no series"),
        (lambda: xr_embed.plot(stations().embed.delay(), mark=2), ValueError, "mark=2"),
        (lambda: xr_embed.plot([1, 2]), TypeError, "a list"),
    ],
)
def test_bad_calls_name_the_mend(call, error, words):
    with pytest.raises(error, match=words):
        call()


def test_matplotlib_is_needed_only_to_draw():
    script = (
        "import sys; sys.modules['matplotlib'] = None; import xarray, xr_embed;"
        "xarray.DataArray([1, 2, 3]).embed.plot.acf()"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert run.stderr.endswith("install it with: pip install 'xr_embed[plot]'\n")


def test_real_stations():
    with xr.open_dataset(real_file("ahccd*")) as file:
        words = rendered_words(file.tasmax[:, :2000].embed.plot.estimate())
    assert ">Kugluktuk<" in words
    assert "seasonal" in words


def test_skill_of_a_few_series_does_not_depend_on_their_units():
    da = noise(asset=3, time=120).cumsum("time")
    plain, scaled = (
        each.embed.plot.skill(2, model="linear")
        for each in (da, da * xr.DataArray([1, 128, 1 / 128], dims="asset"))
    )
    assert scaled.get_ylabel() == "rmse over that of persistence"
    np.testing.assert_allclose(*([line.get_ydata() for line in ax.lines] for ax in (plain, scaled)))
    assert da[:1].embed.plot.skill(2, model="linear").get_ylabel() == "root-mean-square error"


def test_the_model_lies_over_the_baselines():
    ax = noise(asset=11, time=120).embed.plot.skill(2, model="linear")
    [model] = [line for line in ax.lines if line.get_label().startswith("linear")]
    assert all(line.zorder < model.zorder for line in ax.lines if line is not model)


def test_a_long_title_stays_within_the_figure():
    name = "Near-Surface Maximum Daily Air Temperature anomalies in $ or $"
    figure = xr_embed.plot(stations().embed.acf(1).sel(lag=1).assign_attrs(input_name=name))
    figure.canvas.draw()
    [title] = figure.texts
    assert title.get_text().replace("\n", " ").startswith(name)
    assert title.get_window_extent().width < figure.bbox.width


@pytest.mark.parametrize("values", [[-0.00374, 0.1, 0.5, 0.9], [-0.00374, -0.1, -0.5, -0.912]])
def test_the_values_of_a_chart_keep_clear_of_names_and_bars(values):
    [ax] = xr_embed.plot(stations().embed.acf(1).sel(lag=1).copy(data=values)).axes
    ax.figure.canvas.draw()
    assert [text.get_text() for text in ax.texts] == list(map(str, values))
    for text, bar in zip(ax.texts, ax.patches, strict=True):
        assert bar.get_window_extent().xmax < text.get_window_extent().x0 < ax.bbox.x1


def test_a_map_without_a_status_does_not_say_why_a_cell_is_blank():
    ax = xr_embed.plot(mixed_grid().embed.acf(1).sel(lag=1)).axes[0]
    assert legend_of(ax) == ["no value"]
