"""Keep a release's examples and results here, for `test_released.py`.

In a checkout of the release, with that on the PYTHONPATH: python path/to/freeze.py NAME
"""

import doctest
import shutil
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import xarray as xr

import xr_embed
from xr_embed.fronts.cli.main import cli, main

# By the name of the result. The input is `input.nc`, unless a line names `grid.nc`.
COMMANDS = {
    "acf": "acf --max-lag 6",
    "acf-windows": "acf --max-lag 1 --window 120 --stride 40",
    "ami": "ami --max-lag 6",
    "analogues": "analogues --k 2",
    "analogues-state": "analogues grid.nc --state lat,lon --k 3 --at 2000-06-01",
    "anomalies": "anomalies",
    "cao": "cao --max-d 3",
    "correlation-dimension": "correlation-dimension",
    "cross-map": "cross-map --other x --library-sizes 20,100 --surrogates 3",
    "cross-map-pairs": "cross-map --other x --pairs station --lag -1:0 --library-sizes 20,100 "
    "--surrogates 3",
    "delay": "delay",
    "delay-vectors": "delay-vectors --tau 1 --d 2",
    "estimate": "estimate",
    "estimate-grid": "estimate grid.nc",
    "estimate-state": "estimate grid.nc --state lat,lon --components 2",
    "fnn": "fnn --max-d 3",
    "forecast": "forecast --lead 3",
    "forecast-state": "forecast grid.nc --lead 2 --state lat,lon --model linear",
    "hindcast": "hindcast --lead 2 --start 2009",
    "hindcast-coefficients": "hindcast --start 2009 --model smap --tau 1 --d 2 --coefficients",
    "hindcast-grid": "hindcast grid.nc --lead 2 --start 2000-06-25 --model linear",
    "local-dimension": "local-dimension --quantile 0.9",
    "lyapunov": "lyapunov",
    "modes": "modes --n 2 --d 6 --reconstruct",
    "modes-state": "modes grid.nc --n 2 --d 1 --state lat,lon",
    "nonlinearity": "nonlinearity --n 3",
    "permutation-entropy": "permutation-entropy",
    "permutation-entropy-trend": "permutation-entropy --d 3 --window 60 --trend --surrogates 3",
    "permutation-entropy-windows": "permutation-entropy --d 3 --window 120 --stride 40",
    "recurrence": "recurrence",
    "sample-entropy": "sample-entropy",
    "sampled-fnn": "sampled-fnn --max-d 3 --size 50",
    "skill": "skill --lead 2",
    "skill-models": "skill --model linear,simplex --tau 1 --d 2",
    "skill-seasons": "skill --lead 2 --model linear --by season",
    "skill-sweep": "skill --model smap --tau 1 --d 2 --theta 0,4",
    "surrogates": "surrogates --n 1",
    "transfer-entropy-pairs": "transfer-entropy --other x --pairs station",
    "q-values": "q-values skill.nc",
}


def code_of(page):
    """A page's examples, with the errors that it shows but without its printed output."""
    lines = []
    for example in doctest.DocTestParser().get_examples(page.read_text("utf-8")):
        if example.exc_msg:
            lines.append(f"with raises({example.exc_msg.partition(':')[0]}):\n    ")
        lines.append(example.source)
    return "".join(lines)


def examples():
    pages = [Path("README.md"), *sorted(Path("docs").rglob("*.md"))]
    return "\n".join(f"# {page.as_posix()}\n{code}" for page in pages if (code := code_of(page)))


def stations():
    """Two chaotic stations and an empty one, by the month."""
    chaos = [xr_embed.systems.henon(240).sel(component="x"), xr_embed.systems.logistic(240)]
    values = np.float32([*chaos, np.full(240, np.nan)])
    time = xr.date_range("1990", periods=240, freq="MS")
    coords = {"station": np.array(["Henon", "logistic", "empty"], object), "time": time}
    return xr.DataArray(values, coords, name="x", attrs={"units": "K"})


def grid():
    """Five chaotic cells and one of land, by the day in a model's calendar."""
    values = np.float32(xr_embed.systems.henon(1080).sel(component="x")).reshape(2, 3, 180)
    values[0, 0] = np.nan
    coords = {
        "lat": ("lat", [10.0, 20], {"units": "degrees_north"}),
        "lon": ("lon", [0.0, 10, 20], {"units": "degrees_east"}),
        "time": xr.date_range("2000", periods=180, calendar="360_day", use_cftime=True),
    }
    da = xr.DataArray(values, coords, ["lat", "lon", "time"], "x", {"units": "K"})
    return da.transpose("time", ...)


def write_results():
    """Every subcommand that writes a file, and some results saved from the library."""
    stations().to_netcdf("input.nc")
    grid().to_netcdf("grid.nc")
    assert {line.split()[0] for line in COMMANDS.values()} == {*cli.commands} - {"demo", "explain"}
    for name, line in COMMANDS.items():
        words = line.split() if ".nc" in line else [*line.split(), "input.nc"]
        for suffix in ("nc", "zarr"):
            assert main([*words, "-q", "-o", f"{name}.{suffix}"]) == 0
    saved = {
        "estimate": stations().embed.estimate(),
        "hindcast": grid().embed.hindcast(2, start="2000-06-25", model="linear"),
        "modes": grid().embed.modes(2, d=1, state=("lat", "lon")),
    }
    for name, result in saved.items():
        result.to_netcdf(f"{name}-saved.nc")
        result.to_zarr(f"{name}-saved.zarr", zarr_format=3)


if __name__ == "__main__":
    target = Path(__file__).resolve().with_name(sys.argv[1])
    Path(f"{target}-examples.txt").write_text(examples(), "utf-8")
    with TemporaryDirectory() as folder, chdir(folder):
        write_results()
        shutil.make_archive(f"{target}-results", "xztar", owner="root", group="root")
