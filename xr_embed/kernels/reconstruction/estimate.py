"""A delay and a dimension for each row of a batch, or the reason for none.

Cheap tests come first, and only the rows that pass them go on to `unfold`.
"""

from typing import Any, NamedTuple

import numpy as np

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.counts import Given, as_counts, as_reported
from xr_embed.kernels.base.series import place_in_run
from xr_embed.kernels.base.signals import Signals
from xr_embed.kernels.base.status import Status, first_reason
from xr_embed.kernels.reconstruction.delay import automatic_rule, theiler_window
from xr_embed.kernels.reconstruction.unfolding import unfold
from xr_embed.kernels.reconstruction.verdicts import (
    AMPLE_DELAYS,
    DEFAULT,
    FEWEST_DELAYS,
    FEWEST_SAMPLES,
    DelayRule,
    Flag,
    Thresholds,
)
from xr_embed.kernels.search.states import States
from xr_embed.kernels.seasons.seasonality import seasonality

_TIED_PAIRS, _RESTING = 0.01, 0.1  # shares of all pairs of samples, and of all samples
_OUTLYING = 0.1  # of the variance; the tails of a long Gaussian record hold less
# Rounding makes many values common, a floor and a ceiling two. Common is a fifth of the commonest.
_MOST_LIMITS, _RARER = 2, 5


class Estimate(NamedTuple):
    """One value per row. Evidence is NaN for a row that was declined before that stage."""

    tau: Floats
    d: Floats
    status: Ints
    flags: Ints
    tau_rule: Ints
    theiler: Floats
    scored_d: Floats
    vectors: Floats
    false_fraction: Floats
    false_fraction_error: Floats
    neighbour_error: Floats
    forecast_error: Floats
    error_ratio: Floats
    seasonal_share: Floats


def estimate(
    raw: Signals,
    given: Given,
    limits: Thresholds = DEFAULT,
    max_lag: int | None = None,
    season: Ints | None = None,
    time_of_day: Ints | None = None,
) -> Estimate:
    """`season` and `time_of_day` number each sample's place in the year and in the day."""
    signals = raw.without_outliers()
    tau, rule = automatic_rule(signals, max_lag)
    is_flow = rule != DelayRule.MAP
    if given.tau is not None:
        tau = as_counts(given.tau) * signals.varying
        rule = np.where(tau > 0, DelayRule.GIVEN, DelayRule.NONE)
    window = theiler_window(signals, tau)
    # The record's length in delays; a short delay does not make a slow series any longer.
    delays = np.where(tau > 0, 2 * signals.valid / window, np.nan)
    if given.theiler is not None:
        window = as_counts(given.theiler, absent=-1)
    settled = (tau > 0) & (window >= 0)
    repeated, stuck = _repeats(signals)
    status = first_reason(
        {
            Status.NO_DATA: signals.valid == 0,
            Status.CONSTANT: ~signals.varying & (signals.valid > 1),
            Status.TOO_SHORT: (signals.valid < FEWEST_SAMPLES) | (delays < FEWEST_DELAYS),
            Status.NO_DELAY: ~settled,
            Status.STUCK: stuck,
        }
    )

    fields: dict[str, Any] = {name: np.full(raw.rows, np.nan) for name in Estimate._fields}
    fields |= {"status": status, "flags": np.zeros_like(status), "tau_rule": rule}
    fields |= {"tau": as_reported(tau), "theiler": np.where(settled, window, np.nan)}
    if len(rows := np.flatnonzero(status == Status.OK)):
        part = signals.take(rows)
        states = States.delays(
            part, tau[rows], 1, window[rows], spare=limits.max_d, direction="ahead"
        )
        for name, values in unfold(part, states, delays[rows], is_flow[rows], limits).items():
            fields[name][rows] = values

    # The flag warns about a dimension, so it looks at the values that earned one.
    judged = np.where((status == Status.OK)[:, None, None], signals.values, raw.values)
    cycles = [None if each is None else raw.in_every_run(each) for each in (season, time_of_day)]
    share, seasonal = seasonality(judged.reshape(raw.series.shape), *cycles)
    fields["seasonal_share"] = np.fmax.reduce(share.reshape(raw.std.shape), axis=1)
    fields["flags"] += (
        Flag.SEASONAL.value * _in_any_variable(seasonal, raw)
        + Flag.FEW_CYCLES.value * (delays < AMPLE_DELAYS)
        + Flag.REPEATED_VALUES.value * repeated
        + Flag.OUTLIERS.value * (signals.std**2 < (1 - _OUTLYING) * raw.std**2).any(axis=1)
    )
    return Estimate(**fields)


def _in_any_variable(marks: Bools, signals: Signals) -> Bools:
    return np.asarray(marks.reshape(signals.std.shape).any(axis=1))


def _repeats(signals: Signals) -> tuple[Bools, Bools]:
    """Mark rows with many equal values, and those that rest for long against a limit."""
    valid, earlier_equals = signals.summary.valid, place_in_run(signals.ordered)
    pairs = valid * (valid - 1) / 2
    repeated = (earlier_equals.sum(axis=1) > _TIED_PAIRS * pairs) & (signals.summary.std > 0)

    x, earlier_equals = signals.series[repeated], earlier_equals[repeated]
    common = earlier_equals.max(axis=1, keepdims=True) // _RARER
    common_values = (earlier_equals == common).sum(axis=1)
    unchanged = np.where(x[:, 1:] == x[:, :-1], x[:, 1:], np.nan)
    resting = place_in_run(np.sort(unchanged, axis=1)).max(axis=1, initial=0)
    stuck = repeated.copy()
    stuck[repeated] = (resting > _RESTING * valid[repeated]) & (common_values <= _MOST_LIMITS)
    return _in_any_variable(repeated, signals), _in_any_variable(stuck, signals)
