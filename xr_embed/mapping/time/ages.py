"""Whether the numbers along time are ages, of which the largest is the oldest."""

import re
from dataclasses import replace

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


def in_time_order(stamps: Stamps, coordinate: xr.DataArray) -> Stamps:
    """Negate ages, so that the values rise with time. Refuse numbers that may run either way."""
    if stamps.unit or (coordinate.name == "time" and not coordinate.attrs):
        return stamps
    are_ages = holds_ages(coordinate)
    if are_ages is None:
        raise _either_way(coordinate)
    return as_ages(stamps) if are_ages else stamps


def as_ages(stamps: Stamps) -> Stamps:
    return replace(stamps, values=0 - stamps.values, are_ages=True)


def may_hold_ages(coordinate: xr.DataArray) -> bool:
    """By its names and units alone."""
    if coordinate.dtype.kind not in "iuf":
        return False
    unit, names = _described(coordinate)
    if unit.origin and not unit.is_back:
        return False
    if unit.is_back or unit.is_geological:
        return True
    if unit.name not in ("", "1") and not unit.days:  # such as metres
        return False
    is_in_years = unit.days in (0, GREGORIAN_YEAR)  # an age in days or months is a life's
    return _named_back(names) or (_named_age(names) and is_in_years)


def holds_ages(coordinate: xr.DataArray) -> bool | None:
    """None where that is open."""
    unit, names = _described(coordinate)
    stated = _POSITIVE.get(str(coordinate.attrs.get("positive")).lower())
    if not may_hold_ages(coordinate):
        is_time = (unit.days or not unit.name) and not unit.origin  # and no depth in metres
        return bool(stated and is_time and coordinate.dtype.kind in "iuf")
    if stated is not None:
        return stated
    years = np.asarray(coordinate, float) * (unit.days / GREGORIAN_YEAR or 1)
    years = years[np.isfinite(years)]
    if len(years) < 2:
        return False
    least, most = years.min(), years.max()
    is_negative = -least > most  # for the greater part
    if unit.is_back or _named_back(names) or (_named_age(names) and unit.is_geological):
        # Some model runs go from -22 to 0 "ka BP".
        return None if is_negative and least < -_FAR_FUTURE else True
    if unit.is_geological:  # "ka" is a time ago, and "kyr" may as well be the time that passed
        return False if is_negative else unit.name.lower().endswith("a") or None
    is_no_life = (least < 0 and not is_negative) or (unit.days and most > _LONGEST_LIFE)
    return True if is_no_life else None


def _described(coordinate: xr.DataArray) -> tuple[TimeUnit, str]:
    """A table's column has its unit in its name: "Age [ka]"."""
    attrs = coordinate.attrs
    said = [coordinate.name, attrs.get("long_name"), attrs.get("standard_name")]
    names = words(" ".join(str(each) for each in said if each))
    if "units" in attrs:
        return time_unit(str(attrs["units"])), names
    named = re.search(_NAMED_UNIT, names)
    return time_unit(named[0] if named else ""), names


def _named_back(names: str) -> bool:
    return bool(re.search(_NAMED_BACK, names, re.IGNORECASE))


def _named_age(names: str) -> bool:
    return bool(re.search(r"\bages?\b", names, re.IGNORECASE))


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
