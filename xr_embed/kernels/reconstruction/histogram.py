"""Mutual information between a series and its lagged self, from two-dimensional histograms."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.jit import helper, kernel
from xr_embed.kernels.base.pieces import in_pieces
from xr_embed.kernels.base.signals import Signals

# Given each series' first lag and its number of lags, returns their information in nats.
Information = Callable[[Ints, Ints], Floats]
Codes = NDArray[np.uint16]

_SPARE_COUNTERS = 16
_GLANCE = 32  # samples looked at to find a crowded bin
_FENCE = 3.0  # interquartile ranges beyond the quartiles that the bins may reach
_EDGE_SLACK = 1e-6  # bin widths: keeps rounded values in their bin under a change of units


def information(signals: Signals, bins: int | None, equal_counts: bool) -> Information:
    """Bin a batch of single variables once, and return the function that counts any of its lags."""
    x = signals.series
    sturges = np.ceil(np.log2(np.maximum(signals.valid, 1))) + 1
    counts = np.full(len(x), sturges if bins is None else bins).astype(np.int64)
    codes = np.empty(x.shape, np.uint16)
    _bin(x, signals.ordered, signals.valid, counts, equal_counts, codes)
    tally = np.arange(x.shape[1] + 1.0)
    n_log_n = tally * np.log(np.maximum(tally, 1))

    def curve(first_lag: Ints, lags: Ints) -> Floats:
        nats = np.full((len(x), lags.max()), np.nan)
        lags = np.clip(signals.run - first_lag, 0, lags) * signals.varying
        work = partial(_count, codes, counts, n_log_n, first_lag, lags, nats)
        in_pieces(work, nats.size, 2 * x.shape[1] + 8 * int(counts.max()) ** 2)
        return nats

    return curve


@helper
def _quantile(ordered: Floats, count: int, share: float) -> float:
    position = share * (count - 1)
    low = int(position)
    step = ordered[min(low + 1, count - 1)] - ordered[low]
    return float(ordered[low] + (position - low) * step)


@kernel
def _bin(
    x: Floats, ordered: Floats, valid: Ints, bins: Ints, equal_counts: bool, codes: Codes
) -> None:
    """Give each value its bin's number, and each gap the number after the last bin."""
    for row in range(len(x)):
        n, count, values = valid[row], bins[row], ordered[row]
        if n == 0:
            continue
        if equal_counts:
            # A run of equal values goes, whole, to the bin of its middle rank.
            edges, start, reached = np.full(count, np.inf), 0, 0
            for end in range(n):
                if end == n - 1 or values[end + 1] != values[end]:
                    while reached <= (start + end) * count // (2 * n):
                        edges[reached] = values[end]
                        reached += 1
                    start = end + 1
            for i in range(x.shape[1]):
                code = -1
                for edge in edges:
                    code += edge <= x[row, i]
                codes[row, i] = count if code < 0 else code
            continue
        low, high = values[0], values[n - 1]
        lower, upper = _quantile(values, n, 0.25), _quantile(values, n, 0.75)
        if upper > lower:
            low = max(low, lower - _FENCE * (upper - lower))
            high = min(high, upper + _FENCE * (upper - lower))
        per_unit = count / (high - low)
        for i in range(x.shape[1]):
            place = (x[row, i] - low) * per_unit + _EDGE_SLACK
            place = count if np.isnan(place) else min(max(place, 0.0), count - 1.0)
            codes[row, i] = np.int32(place)


@kernel
def _count(
    codes: Codes,
    bins: Ints,
    n_log_n: Floats,
    first_lag: Ints,
    lags: Ints,
    nats: Floats,
    start: int,
    stop: int,
) -> None:
    n, columns = codes.shape[1], nats.shape[1]
    cells = np.empty(n, np.uint32)
    for row in range(start // columns, (stop - 1) // columns + 1):
        if not lags[row]:  # an empty series has no codes
            continue
        side = bins[row] + 1
        # Repeated hits on one counter wait on each other. So alternate pairs go to separate
        # tables, and the cell of a bin with most values is spread over spare counters.
        spare = np.uint32(side * side)
        tables = np.zeros((2, side * side + _SPARE_COUNTERS), np.uint32)
        margin = np.zeros(side, np.uint32)
        commonest, glance = 0, codes[row, :: n // _GLANCE + 1]
        for code in glance:
            margin[code] += 1
            commonest = code if margin[code] > margin[commonest] else commonest
        crowded, is_crowded = np.uint32(commonest * (side + 1)), 2 * margin[commonest] > len(glance)
        for column in range(max(start - row * columns, 0), min(stop - row * columns, lags[row])):
            lag = first_lag[row] + column
            for i in range(n - lag):
                cells[i] = codes[row, i] * side + codes[row, np.uint64(i + lag)]
            for i in range((n - lag) * is_crowded):
                cells[i] = (
                    np.uint32(spare + i % _SPARE_COUNTERS) if cells[i] == crowded else cells[i]
                )
            tables[:] = 0
            for half in range(max(n - lag, 0) // 2):
                tables[0, cells[2 * half]] += 1
                tables[1, cells[2 * half + 1]] += 1
            if n > lag and (n - lag) % 2:
                tables[0, cells[n - lag - 1]] += 1
            for extra in range(spare, spare + _SPARE_COUNTERS * is_crowded):
                tables[0, crowded] += tables[0, extra] + tables[1, extra]

            margin[:] = 0
            pairs, total = 0, 0.0
            for a in range(side - 1):
                in_row, joint = np.uint32(0), 0.0
                for b in range(side - 1):
                    at = np.uint64(a * side + b)
                    count = tables[0, at] + tables[1, at]
                    joint += n_log_n[count]
                    in_row += count
                    margin[b] += count
                total += joint - n_log_n[in_row]
                pairs += int(np.int64(in_row))
            for b in range(side - 1):
                total -= n_log_n[margin[b]]
            if pairs > 1:
                nats[row, column] = max(total + n_log_n[pairs], 0.0) / pairs
