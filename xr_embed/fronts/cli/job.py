"""One run of an analysis, from the input files to the output."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import click
import numpy as np
import xarray as xr

from xr_embed.analyses.anomalies import anomalies
from xr_embed.analyses.declaration import Analysis
from xr_embed.analyses.forecast import origins
from xr_embed.fronts.archives.catalogue import Catalogue
from xr_embed.fronts.archives.files import digest, find_files, fingerprint
from xr_embed.fronts.archives.staging import staging_folder
from xr_embed.fronts.cli import outputs
from xr_embed.fronts.cli.checkpoints import Checkpoints
from xr_embed.fronts.cli.inputs import Input, Variables, as_drivers
from xr_embed.fronts.cli.keywords import GROUPS, Sweep
from xr_embed.fronts.cli.layout import laid_out
from xr_embed.fronts.cli.outputs import Drawing
from xr_embed.fronts.cli.per_series import read_per_series, selected
from xr_embed.fronts.cli.schedulers import runner
from xr_embed.fronts.cli.summary import summary
from xr_embed.fronts.cli.windows import Windows
from xr_embed.fronts.cli.workspace import Workspace, workspace
from xr_embed.fronts.plots.pictures import picture_of
from xr_embed.fronts.plots.results import as_dataset
from xr_embed.mapping.options import set_options
from xr_embed.mapping.record import Record, fit_chunks
from xr_embed.mapping.wild import WILD, counted_in_attrs, with_more_wild_values
from xr_embed.version import __version__

_UNLISTED = "__wild_values__"
# Chunks are cut for this many workers whatever there are, so that any run can resume any other.
_NOMINAL_WORKERS = 16
_LARGEST_TO_DRAW = 1 << 30  # bytes
_LARGEST_TO_LOAD = 1 << 25  # values


@dataclass(frozen=True)
class Job:
    """What is computed. A keyword that is a path names a result with a value for each series."""

    analysis: Analysis
    arguments: Sequence[Input]  # the analysis' leading arguments
    keywords: Mapping[str, Any] = field(default_factory=dict)
    sel: Mapping[str, str] = field(default_factory=dict)
    anomalies: bool = False
    companions: Sequence[tuple[str, Input]] = ()  # each with the keyword that takes it
    pairs: str | None = None  # the dimension along which each series meets each
    windows: Windows | None = None

    @cached_property
    def inputs(self) -> list[Path]:
        results = [find_files(v)[0] for v in self.keywords.values() if isinstance(v, Path)]
        arrays = [*self.arguments, *(each for _, each in self.companions)]
        return list(dict.fromkeys([*(path for each in arrays for path in each.paths), *results]))

    @cached_property
    def variables(self) -> list[Variables]:
        first, *others = self.arguments
        dim = self.keywords.get("dim")
        found = [first.read(dim, self.sel)]
        found += [each.read(dim, self.sel, skip_absent=True) for each in others]
        # Other runs have a period of their own.
        time = ("time", found[0].catalogues[0].source.dims[-1])
        places = {name: labels for name, labels in self.sel.items() if name not in time}
        for name, each in self.companions:
            found.append(
                each.read(dim, places if name == "library" else self.sel, skip_absent=True)
            )
        return found

    @property
    def catalogues(self) -> list[Catalogue]:
        return [catalogue for each in self.variables for catalogue in each.catalogues]

    @property
    def time(self) -> Hashable:
        return self.catalogues[0].source.dims[-1]

    def open(self, staging: Path | None) -> list[xr.DataArray]:
        return [each.open(staging) for each in self.variables]

    @cached_property
    def _per_series(self) -> dict[str, xr.DataArray]:
        found = {
            name: xr.DataArray(sweep.values, {name: sweep.values}, name)
            for name, sweep in self.keywords.items()
            if isinstance(sweep, Sweep)
        }
        for name, path in self.keywords.items():
            if isinstance(path, Path):
                found[name] = read_per_series(path, name)
                if self.sel and found[name].ndim:
                    found[name] = selected(found[name], self._unselected, self.sel, str(path))
        return found

    @cached_property
    def _unselected(self) -> xr.DataArray:
        return self.arguments[0].read(self.keywords.get("dim"), {}).catalogues[0].labels

    def apply(self, arrays: Sequence[xr.DataArray]) -> Any:
        leading, keywords = self._call(arrays)
        if self.windows:
            return self.windows.apply(self.analysis.__name__, leading, keywords)
        return self.analysis(*leading, **keywords)

    def counted(self, arrays: Sequence[xr.DataArray]) -> xr.Dataset:
        """The result, with a count of the wild values that it does not hold itself."""
        result = as_dataset(self.apply(arrays))
        if (WILD in result or arrays[0].chunks is None) and not self.anomalies:
            return result
        count = Record(arrays[0], **self._axis, may_wrap=True).count_wild_values().variable
        if WILD in result:
            return with_more_wild_values(result, count)
        return result.assign({_UNLISTED: fit_chunks(count, result.data_vars.variables)})

    @property
    def _axis(self) -> dict[str, Any]:
        return {name: self.keywords.get(name) for name in ("dim", "step")}

    def drawing(self, arrays: Sequence[xr.DataArray]) -> Drawing | None:
        """How to draw the result, if that needs the data as well."""
        draw = picture_of(self.analysis).with_the_data
        if self.windows or draw is None:
            return None
        [data], keywords = self._call(arrays)
        return partial(draw, da=data, settings=keywords, ax=None)

    def _call(self, arrays: Sequence[xr.DataArray]) -> tuple[list[xr.DataArray], dict[str, Any]]:
        keywords: dict[str, Any] = {**self.keywords, **self._per_series}
        roles = [""] * len(self.arguments) + [name for name, _ in self.companions]
        if self.anomalies:
            base = self._before_the_test(arrays[0])
            arrays = [
                self._anomalies(each, role, base) for role, each in zip(roles, arrays, strict=True)
            ]
        for role, each in zip(roles, arrays, strict=True):
            if role in GROUPS:
                keywords.setdefault(role, []).append(each)
            elif role:
                keywords[role] = each
        data, *seconds = arrays[: len(self.arguments)]
        if self.pairs:
            seconds = [as_drivers(each, self.pairs, self.time) for each in seconds]
        return [data, *seconds], keywords

    def _anomalies(self, da: xr.DataArray, role: str, base: slice | None) -> xr.DataArray:
        found = anomalies(da, base=None if role == "library" else base, **self._axis)
        return found.rename(da.name) if role == "given" else found  # which results name

    def _before_the_test(self, data: xr.DataArray) -> slice | None:
        """The period that a backtest knows at its first origin; None for other analyses."""
        if "start" not in self.keywords:
            return None
        record = Record(data, **self._axis)
        first, _ = origins(record, self.keywords["start"])
        label = record.axis.stamps(np.array([first]))[0]
        return slice(label, None) if record.axis.row_stamps.are_ages else slice(None, label)


@dataclass(frozen=True)
class Run:
    """Where and how it is computed. None of this changes the result."""

    output: Path
    command: str
    plot: Path | None = None
    overwrite: bool = False
    scheduler: str | None = None
    staging: Path | None = None
    quiet: bool = False


def execute(job: Job, run: Run) -> None:
    output = outputs.checked_result(run.output, job.inputs, run.overwrite)
    picture = run.plot and outputs.checked_picture(run.plot, job.inputs, run.overwrite)
    with workspace(output) as work:
        state = fingerprint(job.inputs)
        work.keep_only("staged", [staging_folder(c.source, work.folder) for c in job.catalogues])
        arrays = job.open(run.staging or work.folder)
        result = _with_total(_computed(job, arrays, run, work, state))
        if fingerprint(job.inputs) != state:
            raise ValueError("an input file has changed during the run; start again")
        first = job.catalogues[0]
        result = outputs.described(result, first.bounds, run.command, first.history)
        outputs.checked_result(run.output, job.inputs, run.overwrite)  # hours may have passed
        writers = {output: partial(outputs.write_result, laid_out(result, arrays[0], job.time))}
        if picture:
            writers[picture] = partial(outputs.write_picture, result, draw=job.drawing(arrays))
        work.publish(writers)
        if run.quiet:
            return
        saved = [run.output, run.plot] if run.plot else [run.output]
        report = "\n".join(summary(arrays[: len(job.arguments)], job.time, result, saved))
    click.echo(report)  # with the workspace gone, so that a failure to print leaves nothing behind


def _with_total(result: xr.Dataset) -> xr.Dataset:
    """Plain curves and series stay alone in their file, with the count among their attributes."""
    if _UNLISTED not in result:
        return result
    return counted_in_attrs(result.drop_vars(_UNLISTED).assign({WILD: result[_UNLISTED].compute()}))


def _computed(
    job: Job, arrays: Sequence[xr.DataArray], run: Run, work: Workspace, state: str
) -> xr.Dataset:
    with set_options(workers=_NOMINAL_WORKERS):
        result = job.counted(arrays)
    if run.plot and result.nbytes > _LARGEST_TO_DRAW:
        raise ValueError(
            f"a result of {result.nbytes / 2**30:.1f} GiB is too large to draw; leave out --plot, "
            "or --sel a part of the data"
        )
    is_one_task = all(
        each.chunks is None or each.data.npartitions == 1 for each in result.data_vars.values()
    )
    # A whole field may give one chunk of results, too.
    fits = all(each.data.npartitions == 1 or each.size <= _LARGEST_TO_LOAD for each in arrays)
    if run.scheduler is None and is_one_task and fits:
        # One chunk would be one thread's task, while in memory even one series uses all cores.
        return job.counted([each.compute() for each in arrays])

    sources = [each.source.key for each in job.catalogues]
    roles = [name for name, _ in job.companions]
    options = (
        job.analysis.__name__,
        sorted(job.keywords.items()),
        job.anomalies,
        roles,
        job.pairs,
        job.windows,
    )
    checkpoints = Checkpoints(result, work.folder, digest(__version__, state, sources, options))
    work.keep_only("results", [checkpoints.folder])
    with runner(run.scheduler, [work.folder, job.inputs[0], job.inputs[-1]]) as run_tasks:
        return checkpoints.compute(run_tasks, run.quiet)
