"""Boxes of an array, and runs of positions along one of its axes."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from xr_embed.kernels import Ints

Box: TypeAlias = tuple[slice, ...]  # of the selected array, with time last


def extent(box: Box) -> tuple[int, ...]:
    return tuple(part.stop - part.start for part in box)


def runs(values: Ints) -> Iterator[slice]:
    """Yield the stretches of equal values."""
    edges = [0, *(np.flatnonzero(np.diff(values)) + 1).tolist(), len(values)]
    return (slice(start, stop) for start, stop in pairwise(edges))


def grown(shape: Sequence[int], limits: Sequence[int], budget: float) -> list[int]:
    """Multiply the sides, the last first, until they reach their limits or fill the budget."""
    sides = [max(min(side, limit), 1) for side, limit in zip(shape, limits, strict=True)]
    for axis in reversed(range(len(sides))):
        factor = max(int(budget // math.prod(sides)), 1)
        sides[axis] = max(min(sides[axis] * factor, limits[axis]), 1)
    return sides
