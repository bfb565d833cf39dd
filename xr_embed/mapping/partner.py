"""A second array along time, whose series meet those of a record wherever the two broadcast."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from xr_embed.kernels import Floats, Ints
from xr_embed.mapping.blocks import Array, BatchResult, BlockJob, on_grid
from xr_embed.mapping.time.axis import TimeAxis
from xr_embed.mapping.time.spacings import Interval, Months, Spacing
from xr_embed.mapping.time.stamps import AS_THEY_STAND
from xr_embed.wording import advice

_TILE_SAMPLES = 1 << 23  # of the partner, held at once
_SHARED_TARGETS_PER_SEARCH = 256  # about as many look-ups take as long as one neighbour search
_SAME_STAMP = 0.01  # in steps, for stamps that are plain numbers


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


def match_rows(axis: TimeAxis, other: TimeAxis, lag: int, name: str = "other") -> tuple[Ints, Ints]:
    """Return slots of `axis`, and the rows of `other` that lie `lag` steps after them."""
    wanted = np.arange(axis.size) + lag
    if not axis.size or not other.size:
        return wanted[:0], wanted[:0]
    if other is axis and abs(lag) < axis.size:
        rows = pd.Index(axis.slots).get_indexer(pd.Index(wanted))
    elif axis.step is None or other.step is None:
        if len(axis.slots) != len(other.slots):
            raise ValueError(
                f"{name} has {len(other.slots)} rows and the data {len(axis.slots)}; without "
                "stamps on both they pair by position, so give them the same length"
            )
        if not all(
            isinstance(each.rows, slice) and each.rows.step is None for each in (axis, other)
        ):
            raise ValueError(
                f"only one of the data and {name} has stamps, and they do not run oldest first; "
                "give both stamps"
            )
        rows = pd.Index(axis.slots).get_indexer(pd.Index(wanted))
    else:
        rows = _rows_by_stamp(axis, other, wanted, name)
    return np.flatnonzero(rows >= 0), rows[rows >= 0]


def _rows_by_stamp(axis: TimeAxis, other: TimeAxis, wanted: Ints, name: str) -> Array:
    if not _same_step(axis.step, other.step):
        raise ValueError(
            f"{name} has a step of {other.step} and the data one of {axis.step}; "
            "bring one to the step of the other, or state step="
        )
    _refuse_doubtful_months(axis, other, name)
    ours, theirs = pd.Index(_labels(axis, wanted)), pd.Index(_labels(other, other.slots))
    if ours.dtype.kind in "iuf" and theirs.dtype.kind in "iuf":
        tolerance = _SAME_STAMP * axis.label_step.width(axis.row_stamps)
        rows = theirs.astype(float).get_indexer(ours.astype(float), "nearest", tolerance=tolerance)
    elif type(ours[0]) is type(theirs[0]):
        rows = theirs.get_indexer(ours)
    else:
        rows = np.array([-1])
    if (rows < 0).all():
        at_lag = f" at lag={wanted[0]}" if wanted[0] else ""
        raise ValueError(
            f"{name} ({other.row_stamps.extent()}) shares no stamp with the data "
            f"({axis.row_stamps.extent()}){at_lag}; give both the same "
            f"calendar and stamps, or {AS_THEY_STAND}"
        )
    return np.asarray(rows)


def _refuse_doubtful_months(axis: TimeAxis, other: TimeAxis, other_name: str) -> None:
    """A mean stamped on 1 February may be January's, and only its bounds say."""
    for name, one, two in (("the data", axis, other), (other_name, other, axis)):
        ours, theirs = (getattr(each.row_stamps.calendar, "epoch", None) for each in (one, two))
        # Two that are stamped alike pair as xarray would pair them.
        alike = two.edge not in (None, "end") and type(ours) is type(theirs)
        doubtful = one.edge == "unseen bounds" and not alike
        if one.edge == "no bounds" and two.edge == "end" and type(ours) is type(theirs):
            doubtful = np.array_equal(one.stamps(one.slots), two.stamps(two.slots))  # a copy?
        if doubtful:
            mend = advice(
                python="use xr_embed.open_archive, or stamp the periods' starts in both with "
                ".assign_coords(time=ds.time_bnds[:, 0].values), or if the stamps are starts "
                "already with .assign_coords(time=da.time.values)",
                shell="give a file that holds them or, if the stamps are starts, "
                "run ncatted -a bounds,time,d,, FILE",
            )
            raise ValueError(
                f"the stamps of {name}, such as {one.row_stamps.describe(0)}, may start or end "
                f"their periods, and the time bounds that would tell cannot be found; {mend}"
            )


def _same_step(ours: Spacing | None, theirs: Spacing | None) -> bool:
    if isinstance(ours, Interval) and isinstance(theirs, Interval):  # inferred from rounded stamps
        return ours.length[1] == theirs.length[1] and abs(ours.size / theirs.size - 1) < _SAME_STAMP
    return str(ours) == str(theirs)


def _labels(axis: TimeAxis, slots: Ints) -> Array:
    """Monthly data pairs by month, whichever day or calendar stands for it."""
    if isinstance(axis.step, Months):
        months = axis.months(slots)
        return (months // 12 if axis.step.count == 12 else months).astype(str)
    return axis.stamps(slots)


@dataclass(frozen=True, eq=False)
class PairJob:
    """Runs `job` with the partner as `other`; its outputs gain an axis of targets after series."""

    job: BlockJob
    slots: Ints
    size: int  # of the grid
    prepare: Callable[[Floats], object]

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
        def read(first: Floats) -> object:
            positions = (first[:, None] + offsets).astype(np.int64).ravel()
            rows = partner[np.unravel_index(positions, partner.shape[:-1])]
            values = on_grid(rows, self.slots, self.size).reshape(len(first), -1, self.size)
            with np.errstate(divide="ignore", invalid="ignore"):  # as in the batch function
                return self.prepare(values)

        def function(x: Floats, first: Floats, **given: Floats) -> BatchResult:
            return self.job.function(x, other=common if shared else read(first), **given)

        common = read(np.zeros(1)) if shared else None
        searches = len(offsets) / (_SHARED_TARGETS_PER_SEARCH if shared else 1)
        return replace(
            self.job,
            function=function,
            keywords=[*self.job.keywords, "first"],
            shapes=[(len(offsets), *shape) for shape in self.job.shapes],
            weight=self.job.weight * max(searches, 1),
        )
