"""The baselines and the named models, for series that begin and start together."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from xr_embed.kernels import Floats
from xr_embed.kernels.base.series import summarise
from xr_embed.kernels.prediction import kernel_model, models, regressors, selection, simple
from xr_embed.kernels.prediction.kernel_model import KernelModel
from xr_embed.kernels.prediction.plan import (
    AR,
    AUTO,
    CLIMATOLOGY,
    KERNEL,
    MEAN,
    PERSISTENCE,
    Choice,
    Fixed,
    Model,
    Plan,
)
from xr_embed.kernels.prediction.stages import Stages, fit_times
from xr_embed.kernels.prediction.task import Task


class Forecasters:
    """`others` are the further variables of the state, by series, variable and time."""

    def __init__(self, task: Task, others: Floats, plan: Plan, fixed: Fixed) -> None:
        self.task, self.others, self.plan, self.fixed = task, others, plan, fixed
        self.failed = np.zeros(len(task.x), np.bool_)  # where a regressor has raised an error
        self._stages: dict[bool, Stages] = {}
        self._orders: dict[bool, Choice] = {}
        self._baselines: dict[tuple[int, bool], Floats] = {}

    def stages(self, seasonal: bool) -> Stages:
        if seasonal not in self._stages:
            self._stages[seasonal] = Stages(self.task, self.plan.phases if seasonal else ())
        return self._stages[seasonal]

    def autoregression(self, seasonal: bool) -> Choice:
        if seasonal not in self._orders:
            self._orders[seasonal] = models.autoregression(self.stages(seasonal).past)
        return self._orders[seasonal]

    def baseline(self, code: int, seasonal: bool) -> Floats:
        """Only the autoregression is told whether to be `seasonal`."""
        key = code, seasonal and code == AR
        if key not in self._baselines:
            self._baselines[key] = self._baseline(*key)
        return self._baselines[key]

    def _baseline(self, code: int, seasonal: bool) -> Floats:
        if code == PERSISTENCE:
            return simple.persistence(self.task)
        if code == MEAN:
            return simple.mean(self.task)
        if code == CLIMATOLOGY:
            return self.stages(True).apply(simple.mean)
        order = self.autoregression(seasonal)
        return self.stages(seasonal).apply(partial(models.predict_despite_gaps, choice=order))

    def _built_in(self, task: Task, choice: Choice) -> Floats:
        """A `d` that was given to a named model holds at every origin. Others yield to gaps."""
        is_strict = self.fixed.d is not None and self.plan.model.code != AUTO
        return (models.predict if is_strict else models.predict_despite_gaps)(task, choice)

    @cached_property
    def kernel(self) -> KernelModel:
        stages, every = self.stages(self.plan.model.seasonal), np.ones(len(self.task.x), np.bool_)
        forms = kernel_model.forms(self.with_state(stages.past), self.fixed, every, is_needed=True)
        is_strict = self.fixed.d is not None
        return KernelModel(stages, self.with_state, forms, needs_whole_state=is_strict)

    def choose(self, model: Model) -> Choice:
        if model.code == KERNEL:
            return self.kernel.choice
        return selection.choose(
            self.with_state(self.stages(model.seasonal).past), model, self.fixed
        )

    def named(self, model: Model, choice: Choice) -> Floats:
        if model.code == KERNEL:
            return self.kernel.forecasts()
        predict: Callable[[Task, Choice], Floats] = self._built_in
        if model.regressor is not None:
            times = fit_times(self.task, self.plan.refit)
            predict = partial(
                regressors.forecasts, regressor=model.regressor, fit_times=times, failed=self.failed
            )
        return self.stages(model.seasonal).apply(
            lambda task: predict(self.with_state(task), choice)
        )

    def slopes(self, model: Model, choice: Choice) -> Floats:
        """Add axes for the derivatives by each variable and delay, the newest first."""
        if model.code == KERNEL:
            by_coordinate = self.kernel.slopes()
        else:
            by_coordinate = self.stages(model.seasonal).apply(
                lambda task: models.slopes(self.with_state(task), choice), cycle_back=False
            )
        slopes = by_coordinate.reshape(*by_coordinate.shape[:3], -1, self.scales.shape[1])
        return np.asarray(np.swapaxes(slopes / self.scales[:, None, None, None], 3, 4))

    def with_state(self, task: Task) -> Task:
        """Join the further variables to a task of the series, or to one that `Stages` has cut."""
        if not self.others.shape[1]:
            return task
        assert self.plan.joint
        stop = task.x.shape[1] if task.origins.size else self.task.start + 1
        variables = [self.others[:, :, stop - task.x.shape[1] : stop]]
        if not self.plan.joint.has_target:
            variables.insert(0, task.x[:, None])
        joint = np.concatenate(variables, axis=1)
        if self.plan.joint.standardise:
            joint = (joint - self._moments[0][..., None]) / self.scales[..., None]
        return replace(task, joint=joint)

    @cached_property
    def predictors(self) -> Floats:
        """The further variables, standardised."""
        means, spreads = (each[:, -self.others.shape[1] :, None] for each in self._moments)
        return (self.others - means) / spreads

    @cached_property
    def scales(self) -> Floats:
        """What each variable of the state is divided by."""
        spreads = self._moments[1]
        standardise = self.plan.joint and self.plan.joint.standardise and self.others.shape[1]
        return spreads if standardise else np.ones(spreads.shape)

    @cached_property
    def _moments(self) -> tuple[Floats, Floats]:
        """The mean and spread, up to the start, of each variable of the state."""
        past = self.others[:, :, : self.task.start + 1]
        if not (self.plan.joint and self.plan.joint.has_target and past.shape[1]):
            own = self.stages(self.plan.model.seasonal).past.x
            own = np.pad(own, ((0, 0), (past.shape[2] - own.shape[1], 0)), constant_values=np.nan)
            past = np.concatenate([own[:, None], past], axis=1)
        summary = summarise(np.ascontiguousarray(past).reshape(-1, past.shape[2]))
        spreads = np.where(summary.std > 0, summary.std, 1.0)
        return summary.mean.reshape(past.shape[:2]), spreads.reshape(past.shape[:2])
