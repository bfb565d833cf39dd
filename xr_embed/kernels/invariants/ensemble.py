"""Several maps of one step, learnt from one record, and the exponents of those that forecast best.

No one form suits every system. Few delays leave noise in the state. Many have directions that
the record never explores, in which a map may stretch perturbations at a spurious rate. Jitter on
the states that it learns from teaches it to contract there, but blurs the finest folds.

A flow's maps are first drafted from a few of its states, at a tenth of the cost. The other
states average noise away and fill in a rough attractor. Only the best forms learn from them.
"""

from collections.abc import Callable
from functools import partial
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.blas import one_thread
from xr_embed.kernels.base.thinning import scattered
from xr_embed.kernels.invariants.map_runs import Runs
from xr_embed.kernels.invariants.preparation import prepared
from xr_embed.kernels.learnt_map import fitting
from xr_embed.kernels.learnt_map.fitting import MOST_EXACT, MOST_STATES
from xr_embed.kernels.learnt_map.orbits import StepMap
from xr_embed.kernels.learnt_map.samples import Samples, Shape
from xr_embed.kernels.learnt_map.symmetry import mirror_level


class _Recipe(NamedTuple):
    shape: Shape
    jitter: float  # in standard deviations
    ridge: float  # times the variance of the jitter and the noise

    def mirrored(self, level: float) -> "_Recipe":
        return self._replace(shape=self.shape._replace(mirror=level))


class _Attempt(NamedTuple):
    error: float  # as in `Members`
    step: StepMap | None
    recipe: _Recipe


_ERROR = attrgetter("error")
_FINE, _FIRM = 0.003, 0.02  # ridges
# Their `d` counts coordinates.
_FOR_FLOWS = (
    _Recipe(Shape(1, 8, 1.2, taper=0.7, whitening=0.3), 0.0, _FINE),
    _Recipe(Shape(1, 16, 1.2, taper=0.7, whitening=0.3), 0.0003, _FINE),
    _Recipe(Shape(1, 24, 1.5), 0.01, _FIRM),
    _Recipe(Shape(1, 32, 1.3, whitening=0.15), 0.0003, _FINE),
    _Recipe(Shape(1, 40, 1.5), 0.003, _FIRM),
    _Recipe(Shape(1, 48, 1.5), 0.0003, _FINE),
    _Recipe(Shape(1, 48, 1.5), 0.03, _FIRM),
    _Recipe(Shape(1, 72, 1.5), 0.002, _FINE),
)
# Their `d` counts delays beyond those that unfold the attractor.
_FOR_MAPS = (
    _Recipe(Shape(1, 0, 0.5), 0.0, _FINE),
    _Recipe(Shape(1, 0, 1.5), 0.0, _FINE),
    _Recipe(Shape(1, 1, 0.7), 0.001, _FINE),
    _Recipe(Shape(1, 1, 1.5), 0.003, _FINE),
    _Recipe(Shape(1, 2, 1.0), 0.01, _FINE),
    _Recipe(Shape(1, 3, 1.5), 0.003, _FINE),
)
KEPT, _REFITTED = 5, 3
_LEAST_RIDGE = 1e-9
_FEWEST_STATES = 100
_LONGEST_DELAY = 12  # in samples; a flow with a longer one is averaged down
_BLOCK_PER_DELAY, _LONGEST_BLOCK = 12, 40  # in samples; the latter is a cycle or two
_LEADS_PER_DELAY = 10
_LINEAR_STATES = 2_048


class Members(NamedTuple):
    """One entry per map, the best first. Rates are in nats per sample of the record."""

    own: Floats  # the exponent along the map's own orbits
    share: Floats  # of those orbits that stayed near the record
    guided: Floats  # the exponent along the record
    forecast_error: Floats  # its geometric mean over the leads, in standard deviations


def learn(
    values: Floats, tau: int, d: int, local_error: float, seed: int, *, is_map: bool
) -> Members | None:
    """`values` are by time and variable, in standard deviations. None if they are too few.

    `tau` is the series' natural delay, and `local_error` that of forecasts from `d` such delays.
    """
    stride = -(-tau // _LONGEST_DELAY)
    samples, tau = prepared(values, stride, is_map=is_map), tau // stride
    if not (recipes := _recipes(samples, d, is_map)):
        return None
    origins = samples.library(max(recipes, key=lambda each: each.shape.span).shape)
    runs = Runs(samples, origins, min(_BLOCK_PER_DELAY * tau, _LONGEST_BLOCK), seed)
    with one_thread(), np.errstate(all="ignore"):  # a poor map's orbits overflow
        middling = recipes[len(recipes) // 2].shape
        noise = local_error**2 if is_map else _linear_leftover(samples, origins, middling)
        noise = float(np.exp2(np.round(np.log2(noise))))  # or a change of units would move it
        attempt = partial(_attempt, samples, noise, runs, _LEADS_PER_DELAY * tau, seed)
        if is_map:  # short states need few centres, and are cheap
            attempts = [attempt(MOST_STATES, each) for each in recipes]
        else:
            drafts = _drafts(partial(attempt, MOST_EXACT), recipes, mirror_level(samples.values))
            has_more = len(origins) > MOST_EXACT
            attempts = _refined(partial(attempt, MOST_STATES), drafts) if has_more else drafts
        rows = []
        for error, step, _ in sorted(attempts, key=_ERROR)[:KEPT]:
            if step:
                (own, share), guided = runs.own_rate(step), runs.guided_rate(step)
                rows.append([own / stride, share, guided / stride, error])
    return Members(*np.transpose(rows)) if rows else None


def _drafts(
    attempt: Callable[[_Recipe], _Attempt], recipes: list[_Recipe], mirror: float | None
) -> list[_Attempt]:
    """A symmetry about the level `mirror` doubles the record, if it helps one of the maps."""
    others = list(recipes)
    probe = others.pop(len(others) // 2)
    first = attempt(probe)
    if mirror is not None:
        mirrored = attempt(probe.mirrored(mirror))
        if mirrored.error < first.error:
            first, others = mirrored, [each.mirrored(mirror) for each in others]
    return [first, *map(attempt, others)]


def _refined(attempt: Callable[[_Recipe], _Attempt], drafts: list[_Attempt]) -> list[_Attempt]:
    """Learn the best forms anew. Other drafts stay only if they beat one of the new maps.

    A form keeps its better map alone, since two maps of one form would agree too readily.
    """
    drafts = sorted(drafts, key=_ERROR)
    best, others = drafts[:_REFITTED], drafts[_REFITTED:]
    refits = [attempt(each.recipe) for each in best]
    worst = max(map(_ERROR, refits))
    better = [min(pair, key=_ERROR) for pair in zip(refits, best, strict=True)]
    return better + [each for each in others if each.error < worst]


def _recipes(samples: Samples, d: int, is_map: bool) -> list[_Recipe]:
    """Those whose states are not so long that gaps and the record's start take half of them."""
    recipes, fewest = [], max(samples.is_whole.sum() / 2, _FEWEST_STATES)
    for recipe in _FOR_MAPS if is_map else _FOR_FLOWS:
        delays = d + recipe.shape.d if is_map else -(-recipe.shape.d // samples.variables)
        shape = recipe.shape._replace(d=delays)
        if len(samples.library(shape)) >= fewest:
            recipes.append(recipe._replace(shape=shape))
    return recipes


def _linear_leftover(samples: Samples, origins: Ints, shape: Shape) -> float:
    """The mean squared error of a linear map, which for a flow is about the noise's variance."""
    times = scattered(origins, _LINEAR_STATES)
    states, targets = samples.states(times, shape), samples.values[times + 1]
    return float(np.mean((targets - states @ np.linalg.lstsq(states, targets)[0]) ** 2))


def _attempt(
    samples: Samples, noise: float, runs: Runs, leads: int, seed: int, most: int, recipe: _Recipe
) -> _Attempt:
    """Learn the map from jittered states to the samples as they are, and forecast with it."""
    values, variables = samples.values, samples.variables
    rng = np.random.default_rng([seed, recipe.shape.d])
    jittered = values + recipe.jitter * rng.normal(size=values.shape)
    ridge = max(recipe.ridge * (noise + recipe.jitter**2), _LEAST_RIDGE)
    fit = fitting.fit(Samples(np.hstack([jittered, values]), variables), recipe.shape, ridge, most)
    if fit is None:
        return _Attempt(np.inf, None, recipe)
    both = fit.map()
    step = both._replace(
        weights=both.weights[variables:],
        linear=both.linear[variables:],
        intercepts=both.intercepts[variables:],
    )
    return _Attempt(float(np.exp(np.log(runs.forecast_errors(step, leads)).mean())), step, recipe)
