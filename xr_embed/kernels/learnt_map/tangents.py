"""Orbits of a learnt map of one step, each with an infinitesimal perturbation that it carries."""

from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Bools, Floats
from xr_embed.kernels.base.jit import helper, kernel
from xr_embed.kernels.base.lanes import (
    HELD_ROWS,
    WIDTH,
    Lanes,
    larger,
    least_row,
    load,
    load_as_held_rows,
    scratch,
    smaller,
    splat,
    store,
    where,
)
from xr_embed.kernels.learnt_map.orbits import StepMap

_NOWHERE = 1e100  # centres there fill the last tile; unlike infinity, it gives no NaN


class Stretch(NamedTuple):
    """Some steps of many orbits."""

    values: Floats  # by orbit, time and variable
    growth: Floats  # by orbit: the log of the factor by which its perturbation grew
    distance: Floats  # by orbit: the furthest that it got from the nearest centre, squared


class Orbits:
    """The latest samples of each orbit and of its perturbation, by orbit, time and variable.

    Their number is a multiple of `WIDTH`.
    """

    def __init__(self, step: StepMap, histories: Floats, perturbations: Floats) -> None:
        self.step, self.histories, self.perturbations = step, histories, perturbations

    def replace(self, which: Bools, others: "Orbits") -> None:
        self.histories[which] = others.histories[which]
        self.perturbations[which] = others.perturbations[which]

    def advance(self, guide: Floats) -> Stretch:
        """Take the values of `guide`, laid out like the histories, or the map's for NaN."""
        span = self.histories.shape[1]
        values = _in_lanes(np.hstack([self.histories, guide]))
        changes = _in_lanes(np.hstack([self.perturbations, np.zeros_like(guide)]))
        distances = np.empty((len(values), WIDTH))
        _advance(self.step, values, changes, distances)

        shape = (len(guide), -1, self.step.variables)
        values, changes = (each.swapaxes(1, 2).reshape(shape) for each in (values, changes))
        before, after = _sizes(self.perturbations), _sizes(changes[:, -span:])
        self.histories = values[:, -span:]
        self.perturbations = changes[:, -span:] / after[:, None, None]
        return Stretch(values[:, span:], np.log(after / before), distances.ravel())


def _in_lanes(values: Floats) -> Floats:
    return np.ascontiguousarray(values.reshape(len(values) // WIDTH, WIDTH, -1).swapaxes(1, 2))


def _sizes(perturbations: Floats) -> Floats:
    return np.asarray(np.maximum(np.abs(perturbations).max(axis=(1, 2)), np.finfo(float).tiny))


@helper
def _products(matrix: Floats, row: int, values: Floats, changes: Floats) -> tuple[Lanes, Lanes]:
    value = change = splat(0.0)
    for at in range(matrix.shape[1]):
        factor = splat(matrix[row, at])
        value = value + factor * load(values, at * WIDTH)
        change = change + factor * load(changes, at * WIDTH)
    return value, change


@helper
def _by_direction(centres: Floats) -> Floats:
    count, directions = centres.shape
    places = np.full((directions, -(-count // WIDTH) * WIDTH), _NOWHERE)
    for centre in range(count):
        for direction in range(directions):
            places[direction, centre] = centres[centre, direction]
    return places


@kernel
def _advance(step: StepMap, values: Floats, changes: Floats, distances: Floats) -> None:
    """Fill in the NaN among `values`, and all `changes` that follow the first state.

    Both are by group of lanes, time and variable together, and lane. A name that starts with `d`
    is the differential of the term of `StepMap`'s formula that has the rest of that name.
    """
    places = _by_direction(step.centres)
    variables, (directions, centres) = step.variables, places.shape
    state, dstate = scratch(step.linear.shape[1]), scratch(step.linear.shape[1])
    position, dposition = scratch(directions), scratch(directions)
    nearness, dnearness = scratch(centres), scratch(centres)
    for group in range(len(values)):
        x, dx, furthest = values[group], changes[group], splat(0.0)
        for time in range(step.lags[-1] + 1, len(x) // variables):
            for delay, lag in enumerate(step.lags):
                for variable in range(variables):
                    source = ((time - 1 - lag) * variables + variable) * WIDTH
                    coordinate = delay * variables + variable
                    value = load(x, source) - splat(step.middle[coordinate])
                    store(state, coordinate * WIDTH, value)
                    store(dstate, coordinate * WIDTH, load(dx, source))
            for direction in range(directions):
                along, dalong = _products(step.projection, direction, state, dstate)
                store(position, direction * WIDTH, along)
                store(dposition, direction * WIDTH, dalong)

            least = splat(np.inf)
            for centre in range(0, centres, HELD_ROWS):
                gap = load(position, 0) - load_as_held_rows(places, centre)
                square, half_dsquare = gap * gap, gap * load(dposition, 0)
                for direction in range(1, directions):
                    place = load_as_held_rows(places, direction * centres + centre)
                    gap = load(position, direction * WIDTH) - place
                    square = square + gap * gap
                    half_dsquare = half_dsquare + gap * load(dposition, direction * WIDTH)
                near, least = splat(1.0) / (splat(1.0) + square), smaller(least_row(square), least)
                store(nearness, centre * WIDTH, near)
                store(dnearness, centre * WIDTH, splat(-2.0) * near * near * half_dsquare)
            furthest = larger(furthest, least)

            for variable in range(variables):
                straight, dstraight = _products(step.linear, variable, state, dstate)
                curved, dcurved = _products(step.weights, variable, nearness, dnearness)
                at = (time * variables + variable) * WIDTH
                own, given = splat(step.intercepts[variable]) + straight + curved, load(x, at)
                store(x, at, where(given == given, given, own))  # NaN is unequal to itself
                store(dx, at, dstraight + dcurved)
        store(distances, group * WIDTH, furthest)
