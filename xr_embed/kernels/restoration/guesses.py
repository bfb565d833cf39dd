"""The ways to guess at the gaps of standardised values, and the table of them."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from xr_embed.kernels import Floats
from xr_embed.kernels.restoration.bridging import from_dynamics
from xr_embed.kernels.restoration.components import from_patterns
from xr_embed.kernels.restoration.dynamics import MOST_VARIABLES
from xr_embed.kernels.restoration.gaps import Guess, beside, lines
from xr_embed.kernels.restoration.memory import from_memory, from_own_memory
from xr_embed.kernels.restoration.methods import Method
from xr_embed.kernels.seasons.climatology import anomalies
from xr_embed.kernels.seasons.cycles import Cycle
from xr_embed.kernels.seasons.spread import seasonal_spread

FEW_VARIABLES = 12  # for one autoregression of them all
_PRIOR_SAMPLES = 100  # that the overall spread counts for, beside a record's seasonal one
_FEWEST_FOR_A_TREND = 24


def methods_for(variables: int, cycles: Sequence[Cycle]) -> list[Method]:
    """The first is the one to beat."""
    offered = {
        Method.CYCLE: bool(cycles),
        Method.MEMORY: not cycles or variables <= FEW_VARIABLES,
        Method.LINE: True,
        Method.OTHER_VARIABLES: variables > 1,
        Method.DYNAMICS: variables <= MOST_VARIABLES,
    }
    return [method for method, is_offered in offered.items() if is_offered]


class Guesses:
    def __init__(self, values: Floats, cycles: Sequence[Cycle]) -> None:
        self._values, self._cycles = values, cycles

    def by(self, method: Method) -> Guess:
        ways: dict[Method, Callable[[], Guess]] = {
            Method.LINE: lambda: _from_lines(self._values),
            Method.MEMORY: self._plain,
            Method.CYCLE: lambda: self._restored(self._own),
            Method.OTHER_VARIABLES: lambda: self._restored(self._together()),
            Method.DYNAMICS: lambda: from_dynamics(self._values),
        }
        return ways[method]()

    def _plain(self) -> Guess:
        return from_own_memory(self._values) if self._cycles else self._restored(self._own)

    def _together(self) -> Guess:
        if self._values.shape[1] <= FEW_VARIABLES:
            return from_memory(self._rest)
        return from_patterns(self._rest, self._own)

    @cached_property
    def _own(self) -> Guess:
        return from_own_memory(self._rest)

    @cached_property
    def _rest(self) -> Floats:
        usual, spread = self._season
        return (self._values - usual) / spread

    @cached_property
    def _season(self) -> tuple[Floats, Floats]:
        """The mean and the spread at every time."""
        usual = _trend(self._values - _mean_cycle(self._values, self._cycles))
        usual += _mean_cycle(self._values - usual, self._cycles)
        departures = np.ascontiguousarray((self._values - usual).T)
        overall = np.sqrt(np.nanmean(departures**2, axis=1)).clip(1e-9)
        spread = seasonal_spread(departures, self._cycles).T
        share = _PRIOR_SAMPLES / (_PRIOR_SAMPLES + np.sum(~np.isnan(departures), axis=1))
        return usual, np.sqrt((1 - share) * spread**2 + share * overall**2)

    def _restored(self, rest: Guess) -> Guess:
        usual, spread = self._season
        return Guess(usual + spread * rest.values, spread**2 * rest.variances)


def _trend(values: Floats) -> Floats:
    """The straight one, at every time."""
    times, is_valid = np.arange(len(values))[:, None], ~np.isnan(values)
    counts = is_valid.sum(axis=0)
    times = times - np.sum(times * is_valid, axis=0) / counts
    slopes = np.nansum(times * values, axis=0) / np.sum(times**2 * is_valid, axis=0)
    return np.asarray(
        np.nanmean(values, axis=0) + times * np.where(counts < _FEWEST_FOR_A_TREND, 0, slopes)
    )


def _mean_cycle(values: Floats, cycles: Sequence[Cycle]) -> Floats:
    """At every time. A part of a cycle that was never seen lies between those beside it."""
    usual = np.zeros(values.shape)
    for own, series in zip(usual.T, values.T, strict=True):
        batch, is_valid = np.nan_to_num(series)[None], ~np.isnan(series)
        for count in range(1, len(cycles) + 1):
            fitted = batch - anomalies(batch, cycles[:count], 0, is_valid, standardize=False)
            own += lines(fitted.T - own[:, None])[:, 0]
    return usual


def _from_lines(values: Floats) -> Guess:
    """With the variances of a random walk."""
    missing, joined = np.isnan(values), lines(values)
    (before, after), times = beside(missing), np.arange(len(values))[:, None]
    lengths = np.maximum(after - before, 1)
    steps = np.diff(joined, axis=0) ** 2 * np.maximum(lengths[1:], lengths[:-1])
    return Guess(joined, steps.mean(axis=0) * (times - before) * (after - times) / lengths)
