"""The one reading of a date that a user writes: as the whole period that it names."""

import re
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from xr_embed.mapping.time.calendars import Calendar
from xr_embed.mapping.time.durations import DAY, NANOSECONDS

_ISO = re.compile(
    r"(-?\d{1,4}|-?\d+(?=-))(?:-(\d\d?)(?:-(\d\d?)"
    r"(?:[ T_]([01]?\d|2[0-4])(?::([0-5]\d)(?::([0-5]\d)(?:\.(\d{1,9}))?)?)?"
    r"(Z|[+-]\d\d(?::?\d\d)?)?)?)?)?"
)
_DIGITS = re.compile(r"(\d{4})(\d\d)(\d\d)?T?(\d\d)?(\d\d)?(\d\d)?")


def date_span(calendar: Calendar, label: Any) -> tuple[int, int]:
    """Return the first and the last tick of "2010", 201001, "2010-01-15 06", a date and so on."""
    if isinstance(label, pd.Period):
        return date_span(calendar, label.start_time)[0], date_span(calendar, label.end_time)[1]
    # By way of text, so that a date of any type or calendar will do.
    text = (label.decode() if isinstance(label, bytes) else str(label)).strip().removesuffix(".0")
    if re.fullmatch(r"\d{7}", text):
        text = str(pd.to_datetime(text, format="%Y%j").date())
    match = _DIGITS.fullmatch(text) or _ISO.fullmatch(text)
    if not match:  # "Jan 2010" or "2010Q1", but no text for which pandas would guess the year
        if text.isdigit() or not re.search(r"(?<![\d.])\d{4}(?!\.\d+$)", text):
            raise ValueError("not a date")
        return date_span(calendar, pd.Period(text))
    year, month, day, hour, minute, second, fraction, offset = (*match.groups(""), "", "")[:8]

    start = calendar.day_number(int(year), int(month or 1), int(day or 1)) * DAY
    length = DAY
    if not day:
        months = 12 * (int(year) - 1970) + int(month or 12)
        length = int(calendar.first_day(np.array([months]))[0]) * DAY - start
    units = [NANOSECONDS[unit] for unit in "hms"] + [10 ** (9 - len(fraction or ""))]
    for digits, unit in zip([hour, minute, second, fraction], units, strict=True):
        if digits:
            start, length = start + int(digits) * unit, unit
    if hasattr(label, "microsecond"):  # an instant, however it prints
        length = 1
    if offset:
        start += pd.Timestamp(f"1970-01-01 00:00{offset}").value
    ends = [-(-each // NANOSECONDS[calendar.unit]) for each in (start, start + length)]
    if not offset and not isinstance(label, np.datetime64):  # which NumPy keeps in UTC
        with suppress(OverflowError):  # so far outside the record that the zone is no matter
            ends = calendar.from_clock(np.array(ends, np.int64)).tolist()
    return ends[0], ends[1] - 1
