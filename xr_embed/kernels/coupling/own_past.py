"""The best forecast of a series' next value without the supposed driver.

Whatever this model misses, a series that merely follows the target can seem to add. So it errs on
the side of too many terms.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.coupling import terms
from xr_embed.kernels.coupling.adjustment import Adjusted, removed_terms
from xr_embed.kernels.coupling.stepwise import NEGLIGIBLE, Stepwise
from xr_embed.kernels.seasons.cycles import Cycle

FEWEST_SAMPLES = 20  # beyond the numbers fitted
_SAMPLES_PER_SQUARED_LAG, _LONGEST_USUAL_LAG = 3, 32
_SHORT_PAST = 4  # lags that may act nonlinearly though no linear fit asks for them
# Squared t statistics from which a term is taken. Lags are few and likely; the others are not.
_FOR_A_LAG, _FOR_A_TREND, _FOR_A_SHAPE, _FOR_A_STATE = 3, 12, 8, 6
_FOR_A_CHANGE = 14  # one of about 70 terms reaches it by chance in 1% of series
_MOST_CHANGES, _MOST_SHAPES, _MOST_STATE_TERMS = 6, 30, 120
_CLEARLY_BETTER = 0.8  # as a ratio of squared errors
# Shares of the variance left: below the first a series may be deterministic, and below the second
# its errors are all misfit.
_FORESEEABLE, _NOISELESS = 0.5, 1e-6
# As shares of a series' usual change. The driver's is more, or a copy could tell the target's.
_TARGET_BLUR, _DRIVER_BLUR = 0.003, 0.012


class Request(NamedTuple):
    d: int | None  # the length of the own past, if it is stated
    given_lags: int  # the most that are tried
    nonlinear: bool
    cycles: Sequence[Cycle]


class OwnPast(NamedTuple):
    fit: Stepwise
    linear_error: float  # before any nonlinear term
    times: Ints  # of the values that are forecast
    series: Floats  # by variable and time: the target, then those given
    d: int
    fitted: float  # the numbers fitted, those of the cycles included
    adjusted: bool = False  # whether the series are anomalies
    blurred: bool = False

    @property
    def share_left(self) -> float:
        return self.fit.error / self.fit.total

    @property
    def freedom(self) -> float:
        """The share of the samples that fitting has not used up."""
        return 1 - self.fitted / len(self.times)

    def alike(self, drivers: Adjusted) -> Floats:
        """The drivers, treated as the series were."""
        series = drivers.anomalies if self.adjusted else drivers.plain
        if not self.blurred:
            return series
        return np.array([_blur(each, _DRIVER_BLUR, seed=1) for each in series])


def usual_reach(samples: int) -> int:
    """The longest lag that is tried by default: 12 for 40 years of months."""
    return int(np.clip(np.sqrt(samples / _SAMPLES_PER_SQUARED_LAG), 1, _LONGEST_USUAL_LAG))


def lagged(series: Floats, times: Ints, count: int) -> Floats:
    """Lags 1 to `count` at some times, along a new axis before those; NaN before the start."""
    padded = np.concatenate([np.full((*series.shape[:-1], count), np.nan), series], axis=-1)
    return padded.take(times + np.arange(count - 1, -1, -1)[:, None], axis=-1)


def own_past(variables: Adjusted, request: Request) -> OwnPast | None:
    """Model the first of the `variables` by the past of all. None if samples are too few."""
    spread = variables.spread[0]
    if not (spread > 0).any():  # the cycles are all there is
        return _model(variables.plain, np.ones_like(spread), 0, request)
    series, fitted, calendar = variables.anomalies, float(variables.fitted[0]), None
    if len(series) > 1 and variables.fitted.any():
        # A fitted cycle takes a little of a series with it. Unless all lose the same, what is
        # given no longer matches what it drives; and it may act by its whole value.
        series = np.vstack([series, variables.plain[1:][variables.fitted[1:] > 0]])
        calendar, fitted = removed_terms(variables, request.cycles), 0
    if (model := _model(series, spread, fitted, request, calendar)) is None:
        return None
    adjusted = True

    # A cycle that is fitted to a map or a flow adds errors to a series that had none.
    if variables.fitted.any() and model.share_left < _FORESEEABLE:
        plain = _model(variables.plain, np.ones_like(spread), 0, request)
        share_of_anomalies = np.nanmean(variables.plain[0] * variables.anomalies[0]) ** 2
        to_beat = max(_CLEARLY_BETTER * model.share_left * share_of_anomalies, _NOISELESS)
        if plain is not None and plain.share_left < to_beat:
            model, adjusted = plain, False
            spread, fitted, calendar = np.ones_like(spread), 0, None

    # A flow without noise has errors that are all misfit, which whatever follows it can explain.
    is_a_map = model.fit.is_exact and model.linear_error > _NOISELESS * model.fit.total
    blurred = request.nonlinear and model.share_left <= _NOISELESS and not is_a_map
    if blurred:
        series = np.vstack([_blur(model.series[0], _TARGET_BLUR, seed=0), model.series[1:]])
        model = _model(series, spread, fitted, request, calendar)
    return None if model is None else model._replace(adjusted=adjusted, blurred=blurred)


def _blur(x: Floats, share: float, seed: int) -> Floats:
    """Add white noise, the same on every call."""
    known = np.flatnonzero(~np.isnan(x))
    noise = np.zeros(len(x))
    noise[known] = np.random.default_rng(seed).standard_normal(len(known))
    return np.asarray(x + share * np.diff(x[known]).std() * noise)


def _model(
    series: Floats, spread: Floats, fitted: float, request: Request, calendar: Floats | None = None
) -> OwnPast | None:
    target, given = series[0], series[1:]
    forecast = ~np.isnan(target) & (spread > 0)
    own_depth, given_depth = _depth(series[:1]), _depth(given)
    given_lags = _affordable(given_depth[forecast], request.given_lags) if len(given) else 0
    forecast &= given_depth >= given_lags
    calendar = np.empty((0, len(target))) if calendar is None else calendar
    needed = FEWEST_SAMPLES + fitted + len(given) + len(calendar)  # and one for each own lag
    d = request.d or _order(target, spread, forecast, own_depth, request)
    while not request.d and d > 1 and np.sum(forecast & (own_depth >= d)) <= needed + d:
        d -= 1  # or a longer record, by choosing more lags, could turn out too short
    times = np.flatnonzero(forecast & (own_depth >= d))
    if len(times) < needed + d:
        return None

    fit = Stepwise(target[times], 1 / spread[times], spared=FEWEST_SAMPLES + int(fitted))
    own = lagged(target, times, d)
    fit.add(np.vstack([own, calendar[:, times]]))
    others = lagged(given, times, given_lags)
    if len(given):
        fit.add(others[:, 0])
        fit.add_best([others.reshape(-1, len(times))], _FOR_A_LAG, len(given) * given_lags)
    trend = terms.trend(times)
    fit.add_best([trend], _FOR_A_TREND, len(trend))
    if request.nonlinear:
        _add_changes(fit, times, request.cycles)
    linear_error = fit.error
    if request.nonlinear:
        steady = lagged(target / np.where(spread > 0, spread, np.inf), times, d)
        _add_nonlinear(fit, own, others, steady * spread[times])
    return OwnPast(fit, linear_error, times, series, d, fitted + len(fit.basis))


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
    """One lag more than Akaike's criterion asks for, beside a trend."""
    most = _affordable(depth[forecast], 2 * usual_reach(int(forecast.sum())))
    times = np.flatnonzero(forecast & (depth >= most))
    if len(times) < most + FEWEST_SAMPLES:
        return 1
    trend = terms.trend(times)
    columns = np.vstack([np.ones(len(times)), trend, lagged(target, times, most), target[times]])
    triangle = np.asarray(np.linalg.qr((columns / spread[times]).T, mode="r"))
    gains = triangle[1 + len(trend) :, -1] ** 2  # of each lag, and last what all of them leave
    errors = np.cumsum(gains[::-1])[::-1] + NEGLIGIBLE * len(times)  # by order, from 0
    order = int(np.argmin(len(times) * np.log(errors) + 2 * np.arange(most + 1)))
    return min(max(order + 1, _SHORT_PAST if request.nonlinear else 1), most)


def _add_changes(fit: Stepwise, times: Ints, cycles: Sequence[Cycle]) -> None:
    """Two series may share a jump, a bent trend or a growing season, though neither drives."""
    changes = terms.slow_changes(times)
    if cycles:  # the series has lost a cubic along with them
        growth = (cycle.waves[times].T * terms.trend(times)[0] for cycle in cycles)
        changes = np.vstack([terms.less_trend(changes, times), *growth])
    fit.add_best([changes], _FOR_A_CHANGE, _MOST_CHANGES)


def _add_nonlinear(fit: Stepwise, own: Floats, others: Floats, seasonal: Floats) -> None:
    """Try a few simple terms, and many more only if those show that there is something to find.

    The `seasonal` terms are the lags as they would be in the season of the value forecast.
    """
    samples, linear_error = own.shape[1], fit.error
    lags = np.concatenate([own, others.reshape(-1, samples)])
    latest = np.concatenate([own[:_SHORT_PAST], others[:, :1].reshape(-1, samples)])
    simple = [
        terms.shapes(lags).reshape(-1, samples),
        lags**2,
        terms.products(latest, 2),
        terms.products(own[:_SHORT_PAST], 3),
        seasonal,
    ]
    fit.add_best(simple, _FOR_A_SHAPE, _MOST_SHAPES)
    if not fit.is_exact and fit.error < _CLEARLY_BETTER * linear_error:
        # With these, a driver can complete a quadratic map.
        fit.add(terms.products(own[:2], 2)[: fit.room])
        fit.add_best([*simple, *terms.of_a_state(own)], _FOR_A_STATE, _MOST_STATE_TERMS)
