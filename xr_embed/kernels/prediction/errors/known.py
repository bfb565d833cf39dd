"""Which errors are known at an origin, and what they are worth.

Weights and intervals learn from no others.
"""

from xr_embed.kernels import Ints
from xr_embed.kernels.base.jit import helper

NO_LIMIT = 1 << 62
_OVERLAP_POWER = 0.95  # of the lead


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
