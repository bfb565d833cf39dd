"""Several maps of one step, learnt from one record, and the exponents of those that forecast best.

No one form suits every system. Few delays leave noise in the state. Many have directions that
the record never explores, in which a map may stretch perturbations at a spurious rate. Jitter
mends that, but blurs the finest folds.

A flow's maps are first drafted from a few of its states, at a tenth of the cost. The other
states average noise away and fill in a rough attractor. Only the best forms learn from them.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.blas import one_thread
from xr_embed.kernels.base.thinning import scattered
from xr_embed.kernels.invariants.map_runs import Runs
from xr_embed.kernels.invariants.preparation import prepared
from xr_embed.kernels.learnt_map import (
    MOST_EXACT,
    MOST_STATES,
    Recipe,
    Samples,
    Shape,
    Tried,
    jittered_map,
    ranked,
    search,
)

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
    samples, tau = prepared(values, stride), tau // stride
    if not (recipes := _recipes(samples, d, is_map)):
        return None
    origins = samples.library(max(recipes, key=lambda each: each.shape.span).shape)
    runs = Runs(samples, origins, min(_BLOCK_PER_DELAY * tau, _LONGEST_BLOCK), seed)
    with one_thread(), np.errstate(all="ignore"):  # a poor map's orbits overflow
        noise = local_error**2 if is_map else _linear_leftover(samples, origins, recipes[0].shape)
        noise = float(np.exp2(np.round(np.log2(noise))))  # or a change of units would move it
        recipes = [each.for_noise(noise) for each in recipes]
        attempt = partial(_attempt, samples, runs, _LEADS_PER_DELAY * tau, seed)
        most = MOST_STATES if is_map else MOST_EXACT  # a map's short states are cheap
        tried = search(samples, recipes, partial(attempt, most))
        if not is_map and len(origins) > most:
            tried = _refined(partial(attempt, MOST_STATES), tried)
        rows = []
        for each in tried[:KEPT]:
            if each.step:
                (own, share), guided = runs.own_rate(each.step), runs.guided_rate(each.step)
                rows.append([own / stride, share, guided / stride, np.exp(each.error)])
    return Members(*np.transpose(rows)) if rows else None


def _refined(attempt: Callable[[Recipe], Tried], drafts: list[Tried]) -> list[Tried]:
    """Learn the best forms anew. Other drafts stay only if they beat one of the new maps.

    A form keeps its better map alone, since two maps of one form would agree too readily.
    """
    best, others = drafts[:_REFITTED], drafts[_REFITTED:]
    refits = [attempt(each.recipe) for each in best]
    worst = max(each.error for each in refits)
    better = [ranked(pair)[0] for pair in zip(refits, best, strict=True)]
    return ranked(better + [each for each in others if each.error < worst])


def _recipes(samples: Samples, d: int, is_map: bool) -> list[Recipe]:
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
    samples: Samples, runs: Runs, leads: int, seed: int, most: int, recipe: Recipe
) -> Tried:
    """One map of up to `most` states, judged on the record that it has learnt."""
    step = jittered_map(samples, recipe.shape, recipe.ridge, recipe.jitter, seed, most)
    errors = runs.forecast_errors(step, leads) if step else np.array([np.inf])
    return Tried(recipe, np.log(errors), step)
