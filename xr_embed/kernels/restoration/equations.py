"""A learnt map's equations about a path, and the nearest path that nearly obeys them.

The record is y = x + noise, where x[t] = f(x[t - 1], ..., x[t - d]) + slack. About a given x, the
misfits of y have the banded covariance J R Jᵀ + slack, where J holds the slopes of the equations
and R the samples' shares of noise. So a Gauss-Newton step in x is one banded solve (Davies 1994).
"""

from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.learnt_map import Expansion, Features, Shape
from xr_embed.kernels.restoration import bands
from xr_embed.kernels.restoration.gaps import gap_lengths, windows

_LONGEST_GUESS = 3  # samples
_ROUGH = 0.7  # a mean squared step
_UNKNOWN = 0.1  # the variance of a missing sample about its present guess, which limits its step
_ROUNDING = 1e-10  # of a variance


class Rule(NamedTuple):
    """A map, and how closely the record keeps to it."""

    shape: Shape
    expansion: Expansion
    weights: Floats  # by variable and feature
    noise: Floats  # its variance, by variable
    slack: float  # the variance of the map's own errors, as a share of the noise's

    @property
    def delays(self) -> int:
        return self.shape.span


class Solution(NamedTuple):
    x: Floats
    shocks: Floats  # by equation, as are the pulls: the misfits, made independent
    pulls: Floats  # how hard each holds x from y
    precision: Floats  # the bands of the pulls' covariance


def states_of(x: Floats, shape: Shape) -> Floats:
    """Those that have a successor, with the newest sample first."""
    return windows(x, shape.span)[:-1].take(_places(shape, x.shape[1]), axis=1)


def _places(shape: Shape, variables: int) -> Ints:
    """Those of a state's coordinates among the samples that it spans."""
    return ((shape.span - 1 - shape.lags)[:, None] * variables + np.arange(variables)).ravel()


class Equations:
    """Those that are `held`, of a rule about `x`, in units of each variable's noise."""

    def __init__(
        self, y: Floats, x: Floats, held: Bools, rule: Rule, features: Features, leeway: Floats
    ) -> None:
        variables, delays = y.shape[1], rule.delays
        self.sizes, self.held, self.missing = np.sqrt(rule.noise), held, np.isnan(y)
        self.aim = np.where(self.missing, x, y)
        self.unknown = 1 + _UNKNOWN / rule.noise
        self.shares = np.where(self.missing, self.unknown, 1.0).ravel()
        self.taps = np.zeros((len(held), variables, (delays + 1) * variables))
        for variable, weights in enumerate(rule.weights):
            self.taps[:, variable, _places(rule.shape, variables)] = -features.slopes(weights)
        self.taps[:, :, -variables:] = np.eye(variables)
        self.taps *= np.tile(self.sizes, delays + 1) / self.sizes[:, None]
        self.taps[~held] = 0.0
        away = windows((self.aim - x) / self.sizes, delays + 1)
        self.targets = x[delays:] / self.sizes + np.einsum("tvk,tk->tv", self.taps, away)
        self._covariance, self._features = bands.covariance(self.taps, self.shares), features
        self._covariance[:, 0] += leeway.ravel()

    def factor(self, slack: float) -> Floats:
        total = self._covariance.copy()
        total[:, 0] += np.where(self.held, slack, 1.0).repeat(len(self.sizes))
        total[:, 0] *= 1 + _ROUNDING
        return bands.factorised(total)

    def misfits(self, weights: Floats) -> Floats:
        forecasts = self._features.values @ weights.T / self.sizes
        return np.asarray((self.targets - forecasts) * self.held[:, None]).ravel()

    def solution(self, factor: Floats, weights: Floats) -> Solution:
        shocks = bands.solved(factor, self.misfits(weights))
        pulls, shape = bands.solved(factor, shocks, transposed=True), self.targets.shape
        noise = (self.shares * bands.spread_back(self.taps, pulls)).reshape(self.aim.shape)
        x = self.aim - noise * self.sizes
        return Solution(x, shocks.reshape(shape), pulls.reshape(shape), bands.inverse(factor))

    def kept(self, solution: Solution) -> Floats:
        """The share of each sample's variance that the equations leave."""
        told = self.shares * bands.information(self.taps, solution.precision)
        return np.asarray(1 - told.reshape(self.aim.shape)).clip(0, 1)


def is_rough(y: Floats) -> Bools:
    """By variable: whether it jumps about as a map does."""
    steps = np.diff(y, axis=0) ** 2
    return np.asarray(np.nansum(steps, axis=0) > _ROUGH * np.sum(steps >= 0, axis=0))


def breaks(y: Floats) -> Bools:
    """The times in gaps that are too long for a guess from memory to start from."""
    longest = np.where(is_rough(y), 0, _LONGEST_GUESS)
    return np.asarray((gap_lengths(np.isnan(y)) > longest).any(axis=1))
