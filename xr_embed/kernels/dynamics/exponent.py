"""The largest Lyapunov exponent: which series learn maps, and what those and the curve say."""

from functools import partial

import numpy as np

from xr_embed.kernels import Bools, Ints
from xr_embed.kernels.base.counts import Given
from xr_embed.kernels.base.pieces import in_pieces
from xr_embed.kernels.base.signals import Signals
from xr_embed.kernels.base.status import Status, first_reason
from xr_embed.kernels.dynamics import agreement
from xr_embed.kernels.dynamics.agreement import Verdict
from xr_embed.kernels.dynamics.divergence import divergence
from xr_embed.kernels.dynamics.ensemble import learn
from xr_embed.kernels.dynamics.invariants import Measures, where_unfolded
from xr_embed.kernels.dynamics.scaling import exponential_range
from xr_embed.kernels.reconstruction.estimate import Estimate, estimate
from xr_embed.kernels.reconstruction.settling import Policy, Settled, settle
from xr_embed.kernels.reconstruction.verdicts import AMPLE_DELAYS, DEFAULT, DelayRule, Flag
from xr_embed.kernels.search.states import States

_STILL_CLOSE = -1.5  # the log of a distance in standard deviations
_STEPS_PER_ENSEMBLE = 5e9


def lyapunov(signals: Signals, given: Given, lags: Ints, seed: int) -> Measures:
    return where_unfolded(signals, _settle(signals, given), partial(_measure, lags=lags, seed=seed))


def _settle(signals: Signals, given: Given) -> Settled:
    """An open `d` need not unfold the attractor, since the maps have many more delays."""
    if given.d is not None:
        return settle(signals, given, Policy.UNFOLDED)
    found = estimate(signals, given)
    is_lawful = _is_lawful(found)
    d = np.where(is_lawful, found.scored_d, np.nan)
    settled = settle(signals, Given(found.tau, d, found.theiler), Policy.UNFOLDED)
    return settled._replace(status=np.where(is_lawful, settled.status, found.status))


def _is_lawful(found: Estimate) -> Bools:
    """Whether neighbours foretell a series well, and better than a linear law. Noise fails."""
    foretells = (found.error_ratio < DEFAULT.max_ratio) & (found.forecast_error < DEFAULT.max_error)
    return np.asarray(
        (found.status == Status.OK) | (found.status == Status.NOT_UNFOLDED) & foretells
    )


def _measure(states: States, lags: Ints, seed: int) -> Measures:
    signals = states.signals()
    curve, floor = divergence(signals, states, lags, seed)
    # Until no coordinate is left of those that picked the neighbour, distances only rebound.
    slope, start, end = exponential_range(curve, lags, (states.d + 1) * states.tau - 1, floor)
    rise, highest = slope * (end - start), np.fmax.reduce(curve, axis=1)
    # Many short runs unfold an attractor, yet may all end before neighbours have had time to part.
    cut_short = signals.pooled & (signals.length < AMPLE_DELAYS * states.tau)
    reasons = {
        Status.OK: slope > 0,
        Status.TOO_SHORT: np.isnan(highest) | cut_short,
        Status.NO_DIVERGENCE: highest < _STILL_CLOSE,
    }
    status = first_reason(reasons, Status.NO_LINEAR_RANGE)

    exponent, lower, upper = np.full((3, signals.rows), np.nan)
    rows = np.flatnonzero((slope > 0) | (highest >= _STILL_CLOSE))
    # The exponent belongs to the system, so the maps take no notice of a given embedding.
    found = estimate(signals.take(rows), Given())

    def work(first: int, stop: int) -> None:
        for at in range(first, stop):
            row, own = rows[at], Estimate._make(field[at] for field in found)
            if verdict := _verdict(signals, row, own, slope[row], rise[row], seed):
                exponent[row], lower[row], upper[row], status[row] = verdict

    in_pieces(work, len(rows), _STEPS_PER_ENSEMBLE)
    return {
        "exponent": exponent,
        "lower": lower,
        "upper": upper,
        "slope": slope,
        "fit_start": start,
        "fit_end": end,
        "divergence": curve,
        "status": status,
    }


def _verdict(
    signals: Signals, row: int, own: Estimate, slope: float, rise: float, seed: int
) -> Verdict | None:
    """`own` is the estimate of that row alone. None leaves the curve's reason for no exponent."""
    is_map, samples = bool(own.tau_rule == DelayRule.MAP), int(signals.valid[row])
    is_cycle = own.flags & Flag.PERIODIC.value and not slope > 0
    if _is_lawful(own) and not is_cycle and not agreement.is_conclusive(rise, is_map=is_map):
        tau, d, error = int(own.tau), int(own.scored_d), float(own.forecast_error)
        if members := learn(signals.values[row].T, tau, d, error, seed, is_map=is_map):
            return (agreement.of_map if is_map else agreement.of_flow)(members, slope, samples)
    return agreement.by_curve(slope, rise, samples, is_map=is_map) if slope > 0 else None
