"""The one interface of models, baselines, users' regressors and blends of them."""

import copy
from typing import NamedTuple, Self

import numpy as np

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.prediction.errors.distribution import Outlook
from xr_embed.kernels.prediction.errors.known import earlier_origins
from xr_embed.kernels.prediction.past import Past
from xr_embed.kernels.prediction.settings import Choice, Fixed
from xr_embed.kernels.prediction.stages import Stages
from xr_embed.kernels.prediction.task import Task


class Forecaster:
    """A model needs a `name` and `predict`, and `fit` if it has parameters. The rest has defaults.

    It works on a group of series at once, each of which must come out as it would alone.
    """

    name: str
    keywords: tuple[str, ...] = ()  # those of theta, k and refit that it takes
    most_delays = 0  # that have `slopes` where d is open; 0 if it gives none
    takes_cycles = False  # whether it has those of the axis without being asked
    is_refitted = False  # whether `predict` is to be called anew as the library grows
    is_costly = True  # whether to do with fewer forecasts from before the start

    # Of a fitted copy:
    past: Past
    choice: Choice  # what is reported of each series
    failed: Bools  # where the model has raised an error

    def fit(self, past: Past) -> None:
        """Settle whatever stays the same for all origins."""

    def predict(self, task: Task) -> Floats:
        """By series, origin and lead, from the samples up to each origin.

        `task.x` holds departures from the cycle, which is put back afterwards. A model that
        `is_refitted` may also fit to all the samples from `task.first` to `task.start`.
        """
        raise NotImplementedError

    def fitted(self, past: Past) -> Self:
        fitted = copy.copy(self)
        fitted.past, fitted.failed = past, np.zeros(past.rows, np.bool_)
        fitted.choice = Choice.of(self.name, np.ones(past.rows, np.int64), 1)
        fitted.fit(past)
        return fitted

    def is_settled_by(self, fixed: Fixed) -> bool:
        """Whether nothing is left to choose, so that it need not wait for samples."""
        return False

    def suits(self, variables: int) -> bool:
        """Whether it has a place in a blend, beside so many further variables."""
        return True

    def candidates(self, variables: int) -> list[str]:
        """The names of those that it is a weighted mean of."""
        return [self.name]

    def earlier_origins(self) -> Ints:
        """Those before the start that are forecast too, for their errors."""
        origins = earlier_origins(self.past.backtest.start, is_costly=self.is_costly)
        return np.tile(origins, (self.past.rows, 1))

    def forecasts(self, stages: Stages) -> Floats:
        """`predict`, with the cycle taken out and put back."""
        return (stages.collect if self.is_refitted else stages.apply)(self.predict)

    def outlook(self, stages: Stages) -> Outlook:
        """Within any given limits. A long backtest asks for a few leads at a time."""
        floor, ceiling = map(np.array, self.past.backtest.limits or (-np.inf, np.inf))
        return Outlook(np.clip(self.forecasts(stages), floor, ceiling), floor, ceiling)

    def weights(self, task: Task) -> dict[str, Floats]:
        """Those of its `candidates` in the latest `outlook`."""
        return {self.name: np.ones(task.observed.shape)}

    def slopes(self, stages: Stages) -> Floats:
        """Add an axis for the derivatives by each coordinate, in the order of `States`."""
        raise NotImplementedError

    def has_state(self, task: Task) -> Bools:
        """By series and time: whether there is enough to forecast from."""
        return np.asarray(~np.isnan(task.x) & self.choice.is_made[:, None])


class Model(NamedTuple):
    """A forecaster as a call asks for it."""

    name: str
    forecaster: Forecaster
    seasonal: bool  # whether it forecasts departures from the cycles
