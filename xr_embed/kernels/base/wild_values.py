"""Gaps in place of wild values, such as an unmasked -999, which would set the scale of a state."""

import numpy as np

from xr_embed.kernels.base.census import Values, slabs
from xr_embed.kernels.base.lattice import find_lattice
from xr_embed.kernels.base.signals import fences

_WILD = 50  # widths of the central 96% beyond it: further than floods and crashes go
_GLANCE = 8  # one sample in so many; the tails of 2% are then at most a sixth of those


def screened(x: Values, known: slice, *, in_levels: bool, in_place: bool = False) -> Values:
    """Judge each row of `x` by its `known` samples. With `in_levels`, count it in its own step."""
    if not x[:, known].size or (not in_levels and _is_tame(x, known)):
        return x
    out = x
    if not in_place:
        out = np.empty(x.shape, float if in_levels else np.result_type(x.dtype, np.float32))
    for rows in slabs(*x.shape):
        values = np.array(x[rows], float, order="C")
        ordered = np.sort(values[:, known], axis=1)
        low, high = fences(ordered, _WILD)
        if (wild := (values < low) | (values > high)).any():
            values[wild] = np.nan
            ordered = np.sort(values[:, known], axis=1)
        out[rows] = find_lattice(ordered).levels(values) if in_levels else values
    return out


def _is_tame(x: Values, known: slice) -> bool:
    """Whether a glance proves that nothing is wild, which spares most fields a sort and a copy.

    The central two thirds of the samples at the glance lie within the central 96% of all.
    """
    ordered = np.array(x[:, known][:, ::_GLANCE], float, order="C")
    ordered.sort(axis=1)
    valid, rows = np.count_nonzero(~np.isnan(ordered), axis=1), np.arange(len(x))
    tail = ordered.shape[1] // 6
    low, high = ordered[rows, tail], ordered[rows, np.maximum(valid - 1 - tail, 0)]
    reach = _WILD * np.fmax(high - low, 0.0)
    least, most = np.fmin.reduce(x, axis=1), np.fmax.reduce(x, axis=1)
    is_within = (least >= low - reach) & (most <= high + reach) & (valid > 2 * tail)
    return bool((is_within | ~(least < most)).all())
