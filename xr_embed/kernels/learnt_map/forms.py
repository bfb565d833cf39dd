"""Choosing the form of a map of one step, by its runs over stretches that it has not seen."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.lanes import WIDTH
from xr_embed.kernels.base.series import summarise
from xr_embed.kernels.base.thinning import scattered
from xr_embed.kernels.learnt_map.fitting import FEWEST_STATES, Fit, fit
from xr_embed.kernels.learnt_map.orbits import follow
from xr_embed.kernels.learnt_map.recipes import LEAST_RIDGE, Recipe, Tried, search
from xr_embed.kernels.learnt_map.samples import Samples, Shape, spikes, without_spikes

KERNEL_DELAYS = 48  # the most that an open choice takes
# Many delays average noise away, but fold the attractor more tightly. The first that fits in a
# record is the probe.
_FLOWS = (
    Shape(1, 32, 1.3, whitening=0.15),
    Shape(1, 16, 1.2, taper=0.7, whitening=0.3),
    Shape(1, 12, 3.0, taper=0.0, whitening=0.3),
    Shape(1, 24, 0.7, whitening=0.3),
    Shape(1, KERNEL_DELAYS, 1.0),
)
_NOISY_FLOWS = (Shape(1, 40, 1.2), Shape(1, KERNEL_DELAYS, 1.5, taper=0.5), _FLOWS[3], _FLOWS[1])
_MAPS = (Shape(1, 3, 2.5), Shape(1, 1, 1.0))
_SPACED = (Shape(3, 36, 1.5), Shape(9, 36, 1.5))  # for a finely sampled flow
_DELAYS, _FIXED_WIDTHS = (1, 2, 4, 8, 16), (1.0, 2.5)  # to try with a given d
_MOST_COORDINATES = 120  # of a joint state whose `d` is open
_SPANS_PER_RECORD = 5
_LAGS, _LATEST_SAMPLES = (1, 2, 4, 8), 512
# When the lag doubles, the mean squared change grows fourfold on a smooth curve, and at most
# twofold for a random walk or red noise.
_SMOOTH = 2.6
_RIDGE_PER_ERROR = 0.25  # the first guess, from the linear map's median squared error at one step
_RIDGE_STEP, _RIDGE_MARGIN = 30.0, 0.03
# Below this error of the linear map, most of it may be the flow's curvature and not noise, and a
# ridge that is smaller by this factor is tried too.
_NOISY, _CLEAN_RIDGE = 0.02, 1e-3
_TRIAL_SAMPLES, _TRIAL_STATES = 2_000, 512
_TRIAL_LEADS, _FIRST_LEADS, _LAST_LEADS = np.array([1, 2, 4, 8, 12, 16, 24, 32, 40, 48]), 3, 6
_STRETCHES, _RUN_OUT = 4, 16  # that are left out in turn, and samples after each one's last origin
_TRIED_SHARE = 0.6  # of each stretch has origins, so that the fits keep most of the states
_EXACT = 1e-4  # of the spread: smaller errors are all as good
# Gains in the logarithm of the error. Over a linear map, climate records and prices have none.
_HOPELESS, _LEAST_GAIN = -0.1, 0.1


class Form(NamedTuple):
    shape: Shape
    ridge: float
    gain: float  # over a linear map


def is_smooth(x: Floats) -> Bools:
    """Whether each series moves as a flow does, at some short lag that is above its noise."""
    x = np.ascontiguousarray(x[:, -_LATEST_SAMPLES:])
    x = np.where(spikes(x.T, summarise(x).std).T, np.nan, x)
    changes = np.empty((len(_LAGS), len(x)))
    for at, lag in enumerate(_LAGS):
        squares = (x[:, lag:] - x[:, :-lag]) ** 2
        changes[at] = np.nansum(squares, axis=1) / np.maximum((squares >= 0).sum(axis=1), 1)
    return np.asarray((changes[1:] > _SMOOTH * changes[:-1]).any(axis=0))


def to_learn_from(values: Floats) -> Floats:
    """By time and channel. One spike would ruin the fit to a flow, but a map may jump so."""
    series = np.ascontiguousarray(values.T)
    return without_spikes(values, summarise(series).std) if is_smooth(series[-1:])[0] else values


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
        known = np.flatnonzero(~np.isnan(values).any(axis=1))[-_TRIAL_SAMPLES:]
        self.samples, self.size = Samples(values[known[0] : known[-1] + 1], variables), len(known)
        self.target = self.samples.values[:, -1]
        self.is_flow = bool(is_smooth(self.target[None])[0])
        usable = known[min(KERNEL_DELAYS, self.size // _SPANS_PER_RECORD) : -1] - known[0]
        tried = [
            stretch[: max(int(len(stretch) * _TRIED_SHARE), WIDTH)]
            for stretch in np.array_split(usable, _STRETCHES)
        ]
        self.origins = np.hstack([scattered(each, WIDTH) for each in tried])
        ahead = self.origins[:, None] + _TRIAL_LEADS
        self._outcomes = np.append(self.target, np.nan).take(ahead, mode="clip")
        self._spread = np.nanstd(self.target)

    @classmethod
    def of(cls, values: Floats, variables: int) -> "Trial | None":
        """None if the samples are too few or do not vary."""
        known = values[~np.isnan(values).any(axis=1), -1][-_TRIAL_SAMPLES:]
        is_possible = len(known) > FEWEST_STATES and np.ptp(known)
        return cls(values, variables) if is_possible else None

    def misses(self, recipe: Recipe) -> Floats:
        """By origin and lead, in spreads; NaN without an outcome. A run that fails errs by 1."""
        runs = np.full(self._outcomes.shape, np.nan)
        if found := fit(self.samples, recipe.shape, recipe.ridge, _TRIAL_STATES):
            histories = self.samples.histories(self.origins, recipe.shape.span)
            reaches = len(self.target) - self.origins
            runs = unseen_runs(found, self.origins, histories, _TRIAL_LEADS, reaches)
        misses = np.nan_to_num(np.abs(runs - self._outcomes) / self._spread, nan=1.0)
        return np.where(np.isnan(self._outcomes), np.nan, misses)

    def attempt(self, recipe: Recipe) -> Tried:
        return _scored(recipe, self.misses(recipe))


def _scored(recipe: Recipe, misses: Floats) -> Tried:
    means = np.nansum(misses, axis=0) / np.maximum((misses >= 0).sum(axis=0), 1)
    return Tried(recipe, np.log(np.maximum(means, _EXACT)))


def choose(trial: Trial, tau: int | None, d: int | None, order: int, *, is_needed: bool) -> Form:
    """A linear map of some `order`, unless another gains on it.

    Where no map `is_needed`, the search ends if the first that is tried shows no promise.
    """
    plain = Recipe(Shape(tau or 1, d or order, np.inf), LEAST_RIDGE)
    misses = trial.misses(plain)
    linear, at_first_lead = _scored(plain, misses), np.extract(misses[:, 0] >= 0, misses[:, 0])
    noise = float(np.median(at_first_lead)) if at_first_lead.size else 1.0

    def has_promise(tried: Tried) -> bool:
        return is_needed or _gain(tried, linear) > _HOPELESS

    has_room = trial.size >= _SPANS_PER_RECORD * _FLOWS[0].d * (tau or 1)
    is_open_flow = trial.is_flow and has_room and trial.samples.variables == 1 and d is None
    usual = (_NOISY_FLOWS if noise > _NOISY else _FLOWS) if is_open_flow else _MAPS + _FLOWS
    shapes = _shapes(trial, tau, d, usual)
    recipes = [Recipe(shape, _RIDGE_PER_ERROR).for_noise(noise**2) for shape in shapes]
    best, *others = search(trial.samples, recipes, trial.attempt, has_promise)
    if others or has_promise(best):
        if not is_open_flow:
            best = _with_best_ridge(trial, best)
        elif noise <= _NOISY and best.recipe.ridge > LEAST_RIDGE:
            ridge = max(_CLEAN_RIDGE * best.recipe.ridge, LEAST_RIDGE)
            best = _with_ridge(trial, best, ridge) or best
    if (gain := _gain(best, linear)) > _LEAST_GAIN:
        return Form(best.recipe.shape, best.recipe.ridge, gain)
    return Form(plain.shape, plain.ridge, 0.0)


def _gain(tried: Tried, linear: Tried) -> float:
    """A noisy map gains only at the first leads, and a flow only at the later ones."""
    gains = linear.errors - tried.errors
    return float(max(gains[:_FIRST_LEADS].mean(), gains[-_LAST_LEADS:].mean()))


def _with_ridge(trial: Trial, best: Tried, ridge: float) -> Tried | None:
    """None unless it is clearly better."""
    rival = trial.attempt(best.recipe._replace(ridge=ridge))
    return rival if rival.error < best.error - _RIDGE_MARGIN else None


def _with_best_ridge(trial: Trial, first: Tried) -> Tried:
    """Lower the ridge while that helps, or else raise it."""
    best = first
    for factor in (1 / _RIDGE_STEP, _RIDGE_STEP):
        while LEAST_RIDGE <= (ridge := best.recipe.ridge * factor) <= _RIDGE_STEP:
            if not (rival := _with_ridge(trial, best, ridge)):
                break
            best = rival
        if best is not first:
            break
    return best


def _shapes(trial: Trial, tau: int | None, d: int | None, usual: Sequence[Shape]) -> list[Shape]:
    """Those that a record has room for, or else the shortest."""
    variables = trial.samples.variables
    if d is not None:
        delays = [tau] if tau else _DELAYS if d > 1 else [1]
        shapes = [Shape(delay, d, width) for delay in delays for width in _FIXED_WIDTHS]
    else:
        shapes = [each._replace(tau=tau) for each in usual] if tau else [*usual, *_SPACED]
        shapes = [each for each in shapes if each.d <= max(_MOST_COORDINATES // variables, 1)]
    room = max(trial.size // _SPANS_PER_RECORD, min(each.span for each in shapes))
    return [each for each in shapes if each.span <= room]
