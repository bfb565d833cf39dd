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
from xr_embed.fronts.cli.main import main

COMMANDS = [
    "acf --max-lag 6",
    "ami --max-lag 6",
    "anomalies",
    "cao --max-d 3",
    "correlation-dimension",
    "cross-map --other x --library-sizes 20,100 --surrogates 3",
    "delay",
    "delay-vectors --tau 1 --d 2",
    "estimate",
    "fnn --max-d 3",
    "forecast --lead 3",
    "hindcast --lead 2 --start 2009",
    "lyapunov",
    "nonlinearity --n 3",
    "sampled-fnn --max-d 3 --size 50",
    "skill --lead 2",
    "surrogates --n 1",
]


def examples():
    """The code of each page, with the errors that it shows but without its printed output."""
    lines = []
    for page in [Path("README.md"), *sorted(Path("docs").rglob("*.md"))]:
        found = doctest.DocTestParser().get_examples(page.read_text("utf-8"))
        lines += [f"\n# {page.as_posix()}\n"] if found else []
        for example in found:
            if example.exc_msg:
                lines.append(f"with raises({example.exc_msg.partition(':')[0]}):\n    ")
            lines.append(example.source)
    return "".join(lines).lstrip()


def write_results():
    """Two chaotic stations and an empty one, by the command and by the library."""
    chaos = [xr_embed.systems.henon(240).sel(component="x"), xr_embed.systems.logistic(240)]
    values = np.float32([*chaos, np.full(240, np.nan)])
    time = xr.date_range("1990", periods=240, freq="MS")
    coords = {"station": np.array(["Henon", "logistic", "empty"], object), "time": time}
    da = xr.DataArray(values, coords, name="x", attrs={"units": "K"})
    da.to_netcdf("input.nc")
    for line in COMMANDS:
        for suffix in ("nc", "zarr"):
            words = [*line.split(), "input.nc", "-q", "-o", f"{line.split()[0]}.{suffix}"]
            assert main(words) == 0
    da.embed.estimate().to_netcdf("estimate-saved.nc")
    da.embed.estimate().to_zarr("estimate-saved.zarr", zarr_format=3)


if __name__ == "__main__":
    target = Path(__file__).resolve().with_name(sys.argv[1])
    Path(f"{target}-examples.txt").write_text(examples(), "utf-8")
    with TemporaryDirectory() as folder, chdir(folder):
        write_results()
        shutil.make_archive(f"{target}-results", "xztar", owner="root", group="root")
