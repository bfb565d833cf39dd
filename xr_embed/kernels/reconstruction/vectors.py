"""Delay vectors whose delay and dimension differ by series."""

import numpy as np

from xr_embed.kernels import Floats
from xr_embed.kernels.base.jit import kernel


@kernel
def shifted(x: Floats, lags: Floats) -> Floats:
    """`result[row, t, j] = x[row, t - lags[row, j]]`; NaN where there is no such sample."""
    rows, n = x.shape
    result = np.full((rows, n, lags.shape[1]), np.nan)
    for row in range(rows):
        for t in range(n):
            for j in range(lags.shape[1]):
                source = t - lags[row, j]
                if 0 <= source < n:
                    result[row, t, j] = x[row, np.uint64(source)]
    return result
