"""The mean, smoothed levels and memory of a series, as they stand at each origin."""

from functools import partial
from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.jit import kernel
from xr_embed.kernels.prediction.fitting.normal import moments
from xr_embed.kernels.prediction.task import Task

_QUICK, _SLOW = 0.3, 0.08  # the weights of the latest sample in two smoothed levels


class Levels(NamedTuple):
    """By series and origin, with an axis for the leads."""

    mean: Floats  # of the library
    quick: Floats
    slow: Floats
    drift: Floats  # per sample, from the mean to the quick level
    delay: Floats  # samples by which that lags the origin


def levels(task: Task) -> Levels:
    return task.once(Levels, partial(_levels, task))


def _levels(task: Task) -> Levels:
    found = np.full((len(Levels._fields), *task.origins.shape), np.nan)
    origins, window = np.ascontiguousarray(task.origins), task.window or task.x.shape[1]
    _follow(task.x, origins, task.limit, window, Levels(*found))
    return Levels(*found[..., None])


@kernel
def _follow(x: Floats, origins: Ints, limit: int, window: int, levels: Levels) -> None:
    """Keep the library's mean and the smoothed levels, each with the mean time of its samples."""
    for row in range(len(x)):
        count = total = times = seen = quick = quick_time = slow = quick_kept = slow_kept = 0.0
        base, t = np.nan, 0  # sums are measured from the first sample, so a constant stays exact
        for at, origin in enumerate(origins[row]):
            while t <= origin:
                if t >= window and not np.isnan(x[row, t - window]):
                    count, times = count - 1, times - (t - window)
                    total -= x[row, t - window] - base
                if not np.isnan(x[row, t]):
                    base, seen = base if seen else x[row, t], seen + 1
                    value = x[row, t] - base
                    if t <= limit:
                        count, total, times = count + 1, total + value, times + t
                    quick += (value - quick) * max(1 - quick_kept, 1 / seen)
                    quick_time += (t - quick_time) * max(1 - quick_kept, 1 / seen)
                    slow += (value - slow) * max(1 - slow_kept, 1 / seen)
                    quick_kept = slow_kept = 1.0
                quick_kept *= 1 - _QUICK  # in a gap too, so that a long one is a fresh start
                slow_kept *= 1 - _SLOW
                t += 1
            if origin >= 0 and count:
                levels.mean[row, at] = base + total / count
                levels.quick[row, at] = base + quick
                levels.slow[row, at] = base + slow
                elapsed = max(quick_time - times / count, 1)
                levels.drift[row, at] = (quick - total / count) / elapsed
                levels.delay[row, at] = origin - quick_time


@kernel
def memory(x: Floats, first: int, last: int) -> Floats:
    """The correlation of successive samples, from 0 to 1, less its bias (Kendall 1954)."""
    result = np.zeros(len(x))
    for row in range(len(x)):
        count, _, squares = moments(x[row], first, last)
        pairs = steps = 0.0
        for t in range(first + 1, last + 1):
            step = x[row, t] - x[row, t - 1]
            if not np.isnan(step):
                pairs, steps = pairs + 1, steps + step**2
        if pairs and squares > 0:
            correlation = max(1 - steps / pairs / (2 * squares / count), 0.0)
            result[row] = min(correlation + (1 + 3 * correlation) / count, 1.0)
    return result
