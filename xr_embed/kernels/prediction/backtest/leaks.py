"""Whether other runs, given as the library, hold the very samples that are to be forecast.

Labels cannot tell: a copy may have other dates or units, and an ensemble's members share theirs.
So each run is laid along the record at every lag. It is a copy if it matches but for rounding, and
far better than the record matches itself, as a smooth or periodic one does.
"""

import numpy as np
from scipy import fft

from xr_embed.kernels import Bools, Floats
from xr_embed.kernels.prediction.settings import Backtest

_ROUNDING = 1e-7  # of a variance; single precision and packed integers lose less
_FEWEST_BENDS = 16  # in an overlap. Straight or dry stretches, and short ones, match by chance
_LEAST_BEND = 1e-3  # of the usual step


def library_holds_outcomes(x: Floats, backtest: Backtest) -> Bools:
    """By series: whether a run is a copy of the record that goes on past the first init."""
    is_leaked = np.zeros(len(x), np.bool_)
    if not backtest.runs or not len(backtest.inits):
        return is_leaked
    offset = backtest.runs * backtest.stride
    record, size = x[:, offset:], backtest.limit + 1 - offset + backtest.stride
    length = fft.next_fast_len(record.shape[1] + max(size, record.shape[1]), real=True)
    own, lags = _Spectra(record, length), np.arange(length)
    lags[record.shape[1] :] -= length  # the record's slot on which a run begins

    mismatch, shared = own.mismatch(own)
    is_repeat = (lags != 0) & (2 * shared >= shared[:, :1])
    repeat = np.fmin.reduce(np.where(is_repeat, mismatch, 1), axis=1, keepdims=True)
    tolerance = np.where(repeat > _ROUNDING, _ROUNDING * repeat, 0)
    for first in range(0, offset, backtest.stride):
        run = x[:, first : first + size]
        last = size - 1 - np.isnan(run[:, ::-1]).argmin(axis=1, keepdims=True)
        is_copy = own.mismatch(_Spectra(run, length))[0] < tolerance
        is_leaked |= (is_copy & (lags + last > backtest.inits[0] - offset)).any(axis=1)
    return is_leaked


class _Spectra:
    """Those whose products give sums over the overlap of two series, at every lag."""

    def __init__(self, x: Floats, length: int) -> None:
        valid, self.length = ~np.isnan(x), length
        mean = np.nansum(x, axis=1, keepdims=True) / valid.sum(axis=1, keepdims=True)
        x = x - mean
        x = x / np.fmax.reduce(np.abs(x), axis=1, keepdims=True)
        values = np.nan_to_num(x)
        steps = np.diff(x, prepend=np.nan)
        usual = np.nansum(np.abs(steps), axis=1, keepdims=True) / valid.sum(axis=1, keepdims=True)
        bends = np.abs(np.diff(steps, append=np.nan)) > _LEAST_BEND * usual
        self.energy = (values**2).sum(axis=1, keepdims=True)
        self.valid, self.values, self.squares, self.bends = fft.rfft(
            np.array([valid, values, values**2, bends]), length
        )

    def mismatch(self, other: "_Spectra") -> tuple[Floats, Floats]:
        """1 - r², or NaN where the overlap says too little; and the samples in it."""
        pairs = [
            (self.valid, other.valid),
            (self.values, other.valid),
            (self.valid, other.values),
            (self.squares, other.valid),
            (self.valid, other.squares),
            (self.values, other.values),
            (self.bends, other.bends),
        ]
        count, a, b, aa, bb, ab, bends = (fft.irfft(p * q.conj(), self.length) for p, q in pairs)
        aa, bb, ab = aa - a * a / count, bb - b * b / count, ab - a * b / count
        is_telling = (aa > _ROUNDING * self.energy) & (bb > _ROUNDING * other.energy)
        is_telling &= np.rint(bends) >= _FEWEST_BENDS
        return np.where(is_telling, np.abs(1 - ab**2 / (aa * bb)), np.nan), np.rint(count)
