"""Networks whose links are known: memories of 0.2 to 0.9, and links of ±0.3 at lags 1 to 3."""

from typing import NamedTuple

import numpy as np
import xarray as xr

from tests import coupled

_LAGS = 3


class Network(NamedTuple):
    panel: xr.DataArray  # over node and time
    lags: np.ndarray  # by node and driver; 0 where there is no link
    is_linear: np.ndarray  # likewise


def linear(x):
    return x


def bump(x):
    """That of Runge et al. (2019)."""
    return x + 5 * x**2 * np.exp(-(x**2) / 20)


def white(rng, shape):
    return rng.normal(size=shape)


def with_factor(memory):
    """Shocks, about half of whose variance all share."""

    def shocks(rng, shape):
        loadings = rng.uniform(0.7, 1.3, (shape[0], 1))
        shared = loadings * coupled.red(rng, (1, shape[1]), memory)
        return (shared + rng.normal(size=shape)) / np.sqrt(2)

    return shocks


def generated(seed, nodes=10, n=500, effects=(linear,), shocks=white, seen=None, feedback=False):
    """As many links as nodes. `seen(rng, values)` is what measurement makes of the values.

    Without `feedback` no path returns. With it, half of the links do at once.
    """
    rng = np.random.default_rng(seed)
    while True:
        values, lags, kinds = _attempt(rng, nodes, n, effects, shocks, feedback)
        if np.abs(values).max() < 100:  # or it is unstable
            break
    values = values if seen is None else seen(rng, values)
    coords = {"node": np.arange(nodes), "time": xr.date_range("1980", periods=n, freq="MS")}
    is_linear = np.array([each is linear for each in effects])[kinds]
    return Network(xr.DataArray(values, coords), lags, is_linear & (lags > 0))


def _attempt(rng, nodes, n, effects, shocks, feedback):
    order = rng.permutation(nodes)
    pairs = order[rng.permutation(np.argwhere(np.tri(nodes, k=-1)))[:nodes]]
    if feedback:
        pairs = np.vstack([pairs[: nodes // 2], pairs[: nodes // 2, ::-1]])
    driven, drivers = pairs.T
    lag, kind = rng.integers(1, _LAGS + 1, len(pairs)), rng.integers(len(effects), size=len(pairs))
    size, memory = rng.choice([-0.3, 0.3], len(pairs)), rng.uniform(0.2, 0.9, nodes)
    x = shocks(rng, (nodes, n + coupled.WARM_UP))
    with np.errstate(all="ignore"):
        for t in range(_LAGS, x.shape[1]):
            causes = x[drivers, t - lag]
            pushes = size * np.choose(kind, [effect(causes) for effect in effects])
            x[:, t] += memory * x[:, t - 1] + np.bincount(driven, pushes, nodes)
    lags, kinds = np.zeros((2, nodes, nodes), int)
    lags[driven, drivers], kinds[driven, drivers] = lag, kind
    return x[:, coupled.WARM_UP :], lags, kinds


def in_seasons_with_trends(rng, x):
    size, phase, rise = rng.uniform([1, 0, 1], [3, 2 * np.pi, 5], (len(x), 3)).T[..., None]
    return x + size * coupled.season(x.shape, 12, phase) + rise * np.linspace(0, 1, x.shape[1])


def with_gaps(rng, x):
    return np.where(rng.random(x.shape) < 0.1, np.nan, x)


def with_outages(rng, x):
    """Each series lacks a fifth of the record, in one stretch."""
    since = np.arange(x.shape[1]) - rng.integers(0.8 * x.shape[1], size=(len(x), 1))
    return np.where((since >= 0) & (since < 0.2 * x.shape[1]), np.nan, x)


def with_two_signals(rng, x):
    """Slow signals that are added to the measurements, and pass along no link."""
    return x + rng.normal(0.5, 0.5, (len(x), 2)) @ coupled.red(rng, (2, x.shape[1]), 0.8)


def portfolios(rng, shape):
    """Returns that share three factors, with a little memory and changing volatility."""
    factors = coupled.remembered(coupled.garch(rng.normal(size=(3, shape[1]))), 0.15)
    loadings = rng.normal([1, 0.3, 0.2], [0.15, 0.4, 0.4], (shape[0], 3))
    return loadings @ factors + 0.5 * coupled.garch(rng.normal(size=shape))
