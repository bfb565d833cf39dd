"""How far a blend moves towards the orbits of a learnt map, by regression on the known errors.

A long lead has few of those, and goes by the map's fidelity. A map can be far off on an unfamiliar
state, so an orbit is left out if it is further from a precise blend than that has ever erred.
"""

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.jit import ZERO, helper, kernel
from xr_embed.kernels.base.series import summarise
from xr_embed.kernels.prediction.errors.known import known_by, overlap
from xr_embed.kernels.prediction.task import Task

_FEWEST_ERRORS = 6.0  # independent ones
_MEMORY = 50.0  # independent errors: older ones fade
_CREDIBLE, _PRECISE = 2.5, 0.1  # of the blend's largest error; that of the series' spread
# Least squares would blur the orbits that are right for the sake of those that are lost. Between
# these two of its weights the orbit's rises to 1. The errors that it goes by understate the orbit's
# skill, since they come from smaller libraries.
_DOUBTFUL, _SURE = 0.15, 0.4


def orbit_weights(task: Task, blended: Floats, orbits: Floats, fidelity: Floats) -> Floats:
    """From 0 to 1, by series, origin and lead. `fidelity` is by series and lead."""
    precise = _PRECISE * summarise(task.x[:, : task.start + 1]).std
    errors, pulls = task.observed - blended, np.ascontiguousarray(orbits - blended)
    times = task.origins, task.leads, task.start, task.limit
    return _weights(errors, pulls, np.ascontiguousarray(fidelity), precise, *times)


@kernel
def _weights(
    errors: Floats,
    pulls: Floats,
    fidelity: Floats,
    precise: Floats,
    all_origins: Ints,
    leads: Ints,
    start: int,
    limit: int,
) -> Floats:
    result = np.zeros(errors.shape)
    for item in range(len(errors) * len(leads)):
        row, column = item // len(leads), item % len(leads)
        origins, lead, known, previous = all_origins[row], leads[column], ZERO, -1
        # Earlier blends had too little to learn from, and would speak for any orbit.
        earliest = min(start // 2, start - 2 * _FEWEST_ERRORS * lead)
        span = overlap(lead)
        count = shared = squares = largest = 0.0
        for at in range(len(origins)):
            first, known = known, known_by(origins, at, lead, limit, known)
            for due in range(first, known):
                error, pull = errors[row, due, column], pulls[row, due, column]
                if origins[due] < earliest or np.isnan(error + pull):
                    continue
                worth = min((origins[due] - previous) / span, 1.0) if count else 1 / span
                fading, previous = 1 - worth / _MEMORY, origins[due]
                count, largest = fading * count + worth, max(largest, abs(error))
                if _is_credible(pull, largest, count, precise[row]):
                    shared = fading * shared + worth * error * pull
                    squares = fading * squares + worth * pull * pull
            pull = pulls[row, at, column]
            if not np.isnan(pull) and _is_credible(pull, largest, count, precise[row]):
                weight = min(max(shared / squares, 0.0), 1.0) if squares else 0.0
                weight += (fidelity[row, column] - weight) * max(1 - count / _FEWEST_ERRORS, 0.0)
                result[row, at, column] = _bolder(weight)
    return result


@helper
def _is_credible(pull: float, largest: float, count: float, precise: float) -> bool:
    return count < _FEWEST_ERRORS or largest > precise or abs(pull) <= _CREDIBLE * largest


@helper
def _bolder(weight: float) -> float:
    steeper = _DOUBTFUL + (weight - _DOUBTFUL) * (1 - _DOUBTFUL) / (_SURE - _DOUBTFUL)
    return min(max(weight, steeper), 1.0)
