"""The one causal pipeline behind forecasts, hindcasts and skill: choose, predict, bound, score."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.counts import as_counts, as_reported
from xr_embed.kernels.base.lattice import find_lattice
from xr_embed.kernels.base.status import Status, first_reason
from xr_embed.kernels.prediction import intervals, models, regressors, selection
from xr_embed.kernels.prediction.models import Task
from xr_embed.kernels.prediction.plan import NONE, REGRESSOR, Choice, Plan

Results = dict[str, NDArray[Any]]

_CALIBRATED_SHARE = 2 / 3  # of the samples before the start; the rest is the first library


def hindcast(x: Floats, plan: Plan, tau: Floats | None, d: Floats | None) -> Results:
    """Forecasts, observations and bounds by (series, init, lead), and each series' model."""
    if plan.model == REGRESSOR:  # which may rely on the units
        return _hindcast(x, plan, tau, d)
    lattice = find_lattice(np.sort(x[:, : plan.start + 1], axis=1))
    results = _hindcast(lattice.levels(x), plan, tau, d)
    results["observed"] = Task(x, _inits(x, plan), plan.leads, plan.limit).observed
    return results | {
        name: lattice.values(results[name]) for name in ("forecast", "lower", "upper")
    }


def _hindcast(x: Floats, plan: Plan, tau: Floats | None, d: Floats | None) -> Results:
    delay, size = (p if p is None else as_counts(p) for p in (tau, d))
    choice = selection.choose(x[:, : plan.start + 1].copy(), plan, delay, size)

    # Origins before the start supply the errors that the first intervals need.
    count = min(intervals.calibration_size(plan.level), plan.start)
    earlier = intervals.spread_origins(~np.isnan(x[:, : plan.start]), _CALIBRATED_SHARE, count)
    task = Task(x, np.hstack([earlier, _inits(x, plan)]), plan.leads, plan.limit)
    forecast, failed = _predict(task, choice, plan)
    changed = np.abs(x - task.first_values[:, :1]) > 0
    first_change = np.where(changed.any(axis=1), changed.argmax(axis=1), x.shape[1])
    forecast[task.origins < first_change[:, None]] = np.nan  # constant so far
    width = intervals.half_widths(forecast - task.observed, task.origins, plan.leads, plan.level)

    forecast, width = forecast[:, count:], width[:, count:]
    unset = np.zeros(len(x), np.bool_)
    for given in (tau, d):
        if given is not None:
            unset |= np.isnan(given)
    chosen = choice.tau > 0
    return {
        "forecast": forecast,
        "observed": task.observed[:, count:],
        "lower": forecast - width,
        "upper": forecast + width,
        "status": _status(task, plan, choice, forecast, first_change, unset, failed),
        "chosen_model": np.where(chosen, choice.model, NONE),
        "tau": as_reported(choice.tau),
        "d": np.where(chosen, choice.d, np.nan),
        "theta": np.where(chosen, choice.theta, np.nan),
    }


def forecast(x: Floats, plan: Plan, tau: Floats | None, d: Floats | None) -> Results:
    """The hindcast of a plan with one init, without that axis."""
    results = hindcast(x, plan, tau, d)
    return results | {name: results[name][:, 0] for name in ("forecast", "lower", "upper")}


def skill(x: Floats, plan: Plan, tau: Floats | None, d: Floats | None) -> Results:
    """Scores by (series, forecaster, lead), on the origins where every forecaster has a value."""
    results = hindcast(x, plan, tau, d)
    task = Task(x, _inits(x, plan), plan.leads, plan.limit)
    order = models.autoregressive_order(task, plan.start)
    forecasts = [
        np.ascontiguousarray(results["forecast"]),
        task.at_origins(x),
        models.mean(task),
        models.linear(task, (results["status"] == 0).astype(np.int64), order),
    ]
    observed = np.ascontiguousarray(results["observed"])
    scored = ~np.isnan(sum(forecasts, observed))
    rmse, mae, corr = np.stack([intervals.scores(f, observed, scored) for f in forecasts], axis=2)
    inside = scored & (results["lower"] <= observed) & (observed <= results["upper"])
    return results | {
        "rmse": rmse,
        "mae": mae,
        "corr": corr,
        "n": scored.sum(axis=1)[:, None],
        "coverage": inside.sum(axis=1) / (scored & ~np.isnan(results["lower"])).sum(axis=1),
        "ar_order": np.where(results["status"] == 0, order, np.nan),
    }


def _inits(x: Floats, plan: Plan) -> Ints:
    return np.tile(plan.inits, (len(x), 1))


def _predict(task: Task, choice: Choice, plan: Plan) -> tuple[Floats, Bools]:
    if plan.model == REGRESSOR:
        return regressors.forecasts(task, choice.tau, choice.d, plan)
    return models.predict(task, choice, plan.k), np.zeros(len(task.x), bool)


def _status(
    task: Task,
    plan: Plan,
    choice: Choice,
    forecast: Floats,
    first_change: Ints,
    unset: Bools,
    failed: Bools,
) -> Ints:
    x = task.x
    chosen, valid = choice.tau > 0, ~np.isnan(x)
    complete = models.delay_states(task.signals, choice.tau, choice.d).complete()
    seen = np.where(chosen, x.shape[1] - 1, plan.start)  # a choice fails on the past alone
    repeated = (valid & (np.arange(x.shape[1]) <= seen[:, None])).sum(axis=1) > 1
    reasons = {
        Status.OK: ~np.isnan(forecast).all(axis=(1, 2)),
        Status.NO_DATA: ~valid.any(axis=1),
        Status.CONSTANT: repeated & (first_change > seen),
        Status.NO_PARAMETERS: unset,
        Status.MODEL_FAILED: failed,
        Status.GAP_AT_ORIGIN: complete.any(axis=1) & ~complete[:, plan.inits].any(axis=1),
    }
    return first_reason(reasons, Status.TOO_SHORT)
