"""A series with and without its cycles, which two series may share though neither drives."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.series import FINEST, standardise, summarise
from xr_embed.kernels.base.signals import fences
from xr_embed.kernels.coupling import terms
from xr_embed.kernels.coupling.stepwise import Stepwise, squares
from xr_embed.kernels.seasons.cycles import Cycle
from xr_embed.kernels.seasons.split import split

_WILD = 2  # widths of the central 96% beyond it: ten standard deviations of a Gaussian
_CYCLE_HARMONICS = 6
_SHOWN = 9  # a squared t statistic
# A line stands so far above the median of the periodogram around it. Noise seldom reaches 20.
_LINE_HEIGHT, _LINE_SURROUNDINGS = 25, 25
_MOST_LINES, _HARMONICS, _FEWEST_PERIODS = 3, 3, 4
_FINER = 16  # frequencies tried to each of the periodogram


class Adjusted(NamedTuple):
    """Arrays with time last, in standard deviations; NaN throughout for a constant series."""

    plain: Floats
    anomalies: Floats  # zeros if the cycles explain everything
    spread: Floats  # of the anomalies at that point of the cycle
    fitted: Bools  # whether anything was taken out; has no axis of time
    lines: Floats  # the frequencies found in the spectrum, with NaN for the rest; likewise

    def at(self, index: int | Ints | Bools) -> "Adjusted":
        return Adjusted._make(each[index] for each in self)

    @property
    def steady(self) -> Floats:
        """Anomalies with the same spread in every season."""
        return self.anomalies / np.where(self.spread > 0, self.spread, np.inf)


def with_wild_values_clipped(values: Floats) -> Floats:
    """Draw in values so far out that one of them would outweigh all the rest."""
    x = values.reshape(-1, values.shape[-1])
    return np.clip(x, *fences(np.sort(x, axis=1), _WILD)).reshape(values.shape)


def adjust(
    values: Floats, cycles: Sequence[Cycle] | None, *, only_if_shown: bool, run: int | None = None
) -> Adjusted:
    """Take out the calendar's `cycles` with the trend, and any other strict period; None keeps all.

    With `only_if_shown`, a series that shows no cycle or trend is spared the slow fit. In a pool,
    each `run` holds one run and its gap.
    """
    x = values.reshape(-1, values.shape[-1])
    summary = summarise(x)
    plain = standardise(x, summary)
    anomalies, spread, fitted = plain.copy(), np.ones_like(x), np.zeros(len(x), np.bool_)
    lines = np.full((len(x), _MOST_LINES), np.nan)
    if cycles is not None:
        varying = np.flatnonzero(summary.std)
        if only_if_shown:
            rows = varying[np.array([_shows_calendar(plain[row], cycles) for row in varying], bool)]
        else:
            rows = varying if cycles else varying[:0]
        if len(rows):
            parts = split(plain[rows], cycles)
            anomalies[rows], spread[rows] = plain[rows] - parts.expected, parts.spread
            fitted[rows] = summarise(plain[rows] - parts.rest).std > FINEST
        for row in varying:
            if run is None or _runs_share_a_line(anomalies[row].reshape(-1, run)):
                _remove_lines(anomalies[row], lines[row])
        fitted |= ~np.isnan(lines[:, 0])
    size = summarise(anomalies).std[:, None]
    size[size < FINEST] = np.inf
    by_time = (each.reshape(values.shape) for each in (plain, anomalies / size, spread / size))
    shape = values.shape[:-1]
    return Adjusted._make([*by_time, fitted.reshape(shape), lines.reshape(*shape, _MOST_LINES)])


def removed_terms(variables: Adjusted, cycles: Sequence[Cycle]) -> Floats:
    """By term and time: the waves and trend that make up whatever any variable has lost.

    A cycle may also grow steadily.
    """
    size = variables.plain.shape[1]
    known = np.flatnonzero(~np.isnan(variables.plain[0]))
    ages = (np.arange(size) - known[0]).clip(0, known[-1] - known[0])
    parts = [terms.trend(ages)]
    for cycle in cycles:
        cosine, sine = cycle.waves.T
        parts += [_harmonics(cosine + 1j * sine, _CYCLE_HARMONICS), cycle.waves.T * parts[0][0]]
    # A line in several variables is one line, though each finds a slightly different frequency.
    found = np.sort(variables.lines[~np.isnan(variables.lines)])
    distinct = found[np.diff(found, prepend=-1) * ages[-1] > 1]
    return np.vstack([*parts, *(_line_terms(frequency, ages) for frequency in distinct)])


def _harmonics(turns: NDArray[np.complex128], count: int) -> Floats:
    waves = turns ** np.arange(1, count + 1)[:, None]
    waves = np.vstack([waves.real, waves.imag])
    return np.asarray(waves[np.abs(waves).max(axis=1) > FINEST])  # samples may miss one wholly


def _line_terms(frequency: float, ages: Ints) -> Floats:
    """The last two mend a slightly wrong frequency."""
    turns = np.exp(2j * np.pi * frequency * ages)
    return np.vstack([_harmonics(turns, _HARMONICS), _harmonics(turns, 1) * ages / ages[-1]])


def _shows_calendar(x: Floats, cycles: Sequence[Cycle]) -> bool:
    """Whether a cycle or a trend tells of the next value, or of its size, beyond the last."""
    times = np.flatnonzero(~np.isnan(x[1:] + x[:-1])) + 1
    if len(times) < 2:
        return False
    calendar = np.vstack([terms.trend(times), *(cycle.waves[times].T for cycle in cycles)])
    for series in (x, np.abs(x)):
        covariance = np.cov(np.vstack([series[times - 1], series[times], calendar]))
        partial = covariance - np.outer(covariance[0], covariance[0]) / covariance[0, 0]
        shares = partial[1, 2:] ** 2 / (partial[1, 1] * partial.diagonal()[2:])
        if (len(times) * shares > _SHOWN).any():
            return True
    return False


def _runs_share_a_line(runs: Floats) -> bool:
    """Laid end to end, whatever runs share repeats, and would pass for lines."""
    course = np.nansum(runs[:, : runs.shape[1] // 2] - np.nanmean(runs), axis=0)
    return len(course) >= 2 * _LINE_SURROUNDINGS and _line(course) is not None


def _remove_lines(x: Floats, lines: Floats) -> None:
    """Subtract periods that no calendar told of, in place, and note their frequencies."""
    known = np.flatnonzero(~np.isnan(x))
    if len(known) < 2 * _LINE_SURROUNDINGS:
        return
    ages = known - known[0]
    taken = np.empty((0, len(known)))
    for place in range(len(lines)):
        series = np.zeros(ages[-1] + 1)
        series[ages] = x[known] - x[known].mean()
        if squares(series) < FINEST**2 * len(known) or (frequency := _line(series)) is None:
            break
        taken = np.vstack([taken, _line_terms(frequency, ages)])
        x[known], lines[place] = Stepwise(x[known], np.ones(len(known)), taken).residual, frequency


def _line(series: Floats) -> float | None:
    """The frequency of the highest line in the spectrum, in cycles per sample."""
    power = np.abs(fft.rfft(series)) ** 2
    is_peak = ndimage.maximum_filter1d(power, _LINE_SURROUNDINGS) == power
    peaks = _FEWEST_PERIODS + np.flatnonzero(is_peak[_FEWEST_PERIODS:])
    starts = (peaks - _LINE_SURROUNDINGS // 2).clip(0, len(power) - _LINE_SURROUNDINGS)
    around = np.sort(power[starts[:, None] + np.arange(_LINE_SURROUNDINGS)], axis=1)
    lines = peaks[power[peaks] > _LINE_HEIGHT * around[:, _LINE_SURROUNDINGS // 2]]
    if not len(lines):
        return None
    first = (int(lines[power[lines].argmax()]) - 1) * _FINER
    fine = np.abs(fft.rfft(series, _FINER * len(series))[first : first + 2 * _FINER])
    return (first + int(fine.argmax())) / (_FINER * len(series))
