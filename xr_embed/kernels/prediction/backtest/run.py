"""One forecaster on one group of series: its fit, and then its forecasts and their distribution."""

from dataclasses import replace
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.prediction.backtest import averages
from xr_embed.kernels.prediction.backtest.batch import Batch
from xr_embed.kernels.prediction.backtest.groups import Group
from xr_embed.kernels.prediction.errors import members
from xr_embed.kernels.prediction.errors.distribution import Distribution, Outlook
from xr_embed.kernels.prediction.errors.ladder import Climb
from xr_embed.kernels.prediction.fitting.harmonics import Waves
from xr_embed.kernels.prediction.forecaster import Model
from xr_embed.kernels.prediction.past import Past
from xr_embed.kernels.prediction.settings import Backtest
from xr_embed.kernels.prediction.stages import Stages
from xr_embed.kernels.prediction.task import Memo, Task, first_change


class Role(Enum):
    MODEL = auto()
    BASELINE = auto()  # whose distribution is only scored
    HELPER = auto()  # of the test of skill, with no distribution


class Issued(NamedTuple):
    """By series, init and lead, and then as noted. What is not wanted has no entries."""

    forecast: Floats
    quantiles: Floats  # the ends of the interval, and then those asked for
    members: Floats
    below: Floats  # the probability up to each edge between categories
    crps: Floats
    weights: Floats  # by candidate
    slopes: Floats  # by variable and delay, the newest first

    @classmethod
    def empty(cls, batch: Batch, leads: int) -> "Issued":
        backtest = batch.backtest
        variables = len(_places(np.arange(batch.any_others.shape[1]), backtest))

        def blank(*more: int) -> Floats:
            return np.full((len(batch.x), len(backtest.inits), leads, *more), np.nan)

        return cls(
            forecast=blank(),
            quantiles=blank(len(backtest.levels)),
            members=blank(backtest.members),
            below=blank(max(backtest.categories - 1, 0)),
            crps=blank(int(backtest.is_scored)),
            weights=blank(len(backtest.candidates)),
            slopes=blank(variables, backtest.delays),
        )


class Shared:
    """What the forecasters of a group share: pasts, and tasks with the work done on them."""

    def __init__(self, batch: Batch, group: Group) -> None:
        self.group, self.backtest, self.fixed = group, group.backtest, batch.fixed.take(group.rows)
        self.call = batch.backtest  # on the axis of all series
        self.x = batch.x[group.rows, group.first :]
        self.target = averages.trailing_mean(self.x, self.backtest.average, is_strict=False)
        self.first_change = first_change(self.x)[:, None]
        self._others = {
            seasonal: each[group.rows[:, None], group.variables, group.first :]
            for seasonal, each in batch.others.items()
        }
        self._once, self.for_these_leads = Memo(), Memo()

    def past(self, seasonal: bool) -> Past:
        def new() -> Past:
            waves = Waves.of(self.backtest.cycles if seasonal else (), self.backtest.week)
            return Past(self.x, self.others(seasonal), self.backtest, self.fixed, waves)

        return self._once(seasonal, new)

    def others(self, seasonal: bool) -> Floats:
        return self._others.get(seasonal, np.zeros((len(self.x), 0, self.x.shape[1])))

    def stages(self, seasonal: bool, earlier: Ints) -> Stages:
        """For the inits and some earlier origins, at all the leads of single samples."""

        def new() -> Stages:
            backtest = self.backtest
            origins = np.hstack([earlier, np.tile(backtest.inits, (len(self.x), 1))])
            leads = averages.needed(Climb().through(backtest.leads), backtest.average)
            times = origins, leads, backtest.start, backtest.limit, backtest.window
            task = Task(self.x, *times, others=self.others(seasonal))
            return Stages(task, self.past(seasonal).waves)

        return self._once((seasonal, earlier.tobytes()), new)


class Run:
    """`issue` takes the leads a few at a time, the shortest first."""

    def __init__(self, shared: Shared, model: Model, role: Role) -> None:
        self.shared, self.backtest, self.role = shared, shared.backtest, role
        self.fitted = model.forecaster.fitted(shared.past(model.seasonal))
        self.stages = shared.stages(model.seasonal, self.fitted.earlier_origins())
        self.has_forecast = np.zeros(len(shared.x), np.bool_)  # of a series that has changed
        self.is_unset = shared.fixed.unset(len(shared.x)) & (role is Role.MODEL)
        backtest, task = self.backtest, self.stages.task
        self._climb = Climb()
        self._distribution = Distribution(
            task,
            len(backtest.inits),
            self.stages.waves.cycles,
            self.fitted.past.memories,
            backtest.average,
        )
        if backtest.members:
            call = shared.call
            since = call.inits[shared.group.columns] - call.start
            times = task.origins, since, int(call.leads[-1])
            self._shuffle = members.Shuffle(*times, backtest.members, backtest.seed)

    def issue(self, columns: slice, edges: Floats, issued: Issued) -> None:
        """Fill in the group's part of `issued`, which has some `columns` of the leads."""
        backtest, group, once = self.backtest, self.shared.group, self.shared.for_these_leads
        asked = backtest.leads[columns]
        leads = self._climb.through(asked)
        stages = once(self.stages, lambda: self.stages.at(averages.needed(leads, backtest.average)))
        target = once((self.stages, Task), lambda: self._target(stages.task, leads))
        outlook = self._outlook(stages, leads)
        places = np.searchsorted(leads, asked) if len(asked) < len(leads) else slice(None)

        def wanted(values: Floats) -> Floats:
            return values[:, -len(backtest.inits) :, places]

        where, forecast = (group.rows, group.columns), wanted(outlook.forecast)
        issued.forecast[where] = forecast
        if self.role is Role.HELPER:
            return
        all_edges = np.full(
            (len(group.rows), len(backtest.inits), len(leads), edges.shape[3]), np.nan
        )
        all_edges[:, :, places] = edges[group.rows, group.columns]
        levels = np.array(backtest.levels) if self.role is Role.MODEL else np.zeros(0)
        levels = np.append(levels, members.levels(backtest.members))
        found = self._distribution.answers(
            outlook, target, levels, all_edges, scores=backtest.is_scored
        )
        issued.below[where] = wanted(found.below)
        if backtest.is_scored:
            issued.crps[where] = wanted(found.crps)[..., None]
        if self.role is Role.BASELINE:
            return
        quantiles, evenly = np.split(wanted(found.quantiles), [len(backtest.levels)], axis=3)
        issued.quantiles[where] = quantiles
        if backtest.members:
            issued.members[where] = self._shuffle.deal(evenly, found.ratios[:, places], asked)
        if backtest.candidates:
            weights = self.fitted.weights(stages.task)
            listed = np.stack([weights[name] for name in backtest.candidates], axis=3)
            listed = wanted(averages.at_ends(stages.task, listed, leads))
            issued.weights[where] = np.where(np.isnan(forecast)[..., None], np.nan, listed)
        if backtest.delays:
            issued.slopes[where] = self._by_variable(wanted(self.fitted.slopes(stages)), issued)
        has_changed = backtest.inits >= self.shared.first_change
        self.has_forecast |= (has_changed[..., None] & ~np.isnan(forecast)).any(axis=(1, 2))

    def has_gap_at_origin(self) -> Bools:
        """Whether there are whole states, but none at an init."""
        has_state = self.fitted.has_state(self.stages.task) & ~self.is_unset[:, None]
        known = max(self.backtest.average - int(self.backtest.leads[-1]), 1)
        is_whole = has_state
        if known > 1:  # every mean holds so many samples of the past
            is_whole = has_state & ~np.isnan(
                averages.trailing_mean(self.shared.x, known, is_strict=True)
            )
        return np.asarray(is_whole.any(axis=1) & ~is_whole[:, self.backtest.inits].any(axis=1))

    def _target(self, task: Task, leads: Ints) -> Task:
        if self.backtest.average == 1:
            return task
        return replace(task, x=self.shared.target, leads=leads)

    def _outlook(self, stages: Stages, leads: Ints) -> Outlook:
        """Whatever the model, a series that has never changed is expected to stay."""
        task, (forecast, floor, ceiling, doubt) = stages.task, self.fitted.outlook(stages)
        is_constant = (task.origins > 0) & (task.origins < self.shared.first_change)
        if is_constant.any():
            latest = np.clip(task.at_origins(task.x), floor, ceiling)
            forecast = np.where(is_constant[..., None], latest, forecast)
        forecast[(task.origins < 1) | self.is_unset[:, None]] = np.nan
        if self.backtest.is_scored:  # persistence has none there, so none is scored
            forecast[np.isnan(task.at_origins(task.x)[..., 0])] = np.nan
        forecast = averages.mean_forecast(task, forecast, leads, self.backtest.average)
        if self.backtest.average > 1:  # a known sample may lie outside given limits
            forecast = np.clip(forecast, floor, ceiling)
        doubt = None if doubt is None else averages.at_ends(task, doubt, leads)
        return Outlook(forecast, floor, ceiling, doubt)

    def _by_variable(self, slopes: Floats, issued: Issued) -> Floats:
        """From coordinates in the order of `States` to all variables and delays, in their units."""
        scales = self.fitted.past.scales
        slopes = slopes.reshape(*slopes.shape[:3], -1, scales.shape[1])
        slopes = np.swapaxes(slopes / scales[:, None, None, None], 3, 4)
        places = _places(self.shared.group.variables, self.backtest)
        delays = min(self.backtest.delays, slopes.shape[4])
        result = np.full((*slopes.shape[:3], *issued.slopes.shape[3:]), np.nan)
        result[..., places, :delays] = slopes[..., : len(places), :delays]
        return result


def _places(variables: Ints, backtest: Backtest) -> Ints:
    """Where the variables of a group's state stand among all that were given."""
    if backtest.joint and backtest.joint.has_target:
        return variables
    return np.append(0, variables + 1)
