"""The one distribution of every model's forecasts: a size times a shape, within the limits."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.prediction import limits
from xr_embed.kernels.prediction.errors import shapes, signs, sizes
from xr_embed.kernels.prediction.task import Task
from xr_embed.kernels.seasons.cycles import Cycle


class Outlook(NamedTuple):
    """What a model says, by series, origin and lead. The limits broadcast, and have no leads."""

    forecast: Floats
    floor: Floats
    ceiling: Floats
    doubt: Floats | None = None  # how many times larger than usual it expects its error to be


class Distribution:
    """Takes the leads of a task a few at a time, the shortest first, with the rungs among them."""

    def __init__(
        self, task: Task, inits: int, cycles: Sequence[Cycle], memories: Floats, average: int
    ) -> None:
        self._task, self._inits, self._waves = task, inits, _waves(cycles)
        self._memories, self._average = memories, average
        self._sizes = sizes.Sizes(task.origins, int(task.leads[-1]))
        self._is_proportional = limits.is_proportional(task, may_be_zero=True).swapaxes(1, 2)
        # A falling trend may not go on, and the error is then that of the present level.
        is_trending = limits.is_proportional(task, may_be_zero=False)
        self._least_levels = np.where(is_trending, task.at_origins(task.x), 0.0).swapaxes(1, 2)

    def answers(
        self, outlook: Outlook, part: Task, levels: Floats, edges: Floats, *, scores: bool
    ) -> shapes.Answers:
        """`part` is the task with some of its leads."""
        origins, leads = part.origins, part.leads
        forecast = _by_lead(outlook.forecast)
        observed = part.once(_by_lead, lambda: _by_lead(part.observed))
        doubts = np.zeros((0, 0, 0)) if outlook.doubt is None else _by_lead(outlook.doubt)
        scaled = np.where(self._is_proportional, np.maximum(forecast, self._least_levels), np.nan)
        first_init = origins.shape[1] - self._inits
        record = signs.Record(
            observed - forecast,
            forecast,
            doubts,
            scaled,
            self._task.x,
            self._average,
            origins,
            leads,
            self._waves,
            self._memories,
            first_init,
        )
        ends = outlook.floor, outlook.ceiling, *limits.extremes(self._task)
        floor, ceiling, low, high = (_by_origin(each, origins) for each in ends)
        expected, spans = self._sizes.expected(record)
        sized = shapes.Sized(
            forecast, observed, expected, spans, floor, ceiling, low, high, origins, leads
        )
        return shapes.answers(sized, self._inits, levels, edges, scores=scores)


def _by_lead(values: Floats) -> Floats:
    return np.array(values.swapaxes(1, 2), order="C")


def _by_origin(limit: Floats, origins: Ints) -> Floats:
    whole = np.empty((*origins.shape, 1))
    whole[:] = limit
    return whole.reshape(origins.shape)


def _waves(cycles: Sequence[Cycle]) -> Floats:
    """The first harmonic of each of two cycles, or the first two of one."""
    if not cycles:
        return np.zeros((1, signs.WAVES))
    angle = 4 * np.pi * cycles[0].turns
    second = cycles[1].waves if len(cycles) > 1 else np.column_stack([np.cos(angle), np.sin(angle)])
    return np.hstack([cycles[0].waves, second])
