"""Forecasts that fit next to nothing, and so hold up on short and trending records."""

import numpy as np

from xr_embed.kernels import Floats
from xr_embed.kernels.base.jit import kernel
from xr_embed.kernels.prediction.task import Task

_QUICK, _SLOW = 0.3, 0.08  # the weights of the latest sample in two smoothed levels


def persistence(task: Task) -> Floats:
    return np.repeat(task.at_origins(task.x), len(task.leads), axis=2)


def mean(task: Task) -> Floats:
    means = task.running_mean(task.centred) + task.centre[..., None]
    return np.repeat(means, len(task.leads), axis=2)


def smoothers(task: Task, first: int, last: int) -> Floats:
    """Add an axis for four forecasts; the samples from `first` to `last` set the rate of decay.

    They are a decay to the mean, a slow level, a quick level, and that with the drift which has
    carried it from the mean.
    """
    x = task.centred
    times = np.where(np.isnan(x), np.nan, np.arange(x.shape[1]))
    average, quick = task.running_mean(x), task.at_origins(_smoothed(x, _QUICK))
    middle, lately = task.running_mean(times), task.at_origins(_smoothed(times, _QUICK))
    drift = (quick - average) / np.maximum(lately - middle, 1)
    memory = _memory(x, first, last)[:, None, None]
    result = task.empty(4)
    result[..., 0] = average + memory**task.leads * (task.at_origins(x) - average)
    result[..., 1] = task.at_origins(_smoothed(x, _SLOW))
    result[..., 2] = quick
    result[..., 3] = quick + drift * (task.origins[..., None] + task.leads - lately)
    return result + task.centre[..., None, None]


@kernel
def _smoothed(x: Floats, rate: float) -> Floats:
    """The exponentially weighted mean of the valid samples so far."""
    result = np.empty(x.shape)
    for row in range(len(x)):
        total = weights = 0.0
        for t, value in enumerate(x[row]):
            if not np.isnan(value):
                total, weights = (1 - rate) * total + value, (1 - rate) * weights + 1
            result[row, t] = total / weights
    return result


@kernel
def _memory(x: Floats, first: int, last: int) -> Floats:
    """The correlation of successive samples, from 0 to 1, less its bias (Kendall 1954)."""
    result = np.zeros(len(x))
    for row in range(len(x)):
        count = pairs = 0
        total = squares = steps = 0.0
        for t in range(first, last + 1):
            if not np.isnan(x[row, t]):
                count, total, squares = count + 1, total + x[row, t], squares + x[row, t] ** 2
                if t > first and not np.isnan(x[row, t - 1]):
                    pairs, steps = pairs + 1, steps + (x[row, t] - x[row, t - 1]) ** 2
        variance = squares / count - (total / count) ** 2
        if pairs and variance > 0:
            correlation = max(1 - steps / pairs / (2 * variance), 0.0)
            result[row] = min(correlation + (1 + 3 * correlation) / count, 1.0)
    return result
