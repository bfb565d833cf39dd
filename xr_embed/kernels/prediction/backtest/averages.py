"""Forecasts of the mean of several samples, from those of each."""

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.prediction.task import Task

_LEAST_COVER = 0.7


def trailing_mean(x: Floats, count: int, *, is_strict: bool) -> Floats:
    """Of the samples that end at each slot. To learn from, a few of many may be missing."""
    if count == 1:
        return x
    # Measured from the first, so that the mean of equal values is exact.
    base = np.take_along_axis(x, np.isnan(x).argmin(axis=1)[:, None], axis=1)
    padded = np.pad(x - base, ((0, 0), (count - 1, 0)), constant_values=np.nan)
    totals, seen = (
        sum(each[:, at : at + x.shape[1]] for at in range(count))
        for each in (np.nan_to_num(padded), np.isfinite(padded).astype(float))
    )
    is_enough = seen >= (count if is_strict else _LEAST_COVER * count)
    return np.where(is_enough, base + totals / np.maximum(seen, 1), np.nan)


def needed(leads: Ints, count: int) -> Ints:
    """The leads of the single samples in the means that end at `leads`."""
    return leads if count == 1 else np.unique(np.maximum(leads[:, None] - np.arange(count), 1))


def mean_forecast(task: Task, forecast: Floats, leads: Ints, count: int) -> Floats:
    """`task` has the `needed` leads. Samples that are known count as they are."""
    if count == 1:
        return forecast
    back = np.arange(max(count - leads[0], 0))[::-1]
    slots = np.maximum(task.origins[..., None] - back, -1)
    known = np.where(slots < 0, np.nan, task.x[np.arange(len(task.x))[:, None, None], slots])
    path = np.concatenate([known, forecast], axis=2)
    ends = len(back) + np.searchsorted(task.leads, leads)
    last = path[..., ends]
    return np.asarray(last + sum(path[..., ends - at] - last for at in range(1, count)) / count)


def at_ends(task: Task, values: Floats, leads: Ints) -> Floats:
    """Of values for each of the `needed` leads, those where the means end."""
    if len(task.leads) == len(leads):
        return values
    return values[:, :, np.searchsorted(task.leads, leads)]
