"""Series as stationary noise about a cycle and a trend, on the scale where that fits best.

Rain is skewed and has a floor. Less a fitted mean, the floor would rise and fall with the errors of
the fit, and look like dynamics. Such a series is split as the normal scores of its ranks.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.draws import series_keys, uniform
from xr_embed.kernels.base.jit import kernel
from xr_embed.kernels.base.series import FINEST, standardise, summarise
from xr_embed.kernels.seasons.cycles import PARTS, Cycle
from xr_embed.kernels.seasons.split import Split, split

_SKEWED = 0.5  # a third moment that 100 Gaussian samples reach once in 25 times
_WORTH_RANKS = 0.5  # ranks must leave less than this share of it


class NullModel(NamedTuple):
    """Where `parts` gives only an order, a series' own values are handed out in that order."""

    x: Floats
    parts: Split
    anywhere: Bools  # by row: whether that is done over the whole series,
    by_season: Bools  # or within each season
    seasons: list[Ints]  # the times in each

    def take(self, rows: Ints) -> "NullModel":
        by_row = self.x[rows], self.parts.take(rows), self.anywhere[rows], self.by_season[rows]
        return NullModel(*by_row, self.seasons)

    def series(self, rest: Floats) -> Floats:
        """The series with another rest, which stay within their own range."""
        x = self.parts.joined(rest)
        for chosen, groups in [
            (self.anywhere, [np.arange(x.shape[1])]),
            (self.by_season, self.seasons),
        ]:
            rows = np.flatnonzero(chosen)[:, None]
            for times in groups if len(rows) else []:
                order = x[rows, times].argsort(axis=1)
                x[rows, times[order]] = np.sort(self.x[rows, times], axis=1)
        low, high = (each.reduce(self.x, axis=1, keepdims=True) for each in (np.fmin, np.fmax))
        return x.clip(low, high)


def null_model(x: Floats, cycles: Sequence[Cycle]) -> NullModel:
    parts, plain = split(x, cycles), standardise(x, summarise(x))
    anywhere, by_season, skew = _same(parts.rest, plain), np.zeros(len(x), bool), _skew(parts.rest)
    rows = np.flatnonzero(~anywhere & (skew > _SKEWED))
    if len(rows):
        scores = _untied_scores(x[rows])
        ranked = split(scores, cycles)
        is_better = _skew(ranked.rest) < _WORTH_RANKS * skew[rows]
        has_cycle = ~_same(ranked.rest, split(scores, ()).rest)
        anywhere[rows], by_season[rows] = is_better & ~has_cycle, is_better & has_cycle
        # Where the ranks show no cycle or trend, what the values showed came from a few peaks.
        shows_none = _same(ranked.rest, standardise(scores, summarise(scores)))
        ranked.rest[shows_none] = plain[rows[shows_none]]
        for own, better in zip(parts, ranked, strict=True):
            own[rows[is_better]] = better[is_better]
    return NullModel(x, parts, anywhere, by_season, _seasons(cycles, x.shape[1]))


def _seasons(cycles: Sequence[Cycle], size: int) -> list[Ints]:
    """The times that lie in the same twelfth of every cycle."""
    labels = np.zeros(size, np.int64)
    for cycle in cycles:
        labels = PARTS * labels + cycle.parts
    return [np.flatnonzero(labels == label) for label in np.unique(labels)]


def _same(a: Floats, b: Floats) -> Bools:
    return np.asarray(~(np.abs(a - b) > FINEST).any(axis=1))


def _skew(rest: Floats) -> Floats:
    z = standardise(rest, summarise(rest))
    return np.abs(summarise(z * z * z).mean)


def _untied_scores(x: Floats) -> Floats:
    """Equal values take their ranks at random, or the dry days would trace the fitted cycle."""
    gaps = np.isnan(x)
    lots = _lots(gaps, series_keys(x, 0, np.zeros(len(x), np.int64)))
    quantiles = (np.arange(x.shape[1]) + 0.5) / np.count_nonzero(~gaps, axis=1, keepdims=True)
    scores = np.empty_like(x)
    np.put_along_axis(scores, np.lexsort((lots, x)), ndtri(quantiles), axis=1)  # NaN past 1
    return scores


@kernel
def _lots(gaps: Bools, keys: Ints) -> Floats:
    """Numbered by the valid samples, so that padding changes none."""
    lots = np.empty(gaps.shape)
    for row in range(len(gaps)):
        valid = 0
        for t in range(gaps.shape[1]):
            valid += not gaps[row, t]
            lots[row, t] = uniform(keys[row], valid)
    return lots
