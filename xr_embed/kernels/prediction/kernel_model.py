"""`model="kernel"`: a learnt map of one step, iterated.

Its form is settled by runs over held-out samples up to the start, whatever leads are asked for.
"""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.blas import one_thread
from xr_embed.kernels.learnt_map import fitting
from xr_embed.kernels.learnt_map.fitting import Fit
from xr_embed.kernels.learnt_map.forms import Form, Trial, choose, to_learn_from, unseen_runs
from xr_embed.kernels.learnt_map.orbits import StepMap, follow
from xr_embed.kernels.learnt_map.samples import Samples
from xr_embed.kernels.prediction import models
from xr_embed.kernels.prediction.plan import KERNEL, Choice, Fixed
from xr_embed.kernels.prediction.stages import Stage, Stages
from xr_embed.kernels.prediction.task import Task

_RUNG, _POOLED_RUNGS = 1.04, 8  # the ratio of successive leads, and how many share a weight
_LONGEST_RUN = 16  # missing samples that the map forecasts
_NUDGE = 1e-5  # of the spread, for a derivative
_MOST_HELD = 1 << 20  # samples in the histories that are run at once


def channels(task: Task, row: int) -> Floats:
    """One series by time and channel, as `Samples` takes it."""
    if task.joint is None:
        return task.x[row, :, None]
    return np.column_stack([*task.joint[row], task.x[row]])


def forms(past: Task, fixed: Fixed, wanted: Bools, *, is_needed: bool) -> dict[int, Form]:
    """By row. Unless a map `is_needed`, a search without promise ends early."""
    found = {}
    rows = np.flatnonzero(wanted & ~fixed.unset(len(past.x)))
    orders = models.autoregression(past.take(rows)).d if rows.size else rows
    with one_thread():
        for row, order in zip(rows.tolist(), orders.tolist(), strict=True):
            tau, d = (None if each is None else int(each[row]) for each in (fixed.tau, fixed.d))
            if trial := Trial.of(to_learn_from(channels(past, row)), past.variables):
                found[row] = choose(trial, tau, d, max(order, 1), is_needed=is_needed)
    return found


def as_choice(forms: Mapping[int, Form], rows: int) -> Choice:
    choice = Choice.of(KERNEL, np.zeros(rows, np.int64), 0)
    for row, form in forms.items():
        choice.tau[row], choice.d[row] = form.shape.tau, form.shape.d
    return choice


class KernelModel:
    """Runs of the `forms`, by row. `with_state` joins the further variables to a task.

    `forecasts` also fills in `fidelity`, by series and lead: the weight that least squares gives
    the runs against the mean, on the samples up to the start.
    """

    def __init__(
        self,
        stages: Stages,
        with_state: Callable[[Task], Task],
        forms: Mapping[int, Form],
        *,
        needs_whole_state: bool = False,
    ) -> None:
        # Skill grows so fast with a library that origins before the start, with only their own
        # short past to learn from, would make the first intervals a thousand times too wide.
        self.stages = Stages(stages.task, stages.phases, fits_early=False)
        self.with_state, self.forms = with_state, forms
        self.choice = as_choice(forms, len(stages.task.x))
        self.needed = self.choice.d if needs_whole_state else 1
        self.fidelity = np.zeros((len(stages.task.x), len(stages.task.leads)))

    def forecasts(self) -> Floats:
        values = self.stages.collect(self._in_stage, cycle_back=bool(self.stages.phases))
        return values[..., 0]

    def slopes(self) -> Floats:
        """Add an axis for the derivatives by each coordinate, in the order of `States`."""
        return self.stages.collect(partial(self._in_stage, slopes=True), cycle_back=False)

    def _in_stage(self, stage: Stage, slopes: bool = False) -> Floats:
        task, whole = self.with_state(stage.task), self.stages.task
        result = task.empty(max(int(self.choice.d.max()), 1) * task.variables if slopes else 1)
        has_state = task.states(self.choice.tau, self.needed).complete()
        for row, form in self.forms.items():
            origins, values = task.origins[row], channels(task, row)
            is_asked = (origins >= 0) & has_state[row, origins]
            if not is_asked.any():
                continue
            samples = Samples(values, task.variables)
            library = Samples(to_learn_from(values[stage.first : stage.last + 1]), task.variables)
            early = np.flatnonzero(is_asked & (origins < whole.start))
            with one_thread():
                if not (fit := fitting.fit(library, form.shape, form.ridge)):
                    continue
                step = fit.map()
                if values.shape[1] == 1 and np.isfinite(form.shape.width):
                    earliest = origins[early].min(initial=stage.last)
                    _forecast_gaps(step, samples, earliest - 2 * form.shape.span)
                if early.size and not slopes:  # these serve only for their errors
                    result[row, early, :, 0] = self._early_runs(
                        row, fit, samples, origins[early], stage
                    )
            asked = np.flatnonzero(is_asked & (origins >= whole.start))
            size = max(_MOST_HELD // (form.shape.span * values.shape[1]), 1)
            for at in range(0, len(asked), size):
                columns = asked[at : at + size]
                histories = samples.histories(origins[columns], form.shape.span)
                if slopes:
                    found = _derivatives(step, histories, task.leads)
                    result[row, columns, :, : found.shape[2]] = found
                else:
                    result[row, columns, :, 0] = follow(step, histories, task.leads)
        return result

    def _early_runs(
        self, row: int, fit: Fit, samples: Samples, origins: Ints, stage: Stage
    ) -> Floats:
        """By origin and lead. They pass through a ladder of leads, on which `fidelity` is found."""
        task = self.stages.task
        rungs = np.unique(_RUNG ** np.arange(np.log(task.leads[-1]) / np.log(_RUNG) + 1) // 1)
        rungs = rungs[rungs <= task.leads[-1]].astype(np.int64)
        leads, histories = np.union1d(rungs, task.leads), samples.histories(origins, fit.shape.span)
        runs = unseen_runs(fit, origins - stage.first, histories, leads, task.x.shape[1] - origins)
        past = np.append(samples.values[: task.start + 1, -1], np.nan)
        outcomes, mean = past.take(origins[:, None] + rungs, mode="clip"), np.nanmean(past)
        weights = _falling_weights(runs[:, np.isin(leads, rungs)] - mean, outcomes - mean)
        self.fidelity[row] = weights[np.searchsorted(rungs, task.leads, "right") - 1]
        return runs[:, np.isin(leads, task.leads)]


def _forecast_gaps(step: StepMap, samples: Samples, first: int) -> None:
    """Fill a single series' short gaps from `first` on by the map, which errs less than a line."""
    span, known = int(step.lags[-1]) + 1, np.flatnonzero(samples.is_whole)
    lengths = np.diff(known) - 1
    is_filled = (lengths > 0) & (lengths <= _LONGEST_RUN) & (known[:-1] >= max(first, span))
    for last, length in zip(known[:-1][is_filled], lengths[is_filled], strict=True):
        leads = np.arange(1, length + 1)
        history = samples.histories(np.array([last]), span)
        samples.filled[last + leads, 0] = follow(step, history, leads)[0]


def _falling_weights(runs: Floats, outcomes: Floats) -> Floats:
    """By rung. They never rise, since the few runs that reach far may be right by luck."""
    products = np.array([runs * outcomes, np.where(np.isnan(outcomes), np.nan, runs**2)])
    # Summed in turn, so that the rounding is the same however many rungs there are.
    totals = np.nancumsum(products, axis=1)[:, -1].cumsum(axis=1)
    shared, squares = totals - np.pad(totals, ((0, 0), (_POOLED_RUNGS, 0)))[:, :-_POOLED_RUNGS]
    weights = np.divide(shared, squares, out=np.zeros(len(squares)), where=squares > 0)
    return np.minimum.accumulate(weights.clip(0, 1))


def _derivatives(step: StepMap, histories: Floats, leads: Ints) -> Floats:
    """Central differences, by origin, lead and coordinate."""
    size = _NUDGE * (step.highest - step.lowest)[: step.variables].max()
    slopes = []
    for delay, variable in np.ndindex(len(step.lags), step.variables):
        nudge = np.zeros(histories.shape[1:])
        nudge[-1 - step.lags[delay], variable] = size
        above, below = (follow(step, histories + each, leads) for each in (nudge, -nudge))
        slopes.append((above - below) / (2 * size))
    return np.stack(slopes, axis=2)
