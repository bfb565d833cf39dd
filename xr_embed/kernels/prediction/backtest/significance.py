"""Whether a forecaster's gain over its rivals is more than luck.

A plain comparison of squared errors (Diebold and Mariano 1995) has little power where a model nests
its rivals, as it pays for every coefficient that it estimates. So the test is one of encompassing
(Harvey, Leybourne and Newbold 1998): does the model foresee any of the errors of the rivals' best
combination? That also sees through a model that only averages them. A poor model may know something
too, so the evidence is held to a few times that of its gain over each rival, and no loss passes.

The variance of a mean comes from its slowest cosines, which makes each statistic Student's t even
where errors overlap (Lazarus, Lewis, Stock and Watson 2018).
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.jit import helper, kernel

# The evidence of encompassing is twice that of the gain for a model with no noise of its own, and
# three times if such noise costs a third of what the model knows.
_MOST_OVER_GAIN = 3.0
_MOST_COSINES = 32  # more add little
_OVERLAPS_PER_COSINE = 2.0  # then the cosines see 93% of the variance of overlapping errors
_BLOCKS = 8 * _MOST_COSINES  # sums over so many stretches keep the slow cosines to 1%
_SAME_ERROR, _SAME_VALUE = 1e-9, 1e-12  # relative differences that rounding can make


class Trial(NamedTuple):
    """Forecasts by (series, forecaster, init, lead), and the rest by (series, init, lead)."""

    forecasts: Floats
    helpers: Floats  # further forecasts, which join the rivals' combination but need no beating
    observed: Floats
    known: Bools  # where all have a value; the rivals are combined on these
    scored: Bools  # those among them that are tested
    inits: Ints
    leads: Ints

    def first_lead(self) -> "Trial":
        """And no helpers."""
        forecasts = self.forecasts[..., :1]
        outcomes = self.observed[..., :1], self.known[..., :1], self.scored[..., :1]
        return Trial(forecasts, forecasts[:, :0], *outcomes, self.inits, self.leads[:1])


def p_values(trial: Trial, judged: int, rivals: Sequence[int]) -> Floats:
    """By (series, forecaster, lead), for the first `judged` forecasters; NaN if none is scored."""
    t = np.full((len(trial.forecasts), judged, len(trial.leads)), -np.inf)
    freedom = np.ones((len(t), len(trial.leads)))
    trial = Trial._make(np.require(each, requirements=["C", "W"]) for each in trial)
    _test(trial, np.array(rivals), t, freedom)
    return np.where(trial.scored.sum(axis=1)[:, None] > 0, stdtr(freedom[:, None], -t), np.nan)


@kernel
def _test(trial: Trial, rivals: Ints, t: Floats, freedoms: Floats) -> None:
    judged, combined = t.shape[1], len(rivals) + trial.helpers.shape[1]
    size = len(trial.inits)
    places, tested, inits = (
        np.empty(size, np.int64),
        np.empty(size, np.int64),
        np.empty(size, np.int64),
    )
    for row in range(len(t)):
        for column, lead in enumerate(trial.leads):
            known, count, magnitude = 0, 0, 0.0
            for at in range(size):
                if trial.scored[row, at, column]:
                    tested[count], inits[count], count = known, trial.inits[at], count + 1
                if trial.known[row, at, column]:
                    places[known], known = at, known + 1
                    magnitude += trial.observed[row, at, column] ** 2
            if count == 0:
                continue
            rounding = _SAME_VALUE**2 * magnitude
            errors = _errors(trial, row, column, places[:known], rivals, judged)
            basis, missed, best = _combine(errors[:combined], rounding)
            spare = count * (known - len(basis)) / known
            overlap = _overlap(inits[:count], lead)
            freedom = min(int(spare / (_OVERLAPS_PER_COSINE * overlap)), _MOST_COSINES)
            if freedom < 1:
                continue
            freedoms[row, column] = freedom
            cosines = _cosines(freedom, min(count, _BLOCKS))
            values, news = np.empty(count), np.empty(known)
            for each in range(judged):
                own, gain = errors[combined + each], np.inf
                for rival in range(len(rivals)):
                    total = 0.0
                    for i in range(count):
                        square = errors[rival, tested[i]] ** 2
                        values[i], total = square - own[tested[i]] ** 2, total + square
                    gain = min(gain, _student(values, cosines, _SAME_ERROR * total + rounding))
                for i in range(known):
                    news[i] = best[i] - own[i]
                _take_out(news, basis)
                for i in range(count):
                    values[i] = news[tested[i]] * missed[tested[i]]
                added = _student(values, cosines, _SAME_ERROR * _dot(missed, missed) + rounding)
                t[row, each, column] = min(added * math.sqrt(spare / count), _MOST_OVER_GAIN * gain)


@helper
def _errors(trial: Trial, row: int, column: int, places: Ints, rivals: Ints, judged: int) -> Floats:
    """Those of the rivals, the helpers and the judged. A helper's gaps take the first rival's."""
    combined = len(rivals) + trial.helpers.shape[1]
    errors = np.empty((combined + judged, len(places)))
    for i, at in enumerate(places):
        outcome = trial.observed[row, at, column]
        for each, rival in enumerate(rivals):
            errors[each, i] = outcome - trial.forecasts[row, rival, at, column]
        for each in range(len(rivals), combined):
            error = outcome - trial.helpers[row, each - len(rivals), at, column]
            errors[each, i] = errors[0, i] if np.isnan(error) else error
        for each in range(judged):
            errors[combined + each, i] = outcome - trial.forecasts[row, each, at, column]
    return errors


@helper
def _combine(errors: Floats, rounding: float) -> tuple[Floats, Floats, Floats]:
    """Least squares with weights that sum to 1, by Gram and Schmidt.

    Returns an orthonormal basis of the forecasts' differences, the errors of the combination, and
    those of the best forecast alone. Differences from that one lose the fewest digits.
    """
    best = errors[0]
    for each in range(1, len(errors)):
        if _dot(errors[each], errors[each]) < _dot(best, best):
            best = errors[each]
    basis, size = np.empty(errors.shape), 0
    for each in range(len(errors)):
        new = basis[size]
        for i in range(len(new)):
            new[i] = errors[each, i] - best[i]
        before = _dot(new, new)
        _take_out(new, basis[:size])
        left = _dot(new, new)
        if left > _SAME_ERROR**2 * before + rounding:
            scale, size = 1 / math.sqrt(left), size + 1
            for i in range(len(new)):
                new[i] *= scale
    missed = np.empty(len(best))
    for i in range(len(best)):
        missed[i] = best[i]
    _take_out(missed, basis[:size])
    return basis[:size], missed, best


@helper
def _take_out(values: Floats, basis: Floats) -> None:
    for each in range(len(basis)):
        share = _dot(basis[each], values)
        for i in range(len(values)):
            values[i] -= share * basis[each, i]


@helper
def _dot(one: Floats, other: Floats) -> float:
    total = 0.0
    for i in range(len(one)):
        total += one[i] * other[i]
    return total


@helper
def _student(values: Floats, cosines: Floats, tie: float) -> float:
    """The t statistic of the mean. A sum within `tie` of 0 is no evidence at all."""
    count, blocks, total = len(values), len(cosines), 0.0
    for value in values:
        total += value
    if not abs(total) > tie:
        return -np.inf
    swings, first = np.zeros(cosines.shape[1]), 0
    for block in range(blocks):
        stop, part = (block + 1) * count // blocks, 0.0
        for i in range(first, stop):
            part += values[np.uint64(i)]
        first, excess = stop, part / total - (stop - first) / count
        for j in range(len(swings)):
            swings[j] += excess * cosines[block, j]
    return math.copysign(math.sqrt(len(swings) / _dot(swings, swings)), total)


@helper
def _overlap(inits: Ints, lead: int) -> float:
    """How many forecasts cover a step that one of them covers: the lead, if none is missing."""
    shared = first = total = 0  # `total` sums the inits from `first` on
    for i, init in enumerate(inits):
        while inits[first] + lead <= init:
            total -= inits[first]
            first += 1
        shared += total + (i - first) * (lead - init)
        total += init
    return 1 + 2 * shared / (lead * len(inits))


@helper
def _cosines(count: int, blocks: int) -> Floats:
    """By (block, cosine): the first half-waves at the middle of each block, of mean square 1."""
    cosines = np.empty((blocks, count))
    for block in range(blocks):
        first = math.cos(math.pi * (block + 0.5) / blocks)
        previous, current = math.sqrt(2), math.sqrt(2) * first
        for j in range(count):
            cosines[block, j] = current
            previous, current = current, 2 * first * current - previous
    return cosines
