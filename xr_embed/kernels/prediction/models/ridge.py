"""Ridge regressions on the recent past of a series, and of its predictors."""

from functools import partial

import numpy as np

from xr_embed.kernels import Floats
from xr_embed.kernels.prediction.fitting import ridge
from xr_embed.kernels.prediction.forecaster import Forecaster
from xr_embed.kernels.prediction.task import Task


class Ridge(Forecaster):
    name, is_refitted = "ridge", True

    def predict(self, task: Task) -> Floats:
        return self._fits(task, np.zeros((len(task.x), 0, task.x.shape[1])))[..., 0]

    def _fits(self, task: Task, predictors: Floats) -> Floats:
        seasons = self.past.waves.seasons(task.start - task.first + 1, task.x.shape[1])
        times = task.first, task.start, task.origins, task.leads
        return ridge.forecasts(ridge.Problem(task.x, predictors, seasons, *times))


class JointRidge(Ridge):
    name, is_sparse = "joint_ridge", False

    def suits(self, variables: int) -> bool:
        return variables > 0

    def predict(self, task: Task) -> Floats:
        both = task.once(JointRidge, partial(self._fits, task, self.past.predictors(task)))
        return both[..., int(self.is_sparse)]


class SparseRidge(JointRidge):
    """Favours the strongest terms."""

    name, is_sparse = "sparse_ridge", True
