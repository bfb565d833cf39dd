"""Orbits of a learnt map of one step, from many origins at once.

Each origin has a lane of its own and no BLAS is used, so its orbit is the same to the last bit
whichever other origins are run with it.
"""

from functools import partial

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.jit import helper, kernel
from xr_embed.kernels.base.lanes import (
    WIDTH,
    first_lane,
    larger,
    load,
    scratch,
    smaller,
    splat,
    store,
    where,
)
from xr_embed.kernels.base.pieces import in_pieces
from xr_embed.kernels.learnt_map.formula import (
    StepMap,
    combine,
    locate,
    room_for_terms,
    tabulate,
)

_MARGIN = 0.1  # of the library's range: a short record has not seen the attractor's very edge
_FURTHER = 4.0  # times an origin's own squared distance from the library, that its orbit may go
_TIGHTER, _LOOSER = 0.7, 1.05  # that allowance, after a step against a bound and after any other


def follow(step: StepMap, histories: Floats, leads: Ints, reaches: Ints | None = None) -> Floats:
    """The target by origin and lead; NaN at leads past the origin's entry in any `reaches`.

    `histories` has the latest samples by origin, time and channel, and may go back further than
    the state does. No orbit strays far from the range of the library and its own history.
    """
    histories = np.ascontiguousarray(histories[:, -1 - step.lags[-1] :])
    reaches = np.full(len(histories), leads[-1]) if reaches is None else reaches
    result = np.full((len(histories), len(leads)), np.nan)
    steps = WIDTH * int(min(reaches.max(), leads[-1])) * (step.centres.size + step.weights.size)
    work = partial(_follow, step, histories, leads, reaches, result)
    in_pieces(work, -(-len(histories) // WIDTH), steps)
    return result


@helper
def _find_nearest(nearness: Floats, count: int, nearest: Floats) -> None:
    most, number = splat(0.0), splat(0.0)
    for centre in range(count):
        each = load(nearness, centre * WIDTH)
        number, most = where(most < each, splat(float(centre)), number), larger(each, most)
    store(nearest, 0, number)


@helper
def _begin(step: StepMap, histories: Floats, first: int, ring: Floats, bounds: Floats) -> None:
    """Put origins from `first` on into lanes, with their floors and ceilings by channel."""
    _, span, channels = histories.shape
    for lane in range(WIDTH):
        origin = min(first + lane, len(histories) - 1)
        for channel in range(channels):
            lowest, highest = step.lowest[channel], step.highest[channel]
            margin = _MARGIN * (highest - lowest)
            for slot in range(span):
                value = histories[origin, slot, channel]
                ring[(slot * channels + channel) * WIDTH + lane] = value
                lowest, highest = min(lowest, value), max(highest, value)
            bounds[2 * channel * WIDTH + lane] = lowest - margin
            bounds[(2 * channel + 1) * WIDTH + lane] = highest + margin


@kernel
def _follow(
    step: StepMap,
    histories: Floats,
    leads: Ints,
    reaches: Ints,
    result: Floats,
    start: int,
    stop: int,
) -> None:
    """`ring` holds each lane's latest samples, by slot and channel; `newest` is a slot."""
    _, span, channels = histories.shape
    table = tabulate(step.centres)
    ring, bounds = scratch(span * channels), scratch(2 * channels)
    terms, nearest, copied = room_for_terms(step, table), np.zeros(WIDTH), np.empty(WIDTH)
    for block in range(start, stop):
        first, last = block * WIDTH, min((block + 1) * WIDTH, len(result))
        _begin(step, histories, first, ring, bounds)
        newest, column, stray, leash = span - 1, 0, splat(step.stray), splat(1.0)
        reach = 0
        for origin in range(first, last):
            reach = max(reach, min(reaches[origin], leads[-1]))
        for lead in range(1, reach + 1):
            for delay, lag in enumerate(step.lags):
                slot = newest - lag if lag <= newest else newest - lag + span
                for variable in range(step.variables):
                    value = load(ring, (slot * channels + variable) * WIDTH)
                    coordinate = delay * step.variables + variable
                    store(terms.state, coordinate * WIDTH, value - splat(step.middle[coordinate]))
            distance = locate(step, table, terms)
            if lead == 1:
                stray = larger(stray, splat(_FURTHER) * distance)
            share = smaller(larger(distance / (leash * stray) - splat(1.0), splat(0.0)), splat(1.0))
            if first_lane(splat(0.0) < share) < WIDTH:
                _find_nearest(terms.nearness, len(step.centres), nearest)
            newest, change = (newest + 1) % span, splat(_LOOSER)
            for channel in range(channels):
                value = combine(step, channel, terms, step.intercepts[channel])
                for lane in range(WIDTH):
                    copied[lane] = step.successors[channel, int(nearest[lane])]
                value = value + share * (load(copied, 0) - value)
                held = larger(value, load(bounds, 2 * channel * WIDTH))
                held = smaller(held, load(bounds, (2 * channel + 1) * WIDTH))
                change = where(held == value, change, splat(_TIGHTER))
                store(ring, (newest * channels + channel) * WIDTH, held)
            leash = smaller(leash * change, splat(1.0))
            if lead == leads[column]:
                target = ((newest + 1) * channels - 1) * WIDTH
                for origin in range(first, last):
                    if lead <= reaches[origin]:
                        result[origin, column] = ring[target + origin - first]
                column += 1
