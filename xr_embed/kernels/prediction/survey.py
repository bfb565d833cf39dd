"""What the automatic model tries on each series, settled on the samples up to the start."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Bools, Ints
from xr_embed.kernels.learnt_map.forms import Form, is_smooth
from xr_embed.kernels.prediction import determinism, selection
from xr_embed.kernels.prediction.forecasters import Forecasters
from xr_embed.kernels.prediction.plan import LINEAR, Choice, Fixed
from xr_embed.kernels.prediction.task import Task

_BAND_RATIO = 4  # leads up to 2, 8, 32, ... share a choice, made at lead 1, 4, 16, ...
_MOST_JOINT = 6  # variables; among more, no neighbour is near


class Survey(NamedTuple):
    """The lists have an entry for each of `states_of`."""

    order: Choice  # of the autoregression
    choices: list[dict[int, Choice]]  # of a state-space model, by anchor
    forms: list[dict[int, Form]]  # of the kernel model, by row
    is_flow: Bools  # smooth, and clearly best served by the kernel model

    @classmethod
    def of(cls, forecasters: Forecasters) -> "Survey":
        seasonal, fixed = forecasters.plan.model.seasonal, forecasters.fixed
        own, order = forecasters.stages(seasonal).past, forecasters.autoregression(seasonal)
        smooth = is_smooth(own.x)
        survey = cls(order, [], [], np.zeros(len(own.x), np.bool_))
        for with_state in states_of(forecasters):
            past = with_state(own)
            forms = determinism.forms(past, fixed, smooth)
            is_flow = np.isin(np.arange(len(own.x)), list(forms))
            choices = _choose(past, fixed, order.d, np.flatnonzero(~is_flow))
            forms |= determinism.forms(past, fixed, ~smooth & _is_nonlinear(choices[1]))
            survey.choices.append(choices)
            survey.forms.append(forms)
            survey.is_flow[is_flow] = True
        return survey


def states_of(forecasters: Forecasters) -> list[Callable[[Task], Task]]:
    """What turns a task into one on the series' own past, and on any small joint state."""
    is_joint = 0 < forecasters.others.shape[1] <= _MOST_JOINT
    return [lambda task: task, *([forecasters.with_state] if is_joint else [])]


def anchors_of(leads: Ints) -> Ints:
    """For each lead, the one at which its choice is made."""
    ladder = _ladder(leads[-1])
    return np.asarray(ladder[np.searchsorted(2 * ladder, leads)])


def _ladder(lead: int) -> Ints:
    """The anchors, up to the one that serves `lead`."""
    anchors = [1]
    while 2 * anchors[-1] < lead:
        anchors.append(_BAND_RATIO * anchors[-1])
    return np.array(anchors)


def _choose(past: Task, fixed: Fixed, orders: Ints, rows: Ints) -> dict[int, Choice]:
    """For some rows. A model that has won one band of leads also gets a try at the next."""
    choices = {anchor: Choice.none(len(past.x)) for anchor in _ladder(past.leads[-1]).tolist()}
    before = Choice.none(len(rows))
    for anchor, choice in choices.items() if rows.size else ():
        band = replace(past.take(rows), leads=np.array([anchor]))
        is_nonlinear = _is_nonlinear(before)
        found = selection.challenger(band, fixed.take(rows), orders[rows], is_nonlinear)
        choice.put(rows, before.where(is_nonlinear & ~_is_nonlinear(found), found))
        before = found
    return choices


def _is_nonlinear(choice: Choice) -> Bools:
    return np.asarray((choice.tau > 0) & (choice.model != LINEAR))
