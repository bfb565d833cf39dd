"""A nonlinear feedback at a long lag, which evenly spaced delays miss.

The probe for one costs next to nothing, and only a series that passes it has its lags selected.
"""

from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.blas import one_thread
from xr_embed.kernels.base.draws import GOLDEN
from xr_embed.kernels.base.jit import helper, kernel
from xr_embed.kernels.base.signals import Signals
from xr_embed.kernels.reconstruction.correlation import acf
from xr_embed.kernels.reconstruction.lag_selection import held_out_window, stepwise
from xr_embed.kernels.reconstruction.lag_trials import LagTrials

_FEWEST_SAMPLES, _ORIGINS = 200, 96
_LEAST_REACH, _LEADS_IN_REACH = 112, 32
_EVIDENT = 0.65  # the share that a bend explains; Gaussian noise gives under a third of that
_HEAVY_TAILED = 8.0  # a kurtosis at which a few large changes can meet large values by chance
_FAINTEST = 0.007  # of the strongest component's variance
_MOST_COORDINATES = 256
_TINY = 1e-9


class Selection(NamedTuple):
    lags: tuple[int, ...]
    lead: int
    error: float  # of forecasts from those lags, in standard deviations

    def for_one_step(self, margin: int) -> list[int]:
        """Lag 0, those that the steps up to the lead go by, and so many more on either side."""
        around = range(-margin, self.lead + margin)
        return sorted({0, *(max(lag + more, 0) for lag in self.lags for more in around)})


def feedback_lags(signals: Signals, leads: Ints) -> Ints:
    """By row, the lag whose square explains most of what a line in it and in lag 0 leaves of the
    future; 0 if none does. A lead of 0 skips a row, and joint states have none.
    """
    lags, shares = np.zeros(signals.rows, np.int64), np.zeros(signals.rows)
    reach = _reach(signals, leads) * (leads > 0) * (signals.valid >= _FEWEST_SAMPLES)
    if signals.variables == 1 and reach.any():
        mean, std = signals.summary.mean, signals.summary.std
        _bends(signals.series, mean, std, leads, reach * signals.varying, lags, shares)
    return lags * (shares > _EVIDENT)


def selection(signals: Signals, row: int, lead: int) -> Selection | None:
    one = signals.take(np.array([row]))
    reach, window = _reach(one, np.array([lead]))[0], held_out_window(one)[0] + lead
    trials = LagTrials(one.over(one.spread)[0], lead, int(reach), int(window))
    with one_thread():
        if not (best := stepwise(trials)):
            return None
    return Selection(tuple(lag for lag, *_ in trials.places(best.terms)), lead, best.error)


def components(signals: Signals, row: int, window: int) -> int:
    """How many ways a stretch of so many samples varies in. A feedback remembers them all."""
    stride = -(-window // _MOST_COORDINATES)
    curve = np.nan_to_num(acf(signals.take(np.array([row])), window)[0, :window:stride])
    places = np.arange(len(curve))
    variances = np.linalg.eigvalsh(curve[np.abs(places - places[:, None])])
    return int((variances > _FAINTEST * variances[-1]).sum())


def _reach(signals: Signals, leads: Ints) -> Ints:
    return np.minimum(np.maximum(_LEADS_IN_REACH * leads, _LEAST_REACH), signals.span // 4)


@kernel
def _bends(
    x: Floats, mean: Floats, std: Floats, leads: Ints, reach: Ints, lags: Ints, shares: Floats
) -> None:
    """Gaps at a lag count as 1 and -1 in turn, and so only dilute its share, which is made up."""
    origins = np.empty(x.shape[1], np.int64)
    for row in range(len(x)):
        series, lead, last, count = x[row], leads[row], reach[row], 0
        for t in range(last, len(series) - lead if last else 0):
            origins[count] = t
            count += not np.isnan(series[t] + series[t + lead])
        if count < _ORIGINS:
            continue
        now, then, delayed = np.empty(_ORIGINS), np.empty(_ORIGINS), np.empty((_ORIGINS, last))
        middle, scale, known = mean[row], 1 / std[row], np.zeros(last)
        for at in range(_ORIGINS):
            t = origins[int((at + at * GOLDEN % 1) * count / _ORIGINS)]
            now[at], then[at] = series[t] - middle, series[t + lead] - middle
            for place in range(last):
                value = (series[np.uint64(t - last + place)] - middle) * scale
                delayed[at, place] = 1.0 - 2 * (at % 2) if np.isnan(value) else value
                known[place] += not np.isnan(value)
        _to_unit(now, then)
        _to_unit(then, then[:0])
        kurtosis = 0.0
        for value in then:
            kurtosis += _ORIGINS * value**4
        if kurtosis > _HEAVY_TAILED:
            continue
        explained = _explained(now, then, delayed)
        for place in range(last):
            explained[place] *= _ORIGINS / max(known[place], _ORIGINS / 2)
        lags[row], shares[row] = last - explained.argmax(), explained.max()


@helper
def _to_unit(values: Floats, others: Floats) -> None:
    """Give them mean 0 and length 1, and take their direction out of the `others`."""
    total = squares = shared = 0.0
    for value in values:
        total += value
    for value in values:
        squares += (value - total / len(values)) ** 2
    for at in range(len(values)):
        values[at] = (values[at] - total / len(values)) / np.sqrt(squares)
    for at in range(len(others)):
        shared += values[at] * others[at]
    for at in range(len(others)):
        others[at] -= shared * values[at]


@helper
def _explained(now: Floats, then: Floats, delayed: Floats) -> Floats:
    """By lag, from the sums of a regression on z and z^2 with a level and `now` taken out."""
    count, lags = delayed.shape
    sums, shares = np.zeros((8, lags)), np.zeros(lags)
    for at in range(count):
        for lag in range(lags):
            z = delayed[at, lag]
            sums[0, lag] += z
            sums[1, lag] += z * z
            sums[2, lag] += z * z * z
            sums[3, lag] += z * z * z * z
        for lag in range(lags):
            z = delayed[at, lag]
            sums[4, lag] += now[at] * z
            sums[5, lag] += now[at] * z * z
            sums[6, lag] += then[at] * z
            sums[7, lag] += then[at] * z * z
    for lag in range(lags):
        line = sums[1, lag] - sums[0, lag] ** 2 / count - sums[4, lag] ** 2 + _TINY
        both = sums[2, lag] - sums[0, lag] * sums[1, lag] / count - sums[4, lag] * sums[5, lag]
        bend = sums[3, lag] - sums[1, lag] ** 2 / count - sums[5, lag] ** 2 - both**2 / line
        gained = (sums[7, lag] - sums[6, lag] * both / line) ** 2 / (bend + _TINY)
        share = gained / (1 - sums[6, lag] ** 2 / line + _TINY)
        shares[lag] = share if share > 0 else 0.0
    return shares
