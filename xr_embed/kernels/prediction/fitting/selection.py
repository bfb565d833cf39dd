"""Choosing a model, tau, d and theta by walk-forward error on the samples up to the start.

Candidates come from the plainest to the most flexible. Each must beat the best so far on the
same origins, by a margin that fits the harm it could do, so noise keeps a small linear model.
"""

import numpy as np

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.counts import as_counts
from xr_embed.kernels.base.signals import Signals
from xr_embed.kernels.base.thinning import scattered_origins
from xr_embed.kernels.prediction.fitting import state_space
from xr_embed.kernels.prediction.fitting.comparison import Margin, Scored, least_error_dimension
from xr_embed.kernels.prediction.fitting.regression import Wanted
from xr_embed.kernels.prediction.fitting.state_space import HIGHEST_ORDER, LINEAR, SIMPLEX, SMAP
from xr_embed.kernels.prediction.settings import Choice, Fixed
from xr_embed.kernels.prediction.task import Task
from xr_embed.kernels.reconstruction.correlation import first_below
from xr_embed.kernels.reconstruction.delay import DECORRELATED

_WINDOW, _ORIGINS = 5_000, 192  # the most samples and origins that a choice looks at
_SAMPLES_PER_DIMENSION, _SAMPLES_PER_DELAY, _SAMPLES_PER_THETA = 8, 80, 10
_SAMPLES_PER_LEAD = 8  # fewer leave too few independent errors to choose by
_HIGHEST_SIMPLEX = 8
_WINDOW_PER_LEAD = 10  # at least
_SHARES_OF_MEMORY = (0, 1 / 4, 1 / 2, 1)  # of the decorrelation time, to try as delays
_PROBED_COORDINATES = 3  # beyond the latest sample of each variable
_MILD_THETA, _THETAS = 0.5, (2.0, 4.0, 8.0, 16.0, 32.0)
# A backtest of S-map takes quadratic time, which a small gain is not worth for long.
_LONGEST_SMAP = 30_000


def challenger(past: Task, fixed: Fixed, promising: Bools) -> Choice:
    """The model that a blend adds to an autoregression, if any shows promise.

    Most series are noise, and a quick probe spares them the search. Those that are known to be
    `promising` need none.
    """
    if any(each is not None for each in fixed):
        return Search(past, fixed).any_model().choice
    choice = Choice.none(len(past.x))
    if past.x.shape[1] < _SAMPLES_PER_LEAD * past.leads[-1]:
        return choice
    is_nonlinear = promising if promising.all() else Search(past, fixed).seems_nonlinear(promising)
    if (rows := np.flatnonzero(is_nonlinear)).size:
        choice.put(rows, Search(past.take(rows), fixed).any_model().choice)
    return choice


def neighbours(fixed: Fixed) -> Ints | int:
    return 0 if fixed.k is None else as_counts(fixed.k, absent=1)


def _choice(
    model: str, tau: Ints, d: Ints | int, theta: Floats | float = np.nan, k: Ints | int = 0
) -> Choice:
    """For the series that have a delay to try; the others have 0."""
    return Choice.of(model, tau, d, theta, k).only(tau > 0)


def _validation(past: Task) -> Task:
    """Origins in the later half of each series' latest samples, and three of the leads."""
    leads = past.leads[np.unique(len(past.leads) * np.array([0, 2, 4]) // 5)]
    x, joint, window = past.x, past.joint, max(_WINDOW, _WINDOW_PER_LEAD * int(leads[-1]))
    if x.shape[1] > window:
        last = x.shape[1] - np.isnan(x[:, ::-1]).argmin(axis=1)
        samples = last[:, None] + np.arange(-window, 0)
        x = np.where(samples < 0, np.nan, np.take_along_axis(x, samples.clip(0), axis=1))
        if joint is not None:
            samples = samples[:, None]
            joint = np.where(samples < 0, np.nan, np.take_along_axis(joint, samples.clip(0), 2))
    origins = scattered_origins(~np.isnan(x), 0.5, min(_ORIGINS, x.shape[1] // 2 + 1))
    return Task(x, origins, leads, x.shape[1] - 1, x.shape[1] - 1, joint=joint)


class Search:
    def __init__(self, past: Task, fixed: Fixed) -> None:
        self.task, self.theta, self.k = _validation(past), fixed.theta, neighbours(fixed)
        self.fixed = fixed
        self.tau = None if fixed.tau is None else as_counts(fixed.tau)
        self.d = None if fixed.d is None else as_counts(fixed.d)
        target = Signals.scalar(self.task.x)
        self.valid, self.samples = target.valid, (~np.isnan(past.x)).sum(axis=1)
        ladder = self._ladder(target) * (target.varying & ~fixed.unset(len(past.x)))
        middle = ladder[len(ladder) // 2]
        self.middle_delay = middle * (middle > 1)
        ladder *= np.diff(ladder, axis=0, prepend=0) > 0  # 0 skips a delay that has been tried
        self.delays = [ladder[0], *(tau for tau in ladder[1:] if tau.any())]

    def seems_nonlinear(self, known: Bools) -> Bools:
        """Whether an S-map on a few coordinates gains on the linear fit to the same ones."""
        seems = known.copy()
        for tau in (self.delays[0], self.middle_delay):
            if (tau := tau * ~seems).any():
                d = self._highest(tau, _PROBED_COORDINATES + self.task.variables)
                linear = self._score(_choice(LINEAR, tau, d))
                local = self._score(_choice(SMAP, tau, d, _THETAS[0]))
                seems |= linear.challenge(local, Margin.LIKELY)
        return seems

    def any_model(self) -> Scored:
        """The linear model, unless a nonlinear one is clearly better."""
        best, simplex = self.linear(), self.simplex()
        local = self._local(best.choice, simplex.choice, self.samples <= _LONGEST_SMAP)
        local.challenge(simplex, Margin.ANY)
        best.challenge(local, Margin.CLEAR)
        return best

    def smap(self) -> Scored:
        best = self.linear()
        local = self._local(best.choice, self.simplex().choice, best.choice.is_made)
        if self.theta is not None:
            return local
        tau, d = best.choice.tau, best.choice.d
        best.choice = _choice(SMAP, tau, d, 0.0)
        # So close to the linear fit that choosing it by mistake costs next to nothing.
        best.challenge(self._score(_choice(SMAP, tau, d, _MILD_THETA)), Margin.SLIGHT)
        best.challenge(local, Margin.CLEAR)
        return best

    def linear(self) -> Scored:
        best = self._by_aic() if self.tau is None and self.d is None else self._nothing()
        for tau in self.delays:
            best.challenge(self._linear_at(tau), Margin.CLEAR)
        return best

    def _by_aic(self) -> Scored:
        """AIC also foretells the error out of sample, and learns from the whole record."""
        best = self._nothing()
        choice = state_space.autoregression(self.task).only(self.delays[0] > 0)
        best.challenge(self._score(choice), Margin.ANY)
        return best

    def _linear_at(self, tau: Ints) -> Scored:
        d = self.d
        if d is None:
            top = self._highest(tau, HIGHEST_ORDER)
            forecasts = state_space.linear(
                self.task, _choice(LINEAR, tau, top), Wanted.BY_DIMENSION
            )
            d = least_error_dimension((forecasts - self.task.observed[..., None]) ** 2, top)
        return self._score(_choice(LINEAR, tau, d))

    def simplex(self) -> Scored:
        best = self._nothing()
        for tau in self.delays:
            if self.d is not None:
                best.challenge(self._score(_choice(SIMPLEX, tau, self.d, k=self.k)), Margin.ANY)
                continue
            # Each further dimension takes a multiple of the points to keep neighbours close.
            filled = np.log2(self.valid + 1).astype(np.int64) - 2
            top = self._highest(tau, np.minimum(filled, _HIGHEST_SIMPLEX))
            lowest = _choice(SIMPLEX, tau, 1, k=self.k)
            forecasts = state_space.simplex_by_dimension(self.task, lowest, int(top.max()))
            squares = (forecasts - self.task.observed[..., None]) ** 2
            squares[self._needs_direction(squares) & (top > 1), ..., 0] = np.inf
            d = least_error_dimension(squares, top)
            rival = Scored(lowest._replace(d=d), squares[np.arange(len(d)), ..., d - 1])
            best.challenge(rival, Margin.ANY)
        return best

    def _needs_direction(self, squares: Floats) -> Bools:
        """Where one delay loses to persistence. A single value cannot tell a rise from a fall."""
        changes = (self.task.observed - self.task.at_origins(self.task.x))[..., 0] ** 2
        excess = np.nancumsum(squares[..., 0, 0] - changes, axis=1)[:, -1]
        return np.asarray((excess > 0) & (self.task.variables == 1))

    def _local(self, one: Choice, other: Choice, wanted: Bools) -> Scored:
        """The best S-map on either of two embeddings."""
        best = self._raise_theta(one, wanted)
        differs = (one.tau != other.tau) | (one.d != other.d)
        best.challenge(self._raise_theta(other, wanted & differs), Margin.ANY)
        return best

    def _raise_theta(self, embedding: Choice, wanted: Bools) -> Scored:
        """Raise theta on an embedding for as long as the error falls."""
        best, wanted = self._nothing(), wanted & embedding.is_made
        for theta in _THETAS if self.theta is None else [self.theta]:
            if not wanted.any():
                break
            rival = self._score(_choice(SMAP, embedding.tau, embedding.d, theta).only(wanted))
            wanted = best.challenge(rival, Margin.SLIGHT)
            wanted &= self.valid >= 2 * theta * _SAMPLES_PER_THETA
        return best

    def _score(self, choice: Choice) -> Scored:
        choice = choice.on_lags_of(self.fixed)
        return Scored(choice, (state_space.predict(self.task, choice) - self.task.observed) ** 2)

    def _nothing(self) -> Scored:
        return Scored(Choice.none(len(self.valid)), self.task.empty())

    def _ladder(self, target: Signals) -> Ints:
        """The delays to try, by series: 1, and shares of the decorrelation time."""
        if self.tau is not None:
            return self.tau[None]
        most = self.valid // _SAMPLES_PER_DELAY
        memory = first_below(target, DECORRELATED, most)
        memory = np.where(memory > 0, memory, most)
        return np.asarray(np.rint(np.outer(_SHARES_OF_MEMORY, memory)).clip(1), np.int64)

    def _highest(self, tau: Ints, coordinates: Ints | int) -> Ints:
        """The most delays that the record has room for, within a number of coordinates."""
        room = self.valid // np.maximum(_SAMPLES_PER_DIMENSION, 4 * tau)
        most = np.minimum(room, coordinates) // self.task.variables
        return state_space.highest_dimension(self.task, tau, most)
