"""The shape of a forecast's distribution: that of the latest errors, each over its expected size.

They are counted in bins that widen towards the tails, beside a few from Student's t, which supply
the shape that too few errors cannot show. Where a limit is near, the room that it leaves is the
unit on that side, so that dry days all fall on one ratio. Such forecasts have shapes of their own,
since a night or a dry season is not like the rest.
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
_PER_OCTAVE, _SIDE = 12, 96  # bins, and those on each side of the forecast
_UNIT = 1.7  # in expected sizes
_RENEWAL, _FEWEST_NEW = 1 / 24, 8  # of the errors: the shape stands until so many are new
_REACH = 1.2  # of the range of the past and the forecast: no quantile is further from that
_KINDS, _VERY_NEAR, _PRIOR_IF_NEAR = 5, 0.01, 0.1  # of shapes; of the extent; of the prior
_ON_LIMIT = 4.0  # times the rest of the prior
_LEAST_SIDE = 0.05  # of the probability, so that the usual interval holds the forecast
_SCORED = (np.arange(3 * WIDTH) + 0.5) / (3 * WIDTH)  # the levels that the CRPS is summed over
_PRIOR_FREEDOM, _PRIOR_SCALE = 8, 0.85
# Student's t has a share of 1 / (1 + n (n + fading) / (prior fading)) after n independent errors.
_PRIOR_ERRORS, _PRIOR_FADING = 150.0, 11.0
_SHARES = 1024  # of an error, which is split between bins: whole numbers add up without rounding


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
def _place(ratio: float) -> float:
    """On a scale where bin i runs from i to i + 1. One on a limit is inside the bin beyond it."""
    bins = _PER_OCTAVE * math.log2(1 + abs(ratio)) + 0.5 * (abs(ratio) == 1)
    return _SIDE + math.copysign(bins if bins < _SIDE - 0.5 else _SIDE - 0.5, ratio)


@helper
def _bin(ratio: float) -> int:
    return int(_place(ratio))


@helper
def _ratio(value: float, forecast: float, size: float, floor: float, ceiling: float) -> float:
    """A limit that the value has passed was none."""
    if value == forecast and not floor < value < ceiling:
        return -1.0 if value == floor else 1.0
    room = ceiling - forecast if value > forecast else forecast - floor
    room = room if floor <= value <= ceiling else np.inf
    return (value - forecast) / min(_UNIT * size, room) if value != forecast else 0.0


@helper
def _kind(forecast: float, size: float, floor: float, ceiling: float, extent: float) -> int:
    """0 if no limit is near; else which one, and whether very near beside the past's `extent`."""
    room = min(forecast - floor, ceiling - forecast)
    if not room < _UNIT * size:
        return 0
    return 1 + int(room < _VERY_NEAR * extent) + 2 * int(ceiling - forecast < forecast - floor)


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
def _add_up(
    counts: Floats, errors: float, span: float, kind: int, prior: Floats, totals: Floats
) -> None:
    lent = _PRIOR_ERRORS / (1 + errors / span / _PRIOR_FADING)
    lent *= _SHARES * span * (_PRIOR_IF_NEAR if kind else 1.0)
    # A forecast that is next to its limit has most of its probability on it.
    on_limit = _bin(-1.0 if kind < 3 else 1.0) if kind and kind % 2 == 0 else -1
    for i in range(len(counts)):
        totals[i + 1] = totals[i] + (counts[i] + lent * (prior[i] + _ON_LIMIT * (i == on_limit)))


@helper
def _count(kind: int, place: float, sign: float, counts: Floats, held: Floats) -> None:
    """Add or drop an error. Near the end of a bin it is shared, so that rounding moves little."""
    end = min(max(int(place + 0.5), 1), 2 * _SIDE - 1)
    above = int(_SHARES * min(max(0.5 + 4 * (place - end), 0.0), 1.0))
    if kind and abs(end - _SIDE) == _PER_OCTAVE:  # but not across a limit
        above = _SHARES * (place > end)
    counts[kind, np.uint64(end)] += sign * above
    counts[kind, np.uint64(end - 1)] += sign * (_SHARES - above)
    held[kind] += sign


@kernel
def _answer(
    sized: Sized, levels: Floats, edges: Floats, ends: Floats, prior: Floats, found: Answers
) -> None:
    totals, counts = np.zeros((_KINDS, len(ends))), np.empty((_KINDS, len(prior)))
    asked, scored = np.empty((_KINDS, len(levels))), np.empty((_KINDS, len(_SCORED)))
    held, news, spare = np.empty(_KINDS), np.empty(_KINDS), np.empty(4 * WIDTH)
    for i in range(len(_SCORED)):
        spare[WIDTH + i] = _SCORED[i]
    scored_levels = spare[WIDTH : len(spare) * min(len(found.crps), 1)]
    count = sized.origins.shape[1]
    kinds, places = np.empty(count, np.uint64), np.empty(count)
    first_init = count - found.quantiles.shape[1]
    for row, column in np.ndindex(len(sized.origins), len(sized.leads)):
        forecasts, outcomes = sized.forecasts[row, column], sized.outcomes[row, column]
        sizes, floors, ceilings = sized.sizes[row, column], sized.floors[row], sized.ceilings[row]
        origins, lead = sized.origins[row], int(sized.leads[column])
        window = min(max(_WINDOW, _WINDOW_PER_LEAD * lead), _LONGEST_WINDOW)
        known, seen = ZERO, 0
        counts[:], held[:], news[:] = 0.0, 0.0, np.inf
        for at in range(first_init, count):
            first, known = known, known_by(origins, at, lead, NO_LIMIT, known)
            for due in range(first, known):
                forecast, size, floor, ceiling = (
                    forecasts[due],
                    sizes[due],
                    floors[due],
                    ceilings[due],
                )
                ratio = _ratio(outcomes[due], forecast, size, floor, ceiling)
                found.ratios[row, column, due] = ratio
                if abs(ratio) < np.inf and size > 0:
                    extent = sized.highs[row, due] - sized.lows[row, due]
                    kinds[seen] = _kind(forecast, size, floor, ceiling, extent)
                    places[seen] = _place(ratio)
                    _count(kinds[seen], places[seen], 1.0, counts, held)
                    if seen >= window:
                        _count(kinds[seen - window], places[seen - window], -1.0, counts, held)
                    news[kinds[seen]] += 1
                    seen += 1

            forecast, size, floor, ceiling = forecasts[at], sizes[at], floors[at], ceilings[at]
            if np.isnan(forecast):
                continue
            extent, init = sized.highs[row, at] - sized.lows[row, at], at - first_init
            kind = _kind(forecast, size, floor, ceiling, extent)
            if news[kind] > max(_RENEWAL * held[kind], _FEWEST_NEW):
                news[kind], span = 0.0, sized.spans[row, column, at]
                _add_up(counts[kind], held[kind], span, kind, prior, totals[kind])
                _read_off(totals[kind], ends, levels, asked[kind])
                _read_off(totals[kind], ends, scored_levels, scored[kind])
            low, high = min(sized.lows[row, at], forecast), max(sized.highs[row, at], forecast)
            floor = max(floor, forecast - _REACH * (high - low))
            ceiling = min(ceiling, forecast + _REACH * (high - low))
            for i in range(len(levels)):
                limit = floor if asked[kind, i] < 0 else ceiling
                found.quantiles[row, init, column, i] = _value(
                    forecast, asked[kind, i], size, limit
                )
            for i in range(edges.shape[3]):
                edge = edges[row, init, column, i]
                share = _share_below(totals[kind], ends, edge, forecast, size, floor, ceiling)
                found.below[row, init, column, i] = share
            if len(found.crps):
                error, down, up = outcomes[at] - forecast, forecast - floor, ceiling - forecast
                found.crps[row, init, column] = _crps(scored[kind], error, size, down, up, spare)
