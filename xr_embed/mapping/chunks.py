"""Dask chunks that hold whole series."""

import math
from collections.abc import Collection, Hashable, Sequence

import xarray as xr

from xr_embed.mapping.threads import worker_count

# In samples. A block is worth a task from the first size, and fits any worker up to the second.
_SMALL_BLOCK, _USUAL_BLOCK, _LARGE_BLOCK = 1 << 17, 1 << 22, 1 << 25
_BLOCKS_PER_CORE = 4
_MOST_PIECES = 50_000  # each block takes a piece, and so a task, from every chunk in time


def worth_a_task(weight: float) -> float:
    """The greater the work per sample, the smaller a block may be."""
    return _SMALL_BLOCK / weight


def whole_series(
    data: xr.Variable,
    arguments: Sequence[xr.Variable],
    core: Collection[Hashable],
    footprint: int,
    small: float,
) -> list[xr.Variable]:
    """Rechunk the data and its per-series arguments alike, with each `core` dimension whole.

    `footprint` is the number of values that one series takes up, going in or coming out. A block
    of fewer than `small` values is not worth a task.
    """
    if data.chunks is None:
        # Without a name Dask would hash the whole array.
        import dask.array

        data = data.copy(data=dask.array.from_array(data.data, chunks=-1, name=False))
    whole = [name for name in data.dims if name in core]
    length = max(math.prod(data.sizes[name] for name in whole), 1)
    samples = data.size * max(footprint / length, 1)
    target = min(max(samples / (_BLOCKS_PER_CORE * worker_count()), small), _USUAL_BLOCK)
    pieces = math.prod(len(data.chunksizes[name]) for name in whole)
    target = min(max(target, samples * pieces / _MOST_PIECES), _LARGE_BLOCK)
    limit = max(target / max(footprint, length), 1) * length

    blocks = data.data
    if data.size == 0:
        blocks = blocks.rechunk(-1)
    elif pieces > 1 or not small / 8 <= data.size / blocks.npartitions <= limit:
        chunks = tuple(-1 if each in core else "auto" for each in data.dims)
        blocks = blocks.rechunk(chunks, block_size_limit=int(limit * data.dtype.itemsize))
    data = data.copy(data=blocks.rechunk(blocks.chunksize))  # Zarr takes only even chunks
    sizes: dict[Hashable, int | tuple[int, ...]] = {**data.chunksizes, **dict.fromkeys(core, -1)}
    return [data, *(each.chunk({d: sizes.get(d, 1) for d in each.dims}) for each in arguments)]


def whole_pairs(
    data: xr.Variable,
    partner: xr.Variable,
    arguments: Sequence[xr.Variable],
    core: Collection[Hashable],
    footprint: int,
    small: float,
) -> list[xr.Variable]:
    """As `whole_series`. The partner's blocks are large, since each repeats the data's work."""
    [partner] = whole_series(partner, [], core, footprint, _USUAL_BLOCK)
    own = {name for each in (data, *arguments) for name in each.dims}
    targets = math.prod(max(sizes) for name, sizes in partner.chunksizes.items() if name not in own)
    data, *arguments = whole_series(data, arguments, core, footprint * max(targets, 1), small)
    sizes = {name: data.chunksizes.get(name, 1) for name in own & {*partner.dims} - {*core}}
    return [data, partner.chunk(sizes), *arguments]
