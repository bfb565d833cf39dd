"""Which variables and times of a state have enough values to take part in its components."""

from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.census import Census, factors, slabs

# Shares of the usual number of values. A variable that misses more would have its mean and its
# pattern extrapolated, and a time that misses more its scores.
_LEAST_OF_RECORD = 0.75
_LEAST_OF_STATE = 0.5
_NEARLY_ALL = 0.95  # of the values that the best tenth of the variables have


class Coverage(NamedTuple):
    census: Census
    factor: Floats  # multiplies each variable; 0 for one that is left out
    usable: Bools  # the times at which enough of the state is present
    least_present: int  # the number of variables that is enough

    @property
    def kept(self) -> Ints:
        return np.flatnonzero(self.factor)

    @property
    def is_complete(self) -> bool:
        """Whether the variables that are kept have all the usable times, and no others."""
        valid = self.census.valid[self.kept]
        return bool((valid == self.usable.sum()).all() and not self._misses_usable_times())

    def best_covered(self) -> "Coverage":
        """Leave out the variables with long gaps. A fit that starts with them finds false modes."""
        valid = self.census.valid
        best = np.quantile(valid[self.kept], 0.9) if self.factor.any() else 0
        return self._replace(factor=np.where(valid >= _NEARLY_ALL * best, self.factor, 0.0))

    def extended(self, longer: Census) -> "Coverage":
        """The same choices and means, over a record that goes on."""
        usable = _present(longer, self.kept) >= self.least_present
        return self._replace(census=longer._replace(mean=self.census.mean), usable=usable)

    def _misses_usable_times(self) -> bool:
        return bool((self.census.gap_bits[self.kept] & np.packbits(self.usable)).any())


def cover(census: Census, count: int, weights: Floats | None, fields: Ints | None) -> Coverage:
    """Choose the variables and the times for `count` components."""
    varies = factors(census.variance, weights, fields) > 0
    common = census.valid >= _LEAST_OF_RECORD * _usual(census.valid[varies])
    factor = factors(np.where(common, census.variance, 0.0), weights, fields)
    kept = np.flatnonzero(factor)
    present = _present(census, kept)
    least = max(int(np.ceil(_LEAST_OF_STATE * _usual(present))), min(count, len(kept)), 1)
    return Coverage(census, factor, present >= least, least)


def _present(census: Census, kept: Ints) -> Ints:
    """How many of the variables `kept` have a value at each time."""
    present = np.full(census.length, len(kept))
    for rows in slabs(len(kept), census.length):
        present -= census.gaps_of(kept[rows]).sum(axis=0)
    return present


def _usual(counts: Ints) -> int:
    """The median of the counts, weighted by themselves, so that nearly empty ones have no say."""
    if not len(counts):
        return 0
    ordered = np.sort(counts)
    return int(ordered[np.searchsorted(np.cumsum(ordered), ordered.sum() / 2)])
