"""Why a series has no result. Every analysis answers in these codes. Needs no Numba."""

from collections.abc import Mapping
from enum import IntEnum

import numpy as np

from xr_embed.kernels import Bools, Ints


class Status(IntEnum):
    """The numbers are stored in users' files, so a new reason goes at the end."""

    OK = 0
    NO_DATA = 1
    CONSTANT = 2
    TOO_SHORT = 3
    NO_DELAY = 4
    NOT_UNFOLDED = 5
    STUCK = 6
    NO_LINEAR_RANGE = 7
    NO_DIVERGENCE = 8
    NO_SCALING_RANGE = 9
    NO_PARAMETERS = 10
    MODEL_FAILED = 11
    GAP_AT_ORIGIN = 12
    PREDICTORS_END_EARLY = 13
    WEEKDAYS_ONLY = 14
    RUNS_ALIKE = 15
    MODELS_DISAGREE = 16
    STATES_REPEAT = 17
    NO_RECURRENCE = 18
    WILD_AT_ORIGIN = 19
    COARSER_THAN_STEP = 20
    NO_RULE = 21
    LIBRARY_HOLDS_OUTCOMES = 22
    TOO_MANY_DIMENSIONS = 23


def first_reason(reasons: Mapping[Status, Bools], otherwise: Status = Status.OK) -> Ints:
    """The first status that applies to each series."""
    return np.select(list(reasons.values()), list(reasons), otherwise).astype(np.int64)
