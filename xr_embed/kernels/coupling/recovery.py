"""Targets estimated from given neighbours, many at a time, and how well that succeeds."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Bools, Floats, Ints, Samples
from xr_embed.kernels.base.jit import kernel
from xr_embed.kernels.base.lanes import WIDTH, load, splat, store
from xr_embed.kernels.base.pieces import in_pieces
from xr_embed.kernels.base.series import FINEST, standardise, summarise
from xr_embed.kernels.reconstruction.dimension import FEWEST_VECTORS


class Family(NamedTuple):
    """Targets with the same gaps. They leave the same vectors usable, and so share neighbours."""

    columns: Ints  # their places among the targets
    valid: Bools  # by series and time
    start: int  # their first lane


class Targets(NamedTuple):
    """The first axis of each array is the series, or has length 1 if all have the same targets."""

    lanes: Floats  # standardised, family by family, as `in_lanes` lays them out
    families: list[Family]
    present: Bools  # by series and target
    varying: Bools

    def take(self, rows: Ints) -> "Targets":
        if len(self.lanes) == 1:
            return self
        families = [each._replace(valid=each.valid[rows]) for each in self.families]
        return Targets(self.lanes[rows], families, self.present[rows], self.varying[rows])


class Weights(NamedTuple):
    """A `Simplex` for each library, whose weights sum to 1, or are NaN for too few neighbours."""

    sample: Samples  # by library, query and rank
    weight: Floats
    k: Ints
    rows: Ints  # the series of each library
    times: Ints  # of the queries, by series


def prepare(values: Floats) -> Targets:
    """Sort targets, given by series, target and time, into families."""
    series, count, n = values.shape
    summary = summarise(values.reshape(-1, n))
    z = standardise(values.reshape(-1, n), summary).reshape(values.shape)
    patterns = np.packbits(np.isnan(z), axis=2).transpose(1, 0, 2).reshape(count, -1)
    keys = np.ascontiguousarray(patterns).view(f"V{patterns.shape[1]}").ravel()
    order = np.argsort(keys, kind="stable")
    starts = np.flatnonzero(keys[order[1:]] != keys[order[:-1]]) + 1
    families = [
        Family(order[start:stop], ~np.isnan(z[:, order[start]]), start)
        for start, stop in pairwise([0, *starts.tolist(), count])
    ]
    present, varying = ((each > 0).reshape(series, count) for each in (summary.valid, summary.std))
    return Targets(in_lanes(z, order), families, present, varying)


def correlations(weights: Weights, lanes: Floats, start: int, count: int) -> Floats:
    """By library, for `count` targets from lane `start` on."""
    first, stop = start // WIDTH, -(-(start + count) // WIDTH)
    corr = np.empty((len(weights.rows), stop - first, WIDTH))

    def work(begin: int, end: int) -> None:
        _correlate(weights, lanes, first, corr, begin, end)

    in_pieces(work, len(corr) * (stop - first), WIDTH * weights.sample[0].size)
    return corr.reshape(len(corr), -1)[:, start % WIDTH :][:, :count]


@kernel
def in_lanes(z: Floats, order: Ints) -> Floats:
    """Put target `order[i]` at `[:, i // WIDTH, :, i % WIDTH]`, so that one load reads several."""
    series, count, n = z.shape
    lanes = np.empty((series, (count + WIDTH - 1) // WIDTH, n, WIDTH))
    for row in range(series):
        for place in range(lanes.shape[1] * WIDTH):
            target = order[min(place, count - 1)]
            for t in range(n):
                lanes[row, place // WIDTH, t, place % WIDTH] = z[row, target, t]
    return lanes


@kernel
def _correlate(
    simplexes: Weights, lanes: Floats, first_block: int, corr: Floats, start: int, stop: int
) -> None:
    """Pearson's correlation of estimates a with targets b, a block of targets at a time."""
    sample, weight, k, rows, times = simplexes
    sums = np.empty((5, WIDTH))
    for item in range(start, stop):
        library, block = divmod(item, corr.shape[1])
        values = lanes[rows[library] if len(lanes) > 1 else 0, first_block + block]
        samples, weights, n = sample[library], weight[library], 0
        a = b = aa = bb = ab = splat(0.0)
        for i in range(len(samples)):
            if np.isnan(weights[i, 0]):
                continue
            estimate, actual = splat(0.0), load(values, times[rows[library], i] * WIDTH)
            for rank in range(k[library]):
                estimate = estimate + splat(weights[i, rank]) * load(
                    values, samples[i, rank] * WIDTH
                )
            a, b, n = a + estimate, b + actual, n + 1
            aa, bb, ab = aa + estimate * estimate, bb + actual * actual, ab + estimate * actual
        for place, total in enumerate((a, b, aa, bb, ab)):
            store(sums, place * WIDTH, total)
        for lane in range(WIDTH):
            mean_a, mean_b = sums[0, lane] / n, sums[1, lane] / n
            var_a, var_b = sums[2, lane] / n - mean_a**2, sums[3, lane] / n - mean_b**2
            value = (sums[4, lane] / n - mean_a * mean_b) / np.sqrt(var_a * var_b)
            value = min(max(value, -1.0), 1.0) if var_a > FINEST**2 else 0.0  # one estimate for all
            corr[library, block, lane] = (
                value if n >= FEWEST_VECTORS and var_b > FINEST**2 else np.nan
            )
