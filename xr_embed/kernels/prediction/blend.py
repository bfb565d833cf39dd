"""A weighted mean of several forecasts, with weights from the errors known at each origin.

A forecaster's weight is its prior times its mean squared error to the power of -n / 2, as for the
likelihood of n independent errors; here n is tempered, since errors are neither independent nor
Gaussian. So equals are averaged, and one that is clearly the best takes all the weight.
"""

from functools import partial

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.jit import helper, kernel
from xr_embed.kernels.base.pieces import in_pieces
from xr_embed.kernels.prediction.task import Task

_TEMPER = 0.35  # the exponent for each independent error
_OVERLAP_POWER = 0.8  # of the lead: errors within so many samples count as one
_MEMORY = 400.0  # independent errors: older ones fade
_NEGLIGIBLE = 40.0  # the exponent beyond which a weight is lost in rounding
_RENEWAL = 0.25  # of an independent error: the weights stand until so much is new
_STEPS_PER_FORECAST = 50


def blend(task: Task, forecasts: Floats, priors: Floats, low: Floats, high: Floats) -> Floats:
    """`forecasts` has a first axis of forecasters, which are each held from `low` to `high`.

    Where `low` is NaN there is no forecast; elsewhere the first must have one.
    Errors after the task's limit teach nothing.
    """
    result, origins = task.empty(), np.ascontiguousarray(task.origins)
    inputs = (forecasts, priors, low, high, task.observed, origins, task.leads, task.limit)
    steps = _STEPS_PER_FORECAST * forecasts[:, :1].size
    in_pieces(partial(_blend, *inputs, result), len(origins), steps)
    return result


@helper
def _weigh(squares: Floats, count: float, priors: Floats, offered: Floats, weights: Floats) -> None:
    """A forecaster that has offered nothing gets NaN."""
    least = np.inf
    for i in range(len(priors)):
        if not np.isnan(offered[i]):
            least = min(least, squares[i])
    for i in range(len(priors)):
        loss = _TEMPER * count * np.log(squares[i] / least) if squares[i] > least else 0.0
        weight = priors[i] * np.exp(-loss) if loss < _NEGLIGIBLE else 0.0
        weights[i] = np.nan if np.isnan(offered[i]) else weight


@kernel
def _blend(
    forecasts: Floats,
    priors: Floats,
    low: Floats,
    high: Floats,
    observed: Floats,
    origins: Ints,
    leads: Ints,
    limit: int,
    result: Floats,
    start: int,
    stop: int,
) -> None:
    size = len(priors)
    squares, weights, held = np.empty(size), np.empty(size), np.empty((origins.shape[1], size))
    for item in range(start * len(leads), stop * len(leads)):
        row, column = item // len(leads), item % len(leads)
        lead, count, news, due, previous = leads[column], 0.0, np.inf, 0, -1
        overlap = lead**_OVERLAP_POWER
        for i in range(size):
            squares[i] = 0.0
        for at in range(origins.shape[1]):
            while due < at and origins[row, due] + lead <= min(origins[row, at], limit):
                common = result[row, due, column] - observed[row, due, column]
                if not np.isnan(common):
                    worth = min((origins[row, due] - previous) / overlap, 1.0)
                    fading, previous = 1 - worth / _MEMORY, origins[row, due]
                    count, news = fading * count + worth, news + worth
                    for i in range(size):
                        error = held[due, i] - observed[row, due, column]
                        # One that gave no forecast neither gains nor loses on the blend.
                        error = common if np.isnan(error) else error
                        squares[i] = fading * squares[i] + worth * error**2
                due += 1
            floor, ceiling = low[row, at, column], high[row, at, column]
            if np.isnan(floor):
                continue
            is_stale = news >= _RENEWAL
            for i in range(size):
                value = forecasts[i, row, at, column]
                held[at, i] = floor if value < floor else ceiling if value > ceiling else value
                is_stale |= np.isnan(value) != np.isnan(weights[i])
            if is_stale:
                _weigh(squares, count, priors, held[at], weights)
                news = 0.0
            total = shares = 0.0
            for i in range(size):
                if weights[i] > 0:  # measured from the first, so that equal forecasts stay exact
                    total += weights[i] * (held[at, i] - held[at, 0])
                    shares += weights[i]
            result[row, at, column] = held[at, 0] + total / shares
