"""The leading components of one state of shape (variable, time), with gaps and land.

A fit alternates two regressions on the values that are present: each variable on the scores,
which gives its mean and its loadings, and each time on the patterns, which gives its scores.
Without gaps that is subspace iteration. Either half needs just one product with the data, so a
state that does not fit in memory takes the same steps.
"""

from typing import NamedTuple

import numpy as np
import scipy.linalg
from scipy.sparse.linalg import LinearOperator, eigsh

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.blas import one_thread
from xr_embed.kernels.base.census import Values, centred, slabs, take_census
from xr_embed.kernels.base.coverage import Coverage, cover
from xr_embed.kernels.base.projection import (
    add_over_gaps,
    add_projections,
    allow_for_gaps,
    ridges,
)
from xr_embed.kernels.base.series import FINEST

ROUNDS = 6
STARTING_ROUNDS = 2  # from a random start, on the best-covered variables alone
SPARE = 10  # further components, which fill gaps better and make the leading ones settle sooner
_FINEST_WITH_GAPS = 1e-3  # of the first component; a weaker one may be the error of the filling
_LARGEST_GRAM = 2_500  # beyond this side, Lanczos' method is quicker
_MOST_GAIN = 2.0  # a variable's variance with its gaps filled, over that of its values
_TIMES_AT_ONCE = 256  # their sums stay in the nearest cache


class Basis(NamedTuple):
    """`(x - mean) * factor` is close to `patterns.T @ scores`."""

    components: int  # as asked for
    mean: Floats
    factor: Floats  # 0 for a variable that is left out
    axes: Floats  # (variable, component), with the spare components; 0 past the rank
    variance: Floats  # along each axis
    total_variance: float
    least_present: int  # a time with fewer variables is a gap

    @property
    def rank(self) -> int:
        """The number of components that there are; the other rows of the scores are NaN."""
        return int(np.count_nonzero(self.variance[: self.components]))

    @property
    def variables(self) -> int:
        """How many take part."""
        return int(np.count_nonzero(self.factor))

    @property
    def share(self) -> float:
        """The share of the weighted variance that the components hold."""
        if not self.rank:
            return np.nan
        return min(float(self.variance[: self.components].sum() / self.total_variance), 1.0)

    @property
    def patterns(self) -> Floats:
        """Orthonormal rows of shape (rank, variable)."""
        return self.axes[:, : self.rank].T

    def scores(self, x: Values) -> Floats:
        """Give (component, time). A time's scores depend on no other time, to the last bit."""
        kept = np.flatnonzero(self.factor)
        axes = self.axes[kept]
        scaled_axes, mean = axes * self.factor[kept, None], self.mean[kept]
        scores = np.empty((self.components, x.shape[1]))
        for start in range(0, x.shape[1], _TIMES_AT_ONCE):
            period = x[:, start : start + _TIMES_AT_ONCE]
            sums = np.zeros((axes.shape[1], period.shape[1]))
            gaps = np.empty((period.shape[1], len(kept)), bool)
            for rows in slabs(len(kept), period.shape[1]):
                values = np.ascontiguousarray(period[kept[rows]])
                add_projections(centred(values, mean[rows]), scaled_axes[rows], sums)
                gaps[:, rows] = np.isnan(values).T
            products = sums.T.copy()
            allow_for_gaps(products, gaps, axes, ridges(self.variance))
            usable = len(kept) - gaps.sum(axis=1) >= self.least_present
            scores[:, start : start + _TIMES_AT_ONCE] = self.leading(products, usable)
        return scores

    def leading(self, all_scores: Floats, usable: Bools) -> Floats:
        """From (time, axis) to (component, time), with NaN where there is no score."""
        scores = np.full((self.components, len(usable)), np.nan)
        scores[: self.rank, usable] = all_scores[usable, : self.rank].T
        return scores

    def values(self, scores: Floats) -> Floats:
        """Back to (variable, time) in the data's units; NaN for a variable that is left out."""
        departures = np.zeros((len(self.mean), scores.shape[1]))
        for pattern, score in zip(self.patterns, scores, strict=False):
            departures += pattern[:, None] * score
        factor = np.where(self.factor > 0, self.factor, np.nan)
        return self.mean[:, None] + departures / factor[:, None]


@one_thread()
def fit(
    x: Values,
    count: int,
    weights: Floats | None = None,
    known: int | None = None,
    fields: Ints | None = None,
) -> Basis:
    """Find `count` components from the first `known` samples, or from all.

    `weights` and `fields` are those of `census.factors`.
    """
    x = x[:, :known]
    coverage = cover(take_census(x), count, weights, fields)
    kept = coverage.kept
    data = np.empty((len(kept), x.shape[1]))
    for rows in slabs(*data.shape):
        chosen = kept[rows]
        data[rows] = centred(x[chosen], coverage.census.mean[chosen])
        data[rows] *= coverage.factor[chosen, None] * coverage.usable

    def basis_from(scores: Floats) -> Basis:
        axes = time_axes(coverage, scores)
        products = np.zeros((len(x), axes.shape[1]))
        products[kept] = data @ axes / coverage.factor[kept, None]
        return regress_variables(coverage, count, axes, products)

    best = coverage.best_covered().factor[kept] > 0
    if coverage.is_complete or min(data.shape) <= _LARGEST_GRAM:
        basis = basis_from(_first_scores(data if best.all() else data[best], count + SPARE))
    else:  # Lanczos' method would read the data a hundred times, for what the rounds then change
        basis = basis_from(_rough_scores(data, best, count + SPARE))
    for _ in range(0 if coverage.is_complete else ROUNDS):
        basis = basis_from(regress_times(coverage, basis, data.T @ basis.axes[kept]))
    return basis


def _first_scores(data: Floats, count: int) -> Floats:
    """The leading right singular vectors as columns, of any length; 0 past the shorter side."""
    scores = np.zeros((data.shape[1], count))
    if not data.any():
        return scores
    is_wide = len(data) < data.shape[1]
    short = data if is_wide else data.T
    side = len(short)
    found = min(count, side)
    if side <= _LARGEST_GRAM:
        _, vectors = largest_eigenpairs(short @ short.T, found)
    else:
        scale = np.linalg.norm(data) ** -2  # ARPACK's tolerance has an absolute floor
        gram = LinearOperator((side, side), lambda v: short @ (v @ short) * scale, dtype=float)
        start = np.random.default_rng(0).standard_normal(side)
        _, vectors = eigsh(gram, found, v0=start, tol=FINEST**2)
    vectors = vectors[:, ::-1]
    scores[:, :found] = data.T @ vectors if is_wide else vectors
    return scores


def largest_eigenpairs(symmetric: Floats, count: int) -> tuple[Floats, Floats]:
    """The values in rising order, and the vectors as columns."""
    side = len(symmetric)
    values, vectors = scipy.linalg.eigh(symmetric, subset_by_index=(side - count, side - 1))
    if len(values) < count:  # LAPACK can come back short if the cut falls among equal values
        values, vectors = np.linalg.eigh(symmetric)
    return values[-count:], vectors[:, -count:]


def _rough_scores(data: Floats, used: Bools, count: int) -> Floats:
    """Columns near the leading right singular vectors of some rows, by subspace iteration."""
    scores = random_scores(data.shape[1], count)
    for _ in range(STARTING_ROUNDS):
        scores = data.T @ (data @ np.linalg.qr(scores)[0] * used[:, None])
    return scores


def random_scores(length: int, count: int) -> Floats:
    return np.random.default_rng(0).standard_normal((length, count))


@one_thread()
def time_axes(coverage: Coverage, scores: Floats) -> Floats:
    """A constant and the columns of `scores`, made orthonormal over the usable times."""
    usable = coverage.usable
    axes = np.zeros((len(usable), 1 + scores.shape[1]))
    columns, _ = np.linalg.qr(np.column_stack([np.ones(usable.sum()), scores[usable]]))
    axes[usable, : columns.shape[1]] = columns
    return axes


@one_thread()
def regress_variables(coverage: Coverage, count: int, axes: Floats, products: Floats) -> Basis:
    """Fit means and patterns to `time_axes`; `products` is `centred(x, census.mean) @ axes`."""
    census, factor, usable, least_present = coverage
    kept, size = coverage.kept, axes.shape[1] - 1
    mean, patterns, variance = census.mean.copy(), np.zeros((len(factor), size)), np.zeros(size)
    total = float(np.sum(factor**2 * census.variance))
    if len(kept) and usable.sum() > 1:
        loadings = products[kept]
        loadings *= factor[kept, None]
        strengths = np.einsum("ij,ij->j", loadings, loadings)
        ridge = np.append(0.0, ridges(strengths[1:]))  # nothing holds the mean back
        for rows in slabs(len(kept), census.length):
            allow_for_gaps(loadings[rows], census.gaps_of(kept[rows]) & usable, axes, ridge)
        mean[kept] += loadings[:, 0] * axes[usable.argmax(), 0] / factor[kept]
        # A variable that has an axis to itself could feed its own filling from round to round.
        most = _MOST_GAIN * usable.sum() * (factor**2 * census.variance)[kept]
        fitted = np.einsum("ij,ij->i", loadings[:, 1:], loadings[:, 1:])
        loadings[:, 1:] *= np.sqrt(most / np.maximum(fitted, most))[:, None]

        vectors, lengths, _ = scipy.linalg.svd(loadings[:, 1:], full_matrices=False)
        finest = FINEST if coverage.is_complete else _FINEST_WITH_GAPS
        for axis in np.flatnonzero(lengths > finest * lengths[0]):
            patterns[kept, axis] = signed(vectors[:, axis])
            variance[axis] = lengths[axis] ** 2 / usable.sum()
    return Basis(count, mean, factor, patterns, variance, total, least_present)


def signed(pattern: Floats) -> Floats:
    """Make the largest loading positive; of several that only rounding tells apart, the first."""
    sizes = np.abs(pattern)
    first = np.argmax(sizes >= (1 - FINEST) * sizes.max())
    return pattern if pattern[first] > 0 else -pattern


@one_thread()
def regress_times(coverage: Coverage, basis: Basis, products: Floats) -> Floats:
    """Give the scores as (time, axis).

    `products` is `centred(x, census.mean).T @ (factor[:, None] * basis.axes)`.
    """
    census, kept = coverage.census, coverage.kept
    # The products are about the plain means. The fitted ones shift each value that is present.
    shift = ((basis.mean - census.mean) * basis.factor)[kept]
    axes = basis.axes[kept]
    scores = products - shift @ axes
    for octets in slabs(census.gap_bits.shape[1], 8 * len(kept)):
        times = slice(8 * octets.start, 8 * octets.stop)
        bits = census.gap_bits[kept, octets]
        if bits.any():
            gaps = np.unpackbits(bits.T, axis=0, count=len(scores[times])).view(bool)
            gaps = np.ascontiguousarray(gaps) & coverage.usable[times, None]
            add_over_gaps(scores[times], gaps, axes, shift)
            allow_for_gaps(scores[times], gaps, axes, ridges(basis.variance))
    return scores
