"""A smooth map from a state to the next sample, fitted by kernel ridge regression.

The kernel is Cauchy's plus a linear one. A small library is fitted exactly. A large one is expanded
about some of its states (Nyström's method; Williams and Seeger 2001), which bounds the cost.
"""

from functools import cached_property

import numpy as np
from scipy import linalg

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.thinning import scattered
from xr_embed.kernels.learnt_map.formula import StepMap
from xr_embed.kernels.learnt_map.samples import Samples, Shape

FEWEST_STATES = 6
MOST_EXACT = 640  # states; beyond, the expansion is quicker
MOST_STATES = 8_192  # spread over a longer library
_CENTRES_PER_ROOT, _MOST_CENTRES = 10, 512  # for the square root of the number of states
_CENTRES_PER_COORDINATE, CANDIDATES_PER_CENTRE = 48, 8
_CLEAN, _STATES_PER_CENTRE = 2e-8, 8  # the former is a ridge
_DIRECTIONS = 10  # principal ones, in which distances are measured; the rest is mostly noise
_FAINTEST = 1e-12  # of the strongest direction's variance, as far as whitening goes
JITTER = 1e-9  # keeps the kernel among the centres positive definite where some coincide
_ROUNDING = 1e-13  # of a sum of squares
# Prior variances of the slopes and the level, beside the ridge's own. Free slopes would carry
# an orbit far off from an unfamiliar state.
_SLOPES, _LEVEL = 1e-4, 0.1
_SYMMETRY = 0.999  # the prior correlation between a state's future and its mirror image's
_STRAY = 0.5  # from the nearest centre, in the units of `Shape.width`


def fit(samples: Samples, shape: Shape, ridge: float, most: int = MOST_STATES) -> "Fit | None":
    """On up to `most` states; None if they are too few or do not vary."""
    times = scattered(samples.library(shape), most)
    states = samples.states(times, shape)
    if len(times) < FEWEST_STATES or not np.ptp(states, axis=0).any():
        return None
    return Fit(samples, shape, ridge, times, states)


def jittered_map(
    samples: Samples, shape: Shape, ridge: float, jitter: float, seed: int, most: int
) -> StepMap | None:
    """From states with so much noise added, to the samples as they are.

    That teaches a map to contract in the directions that the record never explores.
    """
    values, variables = samples.values, samples.variables
    jittered = values + jitter * np.random.default_rng([seed, shape.d]).normal(size=values.shape)
    if not (found := fit(Samples(np.hstack([jittered, values]), variables), shape, ridge, most)):
        return None
    is_clean = ridge < _CLEAN  # then the centres, and not the noise, limit what it can learn
    both = found.map(max(_MOST_CENTRES, is_clean * len(found.times) // _STATES_PER_CENTRE))
    return both._replace(
        weights=both.weights[variables:],
        successors=both.successors[variables:],
        linear=both.linear[variables:],
        intercepts=both.intercepts[variables:],
        lowest=samples.lowest,
        highest=samples.highest,
    )


class Fit:
    """The regression of the sample after each of `times` on the state there."""

    def __init__(
        self, samples: Samples, shape: Shape, ridge: float, times: Ints, states: Floats
    ) -> None:
        self.samples, self.shape, self.ridge, self.times = samples, shape, ridge, times
        self.targets = samples.values[times + 1]
        if shape.mirror is None:
            self.middle, self.level = states.mean(axis=0), self.targets.mean(axis=0)
        else:
            self.middle, self.level = np.full(shape.d, shape.mirror), np.array([shape.mirror])
        departures = states - self.middle
        self.wanted = self.targets - self.level
        self.projection = projection_of(departures, shape)
        self.positions = departures @ self.projection.T
        self.scales = np.full(states.shape[1] + 1, np.sqrt(_LEVEL + ridge))
        self.scales[:-1] = np.sqrt((_SLOPES + ridge) / np.mean(departures**2))
        self.plain = np.column_stack([departures, np.ones(len(times))]) * self.scales
        self.is_exact = len(times) <= MOST_EXACT and np.isfinite(shape.width)

    def map(self, most_centres: int = _MOST_CENTRES) -> StepMap:
        return self._map(0, 0, 2 * _CENTRES_PER_ROOT, most_centres)

    def map_without(self, first: int, last: int) -> StepMap | None:
        """A map that has not seen what followed the times from `first` to `last`.

        It is there to judge errors by, for which half the centres are enough.
        """
        start, stop = np.searchsorted(self.times, [first, last + 1]).tolist()
        if len(self.times) - (stop - start) < FEWEST_STATES:
            return None
        return self._map(start, stop, _CENTRES_PER_ROOT, _MOST_CENTRES)

    def _map(self, start: int, stop: int, centres_per_root: int, most: int) -> StepMap:
        """From the states but those from `start` to `stop`."""
        kept = np.r_[:start, stop : len(self.times)]
        if self.is_exact:
            whole, system = self._system, np.empty((len(kept), len(kept)), order="F")
            system[:start, :start] = whole[:start, :start]
            system[start:, :start] = whole[stop:, :start]
            system[start:, start:] = whole[stop:, stop:]
            weights = _solve(factorise(system, self.ridge), self.wanted[kept])
            return self._assemble(kept, weights, self.plain[kept].T @ weights)
        count = round(centres_per_root * np.sqrt(len(kept)))
        count = min(count, _CENTRES_PER_COORDINATE * len(self.middle), most)
        if not np.isfinite(self.shape.width):
            return self._expanded(kept, scattered(kept, 1))
        some = scattered(kept, CANDIDATES_PER_CENTRE * count)
        is_mirrored = self.shape.mirror is not None
        return self._expanded(kept, some[covering(self.positions[some], count, is_mirrored)])

    @cached_property
    def _system(self) -> Floats:
        """The lower triangle of the whole kernel between the states."""
        smooth = self._kernel(self.positions, self.positions).T
        whole = linalg.blas.dsyrk(1.0, self.plain, 1.0, smooth, lower=True, overwrite_c=True)
        return np.asarray(whole)

    def _expanded(self, kept: Ints, centres: Ints) -> StepMap:
        # In features whose products are the kernel, the normal equations are well conditioned.
        root = factorise(self._kernel(self.positions[centres], self.positions[centres]), JITTER)
        kernel = self._kernel(self.positions[kept], self.positions[centres])
        smooth = linalg.blas.dtrsm(1.0, root, kernel.T, lower=True, overwrite_b=True)
        features, wanted = np.hstack([smooth.T, self.plain[kept]]), self.wanted[kept]
        solution = _solve(factorise(features.T @ features, self.ridge), features.T @ wanted)
        weights = linalg.blas.dtrsm(1.0, root, solution[: len(centres)], lower=True, trans_a=True)
        return self._assemble(centres, weights, solution[len(centres) :])

    def _kernel(self, positions: Floats, centres: Floats) -> Floats:
        kernel = nearness_to(positions, centres)
        if self.shape.mirror is not None:
            mirrored = nearness_to(positions, -centres)
            mirrored *= _SYMMETRY
            kernel -= mirrored
        return kernel

    def _assemble(self, centres: Ints, weights: Floats, plain_weights: Floats) -> StepMap:
        positions, successors = self.positions[centres], self.targets[centres]
        if self.shape.mirror is not None:
            positions = np.vstack([positions, -positions])
            successors = np.vstack([successors, 2 * self.level - successors])
            weights = np.vstack([weights, -_SYMMETRY * weights])
        coefficients = plain_weights.T * self.scales
        return StepMap(
            lags=self.shape.lags,
            variables=self.samples.variables,
            middle=self.middle,
            projection=self.projection,
            centres=positions,
            weights=np.ascontiguousarray(weights.T),
            successors=np.ascontiguousarray(successors.T),
            stray=(_STRAY / self.shape.width) ** 2 or np.inf,
            linear=np.ascontiguousarray(coefficients[:, :-1]),
            intercepts=self.level + coefficients[:, -1],
            lowest=self.samples.lowest,
            highest=self.samples.highest,
        )


def covering(positions: Floats, count: int, is_mirrored: bool) -> Ints:
    """Half are scattered in time. Each of the rest is the furthest from those before it, so that
    a rare burst gets centres too.
    """
    columns, halves = np.ascontiguousarray(positions.T), (positions**2).sum(axis=1) / 2

    def distances(centres: Ints | int) -> Floats:
        products = positions[centres] @ columns
        return np.asarray(
            halves + halves[centres, None] - (abs(products) if is_mirrored else products)
        )

    chosen = scattered(np.arange(len(positions)), -(-count // 2)).tolist()
    least = distances(np.array(chosen)).min(axis=0)
    for _ in range(count // 2):
        chosen.append(int(least.argmax()))
        np.minimum(least, distances(chosen[-1]), out=least)
    return np.unique(chosen)


def factorise(products: Floats, ridge: float) -> Floats:
    """The Cholesky factor of the products plus a ridge. Only the lower triangles count."""
    np.fill_diagonal(products, products.diagonal() * (1 + _ROUNDING) + ridge)
    return np.asarray(
        linalg.cho_factor(products, lower=True, overwrite_a=True, check_finite=False)[0]
    )


def _solve(factor: Floats, wanted: Floats) -> Floats:
    return np.asarray(linalg.cho_solve((factor, True), wanted, check_finite=False))


def projection_of(departures: Floats, shape: Shape) -> Floats:
    """From a state to its leading principal components, in widths of the kernel."""
    taper = np.exp(-shape.taper * np.arange(shape.d) / shape.d)
    taper = taper.repeat(departures.shape[1] // shape.d)
    tapered = departures * taper
    variances, directions = np.linalg.eigh(tapered.T @ tapered / len(tapered))
    variances = np.maximum(variances[-_DIRECTIONS:], _FAINTEST * variances[-1])
    gains = variances ** (-shape.whitening / 2)
    gains /= shape.width * np.sqrt(gains**2 @ variances)
    return np.ascontiguousarray((directions[:, -_DIRECTIONS:] * gains).T * taper)


def nearness_to(positions: Floats, centres: Floats) -> Floats:
    """1 / (1 + |p - c|^2), as one matrix product."""
    left = np.column_stack([positions, 1 + (positions**2).sum(axis=1), np.ones(len(positions))])
    right = np.column_stack([-2 * centres, np.ones(len(centres)), (centres**2).sum(axis=1)])
    sums = left @ right.T
    return np.asarray(np.reciprocal(sums, out=sums))
