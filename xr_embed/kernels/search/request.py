"""What a search is asked, what it answers, and the distance that it goes by."""

from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Floats, Ints, Samples
from xr_embed.kernels.base.jit import helper
from xr_embed.kernels.base.lanes import Lanes, Tile, at_least_gap, filled, plus_squared_gap, where


class Neighbours(NamedTuple):
    """Indexed by (row, query, dimension, rank), nearest first; -1 and NaN where there is none."""

    sample: Samples
    distance: Floats


class Request(NamedTuple):
    """What to find for the queries, and where in the result it goes."""

    coordinates: Ints  # of each row's first dimension
    variables: int  # coordinates that each further dimension adds
    dimensions: int
    before: Ints  # by row: vectors i - before to i + after cannot be neighbours of i
    after: Ints
    first_column: int  # of the result's dimensions
    places: Ints  # by row and time: the query's place in the result


@helper
def extend(distance: Tile, a: Tile, b: Tile, chebyshev: bool) -> Tile:
    """Add the gap between `a` and `b` to a Chebyshev or a squared Euclidean distance."""
    return at_least_gap(distance, a, b) if chebyshev else plus_squared_gap(distance, a, b)


@helper
def bar(sample: Tile, barred_from: Lanes, barred_to: Lanes) -> Tile:
    """What to add to a distance: infinity inside the query's excluded window, else 0."""
    barred = (barred_from <= sample) & (sample <= barred_to)
    return where(barred, filled(barred_to, np.inf), filled(barred_to, 0.0))
