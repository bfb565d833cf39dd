"""Wild values, such as a fill value that nothing masked, become gaps.

A value is wild if it lies many times the range of the others away from them. The first range is
that of the bulk of the samples up to the start, and it then grows with each sample, so no later
sample decides on an earlier one. A second, different value as far out shows that the series has
moved there, and is kept.

A wild value that cannot be a fill may be real: a snowfall after traces of 1e-12, or a peg that
moves. It is never a gap, and only the strict screen holds it at the edge of the range.
"""

import numpy as np

from xr_embed.kernels import Floats
from xr_embed.kernels.base.jit import helper, kernel

# In ranges. Beyond the first, least squares has no digits left for the other values.
_ABSURD, _UNHEARD_OF = 1e7, 100.0
_TELLING = 20  # distinct values; the range of fewer says little, and only the absurd is wild
_FEWEST_FOR_QUARTILES = 8
_ABSURD_SIZE = 1e15  # beside a constant, which has no range
_LEAST_FILL, _FILL_TO_LEVEL = 999.0, 10.0


def without_wild_values(x: Floats, start: int, *, strict: bool) -> Floats:
    """Unless `strict`, only absurd values go."""
    screened = x.copy()
    _screen(screened, np.sort(x[:, : start + 1], axis=1), strict)
    return screened


@helper
def _is_near(value: float, low: float, high: float, reach: float) -> bool:
    distance = max(low - value, value - high)
    return distance <= (reach * (high - low) if high > low else _ABSURD_SIZE * max(abs(low), 1.0))


@helper
def _may_be_fill(value: float, low: float, high: float) -> bool:
    return value < 0 <= low or abs(value) >= max(_LEAST_FILL, _FILL_TO_LEVEL * max(-low, high))


@helper
def _bulk(distinct: Floats, median: float, reach: float) -> tuple[float, float]:
    """Begin with the central values, and take in the next for as long as one is near."""
    first, last = len(distinct) // 4, len(distinct) - 1 - len(distinct) // 4
    if len(distinct) < _FEWEST_FOR_QUARTILES:
        first = 0
        while distinct[first] < median:
            first += 1
        last = first
    while first > 0 or last < len(distinct) - 1:
        below = distinct[first] - distinct[first - 1] if first else np.inf
        above = distinct[last + 1] - distinct[last] if last < len(distinct) - 1 else np.inf
        nearer = first - 1 if below < above else last + 1
        if not _is_near(distinct[nearer], distinct[first], distinct[last], reach):
            break
        first, last = min(first, nearer), max(last, nearer)
    return distinct[first], distinct[last]


@kernel
def _screen(x: Floats, ordered: Floats, strict: bool) -> None:
    distinct = np.empty(ordered.shape[1])
    for row in range(len(x)):
        valid = count = 0
        for value in ordered[row]:
            valid += not np.isnan(value)
            if not np.isnan(value) and (not count or value > distinct[count - 1]):
                distinct[count], count = value, count + 1
        reach = _UNHEARD_OF if strict and count >= _TELLING else _ABSURD
        low = high = last_wild = previous = np.nan
        if count:
            low, high = _bulk(distinct[:count], ordered[row, (valid - 1) // 2], reach)
        for t, value in enumerate(x[row]):
            if np.isnan(value):
                continue
            if np.isnan(low):
                low = high = value
            is_fill = _may_be_fill(value, low, high)
            if is_fill:
                is_real = 0 < abs(value - last_wild) < max(low - value, value - high) / 2
            else:
                is_real = not strict or abs(value - last_wild) > 0 or value == previous
            if is_real or _is_near(value, low, high, reach):
                low, high = min(low, value), max(high, value)
            else:
                x[row, t], last_wild = np.nan if is_fill else min(max(value, low), high), value
            previous = value
