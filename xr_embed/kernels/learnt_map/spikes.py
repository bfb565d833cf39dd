"""Lone spikes in a smooth series, of which one would ruin the fit to a flow.

They need not be wild, nor even lie outside the series' range: only the samples beside them tell.
"""

import numpy as np

from xr_embed.kernels import Bools, Floats
from xr_embed.kernels.base.series import summarise

_TALL, _ABRUPT = 1.5, 5.0  # a spike's height: in standard deviations, and in the steps beside it
_LAGS, _LATEST_SAMPLES = (1, 2, 4, 8), 512
# When the lag doubles, the mean squared change grows fourfold on a smooth curve, and at most
# twofold for a random walk or red noise.
_SMOOTH = 2.6


def is_smooth(x: Floats) -> Bools:
    """Whether each series moves as a flow does, at some short lag that is above its noise."""
    x = np.ascontiguousarray(x[:, -_LATEST_SAMPLES:])
    x = np.where(_spikes(x.T, summarise(x).std).T, np.nan, x)
    changes = np.empty((len(_LAGS), len(x)))
    for at, lag in enumerate(_LAGS):
        squares = (x[:, lag:] - x[:, :-lag]) ** 2
        changes[at] = np.nansum(squares, axis=1) / np.maximum((squares >= 0).sum(axis=1), 1)
    return np.asarray((changes[1:] > _SMOOTH * changes[:-1]).any(axis=0))


def to_learn_from(values: Floats) -> Floats:
    """By time and channel. Only a flow loses its spikes, since a map may jump so."""
    series = np.ascontiguousarray(values.T)
    return without_spikes(values, summarise(series).std) if is_smooth(series[-1:])[0] else values


def without_spikes(values: Floats, spreads: Floats | float) -> Floats:
    """By time and channel: a spike in one makes a gap in all."""
    return np.where(_spikes(values, spreads).any(axis=1, keepdims=True), np.nan, values)


def _spikes(values: Floats, spreads: Floats | float) -> Bools:
    """Along the first axis. A flow's own peaks have steep flanks."""
    steps, marks = np.diff(values, axis=0), np.zeros(values.shape, np.bool_)
    before, up, down, after = steps[:-3], steps[1:-2], -steps[2:-1], steps[3:]
    heights = np.where(np.sign(up) == np.sign(down), np.minimum(np.abs(up), np.abs(down)), 0)
    flanks = np.fmax(np.abs(before), np.abs(after))
    marks[2:-2] = (heights > _TALL * spreads) & (heights > _ABRUPT * flanks)
    return marks
