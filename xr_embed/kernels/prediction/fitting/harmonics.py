"""The mean cycle of a series' past, as harmonics that each count only as far as they stand out.

A harmonic's power is compared with that of red noise at its frequency, so a series without a
cycle keeps none. A straight line is fitted along, lest a trend pass for a cycle.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Bools, Floats
from xr_embed.kernels.base.jit import helper, kernel
from xr_embed.kernels.prediction.fitting.normal import add_to_gram, dot, padded, solve
from xr_embed.kernels.seasons.cycles import Cycle

_SWELLING = 4  # harmonics of the day that grow and shrink with the year
_PROBE = 1e-4  # penalty per sample of the first fit, which tames waves that gaps make alike
_NOISE_MULTIPLE = 2.5  # noise alone gives a harmonic so much power once in twelve times
_CLEAR = 0.15  # a cycle needs one harmonic that loses less; noise has that once in 600 times
_LEAST_PENALTY = 1e-12  # per sample
_YEAR_SLACK = 0.99  # 365 days count as a year


class Waves(NamedTuple):
    """Pairs of a cosine and a sine, in the order in which a growing record can fit them."""

    values: Floats  # by slot and wave
    speeds: Floats  # by pair, in radians per sample
    periods: Floats  # by pair: the samples in the slowest cycle that it belongs to
    fundamentals: Bools  # by pair: whether it is a cycle's first harmonic
    cycles: tuple[Cycle, ...]

    def pairs(self, samples: int) -> int:
        """How many pairs a record of some length can fit."""
        return int(np.count_nonzero(_YEAR_SLACK * self.periods <= samples))

    def seasons(self, samples: int, size: int) -> Floats:
        """The first harmonics among those, at `size` slots."""
        columns = np.flatnonzero(np.repeat(self.fundamentals[: self.pairs(samples)], 2))
        return np.ascontiguousarray(self.values[:size, columns])

    @classmethod
    def of(cls, cycles: Sequence[Cycle], size: int) -> "Waves":
        """`cycles` are the slowest first."""
        turns, speeds, periods, fundamentals = [], [], [], []
        for cycle in reversed(cycles):
            for harmonic in range(1, cycle.harmonics + 1):
                turns.append(harmonic * cycle.turns)
                speeds.append(harmonic / cycle.period)
                periods.append(cycle.period)
                fundamentals.append(harmonic == 1)
        if len(cycles) > 1:
            year, day = cycles
            for harmonic in range(1, min(day.harmonics, _SWELLING) + 1):
                for sideband in (-2, -1, 1, 2):
                    turns.append(harmonic * day.turns + sideband * year.turns)
                    speeds.append(harmonic / day.period)
                    periods.append(year.period)
                    fundamentals.append(False)
        values = np.empty((size, 2 * len(turns)))
        for pair, each in enumerate(turns):
            angle = 2 * np.pi * each[:size]
            values[:, 2 * pair], values[:, 2 * pair + 1] = np.cos(angle), np.sin(angle)
        radians = 2 * np.pi * np.array(speeds, float)
        return cls(
            values, radians, np.array(periods, float), np.array(fundamentals, bool), tuple(cycles)
        )


def mean_cycle(x: Floats, waves: Waves, first: int, last: int, size: int) -> Floats:
    """Fit the samples from `first` to `last`, and give the cycle at `size` slots, about 0."""
    cycle = np.zeros((len(x), size))
    if pairs := waves.pairs(last - first + 1):
        design = np.zeros((last - first + 1, padded(2 * pairs + 3)))
        _fit(x, waves.values, waves.speeds, waves.periods, pairs, first, design, cycle)
    return cycle


@helper
def _lay_out(x: Floats, waves: Floats, count: int, first: int, design: Floats) -> int:
    """Write 1, the time, `count` waves and the value for each sample; zeros in a gap."""
    valid, origin = 0, np.nan
    for i in range(len(design)):
        present = not np.isnan(x[first + i])
        if present and not valid:
            origin = x[first + i]
        valid += present
        design[i, 0] = present
        design[i, 1] = present * (i / len(design) - 0.5)
        for wave in range(count):
            design[i, np.uint64(2 + wave)] = present * waves[np.uint64(first + i), wave]
        design[i, 2 + count] = x[first + i] - origin if present else 0.0
    return valid


@helper
def _memory(design: Floats, coefficients: Floats) -> float:
    """The correlation of successive residuals, from the size of their steps."""
    before, steps, pairs, squares, valid = np.nan, 0.0, 0, 0.0, 0
    for i in range(len(design)):
        if design[i, 0]:
            residual = design[i, len(coefficients)] - dot(design, i, coefficients)
            if valid:
                steps, pairs = steps + (residual - before) ** 2, pairs + 1
            before, squares, valid = residual, squares + residual**2, valid + 1
    return max(1 - steps / pairs / (2 * squares / valid), 0.0) if squares and pairs else 0.0


@kernel
def _fit(
    x: Floats,
    waves: Floats,
    speeds: Floats,
    periods: Floats,
    pairs: int,
    first: int,
    design: Floats,
    cycle: Floats,
) -> None:
    size, width = 2 + 2 * pairs, design.shape[1]
    gram, work = np.empty((width, width)), np.empty((width, width))
    penalties, coefficients = np.empty(size), np.empty(size)
    for row in range(len(x)):
        valid = _lay_out(x[row], waves, 2 * pairs, first, design)
        if valid < size + 2:
            continue
        gram[:] = 0.0
        add_to_gram(design, 1.0, gram)
        penalties[:] = _PROBE * valid
        penalties[0] = _LEAST_PENALTY * valid
        # Over a single cycle, a trend and a sawtooth are the same.
        has_trend = len(design) >= 2 * _YEAR_SLACK * periods[pairs - 1]
        penalties[1] = penalties[0] if has_trend else np.inf
        variance = solve(gram, penalties, work, coefficients) / (valid - size)
        memory, least_lost = _memory(design, coefficients), np.inf
        for pair in range(pairs):
            redness = (1 - memory**2) / (1 - 2 * memory * np.cos(speeds[pair]) + memory**2)
            # A fit to few cycles takes up some of the noise, which then seems weaker than it is.
            caution = _NOISE_MULTIPLE * (1 + 2 * periods[pair] / len(design))
            power = coefficients[2 + 2 * pair] ** 2 + coefficients[3 + 2 * pair] ** 2
            lost = (caution * 4 * variance * redness / valid / power) ** 2
            least_lost = min(least_lost, lost)
            penalty = valid * (lost / (1 - lost) / 2 + _LEAST_PENALTY) if lost < 1 else np.inf
            penalties[2 + 2 * pair] = penalties[3 + 2 * pair] = penalty
        if not least_lost < _CLEAR:
            continue
        solve(gram, penalties, work, coefficients)
        for wave in range(2 * pairs):
            if coefficients[2 + wave]:
                for t in range(cycle.shape[1]):
                    cycle[row, t] += coefficients[2 + wave] * waves[t, wave]
