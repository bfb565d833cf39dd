"""A batch in cohorts, so that each series is forecast from the first origin at which it can be."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.prediction import cohort
from xr_embed.kernels.prediction.cohort import Issued
from xr_embed.kernels.prediction.plan import Choice, Fixed, Plan
from xr_embed.kernels.prediction.task import Task

ENOUGH = 12  # valid samples to choose anything from
_SETTLED, _REGROWTH = 100, 4  # a choice from fewer is made again from so many times as many


class Batch(NamedTuple):
    x: Floats
    others: Floats  # the further variables of the state, by series, variable and time
    plan: Plan
    fixed: Fixed
    outcomes: Floats  # like `x`, but screened with hindsight
    is_wild: Bools  # where `x` has a gap for a wild value

    def live(self) -> Bools:
        """Which of the further variables have varied by the start. The rest are left out."""
        past = self.others[:, :, : self.plan.start + 1]
        return np.asarray(np.fmax.reduce(past, axis=2) > np.fmin.reduce(past, axis=2))


def issue(batch: Batch) -> Issued:
    """Run each cohort, and put the results together."""
    x, others, plan, fixed = batch[:4]
    whole, seen = _blank(batch.outcomes, others, plan), np.cumsum(~np.isnan(x), axis=1)
    live = batch.live()
    is_reported = np.zeros(len(x), np.bool_)
    for rows, first, start, stop in _cohorts(seen, live, plan, fixed):
        columns = slice(*np.searchsorted(plan.inits, [start, stop]))
        own = replace(
            plan,
            start=start - first,
            inits=plan.inits[columns] - first,
            limit=plan.limit - first,
            phases=tuple(each.take(slice(first, None)) for each in plan.phases),
        )
        variables = np.flatnonzero(live[rows[0]])
        part = cohort.issue(
            x[rows, first:], others[rows[:, None], variables, first:], own, fixed.take(rows)
        )

        whole.forecasts[rows, :, columns] = part.forecasts
        whole.lower[rows, columns], whole.upper[rows, columns] = part.lower, part.upper
        if plan.delays:
            slopes = np.full(whole.slopes[rows, columns].shape, np.nan)
            places, delays = _places(variables, plan), min(plan.delays, part.slopes.shape[4])
            slopes[..., places, :delays] = part.slopes[..., : len(places), :delays]
            whole.slopes[rows, columns] = slopes
        whole.failed[rows] |= part.failed
        new = ~is_reported[rows]
        for result, values in zip(_reported(whole), _reported(part), strict=True):
            result[rows[new]] = values[new]
        is_reported[rows] = True
    return whole


def _reported(issued: Issued) -> list[NDArray[Any]]:
    """What is told of a series' first start alone."""
    return [*issued.choice, issued.ar_order, issued.gap_at_origin]


def _places(variables: Ints, plan: Plan) -> Ints:
    """Where the variables of a cohort's state stand among all that were given."""
    if plan.joint and plan.joint.has_target:
        return variables
    return np.append(0, variables + 1)


def _blank(x: Floats, others: Floats, plan: Plan) -> Issued:
    rows, shape = len(x), (len(plan.inits), len(plan.leads))
    task = Task(x, np.tile(plan.inits, (rows, 1)), plan.leads, plan.start, plan.limit)
    variables = len(_places(np.arange(others.shape[1]), plan))
    return Issued(
        forecasts=np.full((rows, 1 + len(plan.baselines), *shape), np.nan),
        observed=task.observed,
        lower=task.empty(),
        upper=task.empty(),
        slopes=task.empty(variables, plan.delays),
        choice=Choice.none(rows),
        ar_order=np.zeros(rows, np.int64),
        failed=np.zeros(rows, np.bool_),
        gap_at_origin=np.zeros(rows, np.bool_),
    )


def _cohorts(
    seen: Ints, live: Bools, plan: Plan, fixed: Fixed
) -> Iterator[tuple[Ints, int, int, int]]:
    """Rows, their first sample, and the slots of their inits. A later start replaces an earlier.

    `seen` counts each series' valid samples so far.
    """
    size = seen.shape[1]

    def reaching(counts: Ints | int) -> Ints:
        """The slot at which each series has so many samples, or the size."""
        return np.asarray((seen < np.reshape(counts, (-1, 1))).sum(axis=1))

    must_choose = not fixed.settles(plan.model)
    firsts = reaching(1)
    starts = np.maximum(reaching(ENOUGH if must_choose else 1), plan.start)
    while (waiting := np.flatnonzero(starts <= min(plan.limit, size - 1))).size:
        known = seen[np.arange(len(seen)), np.minimum(starts, size - 1)]
        stops = np.where(must_choose & (known < _SETTLED), reaching(_REGROWTH * known), size)
        stops[(stops > plan.limit) | (starts > plan.limit)] = size
        keys = np.column_stack([firsts, starts, live])[waiting]
        _, cohorts = np.unique(keys, axis=0, return_inverse=True)
        for number in range(cohorts.max() + 1):
            rows = waiting[cohorts.ravel() == number]
            start, stop = int(starts[rows[0]]), int(stops[rows].max())
            if ((start <= plan.inits) & (plan.inits < stop)).any():
                yield rows, int(firsts[rows[0]]), start, stop
        starts = stops
