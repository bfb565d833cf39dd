"""A record without its noise: the near-orbit of the rule that it follows, if it follows one."""

from collections.abc import Sequence

import numpy as np

from xr_embed.kernels import Bools, Floats
from xr_embed.kernels.base.status import Status
from xr_embed.kernels.learnt_map import Expansion, Features, Shape
from xr_embed.kernels.restoration.bridging import relearnt
from xr_embed.kernels.restoration.components import from_patterns, patterns
from xr_embed.kernels.restoration.dynamics import (
    FEWEST_SAMPLES,
    MOST_VARIABLES,
    Dynamics,
    dynamics,
    stretches,
)
from xr_embed.kernels.restoration.gaps import has_any, windows
from xr_embed.kernels.restoration.memory import autoregression, from_own_memory
from xr_embed.kernels.restoration.pace import from_means
from xr_embed.kernels.restoration.shadowing import Shadow
from xr_embed.kernels.seasons.cycles import Cycle
from xr_embed.kernels.seasons.split import split

_MARKED = 0.2  # of the variance, in a cycle and a trend
_ANALOGUES, _SETTLED = 64, 0.05  # of the first samples; the share of noise left in the others
_CLEAN = 1e-4  # a variance; with less noise than this, a record that no map improves is fine
_NEIGHBOURS, _PARTS = np.array([1, 1, 1, 0, 1, 1, 1]), 5
_EVEN = (0.65, 0.9)  # the quietest part's share of the mean square: to take out nothing, and all
_CHANCE = 2.0  # standard errors of that share
_CENTRES, _RIDGE, _DELAYS = 128, 0.01, 4  # of the weaker patterns' regression on the leading ones
# A variable stays as it is if the rule leaves so much of its variance, or if what it would lose has
# such an autocorrelation.
_UNRELATED, _COLOURED = 0.8, 0.25
_NULL = 1e-4  # of the strongest pattern's variance
_WHITE = 4.0  # standard errors of an autocorrelation


def denoise(values: Floats, cycles: Sequence[Cycle]) -> tuple[Floats, Status]:
    """The noise in standardised values, by time and variable; 0 where none is taken out."""
    if np.sum(~np.isnan(values), axis=0).max() < FEWEST_SAMPLES:
        return np.zeros(values.shape), Status.TOO_SHORT
    # The calendar and a trend are no rule, or the weather about them would go as noise.
    parts = split(np.ascontiguousarray(values.T), cycles)
    is_marked = np.nanvar(parts.expected, axis=1).max() > _MARKED
    if is_marked and not _noise(np.ascontiguousarray(parts.rest.T))[1]:
        return np.zeros(values.shape), Status.NO_RULE
    noise, has_rule = _noise(values)
    return noise, Status.OK if has_rule else Status.NO_RULE


def _noise(values: Floats) -> tuple[Floats, bool]:
    """With whether any stretch follows a rule."""
    noise, has_rule = np.zeros(values.shape), False
    find = _noise_of_few if values.shape[1] <= MOST_VARIABLES else _noise_of_many
    for learnt, answered in stretches(len(values)):
        found, follows = find(np.ascontiguousarray(values[learnt]))
        noise[answered] = found[answered.start - learnt.start : answered.stop - learnt.start]
        has_rule |= follows
    return np.nan_to_num(noise), has_rule


def _noise_of_few(values: Floats) -> tuple[Floats, bool]:
    noise = np.zeros(values.shape)
    if not (rule := dynamics(values)):
        return noise, False
    if not rule.found:
        return noise, bool(rule.shocks.min() < _CLEAN)
    taken, shares = _off_the_orbit(values, rule, rule.found)
    noise[:, rule.used] = shares * taken
    return noise, bool(shares.any() or np.nanmean(taken**2, axis=0).min() < _CLEAN)


def _off_the_orbit(values: Floats, rule: Dynamics, found: Shadow) -> tuple[Floats, Floats]:
    """How far the rule's variables lie from it, and the share of that which is noise in each."""
    orbit = from_means(_with_its_start(relearnt(rule.y, found)), rule.block)[: len(values)]
    taken = values[:, rule.used] - orbit
    return taken, np.array([_evenness(*each) for each in zip(taken.T, orbit.T, strict=True)])


def _with_its_start(found: Shadow) -> Floats:
    """The first state has no equation, so it is drawn towards the spread of its analogues."""
    x, delays = found.x.copy(), found.rule.delays
    first, later = x[: 2 * delays].ravel(), windows(x[2 * delays :], 2 * delays)
    nearest = later[np.argsort(np.sum((later - first) ** 2, axis=1), kind="stable")[:_ANALOGUES]]
    mean, spread = nearest.mean(axis=0), np.cov(nearest.T)
    noise = np.outer(np.repeat([1, _SETTLED], delays), found.rule.noise).ravel()
    # Where even the nearest lie far off, so may the first state.
    apart = np.min(np.mean((nearest - first) ** 2, axis=1)) - noise.mean()
    spread += max(apart, 0) * np.eye(len(first))
    drawn = mean + spread @ np.linalg.solve(spread + np.diag(noise), first - mean)
    x[:delays] = drawn.reshape(2 * delays, -1)[:delays]
    return x


def _evenness(taken: Floats, signal: Floats) -> float:
    """From 1 if what was taken is as strong at all times and levels, as noise is, down to 0.

    Motion that is too fast for the step can pass for noise, but seldom does so everywhere.
    """
    is_valid = ~np.isnan(taken)
    squares = taken[is_valid] ** 2
    around = np.convolve(np.sqrt(squares), _NEIGHBOURS, "same")
    orders = (np.argsort(each, kind="stable") for each in (around, signal[is_valid]))
    least = min(part.mean() for order in orders for part in np.array_split(squares[order], _PARTS))
    luck = _CHANCE * np.sqrt(2 * _PARTS / len(squares))
    return float(np.interp(least / squares.mean() + luck, _EVEN, (0, 1)))


def _noise_of_many(values: Floats) -> tuple[Floats, bool]:
    """The leading patterns get a rule. The rest loses only what is white and not theirs."""
    missing, is_seen = np.isnan(values), has_any(values)
    whole = from_patterns(values, from_own_memory(values)).values if missing.any() else values
    whole = np.where(missing, whole, values)
    whole -= whole.mean(axis=0)
    # Noise is equally strong in all directions once each variable is measured in its own.
    units = _noise_levels(whole)
    whole /= units
    found = patterns(whole)
    leading, sizes = found.directions[:, :MOST_VARIABLES], found.variances[:MOST_VARIABLES] ** 0.5
    scores = whole @ leading / sizes
    seen = np.where(is_seen[:, None], scores, np.nan)
    if not (rule := dynamics(seen)) or not rule.found:
        return np.zeros(values.shape), bool(rule and rule.shocks.min() < _CLEAN)
    taken, shares = _off_the_orbit(seen, rule, rule.found)
    noise, scores = np.nan_to_num(shares * taken), scores[:, rule.used]
    loadings = (leading * sizes)[:, rule.used].T
    rest = _unexplained(whole - scores @ loadings, scores - noise, is_seen)
    taken = noise @ loadings + _white_part(rest, is_seen)
    belongs = rest.var(axis=0) < _UNRELATED * whole.var(axis=0)
    belongs &= np.abs(_memory(taken)) < _COLOURED
    return taken * units * belongs, bool(belongs.any())


def _memory(values: Floats) -> Floats:
    """By variable: the autocorrelation at one step."""
    return np.asarray(np.sum(values[1:] * values[:-1], axis=0) / np.sum(values**2, axis=0))


def _noise_levels(values: Floats) -> Floats:
    """By variable, roughly: the steps that the leading patterns do not account for."""
    leading = patterns(values).directions[:, : min(MOST_VARIABLES, values.shape[1] // 3)]
    steps = np.diff(values - values @ leading @ leading.T, axis=0)
    # A variable that makes a pattern by itself does not account for itself.
    sizes = np.sqrt(np.mean(steps**2, axis=0)) / (1 - np.sum(leading**2, axis=1)).clip(1e-3)
    return np.asarray(np.maximum(sizes, max(0.1 * np.median(sizes), 1e-9)))


def _unexplained(targets: Floats, cleaned: Floats, is_seen: Bools) -> Floats:
    """Less a smooth function of the cleaned samples about each time."""
    around = np.arange(len(cleaned))[:, None] + np.arange(_DELAYS + 1) - _DELAYS // 2
    states = cleaned.take(around, axis=0, mode="clip").reshape(len(cleaned), -1)
    shape = Shape(1, _DELAYS + 1, 2.5, taper=0.0, whitening=0.15)
    expansion = Expansion(states[is_seen], shape, min(_CENTRES, int(is_seen.sum()) // 10))
    features = Features(expansion, states).values
    seen = features[is_seen]
    products = seen.T @ seen + _RIDGE * np.eye(expansion.size)
    return np.asarray(targets - features @ np.linalg.solve(products, seen.T @ targets[is_seen]))


def _white_part(rest: Floats, is_seen: Bools) -> Floats:
    """Patterns with a memory hold signal that the rule misses, and get Wiener's filter."""
    found = patterns(rest[is_seen])
    is_real = found.variances > _NULL * found.variances[0]
    directions, variances = found.directions[:, is_real], found.variances[is_real]
    scores = rest @ directions * is_seen[:, None] / np.sqrt(variances)
    lasting = np.abs(_memory(scores)) > _WHITE / np.sqrt(is_seen.sum())
    level = 0.0 if lasting.all() else np.median(variances[~lasting])
    for at in np.flatnonzero(lasting):
        score = scores[:, at]
        [taps] = autoregression(np.where(is_seen, score, np.nan)[:, None]).taps
        share = min(level / variances[at], 1 / np.sum(taps**2))
        signal = score - share * np.convolve(np.correlate(score, taps, "valid"), taps)
        rest = rest - np.outer(signal * np.sqrt(variances[at]), directions[:, at])
    return rest
