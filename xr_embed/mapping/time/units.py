"""What the units of a coordinate of plain numbers say about time."""

import re
from functools import lru_cache
from typing import NamedTuple

from xr_embed.mapping.time.calendars import GREGORIAN_YEAR

_YEARS = r"(?:years?|yrs?|y|a)"
_DAYS_IN = {
    _YEARS: GREGORIAN_YEAR,
    r"months?|mon|mo": GREGORIAN_YEAR / 12,
    r"weeks?|wks?": 7.0,
    r"days?|d": 1.0,
    r"hours?|hrs?|h": 1 / 24,
    r"minutes?|mins?": 1 / 1_440,
    r"seconds?|secs?|s": 1 / 86_400,
    r"milliseconds?|msecs?|ms": 1e-3 / 86_400,
    r"microseconds?|us": 1e-6 / 86_400,
    r"nanoseconds?|ns": 1e-9 / 86_400,
    rf"(?:k|kilo ?|thousands? (?:of )?|(?:1000|1e3|10\^3) ){_YEARS}": 1e3 * GREGORIAN_YEAR,
    rf"(?-i:Ma)|myr?s?|(?:mega ?|millions? (?:of )?|(?:1e6|10\^6) ){_YEARS}": 1e6 * GREGORIAN_YEAR,
    rf"(?:g|giga ?|billions? (?:of )?){_YEARS}": 1e9 * GREGORIAN_YEAR,
}
_QUALIFIERS = r"\b(?:cal|calendar|calibrated|decimal|fractional|14C|C14|radiocarbon|AD|CE)\b"
# Not "bp" or "kbp", which count base pairs, nor "BC" in the midst of other words.
_BACK = re.compile(
    r"(?:\b|(?<=[ayrsl]))(?:(?-i:BP)|b2k)\b|(?<=[ayrs]) ?bp\b|\b(?-i:BCE?)$|\bago\b|\bbefore\b.*"
    r"|(?<=\b[kmg]y)a\b",
    re.IGNORECASE,
)
_PRESENT = "1950"


class TimeUnit(NamedTuple):
    name: str  # without its origin
    days: float = 0.0  # 0 where it is no unit of time
    origin: str = ""  # what the numbers count from, if that is named
    is_back: bool = False  # whether they count back from it

    @property
    def is_of_calendar(self) -> bool:
        """Months and years, which have a whole number of months in any calendar."""
        return self.days > 7

    @property
    def is_geological(self) -> bool:
        return self.days > GREGORIAN_YEAR

    @property
    def back_from(self) -> str:
        """The year that ages count from."""
        return self.origin or _PRESENT


@lru_cache(maxsize=64)
def time_unit(units: str) -> TimeUnit:
    """Read "days since 1950-01-01", "cal yr BP", "Ma" and the like."""
    name, *origin = re.split(r" (?:since|after) ", units, maxsplit=1)
    if origin:
        return TimeUnit(name.strip(), _days(name), origin[0].strip())
    text = words(units)
    if not (back := _BACK.search(text)):
        return TimeUnit(units.strip(), _days(text))
    name = _unqualified(text[: back.start()]) or "year"
    year = re.search(r"\d{4}", back[0].lower().replace("2k", "2000"))
    since = "1" if back[0].startswith("BC") else year[0] if year else _PRESENT
    return TimeUnit(name, _days(name), since, is_back=True)


def words(text: str) -> str:
    """Write "Age_(cal._yr_B.P.)" as "Age cal yr BP"."""
    return " ".join(re.sub(r"[_()\[\],]", " ", text.replace(".", "")).split())


def _unqualified(text: str) -> str:
    return " ".join(re.sub(_QUALIFIERS, "", text, flags=re.IGNORECASE).split())


def _days(text: str) -> float:
    name = _unqualified(text) or ("year" if text.strip() else "")
    fitting = (days for unit, days in _DAYS_IN.items() if re.fullmatch(unit, name, re.IGNORECASE))
    return next(fitting, 0.0)
