"""How well a delay vector foretells what follows it: by its neighbours, and by one linear law.

Both kernels take states that look ahead and have a total variance of 1, each row's query times
padded with -1, and its horizons, in samples past a vector's newest delay. They fill the root of
the squared error, summed over the variables, by (row, dimension, horizon). An entry with too few
forecasts is left alone.
"""

import numpy as np

from xr_embed.kernels import Floats, Ints, Samples
from xr_embed.kernels.base.jit import helper, kernel
from xr_embed.kernels.base.least_squares import add_products, back_substitute, eliminate
from xr_embed.kernels.reconstruction.dimension import FEWEST_VECTORS
from xr_embed.kernels.search.states import States

_RIDGE = 0.01  # of the neighbours' mean variance: they often lie along one strand of the orbit
_OVERSHOOT = 0.25  # how far a forecast may leave the range of the neighbours' outcomes


@helper
def _at(series: Floats, sample: int) -> float:
    return series[np.uint64(sample)] if sample < len(series) else np.nan


@helper
def _weigh(gaps: Floats, normal: Floats, slopes: Floats, weights: Floats) -> None:
    """Find the weights with which a linear fit to the neighbours combines their outcomes.

    `gaps` is (coordinate, neighbour), measured from the query, and is centred in place.
    """
    d, k = gaps.shape
    variance = 0.0
    for a in range(d):
        centre = 0.0
        for rank in range(k):
            centre += gaps[a, rank] / k
        for rank in range(k):
            gaps[a, rank] -= centre
        normal[a, d], normal[d, d] = centre, 0.0
        for b in range(a + 1):
            product = 0.0
            for rank in range(k):
                product += gaps[a, rank] * gaps[b, rank]
            normal[b, a] = product
        variance += normal[a, a] / d
    for a in range(d):
        normal[a, a] += _RIDGE * variance
        slopes[a] = 0.0
    eliminate(normal, d, 1.0)
    back_substitute(normal, slopes)
    for rank in range(k):
        weights[rank] = 1 / k
    for a in range(d):
        for rank in range(k):
            weights[rank] -= slopes[a] * gaps[a, rank]


@helper
def _forecast(series: Floats, neighbours: Samples, ahead: int, weights: Floats) -> float:
    """A neighbour whose outcome is missing counts as the mean of the others."""
    weighted = total = known = unknown_weight = 0.0
    least, most = np.inf, -np.inf
    for rank in range(len(weights)):
        outcome = _at(series, neighbours[rank] + ahead)
        if np.isnan(outcome):
            unknown_weight += weights[rank]
        else:
            weighted += weights[rank] * outcome
            total, known = total + outcome, known + 1
            least, most = min(least, outcome), max(most, outcome)
    if not known:
        return np.nan
    margin = _OVERSHOOT * (most - least)
    return min(max(weighted + unknown_weight * total / known, least - margin), most + margin)


@kernel
def local_errors(
    states: States, queries: Ints, horizons: Ints, found: Samples, errors: Floats
) -> None:
    """Forecast by a linear fit to the neighbours in `found[row, query, dimension]`."""
    values, offsets, variables = states.values, states.offsets, states.variables
    size, k = states.depth.shape[1], found.shape[3]
    weights = np.empty(k)
    for m in range(found.shape[2]):
        used = (m + 1) * variables
        gaps, normal, slopes = np.empty((used, k)), np.zeros((used + 1, used + 1)), np.empty(used)
        for row in range(len(values)):
            counts, squares = np.zeros(horizons.shape[1]), np.zeros(horizons.shape[1])
            newest = offsets[row, m * variables]
            for query in range(found.shape[1]):
                i, neighbours = queries[row, query], found[row, query, m]
                if neighbours[k - 1] < 0:
                    continue
                for c in range(used):
                    offset = offsets[row, c]
                    own = values[row, np.uint64(i + offset)]
                    for rank in range(k):
                        gaps[c, rank] = values[row, np.uint64(neighbours[rank] + offset)] - own
                _weigh(gaps, normal, slopes, weights)
                for h in range(horizons.shape[1]):
                    ahead, miss = newest + horizons[row, h], 0.0
                    for start in range(0, variables * size, size):
                        series = values[row, start : start + size]
                        forecast = _forecast(series, neighbours, ahead, weights)
                        miss += (forecast - _at(series, i + ahead)) ** 2
                    if not np.isnan(miss):
                        counts[h] += 1
                        squares[h] += miss
            for h in range(horizons.shape[1]):
                if counts[h] >= FEWEST_VECTORS:
                    errors[row, m, h] = np.sqrt(squares[h] / counts[h])


@kernel
def linear_errors(
    states: States, queries: Ints, horizons: Ints, folds: int, errors: Floats
) -> None:
    """Forecast by least squares over the queries; in two `folds`, each half by the other's fit."""
    values, offsets, depth = states.values, states.offsets, states.depth
    size, variables = depth.shape[1], states.variables
    times = np.empty(queries.shape[1], np.int64)
    for m in range(errors.shape[1]):
        used = (m + 1) * variables
        terms = np.ones((queries.shape[1], used + 2))  # 1, the vector and its outcome
        for row in range(len(values)):
            for h in range(horizons.shape[1]):
                ahead, count = offsets[row, m * variables] + horizons[row, h], 0
                first_variable = values[row, :size]
                for i in queries[row]:
                    if i < 0 or depth[row, i] <= m or np.isnan(_at(first_variable, i + ahead)):
                        continue
                    for c in range(used):
                        terms[count, c + 1] = values[row, np.uint64(i + offsets[row, c])]
                    times[count], count = i, count + 1
                if count < FEWEST_VECTORS + folds * (used + 1):
                    continue
                squares = 0.0
                for start in range(0, variables * size, size):
                    for at in range(count):
                        terms[at, used + 1] = values[row, np.uint64(start + times[at] + ahead)]
                    squares += _squared_residuals(terms[:count], folds)
                errors[row, m, h] = np.sqrt(squares / count)


@helper
def _squared_residuals(terms: Floats, folds: int) -> float:
    count, unknowns = len(terms), terms.shape[1] - 1
    normal = np.zeros((folds, unknowns + 1, unknowns + 1))
    coefficients = np.zeros((folds, unknowns))
    for fold in range(folds):
        for at in range(fold * count // folds, (fold + 1) * count // folds):
            add_products(normal, fold, terms[at])
        eliminate(normal[fold], unknowns, count)
        back_substitute(normal[fold], coefficients[fold])
    squares = 0.0
    for fold in range(folds):
        for at in range(fold * count // folds, (fold + 1) * count // folds):
            miss = terms[at, unknowns]
            for a in range(unknowns):
                miss -= coefficients[folds - 1 - fold, a] * terms[at, a]
            squares += miss * miss
    return squares
