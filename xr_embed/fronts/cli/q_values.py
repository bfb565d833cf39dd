"""The subcommand for `q_values`, which reads a result and not a record."""

from functools import partial
from pathlib import Path

import click

from xr_embed.analyses.multiple_testing import FALSE_DISCOVERY_RATE, q_values
from xr_embed.fronts.archives.files import find_files
from xr_embed.fronts.cli import keywords, outputs
from xr_embed.fronts.cli.commands import OUTPUT
from xr_embed.fronts.cli.layout import laid_out
from xr_embed.fronts.cli.per_series import read_per_series
from xr_embed.fronts.cli.workspace import workspace
from xr_embed.fronts.links import off_diagonal
from xr_embed.wording import counted, printable


def _run(
    result: str,
    var: str,
    dim: str | None,
    output: Path,
    plot: Path | None,
    overwrite: bool,
    quiet: bool,
) -> None:
    inputs = find_files(result)
    if len(inputs) > 1:
        raise click.UsageError(f"{result} matches {len(inputs):,} files; give one result")
    target = outputs.checked_result(output, inputs, overwrite)
    picture = plot and outputs.checked_picture(plot, inputs, overwrite)
    p = off_diagonal(read_per_series(inputs[0], var))
    q = q_values(p, None if dim is None else dim.split(","))
    described = outputs.described(q.to_dataset(), {}, click.get_current_context().obj, "")
    writers = {target: partial(outputs.write_result, laid_out(described, q, None))}
    if picture:
        writers[picture] = partial(outputs.write_picture, described)
    with workspace(target) as work:
        work.publish(writers)
    if not quiet:
        passed, tests = int((q <= FALSE_DISCOVERY_RATE).sum()), counted(int(q.count()), "test")
        click.echo(f"Passed   {passed:,} of {tests}, with q <= {FALSE_DISCOVERY_RATE}")
        click.echo(f"Saved    {printable(output)}")


q_values_command = click.Command(
    "q-values",
    params=[
        click.Argument(["result"], metavar="FILE"),
        *OUTPUT,
        click.Option(
            ["--var"], metavar="NAME", default="p_value", show_default=True, help="The p-values."
        ),
        click.Option(
            ["--dim"],
            metavar="A,B,...",
            help="The dimensions whose tests make one family. By default all.",
        ),
    ],
    callback=_run,
    help=keywords.description(q_values),
    short_help=keywords.description(q_values).partition("\n")[0],
)
