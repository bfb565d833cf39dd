"""`model="kernel"`: a learnt map of one step, iterated.

Its form is settled by runs over held-out samples up to the start, whatever leads are asked for.
"""

from collections.abc import Mapping
from functools import partial

import numpy as np

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.blas import one_thread
from xr_embed.kernels.learnt_map import (
    KERNEL_DELAYS,
    Fit,
    Form,
    Outline,
    Samples,
    StepMap,
    best_form,
    fit,
    follow,
    is_smooth,
    to_learn_from,
    unseen_runs,
)
from xr_embed.kernels.prediction.fitting import state_space
from xr_embed.kernels.prediction.models.state_space import OnDelays
from xr_embed.kernels.prediction.past import Past
from xr_embed.kernels.prediction.settings import Choice, Fixed
from xr_embed.kernels.prediction.stages import Stages
from xr_embed.kernels.prediction.task import Task
from xr_embed.kernels.reconstruction.delay import automatic
from xr_embed.kernels.reconstruction.feedback import Selection, feedback_lags, selection

_RUNG, _POOLED_RUNGS = 1.04, 8  # the ratio of successive leads, and how many share a weight
_SHORTEST_FEEDBACK = 3  # samples; the usual shapes hold any shorter
_LONGEST_RUN = 16  # missing samples that the map forecasts
_NUDGE = 1e-5  # of the spread, for a derivative
_MOST_HELD = 1 << 20  # samples in the histories that are run at once


def channels(task: Task, row: int) -> Floats:
    """One series by time and channel, as `Samples` takes it."""
    if task.joint is None:
        return task.x[row, :, None]
    return np.column_stack([*task.joint[row], task.x[row]])


def long_feedbacks(past: Task, fixed: Fixed) -> dict[int, Selection]:
    """By row, where the state is open. A flow is probed half a delay ahead, to outrun its noise."""

    def search() -> dict[int, Selection]:
        signals, leads = past.signals, np.ones(len(past.x), np.int64)
        if (flows := np.flatnonzero(past.once(is_smooth, partial(is_smooth, past.x)))).size:
            leads[flows] = (automatic(signals.take(flows)) + 1) // 2
        rows = np.flatnonzero(feedback_lags(signals, leads) >= _SHORTEST_FEEDBACK).tolist()
        return {row: found for row in rows if (found := selection(signals, row, int(leads[row])))}

    is_open = past.joint is None and fixed.tau is None and fixed.d is None
    return past.once(long_feedbacks, search) if is_open else {}


def best_forms(past: Task, fixed: Fixed, wanted: Bools, *, is_needed: bool) -> dict[int, Form]:
    """By row. Unless a map `is_needed`, a search without promise ends early."""
    found = {}
    rows = np.flatnonzero(wanted & ~fixed.unset(len(past.x)))
    orders = state_space.autoregression(past.take(rows)).d if rows.size else rows
    with one_thread():
        for row, order in zip(rows.tolist(), orders.tolist(), strict=True):
            tau, d = (None if each is None else int(each[row]) for each in (fixed.tau, fixed.d))
            values, order = channels(past, row), max(order, 1)
            lags = () if fixed.lags is None else fixed.lags[row]
            state = Outline(tau, d, lags, long_feedbacks(past, fixed).get(row))
            if form := best_form(values, past.variables, state, order, is_needed=is_needed):
                found[row] = form
    return found


class Kernel(OnDelays):
    """`forecasts` also fills in `fidelity`, by series and lead: the weight that least squares gives
    the runs against the mean, on the samples up to the start.
    """

    name, most_delays = "kernel", KERNEL_DELAYS

    def fit(self, past: Past) -> None:
        every = np.ones(past.rows, np.bool_)
        forms = best_forms(self.state(past.departures), past.fixed, every, is_needed=True)
        self.take_forms(forms, needs_whole_state=past.fixed.d is not None)

    def take_forms(self, forms: Mapping[int, Form], *, needs_whole_state: bool) -> None:
        self.forms, self.choice = forms, Choice.none(self.past.rows)
        for row, form in forms.items():
            self.choice.model[row], self.choice.lags[row] = Kernel.name, form.shape.uneven
            self.choice.tau[row], self.choice.d[row] = form.shape.tau, form.shape.d
        self._orbits: Floats | None = None
        self.needed = self.choice.d if needs_whole_state else 1

    def state(self, task: Task) -> Task:
        return self.past.with_state(task)

    def forecasts(self, stages: Stages) -> Floats:
        """An orbit passes through all leads, so it is run once and kept."""
        whole = stages.whole.task
        if self._orbits is None:
            self.fidelity = np.zeros((self.past.rows, len(whole.leads)))
            self._orbits = self._runs(stages.whole, slopes=False)[..., 0]
        return self._orbits[..., np.searchsorted(whole.leads, stages.task.leads)]

    def slopes(self, stages: Stages) -> Floats:
        return self._runs(stages, slopes=True)

    def _runs(self, stages: Stages, *, slopes: bool) -> Floats:
        # Skill grows so fast with a library that origins before the start, with only their own
        # short past to learn from, would make the first intervals a thousand times too wide.
        return Stages(stages.task, stages.waves, fits_early=False).collect(
            partial(self._in_stage, stages.task, slopes),
            cycle_back=bool(stages.waves.cycles) and not slopes,
        )

    def _in_stage(self, whole: Task, slopes: bool, stage: Task) -> Floats:
        task = self.state(stage)
        result = task.empty(max(int(self.choice.d.max()), 1) * task.variables if slopes else 1)
        has_state = task.states(self.choice, self.needed).complete()
        for row, form in self.forms.items():
            origins, values = task.origins[row], channels(task, row)
            is_asked = (origins >= 0) & has_state[row, origins]
            if not is_asked.any():
                continue
            samples = Samples(values, task.variables)
            library = Samples(to_learn_from(values[stage.first : stage.start + 1]), task.variables)
            early = np.flatnonzero(is_asked & (origins < whole.start))
            with one_thread():
                if not (learnt := fit(library, form.shape, form.ridge)):
                    continue
                step = learnt.map()
                if values.shape[1] == 1 and np.isfinite(form.shape.width):
                    earliest = origins[early].min(initial=stage.start)
                    _forecast_gaps(step, samples, earliest - 2 * form.shape.span)
                if early.size and not slopes:  # these serve only for their errors
                    result[row, early, :, 0] = self._early_runs(
                        whole, row, learnt, samples, origins[early], stage.first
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
        self, task: Task, row: int, fit: Fit, samples: Samples, origins: Ints, first: int
    ) -> Floats:
        """By origin and lead. They pass through a ladder of leads, on which `fidelity` is found."""
        rungs = np.unique(_RUNG ** np.arange(np.log(task.leads[-1]) / np.log(_RUNG) + 1) // 1)
        rungs = rungs[rungs <= task.leads[-1]].astype(np.int64)
        leads, histories = np.union1d(rungs, task.leads), samples.histories(origins, fit.shape.span)
        runs = unseen_runs(fit, origins - first, histories, leads, task.x.shape[1] - origins)
        past = np.append(samples.values[: task.start + 1, -1], np.nan)
        outcomes, mean = past.take(origins[:, None] + rungs, mode="clip"), np.nanmean(past)
        weights = _rung_weights(runs[:, np.isin(leads, rungs)] - mean, outcomes - mean)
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


def _rung_weights(runs: Floats, outcomes: Floats) -> Floats:
    """By least squares, over each rung and some before it."""
    products = np.array([runs * outcomes, np.where(np.isnan(outcomes), np.nan, runs**2)])
    # Summed in turn, so that the rounding is the same however many rungs there are.
    totals = np.nancumsum(products, axis=1)[:, -1].cumsum(axis=1)
    shared, squares = totals - np.pad(totals, ((0, 0), (_POOLED_RUNGS, 0)))[:, :-_POOLED_RUNGS]
    weights = np.divide(shared, squares, out=np.zeros(len(squares)), where=squares > 0)
    return np.asarray(weights.clip(0, 1))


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
