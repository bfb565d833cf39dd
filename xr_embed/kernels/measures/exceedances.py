"""How many states lie past a quantile of closeness. Needs no Numba."""

import math

FEWEST_EXCEEDANCES = 5  # with fewer, a dimension's standard error is over half of its size


def count_exceedances(states: int, quantile: float) -> tuple[int, float]:
    """Count the values above the quantile, which is interpolated as NumPy does by default.

    Also give how far it lies from the next value below it to the first one above.
    """
    position = (states - 1) * quantile
    return states - 1 - math.floor(position), position % 1
