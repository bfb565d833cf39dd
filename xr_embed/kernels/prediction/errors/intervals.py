"""The plain interval of a named model, and how many errors any interval goes by."""

import math

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.jit import ZERO, helper, kernel
from xr_embed.kernels.base.lanes import WIDTH, load, smaller, splat, store, where
from xr_embed.kernels.prediction.errors.known import NO_LIMIT, known_by

_FEWEST_ORIGINS, _LONGEST_WINDOW = 250, 5_000
_EXPECTED_MISSES, _ERRORS_PER_LEAD = 5, 20


def calibration_size(level: float) -> int:
    """How many forecasts from before the start it takes for a few to miss their interval."""
    return min(max(_FEWEST_ORIGINS, round(_EXPECTED_MISSES / (1 - level))), _LONGEST_WINDOW)


def windows(leads: Ints, level: float) -> Ints:
    """How many of the latest errors count. Those at a long lead overlap, so more are needed."""
    wanted = np.maximum(2 * calibration_size(level), _ERRORS_PER_LEAD * leads)
    return np.minimum(wanted, _LONGEST_WINDOW)


def half_widths(errors: Floats, origins: Ints, leads: Ints, level: float) -> Floats:
    """The `level` quantile of the latest absolute errors that are known at each origin."""
    widths = np.full(errors.shape, np.nan)
    _half_widths(errors, origins, leads, windows(leads, level), level, widths)
    return widths


@helper
def _next_value(ring: Floats, size: int, value: float, direction: float, spare: Floats) -> float:
    """The nearest of the ring's values above `value`, or below it if `direction` is -1."""
    nearest = splat(np.inf)
    for at in range(0, size, WIDTH):
        values = load(ring, at) * splat(direction)
        nearest = smaller(where(splat(value * direction) < values, values, splat(np.inf)), nearest)
    store(spare, 0, nearest)
    least = np.inf
    for lane in range(WIDTH):
        least = min(least, spare[lane])
    return least * direction


@kernel
def _half_widths(
    errors: Floats, origins: Ints, leads: Ints, windows: Ints, level: float, widths: Floats
) -> None:
    """Most new errors leave the quantile where it is, so count around it and do not sort."""
    ring, spare = np.empty(windows.max() + WIDTH), np.empty(WIDTH)
    for row in range(len(errors)):
        for column in range(len(leads)):
            ring[: min(windows[column], origins.shape[1]) + WIDTH] = np.nan
            known, place = ZERO, 0
            size = below = up_to = 0
            quantile = 0.0
            for at in range(origins.shape[1]):
                first, known = known, known_by(origins[row], at, leads[column], NO_LIMIT, known)
                for due in range(first, known):
                    new, old = abs(errors[row, due, column]), ring[place]
                    if new < np.inf:
                        below += int(new < quantile) - int(old < quantile)
                        up_to += int(new <= quantile) - int(old <= quantile)
                        ring[place], size = new, max(size, place + 1)
                        place = place + 1 if place + 1 < windows[column] else 0
                # The next error is as likely to fall into any of the size + 1 gaps between these.
                rank = max(math.ceil(level * (size + 1) - 1e-9), 1)
                if rank > size:
                    continue
                while not below < rank <= up_to:
                    quantile = _next_value(ring, size, quantile, np.sign(rank - below - 0.5), spare)
                    below = up_to = 0
                    for i in range(size):
                        below += ring[np.uint64(i)] < quantile
                        up_to += ring[np.uint64(i)] <= quantile
                widths[row, at, column] = quantile
