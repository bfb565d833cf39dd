"""Where the windows lie on a record's even grid."""

import hashlib
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

import numpy as np
import xarray as xr

from xr_embed.kernels import Ints
from xr_embed.mapping import checks
from xr_embed.mapping.record import Record
from xr_embed.mapping.time.axis import Span, TimeAxis
from xr_embed.mapping.time.calendars import NumpyCalendar
from xr_embed.mapping.time.dimension import time_coordinate
from xr_embed.mapping.time.durations import calendar_span, parse_duration
from xr_embed.mapping.time.spacings import Months, TradingDays
from xr_embed.wording import counted

_STRIDES_PER_WINDOW = 10


@dataclass(frozen=True, eq=False)
class Windows:
    grid: TimeAxis  # the record's, with a row for every slot
    length: int
    stride: int
    starts: Ints  # each window's first slot
    has_stamps: bool  # or else each window counts its positions from 0, as a slice would

    @classmethod
    def of(cls, record: Record, window: Span, stride: Span | None) -> "Windows":
        """Check the arguments. The last window ends with the record."""
        axis = record.axis
        length = _samples(record, "window", window, 2)
        if length > axis.size:
            raise ValueError(
                f"window={checks.plain(window)!r} takes {length:,} samples, and the record has "
                f"{counted(axis.size, 'sample')}; give a shorter window"
            )
        usual = max(length // _STRIDES_PER_WINDOW, 1)
        stride = usual if stride is None else _samples(record, "stride", stride, 1)
        last = axis.size - length
        is_counted = np.array_equal(axis.row_stamps.values, axis.slots)
        has_stamps = record.dim in record.data.coords or not is_counted
        starts = np.arange(last % stride, last + 1, stride)
        return cls(axis.filled(), length, stride, starts, has_stamps)

    def __len__(self) -> int:
        return len(self.starts)

    def axis(self, first: int, length: int) -> TimeAxis:
        """That of some slots, as if they were the whole record."""
        first = first if self.has_stamps else 0
        stamps = self.grid.row_stamps.take(slice(first, first + length))
        return replace(self.grid, slots=np.arange(length), row_stamps=stamps)

    def labels(self, record: Record) -> dict[Hashable, xr.Variable]:
        """Each window's last stamp: the input's own, if it has them all and they can be saved."""
        axis, dim, ends = record.axis, record.dim, self.starts + self.length - 1
        rows, coords = np.searchsorted(axis.slots, ends), record.data.coords.variables
        has_all = np.array_equal(axis.slots[rows], ends)
        own = {name: each[rows] for name, each in coords.items() if each.dims == (dim,) and has_all}
        found = time_coordinate(record.data, dim) if axis.calendar else None
        name = dim if found is None else found.name
        # Periods, zones and Python's dates are objects, of which xarray saves only cftime's.
        is_object = name in own and own[name].dtype.kind == "O"
        is_zoned = axis.row_stamps.zone is not None
        if name not in own or is_zoned or (is_object and isinstance(axis.calendar, NumpyCalendar)):
            own[name] = axis.coordinate((dim,), ends, "end of the window")
        return own

    def extents(self, slots: Ints) -> tuple[Ints, Ints]:
        """The first slot and the length of each window without the absent rows at its ends.

        `slots` are those that have a row. A window that has under two stays whole.
        """
        first, stop = np.searchsorted(slots, [self.starts, self.starts + self.length])
        has_rows = stop - first > 1
        firsts = np.where(has_rows, slots[first], self.starts)
        return firsts, np.where(has_rows, slots[stop - 1] + 1 - firsts, self.length)


def alike(firsts: Ints, lengths: Ints, by_slot: Sequence[Ints]) -> list[Ints]:
    """Group the windows that have the same length, and the same values in each of `by_slot`."""
    groups: dict[tuple[int, bytes], list[int]] = {}
    for number, (first, length) in enumerate(zip(firsts.tolist(), lengths.tolist(), strict=True)):
        digest = hashlib.sha256()
        for values in by_slot:
            digest.update(values[first : first + length].tobytes())
        groups.setdefault((length, digest.digest()), []).append(number)
    return [np.array(numbers) for numbers in groups.values()]


def _samples(record: Record, name: str, value: Span, least: int) -> int:
    """Unlike a lag, a window is often told in years, or in months or trading days."""
    step, given = record.axis.step, checks.plain(value)
    unit, count = calendar_span(given) or ("", 0)
    if isinstance(step, Months) and unit == "month" and count % step.count == 0:
        value = count // step.count
    elif isinstance(step, TradingDays) and unit == "trading day":
        value = count
    elif (mean := _mean_samples(record.axis, name, given)) is not None:
        value = round(mean)
        if value < least:
            raise ValueError(
                f"{name}={given!r} is under {counted(least, 'step')} of {step}; give a longer one"
            )
    return record.count(name, value, least)


def _mean_samples(axis: TimeAxis, name: str, span: Span) -> float | None:
    """For a span whose samples vary in number: months of days, or days of trading days."""
    if axis.calendar is None or isinstance(axis.step, Months | None) or axis.size < 2:
        return None
    stamps, (unit, count) = axis.row_stamps, calendar_span(span) or ("", 0)
    if unit == "month":
        ticks = count * axis.calendar.month
    elif isinstance(axis.step, TradingDays) and isinstance(span, str | timedelta | np.timedelta64):
        ticks = parse_duration(name, span) / stamps.tick
    else:
        return None
    return ticks * (axis.size - 1) / (int(stamps.values[-1]) - int(stamps.values[0]))
