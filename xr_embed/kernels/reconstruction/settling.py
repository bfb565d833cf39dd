"""The one place where a delay, dimension or Theiler window that the user left open is settled."""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.counts import Given, as_counts, as_reported
from xr_embed.kernels.base.signals import Signals
from xr_embed.kernels.base.status import Status, first_reason
from xr_embed.kernels.reconstruction.correlation import acf, first_below
from xr_embed.kernels.reconstruction.delay import DECORRELATED, automatic, theiler_window
from xr_embed.kernels.reconstruction.estimate import estimate
from xr_embed.kernels.reconstruction.self_forecast import sufficient_dimension
from xr_embed.kernels.search.states import Direction, States

_DELAYS_PER_SPAN = 20  # the fewest with which a test has enough vectors
_EVENTS_PER_SPAN = 25  # windows in a record: even a walk then has ten separate events
_MOST_LOOKED_AT = 32  # variables; so many tell the pace of a whole field


class Policy(Enum):
    CURVE = auto()  # the delay of `automatic`, or none; d = 1, from where a curve starts
    UNFOLDED = auto()  # all from `estimate` if d is open, so that noise gets no result
    ANY_SERIES = auto()  # noise and walks too: a delay that fits the record, and a d that forecasts
    CROSS_MAP = auto()  # likewise, but no window for a series without memory
    EVENTS = auto()  # as ANY_SERIES, but a window as long as the whole state's memory
    APART = auto()  # likewise, and no shorter than a vector, so that no two events overlap


_OF_EVENTS = (Policy.EVENTS, Policy.APART)


class Settled(NamedTuple):
    states: States  # active where the status is OK
    status: Ints
    used: dict[str, Floats]  # tau, d and theiler as results report them


def settle(
    signals: Signals, given: Given, policy: Policy, *, spare: int = 0, direction: Direction = "back"
) -> Settled:
    """`spare` and `direction` are those of the states."""
    status = None
    if policy is Policy.UNFOLDED and given.d is None:
        found = estimate(signals, given)
        given, status = Given(found.tau, found.d, found.theiler), found.status

    looked_at = _some_variables(signals) if policy in _OF_EVENTS else signals
    tau = _open_delay(looked_at, policy) if given.tau is None else as_counts(given.tau)
    tau *= signals.varying
    if given.theiler is None:
        theiler = _open_window(looked_at, tau, policy)
    else:
        tau, theiler = tau * ~np.isnan(given.theiler), as_counts(given.theiler)
    if given.d is not None:
        d = as_counts(given.d)
    elif policy is Policy.CURVE:
        d = np.ones_like(tau)
    else:
        d = sufficient_dimension(signals, tau, theiler)
    if policy is not Policy.UNFOLDED:
        d *= tau > 0
    if policy is Policy.APART and given.theiler is None:
        tau, theiler = _without_overlap(signals, tau, d, theiler, tau_is_open=given.tau is None)

    if status is None:
        status = first_reason(
            {
                Status.NO_DATA: signals.valid == 0,
                Status.CONSTANT: ~signals.varying,
                Status.NO_DELAY: tau == 0,
                Status.NOT_UNFOLDED: d == 0,
            }
        )
    active = status == Status.OK
    states = States.delays(
        signals, tau, d, theiler, active=active, spare=spare, direction=direction
    )
    window = np.where(tau > 0, theiler, np.nan)
    return Settled(
        states, status, {"tau": as_reported(tau), "d": as_reported(d), "theiler": window}
    )


def _some_variables(signals: Signals) -> Signals:
    if signals.variables <= _MOST_LOOKED_AT:
        return signals
    chosen = np.linspace(0, signals.variables - 1, _MOST_LOOKED_AT).astype(np.int64)
    return Signals(signals.values.take(chosen, axis=1), signals.run)


def _open_delay(signals: Signals, policy: Policy) -> Ints:
    tau = automatic(signals)
    if policy in (Policy.CURVE, Policy.UNFOLDED):
        return tau
    longest = np.maximum(signals.length // _DELAYS_PER_SPAN, 1)
    return np.where(tau > 0, np.minimum(tau, longest), longest)


def _longest_event(signals: Signals) -> Ints:
    return np.maximum(signals.length // _EVENTS_PER_SPAN, 1)


def _without_overlap(
    signals: Signals, tau: Ints, d: Ints, theiler: Ints, *, tau_is_open: bool
) -> tuple[Ints, Ints]:
    """Shorten an open delay until a vector fits in an event, and widen the window to a vector."""
    steps = np.maximum(d - 1, 0)
    if tau_is_open:
        tau = np.minimum(tau, np.maximum(_longest_event(signals) // np.maximum(steps, 1), 1))
    return tau, np.maximum(theiler, steps * tau)


def _open_window(signals: Signals, tau: Ints, policy: Policy) -> Ints:
    if policy in _OF_EVENTS:
        # The state's own memory counts: a field's slowest cell follows the seasons.
        longest = _longest_event(signals)
        memory = first_below(signals, DECORRELATED, longest)
        return np.where(memory > 0, np.clip(2 * tau, memory, longest), longest)
    window = theiler_window(signals, tau)
    if policy is Policy.CROSS_MAP:  # without memory, vectors close in time are no closer in space
        window[acf(signals, 1)[:, 1] < DECORRELATED] = 0
    return window
