"""Some of many times, scattered over all of them."""

import numpy as np

from xr_embed.kernels import Bools, Ints
from xr_embed.kernels.base.draws import GOLDEN
from xr_embed.kernels.base.jit import kernel


def scattered(times: Ints, most: int) -> Ints:
    if len(times) <= most:
        return times
    return np.asarray(times[scattered_origins(np.ones((1, len(times)), np.bool_), 1.0, most)[0]])


@kernel
def scattered_origins(usable: Bools, share: float, count: int) -> Ints:
    """Up to `count` of the last `share` of each series' usable samples, after -1 for the rest."""
    origins, candidates = np.full((len(usable), count), -1), np.empty(usable.shape[1], np.int64)
    for row in range(len(usable)):
        found = 0
        for i in range(usable.shape[1]):
            candidates[found] = i
            found += usable[row, i]
        pool = int(found * share)
        taken = min(pool, count)
        for at in range(taken):
            low, high = at * pool // taken, (at + 1) * pool // taken
            # Not an even stride, which could meet a cycle at the same phase every time.
            pick = low + int((high - low) * (at * GOLDEN % 1))
            origins[row, count - taken + at] = candidates[found - pool + pick]
    return origins
