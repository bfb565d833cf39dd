"""How a sample came by its value. Needs no Numba."""

from enum import IntEnum


class Method(IntEnum):
    """The numbers are stored in users' files, so a new method goes at the end."""

    NONE = 0
    MEASURED = 1
    LINE = 2
    MEMORY = 3
    CYCLE = 4
    OTHER_VARIABLES = 5
    DYNAMICS = 6
