"""The least-squares line through the library, as it stands at each origin."""

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.jit import kernel
from xr_embed.kernels.prediction.task import Task


def line(task: Task) -> Floats:
    """Its value at each forecast's valid time. That through a single sample is level."""
    height, slope = _fitted(task, task.origins)
    return np.asarray(height[..., None] + slope[..., None] * task.leads)


def slope_at_start(task: Task) -> Floats:
    """A column, with 0 for an empty library."""
    return np.nan_to_num(_fitted(task, np.full((len(task.x), 1), task.start))[1])


def _fitted(task: Task, origins: Ints) -> tuple[Floats, Floats]:
    height, slope = np.full((2, *origins.shape), np.nan)
    window = task.window or task.x.shape[1]
    _follow_line(task.x, np.ascontiguousarray(origins), task.limit, window, height, slope)
    return height, slope


@kernel
def _follow_line(
    x: Floats, origins: Ints, limit: int, window: int, height: Floats, slope: Floats
) -> None:
    """Samples enter and leave by Welford's updates, which lose no digits to a late time."""
    for row in range(len(x)):
        count, t, mean_time, mean, squares, products = 0, 0, 0.0, 0.0, 0.0, 0.0
        for at, origin in enumerate(origins[row]):
            while t <= origin:
                for time, sign in ((t - window, -1), (t, 1)):
                    if not 0 <= time <= limit or np.isnan(x[row, time]):
                        continue
                    count += sign
                    if count == 0:
                        mean_time = mean = squares = products = 0.0
                        continue
                    late, share = time - mean_time, sign / count
                    mean_time += share * late
                    mean += share * (x[row, time] - mean)
                    squares += sign * late * (time - mean_time)
                    products += sign * late * (x[row, time] - mean)
                t += 1
            if origin >= 0 and count:
                slope[row, at] = products / squares if count > 1 else 0.0
                height[row, at] = mean + slope[row, at] * (origin - mean_time)
