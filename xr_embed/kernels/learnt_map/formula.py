"""The formula of a learnt map of one step, and its differential, for a state in each lane."""

from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.jit import helper
from xr_embed.kernels.base.lanes import (
    HELD_ROWS,
    WIDTH,
    Lanes,
    Tile,
    least_row,
    load,
    load_as_held_rows,
    load_held_rows,
    scratch,
    smaller,
    splat,
    store,
)


class StepMap(NamedTuple):
    """The next sample of each channel, from a state s whose position is z = `projection @ s`:

        linear @ s + intercepts + weights @ (1 / (1 + |z - centres|^2))

    The first `variables` channels make the state, delay by delay and the newest first. It counts
    from `middle`, so that a large mean costs no digits. The last channel is the target, and for a
    scalar state the only one.

    The fit knows nothing of states far from every centre. From a squared distance of `stray` to
    twice that, it gives way to what followed the nearest, which leads back to the attractor.
    """

    lags: Ints
    variables: int
    middle: Floats  # by coordinate
    projection: Floats  # by direction and coordinate
    centres: Floats  # by centre and direction
    weights: Floats  # by channel and centre
    successors: Floats  # likewise
    stray: float
    linear: Floats  # by channel and coordinate
    intercepts: Floats  # these three by channel
    lowest: Floats
    highest: Floats


class Terms(NamedTuple):
    """Those of the formula, or their differentials, in lanes."""

    state: Floats  # by coordinate
    position: Floats  # by direction
    nearness: Floats  # by centre


@helper
def tabulate(centres: Floats) -> Floats:
    """The terms of 1 + |z - c|^2 by centre: a row of -2c for each direction, then 1 + |c|^2.

    Further centres, infinitely far off, fill the last tile.
    """
    count, directions = centres.shape
    table = np.zeros((directions + 1, -(-count // WIDTH) * WIDTH))
    for centre in range(table.shape[1]):
        table[directions, centre] = 1.0 if centre < count else np.inf
    for centre in range(count):
        for direction in range(directions):
            place = centres[centre, direction]
            table[direction, centre] = -2 * place
            table[directions, centre] += place * place
    return table


@helper
def room_for_terms(step: StepMap, table: Floats) -> Terms:
    return Terms(scratch(len(step.middle)), scratch(len(step.projection)), scratch(table.shape[1]))


@helper
def locate(step: StepMap, table: Floats, terms: Terms) -> Lanes:
    """Work out the terms from the state. Return the squared distance to the nearest centre."""
    own, least = _project(step, terms, terms), splat(np.inf)
    for centre in range(0, table.shape[1], HELD_ROWS):
        totals = load_as_held_rows(table, (len(table) - 1) * table.shape[1] + centre) + own
        totals = _plus_products(totals, table, centre, terms.position)
        store(terms.nearness, centre * WIDTH, splat(1.0) / totals)
        least = smaller(least_row(totals), least)
    return least - splat(1.0)


@helper
def differentiate(step: StepMap, table: Floats, terms: Terms, changes: Terms) -> None:
    """Work out the `changes` of the terms from that of the state."""
    own = splat(2.0) * _project(step, changes, terms)
    for centre in range(0, table.shape[1], HELD_ROWS):
        near = load_held_rows(terms.nearness, centre * WIDTH)
        totals = splat(0.0) * near + own  # a row for each centre
        totals = _plus_products(totals, table, centre, changes.position)
        store(changes.nearness, centre * WIDTH, splat(-1.0) * near * near * totals)


@helper
def combine(step: StepMap, channel: int, terms: Terms, intercept: float) -> Lanes:
    """A channel's next sample; or its change, from those of the terms and no intercept."""
    straight = splat(intercept) + _weighted_sum(step.linear, channel, terms.state)
    return straight + _weighted_sum(step.weights, channel, terms.nearness)


@helper
def _project(step: StepMap, terms: Terms, others: Terms) -> Lanes:
    """Fill in the position, and return its product with that of the `others`."""
    product = splat(0.0)
    for direction in range(len(step.projection)):
        along = _weighted_sum(step.projection, direction, terms.state)
        store(terms.position, direction * WIDTH, along)
        product = product + along * load(others.position, direction * WIDTH)
    return product


@helper
def _plus_products(totals: Tile, table: Floats, centre: int, position: Floats) -> Tile:
    """Add -2 c.z, for as many centres from `centre` on as the totals have rows."""
    for direction in range(len(table) - 1):
        factors = load_as_held_rows(table, direction * table.shape[1] + centre)
        totals = totals + factors * load(position, direction * WIDTH)
    return totals


@helper
def _weighted_sum(weights: Floats, row: int, values: Floats) -> Lanes:
    total = splat(0.0)
    for at in range(weights.shape[1]):
        total = total + splat(weights[row, at]) * load(values, at * WIDTH)
    return total
