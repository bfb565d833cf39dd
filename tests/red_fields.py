"""States of shape (variable, time) whose components are known."""

import numpy as np
from scipy.signal import lfilter


def red_state(variables, length, modes=40, noise=0.05, seed=0):
    """Persistent modes whose variance falls as 1 / rank, and white noise, about a mean of 280."""
    rng = np.random.default_rng(seed)
    scores = lfilter([0.6], [1, -0.8], rng.normal(size=(modes, length)))
    patterns = rng.normal(size=(variables, modes)) / np.sqrt(np.arange(1, modes + 1))
    return 280 + patterns @ scores + noise * rng.normal(size=(variables, length))


def with_gaps(x, share, seed=0):
    return np.where(np.random.default_rng(seed).random(x.shape) < share, np.nan, x)


def svd_scores(x, count):
    """The definition, with the largest loading of each pattern positive."""
    departures = x - x.mean(axis=1, keepdims=True)
    patterns = np.linalg.svd(departures, full_matrices=False)[0][:, :count].T
    largest = patterns[np.arange(count), np.abs(patterns).argmax(axis=1)]
    return np.sign(largest)[:, None] * patterns @ departures


def distance_error(scores, truth):
    """The error of the distances between pairs of times, as a share of a usual distance."""
    pairs = np.random.default_rng(0).integers(truth.shape[1], size=(2, 2000))
    found, true = (np.linalg.norm(s[:, pairs[0]] - s[:, pairs[1]], axis=0) for s in (scores, truth))
    return np.sqrt(np.nanmean((found - true) ** 2) / np.nanmean(true**2))
