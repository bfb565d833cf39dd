"""The part of a series' record on which each driver is tested.

A driver says nothing where it is missing. If the own past were fitted there too, it would take out
only part of what the driver has in common with it, and the rest would drown the evidence.
"""

import numpy as np

from xr_embed.kernels import Bools, Ints

_LONGEST_BRIDGED = 32  # samples of a gap; to cut out short ones would break up the own past


def covered(known: Bools, before: int, after: int) -> Bools:
    """Along the last axis: the known times with their margins, and short gaps between them."""
    if known.all():
        return known
    times, far = np.arange(known.shape[-1]), 2 * known.shape[-1] + _LONGEST_BRIDGED + before + after
    previous = np.maximum.accumulate(np.where(known, times, -far), axis=-1)
    following = np.minimum.accumulate(np.where(known, times, far)[..., ::-1], axis=-1)[..., ::-1]
    is_bridged = following - previous - 1 <= _LONGEST_BRIDGED
    return np.asarray(is_bridged | (following - times <= before) | (times - previous <= after))


def shared_periods(known: Bools, drivers: Bools) -> list[tuple[Bools, Ints]]:
    """Each distinct part of the `known` times that `drivers` cover, and the places of those."""
    shared = drivers & known
    if len(shared) and (shared == shared[0]).all():
        return [(shared[0], np.arange(len(shared)))]
    places: dict[bytes, list[int]] = {}
    for place, times in enumerate(np.packbits(shared, axis=1)):
        places.setdefault(times.tobytes(), []).append(place)
    return [(shared[each[0]], np.array(each)) for each in places.values()]
