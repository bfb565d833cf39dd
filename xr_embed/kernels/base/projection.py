"""Projecting rows that have gaps on orthonormal axes.

Each row's sums run in one fixed order, so its result depends on no other row, to the last bit.
"""

import numpy as np

from xr_embed.kernels import Bools, Floats
from xr_embed.kernels.base.jit import helper, kernel
from xr_embed.kernels.base.least_squares import back_substitute, eliminate
from xr_embed.kernels.base.series import FINEST

# The noise, as a share of the variance of the weakest axis, and at least of the middle one's: the
# weakest has none where two variables are pegged. More costs accuracy under scattered gaps.
_NOISE, _LEAST_NOISE = 0.1, 0.01
_AT_ONCE = 4  # gaps that share one sweep over the normal equations


@kernel
def add_projections(x: Floats, axes: Floats, products: Floats) -> None:
    """Add `axes.T @ x` to `products`."""
    for variable in range(len(x)):
        values = x[variable]
        for axis in range(axes.shape[1]):
            loading, sums = axes[variable, axis], products[axis]
            for time in range(len(values)):
                sums[time] += loading * values[time]


@kernel
def add_over_gaps(products: Floats, gaps: Bools, axes: Floats, values: Floats) -> None:
    """Add `(gaps * values) @ axes` to `products`."""
    for row in range(len(products)):
        for place in range(gaps.shape[1]):
            if gaps[row, place]:
                for axis in range(axes.shape[1]):
                    products[row, axis] += values[place] * axes[place, axis]


def ridges(variance: Floats) -> Floats:
    """Each axis' ratio of noise to signal.

    This is the prior of probabilistic principal components. It holds back only an axis that the
    values at hand say little about.
    """
    noise = max(_NOISE * variance.min(), _LEAST_NOISE * float(np.median(variance)))
    noise = max(noise, FINEST**2 * variance.max(), np.finfo(float).tiny)
    return np.asarray(noise / np.maximum(variance - noise, noise))


@kernel
def allow_for_gaps(products: Floats, gaps: Bools, axes: Floats, ridge: Floats) -> None:
    """Add to each row's products with the axes what its gaps would have given.

    `products` is (row, axis), taken with zeros in the gaps; `gaps` is (row, place) and `axes` is
    (place, axis). The gaps get the values of a ridge regression on the places that are present.
    """
    size = axes.shape[1]
    places = np.empty(gaps.shape[1], np.int64)
    lost = np.empty((size, size))  # the axes' products with each other, over the gaps
    equations = np.zeros((size + 1, size + 1))
    fitted = np.empty(size)
    group = np.empty((_AT_ONCE, size))
    for row in range(len(products)):
        count = 0
        for place in range(gaps.shape[1]):
            places[np.uint64(count)] = place
            count += gaps[row, place]
        if count == 0:
            continue
        lost[:] = 0.0
        for first in range(0, count, _AT_ONCE):
            for k in range(_AT_ONCE):
                for i in range(size):
                    group[k, i] = axes[places[first + k], i] if first + k < count else 0.0
            _add_outer_products(lost, group)
        for i in range(size):
            for j in range(i, size):
                equations[i, j] = -lost[i, j]
            equations[i, i] += 1 + ridge[i]
            equations[i, size] = products[row, i]
        fitted[:] = 0.0
        eliminate(equations, size, 0.0)  # the ridge keeps the pivots above 0
        back_substitute(equations, fitted)
        for i in range(size):
            for j in range(size):
                products[row, i] += lost[i, j] * fitted[j]


@helper
def _add_outer_products(total: Floats, group: Floats) -> None:
    for i in range(len(total)):
        a, b, c, d = group[0, i], group[1, i], group[2, i], group[3, i]
        for j in range(len(total)):
            total[i, j] += a * group[0, j] + b * group[1, j] + c * group[2, j] + d * group[3, j]
