"""Gaps in place of wild values, such as an unmasked -999, which would set the scale of a state."""

import numpy as np

from xr_embed.kernels.base.census import Values, slabs
from xr_embed.kernels.base.lattice import find_lattice
from xr_embed.kernels.base.signals import fences

_WILD = 50  # widths of the central 96% beyond it: further than floods and crashes go


def screened(x: Values, known: slice, *, in_levels: bool, out: Values | None = None) -> Values:
    """Judge each row of `x` by its `known` samples. With `in_levels`, count it in its own step."""
    if not x[:, known].size:
        return x
    if out is None:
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
