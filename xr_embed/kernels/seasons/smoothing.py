"""A mean per date, less the harmonics that are only the weather of the years that it came from.

The years are dealt into a few folds. How much a harmonic differs between the folds is its noise,
whatever the autocorrelation. Harmonics are kept, from the slowest on, as far as their power pays
for that noise (Mallows' Cp), so a cycle with sharp features keeps them all.
"""

import numpy as np
from numpy.typing import NDArray

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.jit import kernel

_FOLDS = 8
_PRICE = 2.5  # of a harmonic, times its noise: Cp's 2, and more because the noise is estimated
_STILL_DATES = 7  # so many in a row without any spread are a season, such as the polar night


def weather_in_means(
    residuals: Floats, means: Floats, groups: Ints, times: int, base: Bools
) -> Floats:
    """What smoothing takes from each mean, by (row, group), given the residuals from the means.

    Groups run through so many `times` of day within each date. Each time of day is
    smoothed by itself.
    """
    rows, dates = len(means), means.shape[1] // times
    years = np.cumsum(np.diff(groups // times, prepend=0) < 0)
    sums, counts, squares = _by_fold(residuals, groups, years % _FOLDS, base, means.shape[1])

    def by_date(values: Floats) -> Floats:
        return values.reshape(*values.shape[:-1], dates, times).swapaxes(-1, -2)

    spectrum = np.fft.rfft(_filled(by_date(means)))
    folds = np.fft.rfft(by_date(sums / counts.clip(1)[:, None]))
    noise = _power(folds).sum(axis=1) * _FOLDS / (_FOLDS - 1)
    kept = np.cumsum(_power(spectrum) - _PRICE * noise, axis=-1).argmax(axis=-1)
    spectrum[np.arange(spectrum.shape[-1]) <= kept[..., None]] = 0
    weather = np.where(_still(by_date(squares) == 0), 0.0, np.fft.irfft(spectrum, dates))
    return np.ascontiguousarray(weather.swapaxes(1, 2)).reshape(rows, -1)


def _power(spectrum: NDArray[np.complex128]) -> Floats:
    return np.asarray(spectrum.real**2 + spectrum.imag**2)


def _filled(means: Floats) -> Floats:
    """Dates without a mean get a straight line, and the level goes, as it would swamp the rest."""
    filled, dates = np.array(means), np.arange(means.shape[-1])
    for each in zip(*np.nonzero(np.isnan(means).any(axis=-1)), strict=True):
        known = ~np.isnan(means[each])
        filled[each] = (
            np.interp(dates, dates[known], means[each][known], period=len(dates))
            if known.any()
            else 0.0
        )
    centred: Floats = filled - filled.mean(axis=-1, keepdims=True)
    return centred


def _still(same: Bools) -> Bools:
    """The dates in a long run of those that have the `same` value every year."""
    starts = np.logical_and.reduce([np.roll(same, -i, axis=-1) for i in range(_STILL_DATES)])
    return np.asarray(np.any([np.roll(starts, i, axis=-1) for i in range(_STILL_DATES)], axis=0))


@kernel
def _by_fold(
    x: Floats, groups: Ints, folds: Ints, base: Bools, size: int
) -> tuple[Floats, Floats, Floats]:
    """Sums by (row, fold, group), and counts and sums of squares by (row, group)."""
    sums = np.zeros((len(x), _FOLDS, size))
    counts, squares = np.zeros((len(x), size)), np.zeros((len(x), size))
    for row in range(len(x)):
        for t in range(len(groups)):
            if base[t] and not np.isnan(x[row, t]):
                group = np.uint64(groups[t])
                sums[row, np.uint64(folds[t]), group] += x[row, t]
                counts[row, group] += 1
                squares[row, group] += x[row, t] ** 2
    return sums, counts, squares
