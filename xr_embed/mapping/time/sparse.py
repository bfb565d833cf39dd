"""Series with a longer step than their axis: quarters among months, or a stock beside a coin.

What they lack is no gap. Taken for gaps, it would leave no vector, or none longer than a week.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from xr_embed.kernels import Bools, Floats
from xr_embed.kernels.base.status import Status
from xr_embed.mapping.blocks import Array, BatchFunction
from xr_embed.mapping.time.spacings import misfits
from xr_embed.mapping.time.steps import COMMON, single_steps

_FEWEST_WEEKENDS = _FEWEST_SAMPLES = 4  # fewer may be so by chance
_FITTING = 0.9  # of the distances between samples; gaps at random leave three quarters at most
_OF_A_STATE = 0.1  # of its variables; a field does without a few cells


def unless_sparse(
    function: BatchFunction, weekend: Bools | None, has_wild: bool, x: Floats, **arguments: Any
) -> Mapping[str, Array]:
    """Call a batch function that returns a `status`, but decline such rows.

    If the batch still `has_wild` values, those count as gaps.
    """
    from xr_embed.kernels.base.wild_values import without_wild_values

    tame = without_wild_values(x)[0] if has_wild else x
    reasons = {} if weekend is None else {Status.WEEKDAYS_ONLY: _weekdays_only(tame, weekend)}
    reasons[Status.COARSER_THAN_STEP] = coarser_rows(tame)
    for declined in reasons.values():
        x[declined] = np.nan
    results = function(x, **arguments)
    assert isinstance(results, Mapping)
    for status, declined in reasons.items():
        results["status"][declined] = status
    return results


def coarser_rows(x: Floats) -> Bools:
    """Mark the `coarser` rows of a batch over (row, ..., time), which may be states or pools."""
    if not (marks := coarser(x)).any():
        return np.zeros(len(x), np.bool_)
    counts = marks.reshape(len(x), -1).sum(axis=1)
    present = ~np.isnan(x).reshape(len(x), -1, x.shape[-1])
    filled = present.any(axis=2).sum(axis=1)
    # No step would mend variables that never have their samples at the same time.
    do_meet = (present.sum(axis=1) >= np.minimum(filled, 2)[:, None]).any(axis=1)
    return np.asarray((counts > 0) & (counts >= _OF_A_STATE * filled) & do_meet)


def coarser(x: Floats) -> Bools:
    """Mark the series, along the last axis, whose valid samples alone would have a longer step."""
    present = ~np.isnan(x)
    if present.all():
        return np.zeros(x.shape[:-1], np.bool_)
    valid = np.count_nonzero(present, axis=-1)
    adjacent = np.count_nonzero(present[..., 1:] & present[..., :-1], axis=-1)
    marks = np.asarray((valid >= _FEWEST_SAMPLES) & (adjacent < COMMON * (valid - 1)))
    marks[marks] = [_keeps_a_step(each) for each in present[marks]]
    return marks


def _keeps_a_step(present: Bools) -> bool:
    distances = np.diff(np.flatnonzero(present)).astype(np.float64)
    return bool(np.mean(~misfits(distances / single_steps(distances).mean())) >= _FITTING)


def _weekdays_only(x: Floats, weekend: Bools) -> Bools:
    # A glance at one weekend day in the middle clears nearly every series.
    series, days = x.reshape(-1, x.shape[-1]), np.flatnonzero(weekend)
    marks = np.isnan(series[:, days[len(days) // 2]])
    present = ~np.isnan(series[marks])
    weekends_so_far = np.cumsum(np.diff(weekend, prepend=False) & weekend)
    first, last = present.argmax(axis=1), -1 - present[:, ::-1].argmax(axis=1)
    is_long = weekends_so_far[last] - weekends_so_far[first] >= _FEWEST_WEEKENDS
    marks[marks] = is_long & present.any(axis=1) & ~present[:, weekend].any(axis=1)
    return np.asarray(marks.reshape(len(x), -1).any(axis=1))
