"""`open_archive`, and the Dask graph behind it."""

import atexit
import shutil
import tempfile
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import Any

import xarray as xr

from xr_embed.fronts.archives.boxes import Box, extent, grown
from xr_embed.fronts.archives.catalogue import Catalogue, read_catalogue
from xr_embed.fronts.archives.files import PathLike, digest, find_files
from xr_embed.fronts.archives.slabs import SLAB_BYTES, plan_slabs
from xr_embed.fronts.archives.source import Source
from xr_embed.fronts.archives.staging import Stage

STAGING_TASK = "stage-slab"
_BLOCK_SAMPLES = 3 << 20  # a little under what the analyses would cut again
_PIECE_SAMPLES = 1 << 14


def open_archive(
    paths: PathLike | Iterable[PathLike],
    var: Hashable | None = None,
    *,
    dim: Hashable | None = None,
    sel: Mapping[Any, object] | None = None,
    staging: PathLike | None = None,
) -> xr.DataArray:
    """Open netCDF files or Zarr stores as one lazy array, whose chunks hold whole series.

    The files may come in any order, and may differ in packing and time units. Where their own
    chunks cut the series short, the first computation copies the values, cell by cell, to a
    staging folder. Memory stays bounded, and each chunk on disk is read once.

    Parameters
    ----------
    paths : path, pattern, or several of them
        The parts of one record, each covering its own period.
    var : hashable, optional
        The variable, as "name" or "group/name". Not needed if only one runs along time.
    dim : hashable, optional
        The time dimension. Found by default.
    sel : mapping, optional
        For any dimension, or coordinate along one, a label, a list of labels or a slice. Only
        these are read and staged. A slice of longitudes runs eastward.
    staging : path, optional
        A folder in which the staged copy is kept for later calls, until you delete it. A
        cluster's workers must see it under the same path. By default the copy goes to a
        temporary folder, which is removed when Python exits.

    Returns
    -------
    DataArray
        Backed by Dask. The call itself reads only coordinates.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     x[:2000].to_netcdf(f"{folder}/early.nc")
    ...     x[2000:].to_netcdf(f"{folder}/late.nc")
    ...     float(xr_embed.open_archive(f"{folder}/*.nc").embed.delay())
    18.0
    """
    return lazy_array(read_catalogue(find_files(paths), var, dim, sel or {}), staging)


def lazy_array(catalogue: Catalogue, staging: PathLike | None) -> xr.DataArray:
    source, labels = catalogue.source, catalogue.labels
    slabs = plan_slabs(source)
    if all(extent(slab)[-1] == source.shape[-1] for slab in slabs):
        data = _direct(source, slabs)
    else:
        parent = _temporary_folder() if staging is None else Path(staging).expanduser().resolve()
        data = _staged(Stage.within(parent, source, slabs))
    values = xr.Variable(source.dims, data).isel(source.orders).transpose(*labels.dims)
    return labels.copy(deep=False, data=values.data)


def _direct(source: Source, slabs: Sequence[Box]) -> Any:
    name = f"source-{source.key}"
    return _array(f"read-slab-{source.key}", source, slabs, Source.read, name, {name: source})


def _staged(stage: Stage) -> Any:
    token, shape = digest(stage.folder), stage.source.shape
    plan, ready = f"stage-plan-{token}", f"stage-ready-{token}"
    writes: dict[Any, Any] = {
        (f"{STAGING_TASK}-{token}", number): (Stage.write, plan, number)
        for number in range(len(stage.slabs))
    }
    graph: dict[Any, Any] = {plan: stage, **writes, ready: (Stage.checked, plan, *writes)}
    # A read takes a piece from each slab, so that with many slabs it has to be a large one.
    samples = min(len(stage.slabs) * _PIECE_SAMPLES, SLAB_BYTES // stage.source.dtype.itemsize)
    sides = _whole_series(shape, max(samples, _BLOCK_SAMPLES))
    boxes = list(product(*map(_cut, shape, sides)))
    return _array(f"read-staged-{token}", stage.source, boxes, Stage.read, ready, graph)


def _array(
    name: str,
    source: Source,
    boxes: Sequence[Box],
    read: Callable[..., object],
    reader: str,
    graph: Mapping[Any, object],
) -> Any:
    """Read each of a grid of boxes with what the task `reader` gives, and cut it into blocks."""
    import dask.array

    axes = [sorted({(part.start, part.stop) for part in axis}) for axis in zip(*boxes, strict=True)]
    chunks = tuple(tuple(stop - start for start, stop in axis) for axis in axes)
    keys = product([name], *(range(len(axis)) for axis in axes))
    reads = {key: (partial(read, box=box), reader) for key, box in zip(keys, boxes, strict=True)}
    data = dask.array.Array({**graph, **reads}, name, chunks, source.dtype)
    sides = _whole_series(extent(boxes[0]), _BLOCK_SAMPLES)
    blocks = tuple(
        tuple(length for size in sizes for length in extent(_cut(size, side)))
        for sizes, side in zip(chunks, sides, strict=True)
    )
    return data.rechunk(blocks, method="tasks")


def _whole_series(shape: Sequence[int], samples: int) -> list[int]:
    return grown([*(1 for _ in shape[1:]), shape[-1]], shape, samples)


def _cut(size: int, side: int) -> tuple[slice, ...]:
    return tuple(slice(start, min(start + side, size)) for start in range(0, size or 1, side))


@cache
def _temporary_folder() -> Path:
    """It outlives every array, since results and a cluster's tasks may still need it."""
    folder = Path(tempfile.mkdtemp(prefix="xr-embed-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder
