"""The kinds of sampling step: fixed, calendar months, trading days and bars of a session."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.mapping.time.calendars import Calendar, is_weekend
from xr_embed.mapping.time.durations import DAY, UNITS
from xr_embed.mapping.time.stamps import AS_THEY_STAND, Stamps
from xr_embed.mapping.time.units import time_unit
from xr_embed.wording import counted

# A leap day lengthens the year's last composite, or that of its date, or adds one on 31 December.
Leap: TypeAlias = Literal["last", "dated", "added"]

CALENDAR_PERIODS = (1, 3, 12)  # in months
_LONGEST_HOLIDAY = 4  # absent trading days in a row
_TOLERANCE = 0.25  # of a step
_DAYS_FOR_HOURS = 10  # the latest, which give a session's hours; half days are few among them
_WEEKS_FOR_DAYS = (3, 8)  # the fewest that tell a closed weekday from a holiday, and the most used
_COUNTABLE = {"year", "month", "week", *(word for _, word in UNITS.values())}  # take a plural


def misfits(steps: Floats) -> Bools:
    """Mark the differences, measured in steps, that are not near a positive whole number."""
    odd: Bools = np.abs(steps - np.maximum(np.rint(steps), 1)) > _TOLERANCE
    return odd


class Spacing(ABC):
    @property
    @abstractmethod
    def length(self) -> tuple[float, str]:
        """The step in its natural unit."""

    def __str__(self) -> str:
        return counted(*self.length)

    @abstractmethod
    def width(self, stamps: Stamps) -> float:
        """Return the usual difference between the values of consecutive stamps."""

    def steps_between(self, stamps: Stamps) -> Floats:
        return stamps.differences() / self.width(stamps)

    @abstractmethod
    def advance(self, stamps: Stamps, slots: Ints, rows: Ints, steps: Ints) -> NDArray[Any]:
        """Return the values that lie `steps` after the stamps in `rows`."""


@dataclass(frozen=True)
class Interval(Spacing):
    """A step along plain numbers."""

    size: float
    units: str = ""

    @property
    def length(self) -> tuple[float, str]:
        unit = time_unit(self.units).name
        singular = unit.lower().removesuffix("s")
        return self.size, singular if singular in _COUNTABLE else unit

    def __str__(self) -> str:
        size, unit = self.length
        return f"{size:g} {unit}{'s' * (size != 1 and unit in _COUNTABLE)}".strip()

    def width(self, stamps: Stamps) -> float:
        return self.size

    def advance(self, stamps: Stamps, slots: Ints, rows: Ints, steps: Ints) -> NDArray[Any]:
        size = self.size if self.size % 1 else int(self.size)  # integer labels stay integers
        later: NDArray[Any] = stamps.values[rows] + steps * size
        return later


@dataclass(frozen=True)
class Duration(Spacing):
    nanoseconds: int

    @property
    def length(self) -> tuple[float, str]:
        return self.nanoseconds / self._unit, UNITS[self._unit][1]

    @property
    def _unit(self) -> int:
        """The largest that divides it."""
        return next(unit for unit in UNITS if self.nanoseconds % unit == 0)

    def __str__(self) -> str:
        code = UNITS[self._unit][0]
        return f"{self.nanoseconds // self._unit}{'min' if code == 'm' else code}"

    def width(self, stamps: Stamps) -> float:
        return self.nanoseconds / stamps.tick

    def advance(self, stamps: Stamps, slots: Ints, rows: Ints, steps: Ints) -> NDArray[Any]:
        values, calendar = stamps.values[rows], stamps.calendar
        ticks = steps * (self.nanoseconds // stamps.tick)
        if calendar and self.nanoseconds % DAY == 0:  # local noon stays noon in summer
            return calendar.from_clock(calendar.to_clock(values) + ticks)
        later: Ints = values + ticks
        return later


@dataclass(frozen=True)
class Composites(Duration):
    """Several days, counted afresh each year, as satellite composites are."""

    calendar: Calendar
    first_day: int  # of the year, from 0
    leap: Leap

    def __str__(self) -> str:
        return f"{super().__str__()} ({self.per_year} a year)"

    @property
    def per_year(self) -> int:
        return len(range(self.first_day, int(self.calendar.days_per_year), self.nanoseconds // DAY))

    def in_year(self, days: Ints) -> Ints:
        if self.leap == "dated":
            return self.calendar.day_of_year(days)
        return days - self.calendar.first_day(self.calendar.month_of(days) // 12 * 12)

    def starts(self, days: Ints, beyond: int = 0) -> Ints:
        """List the first days of all composites in the years of `days`, and `beyond` steps more."""
        years, more = self.calendar.month_of(days) // 12, beyond // self.per_year + 1
        new_years = self.calendar.first_day(
            12 * np.arange(years.min() - more, years.max() + more + 2)
        )
        offsets = self.first_day + np.arange(self.per_year + 1) * (self.nanoseconds // DAY)
        starts: Ints = new_years[:-1, None] + offsets
        if self.leap == "added":
            return starts[starts < new_years[1:, None]]
        if self.leap == "dated":
            starts += self.calendar.day_of_year(starts) < offsets
        return starts[:, :-1].ravel()

    def steps_between(self, stamps: Stamps) -> Floats:
        days = stamps.days()
        return np.diff(np.searchsorted(self.starts(days), days)).astype(np.float64)

    def advance(self, stamps: Stamps, slots: Ints, rows: Ints, steps: Ints) -> NDArray[Any]:
        days, time = np.divmod(self.calendar.to_clock(stamps.values[rows]), self.calendar.day)
        starts = self.starts(days, int(np.abs(steps).max()))
        later = starts[np.searchsorted(starts, days) + steps]
        return self.calendar.from_clock(later * self.calendar.day + time)


@dataclass(frozen=True)
class Months(Spacing):
    calendar: Calendar
    count: int

    @property
    def length(self) -> tuple[float, str]:
        return (float(self.count), "month") if self.count % 12 else (self.count / 12, "year")

    def width(self, stamps: Stamps) -> float:
        return self.count * self.calendar.month

    def steps_between(self, stamps: Stamps) -> Floats:
        # By distance first, which forgives 31 January for 1 February; then by the calendar, which
        # allows any day of the month, quarter or year.
        steps = super().steps_between(stamps)
        if self.count in CALENDAR_PERIODS and misfits(steps).any():
            months = self.calendar.month_of(stamps.days())
            periods = np.diff(months // self.count).astype(np.float64)
            if periods.all():
                return periods
        return steps

    def advance(self, stamps: Stamps, slots: Ints, rows: Ints, steps: Ints) -> NDArray[Any]:
        first_month, halves, offset = self.style(stamps, slots)
        start, length = self._bounds(first_month + (slots[rows] + steps) * self.count)
        within = length * halves // 2 + offset
        day = self.calendar.day
        within = np.clip(within // day, 0, length // day - 1) * day + within % day  # no 30 February
        return self.calendar.from_clock(start + within)

    def style(self, stamps: Stamps, slots: Ints) -> tuple[int, int, int]:
        """Find where in their months most stamps lie.

        Returns the month of slot 0, the anchor (0 start, 1 middle, 2 end) and the offset from it.
        """
        clock = self.calendar.to_clock(stamps.values)
        months = self.calendar.month_of(clock // self.calendar.day)
        start, length = self._bounds(months)
        styles = []
        for halves in (0, 2, 1):
            offsets = clock - start - length * halves // 2
            _, rows, counts = np.unique(offsets[::-1], return_index=True, return_counts=True)
            row = -1 - rows[counts.argmax()]  # the latest, as the future continues from there
            first_month = int(months[row] - slots[row] * self.count)
            styles.append((counts.max(), (first_month, halves, int(offsets[row]))))
        return max(styles, key=lambda style: style[0])[1]

    def _bounds(self, months: Ints) -> tuple[Ints, Ints]:
        start = self.calendar.first_day(months) * self.calendar.day
        return start, self.calendar.first_day(months + 1) * self.calendar.day - start


@dataclass(frozen=True)
class TradingDays(Spacing):
    calendar: Calendar
    weekmask: str = "1111100"  # Monday first

    @property
    def length(self) -> tuple[float, str]:
        return 1.0, "trading day"

    def width(self, stamps: Stamps) -> float:
        return self.calendar.day

    def steps_between(self, stamps: Stamps) -> Floats:
        days = stamps.days().view("M8[D]")
        steps = np.busday_count(days[:-1], days[1:], self.weekmask).astype(np.float64)
        steps[(steps > 1) & (steps <= _LONGEST_HOLIDAY + 1)] = 1
        return steps

    def advance(self, stamps: Stamps, slots: Ints, rows: Ints, steps: Ints) -> NDArray[Any]:
        days, time = np.divmod(self.calendar.to_clock(stamps.values[rows]), self.calendar.day)
        later = np.busday_offset(days.view("M8[D]"), steps, "backward", self.weekmask)
        return self.calendar.from_clock(later.view(np.int64) * self.calendar.day + time)


@dataclass(frozen=True)
class Session(Spacing):
    """Every row is a step, and later stamps keep to the opening hours of the latest days."""

    calendar: Calendar
    bar: Duration

    @property
    def length(self) -> tuple[float, str]:
        return self.bar.length

    def __str__(self) -> str:
        return f"{self.bar} in session"

    def width(self, stamps: Stamps) -> float:
        return self.bar.width(stamps)

    def steps_between(self, stamps: Stamps) -> Floats:
        return np.ones(max(len(stamps) - 1, 0))

    def advance(self, stamps: Stamps, slots: Ints, rows: Ints, steps: Ints) -> NDArray[Any]:
        bars, week = self._bars_of_week(stamps), 7 * self.calendar.day
        weeks, time = np.divmod(self.calendar.to_clock(stamps.values[rows]), week)
        later, bar = np.divmod(np.searchsorted(bars, time, side="right") - 1 + steps, len(bars))
        return self.calendar.from_clock((weeks + later) * week + bars[bar])

    def _bars_of_week(self, stamps: Stamps) -> Ints:
        """Return the usual local times of bars, in ticks from the start of a Thursday."""
        day, (fewest, most) = self.calendar.day, _WEEKS_FOR_DAYS
        clock = self.calendar.to_clock(stamps.values)
        clock = clock[clock > clock[-1] - most * 7 * day]
        days, rows_per_day = np.unique(clock // day, return_counts=True)
        latest = clock[clock >= days[-_DAYS_FOR_HOURS:][0] * day]
        times, counts = np.unique(latest % day, return_counts=True)
        usual = times[3 * counts >= counts.max()]  # a bar may be absent on some days
        if len(usual) > 2 * rows_per_day.max():
            raise ValueError(
                f"step='session' needs bars at the same times each day, and those of "
                f"{stamps.dim!r} differ; round the stamps, or {AS_THEY_STAND}"
            )
        bars: Ints = (np.arange(7)[:, None] * day + usual).ravel()
        is_open = np.isin(bars, clock % (7 * day))
        if days[-1] - days[0] < 7 * fewest:
            is_open |= ~is_weekend(bars // day)
        return bars[is_open]
