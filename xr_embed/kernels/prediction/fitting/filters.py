"""A bank of Kalman filters for a level, a slope and red noise, each with fixed variances.

    x = level + red + white,  level' = level + slope + shock,
    slope' = damping slope + shock,  red' = memory red + shock

Nothing is optimised. The filters run side by side, one to a lane, and are weighed by the likelihood
of their recent errors, whose scale is left open. Each row of lanes has one kind of slope.
"""

import math
from enum import IntEnum
from functools import partial
from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.jit import helper, kernel
from xr_embed.kernels.base.lanes import WIDTH, load
from xr_embed.kernels.base.pieces import in_pieces
from xr_embed.kernels.prediction.fitting.normal import total_of
from xr_embed.kernels.prediction.task import Task


class Slope(IntEnum):
    """The rows of lanes, and lastly all of them together."""

    NONE, SLIGHT, STEADY, BENDING, DAMPED, ANY = range(6)


# The variances of white noise, of the level's shocks and of red noise's, and the memory of that.
_NOISES = [
    (1.0, 0.001, 0.0, 0.0),
    (1.0, 0.03, 0.0, 0.0),
    (0.7, 0.2, 0.0, 0.0),
    (0.3, 0.6, 0.0, 0.0),
    (0.01, 1.0, 0.0, 0.0),
    (0.2, 0.001, 0.8, 0.6),
    (0.1, 0.02, 0.9, 0.8),
    (0.01, 0.003, 1.0, 0.93),
]
# The variance of the first slope, that of its shocks, and its damping.
_SLOPES = [(0.0, 0.0, 0.0), (0.02, 0.0, 1.0), (1.0, 0.0, 1.0), (0.1, 1e-4, 1.0), (0.5, 0.01, 0.97)]
_BANK = np.array([(*noise, *slope) for slope in _SLOPES for noise in _NOISES]).T.copy()

_REACH = 600  # samples before the start
_FADING, _TEMPER = 1 / 200, 0.3  # of the errors' likelihood, per sample
_LARGEST, _ROUNDING = 50.0, 1e-16  # times the mean squared error; of a squared error
_UNKNOWN = 1e6  # the variance of the first level
_STRIDE = 4  # samples from one weighing to the next
_TINY, _LEAST_EXPONENT = 1e-300, -600.0

# The rows of a bank, each with a lane for every filter.
_WHITE, _LEVEL_SHOCK, _RED_SHOCK, _MEMORY, _FIRST_SLOPE, _SLOPE_SHOCK, _DAMPING = range(7)
# Those of its state: the estimates, their covariances, and what the likelihood needs.
_L, _S, _R, _LL, _LS, _LR, _SS, _SR, _RR, _SQUARES, _VARIANCES, _WEIGHT = range(12)


def forecasts(task: Task) -> Floats:
    """By `Slope`, series, origin and lead."""
    first = max(task.first, task.start - _REACH)
    problem = _Problem(task.x, task.origins, first, task.start, task.limit)
    result = np.full((len(Slope), *task.origins.shape, len(task.leads)), np.nan)
    steps = _BANK.size * (task.x.shape[1] + result[0, 0].size)
    in_pieces(partial(_forecasts, problem, _BANK, _gains(task.leads), result), len(task.x), steps)
    return result


class _Problem(NamedTuple):
    x: Floats
    origins: Ints
    first: int
    start: int
    limit: int  # later errors teach nothing


def _gains(leads: Ints) -> Floats:
    """By lead: how far each filter's slope carries, and how much of its red noise is left."""
    steps, damping = leads[:, None].astype(float), _BANK[_DAMPING]
    travel = np.where(damping < 1, (1 - damping**steps) / np.maximum(1 - damping, _TINY), steps)
    return np.stack([travel, _BANK[_MEMORY] ** steps], axis=1)


@helper
def _begin(filters: Floats, state: Floats) -> None:
    for i in range(filters.shape[1]):
        state[_LL, i], state[_SS, i] = _UNKNOWN, filters[_FIRST_SLOPE, i]
        state[_RR, i] = filters[_RED_SHOCK, i] / (1 - filters[_MEMORY, i] ** 2)


@helper
def _advance(filters: Floats, state: Floats) -> None:
    for i in range(filters.shape[1]):
        damping, memory = filters[_DAMPING, i], filters[_MEMORY, i]
        state[_L, i] += state[_S, i]
        state[_S, i] *= damping
        state[_R, i] *= memory
        state[_LL, i] += 2 * state[_LS, i] + state[_SS, i] + filters[_LEVEL_SHOCK, i]
        state[_LS, i] = damping * (state[_LS, i] + state[_SS, i])
        state[_LR, i] = memory * (state[_LR, i] + state[_SR, i])
        state[_SS, i] = damping * damping * state[_SS, i] + filters[_SLOPE_SHOCK, i]
        state[_SR, i] *= damping * memory
        state[_RR, i] = memory * memory * state[_RR, i] + filters[_RED_SHOCK, i]


@helper
def _observe(filters: Floats, state: Floats, value: float, counts: float, count: float) -> None:
    """`counts` is 1 if the error is to bear on the weights, as `count` have, and else 0."""
    kept, largest = 1 - counts * _FADING, _LARGEST / count
    for i in range(filters.shape[1]):
        level, slope = state[_LL, i] + state[_LR, i], state[_LS, i] + state[_SR, i]
        red = state[_LR, i] + state[_RR, i]
        variance = level + red + filters[_WHITE, i]
        error, inverse = value - state[_L, i] - state[_R, i], 1 / variance
        state[_L, i] += level * inverse * error
        state[_S, i] += slope * inverse * error
        state[_R, i] += red * inverse * error
        state[_LL, i] -= level * inverse * level
        state[_LS, i] -= level * inverse * slope
        state[_LR, i] -= level * inverse * red
        state[_SS, i] -= slope * inverse * slope
        state[_SR, i] -= slope * inverse * red
        state[_RR, i] -= red * inverse * red
        # A storm counts for no more than a large error, or its second day would decide.
        square, most = error * error * inverse, state[_SQUARES, i] * largest
        square = most if _ROUNDING * square < most < square else square
        state[_SQUARES, i] = kept * state[_SQUARES, i] + counts * square
        state[_VARIANCES, i] = kept * state[_VARIANCES, i] + counts * variance


@helper
def _weigh(state: Floats, count: float, totals: Floats) -> None:
    """`totals` sums the weights of each `Slope`."""
    least = np.inf
    for i in range(state.shape[1]):
        state[_WEIGHT, i] = math.log(state[_SQUARES, i] * state[_VARIANCES, i] + _TINY)
        least = min(least, state[_WEIGHT, i])
    totals[:] = 0.0
    for i in range(state.shape[1]):
        exponent = _TEMPER * count * (least - state[_WEIGHT, i])
        state[_WEIGHT, i] = math.exp(max(exponent, _LEAST_EXPONENT))
        totals[i // WIDTH] += state[_WEIGHT, i]
        totals[-1] += state[_WEIGHT, i]


@helper
def _weighted_sum(state: Floats, gains: Floats, column: int, slope: int, spare: Floats) -> float:
    """Of the forecasts of one row of lanes."""
    size, lane = state.shape[1], slope * WIDTH
    place = 2 * column * size + lane
    ahead = load(state, _L * size + lane) + load(state, _S * size + lane) * load(gains, place)
    ahead = ahead + load(state, _R * size + lane) * load(gains, place + size)
    return total_of(ahead * load(state, _WEIGHT * size + lane), spare)


@kernel
def _forecasts(
    problem: _Problem, filters: Floats, gains: Floats, result: Floats, low: int, high: int
) -> None:
    x, first = problem.x, problem.first
    totals, spare = np.empty(len(result)), np.empty(WIDTH)
    for row in range(low, high):
        state = np.zeros((_WEIGHT + 1, filters.shape[1]))
        t, base, count, weighed = first, np.nan, 0.0, -_STRIDE
        for at, origin in enumerate(problem.origins[row]):
            while t <= origin:
                counts = 1.0 if t <= problem.limit else 0.0
                if not np.isnan(base):
                    _advance(filters, state)
                elif not np.isnan(x[row, t]):  # all is measured from here, so a constant is exact
                    base, counts = x[row, t], 0.0
                    _begin(filters, state)
                if not np.isnan(x[row, t]):
                    _observe(filters, state, x[row, t] - base, counts, count)
                    count += counts * (1 - _FADING * count)
                t += 1
            if origin < first or np.isnan(x[row, origin]):
                continue
            if origin - weighed >= _STRIDE or weighed < problem.start <= origin:
                _weigh(state, count, totals)
                weighed = origin
            for column in range(len(gains)):
                whole = 0.0
                for slope in range(len(result) - 1):
                    total = _weighted_sum(state, gains, column, slope, spare)
                    result[slope, row, at, column], whole = (
                        base + total / totals[slope],
                        whole + total,
                    )
                result[-1, row, at, column] = base + whole / totals[-1]
