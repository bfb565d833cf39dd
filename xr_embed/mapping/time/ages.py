"""Whether the numbers along time are ages, of which the largest is the oldest."""

import re
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import xarray as xr

from xr_embed.mapping.time.calendars import GREGORIAN_YEAR
from xr_embed.mapping.time.stamps import Stamps
from xr_embed.mapping.time.units import TimeUnit, time_unit, words
from xr_embed.wording import advice

COUNTED_BACK = "counted back"  # ends the long name of the ages that a result makes up

_POSITIVE = {"down": True, "past": True, "backward": True}
_POSITIVE |= {"up": False, "future": False, "forward": False}
_NAMED_BACK = (
    rf"(\b|(?<=[ayrsl]))((?-i:BP)|b2k)\b|\b(ago|before (present|\d{{4}})|{COUNTED_BACK})\b"
)
_NAMED_UNIT = r"\b([kMG]a|[kKmMG]y(a|rs?))\b"
_FAR_FUTURE, _LONGEST_LIFE = 1_000, 10_000  # in years


class _Description(NamedTuple):
    unit: TimeUnit
    counts_back: bool
    is_called_age: bool
    may_be_ages: bool


def in_time_order(stamps: Stamps, coordinate: xr.DataArray) -> Stamps:
    """Negate ages, so that the values rise with time. Refuse numbers that may run either way."""
    if stamps.unit:
        return stamps
    are_ages = holds_ages(coordinate)
    if are_ages is None:
        raise _either_way(coordinate)
    return as_ages(stamps) if are_ages else stamps


def as_ages(stamps: Stamps) -> Stamps:
    return replace(stamps, values=0 - stamps.values, are_ages=True)


def may_hold_ages(coordinate: xr.DataArray) -> bool:
    """By its names and units alone."""
    return coordinate.dtype.kind in "iuf" and _described(coordinate).may_be_ages


def holds_ages(coordinate: xr.DataArray) -> bool | None:
    """None where that is open."""
    if coordinate.dtype.kind not in "iuf":
        return False
    unit, counts_back, is_called_age, may_be_ages = _described(coordinate)
    stated = _POSITIVE.get(str(coordinate.attrs.get("positive")).lower())
    if not may_be_ages:  # a depth in metres is no time, though it is positive downwards
        return bool(stated and (unit.days or not unit.name) and not unit.origin)
    if stated is not None:
        return stated
    years = np.asarray(coordinate, float) * (unit.days / GREGORIAN_YEAR or 1)
    years = years[np.isfinite(years)]
    if len(years) < 2:
        return False
    least, most = years.min(), years.max()
    is_negative = -least > most  # for the greater part
    if counts_back or (is_called_age and unit.is_geological):
        # Some model runs go from -22 to 0 "ka BP".
        return None if is_negative and least < -_FAR_FUTURE else True
    if unit.is_geological:  # "ka" is a time ago, and "kyr" may as well be the time that passed
        return False if is_negative else unit.name.lower().endswith("a") or None
    is_no_life = (least < 0 and not is_negative) or (unit.days and most > _LONGEST_LIFE)
    return True if is_no_life else None


def _described(coordinate: xr.DataArray) -> _Description:
    attrs = coordinate.attrs
    names = f"{coordinate.name} {attrs.get('long_name', '')} {attrs.get('standard_name', '')}"
    return _read(names, str(attrs.get("units", "")))


@lru_cache(maxsize=64)
def _read(names: str, units: str) -> _Description:
    names = words(re.sub(r"(?<=[a-z])(?=Age)|(?<=[aA]ge)(?=[A-Z])", " ", names))  # GasAge, ageBP
    if not units and (named := re.search(_NAMED_UNIT, names)):  # a table's column: "Age [ka]"
        units = named[0]
    unit = time_unit(units)
    is_radiocarbon = bool(re.search(r"\b(14C|C14|radiocarbon)\b", units, re.IGNORECASE))
    counts_back = (
        unit.is_back or is_radiocarbon or bool(re.search(_NAMED_BACK, names, re.IGNORECASE))
    )
    is_called_age = bool(re.search(r"\bages?\b", names, re.IGNORECASE))
    is_time = unit.is_back or (not unit.origin and bool(unit.days or unit.name in ("", "1")))
    is_in_years = unit.days in (0, GREGORIAN_YEAR)  # an age in days or months is a life's
    is_hinted = counts_back or unit.is_geological or (is_called_age and is_in_years)
    return _Description(unit, counts_back, is_called_age, is_time and is_hinted)


def _either_way(coordinate: xr.DataArray) -> ValueError:
    name, units = coordinate.name, coordinate.attrs.get("units")
    mend = advice(
        python=f"da[{name!r}].attrs['positive'] = 'past'",
        shell=f"ncatted -a positive,{name},o,c,past FILE",
    )
    return ValueError(
        f"{name!r}{f' in {units!r}' if units else ''} may count back to the past, as the age of a "
        f"core does, or on with time, as that of a tree or a model run does; if the largest number "
        f"is the oldest sample, say so with {mend}, and if it is the latest, with 'future'"
    )
