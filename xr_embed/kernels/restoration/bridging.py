"""Gaps filled by orbits of the rule that a record follows.

Across a long gap several orbits may join the two sides, and a solver finds the one that is nearest
to its start. So it starts from several analogues, and the orbits count by their likelihoods.
"""

import numpy as np

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.learnt_map import Features
from xr_embed.kernels.restoration.dynamics import dynamics, stretches
from xr_embed.kernels.restoration.equations import Equations, Rule, breaks, states_of
from xr_embed.kernels.restoration.gaps import Guess, gap_lengths, has_any, runs, unbroken, windows
from xr_embed.kernels.restoration.pace import from_means
from xr_embed.kernels.restoration.shadowing import TIGHTER, Form, Shadow, shadow

_LONGEST = 64  # steps of the rule, in which all variables are missing
_STARTS, _ROUNDS, _STEP = 5, 6, 0.8
_CONTEXT = 4  # the most samples on either side, by which an analogue is found
_FIRST_SLACK, _LEAST_SLACK = 3.0, 0.003
_TEMPER = 2.0  # on the likelihoods, since the map is not exact either
_WORTH_RELEARNING, _RELEARNING = 0.1, 9  # a share of broken equations; rounds
_JUDGING_SLACK = 0.1  # the least, since no orbit has quite converged


def from_dynamics(values: Floats) -> Guess:
    """For a few standardised variables."""
    guess = Guess(np.zeros(values.shape), np.full(values.shape, np.nan))
    for learnt, answered in stretches(len(values)):
        if not np.isnan(values[answered]).any():
            continue
        if not (rule := dynamics(values[learnt])) or not rule.found:
            continue
        try:
            means, variances = _bridged(rule.y, relearnt(rule.y, rule.found))
        except np.linalg.LinAlgError:
            continue
        own = slice(answered.start - learnt.start, answered.stop - learnt.start)
        variances += rule.block * rule.found.rule.noise  # that of the missing measurement
        guess.values[answered, rule.used] = from_means(means, rule.block)[own]
        guess.variances[answered, rule.used] = variances.repeat(rule.block, axis=0)[own]
    return guess


def relearnt(y: Floats, found: Shadow) -> Shadow:
    """If gaps broke many of the equations that a rule has learnt from, bridge them and go on."""
    is_lost = _is_lost(y)
    if np.mean(~unbroken(breaks(y) & ~is_lost, found.rule.delays + 1)) < _WORTH_RELEARNING:
        return found
    try:
        x = _bridged(y, found).values
        form = Form(found.rule.shape, found.rule.expansion.count)
        return shadow(y, x, is_lost, form, found.rule.noise, _RELEARNING)
    except np.linalg.LinAlgError:
        return found


def _is_lost(y: Floats) -> Bools:
    return np.asarray(gap_lengths(~has_any(y)[:, None])[:, 0] > _LONGEST)


def _bridged(y: Floats, found: Shadow) -> Guess:
    """A gap before the record gives its first samples equations too."""
    lead = ((found.rule.delays, 0), (0, 0))
    y, x = np.pad(y, lead, constant_values=np.nan), np.pad(found.x, lead, mode="edge")
    return Guess(*(each[found.rule.delays :] for each in _likely_orbit(y, x, found.rule)))


def _likely_orbit(y: Floats, x: Floats, rule: Rule) -> Guess:
    is_lost, is_break = _is_lost(y), breaks(y)
    pieces, held = _pieces(is_break & ~is_lost), unbroken(is_lost, rule.delays + 1)
    orbits = [_settled(y, each, held, rule) for each in _starts(y, x, is_break, pieces, rule)]
    means, variances, costs = map(np.array, zip(*orbits, strict=True))
    # Each time belongs to the nearest piece, and all of a piece's choose their orbits together.
    owners = np.searchsorted((pieces[1:, 0] + pieces[:-1, 1]) / 2, np.arange(len(y)), "right")
    totals = np.array([np.bincount(owners, each) for each in costs])
    excess = totals - totals.min(axis=0)
    usual = np.maximum(np.bincount(owners, np.sum(~np.isnan(y), axis=1)), 1)
    misfit = np.maximum(totals.min(axis=0) / usual, 1)  # where none fits, none is much better
    weights = np.exp(-excess / (2 * misfit * _TEMPER))[:, owners, None]
    weights /= weights.sum(axis=0)
    mean = np.sum(weights * means, axis=0)
    variance = np.sum(weights * (variances + (means - mean) ** 2), axis=0)
    return Guess(mean, np.where(is_lost[:, None], np.nan, variance))


def _pieces(is_open: Bools) -> Ints:
    """The start and the stop of each run, with long ones cut up."""
    cut = [
        (at, min(at + _LONGEST, stop))
        for start, stop in runs(is_open)
        for at in range(start, stop, _LONGEST)
    ]
    return np.array(cut, np.int64).reshape(-1, 2)


def _starts(y: Floats, x: Floats, is_break: Bools, pieces: Ints, rule: Rule) -> Floats:
    """By start, time and variable: `x`, with each piece taken from another of its analogues."""
    starts = np.repeat(x[None], _STARTS if len(pieces) else 1, axis=0)
    known, context = np.where(is_break[:, None], y, x), min(rule.delays, _CONTEXT)
    for start, stop in pieces:
        first, last = max(start - context, 0), min(stop + context, len(y))
        around = known[first:last].ravel()
        columns = np.flatnonzero(~np.isnan(around))
        distances = np.sum((windows(x, last - first)[:, columns] - around[columns]) ** 2, axis=1)
        distances[~unbroken(is_break, last - first)] = np.inf
        for each in starts[1:]:
            if np.isfinite(distances[best := int(distances.argmin())]):
                each[start:stop] = x[best + start - first : best + stop - first]
                distances[max(best - context, 0) : best + context] = np.inf
    return starts


def _settled(y: Floats, x: Floats, held: Bools, rule: Rule) -> tuple[Floats, Floats, Floats]:
    """The near-orbit that `x` leads to, its variances, and what each time costs it."""
    slack, no_leeway = _FIRST_SLACK, np.zeros((len(held), y.shape[1]))
    for _ in range(_ROUNDS):
        slack = max(TIGHTER * slack, rule.slack, _LEAST_SLACK)
        features = Features(rule.expansion, states_of(x, rule.shape))
        equations = Equations(y, x, held, rule, features, no_leeway)
        solution = equations.solution(equations.factor(slack), rule.weights)
        x = x + _STEP * (solution.x - x)
    forecasts = Features(rule.expansion, states_of(x, rule.shape)).values @ rule.weights.T
    costs = np.nan_to_num((y - x) ** 2)
    slips = (x[rule.delays :] - forecasts) * held[:, None]
    costs[rule.delays :] += slips**2 / max(slack, _JUDGING_SLACK)
    variances = equations.kept(solution) * equations.shares.reshape(y.shape) * rule.noise
    return x, variances, np.sum(costs / rule.noise, axis=1)
