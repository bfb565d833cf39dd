"""What tells of the size of an error when its forecast is issued."""

import math
from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.jit import ZERO, helper
from xr_embed.kernels.base.lanes import WIDTH
from xr_embed.kernels.prediction.errors.known import NO_LIMIT, known_by

# The signs fill a row of lanes, of which the season has the rest.
_ONE, _QUICK, _RECENT, _LEVEL, SEASON = range(5)
WAVES = WIDTH - SEASON
# Lead 1 shows a state at each origin. That has the same two signs, in logarithms over the usual
# absolute error, and the recent level; and that usual error, the latest, and the range of a few
# samples.
_USUAL, _LATEST, _RANGE, STATE = 0, 4, 5, 6

_QUICK_MEMORY, _RECENT_MEMORY, _USUAL_MEMORY = 4, 30, 200  # errors
_LEAST_SHARE = 0.02  # of the usual error, that the latest ones count as
_LEAST_LEVEL = 0.1  # in usual errors
_AFTERSHOCK = 0.2  # of the latest error
_RANGE_SHARE, _RANGE_SAMPLES, _RANGE_LEADS = 0.7, 40, 4
_FEW_SAMPLES = 12


class Record(NamedTuple):
    """What sizes are learnt from. The first four are by series, lead and origin."""

    errors: Floats
    forecasts: Floats
    doubts: Floats  # factors that the model knows of; empty if it knows none
    levels: Floats  # the forecasts, or NaN where errors need not grow with them
    x: Floats  # of single samples
    average: int  # of them in the target
    origins: Ints
    leads: Ints
    waves: Floats  # of the seasons, by slot
    memories: Floats  # by series: the correlation of successive samples
    first_init: int  # the place of that among the origins


@helper
def follow(record: Record, row: int, state: Floats) -> None:
    """Fill in a series' state at each origin. Until errors are known, its steps stand for them."""
    origins, x = record.origins[row], record.x[row]
    known, seen, t, steps, levels = ZERO, 0, 0, 0, 0
    usual = quick = recent = level = latest = step = 0.0
    before = np.nan
    for at in range(len(origins)):
        while t <= origins[at]:
            if not np.isnan(x[t] - before):
                steps += 1
                step += (abs(x[t] - before) / record.average - step) / steps
            before, t = before if np.isnan(x[t]) else x[t], t + 1
        first, known = known, known_by(origins, at, 1, NO_LIMIT, known)
        for due in range(first, known):
            error = abs(record.errors[row, 0, due])
            if error < np.inf:
                latest = error / record.doubts[row, 0, due] if len(record.doubts) else error
                seen += 1
                usual += (latest - usual) * _rate(seen, _USUAL_MEMORY)
                recent += (latest - recent) * _rate(seen, _RECENT_MEMORY)
                quick += (latest - quick) * _rate(seen, _QUICK_MEMORY)
                if not np.isnan(record.levels[row, 0, due]):
                    levels += 1
                    level += (record.levels[row, 0, due] - level) * _rate(levels, _RECENT_MEMORY)
        state[at, _USUAL] = usual + (step - usual) / (1 + seen * (seen + 1) / 2)
        state[at, _QUICK] = math.log(quick / usual + _LEAST_SHARE) if usual else 0.0
        state[at, _RECENT] = math.log(recent / usual + _LEAST_SHARE) if usual else 0.0
        state[at, _LEVEL], state[at, _LATEST] = level, latest
        state[at, _RANGE] = _range(x, origins[at], _FEW_SAMPLES, x[origins[at]], np.inf)


@helper
def _rate(seen: int, memory: float) -> float:
    """Later errors come from longer libraries, and count for more from the outset."""
    return max(2 / (seen + 1), 1 / memory)


@helper
def lay_out(
    record: Record, row: int, column: int, state: Floats, signs: Floats, bases: Floats
) -> None:
    """Each origin's signs for one lead, and the size that their effect multiplies."""
    for at in range(len(signs)):
        usual, level = state[at, _USUAL], state[at, _LEVEL]
        bases[at] = usual * record.doubts[row, column, at] if len(record.doubts) else usual
        signs[at, _ONE] = 1.0
        signs[at, _QUICK], signs[at, _RECENT] = state[at, _QUICK], state[at, _RECENT]
        least = _LEAST_LEVEL * usual
        share = (record.levels[row, column, at] + least) / (level + least)
        signs[at, _LEVEL] = math.log(share) if level and 0 < share < np.inf else 0.0
        slot = min(max(record.origins[row, at] + record.leads[column], 0), len(record.waves) - 1)
        for wave in range(WAVES):
            signs[at, SEASON + wave] = record.waves[slot, wave]


@helper
def hold(record: Record, row: int, column: int, state: Floats, sizes: Floats) -> None:
    """A size is not far below the latest error, as when a peg has just moved. Nor is it above the
    range of the forecast and of several leads of samples, as when a series has come to rest.
    """
    x, wanted = record.x[row], max(_RANGE_SAMPLES, _RANGE_LEADS * record.leads[column])
    for at, t in enumerate(record.origins[row]):
        sizes[at] = max(sizes[at], _AFTERSHOCK * state[at, _LATEST])
        if sizes[at] > _RANGE_SHARE * state[at, _RANGE]:
            forecast, enough = record.forecasts[row, column, at], sizes[at] / _RANGE_SHARE
            sizes[at] = min(sizes[at], _RANGE_SHARE * _range(x, t, wanted, forecast, enough))


@helper
def _range(x: Floats, t: int, samples: int, value: float, enough: float) -> float:
    """Of a value and so many valid samples up to `t`, or of fewer once it is `enough`.

    It is NaN at once if the value is.
    """
    low = high = value
    while t >= 0 and samples and high - low < enough:
        if not np.isnan(x[t]):
            low, high, samples = min(low, x[t]), max(high, x[t]), samples - 1
        t -= 1
    return high - low
