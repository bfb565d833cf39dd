"""A function of labelled arrays, mapped over blocks of their cells: one task for each block."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import xarray as xr

from xr_embed.mapping.blocks import Array
from xr_embed.mapping.chunks import whole_series, worth_a_task
from xr_embed.mapping.coordinates import coords_within
from xr_embed.mapping.threads import as_task, threads_per_task
from xr_embed.mapping.windows.job import Layout

CellFunction = Callable[
    [Sequence[xr.DataArray], Mapping[Hashable, int]], Mapping[Hashable, xr.Variable]
]


class _Shell(NamedTuple):
    """An array without its values, and without the labels of its cells."""

    whole: tuple[Hashable, ...]  # the dimensions that each block has all of
    cells: tuple[Hashable, ...]
    coords: xr.Coordinates
    name: Hashable
    attrs: dict[Any, Any]
    encoding: dict[Any, Any]

    @classmethod
    def of(cls, array: xr.DataArray, cells: Sequence[Hashable]) -> "_Shell":
        whole = tuple(dim for dim in array.dims if dim not in cells)
        own = tuple(dim for dim in cells if dim in array.dims)
        return cls(whole, own, coords_within(array, whole), array.name, array.attrs, array.encoding)

    def filled(self, block: Array, cells: Sequence[Hashable]) -> xr.DataArray:
        """`apply_ufunc` gives a block an axis of length 1 for some of the cells that it lacks."""
        axes = cells[len(cells) - block.ndim + len(self.whole) :]
        values = block[(*(slice(None) if dim in self.cells else 0 for dim in axes), ...)]
        array = xr.DataArray(values, self.coords, (*self.cells, *self.whole), self.name, self.attrs)
        array.encoding = self.encoding
        return array


@dataclass(frozen=True, eq=False)
class _CellJob:
    function: CellFunction
    shells: Sequence[_Shell]
    cells: Sequence[Hashable]
    names: Sequence[Hashable]  # of the outputs
    threads: int | None  # of a Dask task

    def __call__(self, *blocks: Array) -> Array | tuple[Array, ...]:
        arrays = [
            shell.filled(block, self.cells)
            for shell, block in zip(self.shells, blocks, strict=True)
        ]
        sizes = {dim: size for array in arrays for dim, size in array.sizes.items()}
        with as_task(self.threads):
            found = self.function(arrays, {dim: sizes[dim] for dim in self.cells})
        results = tuple(found[name].data for name in self.names)
        return results if len(results) > 1 else results[0]


def map_cells(
    function: CellFunction,
    arrays: Sequence[xr.DataArray],
    cells: Sequence[Hashable],
    outputs: Mapping[Hashable, Layout],
    weight: float,
) -> dict[Hashable, xr.Variable]:
    """`cells` are in the order in which the arrays first have them. `weight` is as in `Record`."""
    shells = [_Shell.of(array, cells) for array in arrays]
    # Under names of their own, since two arrays may differ in the length of their time.
    variables = [
        xr.Variable([dim if dim in cells else f"__{at}_{dim}" for dim in array.dims], array.data)
        for at, array in enumerate(arrays)
    ]
    whole = [[dim for dim in each.dims if dim not in cells] for each in variables]
    if any(each.chunks is not None for each in variables):
        produced = sum(math.prod(layout.sizes.values()) for layout in outputs.values())
        variables = _in_blocks(variables, cells, produced, weight)
    results = xr.apply_ufunc(
        _CellJob(function, shells, cells, list(outputs), threads_per_task(variables)),
        *variables,
        input_core_dims=whole,
        output_core_dims=[list(layout.sizes) for layout in outputs.values()],
        dask="parallelized",
        output_dtypes=[layout.dtype for layout in outputs.values()],
        dask_gufunc_kwargs={
            "output_sizes": {d: n for each in outputs.values() for d, n in each.sizes.items()}
        },
        keep_attrs=False,
    )
    return dict(zip(outputs, results if len(outputs) > 1 else [results], strict=True))


def _in_blocks(
    variables: Sequence[xr.Variable], cells: Sequence[Hashable], produced: int, weight: float
) -> list[xr.Variable]:
    """The largest array sets the chunks. Cells that it lacks stay whole."""
    largest = max(variables, key=lambda each: each.size)
    sizes = {dim: size for each in variables for dim, size in each.sizes.items()}
    whole = [dim for dim in largest.dims if dim not in cells]
    crossed = math.prod(sizes[dim] for dim in cells if dim not in largest.dims)
    footprint = max(math.prod(sizes[dim] for dim in whole), produced * crossed)
    [blocks] = whole_series(largest, [], whole, footprint, worth_a_task(weight * max(crossed, 1)))
    chunks = dict(blocks.chunksizes)
    return [
        blocks if each is largest else each.chunk({dim: chunks.get(dim, -1) for dim in each.dims})
        for each in variables
    ]
