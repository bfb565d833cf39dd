"""A weighted mean of forecasters, by the errors that each is known to have made.

No lead's forecast depends on which other leads are asked for, unless a candidate's does.
"""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.prediction import limits
from xr_embed.kernels.prediction.errors.distribution import Outlook
from xr_embed.kernels.prediction.errors.orbit_weights import orbit_weights
from xr_embed.kernels.prediction.errors.weights import Weighing
from xr_embed.kernels.prediction.forecaster import Forecaster
from xr_embed.kernels.prediction.models.searched import ClearMap
from xr_embed.kernels.prediction.past import Past
from xr_embed.kernels.prediction.settings import Choice
from xr_embed.kernels.prediction.stages import Stages
from xr_embed.kernels.prediction.task import Task, first_change

_FLOW_STRIDE = 5


class Candidate(NamedTuple):
    forecaster: Forecaster
    prior: float = 1.0  # its weight before any error is known


class Blend(Forecaster):
    """Learnt `maps` take over from the blend of the `members` for as long as they do better.

    It reports the choice of the last map that is in use, or else of the first member that has one.
    """

    takes_cycles, is_costly = True, False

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
        self._weighing: Weighing | None = None
        self.is_flow = np.zeros(past.rows, np.bool_)
        for each in self.maps:
            self.is_flow |= each.is_flow
        in_precedence = [*reversed(self.maps), *(each.forecaster for each in self.members)]
        choice = reduce(Choice.otherwise, [each.choice for each in in_precedence])
        self.choice = choice.only(first_change(past.x) <= past.backtest.start)

    def earlier_origins(self) -> Ints:
        """On a flow, the errors from successive origins are alike, and a few will do."""
        origins = super().earlier_origins()
        is_dropped = np.arange(origins.shape[1])[::-1] % _FLOW_STRIDE > 0
        origins = np.sort(np.where(self.is_flow[:, None] & is_dropped, -1, origins), axis=1)
        return origins[:, (origins >= 0).any(axis=0)]

    def outlook(self, stages: Stages) -> Outlook:
        """Each candidate is held within the limits first, and is judged as it would count."""
        task, members = stages.task, self.members
        floor, ceiling = self._limits(stages.whole.task)
        low, high = (np.clip(each, floor, ceiling) for each in limits.plausible(task))
        # Without a latest sample, or with a lead longer than the past, there is no forecast.
        is_possible = (task.leads <= task.origins[..., None]) & ~np.isnan(task.at_origins(task.x))
        low = np.where(is_possible, low, np.nan)
        forecasts = np.empty((len(members), *low.shape))
        for values, each in zip(forecasts, members, strict=True):
            values[:] = each.forecaster.forecasts(stages)
        if self._weighing is None:
            priors, tells_weights = [each.prior for each in members], self.past.backtest.candidates
            self._weighing = Weighing(
                stages.whole.task, self.past.memories, priors, bool(tells_weights)
            )
        blended, doubt, shares = self._weighing.blend(task, forecasts, low, high)
        self._weights = {
            each.forecaster.name: share for each, share in zip(members, shares, strict=False)
        }
        for learnt in self.maps:
            if learnt.forms:
                blended = self._towards(learnt, stages, blended, low, high)
        self.failed = np.any([each.failed for each in self._all()], axis=0)
        return Outlook(np.clip(blended, floor, ceiling), floor, ceiling, doubt)

    def weights(self, task: Task) -> dict[str, Floats]:
        unused = np.zeros(task.observed.shape)
        return {name: self._weights.get(name, unused) for name in self.past.backtest.candidates}

    def _limits(self, task: Task) -> tuple[Floats, Floats]:
        given = self.past.backtest.limits
        floor, ceiling = limits.shown(task) if given is None else map(np.array, given)
        if not self.is_flow.any():
            return floor, ceiling
        low, high = (np.clip(each, floor, ceiling) for each in limits.attractor(task))
        rows = self.is_flow[:, None, None]
        return np.where(rows, low, floor), np.where(rows, high, ceiling)

    def _towards(
        self, learnt: ClearMap, stages: Stages, blended: Floats, low: Floats, high: Floats
    ) -> Floats:
        runs = np.clip(learnt.forecasts(stages), low, high)
        fidelity = learnt.fidelity[:, np.searchsorted(stages.whole.task.leads, stages.task.leads)]
        weight = orbit_weights(stages.task, blended, runs, fidelity)
        if self._weights:
            self._weights = {name: (1 - weight) * old for name, old in self._weights.items()}
            self._weights[learnt.name] = self._weights.get(learnt.name, 0) + weight
        return np.where(weight > 0, blended + weight * (runs - blended), blended)
