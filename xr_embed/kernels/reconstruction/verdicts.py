"""The vocabulary and the thresholds of `estimate`. Importing this module does not load Numba."""

from enum import IntEnum, IntFlag, auto
from typing import NamedTuple

FEWEST_SAMPLES = 50
FEWEST_DELAYS = 16  # four turns of an oscillation
AMPLE_DELAYS = 100
MOST_ADDED_LAGS = 7  # to lag 0 of each variable, in a selection


class Flag(IntFlag):
    SEASONAL = auto()
    FEW_CYCLES = auto()
    REPEATED_VALUES = auto()
    OUTLIERS = auto()
    PERIODIC = auto()
    LONG_FEEDBACK = auto()


class DelayRule(IntEnum):
    NONE = 0
    GIVEN = auto()
    MAP = auto()
    ACF = auto()
    AMI = auto()


class Thresholds(NamedTuple):
    max_d: int = 10
    rtol: float = 15.0
    atol: float = 2.0
    max_false: float = 0.04
    max_error: float = 0.5
    max_ratio: float = 0.8


DEFAULT = Thresholds()
