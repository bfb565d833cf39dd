"""Many variables as a few patterns and a remainder of equal variance (probabilistic PCA)."""

from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Floats
from xr_embed.kernels.base.components import largest_eigenpairs
from xr_embed.kernels.restoration.gaps import Guess
from xr_embed.kernels.restoration.memory import from_own_memory

_MOST_PATTERNS, _TIMES_PER_PATTERN = 64, 4
_ROUNDS = 4
_LEAST_REMAINDER = 1e-8


class Patterns(NamedTuple):
    directions: Floats  # by variable and pattern, the strongest first; orthonormal
    variances: Floats  # by pattern
    remainder: float  # the mean variance in the other directions


def patterns(values: Floats) -> Patterns:
    """Of centred values without gaps."""
    times, variables = values.shape
    count = max(min(_MOST_PATTERNS, variables - 1, times // _TIMES_PER_PATTERN), 1)
    is_wide = variables > times
    squares, axes = largest_eigenpairs(values @ values.T if is_wide else values.T @ values, count)
    squares, axes = squares[::-1], axes[:, ::-1]
    variances = np.maximum(squares / times, _LEAST_REMAINDER)
    directions = values.T @ axes / np.sqrt(times * variances) if is_wide else axes
    remainder = (np.sum(values**2) / times - variances.sum()) / max(variables - count, 1)
    return Patterns(directions, variances, max(float(remainder), _LEAST_REMAINDER))


def from_patterns(values: Floats, own: Guess) -> Guess:
    """Each missing sample from the others at its time, and from the memory of what they miss.

    Where too few are left to beat a variable's `own` memory, that guess stays.
    """
    missing, guessed = np.isnan(values), own.values
    for _ in range(_ROUNDS):
        found = patterns(guessed)
        excess = np.maximum(found.variances - found.remainder, 0)
        loadings = found.directions * np.sqrt(excess / found.remainder)
        shared, doubt = _given_the_others(values, loadings)
        is_better = found.remainder * (1 + doubt) < own.variances
        guessed = np.where(missing & is_better, shared, own.values)
    # A valid sample has pulled the patterns towards itself, and a missing one has not.
    leverage = np.sum(loadings**2 / (1 + excess / found.remainder), axis=1)
    unpulled = 1 / np.maximum(1 - leverage, _LEAST_REMAINDER)
    misses = (values - shared) * unpulled
    sizes = np.sqrt(np.nanmean(misses**2, axis=0) + _LEAST_REMAINDER)
    rest = from_own_memory(misses / sizes)
    variances = found.remainder * np.maximum(1 + doubt - unpulled, 0) + sizes**2 * rest.variances
    is_better = variances < own.variances
    return Guess(
        np.where(is_better, shared + sizes * rest.values, own.values),
        np.where(is_better, variances, own.variances),
    )


def _given_the_others(values: Floats, loadings: Floats) -> Guess:
    """What the patterns make of each time, and for missing samples its variance, in remainders."""
    missing = np.isnan(values)
    scores, doubt = np.where(missing, 0.0, values) @ loadings, np.zeros(values.shape)
    whole = np.eye(loadings.shape[1]) + loadings.T @ loadings
    alike: dict[bytes, list[int]] = {}
    for time, marks in enumerate(np.packbits(missing, axis=1)):
        alike.setdefault(marks.tobytes(), []).append(time)
    for times in alike.values():
        absent = np.flatnonzero(missing[times[0]])
        lost = loadings[absent]
        spread = np.linalg.inv(whole - lost.T @ lost)
        scores[times] = scores[times] @ spread
        doubt[np.array(times)[:, None], absent] = np.sum(lost @ spread * lost, axis=1)
    return Guess(scores @ loadings.T, doubt)
