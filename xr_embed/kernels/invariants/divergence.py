"""How far apart nearest neighbours are, so many samples later."""

import numpy as np

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.jit import kernel
from xr_embed.kernels.base.pieces import in_pieces
from xr_embed.kernels.base.series import FINEST, listed, sample_of
from xr_embed.kernels.base.signals import Signals
from xr_embed.kernels.reconstruction.correlation import acf
from xr_embed.kernels.reconstruction.delay import DECORRELATED
from xr_embed.kernels.search.neighbours import nearest
from xr_embed.kernels.search.states import States

_FEWEST_PAIRS, _MOST_PAIRS = 20, 5_000
_STEPS_PER_DISTANCE = 1_000  # with its share of the sorting; it also keeps a piece in the cache


def divergence(signals: Signals, states: States, lags: Ints, seed: int) -> tuple[Floats, Floats]:
    """The log of the median distance by row and lag, and each row's least possible value.

    `states` look back, and are in standard deviations.
    The usual mean of the logs bends as soon as the first pairs are as far apart as they can get,
    and while the last are still lost in noise. The median stays straight until half of them are.
    """
    chosen = sample_of(states.complete(), _MOST_PAIRS, seed)
    own = listed(chosen)
    other = nearest(states, queries=chosen, packed=True).sample[:, :, 0, 0].astype(np.int64)
    shifts = _shifts(states, own, other, acf(signals, 1)[:, 1] > DECORRELATED)
    medians = np.full((signals.rows, len(lags)), np.nan)

    def work(start: int, stop: int) -> None:
        squares = _squared_distances(states, own, other, shifts, lags[start:stop])
        squares.sort(axis=2)
        counts = (~np.isnan(squares)).sum(axis=2)
        middle = np.take_along_axis(squares, counts[:, :, None] // 2, axis=2)[:, :, 0]
        medians[:, start:stop] = np.where(counts >= _FEWEST_PAIRS, middle, np.nan)

    in_pieces(work, len(lags) if own.size else 0, _STEPS_PER_DISTANCE * own.size)
    floor = np.log(np.maximum(signals.resolution / 2, FINEST))
    curve = np.maximum(np.log(medians) / 2, floor[:, None])
    return np.where(lags <= signals.length[:, None] // 4, curve, np.nan), floor


@kernel
def _shifts(states: States, own: Ints, other: Ints, smooth: Bools) -> Floats:
    """The fraction of a sample by which each neighbour's orbit passes closest.

    Two orbits of a flow are sampled out of step. That part of their distance never grows, and
    would hide the part that does.
    """
    z, offsets, size = states.values, states.offsets, states.depth.shape[1]
    shifts = np.zeros(own.shape)
    for row in range(len(z)):
        used = states.d[row] * states.variables
        oldest = offsets[row, used - states.variables]
        for pair in range(own.shape[1] if smooth[row] else 0):
            i, j = own[row, pair], other[row, pair]
            if j + oldest <= 0 or j + 1 >= size:
                continue
            along = speed = 0.0
            for c in range(used):
                at = j + offsets[row, c]
                slope = (z[row, at + 1] - z[row, at - 1]) / 2
                along += slope * (z[row, at + i - j] - z[row, at])
                speed += slope * slope
            if speed > FINEST**2:
                shifts[row, pair] = min(max(along / speed, -1.0), 1.0)
    return shifts


@kernel
def _squared_distances(
    states: States, own: Ints, other: Ints, shifts: Floats, lags: Ints
) -> Floats:
    """By row, lag and pair. `own` and `other` are the times of the pairs' vectors, or -1."""
    size = states.depth.shape[1]
    squares = np.full((len(own), len(lags), own.shape[1]), np.nan)
    for row in range(len(own)):
        series = states.values[row]
        offsets = states.offsets[row, : states.d[row] * states.variables]
        for pair in range(own.shape[1]):
            i, j, shift = own[row, pair], other[row, pair], shifts[row, pair]
            for place, lag in enumerate(lags):
                if j < 0 or max(i, j + (shift != 0)) + lag >= size:
                    break
                total = 0.0
                for c in range(len(offsets)):
                    at = j + lag + offsets[c]
                    value = series[np.uint64(at)]
                    if shift:  # along the parabola through three samples
                        early, late = series[np.uint64(at - 1)], series[np.uint64(at + 1)]
                        value += shift / 2 * (late - early + shift * (late + early - 2 * value))
                    total += (series[np.uint64(at + i - j)] - value) ** 2
                squares[row, place, pair] = total
    return squares
