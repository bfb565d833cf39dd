"""How large the next error is likely to be, from the season and from the latest errors.

Errors are averaged as square roots, so that a wild one is soon forgotten. The expected root is
the usual one, times a factor for each cycle, times the recent surge as far as surges have lasted.
"""

from collections.abc import Sequence

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.jit import ZERO, helper, kernel
from xr_embed.kernels.prediction.errors.known import NO_LIMIT, known_by

_PARTS = 12  # of the slower cycle, each with a factor of its own; the faster has twice as many
# These count independent errors.
_USUAL_MEMORY, _RECENT_MEMORY = 1000, 15
_SEASON_PRIOR = 5  # ordinary errors that each part of a cycle begins with
_LASTING_PRIOR, _LASTING_WEIGHT = 0.2, 3.0  # the share of a surge taken to last, and how firmly
_MOST_LASTING = 0.95  # so that a calm spell never gives a size of 0
_LARGEST_ROOT, _LARGEST_SURGE = 3.0, 1.0  # that are learnt from, relative to the usual root


def expected_sizes(
    errors: Floats, origins: Ints, leads: Ints, cycles: Sequence[Floats]
) -> tuple[Floats, Floats]:
    """The sizes, and how many errors are worth an independent one, from those known so far.

    Both are by (series, lead, origin), like `errors`.
    """
    turns = np.array(cycles, np.float64) if len(cycles) else np.zeros((0, 1))
    sizes, spans = np.zeros(errors.shape), np.ones(errors.shape)
    _expected_sizes(errors, origins, leads, turns % 1, sizes, spans)
    return sizes, spans


@kernel
def _expected_sizes(
    errors: Floats, origins: Ints, leads: Ints, turns: Floats, sizes: Floats, spans: Floats
) -> None:
    seasons, surges = np.ones(origins.shape[1]), np.zeros(origins.shape[1])
    for row, column in np.ndindex(len(origins), len(leads)):
        lead = int(leads[column])
        # By cycle and part, with a last part for the whole cycle.
        roots, visits = np.zeros((2, 2 * _PARTS + 1)), np.zeros((2, 2 * _PARTS + 1))
        usual = recent = recent_season = previous = products = squares = 0.0
        known, seen, sign_changes, span = ZERO, 0, 1, 1.0
        for at in range(origins.shape[1]):
            first, known = known, known_by(origins[row], at, lead, NO_LIMIT, known)
            for due in range(first, known):
                error = errors[row, column, due]
                if abs(error) < np.inf:
                    root = np.sqrt(abs(error))
                    seen, sign_changes = seen + 1, sign_changes + (error * previous <= 0)
                    # So many errors are worth one: independent ones keep their sign for two.
                    span, previous = min(max(seen / sign_changes - 1, 1.0), lead), error
                    if usual > 0:
                        relative = min(root / usual, _LARGEST_ROOT)
                        _learn_season(roots, visits, turns, origins[row, due] + lead, relative)
                        products += surges[due] * (relative - seasons[due])
                        squares += surges[due] ** 2
                    usual += (root - usual) / min(seen, _USUAL_MEMORY * span)
                    rate = 1 / min(seen, _RECENT_MEMORY * span)
                    recent += (root - recent) * rate
                    recent_season += (seasons[due] - recent_season) * rate

            spans[row, column, at] = span
            prior = _SEASON_PRIOR * np.sqrt(span)
            seasons[at] = _season(roots, visits, turns, origins[row, at] + lead, prior)
            surges[at] = 0
            if usual > 0:
                surge, weight = recent / (recent_season * usual) - 1, _LASTING_WEIGHT * span
                surges[at] = seasons[at] * min(surge, _LARGEST_SURGE)
                lasting = (products + _LASTING_PRIOR * weight) / (squares + weight)
                lasting = min(max(lasting, 0.0), _MOST_LASTING)
                sizes[row, column, at] = (usual * seasons[at] * (1 + lasting * surge)) ** 2


@helper
def _parts_around(turns: Floats, cycle: int, slot: int) -> tuple[int, int, float]:
    """The parts before and after a slot, and its share in the latter."""
    parts = _PARTS * (cycle + 1)
    # Phases end where forecasts do, and a later slot has none to bound.
    place = turns[cycle, min(slot, turns.shape[1] - 1)] * parts
    before = min(int(place), parts - 1)
    return before, before + 1 if before + 1 < parts else 0, place - before


@helper
def _learn_season(roots: Floats, visits: Floats, turns: Floats, slot: int, root: float) -> None:
    for cycle in range(len(turns)):
        before, after, share = _parts_around(turns, cycle, slot)
        for part, weight in ((before, 1 - share), (after, share), (2 * _PARTS, 1.0)):
            roots[cycle, np.uint64(part)] += weight * root
            visits[cycle, np.uint64(part)] += weight


@helper
def _season(roots: Floats, visits: Floats, turns: Floats, slot: int, prior: float) -> float:
    """The mean root at a slot's place in the cycles, over that at all places."""
    factor = 1.0
    for cycle in range(len(turns)):
        if roots[cycle, -1] > 0:
            before, after, share = _parts_around(turns, cycle, slot)
            total = (1 - share) * roots[cycle, before] + share * roots[cycle, after]
            seen = (1 - share) * visits[cycle, before] + share * visits[cycle, after]
            factor *= (total * visits[cycle, -1] / roots[cycle, -1] + prior) / (seen + prior)
    return factor
