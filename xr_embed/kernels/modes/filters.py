"""Weighted sums of shifted values, each in one fixed order whatever stands around it."""

from functools import partial

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.jit import kernel
from xr_embed.kernels.base.lanes import WIDTH, load, splat, store
from xr_embed.kernels.base.pieces import in_pieces

_STRIDE = 4 * WIDTH  # sums that stay in the registers together
_TERMS_AT_ONCE = 512  # their values stay in the nearest cache for all the filters


def filtered(values: Floats, offsets: Ints, weights: Floats, count: int) -> Floats:
    """At (m, t), the sum over c of `weights[m, c] * values[offsets[c] + t]`, for t < `count`."""
    sums = np.zeros((len(weights), count))
    work = partial(_add_terms, values, offsets, weights, sums)
    in_pieces(work, -(-count // _STRIDE), _STRIDE * weights.size)
    return sums


@kernel
def _add_terms(
    values: Floats, offsets: Ints, weights: Floats, sums: Floats, start: int, stop: int
) -> None:
    count = sums.shape[1]
    for first in range(0, len(offsets), _TERMS_AT_ONCE):
        last = min(first + _TERMS_AT_ONCE, len(offsets))
        for t in range(start * _STRIDE, stop * _STRIDE, _STRIDE):
            for m in range(len(weights)):
                if t + _STRIDE > count:
                    for term in range(first, last):
                        for rest in range(t, count):
                            value = values[np.uint64(offsets[term] + rest)]
                            sums[m, np.uint64(rest)] += weights[m, term] * value
                    continue
                out = m * count + t
                a, b = load(sums, out), load(sums, out + WIDTH)
                c, d = load(sums, out + 2 * WIDTH), load(sums, out + 3 * WIDTH)
                for term in range(first, last):
                    weight, at = splat(weights[m, np.uint64(term)]), offsets[np.uint64(term)] + t
                    a = a + weight * load(values, at)
                    b = b + weight * load(values, at + WIDTH)
                    c = c + weight * load(values, at + 2 * WIDTH)
                    d = d + weight * load(values, at + 3 * WIDTH)
                store(sums, out, a)
                store(sums, out + WIDTH, b)
                store(sums, out + 2 * WIDTH, c)
                store(sums, out + 3 * WIDTH, d)
