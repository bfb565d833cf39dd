"""Two ways in which a series that drives nothing still improves a fit, and what is done about them.

The slow parts of two series hold few independent values, so they fit each other too often. And a
follower of a series that is measured with noise tells what that series' past really was.
"""

import numpy as np

from xr_embed.kernels import Bools, Floats
from xr_embed.kernels.base.jit import kernel
from xr_embed.kernels.coupling.own_past import OwnPast, lagged
from xr_embed.kernels.coupling.stepwise import squares

_FEW_SWINGS = 50  # summed squared changes over the variance; a walk's are under 40
_SAME_STEP = 0.2  # a correlation of the two series' surprises that biases a slow regressor
_LAGS_COMPARED = 8  # on each side of a surprise; an echo fades within fewer
_CLEAR_LEAD = 1.3  # how much better the series foretells the other than the other does it
_NOISE_SHARE = 0.75  # of the most noise that the series' covariances admit


def slow_parts_mislead(model: OwnPast, drivers: Floats) -> Bools:
    """By driver: whether the series is near a walk, or the two are surprised at the same step."""
    now, before = model.series[0, model.times], model.series[0, model.times - 1]
    is_slow = squares(now - before) < _FEW_SWINGS * now.var()
    changes = np.diff(drivers).take(model.times - 1, axis=1) * model.fit.weights
    changes[np.isnan(changes)] = 0
    shared = (changes[:, None] @ model.fit.residual)[:, 0] ** 2
    return np.asarray(is_slow | (shared > _SAME_STEP**2 * squares(changes) * model.fit.error))


def may_echo(model: OwnPast, drivers: Floats) -> Bools:
    """By driver: whether the series' surprises show in it afterwards more than beforehand."""
    span = _LAGS_COMPARED + 1
    around = lagged(np.pad(drivers, ((0, 0), (0, span))), model.times + span, 2 * span - 1)
    around[np.isnan(around)] = 0
    covariances = np.abs(around @ (model.fit.weights * model.fit.residual))
    after, before = covariances[:, :span].max(axis=1), covariances[:, span:].max(axis=1)
    return np.asarray(after > _CLEAR_LEAD * before)


@kernel
def less_slow_part(shapes: Floats, samples: int) -> Floats:
    """Subtract a running mean of the past. What is left is stationary, and still uses no future."""
    rate, result = 1 / np.sqrt(samples), shapes.copy()
    for driver in range(len(shapes)):
        for shape in range(shapes.shape[1]):
            series, mean, seen = result[driver, shape], 0.0, 0
            for t in range(len(series)):
                if not np.isnan(series[t]):
                    seen += 1
                    mean += (series[t] - mean) * max(rate, 1 / seen)
                    series[t] -= mean
    return result


def less_echo(model: OwnPast, scores: Floats, terms: Floats) -> Floats:
    """Take from each score as much as white noise in the series' measurements could have put there.

    Noise of variance r adds r to the diagonal of the lags' covariance, and so can be no more than
    its least eigenvalue. It shrinks the coefficients, which leaves some of the past in the errors.
    """
    own = np.vstack([model.series[0, model.times], lagged(model.series[0], model.times, model.d)])
    own = (own - own.mean(axis=1, keepdims=True)) * model.fit.weights
    covariance = own @ own.T
    sizes, axes = np.linalg.eigh(covariance[1:, 1:])
    noise = _NOISE_SHARE * max(np.linalg.eigvalsh(covariance)[0], 0)
    noise *= model.fit.error / model.linear_error  # what nonlinear terms explain is no noise
    shrinkage = axes @ ((covariance[0, 1:] @ axes) * noise / (sizes * (sizes - noise)))
    echo = terms @ np.nan_to_num(shrinkage @ own[1:])
    return np.asarray(scores - np.clip(echo, np.minimum(scores, 0), np.maximum(scores, 0)))
