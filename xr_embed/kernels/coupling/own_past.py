"""The best forecast of a series' next value without the supposed driver.

Whatever this model misses, a series that merely follows the target can seem to add. So it errs on
the side of too many terms.
"""

from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.coupling import terms
from xr_embed.kernels.coupling.adjustment import Adjusted
from xr_embed.kernels.coupling.stepwise import NEGLIGIBLE, Stepwise

FEWEST_SAMPLES = 20  # beyond the numbers fitted
_LEAST_NONLINEAR_PAST = 4
# Squared t statistics from which a term is taken. Lags are few and likely; the others are not.
_FOR_A_LAG, _FOR_A_TREND, _FOR_A_SHAPE, _FOR_A_STATE = 3, 12, 8, 6
_MOST_SHAPES, _MOST_STATE_TERMS = 30, 120
_PRODUCT_LAGS = 4
_CLEARLY_BETTER = 0.8  # as a ratio of squared errors
_FORESEEABLE = 0.5  # the share of variance left, below which a series may be deterministic


class Request(NamedTuple):
    d: int | None  # the length of the own past, if it is stated
    reach: int  # the longest lag at which the driver is tried
    nonlinear: bool


class OwnPast(NamedTuple):
    fit: Stepwise
    times: Ints  # of the values that are forecast
    series: Floats  # by variable and time: the target, then those given
    d: int
    adjusted: bool  # whether the series are anomalies, as the driver must then be
    fitted: float  # the numbers fitted, those of the cycles included

    @property
    def share_left(self) -> float:
        return self.fit.error / self.fit.total


def own_past(variables: Adjusted, request: Request) -> OwnPast | None:
    """Model the first of the `variables` by the past of all. None if samples are too few."""
    spread, fitted = variables.spread[0], float(variables.fitted[0])
    if fitted and not (spread > 0).any():  # the cycles are all there is
        return _plain_model(variables, request)
    model = _model(variables.anomalies, spread, fitted, request)
    if model is None or not fitted or not model.share_left < _FORESEEABLE:
        return model
    # A cycle that is fitted to a map or a flow adds errors to a series that had none.
    plain = _plain_model(variables, request)
    if plain is None or plain.share_left > _CLEARLY_BETTER * model.share_left * _share(variables):
        return model
    return plain


def _plain_model(variables: Adjusted, request: Request) -> OwnPast | None:
    model = _model(variables.plain, np.ones_like(variables.spread[0]), 0, request)
    return model and model._replace(adjusted=False)


def lagged(series: Floats, times: Ints, count: int) -> Floats:
    """Lags 1 to `count` at some times, along a new axis before those; NaN before the start."""
    padded = np.concatenate([np.full((*series.shape[:-1], count), np.nan), series], axis=-1)
    return padded.take(times + np.arange(count - 1, -1, -1)[:, None], axis=-1)


def _share(variables: Adjusted) -> float:
    """The share of the target's variance that its anomalies hold."""
    return float(np.nanmean(variables.plain[0] * variables.anomalies[0]) ** 2)


def _model(series: Floats, spread: Floats, fitted: float, request: Request) -> OwnPast | None:
    target, given = series[0], series[1:]
    forecast = ~np.isnan(target) & (spread > 0)
    own_depth, given_depth = _depth(target[None]), _depth(given)
    given_lags = _affordable(given_depth[forecast], request.reach) if len(given) else 0
    forecast &= given_depth >= given_lags
    d = request.d or _order(target, spread, forecast, own_depth, request)
    times = np.flatnonzero(forecast & (own_depth >= d))
    if len(times) < FEWEST_SAMPLES + fitted + d + len(given):
        return None

    fit, own = Stepwise(target[times], 1 / spread[times]), lagged(target, times, d)
    fit.add(own)
    others = lagged(given, times, given_lags)
    if len(given):
        fit.add(others[:, 0])
        fit.add_best(others.reshape(-1, len(times)), _FOR_A_LAG, others.size)
    fit.add_best(_trend(times), _FOR_A_TREND, 3)
    if request.nonlinear:
        standard = lagged(target / np.where(spread > 0, spread, np.inf), times, d)
        _add_nonlinear(fit, own, others, standard * spread[times])
    return OwnPast(fit, times, series, d, True, fitted + len(fit.basis))


def _trend(times: Ints) -> Floats:
    age = 2 * (times - times[0]) / (times[-1] - times[0]) - 1
    return np.array([age, age * age, age * age * age])


def _depth(series: Floats) -> Ints:
    """How many samples in a row all the series have just before each time."""
    times = np.arange(series.shape[1])
    run = times - np.maximum.accumulate(np.where(np.isnan(series).any(axis=0), times, -1))
    return np.append(0, run[:-1])


def _affordable(depth: Ints, wanted: int) -> int:
    """The most lags, up to those wanted, that gaps leave at half of the times that have one."""
    usable = depth[depth > 0]
    return min(wanted, int(np.median(usable))) if len(usable) else 1


def _order(target: Floats, spread: Floats, forecast: Bools, depth: Ints, request: Request) -> int:
    """One lag more than Akaike's criterion asks for."""
    most = _affordable(depth[forecast], 2 * usual_reach(int(forecast.sum())))
    times = np.flatnonzero(forecast & (depth >= most))
    if len(times) < most + FEWEST_SAMPLES:
        return 1
    trend = _trend(times)
    columns = np.vstack([np.ones(len(times)), trend, lagged(target, times, most), target[times]])
    triangle = np.asarray(np.linalg.qr((columns / spread[times]).T, mode="r"))
    parts = triangle[1 + len(trend) :, -1] ** 2
    errors = np.cumsum(parts[::-1])[::-1] + NEGLIGIBLE * len(times)  # by order, from 0
    order = int(np.argmin(len(times) * np.log(errors) + 2 * np.arange(most + 1)))
    return min(max(order + 1, _LEAST_NONLINEAR_PAST * request.nonlinear), most)


def usual_reach(samples: int) -> int:
    """12 lags for 40 years of months, and 32 at most."""
    return int(np.clip(np.sqrt(samples / 3), 1, 32))


def _add_nonlinear(fit: Stepwise, own: Floats, others: Floats, seasonal: Floats) -> None:
    """Try a few simple terms, and many more only if those show that there is something to find."""
    lags = np.concatenate([own, others.reshape(-1, own.shape[1])])
    latest = np.concatenate([own[:_PRODUCT_LAGS], others[:, :1].reshape(-1, own.shape[1])])
    simple = [
        terms.shapes(lags).reshape(-1, own.shape[1]),
        lags**2,
        terms.products(latest, 2),
        terms.products(own[:_PRODUCT_LAGS], 3),
        seasonal,
    ]
    linear_error = fit.error
    fit.add_best(np.concatenate(simple), _FOR_A_SHAPE, _MOST_SHAPES)
    if not fit.is_exact and fit.error < _CLEARLY_BETTER * linear_error:
        fit.add_best(
            np.concatenate([*simple, terms.of_a_state(own)]), _FOR_A_STATE, _MOST_STATE_TERMS
        )
