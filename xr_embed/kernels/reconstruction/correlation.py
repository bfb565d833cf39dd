"""The autocorrelation function of series with gaps."""

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.jit import kernel
from xr_embed.kernels.base.lanes import WIDTH, load, splat, store
from xr_embed.kernels.base.series import Summary
from xr_embed.kernels.base.signals import Signals

_DIRECT_LAGS = 512  # beyond this the FFT is quicker
_LOOKS = (8, 64, _DIRECT_LAGS)  # most series decorrelate early, so look a short way first
_OVERRUN = 2 * WIDTH  # samples that a sum reads at a time, and so may read past its end
_ROUNDING = 1e-12  # of a series' sum of squares: an FFT gives this much for a sum of nothing


def acf(signals: Signals, max_lag: int) -> Floats:
    """Lags 0 to `max_lag`; NaN where a lag has no pair, and for a constant row.

    A row of several variables gets the mean of their curves, weighted by their variances.
    """
    lags = min(max_lag + 1, signals.run)
    curves = np.full((len(signals.series), max_lag + 1), np.nan)
    curves[:, :lags] = _scalar_acf(signals.series, signals.summary, lags)
    if signals.variables == 1:
        return curves
    shares = signals.shares[:, :, None]
    weighted = np.where(shares > 0, shares * curves.reshape(*signals.shares.shape, max_lag + 1), 0)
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


def _scalar_acf(x: Floats, summary: Summary, lags: int) -> Floats:
    span = summary.span * (summary.std > 0)
    z = _from_first(x, summary)
    products = _lagged_sums(z, z, span, lags)
    curve = products / summary.span[:, None]
    if len(rows := np.flatnonzero(summary.valid < span)):
        gain = _gain_for_gaps(x[rows], summary.take(rows), z[rows] ** 2, lags)
        curve[rows] = np.clip(curve[rows] * gain, -1, 1)  # rounding error alone can pass them
    curve[:, 0] = 1.0
    curve[np.arange(lags) >= span[:, None]] = np.nan
    return curve


def _gain_for_gaps(x: Floats, summary: Summary, squares: Floats, lags: int) -> Floats:
    """How much larger each lag's sum of products would be without the gaps.

    On each side of the pairs, that is the root of the squares that a whole series would have there
    over those of the valid pairs; a missing square counts as the variance. By the Cauchy-Schwarz
    inequality the result stays within 1. Going by the number of pairs would not keep it there,
    where the paired samples are the extreme ones.
    """
    as_they_are = summary._replace(mean=np.zeros(len(x)), std=np.ones(len(x)))
    present = _from_first(np.where(np.isnan(x), np.nan, 1.0), as_they_are)
    early = _lagged_sums(squares, present, summary.span, lags)
    late = _lagged_sums(present, squares, summary.span, lags)

    span, filled = summary.span[:, None], np.where(present > 0, squares, 1.0)
    before = np.cumsum(np.pad(filled, [(0, 0), (1, 0)]), axis=1)  # the squares before each sample
    whole_early = np.take_along_axis(before, np.maximum(span - np.arange(lags), 0), axis=1)
    whole_late = np.take_along_axis(before, span, axis=1) - before[:, :lags]
    has_early, has_late = early > _ROUNDING * span, late > _ROUNDING * span
    gain = np.sqrt(np.abs(whole_early * whole_late / (early * late)))
    return np.select([has_early & has_late, has_early | has_late], [gain, 0.0], np.nan)


@kernel
def _from_first(x: Floats, summary: Summary) -> Floats:
    """Standardise each row from its first valid sample on, with zeros in the gaps and after."""
    first, span, _, mean, std = summary
    z = np.empty((len(x), x.shape[1] + _OVERRUN))
    for row in range(len(x)):
        count, centre, scale = span[row] if std[row] > 0 else 0, mean[row], std[row]
        values, out = x[row, first[row] :], z[row]
        for i in range(count):
            out[i] = 0.0 if np.isnan(values[i]) else (values[i] - centre) / scale
        out[count:] = 0.0
    return z


def _lagged_sums(a: Floats, b: Floats, span: Ints, lags: int) -> Floats:
    """The sum of a[t] b[t + lag], by row and lag, for rows that are 0 from `span` on."""
    if lags <= _DIRECT_LAGS + 1:
        return _direct_sums(a, b, span, lags)
    from scipy import fft

    size = fft.next_fast_len(a.shape[1] + lags, real=True)
    first = fft.rfft(a, size)
    second = first if b is a else fft.rfft(b, size)
    return np.asarray(fft.irfft(first.conj() * second, size)[:, :lags])


@kernel
def _direct_sums(a: Floats, b: Floats, span: Ints, lags: int) -> Floats:
    sums, parts = np.zeros((len(a), lags)), np.empty(WIDTH)
    for row in range(len(a)):
        start = row * a.shape[1]
        for lag in range(min(lags, span[row])):
            even = odd = splat(0.0)  # two sums, so that neither addition waits for the other
            for i in range(start, start + span[row] - lag, _OVERRUN):
                even = even + load(a, i) * load(b, i + lag)
                odd = odd + load(a, i + WIDTH) * load(b, i + WIDTH + lag)
            store(parts, 0, even + odd)
            for part in parts:
                sums[row, lag] += part
    return sums
