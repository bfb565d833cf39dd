"""Results that CDO and climpred read. The checks with those two skip where they are absent."""

import shutil
import subprocess

import netCDF4
import numpy as np
import pytest
import xarray as xr

from tests import test_command_line
from tests.test_command_line import assert_saved

run = test_command_line.run

needs_cdo = pytest.mark.skipif(not shutil.which("cdo"), reason="needs CDO")
NORTH, EAST = {"units": "degrees_north"}, {"units": "degrees_east"}
MODEL = {"model": "linear", "tau": 1, "d": 1}
LINEAR = "--lead 3 --model linear --tau 1 --d 1"
ODDS = f"{LINEAR} --quantiles 0.1,0.5 --members 4 --categories 3"


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def dates(freq, calendar="standard", start="2000"):
    return xr.date_range(start, periods=80, freq=freq, calendar=calendar)


def walks(dims=("station", "time"), units="K", **coords):
    coords = xr.Coordinates({"time": dates("MS"), **coords})
    shape = [coords.sizes.get(dim, 2) for dim in dims]
    steps = np.random.default_rng(0).normal(size=shape)
    return xr.DataArray(steps.cumsum(dims.index("time")), coords, dims, "x", {"units": units})


MAP = {"lat": ("lat", [10.0, 20], NORTH), "lon": ("lon", [0.0, 10, 20], EAST)}
INPUTS = {
    "grid": walks(("time", "lat", "lon"), **MAP),
    "turned": walks(("lon", "lat", "time"), time=dates("D", "noleap"), **MAP),
    "levels": walks(("time", "lat", "lon", "plev"), plev=[850.0, 500], **MAP),
    "curved": walks(
        ("y", "x", "time"),
        time=dates("6h"),
        lat=(("y", "x"), [[1.0, 2], [3, 4]], NORTH),
        lon=(("y", "x"), [[5.0, 7], [6, 8]], EAST),
    ).rename("z"),
    "stations": walks(
        station=["Zürich", "b"],
        name=("station", ["p", "q"]),
        lat=("station", [1.0, 2], NORTH | {"axis": "Y"}),
        lon=("station", [3.0, 4], EAST | {"axis": "X"}),
    ),
    "assets": walks(("time", "asset"), time=dates("B"), asset=["US$", "a b"]),
    "years": walks(("time",), time=np.arange(1900, 1980)),
}
# CDO 2.5.0 lists and reads all of each file. The first dimension of one variable is unlimited.
LAYOUTS = [
    ("grid", f"hindcast {LINEAR}", "forecast", "init lead lat lon"),
    ("turned", f"hindcast {LINEAR}", "forecast", "init lead lat lon"),
    ("curved", f"hindcast {LINEAR}", "lower", "init lead y x"),
    ("stations", f"hindcast {LINEAR}", "observed", "init lead station"),
    ("assets", f"hindcast {LINEAR}", "upper", "init lead asset"),
    ("years", f"hindcast {LINEAR}", "forecast", "init lead"),
    ("grid", f"hindcast {LINEAR} --state lat,lon", "forecast", "init lead lat lon"),
    ("grid", f"forecast {LINEAR}", "forecast", "lead lat lon"),
    ("levels", f"forecast {LINEAR}", "forecast", "lead plev lat lon"),
    ("stations", f"forecast {LINEAR} --state station", "forecast", "lead station"),
    ("grid", f"forecast {ODDS}", "members", "lead member lat lon"),
    ("stations", f"forecast {ODDS}", "probability", "lead category station"),
    ("stations", f"hindcast {ODDS}", "quantiles", "init lead quantile station"),
    ("grid", f"skill {LINEAR}", "rmse", "forecaster lead lat lon"),
    ("grid", "modes --n 2 --d 3 --state lat,lon --no-reconstruct", "pattern", "dim mode lat lon"),
    ("curved", "modes --n 2 --d 1 --state y,x --no-reconstruct", "pattern", "dim mode y x"),
    ("stations", "modes --n 2 --d 3", "score", "time mode station"),
    ("assets", "modes --n 2 --d 3 --state asset", "reconstruction", "time mode asset"),
    ("turned", "acf --max-lag 2 --window 40 --stride 20", "acf", "time lag lat lon"),
    ("levels", "acf --max-lag 2", "acf", "lag plev lat lon"),
    ("levels", "anomalies", "anomalies", "time plev lat lon"),
    ("stations", "analogues --k 2", "distance", "time rank station"),
]
layouts = pytest.mark.parametrize(("source", "line", "name", "dims"), LAYOUTS)


def written(run, source, line):
    INPUTS[source].to_netcdf("in.nc")
    run(f"{line} in.nc -o out.nc -q")
    return xr.load_dataset("out.nc", decode_timedelta=True)


def cdo(words, path="out.nc"):
    done = subprocess.run(["cdo", "-s", *words.split(), path], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def assert_cdo_reads(words, expected, path="out.nc"):
    found = np.array(cdo(f"outputf,%.17g {words}", path), float)
    np.testing.assert_allclose(found, expected.values.ravel(), rtol=1e-6)


@layouts
def test_files_have_time_first_and_space_last(run, source, line, name, dims):
    saved = written(run, source, line)
    assert saved[name].dims == tuple(dims.split())
    assert saved.encoding["unlimited_dims"] == {dims.split()[0]}
    for each in saved.values():
        assert not {"time", "init"} & set(each.dims[1:])


@needs_cdo
@layouts
def test_cdo_reads_every_variable(run, source, line, name, dims):
    saved = written(run, source, line)
    assert cdo("showname") == list(saved.data_vars)
    cdo("infon")
    assert_cdo_reads(f"-selname,{name}", saved[name])


@needs_cdo
@pytest.mark.parametrize("state", ["", "--state lat,lon"])
def test_cdo_lists_all_of_a_grids_modes(run, state):
    saved = written(run, "grid", f"modes --n 2 --d 3 {state}")
    assert cdo("showname") == list(saved.data_vars)
    assert_cdo_reads("-selname,reconstruction", saved.reconstruction)
    saved.pattern.to_netcdf("patterns.nc", unlimited_dims=["mode"])
    assert_cdo_reads("-seltimestep,2", saved.pattern.sel(mode=2), "patterns.nc")


@needs_cdo
def test_the_manuals_recipes_for_cdo(run):
    scores = written(run, "grid", f"skill {LINEAR}")
    assert_cdo_reads("-sellevel,3 -selname,skill_score", scores.skill_score.sel(lead=3))
    assert_cdo_reads("-seltimestep,2 -selname,rmse", scores.rmse.sel(forecaster="persistence"))

    past = INPUTS["grid"].embed.hindcast(3, **MODEL).transpose("init", "lead", ...)
    past.to_netcdf("own.nc")
    assert cdo("showname", "own.nc") == list(past.data_vars)
    assert cdo("showdate", "own.nc")[0] == "2003-05-01"
    assert_cdo_reads("-sellevel,2 -selname,forecast", past.forecast.sel(lead=2), "own.nc")


@needs_cdo
def test_cdo_reads_a_grids_distribution_one_lead_at_a_time(run):
    past = written(run, "grid", f"hindcast {ODDS}")
    assert past.keys() - set(cdo("showname")) == {"quantiles", "members", "probability", "edges"}
    past.sel(lead=3, drop=True).to_netcdf("lead-3.nc")
    assert cdo("showname", "lead-3.nc") == list(past.data_vars)
    assert_cdo_reads("-selname,members", past.members.sel(lead=3), "lead-3.nc")


def test_what_cdo_needs_of_stations_and_single_numbers(run):
    saved = written(run, "stations", "modes --n 2 --d 3 --state station")
    assert_saved("out.nc", INPUTS["stations"].embed.modes(2, d=3, state="station"))
    assert saved.reconstruction.CDI_grid_type == "unstructured"
    assert saved.status.CDI_grid_type == "generic"
    with netCDF4.Dataset("out.nc") as file:
        assert file["station"].dtype == "S1"
        assert "axis" not in file["lat"].ncattrs()
        assert "lat" not in file["pattern"].coordinates.split()
        assert file["score"].chunking() == [80, 2]


def test_our_own_files_serve_as_input_and_arguments(run):
    da = INPUTS["stations"]
    da.to_netcdf("in.nc")
    run("anomalies in.nc -o anomalies.nc")
    run("delay anomalies.nc -o tau.nc")
    run("fnn anomalies.nc -o out.nc --tau tau.nc --sel station=Zürich")
    assert_saved("out.nc", da.sel(station="Zürich").embed.anomalies().embed.fnn())


def test_zarr_has_the_same_order(run):
    INPUTS["turned"].to_netcdf("in.nc")
    run(f"hindcast {LINEAR} in.nc -o out.zarr")
    assert xr.open_zarr("out.zarr").forecast.dims == ("init", "lead", "lat", "lon")


# climpred 2.6.0 scores each of these as it is, with the RMSE that `observed` gives.
STEPS = {
    "months": (dates("MS"), "months"),
    "ends of months": (dates("ME"), "months"),
    "a month absent": (dates("MS").delete(10), "months"),
    "360 days": (dates("MS", "360_day"), "months"),
    "seasons": (dates("QS-DEC"), "seasons"),
    "years": (dates("YS-JUL"), "years"),
    "weeks": (dates("W"), "weeks"),
    "pentads": (dates("5D"), "pentads"),
    "days": (dates("D", "noleap"), "day"),
    "noons": (dates("D", start="2000-01-01T12"), "day"),
    "hours": (dates("h"), "hour"),
    "minutes": (dates("min"), "minute"),
}
_COMPOSITES = np.concatenate([dates("5D", start=year)[:73] for year in ("2003", "2004", "2005")])
WITHOUT_UNITS = {
    "6 hours": (dates("6h"), "lead_time"),
    "2 days": (dates("2D"), "lead_time"),
    "30 days": (dates("30D"), "lead_time"),
    "2 months": (dates("2MS"), None),
    "trading days": (dates("B"), None),
    "pentads that start afresh each year": (_COMPOSITES, None),
    "counts": (np.arange(80), None),
    "decimal years": (xr.Variable("time", 2000 + np.arange(80) / 4, {"units": "years"}), None),
}


def called(result, standard_name):
    return [n for n, v in result.coords.items() if v.attrs.get("standard_name") == standard_name]


@pytest.mark.parametrize("step", STEPS)
def test_lead_has_the_units_of_the_step_and_stays_a_count(step):
    time, units = STEPS[step]
    walks(time=time).embed.hindcast(3, **MODEL).to_netcdf("past.nc")
    for decode in (True, False):
        past = xr.load_dataset("past.nc", decode_timedelta=decode)
        assert past.lead.attrs["units"] == units
        assert past.sel(lead=3).lead.item() == 3
        assert called(past, "forecast_period") == ["lead"]
        assert called(past, "forecast_reference_time") == ["init"]
        assert called(past, "time") == ["valid_time"]


@pytest.mark.parametrize("step", WITHOUT_UNITS)
@pytest.mark.parametrize("method", ["forecast", "hindcast"])
def test_lead_has_no_units_where_they_would_be_false(step, method):
    time, period = WITHOUT_UNITS[step]
    result = getattr(walks(time=time).embed, method)(3, **MODEL)
    assert "units" not in result.lead.attrs
    assert called(result, "forecast_period") == ([period] if period else [])


def test_rows_taken_as_they_stand_have_no_units():
    assert "units" not in walks().embed.forecast(3, step="index", **MODEL).lead.attrs


@pytest.fixture
def climpred(monkeypatch):
    climpred = pytest.importorskip("climpred")
    no_table = ({"version_number": 0}, {}, {})  # or it would download CF's standard names
    monkeypatch.setattr("cf_xarray.accessor.parse_cf_standard_name_table", lambda _: no_table)
    return climpred


def test_climpred_scores_the_members(run, climpred):
    da = INPUTS["grid"]
    saved = written(run, "grid", f"hindcast {ODDS} --average 3")
    for past in (da.embed.hindcast(3, members=4, average=3, **MODEL), saved):
        members = past.members.rename("x")
        ensemble = climpred.HindcastEnsemble(members).add_observations(da.rolling(time=3).mean())
        found = ensemble.verify(
            metric="crps", comparison="m2o", dim=["member", "init"], alignment="maximize"
        )
        apart = abs(members - members.rename(member="other")).mean(["member", "other"])
        expected = (abs(members - past.observed).mean("member") - apart / 2).mean("init")
        np.testing.assert_allclose(found.x.transpose(*expected.dims), expected)


@pytest.mark.parametrize("step", [*STEPS, "6 hours", "2 days"])
def test_climpred_scores_a_hindcast(run, climpred, step):
    da = walks(time=(STEPS | WITHOUT_UNITS)[step][0], station=["a", "b"])
    da.to_netcdf("in.nc")
    run(f"hindcast {LINEAR} in.nc -o out.nc")
    for past in (da.embed.hindcast(3, **MODEL), xr.load_dataset("out.nc")):
        expected = np.sqrt(((past.forecast - past.observed) ** 2).mean("init"))
        if step in WITHOUT_UNITS:
            past = past.assign_coords(lead=past.lead_time.values)
        ensemble = climpred.HindcastEnsemble(past.forecast).add_observations(da.rename("forecast"))
        found = ensemble.verify(metric="rmse", comparison="e2o", dim="init", alignment="maximize")
        np.testing.assert_allclose(found.forecast.transpose(*expected.dims), expected)


def differences(result):
    marks = {name: each.attrs.get("units_metadata") for name, each in result.items()}
    return {name for name, mark in marks.items() if mark == "temperature: difference"}


@pytest.mark.parametrize(
    ("call", "names"),
    [
        (lambda e: e.skill(**MODEL), {"rmse", "mae", "crps"}),
        (lambda e: e.hindcast(**MODEL), set()),
        (lambda e: e.anomalies().to_dataset(), {"anomalies"}),
        (lambda e: e.anomalies(standardize=True).to_dataset(), set()),
        (lambda e: e.anomalies().embed.forecast(**MODEL), {"forecast", "lower", "upper"}),
        (lambda e: e.modes(2, d=3), {"singular_value", "score", "reconstruction"}),
        (lambda e: e.analogues(2), {"distance"}),
        (lambda e: e.rolling(60, 20).recurrence(1, 2), {"radius"}),
    ],
)
def test_temperature_differences_say_so(call, names):
    result = call(walks(units="degC").embed)
    assert differences(result) == names


@pytest.mark.parametrize(
    ("units", "is_temperature"),
    [
        *((each, True) for each in ("K", "degC", "°C", "degrees_Celsius", "deg F", "K m s-1")),
        *((each, False) for each in ("kg", "km", "KRW", "HKD", "degrees", "degrees_east", "m s-1")),
    ],
)
def test_only_temperatures_are_marked(units, is_temperature):
    da = walks(units=units)
    assert ("units_metadata" in da.embed.anomalies().attrs) == is_temperature


def test_a_temperature_on_its_scale_stays_so_and_its_anomalies_do_not():
    da = walks().assign_attrs(units_metadata="temperature: on_scale")
    assert da.embed.forecast(**MODEL).forecast.units_metadata == "temperature: on_scale"
    assert da.embed.anomalies().units_metadata == "temperature: difference"
