"""`model="kernel"`: a learnt map of one step, iterated.

Its form is settled by runs over held-out samples before the start, whatever leads are asked for.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.blas import one_thread
from xr_embed.kernels.prediction import step_map
from xr_embed.kernels.prediction.orbits import StepMap, follow
from xr_embed.kernels.prediction.plan import KERNEL, KERNEL_DELAYS, Choice, Fixed
from xr_embed.kernels.prediction.stages import Stage, Stages
from xr_embed.kernels.prediction.step_map import Samples, Shape
from xr_embed.kernels.prediction.task import Task

# Kernel widths by dimension. Many delays average noise away, but fold the attractor more tightly.
_WIDTHS = {1: 1.0, 3: 2.5, 12: 2.5, 24: 1.5, 36: 1.5, KERNEL_DELAYS: 1.0}
_MOST_COORDINATES = 120  # of a joint state whose `d` is open
_DELAYS, _FIXED_WIDTHS = (1, 2, 4, 8, 16), (1.0, 2.5)  # to try with a given d
_SPACED = (Shape(3, 36, 1.5), Shape(9, 36, 1.5))  # for a finely sampled flow
_RIDGES = (30.0, 3e-2, 1e-3, 1e-5, 1e-7, 1e-9)  # the first leaves little but a linear map
# In the logarithm of the error. On noise, one of the many flexible maps gains a little by luck.
_CLEARLY_WORSE, _HANDICAP = 0.15, 0.3
_SPANS_PER_RECORD = 5
_CHOICE_SAMPLES, _HELD_OUT, _TRIALS = 2_000, 0.25, 32  # the latest samples, a share, and origins
_TRIAL_LEADS = np.array([1, *range(5, 50, 5)])
_EXACT = 1e-4  # of the spread: smaller errors are all as good
_NUDGE = 1e-5  # of the spread, for a derivative
_MOST_HELD = 1 << 20  # samples in the histories that are run at once


class Form(NamedTuple):
    error: float
    shape: Shape
    ridge: float


_NO_FORM = Form(np.inf, Shape(0, 0, 0.0), 0.0)


class KernelModel:
    """`with_state` joins the further variables to a task."""

    def __init__(self, stages: Stages, with_state: Callable[[Task], Task], fixed: Fixed) -> None:
        self.stages, self.with_state = stages, with_state
        self.needs_whole_state = fixed.d is not None
        self.past = past = with_state(stages.past)
        self.forms = [_NO_FORM] * len(past.x)
        with one_thread():
            for row in np.flatnonzero(~fixed.unset(len(past.x))).tolist():
                tau, d = (None if each is None else int(each[row]) for each in (fixed.tau, fixed.d))
                self.forms[row] = _choose(_channels(past, row), past.variables, tau, d)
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
            values = _channels(task, row)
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
                # Forecasts from before the start serve only for their errors.
                reaches = np.where(times < whole.start, whole.x.shape[1] - times, task.leads[-1])
                if slopes:
                    found = _derivatives(step, histories, task.leads, reaches)
                    result[row, columns, :, : found.shape[2]] = found
                else:
                    result[row, columns, :, 0] = follow(step, histories, task.leads, reaches)
        return result

    def _past_without(self, row: int, first: int, last: int) -> Floats:
        """The library for some origins before the start: the start's, less what follows them.

        Skill grows so fast with a library that the errors from their own short past would make
        the first intervals a thousand times too wide.
        """
        values = _channels(self.past, row).copy()
        times = np.arange(-len(values), 0) + self.stages.task.start + 1
        values[(first < times) & (times <= last + 1)] = np.nan
        return values


def _channels(task: Task, row: int) -> Floats:
    if task.joint is None:
        return task.x[row, :, None]
    return np.column_stack([*task.joint[row], task.x[row]])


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


def _choose(values: Floats, variables: int, tau: int | None, d: int | None) -> Form:
    known = np.flatnonzero(~np.isnan(values).any(axis=1))[-_CHOICE_SAMPLES:]
    if len(known) <= step_map.FEWEST_STATES or not np.ptp(values[known, -1]):
        return _NO_FORM
    trial = _Trial(values[known[0] : known[-1] + 1], variables, known - known[0])
    return min(map(trial.best_form, _shapes(len(known), variables, tau, d)))


def _shapes(size: int, variables: int, tau: int | None, d: int | None) -> list[Shape]:
    """Those that a record has room for, and in any case the shortest."""
    if d is not None:
        delays = [tau] if tau else _DELAYS if d > 1 else [1]
        shapes = [Shape(delay, d, width) for delay in delays for width in _FIXED_WIDTHS]
    else:
        shapes = [Shape(tau or 1, count, width) for count, width in _WIDTHS.items()]
        shapes += _SPACED if tau is None else ()
        most = max(_MOST_COORDINATES // variables, 1)
        shapes = [shape for shape in shapes if shape.d <= most]
    room = max(size // _SPANS_PER_RECORD, shapes[0].span)
    return [shape for shape in shapes if shape.span <= room]


class _Trial:
    """Maps are fitted to the earlier samples, and run from origins among the later ones."""

    def __init__(self, values: Floats, variables: int, known: Ints) -> None:
        split = int(len(known) * (1 - _HELD_OUT))
        self.library = Samples(values[: known[split] + 1], variables)
        self.samples = Samples(values, variables)
        self.origins = step_map.spread(known[split:-1], _TRIALS)
        target = np.append(values[:, -1], np.full(_TRIAL_LEADS[-1], np.nan))
        self.observed = target[self.origins[:, None] + _TRIAL_LEADS]
        self.least_error = _EXACT * np.nanstd(target)
        self.persistence = self.errors(target[self.origins, None])

    def best_form(self, shape: Shape) -> Form:
        """Lower the ridge until that clearly does harm."""
        best, least = _NO_FORM, np.inf
        steps = step_map.fit(self.library, shape, _RIDGES, draft=True)
        for ridge, step in zip(_RIDGES, steps, strict=False):
            errors = self.errors(self.run(step))
            if not errors.size:
                break
            error = float(errors.mean())
            if error > least + _CLEARLY_WORSE:
                break
            least = min(least, error)
            if ridge < _RIDGES[0]:
                error += _HANDICAP if errors[0] < self.persistence[0] else np.inf
            if error < best.error:
                best = Form(error, shape, ridge)
        return best

    def run(self, step: StepMap) -> Floats:
        histories = self.samples.histories(self.origins, step.lags[-1] + 1)
        return follow(step, histories, _TRIAL_LEADS, np.full(len(histories), _TRIAL_LEADS[-1]))

    def errors(self, forecasts: Floats) -> Floats:
        """By lead, as logarithms, since errors grow so fast that the last would drown the rest."""
        is_known = ~np.isnan(self.observed)
        sums = np.where(is_known, np.abs(forecasts - self.observed), 0).sum(axis=0)
        counts = is_known.sum(axis=0)
        means = sums[counts > 0] / counts[counts > 0]
        return np.asarray(np.log(np.maximum(means, self.least_error)))
