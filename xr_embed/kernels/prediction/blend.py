"""A weighted mean of several forecasts, with weights from the errors known at each origin.

A forecaster's weight is its mean squared error to the power of -n / 2, as for the likelihood of n
independent errors; here n is tempered, since errors are neither independent nor Gaussian. So
equals are averaged, and one that is clearly the best takes all the weight.

A fit to a short library can go far astray and still be the best later. So an error counts as
the square of its library's length, and for no more than a few errors of persistence, unless the
blend made it too. A surprise to all, such as a storm, is scaled down, or it would decide alone.
"""

from functools import partial

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.jit import helper, kernel
from xr_embed.kernels.base.pieces import in_pieces
from xr_embed.kernels.prediction.task import Task

_TEMPER = 1 / 3  # the exponent for each independent error
_OVERLAP_POWER = 0.95  # of the lead: errors within so many samples count as one
_MEMORY = 400.0  # independent errors: older ones fade
_WORST = 4.0  # times the squared errors of persistence, the latest and the mean together
_SURPRISE = 20.0  # times the blend's mean squared error, for the least of an origin's errors
_TINY = 1e-300  # where persistence is exact, any other error must still count
_NEGLIGIBLE = 40.0  # the exponent beyond which a weight is lost in rounding
_RENEWAL = 0.25  # of an independent error: the weights stand until so much is new
_STEPS_PER_FORECAST = 50


def blend(task: Task, forecasts: Floats, low: Floats, high: Floats) -> Floats:
    """`forecasts` has a first axis of forecasters, which are each held from `low` to `high`.

    Where `low` is NaN there is no forecast; the first forecaster is persistence.
    Errors after the task's limit teach nothing.
    """
    result, origins = task.empty(), np.ascontiguousarray(task.origins)
    inputs = (forecasts, low, high, task.observed, origins, task.leads, task.limit)
    steps = _STEPS_PER_FORECAST * forecasts[:, :1].size
    in_pieces(partial(_blend, *inputs, result), len(origins), steps)
    return result


@helper
def _weigh(squares: Floats, count: float, offered: Floats, weights: Floats) -> None:
    """A forecaster that has offered nothing gets NaN."""
    least = np.inf
    for i in range(len(squares)):
        if not np.isnan(offered[i]):
            least = min(least, squares[i])
    for i in range(len(squares)):
        loss = _TEMPER * count * np.log(squares[i] / least) if squares[i] > least else 0.0
        weight = np.exp(-loss) if loss < _NEGLIGIBLE else 0.0
        weights[i] = np.nan if np.isnan(offered[i]) else weight


@kernel
def _blend(
    forecasts: Floats,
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
    size = len(forecasts)
    squares, latest, weights = np.empty(size), np.empty(size), np.empty(size)
    held = np.empty((origins.shape[1], size))
    for item in range(start * len(leads), stop * len(leads)):
        row, column = item // len(leads), item % len(leads)
        lead, due, previous = leads[column], 0, -1
        count, mass, news = 0.0, 0.0, np.inf  # independent errors; their weight; those not yet used
        overlap, own_squares = lead**_OVERLAP_POWER, 0.0
        for i in range(size):
            squares[i] = 0.0
        for at in range(origins.shape[1]):
            while due < at and origins[row, due] + lead <= min(origins[row, at], limit):
                outcome, issued = observed[row, due, column], origins[row, due]
                common = (result[row, due, column] - outcome) ** 2
                if not np.isnan(common):
                    worth = min((issued - previous) / overlap, 1.0)
                    fading = 1 - worth / _MEMORY
                    kept = fading * ((previous + 1) / (issued + 1)) ** 2
                    most = _WORST * ((held[due, 0] - outcome) ** 2 + squares[0] / max(mass, worth))
                    most, least = max(most, common, _TINY), common
                    for i in range(size):
                        square = (held[due, i] - outcome) ** 2
                        # One that gave no forecast neither gains nor loses on the blend.
                        latest[i] = common if np.isnan(square) else square
                        least = min(least, latest[i])
                    surprise = _SURPRISE * own_squares / max(mass, worth)
                    share = worth * surprise / least if 0 < surprise < least else worth
                    for i in range(size):
                        squares[i] = kept * squares[i] + share * min(latest[i], most)
                    own_squares = kept * own_squares + share * common
                    count, mass = fading * count + worth, kept * mass + worth
                    news, previous = news + worth, issued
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
                _weigh(squares, count, held[at], weights)
                news = 0.0
            total = shares = 0.0
            for i in range(size):
                if weights[i] > 0:  # measured from the first, so that equal forecasts stay exact
                    total += weights[i] * (held[at, i] - held[at, 0])
                    shares += weights[i]
            result[row, at, column] = held[at, 0] + total / shares
