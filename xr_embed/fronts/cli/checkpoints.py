"""Computing a lazy result into one file per block of cells, so that a later run can finish it."""

import math
import sys
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import click
import numpy as np
import xarray as xr

from xr_embed.fronts.archives.files import digest
from xr_embed.fronts.archives.opening import STAGING_TASK
from xr_embed.fronts.archives.whole_files import whole_file
from xr_embed.fronts.cli.schedulers import Graph, Runner

_BAR = "{desc}: {percentage:3.0f}%|{bar}| {elapsed} gone, {remaining} left"
_SECONDS_BETWEEN_LOG_LINES = 10
# Dates in other calendars are objects, which are stored as numbers so that nothing is unpickled.
_DATE_UNITS, _CALENDAR = "microseconds since 2000-01-01", "_calendar"


class Checkpoints:
    def __init__(self, result: xr.Dataset, parent: Path, key: str) -> None:
        """`key` stands for the inputs, the options and the version."""
        self._result = result.unify_chunks()
        self._lazy = {name: v for name, v in self._result.variables.items() if v.chunks is not None}
        layout = [(name, each.dtype, each.dims, each.chunks) for name, each in self._lazy.items()]
        self.folder = parent / f"results-{digest(key, layout)}"

    def compute(self, run: Runner, quiet: bool) -> xr.Dataset:
        """Compute the blocks that are not on disk, and return the result as read from there."""
        self.folder.mkdir(exist_ok=True)
        graph, weights = self._missing()
        total = sum(each.size for each in self._lazy.values())
        if (left := sum(weights.values())) < total and not quiet:
            click.echo(f"Resuming with {100 * (total - left) // total}% done", err=True)
        staging = {key: 1 for key in graph if str(key[0]).startswith(STAGING_TASK)}
        _with_progress(run, graph, staging, "Staging", quiet)
        _with_progress(run, graph, weights, "Analysing", quiet)

        stored = self._result.copy()
        for number, (name, variable) in enumerate(self._lazy.items()):
            stored.variables[name].data = self._stored(str(number), variable)
        return stored

    def _missing(self) -> tuple[Graph, dict[Hashable, int]]:
        """Return the tasks that save what is missing, and how many values each one saves."""
        graph: dict[Any, Any] = {}
        members: dict[str, dict[str, Hashable]] = defaultdict(dict)
        sizes: Counter[str] = Counter()
        for number, variable in enumerate(self._lazy.values()):
            graph |= variable.data.dask
            for block, index, size in _chunks(variable):
                members[block][str(number)] = (variable.data.name, *index)
                sizes[block] += size
        task = f"save-{digest(self.folder)}"
        weights: dict[Hashable, int] = {}
        for block, chunks in members.items():
            if not (path := self.folder / block).exists():
                graph[task, block] = (partial(_save, path, list(chunks)), *chunks.values())
                weights[task, block] = sizes[block]
        return _needed(graph, weights), weights

    def _stored(self, member: str, variable: xr.Variable) -> Any:
        import dask.array

        name = f"load-{digest(self.folder, member)}"
        graph = {
            (name, *index): (partial(_load, self.folder / block, member),)
            for block, index, _ in _chunks(variable)
        }
        return dask.array.Array(graph, name, variable.chunks, variable.dtype)


def _chunks(variable: xr.Variable) -> Iterator[tuple[str, tuple[int, ...], int]]:
    """Yield each chunk's file, index and size. Variables of the same cells share a file."""
    data = variable.data
    for index, shape in zip(np.ndindex(data.numblocks), product(*data.chunks), strict=True):
        place = sorted((str(dim), i) for dim, i in zip(variable.dims, index, strict=True) if i)
        yield f"{digest(place)}.npz", index, math.prod(shape)


def _save(path: Path, members: Sequence[str], *chunks: Any) -> None:
    import cftime

    arrays: dict[str, Any] = {}
    for member, chunk in zip(members, map(np.asarray, chunks), strict=True):
        arrays[member] = chunk
        if calendar := chunk.dtype == object and getattr(chunk.flat[0], "calendar", None):
            arrays[member] = cftime.date2num(chunk, _DATE_UNITS, calendar)
            arrays[member + _CALENDAR] = np.array(calendar)
    with whole_file(path) as file:
        np.savez(file, **arrays)


def _load(path: Path, member: str) -> Any:
    import cftime

    with np.load(path) as block:
        if member + _CALENDAR not in block:
            return block[member]
        calendar = block[member + _CALENDAR].item()
        return cftime.num2date(block[member], _DATE_UNITS, calendar)


def _needed(graph: Graph, keys: Mapping[Hashable, int]) -> Graph:
    from dask.optimization import cull

    needed: Graph = cull(graph, list(keys))[0]
    return needed


def _with_progress(
    run: Runner, graph: Graph, weights: Mapping[Hashable, int], title: str, quiet: bool
) -> None:
    from tqdm import tqdm

    if not weights:
        return
    watched = sys.stderr.isatty()
    pause = 0.2 if watched else _SECONDS_BETWEEN_LOG_LINES
    with tqdm(
        desc=title,
        total=sum(weights.values()),
        bar_format=_BAR,
        disable=quiet,
        leave=not watched,
        delay=0 if watched else pause,
        mininterval=pause,
        miniters=0,
        smoothing=0,
    ) as bar:
        run(_needed(graph, weights), list(weights), lambda key: bar.update(weights[key]))
