"""The vectors as the search first sees them: in float32, with a bound on what that blurs.

A sketched distance D' from the query a, over c coordinates, has |D' - D| < 2u|a| + (c + 3)uD, where
u = 2**-24. So two of them can swap only within 4u|a| and a share 2(c + 3)u. For squared distances,
(x + y)² <= (1 + e)x² + (1 + 1/e)y², here with e = 2**-10. The margins below cover that for 2,000
coordinates, fused multiplications or not.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from xr_embed.kernels import Bools, Floats
from xr_embed.kernels.search.states import States
from xr_embed.kernels.search.tree import Blocks, Frame, Tree

Numbers = NDArray[np.floating[Any]]  # float32, or float64 where that blurs too much

LONGEST_SKETCHED = 2**23  # samples; float32 then holds every time, and every window's ends
_EXACT_VALUES, _EXACT_SUMS = 2**22, 2**24  # whole numbers that float32 subtracts and adds exactly
# Values are scaled to this power of two, where no sum of squares overflows. They are enlarged by
# no more than the second, so that what underflows in float64 does in float32 too.
_LARGEST_POWER, _MOST_ENLARGED = 50, 400
_STRETCH, _UNDERFLOW = 1 + 2.0**-9, 2.0**-110
_SHARE_OF_SQUARE, _SHARE_OF_MAXIMUM = 2.0**-33, 2.0**-21


class Sketch(NamedTuple):
    """The vectors and boxes that the search goes by, and the margin for their rounding.

    If k sketched distances are within D', no neighbour's is beyond the limit
    `stretch * D' + share * size + underflow`, with `size` the query's distance from the origin.
    """

    library: Numbers
    queries: Numbers
    boxes: Numbers
    unit: Floats  # by row: the true distance of a sketched 1
    exact_below: Floats  # by row: true distances below this are sketched without rounding
    stretch: float
    share: float
    underflow: float
    far: float  # the greatest finite number


def find_frame(states: States) -> tuple[Frame, Bools]:
    """Also say which rows hold only small whole numbers.

    The origin is each variable's value nearest to 0: it removes an offset and blurs no tiny value.
    """
    rows, size = states.depth.shape
    values = states.values.reshape(rows, states.variables, size)
    values = np.where(np.isfinite(values), values, np.nan)
    low = np.fmin.reduce(values, axis=2, initial=np.inf)
    high = np.fmax.reduce(values, axis=2, initial=-np.inf)
    origins = np.where(low <= high, np.clip(0, low, high), 0)
    largest = np.maximum(high - origins, origins - low).max(axis=1, initial=0)
    scale = np.ldexp(1.0, np.minimum(_LARGEST_POWER - np.frexp(largest)[1], _MOST_ENLARGED))
    whole = ~(np.floor(values) < values).any(axis=(1, 2)) & (largest < _EXACT_VALUES)
    return Frame(origins, scale), whole


def in_float32(
    offered: Blocks, asked: Blocks, tree: Tree, frame: Frame, whole: Bools, chebyshev: bool
) -> Sketch:
    boxes = tree.boxes.copy()
    coordinates = boxes[:, :, :-1]  # the last holds times
    variable = np.arange(coordinates.shape[2]) % frame.origins.shape[1]
    coordinates -= frame.origins[:, None, variable, None]
    coordinates *= frame.scale[:, None, None, None]
    return Sketch(
        offered.singles,
        asked.singles,
        boxes.astype(np.float32),
        unit=frame.scale ** (-1 if chebyshev else -2),
        exact_below=np.where(whole, _EXACT_SUMS, np.finfo(np.float64).smallest_subnormal),
        stretch=_STRETCH,
        share=_SHARE_OF_MAXIMUM if chebyshev else _SHARE_OF_SQUARE,
        underflow=_UNDERFLOW,
        far=float(np.finfo(np.float32).max),
    )


def in_float64(offered: Blocks, asked: Blocks, tree: Tree) -> Sketch:
    """The vectors as they are, with no margin."""
    rows = len(offered.sizes)
    return Sketch(
        offered.vectors,
        asked.vectors,
        tree.boxes,
        unit=np.ones(rows),
        exact_below=np.full(rows, np.inf),
        stretch=1.0,
        share=0.0,
        underflow=0.0,
        far=float(np.finfo(np.float64).max),
    )
