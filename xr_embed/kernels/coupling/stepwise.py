"""Least squares that grows by a term at a time, on an orthonormal basis."""

import copy
from collections.abc import Sequence

import numpy as np
from scipy.linalg import qr

from xr_embed.kernels import Floats

NEGLIGIBLE = 1e-14  # as a share of a sum of squares: what is left is rounding error
LOST_IN_SUBTRACTION = 100 * NEGLIGIBLE  # the same, of a sum that is updated and not taken anew
_SAMPLES_PER_TERM = 4
_TERMS_AT_ONCE = 64  # a copy of all would be much of a long record's memory


def squares(x: Floats) -> Floats:
    """Their sum along the last axis."""
    return np.asarray(np.vecdot(x, x))


class Stepwise:
    """A term is a row with a value for each sample. Each sample is multiplied by its weight.

    There is `room` for terms as long as `spared` more samples are left.
    """

    def __init__(self, target: Floats, weights: Floats, terms: Floats, spared: int = 0) -> None:
        """Begin with a constant, and those `terms` that are no combination of earlier ones."""
        self.weights, self.spared = weights, spared
        self.redundancy = 1.0  # so many samples tell as much as one, when terms are picked
        rows = np.vstack([weights, terms * weights])
        directions, triangle = qr(rows.T, mode="economic", check_finite=False)
        if not (is_new := triangle.diagonal() ** 2 > NEGLIGIBLE * squares(rows)).all():
            directions, _ = qr(rows[is_new].T, mode="economic", check_finite=False)
        self.basis = self._store = np.ascontiguousarray(directions.T)
        self.residual = self.unexplained(self.unexplained(target * weights))
        self.total = float(squares(weights * (target - np.average(target, weights=weights**2))))

    @property
    def error(self) -> float:
        return float(self.residual @ self.residual)

    @property
    def is_exact(self) -> bool:
        return self.error <= NEGLIGIBLE * self.total

    @property
    def room(self) -> int:
        return max(len(self.weights) - self.spared - len(self.basis), 0)

    @property
    def has_room(self) -> bool:
        """For a term that is picked from many."""
        most = len(self.weights) // (_SAMPLES_PER_TERM * self.redundancy)
        return self.room > 0 and len(self.basis) < most

    def copy(self) -> "Stepwise":
        twin = copy.copy(self)
        twin._store = self._store.copy()
        twin.basis = twin._store[: len(self.basis)]
        return twin

    def unexplained(self, weighted: Floats) -> Floats:
        """What the basis leaves of some weighted terms."""
        explained = (weighted @ self.basis.T) @ self.basis
        return np.asarray(np.subtract(weighted, explained, out=explained))

    def add(self, terms: Floats) -> int:
        """Take every term that is no combination of those before it, and count them."""
        before = len(self.basis)
        for term in terms * self.weights:
            rest = self.unexplained(term)
            if rest @ rest > NEGLIGIBLE * (term @ term):
                self._extend(rest)
        return len(self.basis) - before

    def add_best(self, groups: Sequence[Floats], evidence: float, most: int) -> None:
        """Take up to `most` terms, the best first, while its squared t exceeds `evidence`."""
        rests, samples = np.concatenate(groups), len(self.weights)
        rests *= self.weights
        floors = NEGLIGIBLE * squares(rests)
        for at in range(0, len(rests), _TERMS_AT_ONCE):
            rests[at : at + _TERMS_AT_ONCE] = self.unexplained(rests[at : at + _TERMS_AT_ONCE])
        sizes, shared = squares(rests), rests @ self.residual
        floors = np.maximum(floors, LOST_IN_SUBTRACTION * sizes)
        for _ in range(most):
            if self.is_exact or not self.has_room:
                return
            gains = shared**2 / np.where(sizes > floors, sizes, np.inf)
            best = gains.argmax()
            if gains[best] * (samples - len(self.basis)) <= evidence * self.redundancy * self.error:
                return
            coefficient = self._extend(self.unexplained(rests[best]))
            along = rests @ self.basis[-1]  # the one pass over all terms
            sizes -= along**2
            shared -= coefficient * along

    def robust_gain(self, term: Floats) -> float:
        """A term's squared t statistic, by White's variance: errors may be larger where it is."""
        rest = self.unexplained(term * self.weights)
        score = rest @ self.residual
        return float(score**2 / squares(rest * (self.residual - score / squares(rest) * rest)))

    def best_jump(self) -> Floats:
        """The term for the sudden shift of level that would take most from the error."""
        sums = (np.vstack([self.basis, self.residual, self.weights]) * self.weights).cumsum(axis=1)
        sizes = sums[-1] - squares(sums[:-2].T)
        gains = sums[-2] ** 2 / np.where(sizes > LOST_IN_SUBTRACTION * sums[-1], sizes, np.inf)
        return np.asarray(np.arange(len(gains)) <= gains.argmax(), np.float64)

    def _extend(self, rest: Floats) -> float:
        """Add a direction to the basis, and return the target's coefficient on it."""
        rest = self.unexplained(rest)  # one pass leaves rounding error along the basis
        direction = rest / np.sqrt(rest @ rest)
        count, coefficient = len(self.basis), float(direction @ self.residual)
        if count == len(self._store):
            self._store = np.vstack([self._store, self._store])
        self._store[count] = direction
        self.basis = self._store[: count + 1]
        self.residual = self.residual - coefficient * direction
        return coefficient
