"""Linear equations that each tie a sample to those just before it, and their banded algebra.

Samples are numbered by time and then variable. The equations J are `taps` by time, variable and
tap: those of time t weigh the samples from time t on. A symmetric matrix is held as its bands, with
entry (i, i + j) at [i, j], and so is its Cholesky factor L, with entry (i + j, i) there.
"""

import numpy as np
from scipy.linalg import lapack

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.jit import kernel


def factorised(bands: Floats) -> Floats:
    """The factor, in place."""
    factor, failure = lapack.dpbtrf(bands.T, lower=True, overwrite_ab=True)
    if failure:
        raise np.linalg.LinAlgError("the equations are singular")
    return np.ascontiguousarray(factor.T)


def solved(factor: Floats, values: Floats, *, transposed: bool = False) -> Floats:
    """L⁻¹ or L⁻ᵀ times a vector."""
    return np.asarray(lapack.dtbtrs(factor.T, values, uplo="L", trans="NT"[transposed])[0])


@kernel
def whiten(factor: Floats, columns: Floats) -> None:
    """L⁻¹ times many columns, in place. LAPACK would take them one by one."""
    size, width = factor.shape
    for i in range(size):
        row, scale = columns[i], 1 / factor[i, 0]
        for m in range(len(row)):
            row[m] *= scale
        for j in range(1, min(width, size - i)):
            later, share = columns[i + j], factor[i, j]
            for m in range(len(row)):
                later[m] -= share * row[m]


@kernel
def covariance(taps: Floats, variances: Floats) -> Floats:
    """J R Jᵀ: that of the equations' values, if samples have independent errors."""
    times, variables, width = taps.shape
    bands = np.zeros((times * variables, width))
    for t in range(times):
        for v in range(variables):
            for later in range(min(width // variables, times - t)):
                shift = later * variables
                for u in range(0 if later else v, variables):
                    total = 0.0
                    for k in range(width - shift):
                        at = np.uint64(k + shift)
                        own = taps[t, v, at] * variances[np.uint64(t * variables) + at]
                        total += own * taps[t + later, u, np.uint64(k)]
                    bands[t * variables + v, shift + u - v] = total
    return bands


@kernel
def inverse(factor: Floats) -> Floats:
    """The entries of (L Lᵀ)⁻¹ that lie within the bands (Takahashi's recursion)."""
    size, width = factor.shape
    bands = np.zeros((size, width))
    for i in range(size - 1, -1, -1):
        reach, own = min(width, size - i), bands[i]
        for j in range(1, reach):
            share, below, total = factor[i, j] / factor[i, 0], bands[i + j], 0.0
            for k in range(1, reach - j):
                own[np.uint64(j + k)] -= share * below[np.uint64(k)]
                total += factor[i, np.uint64(j + k)] * below[np.uint64(k)]
            own[j] -= share * below[0] + total / factor[i, 0]
        total = 0.0
        for j in range(1, reach):
            total += factor[i, j] * own[j]
        own[0] = (1 / factor[i, 0] - total) / factor[i, 0]
    return bands


@kernel
def information(taps: Floats, precision: Floats) -> Floats:
    """The diagonal of Jᵀ P J, for the bands of P: what the equations say of each sample."""
    times, variables, width = taps.shape
    diagonal = np.zeros((times - 1) * variables + width)
    for t in range(times):
        for v in range(variables):
            for later in range(min(width // variables, times - t)):
                shift = later * variables
                for u in range(0 if later else v, variables):
                    entry = precision[t * variables + v, shift + u - v]
                    entry *= 2 if later or u > v else 1
                    for k in range(width - shift):
                        at = np.uint64(k + shift)
                        product = taps[t, v, at] * taps[t + later, u, np.uint64(k)]
                        diagonal[np.uint64(t * variables) + at] += entry * product
    return diagonal


def spread_back(taps: Floats, values: Floats) -> Floats:
    """Jᵀ times a vector."""
    times, variables, width = taps.shape
    terms = np.einsum("tvk,tv->tk", taps, values.reshape(times, variables))
    samples = variables * np.arange(times)[:, None] + np.arange(width)
    return np.asarray(np.bincount(samples.ravel(), terms.ravel()), float)


@kernel
def normal_equations(taps: Floats, x: Floats, unknown: Ints, width: int) -> tuple[Floats, Floats]:
    """JᵀJ among the `unknown` samples of `x`, and -JᵀJx there, for the same taps at all times.

    `taps` is by variable and tap. The bands are `width` wide, the most unknowns that taps span.
    """
    variables, span = taps.shape
    products = np.zeros((span, span))
    for v in range(variables):
        for a in range(span):
            for b in range(span):
                products[a, b] += taps[v, a] * taps[v, b]
    bands, wanted, first = np.zeros((len(unknown), width)), np.zeros(len(unknown)), 0
    for start in range(0, len(x) - span + 1, variables):
        while first < len(unknown) and unknown[first] < start:
            first += 1
        last = first
        while last < len(unknown) and unknown[last] < start + span:
            last += 1
        for i in range(first, last):
            row, total = products[unknown[i] - start], 0.0
            for k in range(span):
                total += row[k] * x[np.uint64(start + k)]
            wanted[i] -= total
            for j in range(i, last):
                bands[i, np.uint64(j - i)] += row[np.uint64(unknown[j] - start)]
    return bands, wanted
