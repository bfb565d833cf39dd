"""The rule that a stretch of a record follows, if it has one: its pace, its form and its fit."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Bools, Floats
from xr_embed.kernels.base.signals import Signals
from xr_embed.kernels.learnt_map import Shape, uneven_shapes
from xr_embed.kernels.reconstruction.delay import automatic
from xr_embed.kernels.reconstruction.feedback import feedback_lags, selection
from xr_embed.kernels.restoration.determinism import follows_a_rule
from xr_embed.kernels.restoration.equations import breaks, is_rough
from xr_embed.kernels.restoration.gaps import has_all, unbroken
from xr_embed.kernels.restoration.memory import autoregression, from_own_memory
from xr_embed.kernels.restoration.pace import block_length, block_means
from xr_embed.kernels.restoration.shadowing import Form, Shadow, shadow

MOST_VARIABLES = 4  # of one rule; its fit grows with their cube
FEWEST_SAMPLES = 100
_LONGEST_STRETCH, _OVERLAP = 16_384, 256  # more samples would hardly improve a map
_FORMS = ((2, 48), (5, 128), (10, 192), (20, 192))  # coordinates and centres
_SHAPE = Shape(1, 1, 2.5, whitening=0.15)
_STATES_PER_SAMPLE = 4  # that a state spans
_MOST_WEIGHTS = 400  # for all variables together
_DRAFT_SAMPLES, _DRAFT_CENTRES, _DRAFT_ROUNDS, _ROUNDS = 1_500, 64, 4, 9
_FIRST_NOISE = 0.05  # the most that is supposed at first
_WORSE = 0.05  # than plain memory, in the log of a variance: the map's errors would pass for noise


class Dynamics(NamedTuple):
    used: Bools  # by variable: those that follow a rule
    block: int  # samples to each step of the rule
    y: Floats  # the means of those blocks, for the variables used
    found: Shadow | None  # None if no map is good enough
    shocks: Floats  # the variances that plain memory leaves, which the noise cannot exceed


def stretches(size: int) -> list[tuple[slice, slice]]:
    """Of a long record, which each get a rule: the times to learn from, and those to answer for."""
    edges = np.linspace(0, size, -(-size // _LONGEST_STRETCH) + 1).astype(int).tolist()
    return [(slice(max(a - _OVERLAP, 0), b + _OVERLAP), slice(a, b)) for a, b in pairwise(edges)]


def dynamics(values: Floats) -> Dynamics | None:
    """Of a few standardised variables. The last block may reach past their end."""
    missing = np.isnan(values)
    if (~missing).sum(axis=0).min() < FEWEST_SAMPLES:
        return None
    guessed = from_own_memory(values).values
    block = block_length(guessed)
    if beyond := -len(values) % block:
        values = np.pad(values, ((0, beyond), (0, 0)), constant_values=np.nan)
        guessed = from_own_memory(values).values
    x = block_means(guessed, block)
    y = np.where(block_means(np.isnan(values).astype(float), block) < 0.5, x, np.nan)
    if not (used := follows_a_rule(y, x)).any():
        return None
    y, x = np.ascontiguousarray(y[:, used]), np.ascontiguousarray(x[:, used])
    shocks = autoregression(y).shocks
    try:
        found = _best_shadow(y, x, np.minimum(shocks / 2, _FIRST_NOISE))
    except np.linalg.LinAlgError:
        found = None
    if found and not np.mean(found.surprise - np.log(shocks)) < _WORSE:
        found = None
    return Dynamics(used, block, y, found, shocks)


def _best_shadow(y: Floats, x: Floats, noise: Floats) -> Shadow | None:
    """Each form is drafted on the best covered part of the record."""
    variables, is_break, is_seen = y.shape[1], breaks(y), has_all(y)
    length = min(_DRAFT_SAMPLES, len(y))
    counts = np.append(0, np.cumsum(is_seen))
    first = int(np.argmax(counts[length:] - counts[:-length]))
    part, drafts = slice(first, first + length), {}
    for shape, centres in _forms(y):
        room = int(np.sum(unbroken(is_break[part], shape.span + 1) & is_seen[part][shape.span :]))
        if room >= max(is_seen[part].sum() / 3, _STATES_PER_SAMPLE * shape.span * variables):
            form = Form(shape, min(centres, _MOST_WEIGHTS // variables, room // 3))
            small = Form(shape, min(form.centres, _DRAFT_CENTRES))
            draft = shadow(y[part], x[part], is_break[part], small, noise, _DRAFT_ROUNDS)
            drafts[form] = draft.surprise.mean()
    if not drafts:
        return None
    return shadow(y, x, is_break, min(drafts, key=drafts.__getitem__), noise, _ROUNDS)


def _forms(y: Floats) -> list[Form]:
    """Those on the latest samples; and on selected lags, if a feedback shows at a long one."""
    centres = {-(-coordinates // y.shape[1]): most for coordinates, most in _FORMS}
    forms = [Form(_SHAPE._replace(d=delays), most) for delays, most in centres.items()]
    signals = Signals(np.ascontiguousarray(y.T)[None])
    lead = np.where(is_rough(y)[:1], 1, (automatic(signals) + 1) // 2)
    is_long = feedback_lags(signals, lead)[0] > _FORMS[0][0]
    if is_long and (selected := selection(signals, 0, int(lead[0]))):
        forms += [Form(shape, _FORMS[-1][1]) for shape in uneven_shapes(selected)]
    return forms
