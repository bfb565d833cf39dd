"""Recurrence quantification (Marwan, Romano, Thiel and Kurths 2007), and the matrix as an image."""

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.counts import Given
from xr_embed.kernels.base.lattice import Lattice, find_lattice
from xr_embed.kernels.base.signals import Signals
from xr_embed.kernels.base.status import Status, first_reason
from xr_embed.kernels.measures.recurrence_lines import Lines, count_by_pixel, count_lines
from xr_embed.kernels.measures.recurrence_radius import radius_for_rate
from xr_embed.kernels.reconstruction.settling import Policy, settle
from xr_embed.kernels.search.states import States
from xr_embed.kernels.search.within import in_time_order

_SQUARES_FIT = 1e-153, 1e153  # in float64
_LAST_BITS = 1e-12  # the relative error of a radius that has been through a few sums


def recurrence(
    signals: Signals,
    given: Given,
    *,
    rate: float,
    chebyshev: bool,
    radius: Floats | None = None,
    side: int | None = None,
) -> dict[str, Floats | Ints]:
    """Without a `radius`, find that of `rate`. With a `side`, add the matrix in such squares."""
    flat = signals.values.reshape(signals.rows, -1)
    lattice = find_lattice(np.sort(flat, axis=1))
    if lattice.slack.any():
        signals = signals.replaced(lattice.levels(flat))
    policy = Policy.EVENTS if signals.variables > 1 else Policy.ANY_SERIES
    states, status, used = settle(signals, given, policy)
    vectors = states.complete().sum(axis=1)
    reasons = {Status.TOO_SHORT: _extent(states) <= states.theiler}
    if radius is None:
        reasons[Status.TOO_SHORT] |= rate * vectors <= 1  # the identity alone has that rate
        limit = radius_for_rate(states, rate, chebyshev, whole=lattice.slack > 0)
        radius = lattice.step * (limit if chebyshev else np.sqrt(limit))
    else:
        reasons[Status.NO_PARAMETERS] = np.isnan(radius)
        limit = _in_levels(radius, lattice, flat, chebyshev)
    status = np.where(status == Status.OK, first_reason(reasons), status)

    columns = in_time_order(states)
    lines = count_lines(columns, limit, states.theiler, chebyshev)
    measures = {"rate": lines.points / vectors**2, "radius": radius, **_line_measures(lines)}
    results = {name: np.where(status == Status.OK, each, np.nan) for name, each in measures.items()}
    if side is not None:
        present = np.add.reduceat(states.complete(), np.arange(0, signals.size, side), axis=1)
        present *= (status == Status.OK)[:, None]
        points = count_by_pixel(columns, limit, chebyshev, side)
        pairs = present[:, :, None] * present[:, None]
        results["matrix"] = np.where(pairs > 0, points / pairs, np.nan)
    status[(status == Status.OK) & (lines.points_apart == 0)] = Status.NO_RECURRENCE
    return {**results, **used, "status": status}


def _extent(states: States) -> Ints:
    """Samples from the first complete vector to the last."""
    complete = states.complete()
    outside = complete.argmax(axis=1) + complete[:, ::-1].argmax(axis=1)
    return np.asarray((complete.shape[1] - 1 - outside) * complete.any(axis=1))


def _in_levels(radius: Floats, lattice: Lattice, values: Floats, chebyshev: bool) -> Floats:
    """The limit to compare with. One that is a distance but for rounding error becomes exact."""
    steps, power = np.clip(radius / lattice.step, *_SQUARES_FIT), 1 if chebyshev else 2
    if not lattice.slack.any():
        return steps**power
    levels = (values - lattice.origin[:, None]) / lattice.step[:, None]
    error = np.fmax.reduce(np.abs(levels - np.rint(levels)), axis=1)
    whole = np.rint(steps**power)
    is_whole = np.abs(whole ** (1 / power) - steps) <= 2 * error + _LAST_BITS * steps
    return np.where(is_whole & (whole > 0) & (lattice.slack > 0), whole, steps**power)


def _line_measures(lines: Lines) -> dict[str, Floats | Ints]:
    rows, lengths = np.nonzero(lines.diagonals)  # few lengths occur
    counts, size = lines.diagonals[rows, lengths], len(lines.points)
    total, points = np.bincount(rows, counts, size), np.bincount(rows, counts * lengths, size)
    entropy = np.bincount(rows, counts * np.log(total[rows] / counts), size) / total
    longest = np.zeros(size)
    np.maximum.at(longest, rows, lengths)
    return {
        "determinism": points / lines.points_apart,
        "mean_line": points / total,
        "longest_line": longest,
        "line_entropy": entropy,
        "laminarity": lines.points_in_verticals / lines.points,
        "trapping_time": lines.points_in_verticals / lines.verticals,
    }
