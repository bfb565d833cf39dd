"""The limits that a series' past shows, and how far past its range a forecast may go.

Zero is a floor for a series that has never been negative, unless it is steadily on its way down.
The least or greatest value so far is a limit if values crowd against it, as those of an ice
fraction do against 1. So is 1 or 100 for a positive series that has turned back from it again and
again.
"""

from functools import partial

import numpy as np

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.jit import kernel
from xr_embed.kernels.prediction.task import Task

_EDGE = 1e-3  # of the range: values so close to an extreme are at it
_CROWD, _FEWEST_IN_CROWD = 0.05, 4  # a sine has 2% of its values at each edge
_FALLING, _FEWEST_LOWS = 0.25, 8  # new lows, as a share of the samples
_MOVED_SHARE, _MOVED_SPREADS = 0.1, 0.6
_NEAR_ZERO = 0.02  # of the greatest value
_MARGIN, _ATTRACTOR_MARGIN = 0.25, 0.2  # of the range
_GROWTH = 4.0  # times the pace at which the range has grown so far
_COMPOUNDING = 3.0  # 2 would go on at the rate of the later half of the past
_ROUND_CEILINGS = (1.0, 100.0)
_NEAR, _AWAY, _FEWEST_APPROACHES = 0.95, 0.9, 3  # shares of such a ceiling
_PEGGED, _PEGGED_LEADS = 60, 10  # in samples, and in leads


def shown(task: Task) -> tuple[Floats, Floats]:
    """The floor and the ceiling at each origin; infinite where there is none."""

    def find() -> tuple[Floats, Floats]:
        ceilings = -_floors(-task.x, False)
        for ceiling in _ROUND_CEILINGS:
            _lower_to(ceiling, task.x, ceilings)
        return task.at_origins(_floors(task.x, True)), task.at_origins(ceilings)

    return task.once(shown, find)


def plausible(task: Task) -> tuple[Floats, Floats]:
    """Bounds on each forecast that leave room for a trend, but not for a fit that has run away.

    A value that has long stood still, as a pegged currency does, is expected to stay.
    """
    low, high = within_reach(task)
    is_pegged = task.at_origins(_runs(task.x)) >= np.maximum(_PEGGED, _PEGGED_LEADS * task.leads)
    latest = task.at_origins(task.x)
    return np.where(is_pegged, latest, low), np.where(is_pegged, latest, high)


def within_reach(task: Task) -> tuple[Floats, Floats]:
    """The range so far, with room for a trend, and for growth by a factor as the peak has grown."""
    low, high = _widened(task, _MARGIN)
    if (may_compound := is_proportional(task, may_be_zero=False)).any():
        peaks, origins = np.fmax.accumulate(task.x, axis=1), task.origins[..., None]
        peak, earlier = (
            task.at_origins(peaks),
            np.take_along_axis(peaks[..., None], origins // 2, 1),
        )
        rate = _COMPOUNDING * np.log(np.where(may_compound, peak / earlier, 1.0))
        high = np.fmax(high, peak * np.exp(rate * np.minimum(task.leads / (origins + 1), 1)))
    return low, high


def is_proportional(task: Task, *, may_be_zero: bool) -> Bools:
    """At each origin: whether the past is positive, and its level has moved by a good part.

    If it `may_be_zero`, so is one that comes close to that. The rest, such as temperatures, keep
    their forecasts in any units. Origins before the start go by the start.
    """
    low, high = extremes(task)
    has_moved = task.once(_has_moved, partial(_has_moved, task))
    if not may_be_zero:
        return np.asarray((low > 0) & has_moved)
    known = task.x[:, : task.start + 1]
    ends = (each.reduce(known, axis=1)[:, None, None] for each in (np.fmin, np.fmax))
    least, greatest = np.fmin(low, next(ends)), np.fmax(high, next(ends))
    return np.asarray((least >= 0) & (has_moved | (least < _NEAR_ZERO * greatest)))


def _has_moved(task: Task) -> Bools:
    """Whether the means of the past's two halves differ, beside both its level and its spread."""
    is_valid, lasts = ~np.isnan(task.x), np.maximum(task.origins, task.start)
    values = np.where(is_valid, task.centred, 0.0)
    count, total, squares = (each.cumsum(axis=1) for each in (is_valid, values, values**2))

    def at(sums: Floats, slots: Ints = lasts) -> Floats:
        return np.take_along_axis(sums, slots, axis=1)

    mean, earlier = at(total) / at(count), at(total, lasts // 2) / at(count, lasts // 2)
    change, variance = 2 * (mean - earlier), at(squares) / at(count) - mean**2
    is_large = abs(change) > _MOVED_SHARE * (mean + task.centre)
    return np.asarray(is_large & (change**2 > _MOVED_SPREADS**2 * variance))[..., None]


def attractor(task: Task) -> tuple[Floats, Floats]:
    """Bounds for a series that keeps returning to the same states, and so has no trend."""
    return _widened(task, _ATTRACTOR_MARGIN, growth=0.0)


def _widened(task: Task, share: float, growth: float = _GROWTH) -> tuple[Floats, Floats]:
    """The range so far, with a share of its width and room for a trend on each side."""
    low, high = extremes(task)
    pace = growth * task.leads / (task.origins[..., None] + 1) if growth else 0.0
    margin = (high - low) * (share + pace)
    return low - margin, high + margin


def extremes(task: Task) -> list[Floats]:
    """The least and the greatest value up to each origin."""

    def find() -> list[Floats]:
        return [task.at_origins(each.accumulate(task.x, axis=1)) for each in (np.fmin, np.fmax)]

    return task.once(extremes, find)


def _runs(x: Floats) -> Floats:
    """At each valid sample, how many in a row have had its value."""
    is_valid = ~np.isnan(x)
    seen = np.cumsum(is_valid, axis=1)
    latest = np.maximum.accumulate(is_valid * np.arange(x.shape[1]), axis=1)
    is_new = np.diff(np.take_along_axis(x, latest, axis=1), axis=1, prepend=np.nan) != 0
    return np.asarray(seen - np.maximum.accumulate(is_new * seen, axis=1) + 1.0)


@kernel
def _lower_to(ceiling: float, x: Floats, ceilings: Floats) -> None:
    for row in range(len(x)):
        approaches, is_near = 0, False
        for t, value in enumerate(x[row]):
            if value < 0 or value > ceiling:
                break
            approaches += value >= _NEAR * ceiling and not is_near
            is_near = value >= _NEAR * ceiling or (is_near and not value < _AWAY * ceiling)
            if approaches >= _FEWEST_APPROACHES:
                ceilings[row, t] = min(ceilings[row, t], ceiling)


@kernel
def _floors(x: Floats, zero_counts: bool) -> Floats:
    floors = np.empty(x.shape)
    for row in range(len(x)):
        low, high, floor = np.inf, -np.inf, -np.inf
        valid = crowd = lows = 0
        anchor = np.inf  # the least value when the crowd began
        for t, value in enumerate(x[row]):
            if not np.isnan(value):
                valid, lows = valid + 1, lows + (value < low)
                low, high = min(low, value), max(high, value)
                edge = _EDGE * (high - low)
                if low < anchor - edge:
                    anchor, crowd = low, 0
                crowd += value <= low + edge
                if crowd >= max(_CROWD * valid, _FEWEST_IN_CROWD):
                    floor = low
                elif zero_counts and low >= 0 and lows < max(_FALLING * valid, _FEWEST_LOWS):
                    floor = 0.0
                else:
                    floor = -np.inf
            floors[row, t] = floor
    return floors
