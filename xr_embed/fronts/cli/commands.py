"""A subcommand for each analysis."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, get_type_hints

import click

from xr_embed.analyses.declaration import Analysis
from xr_embed.fronts import rolling
from xr_embed.fronts.archives.files import find_files
from xr_embed.fronts.cli import keywords
from xr_embed.fronts.cli.inputs import Input
from xr_embed.fronts.cli.job import Job, Run, execute
from xr_embed.fronts.cli.windows import take_windows, window_options
from xr_embed.mapping.options import set_options

_PATH = click.Path(path_type=Path, readable=False)

_READING = [
    click.Argument(["inputs"], nargs=-1, required=True, metavar="FILE..."),
    click.Option(
        ["--var"],
        metavar="NAME",
        help="The variable, if several run along time, or GROUP/NAME. A list A,B or a quoted "
        "pattern lays several along a dimension named variable, as for --state variable.",
    ),
    click.Option(
        ["--sel"],
        metavar="NAME=LABELS",
        multiple=True,
        help="Read only a label, a list A,B or a range A:B of a dimension or coordinate, as "
        "in lat=30:60. Longitudes run eastward. May be repeated.",
    ),
    click.Option(
        ["--workers"], type=int, metavar="N", help="The number of threads. By default one per core."
    ),
]
_ANOMALIES = click.Option(
    ["--anomalies"],
    is_flag=True,
    help="Remove the annual and daily cycles first. A backtest fits them up to its --start.",
)
OUTPUT = [
    click.Option(
        ["-o", "--output"], type=_PATH, required=True, help="The result: NAME.nc or NAME.zarr."
    ),
    click.Option(["--plot"], type=_PATH, help="Also draw the result: NAME.png, .pdf or .svg."),
    click.Option(["--overwrite"], is_flag=True, help="Replace an existing output and plot."),
    click.Option(["-q", "--quiet"], is_flag=True, help="Print no progress and no summary."),
]
_WRITING = [
    *OUTPUT,
    click.Option(["--scheduler"], metavar="ADDRESS", help="Compute on this Dask cluster."),
    click.Option(
        ["--staging"],
        type=_PATH,
        help="Keep the staged copy of a large input in this folder, for later runs.",
    ),
]


def analysis_command(name: str, analysis: Analysis) -> click.Command:
    in_words = get_type_hints(analysis)["return"] is str
    params = [
        *([] if in_words else _WRITING),
        *_READING,
        *([] if name == "anomalies" else [_ANOMALIES]),
        *keywords.keyword_options(analysis),
        *(window_options(analysis) if name in rolling.methods() else []),
    ]
    return click.Command(
        name.replace("_", "-"),
        params=params,
        callback=partial(_invoke, analysis),
        help=keywords.description(analysis),
        short_help=keywords.description(analysis).partition("\n")[0],
    )


def _invoke(analysis: Analysis, /, **values: Any) -> None:
    writing = {each.name: values.pop(each.name) for each in _WRITING if each.name in values}
    progress = False if writing.get("quiet") else None
    with set_options(workers=values.pop("workers"), progress=progress):
        job = _job(analysis, values)
        if writing:
            execute(job, Run(command=click.get_current_context().obj, **writing))
        else:
            click.echo(job.apply(job.open(None)))


def _job(analysis: Analysis, values: dict[str, Any]) -> Job:
    windows = take_windows(analysis, values)
    data = Input(find_files(values.pop("inputs")), values.pop("var"))
    pairs = values.pop("pairs", None)
    seconds = [_second(name, data, values, pairs) for name in keywords.second_arrays(analysis)]
    sel, anomalies = _selections(values.pop("sel")), values.pop("anomalies", False)
    companions = [
        (name, each)
        for name in keywords.companions(analysis)
        for each in _companions(name, data, values)
    ]
    return Job(analysis, [data, *seconds], values, sel, anomalies, companions, pairs, windows)


def _second(name: str, data: Input, values: dict[str, Any], pairs: str | None) -> Input:
    """Take an analysis' second array out of its keywords."""
    names, elsewhere = values.pop(name), values.pop(f"{name}_from")
    sel = _selections(values.pop(f"{name}_sel")) or None
    if elsewhere:
        return Input(find_files(elsewhere), names, sel)
    if names is None and not (pairs or sel):
        raise click.UsageError(f"give the driver with --{name} or --{name}-from, or give --pairs")
    return Input(data.paths, data.names if names is None else names, sel)


def _companions(name: str, data: Input, values: dict[str, Any]) -> list[Input]:
    """Take further variables, or other runs to learn from, out of an analysis' keywords."""
    sel = _selections(values.pop(f"{name}_sel")) or None
    if name in keywords.GROUPS:
        names, elsewhere = values.pop(name), values.pop(f"{name}_from")
        if names is not None or elsewhere:
            paths = find_files(elsewhere) if elsewhere else data.paths
            return Input(paths, names, sel).apart(values["dim"])
    elif isinstance(values[name], Path):
        return [Input(find_files(values.pop(name)), data.names, sel)]
    if sel:
        raise click.UsageError(f"--{name}-sel has nothing to select from; give --{name} too")
    return []


def _selections(texts: Sequence[str]) -> dict[str, str]:
    chosen: dict[str, str] = {}
    for text in texts:
        dim, _, labels = text.partition("=")
        if not labels or dim in chosen:
            raise click.UsageError(
                f"--sel {text} is not understood; give each name once, as in --sel lat=30:60"
            )
        chosen[dim] = labels
    return chosen
