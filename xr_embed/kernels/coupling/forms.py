"""The ways in which a driver may act, each fitted to the errors of a series' own past.

Arrays run over drivers first. Matrix products go driver by driver, so that their rounding does not
depend on how many there are.
"""

from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.jit import kernel
from xr_embed.kernels.coupling.drivers import Drivers
from xr_embed.kernels.coupling.own_past import OwnPast
from xr_embed.kernels.coupling.stepwise import NEGLIGIBLE, squares

_RIDGE = 1e-12  # for a term that is a combination of others


class Forms(NamedTuple):
    terms: Bools  # by form and term
    shares: Floats  # of the test's level


LINEAR = Forms(np.ones((1, 1), np.bool_), np.ones(1))
# The terms: the value, its square, two waves, and its product with the series' latest value.
ANY_FORM = Forms(
    np.array([[1, 0, 0, 0, 0], [0, 1, 0, 0, 0], [1, 1, 0, 0, 1], [1, 1, 1, 1, 1]], np.bool_),
    np.array([0.55, 0.15, 0.15, 0.15]),
)


class Fits(NamedTuple):
    """By driver and form."""

    coefficients: Floats  # of the terms
    added: Floats  # what the form adds to the forecast at each time
    errors: Floats  # that it leaves


def terms_at(model: OwnPast, drivers: Drivers, lags: Ints) -> tuple[Floats, Bools]:
    """Each driver's terms at its own lag, and the times at which it is present."""
    return _gather(drivers.shapes, drivers.known, model.times + drivers.reach, lags, model.latest)


def fit(model: OwnPast, terms: Floats, present: Bools, forms: Forms) -> Fits:
    """Any terms before those of the forms are allowed for, as the own past is."""
    rows = np.empty((len(terms), terms.shape[1] + 1, terms.shape[2]))
    np.multiply(terms, model.fit.weights, out=rows[:, :-1])
    rows[:, -1] = model.fit.residual
    rows *= present[:, None]
    floors = NEGLIGIBLE * squares(rows[:, :-1])
    rests = unexplained(rows, model.fit.basis, present)
    gram = rests @ rests.swapaxes(1, 2)
    sizes = np.diagonal(gram, axis1=1, axis2=2)[:, :-1]

    extra = terms.shape[1] - forms.terms.shape[1]
    used = np.zeros((1 + len(forms.terms), terms.shape[1]))  # the first row is without the driver
    used[:, :extra], used[1:, extra:] = 1, forms.terms
    scales = used / np.sqrt(np.where(sizes > floors, sizes, np.inf))[:, None]
    left = gram[:, None, :-1, :-1] * scales[..., None] * scales[..., None, :]
    right = gram[:, None, :-1, -1] * scales
    ridge = _RIDGE * np.eye(terms.shape[1])
    coefficients = np.linalg.solve(left + ridge, right[..., None])[..., 0] * scales
    forecasts = coefficients @ rests[:, :-1]
    added, errors = forecasts[:, 1:] - forecasts[:, :1], rests[:, -1:] - forecasts[:, 1:]
    return Fits(coefficients[:, 1:, extra:], added, errors)


def unexplained(rows: Floats, basis: Floats, present: Bools) -> Floats:
    """What the basis leaves of each driver's rows, if it is fitted only where that is present."""
    coefficients = rows @ basis.T
    if len(gappy := np.flatnonzero(~present.all(axis=1))):
        grams = _grams_without(np.ascontiguousarray(basis.T), ~present[gappy])
        solved = np.linalg.solve(grams, coefficients[gappy].swapaxes(1, 2))
        coefficients[gappy] = solved.swapaxes(1, 2)
    rows -= coefficients @ basis
    rows *= present[:, None]
    return rows


@kernel
def _grams_without(basis: Floats, absent: Bools) -> Floats:
    """Of an orthonormal basis over (time, term), less each driver's absent times."""
    count = basis.shape[1]
    grams = np.zeros((len(absent), count, count))
    for driver, gram in enumerate(grams):
        for i in range(count):
            gram[i, i] = 1 + 100 * _RIDGE
        for t in range(len(basis)):
            for i in range(count if absent[driver, t] else 0):
                for j in range(count):
                    gram[i, j] -= basis[t, i] * basis[t, j]
    return grams


@kernel
def _gather(
    shapes: Floats, known: Bools, times: Ints, lags: Ints, latest: Floats
) -> tuple[Floats, Bools]:
    """Each driver's shapes at its lag. If there are several, the product with `latest` follows."""
    drivers, count, _ = shapes.shape
    terms = np.empty((drivers, count + (count > 1), len(times)))
    present = np.empty((drivers, len(times)), np.bool_)
    for driver, lag in enumerate(lags):
        for i in range(len(times)):
            present[driver, i] = known[driver, np.uint64(times[i] - lag)]
        for shape in range(count):
            for i in range(len(times)):
                terms[driver, shape, i] = shapes[driver, shape, np.uint64(times[i] - lag)]
        for i in range(len(times) if count > 1 else 0):
            terms[driver, count, i] = terms[driver, 0, i] * latest[i]
    return terms, present
