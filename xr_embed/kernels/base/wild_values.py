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
from xr_embed.kernels.base.extremes import LARGEST
from xr_embed.kernels.base.jit import ZERO, helper, kernel
from xr_embed.kernels.base.lanes import (
    WIDTH,
    first_lane,
    larger,
    load,
    scratch,
    smaller,
    splat,
    store,
    where,
)

_FAR = 20.0  # ranges: further than floods and crashes go
_TELLING = 20  # distinct values; the range of fewer says little, and only the absurd is wild
_ABSURD = 1e7  # times the others' size: least squares then has no digits left for them
_LEAST_FILL = 999.0  # a smaller positive number may well be a burst or a price
_BEYOND = 0.5  # times the others' size, for a code
# The digits of codes, times any power of ten.
_DIGITS = (0.999, 0.9999, 0.99999, 0.999999, 0.888, 0.8888, 0.777, 0.7777, 0.6999)
_WHOLE_CODES = (99.0, 2.0**15 - 1, 2.0**15, 2.0**16 - 1, 2.0**31)
_LEAST_POWER = 1e20  # from which on a power of ten is a code
_ROUNDING = 2e-7  # of single precision
# By a number's binary exponent, a power of ten that lies below it. A logarithm would be slow.
_DECADES = 10.0 ** np.floor(np.arange(-1023, 1025) * math.log10(2))
_FIRST_STRETCH, _GROWTH = 128, 8  # so that a steady trend stays within reach


def screen(x: Floats, known: int | None = None, ranges: Floats | None = None) -> Ints:
    """Make gaps of each series' wild values in place, and count them. `x` has time last.

    The first `known` samples, by default all, are judged together. `ranges` has the least and the
    greatest tame value by series: it is read where it is not NaN, and then brought up to date.
    Values beyond `LARGEST` become gaps too, uncounted, which spares the caller a pass.
    """
    assert x.flags.c_contiguous
    series = x.reshape(math.prod(x.shape[:-1]), x.shape[-1])
    ranges = np.full((len(series), 2), np.nan) if ranges is None else ranges
    length = x.shape[-1]
    known = length if known is None else min(known, length)
    distinct = np.empty((len(series), _TELLING))
    counts, telling_from = np.zeros((2, len(series)), np.int64)
    _first_distinct(series, known, distinct, telling_from)
    if known < length:
        _first_distinct(series, length, np.empty_like(distinct), telling_from)
    _screen(series, known, distinct, telling_from, ranges, counts)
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
    digits = size / _DECADES[np.float64(size).view(np.uint64) >> np.uint64(52)]
    digits *= 0.1 if digits < 10 * (1 + _ROUNDING) else 0.01
    found = size > _LEAST_POWER / 2 and abs(digits - 1) < _ROUNDING
    for code in _DIGITS:
        found |= abs(digits - code) < _ROUNDING
    for code in _WHOLE_CODES:
        found |= abs(size - code) < _ROUNDING * code
    return bool(found)


@kernel
def _first_distinct(x: Floats, length: int, distinct: Floats, telling_from: Ints) -> None:
    """Put each series' first distinct values in order, and fill up with infinities.

    Note the sample at which they become telling, or else `length`. Each series has a lane.
    """
    ordered, samples, none = scratch(_TELLING), scratch(_TELLING), splat(np.inf)
    for first in range(0, len(x), WIDTH):
        ordered[:] = np.inf
        waits, is_open = splat(0.0), none == none
        for t in range(length):
            if first_lane(is_open) == WIDTH:
                break
            if t % _TELLING == 0:  # lanes load slowly from what has only just been stored
                for lane in range(WIDTH):
                    row = np.uint64(min(first + lane, len(x) - 1))
                    for i in range(min(_TELLING, length - t)):
                        samples[np.uint64(i * WIDTH + lane)] = x[row, np.uint64(t + i)]
            value = load(samples, t % _TELLING * WIDTH)
            is_valid = (splat(-LARGEST) <= value) & (value <= splat(LARGEST))
            value = where(is_open & is_valid, value, none)
            for place in range(0, _TELLING * WIDTH, WIDTH):
                held = load(ordered, place)
                store(ordered, place, smaller(held, value))
                value = where(held == value, none, larger(held, value))
                if first_lane(value < none) == WIDTH:
                    break
            is_open = load(ordered, (_TELLING - 1) * WIDTH) == none
            waits = waits + where(is_open, splat(1.0), splat(0.0))
        store(samples, 0, waits)
        for lane in range(min(WIDTH, len(x) - first)):
            telling_from[first + lane] = samples[lane]
            for i in range(_TELLING):
                distinct[np.uint64(first + lane), i] = ordered[np.uint64(i * WIDTH + lane)]


@helper
def _middle_of_few(distinct: Floats) -> float:
    first, last = 0, len(distinct) - 1
    while first <= last and _is_code(distinct[first], False):
        first += 1
    while first <= last and (distinct[last] == np.inf or _is_code(distinct[last], False)):
        last -= 1
    return float(distinct[(first + last) // 2]) if first <= last else np.nan


@helper
def _plain_range(
    x: Floats, start: int, length: int, low: float, high: float, room: Floats
) -> tuple[float, float]:
    """The range that `_walk` makes of a telling one, if the extremes prove all tame; else NaN.

    Where those of a stretch are within reach, so is each of its values, and only a code can be
    wild. Where they are no codes either, the range comes to hold them, and all that lies between.
    The series begins at the flat position `start`.
    """
    done, stop = 0, _FIRST_STRETCH
    while done < length and length >= WIDTH:
        stop = min(stop, length)
        lows, highs = splat(low), splat(high)
        for t in range(done, stop, WIDTH):
            values = load(x, start + min(t, stop - WIDTH))
            lows, highs = smaller(values, lows), larger(values, highs)
        store(room, 0, lows)
        store(room, WIDTH, highs)
        least, most = low, high
        for lane in range(WIDTH):
            least, most = min(least, room[lane]), max(most, room[WIDTH + lane])
        is_far = max(low - least, most - high) > _FAR * (high - low)
        if is_far or max(-least, most) > LARGEST or _is_code(least, True) or _is_code(most, True):
            break
        low, high, done, stop = least, most, stop, _GROWTH * stop
    return (low, high) if done == length else (np.nan, np.nan)


@kernel
def _walk(
    series: Floats, tame: Floats, telling_from: int, bursts_from: int, makes_gaps: np.bool_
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
def _screen(
    x: Floats, known: int, distinct: Floats, telling_from: Ints, ranges: Floats, counts: Ints
) -> None:
    room = scratch(2)
    for row in range(len(x)):
        low, high, telling = ranges[row, 0], ranges[row, 1], 0
        if np.isnan(low) and telling_from[row] < known:  # begin with the central half
            low, high = distinct[row, _TELLING // 4], distinct[row, -1 - _TELLING // 4]
        elif np.isnan(low):
            low = high = _middle_of_few(distinct[row])
            telling = telling_from[row]
        least = most = np.nan
        if not telling:
            least, most = _plain_range(x, row * x.shape[1], known, low, high, room)
        is_plain = not np.isnan(least)
        ranges[row, 0], ranges[row, 1] = (least, most) if is_plain else (low, high)
        if not is_plain or known < x.shape[1]:
            counts[row] = _settle(x[row], known, ranges[row], telling)


@helper
def _settle(series: Floats, known: int, tame: Floats, telling_from: int) -> int:
    """Walk until the range has stopped growing, and once more to make the gaps."""
    for t in range(len(series)):
        if abs(series[np.uint64(t)]) > LARGEST:
            series[np.uint64(t)] = np.nan
    # Only a first walk shows whether the series is an amount.
    outside, before = _walk(series[:known], tame, telling_from, known, np.False_), -1
    while 0 < outside != before:
        outside, before = _walk(series[:known], tame, telling_from, ZERO, np.False_), outside
    if not outside and known == len(series):
        return 0
    return _walk(series, tame, telling_from, ZERO, np.True_)
