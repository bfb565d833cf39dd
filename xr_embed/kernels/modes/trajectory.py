"""The leading right singular vectors of a trajectory matrix, which is never built.

The matrix has a row for each delay vector of a centred state, over (variable, time), and its
columns go delay by delay from the oldest, each with all variables. With gaps, each product of two
columns is a mean over the rows that have both (Schoellhamer 2001, Geophys. Res. Lett. 28, 3187).
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided, sliding_window_view
from scipy.sparse.linalg import LinearOperator, eigsh

from xr_embed.kernels import Bools, Floats
from xr_embed.kernels.base.census import slabs
from xr_embed.kernels.base.components import largest_eigenpairs
from xr_embed.kernels.base.pieces import in_pieces
from xr_embed.kernels.base.series import FINEST

# Columns up to which the covariance matrix is quicker than Lanczos' method. That multiplies a
# matrix of delays by one of variables, which is slow for few variables.
_DENSE, _DENSE_IF_FEW, _FEW_VARIABLES = 500, 2_000, 8
_LEAST_PAIRS = 0.25  # of the most that two columns share; a mean over fewer is shrunk towards 0
_TOLERANCE = 1e-13  # of the total variance


class Spectrum(NamedTuple):
    variance: Floats  # the mean square along each axis, greatest first
    axes: Floats  # orthonormal, by column of the matrix and axis
    total: float  # the variance along all axes that there are


def leading_axes(x: Floats, present: Bools, tau: int, d: int, count: int) -> Spectrum:
    """`x` has zeros where it is not `present`. There may be fewer axes than `count`."""
    columns, rows = d * len(x), x.shape[1] - (d - 1) * tau
    count = min(count, columns, rows)
    pairs = np.full((1, 1), float(rows))
    if not present.all():
        pairs = _products(present[None].astype(float), tau, d)
        pairs = np.maximum(pairs, _LEAST_PAIRS * pairs.max())
    squares = _delayed(np.einsum("vt,vt->t", x, x)[None], tau, d).sum(axis=0)
    total = float(np.sum(squares / pairs.diagonal()))
    if not total:
        return Spectrum(np.zeros(0), np.zeros((columns, 0)), 0.0)

    if columns <= max(_DENSE_IF_FEW if len(x) <= _FEW_VARIABLES else _DENSE, 2 * count):
        covariance = _products(x, tau, d).reshape(d, len(x), d, len(x)) / pairs[:, None, :, None]
        variance, axes = largest_eigenpairs(covariance.reshape(columns, columns), count)
    else:
        multiply = _multiplier(x, tau, d, 1 / (pairs * total))
        # With the identity added, ARPACK's tolerance is the same for axes without variance.
        operator = LinearOperator((columns, columns), lambda v: v + multiply(v), dtype=float)
        start = np.random.default_rng(0).standard_normal(columns)
        shares, axes = eigsh(operator, count, which="LA", v0=start, tol=_TOLERANCE)
        is_real = shares - 1 > FINEST**2  # the others are drawn at random
        variance, axes = (shares[is_real] - 1) * total, axes[:, is_real]
    return Spectrum(np.maximum(variance[::-1], 0.0), axes[:, ::-1], total)


def _delayed(x: Floats, tau: int, d: int) -> Floats:
    """The trajectory matrix; a view for one variable."""
    windows = sliding_window_view(x, (d - 1) * tau + 1, axis=1)[..., ::tau]
    return windows.transpose(1, 2, 0).reshape(windows.shape[1], -1)


def _products(x: Floats, tau: int, d: int) -> Floats:
    """The products of all pairs of columns.

    Were the record continued by zeros, they would depend on the lag alone. So take those, less
    what the rows that overhang either end have added.
    """
    variables, span = len(x), (d - 1) * tau
    by_lag = np.empty((d, variables, variables))

    def work(start: int, stop: int) -> None:
        for lag in range(start, stop):
            by_lag[lag] = x[:, : x.shape[1] - lag * tau] @ x[:, lag * tau :].T

    in_pieces(work, d, variables * x.size)
    both_ways = np.concatenate([by_lag[:0:-1].transpose(0, 2, 1), by_lag])
    blocks = both_ways[np.arange(d) - np.arange(d)[:, None] + d - 1]
    products: Floats = blocks.transpose(0, 2, 1, 3).reshape(d * variables, -1)
    ends = np.hstack([x[:, x.shape[1] - span :], np.zeros((variables, span)), x[:, :span]])
    for rows in slabs(2 * span, d * variables):
        overhanging = _delayed(ends[:, rows.start : rows.stop + span], tau, d).copy()
        products -= overhanging.T @ overhanging
    return products


def _multiplier(x: Floats, tau: int, d: int, weights: Floats) -> Callable[[Floats], Floats]:
    """Multiplies by the columns' products, weighted by one number or by pair of delays."""
    span = (d - 1) * tau
    rows = x.shape[1] - span
    # A period is at least as long as its overlap with the next.
    size = max(slabs(rows, d)[0].stop, span)

    def by_row(by_time: Floats) -> Floats:
        """From (delay, time) to (delay, row of the matrix), as a view."""
        shape = (d, by_time.shape[1] - span)
        return as_strided(by_time, shape, (by_time.strides[0] + 8 * tau, 8))

    def multiply(vector: Floats) -> Floats:
        patterns, parts = vector.reshape(d, len(x)), np.zeros((d, len(x)))

        def work(start: int, _stop: int) -> None:
            for first in range(0, rows, size):
                period = x[:, first : first + size + span]
                terms = by_row(patterns @ period)
                scores = np.zeros((d, period.shape[1]))
                by_row(scores)[:] = weights @ terms if len(weights) > 1 else weights * terms.sum(0)
                parts[:] += scores @ period.T

        in_pieces(work, 1, d * x.size)  # one piece keeps the order of the sum, and can be cancelled
        return parts.ravel()

    return multiply
