"""What a call of `modes` asks for. Needs no Numba."""

from typing import NamedTuple

_LONGEST_OPEN = 100  # delays: eight years of months, or a season of days
_SPANS_PER_RECORD = 4


class Expansion(NamedTuple):
    n: int
    delays: int  # the room for them in the patterns
    base: slice  # of slots
    reconstruct: bool


def open_delays(samples: int, tau: int) -> int:
    """The `d` of a record of so many samples, if the user gives none."""
    return min(max(samples // (_SPANS_PER_RECORD * tau), 2), _LONGEST_OPEN)
