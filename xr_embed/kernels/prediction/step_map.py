"""A smooth map from a state to the next sample, fitted by kernel ridge regression.

The kernel is Cauchy's plus a linear one. It is expanded about a bounded number of the library's
states (Nyström's method; Williams and Seeger 2001), so the cost grows at most with the length.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import linalg
from scipy.spatial.distance import cdist

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.prediction.intervals import spread_origins
from xr_embed.kernels.prediction.orbits import StepMap

FEWEST_STATES = 6
_MOST_STATES = 8_192  # spread over a longer library
_CENTRES_PER_ROOT, _MOST_CENTRES = 10, 512  # for the square root of the number of states
_CENTRES_PER_COORDINATE = 48
_DIRECTIONS = 12  # principal ones, in which distances are measured; the rest is mostly noise
_TAPER = 1.5  # e-folds by which the oldest delay counts less than the newest
_JITTER = 1e-9  # keeps the kernel among the centres positive definite where some coincide
_ROUNDING = 1e-13  # of a sum of squares
# The scale of a feature sets its penalty. The level and the newest sample are nearly free.
_FREE, _OLDER = 30.0, 0.1
_STRAY = 0.5  # from the nearest centre, in the units of `Shape.width`
_LONGEST_BRIDGE = 3  # missing samples in a row


class Shape(NamedTuple):
    tau: int
    d: int
    width: float  # of the kernel, in root-mean-square distances of the states from their mean

    @property
    def span(self) -> int:
        return (self.d - 1) * self.tau + 1


class Samples:
    """One series by time and channel, laid out as `StepMap` says."""

    def __init__(self, values: Floats, variables: int) -> None:
        self.values, self.variables = values, variables
        self.is_whole = np.asarray(~np.isnan(values[:, :variables]).any(axis=1))
        self.filled, is_bridged = _fill(values)
        self.is_bridged = np.asarray(is_bridged[:, :variables].all(axis=1))

    def histories(self, origins: Ints, span: int) -> Floats:
        """By origin, time and channel. Only whole origins are filled from their past alone."""
        return self.filled.take(origins[:, None] + np.arange(1 - span, 1), axis=0, mode="clip")

    def library(self, shape: Shape) -> Ints:
        """The times of the states to learn from. Bridged ones count only if gaps cost most."""
        is_known = np.asarray(~np.isnan(self.values).any(axis=1))
        times = np.flatnonzero(self.is_whole[:-1] & is_known[1:])
        whole = _unbroken(times, self.is_whole, shape.span)
        bridged = _unbroken(times, self.is_bridged, shape.span)
        return whole if 2 * len(whole) >= len(bridged) else bridged


def _unbroken(times: Ints, is_usable: Bools, span: int) -> Ints:
    """The times that end so many usable samples in a row."""
    counts = np.append(0, np.cumsum(is_usable))
    return np.extract(counts[times + 1] - counts[np.maximum(times + 1 - span, 0)] == span, times)


def _fill(values: Floats) -> tuple[Floats, Bools]:
    """Bridge short gaps by a line, and fill the others with the sample that ends them.

    Also tell which entries are samples or bridged.
    """
    filled, is_bridged = values.copy(), ~np.isnan(values)
    for series, is_usable in zip(filled.T, is_bridged.T, strict=True):
        known, missing = np.flatnonzero(is_usable), np.flatnonzero(~is_usable)
        if not known.size:
            continue
        missing = missing[missing < known[-1]]
        ends = np.searchsorted(known, missing)
        is_short = (ends > 0) & (known[ends] - known[ends - 1] <= _LONGEST_BRIDGE + 1)
        lines = np.interp(missing, known, series[known])
        series[missing] = np.where(is_short, lines, series[known[ends]])
        is_usable[missing] = is_short
    return filled, is_bridged


def fit(
    samples: Samples, shape: Shape, ridges: tuple[float, ...], *, draft: bool = False
) -> Iterator[StepMap]:
    """A map for each ridge in turn; none if the library is too small or does not vary.

    A `draft` has as few as half the centres, which is enough to judge its errors by.
    """
    times, variables = spread(samples.library(shape), _MOST_STATES), samples.variables
    if len(times) < FEWEST_STATES:
        return
    lags = shape.tau * np.arange(shape.d)
    states = samples.filled[times[:, None] - lags, :variables].reshape(len(times), -1)
    targets = samples.values[times + 1]
    if not np.ptp(states, axis=0).any():
        return
    mean, target_mean = states.mean(axis=0), targets.mean(axis=0)
    departures = states - mean
    projection = _projection(departures, shape)
    positions = departures @ projection.T
    count = round(_CENTRES_PER_ROOT * np.sqrt(len(times)) * (1 if draft else 2))
    count = min(count, _CENTRES_PER_COORDINATE * states.shape[1], _MOST_CENTRES)
    chosen = spread(np.arange(len(times)), count)

    # In features whose products are the kernel, the normal equations are well conditioned.
    nearness = _nearness(positions, positions[chosen])
    among_centres = nearness[chosen] + _JITTER * np.eye(len(chosen))
    root = linalg.cholesky(among_centres, lower=True, check_finite=False)
    smooth = linalg.solve_triangular(
        root, nearness.T, lower=True, overwrite_b=True, check_finite=False
    ).T
    is_newest = np.arange(states.shape[1]) < variables
    scales = np.where(is_newest, _FREE, _OLDER) / np.sqrt(np.mean(departures**2))
    features = np.hstack([smooth, departures * scales, np.full((len(times), 1), _FREE)])
    gram, wanted = features.T @ features, targets - target_mean

    centres = positions[chosen] + projection @ mean
    for ridge in ridges:
        solution = _solve(features, gram, wanted, ridge)
        weights = linalg.solve_triangular(
            root, solution[: len(chosen)], trans="T", lower=True, check_finite=False
        )
        linear = solution[len(chosen) : -1].T * scales
        yield StepMap(
            lags=lags,
            variables=variables,
            projection=np.ascontiguousarray(projection),
            centres=centres,
            weights=np.ascontiguousarray(weights.T),
            successors=np.ascontiguousarray(targets[chosen].T),
            stray=(_STRAY / shape.width) ** 2,
            linear=np.ascontiguousarray(linear),
            intercepts=target_mean + _FREE * solution[-1] - linear @ mean,
            lowest=np.nanmin(samples.values, axis=0),
            highest=np.nanmax(samples.values, axis=0),
        )


def _solve(features: Floats, gram: Floats, wanted: Floats, ridge: float) -> Floats:
    """Ridge regression. The rounding in `gram` rivals a tiny ridge, so the residual is refitted."""
    penalties, system = ridge + _ROUNDING * gram.diagonal(), gram.copy()
    np.fill_diagonal(system, gram.diagonal() + penalties)
    factor = linalg.cho_factor(system.T, lower=True, overwrite_a=True, check_finite=False)
    solution = linalg.cho_solve(factor, features.T @ wanted, check_finite=False)
    rest = features.T @ (wanted - features @ solution) - penalties[:, None] * solution
    return np.asarray(solution + linalg.cho_solve(factor, rest, check_finite=False))


def spread(times: Ints, most: int) -> Ints:
    """Not an even stride, which could meet a cycle at the same phase every time."""
    if len(times) <= most:
        return times
    return np.asarray(times[spread_origins(np.ones((1, len(times)), np.bool_), 1.0, most)[0]])


def _projection(departures: Floats, shape: Shape) -> Floats:
    """From a state to its leading principal components, in widths of the kernel."""
    taper = np.exp(-_TAPER * np.arange(shape.d) / shape.d).repeat(departures.shape[1] // shape.d)
    tapered = departures * taper
    variances, directions = np.linalg.eigh(tapered.T @ tapered / len(tapered))
    leading = directions[:, -_DIRECTIONS:].T
    return np.asarray(leading * taper / (shape.width * np.sqrt(variances.sum())))


def _nearness(positions: Floats, centres: Floats) -> Floats:
    squares = cdist(positions, centres, "sqeuclidean")
    squares += 1
    return np.asarray(np.reciprocal(squares, out=squares))
