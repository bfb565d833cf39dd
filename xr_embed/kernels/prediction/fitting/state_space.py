"""Forecasts from given origins by each model of the reconstructed space.

Parameters have one value per series, and a series without a model is skipped. Results are
indexed by (series, origin, lead), with NaN where the state has a gap or the library is too small.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.lanes import WIDTH
from xr_embed.kernels.base.pieces import in_pieces
from xr_embed.kernels.prediction.fitting import regression
from xr_embed.kernels.prediction.fitting.regression import Problem, Wanted
from xr_embed.kernels.prediction.settings import Choice
from xr_embed.kernels.prediction.task import Task
from xr_embed.kernels.search.simplex import Simplex
from xr_embed.kernels.search.states import States

SIMPLEX, SMAP, LINEAR = "simplex", "smap", "linear"
HIGHEST_ORDER = 24  # the most coordinates that an automatic choice takes

_WINDOW_SAMPLES = 1 << 20  # of rolling libraries, copied at once
_SAMPLES_PER_ORDER = 5


def predict(task: Task, choice: Choice) -> Floats:
    """Forecast each series by its own model."""
    result = task.empty()
    for model in _PREDICTORS:
        if (rows := np.flatnonzero(choice.model == model)).size:
            result[rows] = _PREDICTORS[model](task.take(rows), choice.take(rows))
    return result


def predict_despite_gaps(task: Task, choice: Choice) -> Floats:
    """Where a state has a gap, use fewer delays, down to the latest sample alone."""
    is_linear = choice.model == LINEAR
    result = predict(task, choice.only(~is_linear))
    if is_linear.any():
        result[is_linear] = linear(task, choice.only(is_linear), Wanted.SHORTENED)[is_linear]
    choice = choice.only(~is_linear)
    if not choice.is_made.any():
        return result
    depth = np.take_along_axis(task.states(choice).depth, task.origins, axis=1)
    lacking = (task.origins >= 0) & (depth > 0) & (depth < choice.d[:, None])
    while lacking.any():
        choice = choice._replace(d=np.maximum(choice.d // 2, 1))
        served = lacking & (depth >= choice.d[:, None])
        some = replace(task, origins=np.where(served, task.origins, -1))
        result[served] = predict(some, choice.only(np.asarray(served.any(axis=1))))[served]
        lacking &= ~served
    return result


def slopes(task: Task, choice: Choice) -> Floats:
    """Add an axis for a linear or S-map forecast's derivatives, in the order of `States`."""
    by_step = (
        _in_windows(partial(_smap, wanted=Wanted.SLOPES), task, choice)
        if (choice.model == SMAP).any()
        else linear(task, choice, Wanted.SLOPES)
    )
    # The fits take each delay as a step from the one before.
    older = np.nan_to_num(by_step[..., task.variables :])
    by_step[..., : older.shape[-1]] -= older
    return by_step


def linear(task: Task, choice: Choice, wanted: Wanted = Wanted.FORECAST) -> Floats:
    problem, result = _prepare(task, choice, wanted)
    size = int(choice.d.max()) * task.variables + WIDTH
    steps = WIDTH * size**2 * (task.x.shape[1] + size * task.origins.shape[1])
    items = len(task.x) * -(-len(task.leads) // WIDTH)
    in_pieces(partial(regression.linear, problem, result), items, steps)
    return _finish(task, result, wanted)


def _smap(task: Task, choice: Choice, wanted: Wanted = Wanted.FORECAST) -> Floats:
    problem, result = _prepare(task, choice, wanted)
    steps = WIDTH * (int(choice.d.max()) * task.variables + 2) ** 2 * task.x.shape[1]
    items = len(task.x) * len(task.leads) * -(-task.origins.shape[1] // WIDTH)
    in_pieces(partial(regression.smap, problem, choice.theta, result), items, steps)
    return _finish(task, result, wanted)


def _prepare(task: Task, choice: Choice, wanted: Wanted) -> tuple[Problem, Floats]:
    states = task.states(choice).with_values(task.centred_state)
    origins, window = task.origins, task.window or task.x.shape[1]
    problem = Problem(states, task.centred, origins, task.leads, task.limit, window, int(wanted))
    d = max(int(choice.d.max()), 1)
    size = {Wanted.BY_DIMENSION: d, Wanted.SLOPES: d * task.variables}.get(wanted, 1)
    return problem, task.empty(size)


def _finish(task: Task, result: Floats, wanted: Wanted) -> Floats:
    if wanted is Wanted.SLOPES:
        return result
    result += task.centre[..., None, None]
    return result if wanted is Wanted.BY_DIMENSION else result[..., 0]


def _simplex(task: Task, choice: Choice) -> Floats:
    result = task.empty()
    for size in np.unique(choice.d).tolist():
        rows = np.flatnonzero(choice.d == size)
        result[rows] = simplex_by_dimension(task.take(rows), choice.take(rows), 1)[..., 0]
    return result


def simplex_by_dimension(task: Task, choice: Choice, dimensions: int) -> Floats:
    """Add an axis for `dimensions` dimensions from the chosen one up."""
    result, (rows, n) = task.empty(dimensions), task.x.shape
    queries = np.zeros((rows, n + 1), bool)  # the last column takes the origins of -1
    queries[np.arange(rows)[:, None], task.origins] = True
    states = task.states(choice, spare=dimensions - 1).with_values(task.levels)
    k = choice.k[:, None] if choice.k.all() else None
    asked = task.origins >= 0
    counts = asked.sum(axis=1, keepdims=True)
    for column, lead in enumerate(task.leads[task.leads < n].tolist()):
        target = np.full((rows, n), np.nan)
        target[:, :-lead] = task.x[:, lead:]
        library = ~np.isnan(target) & (np.arange(n) + lead <= task.limit)
        # A vector is known to the library only once its target is.
        delayed = states._replace(theiler=np.full(rows, lead - 1))
        means = Simplex.find(
            delayed, library, queries[:, :n], dimensions=dimensions, k=k, past_only=True
        ).project(target)
        result[asked, column] = means[np.arange(means.shape[1]) < counts]
    return result


def _in_windows(model: Callable[[Task, Choice], Floats], task: Task, choice: Choice) -> Floats:
    """Give a model that knows no rolling library each origin's window as a series of its own."""
    if task.window is None:
        return model(task, choice)

    def windows(values: Floats) -> Floats:
        padding = np.full((*values.shape[:-1], last), np.nan)
        return sliding_window_view(np.concatenate([padding, values], axis=-1), last + 1, axis=-1)

    last = min(task.window, task.x.shape[1]) - 1
    targets, joint = windows(task.x), None if task.joint is None else windows(task.joint)
    result = model(replace(task, origins=np.full(task.origins.shape, -1), window=None), choice)
    all_rows, all_columns = np.nonzero(task.origins >= 0)
    count = max(_WINDOW_SAMPLES // ((last + 1) * task.variables), 1)
    for at in range(0, len(all_rows), count):
        rows, columns = all_rows[at : at + count], all_columns[at : at + count]
        ends = task.origins[rows, columns]
        state = None if joint is None else np.ascontiguousarray(joint[rows, :, ends])
        origins = np.full((len(rows), 1), last)
        part = Task(targets[rows, ends], origins, task.leads, last, last, joint=state)
        values = model(part, choice.take(rows))[:, 0]
        result[rows, columns, ..., : values.shape[-1]] = values
    return result


_PREDICTORS: dict[str, Callable[[Task, Choice], Floats]] = {
    SIMPLEX: partial(_in_windows, _simplex),
    SMAP: partial(_in_windows, _smap),
    LINEAR: linear,
}


def highest_dimension(task: Task, tau: Ints, most: Ints) -> Ints:
    """Lower `most` until gaps cost no more than half the vectors; at least 1."""
    depth = States.delays(task.signals, tau, most, active=tau > 0).depth
    median = np.sort(depth, axis=1)[np.arange(len(tau)), -1 - (depth > 0).sum(axis=1) // 2]
    return np.asarray(np.maximum(np.minimum(most, median), 1))


def autoregression(past: Task) -> Choice:
    """The linear model of the order that AIC picks on all the samples of a task."""
    ones = np.ones(len(past.x), np.int64)
    most = np.minimum((~np.isnan(past.x)).sum(axis=1) // _SAMPLES_PER_ORDER, HIGHEST_ORDER)
    highest = highest_dimension(past, ones, most // past.variables)
    problem, _ = _prepare(past, Choice.of(LINEAR, ones, highest), Wanted.FORECAST)
    return Choice.of(LINEAR, ones, regression.least_aic(problem._replace(leads=ones[:1])))
