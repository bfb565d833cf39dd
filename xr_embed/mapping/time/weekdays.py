"""Series that rest at weekends, on an axis that does not: a stock in a panel with a coin."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from xr_embed.kernels import Bools, Floats
from xr_embed.kernels.base.status import Status
from xr_embed.mapping.blocks import Array, BatchFunction

_FEWEST_WEEKENDS = 4  # fewer may be missed by chance


def unless_weekdays_only(
    function: BatchFunction, weekend: Bools, x: Floats, **arguments: Any
) -> Mapping[str, Array]:
    """Call a batch function that returns a `status`, but decline such rows.

    Their weekends are no gaps, and taken for gaps they would leave no vector longer than a week.
    """
    declined = _weekdays_only(x.reshape(-1, x.shape[-1]), weekend).reshape(len(x), -1).any(axis=1)
    x[declined] = np.nan
    results = function(x, **arguments)
    assert isinstance(results, Mapping)
    results["status"][declined] = Status.WEEKDAYS_ONLY
    return results


def _weekdays_only(series: Floats, weekend: Bools) -> Bools:
    # A glance at one weekend day in the middle clears nearly every series.
    days = np.flatnonzero(weekend)
    marks = np.isnan(series[:, days[len(days) // 2]])
    present = ~np.isnan(series[marks])
    weekends_so_far = np.cumsum(np.diff(weekend, prepend=False) & weekend)
    first, last = present.argmax(axis=1), -1 - present[:, ::-1].argmax(axis=1)
    is_long = weekends_so_far[last] - weekends_so_far[first] >= _FEWEST_WEEKENDS
    marks[marks] = is_long & present.any(axis=1) & ~present[:, weekend].any(axis=1)
    return np.asarray(marks)
