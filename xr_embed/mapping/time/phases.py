"""Where the slots of an axis, and those that a forecast reaches, lie in the year and the day."""

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.prediction.plan import Phase
from xr_embed.mapping.time.axis import TimeAxis
from xr_embed.mapping.time.spacings import Duration, Months

# Enough for a value per month, per hour, and per week of a counted year.
_ANNUAL_HARMONICS, _DAILY_HARMONICS, _COUNTED_HARMONICS = 6, 12, 26
_FEWEST_SAMPLES = 1.99  # in a cycle that the step resolves
_LOOK_BACK = 64  # slots
_MOST_PROBED = 100_000  # slots


def calendar_phases(axis: TimeAxis, lead: int) -> dict[str, Phase]:
    """The "annual" and the "daily" cycle, as far as the dates resolve them."""
    stamps, step, calendar = axis.row_stamps, axis.label_step, axis.row_stamps.calendar
    if calendar is None or axis.size < 2:
        return {}
    slots, year = _slots(axis, lead), 12 * calendar.month
    if isinstance(step, Months) and axis.step:
        turns = axis.months(slots) % 12 / 12
        return _resolved(annual=_phase(turns, 12 / step.count, _ANNUAL_HARMONICS))
    if year < _FEWEST_SAMPLES * step.width(stamps):
        return {}
    # A forecast cannot know of holidays or jitter to come, so a hindcast must not either. Each
    # slot gets the time that would have been expected from a stamp at least a lead before it.
    earlier = np.maximum(slots - _LOOK_BACK * -(-lead // _LOOK_BACK), 0)
    clock = _expected_clock(axis, np.searchsorted(axis.slots, earlier, "right") - 1, slots)
    per_year, per_day = _samples_in_year_and_day(axis)
    return _resolved(
        annual=_phase(clock / year % 1, per_year, _ANNUAL_HARMONICS),
        daily=_phase(clock % calendar.day / calendar.day, per_day, _DAILY_HARMONICS),
    )


def counted_phase(axis: TimeAxis, lead: int, period: int) -> Phase:
    return _phase(_slots(axis, lead) % period / period, period, _COUNTED_HARMONICS)


def _slots(axis: TimeAxis, lead: int) -> Ints:
    """No lead longer than the record is forecast. An empty record counts as one gap."""
    size = max(axis.size, 1)
    return np.arange(size + min(lead, size))


def _phase(turns: Floats, period: float, most: int) -> Phase:
    return Phase(turns, float(period), min(int(period / _FEWEST_SAMPLES), most))


def _resolved(**phases: Phase) -> dict[str, Phase]:
    return {name: phase for name, phase in phases.items() if phase.harmonics}


def _expected_clock(axis: TimeAxis, rows: Ints, slots: Ints) -> Ints:
    stamps = axis.row_stamps
    assert stamps.calendar
    values = axis.label_step.advance(stamps, axis.slots, rows, slots - axis.slots[rows])
    return stamps.calendar.to_clock(values)


def _samples_in_year_and_day(axis: TimeAxis) -> tuple[float, float]:
    """Steps that skip closed hours or days are counted over the first year's expected stamps."""
    calendar, width = axis.row_stamps.calendar, axis.label_step.width(axis.row_stamps)
    assert calendar
    year = 12 * calendar.month
    if isinstance(axis.label_step, Duration | Months):
        return year / width, calendar.day / width
    count = min(int(year / width), _MOST_PROBED)
    clock = _expected_clock(axis, np.zeros(count + 1, np.int64), np.arange(count + 1))
    days = len(np.unique(clock // calendar.day))
    return count * year / float(clock[-1] - clock[0]), round((count + 1) / days)
