"""Each slot's place in the cycles of a time axis: the day, the year, or a number of samples."""

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.seasons.cycles import Cycle
from xr_embed.mapping.time.axis import TimeAxis
from xr_embed.mapping.time.spacings import Months

# The mean of n samples takes 1/n of their variance with it. Monthly means are the convention for
# any record that has two; days and hours can afford to be stricter.
_ENOUGH_PER_MONTH, _ENOUGH_PER_DAY = 2, 8
_STEPS_PER_YEAR = (2, 3, 4, 6, 12)  # whole months


def daily_cycle(axis: TimeAxis) -> Cycle | None:
    groups, calendar = axis.time_of_day(), axis.calendar
    if groups is None or calendar is None:
        return None
    phase = axis.clock() % calendar.day / calendar.day
    return _cycle(groups, phase, (12 * phase).astype(np.int64), _ENOUGH_PER_DAY)


def annual_cycle(axis: TimeAxis, within: Cycle | None) -> Cycle | None:
    """`within` is the daily cycle, which then has a shape of its own in each season."""
    if years := axis.step_in_years():
        whole = [count for count in _STEPS_PER_YEAR if abs(count * years - 1) < 0.01]
        return counted_cycle(axis, whole[0]) if whole else None
    groups, calendar = axis.season(), axis.calendar
    if groups is None or calendar is None:
        return None
    nested = groups if within is None else groups * (within.groups.max() + 1) + within.groups
    if isinstance(axis.label_step, Months):
        return _cycle(nested, groups / 12, groups, _ENOUGH_PER_MONTH)
    clock = axis.clock()
    # Weekly stamps fall on other dates each year, so a mean per week would blur the cycle.
    per_day = calendar.day / axis.label_step.width(axis.row_stamps)
    enough = _ENOUGH_PER_DAY if per_day >= 1 else np.inf
    if within is None and per_day >= 2:  # the hours of one day are no more years
        enough *= per_day
    months = calendar.month_of(clock // calendar.day) % 12
    cycle = _cycle(nested, clock / (12 * calendar.month), months, enough)
    return cycle._replace(per_date=1 if within is None else int(within.groups.max()) + 1)


def counted_cycle(axis: TimeAxis, period: int) -> Cycle:
    groups = np.arange(axis.size) % period
    return _cycle(groups, groups / period, 12 * groups // period, _ENOUGH_PER_MONTH)


def _cycle(groups: Ints, phase: Floats, parts: Ints, enough: float) -> Cycle:
    if groups.max(initial=0) > len(groups):  # a day has 86 million milliseconds
        groups = np.unique(groups, return_inverse=True)[1]
    angle = 2 * np.pi * (phase % 1)
    return Cycle(groups, enough, np.column_stack([np.cos(angle), np.sin(angle)]), parts)
