"""Which series the automatic model learns a map of one step for, and how far it trusts that.

Noise fails a test that costs next to nothing. What passes it gets one small fit, which must run
about as far as a linear map does before any other is tried.
"""

import numpy as np

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.jit import helper, kernel
from xr_embed.kernels.base.series import summarise
from xr_embed.kernels.learnt_map.forms import Form
from xr_embed.kernels.prediction import kernel_model
from xr_embed.kernels.prediction.blend import FEWEST_ERRORS
from xr_embed.kernels.prediction.plan import Fixed
from xr_embed.kernels.prediction.task import Task

_FEWEST_SAMPLES = 200
# Over a linear map, in the logarithm of the error. A climate index can gain 0.13 by luck.
_CLEAR_GAIN = 0.3
_MEMORY = 50.0  # independent errors: older ones fade
_CREDIBLE, _PRECISE = 2.5, 0.1  # of the blend's largest error; that of the series' spread
# Least squares would blur the orbits that are right for the sake of those that are lost. Between
# these two of its weights the orbit's rises to 1. The errors that it goes by understate the orbit's
# skill, since they come from smaller libraries.
_DOUBTFUL, _SURE = 0.15, 0.4


def forms(past: Task, fixed: Fixed, wanted: Bools) -> dict[int, Form]:
    """By row, for those of the `wanted` series on which a map clearly gains."""
    is_long = (~np.isnan(past.x)).sum(axis=1) >= _FEWEST_SAMPLES
    if fixed.theta is not None or fixed.k is not None:  # these ask for a local model
        return {}
    found = kernel_model.forms(past, fixed, wanted & is_long, is_needed=False)
    return {row: form for row, form in found.items() if form.gain > _CLEAR_GAIN}


def favour(task: Task, blended: Floats, orbits: Floats, priors: Floats) -> Floats:
    """Move a blend towards the orbits, by regression on the errors known at each origin.

    A long lead has few of those, and goes by its `priors`. A map can be far off on an unfamiliar
    state, so an orbit is left out if it is further from a precise blend than that has ever erred.
    """
    orbits, priors = np.ascontiguousarray(orbits), np.ascontiguousarray(priors)
    origins = np.ascontiguousarray(task.origins)
    precise = _PRECISE * summarise(np.ascontiguousarray(task.x[:, : task.start + 1])).std
    return _favour(
        blended, orbits, task.observed, priors, precise, origins, task.leads, task.start, task.limit
    )


@kernel
def _favour(
    blended: Floats,
    orbits: Floats,
    observed: Floats,
    priors: Floats,
    precise: Floats,
    origins: Ints,
    leads: Ints,
    start: int,
    limit: int,
) -> Floats:
    result = blended.copy()
    for item in range(len(origins) * len(leads)):
        row, column = item // len(leads), item % len(leads)
        lead, due, previous = leads[column], 0, -1
        # Earlier blends had too little to learn from, and would speak for any orbit.
        earliest = min(start // 2, start - 2 * FEWEST_ERRORS * lead)
        count = shared = squares = largest = 0.0
        for at in range(origins.shape[1]):
            while due < at and origins[row, due] + lead <= min(origins[row, at], limit):
                error = observed[row, due, column] - blended[row, due, column]
                pull = orbits[row, due, column] - blended[row, due, column]
                if origins[row, due] >= earliest and not np.isnan(error + pull):
                    worth = min((origins[row, due] - previous) / lead, 1.0) if count else 1 / lead
                    fading, previous = 1 - worth / _MEMORY, origins[row, due]
                    count, largest = fading * count + worth, max(largest, abs(error))
                    if _is_credible(pull, largest, count, precise[row]):
                        shared = fading * shared + worth * error * pull
                        squares = fading * squares + worth * pull * pull
                due += 1
            pull = orbits[row, at, column] - blended[row, at, column]
            if not np.isnan(pull) and _is_credible(pull, largest, count, precise[row]):
                weight = min(max(shared / squares, 0.0), 1.0) if squares else 0.0
                weight += (priors[row, column] - weight) * max(1 - count / FEWEST_ERRORS, 0.0)
                result[row, at, column] += _bolder(weight) * pull
    return result


@helper
def _is_credible(pull: float, largest: float, count: float, precise: float) -> bool:
    return count < FEWEST_ERRORS or largest > precise or abs(pull) <= _CREDIBLE * largest


@helper
def _bolder(weight: float) -> float:
    steeper = _DOUBTFUL + (weight - _DOUBTFUL) * (1 - _DOUBTFUL) / (_SURE - _DOUBTFUL)
    return min(max(weight, steeper), 1.0)
