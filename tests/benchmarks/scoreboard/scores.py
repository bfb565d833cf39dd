"""The scores of one forecaster on one task."""

import time

import numpy as np

from tests.benchmarks.chaos import valid_time
from tests.benchmarks.scoreboard.tasks import LEVEL


def assess(task, forecaster):
    """`forecaster` takes a trial, and returns forecasts and both bounds, like its outcomes."""
    began = time.process_time()
    answers = [forecaster(trial) for trial in task.trials]
    seconds = time.process_time() - began
    found = [by_series(trial, *answer) for trial, answer in zip(task.trials, answers, strict=True)]
    means = {name: np.concatenate([each[name] for each in found]).mean() for name in found[0]}
    return {name: float(value) for name, value in means.items()} | {"cpu": seconds}


def by_series(trial, forecast, lower, upper):
    """Saying nothing must not pay: see `_stand_in`, and a missing interval has no width."""
    outcomes = trial.outcomes
    has_forecast = np.isfinite(forecast)
    is_whole = has_forecast & np.isfinite(lower) & np.isfinite(upper)
    point = np.where(has_forecast, forecast, _stand_in(trial))
    lower, upper = np.where(is_whole, lower, point), np.where(is_whole, upper, point)
    beyond = np.maximum(lower - outcomes, 0) + np.maximum(outcomes - upper, 0)

    def mean(values):
        return np.mean(values, axis=1, where=np.isfinite(outcomes))

    scores = {
        "rmse": np.sqrt(mean((point - outcomes) ** 2)) / trial.scale,
        "interval": mean(upper - lower + 2 / (1 - LEVEL) * beyond) / trial.scale,
        "coverage": mean(is_whole & (beyond == 0)),
        "missing": mean(~is_whole),
    }
    if trial.orbit is not None:
        scores["valid"] = np.array(list(map(valid_time, forecast, trial.orbit)))
    return scores


def _stand_in(trial):
    """Of the past's latest value and its mean, the one that is further from each outcome."""
    latest = np.array([row[np.isfinite(row)][-1:] for row in trial.past])
    mean = np.nanmean(trial.past, axis=1, keepdims=True)
    return np.where(abs(latest - trial.outcomes) > abs(mean - trial.outcomes), latest, mean)
