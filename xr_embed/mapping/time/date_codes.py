"""Numbers that spell dates, such as 198101. Read as numbers, they jump at every new year."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xr_embed.kernels import Bools, Ints
from xr_embed.mapping.time.calendars import NO_DATE, Calendar, named_calendar

# The units of CDO's "absolute" time axis, in which a fraction is part of the day or month.
STATED_LAYOUTS = {"day as %Y%m%d.%f": "md", "month as %Y%m.%f": "m"}
# By number of digits: the fields after the year, as strftime names them.
_LAYOUTS = {6: "m", 7: "j", 8: "md", 10: "mdH", 12: "mdHM", 14: "mdHMS"}
# The size of each field, and its range. Stations often count hours from 1 to 24.
_FIELDS = {"m": (100, 1, 12), "d": (100, 1, 31), "j": (1000, 1, 366), "H": (100, 0, 24)}
_FIELDS |= dict.fromkeys("MS", (100, 0, 59))
_YEARS = range(1000, 2400)  # Julian days begin with 24
# Codes that cannot be read: the size of the last field, where it ends, and where it starts again.
_CARRIES = {
    "year and quarter": (10, [4], [1]),
    "year and month": (100, [12], [1]),
    "year and dekad": (100, [36], [1]),
    "year and week": (100, [52, 53], [1]),
    "year and pentad": (100, [73], [1]),
    "year and day (YYDDD)": (1000, range(350, 367), range(1, 10)),  # or trading days, composites
    "month and day": (100, [28, 29, 30, 31], [1]),
    "day and hour": (100, [23, 24], [0, 1]),
}


def spelled_dates(
    dim: Hashable, numbers: NDArray[Any], attrs: Mapping[str, str]
) -> tuple[Ints, Calendar] | None:
    """Return the ticks and calendar of the dates that numbers spell; None for just numbers."""
    known = np.isfinite(numbers)
    stated = STATED_LAYOUTS.get(attrs.get("units", ""))
    if not known.any() or not (stated or 1e5 <= numbers[known.argmax()] < 1e14):
        return None
    codes = numbers[known].clip(0, 10**14).astype(np.int64)
    layout = stated or _LAYOUTS.get(len(str(codes[0])), "")
    years, fields, odd = codes, {}, np.zeros(len(codes), np.bool_)
    for name in reversed(layout):
        size, lowest, highest = _FIELDS[name]
        years, fields[name] = np.divmod(years, size)
        odd |= (fields[name] < lowest) | (fields[name] > highest)
        if odd.any() and not stated:
            return None
    if not stated and not (layout and int(years.min()) in _YEARS and int(years.max()) in _YEARS):
        return None

    calendar = named_calendar(attrs.get("calendar", "standard"))
    months = 12 * (years - 1970) + fields.get("m", 1) - 1
    days = calendar.first_day(months) + fields.get("j" if layout == "j" else "d", 1) - 1
    odd |= days >= calendar.first_day(months + (12 if "j" in fields else 1))
    fraction = numbers[known] - codes
    if not stated:
        odd |= fraction != 0
    if odd.any():
        raise ValueError(
            f"the numbers in {dim!r} spell dates as %Y%{'%'.join(layout)}, but "
            f"{numbers[known][odd][0]} is not one in the {attrs.get('calendar', 'standard')} "
            "calendar; give it real dates, or pass step='index'"
        )
    seconds = 3600 * fields.get("H", 0) + 60 * fields.get("M", 0) + fields.get("S", 0)
    if "d" in fields:
        seconds += np.rint(86_400 * fraction).astype(np.int64)
    ticks = np.full(len(numbers), NO_DATE)
    ticks[known] = days * calendar.day + seconds * (calendar.day // 86_400)
    return ticks, calendar


def refuse_carries(dim: Hashable, numbers: NDArray[Any], gaps: Bools) -> None:
    """Refuse the codes that cannot be read, such as year and week, where they would make gaps."""
    if not gaps.any():
        return
    before, after = numbers[:-1][gaps], numbers[1:][gaps]
    whole = not np.any(before % 1)
    for name, (base, lasts, firsts) in _CARRIES.items():
        scale = 1.0 if whole else float(base)  # the last field may follow a point: 2000.12
        (year, last), (next_year, first) = (
            np.divmod(np.round(side * scale, 1), base) for side in (before, after)
        )
        carries = (next_year == year + 1) & (year >= (1000 if base == 10 else 1))
        carries &= np.isin(first, firsts) & np.isin(last, lasts)
        # Most of the gaps, or most of their length.
        if max(carries.mean(), np.average(carries, weights=after - before)) > 0.5:
            raise ValueError(
                f"{dim!r} jumps from {before[carries][0]} to {after[carries][0]}, like numbers "
                f"that spell {name}; give it real dates, or state step= if the gaps are real"
            )
