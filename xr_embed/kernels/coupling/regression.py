"""What a driver's past adds to a series' own, and the one test of it, for pairs and networks.

It is an F test that trusts only the samples that bear the evidence, and that no echo may explain.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc, ndtr, ndtri

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.jit import kernel
from xr_embed.kernels.coupling import echo
from xr_embed.kernels.coupling.design_effect import design_effect
from xr_embed.kernels.coupling.drivers import Drivers
from xr_embed.kernels.coupling.forms import ANY_FORM, LINEAR, Fits, fit, terms_at
from xr_embed.kernels.coupling.own_past import OwnPast
from xr_embed.kernels.coupling.stepwise import NEGLIGIBLE, squares

_SAFE_LEVERAGE = 0.5  # up to it, the freedom that the own past takes is allowance enough
_WORTH_DOUBTING = 0.2  # a larger p-value claims nothing, so no echo is looked for


class Influence(NamedTuple):
    bits: Floats
    lag: Floats
    p_value: Floats
    strength: Floats


class Common(NamedTuple):
    """What a network's other series share with the target; by the driver that is left out."""

    now: Floats  # their estimate of its surprise, at each time that is forecast
    before: Floats  # terms for the past of what they share


def influence(
    model: OwnPast,
    drivers: Drivers,
    places: Ints,
    common: Common | None = None,
    run: int | None = None,
) -> Influence:
    """Test each driver at the lag in its place. NaN for one that shares too few samples."""
    lags, each = drivers.lags[places], np.arange(len(places))
    forms = ANY_FORM if drivers.nonlinear else LINEAR
    terms, present = terms_at(model, drivers, lags)
    allowed_for = terms[:, :0] if common is None else common.before
    fits = fit(model, np.concatenate([allowed_for, terms], axis=1), present, forms)

    # By driver and form. The variance is the larger of the plain one and the jackknife's.
    samples, counts = np.count_nonzero(present, axis=1)[:, None], forms.terms.sum(axis=1)
    effect, its_freedom = design_effect(fits.added, fits.errors, model.times, run)
    spare = samples * (1 / effect - model.fitted / len(model.times)) - allowed_for.shape[1]
    gained, left, uneven, bearers = _sums(fits.added, fits.errors, _shrinkage(model))
    kept = np.fmin(np.maximum(left / (gained + left), NEGLIGIBLE), 1)
    ratio = (spare / counts - 1) * (1 / kept - 1) / np.fmax(uneven * samples / (gained * left), 1)
    freedom = np.fmin(np.minimum(bearers / effect, spare), its_freedom) - counts
    chances = np.fmin(fdtrc(counts, freedom, ratio), 1)
    searched = -np.expm1(
        np.log1p(-chances) / (drivers.shares[places, None] * forms.shares)
    )  # Šidák

    p_value = searched.min(axis=1)
    if len(claims := np.flatnonzero(p_value < _WORTH_DOUBTING)):
        form = searched[claims].argmin(axis=1)
        sudden, symmetric = echo.marks_of_influence(
            model,
            drivers.at(claims),
            lags[claims],
            Fits._make(part[claims, form] for part in fits),
            present[claims],
            None if common is None else common.now[claims],
        )
        symmetric = ndtr(ndtri(symmetric) / np.sqrt(effect[claims, form]))
        fading = fdtrc(counts[form], freedom[claims, form], sudden * ratio[claims, form])
        # Three one-sided chances, of which an onset's may have come at any lag up to this one.
        as_echo = 3 * np.fmin(symmetric, fading / 2 * (places[claims] + 1))
        p_value[claims] = as_echo.clip(p_value[claims], 1)

    best = np.argmin(samples * np.log(kept) + np.log(samples) * counts, axis=1)  # Schwarz
    bits = np.log2(1 / kept[each, best]) / 2
    strength = np.sign(fits.coefficients[:, 0, 0]) * np.sqrt(1 - kept[:, 0])
    found = no_influence(drivers.lags) if model.fit.is_exact else [bits, lags, p_value, strength]
    return Influence._make(np.where(samples[:, 0] >= model.fewest, found, np.nan))


def no_influence(lags: Ints) -> Floats:
    """An `Influence`, as a column."""
    return np.array([[0.0], [lags[0]], [1.0], [0.0]])


def _shrinkage(model: OwnPast) -> Floats:
    """How far the own past's terms have drawn in an error that they fit almost alone.

    They crowd into a stretch that is far louder than the rest.
    """
    free = 1 - squares(model.fit.basis.T)
    return np.clip(free / (1 - _SAFE_LEVERAGE), NEGLIGIBLE, 1)


@kernel
def _sums(added: Floats, errors: Floats, shrinkage: Floats) -> Floats:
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
                uneven += (gains[t] * misses[t] / ((1 - leverage) * shrinkage[t])) ** 2
                peaks += leverage**2
                changes += (gains[t] - gains[max(t - 1, 0)]) ** 2
            bearers = min(1 / peaks, len(gains) * changes / (2 * gained))
            sums[0, driver, form], sums[1, driver, form] = gained, left
            sums[2, driver, form], sums[3, driver, form] = uneven, bearers
    return sums
