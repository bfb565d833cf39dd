"""Infinities and huge values as gaps, without a copy of data that has none."""

import numpy as np

from xr_embed.mapping.blocks import Array, on_grid


def without_extremes(x: Array) -> Array:
    if x.dtype.kind != "f" or not x.size:
        return x
    ends = np.array([[np.fmin.reduce(x, axis=None), np.fmax.reduce(x, axis=None)]], float)
    if np.isnan(ends).all() or not np.isnan(on_grid(ends, None, 2)).any():
        return x
    return on_grid(x.copy(), None, x.shape[1])
