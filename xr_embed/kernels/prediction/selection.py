"""Choosing a model, tau, d and theta by walk-forward error on the samples up to the start.

Candidates come from the plainest to the most flexible. Each must beat the best so far on the
same origins, by a margin that fits the harm it could do, so noise keeps a small linear model.
"""

import numpy as np

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.signals import Signals
from xr_embed.kernels.prediction import models
from xr_embed.kernels.prediction.contest import Candidate, Margin, least_error_dimension
from xr_embed.kernels.prediction.intervals import spread_origins
from xr_embed.kernels.prediction.models import Task
from xr_embed.kernels.prediction.plan import LINEAR, NONE, REGRESSOR, SIMPLEX, SMAP, Choice, Plan
from xr_embed.kernels.reconstruction.correlation import first_below
from xr_embed.kernels.reconstruction.delay import DECORRELATED

_WINDOW, _ORIGINS = 5_000, 192  # the most samples and origins that a choice looks at
_SAMPLES_PER_DIMENSION, _SAMPLES_PER_DELAY, _SAMPLES_PER_THETA = 8, 80, 10
_HIGHEST_SIMPLEX = 8
_MILD_THETA, _THETAS = 0.5, (2.0, 4.0, 8.0, 16.0, 32.0)
# A backtest of S-map takes quadratic time, which a small gain is not worth for long.
_LONGEST_SMAP, _LONGEST_MILD_SMAP = 30_000, 2_500


def choose(past: Floats, plan: Plan, tau: Ints | None, d: Ints | None) -> Choice:
    """Settle whatever is open. A `tau` or `d` of 0 rules a series out."""
    model = plan.model
    if model == NONE or tau is None or d is None or (model == SMAP and plan.theta is None):
        found = _Search(past, plan, tau, d).run()
        if model != REGRESSOR:
            return found
        tau, d = found.tau, found.d  # trying each with the regressor would take hundreds of fits
    return Choice.of(model, tau * (d > 0), d, plan.theta)


def _validation(past: Floats, leads: Ints) -> Task:
    """Origins in the later half of each series' latest samples, and three of the leads."""
    leads = leads[np.unique(len(leads) * np.array([0, 2, 4]) // 5)]
    window = max(_WINDOW, 10 * int(leads[-1]))
    if past.shape[1] > window:
        last = past.shape[1] - np.isnan(past[:, ::-1]).argmin(axis=1)
        samples = last[:, None] + np.arange(-window, 0)
        past = np.where(samples < 0, np.nan, np.take_along_axis(past, samples.clip(0), axis=1))
    origins = spread_origins(~np.isnan(past), 0.5, min(_ORIGINS, past.shape[1] // 2 + 1))
    return Task(past, origins, leads, past.shape[1] - 1)


class _Search:
    def __init__(self, past: Floats, plan: Plan, tau: Ints | None, d: Ints | None) -> None:
        self.task, self.plan, self.tau, self.d = _validation(past, plan.leads), plan, tau, d
        self.summary = self.task.signals.summary
        self.delays = self._delays()
        self.past = past

    def run(self) -> Choice:
        if self.plan.model == SIMPLEX:
            return self._simplex().choice
        best = self._linear()
        if self.plan.model != LINEAR:
            best = self._localise(best)
        if self.plan.model != SMAP and self.tau is None and self.d is None:
            best = self._avoid_last_gap(best)
        return best.choice

    def _localise(self, best: Candidate) -> Candidate:
        """Let the nonlinear models challenge the linear one."""
        only_smap, theta = self.plan.model == SMAP, self.plan.theta
        samples = 0 if only_smap else (~np.isnan(self.past)).sum(axis=1)
        offered, simplex = np.full(len(self.past), samples <= _LONGEST_SMAP), self._simplex()
        one, other = best.choice, simplex.choice
        local = self._smap(one, offered)
        differs = (one.tau != other.tau) | (one.d != other.d)
        local.challenge(self._smap(other, offered & differs), Margin.ANY)
        if not only_smap:
            local.challenge(simplex, Margin.ANY)
        elif theta is not None:
            return local
        else:
            one.model[:], one.theta[:] = SMAP, 0.0
        if theta is None:
            # So close to the linear fit that choosing it by mistake costs next to nothing.
            tau = one.tau * (samples <= _LONGEST_MILD_SMAP)
            best.challenge(self._score(SMAP, tau, one.d, _MILD_THETA), Margin.SLIGHT)
        best.challenge(local, Margin.CLEAR)
        return best

    def _avoid_last_gap(self, best: Candidate) -> Candidate:
        """Where the last state has a gap, prefer a model that needs only the samples after it."""
        tau, d = best.choice.tau, best.choice.d
        broken = models.delay_states(Signals.scalar(self.past), tau, d).depth[:, -1] < d
        unbroken = np.minimum(np.isnan(self.past[:, ::-1]).argmax(axis=1), d)
        shorter = self._score(LINEAR, (broken & (unbroken > 0)).astype(np.int64), unbroken)
        shorter.challenge(best, Margin.CLEAR)
        return shorter

    def _linear(self) -> Candidate:
        best = self._nothing()
        if self.tau is None and self.d is None:
            # AIC also foretells the error out of sample, and learns from the whole record.
            order = models.autoregressive_order(self.task, self.task.limit)
            best.challenge(self._score(LINEAR, self.delays[0], order), Margin.ANY)
        for tau in self.delays:
            d = self.d
            if d is None:
                top = self._highest(tau, models.HIGHEST_ORDER)
                forecasts = models.linear_by_dimension(self.task, tau, top, int(top.max()))
                d = least_error_dimension((forecasts - self.task.observed[..., None]) ** 2, top)
            best.challenge(self._score(LINEAR, tau, d), Margin.CLEAR)
        return best

    def _simplex(self) -> Candidate:
        best = self._nothing()
        for tau in self.delays:
            if self.d is not None:
                best.challenge(self._score(SIMPLEX, tau, self.d), Margin.ANY)
                continue
            # Each further dimension takes a multiple of the points to keep neighbours close.
            filled = np.log2(self.summary.valid + 1).astype(np.int64) - 2
            top = self._highest(tau, np.minimum(filled, _HIGHEST_SIMPLEX))
            forecasts = models.simplex_by_dimension(self.task, tau, 1, int(top.max()), self.plan.k)
            squares = (forecasts - self.task.observed[..., None]) ** 2
            d = least_error_dimension(squares, top)
            choice = Choice.of(SIMPLEX, tau, d)
            best.challenge(Candidate(choice, squares[np.arange(len(d)), ..., d - 1]), Margin.ANY)
        return best

    def _smap(self, embedding: Choice, wanted: Bools) -> Candidate:
        """Raise theta on an embedding for as long as the error falls."""
        best = self._nothing()
        for theta in _THETAS if self.plan.theta is None else [self.plan.theta]:
            if not wanted.any():
                break
            rival = self._score(SMAP, embedding.tau * wanted, embedding.d, theta)
            wanted = best.challenge(rival, Margin.SLIGHT)
            wanted &= self.summary.valid >= 2 * theta * _SAMPLES_PER_THETA
        return best

    def _score(self, model: int, tau: Ints, d: Ints, theta: float | None = None) -> Candidate:
        choice = Choice.of(model, tau, d, theta)
        forecasts = models.predict(self.task, choice, self.plan.k)
        return Candidate(choice, (forecasts - self.task.observed) ** 2)

    def _nothing(self) -> Candidate:
        tau, d = np.zeros((2, len(self.task.x)), np.int64)
        return Candidate(Choice.of(NONE, tau, d), self.task.empty())

    def _delays(self) -> list[Ints]:
        """1, and shares of the decorrelation time. Each is 0 where it repeats the one before."""
        usable = self.summary.std > 0
        if self.d is not None:
            usable &= self.d > 0
        if self.tau is not None:
            return [self.tau * usable]
        most = self.summary.valid // _SAMPLES_PER_DELAY
        memory = first_below(self.task.signals, DECORRELATED, most)
        memory = np.where(memory > 0, memory, most)
        ladder = np.maximum(np.rint(np.outer([0, 1 / 4, 1 / 2, 1], memory)), 1).astype(np.int64)
        ladder *= (np.diff(ladder, axis=0, prepend=0) > 0) & usable
        return [ladder[0], *(tau for tau in ladder[1:] if tau.any())]

    def _highest(self, tau: Ints, most: Ints | int) -> Ints:
        room = self.summary.valid // np.maximum(_SAMPLES_PER_DIMENSION, 4 * tau)
        return models.highest_dimension(self.task.signals, tau, np.minimum(room, most))
