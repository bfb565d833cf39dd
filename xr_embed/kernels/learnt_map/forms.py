"""The form of the map to forecast with."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Floats
from xr_embed.kernels.learnt_map.recipes import LEAST_RIDGE, Recipe, Tried, search, uneven_shapes
from xr_embed.kernels.learnt_map.samples import Shape
from xr_embed.kernels.learnt_map.spikes import is_smooth, to_learn_from
from xr_embed.kernels.learnt_map.trials import Trial, scored
from xr_embed.kernels.reconstruction.feedback import Selection

KERNEL_DELAYS = 48  # the most that an open choice takes
# Many delays average noise away, but fold the attractor more tightly. The first that fits in a
# record is the probe.
_FLOWS = (
    Shape(1, 32, 1.3, whitening=0.15),
    Shape(1, 16, 1.2, taper=0.7, whitening=0.3),
    Shape(1, 12, 3.0, taper=0.0, whitening=0.3),
)
_NOISY_FLOWS = (
    Shape(1, 40, 1.2),
    Shape(1, KERNEL_DELAYS, 1.5, taper=0.5),
    Shape(1, 24, 0.7, whitening=0.3),
    _FLOWS[1],
)
_NOISY = 0.02  # a median error of the linear map at one step
_MAPS = (Shape(1, 3, 2.5), Shape(1, 1, 1.0))
_SPACED = Shape(3, 36, 1.5)  # for a finely sampled flow
_DELAYS, _FIXED_WIDTHS = (1, 2, 4, 8, 16), (1.0, 2.5)  # to try with a given d
_MOST_COORDINATES = 120  # of a joint state whose `d` is open
_RIDGE_PER_ERROR = 0.25  # the first guess, from the linear map's median squared error at one step
# Shares of that guess, which are tried for as long as each helps. For a clean flow it is far too
# large, since the linear map's error is curvature and not noise.
_FLOW_RIDGES, _MAP_RIDGES = (1e-3,), tuple(30.0**-step for step in range(1, 7))
_FIRST_LEADS, _LAST_LEADS = 3, 6  # of a trial's
# Gains in the logarithm of the error. Over a linear map, climate records and prices have none.
_HOPELESS, _LEAST_GAIN = -0.1, 0.1


class Form(NamedTuple):
    shape: Shape
    ridge: float
    gain: float  # over a linear map


class Outline(NamedTuple):
    """What is known of the state beforehand."""

    tau: int | None = None
    d: int | None = None
    lags: tuple[int, ...] = ()  # in place of those two
    selected: Selection | None = None  # lags to try, if the state is open


def best_form(
    values: Floats, variables: int, outline: Outline, order: int, *, is_needed: bool
) -> Form | None:
    """For `values` as `Samples` takes them: a linear map of some `order`, unless another gains.

    Where no map `is_needed`, the search ends if the first that is tried shows no promise.
    None if the samples are too few or do not vary.
    """
    if not (trial := Trial.of(to_learn_from(values), variables)):
        return None
    tau, d, lags, selected = outline
    plain = Recipe(Shape(tau or 1, d or order, np.inf, uneven=lags), LEAST_RIDGE)
    misses = trial.misses(plain)
    linear, at_first_lead = scored(plain, misses), np.extract(misses[:, 0] >= 0, misses[:, 0])
    noise = float(np.median(at_first_lead)) if at_first_lead.size else 1.0

    def has_promise(tried: Tried) -> bool:
        return is_needed or _gain(tried, linear) > _HOPELESS

    has_room = trial.room >= _FLOWS[0].d * (tau or 1)
    is_open_flow = has_room and variables == 1 and d is None and is_smooth(trial.target[None])[0]
    usual = (_NOISY_FLOWS if noise > _NOISY else _FLOWS) if is_open_flow else _MAPS + _FLOWS
    shapes = _shapes(trial, tau, d, usual)
    if lags:
        shapes = [each._replace(taper=0.0, uneven=lags) for each in shapes]
    elif selected:
        shapes = uneven_shapes(selected) + shapes
    recipes = [Recipe(shape, _RIDGE_PER_ERROR).for_noise(noise**2) for shape in shapes]
    best = search(trial.samples, recipes, trial.attempt, has_promise)[0]
    if has_promise(best):
        best = _with_best_ridge(trial, best, _FLOW_RIDGES if is_open_flow else _MAP_RIDGES)
    if (gain := _gain(best, linear)) > _LEAST_GAIN:
        return Form(best.recipe.shape, best.recipe.ridge, gain)
    return Form(plain.shape, plain.ridge, 0.0)


def _gain(tried: Tried, linear: Tried) -> float:
    """A noisy map gains only at the first leads, and a flow only at the later ones."""
    gains = linear.errors - tried.errors
    return float(max(gains[:_FIRST_LEADS].mean(), gains[-_LAST_LEADS:].mean()))


def _with_best_ridge(trial: Trial, first: Tried, shares: Sequence[float]) -> Tried:
    best = first
    for share in shares:
        recipe = first.recipe._replace(ridge=max(share * first.recipe.ridge, LEAST_RIDGE))
        if recipe == best.recipe or (rival := trial.attempt(recipe)).error >= best.error:
            break
        best = rival
    return best


def _shapes(trial: Trial, tau: int | None, d: int | None, usual: Sequence[Shape]) -> list[Shape]:
    """Those that a record has room for, or else the shortest."""
    variables = trial.samples.variables
    if d is not None:
        delays = [tau] if tau else _DELAYS if d > 1 else [1]
        shapes = [Shape(delay, d, width) for delay in delays for width in _FIXED_WIDTHS]
    else:
        shapes = [each._replace(tau=tau) for each in usual] if tau else [*usual, _SPACED]
        shapes = [each for each in shapes if each.d <= max(_MOST_COORDINATES // variables, 1)]
    room = max(trial.room, min(each.span for each in shapes))
    return [each for each in shapes if each.span <= room]
