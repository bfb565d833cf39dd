"""The candidates of the default that are searched for only where they show promise.

Most series are noise, and fail a probe that costs next to nothing. A smooth series first gets a
small learnt map, which must run about as far as a linear one before any other is tried. The rest
get a simplex, S-map or linear model, and a map only if a nonlinear one wins, or if they have a long
feedback.
"""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.learnt_map import Form, is_smooth
from xr_embed.kernels.prediction.fitting import selection, state_space
from xr_embed.kernels.prediction.fitting.state_space import LINEAR
from xr_embed.kernels.prediction.forecaster import Forecaster
from xr_embed.kernels.prediction.models.kernel import Kernel, best_forms, long_feedbacks
from xr_embed.kernels.prediction.past import Past
from xr_embed.kernels.prediction.settings import Choice, Fixed
from xr_embed.kernels.prediction.stages import Stages
from xr_embed.kernels.prediction.task import Task

_BAND_RATIO = 4  # leads up to 2, 8, 32, ... share a choice, made at lead 1, 4, 16, ...
MOST_JOINT = 6  # variables; among more, no neighbour is near
_FEWEST_FOR_MAP = 200  # samples
# Over a linear map, in the logarithm of the error. A climate index can gain 0.13 by luck.
_CLEAR_GAIN = 0.3


class Findings(NamedTuple):
    choices: dict[int, Choice]  # of a state-space model, by anchor
    forms: dict[int, Form]  # of a learnt map, by row
    is_flow: Bools  # smooth, and clearly best served by the map


class Searched(Forecaster):
    """On the series' own past or, if it `is_joint`, on a small joint state."""

    keywords = ("theta", "k")

    def __init__(self, name: str, *, is_joint: bool = False) -> None:
        self.name, self.is_joint = name, is_joint

    def suits(self, variables: int) -> bool:
        return not self.is_joint or 0 < variables <= MOST_JOINT

    def state(self, task: Task) -> Task:
        return self.past.with_state(task) if self.is_joint else task

    def findings(self) -> Findings:
        """One search serves both kinds of candidate."""
        return self.past.once((Findings, self.is_joint), self._search)

    def _search(self) -> Findings:
        past, fixed = self.state(self.past.departures), self.past.fixed
        smooth = past.once(is_smooth, partial(is_smooth, past.x))
        forms = _clear_forms(past, fixed, smooth)
        is_flow = np.isin(np.arange(len(past.x)), list(forms))
        choices = _choose(past, fixed, np.flatnonzero(~is_flow))
        has_feedback = np.isin(np.arange(len(past.x)), list(long_feedbacks(past, fixed)))
        forms |= _clear_forms(past, fixed, ~smooth & (_is_nonlinear(choices[1]) | has_feedback))
        return Findings(choices, forms, is_flow)


class BestStateSpace(Searched):
    """It reports the choice for the first lead, or else the autoregression."""

    def fit(self, past: Past) -> None:
        choices = self.findings().choices
        first = choices[int(_anchors(past.backtest.leads)[0])]
        self.choice = first.otherwise(past.autoregression)
        self.choices = {anchor: each for anchor, each in choices.items() if each.is_made.any()}

    def forecasts(self, stages: Stages) -> Floats:
        return super().forecasts(stages) if self.choices else stages.task.empty()

    def predict(self, task: Task) -> Floats:
        result, task, anchors = task.empty(), self.state(task), _anchors(task.leads)
        for anchor, choice in self.choices.items():
            if (served := anchors == anchor).any():
                band = replace(task, leads=task.leads[served])
                result[..., served] = state_space.predict_despite_gaps(band, choice)
        return result


class ClearMap(Searched, Kernel):
    """A learnt map, for the series on which it clearly gains over a linear one."""

    def fit(self, past: Past) -> None:
        _, forms, self.is_flow = self.findings()
        self.take_forms(forms, needs_whole_state=False)


def _clear_forms(past: Task, fixed: Fixed, wanted: Bools) -> dict[int, Form]:
    if fixed.theta is not None or fixed.k is not None:  # these ask for a local model
        return {}
    is_long = (~np.isnan(past.x)).sum(axis=1) >= _FEWEST_FOR_MAP
    found = best_forms(past, fixed, wanted & is_long, is_needed=False)
    return {row: form for row, form in found.items() if form.gain > _CLEAR_GAIN}


def _anchors(leads: Ints) -> Ints:
    """For each lead, the one at which its choice is made."""
    ladder = _ladder(leads[-1])
    return np.asarray(ladder[np.searchsorted(2 * ladder, leads)])


def _ladder(lead: int) -> Ints:
    """The anchors, up to the one that serves `lead`."""
    anchors = [1]
    while 2 * anchors[-1] < lead:
        anchors.append(_BAND_RATIO * anchors[-1])
    return np.array(anchors)


def _choose(past: Task, fixed: Fixed, rows: Ints) -> dict[int, Choice]:
    """For some rows. A model that has won one band of leads also gets a try at the next."""
    choices = {anchor: Choice.none(len(past.x)) for anchor in _ladder(past.leads[-1]).tolist()}
    before = Choice.none(len(rows))
    for anchor, choice in choices.items() if rows.size else ():
        band = replace(past.take(rows), leads=np.array([anchor]))
        is_nonlinear = _is_nonlinear(before)
        found = selection.challenger(band, fixed.take(rows), is_nonlinear)
        choice.put(rows, before.where(is_nonlinear & ~_is_nonlinear(found), found))
        before = found
    return choices


def _is_nonlinear(choice: Choice) -> Bools:
    return np.asarray(choice.is_made & (choice.model != LINEAR))
