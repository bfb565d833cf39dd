"""Forecasts that fit next to nothing, and so hold up on short and trending records."""

from dataclasses import replace
from functools import partial

import numpy as np

from xr_embed.kernels import Floats
from xr_embed.kernels.prediction import limits
from xr_embed.kernels.prediction.fitting import filters
from xr_embed.kernels.prediction.fitting.levels import library_mean, memory
from xr_embed.kernels.prediction.fitting.moving_cycle import despite_moves, period_of
from xr_embed.kernels.prediction.forecaster import Forecaster
from xr_embed.kernels.prediction.past import Past
from xr_embed.kernels.prediction.stages import Stages
from xr_embed.kernels.prediction.task import Task


class Decay(Forecaster):
    """From the latest sample back to the mean, as red noise goes."""

    name, is_refitted = "decay", True

    def predict(self, task: Task) -> Floats:
        mean = library_mean(task)
        remaining = memory(task.x, task.first, task.start)[:, None, None] ** task.leads
        return np.asarray(mean + remaining * (task.at_origins(task.x) - mean))


class Smoothing(Forecaster):
    """A level, a slope and a cycle that all move on, as in exponential smoothing."""

    is_refitted = True

    def __init__(self, name: str, slope: filters.Slope) -> None:
        self.name, self.slope = name, slope

    def predict(self, task: Task) -> Floats:
        period = period_of(task, self.past.waves.cycles)
        return despite_moves(self._filtered, task, period) if period else self._filtered(task)

    def _filtered(self, task: Task) -> Floats:
        return np.asarray(task.once(Smoothing, partial(filters.forecasts, task))[self.slope])


class Logarithmic(Forecaster):
    """Another model, for a series whose growth, cycle and noise are in proportion to its level."""

    def __init__(self, inner: Forecaster) -> None:
        self.inner, self.name = inner, f"log_{inner.name}"

    def fit(self, past: Past) -> None:
        self.inner = self.inner.fitted(past)

    def forecasts(self, stages: Stages) -> Floats:
        whole, task = stages.whole.task, stages.task
        is_offered = limits.is_proportional(whole, may_be_zero=False)
        if not is_offered.any():
            return task.empty()

        def logarithms() -> Stages:
            x = np.log(np.where(whole.x > 0, whole.x, np.nan))
            return Stages(replace(whole, x=x), stages.waves)

        own = task.once(
            (Logarithmic, Task), partial(whole.once(Logarithmic, logarithms).at, task.leads)
        )
        with np.errstate(over="ignore"):
            return np.where(is_offered, np.exp(self.inner.forecasts(own)), np.nan)
