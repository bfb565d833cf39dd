"""A method run on the windows of arrays in memory, a few windows at a time.

The windows become one more dimension of the arrays, and so rows of the method's own batches.
"""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import DTypeLike

from xr_embed.kernels import Ints
from xr_embed.kernels.base.status import Status
from xr_embed.mapping.threads import run_batches, worker_count
from xr_embed.mapping.time.axis import Step, TimeAxis
from xr_embed.mapping.time.window_axis import WINDOW, WindowStep
from xr_embed.mapping.windows.inputs import DATA, Input, with_arrays
from xr_embed.mapping.windows.layout import Windows
from xr_embed.mapping.windows.sparse import sparse_windows

Result = xr.DataArray | xr.Dataset

CALL_SAMPLES = 1 << 21  # 16 MiB, and enough work to dwarf the Python of a call


class Layout(NamedTuple):
    """What a variable of the result has for each cell."""

    sizes: Mapping[Hashable, int]
    dtype: DTypeLike

    def empty(self, cells: Mapping[Hashable, int]) -> xr.Variable:
        sizes = {**cells, **self.sizes}
        return xr.Variable(tuple(sizes), np.empty(tuple(sizes.values()), self.dtype))


@dataclass(frozen=True, eq=False)
class Call:
    method: Callable[..., Result]
    keywords: Mapping[str, Any]  # all but the arrays
    inputs: Sequence[Input]
    step: Step

    def on(
        self,
        arrays: Sequence[xr.DataArray],
        axis: TimeAxis,
        numbers: Ints,
        firsts: Ints,
        emptied: Mapping[int, xr.Variable] | None = None,
    ) -> Result:
        """Run it on the windows that begin at the slots `firsts`, as if each had this `axis`.

        `emptied` marks windows whose values are withheld, by the position of their array.
        """
        cut = [
            each.cut(array, axis, numbers, firsts)
            for each, array in zip(self.inputs, arrays, strict=True)
        ]
        for at, marks in (emptied or {}).items():
            if (own := marks.isel({WINDOW: numbers})).any():
                cut[at] = cut[at].copy(deep=False, data=cut[at].variable.where(~own).data)
        keywords = with_arrays(self.keywords, self.inputs, cut)
        data = keywords.pop(DATA)
        return self.method(data, **keywords, dim=axis.dim, step=WindowStep(axis, self.step))


@dataclass(frozen=True, eq=False)
class WindowJob:
    call: Call
    windows: Windows
    firsts: Ints  # by window: the first slot that the method gets,
    lengths: Ints  # and how many
    groups: Sequence[Ints]  # of windows that the method cannot tell apart by their axes
    outputs: Mapping[Hashable, Layout]  # each has `WINDOW` first

    def __call__(
        self, arrays: Sequence[xr.DataArray], cells: Mapping[Hashable, int]
    ) -> dict[Hashable, xr.Variable]:
        """`cells` are the dimensions that the method maps over; they come first in the results."""
        results = {name: layout.empty(cells) for name, layout in self.outputs.items()}
        order, sparse = np.concatenate(self.groups), self._sparse(arrays)

        def work(batch: range) -> None:
            numbers = order[batch.start : batch.stop]
            axis = self.windows.axis(self.firsts[numbers[0]], self.lengths[numbers[0]])
            found = as_dataset(
                self.call.on(arrays, axis, numbers, self.firsts[numbers], sparse)
            ).variables
            for name, result in results.items():
                sizes = {**result.sizes, WINDOW: len(numbers)}
                result.data[(*[slice(None)] * len(cells), numbers)] = found[name].set_dims(sizes)

        if math.prod(cells.values()):
            run_batches(work, self._batches(arrays, results))
        if "status" in results:
            _own_up(results["status"], sparse.values())
        return results

    def _sparse(self, arrays: Sequence[xr.DataArray]) -> dict[int, xr.Variable]:
        found = {
            at: sparse_windows(array, each.rows, self.windows)
            for at, (each, array) in enumerate(zip(self.call.inputs, arrays, strict=True))
            if each.rows is not None
        }
        return {at: marks for at, marks in found.items() if marks is not None}

    def _batches(
        self, arrays: Sequence[xr.DataArray], results: Mapping[Hashable, xr.Variable]
    ) -> list[range]:
        """Places in the groups, laid end to end."""
        dim, count = self.windows.grid.dim, len(self.windows)
        series = sum(
            array.size // array.sizes[dim]
            for each, array in zip(self.call.inputs, arrays, strict=True)
            if each.rows is not None
        )
        footprint = series * self.windows.length + sum(v.size for v in results.values()) // count
        size = max(min(CALL_SAMPLES // footprint, -(-count // worker_count())), 1)
        stops = np.cumsum([len(group) for group in self.groups]).tolist()
        return [
            range(at, min(at + size, stop))
            for start, stop in zip([0, *stops], stops, strict=False)
            for at in range(start, stop, size)
        ]


def _own_up(status: xr.Variable, emptied: Iterable[xr.Variable]) -> None:
    """A window that was emptied did have data."""
    for marks in emptied:
        of_any = marks.any([dim for dim in marks.dims if dim not in status.dims])
        were_few = of_any.set_dims(status.sizes).data
        status.data[were_few & (status.data == Status.NO_DATA)] = Status.TOO_SHORT


def as_dataset(result: Result) -> xr.Dataset:
    return result if isinstance(result, xr.Dataset) else result.to_dataset()
