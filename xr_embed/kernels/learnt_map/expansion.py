"""The learnt map as a weighted sum of features, for a caller that fits the weights itself."""

import numpy as np
from scipy import linalg

from xr_embed.kernels import Floats
from xr_embed.kernels.base.thinning import scattered
from xr_embed.kernels.learnt_map.fitting import (
    CANDIDATES_PER_CENTRE,
    JITTER,
    covering,
    factorise,
    nearness_to,
    projection_of,
)
from xr_embed.kernels.learnt_map.samples import Shape


class Expansion:
    """The map's kernel about `count` of some states, which count from their mean.

    The features are the nearness to each centre, mixed so that equal ridges suit them all and
    their normal equations are well conditioned; then the state's coordinates, and 1.
    """

    def __init__(self, states: Floats, shape: Shape, count: int) -> None:
        self.projection = projection_of(states, shape)
        candidates = scattered(np.arange(len(states)), CANDIDATES_PER_CENTRE * count)
        some = states[candidates] @ self.projection.T
        self.centres = some[covering(some, count, is_mirrored=False)]
        self.count = len(self.centres)
        self.size = self.count + states.shape[1] + 1
        root = factorise(nearness_to(self.centres, self.centres), JITTER)
        self.mixing = np.asfortranarray(np.tril(linalg.lapack.dtrtri(root, lower=True)[0]))

    def mixed(self, by_centre: Floats) -> Floats:
        """In place, and as a triangle: this is the costliest step."""
        return linalg.blas.dtrmm(1.0, self.mixing, by_centre.T, lower=True, overwrite_b=True).T


class Features:
    """Those of an expansion at some states."""

    def __init__(self, expansion: Expansion, states: Floats) -> None:
        self._expansion = expansion
        self._positions = states @ expansion.projection.T
        nearness = nearness_to(self._positions, expansion.centres)
        self._steepness = nearness**2
        self.values = np.column_stack([expansion.mixed(nearness), states, np.ones(len(states))])

    def slopes(self, weights: Floats) -> Floats:
        """The gradient of `values @ weights`, by state and coordinate."""
        own = self._expansion
        heights = weights[: own.count] @ own.mixing
        sums = self._steepness @ np.column_stack([heights[:, None] * own.centres, heights])
        pulls = sums[:, :-1] - self._positions * sums[:, -1:]
        return np.asarray(2 * pulls @ own.projection + weights[own.count : -1])

    def changes(self, steps: Floats) -> Floats:
        """The differentials of `values`, as each state takes its step."""
        own = self._expansion
        moves = steps @ own.projection.T
        towards = moves @ own.centres.T - (moves * self._positions).sum(axis=1, keepdims=True)
        curved = own.mixed(2 * self._steepness * towards)
        return np.column_stack([curved, steps, np.zeros(len(steps))])
