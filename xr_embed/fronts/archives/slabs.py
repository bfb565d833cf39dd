"""Cutting an archive into slabs: boxes that fit in memory and share no chunk on disk."""

import math
from collections.abc import Iterable
from itertools import product

import numpy as np

from xr_embed.fronts.archives.boxes import Box, grown, runs
from xr_embed.fronts.archives.source import Source
from xr_embed.kernels import Ints

SLAB_BYTES = 1 << 26
_SLABS_PER_READ = 1 / 64  # less than this is not worth opening a file for


def plan_slabs(source: Source) -> list[Box]:
    """Make the slabs as long in time as can be. If each spans the record, nothing is staged."""
    budget = SLAB_BYTES // source.dtype.itemsize
    if math.prod(source.shape) <= budget:
        return [tuple(slice(0, size) for size in source.shape)]
    _, tiling = np.unique([chunks[:-1] for chunks in source.chunks], axis=0, return_inverse=True)
    periods = runs(tiling.ravel()[source.file_of])
    return [slab for period in periods for slab in _cut(source, period, budget)]


def _cut(source: Source, period: slice, budget: int) -> Iterable[Box]:
    """Cut a period in which all files have the same chunks in space."""
    files, rows = source.file_of[period], source.picks[-1][period]
    *cells, _ = source.shape
    chunks = source.chunks
    *tile, _ = chunks[files[0]]
    depths = np.array([each[-1] for each in chunks])[files]
    longest_file = int(np.bincount(files).max())
    read = grown([*tile, int(depths.max())], [*cells, longest_file], budget * _SLABS_PER_READ)
    sides = grown(read, [*cells, len(rows)], budget)

    chunk_of = [picks // size for picks, size in zip(source.picks, tile, strict=False)]
    chunk_of.append(files * (rows.max() + 1) + rows // depths)
    *space, time = map(_stretches, chunk_of, sides)
    time = [slice(period.start + part.start, period.start + part.stop) for part in time]
    return product(*space, time)


def _stretches(chunk_of: Ints, width: int) -> list[slice]:
    """Join neighbouring chunks for as long as they fit the width."""
    parts: list[slice] = []
    for chunk in runs(chunk_of):
        if parts and chunk.stop - parts[-1].start <= width:
            chunk = slice(parts.pop().start, chunk.stop)
        parts.append(chunk)
    return parts
