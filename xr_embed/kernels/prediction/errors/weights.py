"""The weights of a blend, from the errors known at each origin.

A forecaster's weight is its prior times its mean squared error to the power of -n / 2, as for the
likelihood of n independent errors; here n is tempered, since errors are neither independent nor
Gaussian. So equals are averaged, and one that is clearly the best takes all the weight.

A fit to a short library can go far astray and still be the best later, so an error counts as the
square of its library's length. Where a few errors dwarf the rest, they are worth fewer. A surprise
to the blend, such as a storm, is scaled down, or it would decide alone.

The latest origins have no outcome at a long lead yet, but they have at shorter ones. Each counts
with its errors at the highest rung that is known. So a long lead hears of a jump as soon as lead 1
does, and one without any error of its own goes by the leads below.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.jit import ZERO, helper, kernel
from xr_embed.kernels.base.pieces import in_pieces
from xr_embed.kernels.prediction.errors.known import known_by, overlap, red_overlap
from xr_embed.kernels.prediction.errors.ladder import rung_at
from xr_embed.kernels.prediction.task import Task

_TEMPER, _FIRST_TEMPER = 0.3, 1.5  # the exponent for each independent error, and before any
_MEMORY = 400.0  # independent errors: older ones fade
_SURPRISE = 20.0  # times the blend's mean squared error
_TINY = 1e-300
_NEGLIGIBLE = 40.0  # the exponent beyond which a weight is lost in rounding
_RENEWAL = 0.25  # of an independent error: the weights stand until so much is new
_ROUNDING = 1e-16  # of another squared error: less is as good as none, in any units
_STEPS_PER_FORECAST = 50
# A forecaster's squared errors, the blend's at the same origins, and the weight of those.
_OWN, _BLENDS, _MASS = range(3)


class _Problem(NamedTuple):
    forecasts: Floats  # by forecaster, series, origin and lead
    priors: Floats
    low: Floats  # forecasts are held from here to `high`; there is none where it is NaN
    high: Floats
    observed: Floats
    origins: Ints
    leads: Ints
    start: int
    memories: Floats  # by series: the correlation of successive samples
    limit: int  # later errors teach nothing
    # By series, rung and origin, running totals: of each forecaster's squared errors, for which the
    # blend's stand in where it had none, and then of the blend's and of their weight.
    ladder: Floats


class Blended(NamedTuple):
    """By series, origin and lead."""

    forecast: Floats
    doubt: Floats  # the error of the best forecaster on offer, over that of the best
    shares: Floats  # with a first axis for the forecasters, if they are wanted


class _Totals(NamedTuple):
    """Of the blend's errors so far."""

    independent: float  # their number
    mass: float  # their weight
    squares: float
    sizes: float  # their absolute values


class Weighing:
    """Takes the leads of a task a few at a time, the shortest first, with the rungs among them."""

    def __init__(
        self, whole: Task, memories: Floats, priors: Sequence[float], tells_weights: bool
    ) -> None:
        self._priors, self._tells_weights = np.array(priors, float), tells_weights
        self._memories = memories
        rows, origins = whole.origins.shape
        rungs = rung_at(int(whole.leads[-1]) - 1) + 1
        self._ladder = np.zeros((rows, rungs, origins + 1, len(priors) + 2))

    def blend(self, task: Task, forecasts: Floats, low: Floats, high: Floats) -> Blended:
        origins = task.origins
        times = origins, task.leads, task.start, self._memories, task.limit
        low, high, observed = map(np.ascontiguousarray, (low, high, task.observed))
        problem = _Problem(forecasts, self._priors, low, high, observed, *times, self._ladder)
        shares = np.zeros((len(forecasts) * self._tells_weights, *low.shape))
        blended = Blended(task.empty(), np.ones(low.shape), shares)
        steps = _STEPS_PER_FORECAST * forecasts[:, :1].size
        in_pieces(partial(_blend, problem, blended), len(origins), steps)
        return blended


@helper
def _learn(
    sums: Floats,
    totals: _Totals,
    squares: Floats,
    common: float,
    worth: float,
    ageing: float,
) -> _Totals:
    """Take in the forecasters' squared errors at one origin, and the blend's, which is `common`.

    `squares` is left with what each counts for, and then with the blend's and the `worth`.
    """
    fading, size = 1 - worth / _MEMORY, sums.shape[1]
    kept, mass = fading * ageing, max(totals.mass, worth)
    surprise = _SURPRISE * totals.squares / mass
    share = worth * surprise / common if _ROUNDING * common < surprise < common else worth
    for i in range(size):
        served = not np.isnan(squares[i])
        squares[i] = share * (squares[i] if served else common)
        sums[_OWN, i] = kept * sums[_OWN, i] + served * squares[i]
        sums[_BLENDS, i] = kept * sums[_BLENDS, i] + served * share * common
        sums[_MASS, i] = kept * sums[_MASS, i] + served * worth
    squares[size], squares[size + 1] = share * common, worth
    return _Totals(
        fading * totals.independent + worth,
        kept * totals.mass + worth,
        kept * totals.squares + share * common,
        kept * totals.sizes + np.sqrt(worth * share * common),
    )


@helper
def _pending(
    ladder: Floats, origins: Ints, at: int, lead: int, limit: int, counts: Ints, news: Floats
) -> None:
    """Sum the errors of the origins that are known at a lower rung alone, as in `ladder`.

    `counts` keeps how many are known at each rung, and lastly at the lead.
    """
    news[:], before = 0.0, counts[-1]
    for rung in range(rung_at(lead - 1), -1, -1):
        known = counts[rung] = known_by(origins, at, 1 << rung, limit, counts[rung])
        for i in range(len(news)):
            news[i] += ladder[rung, known, i] - ladder[rung, before, i]
        before = known


@helper
def _weigh(
    weights: Floats,
    priors: Floats,
    sums: Floats,
    totals: _Totals,
    news: Floats,
    offered: Floats,
) -> None:
    """A forecaster's loss is the logarithm of its squared errors over the blend's, on the origins
    that it served. One that served few neither gains nor loses much. With no offer it gets NaN.
    """
    size, floor, least = len(weights), _TINY, np.inf
    common, worth = news[size], news[size + 1]
    for i in range(size):
        floor = max(floor, _ROUNDING * (sums[_OWN, i] + news[i]))
    evenness = totals.sizes / totals.mass * totals.sizes / totals.squares * np.pi / 2  # 1 if normal
    count = totals.independent * (evenness if evenness < 1 else 1.0) + worth
    exponent = (_FIRST_TEMPER + _TEMPER * count) / max(totals.mass + worth, _TINY)
    for i in range(size):
        if np.isnan(offered[i]):
            weights[i] = np.nan
        else:
            ratio = (sums[_OWN, i] + news[i] + floor) / (sums[_BLENDS, i] + common + floor)
            weights[i] = exponent * (sums[_MASS, i] + worth) * np.log(ratio)
            least = min(weights[i], least)
    for i in range(size):
        is_lost = weights[i] - least >= _NEGLIGIBLE
        weights[i] = 0.0 if is_lost else priors[i] * np.exp(least - weights[i])


@helper
def _doubt(sums: Floats, mass: float, offered: Floats) -> float:
    """Only forecasters that have served half the origins count."""
    best = best_offered = np.inf
    for i in range(len(offered)):
        if 2 * sums[_MASS, i] > mass:
            error = sums[_OWN, i] / sums[_MASS, i]
            best = min(best, error)
            best_offered = best_offered if np.isnan(offered[i]) else min(best_offered, error)
    return np.sqrt(best_offered / best) if 0 < best < best_offered < np.inf else 1.0


@helper
def _mean(values: Floats, weights: Floats) -> tuple[float, float]:
    """Also give the sum of the weights."""
    total = shares = 0.0
    base = np.nan  # measured from the first, so that equal forecasts stay exact
    for i in range(len(values)):
        if weights[i] > 0:
            base = base if shares else values[i]
            total += weights[i] * (values[i] - base)
            shares += weights[i]
    return base + total / shares, shares


@kernel
def _blend(problem: _Problem, blended: Blended, start: int, stop: int) -> None:
    forecasts, priors, low, high, observed, _, leads, first_init, memories, limit, _ = problem
    size, (result, doubts, shares) = len(forecasts), blended
    sums, weights = np.empty((3, size)), np.empty(size)
    squares, news = np.empty(size + 2), np.empty(size + 2)
    held = np.empty((problem.origins.shape[1], size))
    counts = np.zeros(problem.ladder.shape[1] + 1, np.int64)
    for item in range(start * len(leads), stop * len(leads)):
        row, column = item // len(leads), item % len(leads)
        origins, lead, ladder = problem.origins[row], leads[column], problem.ladder[row]
        known, previous, totals = ZERO, -1, _Totals(0.0, 0.0, 0.0, 0.0)
        # The errors of a series that soon forgets overlap less than those of its forecasts' levels.
        span = np.sqrt(overlap(lead) * red_overlap(lead, memories[row]))
        renewed, doubt, rung = -np.inf, 1.0, rung_at(lead)
        is_rung = lead == 1 << rung and rung < len(ladder)
        sums[:], counts[:] = 0.0, 0
        for at in range(len(origins)):
            first, known = known, known_by(origins, at, lead, limit, known)
            for due in range(first, known):
                outcome, issued = observed[row, due, column], origins[due]
                common = (result[row, due, column] - outcome) ** 2
                if not np.isnan(common):
                    for i in range(size):
                        squares[i] = (held[due, i] - outcome) ** 2
                    worth = min((issued - previous) / span, 1.0)
                    ageing = ((previous + 1) / (issued + 1)) ** 2
                    totals, previous = _learn(sums, totals, squares, common, worth, ageing), issued
                for i in range(is_rung * len(squares)):
                    added = 0.0 if np.isnan(common) else squares[i]
                    ladder[rung, due + 1, i] = ladder[rung, due, i] + added

            floor, ceiling = low[row, at, column], high[row, at, column]
            if np.isnan(floor):
                continue
            origin, offered = origins[at], held[at]
            is_stale = origin - renewed >= _RENEWAL * span or renewed < first_init <= origin
            for i in range(size):
                value = forecasts[i, row, at, column]
                offered[i] = floor if value < floor else ceiling if value > ceiling else value
                is_stale |= np.isnan(value) != np.isnan(weights[i])
            if is_stale:
                counts[-1], renewed = known, origin
                _pending(ladder, origins, at, lead, limit, counts, news)
                _weigh(weights, priors, sums, totals, news, offered)
                doubt = _doubt(sums, totals.mass, offered)
            result[row, at, column], total = _mean(offered, weights)
            doubts[row, at, column] = doubt
            for i in range(len(shares)):
                shares[i, row, at, column] = weights[i] / total if weights[i] > 0 else 0.0
