"""Plain memory: an autoregression of a few variables, and what it expects in their gaps."""

from typing import NamedTuple

import numpy as np
from scipy import linalg

from xr_embed.kernels import Floats
from xr_embed.kernels.restoration import bands
from xr_embed.kernels.restoration.gaps import Guess, has_all, has_any, lines, unbroken, windows

_MOST_TERMS, _FEWEST_DELAYS = 32, 3  # that are on offer
_SAMPLES_PER_TERM = 8
_COST_OF_A_TERM = 3.0  # in twice the log-likelihood; Akaike's 2 lets too many in by chance
_DRAWS = 4
_ROUNDING = 1e-11  # of a unit variance, so that a pure tone leaves the equations solvable


class Autoregression(NamedTuple):
    taps: Floats  # by variable and tap, the oldest first; they turn a stretch into unit shocks
    shocks: Floats  # by variable: the variance that the past and the earlier variables leave


def autoregression(values: Floats) -> Autoregression:
    """Of values whose mean is 0 and whose variance is about 1.

    Where gaps leave too few unbroken stretches, they are filled by draws from the fit so far.
    """
    is_seen, variables = has_any(values), values.shape[1]
    affordable = int(is_seen.sum()) // (_SAMPLES_PER_TERM * variables)
    delays = min(max(_MOST_TERMS // variables, _FEWEST_DELAYS), affordable)
    is_whole = unbroken(~has_all(values), delays + 1)
    if 3 * is_whole.sum() >= is_seen.sum():
        return _fitted(windows(values, delays + 1)[is_whole], variables)
    model = _fitted(windows(lines(values), delays + 1)[is_seen[delays:]], variables)
    for seed in range(_DRAWS):
        drawn = _given_the_rest(values, model, seed).values
        drawn = drawn.clip(np.nanmin(values), np.nanmax(values))  # or a poor fit could run away
        model = _fitted(windows(drawn, delays + 1)[is_seen[delays:]], variables)
    return model


def from_memory(values: Floats) -> Guess:
    """The mean and the variance of each missing sample, given all the others."""
    return _given_the_rest(values, autoregression(values), None)


def from_own_memory(values: Floats) -> Guess:
    """The same, for each variable by itself."""
    guess = Guess(values.copy(), np.zeros(values.shape))
    for at in np.flatnonzero(np.isnan(values).any(axis=0)):
        own = np.s_[:, at : at + 1]
        guess.values[own], guess.variances[own] = from_memory(np.ascontiguousarray(values[own]))
    return guess


def _fitted(stretches: Floats, variables: int) -> Autoregression:
    """With as many of the stretches' delays as are worth their terms."""
    count, size = stretches.shape
    products = stretches.T @ stretches / count + _ROUNDING * np.eye(size)
    # With the newest delays first and the present last, one factor gives every order's errors.
    present = np.arange(size - variables, size)
    order = np.append(np.arange(size - variables)[::-1], present)
    loads = np.linalg.cholesky(products[np.ix_(order, order)])[present]
    parts = loads.reshape(variables, -1, variables).swapaxes(0, 1)
    left = np.cumsum((parts @ parts.swapaxes(1, 2))[::-1], axis=0)[::-1]
    terms = variables * np.arange(len(left))
    costs = count * np.linalg.slogdet(left)[1] + _COST_OF_A_TERM * variables * terms
    used = int(terms[np.argmin(costs)])
    root = np.linalg.cholesky(products[-used - variables :, -used - variables :])
    taps = linalg.solve_triangular(root, np.eye(len(root))[:, used:], lower=True, trans="T").T
    unbiased = count / max(count - used, 1)
    return Autoregression(taps / np.sqrt(unbiased), unbiased * root.diagonal()[used:] ** 2)


def _given_the_rest(values: Floats, model: Autoregression, seed: int | None) -> Guess:
    """With a `seed`, a random draw and no variances."""
    variables, span = model.taps.shape
    lead = span - variables  # unknown samples before the record, so that its first have equations
    x = np.append(np.full(lead, np.nan), values)
    unknown, variances = np.flatnonzero(np.isnan(x)), np.zeros(len(x))
    if unknown.size:
        x[unknown] = 0.0
        width = np.max(np.searchsorted(unknown, unknown + span) - np.arange(len(unknown)))
        taps = np.ascontiguousarray(model.taps)
        products, wanted = bands.normal_equations(taps, x, unknown, int(width))
        products[:lead, 0] += 1.0
        products[:, 0] *= 1 + _ROUNDING
        factor = bands.factorised(products)
        shocks = bands.solved(factor, wanted)
        if seed is None:
            variances[unknown] = bands.inverse(factor)[:, 0]
        else:
            shocks += np.random.default_rng(seed).normal(size=len(shocks))
        x[unknown] = bands.solved(factor, shocks, transposed=True)
    return Guess(x[lead:].reshape(values.shape), variances[lead:].reshape(values.shape))
