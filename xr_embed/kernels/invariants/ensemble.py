"""Several maps of one step, learnt from one record, and the exponents of those that forecast best.

No one form suits every system. Few delays leave noise in the state. Many have directions that
the record never explores, in which a map may stretch perturbations at a spurious rate. Jitter
mends that, but blurs the finest folds.

A flow's maps are first drafted from a few of its states, at a tenth of the cost. The other
states average noise away and fill in a rough attractor. Only the best forms learn from them.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.blas import one_thread
from xr_embed.kernels.base.signals import Signals
from xr_embed.kernels.base.thinning import scattered
from xr_embed.kernels.invariants.map_runs import Runs
from xr_embed.kernels.invariants.preparation import cleaned, prepared
from xr_embed.kernels.learnt_map import (
    LEAST_RIDGE,
    MOST_EXACT,
    MOST_STATES,
    Recipe,
    Samples,
    Shape,
    Tried,
    jittered_map,
    ranked,
    search,
    uneven_shapes,
)
from xr_embed.kernels.reconstruction.feedback import feedback_lags, selection

_FINE, _FIRM = 0.003, 0.02  # ridges
# Their `d` counts coordinates. The first that fits in a record is the probe.
_FOR_FLOWS = (
    Recipe(Shape(1, 40, 1.5), _FIRM, jitter=0.003),
    Recipe(Shape(1, 24, 1.5), _FIRM, jitter=0.01),
    Recipe(Shape(1, 16, 1.2, taper=0.7, whitening=0.3), _FINE, jitter=0.0003),
    Recipe(Shape(1, 8, 1.2, taper=0.7, whitening=0.3), _FINE),
    Recipe(Shape(1, 32, 1.3, whitening=0.15), _FINE, jitter=0.0003),
    Recipe(Shape(1, 48, 1.5), _FINE, jitter=0.0003),
    Recipe(Shape(1, 48, 1.5), _FIRM, jitter=0.03),
    Recipe(Shape(1, 72, 1.5), _FINE, jitter=0.002),
)
# Their `d` counts delays beyond those that unfold the attractor.
_FOR_MAPS = (
    Recipe(Shape(1, 0, 0.5), _FINE),
    Recipe(Shape(1, 1, 0.7), _FINE, jitter=0.001),
    Recipe(Shape(1, 2, 1.0), _FINE, jitter=0.01),
    Recipe(Shape(1, 3, 1.5), _FINE, jitter=0.003),
)
KEPT, _REFITTED = 5, 3
_FEWEST_STATES = 100
_LONGEST_DELAY = 12  # in samples; a flow with a longer one is averaged down
_BLOCK_PER_DELAY, _LONGEST_BLOCK = 12, 40  # in samples; the latter is a cycle or two
_LEADS_PER_DELAY = 10
_POOR, _GROWN_NOISE = 0.1, 4.0  # a forecast error, and a multiple of that at one step
_NOISY, _LEFT = 0.01, 0.3  # an error at one step; the share of it that cleaning leaves
_NEARLY_ALL = 0.9  # of the maps' orbits
_LINEAR_STATES = 2_048
_OVERRATED = 16  # a first guess at the noise's variance, over a draft's squared error


class Members(NamedTuple):
    """One entry per map, the best first. Rates are in nats per sample of the record."""

    own: Floats  # the exponent along the map's own orbits
    share: Floats  # of those orbits that stayed near the record
    guided: Floats  # the exponent along the record
    forecast_error: Floats  # its geometric mean over the leads, in standard deviations


class Ensemble:
    """`tried` has the maps that forecast best, in order."""

    def __init__(self, runs: Runs, stride: int, leads: int, noise: float, *, is_map: bool) -> None:
        self.runs, self.stride, self.leads, self.is_map = runs, stride, leads, is_map
        self.noise = noise  # about its variance, at most
        self.tried: list[Tried] = []
        self.measured: Ensemble | None = None  # of the record as it was, if this is of it cleaned
        self._is_refined = False
        self._members: Members | None = None
        self._most = MOST_STATES if is_map else MOST_EXACT  # a map's short states are cheap

    def attempt(self, recipe: Recipe, most: int = MOST_STATES) -> Tried:
        """One map of up to `most` states, judged on the record that it has learnt."""
        samples, seed = self.runs.samples, self.runs.seed
        with one_thread(), np.errstate(all="ignore"):  # a poor map's orbits overflow
            step = jittered_map(samples, recipe.shape, recipe.ridge, recipe.jitter, seed, most)
            errors = self.runs.forecast_errors(step, self.leads) if step else np.array([np.inf])
            return Tried(recipe, np.log(errors), step)

    def draft(self, recipes: list[Recipe]) -> None:
        recipes = [each.for_noise(self.noise) for each in recipes]
        with one_thread():
            self.tried = search(self.runs.samples, recipes, partial(self.attempt, most=self._most))

    def refine(self) -> None:
        if not self._is_refined:
            is_partial = len(self.runs.origins) > self._most
            self.tried = self._refined(self.tried, is_partial=is_partial)[:KEPT]
        self._is_refined = True

    @property
    def least_error(self) -> float:
        """At one step."""
        return float(np.exp(min(each.errors[0] for each in self.tried)))

    def members(self) -> Members | None:
        if self._members is not None:
            return self._members
        self.refine()
        rows = []
        with np.errstate(all="ignore"):
            for each in self.tried:
                if each.step:
                    own, share = self.runs.own_rate(each.step)
                    guided = self.runs.guided_rate(each.step)
                    error = np.exp(max(each.error, (self.measured or self).tried[0].error))
                    rows.append([own / self.stride, share, guided / self.stride, error])
        self._members = Members(*np.transpose(rows)) if rows else None
        return self._members

    def is_underfitted(self) -> bool:
        """Whether a flow's best map errs by far more than noise explains, as it does where a record
        is too short to fill the attractor. Such maps stretch too fast, and all alike.
        """
        error, at_one_step = np.exp([self.tried[0].error, self.tried[0].errors[0]])
        return not self.is_map and bool(error > _POOR + _GROWN_NOISE * at_one_step)

    def _refined(self, drafts: list[Tried], *, is_partial: bool) -> list[Tried]:
        """Learn the best forms anew. Other partial drafts stay only if they beat a new map.

        What was taken for noise may be curvature, and then a draft errs less and needs less ridge.
        A form keeps its best map alone, since two maps of one form would agree too readily.
        """
        guess, seen = self.noise, self.least_error**2
        noises = [guess] * is_partial
        if _OVERRATED * seen < guess and not self.measured:
            self.noise = _in_octaves(seen / 2)
            noises.append(self.noise)
        if not noises:
            return drafts
        best, others, worst = [], drafts[_REFITTED:], -np.inf
        for draft in drafts[:_REFITTED]:
            recipe, jitter = draft.recipe, draft.recipe.jitter**2
            ridges = {
                max(recipe.ridge * (n + jitter) / (guess + jitter), LEAST_RIDGE) for n in noises
            }
            refits = [self.attempt(recipe._replace(ridge=each)) for each in sorted(ridges)]
            refit = ranked(refits)[0]
            best.append(ranked([refit, draft])[0])
            worst = max(worst, refit.error)
        return ranked(best + [each for each in others if each.error < worst or not is_partial])


def learn(
    values: Floats, tau: int, d: int, local_error: float, seed: int, *, is_map: bool
) -> Ensemble | None:
    """`values` are by time and variable, in standard deviations. None if they are too few.

    `tau` is the series' natural delay, and `local_error` that of forecasts from `d` such delays.
    """
    stride = -(-tau // _LONGEST_DELAY)
    samples, tau = prepared(values, stride), tau // stride
    drafted = partial(_drafted, stride=stride, tau=tau, d=d, seed=seed, is_map=is_map)
    if not (ensemble := drafted(samples, local_error)):
        return None
    clean = cleaned(samples) if ensemble.least_error > _NOISY else None
    if clean and (better := drafted(clean, local_error * _LEFT)):
        better.measured = ensemble
        # Maps that stray have learnt what cleaning left of the noise.
        if (members := better.members()) and members.share.mean() > _NEARLY_ALL:
            return better
    return ensemble


def _drafted(
    samples: Samples, local_error: float, *, stride: int, tau: int, d: int, seed: int, is_map: bool
) -> Ensemble | None:
    signals, lead = Signals(np.ascontiguousarray(samples.values.T)[None]), (tau + 1) // 2
    recipes = _recipes(samples, d, is_map)
    if feedback_lags(signals, np.array([lead]))[0] and (selected := selection(signals, 0, lead)):
        recipes += [Recipe(shape, _FINE) for shape in uneven_shapes(selected)]
    fewest = max(samples.is_whole.sum() / 2, _FEWEST_STATES)
    # Not those whose states are so long that gaps and the record's start take half of them.
    if not (recipes := [each for each in recipes if len(samples.library(each.shape)) >= fewest]):
        return None
    origins = samples.library(max(recipes, key=lambda each: each.shape.span).shape)
    runs = Runs(samples, origins, min(_BLOCK_PER_DELAY * tau, _LONGEST_BLOCK), seed)
    noise = local_error**2 if is_map else _linear_leftover(samples, origins, recipes[0].shape)
    ensemble = Ensemble(runs, stride, _LEADS_PER_DELAY * tau, _in_octaves(noise), is_map=is_map)
    ensemble.draft(recipes)
    return ensemble


def _in_octaves(variance: float) -> float:
    """Rounded, or a change of units would move it."""
    return float(np.exp2(np.round(np.log2(variance))))


def _recipes(samples: Samples, d: int, is_map: bool) -> list[Recipe]:
    recipes = []
    for recipe in _FOR_MAPS if is_map else _FOR_FLOWS:
        delays = d + recipe.shape.d if is_map else -(-recipe.shape.d // samples.variables)
        recipes.append(recipe._replace(shape=recipe.shape._replace(d=delays)))
    return recipes


@one_thread()
def _linear_leftover(samples: Samples, origins: Ints, shape: Shape) -> float:
    """The mean squared error of a linear map, which for a flow is about the noise's variance."""
    times = scattered(origins, _LINEAR_STATES)
    states, targets = samples.states(times, shape), samples.values[times + 1]
    return float(np.mean((targets - states @ np.linalg.lstsq(states, targets)[0]) ** 2))
