"""A second array along time, whose series meet those of a record wherever the two broadcast."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import xarray as xr

from xr_embed.kernels import Floats, Ints
from xr_embed.mapping.blocks import Array, BatchResult, BlockJob, on_grid
from xr_embed.mapping.wild import WILD

_TILE_SAMPLES = 1 << 23  # of the partner, held at once
_SHARED_TARGETS_PER_SEARCH = 256  # about as many look-ups take as long as one neighbour search


class Partner(NamedTuple):
    """`prepare` turns an array over (series, target, time) into what the batch function takes.

    A series' targets are those along the dimensions that only the partner has. If all series
    have the same targets, the first axis has length 1, and they are prepared once.
    """

    data: xr.DataArray  # with no coordinate along time
    slots: Ints  # of its rows on the record's grid
    prepare: Callable[[Floats], object]


def other_attrs(da: xr.DataArray, other: xr.DataArray, partner: Partner) -> dict[str, object]:
    """What tells a result's reader which side was the partner: its name and its own dimensions."""
    own = [str(dim) for dim in other.dims if dim in partner.data.dims and dim not in da.dims]
    name = other.attrs.get("long_name", other.name)
    return {"other_dims": ", ".join(own)} | ({} if name is None else {"other_name": str(name)})


@dataclass(frozen=True, eq=False)
class PairJob:
    """Runs `job` with the partner as `other`; its outputs gain an axis of targets after series."""

    job: BlockJob
    slots: Ints
    size: int  # of the grid
    prepare: Callable[[Floats], object]
    screens: bool  # whether the partner loses its wild values

    def __call__(
        self, block: Array, partner: Array, *arguments: Array
    ) -> Array | tuple[Array, ...]:
        own = self.job.cells(block, arguments)
        cells = np.broadcast_shapes(own, partner.shape[:-1])
        results = [
            np.empty(cells + shape, dtype)
            for shape, dtype in zip(self.job.shapes, self.job.dtypes, strict=True)
        ]
        if math.prod(cells):
            own = np.broadcast_shapes(own, (1,) * len(cells))
            crossed = [axis for axis, size in enumerate(own) if size < cells[axis]]
            self._fill(results, crossed, block, partner[None], arguments)
        return tuple(results) if len(results) > 1 else results[0]

    def _fill(
        self,
        results: Sequence[Array],
        crossed: Sequence[int],
        block: Array,
        partner: Array,
        arguments: Sequence[Array],
    ) -> None:
        """The flat position of a target is its series' first one plus an offset along `crossed`."""
        rank = results[0].ndim - len(self.job.shapes[0])
        shape = np.broadcast_shapes(partner.shape[1:-1], (1,) * rank)
        positions = np.arange(math.prod(shape)).reshape(shape)
        first = positions[tuple(slice(1 if axis in crossed else None) for axis in range(rank))]
        offsets = positions[tuple(slice(None) if axis in crossed else 0 for axis in range(rank))]
        offsets, width = offsets.ravel(), max(_TILE_SAMPLES // self.size, 1)
        tiles = [
            self._job_for(partner, offsets[at : at + width], first.size == 1).outputs(
                block, *arguments, first
            )
            for at in range(0, len(offsets), width)
        ]
        for result, parts in zip(results, zip(*tiles, strict=True), strict=True):
            in_job_order = np.moveaxis(result, crossed, range(rank - len(crossed), rank))
            in_job_order[...] = np.concatenate(parts, axis=rank).reshape(in_job_order.shape)

    def _job_for(self, partner: Array, offsets: Ints, shared: bool) -> BlockJob:
        from xr_embed.kernels.base.wild_values import screen

        def read(first: Floats) -> tuple[object, Ints | int]:
            positions = (first[:, None] + offsets).astype(np.int64).ravel()
            rows = partner[np.unravel_index(positions, partner.shape[:-1])]
            values = on_grid(rows, self.slots, self.size, will_be_screened=self.screens)
            values = values.reshape(len(first), -1, self.size)
            wild = screen(values) if self.screens else 0
            with np.errstate(divide="ignore", invalid="ignore"):  # as in the batch function
                return self.prepare(values), wild

        def function(x: Floats, first: Floats, **given: Floats) -> BatchResult:
            other, wild = common or read(first)
            found = self.job.function(x, other=other, **given)
            assert isinstance(found, Mapping)
            return {**found, WILD: np.asarray(wild)}

        common = read(np.zeros(1)) if shared else None
        searches = len(offsets) / (_SHARED_TARGETS_PER_SEARCH if shared else 1)
        return replace(
            self.job,
            function=function,
            keywords=[*self.job.keywords, "first"],
            shapes=[(len(offsets), *shape) for shape in self.job.shapes],
            weight=self.job.weight * max(searches, 1),
        )
