"""Where a record's gaps are. Values are by time and variable, here and in the whole folder.

Needs no Numba.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from xr_embed.kernels import Bools, Floats, Ints


class Guess(NamedTuple):
    """What a method makes of the gaps. Its entries for valid samples mean nothing."""

    values: Floats
    variances: Floats  # NaN where it has no guess


def has_any(values: Floats) -> Bools:
    """By time: whether a variable is valid."""
    return np.asarray(~np.isnan(values).all(axis=1))


def has_all(values: Floats) -> Bools:
    return np.asarray(~np.isnan(values).any(axis=1))


def runs(marks: Bools) -> Ints:
    """The start and the stop of each."""
    return np.flatnonzero(np.diff(marks, prepend=False, append=False)).reshape(-1, 2)


def beside(missing: Bools) -> tuple[Ints, Ints]:
    """The times of the valid samples at or before, and at or after; one past an end if none."""
    times = np.arange(len(missing))[:, None]
    before = np.maximum.accumulate(np.where(missing, -1, times))
    after = np.minimum.accumulate(np.where(missing, len(missing), times)[::-1])[::-1]
    return before, after


def gap_lengths(missing: Bools) -> Ints:
    """That of the gap which each sample lies in, or 0."""
    before, after = beside(missing)
    return np.maximum(after - before - 1, 0)


def lines(values: Floats) -> Floats:
    """With straight lines across the gaps, and level ones at the ends."""
    joined, times = values.copy(), np.arange(len(values))
    for series in joined.T:
        if (missing := np.isnan(series)).any():
            known = (times[~missing], series[~missing]) if not missing.all() else ([0], [0.0])
            series[missing] = np.interp(times[missing], *known)
    return joined


def windows(values: Floats, times: int) -> Floats:
    """A view of each stretch of so many times, as a row of samples, the oldest first."""
    variables = values.shape[1]
    return sliding_window_view(values.ravel(), times * variables)[::variables]


def unbroken(is_break: Bools, times: int) -> Bools:
    """Which of those stretches hold no time that `is_break`."""
    counts = np.append(0, np.cumsum(is_break))
    return np.asarray(counts[times:] == counts[:-times])
