"""Infinities and huge values as gaps, without a copy of data that has none."""

import numpy as np

from xr_embed.mapping.blocks import LARGEST, Array


def without_extremes(x: Array) -> Array:
    if x.dtype.kind != "f" or not x.size:
        return x
    low, high = np.fmin.reduce(x, axis=None), np.fmax.reduce(x, axis=None)
    if float(low) < -LARGEST or float(high) > LARGEST:
        return np.where(np.abs(x, dtype=float) > LARGEST, np.nan, x)
    return x
