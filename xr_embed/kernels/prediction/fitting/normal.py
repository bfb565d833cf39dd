"""Penalised normal equations with up to a few hundred unknowns, solved without BLAS.

BLAS rounds differently for other shapes and thread counts, and a forecast must equal its hindcast
to the last bit. Matrices are C-ordered, with rows padded to whole lanes; only the upper triangle
of a symmetric one counts.
"""

import numpy as np

from xr_embed.kernels import Floats
from xr_embed.kernels.base.jit import helper, kernel
from xr_embed.kernels.base.lanes import WIDTH, Lanes, load, load_as_rows, splat, store

_CHUNK = 64  # rows of a design that stay in the fastest cache


def padded(columns: int) -> int:
    return -(-columns // WIDTH) * WIDTH


@kernel
def add_to_gram(design: Floats, sign: float, gram: Floats) -> None:
    """Add `sign * design.T @ design` to `gram`."""
    rows, width = design.shape
    block = np.empty(WIDTH * WIDTH)
    for low in range(0, rows, _CHUNK):
        for a in range(0, width, WIDTH):
            for b in range(a, width, WIDTH):
                tile = load_as_rows(design, low * width + a) * load(design, low * width + b)
                for t in range(low + 1, min(low + _CHUNK, rows)):
                    tile = tile + load_as_rows(design, t * width + a) * load(design, t * width + b)
                store(block, 0, tile)
                for i in range(WIDTH):
                    at = (a + i) * width + b
                    store(gram, at, load(gram, at) + splat(sign) * load(block, i * WIDTH))


@helper
def dot(rows: Floats, row: int, other: Floats) -> float:
    total = 0.0
    for j in range(len(other)):
        total += rows[row, j] * other[j]
    return total


@helper
def total_of(lanes: Lanes, spare: Floats) -> float:
    store(spare, 0, lanes)
    total = 0.0
    for lane in range(WIDTH):
        total += spare[lane]
    return total


@kernel
def solve(gram: Floats, penalties: Floats, work: Floats, coefficients: Floats) -> float:
    """Fill `coefficients`, and return the sum of squared residuals.

    The target is the column of `gram` that follows the unknowns. Penalties are positive, and an
    infinite one leaves its unknown at 0. `work` is as large as `gram`.
    """
    width, size = gram.shape[1], len(penalties)
    for at in range(0, (size + 1) * width, WIDTH):
        store(work, at, load(gram, at))
    for k in range(size):
        work[k, k] += penalties[k]
        if work[k, k] == np.inf:
            continue
        inverse = 1 / work[k, k]
        for i in range(k + 1, size + 1):
            multiple = splat(work[k, i] * inverse)
            for j in range(i - i % WIDTH, size + 1, WIDTH):
                at = i * width + j
                store(work, at, load(work, at) - multiple * load(work, k * width + j))
    squares = work[size, size]
    for k in range(size - 1, -1, -1):
        rest = work[k, size]
        for j in range(k + 1, size):
            rest -= work[k, np.uint64(j)] * coefficients[np.uint64(j)]
        coefficients[k] = rest / work[k, k]
        if coefficients[k]:
            squares -= penalties[k] * coefficients[k] ** 2
    return float(max(squares, 0.0))


@helper
def moments(x: Floats, first: int, last: int) -> tuple[int, float, float]:
    """The valid samples in a stretch, their mean, and their sum of squares about it."""
    count, mean, squares = 0, 0.0, 0.0
    for t in range(first, last + 1):
        if not np.isnan(x[t]):
            count, step = count + 1, x[t] - mean
            mean += step / count
            squares += step * (x[t] - mean)
    return count, mean, squares
