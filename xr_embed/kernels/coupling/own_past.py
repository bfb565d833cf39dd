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
from xr_embed.kernels.coupling.design_effect import design_effect
from xr_embed.kernels.coupling.drivers import Drivers, filled
from xr_embed.kernels.coupling.search import Search
from xr_embed.kernels.coupling.stepwise import NEGLIGIBLE, Stepwise
from xr_embed.kernels.seasons.cycles import Cycle

FEWEST_SAMPLES = 20  # beyond the numbers fitted
_SAMPLES_PER_SQUARED_LAG, _LONGEST_USUAL_LAG = 3, 32
_SHORT_PAST = 4  # lags that may act nonlinearly though no linear fit asks for them
_FOR_A_TREND, _FOR_A_SHAPE, _FOR_A_STATE = 12, 8, 6  # squared t statistics that earn a place
_FOR_A_CHANGE = 14  # the best of them reaches it by chance in a few percent of series
_MOST_CHANGES, _MOST_SHAPES, _MOST_STATE_TERMS = 6, 30, 120
_MOST_GIVEN_TERMS, _MOST_MULTIPLIED = 120, 8
_LEAST_SPREAD = 0.4  # of a season, in standard deviations of all anomalies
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
    run: int | None = None  # as in `design_effect`


class OwnPast(NamedTuple):
    fit: Stepwise
    linear_error: float  # before any nonlinear term
    times: Ints  # of the values that are forecast
    series: Floats  # by variable and time: the target, then those given
    d: int
    adjusted: bool = False  # whether the series are anomalies
    blurred: bool = False

    @property
    def share_left(self) -> float:
        return self.fit.error / self.fit.total

    @property
    def fitted(self) -> int:
        return len(self.fit.basis)

    @property
    def fewest(self) -> float:
        """The samples that a driver must share, since all terms are fitted again on those."""
        return FEWEST_SAMPLES + self.fitted

    @property
    def latest(self) -> Floats:
        return np.asarray(self.series[0, self.times - 1])

    def search(self, drivers: Drivers) -> Search:
        return Search(self.fit, self.times, self.latest, drivers)


def alike(drivers: Adjusted, adjusted: bool, blurred: bool) -> Floats:
    """The drivers, treated as the series of a model were."""
    series = drivers.anomalies if adjusted else drivers.plain
    return np.array([_blur(each, _DRIVER_BLUR, seed=1) for each in series]) if blurred else series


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
        return _model(variables.plain, np.ones_like(spread), request)
    # In a dry season all that is left is the error of the fitted cycle, which must not weigh much.
    spread = np.where(spread > 0, np.maximum(spread, _LEAST_SPREAD), 0)
    series, calendar = variables.anomalies, None
    if variables.fitted.any():
        # A fitted cycle takes a little of a series with it, as of a jump or of a driver's effect.
        # So its terms join the fit. And what is given may act by its whole value.
        series = np.vstack([series, variables.plain[1:][variables.fitted[1:]]])
        calendar = removed_terms(variables, request.cycles)
    if (model := _model(series, spread, request, calendar)) is None:
        return None
    adjusted = True

    # A cycle that is fitted to a map or a flow adds errors to a series that had none.
    if request.nonlinear and calendar is not None and model.share_left < _FORESEEABLE:
        plain = _model(variables.plain, np.ones_like(spread), request)
        share_of_anomalies = np.nanmean(variables.plain[0] * variables.anomalies[0]) ** 2
        to_beat = max(_CLEARLY_BETTER * model.share_left * share_of_anomalies, _NOISELESS)
        if plain is not None and plain.share_left < to_beat:
            model, adjusted = plain, False
            spread, calendar = np.ones_like(spread), None

    # A flow without noise has errors that are all misfit, which whatever follows it can explain.
    is_a_map = model.fit.is_exact and model.linear_error > _NOISELESS * model.fit.total
    blurred = request.nonlinear and model.share_left <= _NOISELESS and not is_a_map
    if blurred:
        series = np.vstack([_blur(model.series[0], _TARGET_BLUR, seed=0), model.series[1:]])
        model = _model(series, spread, request, calendar)
    return None if model is None else model._replace(adjusted=adjusted, blurred=blurred)


def _blur(x: Floats, share: float, seed: int) -> Floats:
    """Add white noise, the same on every call."""
    known = np.flatnonzero(~np.isnan(x))
    noise = np.zeros(len(x))
    noise[known] = np.random.default_rng(seed).standard_normal(len(known))
    return np.asarray(x + share * np.diff(x[known]).std() * noise)


def _model(
    series: Floats, spread: Floats, request: Request, calendar: Floats | None = None
) -> OwnPast | None:
    target, given = series[0], series[1:]
    forecast = ~np.isnan(target) & (spread > 0)
    depth, given_depth = _depth(series[:1]), _depth(given)
    given_lags = _affordable(given_depth[forecast], request.given_lags) if len(given) else 0
    forecast &= given_depth >= given_lags
    calendar = np.empty((0, len(target))) if calendar is None else calendar
    needed = FEWEST_SAMPLES + len(given) + len(calendar)  # and one for each own lag
    redundancy = _redundancy(target, request.run)
    d, unbroken = (
        (request.d, request.d)
        if request.d
        else _order(target, spread, forecast, depth, request, redundancy)
    )
    since_start = np.arange(len(target)) - np.argmax(depth > 0) + 1
    reach = np.where(depth >= unbroken, since_start, depth) * forecast  # the most lags at each time
    while not request.d and d > 1 and np.sum(reach >= d) <= needed + d:
        d -= 1  # or a longer record, by choosing more lags, could turn out too short
    times = np.flatnonzero(reach >= d)
    if len(times) < needed + d:
        return None

    own, others = lagged(filled(series[:1])[0], times, d), given[:, times - 1]
    certain = np.vstack([own, calendar[:, times], others])
    fit = Stepwise(target[times], 1 / spread[times], certain, spared=FEWEST_SAMPLES)
    fit.redundancy = redundancy

    def add_as_driver(series: Floats, reach: int) -> None:
        lags = np.arange(reach) + 1
        drivers = Drivers.of(series, lags, nonlinear=request.nonlinear, are_one_system=True)
        Search(fit, times, own[0], drivers).take(_MOST_GIVEN_TERMS, doubt=1)

    if len(given):
        add_as_driver(given, given_lags)
    _add_changes(fit, times)
    linear_error = fit.error
    if request.nonlinear:
        steady = filled((target / np.where(spread > 0, spread, np.inf))[None])[0]
        _add_nonlinear(fit, own, others, lagged(steady, times, d) * spread[times])
        add_as_driver(series[:1], request.d or request.given_lags)  # or its like could stand in
    return OwnPast(fit, linear_error, times, series, d)


def _redundancy(x: Floats, run: int | None) -> float:
    """How many pooled samples tell as much about the own past as one independent sample."""
    times = np.flatnonzero(~np.isnan(x[1:] + x[:-1])) + 1
    if run is None or len(times) < FEWEST_SAMPLES:
        return 1.0
    # A run and its gap are equally long. Many more lags could fit all that the runs share.
    own = lagged(filled(x[None])[0], times, min(run // 8 + 1, usual_reach(len(times))))
    errors = Stepwise(x[times], np.ones(len(times)), own).residual
    with np.errstate(divide="ignore", invalid="ignore"):
        return float(design_effect(own[0], errors, times, run)[0])


def _depth(series: Floats) -> Ints:
    """How many samples in a row all the series have just before each time."""
    times = np.arange(series.shape[1])
    run = times - np.maximum.accumulate(np.where(np.isnan(series).any(axis=0), times, -1))
    return np.append(0, run[:-1])


def _affordable(depth: Ints, wanted: int) -> int:
    """The most lags, up to those wanted, that gaps leave at half of the times that have one."""
    usable = depth[depth > 0]
    return min(wanted, int(np.median(usable))) if len(usable) else 1


def _order(
    target: Floats,
    spread: Floats,
    forecast: Bools,
    depth: Ints,
    request: Request,
    redundancy: float,
) -> tuple[int, int]:
    """One lag more than Akaike's criterion asks for, beside a trend; and as many as Schwarz's does.

    The second are sure to matter, so they must be known. Gaps in the others are filled.
    """
    most = _affordable(depth[forecast], 2 * usual_reach(int(forecast.sum() / redundancy)))
    times = np.flatnonzero(forecast & (depth >= most))
    if len(times) < most + FEWEST_SAMPLES:
        return 1, 1
    trend = terms.trend(times)
    columns = np.vstack([np.ones(len(times)), trend, lagged(target, times, most), target[times]])
    triangle = np.asarray(np.linalg.qr((columns / spread[times]).T, mode="r"))
    gains = triangle[1 + len(trend) :, -1] ** 2  # of each lag, and last what all of them leave
    errors = np.cumsum(gains[::-1])[::-1] + NEGLIGIBLE * len(times)  # by order, from 0
    costs = np.outer([2, np.log(len(times))], np.arange(most + 1))
    akaike, schwarz = np.argmin(len(times) / redundancy * np.log(errors) + costs, axis=1).tolist()
    return min(max(akaike + 1, _SHORT_PAST if request.nonlinear else 1), most), max(schwarz, 1)


def _add_changes(fit: Stepwise, times: Ints) -> None:
    """Two series may share a trend, a swing or a jump, though neither drives."""
    trend = terms.trend(times)
    fit.add_best([trend], _FOR_A_TREND, len(trend))
    changes = terms.slow_changes(times)
    for _ in range(_MOST_CHANGES):
        before = len(fit.basis)
        fit.add_best([changes, fit.best_jump()[None]], _FOR_A_CHANGE, 1)
        if len(fit.basis) == before:
            break


def _add_nonlinear(fit: Stepwise, own: Floats, others: Floats, seasonal: Floats) -> None:
    """Try a few simple terms, and many more only if those show that there is something to find.

    The `seasonal` terms are the lags as they would be in the season of the value forecast.
    """
    samples, linear_error = own.shape[1], fit.error
    lags = np.vstack([own, others])
    latest = np.vstack([own[:_SHORT_PAST], others[:_MOST_MULTIPLIED]])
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
