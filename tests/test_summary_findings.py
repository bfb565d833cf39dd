"""The shell's summary says what was found, and in the right direction."""

import numpy as np
import pytest
import xarray as xr

import xr_embed
from tests.test_command_line import STATIONS, assert_saved, run  # noqa: F401  # a fixture


@pytest.fixture
def ds(tmp_path, monkeypatch):
    """Wind drives the sea after two months and the ice after four. In `in.nc` and `panel.nc`."""
    monkeypatch.chdir(tmp_path)
    wind, sea, ice = np.random.default_rng(0).normal(size=(3, 300))
    sea[2:] += wind[:-2]
    ice[4:] += wind[:-4]
    values = {"wind": ("time", wind), "sea": ("time", sea), "ice": ("time", ice)}
    ds = xr.Dataset(values, {"time": xr.date_range("1990", periods=300, freq="MS")})
    ds.to_netcdf("in.nc")
    ds.to_dataarray("station", "x").assign_coords(station=STATIONS).to_netcdf("panel.nc")
    return ds


@pytest.fixture
def printed(run):  # noqa: F811
    return lambda line, *words: run(line, *words, "-o", "out.nc", "--overwrite")


def test_scores_by_the_season_of_issue(ds, printed):
    assert "Scores   init.season  lead" in printed("skill in.nc --var sea --by init.season")
    assert_saved("out.nc", ds.sea.embed.skill(by="init.season"))


def test_one_pair_in_each_direction(ds, printed):
    assert "Links    wind drives sea: " in printed("transfer-entropy in.nc --var sea --other wind")
    assert "no evidence that sea drives wind" in printed(
        "transfer-entropy in.nc --var wind --other sea"
    )


def test_a_common_driver_that_is_given_explains_a_link_away(ds, printed):
    line = "transfer-entropy in.nc --var ice --other sea"
    assert "Links    sea drives ice: " in printed(line)
    assert "no evidence that sea drives ice, given wind" in printed(f"{line} --given wind")
    assert_saved("out.nc", ds.ice.embed.transfer_entropy(ds.sea, given=ds.wind))


def test_all_pairs_of_a_panel(ds, printed):
    lines = printed("transfer-entropy panel.nc --pairs station").splitlines()
    links = {line.strip().rpartition(": ")[0]: line for line in lines if " drives " in line}
    wind, sea, ice = STATIONS
    assert links.keys() == {f"{wind} drives {sea}", f"{wind} drives {ice}", f"{sea} drives {ice}"}
    assert "lag 4 months" in links[f"{wind} drives {ice}"]
    assert any("3 of 6 pairs pass" in line for line in lines)


def test_one_series_of_the_input_against_all(ds, printed):
    words = printed("transfer-entropy panel.nc --other-sel", f"station={STATIONS[0]}")
    assert f"x (station = {STATIONS[0]}) drives {STATIONS[1]}: " in words
    assert xr.load_dataset("out.nc").lag[1:].values.tolist() == [2, 4]


def test_a_correlation_alone_names_no_driver(ds, printed):
    words = printed("cross-map in.nc --var sea --other wind --tau 1 --d 2")
    assert "does not show which drives which" in words


def test_analogues_and_modes(ds, printed):
    best = ds.sea.embed.analogues(at="2001-03").analogue[0, 0].dt.strftime("%Y-%m-%d").item()
    assert f"   1  {best}" in printed(
        "analogues in.nc --var sea --at 2001-03-01T00:00 --plot a.png"
    )
    share = float(ds.sea.embed.modes(d=6, n=2).variance[0])
    assert f"1  {share:8.1%}" in printed("modes in.nc --var sea --d 6 --n 2")


def test_a_trend_and_too_few_surrogates_to_show_it(ds, printed):
    memory, x = np.linspace(-0.9, 0.9, 300), ds.wind.values.copy()
    for t in range(1, 300):
        x[t] += memory[t] * x[t - 1]
    ds.assign(wind=("time", x)).to_netcdf("in.nc")
    line = "acf in.nc --max-lag 1 --window 60 --trend --surrogates 19 --var"
    assert "acf, lag = 1: rises" in printed(f"{line} wind")
    assert "1 fail at the least possible p, 0.05" in printed(f"{line} wind,sea")


def test_two_panels_are_told_apart(ds, printed):
    rain = ds.to_dataarray("site").assign_coords(site=[*"abc"])
    xr.Dataset({"rain": rain, "flow": rain.shift(time=1) + rain[::-1, ::-1].values}).to_netcdf(
        "2.nc"
    )
    words = printed("transfer-entropy 2.nc --var flow --other rain --pairs site")
    assert "rain at b drives flow at b: " in words


@pytest.mark.parametrize("output", ["out.nc", "out.zarr"])
def test_analogues_in_another_calendar_pass_through_checkpoints(ds, run, monkeypatch, output):  # noqa: F811
    monkeypatch.setattr("xr_embed.mapping.chunks._USUAL_BLOCK", 1)
    time = xr.date_range("1990-01-16T12", periods=300, freq="30D", calendar="360_day")
    da = ds.to_dataarray("site", "x").assign_coords(time=time)
    da.to_netcdf("360.nc")
    run(f"analogues 360.nc --k 2 --library past -o {output}")
    assert_saved(output, da.embed.analogues(2, library="past"))


def test_the_exponent_comes_with_its_interval(ds, printed):
    xr_embed.systems.logistic(500).to_netcdf("map.nc")
    words = printed("lyapunov map.nc --plot map.png")
    found = xr.load_dataset("out.nc")
    ends = f"{float(found.lower):.3g} to {float(found.upper):.3g}"
    assert f"Exponent {float(found.exponent):.3g} nats per sample; interval {ends}" in words


def test_the_forecast_is_printed(ds, printed):
    rows = [row.split() for row in printed("forecast in.nc --var sea --lead 3").splitlines()]
    assert ["Forecast", "lead", "for", "forecast", "lower", "upper"] in rows
    for lead in (1, 2, 3):
        at = xr.load_dataset("out.nc").sel(lead=lead)
        values = [f"{float(at[name]):g}" for name in ("forecast", "lower", "upper")]
        assert [str(lead), f"2015-0{lead}-01", *values] in rows


@pytest.mark.parametrize("count", [10, 11])
def test_forecasts_of_several_series_are_those_of_the_longest_lead(ds, printed, count):
    (ds.sea + 100 * xr.DataArray(np.arange(count), dims="site")).to_netcdf("sites.nc")
    words = printed("forecast sites.nc --lead 3 --model persistence")
    assert words.count("2015-03-01") == (10 if count == 10 else 1)
    assert "2015-01-01" not in words
    assert f"{float(ds.sea[-1]) + 100 * (count - 1):g}" in words


def test_quantiles_and_chances_are_printed(ds, printed):
    words = printed("forecast in.nc --var sea --quantiles 0.01 --categories 3 --average 2")
    saved = xr.load_dataset("out.nc").squeeze()
    cells = [f"{float(saved.quantiles):g}", *(f"{each:.0%}" for each in saved.probability.values)]
    assert "1% quantile  below normal  near normal  above normal" in words
    assert cells in [row.split()[-4:] for row in words.splitlines()]
    assert "mean of the 2 months" in words


def test_the_likeliest_categories_of_many_series_are_counted(ds, printed):
    slopes = xr.DataArray([1] * 8 + [-1] * 3, dims="site")
    sites = ds.sea + slopes * xr.DataArray(np.arange(300), dims="time")
    xr.concat([sites, 0 * sites.isel(site=[0])], "site").rename("x").to_netcdf("sites.nc")
    words = printed("forecast sites.nc --categories 3 --model persistence")
    assert "below normal in 3, near normal in 0, above normal in 8, ties at an edge in 1" in words


def test_a_hindcast_counts_its_outcomes(ds, printed):
    words = printed("hindcast panel.nc --lead 2 --model mean --quantiles 0.2")
    past = (
        xr.load_dataset("out.nc")
        .sel(lead=2)
        .squeeze("quantile")
        .dropna("init", subset=["observed"])
    )
    inside = ((past.lower < past.observed) & (past.observed < past.upper)).mean()
    shares = [f"{float(each):.1%}" for each in (inside, (past.observed < past.quantiles).mean())]
    assert ["2", str(past.observed.size), *shares] in [row.split() for row in words.splitlines()]


def test_the_scores_of_the_distribution_stand_beside_their_best_baseline(ds, printed):
    words = printed("skill in.nc --var sea --model linear --categories 3 --average 2")
    scores = xr.load_dataset("out.nc").squeeze()
    pairs = [(scores[name][0], scores[name][1:].min()) for name in ("crps", "rps")]
    cells = [f"{float(each):.4g}" for pair in pairs for each in pair]
    assert cells in [row.split()[-4:] for row in words.splitlines()]


MONTHS = xr.date_range("1990", periods=60, freq="MS")
# The coordinates of 60 rows, what `--at` calls row 40, and what rows 59, 40 and 10 are shown as.
DATED = ("1993-05", ["1994-12-01", "1993-05-01", "1990-11-01"])
LABELS_OF_ROWS = {
    "dates beside the dimension": ({"time": ("obs", MONTHS)}, *DATED),
    "dates beside a counter": ({"time": ("obs", MONTHS), "obs": np.arange(1, 61)}, *DATED),
    "noleap dates beside the dimension": (
        {"time": ("obs", xr.date_range("1990", periods=60, freq="MS", calendar="noleap"))},
        *DATED,
    ),
    "none": ({}, "40", ["59", "40", "10"]),
    "years": ({"obs": np.arange(1900, 1960)}, "1940", ["1959", "1940", "1910"]),
    "seconds beside the dimension": (
        {"t": ("obs", np.arange(60) / 4, {"axis": "T", "units": "s"})},
        "10",
        ["14.75", "10", "2.5"],
    ),
}


@pytest.mark.parametrize("kind", LABELS_OF_ROWS)
def test_analogues_are_named_on_any_axis(ds, printed, kind):
    coords, at, (last, asked, twin) = LABELS_OF_ROWS[kind]
    values = ds.wind.values[:60].copy()
    values[40] = values[10]
    xr.DataArray(values, coords, "obs", "x").to_netcdf("obs.nc")
    line = "analogues obs.nc --k 2 --tau 1 --d 1 --plot out.png"
    assert f"2 analogues of {last}," in printed(line)
    words = printed(line, "--at", at)
    assert f"2 analogues of {asked}," in words
    assert ["1", twin, "0"] in [row.split() for row in words.splitlines()]
