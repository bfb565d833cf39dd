"""The simple forecasts that a model must beat."""

from dataclasses import replace
from functools import partial

import numpy as np

from xr_embed.kernels import Floats
from xr_embed.kernels.prediction import limits
from xr_embed.kernels.prediction.errors.distribution import Outlook
from xr_embed.kernels.prediction.fitting import state_space
from xr_embed.kernels.prediction.fitting.levels import library_mean
from xr_embed.kernels.prediction.fitting.line import line, slope_at_start
from xr_embed.kernels.prediction.forecaster import Forecaster
from xr_embed.kernels.prediction.past import Past
from xr_embed.kernels.prediction.settings import Choice, Fixed
from xr_embed.kernels.prediction.stages import Stages
from xr_embed.kernels.prediction.task import Task


class Baseline(Forecaster):
    """Nothing that the user fixes bears on one. A blend and `skill` share its forecasts."""

    is_costly = False
    ignores_cycles = False
    ignores_state = False  # the horizon is measured against those that do

    def is_settled_by(self, fixed: Fixed) -> bool:
        return True

    def forecasts(self, stages: Stages) -> Floats:
        if self.ignores_cycles:
            return stages.task.once(self.name, partial(self.predict, stages.task))
        return stages.task.once(self.name, partial(super().forecasts, stages))


class Persistence(Baseline):
    name, ignores_cycles = "persistence", True

    def predict(self, task: Task) -> Floats:
        return np.repeat(task.at_origins(task.x), len(task.leads), axis=2)


class Climatology(Baseline):
    name, ignores_state, takes_cycles = "climatology", True, True

    def predict(self, task: Task) -> Floats:
        return np.repeat(library_mean(task), len(task.leads), axis=2)


class Mean(Climatology):
    name, ignores_cycles, takes_cycles = "mean", True, False


class Autoregression(Baseline):
    name, takes_cycles = "ar", True

    def is_settled_by(self, fixed: Fixed) -> bool:
        return False

    def fit(self, past: Past) -> None:
        self.choice = Choice.of(self.name, past.autoregression.tau, past.autoregression.d)

    def predict(self, task: Task) -> Floats:
        return state_space.predict_despite_gaps(task, self.past.autoregression)

    def outlook(self, stages: Stages) -> Outlook:
        """A fit to a few showers can run away, and would then be too easy to beat."""
        forecast, floor, ceiling, _ = super().outlook(stages)
        if self.past.backtest.limits is None:
            floor, ceiling = limits.shown(stages.whole.task)
            forecast = forecast.clip(*limits.within_reach(stages.task)).clip(floor, ceiling)
        return Outlook(forecast, floor, ceiling)


class Trend(Climatology):
    name = "trend"

    def predict(self, task: Task) -> Floats:
        # Other runs have no place in the record's time, so a slope of theirs cannot be carried on.
        return super().predict(task) if self.past.backtest.runs else line(task)


class AnomalyPersistence(Persistence):
    """The latest departure from the cycle. With the climatology, it makes up any red noise."""

    name, ignores_cycles = "anomaly_persistence", False


class AutoregressionAboutTrend(Baseline):
    """What the trend and the autoregression know together, which no mean of theirs does."""

    name = "ar_about_trend"

    def fit(self, past: Past) -> None:
        self.choice = state_space.autoregression(self._levelled(past.departures)[0])

    def predict(self, task: Task) -> Floats:
        # Errors from before the first init serve the models alone.
        origins = np.where(task.origins < self.past.backtest.inits[0], -1, task.origins)
        if (origins < 0).all():
            return task.empty()
        level, slope = self._levelled(replace(task, origins=origins))
        rise = slope[..., None] * (origins[..., None] + task.leads)
        return np.asarray(state_space.predict_despite_gaps(level, self.choice) + rise)

    def _levelled(self, task: Task) -> tuple[Task, Floats]:
        slope = slope_at_start(task) * (not self.past.backtest.runs)
        return replace(task, x=task.x - slope * np.arange(task.x.shape[1])), slope
