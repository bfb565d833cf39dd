"""Classes that were equally frequent in the library, at each time of the year and of the day."""

from dataclasses import replace

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.prediction.settings import Backtest

# Places in a cycle, and how many on each side count as the same time: 25 days in a year.
_YEAR, _DAY = (72, 2), (24, 0)
_FEWEST_CYCLES = 1.99
_KEPT_BITS = 6  # of the count of samples since the start: a library is taken anew as they change


def edges(x: Floats, backtest: Backtest, leads: Ints) -> Floats:
    """Those between the classes of `x`, by series, init, lead and edge."""
    count, inits = backtest.categories, backtest.inits
    result = np.full((len(x), len(inits), len(leads), max(count - 1, 0)), np.nan)
    if not result.size:
        return result
    places, sizes, reaches = _places(backtest, x.shape[1])
    wanted = places.take(inits[:, None] + leads, axis=0, mode="clip")
    lasts = np.broadcast_to(np.minimum(inits, backtest.limit)[:, None], wanted.shape[:2])
    for place in np.unique(wanted.reshape(-1, len(sizes)), axis=0):
        apart = (places[: x.shape[1]] - place) % sizes
        slots = np.flatnonzero((np.minimum(apart, sizes - apart) <= reaches).all(axis=1))
        at, column = np.nonzero((wanted == place).all(axis=2))
        libraries = _libraries(slots, lasts[at, column], backtest)
        distinct, which = np.unique(libraries, axis=0, return_inverse=True)
        found = [_quantiles(x[:, slots[low:high]], count) for low, high in distinct]
        result[:, at, column] = np.stack(found, axis=1)[:, which.ravel()]
    # A young series has too few samples at some times of the year, and takes all of its own.
    rows = np.flatnonzero(np.isnan(result).any(axis=(1, 2, 3)) & ~np.isnan(x).all(axis=1))
    if rows.size and sizes.max() > 1:
        own = edges(x[rows], replace(backtest, cycles=()), leads)
        result[rows] = np.where(np.isnan(result[rows]), own, result[rows])
    return result


def probabilities(below: Floats) -> Floats:
    """Of each class, from those up to each edge."""
    return np.asarray(np.diff(below, axis=-1, prepend=0.0, append=1.0))


def ranked_probability_score(below: Floats, edges: Floats, observed: Floats) -> Floats:
    """An outcome on an edge belongs to the class below it."""
    return np.asarray(((below - (observed[..., None] <= edges)) ** 2).sum(axis=-1))


def _places(backtest: Backtest, samples: int) -> tuple[Ints, Ints, Ints]:
    """By slot and cycle, for those that the first library spans twice; their sizes and reach."""
    known = min(backtest.start + 1, backtest.window or samples)
    turns, grids = [], []
    for number, cycle in enumerate(backtest.cycles):
        if known >= _FEWEST_CYCLES * cycle.period:
            turns.append(cycle.turns)
            grids.append(_DAY if number else _YEAR)
    if not turns:
        return np.zeros((samples, 1), np.int64), np.ones(1, np.int64), np.zeros(1, np.int64)
    sizes, reaches = np.transpose(grids)
    return np.rint(np.column_stack(turns) * sizes).astype(np.int64) % sizes, sizes, reaches


def _libraries(slots: Ints, lasts: Ints, backtest: Backtest) -> Ints:
    """The range among `slots` of each library that ends at one of `lasts`."""
    high, first = (
        np.searchsorted(slots, lasts, "right"),
        np.searchsorted(slots, backtest.start, "right"),
    )
    low, new = np.zeros(len(lasts), np.int64), high - first
    if backtest.window:
        low = np.searchsorted(slots, lasts - backtest.window + backtest.average)
    step = 1 << np.maximum(np.frexp(np.minimum(new, high - low))[1] - _KEPT_BITS, 0)
    return np.column_stack([low + (low > 0) * ((first - low) % step), high - new % step])


def _quantiles(library: Floats, count: int) -> Floats:
    """As NumPy's `nanquantile`, which takes each row in turn. Fewer than two values give NaN."""
    ranked = np.sort(np.pad(library, ((0, 0), (0, 2)), constant_values=np.nan), axis=1)
    last = np.maximum((~np.isnan(ranked)).sum(axis=1, keepdims=True) - 1, 0)
    place = last * np.arange(1, count) / count
    before = place.astype(np.int64)
    low, high = (np.take_along_axis(ranked, before + step, axis=1) for step in (0, 1))
    return np.asarray(low + (place - before) * (high - low))
