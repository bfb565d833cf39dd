"""Convergent cross-mapping: targets recovered from the neighbours of a series' delay vectors."""

from itertools import pairwise
from threading import Lock
from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Bools, Floats, Ints, Samples
from xr_embed.kernels.base.counts import Given
from xr_embed.kernels.base.draws import mix, uniform
from xr_embed.kernels.base.jit import kernel
from xr_embed.kernels.base.lanes import WIDTH, load, splat, store
from xr_embed.kernels.base.pieces import in_pieces
from xr_embed.kernels.base.series import FINEST, listed, sample_of, standardise, summarise
from xr_embed.kernels.base.signals import Signals
from xr_embed.kernels.base.status import Status, first_reason
from xr_embed.kernels.dynamics.surrogates import Null, as_low, draw, each_piece, p_value
from xr_embed.kernels.reconstruction.dimension import FEWEST_VECTORS
from xr_embed.kernels.reconstruction.settling import Policy, settle
from xr_embed.kernels.search.simplex import Simplex
from xr_embed.kernels.search.states import States

_MOST_ESTIMATES = 30_000  # a correlation over so many is good to the third digit
_STEPS_PER_SAMPLE = 10_000  # of a search; it also keeps a piece within the cache


class Family(NamedTuple):
    """Targets with the same gaps. They leave the same vectors usable, and so share neighbours."""

    columns: Ints  # their places among the targets
    valid: Bools  # by series and time
    start: int  # their first lane


class Targets(NamedTuple):
    """The first axis of each array is the series, or has length 1 if all have the same targets."""

    lanes: Floats  # standardised, family by family, as `_in_lanes` lays them out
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


class Skill(NamedTuple):
    """Indexed by series and target, and `corr` by library size too."""

    corr: Floats
    vectors: Ints
    p_value: Floats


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
    return Targets(_in_lanes(z, order), families, present, varying)


def cross_map(
    signals: Signals,
    given: Given,
    other: Targets,
    sizes: Ints,
    samples: int,
    surrogates: int,
    null: Null,
) -> dict[str, Floats | Ints]:
    """Return results by row and target."""
    states, own_status, used = settle(signals, given, Policy.CROSS_MAP)
    skill = _skill(states, other, sizes, samples, surrogates, null)
    own_status = np.broadcast_to(own_status[:, None], skill.vectors.shape)
    reasons = {
        Status.NO_DATA: ~other.present | (own_status == Status.NO_DATA),
        Status.CONSTANT: ~other.varying | (own_status == Status.CONSTANT),
        Status.NO_DELAY: own_status == Status.NO_DELAY,
        Status.NOT_UNFOLDED: own_status == Status.NOT_UNFOLDED,
        Status.TOO_SHORT: np.isnan(skill.corr).all(axis=2),
    }
    return {
        **{name: values[:, None] for name, values in used.items()},
        "corr": skill.corr,
        "n": skill.vectors,
        "p_value": skill.p_value,
        "status": first_reason(reasons),
    }


def _skill(
    states: States, targets: Targets, sizes: Ints, samples: int, surrogates: int, null: Null
) -> Skill:
    """Average over `samples` random libraries of each size; a size beyond the data takes it all."""
    shape = (len(states.d), targets.present.shape[1])
    skill = Skill(
        np.full((*shape, len(sizes)), np.nan), np.zeros(shape, np.int64), np.full(shape, np.nan)
    )
    complete = states.complete()
    for family in targets.families:
        usable = complete & family.valid
        if not usable.any():
            continue
        counts, columns = usable.sum(axis=1), family.columns
        queries = sample_of(usable, _MOST_ESTIMATES, null.seed)
        pairing = _Pairing(states, usable, queries, listed(queries))
        skill.vectors[:, columns] = counts[:, None]
        corr = pairing.subsampled(targets.lanes, family, sizes, samples, null.seed)
        if surrogates or (counts <= sizes.max()).any():
            weights = pairing.weights(np.arange(len(usable)), usable)
            full = _correlations(weights, targets.lanes, family.start, len(columns))
            corr = np.where((sizes >= counts[:, None])[:, None], full[:, :, None], corr)
            if surrogates:
                skill.p_value[:, columns] = _test(weights, full, targets, family, surrogates, null)
        skill.corr[:, columns] = corr
    return skill


class _Pairing(NamedTuple):
    """A batch of series with the vectors at which one family of targets is known."""

    states: States
    usable: Bools
    queries: Bools
    times: Ints  # the queries, listed

    def weights(self, rows: Ints, library: Bools) -> Weights:
        """`rows` names the series of each library."""
        queries = self.queries[rows]
        if np.array_equal(library, queries):  # the search then lays the vectors out only once
            queries = library
        sample, weight, total, k = Simplex.find(self.states.take(rows), library, queries)
        weight /= total[..., None]
        return Weights(sample[:, :, 0], weight[:, :, 0], k.ravel(), rows, self.times)

    def subsampled(
        self, lanes: Floats, family: Family, sizes: Ints, samples: int, seed: int
    ) -> Floats:
        """The mean correlation by series, target and size; NaN for sizes that take all vectors."""
        rows, places = np.nonzero(sizes < self.usable.sum(axis=1)[:, None])
        alike = np.lexsort((self.states.d[rows], places))  # a piece's costliest item sets its cost
        rows, places = rows[alike], places[alike]
        each = np.empty((len(rows) * samples, len(family.columns)))

        def work(start: int, stop: int) -> None:
            items, numbers = np.divmod(np.arange(start, stop), samples)
            library = _libraries(self.usable[rows[items]], sizes[places[items]], seed, numbers)
            weights = self.weights(rows[items], library)
            each[start:stop] = _correlations(weights, lanes, family.start, each.shape[1])

        in_pieces(work, len(each), _STEPS_PER_SAMPLE * self.usable.shape[1])
        corr = np.full((len(self.usable), each.shape[1], len(sizes)), np.nan)
        # In turn, because the last digits of NumPy's sum depend on the array's shape.
        corr[rows, :, places] = sum(each[number::samples] for number in range(samples)) / samples
        return corr


def _test(
    weights: Weights, corr: Floats, targets: Targets, family: Family, count: int, null: Null
) -> Floats:
    """Surrogates of a target have its gaps, so the same neighbours serve them."""
    series, _, n, _ = targets.lanes.shape
    rivals, lock = np.zeros(corr.shape, np.int64), Lock()

    def score(members: Ints, numbers: Ints) -> None:
        blocks, lanes = np.divmod(family.start + members, WIDTH)
        originals = targets.lanes.transpose(0, 1, 3, 2)[:, blocks, lanes]
        drawn = draw(np.ascontiguousarray(originals).reshape(-1, n), np.tile(numbers, series), null)
        laid_out = _in_lanes(drawn.reshape(series, -1, n), np.arange(len(members)))
        others = _correlations(weights, laid_out, 0, len(members))
        with lock:
            np.add.at(rivals.T, members, as_low(-others, -corr[:, members]).T)

    each_piece(len(family.columns), series * n, count, score)
    return p_value(corr, rivals, count)


def _correlations(weights: Weights, lanes: Floats, start: int, count: int) -> Floats:
    """By library, for `count` targets from lane `start` on."""
    first, stop = start // WIDTH, -(-(start + count) // WIDTH)
    corr = np.empty((len(weights.rows), stop - first, WIDTH))

    def work(begin: int, end: int) -> None:
        _correlate(weights, lanes, first, corr, begin, end)

    in_pieces(work, len(corr) * (stop - first), WIDTH * weights.sample[0].size)
    return corr.reshape(len(corr), -1)[:, start % WIDTH :][:, :count]


@kernel
def _in_lanes(z: Floats, order: Ints) -> Floats:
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
def _libraries(usable: Bools, sizes: Ints, seed: int, numbers: Ints) -> Bools:
    """Choose `sizes[row]` of each row's usable vectors, by Knuth's selection sampling."""
    chosen = usable.copy()
    for row in range(len(usable)):
        key, wanted, left = mix(mix(seed, sizes[row]), numbers[row]), sizes[row], 0
        for candidate in usable[row]:
            left += candidate
        for i in range(usable.shape[1]):
            if usable[row, i]:
                chosen[row, i] = uniform(key, left) * left < wanted
                wanted, left = wanted - chosen[row, i], left - 1
    return chosen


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
