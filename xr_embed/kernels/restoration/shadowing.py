"""The near-orbit of a learnt map that lies closest to a record, and the map that suits it best.

Gauss-Newton steps lower |y - x|² + |x - f(x)|² / slack over both the path x and the map f. With
the covariance of `Equations`, the new f is a generalised least squares fit.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg

from xr_embed.kernels import Bools, Floats
from xr_embed.kernels.base.thinning import scattered
from xr_embed.kernels.learnt_map import Expansion, Features, Shape
from xr_embed.kernels.restoration import bands
from xr_embed.kernels.restoration.equations import Equations, Rule, Solution, states_of
from xr_embed.kernels.restoration.gaps import unbroken

TIGHTER = 1 / 3  # the most by which the slack falls in a round; a leap would end in a false minimum
_LEAST_SLACK = 1e-4
_LOOSER = (1.0, 3.0, 30.0)
_STEP = 0.6  # of a full one, which overshoots at the folds
_PLAIN_ROUNDS = 3  # in which the states still move enough to need new centres
_FIRST_CENTRES = 48  # until the last of those, since noise hides any finer folds
_SLOPES, _BENDS = 1.0, (1e-4, 1.0, 1e4)  # prior variances of weights: least, first and most
# The cost of steep slopes. The orbit says nothing of those that lead off it, and a map that was
# free to choose them would use them to explain the noise.
_STEEPNESS, _PROBES = 0.1, 1_000
_SPARE = 10  # coordinates; with fewer, most slopes are along the attractor, and cost less
_LEAST_NOISE = 1e-10
_ROUNDING = 1e-13  # of a sum of squares
# A map errs most in a few places, such as spikes. An equation whose squared pull is so many times
# the usual gets slack of its own, of which this share lasts from round to round.
_STRAINED, _FADING = 11.0, 0.7


class Form(NamedTuple):
    shape: Shape
    centres: int


class Shadow(NamedTuple):
    x: Floats
    rule: Rule
    surprise: Floats  # by variable: the log of the variance that a forecast of one step would leave


def shadow(y: Floats, x: Floats, is_break: Bools, form: Form, noise: Floats, rounds: int) -> Shadow:
    """For standardised values, with first guesses at them, gaps included, and at their `noise`."""
    delays = form.shape.span
    held = unbroken(is_break, delays + 1)
    is_counted = held[:, None] & ~np.isnan(y[delays:])
    slack, bends, leeway = 1.0, _BENDS[1], np.zeros(is_counted.shape)
    for turn in range(rounds):
        states = states_of(x, form.shape)
        if turn < _PLAIN_ROUNDS:
            most = _FIRST_CENTRES if turn < _PLAIN_ROUNDS - 1 else form.centres
            expansion = Expansion(states[held], form.shape, min(form.centres, most))
            steepness = _steepness(expansion, states[held])
        features, prior = Features(expansion, states), steepness + _ridges(expansion, bends)
        if turn < _PLAIN_ROUNDS:
            rows, ridge = is_counted.all(axis=1), noise.mean() * (TIGHTER if turn else 1)
            weights = _plain_fit(features.values[rows], x[delays:][rows], ridge * prior)
        equations = Equations(
            y, x, held, Rule(form.shape, expansion, weights, noise, slack), features, leeway
        )
        if turn >= _PLAIN_ROUNDS:
            slack = _likeliest_slack(equations, weights, slack, int(is_counted.sum()))
        elif turn:
            slack *= TIGHTER
        factor, freedom = equations.factor(slack), np.zeros(weights.shape)
        if turn:
            weights, freedom = _joint_fit(equations, factor, features.values, prior)
            bends = _likeliest_bends(expansion, weights, freedom)
        solution = equations.solution(factor, weights)
        x = x + (_STEP if turn else 1) * (solution.x - x)
        spent = freedom.sum(axis=1)
        noise = _noise(equations, solution, is_counted.sum() - spent.sum())
        if not np.isfinite(noise).all():
            raise np.linalg.LinAlgError("the equations tell nothing of a variable")
        if turn + 1 >= _PLAIN_ROUNDS:
            leeway = _FADING * leeway + _excess(solution, noise / equations.sizes**2)
    surprise = _surprise(equations, factor, solution.shocks, spent)
    return Shadow(x, Rule(form.shape, expansion, weights, noise, slack), surprise)


def _noise(equations: Equations, solution: Solution, count: float) -> Floats:
    """The shocks give its size, and what was taken out of each variable their proportions."""
    variances = equations.sizes**2 * np.sum(solution.shocks**2) / max(count, 1)
    if len(variances) > 1:
        is_seen = ~equations.missing
        taken = np.sum(is_seen * ((equations.aim - solution.x) / equations.sizes) ** 2, axis=0)
        ratios = taken / np.sum(is_seen * (1 - equations.kept(solution)), axis=0)
        variances *= ratios / np.exp(np.log(ratios).mean())
    return np.asarray(np.maximum(variances, _LEAST_NOISE))


def _excess(solution: Solution, noise: Floats) -> Floats:
    """The further slack that would explain each pull, where that is too strong for chance."""
    usual = solution.precision[:, 0].reshape(solution.pulls.shape)
    return np.asarray(np.maximum(solution.pulls**2 / (usual * noise) - _STRAINED, 0) / usual)


def _surprise(equations: Equations, factor: Floats, shocks: Floats, spent: Floats) -> Floats:
    """Twice the negative log-likelihood for each sample, with Akaike's corrected penalty."""
    held, noise = equations.held, equations.sizes**2
    count = np.sum(~equations.missing[-len(held) :][held], axis=0)
    logs = 2 * np.log(factor[:, 0]).reshape(shocks.shape).sum(axis=0)
    logs -= (held.sum() - count) * np.log(equations.unknown)
    penalty = 2 * spent / np.maximum(count - 2 * spent, 1)
    return np.asarray(np.log(noise * np.sum(shocks**2, axis=0) / count) + logs / count + penalty)


def _likeliest_bends(expansion: Expansion, weights: Floats, freedom: Floats) -> float:
    """MacKay's update of a prior variance."""
    curved, decided = weights[:, : expansion.count], freedom[:, : expansion.count].sum()
    bends = np.sum(curved**2) / max(decided, 1)
    return float(np.clip(bends, _BENDS[0], _BENDS[2]))


def _ridges(expansion: Expansion, bends: float) -> Floats:
    return np.diag(np.where(np.arange(expansion.size) < expansion.count, 1 / bends, 1 / _SLOPES))


def _steepness(expansion: Expansion, states: Floats) -> Floats:
    """The cost of a map's squared slopes at the states, as a quadratic form in its weights."""
    some = states[scattered(np.arange(len(states)), _PROBES)]
    changes = Features(expansion, some).changes(np.random.default_rng(0).normal(size=some.shape))
    cost = _STEEPNESS * min(states.shape[1] / _SPARE, 1) ** 2
    return np.asarray(changes.T @ changes * (cost * len(states) / len(some)))


def _plain_fit(features: Floats, targets: Floats, prior: Floats) -> Floats:
    products = features.T @ features + prior
    return np.asarray(
        linalg.cho_solve(_cholesky(products), features.T @ targets, check_finite=False).T
    )


def _joint_fit(
    equations: Equations, factor: Floats, features: Floats, prior: Floats
) -> tuple[Floats, Floats]:
    """The weights by variable and feature, and the degrees of freedom that each spends."""
    (times, size), variables = features.shape, len(equations.sizes)
    columns = np.zeros((times, variables, variables * size + 1))
    for variable, unit in enumerate(equations.sizes):
        np.divide(features, unit, out=columns[:, variable, variable * size : (variable + 1) * size])
    columns[..., -1] = equations.targets
    columns[~equations.held] = 0.0
    columns = columns.reshape(times * variables, -1)
    bands.whiten(factor, columns)
    products, prior = columns.T @ columns, linalg.block_diag(*[prior] * variables)
    root = _cholesky(products[:-1, :-1] + prior)
    weights = linalg.cho_solve(root, products[:-1, -1], check_finite=False)
    freedom = 1 - linalg.cho_solve(root, prior, check_finite=False).diagonal()
    return weights.reshape(variables, size), freedom.reshape(variables, size)


def _cholesky(products: Floats) -> tuple[Floats, bool]:
    np.fill_diagonal(products, products.diagonal() * (1 + _ROUNDING))
    return linalg.cho_factor(products, check_finite=False)


def _likeliest_slack(equations: Equations, weights: Floats, slack: float, count: int) -> float:
    misfits = equations.misfits(weights)

    def cost(slack: float) -> float:
        factor = equations.factor(slack)
        squares = np.sum(bands.solved(factor, misfits) ** 2)
        return float(count * np.log(squares) + 2 * np.log(factor[:, 0]).sum())

    best = max(TIGHTER * slack, _LEAST_SLACK)
    least = cost(best)
    for looser in _LOOSER:
        if (rival := cost(looser * slack)) >= least:
            break
        best, least = looser * slack, rival
    return best
