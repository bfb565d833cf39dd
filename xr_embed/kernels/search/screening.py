"""Lower bounds on the squared distances between long vectors, from float32 matrix products.

A bound holds in whatever order BLAS adds, so it decides only which distances are worth taking
exactly. A smooth field is first projected on a few axes, which can only shorten a distance.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from xr_embed.kernels import Floats
from xr_embed.kernels.base.census import slabs

Singles = NDArray[np.float32]

_ROUNDING = 2.0**-24  # of one operation in float32
_OTHER_ROUNDINGS = 8  # beside those of a sum: of the inputs, and of all that is done in float64
_LARGEST_EXPONENT = 40  # of a scaled coordinate; sums of products then stay finite in float32
_UNDERFLOW = 2.0**-80  # more than a scaled product can lose by being flushed to 0
_FOR_CENTRE = 15  # vectors
# Axes come from one vector in so many, which costs little beside the search.
_VECTORS_PER_SAMPLE, _MOST_SAMPLES, _FEWEST_AXES = 16, 768, 16
_PROBES = 48
_SHARE_KEPT = 0.96  # of a near pair's squared distance; then few bounds are checked in vain
_FEWEST_QUERIES = 500  # that repay the search for axes


class Screen(NamedTuple):
    """`(floor[i] + floor[j] - 2 * vectors[i] @ vectors[j]) * unit` is a bound for i and j."""

    vectors: Singles
    floor: Floats  # squared lengths, less all that rounding can do
    unit: float


def make_screen(vectors: Floats, queries: int, spare: Floats | None = None) -> Screen:
    """Prepare the rows of `vectors`, of which so many will ask for neighbours.

    The screen is stored in the `spare` memory, if that has room.
    """
    # Rounding grows with the lengths, so measure from the middle, which no outlier can move.
    centre = np.median(vectors[:: -(-len(vectors) // _FOR_CENTRE)], axis=0)
    _, exponent = np.frexp(vectors.max() - vectors.min())
    scale = 2.0 ** (_LARGEST_EXPONENT - int(exponent))  # a power of 2 rounds nothing
    axes = _axes(vectors, centre, scale) if queries >= _FEWEST_QUERIES else None
    width = vectors.shape[1] if axes is None else axes.shape[1]
    slack = np.expm1((width + _OTHER_ROUNDINGS) * _ROUNDING)

    size, floor = len(vectors) * width, np.empty(len(vectors))
    room = spare if spare is not None and 2 * spare.size >= size else np.empty(size // 2 + 1)
    short = room.view(np.float32)[:size].reshape(-1, width)
    for rows in slabs(*vectors.shape):
        departures = vectors[rows] - centre
        departures *= scale
        projected = departures if axes is None else departures @ axes
        short[rows] = projected
        floor[rows] = _squares(projected) - slack * _squares(departures) - width * _UNDERFLOW
    return Screen(short, floor, scale**-2)


def _axes(vectors: Floats, centre: Floats, scale: float) -> Floats | None:
    """Orthonormal columns that keep nearly all of the distances between near vectors, if few do."""
    count = min(len(vectors) // _VECTORS_PER_SAMPLE, _MOST_SAMPLES, 2 * vectors.shape[1])
    most = min(count, vectors.shape[1]) // 2
    if most < _FEWEST_AXES:
        return None
    chosen = np.random.default_rng(0).choice(len(vectors), count + _PROBES, replace=False)
    sample, probes = np.split((vectors[chosen] - centre) * scale, [count])
    _, mixtures = np.linalg.eigh(sample @ sample.T)
    axes, _ = np.linalg.qr(sample.T @ mixtures[:, ::-1][:, :most])

    steps = probes - sample[(_squares(sample) - 2 * probes @ sample.T).argmin(axis=1)]
    steps = steps[_squares(steps) > 0]
    if not len(steps):
        return None
    kept = ((steps @ axes) ** 2 / _squares(steps)[:, None]).mean(axis=0).cumsum()
    if kept[-1] < _SHARE_KEPT:
        return None
    return np.ascontiguousarray(
        axes[:, : max(int((kept >= _SHARE_KEPT).argmax()) + 1, _FEWEST_AXES)]
    )


def _squares(rows: Floats) -> Floats:
    return np.asarray(np.vecdot(rows, rows))
