"""The arrays of a call on windows: the data, and those among its arguments."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
from numpy.lib.stride_tricks import sliding_window_view

from xr_embed.kernels import Ints
from xr_embed.mapping.blocks import Array
from xr_embed.mapping.companions import listed_arrays, rows_by_slot, shared_rows
from xr_embed.mapping.coordinates import unlabelled
from xr_embed.mapping.record import Record
from xr_embed.mapping.time.axis import Step, TimeAxis
from xr_embed.mapping.time.window_axis import WINDOW

DATA = "da"
# An argument along time is another series, which is cut into the same windows, except these.
_SETTINGS = ("tau", "d", "theiler", "theta", "k", "radius")  # which then hold one for each window
_WHOLE = ("library", "weights")
_SERIES = ("other", "given", "predictors")  # whose time dimension may have another name
_LISTS = ("given", "predictors")


@dataclass(frozen=True, eq=False)
class Input:
    """How an array is passed to the method."""

    keyword: str
    rows: Ints | None = None  # for a series, its row at each slot of the record; -1 for none

    def cut(self, array: xr.DataArray, axis: TimeAxis, numbers: Ints, firsts: Ints) -> xr.DataArray:
        """For the windows with these `numbers`, which begin at `firsts` and have this `axis`."""
        if self.rows is None:
            return array.isel({WINDOW: numbers}, missing_dims="ignore")
        series = array.variable.transpose(..., axis.dim)
        if len(numbers):
            values = _windows(series.data, self.rows, firsts, axis.size)
        else:  # lazy data too has nothing to compute
            values = np.empty((*series.shape[:-1], 0, axis.size), array.dtype)
        windows = xr.Variable((*series.dims[:-1], WINDOW, axis.dim), values, array.attrs)
        cut = xr.DataArray(windows, array.coords, name=array.name)
        cut.encoding = array.encoding
        return cut


def _windows(series: Array, rows: Ints, firsts: Ints, length: int) -> Array:
    """Over (..., window, time). Evenly spaced windows of unbroken rows are a view, and no copy."""
    strides, span = np.diff(firsts), rows[firsts[0] : firsts[-1] + length]
    stride = strides[0] if len(strides) else 1
    if stride and (strides == stride).all() and span[0] >= 0 and (np.diff(span) == 1).all():
        views = sliding_window_view(series[..., span[0] : span[-1] + 1], length, axis=-1)
        return views[..., ::stride, :]
    wanted = rows[firsts[:, None] + np.arange(length)]
    return np.where(wanted < 0, np.nan, series[..., wanted])


def with_arrays(
    keywords: Mapping[str, Any], inputs: Sequence[Input], arrays: Sequence[xr.DataArray]
) -> dict[str, Any]:
    """The keywords of a call, with each array in its place."""
    complete = dict(keywords)
    for each, array in zip(inputs, arrays, strict=True):
        if each.keyword in _LISTS:
            complete[each.keyword] = [*complete.get(each.keyword, []), array]
        else:
            complete[each.keyword] = array
    return complete


def find_inputs(
    record: Record, step: Step, keywords: Mapping[str, Any], labels: Mapping[Hashable, xr.Variable]
) -> Iterator[tuple[Input, xr.DataArray]]:
    """The data first. Series lose their coordinates along time; `labels` are the windows'."""
    axis, dim = record.axis, record.dim
    yield Input(DATA, rows_by_slot(axis.size, axis.slots)), unlabelled(record.data, dim)
    for keyword, value in keywords.items():
        is_listed = keyword in _LISTS and value is not None
        for array in listed_arrays(record, value, keyword) if is_listed else [value]:
            if not isinstance(array, xr.DataArray) or (not array.ndim and array.chunks is None):
                continue
            if keyword in _SETTINGS and dim in array.dims:
                yield Input(keyword), _by_window(keyword, array, dim, labels)
            elif keyword in _SERIES or (dim in array.dims and keyword not in _WHOLE):
                second = record.second(keyword, array, step)
                rows = rows_by_slot(axis.size, *shared_rows(record, second, keyword))
                series = unlabelled(second.data, second.dim).rename({second.dim: dim})
                yield Input(keyword, rows), series
            else:
                yield Input(keyword), array


def _by_window(
    keyword: str, array: xr.DataArray, dim: Hashable, labels: Mapping[Hashable, xr.Variable]
) -> xr.DataArray:
    if not all(
        name in array.coords and array[name].variable.equals(labels[name]) for name in labels
    ):
        raise ValueError(
            f"{keyword} varies along {dim!r}, but not by these windows; give one value for each "
            "series, or a result of the same windows"
        )
    return unlabelled(array, dim).rename({dim: WINDOW})
