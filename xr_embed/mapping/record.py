"""An array seen as many series on one time axis, and the one `apply_ufunc` call over them."""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import xarray as xr

from xr_embed.kernels import Floats, Ints
from xr_embed.mapping import checks
from xr_embed.mapping.angles import without_wraps
from xr_embed.mapping.areas import with_marked_measure
from xr_embed.mapping.blocks import BatchFunction, BlockJob
from xr_embed.mapping.chunks import whole_pairs, whole_series, worth_a_task
from xr_embed.mapping.coordinates import unlabelled
from xr_embed.mapping.decoding import real_numbers
from xr_embed.mapping.metadata import (
    Output,
    count_coord,
    keep_grid_mapping,
    keep_units_metadata,
    parameter_attrs,
    write_zeros_too,
)
from xr_embed.mapping.pairing import paired
from xr_embed.mapping.partner import PairJob, Partner
from xr_embed.mapping.threads import threads_per_task
from xr_embed.mapping.time.axis import Span, Step, read_time_axis
from xr_embed.mapping.time.matching import match_rows
from xr_embed.mapping.time.sparse import unless_sparse
from xr_embed.mapping.time.window_axis import WINDOW, WindowStep
from xr_embed.mapping.wild import COUNT, KEEP, WILD, keeps_wild_values
from xr_embed.wording import advice

PerSeries: TypeAlias = int | xr.DataArray | None
Coords: TypeAlias = Mapping[Any, xr.Variable]

_VALUES = "__values__"
_TIME = "__time__"  # frees the input's name for time, which an output may want


class Record:
    """Checks the array and reads its time axis; `data` is the array, oldest first."""

    def __init__(
        self,
        da: xr.DataArray,
        dim: Hashable | None,
        step: Step | WindowStep,
        *,
        may_wrap: bool = False,
    ) -> None:
        da = with_marked_measure(real_numbers(da))
        axis = None
        if isinstance(step, WindowStep):
            axis, step = step.axis if WINDOW in da.dims else None, step.stated
        self.axis = read_time_axis(da, dim, step) if axis is None else axis
        self.dim = self.axis.dim
        # Whoever states the step of all rows says that what a series lacks of them is gaps.
        self.gaps_are_meant = step is not None and len(self.axis.slots) == da.sizes[self.dim]
        self.data = da.isel({self.dim: self.axis.rows})
        if not may_wrap:
            self.data = without_wraps(self.data, self.dim)
        self.units: str | None = da.attrs.get("units")
        self.inner: tuple[Hashable, ...] = ()  # dimensions of `data` that one series takes whole
        self.together: tuple[Hashable, ...] = ()  # the same, as the user knows them
        self.most_delays = checks.MAX_DIMENSION
        # Whether wild values become gaps. Windows are cut from a record that has lost its own.
        self.screens = not keeps_wild_values(da) and axis is None
        self.is_screened = False  # whether those of `data` have already

    def count(
        self, name: str, value: Span | xr.DataArray, least: int, most: int = checks.MAX_SAMPLES
    ) -> int:
        """Check a count of samples, or turn a duration into one."""
        return checks.whole(name, self.axis.count(name, value), least, most)

    def lag(self, name: str, value: Span | xr.DataArray | None, least: int) -> PerSeries:
        """Check a count or duration that may differ by series."""
        if value is None:
            return None
        if isinstance(value, xr.DataArray) and (value.ndim or value.dtype.kind != "m"):
            return self.per_series(name, value, least, checks.MAX_SAMPLES)
        return self.count(name, value, least)

    def dimension(self, name: str, value: int | xr.DataArray | None) -> PerSeries:
        """Check an embedding dimension that may differ by series."""
        if isinstance(value, xr.DataArray):
            return self.per_series(name, value, 1, self.most_delays)
        return None if value is None else checks.whole(name, value, 1, checks.MAX_DIMENSION)

    def second(self, name: str, other: xr.DataArray, step: Step) -> "Record":
        """Check an argument that has a time axis of its own."""
        try:
            second = Record(
                other, self.dim if self.dim in getattr(other, "dims", ()) else None, step
            )
        except (TypeError, ValueError) as error:
            raise type(error)(f"{name}: {error}") from error
        if second.dim != self.dim and second.dim in self.data.dims:
            raise ValueError(
                f"{name} lacks the time dimension {self.dim!r}; give an array along it"
            )
        return second

    def partner(
        self, other: xr.DataArray, step: Step, lag: int, prepare: Callable[[Floats], object]
    ) -> Partner:
        """Check a second array, and keep its rows that lie `lag` steps after a slot of this one."""
        second = self.second("other", other, step)
        slots, rows = match_rows(self.axis, second.axis, lag)
        data = self.aligned("other", second.picked(rows, _TIME))
        return Partner(data, slots if len(slots) else np.zeros(1, np.int64), prepare)

    def picked(self, rows: Ints, dim: Hashable) -> xr.DataArray:
        """Some rows, with NaN for -1, along `dim` and with no coordinate there."""
        data = unlabelled(self.data, self.dim).rename({self.dim: dim})
        if len(rows) and rows[0] >= 0 and (np.diff(rows) == 1).all():  # then no copy is needed
            return data.isel({dim: slice(rows[0], rows[-1] + 1)})
        data, is_present = data.isel({dim: rows.clip(0)}), rows >= 0
        return data if is_present.all() else data.where(xr.Variable([dim], is_present))

    def lag_coords(
        self, lags: Ints, dim: str = "lag", name: str = "lag"
    ) -> dict[Hashable, xr.Variable]:
        """Label offsets in samples, and as durations where the step is fixed."""
        coords: dict[Hashable, xr.Variable] = {name: count_coord(dim, lags, f"{name} in samples")}
        if (durations := self.axis.lag_time(lags)) is not None:
            coords[f"{name}_time"] = xr.Variable(dim, durations, {"long_name": name})
        return coords

    def map(
        self,
        function: BatchFunction,
        outputs: Mapping[str, Output],
        *,
        coords: Coords | None = None,
        per_series: Mapping[str, PerSeries] | None = None,
        partner: Partner | None = None,
        beside: Mapping[str, xr.DataArray] | None = None,
        parameters: Mapping[str, object] | None = None,
        weight: float = 1,
        bridges_weekends: bool = False,
        screens_itself: bool = False,
    ) -> xr.Dataset:
        """Call `function(x, **per_series)` on batches of series, and label what it returns.

        `x` is a batch on the even grid, over (row, *inner, time). Each per-series argument arrives
        as one float per row, NaN where a series has none; one that is None is not passed.
        `function` returns one array per output, in order or by name, and must be picklable: a
        module-level function, or a `partial` of one.

        An output whose first dimension is `self.dim` is returned on the grid and cut back to the
        input's rows; `coords` sizes and labels all new dimensions. `weight` is the work or
        memory per sample as a multiple of a neighbour search's, and makes batches smaller.
        A function that `bridges_weekends` also gets the series that have values on weekdays only.

        Wild values arrive as gaps, and the result counts them in `wild_values`. A function that
        `screens_itself` gets them, and returns its own count under that name.

        A `partner` arrives as `other`, and each output then has an axis of targets after the rows.
        An array in `beside` has this record's rows of time last, and before that a dimension of
        its own; it arrives under its name, over (row, that dimension, time).
        """
        coords, per_series, beside = coords or {}, per_series or {}, beside or {}
        outputs = {**outputs, **COUNT}
        screens = self.screens and not screens_itself
        given = {name: value for name, value in per_series.items() if value is not None}
        labelled = [each for each in given.values() if isinstance(each, xr.DataArray)]
        labelled += [partner.data] if partner else []
        timed = [  # an output's own dimension may merely share the name of time
            out.dims.count(self.dim) > (self.dim in coords) for out in outputs.values()
        ]
        self.check_names([*outputs, *coords], labelled, keep_time=any(timed))

        sizes = {dim: self.data.sizes[dim] for dim in (*self.inner, self.dim)}
        sizes |= {dim: size for each in coords.values() for dim, size in each.sizes.items()}
        shapes = [tuple(sizes[dim] for dim in out.dims) for out in outputs.values()]
        dtypes = [out.dtype for out in outputs.values()]
        # Each input, with the dimensions that one series takes whole.
        inputs = [(_time_renamed(self.data, self.dim), [*self.inner, _TIME])]
        inputs += [(_time_renamed(partner.data, _TIME), [_TIME])] if partner else []
        inputs += [(_time_renamed(a, self.dim), [a.dims[-2], _TIME]) for a in beside.values()]
        inputs += [(xr.DataArray(value).variable, []) for value in given.values()]
        arrays, core_dims = [each for each, _ in inputs], [dims for _, dims in inputs]
        if is_lazy := any(each.chunks is not None for each in arrays):
            samples = self.axis.size * math.prod(sizes[dim] for dim in self.inner)
            footprint = max(samples, sum(map(math.prod, shapes[:-1])))  # less the count
            core, small = {dim for dims in core_dims for dim in dims}, worth_a_task(weight)
            if partner:
                arrays = whole_pairs(arrays[0], arrays[1], arrays[2:], core, footprint, small)
            else:
                arrays = whole_series(arrays[0], arrays[1:], core, footprint, small)

        if "status" in outputs and not self.gaps_are_meant:
            weekend = None if bridges_weekends else self.axis.weekend()
            has_weekends = weekend is not None and weekend.any()
            function = partial(
                unless_sparse,
                function,
                weekend if has_weekends else None,
                screens_itself and self.screens,
            )
        job = BlockJob(
            function,
            keywords=list(given),
            names=list(outputs),
            shapes=shapes,
            dtypes=dtypes,
            timed=timed,
            slots=self.axis.slots if len(self.axis.slots) < self.axis.size else None,
            weight=weight,
            threads=threads_per_task(arrays) if is_lazy else None,
            inner=len(self.inner),
            beside=list(beside),
            screened=[*([] if self.is_screened else [""]), *beside] if screens else [],
        )
        length = max(self.axis.size, 1)
        own_sizes = {dim: sizes[dim] for out in outputs.values() for dim in out.dims}
        results = xr.apply_ufunc(
            PairJob(job, partner.slots, length, partner.prepare, screens) if partner else job,
            *arrays,
            input_core_dims=core_dims,
            exclude_dims={_TIME},
            output_core_dims=[out.dims for out in outputs.values()],
            dask="parallelized",
            output_dtypes=dtypes,
            dask_gufunc_kwargs={"output_sizes": own_sizes},
            keep_attrs=False,
        )

        variables = dict(zip(outputs, results if len(outputs) > 1 else [results], strict=True))
        return self.label(
            variables, outputs, coords, {**per_series, **(parameters or {})}, labelled
        )

    def without_wild_values(self) -> xr.DataArray:
        """`data` as floats, with gaps in their place."""
        output = Output("", (self.dim,), dtype=np.result_type(self.data.dtype, np.float32))
        values = self.map(_unchanged, {_VALUES: output}).variables[_VALUES]
        return self.data.copy(data=values.transpose(*self.data.dims).data)

    def count_wild_values(self) -> xr.DataArray:
        return self.map(_nothing, {})[WILD]

    def label(
        self,
        variables: Mapping[str, xr.Variable],
        outputs: Mapping[str, Output],
        coords: Coords,
        parameters: Mapping[str, object],
        arguments: Iterable[xr.DataArray] = (),
        rows: slice = slice(None),
    ) -> xr.Dataset:
        """Give bare results their attributes and coordinates; `rows` are those that they kept."""
        attrs: dict[str, Any] = {**parameter_attrs(parameters), **self.axis.attrs}
        if (input_name := self.data.attrs.get("long_name", self.data.name)) is not None:
            attrs["input_name"] = str(input_name)
        if keeps_wild_values(self.data):
            attrs[KEEP] = 1
        for name, variable in variables.items():
            variable.attrs = {**attrs, **outputs[name].all_attrs()}
            keep_grid_mapping(self.data, variable)
            keep_units_metadata(self.data, variable)
        for variable in (*variables.values(), *coords.values()):
            write_zeros_too(variable)
        keep_time = self.dim not in coords and any(self.dim in v.dims for v in variables.values())
        own = self.data if rows == slice(None) else self.data.isel({self.dim: rows})
        gone = {*self.inner} - {dim for each in variables.values() for dim in each.dims}
        gone |= set() if keep_time else {self.dim}
        labels = _labels(own.coords, lambda each: gone.isdisjoint(each.dims))
        for argument in arguments:
            new = _labels(argument.coords, lambda each: each.ndim > 0)
            # One cell against the field that it came from has its place as a scalar coordinate.
            ousted = {*new, *argument.dims}
            labels = new | {n: v for n, v in labels.items() if v[0].ndim or n not in ousted}
        labels |= _labels(xr.Coordinates(coords), lambda _: True)
        # Built in one go, because each step through xarray's own methods aligns everything anew.
        indexes = {name: index for name, (_, index) in labels.items() if index is not None}
        chunked = {
            name: each if name in indexes else fit_chunks(each, variables)
            for name, (each, _) in labels.items()
        }
        return xr.Dataset(variables, xr.Coordinates(chunked, indexes), attrs)

    def check_length(self, measure: str, most: int) -> None:
        if self.axis.size > most:
            raise ValueError(
                f"the record spans {self.axis.size:,} samples, and the limit for {measure} is "
                f"{most:,}; select a part, or take a coarser step"
            )

    def check_names(
        self, names: Iterable[Hashable], arguments: Iterable[xr.DataArray] = (), *, keep_time: bool
    ) -> None:
        """Refuse to overwrite a dimension or coordinate that survives into the result."""
        coords = self.data.coords
        taken = {name for name in coords if keep_time or self.dim not in coords[name].dims}
        taken |= {dim for dim in self.data.dims if keep_time or dim != self.dim}
        taken |= {dim for argument in arguments for dim in argument.dims}
        for name in names:
            if name in taken:
                mend = advice(
                    python=f"use .rename({{{name!r}: 'input_{name}'}}) first",
                    shell="rename it in the file first, as with ncrename",
                )
                raise ValueError(
                    f"the input already has {name!r}, and the result needs that name; {mend}"
                )

    def aligned(self, name: str, value: xr.DataArray, apart: Hashable = None) -> xr.DataArray:
        """Return an argument with its series in the order of the data's, or refuse it.

        Along time, and the dimension `apart`, it may differ.
        """
        value = paired(self.data, value, name, skip=[self.dim, apart])
        try:
            xr.align(self.data, value, join="exact", copy=False, exclude=[self.dim, apart])
        except ValueError as error:
            raise ValueError(
                f"{name} has other labels or sizes than the data; select the same series in both"
            ) from error
        return value

    def per_series(
        self, name: str, value: xr.DataArray, least: int, most: int, *, whole: bool = True
    ) -> xr.DataArray:
        """Check one number for each series."""
        if value.dtype.kind not in "iuf":
            wanted = "counts of samples" if whole else "numbers"
            raise TypeError(f"{name} has dtype {value.dtype}; per series, give {wanted}")
        if varying := [dim for dim in value.dims if dim in (self.dim, *self.together)]:
            raise ValueError(
                f"{name} varies along {varying[0]!r}; give one value per series or state"
            )
        value = self.aligned(name, value)
        numbers = value.variable.astype(float)
        usable = (numbers >= least) & (numbers <= most)
        if whole:
            usable &= numbers.round() == numbers
        if (
            value.chunks is None
            and (odd := numbers.values[(~usable & numbers.notnull()).values]).size
        ):
            wanted = "whole numbers" if whole else "numbers"
            raise ValueError(
                f"{name} holds {odd[0]:g}; give {wanted} from {least} to {most:,}, or NaN"
            )
        # Lazy values cannot be checked here, so an odd one leaves its series without a result.
        return value.copy(deep=False, data=xr.DataArray(numbers).where(usable).data)


def _unchanged(x: Floats) -> Floats:
    return x


def _nothing(_x: Floats) -> tuple[()]:
    return ()


def _labels(
    coords: xr.Coordinates, keep: Callable[[xr.Variable], bool]
) -> dict[Hashable, tuple[xr.Variable, xr.Index | None]]:
    indexes = coords.xindexes
    return {
        name: (each, indexes.get(name)) for name, each in coords.variables.items() if keep(each)
    }


def fit_chunks(label: xr.Variable, results: Mapping[Any, xr.Variable]) -> xr.Variable:
    """Give a lazy coordinate the result's chunks; those of its own store would stop `to_zarr`."""
    if label.chunks is None:
        return label
    chunks = {dim: sizes for each in results.values() for dim, sizes in each.chunksizes.items()}
    label = label.chunk({dim: chunks.get(dim, -1) for dim in label.dims})
    label.encoding = {k: v for k, v in label.encoding.items() if k not in ("chunks", "shards")}
    return label


def _time_renamed(da: xr.DataArray, dim: Hashable) -> xr.Variable:
    dims = [_TIME if each == dim else each for each in da.dims]
    if da.sizes[dim]:
        return xr.Variable(dims, da.data)
    # Neither Dask nor the kernels take series without samples.
    blank = np.full([1 if each == dim else da.sizes[each] for each in da.dims], np.nan)
    return xr.Variable(dims, blank).chunk() if da.chunks else xr.Variable(dims, blank)
