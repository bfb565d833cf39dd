"""Judging a map by its forecasts of stretches that it has not seen."""

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.lanes import WIDTH
from xr_embed.kernels.base.thinning import scattered
from xr_embed.kernels.learnt_map.fitting import FEWEST_STATES, Fit, fit
from xr_embed.kernels.learnt_map.orbits import follow
from xr_embed.kernels.learnt_map.recipes import Recipe, Tried
from xr_embed.kernels.learnt_map.samples import Samples

_SAMPLES, _STATES = 2_000, 512  # the most that a trial takes
_LEADS = np.array([1, 2, 4, 8, 12, 16, 24, 32, 40, 48])
_SPANS_PER_RECORD, _WARM_UP = 5, 48  # the latter in samples before the first origin
_STRETCHES, _RUN_OUT = 4, 16  # that are left out in turn, and samples after each one's last origin
_TRIED_SHARE = 0.6  # of each stretch has origins, so that the fits keep most of the states
_EXACT = 1e-4  # of the spread: smaller errors are all as good


def unseen_runs(fit: Fit, origins: Ints, histories: Floats, leads: Ints, reaches: Ints) -> Floats:
    """Runs by origin and lead, each by a map that was fitted without the stretch around it."""
    result = np.full((len(origins), len(leads)), np.nan)
    run_out = min(_RUN_OUT, len(fit.times) // (2 * _STRETCHES))
    for group in np.array_split(np.arange(len(origins)), min(_STRETCHES, len(origins))):
        if step := fit.map_without(origins[group[0]], origins[group[-1]] + run_out):
            result[group] = follow(step, histories[group], leads, reaches[group])
    return result


class Trial:
    """The latest samples of a series, by time and channel, with origins among them."""

    def __init__(self, values: Floats, variables: int) -> None:
        known = np.flatnonzero(~np.isnan(values).any(axis=1))[-_SAMPLES:]
        self.samples = Samples(values[known[0] : known[-1] + 1], variables)
        self.target = self.samples.values[:, -1]
        self.room = len(known) // _SPANS_PER_RECORD  # for the span of a state
        usable = known[min(_WARM_UP, self.room) : -1] - known[0]
        tried = [
            stretch[: max(int(len(stretch) * _TRIED_SHARE), WIDTH)]
            for stretch in np.array_split(usable, _STRETCHES)
        ]
        self.origins = np.hstack([scattered(each, WIDTH) for each in tried])
        ahead = self.origins[:, None] + _LEADS
        self._outcomes = np.append(self.target, np.nan).take(ahead, mode="clip")
        self._spread = np.nanstd(self.target)

    @classmethod
    def of(cls, values: Floats, variables: int) -> "Trial | None":
        """None if the samples are too few or do not vary."""
        known = values[~np.isnan(values).any(axis=1), -1][-_SAMPLES:]
        is_possible = len(known) > FEWEST_STATES and np.ptp(known)
        return cls(values, variables) if is_possible else None

    def misses(self, recipe: Recipe) -> Floats:
        """By origin and lead, in spreads; NaN without an outcome. A run that fails errs by 1."""
        runs = np.full(self._outcomes.shape, np.nan)
        if found := fit(self.samples, recipe.shape, recipe.ridge, _STATES):
            histories = self.samples.histories(self.origins, recipe.shape.span)
            reaches = len(self.target) - self.origins
            runs = unseen_runs(found, self.origins, histories, _LEADS, reaches)
        misses = np.nan_to_num(np.abs(runs - self._outcomes) / self._spread, nan=1.0)
        return np.where(np.isnan(self._outcomes), np.nan, misses)

    def attempt(self, recipe: Recipe) -> Tried:
        return scored(recipe, self.misses(recipe))


def scored(recipe: Recipe, misses: Floats) -> Tried:
    means = np.nansum(misses, axis=0) / np.maximum((misses >= 0).sum(axis=0), 1)
    return Tried(recipe, np.log(np.maximum(means, _EXACT)))
