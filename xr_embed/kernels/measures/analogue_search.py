"""Which states ask for analogues, and where they may look. Needs no Numba."""

from typing import NamedTuple

from xr_embed.kernels import Bools, Floats, Ints


class Runs(NamedTuple):
    """Other records, which lie before the one that asks, `stride` samples apart."""

    number: int
    stride: int
    shift: int | None  # from a slot of the record to that of the same stamp in a run, if known

    @property
    def end(self) -> int:
        return self.number * self.stride


class Season(NamedTuple):
    """Both are in years."""

    dates: Floats  # since New Year, by slot of all that is searched
    reach: float  # the furthest that an analogue's date may be from the state's


class AnalogueSearch(NamedTuple):
    k: int
    at: Ints  # slots of the record
    library: Bools  # by slot of all that is searched, runs included
    longest_age: int | None = None  # if given, analogues lie in the past, and no further back
    runs: Runs = Runs(0, 1, None)
    season: Season | None = None
