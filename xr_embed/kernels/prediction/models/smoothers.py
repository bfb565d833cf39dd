"""Forecasts that fit next to nothing, and so hold up on short and trending records."""

import numpy as np

from xr_embed.kernels import Floats
from xr_embed.kernels.prediction.fitting.levels import levels, memory
from xr_embed.kernels.prediction.forecaster import Forecaster
from xr_embed.kernels.prediction.past import Past
from xr_embed.kernels.prediction.stages import Stages
from xr_embed.kernels.prediction.task import Task


class Decay(Forecaster):
    """From the latest sample back to the mean, as red noise goes."""

    name, is_refitted = "decay", True

    def predict(self, task: Task) -> Floats:
        mean = levels(task).mean
        remaining = memory(task.x, task.first, task.start)[:, None, None] ** task.leads
        return np.asarray(mean + remaining * (task.at_origins(task.x) - mean))


class Level(Forecaster):
    """A slowly smoothed level."""

    name, is_refitted = "level", True

    def predict(self, task: Task) -> Floats:
        return np.repeat(levels(task).slow, len(task.leads), axis=2)


class Drift(Forecaster):
    """A quickly smoothed level, with the drift that has carried it from the mean."""

    name, is_refitted = "drift", True

    def predict(self, task: Task) -> Floats:
        found = levels(task)
        return np.asarray(found.quick + found.drift * (found.delay + task.leads))


class Halfway(Forecaster):
    """The mean of two. Weights go by each one's own errors, and cannot see that those cancel."""

    def __init__(self, one: Forecaster, other: Forecaster) -> None:
        self.name, self.pair = f"{one.name}_and_{other.name}", [one, other]

    def fit(self, past: Past) -> None:
        self.pair = [each.fitted(past) for each in self.pair]

    def forecasts(self, stages: Stages) -> Floats:
        one, other = (each.forecasts(stages) for each in self.pair)
        return (one + other) / 2
