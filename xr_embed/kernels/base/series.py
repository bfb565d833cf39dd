"""What every analysis needs to know about a series: its extent, spread and ranks."""

from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.jit import kernel

FINEST = 1e-6  # in standard deviations: closer values differ by rounding error alone


class Summary(NamedTuple):
    first: Ints  # the first valid sample
    span: Ints  # samples from the first valid one to the last
    valid: Ints
    mean: Floats
    std: Floats  # exactly 0 for a constant or empty series

    def take(self, rows: Ints | Bools) -> "Summary":
        return Summary._make(each[rows] for each in self)


def summarise(x: Floats) -> Summary:
    rows = len(x)
    first, span, valid = np.zeros((3, rows), np.int64)
    summary = Summary(first, span, valid, np.zeros(rows), np.zeros(rows))
    _summarise(np.ascontiguousarray(x), *summary)
    return summary


@kernel
def _summarise(x: Floats, first: Ints, span: Ints, valid: Ints, mean: Floats, std: Floats) -> None:
    for row in range(len(x)):
        start, stop = 0, x.shape[1]
        while start < stop and np.isnan(x[row, start]):
            start += 1
        while start < stop and np.isnan(x[row, stop - 1]):
            stop -= 1
        if start == stop:
            continue
        # Measuring from the first value makes a constant's spread exactly 0.
        origin, count, total, squares = x[row, start], 0, 0.0, 0.0
        for i in range(start, stop):
            value = x[row, np.uint64(i)]
            count += not np.isnan(value)
            total += 0.0 if np.isnan(value) else value - origin
        for i in range(start, stop):
            value = x[row, np.uint64(i)]
            squares += 0.0 if np.isnan(value) else (value - origin - total / count) ** 2
        first[row], span[row], valid[row] = start, stop - start, count
        mean[row], std[row] = origin + total / count, np.sqrt(squares / count)


def standardise(x: Floats, summary: Summary) -> Floats:
    """Mean 0 and variance 1; NaN throughout for a constant series."""
    return (x - summary.mean[:, None]) / np.where(summary.std > 0, summary.std, np.nan)[:, None]


def normal_scores(x: Floats, summary: Summary) -> Floats:
    """Replace each value by the Gaussian quantile of its rank; equal values share theirs."""
    from scipy.special import ndtri

    order = np.argsort(x, axis=1)
    ordered = np.take_along_axis(x, order, axis=1)
    ranks = np.arange(x.shape[1]) + 0.5  # NaN sorts last, past any quantile
    if (ordered[:, 1:] == ordered[:, :-1]).any():
        ranks = ranks - (place_in_run(ordered) - place_in_run(ordered[:, ::-1])[:, ::-1]) / 2
    scores = np.empty_like(x)
    np.put_along_axis(scores, order, ndtri(ranks / summary.valid[:, None]), axis=1)
    return np.asarray(scores / summarise(scores).std[:, None])


def place_in_run(ordered: Floats) -> Ints:
    """Count the values before each one that equal it, in rows that are sorted."""
    places = np.arange(ordered.shape[1])
    starts = np.zeros(ordered.shape, np.int64)
    np.multiply(ordered[:, 1:] != ordered[:, :-1], places[1:], out=starts[:, 1:])
    return np.asarray(places - np.maximum.accumulate(starts, axis=1))


def sample_of(usable: Bools, size: int, seed: int) -> Bools:
    """Keep a seeded random choice of at most `size` of each series' usable samples."""
    chosen = usable.copy()
    for row in np.flatnonzero(usable.sum(axis=1) > size):
        candidates = np.flatnonzero(usable[row])
        chosen[row] = False
        chosen[row, np.random.default_rng(seed).choice(candidates, size, replace=False)] = True
    return chosen


def listed(chosen: Bools) -> Ints:
    """Each series' chosen samples, in order; -1 fills the rows of those that have fewer."""
    counts = chosen.sum(axis=1)
    samples = np.full((len(chosen), counts.max(initial=0)), -1, np.int64)
    samples[np.arange(samples.shape[1]) < counts[:, None]] = chosen.nonzero()[1]
    return samples
