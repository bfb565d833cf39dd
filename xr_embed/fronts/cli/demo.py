"""`xr-embed demo`: a generated grid whose answers are known, from file to maps."""

from functools import partial
from importlib.util import find_spec
from pathlib import Path

import click
import numpy as np
import xarray as xr

from xr_embed import systems
from xr_embed.analyses.estimate import estimate
from xr_embed.fronts.archives.formats import opened
from xr_embed.fronts.cli import outputs
from xr_embed.fronts.cli.inputs import Input
from xr_embed.fronts.cli.job import Job, Run, execute
from xr_embed.fronts.cli.summary import tally
from xr_embed.fronts.cli.tables import spread
from xr_embed.fronts.cli.workspace import workspace
from xr_embed.kernels import Floats
from xr_embed.wording import printable

REGIONS = ("Lorenz flow", "Henon map", "periodic", "red noise", "masked")

_DAYS, _ROWS, _COLUMNS = 3000, 12, 24


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path), default="xr-embed-demo")
@click.pass_obj
def demo(command: str, folder: Path) -> None:
    """Generate a grid, estimate it and map it.

    It has chaotic, periodic, noisy and masked regions. The grid, the result and the maps are
    saved in FOLDER, by default xr-embed-demo.
    """
    folder.mkdir(parents=True, exist_ok=True)
    source, result, maps = (folder / name for name in ("grid.nc", "estimate.nc", "estimate.png"))
    # Only an earlier demo's files are replaced.
    for path in (source, result, maps):
        if path.exists() and not outputs.is_result(source if path == maps else path):
            raise FileExistsError(f"{path} is not from an earlier demo; name another folder")

    click.echo(printable(f"Generating {source}"))
    grid = outputs.described(demo_grid(), {}, command, "")
    with workspace(source.resolve()) as work:
        work.publish({work.output: partial(outputs.write_result, grid)})
    plot = maps if find_spec("matplotlib") else None
    running = f"Running: xr-embed estimate {source} -o {result}"
    click.echo(printable(f"{running} --plot {plot}" if plot else running))
    job = Job(estimate, [Input([source.resolve()], None)])
    execute(job, Run(result, command, plot, overwrite=True))
    with opened(result) as found:
        click.echo("\n" + "\n".join(_by_region(grid["region"].values, found)))
    if not plot:
        click.echo("\nFor the maps, run it again after: pip install 'xr_embed[plot]'")


def demo_grid() -> xr.Dataset:
    """Four quadrants around a masked island. Time scales lengthen towards the east."""
    row, column = np.indices((_ROWS, _COLUMNS))
    region = (2 * (row < _ROWS / 2) + (column >= _COLUMNS / 2)).astype(np.int8)
    region[np.hypot(row / _ROWS - 0.46, column / _COLUMNS - 0.48) < 0.17] = REGIONS.index("masked")
    east = column % (_COLUMNS // 2) / (_COLUMNS // 2)
    values = np.full((_ROWS, _COLUMNS, _DAYS), np.nan, np.float32)
    rng = np.random.default_rng(0)
    for number, make in enumerate((_lorenz, _henon, _periodic, _red_noise)):
        series = make(east[region == number], rng)
        values[region == number] = series / series.std(axis=1, keepdims=True)
    meanings = " ".join(name.replace(" ", "_") for name in REGIONS)
    flags = {"flag_values": np.arange(len(REGIONS), dtype=np.int8), "flag_meanings": meanings}
    return xr.Dataset(
        {
            "signal": (("time", "lat", "lon"), np.moveaxis(values, -1, 0), {"units": "1"}),
            "region": (("lat", "lon"), region, flags),
        },
        {
            "time": xr.date_range("2000-01-01", periods=_DAYS),
            "lat": ("lat", 5.0 * np.arange(_ROWS) - 27.5, {"units": "degrees_north"}),
            "lon": ("lon", 5.0 * np.arange(_COLUMNS) + 122.5, {"units": "degrees_east"}),
        },
    )


def _lorenz(east: Floats, rng: np.random.Generator) -> Floats:
    rho = xr.DataArray(rng.uniform(27, 30, len(east)), dims="cell")
    x = systems.lorenz(4 * _DAYS, rho=rho, transient=1000).sel(component="x").transpose("cell", ...)
    strides = 4 - (3 * east).astype(int)
    return np.take_along_axis(x.values, strides[:, None] * np.arange(_DAYS), axis=1)


def _henon(east: Floats, rng: np.random.Generator) -> Floats:
    a = xr.DataArray(rng.uniform(1.38, 1.4, len(east)), dims="cell")
    return systems.henon(_DAYS, a=a, transient=100).sel(component="x").transpose("cell", ...).values


def _periodic(east: Floats, rng: np.random.Generator) -> Floats:
    period = 20 + 30 * east + rng.uniform(0, 1, len(east))
    return np.sin(2 * np.pi * np.arange(_DAYS) / period[:, None])


def _red_noise(east: Floats, rng: np.random.Generator) -> Floats:
    x = rng.normal(size=(len(east), _DAYS))
    for day in range(1, _DAYS):
        x[:, day] += (0.5 + 0.45 * east) * x[:, day - 1]
    return x


def _by_region(region: np.ndarray, result: xr.Dataset) -> list[str]:
    lines = [f"{'Region':<13}{'Cells':>5}  {'tau':<22}{'d':<20}Status"]
    for number, name in enumerate(REGIONS):
        cells = result.stack(cell=("lat", "lon")).isel(cell=(region == number).ravel())
        tau, d = (spread(cells[each].values) or "none" for each in ("tau", "d"))
        lines.append(
            f"{name:<13}{cells.sizes['cell']:>5}  {tau:<22}{d:<20}{tally(cells['status'])}"
        )
    return lines
