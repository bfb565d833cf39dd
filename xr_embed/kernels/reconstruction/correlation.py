"""The autocorrelation function of series with gaps."""

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.jit import kernel
from xr_embed.kernels.base.lanes import WIDTH, load, splat, store
from xr_embed.kernels.base.series import Summary
from xr_embed.kernels.base.signals import Signals

_DIRECT_LAGS = 512  # beyond this the FFT is quicker
_LOOKS = (8, 64, _DIRECT_LAGS)  # most series decorrelate early, so look a short way first


def acf(signals: Signals, max_lag: int) -> Floats:
    """Lags 0 to `max_lag`; NaN where a lag has no pair, and for a constant row.

    A row of several variables gets the mean of their curves, weighted by their variances.
    """
    curves = np.full((len(signals.series), max_lag + 1), np.nan)
    if max_lag <= _DIRECT_LAGS:
        _direct(signals.series, signals.summary, curves)
    else:
        _by_fft(signals.series, signals.summary, curves)
    curves[:, signals.run :] = np.nan
    if signals.variables == 1:
        return curves
    shares = signals.shares[:, :, None]
    weighted = np.where(shares > 0, shares * curves.reshape(*signals.shares.shape, -1), 0)
    return np.where(signals.varying[:, None], sum(weighted.transpose(1, 0, 2)), np.nan)


def first_below(signals: Signals, level: Floats | float, max_lag: Ints) -> Ints:
    """The first lag, up to each row's `max_lag`, whose ACF is under `level`; else 0."""
    levels = np.full(signals.rows, level)
    found = np.zeros(signals.rows, np.int64)
    waiting = np.flatnonzero(signals.varying & (max_lag > 0))
    for reach in (*_LOOKS, signals.size):
        if not len(waiting):
            break
        limit = max_lag[waiting]
        curve = acf(signals.take(waiting), min(reach, int(limit.max())))
        below = curve < levels[waiting, None]
        below[:, 0] = False
        lag = below.argmax(axis=1)
        found[waiting] = np.where(lag <= limit, lag, 0)
        waiting = waiting[(lag == 0) & (limit > reach)]
    return found


@kernel
def _direct(x: Floats, summary: Summary, curve: Floats) -> None:
    first, span, valid, mean, std = summary
    # Row 0 holds standardised values and row 1 marks the valid ones; zeros fill gaps and overrun.
    padded = np.empty((2, x.shape[1] + 2 * WIDTH))
    sums, parts = np.empty(2), np.empty(WIDTH)
    for row in range(len(x)):
        if not std[row] > 0:
            continue
        n = span[row]
        for i in range(n + 2 * WIDTH):
            value = x[row, np.uint64(first[row] + i)] if i < n else np.nan
            padded[0, i] = 0.0 if np.isnan(value) else (value - mean[row]) / std[row]
            padded[1, i] = not np.isnan(value)
        for lag in range(min(curve.shape[1], n)):
            sums[1] = n - lag
            for kind in range(1 if valid[row] == n else 2):
                even = odd = splat(0.0)
                start = kind * padded.shape[1]
                for i in range(start, start + n - lag, 2 * WIDTH):
                    even = even + load(padded, i) * load(padded, i + lag)
                    odd = odd + load(padded, i + WIDTH) * load(padded, i + WIDTH + lag)
                store(parts, 0, even + odd)
                sums[kind] = 0.0
                for part in parts:
                    sums[kind] += part
            curve[row, lag] = sums[0] / sums[1] * (n - lag) / n
        curve[row, 0] = 1.0


def _by_fft(x: Floats, summary: Summary, curve: Floats) -> None:
    from scipy import fft

    lags = min(curve.shape[1], x.shape[1])
    size = fft.next_fast_len(x.shape[1] + lags, real=True)

    def lagged_sums(values: Floats) -> Floats:
        spectrum = fft.rfft(values, size)
        return np.asarray(fft.irfft(spectrum.real**2 + spectrum.imag**2, size)[:, :lags])

    usable = ~np.isnan(x)
    products = lagged_sums(np.where(usable, x - summary.mean[:, None], 0))
    overlap = summary.span[:, None] - np.arange(lags)
    pairs = overlap.astype(float)
    gappy = summary.valid < summary.span
    pairs[gappy] = np.rint(lagged_sums(usable[gappy].astype(float)))
    scale = pairs * (summary.span * summary.std**2)[:, None]
    np.divide(products * overlap, scale, out=curve[:, :lags], where=scale > 0)
    curve[summary.std > 0, 0] = 1.0
