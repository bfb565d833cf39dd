"""What kernels know of a calendar."""

from typing import Literal, NamedTuple

from xr_embed.kernels import Floats, Ints

Harmonics = int | Literal["auto", "all"]

PARTS = 12  # of any cycle, as a year has months


class Cycle(NamedTuple):
    """Where each sample lies in a cycle."""

    groups: Ints  # equal for samples at the same place in this cycle and in all faster ones
    enough: float  # samples per group that justify a mean per group
    waves: Floats  # the cosine and sine of the phase
    parts: Ints  # which of its PARTS
    per_date: int = 0  # groups to a date, if they go by date, so that their means need smoothing
