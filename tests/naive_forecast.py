"""Forecasts one at a time, straight from their definitions."""

import numpy as np


def state(x, t, tau, d):
    """`x` may have a row for each variable."""
    samples = t - tau * np.arange(d)[::-1]
    return np.where(samples >= 0, x[..., samples.clip(0)], np.nan).ravel()


def library(x, end, lead, tau, d, joint=None):
    variables = x if joint is None else joint
    rows = [[*state(variables, t, tau, d), x[t + lead]] for t in range(end - lead + 1)]
    table = np.array([row for row in rows if not np.isnan(row).any()])
    return table[:, :-1], table[:, -1]


def simplex(vectors, targets, query, k):
    distances = np.sqrt(((vectors - query) ** 2).sum(axis=1))
    nearest = np.argsort(distances, kind="stable")[:k]
    distances = distances[nearest]
    weights = np.exp(-distances / distances[0]) if distances[0] else distances == 0
    return np.average(targets[nearest], weights=weights)


def smap(vectors, targets, query, theta):
    distances = np.sqrt(((vectors - query) ** 2).sum(axis=1))
    weights = np.exp(-theta * distances / distances.mean())
    design = np.column_stack([np.ones(len(vectors)), vectors])
    fit = np.linalg.lstsq(design * weights[:, None], targets * weights)[0]
    return fit[0] + fit[1:] @ query


def hindcast(x, leads, start, tau, d, model, fixed=False, joint=None):
    """Over (init, lead). `model` takes the library's vectors and targets, and the state."""
    result = np.full((len(x) - start, len(leads)), np.nan)
    for column, lead in enumerate(leads):
        for t in range(start, len(x)):
            query = state(x if joint is None else joint, t, tau, d)
            if not np.isnan(query).any():
                vectors, targets = library(x, start if fixed else t, lead, tau, d, joint)
                result[t - start, column] = model(vectors, targets, query)
    return result


def autoregression(x, t, end, lead, order):
    """From time t, with targets up to `end`. A gap in the state cuts off the delays before it."""
    query, (vectors, targets) = state(x, t, 1, order), library(x, end, lead, 1, order)
    first = max(np.flatnonzero(np.isnan(query)), default=-1) + 1
    return smap(vectors[:, first:], targets, query[first:], 0) if first < order else np.nan


def aic_order(x, highest):
    vectors, targets = library(x, len(x) - 1, 1, 1, highest)
    criteria = []
    for order in range(1, highest + 1):
        design = np.column_stack([np.ones(len(vectors)), vectors[:, -order:]])
        residuals = targets - design @ np.linalg.lstsq(design, targets)[0]
        criteria.append(len(targets) * np.log(residuals @ residuals) + 2 * order)
    return 1 + int(np.argmin(criteria))
