"""A weighted mean of forecasters, by the errors that each is known to have made.

No lead's forecast depends on which other leads are asked for, unless a candidate's does.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.thinning import scattered_origins
from xr_embed.kernels.prediction import limits
from xr_embed.kernels.prediction.errors import intervals, spread
from xr_embed.kernels.prediction.errors.orbit_weights import orbit_weights
from xr_embed.kernels.prediction.errors.weights import Weighing, guide_lead
from xr_embed.kernels.prediction.forecaster import Bounded, Forecaster
from xr_embed.kernels.prediction.models.baselines import Persistence
from xr_embed.kernels.prediction.models.searched import ClearMap
from xr_embed.kernels.prediction.past import Past
from xr_embed.kernels.prediction.settings import Choice
from xr_embed.kernels.prediction.stages import Stages
from xr_embed.kernels.prediction.task import Task, first_change

_BLENDED_SHARE = 5 / 6  # of the samples before the start are forecast too, for the first weights
_FLOW_STRIDE = 5
_MOST_HELD = 1 << 21  # forecasts of each candidate at once


class Candidate(NamedTuple):
    forecaster: Forecaster
    prior: float = 1.0  # its weight before any error is known


class Blend(Forecaster):
    """Learnt `maps` take over from the blend of the `members` for as long as they do better.

    It reports the choice of the last map that is in use, or else of the first member that has one.
    """

    takes_cycles = True

    def __init__(
        self, name: str, members: Sequence[Candidate], maps: Sequence[ClearMap] = ()
    ) -> None:
        self.name, self.members, self.maps = name, members, maps
        self.keywords = tuple({word for each in self._all() for word in each.keywords})

    @classmethod
    def of(cls, forecasters: Sequence[Forecaster]) -> "Blend":
        """A blend among them stands for all of its own, and no member counts twice."""
        members: dict[str, Candidate] = {}
        maps = [each for one in forecasters if isinstance(one, Blend) for each in one.maps]
        for one in forecasters:
            if isinstance(one, Blend):
                members |= {each.forecaster.name: each for each in one.members}
            else:
                members.setdefault(one.name, Candidate(one))
        name = "+".join(each.name for each in forecasters)
        if len(forecasters) == 1 and not isinstance(forecasters[0], Blend):
            name = f"blend of {name}"  # whose cycles and limits make it another model
        return cls(name, list(members.values()), maps)

    def _all(self) -> list[Forecaster]:
        return [*(each.forecaster for each in self.members), *self.maps]

    def candidates(self, variables: int) -> list[str]:
        # Variables without data are left out, so a series may have any fewer.
        fewer = range(variables + 1)
        return [*{each.name: None for each in self._all() if any(map(each.suits, fewer))}]

    def fit(self, past: Past) -> None:
        self.members = [
            Candidate(each.fitted(past), prior)
            for each, prior in self.members
            if each.suits(past.variables)
        ]
        self.maps = [each.fitted(past) for each in self.maps if each.suits(past.variables)]
        self.is_flow = np.zeros(past.rows, np.bool_)
        for each in self.maps:
            self.is_flow |= each.is_flow
        in_precedence = [*reversed(self.maps), *(each.forecaster for each in self.members)]
        choice = reduce(Choice.otherwise, [each.choice for each in in_precedence])
        self.choice = choice.only(first_change(past.x) <= past.backtest.start)

    def earlier_origins(self) -> Ints:
        """Origins spread over the past, and each of the latest ones."""
        start, level = self.past.backtest.start, self.past.backtest.level
        usable = ~np.isnan(self.past.x[:, :start])
        count = min(intervals.calibration_size(level), start)
        valid, seen = usable.sum(axis=1, keepdims=True), usable.cumsum(axis=1)
        usable &= seen > (1 - _BLENDED_SHARE) * valid
        latest = usable & (seen > valid - count)
        parts = [scattered_origins(each, 1.0, count) for each in (usable & ~latest, latest)]
        origins = _packed(np.hstack(parts))
        # On a flow, the errors from successive origins are alike.
        is_dropped = np.arange(origins.shape[1])[::-1] % _FLOW_STRIDE > 0
        return _packed(np.where(self.is_flow[:, None] & is_dropped, -1, origins))

    def leads(self) -> Ints:
        leads = self.past.backtest.leads
        return np.union1d(leads, min(guide_lead(self.past.backtest.start), leads[-1]))

    def bounded(self, stages: Stages) -> Bounded:
        """Its errors count from the outset, for a dry spell tells of the next."""
        task, level = stages.task, self.past.backtest.level
        floor, ceiling = self._limits(task)
        forecast = np.clip(self._blended(stages, floor, ceiling), floor, ceiling)
        self.failed = np.any([each.failed for each in self._all()], axis=0)
        turns = [cycle.turns for cycle in stages.waves.cycles]
        lower, upper = spread.bounds(
            forecast, task.observed, task.origins, task.leads, level, turns, floor, ceiling
        )
        lowest, highest = limits.conceivable(task)
        # Limits that are given may hold a forecast outside even that.
        lower = np.maximum(lower, np.minimum(lowest, forecast))
        upper = np.minimum(upper, np.maximum(highest, forecast))
        if self.is_flow.any():  # where few errors are known, it may be anywhere on its attractor
            is_open = self.is_flow[:, None, None] & np.isnan(lower) & ~np.isnan(forecast)
            lower, upper = np.where(is_open, floor, lower), np.where(is_open, ceiling, upper)
        return Bounded(forecast, lower, upper)

    def weights(self, forecast: Floats) -> dict[str, Floats]:
        return self._weights

    def _limits(self, task: Task) -> tuple[Floats, Floats]:
        given = self.past.backtest.limits
        floor, ceiling = limits.shown(task) if given is None else map(np.array, given)
        if not self.is_flow.any():
            return floor, ceiling
        low, high = (np.clip(each, floor, ceiling) for each in limits.attractor(task))
        rows = self.is_flow[:, None, None]
        return np.where(rows, low, floor), np.where(rows, high, ceiling)

    def _blended(self, whole: Stages, floor: Floats, ceiling: Floats) -> Floats:
        """Each candidate is held within the limits first, and is judged as it would count."""
        maps = [(each, each.forecasts(whole)) for each in self.maps if each.forms]
        members = self._with_yardstick()
        wanted = self.past.backtest.candidates
        weighing = Weighing([each.prior for each in members], self.past.rows, bool(wanted))
        result, size = whole.task.empty(), max(_MOST_HELD // whole.task.origins.size, 1)
        self._weights = {name: np.zeros(result.shape) for name in wanted}
        for at in range(0, len(whole.task.leads), size):
            columns, stages = slice(at, at + size), whole
            if size < len(whole.task.leads):
                stages = Stages(replace(whole.task, leads=whole.task.leads[columns]), whole.waves)
            task = stages.task
            low, high = (np.clip(each, floor, ceiling) for each in limits.plausible(task))
            # Without a latest sample, or with a lead longer than the past, there is no forecast.
            is_possible = (task.leads <= task.origins[..., None]) & ~np.isnan(
                task.at_origins(task.x)
            )
            low = np.where(is_possible, low, np.nan)
            forecasts = np.array([each.forecaster.forecasts(stages) for each in members])
            blended, shares = weighing.blend(task, forecasts, low, high)
            weights = {
                each.forecaster.name: share for each, share in zip(members, shares, strict=False)
            }
            for each, orbits in maps:
                runs = np.clip(orbits[..., columns], low, high)
                weight = orbit_weights(task, blended, runs, each.fidelity[:, columns])
                blended = np.where(weight > 0, blended + weight * (runs - blended), blended)
                weights = {name: (1 - weight) * old for name, old in weights.items()}
                weights[each.name] = weights.get(each.name, 0) + weight
            result[..., columns] = blended
            for name in weights.keys() & wanted:
                self._weights[name][..., columns] = weights[name]
        return result

    def _with_yardstick(self) -> list[Candidate]:
        """Errors are measured against those of persistence, so it comes first, weight or none."""
        own = [each for each in self.members if isinstance(each.forecaster, Persistence)]
        first = own[0] if own else Candidate(Persistence().fitted(self.past), 0.0)
        return [first, *(each for each in self.members if each is not first)]


def _packed(origins: Ints) -> Ints:
    origins = np.sort(origins, axis=1)
    return origins[:, (origins >= 0).any(axis=0)]
