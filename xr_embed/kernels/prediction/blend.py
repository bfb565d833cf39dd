"""A weighted mean of several forecasts, with weights from the errors known at each origin.

A forecaster's weight is its mean squared error to the power of -n / 2, as for the likelihood of n
independent errors; here n is tempered, since errors are neither independent nor Gaussian. So
equals are averaged, and one that is clearly the best takes all the weight.

A fit to a short library can go far astray and still be the best later. So an error counts as
the square of its library's length, and for no more than a few errors of persistence, unless the
blend made it too. A surprise to all, such as a storm, is scaled down, or it would decide alone.

A lead that is long for its past has few errors or none. It then goes by those of a shorter lead,
the guide, as they stood at the start.
"""

from functools import partial

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.jit import helper, kernel
from xr_embed.kernels.base.pieces import in_pieces
from xr_embed.kernels.prediction.task import Task

_TEMPER = 1 / 3  # the exponent for each independent error
FEWEST_ERRORS = 6.0  # independent ones; a lead that has fewer borrows its weights
_GUIDE_SHARE = 1 / 6  # of the past
_OVERLAP_POWER = 0.95  # of the lead: errors within so many samples count as one
_MEMORY = 400.0  # independent errors: older ones fade
_WORST = 4.0  # times the squared errors of persistence, the latest and the mean together
_SURPRISE = 20.0  # times the blend's mean squared error, for the least of an origin's errors
_TINY = 1e-300
_LEAST_CAP = 1e-280  # where persistence is exact, any other error must still count
_NEGLIGIBLE = 40.0  # the exponent beyond which a weight is lost in rounding
_RENEWAL = 0.25  # of an independent error: the weights stand until so much is new
_ROUNDING = 1e-16  # of another squared error: less is as good as none, in any units
_STEPS_PER_FORECAST = 50
# A forecaster's squared errors, the blend's at the same origins, and the weight of those.
_OWN, _BLENDS, _MASS = range(3)


def guide_lead(start: int) -> int:
    return max(int(start * _GUIDE_SHARE), 1)


def blend(task: Task, forecasts: Floats, low: Floats, high: Floats, priors: Floats) -> Floats:
    """`forecasts` has a first axis of forecasters, which are each held from `low` to `high`.

    Where `low` is NaN there is no forecast; the first forecaster is persistence.
    Errors after the task's limit teach nothing. `priors`, by series and forecaster, is filled at
    the guide lead and read at longer ones.
    """
    result, origins = task.empty(), np.ascontiguousarray(task.origins)
    inputs = (forecasts, low, high, task.observed, origins, task.leads, task.limit, priors)
    guide = (guide_lead(task.start), task.start)
    steps = _STEPS_PER_FORECAST * forecasts[:, :1].size
    in_pieces(partial(_blend, *inputs, *guide, result), len(origins), steps)
    return result


@helper
def _compare(sums: Floats, mass: float, losses: Floats) -> None:
    """The logarithm of each one's squared errors over the blend's, on the origins that it served.

    One that served few of them neither gains nor loses much.
    """
    floor = _TINY
    for i in range(len(losses)):
        floor = max(floor, _ROUNDING * sums[_OWN, i])
    for i in range(len(losses)):
        logarithm = np.log((sums[_OWN, i] + floor) / (sums[_BLENDS, i] + floor))
        losses[i] = logarithm * sums[_MASS, i] / mass if mass else 0.0


@helper
def _weigh(weights: Floats, count: float, prior: Floats, borrowed: float, offered: Floats) -> None:
    """Turn losses into weights. A forecaster that has offered nothing gets NaN."""
    least = np.inf
    for i in range(len(weights)):
        loss = _TEMPER * (count * weights[i] + borrowed * prior[i])
        weights[i] = np.nan if np.isnan(offered[i]) else loss
        least = weights[i] if weights[i] < least else least
    for i in range(len(weights)):
        weights[i] = 0.0 if weights[i] - least >= _NEGLIGIBLE else np.exp(least - weights[i])


@kernel
def _blend(
    forecasts: Floats,
    low: Floats,
    high: Floats,
    observed: Floats,
    origins: Ints,
    leads: Ints,
    limit: int,
    priors: Floats,
    guide: int,
    first_init: int,
    result: Floats,
    start: int,
    stop: int,
) -> None:
    size = len(forecasts)
    sums, latest, weights = np.empty((3, size)), np.empty(size), np.empty(size)
    held = np.empty((origins.shape[1], size))
    for item in range(start * len(leads), stop * len(leads)):
        row, column = item // len(leads), item % len(leads)
        lead, due, previous = leads[column], 0, -1
        count, mass, news = 0.0, 0.0, np.inf  # independent errors; their weight; those not yet used
        overlap, own_squares, is_unread = lead**_OVERLAP_POWER, 0.0, True
        sums[:] = 0.0
        for at in range(origins.shape[1]):
            while due < at and origins[row, due] + lead <= min(origins[row, at], limit):
                outcome, issued = observed[row, due, column], origins[row, due]
                common = (result[row, due, column] - outcome) ** 2
                if not np.isnan(common):
                    worth = min((issued - previous) / overlap, 1.0)
                    fading = 1 - worth / _MEMORY
                    kept = fading * ((previous + 1) / (issued + 1)) ** 2
                    usual = sums[_OWN, 0] / max(mass, worth)
                    most = _WORST * ((held[due, 0] - outcome) ** 2 + usual)
                    most, least = max(most, common, _LEAST_CAP), common
                    for i in range(size):
                        latest[i] = (held[due, i] - outcome) ** 2
                        least = latest[i] if latest[i] < least else least
                    surprise = _SURPRISE * own_squares / max(mass, worth)
                    is_surprise = _ROUNDING * least < surprise < least
                    share = worth * surprise / least if is_surprise else worth
                    for i in range(size):
                        served = not np.isnan(latest[i])
                        square = min(latest[i], most) if served else 0.0
                        sums[_OWN, i] = kept * sums[_OWN, i] + share * square
                        sums[_BLENDS, i] = kept * sums[_BLENDS, i] + served * share * common
                        sums[_MASS, i] = kept * sums[_MASS, i] + served * worth
                    own_squares = kept * own_squares + share * common
                    count, mass = fading * count + worth, kept * mass + worth
                    news, previous = news + worth, issued
                due += 1
            if lead == guide and is_unread and origins[row, at] >= first_init:
                _compare(sums, mass, priors[row])
                is_unread = False
            floor, ceiling = low[row, at, column], high[row, at, column]
            if np.isnan(floor):
                continue
            is_stale = news >= _RENEWAL
            for i in range(size):
                value = forecasts[i, row, at, column]
                held[at, i] = floor if value < floor else ceiling if value > ceiling else value
                is_stale |= np.isnan(value) != np.isnan(weights[i])
            if is_stale:
                _compare(sums, mass, weights)
                borrowed = max(FEWEST_ERRORS - count, 0.0) if lead > guide else 0.0
                _weigh(weights, count, priors[row], borrowed, held[at])
                news = 0.0
            total = shares = 0.0
            for i in range(size):
                if weights[i] > 0:  # measured from the first, so that equal forecasts stay exact
                    total += weights[i] * (held[at, i] - held[at, 0])
                    shares += weights[i]
            result[row, at, column] = held[at, 0] + total / shares
