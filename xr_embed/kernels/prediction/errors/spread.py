"""Prediction intervals that follow the season and the recent volatility, and may be lopsided.

Each error is divided by the size that was expected of it when its forecast was issued. The bounds
are quantiles of the latest such ratios, times the size that is expected now. A run of misses
widens them for a while, as in adaptive conformal inference (Gibbs and Candès 2021).
"""

from collections.abc import Sequence

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.jit import ZERO, helper, kernel
from xr_embed.kernels.prediction.errors.intervals import windows
from xr_embed.kernels.prediction.errors.known import NO_LIMIT, known_by, overlap
from xr_embed.kernels.prediction.errors.sizes import expected_sizes

_USUAL_REACH = 2.5  # of an interval, in expected sizes; a limit nearer than that is the unit
_LARGEST_RATIO = 1e3  # so that an error after next to none stays finite
_FEWEST_FOR_SIZE = 8  # errors; the size that fewer gave is replaced by a later one
_FEWEST_FOR_TWO_TAILS = 4  # errors expected outside; with fewer the interval is symmetric
_MOST_GROWTH = 1.25  # no bound is further off than so many times the largest error so far
# A miss takes this share of the next misses away, and fades over so many outcomes.
_FEEDBACK, _FEEDBACK_MEMORY = 0.06, 20.0
_LEAST_MISSES, _MOST_MISSES = 0.25, 2.0  # that feedback may aim at, as shares of those asked for
_CAUTION = 10  # errors in runs show less of their tails, unless they hold many more runs than this
_ROUNDING = 1e-9


def bounds(
    forecast: Floats,
    observed: Floats,
    origins: Ints,
    leads: Ints,
    level: float,
    cycles: Sequence[Floats],
    floor: Floats,
    ceiling: Floats,
) -> tuple[Floats, Floats]:
    """Lower and upper bounds by (series, origin, lead), from the errors known at each origin.

    `origins` are rising slots by series, after any -1. `cycles` holds the phase of every slot in
    up to two cycles, in turns, the slower first. The limits broadcast against (series, origin, 1).
    """
    origins = np.array(origins, order="C")
    forecast, observed = (np.array(each.swapaxes(1, 2), order="C") for each in (forecast, observed))
    limits = np.empty((len(origins), 2, origins.shape[1], 1))
    limits[:, 0], limits[:, 1] = floor, ceiling
    sizes, spans = expected_sizes(observed - forecast, origins, leads, cycles)
    ends = np.full((len(origins), len(leads), 2, origins.shape[1]), np.nan)
    limits, kept = limits.reshape(limits.shape[:3]), windows(leads, level)
    _bounds(forecast, observed, sizes, spans, origins, limits, leads, kept, 1 - level, ends)
    return ends[:, :, 0].swapaxes(1, 2), ends[:, :, 1].swapaxes(1, 2)


@kernel
def _bounds(
    forecasts: Floats,
    outcomes: Floats,
    sizes: Floats,
    spans: Floats,
    origins: Ints,
    limits: Floats,
    leads: Ints,
    kept: Ints,
    outside: float,
    ends: Floats,
) -> None:
    """Arrays run over series, any leads, any pair of lower and upper, and origins."""
    ranked, arrivals = np.empty(kept.max()), np.empty(origins.shape[1])
    for row, column in np.ndindex(len(origins), len(leads)):
        forecast, observed, size = forecasts[row, column], outcomes[row, column], sizes[row, column]
        floor, ceiling = limits[row, 0], limits[row, 1]
        lower, upper = ends[row, column, 0], ends[row, column, 1]
        lead, window = int(leads[column]), int(kept[column])
        known, seen, sized_from = ZERO, 0, 0
        span = overlap(lead)
        largest = latest = surplus = 0.0
        for at in range(origins.shape[1]):
            first, known = known, known_by(origins[row], at, lead, NO_LIMIT, known)
            for due in range(first, known):
                error = observed[due] - forecast[due]
                if abs(error) < np.inf:
                    room = abs((ceiling[due] if error > 0 else floor[due]) - forecast[due])
                    is_sized = due >= sized_from and seen >= _FEWEST_FOR_SIZE and size[due] > 0
                    unit = min(_USUAL_REACH * size[due if is_sized else at], room)
                    arrivals[seen] = _ratio(error, unit)
                    _rank(ranked, arrivals, seen, window)
                    seen, latest, largest = seen + 1, abs(error), max(largest, abs(error))
                    sized_from = at if seen <= _FEWEST_FOR_SIZE else sized_from
                    if not np.isnan(lower[due]):
                        missed = not lower[due] <= observed[due] <= upper[due]
                        # Overlapping forecasts miss together, and count as one.
                        change = outside - missed - surplus / (_FEEDBACK * _FEEDBACK_MEMORY)
                        surplus += _FEEDBACK * change / span

            # The next error is as likely to fall into any of the count + 1 gaps between these.
            count = min(seen, window)
            gaps = outside * (count + 1) + _ROUNDING
            if gaps < 1 or np.isnan(forecast[at]):
                continue
            gaps = max(gaps / (1 + _CAUTION * (spans[row, column, at] - 1) / count), 1.0)
            if gaps < _FEWEST_FOR_TWO_TAILS:
                down = up = _largest_but(ranked, count, int(gaps) - 1)
            else:
                gaps *= min(max(1 + surplus, _LEAST_MISSES), _MOST_MISSES)
                down, up = _two_tails(ranked, count, gaps)
            unit, most = _USUAL_REACH * size[at], _MOST_GROWTH * largest
            if down <= 0 and up <= 0 and latest > 0:  # a peg has just moved, and may again
                down, up, unit = 1.0, 1.0, latest
            lower[at] = _bound(forecast[at], -1.0, down, unit, most, floor[at])
            upper[at] = _bound(forecast[at], 1.0, up, unit, most, ceiling[at])


@helper
def _ratio(error: float, unit: float) -> float:
    return min(max(error / unit, -_LARGEST_RATIO), _LARGEST_RATIO) if error else 0.0


@helper
def _bound(
    forecast: float, side: float, ratio: float, unit: float, most: float, limit: float
) -> float:
    room = abs(limit - forecast)
    distance = min(max(ratio, 0.0) * min(unit, room), most)
    return limit if distance >= room else forecast + side * distance


@helper
def _count_below(ranked: Floats, count: int, value: float) -> int:
    """Bisect, without a branch that the processor would have to guess."""
    first = 0
    while count > 1:
        half = count // 2
        first += half * int(ranked[np.uint64(first + half - 1)] < value)
        count -= half
    return first + int(count > 0 and ranked[np.uint64(first)] < value)


@helper
def _rank(ranked: Floats, arrivals: Floats, newest: int, window: int) -> None:
    """Keep the latest `window` arrivals in rising order."""
    count, hole = min(newest, window), newest
    if newest >= window:
        hole = _count_below(ranked, count, arrivals[newest - window])
    place = _count_below(ranked, count, arrivals[newest])
    if place > hole:
        place -= 1
        for i in range(hole, place):
            ranked[np.uint64(i)] = ranked[np.uint64(i + 1)]
    else:
        for i in range(hole, place, -1):
            ranked[np.uint64(i)] = ranked[np.uint64(i - 1)]
    ranked[place] = arrivals[newest]


@helper
def _largest_but(ranked: Floats, count: int, skipped: int) -> float:
    """The largest magnitude once so many are skipped."""
    first, last = 0, count - 1
    for _ in range(skipped):
        if -ranked[first] > ranked[last]:
            first += 1
        else:
            last -= 1
    return float(max(-ranked[first], ranked[last]))


@helper
def _two_tails(ranked: Floats, count: int, gaps: float) -> tuple[float, float]:
    """The ratios downward and upward that leave so many gaps outside, half on each side.

    A tail that ends in a tie, as dry days do at zero, passes the share that it cannot use on.
    """
    below = above = tail = min(max(gaps / 2, 1.0), count / 2)
    low, high = int(tail), count - 1 - int(tail)
    if ranked[low - 1] == ranked[low]:
        above += max(tail - 1 - _count_below(ranked, count, ranked[low]), 0)
    if ranked[high + 1] == ranked[high]:
        higher = count - _count_below(ranked, count, np.nextafter(ranked[high], np.inf))
        below += max(tail - 1 - higher, 0)
    return -_between(ranked, count, below - 1), _between(ranked, count, count - above)


@helper
def _between(ranked: Floats, count: int, place: float) -> float:
    first = min(int(place), count - 2)
    return float(ranked[first] + (place - first) * (ranked[first + 1] - ranked[first]))
