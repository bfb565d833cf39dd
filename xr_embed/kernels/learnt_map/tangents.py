"""Orbits of a learnt map of one step, each with an infinitesimal perturbation that it carries."""

from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Bools, Floats
from xr_embed.kernels.base.jit import kernel
from xr_embed.kernels.base.lanes import (
    WIDTH,
    larger,
    load,
    splat,
    store,
    where,
)
from xr_embed.kernels.learnt_map.formula import (
    StepMap,
    combine,
    differentiate,
    locate,
    room_for_terms,
    tabulate,
)

_TINY = np.finfo(float).tiny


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

    def advance_apart(self, guide: Floats, count: int) -> Floats:
        """For copies of one orbit. Make the first perturbations orthonormal again by QR, and return
        the log of the factor by which each grew beyond those before it (Benettin et al. 1980).
        """
        before = np.log(_sizes(self.perturbations))
        scales = (self.advance(guide).growth + before)[:count]
        first = self.perturbations[:count]
        square, triangle = np.linalg.qr(first.reshape(count, -1).T)
        first[:] = square.T.reshape(first.shape)
        return np.asarray(scales + np.log(np.maximum(abs(triangle.diagonal()), _TINY)))


def _in_lanes(values: Floats) -> Floats:
    return np.ascontiguousarray(values.reshape(len(values) // WIDTH, WIDTH, -1).swapaxes(1, 2))


def _sizes(perturbations: Floats) -> Floats:
    return np.asarray(np.maximum(np.abs(perturbations).max(axis=(1, 2)), _TINY))


@kernel
def _advance(step: StepMap, values: Floats, changes: Floats, distances: Floats) -> None:
    """Fill in the NaN among `values`, and all `changes` that follow the first state.

    Both are by group of lanes, time and variable together, and lane.
    """
    table, variables = tabulate(step.centres), step.variables
    terms, dterms = room_for_terms(step, table), room_for_terms(step, table)
    for group in range(len(values)):
        x, dx, furthest = values[group], changes[group], splat(0.0)
        for time in range(step.lags[-1] + 1, len(x) // variables):
            for delay, lag in enumerate(step.lags):
                for variable in range(variables):
                    source = ((time - 1 - lag) * variables + variable) * WIDTH
                    coordinate = delay * variables + variable
                    value = load(x, source) - splat(step.middle[coordinate])
                    store(terms.state, coordinate * WIDTH, value)
                    store(dterms.state, coordinate * WIDTH, load(dx, source))
            furthest = larger(furthest, locate(step, table, terms))
            differentiate(step, table, terms, dterms)
            for variable in range(variables):
                at = (time * variables + variable) * WIDTH
                own, given = combine(step, variable, terms, step.intercepts[variable]), load(x, at)
                store(x, at, where(given == given, given, own))  # NaN is unequal to itself
                store(dx, at, combine(step, variable, dterms, 0.0))
        store(distances, group * WIDTH, furthest)
