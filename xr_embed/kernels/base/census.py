"""What one reading of a state tells: each variable's mean, spread and gaps, and so its scale.

A state is an array of shape (variable, time) with NaN in the gaps. It may have any real dtype
and layout, since it is only ever converted a slab at a time.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.series import summarise

Values = NDArray[Any]

_SLAB_VALUES = 1 << 18  # stays in the cache


class Census(NamedTuple):
    length: int
    valid: Ints
    mean: Floats
    variance: Floats  # exactly 0 for a constant or empty variable
    gap_bits: NDArray[np.uint8]  # eight times to a byte

    def gaps_of(self, variables: slice | Ints) -> Bools:
        return np.unpackbits(self.gap_bits[variables], axis=1, count=self.length).view(bool)


def slabs(count: int, values_each: int) -> list[slice]:
    """Cut `count` rows into runs that are worth a NumPy call."""
    size = max(_SLAB_VALUES // max(values_each, 1), 1)
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def blank_census(variables: int, length: int) -> Census:
    bits = np.zeros((variables, -(-length // 8)), np.uint8)
    valid = np.zeros(variables, np.int64)
    return Census(length, valid, np.zeros(variables), np.zeros(variables), bits)


def take_census(x: Values) -> Census:
    census = blank_census(*x.shape)
    for rows in slabs(*x.shape):
        values = np.array(x[rows], float, order="C")
        summary = summarise(values)
        census.valid[rows] = summary.valid
        census.mean[rows] = summary.mean
        census.variance[rows] = summary.std**2
        census.gap_bits[rows] = np.packbits(np.isnan(values), axis=1)
    return census


def in_sequence(periods: Sequence[Census]) -> Census:
    """Join the censuses of the same variables over successive periods."""
    whole = blank_census(len(periods[0].valid), sum(each.length for each in periods))
    _, valid, mean, variance, bits = whole
    for period in periods:
        valid += period.valid
        share = period.valid / np.maximum(valid, 1)
        shift = period.mean - mean
        variance[:] = (1 - share) * (variance + share * shift**2) + share * period.variance
        mean += share * shift
    for rows in slabs(len(valid), whole.length):
        bits[rows] = np.packbits(np.hstack([each.gaps_of(rows) for each in periods]), axis=1)
    return whole


def factors(variance: Floats, weights: Floats | None, fields: Ints | None) -> Floats:
    """What multiplies each variable; 0 for one that is constant, empty or without weight.

    Without `weights`, each variable gets a variance of 1. `fields` numbers the field that each
    variable belongs to, and gives each field a total variance of 1 after the weights.
    """
    if weights is None:
        return _over_root(variance)
    weights = np.where((variance > 0) & (weights > 0), weights, 0.0)
    if fields is None:
        return weights
    totals = np.bincount(fields, weights**2 * variance).astype(float)
    return weights * _over_root(totals)[fields]


def _over_root(variance: Floats) -> Floats:
    return 1 / np.sqrt(np.where(variance > 0, variance, np.inf))


def centred(x: Values, mean: Floats) -> Floats:
    """Departures from each variable's mean, with 0 in the gaps."""
    departures: Floats = np.subtract(x, mean[:, None], dtype=float)
    np.copyto(departures, 0.0, where=np.isnan(departures))
    return departures
