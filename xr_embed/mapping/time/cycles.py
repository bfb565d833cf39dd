"""The cycles of a time axis, and each slot's place in them: the day, the year, or so many samples.

With a `lead`, they go on past the record, and hold only what a forecast could have known.
"""

from collections.abc import Collection

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.seasons.cycles import PARTS, Cycle
from xr_embed.mapping.time.axis import TimeAxis
from xr_embed.mapping.time.spacings import Duration, Months

FEWEST_SAMPLES = 1.99  # in a wave that the step resolves
# The mean of n samples takes 1/n of their variance with it. Monthly means are the convention for
# any record that has two; days and hours can afford to be stricter.
_ENOUGH_PER_MONTH, _ENOUGH_PER_DAY = 2, 8
# Enough for a value per month, per hour, and per week of a counted year.
_ANNUAL_HARMONICS, _DAILY_HARMONICS, _COUNTED_HARMONICS = 6, 12, 26
_LOOK_BACK = 64  # slots
_MOST_PROBED = 100_000  # slots


def calendar_cycles(axis: TimeAxis, names: Collection[str], lead: int = 0) -> dict[str, Cycle]:
    """Those of "daily" and "annual" that the axis has, the faster first."""
    shown = [name for name in axis.cycles() if name in names]
    if not shown:
        return {}
    axis = axis if axis.calendar else axis.dated()
    slots, step = _slots(axis, lead), axis.label_step
    if isinstance(step, Months) and axis.step:
        first = axis.season()
        assert first is not None
        return {"annual": _of_months((first[0] + slots * step.count) % 12, step)}
    clock = _foreseen_clock(axis, slots, lead) if lead else axis.clock()
    per_year, per_day = _samples_in_year_and_day(axis, None if lead else clock)
    found = {"daily": _daily(axis, clock, per_day)} if "daily" in shown else {}
    if "annual" in shown:
        found["annual"] = _annual(axis, clock, per_year, found.get("daily"))
    return found


def counted_cycle(axis: TimeAxis, period: int, lead: int = 0) -> Cycle:
    groups = _slots(axis, lead) % period
    parts = PARTS * groups // period
    return _cycle(period, _COUNTED_HARMONICS, groups / period, parts, groups, _ENOUGH_PER_MONTH)


def _of_months(months: Ints, step: Months) -> Cycle:
    period = 12 / step.count
    return _cycle(period, _ANNUAL_HARMONICS, months / 12, months, months, _ENOUGH_PER_MONTH)


def _daily(axis: TimeAxis, clock: Ints, period: float) -> Cycle:
    groups, calendar = axis.time_of_day(clock), axis.calendar
    assert groups is not None
    assert calendar
    turns = clock % calendar.day / calendar.day
    parts = (PARTS * turns).astype(np.int64)
    return _cycle(period, _DAILY_HARMONICS, turns, parts, groups, _ENOUGH_PER_DAY)


def _annual(axis: TimeAxis, clock: Ints, period: float, within: Cycle | None) -> Cycle:
    """`within` is the daily cycle, which then has a shape of its own in each season."""
    groups, calendar, step = axis.season(clock), axis.calendar, axis.label_step
    assert groups is not None
    assert calendar
    if isinstance(step, Months):
        return _of_months(groups, step)
    per_date = 1 if within is None else int(within.groups.max()) + 1
    nested = groups if within is None else groups * per_date + within.groups
    # Weekly stamps fall on other dates each year, so a mean per week would blur the cycle.
    per_day = calendar.day / step.width(axis.row_stamps)
    enough = _ENOUGH_PER_DAY if per_day >= 1 else np.inf
    if within is None and per_day >= 2:  # the hours of one day are no more years
        enough *= per_day
    turns, months = clock / (12 * calendar.month) % 1, calendar.month_of(clock // calendar.day) % 12
    cycle = _cycle(period, _ANNUAL_HARMONICS, turns, months, nested, enough)
    return cycle._replace(per_date=per_date)


def _cycle(
    period: float, most: int, turns: Floats, parts: Ints, groups: Ints, enough: float
) -> Cycle:
    if groups.max(initial=0) > len(groups):  # a day has 86 million milliseconds
        groups = np.unique(groups, return_inverse=True)[1]
    harmonics, angle = min(max(int(period / FEWEST_SAMPLES), 1), most), 2 * np.pi * turns
    waves = np.column_stack([np.cos(angle), np.sin(angle)])
    return Cycle(float(period), harmonics, turns, waves, parts, groups, enough)


def _slots(axis: TimeAxis, lead: int) -> Ints:
    """No lead longer than the record is forecast. An empty record counts as one gap."""
    size = max(axis.size, 1)
    return np.arange(size + min(lead, size))


def _foreseen_clock(axis: TimeAxis, slots: Ints, lead: int) -> Ints:
    """A forecast cannot know of holidays or jitter to come, so a hindcast must not either.

    Each slot gets the time that would have been expected from a stamp at least a lead before it.
    """
    earlier = np.maximum(slots - _LOOK_BACK * -(-lead // _LOOK_BACK), 0)
    return _expected_clock(axis, np.searchsorted(axis.slots, earlier, "right") - 1, slots)


def _expected_clock(axis: TimeAxis, rows: Ints, slots: Ints) -> Ints:
    stamps = axis.row_stamps
    assert stamps.calendar
    values = axis.label_step.advance(stamps, axis.slots, rows, slots - axis.slots[rows])
    return stamps.calendar.to_clock(values)


def _samples_in_year_and_day(axis: TimeAxis, clock: Ints | None) -> tuple[float, float]:
    """Steps that skip closed hours or days are counted on `clock`, or over the first year's."""
    calendar, width = axis.calendar, axis.label_step.width(axis.row_stamps)
    assert calendar
    year = 12 * calendar.month
    if isinstance(axis.label_step, Duration | Months):
        return year / width, calendar.day / width
    if clock is None:
        count = min(int(year / width), _MOST_PROBED) + 1
        clock = _expected_clock(axis, np.zeros(count, np.int64), np.arange(count))
    days = len(np.unique(clock // calendar.day))
    return (len(clock) - 1) * year / max(float(np.ptp(clock)), 1), round(len(clock) / days)
