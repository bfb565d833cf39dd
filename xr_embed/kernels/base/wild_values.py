"""Which values are wild, such as a -999 that nothing masked. Every method takes them for gaps.

A value is wild if it stands alone, many times the range of the others away from them. It is not
alone if the series stays out there for a second sample, or has been near it before: that is a jump,
or a kind of event. A number that spells a code for "missing" need not be far out, and may recur.
Amounts such as rain can burst to any multiple of their past, so only a large number is wild there.

The range grows from the middle of the known samples, and then with each later one, so that no
later sample decides on an earlier one.
"""

import math

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.census import Values, slabs
from xr_embed.kernels.base.jit import helper, kernel

_FAR = 20.0  # ranges: further than floods and crashes go
_TELLING = 20  # distinct values; the range of fewer says little, and only the absurd is wild
_ABSURD = 1e7  # times the others' size: least squares then has no digits left for them
_LEAST_FILL = 999.0  # a smaller positive number may well be a burst or a price
_BEYOND = 0.5  # times the others' size, for a code
# The digits of codes, times any power of ten.
_DIGITS = (0.999, 0.9999, 0.99999, 0.999999, 0.888, 0.8888, 0.777, 0.7777, 0.6999)
_WHOLE_CODES = (99.0, 2.0**15 - 1, 2.0**15, 2.0**16 - 1, 2.0**31)
_LEAST_POWER = 20  # from which on a power of ten is a code
_ROUNDING = 2e-7  # of single precision


def screen(x: Floats, known: int | None = None, ranges: Floats | None = None) -> Ints:
    """Make gaps of each series' wild values in place, and count them. `x` has time last.

    The first `known` samples, by default all, are judged together. `ranges` has the least and the
    greatest tame value by series: it is read where it is not NaN, and then brought up to date.
    """
    assert x.flags.c_contiguous
    series = x.reshape(math.prod(x.shape[:-1]), x.shape[-1])
    ranges = np.full((len(series), 2), np.nan) if ranges is None else ranges
    counts = np.zeros(len(series), np.int64)
    _screen(series, x.shape[-1] if known is None else min(known, x.shape[-1]), ranges, counts)
    return counts.reshape(x.shape[:-1])


def without_wild_values(x: Values, ranges: Floats | None = None) -> tuple[Values, Ints]:
    """As `screen`, for rows of any type and layout, which are copied only if one must change."""
    tame, counts = x, np.zeros(len(x), np.int64)
    for rows in slabs(*x.shape):
        values = np.array(x[rows], float, order="C")
        counts[rows] = screen(values, None, None if ranges is None else ranges[rows])
        if counts[rows].any():
            tame = x.astype(np.result_type(x.dtype, np.float32)) if tame is x else tame
            tame[rows] = values
    return tame, counts


@helper
def _is_code(value: float, is_telling: bool) -> bool:
    size = abs(value)
    if not 0 < size < np.inf or (0 < value < _LEAST_FILL and not is_telling):
        return False
    power = np.ceil(np.log10(size) - _ROUNDING)
    digits = size / 10.0**power
    found = power >= _LEAST_POWER and abs(digits - 1) < _ROUNDING
    for code in _DIGITS:
        found |= abs(digits - code) < _ROUNDING
    for code in _WHOLE_CODES:
        found |= abs(size - code) < _ROUNDING * code
    return bool(found)


@helper
def _first_distinct(series: Floats, distinct: Floats) -> tuple[int, int]:
    """Put them in order. Give their number, and the sample at which they become telling."""
    count = 0
    for t, value in enumerate(series):
        if np.isnan(value):
            continue
        place = 0
        for i in range(count):
            place += distinct[np.uint64(i)] < value
        if place == count or distinct[place] != value:
            for i in range(count, place, -1):
                distinct[np.uint64(i)] = distinct[np.uint64(i - 1)]
            distinct[place], count = value, count + 1
            if count == _TELLING:
                return count, t
    return count, len(series)


@helper
def _middle(distinct: Floats) -> tuple[float, float]:
    """A range to begin with: the central half of many values, or the central one of few."""
    first, last = 0, len(distinct) - 1
    if len(distinct) == _TELLING:
        return distinct[_TELLING // 4], distinct[last - _TELLING // 4]
    while first <= last and _is_code(distinct[first], False):
        first += 1
    while first <= last and _is_code(distinct[last], False):
        last -= 1
    middle = distinct[(first + last) // 2] if first <= last else np.nan
    return middle, middle


@kernel
def _walk(
    series: Floats, tame: Floats, telling_from: int, bursts_from: int, makes_gaps: bool
) -> int:
    """Widen the range `tame` by each value that is not wild, and count those that are."""
    low, high = tame[0], tame[1]
    count, last_wild, previous = 0, np.nan, np.nan
    for t in range(len(series)):
        value = series[np.uint64(t)]
        if not (low <= value <= high):
            if np.isnan(value):
                continue
            distance, size = max(low - value, value - high), max(-low, high)
            crosses_zero = value < 0 <= low
            reach = _FAR * (high - low) if t >= telling_from else _ABSURD * size
            is_no_level = crosses_zero or 0 < _ABSURD * size < distance  # that a peg may move to
            if distance <= _BEYOND * min(high - low, size) and not crosses_zero:
                is_wild = False
            elif _is_code(value, t >= telling_from) or (is_no_level and value == last_wild):
                is_wild = crosses_zero or not distance <= min(reach, _BEYOND * size)
            else:
                is_burst = t >= bursts_from and 0 <= 2 * low <= high < value < _LEAST_FILL
                has_stayed = previous == last_wild and (previous > high) == (value > high)
                has_been_near = 0 < abs(value - last_wild) < distance / 2
                is_wild = 0 < reach < distance and not (is_burst or has_stayed or has_been_near)
                last_wild = value if is_wild else last_wild
            if not is_wild:
                low, high = low if low < value else value, high if high > value else value
            elif makes_gaps:
                series[t] = np.nan
            count += is_wild
            if is_wild and value != last_wild:  # a code is passed over, as the gap that it is
                continue
        previous = value
    tame[0], tame[1] = low, high
    return count


@kernel
def _screen(x: Floats, known: int, ranges: Floats, counts: Ints) -> None:
    distinct = np.empty(_TELLING)
    for row in range(len(x)):
        series, tame, telling_from = x[row], ranges[row], 0
        if np.isnan(tame[0]):
            count, _ = _first_distinct(series[:known], distinct)
            tame[0], tame[1] = _middle(distinct[:count])
            if count < _TELLING:
                _, telling_from = _first_distinct(series, distinct)
        # Only a first walk shows whether the series is an amount.
        outside, before = _walk(series[:known], tame, telling_from, known, False), -1
        while 0 < outside != before:
            outside, before = _walk(series[:known], tame, telling_from, 0, False), outside
        if outside or known < len(series):
            counts[row] = _walk(series, tame, telling_from, 0, True)
