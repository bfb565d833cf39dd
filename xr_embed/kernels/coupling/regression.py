"""What a driver's past adds to a series' own: the gain of a regression, and a score test of it.

Arrays run over drivers first. Matrix products go driver by driver, so that their rounding does not
depend on how many there are.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.jit import kernel
from xr_embed.kernels.base.least_squares import eliminate
from xr_embed.kernels.coupling import terms
from xr_embed.kernels.coupling.own_past import FEWEST_SAMPLES, OwnPast
from xr_embed.kernels.coupling.stepwise import NEGLIGIBLE, squares


class Forms(NamedTuple):
    """The ways in which a driver may act. Each takes the first few of its terms."""

    terms: Ints
    shares: Floats  # of the test's level


LINEAR = Forms(np.array([1]), np.array([1.0]))
ANY_FORM = Forms(np.array([1, 2, 3, 5]), np.array([0.5, 0.2, 0.15, 0.15]))


class Influence(NamedTuple):
    bits: Floats
    lag: Floats
    p_value: Floats


def influence(model: OwnPast, drivers: Floats, lags: Ints, forms: Forms) -> Influence:
    """Search some lags of each driver."""
    shapes = drivers[:, None] if forms is LINEAR else terms.shapes(drivers)
    fit, times = model.fit, model.times
    every_lag = np.tile(lags, (len(drivers), 1))
    changes, present = _terms(model, _less_slow_part(shapes, len(times)), every_lag)
    samples = present.sum(axis=2)
    plain, robust = _statistics(changes, fit.residual, present, forms)
    freedom = 1 - model.fitted / len(times)
    chances = chdtrc(forms.terms, freedom * np.minimum(plain, robust))
    enough = samples * freedom >= FEWEST_SAMPLES
    shares = 1 / (np.arange(len(lags)) + 6.0)
    shares = (shares / shares.sum())[:, None] * forms.shares
    allowed = -np.expm1(np.log1p(-chances) / shares)  # Šidák's correction, with weights
    p_value = np.where(enough[..., None], allowed, 1).min(axis=(1, 2))

    left = np.maximum(1 - plain / samples[..., None], NEGLIGIBLE)
    merit = -samples[..., None] * np.log(left) - np.log(samples[..., None]) * forms.terms
    merit = np.where(enough[..., None], merit, -np.inf).reshape(len(drivers), -1)
    place, form = np.divmod(merit.argmax(axis=1), len(forms.terms))
    bits = _gain(model, *_terms(model, shapes, lags[place, None]), forms.terms[form])
    found = enough.any(axis=1)
    return Influence(*(np.where(found, each, np.nan) for each in (bits, lags[place], p_value)))


def _terms(model: OwnPast, shapes: Floats, lags: Ints) -> tuple[Floats, Bools]:
    """By driver, lag, term and time: what the own past leaves of each; and where it is known."""
    latest = np.tanh(model.series[0, model.times - 1] / 2)
    values, present = _gather(shapes, lags, model.times, model.fit.weights, latest)
    sizes = squares(values)
    rests = model.fit.unexplained(values.reshape(len(values), -1, len(latest))).reshape(
        values.shape
    )
    rests[squares(rests) <= NEGLIGIBLE * sizes] = 0
    return rests, present


@kernel
def _gather(
    shapes: Floats, lags: Ints, times: Ints, weights: Floats, latest: Floats
) -> tuple[Floats, Bools]:
    """A gap counts as 0. Beyond the linear form, the third term is a product with `latest`."""
    drivers, count, _ = shapes.shape
    values = np.zeros((drivers, lags.shape[1], count + (count > 1), len(times)))
    present = np.zeros((drivers, lags.shape[1], len(times)), np.bool_)
    for driver in range(drivers):
        for place in range(lags.shape[1]):
            out, known, lag = values[driver, place], present[driver, place], lags[driver, place]
            for shape in range(count):
                series, row = shapes[driver, shape], out[shape + (shape > 1)]
                for i in range(len(times)):
                    value = series[np.uint64(times[i] - lag)] if times[i] >= lag else np.nan
                    known[i] = not np.isnan(value)
                    row[i] = value * weights[i] if known[i] else 0.0
            for i in range(len(times) if count > 1 else 0):
                out[2, i] = out[0, i] * latest[i]
    return values, present


@kernel
def _less_slow_part(shapes: Floats, samples: int) -> Floats:
    """Subtract a running mean of the past. The levels of two walks fit each other too often."""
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


def _statistics(
    rests: Floats, residual: Floats, present: Bools, forms: Forms
) -> tuple[Floats, Floats]:
    """Score statistics by driver, lag and form: for errors of one size, and for any sizes."""
    scores = rests @ residual
    variance = (present * residual**2).sum(axis=2) / present.sum(axis=2)
    plain = rests @ rests.swapaxes(2, 3) * variance[..., None, None]
    products = rests * residual
    robust = products @ products.swapaxes(2, 3)
    return _nested(plain, scores)[..., forms.terms - 1], _nested(robust, scores)[
        ..., forms.terms - 1
    ]


def _nested(covariance: Floats, scores: Floats) -> Floats:
    """The quadratic form of the first score, of the first two, and so on."""
    count = scores.shape[-1]
    sizes = np.sqrt(np.diagonal(covariance, axis1=-2, axis2=-1))
    sizes = np.where(sizes > 0, sizes, np.inf)
    equations = np.zeros((*scores.shape[:-1], count + 1, count + 1))
    equations[..., :-1, :-1] = covariance / (sizes[..., None] * sizes[..., None, :])
    equations[..., :-1, -1] = scores / sizes
    return _gains(equations.reshape(-1, count + 1, count + 1)).reshape(scores.shape).cumsum(axis=-1)


@kernel
def _gains(equations: Floats) -> Floats:
    """What each unknown takes from the squared error, after those before it."""
    count = equations.shape[1] - 1
    gains = np.zeros((len(equations), count))
    for item in range(len(equations)):
        upper = equations[item]
        eliminate(upper, count, 1.0)
        for k in range(count):
            if upper[k, k] > 0:
                gains[item, k] = upper[k, count] ** 2 / upper[k, k]
    return gains


def _gain(model: OwnPast, rests: Floats, present: Bools, counts: Ints) -> Floats:
    """Half the log of the ratio of squared errors, both fitted where the driver is known."""
    basis, residual = model.fit.basis, model.fit.residual
    own = np.broadcast_to(basis, (len(rests), *basis.shape))
    columns = np.concatenate([own, rests[:, 0]], axis=1) * present
    gains = _nested(columns @ columns.swapaxes(1, 2), columns @ residual)
    errors = squares(present * residual) - gains
    before, after = (
        errors[:, len(basis) - 1],
        errors[np.arange(len(rests)), len(basis) - 1 + counts],
    )
    return np.asarray(np.log2(before / np.maximum(after, NEGLIGIBLE * before)) / 2)
