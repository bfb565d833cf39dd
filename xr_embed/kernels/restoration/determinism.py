"""Whether a record follows a rule at all, judged by forecasts of stretches that were held out.

Any flexible map can be fitted to noise, and a filter built on it would invent structure.
"""

import numpy as np

from xr_embed.kernels import Bools, Floats
from xr_embed.kernels.base.thinning import scattered
from xr_embed.kernels.learnt_map import Expansion, Features, Shape
from xr_embed.kernels.restoration.equations import breaks, states_of
from xr_embed.kernels.restoration.gaps import unbroken

_PROBES = ((3, 30), (8, 60), (24, 90))  # coordinates and centres
_LEADS = np.array([1, 2, 4, 8, 16, 32])
_STRETCHES, _MOST_STATES, _FEWEST_STATES = 8, 2_000, 64
_RIDGE, _ROUNDING = 0.03, 1e-9
_ROOM = 8  # samples, for each that a state and its furthest lead span
# The least gain in the log of the squared error, and the further one over the number of states.
_GAIN, _LUCK = 0.15, 60.0
_CLEAR = 3.0  # standard errors of that gain
_LASTING, _EXPLAINED = 1.1, 0.5  # shares of that error at the first lead, and of the variance
_FEWEST_FOR_TONES = 300
_EXACT = 1e-6


def follows_a_rule(y: Floats, x: Floats) -> Bools:
    """By variable, for standardised values `y`, and the same with their gaps guessed.

    Either a curved map clearly beats a straight one at some lead; or a straight one forecasts far
    ahead as well as it does one step, as it can for tones alone.
    """
    variables, is_break = y.shape[1], breaks(y)
    for room in (1, 2, 4):  # gaps, or a short record, leave room for less
        span, leads = max(_PROBES[-1][0] // (room * variables), 2), _LEADS[: 7 - room]
        whole = unbroken(is_break, span + 1) if len(y) > span else np.zeros(0, bool)
        origins = np.flatnonzero(whole[: max(len(whole) + 1 - leads[-1], 0)])
        if 3 * len(origins) >= np.sum(~is_break) >= _ROOM * (span + leads[-1]):
            break
    if len(origins) < _FEWEST_STATES:
        return np.zeros(variables, bool)
    origins = scattered(origins, _MOST_STATES)
    states, ahead = (
        states_of(x, Shape(1, span, np.inf))[origins],
        origins[:, None] + span - 1 + leads,
    )
    targets, is_seen = x[ahead].reshape(len(ahead), -1), ~np.isnan(y[ahead]).reshape(len(ahead), -1)

    straight = _errors(np.column_stack([states, np.ones(len(states))]), 0, targets, is_seen)
    by_lead = straight.mean(axis=0).reshape(-1, variables)
    found = (by_lead[0] < _EXPLAINED) & (by_lead.max(axis=0) < _LASTING * by_lead[0] + _EXACT)
    share = 1 - np.exp(-_GAIN - _LUCK / len(origins))
    found &= len(origins) >= _FEWEST_FOR_TONES
    for coordinates, centres in _PROBES:
        if found.all():
            break
        shape = Shape(1, min(-(-coordinates // variables), span), 1.5, whitening=0.15)
        newest = states[:, : shape.d * variables]
        expansion = Expansion(newest, shape, min(centres, len(states) // 4))
        columns = np.hstack([Features(expansion, newest).values, states[:, newest.shape[1] :]])
        gains = straight - _errors(columns, expansion.count, targets, is_seen)
        least = np.maximum(
            share * straight.mean(axis=0), _CLEAR * gains.std(axis=0) / np.sqrt(_STRETCHES)
        )
        found |= (gains.mean(axis=0) > least).reshape(-1, variables).any(axis=0)
    return np.asarray(found)


def _errors(columns: Floats, curved: int, targets: Floats, is_seen: Bools) -> Floats:
    """The mean squared error by stretch and target, of a regression on the other stretches.

    The first columns are `curved` features, which need a ridge.
    """
    stretches = list(
        zip(*(np.array_split(a, _STRETCHES) for a in (columns, targets, is_seen)), strict=True)
    )
    products = np.array([own.T @ own for own, _, _ in stretches])
    wanted = np.array([own.T @ aims for own, aims, _ in stretches])
    ridges = np.diag(np.where(np.arange(columns.shape[1]) < curved, _RIDGE, _ROUNDING))
    weights = np.linalg.solve(products.sum(axis=0) - products + ridges, wanted.sum(axis=0) - wanted)
    return np.array(
        [
            np.sum((own @ each - aims) ** 2 * seen, axis=0) / np.maximum(seen.sum(axis=0), 1)
            for (own, aims, seen), each in zip(stretches, weights, strict=True)
        ]
    )
