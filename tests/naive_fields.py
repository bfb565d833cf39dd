"""Slow, obvious analogues, local dimensions and modes. `x` is over (variable, time)."""

import numpy as np


def vectors(x, tau, d):
    """By time, delay (oldest first) and variable; NaN where a vector is not complete."""
    x = np.atleast_2d(x)
    found = np.full((x.shape[1], d, len(x)), np.nan)
    for t in range((d - 1) * tau, x.shape[1]):
        found[t] = x[:, t - (d - 1) * tau : t + 1 : tau].T
    return found.reshape(len(found), -1)


def analogues(asking, offered, k, theiler, is_allowed):
    """Times and distances by query and rank. `is_allowed(i, j)` says if j may serve i."""
    times, distances = np.full((2, len(asking), k), np.nan)
    for i, vector in enumerate(asking):
        distance, taken = np.sqrt(((offered - vector) ** 2).sum(axis=1)), []
        for j in np.argsort(distance, kind="stable").tolist():
            if len(taken) == k or np.isnan(distance[j]):
                break
            if is_allowed(i, j) and all(abs(j - other) > theiler for other in taken):
                taken.append(j)
        times[i, : len(taken)], distances[i, : len(taken)] = taken, distance[taken]
    return times, distances


def local_dimension(vectors, quantile):
    """A state and its copies keep their slots, as no exceedances. Gaps have no slots."""
    dimension, index = np.full((2, len(vectors)), np.nan)
    complete = np.flatnonzero(~np.isnan(vectors).any(axis=1))
    for i in complete:
        distance = np.sqrt(((vectors[complete] - vectors[i]) ** 2).sum(axis=1))
        g = -np.log(np.where(distance > 0, distance, 1e300))
        u = np.quantile(g, quantile)
        above = np.flatnonzero(g > u)
        room = len(g) - np.floor((len(g) - 1) * quantile)
        if len(above) < 2 or np.count_nonzero(distance == 0) > room:
            continue
        dimension[i] = 1 / np.mean(g[above] - u)
        s = np.diff(above) - 1
        c, k = np.count_nonzero(s), (1 - quantile) * s.sum()
        b = k + len(s) + c
        index[i] = (b - np.sqrt(max(b**2 - 8 * c * k, 0))) / (2 * k) if k else 0
    return dimension, index


def trajectory(x, tau, d):
    x = np.atleast_2d(x)
    return vectors(x - np.nanmean(x, axis=1, keepdims=True), tau, d)[(d - 1) * tau :]


def modes(x, tau, d):
    """Singular values, patterns, scores, and reconstructions by mode, variable and time."""
    left, values, patterns = np.linalg.svd(trajectory(x, tau, d), full_matrices=False)
    signs = np.sign([each[np.abs(each).argmax()] for each in patterns])
    patterns, scores = patterns * signs[:, None], left * values * signs
    size = np.shape(x)[-1]
    parts, counts = np.zeros((len(values), patterns.shape[1] // d, size)), np.zeros(size)
    for row, score in enumerate(scores):
        held = row + tau * np.arange(d)
        parts[:, :, held] += (score[:, None] * patterns).reshape(len(values), d, -1).swapaxes(1, 2)
        counts[held] += 1
    return values, patterns, scores, parts / counts


def pairwise_covariance(x, tau, d):
    rows = trajectory(x, tau, d)
    present, rows = 1.0 * ~np.isnan(rows), np.nan_to_num(rows)
    return rows.T @ rows / (present.T @ present)
