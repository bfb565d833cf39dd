"""Gaps filled by a random draw from an autoregression, given the samples around them.

A Fourier transform needs every sample. Zeros in the gaps would whiten a smooth series, and straight
lines would redden a rough one; a draw leaves the spectrum as it is.
"""

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.draws import mix, normal
from xr_embed.kernels.base.jit import helper, kernel

_ORDER = 16
_RUNS_PER_COEFFICIENT = 8
_LEAST_VARIANCE = 1e-8  # of the innovations, so that a pure tone leaves the equations solvable


@helper
def _fit(z: Floats, filters: Floats) -> int:
    """Burg's method on the unbroken runs. `filters[p]` whitens at order p; return the highest."""
    forward, backward = z.copy(), z.copy()
    filters[:] = 0.0
    filters[0, 0] = 1.0
    for order in range(1, _ORDER + 1):
        runs, cross, power = 0, 0.0, 0.0
        for i in range(len(z) - order):
            ahead, behind = forward[i + order], backward[i]
            if not np.isnan(ahead + behind):
                runs += 1
                cross += 2 * ahead * behind
                power += ahead * ahead + behind * behind
        reflection = cross / power
        variance = (1 - reflection**2) / filters[order - 1, 0] ** 2
        if runs < _RUNS_PER_COEFFICIENT * order or not variance > _LEAST_VARIANCE:
            return order - 1
        for j in range(order + 1):
            tap = filters[order - 1, j] - reflection * filters[order - 1, order - j]
            filters[order, j] = tap / np.sqrt(1 - reflection**2)
        for i in range(len(z) - order):
            ahead, behind = forward[i + order], backward[i]
            forward[i + order] = ahead - reflection * behind
            backward[i] = behind - reflection * ahead
    return _ORDER


@helper
def _solve_banded(bands: Floats, values: Floats) -> None:
    """Solve in place; `bands[i, j]` is entry (i, i + j) of a positive definite matrix."""
    size, width = bands.shape
    for i in range(size):
        for j in range(1, min(width, size - i)):
            factor = bands[i, j] / bands[i, 0]
            values[i + j] -= factor * values[i]
            for m in range(j, width if factor else 0):
                bands[i + j, m - j] -= factor * bands[i, m]
    for i in range(size - 1, -1, -1):
        for j in range(1, min(width, size - i)):
            values[i] -= bands[i, j] * values[i + j]
        values[i] /= bands[i, 0]


@kernel
def fill_gaps(z: Floats, keys: Ints) -> None:
    """Fill standardised series in place, so that whitening them comes closest to fresh noise."""
    filters, taps = np.empty((_ORDER + 1, _ORDER + 1)), np.empty(_ORDER + 1)
    for row in range(len(z)):
        series, key, gaps = z[row], mix(keys[row], -2), 0
        for value in series:
            gaps += np.isnan(value)
        if not gaps:
            continue
        highest = _fit(series, filters)
        bands, values, passed = np.zeros((gaps, highest + 1)), np.zeros(gaps), 0
        for t in range(len(series)):
            passed += np.isnan(series[t])
            order, unknown, known = min(t, highest), 0, 0.0
            for j in range(order + 1):
                if np.isnan(series[t - j]):
                    taps[unknown] = filters[order, j]
                    unknown += 1
                else:
                    known += filters[order, j] * series[t - j]
            wanted = normal(key, t) - known if unknown else 0.0
            for a in range(unknown):
                values[passed - 1 - a] += taps[a] * wanted
                for b in range(a + 1):
                    bands[passed - 1 - a, a - b] += taps[a] * taps[b]
        _solve_banded(bands, values)
        for t in range(len(series) - 1, -1, -1):
            if np.isnan(series[t]):
                gaps -= 1
                series[t] = values[gaps]
