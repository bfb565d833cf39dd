"""The simple forecasts that a model must beat."""

from functools import partial

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.prediction.fitting import state_space
from xr_embed.kernels.prediction.fitting.levels import levels
from xr_embed.kernels.prediction.fitting.line import line
from xr_embed.kernels.prediction.forecaster import Forecaster
from xr_embed.kernels.prediction.past import Past
from xr_embed.kernels.prediction.settings import Choice, Fixed
from xr_embed.kernels.prediction.stages import Stages
from xr_embed.kernels.prediction.task import Task


class Baseline(Forecaster):
    """Nothing that the user fixes bears on one. A blend and `skill` share its forecasts."""

    ignores_cycles = False
    ignores_state = False  # the horizon is measured against those that do

    def is_settled_by(self, fixed: Fixed) -> bool:
        return True

    def forecasts(self, stages: Stages) -> Floats:
        if self.ignores_cycles:
            return stages.task.once(self.name, partial(self.predict, stages.task))
        return stages.task.once(self.name, partial(super().forecasts, stages))

    def coefficients(self) -> Ints | int:
        """How many it has fitted to each series."""
        return 1


class Persistence(Baseline):
    name, ignores_cycles = "persistence", True

    def predict(self, task: Task) -> Floats:
        return np.repeat(task.at_origins(task.x), len(task.leads), axis=2)

    def coefficients(self) -> int:
        return 0


class Climatology(Baseline):
    name, ignores_state, takes_cycles = "climatology", True, True

    def predict(self, task: Task) -> Floats:
        return np.repeat(levels(task).mean, len(task.leads), axis=2)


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

    def coefficients(self) -> Ints:
        return 1 + self.choice.d


class Trend(Climatology):
    name = "trend"

    def predict(self, task: Task) -> Floats:
        # Other runs have no place in the record's time, so a slope of theirs cannot be carried on.
        return super().predict(task) if self.past.backtest.runs else line(task)

    def coefficients(self) -> int:
        return 2
