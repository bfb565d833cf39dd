"""The scores of a backtest, and the verdicts on a forecaster that follow from them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.jit import helper, kernel
from xr_embed.kernels.prediction.backtest.significance import Trial, p_values
from xr_embed.kernels.prediction.settings import Report

# A horizon begins with a significant gain, and lasts while the skill score is worth having.
_SIGNIFICANCE, _LEAST_SKILL = 0.05, 0.05


class Comparison(NamedTuple):
    """Forecasts by (series, forecaster, init, lead), and the rest by (series, init, lead)."""

    forecasts: Floats
    observed: Floats
    lower: Floats  # of the first forecaster
    upper: Floats
    losses: Mapping[str, Sequence[Floats]]  # further scores to average, of each forecaster
    inits: Ints  # slots, shared by the series
    leads: Ints
    helpers: Floats  # like `forecasts`: what else the baselines know between them
    baselines: Sequence[int]  # positions of the forecasters to beat
    unskilled: Sequence[int]  # of those among them that the horizon is measured against
    climate: int  # of the one that anomalies depart from


def summary(comparisons: Iterable[Comparison], report: Report) -> dict[str, NDArray[Any]]:
    """The scores by series, any period, any forecaster and lead, under their outputs' names.

    Each comparison has a few of the leads, the shortest first.
    """
    parts = [_by_period(each, report, not number) for number, each in enumerate(comparisons)]
    found = {name: np.concatenate([each[name] for each in parts], axis=-1) for name in parts[0]}
    lasting = np.logical_and.accumulate(found["horizon"] > 0, axis=-1)
    return found | {"horizon": np.fmax.reduce(found["horizon"] * lasting, axis=-1)}


def _by_period(comparison: Comparison, report: Report, is_first: bool) -> dict[str, NDArray[Any]]:
    if report.period_of is None:
        return _summary(comparison, np.array(True), report.compares, is_first)
    ahead = 0 if report.at_init else comparison.leads
    slots = comparison.inits[:, None] - comparison.inits[:1] + ahead
    period = np.take(report.period_of, slots, mode="clip")  # later slots have no outcome
    parts = [
        _summary(comparison, period == each, report.compares, is_first)
        for each in range(report.periods)
    ]
    return {name: np.stack([part[name] for part in parts], axis=1) for name in parts[0]}


def _summary(
    comparison: Comparison, wanted: Bools, compares: bool, is_first: bool
) -> dict[str, NDArray[Any]]:
    """Score every forecaster on the `wanted` (init, lead) where all of them have a value."""
    forecasts = np.ascontiguousarray(comparison.forecasts)
    observed = np.ascontiguousarray(comparison.observed)
    known = ~np.isnan(forecasts.sum(axis=1) + observed)
    scored = np.ascontiguousarray(wanted & known)
    measures = np.full((4, *forecasts.shape[:2], len(comparison.leads)), np.nan)
    _measure(forecasts, observed, scored, comparison.climate, measures)
    mse, mae, corr, anomaly_corr = measures

    judged = mse.shape[1] if compares else 1
    trial = Trial(
        forecasts, comparison.helpers, observed, known, scored, comparison.inits, comparison.leads
    )
    verdicts = {
        "skill_score": _skill_score(mse, comparison.baselines)[:, :judged],
        "p_value": p_values(trial, judged, comparison.baselines),
        "horizon": _useful_leads(trial, mse, judged, comparison.unskilled, is_first),
    }
    lower, upper = comparison.lower, comparison.upper
    inside = scored & (lower <= observed) & (observed <= upper)
    losses = {
        name: np.stack([_mean(one, scored) for one in each], axis=1)
        for name, each in comparison.losses.items()
    }
    return {
        **losses,
        "rmse": np.sqrt(mse),
        "mae": mae,
        "corr": corr,
        "anomaly_corr": anomaly_corr,
        "n": np.broadcast_to(scored.sum(axis=1)[:, None], mse.shape),
        "coverage": inside.sum(axis=1) / (scored & ~np.isnan(lower)).sum(axis=1),
        **{name: each if compares else each[:, 0] for name, each in verdicts.items()},
    }


def _skill_score(mse: Floats, rivals: Sequence[int]) -> Floats:
    best = mse[:, rivals].min(axis=1, keepdims=True)
    return np.where(mse == best, 0.0, 1 - mse / np.where(best > 0, best, np.nan))


def _useful_leads(
    trial: Trial, mse: Floats, judged: int, rivals: Sequence[int], is_first: bool
) -> Floats:
    """0 for the others. Only the first is tested, or the horizon would show the test's power."""
    is_useful = _skill_score(mse, rivals)[:, :judged] >= _LEAST_SKILL
    if is_first:
        is_useful[..., :1] &= p_values(trial.first_lead(), judged, rivals) <= _SIGNIFICANCE
    return np.where(trial.scored.sum(axis=1)[:, None] > 0, is_useful * trial.leads, np.nan)


def _mean(losses: Floats, scored: Bools) -> Floats:
    counted = scored & ~np.isnan(losses)
    # Summed in turn, so that the rounding is the same however many leads there are.
    totals = np.where(counted, losses, 0.0).cumsum(axis=1)[:, -1:].sum(axis=1)
    return np.asarray(totals / counted.sum(axis=1))


@kernel
def _measure(
    forecasts: Floats, observed: Floats, scored: Bools, climate: int, measures: Floats
) -> None:
    """Fill the MSE, the MAE, the correlation and that of anomalies by series, forecaster, lead."""
    rows, forecasters, inits, leads = forecasts.shape
    places = np.empty(inits, np.int64)
    outcomes, issued = np.empty(inits), np.empty(inits)
    usual, anomalies = np.empty(inits), np.empty(inits)
    for row in range(rows):
        for column in range(leads):
            count = 0
            for at in range(inits):
                if scored[row, at, column]:
                    places[count], outcomes[count] = at, observed[row, at, column]
                    usual[count] = forecasts[row, climate, at, column]
                    anomalies[count] = outcomes[count] - usual[count]
                    count += 1
            for each in range(forecasters if count else 0):
                found = measures[:, row, each, column]
                for i in range(count):
                    issued[i] = forecasts[row, each, np.uint64(places[i]), column]
                found[0], found[1], found[2] = _accuracy(issued[:count], outcomes[:count])
                for i in range(count):
                    issued[i] -= usual[i]
                found[3] = _accuracy(issued[:count], anomalies[:count])[2]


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
