"""Whether stretches of a series recur upside down, as the two wings of Lorenz's system do.

Many systems have such a symmetry, and then each stretch teaches its mirror image too.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from xr_embed.kernels import Floats
from xr_embed.kernels.base.thinning import scattered

_WINDOW, _FEWEST_WINDOWS, _MOST_WINDOWS = 32, 96, 512
_CLOSEST = 5  # one in so many windows, the best matched, decide
_MISFIT = 0.05  # the most that is left of two matched windows' squares when they are added
_FLAT = 0.02  # of the variance: flatter windows all look alike, and tell nothing


def mirror_level(values: Floats) -> float | None:
    """The level of that mirror, for a single series by time and channel; or None."""
    if values.shape[1] > 1 or len(values) < _WINDOW:
        return None
    windows = sliding_window_view(values[:, 0], _WINDOW)
    windows = windows[scattered(np.flatnonzero(~np.isnan(windows).any(axis=1)), _MOST_WINDOWS)]
    if len(windows) < _FEWEST_WINDOWS:
        return None
    levels = windows.mean(axis=1)
    shapes = windows - levels[:, None]
    squares = (shapes**2).sum(axis=1)
    asking = slice(None, None, 2)  # a window's neighbour in time would find the same
    sizes = squares[asking, None] + squares + _FLAT * _WINDOW * np.nanvar(values)
    misfits = 1 + 2 * shapes[asking] @ shapes.T / sizes
    partners, least = misfits.argmin(axis=1), misfits.min(axis=1)
    closest = np.argsort(least, kind="stable")[: len(least) // _CLOSEST]
    if np.median(least[closest]) > _MISFIT:
        return None
    return float(np.median((levels[asking] + levels[partners])[closest]) / 2)
