"""The largest Lyapunov exponent: which series learn maps, and what those and the curve say."""

from functools import partial

import numpy as np

from xr_embed.kernels import Bools, Ints
from xr_embed.kernels.base.batches import Results
from xr_embed.kernels.base.counts import Given, as_counts
from xr_embed.kernels.base.pieces import in_pieces
from xr_embed.kernels.base.signals import Signals
from xr_embed.kernels.base.status import Status, first_reason
from xr_embed.kernels.invariants import agreement
from xr_embed.kernels.invariants.divergence import divergence
from xr_embed.kernels.invariants.ensemble import learn
from xr_embed.kernels.invariants.scaling import exponential_range
from xr_embed.kernels.invariants.unfolded import where_unfolded
from xr_embed.kernels.reconstruction.estimate import Estimate, estimate
from xr_embed.kernels.reconstruction.settling import Policy, Settled, settle
from xr_embed.kernels.reconstruction.verdicts import AMPLE_DELAYS, DEFAULT, DelayRule, Flag
from xr_embed.kernels.search.states import States

_STILL_CLOSE = -1.5  # the log of a distance in standard deviations
_LEAST_PARTING, _EARLY_DELAYS = 1.0, 4  # e-folds, from the lags of one to so many delays
_STEPS_PER_ENSEMBLE = 5e9


def lyapunov(signals: Signals, given: Given, lags: Ints, seed: int) -> Results:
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


def _measure(states: States, lags: Ints, seed: int) -> Results:
    signals = states.signals()
    curve, floor = divergence(signals, states, lags, seed)
    # Until no coordinate is left of those that picked the neighbour, distances only rebound.
    slope, start, end = exponential_range(curve, lags, (states.d + 1) * states.tau - 1, floor)
    rise, highest = slope * (end - start), np.fmax.reduce(curve, axis=1)
    # The exponent belongs to the system, so the maps take no notice of a given embedding.
    found = estimate(signals, Given())
    is_periodic = (found.flags & Flag.PERIODIC.value) > 0
    # Between rare bursts all states are close, whether neighbours have parted or not.
    has_bursts = ((found.flags & Flag.OUTLIERS.value) > 0) & ~is_periodic & (highest > floor)
    # Many short runs unfold an attractor, yet may all end before neighbours have had time to part.
    cut_short = signals.pooled & (signals.length < AMPLE_DELAYS * states.tau)
    reasons = {
        Status.OK: slope > 0,
        Status.TOO_SHORT: np.isnan(highest) | cut_short,
        Status.NO_DIVERGENCE: (highest < _STILL_CLOSE) & ~has_bursts,
    }
    status = first_reason(reasons, Status.NO_LINEAR_RANGE)

    exponent, lower, upper = np.full((3, signals.rows), np.nan)
    is_map = found.tau_rule == DelayRule.MAP
    is_aperiodic = _is_lawful(found) & ~is_periodic
    have_parted = _have_parted(signals, found, np.flatnonzero(is_aperiodic), lags, seed)
    learns = np.where(is_map, have_parted & ~agreement.is_conclusive(rise), is_aperiodic)
    rows = np.flatnonzero(learns | (slope > 0))

    def work(first: int, stop: int) -> None:
        for row in rows[first:stop]:
            samples, members = int(signals.valid[row]), None
            if learns[row]:
                tau, d = int(found.tau[row]), int(found.scored_d[row])
                error = float(found.forecast_error[row])
                members = learn(signals.values[row].T, tau, d, error, seed, is_map=is_map[row])
            if members and is_map[row]:
                verdict = agreement.of_map(members, slope[row], samples)
            elif members:
                parted = have_parted[row]
                verdict = agreement.of_flow(members, slope[row], samples, have_parted=parted)
            elif slope[row] > 0:
                verdict = agreement.by_curve(slope[row], rise[row], samples, is_map=is_map[row])
            else:
                continue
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


def _have_parted(signals: Signals, found: Estimate, rows: Ints, lags: Ints, seed: int) -> Bools:
    """Mark those of the `rows` whose neighbours part, in the embedding that was `found`.

    This needs no model. Maps of a thinly sampled torus can be chaotic, and even agree.
    """
    marks, part = np.zeros(signals.rows, np.bool_), signals.take(rows)
    tau, d, theiler = (as_counts(each[rows]) for each in (found.tau, found.scored_d, found.theiler))
    curves, _ = divergence(part, States.delays(part, tau, d, theiler), lags, seed)
    for row, curve, delay in zip(rows, curves, tau, strict=True):
        is_known = ~np.isnan(curve)
        early = curve[is_known & (lags >= delay) & (lags <= _EARLY_DELAYS * delay)]
        late = curve[is_known & (2 * lags > lags.max(initial=0, where=is_known))]
        marks[row] = len(early) > 0 and np.median(late) - np.median(early) >= _LEAST_PARTING
    return marks
