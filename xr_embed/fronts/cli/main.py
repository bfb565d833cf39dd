"""The entry point, which turns every expected failure into one line."""

import errno
import os
import re
import shlex
import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, partial
from typing import NoReturn

import click

from xr_embed.fronts.cli.commands import analysis_command
from xr_embed.fronts.cli.demo import demo
from xr_embed.fronts.cli.keywords import ANALYSES, flag
from xr_embed.fronts.cli.q_values import q_values_command
from xr_embed.fronts.cli.streams import forgiving
from xr_embed.fronts.cli.workspace import stopping_at_once
from xr_embed.version import __version__
from xr_embed.wording import advising_the_shell, printable

_FULL = "free some space or write to another disk; the same command then resumes"
_MENDS = {
    errno.ENOSPC: _FULL,
    errno.EDQUOT: _FULL,
    errno.EFBIG: "raise the limit on file sizes (ulimit -f), or write to another disk",
    errno.EACCES: "check its permissions",
    errno.EROFS: "write to another folder",
}


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="xr-embed")
def cli() -> None:
    """Phase-space reconstruction for every series in netCDF files or Zarr stores.

    \b
    xr-embed demo
    xr-embed estimate sst_*.nc -o result.nc --anomalies --plot maps.png
    """


cli.add_command(demo)
cli.add_command(q_values_command)
for _name, _analysis in ANALYSES.items():
    cli.add_command(analysis_command(_name, _analysis))


def main(arguments: Sequence[str]) -> int:
    """Run the command, and return its exit status."""
    command = shlex.join(["xr-embed", *arguments])
    # Commands may also be spelt as in Python.
    words = [w.replace("_", "-") if i == 0 else w for i, w in enumerate(arguments or ["--help"])]
    say = partial(_say, arguments)
    warn_once = cache(partial(say, "Warning"))
    try:
        with warnings.catch_warnings(), stopping_at_once(), advising_the_shell():
            for meant_for_programmers in (DeprecationWarning, FutureWarning):
                warnings.simplefilter("ignore", meant_for_programmers)
            warnings.showwarning = lambda message, *_, **__: warn_once(str(message))
            return cli.main(words, "xr-embed", standalone_mode=False, obj=command) or 0
    except click.UsageError as error:
        path = error.ctx.command_path if error.ctx else "xr-embed"
        say("Error", f"{error.format_message().rstrip('.')} (see {path} --help)")
        return 2
    except (ImportError, MemoryError, OSError, TypeError, ValueError) as error:
        if os.environ.get("XR_EMBED_TRACEBACK"):
            raise
        say("Error", _cause(error))
        return 1


def run() -> NoReturn:
    sys.stdout, sys.stderr = forgiving(sys.stdout), forgiving(sys.stderr)
    # HDF5 fails where it cannot lock. The workspace and the inputs' fingerprint do that job here.
    os.environ.setdefault("HDF5_USE_FILE_LOCKING", "FALSE")
    status = main(sys.argv[1:])
    if status:  # Python would first wait for the threads that are still computing
        with suppress(OSError):
            sys.stderr.flush()
            sys.stdout.flush()
        os._exit(status)
    sys.exit(0)


def _cause(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "out of memory; use fewer --workers, or --sel a part of the data"
    if isinstance(error, OSError) and error.strerror:
        place = f" at {os.fsdecode(error.filename)}" if error.filename else ""
        return f"{error.strerror}{place}; {_MENDS.get(error.errno or 0, 'check the path')}"
    return str(error)


def _say(arguments: Sequence[str], level: str, message: str) -> None:
    line = " ".join(_with_flags(message, arguments).splitlines())
    click.echo(f"{level}: {printable(line)}", err=True)


def _with_flags(message: str, arguments: Sequence[str]) -> str:
    """Respell the library's keywords as flags, and leave what the user typed as it is."""
    names = {str(each.name) for command in cli.commands.values() for each in command.params}
    typed = [re.escape(each) for each in arguments if " " in each]
    keyword = (
        rf"(?<!\S)(?P<name>{'|'.join(names)})="
        r"(?:\((?P<pair>[^(),]+, [^(),]+)\)|\[(?P<list>[^][]+)\]|(?=(?P<value>[^\s,;])?))"
    )
    return re.sub("|".join([r"--sel \S+", *typed, keyword]), _as_flag, message)


def _as_flag(match: re.Match[str]) -> str:
    if not match["name"]:
        return match[0]
    if match["pair"]:
        ends = ("" if end == "None" else end.strip("'") for end in match["pair"].split(", "))
        return f"{flag(match['name'])} {':'.join(ends)}"
    if match["list"]:
        items = match["list"].split(", ")
        return f"{flag(match['name'])} {','.join(items)}{',' if len(items) == 1 else ''}"
    return flag(match["name"]) + (" " if match["value"] else "")
