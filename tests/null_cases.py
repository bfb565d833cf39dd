"""Linear noise that tests of significance must pass, and series that they must not."""

import numpy as np
import xarray as xr
from scipy.signal import lfilter

from xr_embed import systems

_SPIN_UP = 300


def dated(values, freq):
    time = xr.date_range("1950", periods=values.shape[-1], freq=freq)
    return xr.DataArray(values, {"time": time}, ("cell", "time"))


def _filtered(noise, *coefficients):
    x = lfilter([1], [1, *-np.array(coefficients)], noise)[:, _SPIN_UP:]
    return x / x.std()


def stationary(rng, count, n, period):
    """The cases on which the null model was designed."""
    sine, age = np.sin(2 * np.pi * np.arange(n) / period), np.arange(n) / n
    season = (1.1 + sine) ** 2

    def ar(coefficient):
        return _filtered(rng.normal(size=(count, n + _SPIN_UP)), coefficient)

    is_wet = rng.random((count, n)) < 0.5 + 0.45 * sine
    return {
        "AR(0.6)": ar(0.6),
        "AR(0.95)": ar(0.95),
        "random walk": ar(0).cumsum(axis=1),
        "exponential of AR(0.9)": np.exp(ar(0.9)),
        "sine and AR(0.6)": 2 * sine + ar(0.6),
        "seasonal rain": rng.gamma(2, size=(count, n)) * season,
        "seasonal rain with dry days": rng.gamma(0.8, size=(count, n)) * season * is_wet,
        "AR(0.9) with a seasonal spread": 3 * sine + ar(0.9) * (1.5 + sine),
        "trend and AR(0.6)": 4 * age + ar(0.6),
        "curved trend, sine and AR(0.6)": np.exp(3 * age) + 3 * sine + ar(0.6),
    }


def held_back(rng, count, n, period):
    """Cases that played no part in its design."""
    phase, age = 2 * np.pi * np.arange(n) / period, np.arange(n) / n
    shape = (count, n + _SPIN_UP)
    monsoon = np.exp(2 * np.cos(phase - 1))

    def ar(*coefficients):
        return _filtered(rng.normal(size=shape), *coefficients)

    return {
        "AR(2) with a spectral peak": ar(1.5, -0.8),
        "AR(-0.5)": ar(-0.5),
        "two harmonics and AR(0.8), a fifth missing": np.where(
            rng.random((count, n)) < 0.2, np.nan, 3 * np.cos(phase) + np.sin(2 * phase) + ar(0.8)
        ),
        "river: a monsoon times lognormal AR(0.7)": monsoon * np.exp(0.6 * ar(0.7)),
        "seasonal counts": rng.negative_binomial(3, 3 / (3 + monsoon), (count, n)).astype(float),
        "wind: seasonal Weibull": (2 + np.cos(phase)) * rng.weibull(1.8, (count, n)),
        "S-shaped trend and AR(0.5)": 2 * np.tanh(5 * (age - 0.6)) + ar(0.5),
        "falling trend and skewed noise": rng.exponential(size=(count, n)) - 3 * age,
        "Student's t(4) and a sine": rng.standard_t(4, (count, n)) + 2 * np.cos(phase),
    }


def chaotic(rng, count, n, period):
    """With 10% noise, alone and beside a cycle and a trend."""
    sine, age = np.sin(2 * np.pi * np.arange(n) / period), np.arange(n) / n
    orbits = {
        "Hénon map": systems.henon(count * n).sel(component="x"),
        "logistic map": systems.logistic(count * n),
        "Lorenz flow": systems.lorenz(count * n, dt=0.05).sel(component="x"),
    }
    cases = {}
    for name, orbit in orbits.items():
        x = (orbit / orbit.std()).values.reshape(count, n) + 0.1 * rng.normal(size=(count, n))
        cases |= {name: x, f"{name}, a sine and a trend": x + 3 * sine + 3 * age}
    return cases


def rising_memory(rng, count, n):
    """AR(1) whose coefficient rises from 0.2 to 0.95."""
    x = rng.normal(size=(count, n))
    for t, coefficient in enumerate(np.linspace(0.2, 0.95, n)[1:], 1):
        x[:, t] += coefficient * x[:, t - 1]
    return x


def time_asymmetry(x):
    """The skewness of the steps, which is 0 for any series that looks the same backwards."""
    steps = np.diff(x)
    steps = steps[~np.isnan(steps)]
    squares = steps * steps
    return (squares @ steps) / squares.sum() ** 1.5 * np.sqrt(len(steps))
