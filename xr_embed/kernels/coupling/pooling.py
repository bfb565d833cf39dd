"""Runs of one system as a single series, without what would act as a common driver.

That is a course in time that all runs share, such as the response to a stimulus or a forcing; and a
level that is each run's own, such as a subject's.
"""

from typing import Literal

import numpy as np
from scipy.special import fdtrc

from xr_embed.kernels import Bools, Floats, Ints

Removal = Literal["never", "if shown", "always"]  # the last is of the shared course alone

_CHANCE = 1e-3  # that runs of independent noise seem to have either


def end_to_end(x: Floats, removal: Removal) -> Floats:
    """`x` is over row, run and time. Each run is followed by a gap as long as itself."""
    for axis in () if removal == "never" else (1, 2):
        contrasts = _contrasts(x, axis)
        is_shown = (removal == "always" and axis == 1) | _has_means(x, contrasts, axis)
        x = np.where(is_shown[:, None, None], contrasts, x)
    return np.concatenate([x, np.full_like(x, np.nan)], axis=2).reshape(len(x), -1)


def _contrasts(x: Floats, axis: int) -> Floats:
    """Each value less the mean of those before it (Helmert).

    Unlike residuals from the mean of all, these hold no future, and leave runs independent.
    """
    known = ~np.isnan(x)
    values = np.where(known, x, 0)
    earlier, sums = known.cumsum(axis) - known, values.cumsum(axis) - values
    means = sums / np.where(earlier, earlier, np.nan)
    return np.asarray((x - means) * np.sqrt(earlier / (earlier + 1)))


def _has_means(x: Floats, contrasts: Floats, axis: int) -> Bools:
    """By row: whether the means along the axis differ, by an analysis of variance."""
    samples, within = _count(x), _count(contrasts)
    total = _squares(x - (np.nansum(x, axis=(1, 2)) / samples)[:, None, None])
    left, between, steps = _squares(contrasts), samples - within - 1, np.diff(contrasts)
    ratio = (total - left) / between / (left / within)
    memory = np.clip(1 - _squares(steps) / _count(steps) * within / (2 * left), 0, 1)
    if axis == 2:  # memory moves the mean of a run, and short runs hide some of it
        ratio *= (1 - memory) / (1 + memory) / 2
        return np.asarray(fdtrc(between, within, ratio) < _CHANCE)
    worth = np.fmax((1 - memory**2) / (1 + memory**2), 1 / between)  # of each time
    return np.asarray(fdtrc(worth * between, worth * within, ratio) < _CHANCE)


def _count(x: Floats) -> Ints:
    return np.asarray(np.count_nonzero(~np.isnan(x), axis=(1, 2)))


def _squares(x: Floats) -> Floats:
    return np.asarray(np.nansum(x**2, axis=(1, 2)))
