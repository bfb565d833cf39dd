"""The largest Lyapunov exponent: which series learn maps, and what those and the curve say."""

from functools import partial

import numpy as np

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.batches import Results
from xr_embed.kernels.base.counts import Given, as_counts
from xr_embed.kernels.base.pieces import in_pieces
from xr_embed.kernels.base.signals import Signals
from xr_embed.kernels.base.status import Status, first_reason
from xr_embed.kernels.invariants import agreement
from xr_embed.kernels.invariants.divergence import divergence
from xr_embed.kernels.invariants.ensemble import Ensemble, learn
from xr_embed.kernels.invariants.parting import Parting
from xr_embed.kernels.invariants.scaling import exponential_range
from xr_embed.kernels.invariants.spectrum import spectrum
from xr_embed.kernels.invariants.unfolded import where_unfolded
from xr_embed.kernels.reconstruction.estimate import Estimate, estimate
from xr_embed.kernels.reconstruction.settling import Policy, Settled, settle
from xr_embed.kernels.reconstruction.verdicts import AMPLE_DELAYS, DEFAULT, DelayRule, Flag
from xr_embed.kernels.search.states import States

_STILL_CLOSE = -1.5  # the log of a distance in standard deviations
_STEPS_PER_ENSEMBLE = 5e9


def lyapunov(signals: Signals, given: Given, lags: Ints, seed: int, ranks: int) -> Results:
    """`ranks` is the length of the spectrum, or 0 for none."""
    measure = partial(_measure, lags=lags, seed=seed, ranks=ranks)
    return where_unfolded(signals, _settle(signals, given), measure)


def _settle(signals: Signals, given: Given) -> Settled:
    """An open `d` need not unfold the attractor, since the maps have many more delays."""
    if given.d is not None:
        return settle(signals, given, Policy.UNFOLDED)
    found = estimate(signals, given)
    is_lawful = _is_lawful(found)
    d = np.where(is_lawful, np.fmax(found.d, found.scored_d), np.nan)
    settled = settle(signals, Given(found.tau, d, found.theiler), Policy.UNFOLDED)
    return settled._replace(status=np.where(is_lawful, settled.status, found.status))


def _is_lawful(found: Estimate) -> Bools:
    """Whether neighbours foretell a series well, and better than a linear law. Noise fails."""
    foretells = (found.error_ratio < DEFAULT.max_ratio) & (found.forecast_error < DEFAULT.max_error)
    has_feedback = (found.flags & Flag.LONG_FEEDBACK.value) > 0
    is_declined = np.isin(found.status, [Status.NOT_UNFOLDED, Status.TOO_MANY_DIMENSIONS])
    return np.asarray((found.status == Status.OK) | is_declined & foretells | has_feedback)


def _measure(states: States, lags: Ints, seed: int, ranks: int) -> Results:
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
    spectra, dimension = np.full((signals.rows, ranks), np.nan), np.full(signals.rows, np.nan)
    is_map = found.tau_rule == DelayRule.MAP
    is_aperiodic = _is_lawful(found) & ~is_periodic
    curves = zip(_own_curves(signals, found, is_aperiodic, lags, seed), found.tau, strict=True)
    partings = [Parting(each, lags, tau) for each, tau in curves]
    # In too few dimensions, neighbours are never close.
    has_feedback = (found.flags & Flag.LONG_FEEDBACK.value) > 0
    have_parted = np.array([each.is_evident() for each in partings], np.bool_) | has_feedback
    learns = np.where(is_map, have_parted & ~agreement.is_conclusive(rise), is_aperiodic)
    rows = np.flatnonzero(learns | (slope > 0))

    def work(first: int, stop: int) -> None:
        for row in rows[first:stop]:
            samples, ensemble = (
                int(signals.valid[row]),
                partial(_ensemble, signals, found, row, seed),
            )
            maps = ensemble() if learns[row] else None
            members = maps.members() if maps else None
            if members and is_map[row]:
                verdict = agreement.of_map(members, slope[row], samples)
            elif members:
                parted = have_parted[row]
                verdict = agreement.of_flow(members, slope[row], samples, have_parted=parted)
            elif slope[row] > 0:
                verdict = agreement.by_curve(slope[row], rise[row], samples, is_map=is_map[row])
            else:
                continue
            is_too_fast = partings[row].is_too_slow(verdict.exponent, found.scored_d[row])
            if maps and verdict.status == Status.OK and (is_too_fast or maps.is_underfitted()):
                verdict = agreement.declined(Status.MODELS_DISAGREE)
            exponent[row], lower[row], upper[row], status[row] = verdict
            if ranks and verdict.status == Status.OK:
                maps = maps or (ensemble() if is_aperiodic[row] else None)
                spectra[row], dimension[row] = spectrum(maps, verdict, ranks)

    in_pieces(work, len(rows), _STEPS_PER_ENSEMBLE)
    return {
        "exponent": exponent,
        "lower": lower,
        "upper": upper,
        "slope": slope,
        "fit_start": start,
        "fit_end": end,
        "divergence": curve,
        "spectrum": spectra,
        "kaplan_yorke": dimension,
        "status": status,
    }


def _ensemble(signals: Signals, found: Estimate, row: int, seed: int) -> Ensemble | None:
    tau, d, error = int(found.tau[row]), int(found.scored_d[row]), found.forecast_error[row]
    is_map = found.tau_rule[row] == DelayRule.MAP
    return learn(signals.values[row].T, tau, d, float(np.fmin(error, 1)), seed, is_map=is_map)


def _own_curves(signals: Signals, found: Estimate, wanted: Bools, lags: Ints, seed: int) -> Floats:
    """The divergence in the embedding that was `found`, for the rows that are `wanted`."""
    curves, rows = np.full((signals.rows, len(lags)), np.nan), np.flatnonzero(wanted)
    tau, d, theiler = (as_counts(each[rows]) for each in (found.tau, found.scored_d, found.theiler))
    part = signals.take(rows)
    curves[rows], _ = divergence(part, States.delays(part, tau, d, theiler), lags, seed)
    return curves
