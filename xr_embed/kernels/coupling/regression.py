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
from xr_embed.kernels.coupling import spurious, terms
from xr_embed.kernels.coupling.own_past import FEWEST_SAMPLES, OwnPast
from xr_embed.kernels.coupling.stepwise import NEGLIGIBLE, squares

_LEAST_KEPT = 1e-3  # of an error's variance, lest one that is fitted exactly be divided by 0
_NEARLY_EXACT = 0.1  # as the share of the squared error that a driver leaves
_RIDGE = 1e-10  # for a term of the own past that vanishes wherever the driver is known
_HALF_SHARE = 6  # so many lags after the first, a lag has half its share of the test's level


class Forms(NamedTuple):
    """The ways in which a driver may act. Each takes the first few of its terms."""

    terms: Ints
    shares: Floats  # of the test's level


LINEAR = Forms(np.array([1]), np.array([1.0]))
# The terms: the value, its square, its product with the series' latest value, and two waves.
ANY_FORM = Forms(np.array([1, 2, 3, 5]), np.array([0.5, 0.2, 0.15, 0.15]))


class Influence(NamedTuple):
    bits: Floats
    lag: Floats
    p_value: Floats


class _Terms(NamedTuple):
    """By driver, lag, term and time. They are 0 where a driver is missing."""

    values: Floats
    rests: Floats  # what the own past leaves of them
    present: Bools  # has no axis of terms
    samples: Ints  # of those, by driver and lag
    scores: Floats  # the rests' products with the errors; has no axis of time
    covariance: Floats  # of the scores, if all errors have one size


def influence(model: OwnPast, drivers: Floats, lags: Ints, forms: Forms) -> Influence:
    """Search some lags of each driver. NaN for one that shares too few samples with the series."""
    shapes = drivers[:, None] if forms is LINEAR else terms.shapes(drivers)
    found = _terms(model, shapes, lags)
    size = len(model.times)  # as `model.freedom`, whose rounding would decide at the limit
    enough = found.samples[..., None] * (size - model.fitted) >= FEWEST_SAMPLES * size
    bits, place = _best_fit(model, found, forms, enough)

    # The evidence must survive each correction that is called for.
    scores = found.scores.copy()
    if forms is not LINEAR and (echo := spurious.may_echo(model, drivers)).any():
        scores[echo] = spurious.less_echo(model, scores[echo], found.values[echo])
    statistic = _statistic(model, found._replace(scores=scores))
    if (slow := spurious.slow_parts_mislead(model, drivers)).any():
        quick = _terms(model, spurious.less_slow_part(shapes[slow], len(model.times)), lags)
        statistic[slow] = np.minimum(statistic[slow], _statistic(model, quick))

    chances = chdtrc(forms.terms, statistic[..., forms.terms - 1])
    p_value = _after_search(np.where(enough, chances, 1), forms)
    answered = enough.any(axis=(1, 2))
    return Influence(*(np.where(answered, each, np.nan) for each in (bits, lags[place], p_value)))


def _best_fit(model: OwnPast, found: _Terms, forms: Forms, enough: Bools) -> tuple[Floats, Ints]:
    """The bits gained, and the place of the lag, where Schwarz's criterion is lowest."""
    samples, drivers = found.samples[..., None], np.arange(len(found.samples))
    left = 1 - _nested(found.covariance, found.scores)[..., forms.terms - 1] / samples
    cost = samples * np.log(np.maximum(left, NEGLIGIBLE)) + np.log(samples) * forms.terms
    best = np.where(enough, cost, np.inf).reshape(len(drivers), -1).argmin(axis=1)
    place, form = np.divmod(best, len(forms.terms))
    share = left[drivers, place, form]
    gappy = drivers[found.samples[drivers, place] < len(model.times)]
    if len(gappy):
        at = gappy, place[gappy]
        share[gappy] = _share_left(
            model, found.rests[at], found.present[at], forms.terms[form[gappy]]
        )
    return np.log2(1 / np.clip(share, NEGLIGIBLE, 1)) / 2, place


def _statistic(model: OwnPast, found: _Terms) -> Floats:
    """Chi-squared, by driver, lag and number of terms.

    Errors of uneven size call for White's covariance, but skewed ones can make that too small. So
    the lesser of two statistics counts.
    """
    kept = np.maximum(1 - squares(model.fit.basis.T), _LEAST_KEPT)  # one less the leverage
    errors = model.fit.residual * np.sqrt(kept.mean() / kept)
    even = _nested(found.covariance, found.scores)
    uneven = _nested(_gram(found.rests * errors), found.scores)
    # Errors that the driver all but removes are no noise, however uneven they are.
    left = np.maximum(1 - even / found.samples[..., None], NEGLIGIBLE)
    uneven *= np.maximum(_NEARLY_EXACT / left, 1)
    return np.asarray(model.freedom * np.minimum(even, uneven))


def _after_search(chances: Floats, forms: Forms) -> Floats:
    """The least of each driver's chances, by Šidák's correction with a share for each test."""
    by_lag = 1 / (np.arange(chances.shape[1]) + _HALF_SHARE)
    shares = np.outer(by_lag / by_lag.sum(), forms.shares)
    return np.asarray(-np.expm1((np.log1p(-chances) / shares).max(axis=(1, 2))))


def _terms(model: OwnPast, shapes: Floats, lags: Ints) -> _Terms:
    latest = model.series[0, model.times - 1]
    values, present = _gather(shapes, lags, model.times, model.fit.weights, latest)
    flat = values.reshape(len(values), -1, len(latest))
    rests = model.fit.unexplained(flat).reshape(values.shape)
    if (gappy := np.isnan(shapes[:, 0, model.times - 1]).any(axis=1)).any():
        for place in range(len(lags)):
            at = gappy, place
            rests[at] = _unexplained_where_present(model, values[at], present[at])
    rests[squares(rests) <= NEGLIGIBLE * squares(values)] = 0
    samples, residual = np.count_nonzero(present, axis=2), model.fit.residual
    variance = present @ residual**2 / samples
    covariance = _gram(rests) * variance[..., None, None]
    return _Terms(values, rests, present, samples, rests @ residual, covariance)


def _unexplained_where_present(model: OwnPast, values: Floats, present: Bools) -> Floats:
    """A fit to the gaps as well would leave part of the own past in the terms, as noise."""
    basis = model.fit.basis * present[:, None]
    gram = _gram(basis) + _RIDGE * np.eye(basis.shape[1])
    coefficients = np.linalg.solve(gram, basis @ values.swapaxes(1, 2))
    return np.asarray(values - coefficients.swapaxes(1, 2) @ basis)


def _gram(rows: Floats) -> Floats:
    return np.asarray(rows @ rows.swapaxes(-1, -2))


def _share_left(model: OwnPast, rests: Floats, present: Bools, counts: Ints) -> Floats:
    """The ratio of the two squared errors, with both fitted only where the driver is known."""
    basis, residual = model.fit.basis, model.fit.residual
    own = np.broadcast_to(basis, (len(rests), *basis.shape))
    columns = np.concatenate([own, rests], axis=1) * present[:, None]
    errors = squares(present * residual)[:, None] - _nested(_gram(columns), columns @ residual)
    before = errors[:, len(basis) - 1]
    after = errors[np.arange(len(rests)), len(basis) - 1 + counts]
    return np.asarray(after / before)


def _nested(covariance: Floats, scores: Floats) -> Floats:
    """The quadratic form of the first score, of the first two, and so on."""
    count = scores.shape[-1]
    sizes = np.sqrt(np.diagonal(covariance, axis1=-2, axis2=-1))
    sizes = np.where(sizes > 0, sizes, np.inf)
    equations = np.zeros((*scores.shape[:-1], count + 1, count + 1))
    equations[..., :-1, :-1] = covariance / (sizes[..., None] * sizes[..., None, :])
    equations[..., :-1, -1] = scores / sizes
    return _running_gains(equations.reshape(-1, count + 1, count + 1)).reshape(scores.shape)


@kernel
def _running_gains(equations: Floats) -> Floats:
    """What the unknowns up to each one take from the squared error."""
    count = equations.shape[1] - 1
    gains = np.empty((len(equations), count))
    for item in range(len(equations)):
        upper, gain = equations[item], 0.0
        eliminate(upper, count, 1.0)
        for k in range(count):
            if upper[k, k] > 0:
                gain += upper[k, count] ** 2 / upper[k, k]
            gains[item, k] = gain
    return gains


@kernel
def _gather(
    shapes: Floats, lags: Ints, times: Ints, weights: Floats, latest: Floats
) -> tuple[Floats, Bools]:
    """Lag and weigh the shapes. If there are several, the product with `latest` comes third."""
    drivers, count, _ = shapes.shape
    values = np.empty((drivers, len(lags), count + (count > 1), len(times)))
    present = np.empty((drivers, len(lags), len(times)), np.bool_)
    for driver in range(drivers):
        for place, lag in enumerate(lags):
            out, known = values[driver, place], present[driver, place]
            for shape in range(count):
                series, row = shapes[driver, shape], out[shape + (shape > 1)]
                for i in range(len(times)):
                    value = series[np.uint64(times[i] - lag)] if times[i] >= lag else np.nan
                    known[i] = not np.isnan(value)
                    row[i] = value * weights[i] if known[i] else 0.0
            for i in range(len(times) if count > 1 else 0):
                out[2, i] = out[0, i] * latest[i]
    return values, present
