"""`xr-embed` among pipes, terminals, odd file systems and other readers of its output."""

import errno
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

from tests import test_command_line, test_long_runs
from tests.test_command_line import assert_saved
from xr_embed.fronts.archives.formats import opened
from xr_embed.fronts.cli import checkpoints
from xr_embed.fronts.cli.main import _with_flags, main

da, run, refused = test_command_line.da, test_command_line.run, test_command_line.refused
archive = test_long_runs.da

posix = pytest.mark.skipif(os.name != "posix", reason="needs flock, or a POSIX shell")
ESCAPE = "\x1b[2J\x07"
SPELT_OUT = r"\x1b[2J\x07"

# The command, with sizes at which a small archive is staged, and a bar that is drawn at once.
STAGING = """
from xr_embed.fronts.archives import opening, slabs
from xr_embed.fronts.cli import checkpoints, main
from xr_embed.mapping import chunks
slabs.SLAB_BYTES, opening._BLOCK_SAMPLES, chunks._USUAL_BLOCK = 8000, 1200, 1200
checkpoints._SECONDS_BETWEEN_LOG_LINES = 0
main.run()
"""


def names_here():
    return sorted(path.name for path in Path().iterdir())


def undefined_arrays(store):
    """Format 2 leaves a chunk undefined if it is absent and the fill value is null."""
    for header in Path(store).glob("*/.zarray"):
        array = json.loads(header.read_text())
        chunks = np.prod(np.ceil(np.divide(array["shape"], array["chunks"])))
        if array["fill_value"] is None and len(list(header.parent.glob("[0-9]*"))) < chunks:
            yield header.parent.name


@pytest.mark.parametrize("line", ["estimate", "forecast --model linear", "acf --max-lag 0"])
def test_zarr_output_is_defined_where_it_is_all_zero(da, run, line):
    da[:2].assign_coords(level=0).to_netcdf("good.nc")
    run(f"{line} good.nc -o out.zarr")
    assert Path("out.zarr/level/.zarray").exists()
    assert list(undefined_arrays("out.zarr")) == []


def test_zarr_that_the_user_saves_is_defined_too(da):
    da[:2].embed.estimate().to_zarr("own.zarr", zarr_format=2)
    assert list(undefined_arrays("own.zarr")) == []


@posix
@pytest.mark.parametrize("redirection", ["2>&1", ">&- 2>&-"])
def test_a_run_that_nobody_listens_to_finishes_and_tidies_up(archive, redirection):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-c", STAGING, *test_long_runs.COMMAND]
    done = subprocess.run(["sh", "-c", f'"$@" {redirection}', "sh", *command], stdout=writer)
    os.close(writer)
    assert done.returncode == 0
    assert names_here() == ["out.nc", "y0.nc", "y1.nc", "y2.nc"]
    assert_saved("out.nc", archive.embed.acf())


@pytest.fixture(params=[errno.ENOSYS, errno.ENOLCK])
def _without_flock(request, monkeypatch):
    def flock(*_):
        raise OSError(request.param, os.strerror(request.param))

    monkeypatch.setattr("fcntl.flock", flock)


@posix
@pytest.mark.usefixtures("_without_flock")
def test_without_locks_a_run_resumes_and_keeps_others_out(archive, monkeypatch, capsys):
    with monkeypatch.context() as full:
        test_long_runs.count_calls(full, checkpoints, "_save", limit=3)
        assert main(test_long_runs.COMMAND) == 1

    compute, second_runs = checkpoints.Checkpoints.compute, []

    def with_a_second_run(*arguments):
        second_runs.append(main(test_long_runs.COMMAND))
        return compute(*arguments)

    monkeypatch.setattr(checkpoints.Checkpoints, "compute", with_a_second_run)
    assert main(test_long_runs.COMMAND) == 0
    printed = capsys.readouterr().err
    assert second_runs == [1]
    assert "another run is writing" in printed
    assert "Resuming with 25% done" in printed
    assert names_here() == ["out.nc", "y0.nc", "y1.nc", "y2.nc"]
    assert_saved("out.nc", archive.embed.acf())


def test_terminal_escapes_stay_text(da, run, refused):
    named = da.assign_coords(station=[ESCAPE, "b", "c"]).assign_attrs(units=ESCAPE)
    named.to_dataset().assign_attrs(history=f"first\n{ESCAPE}").to_netcdf("odd.nc")
    printed = run("acf odd.nc -o out.nc --sel", f"station={ESCAPE}")
    printed += refused("acf odd.nc -o other.nc --sel station=z")
    printed += refused("acf odd.nc -o other.nc --var", ESCAPE)
    printed += refused("acf odd.nc -o other.nc", f"--{ESCAPE}")
    saved = xr.load_dataset("out.nc")
    assert saved.station == ESCAPE
    assert saved.history.endswith(f"'station={SPELT_OUT}'\nfirst\n{SPELT_OUT}")
    assert printed.count(SPELT_OUT) >= 4
    assert printed.replace("\n", "").isprintable()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
@pytest.mark.parametrize("output", [b"Z\xfcrich.nc", b"\xe9t\xe9/out.nc", b"Z\xfcrich.zarr"])
def test_latin_1_names(da, run, refused, output):
    output, picture = Path(os.fsdecode(output)), os.fsdecode(b"\xe9.svg")
    output.parent.mkdir(exist_ok=True)
    assert r"and \xe9.svg" in run("acf in.nc -o", output, "--plot", picture)
    assert r"\xe9.svg" in refused("acf in.nc -o other.nc --plot", picture)
    assert r"\xe9" in refused("acf in.nc -o other.nc --sel", os.fsdecode(b"station=\xe9"))
    moved = output.rename(f"moved{output.suffix}")
    assert_saved(moved, da.embed.acf())
    with opened(moved) as saved:
        assert r"--plot '\xe9.svg'" in saved.history


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (
            "max_lag=-1 is odd; state step=, or var= one",
            "--max-lag -1 is odd; state --step, or --var one",
        ),
        ("base=('1991', None) selects no time", "--base 1991: selects no time"),
        ("lead=[0, 3] or lead=[6]", "--lead 0,3 or --lead 6,"),
        ("as in --sel step=LABEL", "as in --sel step=LABEL"),
        ("no file matches run d=3.nc", "no file matches run d=3.nc"),
    ],
)
def test_keywords_become_flags_and_the_users_words_stay(message, expected):
    assert _with_flags(message, ["acf", "run d=3.nc"]) == expected


@pytest.fixture
def stations(da):
    """Stations that no index names, and their delays, which `tau.nc` lists in another order."""
    named = da.drop_vars("station").fillna(da[0].values[::-1])
    named = named.assign_coords(name=("station", ["a", "b", "c"]))
    named.to_netcdf("named.nc")
    tau = named.isel(time=0, drop=True).copy(data=[1.0, 2.0, 3.0]).rename("tau")
    tau[[2, 0, 1]].to_netcdf("tau.nc")
    return named, tau


@pytest.mark.parametrize(
    ("sel", "picks"),
    [("", ...), ("--sel station=1", 1), ("--sel station=0,2", [0, 2]), ("--sel name=c", 2)],
)
def test_values_per_series_go_by_name(stations, run, sel, picks):
    named, tau = stations
    run(f"fnn named.nc -o out.nc --tau tau.nc {sel}")
    assert_saved("out.nc", named[picks].embed.fnn(tau[picks]))


def test_values_per_series_from_a_part_of_the_data(stations, run, refused):
    named, tau = stations
    tau[[2, 1]].to_netcdf("part.nc")
    run("fnn named.nc -o out.nc --tau part.nc --sel station=1:2")
    assert_saved("out.nc", named[1:].embed.fnn(tau[1:]))
    for sel in ("station=0:1", "station=1"):
        assert "station" in refused(f"fnn named.nc -o other.nc --tau part.nc --sel {sel}")


@pytest.mark.parametrize("earlier", ["", "--sel lon=350:10"])
def test_values_per_series_across_the_meridian(da, run, earlier):
    periods = xr.DataArray([20, 30, 40, 50], {"lon": [0.0, 120, 240, 355]})
    waves = np.sin(2 * np.pi * da.time.copy(data=np.arange(300)) / periods).rename("x")
    waves.to_netcdf("globe.nc")
    run(f"delay globe.nc -o tau.nc --rule acf {earlier}")
    run("fnn globe.nc -o out.nc --tau tau.nc --sel lon=350:10")
    part = waves.isel(lon=[3, 0])
    assert_saved("out.nc", part.embed.fnn(part.embed.delay("acf")))


def test_values_per_series_along_dates(da, run):
    members = da[:2].rename(station="start").assign_coords(start=da.time.values[:2])
    members.to_netcdf("members.nc")
    run("delay members.nc -o tau.nc")
    run("fnn members.nc -o out.nc --tau tau.nc --sel start=1990-02")
    assert_saved("out.nc", members[1].embed.fnn())
