"""The weights of a blend, from the errors known at each origin.

A forecaster's weight is its prior times its mean squared error to the power of -n / 2, as for the
likelihood of n independent errors; here n is tempered, since errors are neither independent nor
Gaussian. So equals are averaged, and one that is clearly the best takes all the weight.

A fit to a short library can go far astray and still be the best later. So an error counts as
the square of its library's length, and for no more than a few errors of persistence, unless the
blend made it too. A surprise to all, such as a storm, is scaled down, or it would decide alone.

A lead that is long for its past has few errors or none. It then goes by those of a shorter lead,
the guide, as they stood at the start.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.jit import ZERO, helper, kernel
from xr_embed.kernels.base.pieces import in_pieces
from xr_embed.kernels.prediction.errors.known import known_by, overlap
from xr_embed.kernels.prediction.task import Task

_TEMPER = 1 / 3  # the exponent for each independent error
FEWEST_ERRORS = 6.0  # independent ones; a lead that has fewer borrows its weights
_GUIDE_SHARE = 1 / 6  # of the past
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


class _Problem(NamedTuple):
    forecasts: Floats  # by forecaster, series, origin and lead; the first is persistence
    priors: Floats
    low: Floats  # forecasts are held from here to `high`; there is none where it is NaN
    high: Floats
    observed: Floats
    origins: Ints
    leads: Ints
    start: int
    limit: int  # later errors teach nothing
    guide: int
    guide_losses: Floats  # by series and forecaster: filled at the guide, and read at longer leads


class _Totals(NamedTuple):
    """Of the blend's errors so far."""

    independent: float  # their number
    mass: float  # their weight
    squares: float


def guide_lead(start: int) -> int:
    return max(int(start * _GUIDE_SHARE), 1)


class Weighing:
    """Blends a few leads at a time, the shortest first."""

    def __init__(self, priors: Sequence[float], rows: int, tells_weights: bool) -> None:
        self._priors, self._tells_weights = np.array(priors, float), tells_weights
        self._guide_losses = np.zeros((rows, len(priors)))

    def blend(
        self, task: Task, forecasts: Floats, low: Floats, high: Floats
    ) -> tuple[Floats, Floats]:
        """The blend and, if they are wanted, the weights, which are laid out like `forecasts`."""
        origins = np.ascontiguousarray(task.origins)
        times = origins, task.leads, task.start, task.limit, guide_lead(task.start)
        problem = _Problem(
            forecasts, self._priors, low, high, task.observed, *times, self._guide_losses
        )
        result = task.empty()
        shares = np.zeros((len(forecasts) * self._tells_weights, *result.shape))
        steps = _STEPS_PER_FORECAST * forecasts[:, :1].size
        in_pieces(partial(_blend, problem, result, shares), len(origins), steps)
        return result, shares


@helper
def _learn(
    sums: Floats, totals: _Totals, squares: Floats, common: float, worth: float, ageing: float
) -> _Totals:
    """Take in the forecasters' squared errors at one origin, and the blend's, which is `common`."""
    fading = 1 - worth / _MEMORY
    kept, mass = fading * ageing, max(totals.mass, worth)
    most, least = max(_WORST * (squares[0] + sums[_OWN, 0] / mass), common, _LEAST_CAP), common
    for i in range(len(squares)):
        least = squares[i] if squares[i] < least else least
    surprise = _SURPRISE * totals.squares / mass
    share = worth * surprise / least if _ROUNDING * least < surprise < least else worth
    for i in range(len(squares)):
        served = not np.isnan(squares[i])
        square = min(squares[i], most) if served else 0.0
        sums[_OWN, i] = kept * sums[_OWN, i] + share * square
        sums[_BLENDS, i] = kept * sums[_BLENDS, i] + served * share * common
        sums[_MASS, i] = kept * sums[_MASS, i] + served * worth
    return _Totals(
        fading * totals.independent + worth,
        kept * totals.mass + worth,
        kept * totals.squares + share * common,
    )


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
def _weigh(
    weights: Floats, priors: Floats, count: float, guides: Floats, borrowed: float, offered: Floats
) -> None:
    """Turn losses into weights. A forecaster that has offered nothing gets NaN."""
    least = np.inf
    for i in range(len(weights)):
        loss = _TEMPER * (count * weights[i] + borrowed * guides[i]) if priors[i] else np.inf
        weights[i] = np.nan if np.isnan(offered[i]) else loss
        least = weights[i] if weights[i] < least else least
    for i in range(len(weights)):
        is_lost = weights[i] - least >= _NEGLIGIBLE
        weights[i] = 0.0 if is_lost else priors[i] * np.exp(least - weights[i])


@helper
def _mean(values: Floats, weights: Floats) -> tuple[float, float]:
    """Also give the sum of the weights."""
    total = shares = 0.0
    for i in range(len(values)):
        if weights[i] > 0:  # measured from the first, so that equal forecasts stay exact
            total += weights[i] * (values[i] - values[0])
            shares += weights[i]
    return values[0] + total / shares, shares


@kernel
def _blend(problem: _Problem, result: Floats, shares: Floats, start: int, stop: int) -> None:
    forecasts, priors, low, high, observed, _, leads, first_init, limit, guide, _ = problem
    size = len(forecasts)
    sums, squares, weights = np.empty((3, size)), np.empty(size), np.empty(size)
    held = np.empty((problem.origins.shape[1], size))
    for item in range(start * len(leads), stop * len(leads)):
        row, column = item // len(leads), item % len(leads)
        origins, lead, guides = problem.origins[row], leads[column], problem.guide_losses[row]
        known, previous, totals = ZERO, -1, _Totals(0.0, 0.0, 0.0)
        news, is_unread = np.inf, lead == guide  # the independent errors that no weight has used
        span = overlap(lead)
        sums[:] = 0.0
        for at in range(len(origins)):
            first, known = known, known_by(origins, at, lead, limit, known)
            for due in range(first, known):
                outcome, issued = observed[row, due, column], origins[due]
                common = (result[row, due, column] - outcome) ** 2
                if np.isnan(common):
                    continue
                for i in range(size):
                    squares[i] = (held[due, i] - outcome) ** 2
                worth = min((issued - previous) / span, 1.0)
                ageing = ((previous + 1) / (issued + 1)) ** 2
                totals = _learn(sums, totals, squares, common, worth, ageing)
                news, previous = news + worth, issued
            if is_unread and origins[at] >= first_init:
                _compare(sums, totals.mass, guides)
                is_unread = False

            floor, ceiling = low[row, at, column], high[row, at, column]
            if np.isnan(floor):
                continue
            is_stale, offered = news >= _RENEWAL, held[at]
            for i in range(size):
                value = forecasts[i, row, at, column]
                offered[i] = floor if value < floor else ceiling if value > ceiling else value
                is_stale |= np.isnan(value) != np.isnan(weights[i])
            if is_stale:
                _compare(sums, totals.mass, weights)
                borrowed = max(FEWEST_ERRORS - totals.independent, 0.0) if lead > guide else 0.0
                _weigh(weights, priors, totals.independent, guides, borrowed, offered)
                news = 0.0
            result[row, at, column], total = _mean(offered, weights)
            for i in range(len(shares)):
                shares[i, row, at, column] = weights[i] / total if weights[i] > 0 else 0.0
