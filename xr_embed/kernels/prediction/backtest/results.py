"""Forecasts, hindcasts and skill of a batch, by the names of their outputs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.status import Status, first_reason
from xr_embed.kernels.prediction import catalogue
from xr_embed.kernels.prediction.backtest import categories, scores
from xr_embed.kernels.prediction.backtest.batch import Batch
from xr_embed.kernels.prediction.backtest.groups import ENOUGH
from xr_embed.kernels.prediction.backtest.issuing import Account, Issuing, Part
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
from xr_embed.kernels.prediction.task import first_change

Results = dict[str, NDArray[Any]]


def forecast(batch: Batch, models: Sequence[Model]) -> Results:
    """The hindcast of a backtest with one init, without that axis."""
    results = hindcast(batch, models)
    return {name: each[:, 0] if each.ndim > 1 else each for name, each in results.items()}


def hindcast(batch: Batch, models: Sequence[Model]) -> Results:
    """Forecasts, observations and distributions by (series, init, lead), and each series' model."""
    issuing, results, done = Issuing(batch, models), {}, 0
    count = len(batch.backtest.leads)
    for part in issuing.parts():
        [issued], columns = part.issued, slice(done, done := done + len(part.leads))
        found = {
            "forecast": issued.forecast,
            "observed": part.observed,
            "lower": issued.quantiles[..., 0],
            "upper": issued.quantiles[..., 1],
            "quantiles": issued.quantiles[..., 2:],
            "members": issued.members,
            "probability": categories.probabilities(issued.below),
            "edges": part.edges,
            "coefficient": _oldest_first(issued.slopes),
            "weight": issued.weights,
        }
        for name, each in found.items():
            if len(part.leads) == count:
                results[name] = each
            else:
                if name not in results:
                    results[name] = np.empty((*each.shape[:2], count, *each.shape[3:]))
                results[name][:, :, columns] = each
    return results | _describe(batch, issuing.account(0))


def skill(
    batch: Batch, models: Sequence[Model], baselines: Sequence[Model], report: Report
) -> Results:
    """Scores by (series, forecaster, lead), on the origins where every forecaster has a value.

    The first model is the one described.
    """
    listed = [*models, *baselines]
    # One that was asked for as a model has the baseline's values, wherever it has any.
    numbers = {each.name: number for number, each in enumerate(listed)}
    names, ar = list(numbers), numbers[Autoregression.name]
    helpers = [
        Model(each.name, each(), listed[ar].seasonal)
        for each in (AnomalyPersistence, AutoregressionAboutTrend)
    ]
    issuing = Issuing(batch, models, baselines, helpers)
    naive = [
        each.name
        for each in baselines
        if isinstance(each.forecaster, Baseline) and each.forecaster.ignores_state
    ]
    has_cycle = any(each.name == Climatology.name for each in baselines)
    climate = Climatology.name if has_cycle else Mean.name
    has_changed = batch.backtest.inits >= first_change(batch.x)[:, None]

    def comparison(part: Part) -> scores.Comparison:
        compared = [part.issued[number] for number in numbers.values()]
        together = sum(each.forecast for each in part.issued[: len(listed)])
        losses = {"crps": [each.crps[..., 0] for each in compared]}
        if batch.backtest.categories:
            losses["rps"] = [
                categories.ranked_probability_score(each.below, part.edges, part.observed)
                for each in compared
            ]
        return scores.Comparison(
            forecasts=np.stack([each.forecast for each in compared], axis=1),
            observed=np.where(has_changed[..., None] & ~np.isnan(together), part.observed, np.nan),
            lower=part.issued[0].quantiles[..., 0],
            upper=part.issued[0].quantiles[..., 1],
            losses=losses,
            inits=batch.backtest.inits,
            leads=part.leads,
            helpers=np.stack([each.forecast for each in part.issued[len(listed) :]], axis=1),
            baselines=[names.index(each.name) for each in baselines],
            unskilled=[names.index(name) for name in naive],
            climate=names.index(climate),
        )

    results = scores.summary(map(comparison, issuing.parts()), report)
    first, *rest = map(issuing.account, range(len(models)))
    results |= _describe(batch, first)
    for other in rest:
        is_ok = results["status"] == Status.OK
        results["status"] = np.where(is_ok, _status(batch, other), results["status"])
    order = issuing.account(ar).choice.d
    return results | {"ar_order": np.where(first.has_forecast & (order > 0), order, np.nan)}


def _oldest_first(slopes: Floats) -> Floats:
    """Turn round the delays that each forecast has, and join that axis to the variables'."""
    delays = np.arange(slopes.shape[4])
    count = (~np.isnan(slopes)).sum(axis=4, keepdims=True)
    turned = np.take_along_axis(slopes, np.where(delays < count, count - 1 - delays, delays), 4)
    return turned.reshape(*slopes.shape[:3], slopes.shape[3] * slopes.shape[4])


def _describe(batch: Batch, account: Account) -> Results:
    choice, codes = account.choice, np.array(catalogue.codes())
    parameters = {"tau": choice.tau, "d": choice.d, "theta": choice.theta}
    return {
        "status": _status(batch, account),
        "chosen_model": (choice.model[:, None] == codes).argmax(axis=1),
        **{name: np.where(choice.has(name), each, np.nan) for name, each in parameters.items()},
        "wild_values": batch.is_wild.sum(axis=1),
    }


def _status(batch: Batch, account: Account) -> Ints:
    x, backtest = batch.x, batch.backtest
    valid = ~np.isnan(x)
    # A choice fails on the past alone, so a change that comes later does not count.
    has_failed = ~account.choice.is_made & (valid[:, : backtest.start + 1].sum(axis=1) >= ENOUGH)
    seen = np.where(has_failed, backtest.start, x.shape[1] - 1)
    reasons = {
        Status.NO_DATA: ~valid.any(axis=1),
        Status.PREDICTORS_END_EARLY: _end_early(batch),
        Status.OK: account.has_forecast,
        Status.CONSTANT: (valid.sum(axis=1) > 1) & (first_change(x) > seen),
        Status.NO_PARAMETERS: batch.fixed.unset(len(x)),
        Status.MODEL_FAILED: account.failed,
        Status.WILD_AT_ORIGIN: account.gap_at_origin & batch.is_wild[:, backtest.inits].any(axis=1),
        Status.GAP_AT_ORIGIN: account.gap_at_origin,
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
