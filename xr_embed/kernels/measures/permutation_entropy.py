"""Permutation entropy (Bandt and Pompe 2002): how evenly delay vectors take the d! orders.

An order is numbered by its Lehmer code, whose digit a counts the later entries that are smaller
than entry a. With ties, each digit may also count any of the later entries that are equal,
whatever the other digits do. So a vector's possible orders are those between two codes.

The values are read directly: to summarise them as `Signals` would take longer than all the rest.
"""

import math

import numpy as np

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.counts import as_counts
from xr_embed.kernels.base.jit import helper, kernel
from xr_embed.kernels.base.lattice import find_lattice
from xr_embed.kernels.base.pieces import in_pieces

_FEWEST_VECTORS = 2  # a single one would pass for perfect order
_NEARLY = 1e-9  # of a value: closer ones may be one level of rounded data, as in `find_lattice`
_SLOTS = 1024  # kinds of vector that are counted before they are shared out; all, up to d = 4
_STRIP = 1024  # vectors that stay in the fastest cache
_GAP = -1e18  # outweighs any key
_STEPS_PER_COMPARISON = 10


def permutation_entropy(x: Floats, tau: Floats, d: Floats) -> Floats:
    """From 0 to 1, for each row."""
    delays, orders = as_counts(tau), as_counts(d)
    entropy, doubtful = _entropies(x, delays, orders)
    # Differences of rounded prices, say, are tied but for their last bits.
    if len(rows := np.flatnonzero(doubtful)):
        levels = find_lattice(np.sort(x[rows], axis=1)).levels(x[rows])
        entropy[rows], _ = _entropies(levels, delays[rows], orders[rows])
    return entropy


def _entropies(x: Floats, tau: Ints, d: Ints) -> tuple[Floats, Bools]:
    """Also say which rows have values that are nearly tied."""
    entropy, doubtful = np.full(len(x), np.nan), np.zeros(len(x), np.bool_)
    most = int(d.max(initial=0))
    factorials = np.array([math.factorial(n) for n in range(most + 1)])

    def work(start: int, stop: int) -> None:
        _measure(x, tau, d, factorials, entropy, doubtful, start, stop)

    in_pieces(work, len(x), x.shape[1] * (most**2 * _STEPS_PER_COMPARISON + factorials[-1]))
    return entropy, doubtful


@helper
def _varies(series: Floats) -> bool:
    first = np.nan
    for value in series:
        if value < first or value > first:
            return True
        first = value if np.isnan(first) else first
    return False


@helper
def _compare(early: Floats, late: Floats, if_smaller: float, if_equal: float, keys: Floats) -> bool:
    """Add one pair of entries to each vector's key. Say whether any are nearly tied."""
    nearly = False
    for i in range(len(keys)):
        a, b = early[np.uint64(i)], late[np.uint64(i)]
        not_smaller = if_equal if a == b else (0.0 if a < b else _GAP)
        keys[np.uint64(i)] += if_smaller if b < a else not_smaller
        nearly |= (a != b) & (abs(a - b) <= _NEARLY * abs(a))
    return nearly


@helper
def _share_out(key: int, count: int, d: int, factorials: Ints, codes: Ints, shares: Ints) -> None:
    """Give `count` vectors, of d! parts each, equally to the orders that they could have."""
    least, greatest = divmod(key, factorials[d])
    codes[0], ways = least, 1
    for digit in range(1, d if least < greatest else 0):
        weight = factorials[digit]
        ties = greatest // weight % (digit + 1) - least // weight % (digit + 1)
        for way in range(ways * ties):
            codes[np.uint64(ways + way)] = codes[np.uint64(way)] + weight
        ways *= ties + 1
    parts = count * (factorials[d] // ways)
    for way in range(ways):
        shares[np.uint64(codes[np.uint64(way)])] += parts


@kernel
def _measure(
    x: Floats,
    tau: Ints,
    orders: Ints,
    factorials: Ints,
    entropy: Floats,
    doubtful: Bools,
    start: int,
    stop: int,
) -> None:
    """A vector's key is its least code times d!, plus its greatest."""
    room, held, counts = np.empty(_STRIP), np.zeros(_SLOTS, np.int64), np.zeros(_SLOTS, np.int64)
    codes, shares = np.empty(factorials[-1], np.int64), np.empty(factorials[-1], np.int64)
    for row in range(start, stop):
        series, d, lag = x[row], orders[row], tau[row]
        if not d or not lag or not _varies(series):
            continue
        possible, vectors = factorials[d], len(series) - (d - 1) * lag
        shares[:possible] = 0
        for first in range(0, vectors, _STRIP):
            keys = room[: min(_STRIP, vectors - first)]
            keys[:] = 0.0
            for a in range(d):
                weight, early = float(factorials[d - 1 - a]), series[first + a * lag :]
                for b in range(a + 1, d):
                    late = series[first + b * lag :]
                    doubtful[row] |= _compare(early, late, weight * (possible + 1), weight, keys)
            for each in keys:
                key = int(max(each, -1.0))
                slot = np.uint64(key & (_SLOTS - 1))
                if held[slot] != key:
                    if counts[slot] and held[slot] >= 0:
                        _share_out(held[slot], counts[slot], d, factorials, codes, shares)
                    held[slot], counts[slot] = key, 0
                counts[slot] += 1
        for place in range(min(_SLOTS, possible**2)):
            if counts[place] and held[place] >= 0:
                _share_out(held[place], counts[place], d, factorials, codes, shares)
            counts[place] = 0
        if shares[:possible].sum() >= _FEWEST_VECTORS * possible:
            entropy[row] = min(_nats(shares[:possible]) / np.log(possible), 1.0)


@helper
def _nats(counts: Ints) -> float:
    """Shannon's entropy of the shares that `counts` have of their sum."""
    total, entropy = counts.sum(), 0.0
    for count in counts:
        if count:
            entropy += count / total * np.log(total / count)
    return entropy
