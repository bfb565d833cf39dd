"""A finely sampled flow as means of blocks, which hold all of its signal and less of its noise.

A map of one such step also sees further back, for the same number of delays.
"""

import numpy as np
from scipy.interpolate import make_interp_spline

from xr_embed.kernels import Floats

_FEWEST_BLOCKS, _DEGREE = 200, 5
_ROUGH = 0.3  # of the variance, in the upper half of the band: a map, whose spectrum is flat
_SHOWS = 1.15  # times the noise: blocks that lose so much have begun to lose the signal
_SAFE = 0.4  # of the longest block that shows no loss; that is then far below the noise
_FAINT = 1e-6  # a variance that counts as noise, in a record that has none
_LONGER = 1.2  # from one block that is tried to the next


def block_length(values: Floats) -> int:
    """For standardised values without gaps."""
    if len(values) < 2 * _FEWEST_BLOCKS or ((noise := _lost(values, 2)) > _ROUGH).any():
        return 1
    longest, allowed = 2, np.maximum(_SHOWS * noise, _FAINT)
    while _SAFE * (longer := max(longest + 1, int(_LONGER * longest))) * _FEWEST_BLOCKS < len(
        values
    ):
        if (_lost(values, longer) > allowed).any():
            break
        longest = longer
    return max(int(_SAFE * longest), 1)


def block_means(values: Floats, length: int) -> Floats:
    """Of the whole blocks."""
    blocks = values[: len(values) // length * length].reshape(-1, length, values.shape[1])
    return np.asarray(blocks.mean(axis=1))


def from_means(means: Floats, length: int) -> Floats:
    """The smooth curve that has these means."""
    if length == 1:
        return means
    sums = length * np.cumsum(np.pad(means, ((1, 0), (0, 0))), axis=0)
    spline = make_interp_spline(length * np.arange(len(sums)), sums, _DEGREE, check_finite=False)
    return np.diff(spline(np.arange(length * len(means) + 1)), axis=0)


def _lost(values: Floats, length: int) -> Floats:
    """By variable: the variance of a white noise that would lose as much to such blocks."""
    smooth = from_means(block_means(values, length), length)
    return np.asarray(np.mean((values[: len(smooth)] - smooth) ** 2, axis=0) / (1 - 1 / length))
