"""Forecasts, hindcasts and skill of a batch, by the names of their outputs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.status import Status, first_reason
from xr_embed.kernels.prediction import catalogue
from xr_embed.kernels.prediction.backtest import scores
from xr_embed.kernels.prediction.backtest.groups import ENOUGH
from xr_embed.kernels.prediction.backtest.issuing import Batch, Issued, issue
from xr_embed.kernels.prediction.forecaster import Model
from xr_embed.kernels.prediction.models.baselines import (
    AnomalyPersistence,
    Autoregression,
    AutoregressionAboutTrend,
    Baseline,
    Climatology,
    Mean,
)
from xr_embed.kernels.prediction.settings import Report
from xr_embed.kernels.prediction.task import Task, first_change

Results = dict[str, NDArray[Any]]


def forecast(batch: Batch, models: Sequence[Model]) -> Results:
    """The hindcast of a backtest with one init, without that axis."""
    results = hindcast(batch, models)
    timed = ("forecast", "lower", "upper", "coefficient", "weight")
    return results | {name: results[name][:, 0] for name in timed}


def hindcast(batch: Batch, models: Sequence[Model]) -> Results:
    """Forecasts, observations and bounds by (series, init, lead), and each series' model."""
    [issued], _ = issue(batch, models)
    return _describe(batch, issued) | {
        "forecast": issued.forecast,
        "observed": _observed(batch),
        "lower": issued.lower,
        "upper": issued.upper,
        "coefficient": _oldest_first(issued.slopes),
        "weight": issued.weights,
    }


def skill(
    batch: Batch, models: Sequence[Model], baselines: Sequence[Model], report: Report
) -> Results:
    """Scores by (series, forecaster, lead), on the origins where every forecaster has a value.

    The first model is the one described.
    """
    ar = [each.name for each in baselines].index(Autoregression.name)
    helpers = [
        Model(each.name, each(), baselines[ar].seasonal)
        for each in (AnomalyPersistence, AutoregressionAboutTrend)
    ]
    (first, *rest), rivals = issue(batch, models, [*baselines, *helpers])
    results = _describe(batch, first)
    for other in rest:
        is_ok = results["status"] == Status.OK
        results["status"] = np.where(is_ok, _status(batch, other), results["status"])
    forecasts = {each.name: own.forecast for each, own in zip(models, [first, *rest], strict=True)}
    for each, rival in zip(baselines, rivals, strict=False):
        # One that was asked for as a model has the baseline's values, wherever it has any.
        has_none = np.isnan(forecasts.get(each.name, 0.0))
        forecasts[each.name] = np.where(has_none, np.nan, rival.forecast)

    names = list(forecasts)
    naive = [
        each.name
        for each in baselines
        if isinstance(each.forecaster, Baseline) and each.forecaster.ignores_state
    ]
    has_cycle = any(each.name == Climatology.name for each in baselines)
    climate = Climatology.name if has_cycle else Mean.name
    comparison = scores.Comparison(
        forecasts=np.stack(list(forecasts.values()), axis=1),
        observed=_observed(batch),
        lower=first.lower,
        upper=first.upper,
        inits=batch.backtest.inits,
        leads=batch.backtest.leads,
        helpers=np.stack([each.forecast for each in rivals[len(baselines) :]], axis=1),
        baselines=[names.index(each.name) for each in baselines],
        unskilled=[names.index(name) for name in naive],
        climate=names.index(climate),
    )
    results["ar_order"] = np.where(_has_forecast(first), rivals[ar].d, np.nan)
    return results | scores.summary(comparison, report)


def _observed(batch: Batch) -> Floats:
    backtest = batch.backtest
    origins = np.tile(backtest.inits, (len(batch.x), 1))
    return Task(batch.outcomes, origins, backtest.leads, backtest.start, backtest.limit).observed


def _oldest_first(slopes: Floats) -> Floats:
    """Turn round the delays that each forecast has, and join that axis to the variables'."""
    delays = np.arange(slopes.shape[4])
    count = (~np.isnan(slopes)).sum(axis=4, keepdims=True)
    turned = np.take_along_axis(slopes, np.where(delays < count, count - 1 - delays, delays), 4)
    return turned.reshape(*slopes.shape[:3], slopes.shape[3] * slopes.shape[4])


def _has_forecast(issued: Issued) -> Bools:
    return np.asarray(~np.isnan(issued.forecast).all(axis=(1, 2)))


def _describe(batch: Batch, issued: Issued) -> Results:
    choice, codes = issued.choice, np.array(catalogue.codes())
    parameters = {"tau": choice.tau, "d": choice.d, "theta": choice.theta}
    return {
        "status": _status(batch, issued),
        "chosen_model": (choice.model[:, None] == codes).argmax(axis=1),
        **{name: np.where(choice.has(name), each, np.nan) for name, each in parameters.items()},
        "wild_values": batch.is_wild.sum(axis=1),
    }


def _status(batch: Batch, issued: Issued) -> Ints:
    x, backtest = batch.x, batch.backtest
    valid = ~np.isnan(x)
    # A choice fails on the past alone, so a change that comes later does not count.
    has_failed = ~issued.choice.is_made & (valid[:, : backtest.start + 1].sum(axis=1) >= ENOUGH)
    seen = np.where(has_failed, backtest.start, x.shape[1] - 1)
    reasons = {
        Status.NO_DATA: ~valid.any(axis=1),
        Status.PREDICTORS_END_EARLY: _end_early(batch),
        Status.OK: _has_forecast(issued),
        Status.CONSTANT: (valid.sum(axis=1) > 1) & (first_change(x) > seen),
        Status.NO_PARAMETERS: batch.fixed.unset(len(x)),
        Status.MODEL_FAILED: issued.failed,
        Status.WILD_AT_ORIGIN: issued.gap_at_origin & batch.is_wild[:, backtest.inits].any(axis=1),
        Status.GAP_AT_ORIGIN: issued.gap_at_origin,
    }
    return first_reason(reasons, Status.TOO_SHORT)


def _end_early(batch: Batch) -> Bools:
    """Whether a predictor that is in use, or every one, is missing at a series' last sample."""
    x, joint = batch.x, batch.backtest.joint
    if joint is None or joint.has_target:
        return np.zeros(len(x), np.bool_)
    last = x.shape[1] - 1 - np.isnan(x[:, ::-1]).argmin(axis=1)
    missing = np.isnan(batch.any_others[np.arange(len(x)), :, last])
    return np.asarray((batch.live() & missing).any(axis=1) | missing.all(axis=1))
