"""Simplex projection (Sugihara and May 1990): a weighted mean over a vector's neighbours."""

from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Bools, Floats, Ints, Samples
from xr_embed.kernels.base.jit import kernel
from xr_embed.kernels.search.neighbours import nearest
from xr_embed.kernels.search.request import Neighbours
from xr_embed.kernels.search.states import States


class Simplex(NamedTuple):
    """Each query's neighbours, weighted by exp(-distance / nearest distance).

    Neighbours at distance 0 share all the weight, which is the formula's limit.
    """

    sample: Samples  # by row, query, dimension and rank; the queries are in time order
    weight: Floats  # likewise, over that of the nearest neighbour
    total: Floats  # of a query's weights in each dimension; NaN if it has too few neighbours
    k: Ints  # the neighbours that count, by row and dimension

    @classmethod
    def find(
        cls,
        states: States,
        library: Bools,
        queries: Bools,
        *,
        dimensions: int = 1,
        k: Ints | None = None,
        past_only: bool = False,
    ) -> "Simplex":
        """`k` broadcasts to rows and dimensions. By default it is one more than the coordinates."""
        if k is None:
            k = (states.d[:, None] + np.arange(dimensions)) * states.variables + 1
        k = np.full((len(states.d), dimensions), k, np.int64)
        found = nearest(
            states,
            dimensions=dimensions,
            k=int(k.max(initial=1)),
            library=library,
            queries=queries,
            past_only=past_only,
            packed=True,
        )
        return cls.of(found, k)

    @classmethod
    def of(cls, found: Neighbours, k: Ints) -> "Simplex":
        """The weights take the place of the distances."""
        simplex = cls(found.sample, found.distance, np.full(found.sample.shape[:3], np.nan), k)
        _turn_distances_into_weights(simplex)
        return simplex

    def project(self, target: Floats) -> Floats:
        """Average `target[row, neighbour]`, by row, query and dimension."""
        return _project(self, np.require(target, "f8", ["C", "W"]))


@kernel
def _turn_distances_into_weights(simplex: Simplex) -> None:
    sample, weight, total, k = simplex
    rows, queries, dimensions, _ = sample.shape
    for row in range(rows):
        for i in range(queries):
            for m in range(dimensions):
                if sample[row, i, m, k[row, m] - 1] < 0:
                    continue
                least, weights = weight[row, i, m, 0], 0.0
                for rank in range(k[row, m]):
                    distance = weight[row, i, m, rank]
                    relative = 1.0 if distance == least else np.exp(1 - distance / least)
                    weight[row, i, m, rank] = relative
                    weights += relative
                total[row, i, m] = weights


@kernel
def _project(simplex: Simplex, target: Floats) -> Floats:
    sample, weight, total, k = simplex
    rows, queries, dimensions, _ = sample.shape
    means = np.full((rows, queries, dimensions), np.nan)
    for row in range(rows):
        for i in range(queries):
            for m in range(dimensions):
                if np.isnan(total[row, i, m]):
                    continue
                # Measured from the nearest neighbour, so that equal targets average exactly.
                base, change = target[row, sample[row, i, m, 0]], 0.0
                for rank in range(1, k[row, m]):
                    outcome = target[row, sample[row, i, m, rank]]
                    change += weight[row, i, m, rank] * (outcome - base)
                means[row, i, m] = base + change / total[row, i, m]
    return means
