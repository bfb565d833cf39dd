"""The limits that a series' past shows, and how far past its range a forecast may go.

Zero is a floor for a series that has never been negative, unless it is steadily on its way down.
The least or greatest value so far is a limit if values crowd against it, as those of an ice
fraction do against 1.
"""

import numpy as np

from xr_embed.kernels import Floats
from xr_embed.kernels.base.jit import kernel
from xr_embed.kernels.prediction.task import Task

_EDGE = 1e-3  # of the range: values so close to an extreme are at it
_CROWD, _FEWEST_IN_CROWD = 0.05, 4  # a sine has 2% of its values at each edge
_FALLING, _FEWEST_LOWS = 0.25, 8  # new lows, as a share of the samples
_MARGIN, _INTERVAL_MARGIN, _ATTRACTOR_MARGIN = 0.25, 0.4, 0.2  # of the range
_GROWTH = 4.0  # times the pace at which the range has grown so far
_PEGGED, _PEGGED_LEADS = 60, 10  # in samples, and in leads


def shown(task: Task) -> tuple[Floats, Floats]:
    """The floor and the ceiling at each origin; infinite where there is none."""
    return task.at_origins(_floors(task.x, True)), -task.at_origins(_floors(-task.x, False))


def plausible(task: Task) -> tuple[Floats, Floats]:
    """Bounds on each forecast that leave room for a trend, but not for a fit that has run away.

    A value that has long stood still, as a pegged currency does, is expected to stay.
    """
    low, high = _widened(task, _MARGIN)
    is_pegged = task.at_origins(_runs(task.x)) >= np.maximum(_PEGGED, _PEGGED_LEADS * task.leads)
    latest = task.at_origins(task.x)
    return np.where(is_pegged, latest, low), np.where(is_pegged, latest, high)


def conceivable(task: Task) -> tuple[Floats, Floats]:
    """Wider bounds, on the ends of an interval."""
    return _widened(task, _INTERVAL_MARGIN)


def attractor(task: Task) -> tuple[Floats, Floats]:
    """Bounds for a series that keeps returning to the same states, and so has no trend."""
    return _widened(task, _ATTRACTOR_MARGIN, growth=0.0)


def _widened(task: Task, share: float, growth: float = _GROWTH) -> tuple[Floats, Floats]:
    """The range so far, with a share of its width and room for a trend on each side."""
    low = task.at_origins(np.fmin.accumulate(task.x, axis=1))
    high = task.at_origins(np.fmax.accumulate(task.x, axis=1))
    pace = growth * task.leads / (task.origins[..., None] + 1) if growth else 0.0
    margin = (high - low) * (share + pace)
    return low - margin, high + margin


def _runs(x: Floats) -> Floats:
    """At each valid sample, how many in a row have had its value."""
    is_valid = ~np.isnan(x)
    seen = np.cumsum(is_valid, axis=1)
    latest = np.maximum.accumulate(is_valid * np.arange(x.shape[1]), axis=1)
    is_new = np.diff(np.take_along_axis(x, latest, axis=1), axis=1, prepend=np.nan) != 0
    return np.asarray(seen - np.maximum.accumulate(is_new * seen, axis=1) + 1.0)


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
