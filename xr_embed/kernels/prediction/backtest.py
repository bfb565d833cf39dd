"""Forecasts, hindcasts and skill of a batch, by the names of their outputs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.counts import as_reported
from xr_embed.kernels.base.status import Status, first_reason
from xr_embed.kernels.prediction import scores
from xr_embed.kernels.prediction.cohort import Issued, first_change
from xr_embed.kernels.prediction.plan import AR, AUTO, CLIMATOLOGY, MEAN, NONE, Report
from xr_embed.kernels.prediction.starts import ENOUGH, Batch, issue

Results = dict[str, NDArray[Any]]

_UNSKILLED = (MEAN, CLIMATOLOGY)  # the baselines that ignore the state


def forecast(batch: Batch) -> Results:
    """The hindcast of a plan with one init, without that axis."""
    results = hindcast(batch)
    timed = ("forecast", "lower", "upper", "coefficient")
    return results | {name: results[name][:, 0] for name in timed}


def hindcast(batch: Batch) -> Results:
    """Forecasts, observations and bounds by (series, init, lead), and each series' model."""
    issued = issue(batch)
    return _describe(batch, issued) | {
        "forecast": issued.forecasts[:, 0],
        "observed": issued.observed,
        "lower": issued.lower,
        "upper": issued.upper,
        "coefficient": _oldest_first(issued.slopes),
    }


def skill(first: Batch, *rest: Batch, report: Report) -> Results:
    """Scores by (series, forecaster, lead), on the origins where every forecaster has a value.

    Each batch has one model. That of the first is described, and its plan has the baselines.
    """
    issued = issue(first)
    results = _describe(first, issued)
    forecasts = {first.plan.model.name: issued.forecasts[:, 0]}
    for batch in rest:
        other = issue(batch)
        forecasts[batch.plan.model.name] = other.forecasts[:, 0]
        is_ok = results["status"] == Status.OK
        results["status"] = np.where(is_ok, _status(batch, other), results["status"])
    for at, baseline in enumerate(first.plan.baselines, 1):
        forecasts.setdefault(baseline.name, issued.forecasts[:, at])

    plan, names = first.plan, list(forecasts)
    backtest = scores.Backtest(
        forecasts=np.stack(list(forecasts.values()), axis=1),
        observed=issued.observed,
        lower=issued.lower,
        upper=issued.upper,
        inits=plan.inits,
        leads=plan.leads,
        costs=_costs(first, issued, names),
        baselines=[names.index(each.name) for each in plan.baselines],
        unskilled=[names.index(each.name) for each in plan.baselines if each.code in _UNSKILLED],
    )
    results["ar_order"] = np.where(_has_forecast(issued), issued.ar_order, np.nan)
    return results | scores.summary(backtest, report)


def _costs(batch: Batch, issued: Issued, names: list[str]) -> Floats:
    """Each baseline's coefficients, over the samples that it learns from halfway through."""
    plan, valid = batch.plan, ~np.isnan(batch.x)
    ends = [valid[:, : end + 1].sum(axis=1) for end in (plan.start, plan.limit)]
    samples = np.clip(np.mean(ends, axis=0), 1, plan.window)
    costs = np.zeros((len(valid), len(names)))
    for baseline in plan.baselines:
        fitted = {MEAN: 1, CLIMATOLOGY: 1, AR: 1 + issued.ar_order}.get(baseline.code, 0)
        costs[:, names.index(baseline.name)] = fitted / samples
    return costs


def _oldest_first(slopes: Floats) -> Floats:
    """Turn round the delays that each forecast has, and join that axis to the variables'."""
    delays = np.arange(slopes.shape[4])
    count = (~np.isnan(slopes)).sum(axis=4, keepdims=True)
    turned = np.take_along_axis(slopes, np.where(delays < count, count - 1 - delays, delays), 4)
    return turned.reshape(*slopes.shape[:3], slopes.shape[3] * slopes.shape[4])


def _has_forecast(issued: Issued) -> Bools:
    return np.asarray(~np.isnan(issued.forecasts[:, 0]).all(axis=(1, 2)))


def _describe(batch: Batch, issued: Issued) -> Results:
    choice = issued.choice
    chosen = choice.tau > 0
    return {
        "status": _status(batch, issued),
        "chosen_model": np.where(chosen, choice.model, NONE),
        "tau": as_reported(choice.tau),
        "d": np.where(chosen, choice.d, np.nan),
        "theta": np.where(chosen, choice.theta, np.nan),
        "wild_values": batch.is_wild.sum(axis=1),
    }


def _status(batch: Batch, issued: Issued) -> Ints:
    x, plan = batch.x, batch.plan
    valid = ~np.isnan(x)
    # A choice fails on the past alone, so a change that comes later does not count.
    has_failed = (issued.choice.tau == 0) & (valid[:, : plan.start + 1].sum(axis=1) >= ENOUGH)
    seen = np.where(has_failed & (plan.model.code != AUTO), plan.start, x.shape[1] - 1)
    reasons = {
        Status.NO_DATA: ~valid.any(axis=1),
        Status.PREDICTORS_END_EARLY: _end_early(batch),
        Status.OK: _has_forecast(issued),
        Status.CONSTANT: (valid.sum(axis=1) > 1) & (first_change(x) > seen),
        Status.NO_PARAMETERS: batch.fixed.unset(len(x)),
        Status.MODEL_FAILED: issued.failed,
        Status.WILD_AT_ORIGIN: issued.gap_at_origin & batch.is_wild[:, plan.inits].any(axis=1),
        Status.GAP_AT_ORIGIN: issued.gap_at_origin,
    }
    return first_reason(reasons, Status.TOO_SHORT)


def _end_early(batch: Batch) -> Bools:
    """Whether a predictor that is in use, or every one, is missing at a series' last sample."""
    x, joint = batch.x, batch.plan.joint
    if joint is None or joint.has_target:
        return np.zeros(len(x), np.bool_)
    last = x.shape[1] - 1 - np.isnan(x[:, ::-1]).argmin(axis=1)
    missing = np.isnan(batch.others[np.arange(len(x)), :, last])
    return np.asarray((batch.live() & missing).any(axis=1) | missing.all(axis=1))
