"""A series as what the calendar and a trend make of it, and a stationary rest.

This is the null model of the tests of significance: x = expected + spread * rest.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.jit import kernel
from xr_embed.kernels.base.least_squares import back_substitute, eliminate
from xr_embed.kernels.base.series import summarise
from xr_embed.kernels.seasons.climatology import anomalies
from xr_embed.kernels.seasons.cycles import Cycle
from xr_embed.kernels.seasons.spread import seasonal_spread

_HIGHEST_DEGREE = 3  # follows a trend that speeds up, levels off, or does both
_SAMPLES_PER_DEGREE = 25
_ROUNDS = 2  # the cycle, the trend and the spread are each fitted given the others
_ROUNDING = 1e-12  # a spread this small, relative to the values, is none


class Split(NamedTuple):
    """All are by row and time, and have the series' gaps."""

    expected: Floats  # the mean cycle and the trend
    spread: Floats  # the standard deviation at that place in the cycle
    rest: Floats  # 0 where there is no spread

    def take(self, rows: Ints) -> "Split":
        return Split._make(each[rows] for each in self)

    def joined(self, rest: Floats) -> Floats:
        """The series, with another rest."""
        return self.expected + self.spread * rest


def split(x: Floats, cycles: Sequence[Cycle]) -> Split:
    """Take nested cycles, fastest first, and a polynomial trend out of each row."""
    everywhere, summary = np.ones(x.shape[1], np.bool_), summarise(x)
    degrees = (summary.valid // _SAMPLES_PER_DEGREE).clip(1, _HIGHEST_DEGREE)
    least = _ROUNDING * np.hypot(summary.mean, summary.std)[:, None]

    def without_trend(values: Floats, spread: Floats) -> Floats:
        _subtract_trend(values, spread, summary.first, summary.span, degrees)
        return values

    def spread_of(values: Floats, unit: Floats) -> Floats:
        spread = seasonal_spread(values, cycles)
        return np.where(unit * spread > least, spread, 0.0)

    # First a trend that all seasons share. Unweighted, its error would swamp a quiet season.
    rest, unit = x, np.where(np.isnan(x), np.nan, 1.0)
    for _ in range(_ROUNDS if cycles else 1):
        rest = anomalies(rest, cycles, 0, everywhere, False)
        rest = without_trend(rest, spread_of(rest, unit))
    # Then what is left of the cycle and the trend in proportion to the spread, as with rain.
    for turn in range(1 + _ROUNDS if cycles else 1):
        if turn:
            rest = without_trend(anomalies(rest, cycles, 0, everywhere, False), np.sign(unit))
        spread = spread_of(rest, unit)
        rest, unit = rest / np.where(spread > 0, spread, np.inf), unit * spread
    return Split(x - unit * rest, unit, rest)


@kernel
def _subtract_trend(x: Floats, spread: Floats, first: Ints, span: Ints, degrees: Ints) -> None:
    """Least squares in place, weighted by 1 / spread². Samples without a spread stay."""
    for row in range(len(x)):
        size = degrees[row] + 1
        equations, powers = np.zeros((size + 1, size + 1)), np.ones(size + 1)
        for t in range(first[row], first[row] + span[row]):
            if spread[row, t] > 0 and not np.isnan(x[row, t]):
                position = 2 * (t - first[row]) / span[row] - 1
                powers[0] = 1 / spread[row, t]
                for i in range(1, size):
                    powers[i] = powers[i - 1] * position
                powers[size] = x[row, t] * powers[0]
                for i in range(size):
                    for j in range(i, size + 1):
                        equations[i, j] += powers[i] * powers[j]
        coefficients = np.zeros(size)
        eliminate(equations, size, equations[0, 0])
        back_substitute(equations, coefficients)
        for t in range(first[row], first[row] + span[row]):
            position, trend = 2 * (t - first[row]) / span[row] - 1, 0.0
            for i in range(size - 1, -1, -1):
                trend = trend * position + coefficients[i]
            if spread[row, t] > 0:
                x[row, t] -= trend
