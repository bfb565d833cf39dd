"""Choosing the form of a map of one step, by its runs over held-out samples."""

from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.prediction import step_map
from xr_embed.kernels.prediction.orbits import StepMap, follow
from xr_embed.kernels.prediction.plan import KERNEL_DELAYS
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
TRIAL_LEADS = np.array([1, *range(5, 50, 5)])
_EXACT = 1e-4  # of the spread: smaller errors are all as good


class Form(NamedTuple):
    error: float
    shape: Shape
    ridge: float


NO_FORM = Form(np.inf, Shape(0, 0, 0.0), 0.0)


def channels(task: Task, row: int) -> Floats:
    """One series by time and channel, as `Samples` takes it."""
    if task.joint is None:
        return task.x[row, :, None]
    return np.column_stack([*task.joint[row], task.x[row]])


def choose(values: Floats, variables: int, tau: int | None, d: int | None) -> Form:
    trial = Trial.of_latest(values, variables, _CHOICE_SAMPLES)
    if trial is None:
        return NO_FORM
    return min(map(trial.best_form, _shapes(trial.size, variables, tau, d)))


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


class Trial:
    """Maps are fitted to the earlier samples, and run from origins among the later ones."""

    def __init__(self, values: Floats, variables: int, known: Ints) -> None:
        self.size = len(known)
        split = int(len(known) * (1 - _HELD_OUT))
        self.library = Samples(values[: known[split] + 1], variables)
        self.samples = Samples(values, variables)
        self.origins = step_map.spread(known[split:-1], _TRIALS)
        target = np.append(values[:, -1], np.full(TRIAL_LEADS[-1], np.nan))
        self.observed = target[self.origins[:, None] + TRIAL_LEADS]
        self.least_error = _EXACT * np.nanstd(target)
        self.persistence = self.errors(target[self.origins, None])

    @classmethod
    def of_latest(cls, values: Floats, variables: int, most: int) -> "Trial | None":
        """On up to `most` valid samples; None if they are too few or do not vary."""
        known = np.flatnonzero(~np.isnan(values).any(axis=1))[-most:]
        if len(known) <= step_map.FEWEST_STATES or not np.ptp(values[known, -1]):
            return None
        return cls(values[known[0] : known[-1] + 1], variables, known - known[0])

    def best_form(self, shape: Shape) -> Form:
        """Lower the ridge until that clearly does harm."""
        best, least = NO_FORM, np.inf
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
        return follow(step, histories, TRIAL_LEADS, np.full(len(histories), TRIAL_LEADS[-1]))

    def errors(self, forecasts: Floats) -> Floats:
        """By lead, as logarithms, since errors grow so fast that the last would drown the rest."""
        is_known = ~np.isnan(self.observed)
        sums = np.where(is_known, np.abs(forecasts - self.observed), 0).sum(axis=0)
        counts = is_known.sum(axis=0)
        means = sums[counts > 0] / counts[counts > 0]
        return np.asarray(np.log(np.maximum(means, self.least_error)))
