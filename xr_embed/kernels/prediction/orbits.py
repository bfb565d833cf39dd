"""Orbits of a learnt map of one step, from many origins at once.

Each origin has a lane of its own and no BLAS is used, so its orbit is the same to the last bit
whichever other origins are run with it.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.jit import helper, kernel
from xr_embed.kernels.base.lanes import WIDTH, Lanes, larger, load, smaller, splat, store, where
from xr_embed.kernels.base.pieces import in_pieces

_MARGIN = 0.1  # of the library's range: a short record has not seen the attractor's very edge
_FURTHER = 4.0  # times an origin's own squared distance from the library, that its orbit may go
_TIGHTER, _LOOSER = 0.7, 1.05  # that allowance, after a step against a bound and after any other


class StepMap(NamedTuple):
    """The next sample of each channel, from a state s whose position is z = `projection @ s`:

        linear @ s + intercepts + weights @ (1 / (1 + |z - centres|^2))

    The first `variables` channels make the state, delay by delay and the newest first. The last
    channel is the target, and for a scalar state the only one.

    The fit knows nothing of states far from every centre. From a squared distance of `stray` to
    twice that, it gives way to what followed the nearest, which leads back to the attractor.
    """

    lags: Ints
    variables: int
    projection: Floats  # by direction and coordinate
    centres: Floats  # by centre and direction
    weights: Floats  # by channel and centre
    successors: Floats  # likewise
    stray: float
    linear: Floats  # by channel and coordinate
    intercepts: Floats  # these three by channel
    lowest: Floats
    highest: Floats


def follow(step: StepMap, histories: Floats, leads: Ints, reaches: Ints) -> Floats:
    """The target by origin and lead; NaN at leads past the origin's entry in `reaches`.

    `histories` has the latest samples by origin, time and channel, and may go back further than
    the state does. No orbit strays far from the range of the library and its own history.
    """
    histories = histories[:, -1 - step.lags[-1] :]
    margin = _MARGIN * (step.highest - step.lowest)
    floors = np.minimum(step.lowest, histories.min(axis=1)) - margin
    ceilings = np.maximum(step.highest, histories.max(axis=1)) + margin
    blocks = -(-len(histories) // WIDTH)

    def in_lanes(values: Floats) -> Floats:
        filled = np.resize(values, (blocks, WIDTH, values[0].size))
        return np.ascontiguousarray(filled.swapaxes(1, 2))

    result = np.full((len(histories), len(leads)), np.nan)
    inputs = (in_lanes(histories), in_lanes(floors), in_lanes(ceilings), leads, reaches)
    steps = WIDTH * int(min(reaches.max(), leads[-1])) * (step.centres.size + step.weights.size)
    in_pieces(partial(_follow, step, *inputs, result), blocks, steps)
    return result


@helper
def _weighted_sum(weights: Floats, row: int, values: Floats) -> Lanes:
    total = splat(0.0)
    for at in range(weights.shape[1]):
        total = total + splat(weights[row, at]) * load(values, at * WIDTH)
    return total


@helper
def _fill_nearness(
    step: StepMap, state: Floats, position: Floats, nearness: Floats, nearest: Floats
) -> Lanes:
    """Also fill in the number of the nearest centre, and return its squared distance."""
    least, number = splat(np.inf), splat(0.0)
    for direction in range(len(step.projection)):
        store(position, direction * WIDTH, _weighted_sum(step.projection, direction, state))
    for centre in range(len(step.centres)):
        total = splat(1.0)
        for direction in range(len(step.projection)):
            gap = load(position, direction * WIDTH) - splat(step.centres[centre, direction])
            total = total + gap * gap
        store(nearness, centre * WIDTH, splat(1.0) / total)
        number, least = where(total < least, splat(float(centre)), number), smaller(total, least)
    store(nearest, 0, number)
    return least - splat(1.0)


@kernel
def _follow(
    step: StepMap,
    histories: Floats,
    floors: Floats,
    ceilings: Floats,
    leads: Ints,
    reaches: Ints,
    result: Floats,
    start: int,
    stop: int,
) -> None:
    span, channels = step.lags[-1] + 1, len(step.intercepts)
    state = np.empty(step.linear.shape[1] * WIDTH)
    position, nearness = np.empty(len(step.projection) * WIDTH), np.empty(len(step.centres) * WIDTH)
    nearest, copied = np.empty(WIDTH), np.empty(WIDTH)
    for block in range(start, stop):
        ring, floor, ceiling = histories[block], floors[block], ceilings[block]
        first, last = block * WIDTH, min((block + 1) * WIDTH, len(result))
        newest, column, stray, leash = span - 1, 0, splat(step.stray), splat(1.0)
        for lead in range(1, min(reaches[first:last].max(), leads[-1]) + 1):
            for delay, lag in enumerate(step.lags):
                slot = newest - lag if lag <= newest else newest - lag + span
                for variable in range(step.variables):
                    value = load(ring, (slot * channels + variable) * WIDTH)
                    store(state, (delay * step.variables + variable) * WIDTH, value)
            distance = _fill_nearness(step, state, position, nearness, nearest)
            if lead == 1:
                stray = larger(stray, splat(_FURTHER) * distance)
            share = smaller(larger(distance / (leash * stray) - splat(1.0), splat(0.0)), splat(1.0))
            newest, change = (newest + 1) % span, splat(_LOOSER)
            for channel in range(channels):
                value = splat(step.intercepts[channel]) + _weighted_sum(step.linear, channel, state)
                value = value + _weighted_sum(step.weights, channel, nearness)
                for lane in range(WIDTH):
                    copied[lane] = step.successors[channel, int(nearest[lane])]
                value = value + share * (load(copied, 0) - value)
                held = larger(value, load(floor, channel * WIDTH))
                held = smaller(held, load(ceiling, channel * WIDTH))
                change = where(held == value, change, splat(_TIGHTER))
                store(ring, (newest * channels + channel) * WIDTH, held)
            leash = smaller(leash * change, splat(1.0))
            if lead == leads[column]:
                for origin in range(first, last):
                    if lead <= reaches[origin]:
                        result[origin, column] = ring[(newest + 1) * channels - 1, origin - first]
                column += 1
