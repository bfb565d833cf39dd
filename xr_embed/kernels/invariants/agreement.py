"""One exponent and its bounds, from witnesses that may disagree.

Doubts are logarithms of ratios, and add in quadrature. Their weights were chosen so that the
bounds held nine exponents in ten, on every second flow of dysts.
"""

from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Bools, Floats
from xr_embed.kernels.base.status import Status
from xr_embed.kernels.invariants.ensemble import KEPT, Members

_LEAST_DOUBT = 0.1  # noise alone lowers an exponent by nearly so much
_FINITE_RECORD = 1.2  # over the root of the e-folds that the record spans
_SECOND_WITNESS = 0.5  # the weight of its departure; it is the less accurate
_POOR_FORECASTS = 1.0  # per standard deviation of error
_NOISY_MAP = 0.5  # likewise; noise lowers all three of its witnesses alike
_LONE_SLOPE = 0.5  # the doubt of a curve that no maps bear out
_CONCLUSIVE_RISE = 2.5  # e-folds along its straight stretch
_MOST_DOUBT = 0.65  # beyond, errors of a factor of two are common
# E-folds over the record. The shear about a torus and the errors of its maps give some.
_FEWEST_FOLDS, _AMPLE_FOLDS = 6.0, 12.0
# Maps of a thinly sampled torus give more yet, the more of their orbits stray from the record.
_FOLDS_IF_ALL_STRAY = 100.0
_UNANIMOUS, _NEARLY_ALL = 0.2, 0.9  # a departure of the maps' rates, and a share of their orbits
_LEAST_SHARE = 0.05  # of a map's orbits that must stay near the record
_FAR_BELOW = 4.0  # a rate that is lower still, or negative, departs no more than by this factor


class Verdict(NamedTuple):
    exponent: float
    lower: float
    upper: float
    status: Status


def is_conclusive(rise: Floats | float) -> Bools:
    """A map's curve is straight for so long only without noise, and then no fit does better."""
    return np.asarray(rise >= _CONCLUSIVE_RISE)


def by_curve(slope: float, rise: float, samples: int, *, is_map: bool) -> Verdict:
    return _bounded(slope, [] if is_map and is_conclusive(rise) else [_LONE_SLOPE], samples)


def of_map(members: Members, slope: float, samples: int) -> Verdict:
    """The median of three witnesses. The maps' own orbits often settle in a periodic window."""
    witnesses = _known([_median(_own(members)), _median(members.guided), slope])
    if len(witnesses) < 2:
        return declined(Status.MODELS_DISAGREE)
    exponent = _median(witnesses)
    departures = [_departure(witnesses, exponent), _departure(members.guided, exponent)]
    return _bounded(exponent, [*departures, _NOISY_MAP * members.forecast_error[0]], samples)


def of_flow(members: Members, slope: float, samples: int, *, have_parted: bool) -> Verdict:
    """The median along the maps' own orbits, held against that along the record or joined by it.

    The curve's slope is often far too steep, and is asked only if gaps leave no long stretch.
    Chaos that is weak, or in which neighbours have not parted, needs all maps to agree closely.
    """
    own, second = _own(members), _known([_median(members.guided), slope])[:1]
    if not len(second):
        return declined(Status.TOO_SHORT)
    if len(own) < 2:
        return declined(Status.MODELS_DISAGREE)
    exponent = _median(own)
    if exponent <= 0 and own.max() * samples >= _FEWEST_FOLDS:  # some contract, and some do not
        return declined(Status.MODELS_DISAGREE)
    stay_near = members.share.mean() > _NEARLY_ALL
    is_unanimous = max(_departures(own, second, exponent)) < _UNANIMOUS and stay_near
    ample = _AMPLE_FOLDS
    if len(members.own) < KEPT:  # the blunter maps, which would dissent on a torus, are absent
        ample += _FOLDS_IF_ALL_STRAY * (1 - members.share.mean())
    if not is_unanimous and not (have_parted and exponent * samples >= ample):
        return declined(Status.MODELS_DISAGREE)
    # Noise blurs the maps' folds, so their own orbits read low and often settle on a cycle.
    # If few stray, the rates along the record have little spurious growth, and count too.
    if exponent > 0 and stay_near:
        exponent = _median(np.append(own, members.guided))
        if exponent <= 0:
            return declined(Status.MODELS_DISAGREE)
    doubts = [*_departures(own, second, exponent), _POOR_FORECASTS * members.forecast_error[0]]
    return _bounded(exponent, doubts, samples)


def declined(status: Status) -> Verdict:
    return Verdict(np.nan, np.nan, np.nan, status)


def _bounded(exponent: float, doubts: list[float], samples: int) -> Verdict:
    if exponent <= 0:
        return declined(Status.NO_DIVERGENCE)
    folds, disagreement = exponent * samples, np.linalg.norm([_LEAST_DOUBT, *doubts])
    doubt = np.hypot(disagreement, _FINITE_RECORD / np.sqrt(folds))
    if folds < _FEWEST_FOLDS:
        return declined(Status.TOO_SHORT)
    if doubt > _MOST_DOUBT:
        return declined(Status.MODELS_DISAGREE)
    return Verdict(exponent, exponent * np.exp(-doubt), exponent * np.exp(doubt), Status.OK)


def _own(members: Members) -> Floats:
    return members.own[members.share > _LEAST_SHARE]


def _known(rates: Floats | list[float]) -> Floats:
    return np.extract(~np.isnan(rates), rates)


def _median(rates: Floats) -> float:
    return float(np.median(known)) if len(known := _known(rates)) else np.nan


def _departures(own: Floats, second: Floats, exponent: float) -> list[float]:
    return [_departure(own, exponent), _SECOND_WITNESS * _departure(second, exponent)]


def _departure(rates: Floats, exponent: float) -> float:
    """The mean size of the logarithms of their ratios to a positive exponent."""
    if exponent <= 0 or not len(known := _known(rates)):
        return 0.0
    return float(np.abs(np.log(np.maximum(known / exponent, 1 / _FAR_BELOW))).mean())
