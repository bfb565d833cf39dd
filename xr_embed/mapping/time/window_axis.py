"""The time axis that a method is given when it is run on windows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from xr_embed.kernels import Ints
from xr_embed.mapping.time.axis import Step, TimeAxis

WINDOW = "__window__"  # the dimension that counts windows, which no user's array has

# What a method may ask of an axis and learn nothing of where the window lies.
_SAME_EVERYWHERE = {
    *("dim", "rows", "slots", "size", "attrs", "count", "calendar"),
    *("step", "label_step", "step_length", "cycles", "lacks_calendar", "lag_time"),
}
# What has a value for each slot, and repeats with the calendar.
_REPEATING = {"season", "time_of_day", "weekend"}


@dataclass(frozen=True, eq=False)
class WindowStep:
    """Stands in for `step=`, which every method hands to its `Record` with the array."""

    axis: TimeAxis  # of the arrays that have the dimension `WINDOW`
    stated: Step  # what the user gave, for any others


class WatchedAxis:
    """Notes what a method asks of an axis. Windows that give the same answers can share a call."""

    def __init__(self, axis: TimeAxis) -> None:
        self._axis = axis
        self._asked: set[str] = set()

    def __getattr__(self, name: str) -> Any:
        self._asked.add(name)
        return getattr(self._axis, name)

    @property
    def read_dates(self) -> bool:
        """Whether it asked for more than any two windows can be known to share."""
        return bool(self._asked - _SAME_EVERYWHERE - _REPEATING)

    def answers(self, whole: TimeAxis) -> list[Ints]:
        """Those to its other questions, for each slot of the whole record."""
        found = [getattr(whole, name)() for name in sorted(self._asked & _REPEATING)]
        return [np.asarray(each, np.int64) for each in found if each is not None]
