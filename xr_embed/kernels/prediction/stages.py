"""Fits that are too costly for every origin are renewed in stages, as the record grows.

A stage serves the origins from its fit up to the next. It has the cycle of the samples up to its
fit, and the whole record so far as departures from that one cycle.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.prediction.fitting.harmonics import Waves, mean_cycle
from xr_embed.kernels.prediction.task import Memo, Task, library_start

_GROWTH = 1.2  # of a record's length from one fit to the next
_FINE_CYCLE = 50  # samples
_AMPLE_SAMPLES, _AMPLE_CYCLES = 3_000, 8
_STRIDE_IF_AMPLE = 4  # so many times that growth doubles the record


def fit_times(task: Task, every: int | None = None) -> Ints:
    """One fit is at the start. Others come `every` samples, or as a fifth of a library is new."""
    known, end = task.start + 1, min(task.limit + 1, task.x.shape[1])
    back, ahead = (
        int(np.log(max(ratio, 1)) / np.log(_GROWTH)) + 1 for ratio in (known, end / known)
    )
    times = np.ceil(known * _GROWTH ** np.arange(-back, ahead + 1.0)).astype(np.int64) - 1
    if every:
        times = np.union1d(times[times < task.start], np.arange(task.start, end, every))
    elif task.window:
        every = max(round(task.window * (_GROWTH - 1)), 1)
        times = np.union1d(times[times < task.window], np.arange(task.start % every, end, every))
    return np.unique(times[times < end])


class _Stage(NamedTuple):
    task: Task  # of departures, cut off after the stage's origins; its start is the stage's fit
    columns: slice  # of those among all origins
    cycle: Floats  # at the valid times


class Stages:
    """The stages of a task, with the cycles of some `waves`.

    Unless it `fits_early`, the stage of the start also serves the origins before it.
    """

    def __init__(self, task: Task, waves: Waves, *, fits_early: bool = True) -> None:
        self.task, self.waves, self.fits_early = task, waves, fits_early
        self._whole: Stages | None = None
        self._cycles = Memo()

    def at(self, leads: Ints) -> "Stages":
        """The same for some of the leads."""
        if len(leads) == len(self.task.leads):
            return self
        part = Stages(replace(self.task, leads=leads), self.waves)
        part._whole, part._cycles = self, self._cycles
        return part

    @property
    def whole(self) -> "Stages":
        """With all the leads."""
        return self._whole or self

    def apply(self, model: Callable[[Task], Floats], *, cycle_back: bool = True) -> Floats:
        """Run a model that learns at every origin, and so needs stages only for the cycle."""
        return self.collect(model, cycle_back=cycle_back) if self.waves.cycles else model(self.task)

    def collect(self, model: Callable[[Task], Floats], *, cycle_back: bool = True) -> Floats:
        """Join what a model gives in each stage. That may have further axes after the leads."""
        result = None
        for stage in self._stages:
            values = model(stage.task)
            if result is None:
                result = self.task.empty(*values.shape[3:])
            if cycle_back:
                values = values + np.expand_dims(stage.cycle, tuple(range(3, values.ndim)))
            served = stage.task.origins >= 0
            result[:, stage.columns][served] = values[served]
        assert result is not None
        return result

    @cached_property
    def _stages(self) -> list[_Stage]:
        task, times, stages = self.task, self._fit_times(), []
        reach = min(int(self.whole.task.leads[-1]), task.x.shape[1])
        due = task.origins if self.fits_early else np.maximum(task.origins, task.start)
        served_by = np.where(task.origins < 0, -1, np.searchsorted(times, due, "right") - 1)
        for fit in np.unique(served_by[served_by >= 0]).tolist():
            used = np.flatnonzero((served_by == fit).any(axis=0))
            columns = slice(used[0], used[-1] + 1)
            origins = np.where(served_by[:, columns] == fit, task.origins[:, columns], -1)
            last, stop = int(times[fit]), max(int(origins.max()), int(times[fit])) + 1
            known = max(last, self._earliest_cycle)
            first = library_start(known, task.window)
            fitted = partial(mean_cycle, task.x, self.waves, first, known, stop + reach)
            cycle = self._cycles(fit, fitted)
            x = task.x[:, :stop] - cycle[:, :stop]
            others = None if task.others is None else task.others[:, :, :stop]
            part = replace(task, x=x, origins=origins, start=last, others=others)
            # A lead longer than the past has no forecast, however much of the cycle is at hand.
            ahead = np.where(task.leads <= origins[..., None], part.at_leads(cycle), np.nan)
            stages.append(_Stage(part, columns, ahead))
        return stages

    def _fit_times(self) -> Ints:
        """Skip fits that would change little: some before the start, and most on a long past."""
        times = fit_times(self.task)
        if self.task.window:
            return times
        ample = max([_AMPLE_SAMPLES, *(_AMPLE_CYCLES * each.period for each in self.waves.cycles)])
        places = np.arange(len(times)) - np.searchsorted(times, self.task.start)
        stride = np.where(times >= ample, _STRIDE_IF_AMPLE, np.where(places < 0, 2, 1))
        return np.union1d(times[:1], times[places % stride == 0])

    @cached_property
    def _earliest_cycle(self) -> int:
        """Stages before this slot borrow its cycle, or their errors would speak against the cycle.

        That is harmless only before the start, and where samples far outnumber the harmonics.
        """
        periods = [each.period for each in self.waves.cycles if each.period >= _FINE_CYCLE]
        return min(round(2 * max(periods, default=0)), self.task.start)
