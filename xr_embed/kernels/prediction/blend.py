"""A weighted mean of several forecasts, with weights from the errors known at each origin.

A forecaster's weight is its prior times its mean squared error to the power of -n / 2, as for the
likelihood of n independent errors; here n is tempered, since errors are neither independent nor
Gaussian. So equals are averaged, and one that is clearly the best takes all the weight.
"""

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.jit import kernel
from xr_embed.kernels.prediction.task import Task

_TEMPER = 0.4  # the exponent for each independent error
_MEMORY = 400.0  # independent errors: older ones fade
_NEGLIGIBLE = 40.0  # the exponent beyond which a weight is lost in rounding


def blend(task: Task, forecasts: Floats, priors: Floats) -> Floats:
    """`forecasts` has a last axis of forecasters. Errors after the task's limit teach nothing."""
    result = task.empty()
    origins = np.ascontiguousarray(task.origins)
    _blend(forecasts, priors, task.observed, origins, task.leads, task.limit, result)
    return result


@kernel
def _blend(
    forecasts: Floats,
    priors: Floats,
    observed: Floats,
    origins: Ints,
    leads: Ints,
    limit: int,
    result: Floats,
) -> None:
    squares = np.empty(len(priors))
    for row in range(len(origins)):
        for column, lead in enumerate(leads):
            own, outcomes, blended = (
                forecasts[row, :, column],
                observed[row, :, column],
                result[row, :, column],
            )
            count, due, previous = 0.0, 0, -1
            squares[:] = 0.0
            for at, origin in enumerate(origins[row]):
                while due < at and origins[row, due] + lead <= min(origin, limit):
                    common = blended[due] - outcomes[due]
                    if not np.isnan(common):
                        # Errors that are less than a lead apart overlap, and count for less.
                        worth = min(origins[row, due] - previous, lead) / lead
                        fading, previous = 1 - worth / _MEMORY, origins[row, due]
                        count = fading * count + worth
                        for i in range(len(priors)):
                            error = own[due, i] - outcomes[due]
                            # One that gave no forecast neither gains nor loses on the blend.
                            error = common if np.isnan(error) else error
                            squares[i] = fading * squares[i] + worth * error**2
                    due += 1
                least, base = np.inf, np.nan
                for i in range(len(priors)):
                    if squares[i] < least and not np.isnan(own[at, i]):
                        least, base = squares[i], own[at, i]
                power, change, weights = _TEMPER * count, 0.0, 0.0
                for i in range(len(priors)):
                    loss = power * np.log(squares[i] / least) if squares[i] > least else 0.0
                    if loss < _NEGLIGIBLE and not np.isnan(own[at, i]):
                        weight = priors[i] * np.exp(-loss)
                        change, weights = change + weight * (own[at, i] - base), weights + weight
                blended[at] = base + change / weights
