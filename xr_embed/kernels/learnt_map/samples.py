"""The samples that a map of one step learns from, and the shape of its state."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Bools, Floats, Ints

_LONGEST_BRIDGE = 3  # missing samples in a row


class Shape(NamedTuple):
    tau: int
    d: int
    width: float  # of the kernel, in spreads of the states; infinite for a linear map
    taper: float = 1.5  # e-folds by which the oldest delay counts less than the newest
    whitening: float = 0.0  # from 0 to 1, at which faint components count as much as strong ones
    mirror: float | None = None  # a level about which the dynamics are nearly symmetric
    uneven: tuple[int, ...] = ()  # rising lags, in place of `d` that are `tau` apart

    def on_lags(self, lags: Iterable[int]) -> "Shape":
        uneven = tuple(sorted(set(lags)))
        return self._replace(tau=1, d=len(uneven), uneven=uneven)

    @property
    def span(self) -> int:
        return int(self.lags[-1]) + 1

    @property
    def lags(self) -> Ints:
        return np.array(self.uneven) if self.uneven else self.tau * np.arange(self.d)


class Samples:
    """One series by time and channel, laid out as `StepMap` says."""

    def __init__(self, values: Floats, variables: int) -> None:
        self.values, self.variables = values, variables
        self.is_whole = np.asarray(~np.isnan(values[:, :variables]).any(axis=1))
        self.filled, is_bridged = _fill(values)
        self.is_bridged = np.asarray(is_bridged[:, :variables].all(axis=1))
        self.lowest, self.highest = np.fmin.reduce(values), np.fmax.reduce(values)

    def states(self, times: Ints, shape: Shape) -> Floats:
        """By time and coordinate: delay by delay, the newest first."""
        states = self.filled[times[:, None] - shape.lags, : self.variables]
        return states.reshape(len(times), shape.d * self.variables)

    def histories(self, origins: Ints, span: int) -> Floats:
        """By origin, time and channel. Only whole origins are filled from their past alone."""
        return self.filled.take(origins[:, None] + np.arange(1 - span, 1), axis=0, mode="clip")

    def library(self, shape: Shape) -> Ints:
        """The times of the states to learn from. Bridged ones count only if gaps cost most."""
        is_known = np.asarray(~np.isnan(self.values).any(axis=1))
        times = np.flatnonzero(self.is_whole[:-1] & is_known[1:])
        whole = _unbroken(times, self.is_whole, shape.span)
        bridged = _unbroken(times, self.is_bridged, shape.span)
        return whole if 2 * len(whole) >= len(bridged) else bridged


def _unbroken(times: Ints, is_usable: Bools, span: int) -> Ints:
    """The times that end so many usable samples in a row."""
    counts = np.append(0, np.cumsum(is_usable))
    return np.extract(counts[times + 1] - counts[np.maximum(times + 1 - span, 0)] == span, times)


def _fill(values: Floats) -> tuple[Floats, Bools]:
    """Bridge short gaps by a line, and fill the others with the sample that ends them.

    Also tell which entries are samples or bridged.
    """
    filled, is_bridged = values.copy(), ~np.isnan(values)
    for series, is_usable in zip(filled.T, is_bridged.T, strict=True):
        known, missing = np.flatnonzero(is_usable), np.flatnonzero(~is_usable)
        if not known.size:
            continue
        missing = missing[missing < known[-1]]
        ends = np.searchsorted(known, missing)
        is_short = (ends > 0) & (known[ends] - known[ends - 1] <= _LONGEST_BRIDGE + 1)
        lines = np.interp(missing, known, series[known])
        series[missing] = np.where(is_short, lines, series[known[ends]])
        is_usable[missing] = is_short
    return filled, is_bridged
