"""Whether the neighbours of a row's states foretell its future, and in how many dimensions.

Errors are root mean squares, in standard deviations of the row. A dimension counts delays, while
the rules below count coordinates, of which each delay has one for every variable.
"""

from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Bools, Floats, Ints, Samples
from xr_embed.kernels.base.draws import GOLDEN
from xr_embed.kernels.base.series import listed, normal_scores, sample_of
from xr_embed.kernels.base.signals import Signals
from xr_embed.kernels.base.status import Status, first_reason
from xr_embed.kernels.reconstruction import feedback
from xr_embed.kernels.reconstruction.dimension import (
    FalseNeighbours,
    extensible_neighbours,
    false_neighbours,
    standard_error,
)
from xr_embed.kernels.reconstruction.predictability import linear_errors, local_errors
from xr_embed.kernels.reconstruction.verdicts import Flag, Thresholds
from xr_embed.kernels.search.neighbours import nearest
from xr_embed.kernels.search.states import States

_QUERIES = 256  # vectors scored per row
_NEIGHBOURS = 12
_LIBRARY_PER_DELAY, _LARGEST_LIBRARY = 4, 20_000
_DELAYS_PER_COORDINATE = 5  # the length of record that supports one more
_ALWAYS_SCORED, _FIRST_LOOK = 4, 5  # coordinates
_WIDE_COORDINATES, _WIDE_SPACINGS = 8, 50  # enough for four frequencies; spacings per record
_FAR_DELAYS = 4  # a horizon of fewer is too near to tell a period from a slow change
_HOPELESS = 1.2  # times max_error: no fit to several neighbours gains more than this on one
_SAME_ERROR, _NEGLIGIBLE = 1.3, 0.01  # errors within this factor, plus this much, count as equal
_EVIDENT = 0.06  # but a fall by this much always counts
_SHARP = 0.04  # under a larger error, a weak dependence on one more coordinate can hide
_CLEARLY_LESS = 0.5  # of an error
_MOST_SPARE = 2  # coordinates that a delay may add for safety, once forecasts have levelled off
_ALIKE, _ENOUGH_TO_TELL = 0.8, 100  # the share of neighbours that are contemporaries, of so many
# A closed loop needs a plane, and no flow in a plane is chaotic (Poincaré-Bendixson).
_LEAST_FOR_MAP, _LEAST_FOR_LOOP, _LEAST_FOR_FLOW = 1, 2, 3  # coordinates


class _Forecasts(NamedTuple):
    error: Floats  # by row and dimension, half a delay ahead
    ratio: Floats  # to the error of a linear law
    periodic: Bools


def unfold(
    signals: Signals, states: States, delays: Floats, is_flow: Bools, limits: Thresholds
) -> dict[str, Floats | Ints]:
    """Return fields of an `Estimate`. `delays` is each record's length in delays."""
    queries = sample_of(signals.present, _QUERIES, 0)
    (false, scored, spread), alike = _false_neighbours(signals, states, queries, limits)
    dimensions = np.arange(1, limits.max_d + 1)
    affordable = dimensions * signals.variables <= delays[:, None] / _DELAYS_PER_COORDINATE
    supported = affordable & ~np.isnan(false)
    unfolds = _first(supported & (false < limits.max_false))
    # Rounding hides false neighbours, so a few dimensions are always looked at.
    always = _delays_for(_ALWAYS_SCORED, signals)
    supported &= dimensions <= np.maximum(unfolds + 1, always)[:, None]
    highest, closest = supported.sum(axis=1), np.where(supported, spread, np.inf)
    hopeful = closest.min(axis=1) < _HOPELESS * limits.max_error
    forecasts = _forecasts(signals, states, queries, highest * hopeful, limits)

    least = np.select(
        [forecasts.periodic, is_flow], [_LEAST_FOR_LOOP, _LEAST_FOR_FLOW], _LEAST_FOR_MAP
    )
    d = np.maximum(
        _dimension(forecasts.error, unfolds, signals.variables), _delays_for(least, signals)
    )
    error = np.fmin.reduce(forecasts.error, axis=1)
    lawful = forecasts.periodic | (forecasts.ratio < limits.max_ratio)
    accepted = lawful & (error < limits.max_error) & (d <= highest)
    accepted &= ~alike
    scored_d = np.where(accepted, d, closest.argmin(axis=1) + 1)

    is_periodic = accepted & forecasts.periodic
    in_doubt = ~(error < _SHARP) & ~is_periodic & ~alike & (highest > 0)
    remembered = _remembered(signals, states.tau * in_doubt, d * accepted, error, limits)
    accepted &= remembered <= affordable.sum(axis=1)
    d = np.maximum(d, remembered)
    reasons = {
        Status.OK: accepted,
        Status.TOO_SHORT: highest == 0,
        Status.RUNS_ALIKE: alike,
        Status.TOO_MANY_DIMENSIONS: remembered > 0,
    }
    at = np.arange(len(d)), scored_d - 1
    return {
        "d": np.where(accepted, d, np.nan),
        "status": first_reason(reasons, Status.NOT_UNFOLDED),
        "flags": Flag.PERIODIC.value * is_periodic + Flag.LONG_FEEDBACK.value * (remembered > 0),
        "scored_d": np.where(highest > 0, scored_d, np.nan),
        "vectors": scored[at],
        "false_fraction": false[at],
        "false_fraction_error": standard_error(false[at], scored[at], _QUERIES, signals.valid),
        "neighbour_error": spread[at],
        "forecast_error": error,
        "error_ratio": forecasts.ratio,
    }


def _remembered(signals: Signals, tau: Ints, d: Ints, error: Floats, limits: Thresholds) -> Ints:
    """The dimension of a long feedback's memory, where that exceeds `d`; else 0.

    The near future hangs on a few of those coordinates, so neighbours in too few forecast passably.
    The feedback counts if its own lags forecast clearly better than their `error`.
    """
    leads, found = (tau + 1) // 2, np.zeros(signals.rows, np.int64)
    lags = feedback.feedback_lags(signals, leads)
    for row in np.flatnonzero(lags).tolist():
        count = feedback.components(signals, row, int(lags[row] + leads[row]))
        if count > max(d[row], _ALWAYS_SCORED):
            selected = feedback.selection(signals, row, int(leads[row]))
            limit = _CLEARLY_LESS * np.fmin(error[row], limits.max_error)
            found[row] = count if selected and selected.error < limit else 0
    return found


def _delays_for(coordinates: Ints | int, signals: Signals) -> Ints:
    return np.ceil(np.divide(coordinates, signals.variables)).astype(np.int64)


def _first(passes: Bools) -> Ints:
    """The first dimension that passes, or the one after the last."""
    return np.asarray((passes.cumsum(axis=1) == 0).sum(axis=1) + 1)


def _false_neighbours(
    signals: Signals, states: States, queries: Bools, limits: Thresholds
) -> tuple[FalseNeighbours, Bools]:
    """Leave out the high dimensions of a long record that unfolds well below them.

    Also marks the pools whose runs are alike.
    """
    alike = np.zeros(signals.rows, np.bool_)
    curves = FalseNeighbours(*np.full((3, signals.rows, limits.max_d), np.nan))
    looks = [limits.max_d]
    first_look = max(int(_delays_for(_FIRST_LOOK, signals)), 2)
    if signals.size > 2 * _QUERIES and first_look < limits.max_d:
        looks.insert(0, first_look)
    rows = np.arange(signals.rows)
    for max_d in looks:
        part = states.take(rows)
        found = extensible_neighbours(part, max_d, queries=queries[rows])
        scores = false_neighbours(signals.take(rows), part, found, limits.rtol, limits.atol)
        if signals.pooled:
            alike[rows] = _are_contemporaries(found.sample[..., 0], signals.run)
        for curve, values in zip(curves, scores, strict=True):
            curve[rows, :max_d] = values
        rows = rows[_first(scores.fraction < limits.max_false) >= max_d]
        if not len(rows):
            break
    return curves, alike


def _are_contemporaries(neighbour: Samples, run: int) -> Bools:
    """Whether, in some dimension, the nearest state is nearly always another run's at that time.

    Such runs follow one path, and would foretell each other even if that path were noise.
    """
    found, times = neighbour >= 0, np.arange(neighbour.shape[1])[:, None]
    same_time = found & (np.abs(neighbour % (2 * run) - times % (2 * run)) <= 1)
    counts = found.sum(axis=1)
    alike = (same_time.sum(axis=1) > _ALIKE * counts) & (counts >= _ENOUGH_TO_TELL)
    return np.asarray(alike.any(axis=1))


def _dimension(error: Floats, unfolds: Ints, variables: int) -> Ints:
    """Take the dimension where false neighbours end, and mend its known faults."""
    at_unfolding = error[np.arange(len(error)), np.minimum(unfolds, error.shape[1]) - 1]
    safe = unfolds + (at_unfolding > _SHARP)
    # Noise makes false neighbours long after more coordinates have stopped helping.
    best = np.fmin.reduce(error, axis=1, keepdims=True)
    levels_off = _first(error <= np.minimum(_SAME_ERROR * best + _NEGLIGIBLE, best + _EVIDENT))
    return np.asarray(np.minimum(safe, levels_off + (variables <= _MOST_SPARE)))


def _forecasts(
    signals: Signals, states: States, queries: Bools, highest: Ints, limits: Thresholds
) -> _Forecasts:
    """Score each row in dimensions 1 to its own `highest`."""
    error = np.full((len(highest), limits.max_d), np.nan)
    ratio, periodic = np.full(len(highest), np.nan), np.zeros(len(highest), np.bool_)
    for dimensions in set(highest.tolist()) - {0}:
        rows = np.flatnonzero(highest == dimensions)
        scores = _score(signals.take(rows), states.take(rows), queries[rows], dimensions, limits)
        error[rows, :dimensions], ratio[rows], periodic[rows] = scores
    return _Forecasts(error, ratio, periodic)


def _score(
    signals: Signals, states: States, chosen: Bools, dimensions: int, limits: Thresholds
) -> _Forecasts:
    library, queries = _library(signals, states.tau), listed(chosen)
    found = nearest(
        states,
        dimensions=dimensions,
        k=_NEIGHBOURS,
        spare=1,
        library=library,
        queries=chosen,
        packed=True,
    )
    scaled = signals.replaced(signals.over(signals.spread))
    states = states.with_values(scaled.values)
    half_delay = (states.tau[:, None] + 1) // 2
    near, far = np.hstack([half_delay, 2 * half_delay]), signals.length[:, None] // 4
    local = np.full((signals.rows, dimensions, near.shape[1] + 1), np.nan)
    local_errors(states, queries, np.hstack([near, far]), found.sample, local)
    best = np.fmin.reduce(local, axis=1)

    # Linear noise seen through a curved sensor is linear again in its normal scores.
    scores = normal_scores(scaled.series, signals.summary) * np.sqrt(signals.shares).reshape(-1, 1)
    plain = _best_linear(states, queries, near, dimensions)
    curved = _best_linear(states.with_values(scores), queries, near, dimensions)
    ratio = np.fmin.reduce(best[:, :-1] / np.fmin(plain, curved), axis=1)

    # Widely spaced coordinates tell close frequencies apart; two folds keep the fits honest.
    spacing = np.maximum(signals.length // _WIDE_SPACINGS, 1)
    wide_d = int(_delays_for(_WIDE_COORDINATES, signals))
    wide = States.delays(scaled, spacing, wide_d, direction="ahead")
    linear_far = np.fmin(
        _best_linear(states, queries, far, dimensions, folds=2),
        _best_linear(wide, queries, far, wide_d, folds=2),
    )
    soon, late = np.fmin(best[:, 0], plain[:, 0]), np.fmin(best[:, -1], linear_far[:, 0])
    periodic = _is_periodic(scaled, soon, late, limits.max_error)
    return _Forecasts(local[:, :, 0], ratio, periodic & (far[:, 0] >= _FAR_DELAYS * states.tau))


def _best_linear(
    states: States, queries: Ints, horizons: Ints, dimensions: int, folds: int = 1
) -> Floats:
    errors = np.full((len(queries), dimensions, horizons.shape[1]), np.nan)
    linear_errors(states, queries, horizons, folds, errors)
    return np.asarray(np.fmin.reduce(errors, axis=1))


def _is_periodic(scaled: Signals, soon: Floats, late: Floats, max_error: float) -> Bools:
    """Only a periodic or quasi-periodic series is as easy to forecast far ahead as nearby."""
    # So is the level that follows an early jump, but that hardly varies.
    second_half = scaled.age >= scaled.span[:, None] // 2
    spread = scaled.replaced(np.where(second_half[:, None], scaled.values, np.nan)).spread
    return np.asarray(late < np.minimum(_SAME_ERROR * soon + _NEGLIGIBLE, max_error * spread))


def _library(signals: Signals, tau: Ints) -> Bools:
    """Thin the vectors, so that the neighbours come from several passes of the orbit."""
    share = np.minimum(_LIBRARY_PER_DELAY / tau, _LARGEST_LIBRARY / signals.valid)
    first = signals.present.argmax(axis=1)
    turns = (np.arange(signals.size) - first[:, None]) * GOLDEN
    return np.asarray(turns - np.floor(turns) < share[:, None])
