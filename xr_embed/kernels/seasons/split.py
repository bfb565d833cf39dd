"""A series as what the calendar and a trend make of it, and a stationary rest.

This is the null model of the tests of significance: x = expected + spread * rest. A cycle or a
trend that does not stand out is left in, as its errors would be noise on a deterministic series.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.jit import kernel
from xr_embed.kernels.base.least_squares import add_products, back_substitute, eliminate
from xr_embed.kernels.base.series import standardise, summarise
from xr_embed.kernels.seasons.climatology import less_mean_cycle
from xr_embed.kernels.seasons.cycles import PARTS, Cycle
from xr_embed.kernels.seasons.spread import seasonal_spread

_HIGHEST_DEGREE = 3  # follows a trend that speeds up, levels off, or does both
_SAMPLES_PER_DEGREE = 25  # so that a trend takes little of the noise with it
_SAMPLES_PER_SLOPE = 10  # the same, for each season's own
_ROUNDS = 2  # the cycle, the trend and the spread are each fitted given the others
_CHANCE = 0.005  # that independent noise is given a cycle or a trend, at each try
_STEPS_AS_ONE = 2  # the steps of independent noise have up to twice their mean power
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
    summary = summarise(x)
    degrees = (summary.valid // _SAMPLES_PER_DEGREE).clip(1, _HIGHEST_DEGREE)
    least = _ROUNDING * np.hypot(summary.mean, summary.std)[:, None]
    rest, unit = x - summary.mean[:, None], np.where(np.isnan(x), np.nan, 1.0)
    has_trend = np.zeros((len(x), 1), np.bool_)  # once it has stood out, every round refines it

    def without_trend(values: Floats, spread: Floats) -> Floats:
        residuals = values.copy()
        _subtract_trend(residuals, spread, summary.first, summary.span, degrees)
        measure = np.where(spread > 0, spread, np.nan)
        has_trend[_is_clear(values / measure, residuals / measure, degrees)] = True
        return np.where(has_trend, residuals, values)

    def measured_spread() -> Floats:
        spread = _spread(rest, cycles)
        return np.where(unit * spread > least, spread, 0.0)

    # First a trend that all seasons share. Unweighted, its error would swamp a quiet season.
    for _ in range(_ROUNDS if cycles else 1):
        rest = _without_cycles(rest, cycles)
        rest = without_trend(rest, measured_spread())
    # Then what is left of the cycle and the trend in proportion to the spread, as with rain.
    for turn in range(1 + _ROUNDS if cycles else 1):
        if turn:
            rest = without_trend(_without_cycles(rest, cycles), np.sign(unit))
            rows = np.flatnonzero(has_trend[:, 0] & (summarise(unit).std > 0))
            rest[rows] = _without_seasonal_slopes(rest[rows], cycles)
        spread = measured_spread()
        rest, unit = rest / np.where(spread > 0, spread, np.inf), unit * spread
    return Split(x - unit * rest, unit, rest)


def _without_cycles(x: Floats, cycles: Sequence[Cycle]) -> Floats:
    if not cycles:
        return x
    residuals = less_mean_cycle(x, cycles)
    terms = _terms(cycles)
    # Beside a walk or a trend, a cycle shows in the steps alone.
    is_clear = _is_clear(np.diff(x), np.diff(residuals), terms, _STEPS_AS_ONE)
    is_clear |= _is_clear(x, residuals, terms)
    # Where the spread has a cycle, a small one in the mean is large in the quiet season.
    is_clear |= _seasonal_spread(residuals, cycles)[1]
    return np.where(is_clear, residuals, x)


def _without_seasonal_slopes(x: Floats, cycles: Sequence[Cycle]) -> Floats:
    """Where the seasons differ in their spread, they often differ in their trend too."""
    time = np.where(np.isnan(x), np.nan, np.arange(x.shape[1]))
    summary = summarise(time)
    time = standardise(time, summary)
    slopes = x * time - less_mean_cycle(x * time, cycles)
    residuals = x - slopes * time
    is_long = summary.valid >= _SAMPLES_PER_SLOPE * _terms(cycles)
    helps = summarise(residuals).std < summarise(x).std  # in a few years, season and time are alike
    return np.where((is_long & helps)[:, None], residuals, x)


def _spread(x: Floats, cycles: Sequence[Cycle]) -> Floats:
    """Through the cycles if it clearly follows them, and otherwise one number."""
    constant = seasonal_spread(x, ())
    if not cycles:
        return constant
    seasonal, is_clear = _seasonal_spread(x, cycles)
    return np.where(is_clear, seasonal, constant)


def _seasonal_spread(x: Floats, cycles: Sequence[Cycle]) -> tuple[Floats, Bools]:
    """With whether it foretells the sizes of the anomalies (Levene's test)."""
    seasonal, sizes = seasonal_spread(x, cycles), np.abs(x)
    scale = summarise(sizes).mean / summarise(seasonal).mean
    residuals, terms = sizes - scale[:, None] * seasonal, _terms(cycles)
    terms *= 2 if cycles[-1].per_date else 1  # it has two knots to a month
    # A few stormy weeks are no season.
    steps = np.diff(residuals)
    spell = (2 * summarise(residuals).std / summarise(steps).std) ** 2 - 1  # (1 + r) / (1 - r)
    longest = np.bincount(np.cumsum(np.diff(cycles[-1].parts, prepend=-1) != 0)).max()
    is_clear = _is_clear(sizes, residuals, terms, np.fmin(spell, longest).clip(1))
    is_clear |= _is_clear(np.diff(sizes), steps, terms, _STEPS_AS_ONE)
    return seasonal, is_clear


def _terms(cycles: Sequence[Cycle]) -> int:
    """About how many numbers a fitted cycle has, besides its level."""
    slowest = cycles[-1]
    groups = slowest.groups
    if slowest.per_date:  # means by date are smoothed, to about one for each month
        groups = groups % slowest.per_date * PARTS + slowest.parts
    return int(np.count_nonzero(np.bincount(groups))) - 1


def _is_clear(before: Floats, after: Floats, terms: Ints | int, spell: Floats | int = 1) -> Bools:
    """Whether a fit explains more of each row than it would of independent noise; a column.

    The samples of a `spell` count as one.
    """
    whole, left = summarise(before), summarise(after)
    evidence = 2 * whole.valid / spell * np.log(whole.std / left.std)
    return np.asarray(evidence > chdtri(terms, _CHANCE))[:, None]


@kernel
def _subtract_trend(x: Floats, spread: Floats, first: Ints, span: Ints, degrees: Ints) -> None:
    """Least squares in place, weighted by 1 / spread². Samples without a spread stay."""
    for row in range(len(x)):
        size = degrees[row] + 1
        equations, powers = np.zeros((1, size + 1, size + 1)), np.ones(size + 1)
        for t in range(first[row], first[row] + span[row]):
            if spread[row, t] > 0 and not np.isnan(x[row, t]):
                position = 2 * (t - first[row]) / span[row] - 1
                powers[0] = 1 / spread[row, t]
                for i in range(1, size):
                    powers[i] = powers[i - 1] * position
                powers[size] = x[row, t] * powers[0]
                add_products(equations, 0, powers)
        coefficients = np.zeros(size)
        eliminate(equations[0], size, equations[0, 0, 0])
        back_substitute(equations[0], coefficients)
        for t in range(first[row], first[row] + span[row]):
            position, trend = 2 * (t - first[row]) / span[row] - 1, 0.0
            for i in range(size - 1, -1, -1):
                trend = trend * position + coefficients[i]
            if spread[row, t] > 0:
                x[row, t] -= trend
