"""The scores of a backtest, and whether a gain over the baselines is more than luck.

A gain is tested as by Diebold and Mariano (1995), on the differences of squared errors. The
variance of their mean comes from their slowest cosines, which makes the statistic Student's t even
where errors overlap (Lazarus, Lewis, Stock and Watson 2018). A model must pass against every
baseline, so its p-value is the largest of those, and picking the best baseline costs nothing more.

A model that nests a baseline can beat it just by estimating the same thing with less noise. So a
gain counts only beyond the share of the baseline's error that its coefficients cost (Akaike 1970).
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.jit import helper, kernel
from xr_embed.kernels.prediction.settings import Report

SIGNIFICANCE = 0.05  # of the tests behind the horizon

_COSINES_PER_ROOT = 0.4  # times n^(2/3): the rule of Lazarus and others
_FEW_COSINES, _MOST_COSINES = 10, 32  # fewer leave a test no power, and more add little
_OVERLAPS_PER_COSINE = 2.0  # then the cosines see 93% of the variance of overlapping errors
_BLOCKS = 8 * _MOST_COSINES  # sums over so many stretches keep the slow cosines to 1%
_SAME_ERROR, _SAME_VALUE = 1e-9, 1e-12  # relative differences that rounding can make


class Comparison(NamedTuple):
    """Forecasts by (series, forecaster, init, lead), and the rest by (series, init, lead)."""

    forecasts: Floats
    observed: Floats
    lower: Floats  # of the first forecaster
    upper: Floats
    inits: Ints  # slots, shared by the series
    leads: Ints
    costs: Floats  # by (series, forecaster): coefficients per sample of the library
    baselines: Sequence[int]  # positions of the forecasters to beat
    unskilled: Sequence[int]  # of those among them that the horizon is measured against
    climate: int  # of the one that anomalies depart from


class _Measures(NamedTuple):
    """By (series, forecaster, lead), or by (series, lead)."""

    mse: Floats
    mae: Floats
    corr: Floats
    anomaly_corr: Floats
    t: Floats  # with a last axis for the forecaster that it is tested against
    freedom: Floats
    n: Ints


def summary(comparison: Comparison, report: Report) -> dict[str, NDArray[Any]]:
    """The scores by series, any period, any forecaster and lead, under their outputs' names."""
    if report.period_of is None:
        return _summary(comparison, np.array(True), report.compares)
    ahead = 0 if report.at_init else comparison.leads
    slots = comparison.inits[:, None] - comparison.inits[:1] + ahead
    period = np.take(report.period_of, slots, mode="clip")  # later slots have no outcome
    parts = [
        _summary(comparison, period == each, report.compares) for each in range(report.periods)
    ]
    return {name: np.stack([part[name] for part in parts], axis=1) for name in parts[0]}


def _summary(comparison: Comparison, wanted: Bools, compares: bool) -> dict[str, NDArray[Any]]:
    """Score every forecaster on the `wanted` (init, lead) where all of them have a value."""
    forecasts, observed, lower, upper, _, leads, _, baselines, unskilled, _ = comparison
    judged = slice(None) if compares else 0
    scored = np.ascontiguousarray(wanted & ~np.isnan(forecasts.sum(axis=1) + observed))
    found = _measure(comparison, scored)
    freedom = found.freedom[:, None, :]

    def p_value(rivals: Sequence[int]) -> Floats:
        p = np.where(freedom > 0, stdtr(freedom, -found.t[..., rivals].min(axis=-1)), 1.0)
        return np.where(found.n[:, None] > 0, p, np.nan)

    best = found.mse[:, baselines].min(axis=1, keepdims=True)
    score = np.where(found.mse == best, 0.0, 1 - found.mse / np.where(best > 0, best, np.nan))
    lasting = np.logical_and.accumulate(p_value(unskilled) <= SIGNIFICANCE, axis=-1)
    horizon = np.where(
        found.n.sum(axis=1, keepdims=True) > 0, (lasting * leads).max(axis=-1), np.nan
    )
    inside = scored & (lower <= observed) & (observed <= upper)
    return {
        "rmse": np.sqrt(found.mse),
        "mae": found.mae,
        "corr": found.corr,
        "anomaly_corr": found.anomaly_corr,
        "n": np.broadcast_to(found.n[:, None], found.mse.shape),
        "coverage": inside.sum(axis=1) / (scored & ~np.isnan(lower)).sum(axis=1),
        "skill_score": score[:, judged],
        "p_value": p_value(baselines)[:, judged],
        "horizon": horizon[:, judged],
    }


def _measure(comparison: Comparison, scored: Bools) -> _Measures:
    forecasts = np.ascontiguousarray(comparison.forecasts)
    observed = np.ascontiguousarray(comparison.observed)
    inits, leads = np.array(comparison.inits), comparison.leads
    rows, forecasters = forecasts.shape[:2]
    mse, mae, corr, anomaly_corr = np.full((4, rows, forecasters, len(leads)), np.nan)
    t = np.full((*mse.shape, forecasters), np.nan)
    count = np.zeros((rows, len(leads)), np.int64)
    found = _Measures(mse, mae, corr, anomaly_corr, t, np.zeros(count.shape), count)
    _fill(found, forecasts, observed, scored, inits, leads, comparison.costs, comparison.climate)
    return found


@kernel
def _fill(
    found: _Measures,
    forecasts: Floats,
    observed: Floats,
    scored: Bools,
    inits: Ints,
    leads: Ints,
    costs: Floats,
    climate: int,
) -> None:
    forecasters = forecasts.shape[1]
    places = np.empty(len(inits), np.int64)
    outcomes, issued = np.empty(len(inits)), np.empty(len(inits))
    usual, anomalies = np.empty(len(inits)), np.empty(len(inits))
    for row in range(len(forecasts)):
        for column, lead in enumerate(leads):
            count, magnitude = 0, 0.0
            for at in range(len(inits)):
                if scored[row, at, column]:
                    places[count], outcomes[count] = at, observed[row, at, column]
                    usual[count] = forecasts[row, climate, at, column]
                    anomalies[count] = outcomes[count] - usual[count]
                    magnitude += outcomes[count] ** 2
                    count += 1
            if count == 0:
                continue
            freedom = _freedom(count, _overlap(inits, places[:count], lead))
            found.n[row, column], found.freedom[row, column] = count, freedom
            cosines = _cosines(freedom, min(count, _BLOCKS))
            swings = np.zeros((forecasters, freedom))
            for each in range(forecasters):
                for i in range(count):
                    issued[i] = forecasts[row, each, np.uint64(places[i]), column]
                mse, mae, corr = _accuracy(issued[:count], outcomes[:count])
                found.mse[row, each, column], found.mae[row, each, column] = mse, mae
                found.corr[row, each, column] = corr
                _add_swings(swings[each], issued[:count], outcomes[:count], mse, cosines)
                for i in range(count):
                    issued[i] -= usual[i]
                found.anomaly_corr[row, each, column] = _accuracy(
                    issued[:count], anomalies[:count]
                )[2]
            rounding = _SAME_VALUE**2 * magnitude / count
            _compare(
                found.t[row, :, column], found.mse[row, :, column], swings, costs[row], rounding
            )


@helper
def _accuracy(forecast: Floats, observed: Floats) -> tuple[float, float, float]:
    """The mean squared error, the mean absolute error and the correlation."""
    count = len(forecast)
    squares = absolute = sum_f = sum_o = sum_ff = sum_oo = sum_fo = 0.0
    for i in range(count):
        error = forecast[i] - observed[i]
        squares, absolute = squares + error**2, absolute + abs(error)
        # From the first pair, so that a constant's spread is exactly 0.
        f, o = forecast[i] - forecast[0], observed[i] - observed[0]
        sum_f, sum_o = sum_f + f, sum_o + o
        sum_ff, sum_oo, sum_fo = sum_ff + f * f, sum_oo + o * o, sum_fo + f * o
    spread = np.sqrt(count * sum_ff - sum_f**2) * np.sqrt(count * sum_oo - sum_o**2)
    corr = min(max((count * sum_fo - sum_f * sum_o) / spread, -1.0), 1.0) if spread > 0 else np.nan
    return squares / count, absolute / count, corr


@helper
def _overlap(inits: Ints, places: Ints, lead: int) -> float:
    """How many forecasts cover a step that one of them covers: the lead, if none is missing."""
    shared = first = total = 0  # `total` sums the inits from `first` on
    for i, place in enumerate(places):
        init = inits[place]
        while inits[places[first]] + lead <= init:
            total -= inits[places[first]]
            first += 1
        shared += total + (i - first) * (lead - init)
        total += init
    return 1 + 2 * shared / (lead * len(places))


@helper
def _freedom(count: int, overlap: float) -> int:
    """How many cosines are slow enough for the errors to look independent."""
    usual = min(max(_COSINES_PER_ROOT * count ** (2 / 3), _FEW_COSINES), _MOST_COSINES)
    return int(min(usual, count / (_OVERLAPS_PER_COSINE * overlap)))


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


@helper
def _add_swings(
    swings: Floats, forecast: Floats, observed: Floats, mse: float, cosines: Floats
) -> None:
    """The mean of the squared errors times each cosine. It varies by luck as their mean does."""
    count, blocks, first = len(forecast), len(cosines), 0
    for block in range(blocks):
        stop, excess = (block + 1) * count // blocks, 0.0
        for i in range(first, stop):
            excess += (forecast[np.uint64(i)] - observed[np.uint64(i)]) ** 2 - mse
        first, excess = stop, excess / count
        for j in range(len(swings)):
            swings[j] += excess * cosines[block, j]


@helper
def _compare(t: Floats, mse: Floats, swings: Floats, costs: Floats, rounding: float) -> None:
    """Student's t for the gain of each forecaster over each other. A tie is no evidence at all."""
    for each in range(len(mse)):
        for rival in range(len(mse)):
            gain, variance = mse[rival] - mse[each], 0.0
            if abs(gain) <= _SAME_ERROR * mse[rival] + rounding:
                t[each, rival] = -np.inf
                continue
            gain -= mse[rival] * costs[rival] / (1 + costs[rival])
            for j in range(swings.shape[1]):
                variance += ((swings[rival, j] - swings[each, j]) / gain) ** 2
            t[each, rival] = np.sign(gain) * np.sqrt(swings.shape[1] / variance)
