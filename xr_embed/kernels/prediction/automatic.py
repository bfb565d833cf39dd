"""`model="auto"`: a blend of baselines, smoothers, ridge regressions and state-space models.

No lead's forecast depends on which other leads are asked for. To add a candidate, give it a place
in `_candidates`, or in `selection` if it is to compete with the state-space models.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.prediction import determinism, limits, models, ridge, simple
from xr_embed.kernels.prediction.blend import blend
from xr_embed.kernels.prediction.forecasters import Forecasters
from xr_embed.kernels.prediction.kernel_model import KernelModel, as_choice
from xr_embed.kernels.prediction.plan import (
    AR,
    CLIMATOLOGY,
    LINEAR,
    MEAN,
    PERSISTENCE,
    Choice,
    Model,
)
from xr_embed.kernels.prediction.stages import Stage, Stages
from xr_embed.kernels.prediction.survey import Survey, anchors_of, states_of
from xr_embed.kernels.prediction.task import Task

_MOST_HELD = 1 << 21  # forecasts of each candidate at once


class Automatic:
    def __init__(self, forecasters: Forecasters, model: Model, survey: Survey) -> None:
        self.forecasters, self.model, self.survey = forecasters, model, survey
        self.anchors = anchors_of(forecasters.task.leads)
        self.states = states_of(forecasters)
        stages = forecasters.stages(model.seasonal)
        maps = [
            KernelModel(stages, with_state, forms)
            for with_state, forms in zip(self.states, survey.forms, strict=True)
            if forms
        ]
        self.orbits = [(each.forecasts(), each.fidelity) for each in maps]

    @property
    def choice(self) -> Choice:
        """On the fullest state: the kernel model, that of the first lead, or the autoregression."""
        first = np.searchsorted(self.forecasters.task.leads, self.forecasters.plan.leads[0])
        chosen = self.survey.choices[-1][int(self.anchors[first])]
        chosen = chosen.where(chosen.tau > 0, self.survey.order)
        learnt = as_choice(self.survey.forms[-1], len(chosen.tau))
        return learnt.where(learnt.tau > 0, chosen)

    def forecasts(self, floor: Floats, ceiling: Floats) -> Floats:
        """Each candidate is held within the limits first, and is judged as it would count."""
        whole = self.forecasters.task
        result, size = whole.empty(), max(_MOST_HELD // whole.origins.size, 1)
        priors = np.zeros(0)
        for at in range(0, len(whole.leads), size):
            columns = slice(at, at + size)
            stages = self.forecasters.stages(self.model.seasonal)
            if size < len(whole.leads):
                stages = Stages(replace(whole, leads=whole.leads[columns]), stages.phases)
            candidates = np.array(list(self._candidates(stages, columns)))
            if at == 0:
                priors = np.zeros((len(whole.x), len(candidates)))
            low, high = (np.clip(each, floor, ceiling) for each in limits.plausible(stages.task))
            # Without a latest sample, or with a lead longer than the past, there is no forecast.
            possible = stages.task.leads <= whole.origins[..., None]
            low = np.where(possible & ~np.isnan(whole.at_origins(whole.x)), low, np.nan)
            blended = blend(stages.task, candidates, low, high, priors)
            for orbits, fidelity in self.orbits:
                runs, trust = np.clip(orbits[..., columns], low, high), fidelity[:, columns]
                blended = determinism.favour(stages.task, blended, runs, trust)
            result[..., columns] = blended
        return result

    def _candidates(self, stages: Stages, columns: slice) -> Iterator[Floats]:
        """Forecasts at some of the leads."""
        forecasters, seasonal = self.forecasters, self.model.seasonal
        latest, mean, climate, autoregression = (
            forecasters.baseline(code, seasonal)[..., columns]
            for code in (PERSISTENCE, MEAN, CLIMATOLOGY if seasonal else MEAN, AR)
        )
        decay, level, drift = np.moveaxis(stages.collect(_smoothers), 3, 0)
        # The climate is listed twice, since it is the safest where few errors are known.
        yield from (latest, mean, climate, climate, autoregression, decay, level, drift)
        # Weights go by each one's own errors, and cannot see that two err on opposite sides.
        yield from ((climate + level) / 2, (latest + autoregression) / 2)
        yield stages.collect(partial(_ridge, stages, forecasters.others[:, :0]))[..., 0]
        if forecasters.others.shape[1]:
            fits = stages.collect(partial(_ridge, stages, forecasters.predictors))
            yield from np.moveaxis(fits, 3, 0)
        for state in range(len(self.states)):
            yield self._state_space(stages, state, self.anchors[columns])

    def _state_space(self, stages: Stages, state: int, anchors: Ints) -> Floats:
        choices = {}
        for anchor in np.unique(anchors).tolist():
            choice = self.survey.choices[state][anchor]
            is_baseline = (
                (choice.model == LINEAR) & (choice.tau == 1) & (choice.d == self.survey.order.d)
            )
            choice = choice if state else choice.only(~is_baseline)
            if choice.tau.any():
                choices[anchor] = choice

        def predict(task: Task) -> Floats:
            result, task = task.empty(), self.states[state](task)
            for anchor, choice in choices.items():
                band = replace(task, leads=task.leads[anchors == anchor])
                result[..., anchors == anchor] = models.predict_despite_gaps(band, choice)
            return result

        return stages.apply(predict) if choices else stages.task.empty()


def _smoothers(stage: Stage) -> Floats:
    return simple.smoothers(stage.task, stage.first, stage.last)


def _ridge(stages: Stages, predictors: Floats, stage: Stage) -> Floats:
    task, size = stage.task, stage.task.x.shape[1]
    seasons = stages.waves.seasons(stage.last - stage.first + 1, size)
    predictors = np.ascontiguousarray(predictors[:, :, :size])
    problem = ridge.Problem(
        task.x, predictors, seasons, stage.first, stage.last, task.origins, task.leads
    )
    return ridge.forecasts(problem)
