"""`model="auto"`: a blend of baselines, smoothers, ridge regressions and state-space models.

No lead's forecast depends on which other leads are asked for. To add a candidate, give it a place
in `_candidates`, or in `selection` if it is to compete with the state-space models.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.prediction import limits, models, ridge, selection, simple
from xr_embed.kernels.prediction.blend import blend
from xr_embed.kernels.prediction.forecasters import Forecasters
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
from xr_embed.kernels.prediction.task import Task

_BAND_RATIO = 4  # leads up to 2, 8, 32, ... share a choice, made at lead 1, 4, 16, ...
_MOST_JOINT = 6  # variables; among more, no neighbour is near
_PLAIN_PRIOR, _FITTED_PRIOR = 2.0, 1.0  # with few errors to go by, less fitting is safer
_MOST_HELD = 1 << 21  # forecasts of each candidate at once


class Automatic:
    def __init__(self, forecasters: Forecasters, model: Model) -> None:
        self.forecasters, self.model = forecasters, model
        task = forecasters.task
        self.anchors = _anchors(task.leads)
        past = forecasters.stages(model.seasonal).past
        self.order = forecasters.autoregression(model.seasonal)
        self.states: list[Callable[[Task], Task]] = [lambda task: task]
        if 0 < forecasters.others.shape[1] <= _MOST_JOINT:
            self.states.append(forecasters.with_state)
        self.choices = {
            (anchor, state): selection.challenger(
                replace(with_state(past), leads=np.array([anchor])), forecasters.fixed, self.order.d
            )
            for anchor in np.unique(self.anchors).tolist()
            for state, with_state in enumerate(self.states)
        }

    @property
    def choice(self) -> Choice:
        """The state-space model at the first lead, on the fullest state; or the autoregression."""
        chosen = self.choices[int(self.anchors[0]), len(self.states) - 1]
        return chosen.where(chosen.tau > 0, self.order)

    def forecasts(self, floor: Floats, ceiling: Floats) -> Floats:
        """Each candidate is held within the limits first, and is judged as it would count."""
        whole = self.forecasters.task
        result, size = whole.empty(), max(_MOST_HELD // whole.origins.size, 1)
        for at in range(0, len(whole.leads), size):
            columns = slice(at, at + size)
            stages = self.forecasters.stages(self.model.seasonal)
            if size < len(whole.leads):
                stages = Stages(replace(whole, leads=whole.leads[columns]), stages.phases)
            candidates, priors = [], []
            for forecasts, prior in self._candidates(stages, columns):
                several = np.moveaxis(forecasts, 3, 0) if forecasts.ndim > 3 else [forecasts]
                candidates += list(several)
                priors += [prior] * len(several)
            low, high = (np.clip(each, floor, ceiling) for each in limits.plausible(stages.task))
            # Without a latest sample, or with a lead longer than the past, there is no forecast.
            possible = stages.task.leads <= whole.origins[..., None]
            low = np.where(possible & ~np.isnan(whole.at_origins(whole.x)), low, np.nan)
            result[..., columns] = blend(
                stages.task, np.array(candidates), np.array(priors), low, high
            )
        return result

    def _candidates(self, stages: Stages, columns: slice) -> Iterator[tuple[Floats, float]]:
        """Forecasts at some of the leads, perhaps with a last axis of several, and their prior."""
        baseline, seasonal = self.forecasters.baseline, self.model.seasonal
        yield baseline(PERSISTENCE, seasonal)[..., columns], _PLAIN_PRIOR
        for code in (MEAN, CLIMATOLOGY if seasonal else MEAN, AR):
            yield baseline(code, seasonal)[..., columns], _FITTED_PRIOR
        yield stages.collect(lambda s: simple.smoothers(s.task, s.first, s.last)), _PLAIN_PRIOR
        others = self.forecasters.others
        yield stages.collect(partial(_ridge, stages, others[:, :0])), _PLAIN_PRIOR
        if others.shape[1]:
            yield (
                stages.collect(partial(_ridge, stages, self.forecasters.predictors)),
                _FITTED_PRIOR,
            )
        for state in range(len(self.states)):
            yield self._state_space(stages, state, self.anchors[columns]), _FITTED_PRIOR

    def _state_space(self, stages: Stages, state: int, anchors: Ints) -> Floats:
        choices = {}
        for anchor in np.unique(anchors).tolist():
            choice = self.choices[anchor, state]
            is_baseline = (choice.model == LINEAR) & (choice.tau == 1) & (choice.d == self.order.d)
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


def _anchors(leads: Ints) -> Ints:
    """The lead at which the choice for each lead is made."""
    anchors = _BAND_RATIO ** np.arange(int(leads[-1]).bit_length())
    return anchors[np.searchsorted(2 * anchors, leads)]


def _ridge(stages: Stages, predictors: Floats, stage: Stage) -> Floats:
    task, size = stage.task, stage.task.x.shape[1]
    seasons = stages.waves.seasons(stage.last - stage.first + 1, size)
    predictors = np.ascontiguousarray(predictors[:, :, :size])
    problem = ridge.Problem(
        task.x, predictors, seasons, stage.first, stage.last, task.origins, task.leads
    )
    return ridge.forecasts(problem)
