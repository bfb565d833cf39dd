"""Kendall's rank correlation of a series with time."""

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.jit import kernel

_SAME = 1e-11  # of a row's largest value: closer ones differ by rounding error alone


def kendall_tau(x: Floats) -> Floats:
    """Tau-b of each row's finite values; NaN if no two differ."""
    x = np.where(np.isfinite(x), x, np.nan)
    return _tau(np.ascontiguousarray(x), np.ascontiguousarray(x.argsort(axis=1)))


@kernel
def _tau(x: Floats, order: Ints) -> Floats:
    """Take the values in rising order, and count the lower ones that came earlier (Knight 1966)."""
    size = x.shape[1]
    result = np.empty(len(x))
    for row in range(len(x)):
        values, times = x[row], order[row]
        valid, largest = 0, 0.0
        while valid < size and not np.isnan(values[times[valid]]):
            valid, largest = valid + 1, max(largest, abs(values[times[valid]]))
        counts = np.zeros(size + 1, np.int64)  # a Fenwick tree over time
        rising, unequal, lower = 0, 0, 0
        for rank in range(valid):
            if rank and values[times[rank]] - values[times[rank - 1]] > _SAME * largest:
                while lower < rank:
                    node = times[lower] + 1
                    while node <= size:
                        counts[node] += 1
                        node += node & -node
                    lower += 1
            unequal += lower
            node = times[rank]
            while node:
                rising += counts[node]
                node -= node & -node
        result[row] = (2 * rising - unequal) / np.sqrt(unequal * (valid * (valid - 1) / 2))
    return result
