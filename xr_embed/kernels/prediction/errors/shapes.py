"""The shape of a forecast's distribution: that of the latest errors, each over its expected size.

They are counted in bins that widen towards the tails, beside a few from Student's t, which supply
the shape that too few errors cannot show. Where a limit is near, the room that it leaves is the
unit on that side, so that dry days all fall on one ratio.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.jit import ZERO, helper, kernel
from xr_embed.kernels.base.lanes import WIDTH, larger, load, smaller, splat, where
from xr_embed.kernels.prediction.errors.known import NO_LIMIT, known_by
from xr_embed.kernels.prediction.fitting.normal import total_of

_WINDOW, _WINDOW_PER_LEAD, _LONGEST_WINDOW = 500, 20, 5_000  # errors; at a long lead they overlap
_PER_OCTAVE, _SIDE = 8, 64  # bins, and those on each side of the forecast
_UNIT = 1.7  # in expected sizes
_RENEWAL, _FEWEST_NEW = 1 / 24, 8  # of the errors: the shape stands until so many are new
_REACH = 1.2  # of the range of the past and the forecast: no quantile is further from that
_LEAST_SIDE = 0.05  # of the probability, so that the usual interval holds the forecast
_SCORED = (np.arange(3 * WIDTH) + 0.5) / (3 * WIDTH)  # the levels that the CRPS is summed over
_PRIOR_FREEDOM, _PRIOR_SCALE = 8, 0.85
# Student's t has a share of 1 / (1 + n (n + fading) / (prior fading)) after n independent errors.
_PRIOR_ERRORS, _PRIOR_FADING = 160.0, 12.0


class Sized(NamedTuple):
    """By series, lead and origin, but for the limits and extremes, which have no leads."""

    forecasts: Floats
    outcomes: Floats
    sizes: Floats
    spans: Floats
    floors: Floats
    ceilings: Floats
    lows: Floats  # the extremes so far
    highs: Floats
    origins: Ints
    leads: Ints


class Answers(NamedTuple):
    """By series, init and lead, and then by level or edge. One without entries is not wanted."""

    quantiles: Floats
    below: Floats  # the probability up to each edge
    crps: Floats
    ratios: Floats  # of all errors to their units, by series, lead and origin


def answers(sized: Sized, inits: int, levels: Floats, edges: Floats, *, scores: bool) -> Answers:
    """`edges` are by series, init, lead and edge."""
    shape = len(sized.origins), inits, len(sized.leads)
    found = Answers(
        np.full((*shape, len(levels)), np.nan),
        np.full(edges.shape, np.nan),
        np.full(shape if scores else (0, 0, 0), np.nan),
        np.full(sized.sizes.shape, np.nan),
    )
    _answer(sized, levels, edges, *_bins(), found)
    return found


@cache
def _bins() -> tuple[Floats, Floats]:
    """The ratios at their ends, and the share of each before any error is known."""
    ends = 2 ** (np.arange(_SIDE + 1) / _PER_OCTAVE) - 1
    side = np.diff(-stdtr(_PRIOR_FREEDOM, -_UNIT * ends / _PRIOR_SCALE))
    return np.append(-ends[:0:-1], ends), np.append(side[::-1], side) / (2 * side.sum())


@helper
def _bin(ratio: float) -> int:
    """One at an end goes to the bin further out."""
    place = int(min(_PER_OCTAVE * math.log2(1 + abs(ratio)), _SIDE - 1))
    return _SIDE - 1 - place if ratio < 0 else _SIDE + place


@helper
def _ratio(value: float, forecast: float, size: float, floor: float, ceiling: float) -> float:
    """A limit that the value has passed was none."""
    room = ceiling - forecast if value > forecast else forecast - floor
    room = room if floor <= value <= ceiling else np.inf
    return (value - forecast) / min(_UNIT * size, room) if value != forecast else 0.0


@helper
def _read_off(totals: Floats, ends: Floats, levels: Floats, ratios: Floats) -> None:
    at = 0
    for i, level in enumerate(levels):
        wanted = level * totals[-1]
        at = at if totals[at] < wanted else 0
        while totals[at + 1] < wanted:
            at += 1
        share = (wanted - totals[at]) / (totals[at + 1] - totals[at])
        ratio = ends[at] + share * (ends[at + 1] - ends[at])
        if level <= _LEAST_SIDE + 1e-9:
            ratio = min(ratio, 0.0)
        ratios[i] = max(ratio, 0.0) if level >= 1 - _LEAST_SIDE - 1e-9 else ratio


@helper
def _share_below(
    totals: Floats,
    ends: Floats,
    edge: float,
    forecast: float,
    size: float,
    floor: float,
    ceiling: float,
) -> float:
    if np.isnan(edge):
        return np.nan
    if edge < floor or edge >= ceiling or size == 0:
        return 1.0 if edge >= forecast else 0.0
    ratio = _ratio(edge, forecast, size, floor, ceiling)
    at = _bin(ratio)
    within = min(max((ratio - ends[at]) / (ends[at + 1] - ends[at]), 0.0), 1.0)
    share = (totals[at] + within * (totals[at + 1] - totals[at])) / totals[-1]
    return float(min(share, 1 - _LEAST_SIDE) if ratio < 0 else max(share, _LEAST_SIDE))


@helper
def _value(forecast: float, ratio: float, size: float, limit: float) -> float:
    """`limit` is that on the ratio's side."""
    room = abs(limit - forecast)
    distance = abs(ratio) * min(_UNIT * size, room)
    return limit if distance >= room else forecast + math.copysign(distance, ratio)


@helper
def _crps(
    ratios: Floats, error: float, size: float, down: float, up: float, spare: Floats
) -> float:
    """Twice the mean quantile loss. `down` and `up` are the room on each side.

    `spare` has a free row of lanes, and then the levels.
    """
    total, zero = splat(0.0), splat(0.0)
    for at in range(0, len(_SCORED), WIDTH):
        ratio, level = load(ratios, at), load(spare, WIDTH + at)
        unit = where(ratio < zero, splat(min(_UNIT * size, down)), splat(min(_UNIT * size, up)))
        excess = splat(error) - smaller(larger(ratio * unit, splat(-down)), splat(up))
        total = total + excess * level - smaller(excess, zero)
    return 2 * total_of(total, spare) / len(_SCORED)


@helper
def _add_up(counts: Floats, errors: int, span: float, prior: Floats, totals: Floats) -> None:
    lent = span * _PRIOR_ERRORS / (1 + errors / span / _PRIOR_FADING)
    for i in range(len(counts)):
        totals[i + 1] = totals[i] + (counts[i] + lent * prior[i])


@kernel
def _answer(
    sized: Sized, levels: Floats, edges: Floats, ends: Floats, prior: Floats, found: Answers
) -> None:
    totals, counts = np.zeros(len(ends)), np.empty(len(prior))
    asked, scored, spare = np.empty(len(levels)), np.empty(len(_SCORED)), np.empty(4 * WIDTH)
    for i in range(len(_SCORED)):
        spare[WIDTH + i] = _SCORED[i]
    count = sized.origins.shape[1]
    bins, first_init = np.empty(count, np.uint64), count - found.quantiles.shape[1]
    for row, column in np.ndindex(len(sized.origins), len(sized.leads)):
        forecasts, outcomes = sized.forecasts[row, column], sized.outcomes[row, column]
        sizes, floors, ceilings = sized.sizes[row, column], sized.floors[row], sized.ceilings[row]
        origins, lead = sized.origins[row], int(sized.leads[column])
        window = min(max(_WINDOW, _WINDOW_PER_LEAD * lead), _LONGEST_WINDOW)
        known, seen, renewed = ZERO, 0, -_WINDOW
        counts[:] = 0.0
        for at in range(first_init, count):
            first, known = known, known_by(origins, at, lead, NO_LIMIT, known)
            for due in range(first, known):
                forecast, floor, ceiling = forecasts[due], floors[due], ceilings[due]
                ratio = _ratio(outcomes[due], forecast, sizes[due], floor, ceiling)
                found.ratios[row, column, due] = ratio
                # A forecast at a limit, or of no size, tells nothing of the others.
                if abs(ratio) < np.inf and sizes[due] > 0 and floor < forecast < ceiling:
                    bins[seen] = _bin(ratio)
                    counts[bins[seen]] += 1
                    if seen >= window:
                        counts[bins[seen - window]] -= 1
                    seen += 1

            forecast, size, floor, ceiling = forecasts[at], sizes[at], floors[at], ceilings[at]
            if np.isnan(forecast):
                continue
            reach = _REACH * (
                max(sized.highs[row, at], forecast) - min(sized.lows[row, at], forecast)
            )
            floor, ceiling = max(floor, forecast - reach), min(ceiling, forecast + reach)
            if seen - renewed > max(_RENEWAL * min(seen, window), _FEWEST_NEW):
                renewed = seen
                _add_up(counts, min(seen, window), sized.spans[row, column, at], prior, totals)
                _read_off(totals, ends, levels, asked)
                _read_off(totals, ends, spare[WIDTH : len(spare) * min(len(found.crps), 1)], scored)
            init = at - first_init
            for i, ratio in enumerate(asked):
                limit = floor if ratio < 0 else ceiling
                found.quantiles[row, init, column, i] = _value(forecast, ratio, size, limit)
            for i, edge in enumerate(edges[row, init, column]):
                share = _share_below(totals, ends, edge, forecast, size, floor, ceiling)
                found.below[row, init, column, i] = share
            if len(found.crps):
                error, down, up = outcomes[at] - forecast, forecast - floor, ceiling - forecast
                found.crps[row, init, column] = _crps(scored, error, size, down, up, spare)
