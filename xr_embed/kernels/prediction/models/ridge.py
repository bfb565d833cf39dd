"""Regressions on the recent past of a series, and of its predictors."""

from functools import partial

import numpy as np

from xr_embed.kernels import Floats
from xr_embed.kernels.prediction.fitting import ridge, state_space
from xr_embed.kernels.prediction.fitting.moving_cycle import despite_moves, period_of
from xr_embed.kernels.prediction.forecaster import Forecaster
from xr_embed.kernels.prediction.models.searched import MOST_JOINT
from xr_embed.kernels.prediction.past import Past
from xr_embed.kernels.prediction.task import Task


class Ridge(Forecaster):
    name, is_refitted = "ridge", True

    def predict(self, task: Task) -> Floats:
        return self._fits(task, np.zeros((len(task.x), 0, task.x.shape[1])))[..., 0]

    def _fits(self, task: Task, predictors: Floats) -> Floats:
        seasons = self.past.waves.seasons(task.start - task.first + 1, task.x.shape[1])
        times = task.first, task.start, task.origins, task.leads
        return ridge.forecasts(ridge.Problem(task.x, predictors, seasons, *times))


class MovingRidge(Ridge):
    """On the departures from a cycle that moves on."""

    name = "moving_ridge"

    def predict(self, task: Task) -> Floats:
        period = period_of(task, self.past.waves.cycles)
        return despite_moves(super().predict, task, period) if period else task.empty()


class JointRidge(Ridge):
    name, is_sparse = "joint_ridge", False

    def suits(self, variables: int) -> bool:
        return variables > 0

    def predict(self, task: Task) -> Floats:
        both = task.once(JointRidge, partial(self._fits, task, self.past.predictors(task)))
        return both[..., int(self.is_sparse)]


class JointAutoregression(Forecaster):
    """Least squares on the few delays that AIC picks. It finds a weak predictor soonest."""

    name = "joint_ar"

    def suits(self, variables: int) -> bool:
        return 0 < variables <= MOST_JOINT

    def fit(self, past: Past) -> None:
        self.order = state_space.autoregression(past.with_state(past.departures))

    def predict(self, task: Task) -> Floats:
        return state_space.predict(self.past.with_state(task), self.order)


class SparseRidge(JointRidge):
    """Favours the strongest terms."""

    name, is_sparse = "sparse_ridge", True
