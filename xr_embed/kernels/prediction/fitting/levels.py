"""The mean and the memory of a series, as they stand at each origin."""

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.jit import kernel
from xr_embed.kernels.prediction.fitting.normal import moments
from xr_embed.kernels.prediction.task import Task


def library_mean(task: Task) -> Floats:
    """By series and origin, with an axis for the leads."""
    origins, window = task.origins, task.window or task.x.shape[1]
    return task.once(library_mean, lambda: _means(task.x, origins, task.limit, window)[..., None])


@kernel
def _means(x: Floats, origins: Ints, limit: int, window: int) -> Floats:
    means = np.full(origins.shape, np.nan)
    for row in range(len(x)):
        count, total = 0, 0.0
        base, t = np.nan, 0  # sums are measured from the first sample, so a constant stays exact
        for at, origin in enumerate(origins[row]):
            while t <= min(origin, limit):
                if t >= window and not np.isnan(x[row, t - window]):
                    count, total = count - 1, total - (x[row, t - window] - base)
                if not np.isnan(x[row, t]):
                    base = x[row, t] if np.isnan(base) else base
                    count, total = count + 1, total + (x[row, t] - base)
                t += 1
            if origin >= 0 and count:
                means[row, at] = base + total / count
    return means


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
