"""What a driver's past adds to a series' own, and the one test of it, for pairs and networks.

Arrays run over drivers first. Matrix products go driver by driver, so that their rounding does not
depend on how many there are.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.jit import kernel
from xr_embed.kernels.coupling import echo
from xr_embed.kernels.coupling.drivers import Drivers
from xr_embed.kernels.coupling.own_past import OwnPast
from xr_embed.kernels.coupling.stepwise import NEGLIGIBLE, squares

_RIDGE = 1e-12  # for a term that is a combination of others
_WORTH_DOUBTING = 0.2  # a larger p-value claims nothing, so no echo is looked for


class Forms(NamedTuple):
    """The ways in which a driver may act."""

    terms: Bools  # by form and term
    shares: Floats  # of the test's level


LINEAR = Forms(np.ones((1, 1), np.bool_), np.ones(1))
# The terms: the value, its square, two waves, and its product with the series' latest value.
ANY_FORM = Forms(
    np.array([[1, 0, 0, 0, 0], [0, 1, 0, 0, 0], [1, 1, 0, 0, 1], [1, 1, 1, 1, 1]], np.bool_),
    np.array([0.55, 0.15, 0.15, 0.15]),
)


class Influence(NamedTuple):
    bits: Floats
    lag: Floats
    p_value: Floats
    strength: Floats


class _Fits(NamedTuple):
    """By driver and form."""

    coefficients: Floats  # of the terms
    added: Floats  # what the form adds to the forecast at each time
    errors: Floats  # that it leaves


def influence(
    model: OwnPast,
    drivers: Drivers,
    places: Ints,
    common: echo.Common | None = None,
) -> Influence:
    """Test each driver at its likeliest lag. NaN for one that shares too few samples."""
    lags, each = drivers.lags[places], np.arange(len(places))
    forms = ANY_FORM if drivers.nonlinear else LINEAR
    at = model.times + drivers.reach
    terms, present = _gather(drivers.shapes, drivers.known, at, lags, model.latest)
    if common is not None:
        terms = np.concatenate([common.before, terms], axis=1)
    fits = _fit(model, terms, present, forms)

    samples, counts = np.count_nonzero(present, axis=1)[:, None], forms.terms.sum(axis=1)
    spare = samples * (len(at) - model.fitted) / len(at)
    gained, left, uneven, bearers = _sums(fits.added, fits.errors)
    kept = np.clip(left / (gained + left), NEGLIGIBLE, 1)
    plain = (spare - (terms.shape[1] - forms.terms.shape[1]) - counts) * (1 / kept - 1)
    statistic = plain / np.fmax(uneven * samples / (gained * left), 1)
    freedom = np.minimum(bearers, spare) - counts

    chances = np.fmin(fdtrc(counts, freedom, statistic / counts), 1)
    shares = drivers.shares[places, None] * forms.shares
    p_value = -np.expm1((np.log1p(-chances) / shares).max(axis=1))  # Šidák's, for the search
    form = np.argmin(samples * np.log(kept) + np.log(samples) * counts, axis=1)  # Schwarz
    if len(claims := np.flatnonzero(p_value < _WORTH_DOUBTING)):
        sudden, symmetric = np.ones((2, len(each)))
        sudden[claims], symmetric[claims] = _against_echo(
            model,
            drivers.at(claims),
            lags[claims],
            _Fits._make(part[claims, form[claims]] for part in fits),
            present[claims],
            None if common is None else common.now[claims],
        )
        fading = fdtrc(counts[form], freedom[each, form], (statistic / counts)[each, form] * sudden)
        # Three one-sided chances, of which the onset's may have come at any lag up to this one.
        as_echo = 3 * np.fmin(symmetric, fading / 2 * (places + 1))
        p_value[claims] = np.fmax(p_value, as_echo.clip(max=1))[claims]

    bits = np.log2(1 / np.fmin(kept[each, form], 1)) / 2
    strength = np.sign(fits.coefficients[:, 0, 0]) * np.sqrt(1 - np.fmin(kept[:, 0], 1))
    enough = samples[:, 0] >= model.fewest
    found = no_influence(drivers.lags) if model.fit.is_exact else [bits, lags, p_value, strength]
    return Influence._make(np.where(enough, found, np.nan))


def no_influence(lags: Ints) -> Floats:
    """An `Influence`, as a column."""
    return np.array([[0.0], [lags[0]], [1.0], [0.0]])


def _against_echo(
    model: OwnPast, drivers: Drivers, lags: Ints, fits: _Fits, present: Bools, common: Floats | None
) -> tuple[Floats, Floats]:
    """The share of the evidence that no fading echo explains, and the chance of its direction."""
    period = np.arange(max(model.times[0] - model.d, 0), model.times[-1] + 1)
    series, coefficients = model.series[0, period], fits.coefficients[:, None]
    _, [memory] = echo.surprises(series[None])

    at = model.times + drivers.reach
    sooner = [
        coefficients @ _gather(drivers.shapes, drivers.known, at, each, model.latest)[0]
        for each in (0 * lags, lags - 1)
    ]
    rows = np.concatenate(sooner if common is None else [*sooner, common[:, None]], axis=1)
    rests = _unexplained(rows * model.fit.weights * present[:, None], model.fit.basis, present)
    echoes, errors = rests[:, :2], (fits.added + fits.errors)[:, None]
    if common is not None:
        slopes = np.nan_to_num(np.vecdot(echoes, rests[:, 2:]) / squares(rests[:, 2:]))
        echoes = echoes - slopes[..., None] * rests[:, 2:]
    # No echo exceeds a share of its source at the same step, nor all of itself a lag sooner.
    shares = np.array([echo.slowest_fading(memory), 1]) * np.sign(np.vecdot(echoes, errors))
    onsets = fits.added[:, None] - shares[..., None] * echoes
    evidence = np.fmax.reduce(np.vecdot(onsets, errors).clip(0) ** 2 / squares(onsets), axis=1)
    sudden = evidence / squares(fits.added)

    effects = (coefficients[..., : drivers.shapes.shape[1]] @ drivers.shapes)[:, 0]
    effects = np.where(drivers.known, effects, np.nan).take(period + drivers.reach, axis=1)
    return sudden, echo.chance_if_symmetric(series, memory, effects, lags)


def _fit(model: OwnPast, terms: Floats, present: Bools, forms: Forms) -> _Fits:
    """Any terms before those of the forms are allowed for, as the own past is."""
    rows = np.empty((len(terms), terms.shape[1] + 1, terms.shape[2]))
    np.multiply(terms, model.fit.weights, out=rows[:, :-1])
    rows[:, -1] = model.fit.residual
    rows *= present[:, None]
    floors = NEGLIGIBLE * squares(rows[:, :-1])
    rests = _unexplained(rows, model.fit.basis, present)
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
    return _Fits(coefficients[:, 1:, extra:], added, errors)


def _unexplained(rows: Floats, basis: Floats, present: Bools) -> Floats:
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
def _sums(added: Floats, errors: Floats) -> Floats:
    """The squares gained and left; the gain's variance; and how many samples bear the gain.

    That variance is the jackknife's, in which each error is of a fit without its own sample. The
    bearers are few if a few events make the gain, or a few slow swings.
    """
    sums = np.empty((4, added.shape[0], added.shape[1]))
    for driver in range(added.shape[0]):
        for form in range(added.shape[1]):
            gains, misses = added[driver, form], errors[driver, form]
            gained = left = uneven = peaks = changes = 0.0
            for t in range(len(gains)):
                gained += gains[t] ** 2
                left += misses[t] ** 2
            for t in range(len(gains)):
                leverage = gains[t] ** 2 / gained
                uneven += (gains[t] * misses[t] / (1 - leverage)) ** 2
                peaks += leverage**2
                changes += (gains[t] - gains[max(t - 1, 0)]) ** 2
            bearers = min(1 / peaks, len(gains) * changes / (2 * gained))
            sums[0, driver, form], sums[1, driver, form] = gained, left
            sums[2, driver, form], sums[3, driver, form] = uneven, bearers
    return sums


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
