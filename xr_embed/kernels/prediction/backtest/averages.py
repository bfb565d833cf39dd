"""Forecasts of the mean of several samples, from those of each."""

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.prediction.task import Task


def trailing_mean(x: Floats, count: int) -> Floats:
    """Of the samples that end at each slot; NaN if one is missing."""
    if count == 1:
        return x
    padded, size = np.pad(x, ((0, 0), (count - 1, 0)), constant_values=np.nan), x.shape[1]
    # Measured from the latest, so that the mean of equal values is exact.
    return np.asarray(x + sum(padded[:, at : at + size] - x for at in range(count - 1)) / count)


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
