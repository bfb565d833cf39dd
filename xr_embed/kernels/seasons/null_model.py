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
from xr_embed.kernels.seasons.cycles import Cycle
from xr_embed.kernels.seasons.split import Split, split

_SKEWED = 0.5  # a third moment that 100 Gaussian samples reach once in 25 times
_WORTH_RANKS = 0.5  # ranks must leave less than this share of it


class NullModel(NamedTuple):
    parts: Split
    ordered: Floats  # each row's values, sorted, with NaN last
    keeps_values: Bools  # by row: whether `parts` gives only the order of those

    def take(self, rows: Ints) -> "NullModel":
        return NullModel(self.parts.take(rows), self.ordered[rows], self.keeps_values[rows])

    def series(self, rest: Floats) -> Floats:
        """The series with another rest, which stay within their own range."""
        x = self.parts.joined(rest)
        rows = np.flatnonzero(self.keeps_values)
        x[rows[:, None], x[rows].argsort(axis=1)] = self.ordered[rows]
        return x.clip(self.ordered[:, :1], np.fmax.reduce(self.ordered, axis=1, keepdims=True))


def null_model(x: Floats, cycles: Sequence[Cycle]) -> NullModel:
    parts = split(x, cycles)
    keeps_values, skew = _is_whole(x, parts), _skew(parts.rest)
    rows = np.flatnonzero(~keeps_values & (skew > _SKEWED))
    if len(rows):
        scores = _untied_scores(x[rows])
        of_scores = split(scores, cycles)
        is_better = _skew(of_scores.rest) < _WORTH_RANKS * skew[rows]
        # Where the ranks show no cycle or trend, what the values showed came from a few peaks.
        whole = _is_whole(scores, of_scores)
        of_scores.rest[whole] = standardise(x[rows[whole]], summarise(x[rows[whole]]))
        for own, better in zip(parts, of_scores, strict=True):
            own[rows[is_better]] = better[is_better]
        keeps_values[rows[is_better]] = True
    return NullModel(parts, np.sort(x, axis=1), keeps_values)


def _is_whole(x: Floats, parts: Split) -> Bools:
    """Whether nothing was taken out of a row."""
    differs = np.abs(parts.rest - standardise(x, summarise(x))) > FINEST
    return np.asarray(~differs.any(axis=1))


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
