"""Which series the automatic model learns a map of one step for, and how far it trusts that.

Noise fails a test that costs next to nothing. What passes it gets one small fit, which must run
about as far as a linear map does before any other is tried.
"""

import numpy as np

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.blas import one_thread
from xr_embed.kernels.base.jit import helper, kernel
from xr_embed.kernels.prediction import kernel_model
from xr_embed.kernels.prediction.plan import Fixed
from xr_embed.kernels.prediction.step_forms import Form, Trial
from xr_embed.kernels.prediction.task import Task

_FEWEST_SAMPLES = 200
_CLEAR_GAIN = 0.3  # over a linear map, in the logarithm of the error
_PAST_LEADS = 0.75  # the trial's runs at leads from this share of a lead on also speak for it
_PRIOR_ERRORS = 3.0  # independent ones that the trial is worth
_MEMORY = 400.0  # independent errors: older ones fade
_CREDIBLE, _TELLING = 1.25, 10  # times the blend's largest error, once so many are known
# Least squares would blur the orbits that are right for the sake of those that are lost. Between
# these two of its weights the orbit's rises to 1, which keeps the blend's error as an upper bound.
_DOUBTFUL, _SURE = 0.3, 0.6


def forms(past: Task, fixed: Fixed, wanted: Bools) -> dict[int, Form]:
    """By row, for those of the `wanted` series on which a map gains."""
    is_long = (~np.isnan(past.x)).sum(axis=1) >= _FEWEST_SAMPLES
    if fixed.theta is not None or fixed.k is not None:  # these ask for a local model
        return {}
    return kernel_model.forms(past, fixed, wanted & is_long, is_needed=False)


def is_clear(forms: dict[int, Form], rows: int) -> Bools:
    """Where the map gains so much that no other nonlinear model is worth trying."""
    return np.isin(np.arange(rows), [row for row, form in forms.items() if form.gain > _CLEAR_GAIN])


def fidelity(past: Task, forms: dict[int, Form]) -> Floats:
    """By series and lead: the weight that least squares gives the trial's runs against the mean.

    It never rises with the lead, since the few runs that reach far may be right by luck.
    """
    result = np.zeros((len(past.x), len(past.leads)))
    for row, form in forms.items():
        trial = Trial(kernel_model.channels(past, row), past.variables)
        leads = np.arange(1, min(past.leads[-1], len(trial.target)) + 1)
        with one_thread():
            runs = trial.runs(form.shape, form.ridge, leads) - np.nanmean(trial.target)
        outcomes = trial.observed(leads) - np.nanmean(trial.target)
        products = np.array([runs * outcomes, runs**2 + 0 * outcomes])
        # Summed along the origins in turn, so that the rounding is the same for any leads.
        by_lead = np.nancumsum(products, axis=1)[:, -1]
        totals = np.pad(by_lead.cumsum(axis=1), ((0, 0), (1, 0)))
        shared, squares = totals[:, leads] - totals[:, (_PAST_LEADS * leads).astype(np.int64)]
        weights = np.divide(shared, squares, out=np.zeros(len(leads)), where=squares > 0)
        result[row] = np.minimum.accumulate(weights.clip(0, 1)).take(past.leads - 1, mode="clip")
    return result


def favour(task: Task, blended: Floats, orbits: Floats, priors: Floats) -> Floats:
    """Move a blend towards the orbits, by regression on the errors known at each origin.

    A long lead has few of those, and goes by its `priors`. An orbit that is further from the blend
    than that has ever erred is left out: a map can be far off on an unfamiliar state.
    """
    orbits, priors = np.ascontiguousarray(orbits), np.ascontiguousarray(priors)
    origins = np.ascontiguousarray(task.origins)
    return _favour(blended, orbits, task.observed, priors, origins, task.leads, task.limit)


@kernel
def _favour(
    blended: Floats,
    orbits: Floats,
    observed: Floats,
    priors: Floats,
    origins: Ints,
    leads: Ints,
    limit: int,
) -> Floats:
    result = blended.copy()
    for item in range(len(origins) * len(leads)):
        row, column = item // len(leads), item % len(leads)
        lead, due, previous = leads[column], 0, -1
        count = shared = squares = largest = 0.0
        for at in range(origins.shape[1]):
            while due < at and origins[row, due] + lead <= min(origins[row, at], limit):
                error = observed[row, due, column] - blended[row, due, column]
                pull = orbits[row, due, column] - blended[row, due, column]
                if not np.isnan(error + pull):
                    worth = min((origins[row, due] - previous) / lead, 1.0) if count else 1 / lead
                    fading, previous = 1 - worth / _MEMORY, origins[row, due]
                    if _is_credible(pull, largest, count):
                        shared = fading * shared + worth * error * pull
                        squares = fading * squares + worth * pull * pull
                    count, largest = fading * count + worth, max(largest, abs(error))
                due += 1
            pull = orbits[row, at, column] - blended[row, at, column]
            if not np.isnan(pull) and _is_credible(pull, largest, count):
                weight = min(max(shared / squares, 0.0), 1.0) if squares else 0.0
                weight += (priors[row, column] - weight) * _PRIOR_ERRORS / (count + _PRIOR_ERRORS)
                result[row, at, column] += _bolder(weight) * pull
    return result


@helper
def _is_credible(pull: float, largest: float, count: float) -> bool:
    return count < _TELLING or abs(pull) <= _CREDIBLE * largest


@helper
def _bolder(weight: float) -> float:
    steeper = _DOUBTFUL + (weight - _DOUBTFUL) * (1 - _DOUBTFUL) / (_SURE - _DOUBTFUL)
    return min(max(weight, steeper), 1.0)
