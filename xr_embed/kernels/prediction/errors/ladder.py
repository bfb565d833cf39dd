"""A long lead has few errors of its own, and leans on those of the leads 1, 2, 4, ... below it.

These rungs are forecast whether they are asked for or not, so no lead depends on the others of a
call.
"""

import numpy as np

from xr_embed.kernels import Ints
from xr_embed.kernels.base.jit import shared


def rungs(lead: int) -> Ints:
    """Those up to a lead."""
    return np.asarray(1 << np.arange(int(lead).bit_length()))


@shared
def rung_at(lead: int) -> int:
    """The number of the highest rung up to a lead; -1 for a lead of 0."""
    number = -1
    while lead:
        number, lead = number + 1, lead >> 1
    return number


class Climb:
    """Adds the rungs to leads that come a few at a time, the shortest first."""

    def __init__(self) -> None:
        self._reached = 0

    def through(self, leads: Ints) -> Ints:
        below = rungs(leads[-1])
        new, self._reached = below[below > self._reached], max(self._reached, leads[-1])
        return np.union1d(leads, new)
