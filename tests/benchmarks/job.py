"""One job, done by xr_embed and by its alternatives on the same input."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import xarray as xr
from scipy.signal import lfilter

import xr_embed


@dataclass
class Job:
    name: str
    data: Callable[[], xr.DataArray]  # over (series, time)
    ours: Callable[[xr.DataArray], object]  # takes the whole batch
    others: dict[str, Callable[[np.ndarray], object]]  # each takes one series
    target: float  # the least speed-up over the fastest alternative


def batch(values):
    return xr.DataArray(values, dims=("series", "time"))


def red_noise(series, n):
    """AR(1) noise with coefficient 0.8."""
    return batch(lfilter([1], [1, -0.8], np.random.default_rng(1).normal(size=(series, n))))


def lorenz(series, n):
    x = xr_embed.systems.lorenz(series * n).sel(component="x")
    return batch(np.ascontiguousarray(x).reshape(series, n))
