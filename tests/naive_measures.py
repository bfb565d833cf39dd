"""Entropies and recurrence measures from their definitions. This must not import the package."""

from collections import Counter
from itertools import groupby, permutations
from math import factorial

import numpy as np

from tests.naive import vectors


def nats(counts):
    shares = np.array(list(counts), float) / sum(counts)
    return -np.sum(shares * np.log(shares))


def permutation_entropy(x, tau, d):
    shares, orders = Counter(), np.array(list(permutations(range(d))))
    for vector in vectors(x, tau, d):
        possible = orders[(np.diff(vector[orders]) >= 0).all(axis=1)]
        for order in possible:
            shares[tuple(order)] += 1 / len(possible)
    return nats(shares.values()) / np.log(factorial(d))


def distances(points, metric="chebyshev"):
    """NaN where either vector has a gap."""
    gaps = np.abs(points[:, None] - points)
    return gaps.max(axis=2) if metric == "chebyshev" else np.sqrt((gaps**2).sum(axis=2))


def sample_entropy(x, tau, d, radius):
    points = vectors(x, tau, d + 1)
    points = points[np.isfinite(points).all(axis=1)]
    shorter, longer = (
        np.triu(distances(points[:, :length]) < radius * np.nanstd(x), 1).sum()
        for length in (d, d + 1)
    )
    return -np.log(longer / shorter) if longer else np.nan


def lines(rows):
    lengths = [len(list(run)) for row in rows for recurs, run in groupby(row.tolist()) if recurs]
    return [length for length in lengths if length >= 2]


def recurrence(apart, radius, theiler):
    """`apart` holds the distances between all vectors."""
    matrix, size = apart < radius, len(apart)
    diagonals = [matrix.diagonal(lag) for lag in range(-size, size) if abs(lag) > theiler]
    diagonal, vertical = lines(diagonals), lines(matrix.T)
    points = sum(each.sum() for each in diagonals)
    return {
        "rate": matrix.sum() / np.isfinite(apart).sum(),
        "determinism": sum(diagonal) / points if points else np.nan,
        "mean_line": np.mean(diagonal) if diagonal else np.nan,
        "longest_line": max(diagonal, default=0),
        "line_entropy": nats(Counter(diagonal).values()) if diagonal else np.nan,
        "laminarity": sum(vertical) / matrix.sum(),
        "trapping_time": np.mean(vertical) if vertical else np.nan,
    }


def nearest_rate(apart, rate):
    _, counts = np.unique(apart[np.isfinite(apart)], return_counts=True)
    possible = counts.cumsum() / counts.sum()
    return possible[np.abs(possible - rate).argmin()]
