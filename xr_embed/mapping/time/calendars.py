"""NumPy's and cftime's calendars behind one interface. A date is a count of ticks since 1970."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from datetime import timedelta, tzinfo
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from xr_embed.kernels import Bools, Ints
from xr_embed.mapping.time.durations import DAY, NANOSECONDS

NO_DATE = np.iinfo(np.int64).min  # NaT, in ticks
GREGORIAN_YEAR = 365.2425
_OTHER_YEARS = {"360_day": 360.0, "noleap": 365.0, "all_leap": 366.0, "julian": 365.25}


@dataclass(frozen=True)
class Calendar(ABC):
    unit: str  # of a tick, as NumPy writes it

    @property
    def day(self) -> int:
        """Ticks in a day."""
        return DAY // NANOSECONDS[self.unit]

    @property
    def month(self) -> float:
        """Ticks in a month of average length."""
        return self.day * self.days_per_year / 12

    @property
    def days_per_year(self) -> float:
        return GREGORIAN_YEAR

    def to_clock(self, ticks: Ints) -> Ints:
        """Turn instants into what the local clock shows."""
        return ticks

    def from_clock(self, clock: Ints) -> Ints:
        return clock

    def month_of(self, days: Ints) -> Ints:
        """Return the month that holds each day; both count from the start of 1970."""
        if not len(days):
            return days
        first, last = (int(day * 12 / self.days_per_year) for day in (days.min(), days.max()))
        months = np.arange(first - 3, last + 4)
        return months[np.searchsorted(self.first_day(months), days, side="right") - 1]

    def day_of_year(self, days: Ints) -> Ints:
        """Count days from 0 as a common year does: a leap day shares 28 February's number."""
        months = self.month_of(days)
        starts = self.first_day(np.arange(13))
        day = starts[months % 12] + days - self.first_day(months)
        return np.minimum(day, starts[months % 12 + 1] - 1).astype(np.int64)

    @abstractmethod
    def first_day(self, months: Ints) -> Ints: ...

    @abstractmethod
    def dates(self, ticks: Ints) -> NDArray[Any]: ...

    @abstractmethod
    def day_number(self, year: int, month: int, day: int) -> int:
        """Count from the start of 1970; raise ValueError if the calendar has no such date."""


@dataclass(frozen=True)
class NumpyCalendar(Calendar):
    zone: tzinfo | None = None

    def to_clock(self, ticks: Ints) -> Ints:
        if self.zone is None:
            return ticks
        local = pd.DatetimeIndex(self.dates(ticks), tz="UTC").tz_convert(self.zone)
        return local.tz_localize(None).to_numpy().view(np.int64)

    def from_clock(self, clock: Ints) -> Ints:
        if self.zone is None:
            return clock
        local = pd.DatetimeIndex(self.dates(clock)).tz_localize(
            self.zone, ambiguous=np.ones(len(clock), bool), nonexistent="shift_forward"
        )
        return local.tz_convert(None).to_numpy().view(np.int64)

    def first_day(self, months: Ints) -> Ints:
        return months.astype("M8[M]").astype("M8[D]").view(np.int64)

    def dates(self, ticks: Ints) -> NDArray[Any]:
        return ticks.view(f"M8[{self.unit}]")

    def day_number(self, year: int, month: int, day: int) -> int:
        return int(np.datetime64(f"{year:04d}-{month:02d}-{day:02d}").astype(np.int64))


@dataclass(frozen=True)
class CftimeCalendar(Calendar):
    epoch: Any  # 1970-01-01 in this calendar

    @classmethod
    def of(cls, date: Any) -> "CftimeCalendar":
        midnight = dict.fromkeys(["hour", "minute", "second", "microsecond"], 0)
        return cls("us", date.replace(year=1970, month=1, day=1, **midnight))

    @property
    def days_per_year(self) -> float:
        return _OTHER_YEARS.get(self.epoch.calendar, GREGORIAN_YEAR)

    def ticks(self, dates: NDArray[Any]) -> Ints:
        # Reading the fields is several times faster than subtracting dates.
        ticks = np.fromiter(map(type(self.epoch).toordinal, dates), np.int64, len(dates))
        ticks -= self.epoch.toordinal()
        for field, size in [("hour", 24), ("minute", 60), ("second", 60), ("microsecond", 10**6)]:
            ticks = ticks * size + np.fromiter(map(attrgetter(field), dates), np.int64, len(dates))
        return ticks

    def first_day(self, months: Ints) -> Ints:
        distinct, where = np.unique(months, return_inverse=True)
        years = 1970 + distinct // 12
        if not self.epoch.has_year_zero:
            years -= years <= 0
        pairs = zip(years.tolist(), (distinct % 12 + 1).tolist(), strict=True)
        return np.array([self.day_number(year, month, 1) for year, month in pairs], np.int64)[where]

    def dates(self, ticks: Ints) -> NDArray[Any]:
        return np.array([self.epoch + timedelta(microseconds=t) for t in ticks.tolist()], object)

    def day_number(self, year: int, month: int, day: int) -> int:
        date = self.epoch.replace(year=year, month=month, day=day)
        return int(date.toordinal() - self.epoch.toordinal())


def named_calendar(name: str) -> Calendar:
    """Return the calendar that a CF attribute names."""
    if name.lower() in ("standard", "gregorian", "proleptic_gregorian"):
        return NumpyCalendar("us")
    return CftimeCalendar.of(xr.date_range("1970", periods=1, calendar=name.lower())[0])


def is_weekend(days: Ints) -> Bools:
    return ~np.is_busday(days.view("M8[D]"))
