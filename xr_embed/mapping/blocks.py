"""From one block of an array, in any dtype and layout, to the batches that kernels take."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.extremes import without_extremes
from xr_embed.mapping.threads import as_task, run_batches, worker_count
from xr_embed.mapping.wild import WILD

Array = NDArray[Any]
BatchResult = Array | Sequence[Array] | Mapping[str, Array]
BatchFunction = Callable[..., BatchResult]

_BATCH_SAMPLES = 1 << 17  # fits the cache, yet dwarfs the Python around each kernel call
_WORTH_A_THREAD = 1 << 12


@dataclass(frozen=True, eq=False)
class BlockJob:
    """Applies a batch function to a block with time last, and to its per-series arguments."""

    function: BatchFunction
    keywords: Sequence[str]  # of the per-series arguments
    names: Sequence[str]  # of the outputs, of which the last counts the wild values
    shapes: Sequence[tuple[int, ...]]  # of each output, for one series
    dtypes: Sequence[DTypeLike]
    timed: Sequence[bool]  # whether an output's first axis is time
    slots: Ints | None  # the rows' places on the even grid, if it has absent samples
    weight: float
    threads: int | None  # of a Dask task
    inner: int = 0  # the block's axes before time that belong to one series, as a state's do
    beside: Sequence[str] = ()  # keywords of arrays over (variable, time), which come first
    screened: Sequence[str] = ()  # those of them that lose their wild values, and "" for the block

    def __call__(self, block: Array, *arguments: Array) -> Array | tuple[Array, ...]:
        results = self.outputs(block, *arguments)
        return results if len(results) > 1 else results[0]

    def cells(self, block: Array, arguments: Sequence[Array]) -> tuple[int, ...]:
        """The shape that is mapped over."""
        count = len(self.beside)
        return np.broadcast_shapes(
            block.shape[: -1 - self.inner],
            *(each.shape[:-2] for each in arguments[:count]),
            *(np.shape(each) for each in arguments[count:]),
        )

    def outputs(self, block: Array, *arguments: Array) -> tuple[Array, ...]:
        cells, series = self.cells(block, arguments), block.shape[-1 - self.inner :]
        count = math.prod(cells)
        size = series[-1] if self.slots is None else int(self.slots[-1]) + 1
        beside = dict(zip(self.beside, arguments, strict=False))
        columns = {
            name: np.broadcast_to(each, cells).astype(float).ravel()
            for name, each in zip(self.keywords, arguments[len(beside) :], strict=True)
        }
        results = [
            np.empty((count, *shape), dtype)
            for shape, dtype in zip(self.shapes, self.dtypes, strict=True)
        ]
        # Empty series, such as land cells, all have the same result, so one stands for the rest.
        empty = np.zeros(0, np.int64) if arguments or self.inner else _empty_series(block)
        distinct = np.delete(np.arange(count), empty[1:])

        def pick(name: str, values: Array, axes: int, part: Ints) -> Floats:
            """Copy some cells, each with its last `axes`, onto the grid."""
            spread = np.broadcast_to(values, (1, *cells, *values.shape[-axes:]))
            rows = spread[np.unravel_index(part, (1, *cells))]
            return on_grid(rows, self.slots, size, will_be_screened=name in self.screened)

        def work(batch: range) -> None:
            part = distinct[batch.start : batch.stop]
            given = {name: each[part] for name, each in columns.items()}
            given |= {name: pick(name, each, 2, part) for name, each in beside.items()}
            outputs = self._on_batch(pick("", block, len(series), part), given)
            for result, output, timed in zip(results, outputs, self.timed, strict=True):
                result[part] = output[:, self.slots] if timed and self.slots is not None else output

        with as_task(self.threads):
            run_batches(work, self._batches(len(distinct), size * math.prod(series[:-1])))
        for result in results:
            result[empty[1:]] = result[empty[:1]]
        return tuple(result.reshape(cells + result.shape[1:]) for result in results)

    def _on_batch(self, x: Floats, given: Mapping[str, Floats]) -> list[Array]:
        from xr_embed.kernels.base.wild_values import screen

        wild = np.zeros(len(x), np.int64)
        for name in self.screened:
            wild += screen(given[name] if name else x).reshape(len(x), -1).sum(axis=1)
        with np.errstate(divide="ignore", invalid="ignore"):  # NaN is the answer there
            found = self.function(x, **given)
        if not isinstance(found, Mapping):
            listed = [found] if isinstance(found, np.ndarray) else found
            found = dict(zip(self.names[:-1], listed, strict=True))
        counts = wild.reshape(-1, *[1] * len(self.shapes[-1])) + found.get(WILD, 0)
        return [*(found[name] for name in self.names[:-1]), counts]

    def _batches(self, count: int, length: int) -> list[range]:
        cost = self.weight * length
        samples = float(_BATCH_SAMPLES)
        if (workers := worker_count()) > 1:
            samples = min(samples, max(count * cost / (2 * workers), _WORTH_A_THREAD))
        size = max(1, int(samples / max(cost, 1)))
        return [range(start, min(start + size, count)) for start in range(0, count, size)]


def _empty_series(block: Array) -> Ints:
    if not np.isnan(block[..., 0]).any():  # spares most blocks a pass over their data
        return np.zeros(0, np.int64)
    return np.flatnonzero(np.isnan(np.fmax.reduce(block, axis=-1)))


def on_grid(rows: Array, slots: Ints | None, size: int, will_be_screened: bool = False) -> Floats:
    """Give kernels their one signature. `rows` is a fresh copy, so it may be written to."""
    rows = rows if will_be_screened else without_extremes(rows)
    x: Floats = np.require(rows, "f8", ["C", "A", "W", "E"])
    if slots is None or len(slots) == size:
        return x
    grid = np.full((*x.shape[:-1], size), np.nan)
    grid[..., slots] = x
    return grid
