"""Infinities and huge values as gaps, without a copy of data that has none."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

LARGEST = 1e145  # beyond this, sums of squares overflow; rasters mark gaps by -1.8e308


def without_extremes(x: NDArray[Any]) -> NDArray[Any]:
    if x.dtype.kind != "f" or not x.size:
        return x
    low, high = np.fmin.reduce(x, axis=None), np.fmax.reduce(x, axis=None)
    if float(low) < -LARGEST or float(high) > LARGEST:
        return np.where(np.abs(x, dtype=float) > LARGEST, np.nan, x)
    return x
