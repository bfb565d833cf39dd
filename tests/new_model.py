"""The example of a new model in docs/architecture.md."""

import numpy as np

from xr_embed.kernels import Floats
from xr_embed.kernels.prediction.forecaster import Forecaster
from xr_embed.kernels.prediction.past import Past
from xr_embed.kernels.prediction.task import Task


class Damped(Forecaster):
    """The latest sample, fading to the median of the past."""

    name = "damped"

    def fit(self, past: Past) -> None:
        self.median = np.nanmedian(past.departures.x, axis=1)[:, None, None]

    def predict(self, task: Task) -> Floats:
        latest = task.at_origins(task.x)
        return np.asarray(self.median + (latest - self.median) * 0.8**task.leads)
