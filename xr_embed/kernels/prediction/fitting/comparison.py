"""Comparing forecast models by their squared errors, indexed by (series, origin, lead).

A model's error is its RMSE summed over the leads.
"""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.jit import kernel
from xr_embed.kernels.prediction.settings import Choice

_FEWEST_ERRORS = 4
_BLOCKS = 8  # of consecutive origins, taken to be independent of each other
_CLEAR_GAIN, _CLEAR_T = 0.02, 2.0
_CHARGE = 0.5  # over the number of origins: the share of the error that chance can save


class Margin(Enum):
    """By how much a candidate must beat the best one so far."""

    ANY = auto()
    SLIGHT = auto()  # more than the charge for one parameter
    LIKELY = auto()  # half of a clear gain
    CLEAR = auto()  # a real gain, and a steady one


@dataclass
class Scored:
    """A model for each series, with its squared errors."""

    choice: Choice
    squares: Floats

    def challenge(self, rival: "Scored", margin: Margin) -> Bools:
        """Take the rival's place in the series where it wins, or where there is no model yet."""
        gain, steadiness, count = _compare(self.squares, rival.squares)
        if margin in (Margin.LIKELY, Margin.CLEAR):
            share = 1.0 if margin is Margin.CLEAR else 0.5
            wins = (gain > share * _CLEAR_GAIN) & (steadiness > share * _CLEAR_T)
        else:
            wins = gain > (_CHARGE / count if margin is Margin.SLIGHT else 0)
        wins = (wins | ~self.choice.is_made) & _is_scored(rival.squares)
        self.choice = rival.choice.where(wins, self.choice)
        self.squares[wins] = rival.squares[wins]
        return np.asarray(wins)


def _is_scored(squares: Floats) -> Bools:
    return np.asarray((~np.isnan(squares[..., 0])).sum(axis=1) >= _FEWEST_ERRORS)


@kernel
def least_error_dimension(squares: Floats, highest: Ints) -> Ints:
    """The dimension, along a last axis, with the least error after a charge per coordinate."""
    best = np.ones(len(squares), np.int64)
    for row in range(len(squares)):
        top = highest[row]
        errors, most = np.zeros(top), 1
        for column in range(squares.shape[2]):
            totals, count = np.zeros(top), 0
            for at in range(squares.shape[1]):
                # Where the highest dimension has a forecast, all have one.
                if not np.isnan(squares[row, at, column, top - 1]):
                    count += 1
                    for m in range(top):
                        totals[m] += squares[row, at, column, m]
            most = max(most, count)
            for m in range(top if count >= _FEWEST_ERRORS else 0):
                errors[m] += np.sqrt(totals[m] / count)
        for m in range(top):
            errors[m] *= 1 + _CHARGE * m / most
            if errors[m] < errors[best[row] - 1]:
                best[row] = m + 1
    return best


@kernel
def _compare(old: Floats, new: Floats) -> tuple[Floats, Floats, Floats]:
    """The share of the error that `new` saves, its t statistic, and the origins in common."""
    gain, steadiness, most = np.empty(len(old)), np.empty(len(old)), np.zeros(len(old))
    for row in range(len(old)):
        errors = np.zeros((_BLOCKS + 1, 2))  # the last row is for all blocks together
        for column in range(old.shape[2]):
            count, seen, sums = 0, 0, np.zeros((_BLOCKS + 1, 2))
            for at in range(old.shape[1]):
                count += not np.isnan(old[row, at, column] + new[row, at, column])
            most[row] = max(most[row], count)
            if count < _FEWEST_ERRORS:
                continue
            for at in range(old.shape[1]):
                if not np.isnan(old[row, at, column] + new[row, at, column]):
                    for block in (seen * _BLOCKS // count, _BLOCKS):
                        sums[block, 0] += old[row, at, column]
                        sums[block, 1] += new[row, at, column]
                    seen += 1
            for block in range(_BLOCKS + 1):
                for side in range(2):
                    errors[block, side] += np.sqrt(sums[block, side] / count)
        total = squares = 0.0
        for block in range(_BLOCKS):
            # Relative to the block's own errors, so that one rough spell does not decide.
            before, after = errors[block, 0], errors[block, 1]
            saving = (before - after) / (before + after) if before != after else 0.0
            total, squares = total + saving, squares + saving**2
        gain[row] = 1 - errors[_BLOCKS, 1] / errors[_BLOCKS, 0]
        steadiness[row] = total / np.sqrt(abs(_BLOCKS * squares - total**2) / (_BLOCKS - 1))
    return gain, steadiness, most
