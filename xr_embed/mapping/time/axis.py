"""An array's time axis: its rows in order, each with a slot on an evenly spaced grid."""

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from numbers import Real
from typing import Any, Literal, TypeAlias, cast

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from xr_embed.kernels import Bools, Ints
from xr_embed.mapping.checks import plain
from xr_embed.mapping.time.ages import COUNTED_BACK, as_ages, holds_ages, in_time_order
from xr_embed.mapping.time.bounds import bounds_name, holds_instants, period_start, stamped_at_end
from xr_embed.mapping.time.calendars import NO_DATE, Calendar, NumpyCalendar, is_weekend
from xr_embed.mapping.time.dimension import find_time_dim, time_coordinate
from xr_embed.mapping.time.durations import DAY, NANOSECONDS, parse_duration
from xr_embed.mapping.time.numbered import Numbered, numbered
from xr_embed.mapping.time.row_order import rows_in_order, rows_with_data
from xr_embed.mapping.time.spacings import (
    Composites,
    Duration,
    Interval,
    Months,
    Spacing,
    TradingDays,
)
from xr_embed.mapping.time.stamps import Stamps, read_stamps
from xr_embed.mapping.time.steps import infer_spacing, place, stated_spacing

Step: TypeAlias = str | float | timedelta | np.timedelta64 | None
Span: TypeAlias = int | str | timedelta | np.timedelta64

_ZONES_END = 2_932_000 * DAY  # late in the 9990s; Python's dates, which zones need, end with 9999
_NEARLY_A_YEAR, _NEARLY_A_DAY = 11.5, 0.75  # in months and days; longer steps show no cycle
_UNDER_A_STEP = 0.7
_SLOTS_FOR_OFFSET = 1_000
_AS_TEXT = {"dtype": "U35"}  # holds nanoseconds and an offset


@dataclass(frozen=True, eq=False)
class TimeAxis:
    dim: Hashable
    rows: slice | Ints  # da.isel({dim: rows}) is oldest first, and has no row without a stamp
    slots: Ints  # of those rows on the grid: strictly increasing, from 0
    step: Spacing | None  # None where the rows are taken as they stand
    row_stamps: Stamps  # positions, where there is no coordinate to read
    label_step: Spacing  # what made-up stamps advance by
    # For stamps that lie between two months, what their bounds say of them:
    edge: Literal["start", "end", "unseen bounds", "no bounds"] | None = None
    # For a step of several months, one in which a period starts by the bounds; January is 0.
    period_start: int | None = None

    @property
    def size(self) -> int:
        """The length of the grid, absent samples included."""
        return int(self.slots[-1]) + 1 if len(self.slots) else 0

    @property
    def calendar(self) -> Calendar | None:
        """None unless the stamps are dates."""
        return self.row_stamps.calendar

    @property
    def attrs(self) -> dict[str, str | int | float]:
        return {
            "time_step": str(self.step or "1 sample"),
            "absent_samples": self.size - len(self.slots),
        }

    def count(self, name: str, value: Span | xr.DataArray) -> int:
        """Return a count of samples as it is, and a duration as a count."""
        value = plain(value)
        if isinstance(value, str | timedelta | np.timedelta64):
            return self._count_duration(name, value)
        if isinstance(value, bool) or not isinstance(value, Real):
            raise TypeError(f"{name}={value!r} must be a count of samples or a duration like '6h'")
        if value % 1 != 0:
            raise ValueError(f"{name}={value!r} must be a whole number of samples")
        return int(cast(float, value))

    def lag_time(self, lags: Ints) -> NDArray[np.timedelta64] | None:
        """Return lags as durations, if the step is a fixed one."""
        if not isinstance(self.step, Duration):
            return None
        step = self.step.nanoseconds
        # Nanoseconds, which every reader of netCDF gives back, reach 292 years only.
        unit = "ns" if step * max(int(np.abs(lags).max(initial=0)), 1) < 2**63 else "s"
        return (np.asarray(lags, np.int64) * (step // NANOSECONDS[unit])).astype(f"m8[{unit}]")

    def step_length(self) -> tuple[float, str] | None:
        """Return the step in a natural unit for rates, such as (6.0, "hour")."""
        return self.step.length if self.step else None

    def cycles(self) -> tuple[str, ...]:
        """Which of the "daily" and the "annual" cycle the stamps resolve."""
        if self.size < 2:
            return ()
        if calendar := self.calendar:
            days, has_clock = self.label_step.width(self.row_stamps) / calendar.day, True
        elif (numbers := self._numbered) and not numbers.lacks_calendar:
            days, calendar = numbers.days, numbers.calendar
            has_clock = not numbers.unit.is_of_calendar  # a decimal year does not tell the hour
        else:
            return ()
        is_daily = has_clock and days <= _NEARLY_A_DAY
        is_annual = days <= _NEARLY_A_YEAR * calendar.days_per_year / 12
        return ("daily",) * is_daily + ("annual",) * is_annual

    def lacks_calendar(self) -> bool:
        """Whether numbers span a year, but do not tell how long that is."""
        numbers = self._numbered
        return bool(numbers and numbers.lacks_calendar and numbers.days * self.size >= 360)

    def is_dated(self) -> bool:
        """Whether the stamps tell the date, as decimal years do, or only the time that passed."""
        return bool(self.calendar or (self._numbered and self._numbered.origin is not None))

    def dated(self) -> "TimeAxis":
        """An axis that has `cycles`, with the dates that any numbers stand for."""
        if self._numbered is None:
            return self
        stamps, step = self._numbered.dates(self.slots)
        return replace(self, step=step, row_stamps=stamps, label_step=step)

    def filled(self) -> "TimeAxis":
        """The same grid with a row at every slot, oldest first."""
        slots = np.arange(self.size)
        stamps = replace(self.row_stamps, values=self._values(slots))
        return replace(self, rows=slice(None), slots=slots, row_stamps=stamps)

    def stamps(self, slots: Ints) -> NDArray[Any]:
        """Label any slots, absent and future ones included, in a type that netCDF can hold.

        Periods, and dates written as strings or integers, become datetime64; so do dates with a
        time zone, in UTC.
        """
        # A hindcast asks for each slot once per lead, and cftime dates are slow to make.
        distinct, where = np.unique(slots, return_inverse=True)
        ends = self.edge == "end"  # `row_stamps` start the periods, and the input's end them
        return self.row_stamps.labels(self._values(distinct + ends))[where].reshape(np.shape(slots))

    def coordinate(self, dims: tuple[Hashable, ...], slots: Ints, long_name: str) -> xr.Variable:
        """Label slots by a variable that aligns with the input, and that can be saved."""
        if self.row_stamps.are_ages:
            long_name = f"{long_name}, {COUNTED_BACK}"
        attrs = {"long_name": long_name, **self.row_stamps.attrs}
        if (zone := self.row_stamps.zone) is None:
            return xr.Variable(dims, self.stamps(slots), attrs)
        # xarray cannot save its type for zoned dates, nor give it two dimensions; objects do both.
        distinct, where = np.unique(slots, return_inverse=True)
        dates = pd.DatetimeIndex(self.stamps(distinct), tz="UTC").tz_convert(zone)
        objects = dates.to_numpy(object)[where].reshape(slots.shape)
        return xr.Variable(dims, objects, attrs, _AS_TEXT)

    def weekend(self) -> Bools | None:
        """Mark the slots on Saturdays and Sundays, if the axis runs through them day by day."""
        calendar, step = self.row_stamps.calendar, self.step
        if not isinstance(calendar, NumpyCalendar) or not isinstance(step, Duration):
            return None
        return is_weekend(self.clock() // calendar.day) if step.nanoseconds <= DAY else None

    def slot_at(self, name: str, label: object) -> int:
        """Return the slot of the first stamp at or after a label."""
        stamps = self.row_stamps
        if not len(stamps):
            raise ValueError(f"{name}={label!r} is outside the record, which is empty")
        label = plain(label)
        value, end = stamps.span(name, label)
        width = self.label_step.width(stamps)
        if self.edge == "end" and value == end:  # an instant, such as one of the input's stamps
            stamps = replace(stamps, values=self._values(self.slots + 1))
        if stamps.values.dtype.kind == "f":  # 0.3 is to find 0.1 + 0.2, and float32 years
            value -= min(1e-7 * abs(value), 0.1 * width)
        if (exact := stamps.values == value).any():  # rows as they stand may be in any order
            return int(self.slots[exact.argmax()])
        reached, first = stamps.values >= value, stamps.values[0].item()
        # "1981" is in a record that starts in March 1981.
        if not reached.any() or (value <= first - width and end < first):
            raise ValueError(
                f"{name}={label!r} is outside the record; give a label from {stamps.extent()}"
            )
        return int(self.slots[reached.argmax()])

    def months(self, slots: Ints) -> Ints:
        """For a step of months, the month of each slot, counted from January 1970."""
        assert isinstance(self.step, Months)
        first_month, _, _ = self.step.style(self.row_stamps, self.slots)
        return first_month + slots * self.step.count

    def season(self, clock: Ints | None = None) -> Ints | None:
        """Number each slot's place in the annual cycle: its month, or its day of the year.

        A leap day counts as 28 February. Steps of several days share the year out in groups of
        their own length. A `clock` stands in for that of the slots.
        """
        calendar, step = self.row_stamps.calendar, self.label_step
        if "annual" not in self.cycles():
            return None
        if calendar is None:
            return self.dated().season()
        if isinstance(step, Months) and self.step and clock is None:
            return self.months(np.arange(self.size)) % 12
        days = (self.clock() if clock is None else clock) // calendar.day
        if isinstance(step, Months):
            return calendar.month_of(days) % 12
        if isinstance(step, Composites):
            return np.minimum(step.in_year(days) // (step.nanoseconds // DAY), step.per_year - 1)
        year, width = int(calendar.days_per_year), step.width(self.row_stamps)
        return calendar.day_of_year(days) * (year // max(round(width / calendar.day), 1)) // year

    def time_of_day(self, clock: Ints | None = None) -> Ints | None:
        """Number each slot's place in the daily cycle, if the step is shorter than a day."""
        calendar, width = self.row_stamps.calendar, self.label_step.width(self.row_stamps)
        if "daily" not in self.cycles():
            return None
        if calendar is None:
            return self.dated().time_of_day()
        phase = (self.clock() if clock is None else clock) % calendar.day / width
        # Centre the groups on the stamps, so that jitter moves none into the next group.
        offset = np.angle(np.exp(2j * np.pi * phase[:_SLOTS_FOR_OFFSET]).sum()) / (2 * np.pi)
        groups: Ints = np.rint(phase - offset).astype(np.int64) % round(calendar.day / width)
        return groups

    def clock(self, slots: Ints | None = None) -> Ints:
        """Return the local time of some or all slots of a dated axis, in its calendar's ticks."""
        assert self.row_stamps.calendar
        slots = np.arange(self.size) if slots is None else slots
        return self.row_stamps.calendar.to_clock(self._values(slots))

    @property
    def _numbered(self) -> Numbered | None:
        if self.calendar or self.step is None or len(self.slots) < 2:
            return None
        return numbered(self.row_stamps, self.size - 1)

    def _count_duration(self, name: str, value: str | timedelta | np.timedelta64) -> int:
        nanoseconds = parse_duration(name, value)
        if not isinstance(self.step, Duration):
            raise ValueError(
                f"{name}={value!r} is a duration, but the step of {self.dim!r} "
                f"({self.attrs['time_step']}) is not a fixed one; give a count of samples"
            )
        count, rest = divmod(nanoseconds, self.step.nanoseconds)
        if rest:
            raise ValueError(
                f"{name}={value!r} is not a whole multiple of the step, {self.step}; "
                "give one that is, or a count of samples"
            )
        return count

    def _values(self, slots: Ints) -> NDArray[Any]:
        stamps = self.row_stamps
        if not len(stamps):
            return np.full(len(slots), NO_DATE) if stamps.unit else slots
        rows = np.maximum(np.searchsorted(self.slots, slots, side="right") - 1, 0)
        steps = slots - self.slots[rows]
        values = stamps.values[rows]
        absent = steps != 0
        if absent.any():
            start, ahead = values[absent], steps[absent]
            # Integers wrap round without a sign. Nights and weekends lengthen steps, so look twice.
            width = float(self.label_step.width(stamps))
            end = min(2**63, _ZONES_END // stamps.tick) if stamps.zone else 2**63
            if stamps.unit and (start + ahead * width).max() >= end:
                raise self._overflow(ahead)
            made_up = self.label_step.advance(stamps, self.slots, rows[absent], ahead)
            if stamps.unit and np.any((made_up < start - width) & (ahead > 0)):
                raise self._overflow(ahead)
            values = values.astype(made_up.dtype)
            values[absent] = made_up
        return values

    def _overflow(self, steps: Ints) -> ValueError:
        return ValueError(
            f"stamps {steps.max():,} steps ahead overflow the type of {self.dim!r}; "
            "give a shorter lead, or stamps in seconds and without a zone"
        )


def read_time_axis(da: xr.DataArray, dim: Hashable | None, step: Step) -> TimeAxis:
    """Find the time dimension, its order, its step and its gaps.

    Lazy data is computed only to find the rows of a stated step that is longer than the axis' own.
    """
    dim, step = find_time_dim(da, dim), plain(step)
    positions = np.arange(da.sizes[dim])
    bare = TimeAxis(dim, slice(None), positions, None, Stamps(dim, positions), Interval(1))
    if isinstance(step, str) and step == "index":
        return _with_labels(bare, da)
    coordinate = time_coordinate(da, dim)
    if coordinate is None:
        return bare if step is None else replace(bare, step=stated_spacing(step, None))
    stamps = in_time_order(read_stamps(coordinate), coordinate)
    rows = rows_in_order(da, stamps)
    stamps = stamps.take(rows)
    if step is None and len(stamps) < 2:
        return TimeAxis(dim, rows, positions[: len(stamps)], None, stamps, infer_spacing(stamps))
    spacing = infer_spacing(stamps) if step is None else stated_spacing(step, stamps)
    if step is not None and _is_longer(spacing, stamps):
        kept = np.flatnonzero(rows_with_data(da, dim)[rows])
        rows, stamps = positions[rows][kept], stamps.take(kept)
        spacing = stated_spacing(step, stamps)
    if step is not None and isinstance(spacing, TradingDays):
        days = stamps.days()
        weekend = is_weekend(days)
        # A Sunday alone is a market's working day, and must not be lost.
        if len(np.unique(days[weekend] % 7)) == 2:
            rows, stamps = positions[rows][~weekend], stamps.take(np.flatnonzero(~weekend))
    axis = TimeAxis(dim, rows, place(stamps, spacing), spacing, stamps, spacing)
    return axis if holds_instants(da) else _within_bounds(axis, coordinate)


def _is_longer(spacing: Spacing, stamps: Stamps) -> bool:
    """Whether a stated step spans several rows, so that it can fit only those that hold data."""
    return len(stamps) > 1 and bool(np.median(spacing.steps_between(stamps)) < _UNDER_A_STEP)


def _within_bounds(axis: TimeAxis, coordinate: xr.DataArray) -> TimeAxis:
    """Move stamps that end their months to the start, if the file's bounds say that they do."""
    stamps, step = axis.row_stamps, axis.step
    if not isinstance(step, Months) or not len(stamps):
        return axis
    if step.count > 1:
        axis = replace(axis, period_start=period_start(coordinate, step.count))
    first_month, anchor, offset = step.style(stamps, axis.slots)
    if anchor or offset:
        return axis
    if not bounds_name(coordinate):
        return replace(axis, edge="no bounds")
    at_end = stamped_at_end(coordinate, first_month, step.count)
    if not at_end:
        return replace(axis, edge="unseen bounds" if at_end is None else "start")
    starts = step.advance(stamps, axis.slots, np.arange(len(stamps)), np.full(len(stamps), -1))
    return replace(axis, edge="end", row_stamps=replace(stamps, values=starts))


def _with_labels(axis: TimeAxis, da: xr.DataArray) -> TimeAxis:
    """Keep the labels of rows that are taken as they stand, if they are dates or numbers."""
    with suppress(ValueError):
        coordinate = time_coordinate(da, axis.dim)
        if coordinate is None or (stamps := read_stamps(coordinate)).missing().any():
            return axis
        if len(stamps) and holds_ages(coordinate) and stamps.values[0] > stamps.values[-1]:
            stamps = as_ages(stamps)
        distinct = replace(stamps, values=np.unique(stamps.values))
        return replace(axis, row_stamps=stamps, label_step=infer_spacing(distinct))
    return axis
