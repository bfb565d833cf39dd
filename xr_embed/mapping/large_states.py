"""The leading components of a lazy state that is too large for one task.

This is the fit of `kernels/base/components.py` from a random start. Dask takes each product with
the data block by block, reading the chunks afresh; the steps between are single small tasks.
"""

import math
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any

import dask.array
import numpy as np
import xarray as xr
from dask.delayed import delayed

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base import components
from xr_embed.kernels.base.blas import one_thread
from xr_embed.kernels.base.census import (
    Census,
    blank_census,
    centred,
    in_sequence,
    slabs,
    take_census,
)
from xr_embed.kernels.base.coverage import Coverage, cover
from xr_embed.kernels.base.extremes import without_extremes
from xr_embed.kernels.base.wild_values import without_wild_values
from xr_embed.mapping.blocks import Array
from xr_embed.mapping.rereading import read_after
from xr_embed.mapping.weighing import Weighing

_BLOCK_VALUES = 1 << 23  # smaller chunks are joined, since each block makes its own product
_JOINED_AT_ONCE = 2  # each partial result is as large as the patterns


def reduce_lazily(
    data: xr.Variable,
    weighing: Weighing,
    dims: Sequence[Hashable],
    count: int,
    known: int | None,
    screens: bool,
) -> tuple[xr.Variable, ...]:
    """Give the scores over `dims`, their rank and share, the variables used and the wild values.

    `data` has the samples last.
    """
    leading = data.ndim - len(dims) + 1
    others = data.dims[: leading - len(weighing.dims)]
    cells = data.shape[: len(others)]
    weights = weighing.weights
    if weights is not None:
        weights = weights.set_dims(dict(zip(data.dims[:leading], data.shape, strict=False)))
    states = []
    for cell in np.ndindex(cells):
        own = None if weights is None else weights.data[cell]
        states.append(
            _reduce(
                data.data[cell], len(weighing.dims), own, weighing.fields, count, known, screens
            )
        )
    return tuple(
        xr.Variable((*others, *own), dask.array.stack(parts).reshape(cells + parts[0].shape))
        for parts, own in zip(
            zip(*states, strict=True), (dims, (), (), weighing.dims, ()), strict=True
        )
    )


def _reduce(
    data: Any,
    state_axes: int,
    weights: Any,
    fields: Ints | None,
    count: int,
    known: int | None,
    screens: bool,
) -> Any:
    samples = data.shape[state_axes:]
    width = count + components.SPARE
    matrix, order = _as_matrix(data[..., :known], state_axes)
    if screens:
        ranges, valid = _tame_ranges(matrix)
        clean = partial(_screened, ranges=ranges)
        census = _survey(clean(read_after(matrix, valid)), order)
        wild = _later(_lost)(valid, census)
    else:
        clean = partial(dask.array.map_blocks, without_extremes, meta=matrix)
        census, wild = _survey(clean(matrix), order), _later(np.zeros)((), np.int64)
    mean = _means(census, order, matrix)
    coverage = _later(_cover)(census, count, weights, fields)
    best_covered = _later(Coverage.best_covered)(coverage)
    scores = _later(components.random_scores)(matrix.shape[1], width)
    for turn in range(components.ROUNDS):
        used = best_covered if turn < components.STARTING_ROUNDS else coverage
        axes = _later(components.time_axes)(used, scores)
        products = _product(matrix, clean, mean, axes, 1 + width, 1)
        basis = _later(_regress_variables)(used, count, axes, products, order)
        if known is not None and turn == components.ROUNDS - 1:  # the last scores are for all
            matrix, order = _as_matrix(data, state_axes)
            census = _survey(clean(read_after(matrix, _later(_done)(basis))), order)
            coverage = used = _later(Coverage.extended)(coverage, census)
            mean = _means(coverage.census, order, matrix)
        patterns = _later(_ordered_patterns)(basis, order)
        products = _product(matrix, clean, mean, patterns, width, 0)
        scores = _later(components.regress_times)(used, basis, products)

    result = _later(_result)(coverage, basis, scores, data.shape[:state_axes], samples)
    return (
        dask.array.from_delayed(result[0], (count, *samples), float),
        dask.array.from_delayed(result[1], (), np.int64),
        dask.array.from_delayed(result[2], (), float),
        dask.array.from_delayed(result[3], data.shape[:state_axes], bool),
        dask.array.from_delayed(wild, (), np.int64),
    )


def _later(function: Any) -> Any:
    return delayed(function, pure=True)


def _done(*_results: object) -> None:
    """Stands for large results in tasks that only wait for them."""


def _as_matrix(data: Any, state_axes: int) -> tuple[Any, Any]:
    """Flatten each block to (variable, sample), and give the variable that each row holds."""
    if data.ndim - state_axes > 1:
        data = data.rechunk({state_axes: 1})  # a run at a time keeps the samples in order
    block = math.prod(data.chunksize)
    data = data.rechunk({data.ndim - 1: _grouped(data.chunks[-1], _BLOCK_VALUES // block)})
    block = math.prod(data.chunksize)
    data = data.rechunk({0: _grouped(data.chunks[0], _BLOCK_VALUES // block)})

    shape = data.shape[:state_axes]
    numbers = np.arange(math.prod(shape)).reshape(shape)
    boxes = dask.array.core.slices_from_chunks(data.chunks[:state_axes])
    rows = [numbers[box].ravel() for box in boxes]
    lengths = data.chunks[-1] * math.prod(data.shape[state_axes:-1])
    name = f"state-matrix-{data.name}"
    keys = dask.core.flatten(data.__dask_keys__())
    graph: dict[Any, Any] = {
        (name, i, j): (np.reshape, key, (len(rows[i]), lengths[j]))
        for key, (i, j) in zip(keys, np.ndindex(len(rows), len(lengths)), strict=True)
    }
    layers = dask.highlevelgraph.HighLevelGraph.from_collections(name, graph, [data])
    chunks = tuple(map(len, rows)), lengths
    return dask.array.Array(layers, name, chunks, data.dtype), _later(np.concatenate)(rows)


def _grouped(chunks: Sequence[int], size: int) -> tuple[int, ...]:
    size = max(size, 1)
    return tuple(sum(chunks[start : start + size]) for start in range(0, len(chunks), size))


def _tame_ranges(matrix: Any) -> tuple[Any, Any]:
    """Each variable's least and greatest tame value, and the number of all valid values.

    No task sees a whole series. So each block is judged alone, and later against all their ranges.
    """
    chunks = matrix.chunks[0], (1,) * matrix.numblocks[1], (3,)
    found = matrix.map_blocks(_block_ranges, chunks=chunks, new_axis=2, meta=np.empty((0, 0, 0)))
    least, most = (-_greatest(-found[..., 0]), _greatest(found[..., 1]))
    [[ranges]] = dask.array.stack([least, most], axis=1).rechunk(-1).to_delayed(False)
    valid = found[..., 2].sum().to_delayed(False).item()
    return _by_block(ranges, matrix.chunks[0], 2), valid


def _greatest(values: Any) -> Any:
    return dask.array.reduction(values, _fmax, _fmax, axis=1, dtype=float)


def _fmax(values: Floats, axis: tuple[int, ...], keepdims: Any) -> Any:
    """Dask reads the signature, which older NumPy's method lacks."""
    return np.fmax.reduce(values, axis=axis, keepdims=keepdims)


def _block_ranges(block: Array) -> Floats:
    block, ranges = without_extremes(block), np.full((len(block), 2), np.nan)
    without_wild_values(block, ranges)
    return np.column_stack([ranges, np.count_nonzero(~np.isnan(block), axis=1)])[:, None]


def _screened(matrix: Any, ranges: Any) -> Any:
    return dask.array.map_blocks(_screened_block, matrix, ranges, meta=matrix, chunks=matrix.chunks)


def _screened_block(block: Array, ranges: Floats) -> Array:
    least, most = np.fmin.reduce(block, axis=1), np.fmax.reduce(block, axis=1)
    if ((least >= ranges[:, 0]) & (most <= ranges[:, 1]) | np.isnan(least)).all():
        return block
    return without_wild_values(without_extremes(block), ranges.copy())[0]


def _lost(valid: float, census: Census) -> Ints:
    return np.array(valid - census.valid.sum(), np.int64)


def _joined(periods: list[Any]) -> Any:
    while len(periods) > 1:
        starts = range(0, len(periods), _JOINED_AT_ONCE)
        periods = [_later(in_sequence)(periods[at : at + _JOINED_AT_ONCE]) for at in starts]
    return periods[0]


def _survey(matrix: Any, order: Any) -> Any:
    """The census of the whole state."""
    blocks = matrix.to_delayed(optimize_graph=False)
    parts = [_joined([_later(take_census)(block) for block in row]) for row in blocks]
    return _later(_stacked)(parts, order)


def _stacked(parts: Sequence[Census], order: Ints) -> Census:
    census = blank_census(len(order), parts[0].length)
    for whole, *pieces in zip(census[1:], *(part[1:] for part in parts), strict=True):
        whole[order] = np.concatenate(pieces)
    return census


def _cover(census: Census, count: int, weights: Floats | None, fields: Ints | None) -> Coverage:
    return cover(census, count, None if weights is None else weights.ravel(), fields)


def _means(census: Any, order: Any, matrix: Any) -> Any:
    return _by_block(_later(_ordered_mean)(census, order), matrix.chunks[0], 1)[:, 0]


def _ordered_mean(census: Census, order: Ints) -> Floats:
    return census.mean[order, None]


def _ordered_patterns(basis: components.Basis, order: Ints) -> Floats:
    patterns = basis.axes[order]
    patterns *= basis.factor[order, None]
    return patterns


def _regress_variables(
    coverage: Coverage, count: int, axes: Floats, products: Floats, order: Ints
) -> components.Basis:
    return components.regress_variables(coverage, count, axes, products[np.argsort(order)])


def _result(
    coverage: Coverage,
    basis: components.Basis,
    scores: Floats,
    state: tuple[int, ...],
    samples: tuple[int, ...],
) -> tuple[Array, ...]:
    leading = basis.leading(scores, coverage.usable).reshape(-1, *samples)
    return (
        leading,
        np.array(basis.rank, np.int64),
        np.array(basis.share),
        basis.factor.reshape(state) > 0,
    )


def _by_block(values: Any, chunks: tuple[int, ...], width: int) -> Any:
    return dask.array.from_delayed(values, (sum(chunks), width), float).rechunk((chunks, width))


def _product(
    matrix: Any, clean: Callable[[Any], Any], mean: Any, other: Any, width: int, axis: int
) -> Any:
    """Multiply the centred matrix by `other`, summing over its `axis`."""
    other = _by_block(other, matrix.chunks[axis], width)
    # A block that was read before its factors were ready would wait in memory, as would all.
    factors = (
        piece for each in (mean, other) for piece in each.to_delayed(optimize_graph=False).flat
    )
    matrix = clean(read_after(matrix, _later(_done)(*factors)))
    terms = dask.array.blockwise(
        _block_product,
        "vtk" if axis else "tvk",
        *(matrix, "vt", mean, "v", other, "tk" if axis else "vk"),
        adjust_chunks={"t" if axis else "v": 1},
        meta=np.empty((0, 0, 0)),
        axis=axis,
    )
    total = terms.sum(axis=1, split_every=_JOINED_AT_ONCE).rechunk(-1)
    return total.to_delayed(optimize_graph=False).item()


@one_thread()
def _block_product(block: Array, mean: Floats, other: Floats, axis: int) -> Floats:
    product = np.zeros((block.shape[1 - axis], other.shape[1]))
    for rows in slabs(*block.shape):
        departures = centred(block[rows], mean[rows])
        if axis:
            product[rows] = departures @ other
        else:
            product += departures.T @ other[rows]
    return product[:, None]
