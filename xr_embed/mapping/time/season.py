"""`season=`: each slot's date in the year, and how far from it another may lie."""

from collections.abc import Sequence
from datetime import timedelta

import numpy as np

from xr_embed.kernels import Floats
from xr_embed.mapping import checks
from xr_embed.mapping.time.axis import Span, TimeAxis
from xr_embed.mapping.time.durations import DAY, calendar_span, parse_duration
from xr_embed.mapping.time.spacings import Months

_SLACK = 1e-9  # years, for rounding


def read_season(axes: Sequence[TimeAxis], season: Span) -> tuple[list[Floats], float]:
    """The dates of each axis, and the reach, in years. The first axis is the record's own.

    A reach in months goes by the stamps' months, and any other by their days.
    """
    for axis in axes:
        if "annual" not in axis.cycles() or (len(axes) > 1 and not axis.is_dated()):
            raise ValueError(
                f"season={season!r} needs dates within the year, which {axis.dim!r} does not "
                "tell; give it dates at steps under a year, or leave season out"
            )
    axes = [axis.dated() for axis in axes]
    count, in_months = _reach(axes[0], checks.plain(season))
    places = [_places_in_year(axis, in_months) for axis in axes]
    return [place / year for place, year in places], count / places[0][1] + _SLACK


def _reach(axis: TimeAxis, season: Span) -> tuple[float, bool]:
    """A number of days or of months, and whether it is the latter."""
    if (span := calendar_span(season)) and span[0] == "month":
        return span[1], True
    if isinstance(season, str | timedelta | np.timedelta64):
        if (days := parse_duration("season", season) / DAY) < 0:
            raise ValueError(f"season={season!r} is negative; give a duration such as '30D'")
        return days, False
    count, step = checks.whole("season", season, 0), axis.label_step
    if isinstance(step, Months):
        return count * step.count, True
    assert axis.calendar
    return count * step.width(axis.row_stamps) / axis.calendar.day, False


def _places_in_year(axis: TimeAxis, in_months: bool) -> tuple[Floats, int]:
    """Each slot's month or day, and how many a year has."""
    calendar = axis.calendar
    assert calendar
    days = axis.clock() // calendar.day
    if in_months:
        return (calendar.month_of(days) % 12).astype(float), 12
    return calendar.day_of_year(days).astype(float), int(calendar.days_per_year)
