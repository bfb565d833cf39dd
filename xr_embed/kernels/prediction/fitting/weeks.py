"""The mean week of a series' past, where it has one.

Each of its harmonics counts as far as it stands out from its own scatter between the weeks, so
weather, a trend and a single storm all leave none.
"""

import numpy as np

from xr_embed.kernels import Floats

_MOST_WEEKS, _DAYS = 520, 7
_CLEAR = 1e-3  # the chance that noise gives any harmonic so much power
_NOISE_MULTIPLE = 1.5
_ROUNDING = 1e-20  # of the mean square: less power is none


def mean_week(x: Floats, week: int) -> Floats | None:
    """By series and place in the week, counted from the first sample. None if no series has one."""
    weeks = min(x.shape[1] // week, _MOST_WEEKS)
    if weeks < 2:
        return None
    folded = x[:, -weeks * week :].reshape(len(x), weeks, week)
    levels = _mean(folded, 2)
    # A trend would leave a sawtooth.
    slope = _mean(np.diff(levels, axis=1), 1) / week
    swings = folded - levels - np.nan_to_num(slope) * (np.arange(week) - (week - 1) / 2)
    mean = np.nan_to_num(_mean(swings, 1))
    harmonics = np.flatnonzero(np.arange(week // 2 + 1) % _DAYS)  # the rest are the day's
    scatter = _mean(_powers(np.nan_to_num(swings - mean))[..., harmonics], 1)[:, 0]
    known = (~np.isnan(folded)).sum(axis=(1, 2))[:, None] / week
    noise, freedom = scatter * weeks / known / (known - 1), np.maximum(known - 1, 0)
    if week > _DAYS:  # neighbouring harmonics have much the same
        padded = np.pad(noise, ((0, 0), (1, 1)), mode="edge")
        noise, freedom = (padded[:, :-2] + noise + padded[:, 2:]) / 3, 2 * freedom
    noise += _ROUNDING * week * _mean(levels**2, 1)[:, 0]
    power = np.nan_to_num(_powers(mean[:, 0])[:, harmonics] / noise)
    chance = (1 + power.max(axis=1, keepdims=True) / freedom) ** -freedom
    is_clear = chance < _CLEAR / len(harmonics)
    if not is_clear.any():
        return None
    spectrum = np.fft.rfft(mean[:, 0])
    shares = np.zeros(spectrum.shape)
    shares[:, harmonics] = np.where(
        is_clear & (power > _NOISE_MULTIPLE), 1 - _NOISE_MULTIPLE / power, 0
    )
    return np.roll(np.fft.irfft(shares * spectrum, week), x.shape[1] % week, axis=1)


def _powers(x: Floats) -> Floats:
    spectrum = np.fft.rfft(x)
    return np.asarray(spectrum.real**2 + spectrum.imag**2, float)


def _mean(values: Floats, axis: int) -> Floats:
    """Of those that are there, summed in turn so that the rounding is the same in any batch."""
    is_there = ~np.isnan(values)
    totals = np.where(is_there, values, 0.0).cumsum(axis).take([-1], axis)
    return np.asarray(totals / is_there.sum(axis, keepdims=True))
