"""Which errors are known at an origin, and what they are worth.

Weights and distributions learn from no others.
"""

import numpy as np

from xr_embed.kernels import Ints
from xr_embed.kernels.base.jit import helper

NO_LIMIT = 1 << 62
_OVERLAP_POWER = 0.95  # of the lead
# So far back from the start. The first outlasts a shape's window, so that the sizes of all the
# errors in that have settled, as in a backtest.
_EVERY_ORIGIN, _EVERY_COSTLY_ORIGIN = 640, 128
_THINNING = 1.025  # the ratio of successive distances from the start, beyond that
_FORECAST_SHARE = 5 / 6  # of the past; the rest is the first library


def earlier_origins(start: int, *, is_costly: bool) -> Ints:
    """Rising slots before the start, from which the first errors come: ever fewer further back."""
    reach = int(start * _FORECAST_SHARE)
    every = min(_EVERY_COSTLY_ORIGIN if is_costly else _EVERY_ORIGIN, reach)
    count = np.log(max(reach, 1) / max(every, 1)) // np.log(_THINNING)
    further = (every * _THINNING ** np.arange(1, count + 1)).astype(np.int64)
    return start - np.append(np.arange(1, every + 1), further)[::-1]


@helper
def known_by(origins: Ints, at: int, lead: int, limit: int, known: int) -> int:
    """How many of a series' rising origins have their outcome by the one `at`, and by `limit`.

    So many are `known` to have it already.
    """
    while origins[known] + lead <= min(origins[at], limit):
        known += 1
    return known


@helper
def overlap(lead: int) -> float:
    """Forecasts share their shocks, so the errors within so many samples count as one."""
    return float(lead**_OVERLAP_POWER)


@helper
def red_overlap(lead: int, memory: float) -> float:
    """The same for red noise, whose shocks die away."""
    return (1 - memory ** float(lead)) / (1 - memory) if memory < 1 else float(lead)
