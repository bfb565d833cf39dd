"""How large the next error is likely to be.

The logarithm of an error's size is regressed on signs that were there when its forecast was issued:
the latest errors at lead 1, the level of a series that varies in proportion to it, and the season.
The regression of a lead starts from that of half the lead, grown as the errors of red noise grow.
So sizes rise smoothly, and a lead without any known error has one too.
"""

import math
from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.jit import ZERO, helper, kernel, shared
from xr_embed.kernels.base.lanes import WIDTH, load, load_as_rows, load_tile, splat, store
from xr_embed.kernels.prediction.errors import signs
from xr_embed.kernels.prediction.errors.known import NO_LIMIT, known_by, red_overlap
from xr_embed.kernels.prediction.errors.ladder import rung_at
from xr_embed.kernels.prediction.errors.signs import SEASON, Record
from xr_embed.kernels.prediction.fitting.normal import dot, solve

# By sign: the coefficients that lead 1 starts from, and how many independent errors they are worth.
_PRIOR = np.array([0.22, 0.2, 0.5, 0.9, 0.0, 0.0, 0.0, 0.0])
_FIRMNESS = np.array([1.0, 15.0, 8.0, 2.0, 10.0, 10.0, 10.0, 10.0])
_INHERITED_FIRMNESS = np.array([14.0, 30.0, 16.0, 4.0, 50.0, 50.0, 50.0, 50.0])
_USUAL_SURPRISE = 0.3  # in the logarithm
_CARRIED = 0.7  # of the growth beyond that of red noise, to the next rung
_NORMAL_SCATTER, _WIDE_SCATTER = 0.4, 0.45  # of the logarithms of errors
_WIDEST_TAILS = 1.5  # or a change of caution would pass for scatter, and feed itself
_FAST_GROWTH, _MOST_RUNAWAY, _ERRORS_FOR_CHAOS = 5.0, 4.0, 2.0
_TAIL_WEIGHT, _ERRORS_FOR_TAILS = 1.3, 500.0
_MEMORY = 800.0  # independent errors: older ones fade
_CLEAR_SEASON = 8.0  # times the power that its coefficients have by chance
_UNSURE = 0.3  # added to the logarithm while no error is known
_IMPLIED_RUNS = 4.0  # of errors with one sign, that the overlap of red noise counts for
_SOFTENING, _SOFTENED_MEAN = 0.2, -0.192  # of log(|z| + softening), for normal z
_LEAST_ERROR = 0.01  # of the usual one, so that a dry season does not pull the fit without end
_LONGEST_STAND = 32  # samples between two solutions
_EARLY_STRIDE, _YOUNG = 4, 160  # among the solutions before both the first init and that slot


class Sizes:
    """Takes the leads a few at a time, the shortest first, with the rungs among them."""

    def __init__(self, origins: Ints, longest: int) -> None:
        solutions = min(origins.shape[1], _solution_at(int(origins.max(initial=0))) + 3)
        # By series, rung and solution: the coefficients that twice the lead starts from, and lastly
        # the first of them as it would be for red noise.
        self._inherited = np.zeros((len(origins), rung_at(longest) + 1, solutions, WIDTH + 1))
        self._state = np.zeros((*origins.shape, signs.STATE))

    def expected(self, record: Record) -> tuple[Floats, Floats]:
        """Standard deviations, and how many errors are worth an independent one, like `errors`."""
        sizes, spans = np.empty(record.errors.shape), np.empty(record.errors.shape)
        _expected(record, self._state, self._inherited, sizes, spans)
        return sizes, spans


class _Lead(NamedTuple):
    """One lead of one series. Arrays are by origin."""

    lead: int
    memory: float
    average: int
    stride: int  # of the latest origins before the start
    first_init: int
    origins: Ints
    is_solved: Bools  # where the regression is solved anew
    errors: Floats
    signs: Floats
    bases: Floats  # the sizes that the effect of the signs multiplies


@shared
def _solution_at(slot: int) -> int:
    """Rises wherever the regressions are to be solved anew: often at first."""
    return slot // _LONGEST_STAND + int(5 * math.log(min(slot, 5 * _LONGEST_STAND) + 1))


@kernel
def _expected(
    record: Record, state: Floats, inherited: Floats, sizes: Floats, spans: Floats
) -> None:
    count = record.origins.shape[1]
    laid, bases, is_solved = np.zeros((count, WIDTH)), np.empty(count), np.zeros(count, np.bool_)
    for row in range(len(state)):
        origins, before, first_init = record.origins[row], -1, count
        for at, origin in enumerate(origins):
            is_solved[at] = False
            is_issued = first_init == count and at >= record.first_init
            is_issued &= not np.isnan(record.forecasts[row, 0, at])
            if is_issued or (origin >= 0 and not np.isnan(record.x[row, origin])):  # not in a gap
                first_init = min(first_init, at) if at >= record.first_init else count
                due = before + (1 if at > first_init or origin > _YOUNG else _EARLY_STRIDE)
                is_solved[at] = before < 0 or _solution_at(origin) >= due or at == first_init
                before = _solution_at(origin) if is_solved[at] else before
        last = max(record.first_init - 1, 0)
        stride, memory = max(origins[last] - origins[max(last - 1, 0)], 1), record.memories[row]
        if record.leads[0] == 1:
            signs.follow(record, row, state[row])
        for column, lead in enumerate(record.leads):
            signs.lay_out(record, row, column, state[row], laid, bases)
            errors, found = record.errors[row, column], sizes[row, column]
            own = _Lead(
                lead,
                memory,
                record.average,
                stride,
                first_init,
                origins,
                is_solved,
                errors,
                laid,
                bases,
            )
            _regress(own, inherited[row], found, spans[row, column])
            signs.hold(record, row, column, state[row], found)


class _Seen(NamedTuple):
    """What the errors of a lead have shown, beyond the regression."""

    errors: float
    runs: float  # of errors with one sign; independent ones run for two
    latest: float
    miss: float  # the mean logarithm of the errors over their sizes
    scatter: float  # its variance


@helper
def _regress(own: _Lead, inherited: Floats, sizes: Floats, spans: Floats) -> None:
    lead, origins = own.lead, own.origins
    products, targets, effects = np.zeros(WIDTH * WIDTH), np.zeros(WIDTH), np.zeros(len(origins))
    prior, coefficients, room = _PRIOR.copy(), np.zeros(WIDTH), np.zeros((2, WIDTH + 1, 2 * WIDTH))
    firmness = (_INHERITED_FIRMNESS if lead > 1 else _FIRMNESS).copy()
    span = max(red_overlap(lead, own.memory) / own.stride, 1.0)
    known, solution, caution = ZERO, 0, 0.0
    seen = _Seen(_IMPLIED_RUNS * (span + 1), _IMPLIED_RUNS, 0.0, 0.0, _NORMAL_SCATTER)
    for at in range(len(origins)):
        first, known = known, known_by(origins, at, lead, NO_LIMIT, known)
        for due in range(first, known):
            error = own.errors[due]
            if abs(error) < np.inf and sizes[due] > 0:
                ratio = (abs(error) + _LEAST_ERROR * own.bases[due]) / sizes[due]
                miss = math.log(ratio + _SOFTENING) - _SOFTENED_MEAN
                seen = _after(seen, error, miss + caution)
                row, rows = load(own.signs, due * WIDTH), load_as_rows(own.signs, due * WIDTH)
                store(products, 0, load_tile(products, 0) + rows * row)
                store(targets, 0, load(targets, 0) + splat(effects[due] + miss) * row)
        if own.is_solved[at]:
            span = min(max(seen.errors / seen.runs - 1, 1.0), lead)
            _inherit(inherited, solution, lead, prior)
            independent = _solve(products, targets, span, prior, firmness, room, coefficients)
            if lead == 1:
                _shrink_season(coefficients, independent)
            # Both are added to the logarithm while errors are too few to show a size, or tails.
            tails = min(max(seen.scatter - _WIDE_SCATTER, 0.0), _WIDEST_TAILS)
            tails /= 1 + independent / _ERRORS_FOR_TAILS
            caution = _UNSURE / (1 + independent) + _TAIL_WEIGHT * tails
            # Errors that have grown much faster than a walk's are chaos's, and may reach any size.
            runaway = max(coefficients[0] - math.log(_FAST_GROWTH * lead**0.5 * own.average), 0.0)
            caution += min(runaway, _MOST_RUNAWAY) * math.exp(-independent / _ERRORS_FOR_CHAOS)
            _bequeath(own, coefficients, tails, inherited, solution)
            solution += 1
        # The origins before the first init serve for their errors, so they get its better sizes.
        for each in range(0 if at == own.first_init else at, at + 1):
            effects[each] = caution + dot(own.signs, each, coefficients)
            sizes[each] = own.bases[each] * math.exp(effects[each])
        spans[at] = span


@helper
def _after(seen: _Seen, error: float, miss: float) -> _Seen:
    rate, runs = 1 / min(seen.errors + 1, _MEMORY), seen.runs + (error * seen.latest <= 0)
    mean = seen.miss + rate * (miss - seen.miss)
    scatter = seen.scatter + rate * ((miss - mean) ** 2 - seen.scatter)
    return _Seen(seen.errors + 1, runs, error, mean, scatter)


@helper
def _inherit(inherited: Floats, solution: int, lead: int, prior: Floats) -> None:
    """From between the two rungs around half the lead."""
    rung = rung_at(lead)
    higher = math.log2(lead) - rung
    for j in range(WIDTH * (lead > 1)):
        low, high = inherited[rung - 1, solution, j], inherited[rung, solution, j]
        prior[j] = low + higher * (high - low)


@helper
def _bequeath(
    own: _Lead, coefficients: Floats, tails: float, inherited: Floats, solution: int
) -> None:
    """At a rung. Errors that have outgrown those of red noise are expected to go on doing so."""
    rung = rung_at(own.lead)
    if own.lead == 1 << rung:
        heir, red = inherited[rung, solution], math.log1p(own.memory ** (2.0 * own.lead)) / 2
        # A mean has ever more samples that are not known yet, whose errors add up.
        red += math.log2(min(max(own.average / own.lead, 1), 2)) * (red + math.log(2) / 2)
        beyond = coefficients[0] - inherited[rung - 1, solution, WIDTH] if rung else 0.0
        for j in range(WIDTH):
            heir[j] = coefficients[j]
        heir[WIDTH] = coefficients[0] + red
        heir[0] += red + _CARRIED * max(beyond, 0.0) + tails


@helper
def _solve(
    products: Floats,
    targets: Floats,
    span: float,
    prior: Floats,
    firmness: Floats,
    room: Floats,
    coefficients: Floats,
) -> float:
    """Let old errors fade, and fill in the coefficients. Return the independent errors."""
    fading = _MEMORY * span / max(products[0], _MEMORY * span)
    store(products, 0, load_tile(products, 0) * splat(fading))
    store(targets, 0, load(targets, 0) * splat(fading))
    gram, worth = room[0], 1 / span
    for i in range(WIDTH):
        rest = targets[i]
        for j in range(WIDTH):
            gram[i, j] = worth * products[i * WIDTH + j]
            rest -= products[i * WIDTH + j] * prior[j]
        gram[i, WIDTH] = worth * rest
    # A prior that is far out, as when chaos multiplies the errors, soon gives way.
    firm, surprise = firmness[0], gram[0, WIDTH] / (gram[0, 0] + 1)
    firmness[0] /= 1 + (surprise / _USUAL_SURPRISE) ** 2
    solve(gram, firmness, room[1], coefficients)
    firmness[0] = firm
    store(coefficients, 0, load(coefficients, 0) + load(prior, 0))
    return float(gram[0, 0])


@helper
def _shrink_season(coefficients: Floats, independent: float) -> None:
    """Most series have none in their errors, and would only take on its noise."""
    power = 0.0
    for j in range(SEASON, WIDTH):
        power += independent * coefficients[j] ** 2
    for j in range(SEASON, WIDTH):
        coefficients[j] *= 1 - (_CLEAR_SEASON / max(power, _CLEAR_SEASON)) ** 2
