"""Simplex projection, the S-map and the linear model: a fit for each lead, on delay vectors."""

import numpy as np

from xr_embed.kernels import Bools, Floats
from xr_embed.kernels.base.counts import as_counts
from xr_embed.kernels.prediction.fitting import state_space
from xr_embed.kernels.prediction.fitting.selection import Search, neighbours
from xr_embed.kernels.prediction.fitting.state_space import HIGHEST_ORDER, LINEAR, SIMPLEX, SMAP
from xr_embed.kernels.prediction.forecaster import Forecaster
from xr_embed.kernels.prediction.past import Past
from xr_embed.kernels.prediction.settings import Choice, Fixed
from xr_embed.kernels.prediction.stages import Stages
from xr_embed.kernels.prediction.task import Task


class OnDelays(Forecaster):
    """A model of the state. A `d` that is given holds at every origin; another yields to gaps."""

    def has_state(self, task: Task) -> Bools:
        needed = 1 if self.past.fixed.d is None else self.choice.d
        return self.past.with_state(task).states(self.choice, needed).complete()


class StateSpace(OnDelays):
    def is_settled_by(self, fixed: Fixed) -> bool:
        has_theta = fixed.theta is not None or "theta" not in self.keywords
        return fixed.tau is not None and fixed.d is not None and has_theta

    def fit(self, past: Past) -> None:
        self.choice = self._settled(past).on_lags_of(past.fixed)

    def _settled(self, past: Past) -> Choice:
        fixed = past.fixed
        if not self.is_settled_by(fixed):
            return self.chosen(Search(past.with_state(past.departures), fixed))
        assert fixed.tau is not None
        assert fixed.d is not None
        theta = fixed.theta if "theta" in self.keywords and fixed.theta is not None else np.nan
        tau, d, k = as_counts(fixed.tau), as_counts(fixed.d), neighbours(fixed)
        return Choice.of(type(self).name, tau, d, theta, k).only(~fixed.unset(past.rows))

    def chosen(self, search: Search) -> Choice:
        raise NotImplementedError

    def predict(self, task: Task) -> Floats:
        is_strict = self.past.fixed.d is not None
        predict = state_space.predict if is_strict else state_space.predict_despite_gaps
        return predict(self.past.with_state(task), self.choice)

    def slopes(self, stages: Stages) -> Floats:
        def in_stage(task: Task) -> Floats:
            return state_space.slopes(self.past.with_state(task), self.choice)

        return stages.apply(in_stage, cycle_back=False)


class Simplex(StateSpace):
    name, keywords = SIMPLEX, ("k",)

    def chosen(self, search: Search) -> Choice:
        return search.simplex().choice


class SMap(StateSpace):
    name, keywords, most_delays = SMAP, ("theta",), HIGHEST_ORDER

    def chosen(self, search: Search) -> Choice:
        return search.smap().choice


class Linear(StateSpace):
    name, most_delays = LINEAR, HIGHEST_ORDER

    def chosen(self, search: Search) -> Choice:
        return search.linear().choice
