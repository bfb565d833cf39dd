"""What kernels know of a calendar."""

from typing import Any, Literal, NamedTuple

import numpy as np

from xr_embed.kernels import Floats, Ints

Harmonics = int | Literal["auto", "all"]

PARTS = 12  # of any cycle, as a year has months

_BY_SLOT = ("turns", "waves", "parts", "groups")


class Cycle(NamedTuple):
    """Where each slot lies in a cycle, such as the year. For a forecast, so do the slots ahead."""

    period: float  # in samples
    harmonics: int  # that the step resolves
    turns: Floats  # from 0 to 1
    waves: Floats  # their cosine and sine
    parts: Ints  # which of its PARTS
    groups: Ints  # equal for samples at the same place in this cycle and in all faster ones
    enough: float  # samples per group that justify a mean per group
    per_date: int = 0  # groups to a date, if they go by date, so that their means need smoothing

    def take(self, slots: slice | Ints) -> "Cycle":
        return self._replace(**{name: getattr(self, name)[slots] for name in _BY_SLOT})

    def after(self, earlier: "Cycle") -> "Cycle":
        """This cycle, with the slots of another record before its own."""
        joined: dict[str, Any] = {
            name: np.concatenate([getattr(earlier, name), getattr(self, name)]) for name in _BY_SLOT
        }
        return self._replace(**joined)
