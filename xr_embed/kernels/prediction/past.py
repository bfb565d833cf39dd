"""What a model may be fitted to: a group of series, up to the start."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from xr_embed.kernels import Floats
from xr_embed.kernels.base.series import summarise
from xr_embed.kernels.prediction.fitting import state_space
from xr_embed.kernels.prediction.fitting.harmonics import Waves, mean_cycle
from xr_embed.kernels.prediction.fitting.levels import memory
from xr_embed.kernels.prediction.settings import Backtest, Choice, Fixed
from xr_embed.kernels.prediction.task import Memo, Task, library_start


class Past:
    """It holds no later sample, so no fit can see one.

    `others` are the further variables of the state, by series, variable and time. `waves` are
    those of the cycles that the model is to have.
    """

    def __init__(
        self, x: Floats, others: Floats, backtest: Backtest, fixed: Fixed, waves: Waves
    ) -> None:
        self.x = np.ascontiguousarray(x[:, : backtest.start + 1])
        self.others = others[:, :, : backtest.start + 1]
        self.backtest, self.fixed, self.waves = backtest, fixed, waves
        self.rows, self.variables = others.shape[:2]
        self.once = Memo()

    @cached_property
    def departures(self) -> Task:
        """The library at the start, less its cycle, as a task without origins."""
        start, leads = self.backtest.start, self.backtest.leads
        first = library_start(start, self.backtest.window)
        departures = self.x - mean_cycle(self.x, self.waves, first, start, start + 1)
        x, others = np.ascontiguousarray(departures[:, first:]), self.others[:, :, first:]
        no_origins = np.zeros((self.rows, 0), np.int64)
        return Task(x, no_origins, leads, start - first, start - first, others=others)

    @cached_property
    def autoregression(self) -> Choice:
        return state_space.autoregression(self.departures)

    @cached_property
    def memories(self) -> Floats:
        """The correlation of successive departures, by series."""
        return memory(self.departures.x, 0, self.departures.start)

    def with_state(self, task: Task) -> Task:
        """Join a task's further variables to its state, on the scales that they have had."""
        if not self.variables:
            return task
        assert self.backtest.joint
        assert task.others is not None
        own = [] if self.backtest.joint.has_target else [task.x[:, None]]
        joint = np.concatenate([*own, task.others], axis=1)
        if self.backtest.joint.standardise:
            joint = (joint - self._moments[0][..., None]) / self.scales[..., None]
        return replace(task, joint=joint, others=None)

    def predictors(self, task: Task) -> Floats:
        """A task's further variables, standardised."""
        assert task.others is not None
        means, spreads = (each[:, -self.variables :, None] for each in self._moments)
        return np.ascontiguousarray((task.others - means) / spreads)

    @cached_property
    def scales(self) -> Floats:
        """What each variable of the state is divided by."""
        spreads, joint = self._moments[1], self.backtest.joint
        return spreads if joint and joint.standardise and self.variables else np.ones(spreads.shape)

    @cached_property
    def _moments(self) -> tuple[Floats, Floats]:
        """The mean and spread of each variable of the state."""
        past, joint = self.others, self.backtest.joint
        if not (joint and joint.has_target and self.variables):
            own = self.departures.x
            own = np.pad(own, ((0, 0), (past.shape[2] - own.shape[1], 0)), constant_values=np.nan)
            past = np.concatenate([own[:, None], past], axis=1)
        summary = summarise(past.reshape(-1, past.shape[2]))
        spreads = np.where(summary.std > 0, summary.std, 1.0)
        return summary.mean.reshape(past.shape[:2]), spreads.reshape(past.shape[:2])
