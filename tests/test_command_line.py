"""`xr-embed` as it is typed: results, messages, and what it leaves on disk."""

import errno
import inspect
import os
import subprocess
import sys
from pathlib import Path

import netCDF4
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import xr_embed
from tests.real_data import real_file
from xr_embed.fronts.cli import demo, keywords
from xr_embed.fronts.cli.main import cli, main
from xr_embed.fronts.plots.results import as_dataset

STATIONS = ["Zürich [old]", "US$ in HK$", "a,b:c"]


@pytest.fixture
def da(tmp_path, monkeypatch):
    """Stations with a month absent, in `in.nc` in the current folder."""
    monkeypatch.chdir(tmp_path)
    x = xr_embed.systems.henon(900).sel(component="x").values.reshape(3, 300)
    time = pd.date_range("1990-01-01", periods=301, freq="MS").delete(100)
    da = xr.DataArray(x, {"station": STATIONS, "time": time}, name="x")
    da[2] = np.nan
    da.to_netcdf("in.nc")
    return da


@pytest.fixture
def run(capsys):
    def run(line, *words):
        status = main([*line.split(), *map(str, words)])
        printed = capsys.readouterr()
        assert status == 0, printed.err
        return printed.out

    return run


@pytest.fixture
def refused(capsys):
    """Expect one line and a failure, and the folder as it was."""

    def contents():
        return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}

    def refused(line, *words):
        before = contents()
        assert main([*line.split(), *map(str, words)]) != 0
        [message] = capsys.readouterr().err.splitlines()
        assert contents() == before
        return message

    return refused


def assert_saved(path, expected):
    saved = xr.load_dataset(path, decode_timedelta=True, decode_coords="all")
    bounds = [name for name in saved.coords if name.endswith("_bnds")]
    saved, expected = saved.drop_vars(bounds), as_dataset(expected)
    # A file's own order is tested in test_other_tools.py.
    xr.testing.assert_equal(saved.transpose(*expected.dims), expected.transpose(*expected.dims))


COMMANDS = {
    "acf --max-lag 3": lambda e: e.acf(3),
    "ami --estimator quantile --base 10": lambda e: e.ami(estimator="quantile", base=10),
    "anomalies --base 1991:2000-06 --standardize": lambda e: e.anomalies(
        base=("1991", "2000-06"), standardize=True
    ),
    "cao --tau 1 --max-d 3 --same-points": lambda e: e.cao(1, 3, same_points=True),
    "correlation-dimension --tau 1 --d 2": lambda e: e.correlation_dimension(1, 2),
    "cross_map --other x --library-sizes 20,50": lambda e: e.cross_map(
        e._da, library_sizes=[20, 50]
    ),
    "delay --rule acf --threshold -0.1": lambda e: e.delay("acf", threshold=-0.1),
    "delay-vectors --tau 2 --d 3 --step index": lambda e: e.delay_vectors(2, 3, step="index"),
    "estimate --anomalies": lambda e: e.anomalies().embed.estimate(),
    "fnn --rtol 9.5": lambda e: e.fnn(rtol=9.5),
    "forecast --lead 1,3 --model simplex": lambda e: e.forecast([1, 3], model="simplex"),
    "forecast --quantiles 0.01,0.5 --members 5 --seed 1 --categories 3": lambda e: e.forecast(
        quantiles=[0.01, 0.5], members=5, seed=1, categories=3
    ),
    "hindcast --model ar --quantiles 0.9 --members 5 --average 3": lambda e: e.hindcast(
        model="ar", quantiles=0.9, members=5, average=3
    ),
    "hindcast --start 2012 --model linear": lambda e: e.hindcast(start="2012", model="linear"),
    "hindcast --model smap --lags 1,4": lambda e: e.hindcast(model="smap", lags=[1, 4]),
    "lyapunov --tau 1 --d 2": lambda e: e.lyapunov(1, 2),
    "network --nodes station --max-lag 3": lambda e: e.network("station", max_lag=3),
    "lyapunov --spectrum": lambda e: e.lyapunov(spectrum=True),
    "nonlinearity --n 3": lambda e: e.nonlinearity(3),
    "permutation-entropy --d 4": lambda e: e.permutation_entropy(d=4),
    "recurrence --d 2 --radius 0.3": lambda e: e.recurrence(d=2, radius=0.3),
    "sample-entropy --radius 0.3": lambda e: e.sample_entropy(radius=0.3),
    "transfer-entropy --pairs station --max-lag 3": lambda e: e.transfer_entropy(
        e._da.rename(station="driver"), max_lag=3
    ),
    "analogues --k 2 --at 2010-03,2011-05 --library past": lambda e: e.analogues(
        2, at=["2010-03", "2011-05"], library="past"
    ),
    "analogues --at 2014: --library 1990:1999 --state station": lambda e: e.analogues(
        at=slice("2014", None), library=slice("1990", "1999"), state="station"
    ),
    "denoise --state station": lambda e: e.denoise(state="station"),
    "fill --max-gap 5 --cycle none": lambda e: e.fill(5, cycle="none"),
    "local-dimension --quantile 0.9": lambda e: e.local_dimension(quantile=0.9),
    "modes --n 2 --d 5 --base 1990:2005 --state station": lambda e: e.modes(
        2, d=5, base=("1990", "2005"), state="station"
    ),
    "acf --max-lag 2 --window 100 --stride 40": lambda e: e.rolling(100, 40).acf(2),
    "recurrence --d 2 --window 120 --trend --surrogates 3 --measure determinism": lambda e: (
        e.rolling(120).trend("recurrence", d=2, surrogates=3, measure="determinism")
    ),
    "transfer-entropy --other x --other-sel time=1995: --window 150": lambda e: e.rolling(
        150
    ).transfer_entropy(e._da.sel(time=slice("1995", None))),
    "cross-map --other x --lag -2:1 --library-sizes 50": lambda e: e.cross_map(
        e._da, lag=[-2, -1, 0, 1], library_sizes=50
    ),
    "sampled-fnn --size 50": lambda e: e.sampled_fnn(size=50),
    "select-lags --lead 2 --max-lag 5": lambda e: e.select_lags(2, max_lag=5),
    "analogues --k 2 --season 45D": lambda e: e.analogues(2, season="45D"),
    "skill --lead 2 --model linear": lambda e: e.skill(2, model="linear"),
    "skill --model linear,mean --by season --library 100 --limits -1:": lambda e: e.skill(
        model={"linear": "linear", "mean": "mean"}, by="season", library=100, limits=(-1, None)
    ),
    "skill --model simplex --tau 1 --d 1,2 --cycle annual": lambda e: e.skill(
        model="simplex", tau=1, d=xr.DataArray([1, 2], {"d": [1, 2]}), cycle="annual"
    ),
    "surrogates --n 2 --seed 5": lambda e: e.surrogates(2, seed=5),
}


@pytest.mark.parametrize("line", COMMANDS)
@pytest.mark.parametrize("output", ["out.nc", "out.zarr"])
def test_results_equal_the_librarys(da, run, monkeypatch, line, output):
    if output == "out.zarr":  # and by way of checkpoints, one series to each
        monkeypatch.setattr("xr_embed.mapping.chunks._USUAL_BLOCK", 1)
    run(f"{line} in.nc -o {output}")
    assert_saved(output, COMMANDS[line](da.embed))
    assert sorted(path.name for path in Path().iterdir()) == ["in.nc", output]


def test_forecasts_take_predictors_and_runs_from_any_file(da, run, refused):
    first, other = da.isel(station=0), da.isel(station=1, drop=True).rename("y")
    other.to_netcdf("y.nc")
    line, only = "forecast in.nc -o out.nc --overwrite", ["--sel", f"station={STATIONS[0]}"]
    run(f"{line} --predictors-from y.nc --model linear --coefficients", *only)
    assert_saved(
        "out.nc", first.embed.forecast(predictors=other, model="linear", coefficients=True)
    )
    run(f"{line} --predictors x --predictors-sel", f"station={STATIONS[1]}", *only)
    assert_saved("out.nc", first.embed.forecast(predictors=other))
    run(f"{line} --library y.nc --sel time=2010:", *only)
    assert_saved("out.nc", first.sel(time=slice("2010", None)).embed.forecast(library=other))
    assert "--predictors too" in refused(f"{line} --predictors-sel station=1")
    assert "input" in refused("forecast in.nc --predictors-from y.nc -o y.nc --overwrite")


@pytest.mark.parametrize("freq", ["MS", "6h", None])
@pytest.mark.parametrize("has_start", [False, True])
def test_anomalies_do_not_leak_into_a_backtest(da, run, freq, has_start):
    coords = {"time": pd.date_range("1990", periods=400, freq=freq)} if freq else {}
    values = np.random.default_rng(0).normal(size=(3, 400))
    ds = xr.Dataset({name: ("time", x) for name, x in zip("xuv", values, strict=True)}, coords)
    start = f"--start {ds.time[200].dt.strftime('%Y-%m-%dT%H:%M').item() if freq else 200}"
    issued = []
    for each in (ds, ds.where(xr.DataArray(np.arange(400) <= 200, dims="time"), 3 * ds + 1)):
        each.to_netcdf("xy.nc")
        line = "hindcast xy.nc --var x --predictors u,v --anomalies -o out.nc --overwrite"
        run(f"{line} {start * has_start}")
        issued.append(xr.load_dataset("out.nc")[["forecast", "lower", "upper"]].isel(init=0))
    assert issued[0].upper.notnull().all()
    xr.testing.assert_equal(*issued)


def test_skill_prints_its_scores_and_q_values_follow(da, run):
    one = run("skill in.nc --lead 2 -o one.nc --sel", f"station={STATIONS[0]}")
    assert f"{xr.load_dataset('one.nc').skill_score[1]:.3f}" in one.splitlines()[-3]
    assert "2 of 2" in run("skill in.nc --lead 2 -o all.nc")
    assert "4 of 4 tests" in run("q-values all.nc --dim station -o q.nc --plot q.png")
    assert_saved("q.nc", xr_embed.q_values(xr.load_dataset("all.nc").p_value, "station"))


def test_every_analysis_has_a_command_with_its_own_defaults_explained():
    tested = {line.split()[0].replace("_", "-") for line in COMMANDS}
    assert set(cli.commands) == tested | {"demo", "explain", "q-values"}
    for name, analysis in keywords.ANALYSES.items():
        options = {each.name: each for each in cli.commands[name.replace("_", "-")].params}
        for keyword in list(inspect.signature(analysis).parameters.values())[1:]:
            if keyword.name == "statistic":  # a Python function
                assert keyword.name not in options
                continue
            option = options[keyword.name]
            assert option.help, (name, keyword.name)
            assert keyword.default in (keyword.empty, option.default)


@pytest.mark.parametrize(
    ("pattern", "var"),
    [
        ("A1B*.nc", None),
        ("ERA5_example*.nc", "t2m"),
        ("ahccd*.nc", "pr"),
        ("era5_2022*.nc", "2T_GDS0_SFC"),
        ("o3*.nc", None),
        ("prsn*.nc", None),
        ("sst*.nc", None),
    ],
)
@pytest.mark.filterwarnings("ignore:Variable.s. referenced in")
def test_real_files(tmp_path, run, pattern, var):
    path, output = real_file(pattern), tmp_path / "out.nc"
    run("delay", path, "-o", output, *(["--var", var] if var else []))
    ds = xr.load_dataset(path, decode_coords="all")
    assert_saved(output, ds[var or next(iter(ds))].embed.delay())


def test_the_summary_gives_step_gaps_and_statuses(da, run):
    printed = run("estimate in.nc -o out.nc --plot out.png")
    for expected in ("3 series of 300 samples", "1 month", "1 absent", "2 ok, 1 no_data"):
        assert expected in printed
    assert Path("out.png").read_bytes().startswith(b"\x89PNG")
    assert run("acf in.nc -o quiet.nc --quiet") == ""


@pytest.mark.parametrize("station", STATIONS)
def test_names_are_printed_as_typed(da, run, refused, station):
    assert station in run("acf in.nc -o out.nc --sel", f"station={station}")
    assert f"'{station}'" in refused("acf in.nc -o other.nc --var", station)


def test_explain(da, run, refused):
    printed = run("explain in.nc --sel", f"station={STATIONS[0]}")
    assert printed.splitlines()[:3] == da[0].embed.explain().splitlines()[:3]
    assert "xr-embed lyapunov" in " ".join(printed.split())
    assert "as in --sel station=LABEL" in refused("explain in.nc")


def test_an_earlier_result_gives_values_per_series(da, run, refused):
    run("estimate in.nc -o found.nc")
    run("delay-vectors in.nc -o out.nc --tau found.nc --d found.nc")
    found = da.embed.estimate()
    assert_saved("out.nc", da.embed.delay_vectors(found.tau, found.d))
    run("fnn in.nc -o one.nc --tau found.nc --sel", f"station={STATIONS[1]}")
    assert_saved("one.nc", da[1].embed.fnn(found.tau[1]))
    assert "harm the input" in refused("fnn in.nc --tau found.nc -o found.nc --overwrite")


def test_a_driver_from_another_file(da, run):
    (driver := da[1].drop_vars("station").rename("y")).to_netcdf("driver.nc")
    run(
        "cross-map in.nc -o out.nc --other y --other-from driver.nc --sel", f"station={STATIONS[0]}"
    )
    assert_saved("out.nc", da[0].embed.cross_map(driver))


def test_cf_metadata(da, run):
    ds = da.rename(station="y").assign_coords(y=[0.0, 1.0, 2.0]).to_dataset()
    ds["y_edges"] = ("y", "nv"), [[-0.5, 0.5], [0.5, 1.5], [1.5, 2.5]]
    ds["crs"] = (), 0, {"grid_mapping_name": "polar_stereographic"}
    ds["y"].attrs["bounds"], ds["x"].attrs["grid_mapping"] = "y_edges", "crs"
    ds.assign_attrs(history="made").to_netcdf("my grid.nc")
    run("estimate -o out.nc --sel y=1:2", "my grid.nc")
    with netCDF4.Dataset("out.nc") as file:
        assert file.Conventions.startswith("CF-")
        assert file.history.endswith(
            "Z: xr-embed estimate -o out.nc --sel y=1:2 'my grid.nc'\nmade"
        )
        assert file[file["d"].grid_mapping].grid_mapping_name == "polar_stereographic"
        assert file[file["y"].bounds][:].tolist() == [[0.5, 1.5], [1.5, 2.5]]
        assert "_FillValue" not in file["y"].ncattrs()


def test_months_since_work_as_numbers(da, run):
    months = ("time", np.delete(np.arange(301) + 0.5, 100), {"units": "months since 1960-01-01"})
    da.assign_coords(time=months).to_netcdf("months.nc")
    assert "1 absent" in run("acf months.nc -o out.nc --anomalies")
    assert_saved("out.nc", da.embed.anomalies().embed.acf())


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("acf gone.nc", "no file matches gone.nc"),
        ("acf cut.nc", "truncated"),
        ("acf empty.nc", "is empty"),
        ("acf table.csv", "is a table"),
        ("acf page.nc", "neither netCDF nor Zarr"),
        ("acf folder", "no Zarr store"),
        ("acf two.nc", "pass --var one of: x, y"),
        ("acf in.nc --var z", "no variable 'z'"),
        ("cross-map in.nc --other z", "no variable 'z'; give one of: x"),
        ("acf in.nc two.nc --var x", "overlap in time"),
        ("acf in.nc --dim depth", "--dim 'depth' is not a dimension"),
        ("acf in.nc --max-lag -1", "--max-lag -1 is out of range"),
        ("acf in.nc --max-lag 6h", "give a count"),
        ("acf in.nc --sel station", "as in --sel"),
        ("acf in.nc --stride 3", "--stride needs --window"),
        ("acf in.nc --window 50 --seed 3", "--seed needs --trend"),
        ("acf in.nc --window 5000", "--window 5000"),
        ("skill in.nc --window 100 --anomalies", "its future"),
        ("modes in.nc --window 100", "--window"),
        ("transfer-entropy in.nc", "give the driver"),
        ("transfer-entropy in.nc --pairs time", "give one of: station"),
        ("forecast in.nc --lead 5:1", "must rise"),
        ("acf in.nc --workers 0", "--workers 0"),
        ("acf in.nc --maxlag 3", "--max-lag"),
        ("acf in.nc --plot out.txt", ".png"),
        ("ami in.nc --estimator best", "'kraskov'"),
        ("anomalies in.nc --base 1991", "FIRST:LAST"),
        ("delay-vectors in.nc", "--tau"),
        ("fnn in.nc --tau in.nc", "no variable 'tau'"),
    ],
)
def test_bad_input_gets_one_line(da, refused, line, expected):
    Path("cut.nc").write_bytes(Path("in.nc").read_bytes()[:-100])
    Path("empty.nc").touch()
    Path("page.nc").write_text("<html>Not found</html>")
    Path("folder").mkdir()
    da.T.to_pandas().to_csv("table.csv")
    xr.Dataset({"x": da, "y": da}).to_netcdf("two.nc")
    assert expected in refused(f"{line} -o out.nc")


def test_the_manuals_route_for_a_table_works(da, run):
    da.T.to_pandas().to_csv("table.csv")
    page = (Path(__file__).parents[1] / "docs" / "command-line.md").read_text("utf-8")
    exec(page.partition("```python")[2].partition("```")[0], {})
    assert "3 series of 300" in run("acf table.nc -o out.nc")


@pytest.mark.parametrize("output", ["out.nc", "out.zarr"])
def test_replacing_an_output_needs_overwrite(da, run, refused, output):
    run(f"acf in.nc -o {output}")
    assert "--overwrite" in refused(f"ami in.nc -o {output}")
    run(f"ami in.nc -o {output} --overwrite")
    assert_saved(output, da.embed.ami())


def test_overwrite_harms_no_input_and_no_foreign_folder(da, refused):
    da.to_dataset().to_zarr("in.zarr", zarr_format=2)
    Path("soft.nc").symlink_to("in.nc")
    Path("hard.nc").hardlink_to("in.nc")
    Path("papers.zarr").mkdir()
    Path("papers.zarr/thesis.tex").write_text("the only copy")
    for line in (
        "in.nc -o in.nc",
        "in.nc -o soft.nc",
        "soft.nc -o hard.nc",
        "in.zarr -o in.zarr/a.nc",
    ):
        assert "harm the input" in refused(f"acf {line} --overwrite")
    for folder in ("papers.zarr", "in.zarr"):
        assert "leaves it alone" in refused(f"acf in.nc -o {folder} --overwrite")
    assert "does not exist" in refused("acf in.nc -o missing/out.nc")


@pytest.mark.parametrize(("output", "writer"), [("out.nc", "to_netcdf"), ("out.zarr", "to_zarr")])
def test_a_full_disk_harms_no_old_output(da, run, refused, monkeypatch, output, writer):
    run(f"acf in.nc -o {output}")
    write = getattr(xr.Dataset, writer)

    def fill_up(*args, **kwargs):
        write(*args, **kwargs)
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(xr.Dataset, writer, fill_up)
    assert "free some space" in refused(f"ami in.nc -o {output} --overwrite")


def test_a_failed_plot_harms_no_old_output(da, run, refused, monkeypatch):
    run("acf in.nc -o out.nc")
    monkeypatch.setattr("xr_embed.fronts.cli.outputs.plot", lambda _: int("no picture"))
    assert "no picture" in refused("ami in.nc -o out.nc --plot out.png --overwrite")


def test_a_store_that_was_being_replaced_comes_back(da, run):
    run("acf in.nc -o out.zarr")
    Path(".out.zarr.xr-embed").mkdir()
    Path("out.zarr").rename(".out.zarr.xr-embed/replaced")
    assert main(["ami", "in.nc", "-o", "out.zarr"]) == 1
    assert_saved("out.zarr", da.embed.acf())


def test_demo(tmp_path, run, refused, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(demo, "_ROWS", 4)
    monkeypatch.setattr(demo, "_COLUMNS", 6)
    with monkeypatch.context() as without_plots:
        without_plots.setitem(sys.modules, "matplotlib", None)
        assert "xr_embed[plot]" in run("demo here")
    run("demo here")
    assert {path.name for path in Path("here").iterdir()} == {
        "grid.nc",
        "estimate.nc",
        "estimate.png",
    }
    region, d = xr.load_dataset("here/grid.nc").region, xr.load_dataset("here/estimate.nc").d
    np.testing.assert_array_equal(d, np.array([3, 2, 2, np.nan, np.nan])[region])
    Path("grid.nc").write_text("mine")
    assert "another folder" in refused("demo .")


def test_help_imports_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "xr_embed", "--help"],
        cwd=Path(__file__).parents[1],
        capture_output=True,
        text=True,
        check=True,
    )
    assert "estimate" in done.stdout
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert not imported & {"numba", "dask.array", "scipy", "matplotlib", "netCDF4", "distributed"}
