"""The Lyapunov spectrum, as far as it can be told from spurious exponents.

A map has an exponent for each sample that its state spans. Those that the system lacks lie near
zero if the state is long, and hide the true negative ones. So the shortest map that forecasts about
as well as any gives the spectrum, and the next must bear it out.
"""

from collections.abc import Iterator

import numpy as np

from xr_embed.kernels import Floats
from xr_embed.kernels.base.blas import one_thread
from xr_embed.kernels.invariants.agreement import Verdict
from xr_embed.kernels.invariants.ensemble import Ensemble
from xr_embed.kernels.learnt_map import Recipe, Shape, Tried

_DELAYS = (1, 2, 3, 4, 6, 9, 14, 20, 28)
_SHORT = Recipe(Shape(1, 0, 1.2, taper=0.0, whitening=0.3), 0.003)
_SAME_ERROR, _NEGLIGIBLE = 1.5, 0.02  # errors within this factor, plus this much, count as equal
_HARDLY_MATTERS = 0.1  # the share of the dimension that may hang on an exponent that is not known
_ALIKE, _ZERO = 0.4, 0.2  # of an exponent, or of the largest if that is more
_SPURIOUS = 1.0  # e-folds over a state's span; a map forgets its spare coordinates faster
_PRECISE = 0.1  # a forecast error, in standard deviations


def spectrum(ensemble: Ensemble | None, largest: Verdict, ranks: int) -> tuple[Floats, float]:
    """The exponents up to the one that the Kaplan-Yorke dimension needs, and that dimension."""
    told = np.append(largest.exponent, np.full(ranks - 1, np.nan))
    if ensemble is None:
        return told, np.nan
    ensemble = ensemble.measured or ensemble  # cleaning leaves exponents of its own
    ensemble.refine()
    with one_thread(), np.errstate(all="ignore"):
        spectra = _sound_spectra(ensemble, largest, ranks)
        if not (first := next(spectra, None)):
            return told, np.nan
        (rates, shape), (others, _) = first, next(spectra, (told, None))
    others = np.append(others, told[1:])
    coordinates = shape.span * ensemble.runs.samples.variables
    rates = np.append(largest.exponent, np.minimum(rates[1:], largest.exponent))
    whole = int((rates.cumsum() >= 0).sum())
    rates = rates[: whole + 1]
    # Maps can agree on a direction that the record lacks. They have few such if their state is the
    # system's own: its variables, or a feedback's memory.
    has_feedback = any(each.recipe.shape.uneven for each in ensemble.tried)
    # A flow's successive samples are too alike to show how fast it contracts.
    has_no_spare = len(rates) == coordinates and (ensemble.is_map or shape.span == 1)
    is_lean = has_no_spare or shape.span == 1 or has_feedback
    is_precise = np.exp(ensemble.tried[0].error) <= _PRECISE
    if whole > (1 if ensemble.is_map else 2) and not (is_lean and is_precise):
        return told, np.nan
    is_true = abs(rates - others[: len(rates)]) <= _ALIKE * np.maximum(abs(rates), largest.exponent)
    is_true &= -rates * shape.span * ensemble.stride < _SPURIOUS
    is_true[whole:] &= is_lean
    is_true[0] = True
    is_true |= has_no_spare
    known = int(is_true.cumprod().sum())
    told[:known] = rates[:known]

    if whole == len(rates):  # volumes never shrink, as under a map of an interval
        return told, whole if whole == coordinates else np.nan
    dimension = whole + rates[:whole].sum() / -rates[whole]
    # A spurious exponent in the last place lies above the true one, and so bounds the fraction.
    is_bounded = known == whole and dimension - whole <= _HARDLY_MATTERS * dimension
    return told, dimension if known > whole or is_bounded else np.nan


def _sound_spectra(
    ensemble: Ensemble, largest: Verdict, ranks: int
) -> Iterator[tuple[Floats, Shape]]:
    """Those whose largest exponent is the known one, and that have a flow's zero."""
    for tried in _good_maps(ensemble):
        assert tried.step
        rates = -np.sort(-ensemble.runs.guided_spectrum(tried.step, ranks)) / ensemble.stride
        has_zero = ensemble.is_map or (abs(rates) < _ZERO * largest.exponent).any()
        if has_zero and abs(rates[0] - largest.exponent) <= largest.upper - largest.exponent:
            yield rates, tried.recipe.shape


def _good_maps(ensemble: Ensemble) -> Iterator[Tried]:
    """The shortest first. They are learnt as they are asked for."""
    best = ensemble.tried[0]
    limit = np.log(_SAME_ERROR * np.exp(best.error) + _NEGLIGIBLE)
    learnt = sorted(ensemble.tried, key=lambda each: each.recipe.shape.span)
    for d in _DELAYS:
        if d > learnt[0].recipe.shape.span:
            break
        recipe = _SHORT._replace(shape=_SHORT.shape._replace(d=d, mirror=best.recipe.shape.mirror))
        noise = min(ensemble.noise, np.exp(2 * best.errors[0]))
        if (tried := ensemble.attempt(recipe.for_noise(noise))).error <= limit:
            yield tried
    yield from (each for each in learnt if each.error <= limit)
