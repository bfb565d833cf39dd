"""Rules that choose a delay and a Theiler window. A delay of 0 means that there is none."""

import math

import numpy as np

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.series import summarise
from xr_embed.kernels.base.signals import Signals
from xr_embed.kernels.reconstruction.correlation import acf, first_below
from xr_embed.kernels.reconstruction.histogram import Information, information
from xr_embed.kernels.reconstruction.verdicts import FEWEST_SAMPLES, DelayRule

DECORRELATED = math.exp(-1)
_STARTED, _FIRST_DROP = 0.95, 0.7  # of the correlation at lag 1
# A smooth series loses four times as much correlation in two steps as in one, and red noise twice.
_ROUGH = 2.1
_STEEPER = 1.25  # than from lag 1 to lag 2
_STEEPEST_WITHIN = 2.5  # times the lag of the first drop
_AMI_REACH = 5  # a minimum may lengthen the delay by one part in this many
_NEARLY_HALF = 0.45  # so that of two variables of like variance, the quicker always decides
_NEGLIGIBLE = 0.01  # of the greatest variance among a state's variables


def lag_limit(signals: Signals, max_lag: int | None) -> Ints:
    """How far to look in each row: a quarter of its own length unless the user says."""
    limit = signals.length // 4 if max_lag is None else np.minimum(signals.span - 1, max_lag)
    return limit * signals.varying


def local_minimum(curve: Information, low: Ints, high: Ints, nth: int = 1) -> Ints:
    """The `nth` strict local minimum between the lags `low` and `high`, both included."""
    found, remaining = np.zeros_like(low), np.full_like(low, nth)
    window = 8  # it grows, so that an early minimum costs few lags and a late one few calls
    while (waiting := (found == 0) & (low <= high)).any():
        values = curve(low - 1, waiting * (np.minimum(high - low + 1, window) + 2))
        middle = values[:, 1:-1]
        dips = (middle < values[:, :-2]) & (middle < values[:, 2:])
        passed = (dips.cumsum(axis=1) < remaining[:, None]).sum(axis=1)
        found = np.where(waiting & (passed < dips.shape[1]), low + passed, found)
        remaining -= dips.sum(axis=1)
        low, window = low + window, 2 * window
    return found


def automatic(signals: Signals, max_lag: int | None = None) -> Ints:
    """The default delay, which spikes do not move."""
    return automatic_rule(signals.without_outliers(), max_lag)[0]


def automatic_rule(signals: Signals, max_lag: int | None) -> tuple[Ints, Ints]:
    """Return the delay and its rule. A state takes the median over its variables, by variance."""
    by_variable = _scalar_rule(signals.apart(), max_lag)
    if signals.variables == 1:
        return by_variable
    tau, rule = (each.reshape(signals.shares.shape) for each in by_variable)
    order, rows = np.argsort(tau, axis=1, kind="stable"), np.arange(signals.rows)
    up_to = np.take_along_axis(signals.shares * (tau > 0), order, axis=1).cumsum(axis=1)
    median = order[rows, (up_to > _NEARLY_HALF * up_to[:, -1:]).argmax(axis=1)]
    return tau[rows, median], rule[rows, median]


def _scalar_rule(signals: Signals, max_lag: int | None) -> tuple[Ints, Ints]:
    """1 for a map; else the lag at which the ACF falls fastest, or an AMI minimum just after it."""
    limit = lag_limit(signals, max_lag)
    _, lag_one, lag_two = acf(signals, 2).T
    # AMI has no minimum for a map or white noise: it only decays to a floor, and wiggles there.
    is_map = (lag_one < DECORRELATED) & (limit > 0)
    rough = np.flatnonzero(~is_map & (1 - lag_two < _ROUGH * (1 - lag_one)) & (limit > 0))
    is_map[rough] = _is_curved_map(signals.series[rough])

    level = _FIRST_DROP * np.nan_to_num(lag_one, nan=1.0)  # noise lowers all later lags alike
    tau = first_below(signals, level, limit * ~is_map)
    last = np.minimum((_STEEPEST_WITHIN * tau).astype(np.int64), limit)
    lags_needed = last + last // 4 + 2  # by the slope at the last lag
    _, octaves = np.frexp(lags_needed)  # so that like series share a call
    for octave in set(octaves[last > 1].tolist()):
        rows = np.flatnonzero((octaves == octave) & (last > 1))
        part = signals.take(rows)
        steepest = _steepest_fall(acf(part, 1 << octave), last[rows], _jitter(part, lag_one[rows]))
        tau[rows] = np.where(steepest > 0, steepest, tau[rows])

    rule = np.where(is_map, DelayRule.MAP, np.where(tau > 0, DelayRule.ACF, DelayRule.NONE))
    if len(rows := np.flatnonzero(tau >= _AMI_REACH)):
        curves = information(signals.take(rows), bins=None, equal_counts=False)
        reach = np.minimum(tau + tau // _AMI_REACH, limit - 1)
        dip = local_minimum(curves, tau[rows], reach[rows])
        tau[rows[dip > 0]], rule[rows[dip > 0]] = dip[dip > 0], DelayRule.AMI
    return np.where(is_map, 1, tau), rule


def _is_curved_map(x: Floats) -> Bools:
    """Whether some curve through the pairs (x[t], x[t + 1]) halves what a line leaves over.

    An intermittent map is as correlated as red noise, and only this tells them apart.
    """
    if not len(x):
        return np.zeros(0, np.bool_)
    unpaired = np.isnan(x[:, :-1] + x[:, 1:])
    now, then = (np.where(unpaired, np.nan, each) for each in (x[:, :-1], x[:, 1:]))
    now, then = (each - summarise(each).mean[:, None] for each in (now, then))
    shared = np.nansum(now * then, axis=1)
    slope = shared / np.nansum(now**2, axis=1)
    by_line = np.nansum(then**2, axis=1) - slope * shared
    along_curve = np.take_along_axis(then, np.argsort(now, axis=1, kind="stable"), axis=1)
    by_curve = np.nansum(np.diff(along_curve) ** 2, axis=1) / 2
    return np.asarray((by_curve < by_line / 2) & ((~unpaired).sum(axis=1) >= FEWEST_SAMPLES))


def _jitter(signals: Signals, lag_one: Floats) -> Floats:
    """What white noise adds to a slope of the ACF, and gaps, which give each lag other pairs."""
    missing, valid = ~signals.present, signals.valid
    gaps = np.count_nonzero(missing[:, :-1] > missing[:, 1:], axis=1) - missing[:, 0]
    return np.asarray(2 * (1 - lag_one + np.sqrt(gaps / valid)) / np.sqrt(valid))


def _steepest_fall(curve: Floats, last: Ints, jitter: Floats) -> Ints:
    """The first lag up to `last` where the ACF falls fastest; 0 if that is at its very start.

    This is a quarter period of the fastest strong oscillation, even on top of slow switching.
    """
    lags = np.arange(2, last.max() + 1)
    width = np.maximum(lags // 4, 1)
    lag_one, chance = curve[:, 1:2], jitter[:, None]
    slope = ((curve[:, lags - width] - curve[:, lags + width]) / 2 - chance) / width
    counts = (lags <= last[:, None]) & (curve[:, lags] < _STARTED * lag_one) & ~np.isnan(slope)
    slope = np.where(counts, slope, -np.inf)
    half_again = np.minimum(lags + lags // 2 + 1, lags[-1]) - lags[0]
    peak = slope >= np.maximum.accumulate(slope, axis=1)[:, half_again]
    peak &= slope > np.maximum(_STEEPER * (lag_one - curve[:, 2:3] - chance), 0)
    return np.where(peak.any(axis=1), lags[peak.argmax(axis=1)], 0)


def theiler_window(signals: Signals, tau: Ints) -> Ints:
    """Twice the delay or the decorrelation time of the slowest variable, whichever is longer."""
    shares, apart = signals.shares, signals.apart()
    counts = (shares >= _NEGLIGIBLE * shares.max(axis=1, keepdims=True)) & (tau[:, None] > 0)
    limit = lag_limit(apart, None) * counts.ravel()
    decorrelation = first_below(apart, DECORRELATED, limit)
    memory = np.where(decorrelation > 0, decorrelation, limit).reshape(shares.shape)
    return np.asarray(np.maximum(2 * tau, memory.max(axis=1)))
