"""Numbers that measure time, such as decimal years or "days", as the dates that they stand for.

Those dates give the seasons, and label nothing. Numbers that name no origin count from a new year.
"""

import re
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from xr_embed.kernels import Ints
from xr_embed.mapping.time.calendars import GREGORIAN_YEAR, Calendar, NumpyCalendar, named_calendar
from xr_embed.mapping.time.date_labels import date_span
from xr_embed.mapping.time.durations import DAY
from xr_embed.mapping.time.spacings import Duration, Months
from xr_embed.mapping.time.stamps import Stamps
from xr_embed.mapping.time.units import TimeUnit, time_unit

_DECIMAL_YEARS = (1500, 2500)
_WHOLE_MONTHS = 0.01  # how far a step may be off, relatively
_ROUNDED = 0.25  # of a month: 1950.08 is February
_MOST_DAYS = 5e7  # that microseconds can count, with room for a forecast
_MINUTE = 1 / 1_440  # in days


@dataclass(frozen=True)
class Numbered:
    stamps: Stamps
    unit: TimeUnit
    step: float  # in that unit
    calendar: Calendar
    origin: int | None  # the tick that 0 stands for, if that is known

    @property
    def days(self) -> float:
        """The step."""
        return self.step * self._days_per_unit

    @property
    def months(self) -> int:
        """The step, if it is a whole number of months, and else 0."""
        months = 12 * self.days / self.calendar.days_per_year
        return round(months) if abs(round(months) / months - 1) < _WHOLE_MONTHS else 0

    @property
    def lacks_calendar(self) -> bool:
        """Steps of 30 days are the months of many models, and drift through those of the world."""
        is_stated = self.unit.origin or self.unit.is_of_calendar or "calendar" in self.stamps.attrs
        return not is_stated and round(self.days, 6) in (30, 60, 90, 120, 180)

    def dates(self, slots: Ints) -> tuple[Stamps, Months | Duration]:
        calendar, origin = self.calendar, self.origin or 0
        days = self.stamps.values * self._days_per_unit
        ticks = origin + np.rint(days * calendar.day).astype(np.int64)
        step: Months | Duration = Duration(max(round(self.days * calendar.day), 1) * 1_000)
        if self.months:
            first, of_origin = calendar.month_of(np.array([ticks[0], origin]) // calendar.day)
            if self.unit.is_of_calendar or self.origin is None:
                first = of_origin + (12 * days[0] / calendar.days_per_year + _ROUNDED) // 1
            step = Months(calendar, self.months)
            ticks = calendar.first_day(int(first) + slots * step.count) * calendar.day
        return Stamps(self.stamps.dim, ticks, calendar.unit, calendar), step

    @property
    def _days_per_unit(self) -> float:
        scale = self.calendar.days_per_year / GREGORIAN_YEAR if self.unit.is_of_calendar else 1
        return self.unit.days * scale


def numbered(stamps: Stamps, steps: int) -> Numbered | None:
    """`steps` lie between the first stamp and the last. None if they say nothing of seasons."""
    first, last = float(stamps.values[0]), float(stamps.values[-1])
    unit = TimeUnit(stamps.unit, stamps.tick / DAY) if stamps.unit else time_unit(stamps.units_attr)
    step, calendar = (last - first) / steps, _calendar(stamps)
    origin = _origin(calendar, unit.origin)
    if _DECIMAL_YEARS[0] < first < last < _DECIMAL_YEARS[1] and not unit.origin:
        if not stamps.unit and not stamps.units_attr and step <= 0.5:
            unit = time_unit("years")
        if unit.days == GREGORIAN_YEAR:
            stamps, origin = replace(stamps, values=stamps.values - 1970.0), 0
    if not 0 < unit.days * max(-first, last) < _MOST_DAYS or step <= 0:
        return None
    # A signal from a laboratory, which knows of neither the day nor the year.
    if origin is None and step * unit.days < _MINUTE and (last - first) * unit.days < 1:
        return None
    return Numbered(stamps, unit, step, calendar, origin)


def stated_origin(stamps: Stamps) -> tuple[float, int] | None:
    """The length of the calendar's year and the tick of 0, for units such as "days since 1950"."""
    unit, calendar = time_unit(stamps.units_attr), _calendar(stamps)
    if (origin := _origin(calendar, unit.origin)) is None:
        return None
    if unit.is_of_calendar:  # which count alike in any calendar
        return 0, int(calendar.month_of(np.array([origin // calendar.day]))[0])
    return calendar.days_per_year, origin


def _calendar(stamps: Stamps) -> Calendar:
    with suppress(ValueError):  # such as "none"
        return named_calendar(stamps.attrs.get("calendar", "standard"))
    return NumpyCalendar("us")


def _origin(calendar: Calendar, text: str) -> int | None:
    with suppress(ValueError):  # "since the start"
        # As UDUNITS writes them: "1800-1-1 00:00:0.0 UTC".
        date, time = re.split(r"[ T]+|$", text, maxsplit=1)
        clock = [float(each) for each in re.findall(r"[\d.]+", re.split(r"[ +Z-]", time)[0])]
        days = sum(each / size for each, size in zip(clock, (24, 1_440, 86_400), strict=False))
        return date_span(calendar, date)[0] + round(days * calendar.day)
    return None
