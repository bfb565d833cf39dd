"""Obvious versions of the analyses of joint states and pooled runs, over (run, variable, time)."""

import numpy as np

from tests import naive


def standardised(runs):
    """A gap in one variable is a gap in all."""
    z = runs / np.nanstd(runs, axis=(0, 2), keepdims=True)
    return np.where(np.isnan(z).any(axis=1, keepdims=True), np.nan, z)


def width(runs):
    states = runs.transpose(1, 0, 2).reshape(runs.shape[1], -1)
    covariance = np.atleast_2d(np.cov(states[:, np.isfinite(states[0])], bias=True))
    return np.sqrt(np.linalg.eigvalsh(covariance).max())


def gaps(runs, tau, d, theiler, chebyshev):
    """Between each vector and its neighbour: in its own coordinates, and in the next delay's."""
    lags = -tau * np.arange(d + 1)
    found, _ = naive.joint_neighbours(runs, lags, d, k=1, theiler=theiler, chebyshev=chebyshev)
    points, scored = naive.joint_vectors(runs, lags), found[:, 0] >= 0
    return np.split(points[scored] - points[found[scored, 0]], [d * runs.shape[1]], axis=1)


def fnn(runs, tau, d, theiler):
    near, jump = (np.linalg.norm(each, axis=1) for each in gaps(runs, tau, d, theiler, False))
    step = min(np.diff(np.unique(each[np.isfinite(each)])).min() for each in runs.swapaxes(0, 1))
    leaps = jump > 15 * np.maximum(near, step / 2)
    return np.mean(leaps | (np.hypot(near, jump) > 2 * width(runs)))


def cao(runs, tau, d, theiler):
    """E and E*."""
    near, jump = (np.abs(each).max(axis=1) for each in gaps(runs, tau, d, theiler, True))
    return np.mean(np.maximum(near, jump)[near > 0] / near[near > 0]), jump.mean()


def correlation_sum(runs, tau, d, extra, theiler, radii):
    points = naive.joint_vectors(runs / width(runs), -tau * np.arange(d + 2))
    run, t = np.divmod(np.arange(len(points)), runs.shape[2])
    whole = np.isfinite(points).all(axis=1)
    allowed = whole[:, None] & whole & ((run[:, None] != run) | (np.abs(t[:, None] - t) > theiler))
    used = points[:, : (d + extra) * runs.shape[1]]
    distances = np.linalg.norm(used[:, None] - used, axis=2)[allowed]
    return np.mean(distances[:, None] < radii, axis=0)


def pooled_pairs(runs, lag):
    """Of single series, over (run, time)."""
    return np.hstack([naive.pairs(run, lag) for run in runs])


def cross_map(state, other, tau, d, theiler):
    lags, k = tau * np.arange(d), d * len(state) + 1
    found, distance = naive.joint_neighbours(state[None], lags, d, k=k, theiler=theiler)
    scored = found[:, -1] >= 0
    weights = np.exp(-distance[scored] / distance[scored, :1])
    estimates = (weights * other[found[scored]]).sum(axis=1) / weights.sum(axis=1)
    return np.corrcoef(estimates, other[scored])[0, 1]
