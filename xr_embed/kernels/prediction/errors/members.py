"""Equally likely paths, by the Schaake shuffle (Clark and others 2004).

At each lead the members are evenly spaced quantiles. They are dealt out in the order of the errors
that followed some past origins, one origin for each member. Those depend on the time axis and the
seed alone, so paths hang together across leads and across series as the errors did.
"""

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.draws import mix, uniform
from xr_embed.kernels.base.jit import kernel

_LEAST_POOL, _POOL_PER_MEMBER, _POOL_PER_LEAD = 100, 8, 4  # origins
_POOLED_SHARE = 0.8  # of the past; the earliest errors are those of tiny libraries
_REDRAWS = 32
# A sort key has a ratio in its high bits, and the member's number in the low ones.
_NUMBERS, _STEPS_PER_RATIO, _LARGEST_RATIO = 1 << 20, 1 << 24, 1e5


def levels(members: int) -> Floats:
    return np.asarray((np.arange(members) + 0.5) / members)


class Shuffle:
    """Takes the leads a few at a time, the shortest first."""

    def __init__(self, origins: Ints, since: Ints, longest: int, members: int, seed: int) -> None:
        """The last origins are the inits, which come so many samples `since` the call's start."""
        self._origins, inits = origins, np.array(origins[0, -len(since) :])
        self._picks = _picks(inits, since, longest, members, seed)
        # By series, init and member. A lead without errors keeps those of the lead before.
        self._keys = np.tile(self._picks * _NUMBERS + np.arange(members), (len(origins), 1, 1))

    def deal(self, quantiles: Floats, ratios: Floats, leads: Ints) -> Floats:
        """`quantiles` are by series, init, lead and level, and `ratios` by series, lead, origin."""
        keys, members = np.empty(quantiles.shape, np.int64), np.empty(quantiles.shape)
        _follow(np.ascontiguousarray(ratios), self._origins, leads, self._picks, self._keys, keys)
        keys.sort(axis=3)
        keys &= _NUMBERS - 1
        np.put_along_axis(members, keys, quantiles, axis=3)
        return members


@kernel
def _picks(inits: Ints, since: Ints, longest: int, members: int, seed: int) -> Ints:
    """By init: a slot from each stretch of the latest ones with outcomes, in random order.

    A series that is too young for one draws again.
    """
    picks = np.zeros((len(inits), members), np.int64)
    pool = max(_LEAST_POOL, _POOL_PER_MEMBER * members, _POOL_PER_LEAD * longest)
    for at, init in enumerate(inits):
        key, gap = mix(mix(seed, 0), since[at]), min(longest, init // 3 + 1)
        own = max(int(_POOLED_SHARE * init) - gap, 1)
        for member in range(members):
            back = int(pool * (member + uniform(key, 2 * member)) / members)
            for again in range(_REDRAWS):  # the same draws for all, so that most picks are shared
                if back >= own:
                    back = int(pool * uniform(mix(key, -1 - member), again))
            back = gap + back % own
            other = int((member + 1) * uniform(key, 2 * member + 1))
            picks[at, member], picks[at, other] = picks[at, other], init - back
    return picks


@kernel
def _follow(
    ratios: Floats, all_origins: Ints, leads: Ints, picks: Ints, latest: Ints, keys: Ints
) -> None:
    """A slot without an error borrows the one before, or else the nearest."""
    inits, size = picks.shape
    errors = np.empty(all_origins.max() + 1, np.int64)
    for row, column in np.ndindex(len(all_origins), len(leads)):
        origins, begin, end = all_origins[row], len(errors), 0
        for at, origin in enumerate(origins):
            ratio = ratios[row, column, at]
            if not np.isnan(ratio):
                begin = min(begin, origin)
                for slot in range(max(end, begin), origin):
                    errors[slot] = errors[slot - 1]
                ratio = min(max(ratio, -_LARGEST_RATIO), _LARGEST_RATIO)
                errors[origin], end = int(ratio * _STEPS_PER_RATIO) * _NUMBERS, origin + 1
        for init in range(inits):
            known = origins[len(origins) - inits + init] - leads[column] + 1
            for member in range(size):
                if known > begin + 1:
                    slot = min(max(picks[init, member], begin), known - 1, end - 1)
                    latest[row, init, member] = errors[slot] + member
                keys[row, init, column, member] = latest[row, init, member]
