"""Rounded values as whole numbers of their step.

Rounded data is full of equally near neighbours. In whole numbers those ties are exact, and go to
the earliest sample. In tenths, rounding error would settle them, differently in other units.
"""

from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Floats
from xr_embed.kernels.base.jit import helper, kernel

# Two values are one level if their gap is this small beside their size, and beside the range.
_SAME_BY_SIZE, _SAME_BY_RANGE = 1e-9, 1e-6
# How far a value may lie from its level, in steps. float32 needs the looser bound, which takes
# more evidence: several levels, and repeated values.
_EXACT, _LOOSE = 1e-6, 0.01
_FEWEST_LOOSE_LEVELS, _MOST_DISTINCT = 8, 0.9
_GLANCE = 8
_MOST_STEPS = 2**24  # across the range; squared distances then stay exact


class Lattice(NamedTuple):
    """By row. A row that is not rounded has origin 0, step 1 and slack 0, and stays as it is."""

    origin: Floats
    step: Floats
    slack: Floats  # in steps

    def levels(self, x: Floats) -> Floats:
        """Count in steps. Each value is treated alone, and one off the lattice is not rounded."""
        if not self.slack.any():
            return x
        steps = (x - self.origin[:, None]) / self.step[:, None]
        whole = np.rint(steps)
        return np.where(np.abs(steps - whole) < self.slack[:, None], whole, steps)

    def values(self, levels: Floats) -> Floats:
        """Undo `levels`, on an array whose first axis is the rows."""
        by_row = (-1,) + (1,) * (levels.ndim - 1)
        return levels * self.step.reshape(by_row) + self.origin.reshape(by_row)


def find_lattice(ordered: Floats) -> Lattice:
    """`ordered` holds each row's values sorted, with NaN last."""
    lattice = Lattice(np.zeros(len(ordered)), np.ones(len(ordered)), np.zeros(len(ordered)))
    _find(ordered, lattice)
    return lattice


@helper
def _is_step(low: float, high: float, extent: float) -> bool:
    size = max(abs(low), abs(high))
    return high - low > min(_SAME_BY_SIZE * size, _SAME_BY_RANGE * extent)


@helper
def _count_steps(values: Floats, least: float) -> float:
    """The steps across the range, measured by the mean of the gaps that are a single one."""
    total = singles = 0.0
    for i in range(1, len(values)):
        gap = values[i] - values[i - 1]
        if least <= gap < 1.5 * least:
            total, singles = total + gap, singles + 1
    steps = 0.0
    for i in range(1, len(values)):
        steps += np.rint((values[i] - values[i - 1]) * singles / total)
    return steps


@helper
def _could_be_exact(values: Floats, least: float) -> bool:
    """A glance at the gaps in the middle, which spares unrounded values two more passes."""
    middle = len(values) // 2
    for i in range(middle, min(middle + _GLANCE, len(values))):
        steps = (values[i] - values[i - 1]) / least
        if abs(steps - np.rint(steps)) > _LOOSE:
            return False
    return True


@kernel
def _find(ordered: Floats, lattice: Lattice) -> None:
    for row in range(len(ordered)):
        valid = ordered.shape[1]
        while valid and np.isnan(ordered[row, valid - 1]):
            valid -= 1
        if valid < 2:
            continue
        values = ordered[row, :valid]
        extent, least, distinct = values[-1] - values[0], np.inf, 1
        for i in range(1, valid):
            low, high = values[np.uint64(i - 1)], values[np.uint64(i)]
            is_step = _is_step(low, high, extent)
            distinct += is_step
            if is_step and high - low < least:
                least = high - low
        if distinct < 2 or least * _MOST_STEPS < extent:
            continue
        evident = _FEWEST_LOOSE_LEVELS <= distinct <= _MOST_DISTINCT * valid
        if not evident and not _could_be_exact(values, least):
            continue
        slack, step = _LOOSE if evident else _EXACT, extent / _count_steps(values, least)
        for value in values:
            steps = (value - values[0]) / step
            if not abs(steps - np.rint(steps)) < slack:
                break
        else:
            lattice.origin[row], lattice.step[row], lattice.slack[row] = values[0], step, slack
