"""Slow, obvious versions of the definitions. This module must not import the package."""

import numpy as np
from scipy.special import digamma
from scipy.stats import rankdata


def pairs(x, lag):
    a, b = x[: max(len(x) - lag, 0)], x[lag:]
    both = np.isfinite(a) & np.isfinite(b)
    return a[both], b[both]


def acf(x, lag):
    valid = np.flatnonzero(np.isfinite(x))
    z = x[valid[0] : valid[-1] + 1] - x[valid].mean()
    a, b = pairs(z, lag)
    if not len(a):
        return np.nan
    squares = np.nan_to_num(z**2, nan=x[valid].var())
    taper = np.sqrt(squares[: len(z) - lag].sum() * squares[lag:].sum()) / squares.sum()
    return a @ b / np.sqrt((a @ a) * (b @ b)) * taper


def levels(x):
    """Rounded values as whole numbers, among which ties are exact."""
    step = np.diff(np.unique(x[np.isfinite(x)])).min()
    steps = (x - np.nanmin(x)) / step
    is_rounded = step > 1e-3 and np.nanmax(np.abs(steps - steps.round())) < 1e-6
    return steps.round() if is_rounded else x


def equal_width_codes(x, bins):
    lower, upper = np.nanquantile(x, [0.25, 0.75])
    low, high = np.nanmin(x), np.nanmax(x)
    if upper > lower:
        low, high = max(low, lower - 3 * (upper - lower)), min(high, upper + 3 * (upper - lower))
    return np.clip(np.floor((x - low) / ((high - low) / bins) + 1e-6), 0, bins - 1)


def equal_count_codes(x, bins):
    return np.floor((rankdata(x, nan_policy="omit") - 1) * bins / np.isfinite(x).sum())


def entropy(*columns):
    _, counts = np.unique(np.stack(columns), axis=1, return_counts=True)
    return -np.sum(counts / counts.sum() * np.log2(counts / counts.sum()))


def binned_information(codes, lag):
    a, b = pairs(codes, lag)
    return entropy(a) + entropy(b) - entropy(a, b)


def kraskov(x, lag, k):
    gaps = [np.abs(each[:, None] - each) for each in pairs(x, lag)]
    for gap in gaps:
        np.fill_diagonal(gap, np.inf)
    closest = np.argsort(np.maximum(*gaps), axis=1, kind="stable")[:, :k]
    nats = digamma(k) - 1 / k + digamma(len(closest))
    for gap in gaps:
        radius = np.take_along_axis(gap, closest, axis=1).max(axis=1)
        nats -= digamma((gap <= radius[:, None]).sum(axis=1)).mean()
    return nats / np.log(2)


def vectors(x, tau, d):
    """Row i is x[i], x[i + tau], ...; NaN beyond either end."""
    at = np.arange(len(x))[:, None] + tau * np.arange(d)
    return np.where((at >= 0) & (at < len(x)), x[np.clip(at, 0, len(x) - 1)], np.nan)


def neighbours(x, tau, d, *, k=1, before=0, after=0, spare=0, library=True, chebyshev=False):
    """Each vector's k nearest and their distances; -1 and NaN where there is none."""
    points = vectors(x, tau, d + spare)
    whole = np.isfinite(points).all(axis=1)
    ahead = np.arange(len(x)) - np.arange(len(x))[:, None]
    allowed = whole[:, None] & whole & library & ((ahead < -before) | (ahead > after))
    return closest(points[:, :d], allowed, k, chebyshev)


def neighbour_gaps(x, tau, d, theiler, chebyshev, needed):
    """Coordinate by coordinate to d + 1, for the vectors that have `needed` coordinates."""
    found, _ = neighbours(
        x, tau, d, before=theiler, after=theiler, spare=needed - d, chebyshev=chebyshev
    )
    points, scored = vectors(x, tau, d + 1), found[:, 0] >= 0
    return np.abs(points[scored] - points[found[scored, 0]])


def fnn(x, tau, max_d, theiler, chebyshev, same_points, rtol=15, atol=2):
    sigma = np.nanstd(x)
    floor = max(np.diff(np.unique(x[np.isfinite(x)])).min() / 2, 1e-6 * sigma)
    curve = []
    for d in range(1, max_d + 1):
        gaps = neighbour_gaps(x, tau, d, theiler, chebyshev, (max_d if same_points else d) + 1)
        r, last = np.linalg.norm(gaps[:, :-1], axis=1), gaps[:, -1]
        false = (last > rtol * np.maximum(r, floor)) | (np.hypot(r, last) > atol * sigma)
        curve.append(false.mean() if len(gaps) >= 10 else np.nan)
    return np.array(curve)


def cao(x, tau, max_d, theiler, chebyshev, same_points):
    e, e_star = np.full((2, max_d + 1), np.nan)
    for d in range(1, max_d + 2):
        gaps = neighbour_gaps(x, tau, d, theiler, chebyshev, max_d + 2 if same_points else d + 1)
        if len(gaps) >= 10:
            near, grown = (
                np.linalg.norm(part, np.inf if chebyshev else 2, axis=1)
                for part in (gaps[:, :-1], gaps)
            )
            e[d - 1] = np.mean(grown[near > 0] / near[near > 0]) if near.any() else np.nan
            e_star[d - 1] = gaps[:, -1].mean()
    return e[1:] / e[:-1], e_star[1:] / e_star[:-1]


def joint_vectors(runs, lags):
    """`runs` is over (run, variable, time). Rows are (run, time), and columns (lag, variable)."""
    count, variables, n = runs.shape
    points = np.full((count, n, len(lags), variables), np.nan)
    for run, t, m in np.ndindex(count, n, len(lags)):
        if 0 <= t - lags[m] < n:
            points[run, t, m] = runs[run, :, t - lags[m]]
    return points.reshape(count * n, -1)


def joint_neighbours(runs, lags, d, *, k, theiler, chebyshev=False):
    """By the first `d` lags, among the vectors that have all; indexed as `joint_vectors`."""
    points = joint_vectors(runs, lags)
    whole = np.isfinite(points).all(axis=1)
    run, t = np.divmod(np.arange(len(points)), runs.shape[2])
    allowed = (run[:, None] != run) | (np.abs(t[:, None] - t) > theiler)
    allowed &= whole[:, None] & whole
    return closest(points[:, : d * runs.shape[1]], allowed, k, chebyshev)


def closest(points, allowed, k, chebyshev):
    distance = np.zeros((len(points), len(points)))
    for column in points.T:
        gap = np.abs(column[:, None] - column)
        distance = np.maximum(distance, gap) if chebyshev else distance + gap * gap
    distance[~allowed] = np.nan
    found = np.argsort(distance, axis=1, kind="stable")[:, :k]
    distance = np.take_along_axis(distance, found, axis=1)
    return np.where(np.isnan(distance), -1, found), distance if chebyshev else np.sqrt(distance)
