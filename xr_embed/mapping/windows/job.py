"""A method run on the windows of arrays in memory, a few windows at a time.

The windows become one more dimension of the arrays, and so rows of the method's own batches.
"""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import DTypeLike

from xr_embed.kernels import Ints
from xr_embed.mapping.threads import run_batches, worker_count
from xr_embed.mapping.time.axis import Step, TimeAxis
from xr_embed.mapping.time.window_axis import WINDOW, WindowStep
from xr_embed.mapping.windows.inputs import DATA, Input, with_arrays
from xr_embed.mapping.windows.layout import Windows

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
        self, arrays: Sequence[xr.DataArray], axis: TimeAxis, numbers: Ints, firsts: Ints
    ) -> Result:
        """Run it on the windows that begin at the slots `firsts`, as if each had this `axis`."""
        cut = [
            each.cut(array, axis, numbers, firsts)
            for each, array in zip(self.inputs, arrays, strict=True)
        ]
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
        order = np.concatenate(self.groups)

        def work(batch: range) -> None:
            numbers = order[batch.start : batch.stop]
            axis = self.windows.axis(self.firsts[numbers[0]], self.lengths[numbers[0]])
            found = as_dataset(self.call.on(arrays, axis, numbers, self.firsts[numbers])).variables
            for name, result in results.items():
                sizes = {**result.sizes, WINDOW: len(numbers)}
                result.data[(*[slice(None)] * len(cells), numbers)] = found[name].set_dims(sizes)

        if math.prod(cells.values()):
            run_batches(work, self._batches(arrays, results))
        return results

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


def as_dataset(result: Result) -> xr.Dataset:
    return result if isinstance(result, xr.Dataset) else result.to_dataset()
