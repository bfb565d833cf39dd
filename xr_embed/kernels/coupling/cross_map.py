"""Convergent cross-mapping: targets recovered from the neighbours of a series' delay vectors."""

import math
from collections.abc import Sequence
from threading import Lock
from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.counts import Given
from xr_embed.kernels.base.draws import mix, uniform
from xr_embed.kernels.base.jit import kernel
from xr_embed.kernels.base.lanes import WIDTH
from xr_embed.kernels.base.pieces import in_pieces
from xr_embed.kernels.base.series import listed, sample_of
from xr_embed.kernels.base.signals import Signals
from xr_embed.kernels.base.status import Status, first_reason
from xr_embed.kernels.coupling.own_past import usual_reach
from xr_embed.kernels.coupling.recovery import Family, Targets, Weights, correlations, in_lanes
from xr_embed.kernels.reconstruction.settling import Policy, settle
from xr_embed.kernels.search.simplex import Simplex
from xr_embed.kernels.search.states import States
from xr_embed.kernels.search.subsets import nearest_members
from xr_embed.kernels.significance.surrogates import Null, as_low, draw, each_piece, p_value

_MOST_ESTIMATES = 30_000  # a correlation over so many is good to the third digit
_STEPS_PER_SAMPLE = 10_000  # of a search; it also keeps a piece within the cache
# One ranking of all vectors beats a search of each library, up to so many vectors.
_RANKED_PER_LIBRARY, _MOST_RANKED, _STEPS_IF_RANKED = 6, 1_000, 2_000
_FEWEST_COORDINATES, _MOST_COORDINATES = 2, 8  # among which an open d is chosen
_NEARLY_BEST = 0.01  # a difference of correlations that is not worth another dimension
_FEWEST_KEPT = 0.5  # of the lowest dimension's vectors; with fewer, a higher one may win by luck


class Resampling(NamedTuple):
    sizes: Ints  # of the libraries; one beyond the data takes it all
    samples: int  # the libraries of each size
    surrogates: int
    null: Null
    searches_lags: bool  # whether the test also tries to recover the targets' earlier values


class Skill(NamedTuple):
    """Indexed by series and target, and `corr` by library size too."""

    corr: Floats
    vectors: Ints
    d: Ints
    p_value: Floats


def cross_map(
    signals: Signals, given: Given, other: Targets, resampling: Resampling
) -> dict[str, Floats | Ints]:
    """Return results by row and target."""
    spare = 0
    if given.d is None:
        lowest = math.ceil(_FEWEST_COORDINATES / signals.variables)
        spare = math.ceil(_MOST_COORDINATES / signals.variables) - lowest
        given = given._replace(d=np.full(signals.rows, float(lowest)))
    states, own_status, used = settle(signals, given, Policy.CROSS_MAP, spare=spare)
    skill = _skill(states, spare, other, resampling)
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
        "d": np.where(skill.d > 0, skill.d, np.nan),
        "corr": skill.corr,
        "n": skill.vectors,
        "p_skill": skill.p_value,
        "status": first_reason(reasons),
    }


def _skill(states: States, spare: int, targets: Targets, resampling: Resampling) -> Skill:
    """Each pair takes the dimension, up to `spare` above the states', that recovers its target."""
    shape = (len(states.d), targets.present.shape[1])
    skill = Skill(
        corr=np.full((*shape, len(resampling.sizes)), np.nan),
        vectors=np.zeros(shape, np.int64),
        d=np.tile(states.d[:, None], shape[1]),
        p_value=np.full(shape, np.nan),
    )
    for family in targets.families:
        pairing, columns = _Pairing.of(states, family.valid, resampling.null.seed), family.columns
        if not pairing.usable.any():
            continue
        counts = pairing.counts(spare)
        full = np.full((spare + 1, shape[0], len(columns)), np.nan)  # by dimension
        if spare or resampling.surrogates or counts.min() <= resampling.sizes.max():
            candidates = pairing.candidates(spare)
            full[:] = [
                correlations(each, targets.lanes, family.start, len(columns)) for each in candidates
            ]
            if resampling.surrogates:
                lags = [usual_reach(count) * resampling.searches_lags for count in counts[0]]
                chances = _test(candidates, np.array(lags), targets, family, resampling)
                skill.p_value[:, columns] = np.where(np.isnan(full[0]), np.nan, chances)
        chosen = (full >= np.fmax.reduce(full) - _NEARLY_BEST).argmax(axis=0)
        skill.d[:, columns] += chosen
        for extra in np.unique(chosen):
            wanted = chosen == extra
            valid = family.valid & wanted.any(axis=1, keepdims=True)
            deeper = _Pairing.of(states._replace(d=states.d + extra), valid, resampling.null.seed)
            takes_all = resampling.sizes >= counts[extra, :, None, None]
            corr = np.where(
                takes_all,
                full[extra, :, :, None],
                deeper.subsampled(targets.lanes, family, resampling),
            )
            rows, places = np.nonzero(wanted)
            skill.corr[rows, columns[places]] = corr[wanted]
            skill.vectors[rows, columns[places]] = counts[extra, rows]
    return skill


class _Pairing(NamedTuple):
    """A batch of series with the vectors at which one family of targets is known."""

    states: States
    usable: Bools
    queries: Bools
    times: Ints  # the queries, listed

    @classmethod
    def of(cls, states: States, valid: Bools, seed: int) -> "_Pairing":
        usable = states.complete() & valid
        queries = sample_of(usable, _MOST_ESTIMATES, seed)
        return cls(states, usable, queries, listed(queries))

    def counts(self, spare: int) -> Ints:
        """The usable vectors, by dimension and series."""
        return np.array(
            [(self.usable & self.states.complete(m)).sum(axis=1) for m in range(spare + 1)]
        )

    def candidates(self, spare: int) -> list[Weights]:
        """The full library's weights in each dimension; NaN where it has too few vectors."""
        counts = self.counts(spare)
        found = self.weights(np.arange(len(self.usable)), self.usable, spare + 1)
        for each, count in zip(found, counts, strict=True):
            each.weight[count < _FEWEST_KEPT * counts[0]] = np.nan
        return found

    def weights(self, rows: Ints, library: Bools, dimensions: int = 1) -> list[Weights]:
        """By dimension. `rows` names the series of each library."""
        queries = self.queries[rows]
        if np.array_equal(library, queries):  # the search then lays the vectors out only once
            queries = library
        states = self.states.take(rows)
        return self._shared_out(Simplex.find(states, library, queries, dimensions=dimensions), rows)

    def weights_by_ranking(self, rows: Ints, library: Bools) -> list[Weights]:
        """The same, and quicker for many libraries of few vectors."""
        k = self.states.d[rows, None] * self.states.variables + 1
        found = nearest_members(self.states, self.usable, rows, library, int(k.max()))
        return self._shared_out(Simplex.of(found, k), rows)

    def _shared_out(self, simplex: Simplex, rows: Ints) -> list[Weights]:
        sample, weight, total, k = simplex
        weight /= total[..., None]
        by_dimension = sample.transpose(2, 0, 1, 3), weight.transpose(2, 0, 1, 3), k.T
        return [
            Weights._make([*map(np.ascontiguousarray, parts), rows, self.times])
            for parts in zip(*by_dimension, strict=True)
        ]

    def subsampled(self, lanes: Floats, family: Family, resampling: Resampling) -> Floats:
        """The mean correlation by series, target and size; NaN for sizes that take all vectors."""
        sizes, samples, seed = resampling.sizes, resampling.samples, resampling.null.seed
        counts = self.usable.sum(axis=1)
        rows, places = np.nonzero(sizes < counts[:, None])
        libraries = samples * np.count_nonzero(sizes < counts.max())
        if counts.max() <= min(_RANKED_PER_LIBRARY * libraries, _MOST_RANKED):
            find, steps = self.weights_by_ranking, _STEPS_IF_RANKED
        else:
            find, steps = self.weights, _STEPS_PER_SAMPLE
            alike = np.lexsort((self.states.d[rows], places))  # a piece's costliest sets its cost
            rows, places = rows[alike], places[alike]
        each = np.empty((len(rows) * samples, len(family.columns)))

        def work(start: int, stop: int) -> None:
            items, numbers = np.divmod(np.arange(start, stop), samples)
            library = _libraries(self.usable[rows[items]], sizes[places[items]], seed, numbers)
            [weights] = find(rows[items], library)
            each[start:stop] = correlations(weights, lanes, family.start, each.shape[1])

        in_pieces(work, len(each), steps * self.usable.shape[1])
        corr = np.full((len(self.usable), each.shape[1], len(sizes)), np.nan)
        # In turn, because the last digits of NumPy's sum depend on the array's shape.
        corr[rows, :, places] = sum(each[number::samples] for number in range(samples)) / samples
        return corr


def _test(
    candidates: Sequence[Weights],
    lags: Ints,
    targets: Targets,
    family: Family,
    resampling: Resampling,
) -> Floats:
    """Surrogates of a target have its gaps, so the same neighbours serve them.

    Each is given its own best dimension and lag, as the target is.
    """
    series, _, n, _ = targets.lanes.shape
    blocks, lanes = np.divmod(family.start + np.arange(len(family.columns)), WIDTH)
    originals = targets.lanes.transpose(0, 1, 3, 2)[:, blocks, lanes]
    own = _best_correlation(candidates, lags, originals)
    rivals, lock = np.zeros(own.shape, np.int64), Lock()

    def score(members: Ints, numbers: Ints) -> None:
        repeated = np.ascontiguousarray(originals[:, members]).reshape(-1, n)
        drawn = draw(repeated, np.tile(numbers, series), resampling.null).reshape(series, -1, n)
        others = _best_correlation(candidates, lags, drawn)
        with lock:
            np.add.at(rivals.T, members, as_low(-others, -own[:, members]).T)

    each_piece(len(family.columns), series * n, resampling.surrogates, score)
    return p_value(own, rivals, resampling.surrogates)


def _best_correlation(candidates: Sequence[Weights], lags: Ints, targets: Floats) -> Floats:
    """By series and target, over the candidates and each series' lags from 0 up to `lags`."""
    _, count, n = targets.shape
    most = int(lags.max())
    # A value from before the record, or from a gap, counts as the mean.
    padded = np.pad(np.nan_to_num(targets), ((0, 0), (0, 0), (most, 0)))
    lanes = in_lanes(np.ascontiguousarray(padded), np.arange(count))
    best = np.full((len(lags), count), np.nan)
    for lag in range(most + 1):
        earlier = np.ascontiguousarray(lanes[:, :, most - lag : most - lag + n])
        for each in candidates:
            np.fmax(
                best, correlations(each, earlier, 0, count), out=best, where=lag <= lags[:, None]
            )
    return best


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
