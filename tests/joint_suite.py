"""Joint states whose verdict is known from how they are made. Each is over (variable, time)."""

import numpy as np
import xarray as xr
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter

from xr_embed import systems


def red(rng, v, n, low=0.3, high=0.98):
    rows = [lfilter([1], [1, -rng.uniform(low, high)], rng.normal(size=n + 300)) for _ in range(v)]
    return np.array(rows)[:, 300:]


def mixed(rng, x):
    return rng.normal(size=(len(x), len(x))) @ x


def one_factor(rng, v, n):
    return red(rng, 1, n, 0.8) * rng.normal(size=(v, 1)) + 0.2 * red(rng, v, n)


def coupled(rng, v, n):
    """A vector autoregression, with damped oscillations."""
    matrix = rng.normal(size=(v, v))
    matrix *= rng.uniform(0.7, 0.98) / np.abs(np.linalg.eigvals(matrix)).max()
    x = rng.normal(size=(n + 200, v))
    for t in range(1, len(x)):
        x[t] += matrix @ x[t - 1]
    return x[200:].T


def smooth(rng, v, n):
    return gaussian_filter1d(rng.normal(size=(v, n + 100)), rng.uniform(1, 6))[:, 50:-50]


def seasonal_anomalies(rng, v, n):
    """The spread follows the season too, and stays in the anomalies."""
    cycle = np.cos(2 * np.pi * (np.arange(n) / 12 + rng.random((v, 1))))
    x = 5 * cycle + (1 + 0.6 * cycle) * mixed(rng, red(rng, v, n))
    months = xr.date_range("1700", periods=n, freq="MS")
    return xr.DataArray(x, {"time": months}, ("v", "time")).embed.anomalies().values


def volatile(rng, v, n):
    return mixed(rng, rng.normal(size=(v, n))) * np.exp(0.2 * red(rng, 1, n, 0.95))


def with_derived(rng, v, n):
    """The last variable is a function of others, as the wind speed is of its components."""
    x = red(rng, v - 1, n, 0.8) if rng.integers(2) else smooth(rng, v - 1, n)
    return np.vstack([x, np.hypot(x[0], x[-1])])


NOISE = {
    "white, correlated": lambda rng, v, n: mixed(rng, rng.normal(size=(v, n))),
    "red, independent": red,
    "red, correlated": lambda rng, v, n: mixed(rng, red(rng, v, n)),
    "one common factor": one_factor,
    "vector autoregression": coupled,
    "smoothed": lambda rng, v, n: mixed(rng, smooth(rng, v, n)),
    "walks": lambda rng, v, n: mixed(rng, rng.normal(size=(v, n))).cumsum(axis=1),
    "trending": lambda rng, v, n: (
        red(rng, v, n) + np.outer(rng.normal(size=v), np.linspace(0, 9, n))
    ),
    "skewed": lambda rng, v, n: np.exp(0.3 * one_factor(rng, v, n)),
    "rounded": lambda rng, v, n: one_factor(rng, v, n).round(),
    "seasonal anomalies": seasonal_anomalies,
    "shared volatility": volatile,
    "with a derived variable": with_derived,
}


def orbit(system, rng, n):
    """A stretch of an attractor, from a random start."""
    settings = {
        "lorenz": {"dt": rng.choice([0.01, 0.02, 0.05])},
        "rossler": {"dt": 0.2},
        "henon": {},
    }
    found = getattr(systems, system)(n, transient=int(rng.integers(500, 5000)), **settings[system])
    return found.transpose("component", "time").values


def seen_by_sensors(rng, x, v, noise):
    views = rng.normal(size=(v, len(x))) @ (x / x.std(axis=1, keepdims=True))
    return views + noise * views.std(axis=1, keepdims=True) * rng.normal(size=views.shape)


def as_states(rows):
    return xr.DataArray(np.array(rows), dims=("case", "variable", "time"))
