"""Further arrays on a record's time axis: predictors beside it, and other runs before it."""

import copy
import math
from collections.abc import Hashable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
import xarray as xr

from xr_embed.kernels import Ints
from xr_embed.mapping.leads import check_runs
from xr_embed.mapping.record import Record
from xr_embed.mapping.time.axis import Step, TimeAxis
from xr_embed.mapping.time.matching import match_rows
from xr_embed.mapping.wild import KEEP

Predictors: TypeAlias = xr.DataArray | xr.Dataset | Sequence[xr.DataArray]

VARIABLE = "__variable__"  # a dimension that no user's array has


def with_data(record: Record, data: xr.DataArray) -> Record:
    """Other values on the same rows of time."""
    twin = copy.copy(record)
    twin.data = data
    return twin


def predictor_arrays(
    record: Record,
    predictors: Predictors,
    step: Step,
    start: int | None,
    keyword: str = "predictors",
    apart: Hashable = None,
) -> list[xr.DataArray]:
    """Each predictor on the record's rows, with NaN at the stamps that it lacks.

    All must cover `start`, the slot of a first forecast. None pairs along the dimension `apart`.
    """
    arrays = listed_arrays(record, predictors, keyword)
    return [_on_rows(record, each, step, start, keyword, apart) for each in arrays]


def listed_arrays(record: Record, predictors: Predictors, keyword: str) -> list[xr.DataArray]:
    if isinstance(predictors, xr.Dataset):
        numeric = [each for each in predictors.data_vars.values() if each.dtype.kind in "biuf"]
        is_along = record.dim in predictors.dims
        arrays = [each for each in numeric if (record.dim in each.dims if is_along else each.ndim)]
    else:
        arrays = list(predictors) if isinstance(predictors, Sequence) else [predictors]
    if not arrays:
        raise ValueError(f"{keyword} holds no numbers along time; give some, or leave it out")
    return arrays


def as_variables(
    arrays: Sequence[xr.DataArray], time: Hashable, paired: set[Hashable]
) -> xr.DataArray:
    """Over (..., variable, time). Each position along dimensions not `paired` is a variable."""
    joined = [[dim for dim in each.dims if dim != time and dim not in paired] for each in arrays]
    parts = [flattened(a.variable, dims, time) for a, dims in zip(arrays, joined, strict=True)]
    return side_by_side(parts, time)


def flattened(values: xr.Variable, dims: Sequence[Hashable], time: Hashable) -> xr.Variable:
    """Over (..., `VARIABLE`, time), with the positions along `dims` in C order."""
    values = values.to_base_variable().transpose(..., *dims, time)
    kept = values.ndim - len(dims) - 1
    shape = (*values.shape[:kept], math.prod(values.shape[kept:-1]), values.shape[-1])
    return xr.Variable((*values.dims[:kept], VARIABLE, time), values.data.reshape(shape))


def side_by_side(parts: Sequence[xr.Variable], time: Hashable) -> xr.DataArray:
    """Join `flattened` arrays along `VARIABLE`. Their other dimensions broadcast."""
    sizes = {dim: size for each in parts for dim, size in each.sizes.items()}
    parts = [each.set_dims(sizes | {VARIABLE: each.sizes[VARIABLE]}) for each in parts]
    return xr.DataArray(xr.Variable.concat(parts, VARIABLE)).transpose(..., VARIABLE, time)


def rows_by_slot(size: int, slots: Ints, rows: Ints | None = None) -> Ints:
    """The row at each slot of a grid, or -1. By default the rows count from 0."""
    by_slot = np.full(size, -1)
    by_slot[slots] = np.arange(len(slots)) if rows is None else rows
    return by_slot


def shared_rows(record: Record, second: Record, name: str) -> tuple[Ints, Ints]:
    """The slots of `record` whose stamps `second` has too, and its rows at them."""
    slots, rows = match_rows(record.axis, second.axis, 0, name)
    if not len(slots):
        raise ValueError(f"{name} shares no stamp with the data; give both the same period")
    return slots, rows


def _on_rows(
    record: Record, array: object, step: Step, start: int | None, keyword: str, apart: Hashable
) -> xr.DataArray:
    if not isinstance(array, xr.DataArray):
        raise TypeError(
            f"{keyword} holds a {type(array).__name__}; give a DataArray, a Dataset or a list "
            "of DataArrays"
        )
    name = keyword if array.name is None else f"{keyword.removesuffix('s')} {array.name!r}"
    second = record.second(name, array, step)
    slots, rows = shared_rows(record, second, name)
    if start is not None and not slots[0] <= start <= slots[-1]:
        stamps, row = second.axis.row_stamps, np.searchsorted(record.axis.slots, start, "right")
        origin = record.axis.row_stamps.describe(int(row) - 1)
        raise ValueError(
            f"{name} runs from {stamps.describe(0)} to {stamps.describe(-1)}, and the first "
            f"forecast is issued at {origin}; cut the data to that period, or start within it"
        )
    by_slot = rows_by_slot(record.axis.size, slots, rows)
    return record.aligned(name, second.picked(by_slot[record.axis.slots], record.dim), apart)


class Prefixed(NamedTuple):
    """A record with runs laid end to end before it, each followed by a gap."""

    record: Record
    runs: int
    axis: TimeAxis  # of one run
    stride: int  # from the beginning of one run to that of the next


def prefixed(record: Record, library: xr.DataArray, step: Step, lead: int) -> Prefixed:
    """Dimensions that only `library` has count runs. No vector or lead can bridge a gap."""
    check_runs(library, record.data, record.dim)
    second = record.second("library", library, step)
    if not second.data.size or not record.axis.size:
        raise ValueError("library or the data is empty; give samples in both")
    ours, theirs = record.axis.step, second.axis.step
    if ours and theirs and str(ours) != str(theirs):
        raise ValueError(
            f"library has a step of {theirs} and the data one of {ours}; "
            "resample one of them, or state step="
        )
    stride = second.axis.size + max(second.axis.size, lead)
    runs = record.aligned("library", _on_grid(second, stride, record.dim))
    own = _on_grid(record, record.axis.size, record.dim)
    extra = [dim for dim in runs.dims if dim not in own.dims]
    parts = [
        runs.variable.isel(dict(zip(extra, run, strict=True))).set_dims(
            {**own.sizes, record.dim: stride}
        )
        for run in np.ndindex(*(runs.sizes[dim] for dim in extra))
    ]
    joined = xr.Variable.concat([*parts, own.variable], record.dim)
    data = xr.DataArray(joined.astype(float), own.coords, name=own.name)
    data.attrs = {
        name: own.attrs[name] for name in ("units", "grid_mapping", KEEP) if name in own.attrs
    }
    whole = Record(data, record.dim, "index")
    whole.gaps_are_meant = record.gaps_are_meant
    return Prefixed(whole, len(parts), second.axis, stride)


def _on_grid(record: Record, size: int, dim: Hashable) -> xr.DataArray:
    return record.picked(rows_by_slot(size, record.axis.slots), dim)
