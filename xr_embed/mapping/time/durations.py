"""Durations, to and from what users write. They are held as Python integers of nanoseconds."""

import re
from datetime import timedelta

import numpy as np
import pandas as pd

DAY = 86_400 * 10**9
# Nanoseconds: NumPy's code and the word.
UNITS = {
    DAY: ("D", "day"),
    3_600 * 10**9: ("h", "hour"),
    60 * 10**9: ("m", "minute"),
    10**9: ("s", "second"),
    10**6: ("ms", "millisecond"),
    10**3: ("us", "microsecond"),
    1: ("ns", "nanosecond"),
}
NANOSECONDS = {code: length for length, (code, _) in UNITS.items()}

_CALENDAR_UNITS = {
    r"M[SE]?|(?i:mo|mon|months?|monthly)": ("month", 1),
    r"Q[SE]?(-\w+)?|(?i:quarters?|quarterly)": ("month", 3),
    r"[YA][SE]?(-\w+)?|(?i:y|yrs?|years?|yearly|annual)": ("month", 12),
    r"B|(?i:(trading|business) days?)": ("trading day", 1),
}


def calendar_span(value: object) -> tuple[str, int] | None:
    """Read "3 months", "YS", "B" and the like as a number of months or of trading days."""
    if isinstance(value, np.timedelta64) and np.datetime_data(value.dtype)[0] in ("M", "Y"):
        return "month", int(value.astype("m8[M]").astype(np.int64))
    if isinstance(value, str):
        for pattern, (unit, size) in _CALENDAR_UNITS.items():
            if match := re.fullmatch(rf"(\d*)\s*(?:{pattern})", value.strip()):
                return unit, size * int(match[1] or 1)
    return None


def parse_duration(name: str, value: str | timedelta | np.timedelta64) -> int:
    """Return a fixed duration in nanoseconds."""
    # pandas would read "6MS" as milliseconds, and a number without a unit as nanoseconds.
    if calendar_span(value) or "MS" in str(value):
        raise ValueError(
            f"{name}={value!r} is a calendar span, which has no fixed length; "
            "give a count of samples"
        )
    unreadable = ValueError(
        f"{name}={value!r} is not a duration; write one with its unit, such as '6h' or '10D', "
        "or give a number"
    )
    if isinstance(value, np.timedelta64) and np.datetime_data(value.dtype)[0] == "generic":
        raise unreadable
    if isinstance(value, str):
        if not re.search(r"[A-Za-z:]", value):
            raise unreadable
        value = f"1{value}" if value.isalpha() else value
    try:
        duration = pd.Timedelta(value)
    except (ValueError, OverflowError) as error:
        raise unreadable from error
    if pd.isna(duration):
        raise unreadable
    return int(duration.to_timedelta64().astype(np.int64)) * NANOSECONDS[duration.unit]
