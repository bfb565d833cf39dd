"""Any statistic of a series beside those of its surrogates, on both sides."""

from collections.abc import Callable

import numpy as np

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.status import Status, first_reason
from xr_embed.kernels.significance.surrogates import Null, p_value, several

# Of some series, which it may change, and the row that each stands for: its values, and whether
# each series was long enough.
Statistic = Callable[[Floats, Ints], tuple[Floats, Bools]]

_SAME = 1e-9  # of the statistic's size: rounding error must not settle a tie
_SAMPLES_AT_ONCE = 1 << 20


def two_sided_test(
    x: Floats, own: Statistic, of_surrogates: Statistic, count: int, null: Null
) -> dict[str, Floats | Ints]:
    """Twice the lesser of the two one-sided p-values. A surrogate without a value rivals both."""
    low, high = np.fmin.reduce(x, axis=1), np.fmax.reduce(x, axis=1)
    statistic, is_long = own(np.where((high > low)[:, None], x, np.nan), np.arange(len(x)))
    rows = np.flatnonzero(~np.isnan(statistic))
    others = np.full((len(x), count), np.nan)
    at_once = max(_SAMPLES_AT_ONCE // x.size, 1)
    for start in range(0, count if len(rows) else 0, at_once):
        numbers = range(start, min(start + at_once, count))
        copies = several(x[rows, None], numbers, null).transpose(0, 3, 2, 1)
        found, _ = of_surrogates(copies.reshape(-1, x.shape[1]), rows.repeat(len(numbers)))
        others[rows, numbers.start : numbers.stop] = found.reshape(len(rows), -1)

    slack = _SAME * np.abs(np.nan_to_num(statistic, posinf=0, neginf=0))
    above = np.count_nonzero(others > (statistic + slack)[:, None], axis=1)
    below = np.count_nonzero(others < (statistic - slack)[:, None], axis=1)
    reasons = {
        Status.NO_DATA: np.isnan(low),
        Status.CONSTANT: low == high,
        Status.TOO_SHORT: ~is_long,
        Status.MODEL_FAILED: np.isnan(statistic),
    }
    return {
        "statistic": statistic,
        "p_value": np.minimum(2 * p_value(statistic, count - np.maximum(above, below), count), 1),
        "expected": np.nansum(others, axis=1) / np.count_nonzero(~np.isnan(others), axis=1),
        "status": first_reason(reasons),
    }
