"""`model="auto"`: a blend of baselines, smoothers, ridge regressions and state-space models.

No lead's forecast depends on which other leads are asked for. To add a candidate, give it a place
in `_candidates`, or in `selection` if it is to compete with the state-space models.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.prediction import determinism, limits, models, ridge, selection, simple
from xr_embed.kernels.prediction.blend import blend
from xr_embed.kernels.prediction.forecasters import Forecasters
from xr_embed.kernels.prediction.kernel_model import KernelModel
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
_MOST_HELD = 1 << 21  # forecasts of each candidate at once


class Automatic:
    def __init__(self, forecasters: Forecasters, model: Model) -> None:
        self.forecasters, self.model = forecasters, model
        task = forecasters.task
        ladder = _ladder(task.leads[-1])
        self.anchors = ladder[np.searchsorted(2 * ladder, task.leads)]  # by lead
        past = forecasters.stages(model.seasonal).past
        self.order = forecasters.autoregression(model.seasonal)
        self.states: list[Callable[[Task], Task]] = [lambda task: task]
        if 0 < forecasters.others.shape[1] <= _MOST_JOINT:
            self.states.append(forecasters.with_state)
        self.choices = [self._choose(with_state(past)) for with_state in self.states]
        self.orbits = list(self._orbits())

    def _orbits(self) -> Iterator[Floats]:
        """The kernel model's forecasts on each state, if any series shows promise there."""
        stages = self.forecasters.stages(self.model.seasonal)
        for with_state, choices in zip(self.states, self.choices, strict=True):
            rows = determinism.promising(with_state(stages.past), _is_nonlinear(choices[1]))
            if rows.any():
                yield KernelModel(stages, with_state, self.forecasters.fixed, rows).forecasts()

    def _choose(self, past: Task) -> dict[int, Choice]:
        """By anchor. A model that has won one band of leads also gets a try at the next."""
        choices, before = {}, Choice.none(len(past.x))
        for anchor in _ladder(past.leads[-1]).tolist():
            is_nonlinear = _is_nonlinear(before)
            found = selection.challenger(
                replace(past, leads=np.array([anchor])),
                self.forecasters.fixed,
                self.order.d,
                is_nonlinear,
            )
            has_faded = is_nonlinear & ~_is_nonlinear(found)
            choices[anchor], before = before.where(has_faded, found), found
        return choices

    @property
    def choice(self) -> Choice:
        """The state-space model at the first lead, on the fullest state; or the autoregression."""
        first = np.searchsorted(self.forecasters.task.leads, self.forecasters.plan.leads[0])
        chosen = self.choices[-1][int(self.anchors[first])]
        return chosen.where(chosen.tau > 0, self.order)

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
            linear = self.forecasters.baseline(AR, self.model.seasonal)[..., columns]
            runs = [
                determinism.credible(stages.task, each[..., columns], linear)
                for each in self.orbits
            ]
            candidates = np.array([*self._candidates(stages, columns), *runs])
            priors = priors if at else np.zeros((len(whole.x), len(candidates)))
            low, high = (np.clip(each, floor, ceiling) for each in limits.plausible(stages.task))
            # Without a latest sample, or with a lead longer than the past, there is no forecast.
            possible = stages.task.leads <= whole.origins[..., None]
            low = np.where(possible & ~np.isnan(whole.at_origins(whole.x)), low, np.nan)
            blended = blend(stages.task, candidates, low, high, priors)
            for run in runs:
                blended = determinism.favour(stages.task, blended, np.clip(run, low, high))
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
            choice = self.choices[state][anchor]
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


def _is_nonlinear(choice: Choice) -> Bools:
    return np.asarray((choice.tau > 0) & (choice.model != LINEAR))


def _ladder(lead: int) -> Ints:
    """The anchors: the leads at which choices are made, up to the one that serves `lead`."""
    anchors = [1]
    while 2 * anchors[-1] < lead:
        anchors.append(_BAND_RATIO * anchors[-1])
    return np.array(anchors)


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
