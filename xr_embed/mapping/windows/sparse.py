"""Windows that are mostly gaps. They would get the result of a short record, with its bias."""

import numpy as np
import xarray as xr

from xr_embed.kernels import Bools, Ints
from xr_embed.mapping.time.window_axis import WINDOW
from xr_embed.mapping.windows.layout import Windows

_LEAST_SHARE = 0.5  # of the samples that a window of the series usually has


def sparse_windows(array: xr.DataArray, rows: Ints, windows: Windows) -> xr.Variable | None:
    """By series and window, whether it has some samples, but too few; None if none is so.

    `rows` are the array's by slot, with -1 for none.
    """
    series = array.variable.transpose(..., windows.grid.dim)
    values, slots = series.to_numpy(), np.flatnonzero(rows >= 0)
    sparse = np.empty((*values.shape[:-1], len(windows)), np.bool_)
    sparse[...] = _too_few(slots, windows)
    if np.isnan(values.min(initial=0)):
        gaps = np.count_nonzero(np.isnan(values), axis=-1)
        is_empty = gaps == values.shape[-1]
        may_be = gaps + len(rows) - len(slots) > (1 - _LEAST_SHARE) * windows.length
        sparse[is_empty] = False
        for cell in map(tuple, np.argwhere(may_be & (gaps > 0) & ~is_empty)):
            sparse[cell] = _too_few(slots[~np.isnan(values[cell][rows[slots]])], windows)
    return xr.Variable((*series.dims[:-1], WINDOW), sparse) if sparse.any() else None


def _too_few(slots: Ints, windows: Windows) -> Bools:
    """Gaps that recur within a window's length, as the summers of winters do, are usual."""
    steps = np.diff(slots)
    steps = steps[steps < windows.length]
    usual = windows.length / steps.mean() if len(steps) else windows.length
    first, stop = np.searchsorted(slots, [windows.starts, windows.starts + windows.length])
    too_few: Bools = (stop > first) & (stop - first < _LEAST_SHARE * usual)
    return too_few
