"""How a cycle of a whole number of samples has changed of late, by exponential smoothing.

Each place in the cycle follows its samples' swings about the mean over one period around them,
which hold no level and no trend.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.jit import helper, kernel
from xr_embed.kernels.prediction.task import Task
from xr_embed.kernels.seasons.cycles import Cycle

_GAIN = 0.25  # of the latest swing
_LEAST_COVER = 0.8  # of a period, that a mean needs


def period_of(task: Task, cycles: Sequence[Cycle]) -> int:
    """That of the fastest cycle, if it is whole and the library spans two; else 0."""
    period = cycles[-1].period if cycles else 0
    return int(period) if period % 1 == 0 and 2 * period <= task.start - task.first else 0


def despite_moves(model: Callable[[Task], Floats], task: Task, period: int) -> Floats:
    """Run a model on the series less the moves that were foreseen, and add those ahead."""

    def follow() -> tuple[Task, Floats]:
        foreseen, ahead = np.zeros(task.x.shape), np.zeros((*task.origins.shape, len(task.leads)))
        times = task.origins, task.leads, task.first, task.limit
        _follow(task.x, *times, period, foreseen, ahead)
        return replace(task, x=task.x - foreseen), ahead

    steadied, ahead = task.once(despite_moves, follow)
    return model(steadied) + ahead


@helper
def _swings(x: Floats, first: int, period: int, swings: Floats) -> None:
    """Each is known half a period after its time, and is stored there."""
    total, count, base = 0.0, 0, np.nan
    for t in range(first, len(x)):
        if not np.isnan(x[t]):
            base = x[t] if np.isnan(base) else base
            total, count = total + (x[t] - base), count + 1
        if t - period >= first and not np.isnan(x[t - period]):
            total, count = total - (x[t - period] - base), count - 1
        is_covered = t - period + 1 >= first and count >= _LEAST_COVER * period
        swings[t] = x[t - period // 2] - base - total / count if is_covered else np.nan


@kernel
def _follow(
    x: Floats,
    origins: Ints,
    leads: Ints,
    first: int,
    limit: int,
    period: int,
    foreseen: Floats,
    ahead: Floats,
) -> None:
    swings = np.empty(x.shape[1])
    for row in range(len(x)):
        _swings(x[row], first, period, swings)
        moves, at, offset, seen = np.zeros(period), 0, 0.0, 0
        for t in range(first, x.shape[1]):
            foreseen[row, t] = moves[t % period]
            if t <= limit and not np.isnan(swings[t]):
                place, seen = (t - period // 2) % period, seen + 1
                change = swings[t] - moves[place]
                # A slope gives all the swings of an even period the same offset.
                offset += (change - offset) / min(seen, period)
                moves[place] += _GAIN * (change - offset)
            while at < origins.shape[1] and origins[row, at] <= t:
                for column in range(len(leads) * (origins[row, at] == t)):
                    ahead[row, at, column] = moves[(t + leads[column]) % period]
                at += 1
