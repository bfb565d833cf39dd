"""Forecasts from given origins by each built-in model, and by the baselines.

Parameters have one value per series, and a series whose `tau` is 0 is skipped. Results are
indexed by (series, origin, lead), with NaN where the state has a gap or the library is too small.
"""

from functools import cached_property, partial

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.lanes import WIDTH
from xr_embed.kernels.base.pieces import in_pieces
from xr_embed.kernels.base.signals import Signals
from xr_embed.kernels.prediction import regression
from xr_embed.kernels.prediction.plan import LINEAR, SIMPLEX, SMAP, Choice
from xr_embed.kernels.search.simplex import Simplex
from xr_embed.kernels.search.states import States

HIGHEST_ORDER = 24


class Task:
    """What to forecast. The library of an origin has the targets up to it, and up to `limit`."""

    def __init__(self, x: Floats, origins: Ints, leads: Ints, limit: int) -> None:
        self.x, self.leads, self.limit = x, leads, limit
        self.origins = origins  # by series and rising, after any -1 that stands for none

    @cached_property
    def signals(self) -> Signals:
        return Signals.scalar(self.x)

    def take(self, rows: Ints) -> "Task":
        if len(rows) == len(self.x):
            return self
        return Task(self.x[rows], self.origins[rows], self.leads, self.limit)

    def empty(self, *more: int) -> Floats:
        return np.full((*self.origins.shape, len(self.leads), *more), np.nan)

    def at_origins(self, values: Floats) -> Floats:
        """Pick each origin's entry from an array like `x`, and repeat it for every lead."""
        picked = np.take_along_axis(values, self.origins, axis=1)
        picked[self.origins < 0] = np.nan
        return np.repeat(picked[..., None], len(self.leads), axis=2)

    def ahead(self, lead: int) -> Floats:
        shifted = np.full(self.x.shape, np.nan)
        shifted[:, :-lead] = self.x[:, lead:]
        return shifted

    @cached_property
    def observed(self) -> Floats:
        rows, n = self.x.shape
        padded = np.concatenate([self.x, np.full((rows, 1), np.nan)], axis=1)
        times = np.minimum(np.where(self.origins < 0, n, self.origins)[..., None] + self.leads, n)
        return padded[np.arange(rows)[:, None, None], times]

    @cached_property
    def first_values(self) -> Floats:
        """Each series' first three valid samples. The last one repeats if there are fewer."""
        seen = np.cumsum(~np.isnan(self.x), axis=1)
        places = [(seen >= np.minimum(seen[:, -1:], nth)).argmax(axis=1) for nth in (1, 2, 3)]
        return np.take_along_axis(self.x, np.transpose(places), axis=1)

    @cached_property
    def centre(self) -> Floats:
        """A column that every fit knows. A wild first sample alone would drown the variation."""
        return np.sort(self.first_values, axis=1)[:, 1:2]

    @cached_property
    def centred(self) -> Floats:
        return self.x - self.centre


def delay_states(signals: Signals, tau: Ints, d: Ints | int, spare: int = 0) -> States:
    return States.delays(signals, tau, d, active=tau > 0, spare=spare)


def predict(task: Task, choice: Choice, k: int | None) -> Floats:
    """Forecast each series by its own model."""
    result = task.empty()
    for model in np.unique(choice.model[choice.tau > 0]):
        rows = np.flatnonzero((choice.model == model) & (choice.tau > 0))
        part, tau, d = task.take(rows), choice.tau[rows], choice.d[rows]
        if model == SIMPLEX:
            result[rows] = simplex(part, tau, d, k)
        elif model == SMAP:
            result[rows] = smap(part, tau, d, choice.theta[rows])
        elif model == LINEAR:
            result[rows] = linear(part, tau, d)
    return result


def linear(task: Task, tau: Ints, d: Ints) -> Floats:
    return linear_by_dimension(task, tau, d, 1)[..., 0]


def linear_by_dimension(task: Task, tau: Ints, d: Ints, dimensions: int) -> Floats:
    """Add an axis for the dimensions 1 to `d`, all on the library of `d`; or for `d` alone."""
    result = task.empty(dimensions)
    depth = delay_states(task.signals, tau, d).depth
    inputs = (task.centred, depth, tau, d, task.origins, task.leads)
    size = int(d.max()) + WIDTH
    steps = WIDTH * size**2 * (task.x.shape[1] + size * task.origins.shape[1])
    items = len(tau) * -(-len(task.leads) // WIDTH)
    in_pieces(partial(regression.linear, *inputs, task.limit, result), items, steps)
    result += task.centre[..., None, None]
    return result


def smap(task: Task, tau: Ints, d: Ints, theta: Floats) -> Floats:
    result = task.empty()
    depth = delay_states(task.signals, tau, d).depth
    inputs = (task.centred, depth, tau, d, theta, task.origins, task.leads)
    steps = WIDTH * (int(d.max()) + 2) ** 2 * task.x.shape[1]
    items = len(tau) * len(task.leads) * -(-task.origins.shape[1] // WIDTH)
    in_pieces(partial(regression.smap, *inputs, task.limit, result), items, steps)
    result += task.centre[..., None]
    return result


def simplex(task: Task, tau: Ints, d: Ints, k: int | None) -> Floats:
    result = task.empty()
    for size in np.unique(d[tau > 0]).tolist():
        rows = np.flatnonzero((d == size) & (tau > 0))
        result[rows] = simplex_by_dimension(task.take(rows), tau[rows], size, 1, k)[..., 0]
    return result


def simplex_by_dimension(task: Task, tau: Ints, d: int, dimensions: int, k: int | None) -> Floats:
    """Add an axis for `dimensions` dimensions from `d` up. By default k is the dimension + 1."""
    result, (rows, n) = task.empty(dimensions), task.x.shape
    queries = np.zeros((rows, n + 1), bool)  # the last column takes the origins of -1
    queries[np.arange(rows)[:, None], task.origins] = True
    states = delay_states(task.signals, tau, d, spare=dimensions - 1)
    neighbours = None if k is None else np.array(k)
    asked = task.origins >= 0
    counts = asked.sum(axis=1, keepdims=True)
    for column, lead in enumerate(task.leads[task.leads < n].tolist()):
        target = task.ahead(lead)
        library = ~np.isnan(target) & (np.arange(n) + lead <= task.limit)
        # A vector is known to the library only once its target is.
        delayed = states._replace(theiler=np.full(rows, lead - 1))
        means = Simplex.find(
            delayed, library, queries[:, :n], dimensions=dimensions, k=neighbours, past_only=True
        ).project(target)
        result[asked, column] = means[np.arange(means.shape[1]) < counts]
    return result


def mean(task: Task) -> Floats:
    running = np.nancumsum(task.centred, axis=1) / np.cumsum(~np.isnan(task.x), axis=1)
    running[:, task.limit :] = running[:, task.limit, None]
    return task.at_origins(running + task.centre)


def highest_dimension(signals: Signals, tau: Ints, most: Ints) -> Ints:
    """Lower `most` until gaps cost no more than half the vectors; at least 1."""
    depth = delay_states(signals, tau, most).depth
    median = np.sort(depth, axis=1)[np.arange(len(tau)), -1 - (depth > 0).sum(axis=1) // 2]
    return np.asarray(np.maximum(np.minimum(most, median), 1))


def autoregressive_order(task: Task, start: int) -> Ints:
    """The order that AIC picks on the samples up to `start`."""
    past, ones = task.centred[:, : start + 1].copy(), np.ones(len(task.x), np.int64)
    most = np.minimum((~np.isnan(past)).sum(axis=1) // 5, HIGHEST_ORDER)
    signals = Signals.scalar(past)
    highest = highest_dimension(signals, ones, most)
    depth = delay_states(signals, ones, highest, spare=1).depth
    return regression.autoregressive_order(past, depth, highest)
