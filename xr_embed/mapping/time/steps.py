"""Inferring or reading the sampling step, and placing the stamps on its grid."""

import math
from dataclasses import replace
from datetime import timedelta
from numbers import Real
from typing import get_args

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.mapping.time.calendars import Calendar
from xr_embed.mapping.time.date_codes import refuse_carries
from xr_embed.mapping.time.durations import DAY, UNITS, calendar_span, parse_duration
from xr_embed.mapping.time.spacings import (
    CALENDAR_PERIODS,
    Composites,
    Duration,
    Interval,
    Leap,
    Months,
    Session,
    Spacing,
    TradingDays,
    misfits,
)
from xr_embed.mapping.time.stamps import AS_THEY_STAND, Stamps
from xr_embed.wording import advice

MAX_STRETCH = 100  # slots per stamp
COMMON = 0.1  # the share of the differences that makes the smallest of them the step
_SAME_COUNT = 1.5  # differences within this factor of each other span the same number of steps
_DAY_JITTER = 0.05  # of a day
_MOST = 0.75  # a difference that is this common is the step, whatever the others are
_MONTH_MISFIT, _MOST_DRIFT = 0.25, 4  # in months for a step, and in days for the record
_DAYS_FOR_ANY_WEEKEND = 40


def infer_spacing(stamps: Stamps) -> Spacing:
    """Find the step of increasing stamps."""
    if len(stamps) < 2:  # a stand-in: nothing can be forecast from one stamp anyway
        return Duration(DAY) if stamps.unit else Interval(1)
    differences = stamps.differences()
    single = single_steps(differences)
    if not stamps.unit:
        size = _typical_number(single)
        refuse_carries(stamps.dim, stamps.values, differences > _SAME_COUNT * size)
        return Interval(size, stamps.units_attr)
    fixed = Duration(_typical_duration(single, stamps.tick))
    if not (calendar := stamps.calendar):
        return fixed
    width = fixed.width(stamps)
    is_daily = abs(width / calendar.day - 1) < _DAY_JITTER
    if is_daily and (weekmask := _working_week(stamps.days())):
        return TradingDays(calendar, weekmask)
    if width > 2 * calendar.day and (monthly := _monthly(calendar, stamps, width)):
        return monthly
    return fixed if len(single) == 1 else _yearly_restart(stamps, fixed)


def stated_spacing(step: object, stamps: Stamps | None) -> Spacing:
    """Read `step=`. Without stamps, it says how far apart the rows are."""
    span = ("session", 1) if isinstance(step, str) and step == "session" else calendar_span(step)
    if span:
        unit, count = span
        if stamps is None or not stamps.calendar:
            raise ValueError(f"step={step!r} needs dates along time; without them, give a number")
        if unit == "session":
            single = single_steps(stamps.differences()) if len(stamps) > 1 else None
            bar = DAY if single is None else _typical_duration(single, stamps.tick)
            return Session(stamps.calendar, Duration(bar))
        if unit == "month" and count > 0:
            return Months(stamps.calendar, count)
        if count == 1:
            return TradingDays(stamps.calendar)
        raise ValueError(f"step={step!r} is not supported; give 1 trading day, or 1 month or more")
    if isinstance(step, str | timedelta | np.timedelta64):
        size: float = parse_duration("step", step)
        spacing: Spacing = Duration(int(size))
        if stamps is not None and not stamps.unit:
            raise ValueError(
                f"step={step!r} is a duration, but {stamps.dim!r} holds plain numbers; "
                "give a number in their units"
            )
    elif isinstance(step, Real) and not isinstance(step, bool):
        size = float(step)
        spacing = Interval(size, stamps.units_attr if stamps else "")
        if stamps is not None and stamps.unit:
            raise ValueError(
                f"step={step!r} is a plain number, but {stamps.dim!r} holds dates or durations; "
                f"give a step such as '6h' or '1 month', or {AS_THEY_STAND}"
            )
    else:
        raise TypeError(f"step={step!r} must be a duration, a number, 'session', 'index' or None")
    if not 0 < size < math.inf:
        raise ValueError(f"step={step!r} must be positive and finite")
    return _yearly_restart(stamps, spacing) if stamps and isinstance(spacing, Duration) else spacing


def place(stamps: Stamps, spacing: Spacing) -> Ints:
    """Return each stamp's slot. Differences are rounded one by one, so that no drift adds up."""
    steps = spacing.steps_between(stamps)
    if len(steps) == 0 or steps.min() == steps.max() == 1:
        return np.arange(len(stamps))
    whole = np.rint(steps)
    if whole.sum() >= MAX_STRETCH * len(stamps):
        row = int(whole.argmax())
        stray, other = (row, row + 1) if row < len(whole) / 2 else (row + 1, row)
        raise ValueError(
            f"the stamp {stamps.describe(stray)} lies {whole[row]:,.0f} steps of {spacing} from "
            f"{stamps.describe(other)}, and the gaps would stretch {stamps.dim!r} more than "
            f"{MAX_STRETCH}-fold; drop or correct it, state a longer step=, or "
            f"{stamps.as_they_stand}"
        )
    odd = misfits(steps)
    if odd.any():
        row = int(odd.argmax())
        resample = advice(python="resample", shell="average it to even steps (cdo)")
        raise ValueError(
            f"{stamps.dim!r} is unevenly spaced: from {stamps.describe(row)} to "
            f"{stamps.describe(row + 1)} is {steps[row]:.3g} steps of {spacing}; {resample}, "
            f"state a step= that divides every difference, or {stamps.as_they_stand}"
        )
    slots = np.zeros(len(stamps), np.int64)
    np.cumsum(whole, dtype=np.int64, out=slots[1:])
    return slots


def single_steps(differences: Floats) -> Floats:
    """Pick the differences near the smallest common one."""
    if differences.min() == differences.max():
        return differences[:1]
    # One stray stamp makes two small differences, which must not pass for the step.
    rank = max(int(COMMON * len(differences)), 2 * (len(differences) >= 6))
    smallest = np.partition(differences, rank)[rank]
    is_near = (differences > smallest / _SAME_COUNT) & (differences < smallest * _SAME_COUNT)
    single: Floats = differences[is_near]
    return single


def _typical_number(single: Floats) -> float:
    shortest, longest = single.min(), single.max()
    if 28 <= shortest <= longest - 0.5 and longest <= 31:  # months, counted in days
        return 365.25 / 12
    mean = float(single.mean())
    # Rounding errors cancel along a run of stamps, and leave those of its two ends.
    error = max(2 * (longest - shortest) / len(single), 1e-14 * mean)
    rounded = (float(f"{mean:.{digits}g}") for digits in range(1, 18))
    return next(size for size in rounded if abs(size - mean) <= min(error, 0.01 * mean))


def _typical_duration(single: Floats, tick: int) -> int:
    """Return the roundest duration that the clock's jitter allows, in nanoseconds."""
    middle = np.partition(single, len(single) // 2)[len(single) // 2]
    if np.mean(single == middle) > _MOST:
        return int(middle) * tick
    mean, error = float(single.mean()) * tick, np.ptp(single) * tick / math.sqrt(len(single))
    rounded = (round(mean / unit) * unit for unit in UNITS if unit > tick)
    return next((size for size in rounded if abs(size - mean) <= error), round(mean / tick) * tick)


def _monthly(calendar: Calendar, stamps: Stamps, width: float) -> Months | None:
    """Return the step in months, if the stamps follow the months and not the fixed `width`."""
    differences = stamps.differences()
    fixed_fits = not misfits(differences / width).any()
    typical = (width if fixed_fits else float(np.median(differences))) / calendar.month
    months = round(typical)
    if fixed_fits:
        # Every 28 or 30 days is a fixed step, which shows as a drift through the calendar.
        drift = differences.sum() * abs(1 - months / typical)
        exact = width % calendar.day == 0 and len(stamps) > 3 and not np.any(differences % width)
        drifts = exact and drift > _MOST_DRIFT * calendar.day
        if months == 0 or abs(typical - months) > _MONTH_MISFIT or drifts:
            return None
        return Months(calendar, months)
    for count in (*reversed(CALENDAR_PERIODS), round(width / calendar.month)):
        if count and count < (1 + _MONTH_MISFIT) * typical:
            spacing = Months(calendar, count)
            steps = spacing.steps_between(stamps)
            if not misfits(steps).any() and np.mean(steps < _SAME_COUNT) >= COMMON:
                return spacing
    return None


def _yearly_restart(stamps: Stamps, fixed: Duration) -> Duration:
    """Return the step of composites, if the stamps keep to the same days in every year."""
    length, rest = divmod(fixed.nanoseconds, DAY)
    if rest or length < 2 or not (calendar := stamps.calendar):
        return fixed
    days = stamps.days()
    if not np.any(np.diff(days) % length):
        return fixed
    for leap in get_args(Leap):
        composites = Composites(fixed.nanoseconds, calendar, 0, leap)
        composites = replace(composites, first_day=int(composites.in_year(days[:1])[0] % length))
        if composites.per_year and np.isin(days, composites.starts(days)).all():
            return composites
    return fixed


def _working_week(days: Ints) -> str | None:
    """Return the days of the week that daily stamps keep to, if they leave a weekend out."""
    span = days[-1] - days[0] + 1
    if span == len(days):
        return None
    weekdays = (days + 3) % 7  # 1970 began on a Thursday
    used = np.bincount(weekdays, minlength=7) > 0
    if not used[5:].any() and weekdays[0] + span > 7:
        return TradingDays.weekmask
    # Any other weekend needs more evidence, for it may be a few absent days.
    if used.sum() in (5, 6) and len(days) >= _DAYS_FOR_ANY_WEEKEND:
        return "".join(str(int(day)) for day in used)
    return None
