"""What the units of a coordinate of plain numbers say about time."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from xr_embed.mapping.time.calendars import GREGORIAN_YEAR

_DAYS_IN = {
    r"years?|yrs?|y|a": GREGORIAN_YEAR,
    r"months?|mon|mo": GREGORIAN_YEAR / 12,
    r"weeks?|wks?": 7.0,
    r"days?|d": 1.0,
    r"hours?|hrs?|h": 1 / 24,
    r"minutes?|mins?": 1 / 1_440,
    r"seconds?|secs?|s": 1 / 86_400,
    r"milliseconds?|msecs?|ms": 1e-3 / 86_400,
    r"microseconds?|us": 1e-6 / 86_400,
    r"nanoseconds?|ns": 1e-9 / 86_400,
}
_OF_THE_ERA = r"(decimal |fractional |calendar )?(years?|yrs?)?[ _]?\(?(ad|ce|a\.d\.|c\.e\.)?\)?"


class TimeUnit(NamedTuple):
    days: float  # 0 where the units are none of time
    origin: str  # the date that the numbers count from, if one is named

    @property
    def is_of_calendar(self) -> bool:
        """Months and years, which have a whole number of months in any calendar."""
        return self.days > 7


def time_unit(attrs: Mapping[str, str]) -> TimeUnit:
    unit, _, origin = attrs.get("units", "").partition(" since ")
    unit = unit.strip().lower()
    if unit and re.fullmatch(_OF_THE_ERA, unit):
        unit = "year"
    days = next((days for name, days in _DAYS_IN.items() if re.fullmatch(name, unit)), 0.0)
    return TimeUnit(days, origin.strip())
