"""What maps learn an exponent from: a record without spikes, of bounded pace and length.

Values are by time and variable, in standard deviations.
"""

import numpy as np

from xr_embed.kernels import Floats
from xr_embed.kernels.learnt_map import Samples, without_spikes
from xr_embed.kernels.restoration.batches import denoise

_STRETCHES, _STRETCH, _GAP = 32, 2_048, 8  # what is kept of a longer record, and samples between
# The maps' orbits are chaotic, and would magnify the rounding that a change of units brings.
_GRID = 2.0**-12
_MOST_CLEANED = 12_000  # samples


def prepared(values: Floats, stride: int) -> Samples:
    return _on_grid(_excerpts(_averaged(without_spikes(values, 1.0), stride)))


def cleaned(samples: Samples) -> Samples | None:
    """Without their noise, which blurs a map's folds. None if that is not found, or too costly."""
    if len(samples.values) > _MOST_CLEANED:
        return None
    found = denoise(np.ascontiguousarray(samples.values.T)[None], [])
    return _on_grid(np.ascontiguousarray(found["signal"][0].T)) if found["noise"].any() else None


def _on_grid(values: Floats) -> Samples:
    return Samples(np.round(values / _GRID) * _GRID, values.shape[1])


def _averaged(values: Floats, stride: int) -> Floats:
    """Means over `stride` samples, from the first valid one. Such a filter keeps the exponents."""
    known = np.flatnonzero(~np.isnan(values[:, 0]))
    values = values[known[0] : known[-1] + 1]
    if stride == 1:
        return values
    samples = Samples(values, values.shape[1])
    bridged = np.where(samples.is_bridged[:, None], samples.filled, np.nan)
    groups = bridged[: len(values) // stride * stride].reshape(-1, stride, values.shape[1])
    return np.asarray(groups.mean(axis=1))


def _excerpts(values: Floats) -> Floats:
    """Stretches from all over a long record, with gaps between them."""
    known = np.flatnonzero(~np.isnan(values[:, 0]))
    if len(known) <= _STRETCHES * _STRETCH:
        return values
    starts = known[np.arange(_STRETCHES) * (len(known) // _STRETCHES)]
    stretches = values[starts[:, None] + np.arange(_STRETCH)]
    apart = np.pad(stretches, ((0, 0), (0, _GAP), (0, 0)), constant_values=np.nan)
    return apart.reshape(-1, values.shape[1])
