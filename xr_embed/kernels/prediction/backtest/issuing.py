"""The one causal pipeline: fit each model to the past, and have it forecast from every init."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.prediction.backtest.groups import Group, groups
from xr_embed.kernels.prediction.fitting.harmonics import Waves
from xr_embed.kernels.prediction.forecaster import Model
from xr_embed.kernels.prediction.models.baselines import Baseline
from xr_embed.kernels.prediction.past import Past
from xr_embed.kernels.prediction.settings import Backtest, Choice, Fixed
from xr_embed.kernels.prediction.stages import Stages
from xr_embed.kernels.prediction.task import Task, first_change


class Batch(NamedTuple):
    x: Floats
    outcomes: Floats  # like `x`, but screened with hindsight
    is_wild: Bools  # where `x` has a gap for a wild value
    # The further variables of the state, by series, variable and time: with and without cycles.
    others: Mapping[bool, Floats]
    backtest: Backtest
    fixed: Fixed

    @property
    def any_others(self) -> Floats:
        return next(iter(self.others.values()), np.zeros((len(self.x), 0, self.x.shape[1])))

    def live(self) -> Bools:
        """Which of the further variables have varied by the start. The rest are left out."""
        past = self.any_others[:, :, : self.backtest.start + 1]
        return np.asarray(np.fmax.reduce(past, axis=2) > np.fmin.reduce(past, axis=2))

    def empty(self, *more: int) -> Floats:
        shape = len(self.x), len(self.backtest.inits), len(self.backtest.leads)
        return np.full((*shape, *more), np.nan)


class Issued:
    """A model's results by series, and then by init and lead. Choices are the first ones."""

    def __init__(self, batch: Batch) -> None:
        rows, backtest = len(batch.x), batch.backtest
        self.forecast, self.lower, self.upper = batch.empty(), batch.empty(), batch.empty()
        self.weights = batch.empty(len(backtest.candidates))
        variables = _places(np.arange(batch.any_others.shape[1]), backtest)
        self.slopes = batch.empty(len(variables), backtest.delays)  # the newest delay first
        self.choice = Choice.none(rows)
        # A gap at the origin: there are whole states, but none at an init.
        self.failed, self.gap_at_origin, self.has_started = np.zeros((3, rows), np.bool_)


class Rival:
    """A baseline's forecasts, and the delays that it has first chosen for each series."""

    def __init__(self, batch: Batch) -> None:
        self.forecast, self.d = batch.empty(), np.full(len(batch.x), np.nan)


def issue(
    batch: Batch, models: Sequence[Model], baselines: Sequence[Model] = ()
) -> tuple[list[Issued], list[Rival]]:
    issued, rivals = [Issued(batch) for _ in models], [Rival(batch) for _ in baselines]
    valid, live = ~np.isnan(batch.x), batch.live()
    for must_choose in (True, False):
        runs = [
            (model, result)
            for model, result in zip(models, issued, strict=True)
            if must_choose != model.forecaster.is_settled_by(batch.fixed)
        ]
        # The baselines start together, whatever the models do.
        compared = list(zip(baselines, rivals, strict=True)) if must_choose else []
        if not runs and not compared:
            continue
        for group in groups(valid, live, batch.backtest, must_choose=must_choose):
            run = _Run(batch, group)
            for model, result in runs:
                run.model(model, result)
            for baseline, rival in compared:
                run.baseline(baseline, rival)
    return issued, rivals


class _Run:
    """Forecasters on one group. Those with the same cycles share their past."""

    def __init__(self, batch: Batch, group: Group) -> None:
        self.group, self.backtest, self.fixed = group, group.backtest, batch.fixed.take(group.rows)
        self.x = batch.x[group.rows, group.first :]
        self.others = {
            seasonal: each[group.rows[:, None], group.variables, group.first :]
            for seasonal, each in batch.others.items()
        }
        self._pasts: dict[bool, Past] = {}
        self._stages: dict[bool, Stages] = {}  # the latest, which may hold the baselines already

    def model(self, model: Model, issued: Issued) -> None:
        rows, columns = self.group.rows, self.group.columns
        fitted = model.forecaster.fitted(self._past(model.seasonal))
        stages = self._new_stages(model.seasonal, fitted.earlier_origins(), fitted.leads())
        task, bounded = stages.task, fitted.bounded(stages)
        is_unset = self.fixed.unset(len(rows))
        is_withheld = (task.origins < first_change(self.x)[:, None]) | is_unset[:, None]
        for whole, part in zip((issued.forecast, issued.lower, issued.upper), bounded, strict=True):
            part[is_withheld] = np.nan
            whole[rows, columns] = self._asked(task, part)
        if self.backtest.candidates:
            weights = fitted.weights(bounded.forecast)
            listed = np.stack([weights[name] for name in self.backtest.candidates], axis=3)
            listed[np.isnan(bounded.forecast)] = np.nan
            issued.weights[rows, columns] = self._asked(task, listed)
        if self.backtest.delays:
            slopes = self._asked(task, fitted.slopes(stages))
            issued.slopes[rows, columns] = self._by_variable(slopes, fitted.past, issued)

        issued.failed[rows] |= fitted.failed
        has_state = fitted.has_state(task) & ~is_unset[:, None]
        has_gap = np.asarray(has_state.any(axis=1) & ~has_state[:, self.backtest.inits].any(axis=1))
        new = np.flatnonzero(~issued.has_started[rows])
        issued.choice.put(rows[new], fitted.choice.only(~is_unset).take(new))
        issued.gap_at_origin[rows[new]], issued.has_started[rows] = has_gap[new], True

    def baseline(self, baseline: Model, rival: Rival) -> None:
        rows, fitted = self.group.rows, baseline.forecaster.fitted(self._past(baseline.seasonal))
        assert isinstance(fitted, Baseline)
        stages = self._stages.get(baseline.seasonal) or self._new_stages(
            baseline.seasonal, np.zeros((len(rows), 0), np.int64), self.backtest.leads
        )
        rival.forecast[rows, self.group.columns] = self._asked(
            stages.task, fitted.forecasts(stages)
        )
        rival.d[rows] = np.where(np.isnan(rival.d[rows]), fitted.choice.d, rival.d[rows])

    def _past(self, seasonal: bool) -> Past:
        if seasonal not in self._pasts:
            backtest, size = self.backtest, self.x.shape[1]
            reach = size + min(int(backtest.leads[-1]), size)
            waves = Waves.of(backtest.cycles if seasonal else (), reach)
            self._pasts[seasonal] = Past(
                self.x, self._others(seasonal), backtest, self.fixed, waves
            )
        return self._pasts[seasonal]

    def _others(self, seasonal: bool) -> Floats:
        return self.others.get(seasonal, np.zeros((len(self.x), 0, self.x.shape[1])))

    def _new_stages(self, seasonal: bool, earlier: Ints, leads: Ints) -> Stages:
        backtest = self.backtest
        origins = np.hstack([earlier, np.tile(backtest.inits, (len(self.x), 1))])
        times = origins, leads, backtest.start, backtest.limit, backtest.window
        task = Task(self.x, *times, others=self._others(seasonal))
        self._stages[seasonal] = Stages(task, self._past(seasonal).waves)
        return self._stages[seasonal]

    def _asked(self, task: Task, values: Floats) -> Floats:
        """At the inits and the leads of the backtest."""
        values = values[:, -len(self.backtest.inits) :]
        is_asked = np.isin(task.leads, self.backtest.leads)
        return values if is_asked.all() else values[:, :, is_asked]

    def _by_variable(self, slopes: Floats, past: Past, issued: Issued) -> Floats:
        """From coordinates in the order of `States` to all variables and delays, in their units."""
        slopes = slopes.reshape(*slopes.shape[:3], -1, past.scales.shape[1])
        slopes = np.swapaxes(slopes / past.scales[:, None, None, None], 3, 4)
        places = _places(self.group.variables, self.backtest)
        delays = min(self.backtest.delays, slopes.shape[4])
        result = np.full((*slopes.shape[:3], *issued.slopes.shape[3:]), np.nan)
        result[..., places, :delays] = slopes[..., : len(places), :delays]
        return result


def _places(variables: Ints, backtest: Backtest) -> Ints:
    """Where the variables of a group's state stand among all that were given."""
    if backtest.joint and backtest.joint.has_target:
        return variables
    return np.append(0, variables + 1)
