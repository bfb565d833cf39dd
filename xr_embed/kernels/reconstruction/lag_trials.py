"""How well some lags forecast samples that are held out, and which further lags show promise.

A term is a variable at a lag, and is numbered by its offset into the variables laid end to end.
"""

from operator import attrgetter
from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.signals import Signals
from xr_embed.kernels.base.thinning import scattered
from xr_embed.kernels.search.neighbours import nearest
from xr_embed.kernels.search.states import States

_QUERIES, _LIBRARY = 512, 20_000  # the most
_NEIGHBOURS = 24
_LEAST_SERVED = 0.25  # of the queries, where gaps break vectors
_FOLDS = 16  # stretches of the record, whose errors count as independent
_RIDGE, _LEAST_RIDGE = 1e-3, 1e-12  # of the neighbours' mean variance, and of the record's
_NEIGHBOURHOODS, _SCREENED_SAMPLES = 64, 1_024  # in which promise is looked for
_VALUES_AT_ONCE = 1 << 20


class Forecasts(NamedTuple):
    terms: tuple[int, ...]
    misses: Floats  # by query, in standard deviations; NaN where it has a gap
    neighbours: Ints  # by query that has them, and rank

    @property
    def error(self) -> float:
        return self.error_beside(self)

    def error_beside(self, other: "Forecasts") -> float:
        """On the queries that both serve."""
        known = self.misses[~np.isnan(self.misses + other.misses)]
        return float(np.sqrt(np.mean(known**2))) if len(known) else np.inf


class LagTrials:
    """`values` are by variable and time, with a total variance of 1. All are forecast.

    No forecast learns from a sample within `window` of its origin.
    """

    def __init__(self, values: Floats, lead: int, max_lag: int, window: int) -> None:
        padded = np.pad(values, ((0, 0), (max_lag, lead)), constant_values=np.nan)
        self.window = window
        self.flat, self.size = padded.ravel(), padded.shape[1]
        self.outcomes = np.roll(padded, -lead, axis=1).T
        self.newest = self.size * np.arange(len(values))
        self.terms = (self.newest - np.arange(max_lag + 1)[:, None]).ravel()
        origins = np.flatnonzero(~np.isnan(padded[0] + self.outcomes[:, 0]))
        self.library = scattered(origins, _LIBRARY)
        late = origins[origins >= origins.min(initial=self.size) + max_lag]
        self.queries = scattered(late if 2 * len(late) >= len(origins) else origins, _QUERIES)

    def attempt(self, terms: tuple[int, ...]) -> Forecasts:
        """By a linear fit to all samples, or to many or few neighbours: whichever errs least."""
        offsets = np.array(terms)
        library, asking = (
            np.flatnonzero(~np.isnan(self.flat[times[:, None] + offsets]).any(axis=1))
            for times in (self.library, self.queries)
        )
        library, queries = self.library[library], self.queries[asking]
        misses = np.full((3, len(self.queries)), np.nan)
        if _LEAST_SERVED * len(self.queries) > len(queries) or len(library) <= 2 * len(terms):
            return Forecasts(terms, misses[0], np.zeros((0, _NEIGHBOURS), np.int64))
        misses[0, asking] = self._linear(offsets, library, queries)
        neighbours = self._neighbours(offsets, library, queries)
        if (has_enough := neighbours[:, -1] >= 0).all():
            few = neighbours[:, : 2 * (len(terms) + 2)]
            misses[1:, asking] = [self._local(offsets, each, queries) for each in (neighbours, few)]
        found = (Forecasts(terms, each, neighbours[has_enough]) for each in misses)
        return min(found, key=attrgetter("error"))

    def evidence(self, better: Forecasts, worse: Forecasts) -> float:
        """Student's t of the fall in the absolute error, over stretches of the record."""
        falls = np.bincount(self._folds(self.queries), np.nan_to_num(worse.misses - better.misses))
        spread = falls.std(ddof=1)
        return float(falls.mean() / spread * np.sqrt(len(falls))) if spread else 0.0

    def places(self, terms: tuple[int, ...]) -> list[tuple[int, int, int]]:
        """Each term's lag, variable and number, the shortest lag first."""
        return sorted((-term % self.size, -(-term // self.size), term) for term in terms)

    def promise(self, found: Forecasts) -> Floats:
        """By term, as `explained`: among the neighbours, and among all samples."""
        near = found.neighbours[scattered(np.arange(len(found.neighbours)), _NEIGHBOURHOODS)]
        whole = scattered(self.library, _SCREENED_SAMPLES)[None]
        return np.array([self.explained(found.terms, each) for each in (near, whole)])

    def explained(self, terms: tuple[int, ...], groups: Ints) -> Floats:
        """By term: the share that a parabola in it explains of what a line in `terms` leaves.

        Both are fitted to each group of times by itself. A gap counts as the mean.
        """
        if not groups.size:
            return np.zeros(len(self.terms))
        flat = np.nan_to_num(self.flat)
        known = flat[groups[..., None] + np.array(terms)]
        basis = np.linalg.qr(np.concatenate([np.ones((*groups.shape, 1)), known], axis=2))[0]

        def left_over(values: Floats) -> Floats:
            return np.asarray(values - basis @ (basis.swapaxes(1, 2) @ values))

        wanted, shares = left_over(self.outcomes[groups]), []
        wanted /= np.sqrt((wanted**2).sum(axis=(1, 2), keepdims=True) + _LEAST_RIDGE)
        pieces = -(-groups.size * len(self.terms) // _VALUES_AT_ONCE)
        for some in np.array_split(self.terms, pieces):
            values = flat[groups[..., None] + some]
            line, bend = _unit(left_over(values)), left_over(values * values)
            bend = _unit(bend - line * _products(line, bend))
            shares.append(
                ((wanted.swapaxes(1, 2) @ line) ** 2 + (wanted.swapaxes(1, 2) @ bend) ** 2).sum(
                    axis=1
                )
            )
        return np.asarray(np.hstack(shares).mean(axis=0))

    def _folds(self, times: Ints) -> Ints:
        firsts = self.queries[np.arange(1, _FOLDS) * len(self.queries) // _FOLDS]
        return np.searchsorted(firsts, times, "right")

    def _linear(self, offsets: Ints, library: Ints, queries: Ints) -> Floats:
        """Each stretch is forecast by the fit to the others."""

        def rows(times: Ints) -> Floats:
            vectors = self.flat[times[:, None] + offsets]
            return np.column_stack([np.ones(len(times)), vectors, self.outcomes[times]])

        unknowns = len(offsets) + 1
        starts = np.searchsorted(self._folds(library), np.arange(1, _FOLDS))
        products = np.array([each.T @ each for each in np.split(rows(library), starts)])
        others = (products.sum(axis=0) - products)[:, :unknowns]
        normal = others[..., :unknowns] + _LEAST_RIDGE * len(library) * np.eye(unknowns)
        slopes, own = np.linalg.solve(normal, others[..., unknowns:]), rows(queries)
        forecasts = (own[:, None, :unknowns] @ slopes[self._folds(queries)])[:, 0]
        return np.asarray(np.linalg.norm(forecasts - own[:, unknowns:], axis=1))

    def _local(self, offsets: Ints, neighbours: Ints, queries: Ints) -> Floats:
        gaps = self.flat[neighbours[..., None] + offsets]
        gaps -= self.flat[queries[:, None, None] + offsets]
        outcomes, centre = self.outcomes[neighbours], gaps.mean(axis=1, keepdims=True)
        gaps -= centre
        normal = gaps.swapaxes(1, 2) @ gaps
        ridge = _RIDGE * np.trace(normal, axis1=1, axis2=2) / len(offsets) + _LEAST_RIDGE
        normal += ridge[:, None, None] * np.eye(len(offsets))
        slopes = np.linalg.solve(normal, gaps.swapaxes(1, 2) @ outcomes)
        forecasts = outcomes.mean(axis=1) - (centre @ slopes)[:, 0]
        return np.asarray(np.linalg.norm(forecasts - self.outcomes[queries], axis=1))

    def _neighbours(self, offsets: Ints, library: Ints, queries: Ints) -> Ints:
        offered, asking = self._marks(library), self._marks(queries)
        vectors = self.flat.take(offsets[:, None] + np.arange(self.size), mode="clip")
        vectors[:, np.isnan(vectors).any(axis=0)] = np.nan
        states = States.delays(Signals(vectors[None]), 1, 1, self.window)
        found = nearest(states, k=_NEIGHBOURS, library=offered, queries=asking, packed=True)
        return found.sample[0, :, 0].astype(np.int64)

    def _marks(self, times: Ints) -> Bools:
        marks = np.zeros((1, self.size), np.bool_)
        marks[0, times] = True
        return marks


def _products(a: Floats, b: Floats) -> Floats:
    return np.asarray(np.einsum("gst,gst->gt", a, b)[:, None])


def _unit(values: Floats) -> Floats:
    return np.asarray(values / np.sqrt(_products(values, values) + _LEAST_RIDGE))
