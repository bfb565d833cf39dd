"""A method's call on windows: checked, planned and labelled without computing anything.

The method is first tried on no windows at all. That checks its arguments, gives the layout and the
labels of its result, and shows what it reads of the calendar.
"""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from typing import Any, cast

import numpy as np
import xarray as xr

from xr_embed.kernels.base.extremes import without_extremes
from xr_embed.mapping.coordinates import coords_within
from xr_embed.mapping.pairing import reordered
from xr_embed.mapping.record import Coords, Record, fit_chunks
from xr_embed.mapping.time.axis import Step, TimeAxis
from xr_embed.mapping.time.window_axis import WINDOW, WatchedAxis
from xr_embed.mapping.weighing import state_dims
from xr_embed.mapping.wild import COUNT, WILD, counted_in_attrs
from xr_embed.mapping.windows.cells import CellFunction, map_cells
from xr_embed.mapping.windows.inputs import find_inputs
from xr_embed.mapping.windows.job import Call, Layout, Result, WindowJob, as_dataset
from xr_embed.mapping.windows.layout import Windows, alike
from xr_embed.wording import advice

MAX_VALUES = 250_000_000  # in one piece: 2 GB as float64

_OF_A_VARIABLE = ("long_name", "units", "grid_mapping")
_NONE = np.zeros(0, np.int64)


class WindowedMethod:
    """`template` is the method's result for no windows."""

    def __init__(
        self,
        record: Record,
        step: Step,
        windows: Windows,
        method: Callable[..., Result],
        keywords: Mapping[str, Any],
    ) -> None:
        self.record, self.windows, self._labels = record, windows, windows.labels(record)
        state = keywords.get("state")
        self.state = () if state is None else state_dims(record.data, record.dim, state)
        inputs, self._arrays = zip(*find_inputs(record, step, keywords, self._labels), strict=True)
        arrays = {each.keyword for each in inputs}
        plain = {name: value for name, value in keywords.items() if name not in arrays}
        self._call = Call(method, plain, inputs, step)

        self._watched = WatchedAxis(windows.axis(windows.starts[-1], windows.length))
        result = self._call.on(self._arrays, cast(TimeAxis, self._watched), _NONE, _NONE)
        self.array_name = result.name if isinstance(result, xr.DataArray) else None
        self.template = as_dataset(result).assign_attrs(result.attrs)
        if record.dim in {*self.template.dims, *self.template.variables}:
            raise ValueError(
                f"the result of {method.__name__} has {record.dim!r} of its own, and the windows "
                "need that name; choose a method that reduces time, or rename the dimension"
            )
        own = dict.fromkeys(dim for array in self._arrays for dim in array.dims)
        self.cells = [
            dim
            for dim in own
            if dim not in (WINDOW, *self.state)
            and all(dim in each.dims for each in self.template.data_vars.values())
        ]
        self.is_lazy = any(array.chunks is not None for array in self._arrays)

        # One that reads dates may report them, or refuse an early window, as for a `start=`.
        reads = self._watched.read_dates
        self._first = self._tried(windows.starts[0], windows.length) if reads else self.template
        self._moving_attrs = {
            name
            for name, value in self._first.attrs.items()
            if reads and not np.array_equal(self.template.attrs[name], value)
        }

    @property
    def attrs(self) -> dict[Any, Any]:
        """The method's own that hold for all windows, and those that describe the windows."""
        own = {n: value for n, value in self.template.attrs.items() if n not in self._moving_attrs}
        if self.array_name is not None:
            own = {n: value for n, value in own.items() if n not in _OF_A_VARIABLE}
        windows = {"window": self.windows.length, "stride": self.windows.stride}
        return {**own, **self.record.axis.attrs, **windows}

    def layout(self, name: Hashable) -> Layout:
        variable = self.template.variables[name]
        sizes = {dim: size for dim, size in variable.sizes.items() if dim not in self.cells}
        del sizes[WINDOW]
        return Layout({WINDOW: len(self.windows), **sizes}, variable.dtype)

    def job(self, names: list[Hashable]) -> WindowJob:
        """What gives these variables of the result."""
        windows, outputs = self.windows, {name: self.layout(name) for name in names}
        self._check_size(outputs, 1, "each series")
        firsts, lengths = windows.extents(self.record.axis.slots)
        # A slice of the record lacks the absent rows at a window's ends, and so must the window.
        # But if that would change the result's labels, as of a default max_lag, they stay as gaps.
        for length in np.unique(lengths[lengths < windows.length]):
            chosen = lengths == length
            if not self._fits(firsts[chosen][0], length):
                firsts[chosen], lengths[chosen] = windows.starts[chosen], windows.length
        if self._watched.read_dates:
            groups = list(np.arange(len(windows))[:, None])
        else:
            groups = alike(firsts, lengths, self._watched.answers(windows.grid))
        return WindowJob(self._call, windows, firsts, lengths, groups, outputs)

    def map(
        self, function: CellFunction, outputs: Mapping[Hashable, Layout], repeats: int = 1
    ) -> dict[Hashable, xr.Variable]:
        """Map a function that goes through the windows so many times over blocks of the cells.

        It gets the series without their wild values, and a count of those joins its results.
        """
        data = self._arrays[0]
        if self.is_lazy:
            _check_state(math.prod(size for d, size in data.sizes.items() if d not in self.cells))
        else:
            count = math.prod(self.template.sizes[dim] for dim in self.cells)
            self._check_size(outputs, count, "data in memory")
        # A block has no labels by which the method could pair the arrays' series.
        arrays = [
            reordered(data, array, each.keyword, skip=set(array.dims) - set(self.cells))
            for each, array in zip(self._call.inputs[1:], self._arrays[1:], strict=True)
        ]
        overlap = len(self.windows) * self.windows.length / self.record.axis.size
        series = [self.record.screens and each.rows is not None for each in self._call.inputs]
        # The count may have dimensions beyond the cells, as a forecast has those of its state.
        own = dict(self.layout(WILD).sizes) if WILD in self.template else {}
        own.pop(WINDOW, None)
        found = map_cells(
            partial(_screened, function, series, self.record.dim, own),
            [data, *arrays],
            self.cells,
            {**outputs, WILD: Layout(own, np.int32)},
            repeats * overlap,
        )
        found[WILD].attrs = self.attrs | COUNT[WILD].all_attrs()
        return found

    def run(self) -> Result:
        """The method's result, with the windows along the time dimension."""
        template, dim = self.template, self.record.dim
        by_window = (name for name, each in template.variables.items() if WINDOW in each.dims)
        job = self.job([name for name in by_window if name != WILD])
        found = self.map(job, job.outputs)
        wild = found.pop(WILD)
        attrs, variables = self.attrs | {"window_dim": str(dim)}, {}
        for name, values in found.items():
            like = template.variables[name]
            dims = [each for each in like.dims if each != WINDOW]
            data = values.transpose(WINDOW, *dims).data
            own = {n: value for n, value in like.attrs.items() if n not in template.attrs}
            own |= {n: like.attrs[n] for n in _OF_A_VARIABLE if n in like.attrs}
            variables[name] = xr.Variable((dim, *dims), data, attrs | own, like.encoding)
        result = self.labelled(variables, attrs, self._labels | self._moving_coords(job))
        result = result.set_coords([name for name in variables if name in template.coords])
        result = result.assign({WILD: wild})
        result = result if WILD in template else counted_in_attrs(result)
        return result if self.array_name is None else result[self.array_name]

    def labelled(
        self, variables: Mapping[Hashable, xr.Variable], attrs: Mapping[Hashable, Any], more: Coords
    ) -> xr.Dataset:
        """With the coordinates that all windows share, and some `more`."""
        dims = {dim for each in variables.values() for dim in each.dims}
        result = xr.Dataset(variables, coords_within(self.template, dims), attrs)
        result = result.assign_coords(more)
        if not self.is_lazy:
            return result
        # A lazy coordinate takes the result's chunks, or it would stop `to_zarr`.
        lazy = {name: each.variable for name, each in result.coords.items() if each.chunks}
        return result.assign_coords({n: fit_chunks(each, variables) for n, each in lazy.items()})

    def _tried(self, first: int, length: int) -> xr.Dataset:
        axis = self.windows.axis(first, length)
        return as_dataset(self._call.on(self._arrays, axis, _NONE, _NONE))

    def _fits(self, first: int, length: int) -> bool:
        try:
            return self._has_same_labels(self._tried(first, length))
        except ValueError:  # the arguments suit a whole window, but not so short a one
            return False

    def _has_same_labels(self, result: xr.Dataset) -> bool:
        ours, theirs = self.template.indexes, result.indexes
        return result.sizes == self.template.sizes and all(
            index.equals(theirs[name]) for name, index in ours.items()
        )

    def _moving_coords(self, job: WindowJob) -> dict[Hashable, xr.Variable]:
        """Those that differ between the windows, such as the valid times of forecasts."""
        given = {name for array in self._arrays for name in array.coords}
        names = [
            name
            for name, each in self.template.coords.variables.items()
            if name not in given
            and WINDOW not in each.dims
            and not each.equals(self._first.variables[name])
        ]
        if not names:
            return {}
        tried = [self._tried(*each) for each in zip(job.firsts, job.lengths, strict=True)]
        dim = str(self.record.dim)
        return {
            name: xr.Variable.concat([each.variables[name] for each in tried], dim)
            for name in names
        }

    def _check_size(self, outputs: Mapping[Hashable, Layout], count: int, whose: str) -> None:
        values = count * sum(math.prod(each.sizes.values()) for each in outputs.values())
        if values > MAX_VALUES:
            lazily = advice(python=", or chunk the data with Dask" if count > 1 else "", shell="")
            raise ValueError(
                f"{len(self.windows):,} windows give {values:,} values, and the limit for {whose} "
                f"is {MAX_VALUES:,}; give a longer stride={lazily}"
            )


def _screened(
    function: CellFunction,
    are_series: Sequence[bool],
    dim: Hashable,
    own: Mapping[Hashable, int],
    arrays: Sequence[xr.DataArray],
    cells: Mapping[Hashable, int],
) -> dict[Hashable, xr.Variable]:
    """Judge whole series, since in a calm window a real extreme would pass for wild."""
    from xr_embed.kernels.base.wild_values import without_wild_values

    tame, sizes = list(arrays), {**cells, **own}
    total = xr.Variable(tuple(sizes), np.zeros(tuple(sizes.values()), np.int32))
    for at in np.flatnonzero(are_series).tolist():
        series = arrays[at].transpose(..., dim)
        values, counts = without_wild_values(
            without_extremes(series.values.reshape(-1, series.sizes[dim]))
        )
        if counts.any():
            tame[at] = series.copy(data=values.reshape(series.shape))
            count = xr.Variable(series.dims[:-1], counts.reshape(series.shape[:-1]))
            total += count.sum([each for each in count.dims if each not in sizes])
    return {**function(tame, cells), WILD: total}


def _check_state(values: int) -> None:
    if values > MAX_VALUES:
        raise ValueError(
            f"one series or state holds {values:,} values, and its windows are cut from one piece "
            f"of at most {MAX_VALUES:,}; select a part of it, or a coarser grid"
        )
