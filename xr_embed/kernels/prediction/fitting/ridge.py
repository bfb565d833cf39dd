"""Ridge regression on the recent past of a series and of its predictors.

A term is the mean of one variable over a range of lags, perhaps times the season's cosine or
sine, or times the series' latest value. Each has a prior variance, in units of the noise. The
penalty is the inverse of that, and grows with the lead, at which errors overlap. A term that falls
wholly in a gap takes the value of the next newer one, unless so much hangs on it that there is no
forecast.
"""

from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.jit import helper, kernel
from xr_embed.kernels.base.lanes import WIDTH, load, splat, store
from xr_embed.kernels.base.pieces import in_pieces
from xr_embed.kernels.prediction.fitting.normal import add_to_gram, dot, moments, padded, solve

_PLAIN, _LATEST, _SEASON = 0, 1, 2  # what a term is multiplied by; each further wave adds 1
_OWN_LAGS = (1, 2, 3, 5, 8, 12, 18, 27, 48, 96, 256)  # the ends of the ranges behind the latest
_RECENT = (1, 6)  # the range that, like the latest value, is also taken times a factor
_SINGLE_LAGS, _MOST_SINGLE_LAGS, _LEAST_REACH = 40, 24, 12  # of all predictors; of each; of each

# Prior variances. They were tuned on generated oscillators, noise and trends, and on real records.
_OWN_PRIOR, _OWN_DECAY = 0.4, 0.8  # of the first range, and from each to the next
_SEASON_PRIOR, _PRODUCT_PRIOR = 0.03, 0.003
_PREDICTORS_PRIOR, _SEASON_SHARE = 0.1, 0.3  # of all latest values together; of each times a wave
_SPARED_SHARE = 0.1  # of its prior, which sharpening leaves to a term that seems idle
_PENALTY_POWER = 0.75  # of the lead

_LARGEST_FACTOR = 3.0  # in standard deviations: a product must not feed on an extreme
_FEWEST_TARGETS = 8
_LEAST_NOISE = 1e-9  # as a share of the variance
_SHARPENINGS = 3


class Terms(NamedTuple):
    """By term. Those of one variable and factor follow each other, the newest first."""

    variable: Ints  # 0 is the series itself
    newest: Ints
    oldest: Ints  # one past the last lag
    factor: Ints
    prior: Floats

    @classmethod
    def of(cls, predictors: int, waves: int) -> "Terms":
        seasons = range(_SEASON, _SEASON + waves)
        terms = [(0, 0, 1, _PLAIN, 1.0)]
        for at, lags in enumerate(pairwise(_OWN_LAGS)):
            terms.append((0, *lags, _PLAIN, _OWN_PRIOR * _OWN_DECAY**at))
        for wave in seasons:
            terms += [(0, 0, 1, wave, _SEASON_PRIOR), (0, *_RECENT, wave, _SEASON_PRIOR / 2)]
        terms += [(0, 0, 1, _LATEST, _PRODUCT_PRIOR), (0, *_RECENT, _LATEST, _PRODUCT_PRIOR)]
        for variable in range(1, predictors + 1):
            share = _PREDICTORS_PRIOR / predictors
            for newest, oldest in pairwise(_edges(_SINGLE_LAGS // predictors)):
                terms.append((variable, newest, oldest, _PLAIN, share / (1 + newest)))
            terms += [(variable, 0, 1, wave, _SEASON_SHARE * share) for wave in seasons]
        return cls._make(np.array(column) for column in zip(*terms, strict=True))


def _edges(singles: int) -> list[int]:
    """Single lags, and then ranges that double."""
    edges = list(range(min(max(singles, 1), _MOST_SINGLE_LAGS) + 1))
    while edges[-1] < _LEAST_REACH:
        edges.append(2 * edges[-1])
    return edges


class Problem(NamedTuple):
    x: Floats  # by series and time
    predictors: Floats  # by series, variable and time, of about unit variance
    seasons: Floats  # by time and wave
    first: int  # the fit uses the samples from here...
    last: int  # ...up to here
    origins: Ints
    leads: Ints


def forecasts(problem: Problem) -> Floats:
    """By series, origin, lead and fit. With predictors, a second fit favours strong terms."""
    variables = problem.predictors.shape[1]
    terms = Terms.of(variables, problem.seasons.shape[1])
    result = np.full((*problem.origins.shape, len(problem.leads), 2 if variables else 1), np.nan)
    width = padded(len(terms.prior) + 2)
    steps = width**2 * (problem.x.shape[1] + width * len(problem.leads))
    in_pieces(partial(_forecasts, problem, terms, width, result), len(problem.x), steps)
    return result


@helper
def _mean_and_spread(x: Floats, first: int, last: int) -> tuple[float, float]:
    count, mean, squares = moments(x, first, last)
    return mean, np.sqrt(squares / count) if count else 0.0


@helper
def _lay_out(
    problem: Problem, row: int, own: Floats, terms: Terms, design: Floats, lacks: Bools
) -> None:
    """Write each time's terms, and then a 1. A term is NaN if it and all newer ones lack."""
    first, times = problem.first, len(design)
    sums, counts = np.zeros(times + 1), np.zeros(times + 1)
    for term in range(len(terms.prior)):
        variable, factor = terms.variable[term], terms.factor[term]
        newest, oldest = terms.newest[term], terms.oldest[term]
        if not term or variable != terms.variable[term - 1]:
            for i in range(times):
                value = problem.predictors[row, variable - 1, first + i] if variable else own[i]
                present = not np.isnan(value)
                sums[i + 1] = sums[i] + (value if present else 0.0)
                counts[i + 1] = counts[i] + present
        for i in range(times):
            high, low = np.uint64(max(i + 1 - newest, 0)), np.uint64(max(i + 1 - oldest, 0))
            lacks[i, term] = counts[high] == counts[low] and variable > 0
            if counts[high] > counts[low]:
                value = (sums[high] - sums[low]) / (counts[high] - counts[low])
                if factor == _LATEST:
                    value *= min(max(own[i], -_LARGEST_FACTOR), _LARGEST_FACTOR)
                elif factor != _PLAIN:
                    value *= problem.seasons[np.uint64(first + i), np.uint64(factor - _SEASON)]
                design[i, term] = value
            else:
                design[i, term] = design[i, term - 1] if newest else np.nan
    for i in range(times):
        design[i, len(terms.prior)] = 1.0
        complete = True
        for term in range(len(terms.prior)):
            complete &= not np.isnan(design[i, term])
        if not complete:
            design[i] = 0.0


@helper
def _equations(
    design: Floats, own: Floats, lead: int, size: int, whole: Floats, gram: Floats
) -> None:
    """From the products of all rows to those of the rows with a target, and with the target."""
    known, width = design.shape
    lacking, count = np.empty((known, width)), 0
    products, squares = np.zeros(width), 0.0
    for i in range(known):
        if not design[i, size - 1]:
            continue
        if i + lead < known and not np.isnan(own[i + lead]):
            squares += own[i + lead] ** 2
            target = splat(own[i + lead])
            for j in range(0, width, WIDTH):
                store(products, j, load(products, j) + target * load(design, i * width + j))
        else:
            for j in range(0, width, WIDTH):
                store(lacking, count * width + j, load(design, i * width + j))
            count += 1
    for at in range(0, width * width, WIDTH):
        store(gram, at, load(whole, at))
    add_to_gram(lacking[:count], -1.0, gram)
    for j in range(size):
        gram[j, size] = products[j]
    gram[size, size] = squares


@helper
def _penalise(
    terms: Terms, lead: int, noise: float, coefficients: Floats, sharpen: bool, penalties: Floats
) -> None:
    """Sharpening takes the last fit's coefficients for a prior, so that strong terms go free."""
    growth, count = lead**_PENALTY_POWER, len(terms.prior)
    for j in range(count):
        variance = terms.prior[j]
        if j:  # the latest value may count in full, however little noise there is
            variance *= noise
        if sharpen:
            variance = coefficients[j] ** 2 + _SPARED_SHARE * variance
        penalties[j] = noise * growth / variance
    penalties[count] = noise * growth


@helper
def _loss(lacks: Bools, gram: Floats, coefficients: Floats) -> float:
    """The sum of squares that it would add to the fit, if these terms were always stood in for."""
    loss = 0.0
    for j in range(1, len(lacks)):
        if lacks[j]:
            loss += coefficients[j] ** 2 * (gram[j, j] - 2 * gram[j - 1, j] + gram[j - 1, j - 1])
    return loss


@kernel
def _forecasts(
    problem: Problem, terms: Terms, width: int, result: Floats, start: int, stop: int
) -> None:
    first, known = problem.first, problem.last - problem.first + 1
    size = len(terms.prior) + 1  # with the constant
    design = np.zeros((problem.x.shape[1] - first, width))
    own, lacks = np.empty(len(design)), np.zeros((len(design), size - 1), np.bool_)
    whole, gram, work = np.empty((width, width)), np.empty((width, width)), np.empty((width, width))
    penalties, coefficients = np.empty(size), np.empty(size)
    for row in range(start, stop):
        mean, spread = _mean_and_spread(problem.x[row], first, problem.last)
        if not spread:
            continue
        for i in range(len(own)):
            own[i] = (problem.x[row, first + i] - mean) / spread
        _lay_out(problem, row, own, terms, design, lacks)
        whole[:] = 0.0
        add_to_gram(design[:known], 1.0, whole)
        for column, lead in enumerate(problem.leads):
            _equations(design[:known], own, lead, size, whole, gram)
            targets = gram[size - 1, size - 1]
            if targets < _FEWEST_TARGETS:
                continue
            noise = 1.0
            for step in range(1 if result.shape[3] == 1 else 1 + _SHARPENINGS):
                _penalise(terms, lead, noise, coefficients, step > 0, penalties)
                noise = max(solve(gram, penalties, work, coefficients) / targets, _LEAST_NOISE)
                if step not in (0, _SHARPENINGS):
                    continue
                for at, origin in enumerate(problem.origins[row]):
                    if origin < first or not design[origin - first, size - 1]:
                        continue
                    if (
                        result.shape[3] == 1
                        or _loss(lacks[origin - first], gram, coefficients) < noise * targets
                    ):
                        value = dot(design, origin - first, coefficients)
                        result[row, at, column, int(step > 0)] = mean + spread * value
