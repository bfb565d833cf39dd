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
from xr_embed.kernels.prediction.fitting.weeks import mean_week
from xr_embed.kernels.seasons.cycles import Cycle

_SWELLING = 4  # harmonics of the day that grow and shrink with the year
_PROBE = 1e-4  # penalty per sample of the first fit, which tames waves that gaps make alike
_NOISE_MULTIPLE = 2.5  # noise alone gives a harmonic so much power once in twelve times
_CLEAR = 0.15  # a cycle needs one harmonic that loses less; noise has that once in 600 times
_BLOCKS, _SLOW = 26, 2.0  # in the slowest cycle; radians per block, of a wave that they resolve
_LEAST_PENALTY = 1e-12  # per sample
_YEAR_SLACK = 0.99  # 365 days count as a year


class Waves(NamedTuple):
    """Pairs of a cosine and a sine, in the order in which a growing record can fit them."""

    values: Floats  # by slot and wave
    speeds: Floats  # by pair, in radians per sample
    periods: Floats  # by pair: the samples in the slowest cycle that it belongs to
    fundamentals: Bools  # by pair: whether it is a cycle's first harmonic
    cycles: tuple[Cycle, ...]
    week: int  # its samples, if it may be a cycle too

    def pairs(self, samples: int) -> int:
        """How many pairs a record of some length can fit."""
        return int(np.count_nonzero(_YEAR_SLACK * self.periods <= samples))

    def seasons(self, samples: int, size: int) -> Floats:
        """The first harmonics among those, at `size` slots."""
        columns = np.flatnonzero(np.repeat(self.fundamentals[: self.pairs(samples)], 2))
        return (
            np.ascontiguousarray(self.values[:size, columns])
            if self.cycles
            else np.zeros((size, 0))
        )

    @classmethod
    def of(cls, cycles: Sequence[Cycle], week: int = 0) -> "Waves":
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
        values = np.empty((len(turns[0]) if turns else 0, 2 * len(turns)))
        for pair, each in enumerate(turns):
            angle = 2 * np.pi * each
            values[:, 2 * pair], values[:, 2 * pair + 1] = np.cos(angle), np.sin(angle)
        radians = 2 * np.pi * np.array(speeds, float)
        by_pair = radians, np.array(periods, float), np.array(fundamentals, bool)
        return cls(values, *by_pair, tuple(cycles), week if cycles else 0)


def mean_cycle(x: Floats, waves: Waves, first: int, last: int, size: int) -> Floats:
    """Fit the samples from `first` to `last`, and give the cycle at `size` slots, about 0."""
    size = max(size, last + 1)
    cycle = np.zeros((len(x), size))
    if pairs := waves.pairs(last - first + 1):
        design = np.zeros((last - first + 1, padded(2 * pairs + 3)))
        _fit(x, waves.values, waves.speeds, waves.periods, pairs, first, design, cycle)
    if not waves.week:
        return cycle
    weekly = mean_week(x[:, first : last + 1] - cycle[:, first : last + 1], waves.week)
    if weekly is not None:
        cycle += weekly[:, (np.arange(size) - first) % waves.week]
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
def _red_noise(residuals: Floats, block: int) -> tuple[float, float]:
    """The variance per sample and the memory of the means over blocks, from their steps."""
    before, steps, squares, count = 0.0, 0.0, 0.0, len(residuals) // block
    for at in range(count):
        total = 0.0
        for i in range(at * block, (at + 1) * block):
            total += residuals[np.uint64(i)]
        steps, squares, before = steps + (total - before) ** 2, squares + total**2, total
    return squares / count / block, max(1 - steps / (2 * squares), 0.0) if squares else 0.0


@helper
def _power(variance: float, memory: float, speed: float) -> float:
    return float(variance * (1 - memory**2) / (1 - 2 * memory * np.cos(speed) + memory**2))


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
    residuals = np.empty(len(design))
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
        solve(gram, penalties, work, coefficients)
        count = 0
        for i in range(len(design)):
            residuals[count] = design[i, size] - dot(design, i, coefficients)
            count += int(design[i, 0])
        variance, memory = _red_noise(residuals[:valid], 1)
        # Noise can be calm from one sample to the next, and still wander over weeks.
        block, least_lost = min(int(periods[pairs - 1] / _BLOCKS) + 1, valid // 2), np.inf
        slow_variance, slow_memory = _red_noise(residuals[:valid], block)
        for pair in range(pairs):
            noise = _power(variance, memory, speeds[pair])
            if speeds[pair] * block < _SLOW:
                noise = max(noise, _power(slow_variance, slow_memory, speeds[pair] * block))
            # A fit to few cycles takes up some of the noise, which then seems weaker than it is.
            caution = _NOISE_MULTIPLE * (1 + 2 * periods[pair] / len(design))
            power = coefficients[2 + 2 * pair] ** 2 + coefficients[3 + 2 * pair] ** 2
            lost = (caution * 4 * noise / (valid - size) / power) ** 2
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
