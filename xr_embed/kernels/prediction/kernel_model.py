"""`model="kernel"`: a learnt map of one step, iterated.

Its form is settled by runs over held-out samples before the start, whatever leads are asked for.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.blas import one_thread
from xr_embed.kernels.prediction import step_map
from xr_embed.kernels.prediction.orbits import StepMap, follow
from xr_embed.kernels.prediction.plan import KERNEL, Choice, Fixed
from xr_embed.kernels.prediction.stages import Stage, Stages
from xr_embed.kernels.prediction.step_forms import NO_FORM, channels, choose
from xr_embed.kernels.prediction.step_map import Samples
from xr_embed.kernels.prediction.task import Task

_NUDGE = 1e-5  # of the spread, for a derivative
_MOST_HELD = 1 << 20  # samples in the histories that are run at once


class KernelModel:
    """`with_state` joins the further variables to a task.

    As a candidate in a blend, it serves only the series in `promising`, and yields to gaps.
    """

    def __init__(
        self,
        stages: Stages,
        with_state: Callable[[Task], Task],
        fixed: Fixed,
        promising: Bools | None = None,
    ) -> None:
        self.stages, self.with_state = stages, with_state
        self.is_candidate = promising is not None
        self.needs_whole_state = fixed.d is not None and not self.is_candidate
        self.past = past = with_state(stages.past)
        self.forms = [NO_FORM] * len(past.x)
        is_wanted = ~fixed.unset(len(past.x)) & (True if promising is None else promising)
        with one_thread():
            for row in np.flatnonzero(is_wanted).tolist():
                tau, d = (None if each is None else int(each[row]) for each in (fixed.tau, fixed.d))
                self.forms[row] = choose(channels(past, row), past.variables, tau, d)
        taus, ds = np.array([(form.shape.tau, form.shape.d) for form in self.forms]).T
        self.choice = Choice.of(KERNEL, taus, ds)

    def forecasts(self) -> Floats:
        values = self.stages.collect(self._in_stage, cycle_back=bool(self.stages.phases))
        return values[..., 0]

    def slopes(self) -> Floats:
        """Add an axis for the derivatives by each coordinate, in the order of `States`."""
        return self.stages.collect(partial(self._in_stage, slopes=True), cycle_back=False)

    def _in_stage(self, stage: Stage, slopes: bool = False) -> Floats:
        task, whole = self.with_state(stage.task), self.stages.task
        result = task.empty(max(int(self.choice.d.max()), 1) * task.variables if slopes else 1)
        needed = self.choice.d if self.needs_whole_state else 1
        has_state = task.states(self.choice.tau, needed).complete()
        earliest = whole.start if slopes else 0
        for row, (origins, form) in enumerate(zip(task.origins, self.forms, strict=True)):
            asked = np.flatnonzero((origins >= earliest) & has_state[row, origins])
            if not asked.size:
                continue
            values = channels(task, row)
            if draft := stage.last < whole.start:
                library = self._past_without(row, origins[asked[0]], origins[asked[-1]])
            else:
                library = values[stage.first : stage.last + 1]
            with one_thread():
                known = Samples(library, task.variables)
                step = next(step_map.fit(known, form.shape, (form.ridge,), draft=draft), None)
            if step is None:
                continue
            samples = Samples(values, task.variables)
            size = max(_MOST_HELD // (form.shape.span * values.shape[1]), 1)
            for columns in np.split(asked, range(size, len(asked), size)):
                times = origins[columns]
                histories = samples.histories(times, form.shape.span)
                reaches = self._reaches(times)
                if slopes:
                    found = _derivatives(step, histories, task.leads, reaches)
                    result[row, columns, :, : found.shape[2]] = found
                else:
                    result[row, columns, :, 0] = follow(step, histories, task.leads, reaches)
        return result

    def _reaches(self, origins: Ints) -> Ints:
        """The longest lead that is of use at each origin."""
        if self.is_candidate:  # a blend has none longer than the past
            return origins
        task = self.stages.task
        # Forecasts from before the start serve only for their errors.
        to_the_end = task.x.shape[1] - origins
        return np.asarray(np.where(origins < task.start, to_the_end, task.leads[-1]))

    def _past_without(self, row: int, first: int, last: int) -> Floats:
        """The library for some origins before the start: the start's, less what follows them.

        Skill grows so fast with a library that the errors from their own short past would make
        the first intervals a thousand times too wide.
        """
        values = channels(self.past, row).copy()
        times = np.arange(-len(values), 0) + self.stages.task.start + 1
        values[(first < times) & (times <= last + 1)] = np.nan
        return values


def _derivatives(step: StepMap, histories: Floats, leads: Ints, reaches: Ints) -> Floats:
    """Central differences, by origin, lead and coordinate."""
    size = _NUDGE * (step.highest - step.lowest)[: step.variables].max()
    slopes = []
    for delay, variable in np.ndindex(len(step.lags), step.variables):
        nudge = np.zeros(histories.shape[1:])
        nudge[-1 - step.lags[delay], variable] = size
        above, below = (follow(step, histories + each, leads, reaches) for each in (nudge, -nudge))
        slopes.append((above - below) / (2 * size))
    return np.stack(slopes, axis=2)
