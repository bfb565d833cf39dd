"""Pairs of series of which the first drives the second, or neither drives the other.

A maker takes a generator, a count and a length, and returns arrays over (pair, time).
"""

import numpy as np
import xarray as xr
from scipy.signal import lfilter

import xr_embed

WARM_UP = 240  # whole years of months


def coupled_maps(n, strength=0.1, delay=0, seed=0):
    """Two logistic maps. The driver acts `delay` steps later than at once."""
    start = np.random.default_rng(seed).uniform(0.2, 0.6, (2, delay + 1))
    x, y = start.tolist()
    for _ in range(n + 100):
        y.append(y[-1] * (3.5 - 3.5 * y[-1] - strength * x[-1 - delay]))
        x.append(x[-1] * (3.8 - 3.8 * x[-1]))
    return np.array(x[-n:]), np.array(y[-n:])


def drawn(make, count, n=480, freq="MS", seed=0):
    """A maker's arrays on dates, or with no stamps if `freq` is None."""
    coords = {"time": xr.date_range("1980", periods=n, freq=freq)} if freq else {}
    arrays = make(np.random.default_rng(seed), (count, n + WARM_UP))
    return [xr.DataArray(each[:, WARM_UP:], coords, ("pair", "time")) for each in arrays]


def remembered(shocks, *memory):
    return lfilter([1], [1, *(-each for each in memory)], shocks)


def red(rng, shape, *memory):
    """Autoregressive noise of variance 1."""
    x = remembered(rng.normal(size=shape), *memory)
    return x / x.std()


def later(x, lag):
    return np.roll(x, lag, axis=1)


def season(shape, period=12, phase=0.0):
    return np.sin(2 * np.pi * np.arange(shape[1]) / period + phase)


def forced(effect=lambda x: 0.3 * x, lag=1, driver=(0.5,), memory=0.5):
    def make(rng, shape):
        x = red(rng, shape, *driver)
        return x, remembered(effect(later(x, lag)) + rng.normal(size=shape), memory)

    return make


def wind_and_sea(rng, shape):
    wind = red(rng, shape, 0.3)
    return wind, remembered(later(wind, 1), 0.85) + 0.5 * rng.normal(size=shape)


def follower(memory=0.0):
    def make(rng, shape):
        leader = red(rng, shape, memory)
        return leader, later(leader, 1) + 0.5 * rng.normal(size=shape)

    return make


def alike_and_slow(push=0.2):
    """The driver has much in common with the other's own past, as climate indices have."""

    def make(rng, shape):
        x, y = same_step(rng, shape)
        x = remembered(x, 0.9)
        return x, remembered(y + push * later(x, 1), 0.8)

    return make


def feedback(forth=0.25, back=-0.25, memory=0.6):
    def make(rng, shape):
        x, y = rng.normal(size=(2, *shape))
        for t in range(1, shape[1]):
            x[:, t] += memory * x[:, t - 1] + back * y[:, t - 1]
            y[:, t] += memory * y[:, t - 1] + forth * x[:, t - 1]
        return x, y

    return make


def iterated(drive, follow, low=0.2, high=0.6):
    """Maps of the last two values; `follow` also takes the driver's last."""

    def make(rng, shape):
        x, y = rng.uniform(low, high, (2, *shape))
        for t in range(2, shape[1]):
            x[:, t] = drive(x[:, t - 1], x[:, t - 2])
            y[:, t] = follow(y[:, t - 1], y[:, t - 2], x[:, t - 1])
        return x, y

    return make


def logistic_maps(strength=0.1, rates=(3.8, 3.5)):
    return iterated(
        lambda x, _: rates[0] * x * (1 - x), lambda y, _, x: y * (rates[1] * (1 - y) - strength * x)
    )


def henon_maps(strength=0.3):
    return iterated(
        lambda x, old: 1.4 - x * x + 0.3 * old,
        lambda y, old, x: 1.4 - (strength * x + (1 - strength) * y) * y + 0.3 * old,
    )


def flows(rate, dt, observed):
    """Two flows of three variables, of which the `observed` two are returned."""

    def make(rng, shape):
        start = [xr.DataArray(each, dims="pair") for each in rng.uniform(0.5, 2, (6, shape[0]))]
        orbit = xr_embed.systems.integrate(
            shape[1], rate, start, dt=dt, substeps=min(round(dt / 0.01), 20)
        )
        return [orbit.values[..., each] for each in observed]

    return make


def rossler(x, y, z, speed=1.0):
    return -speed * (y + z), speed * (x + 0.2 * y), speed * (0.2 + z * (x - 5.7))


def lorenz(x, y, z, push=0.0):
    return 10 * (y - x), x * (28 - z) - y + push, x * y - 8 / 3 * z


def rossler_drives_lorenz(dt=0.1, strength=2.0, observed=(1, 4)):
    def rate(_, s):
        return *rossler(*s[:3], speed=6), *lorenz(*s[3:], push=strength * s[1] ** 2)

    return flows(rate, dt, observed)


def lorenz_drives_lorenz(dt=0.1, strength=3.0):
    def rate(_, s):
        dx, dy, dz = lorenz(*s[3:])
        return *lorenz(*s[:3]), dx + strength * (s[0] - s[3]), dy, dz

    return flows(rate, dt, (0, 3))


def rossler_drives_rossler(dt=0.5, strength=0.06):
    def rate(_, s):
        dx, dy, dz = rossler(*s[3:], speed=0.85)
        return *rossler(*s[:3]), dx + strength * (s[0] - s[3]), dy, dz

    return flows(rate, dt, (0, 3))


def measured(make, *noise):
    """With errors of measurement, as shares of each array's standard deviation."""

    def noisy(rng, shape):
        arrays = zip(make(rng, shape), noise, strict=True)
        return [x + share * x[:, WARM_UP:].std() * rng.normal(size=shape) for x, share in arrays]

    return noisy


def in_season(make, *sizes):
    """With an annual cycle added to each array, in its standard deviations."""

    def seasonal(rng, shape):
        arrays = enumerate(zip(make(rng, shape), sizes, strict=True))
        return [x + size * x.std() * season(shape, 12, phase) for phase, (x, size) in arrays]

    return seasonal


def with_gaps(make, share):
    def gappy(rng, shape):
        return [np.where(rng.random(shape) < share, np.nan, x) for x in make(rng, shape)]

    return gappy


def apart(make_one):
    return lambda rng, shape: (make_one(rng, shape), make_one(rng, shape))


def same_step(rng, shape):
    shared, x, y = rng.normal(size=(3, *shape))
    return shared + 0.7 * x, shared + 0.7 * y


def twice(memory):
    return lambda rng, shape: [red(rng, shape, memory)] * 2


def correlated_walks(rng, shape):
    return [each.cumsum(axis=1) for each in same_step(rng, shape)]


def seasonal(size=2.0, period=12):
    def make(rng, shape):
        return [size * season(shape, period, phase) + red(rng, shape, 0.6) for phase in (0, -1)]

    return make


def trending(rng, shape):
    return np.linspace(0, 6, shape[1]) + red(rng, shape, 0.6)


def stepping(rng, shape):
    return 2.0 * (np.arange(shape[1]) > 0.7 * shape[1]) + red(rng, shape, 0.4)


def bending(rng, shape):
    return 3 * np.tanh(np.linspace(-7, 10, shape[1])) + red(rng, shape, 0.5)


def growing_season(rng, shape):
    return np.linspace(1, 7, shape[1]) * season(shape) + red(rng, shape, 0.5)


def walk(rng, shape):
    return rng.normal(size=shape).cumsum(axis=1)


def garch(shocks):
    x, variance = shocks.copy(), np.ones(len(shocks))
    for t in range(1, x.shape[1]):
        variance = 0.03 + 0.15 * x[:, t - 1] ** 2 + 0.82 * variance
        x[:, t] *= np.sqrt(variance)
    return x


def garch_noise(rng, shape):
    return garch(rng.normal(size=shape))


def correlated_garch(rng, shape):
    return [garch(each / each.std()) for each in same_step(rng, shape)]


def rain(rng, shape):
    return rng.gamma(2, size=shape) * (1.1 + season(shape)) ** 2


def showers(rng, shape):
    """Daily rain, with dry spells."""
    return np.maximum(red(rng, shape, 0.4) + 0.5 * season(shape, 365.25) - 0.5, 0) ** 2


def common_driver(effect=lambda z: z, lags=(1, 3)):
    """The third array drives the other two."""

    def make(rng, shape):
        z = red(rng, shape, 0.6)
        pushes = (effect(later(z, lag)) + 0.7 * rng.normal(size=shape) for lag in lags)
        return *(remembered(each, 0.4) for each in pushes), z

    return make


def correlated_shocks(correlation, memories=(0.7, 0.7), push=0.2, lag=1):
    def make(rng, shape):
        first, second = rng.normal(size=(2, *shape))
        x = remembered(first, memories[0])
        shocks = correlation * first + np.sqrt(1 - correlation**2) * second
        return x, remembered(push * later(x, lag) + shocks, memories[1])

    return make


def spillover(rng, shape):
    """The sizes of two correlated assets' returns, where the first's raise the second's."""
    x, y = (each / each.std() for each in same_step(rng, shape))
    first, second = np.ones((2, shape[0]))
    for t in range(1, shape[1]):
        first = 0.05 + 0.1 * x[:, t - 1] ** 2 + 0.85 * first
        second = 0.05 + 0.05 * y[:, t - 1] ** 2 + 0.2 * x[:, t - 1] ** 2 + 0.7 * second
        x[:, t] *= np.sqrt(first)
        y[:, t] *= np.sqrt(second)
    return np.abs(x), np.abs(y)


def rare_events(count=5, response=10, lag=1):
    def make(rng, shape):
        x = np.zeros(shape)
        for row in x:
            row[rng.choice(np.arange(WARM_UP + 15, shape[1] - 15), count, replace=False)] = 1
        return x, response * later(x, lag) + rng.normal(size=shape)

    return make


def shared_dropouts(share=0.03, length=1, level=5):
    """Both read zero at the same times."""

    def make(rng, shape):
        is_out = lfilter(np.ones(length), [1], rng.random(shape) < share / length) > 0
        return [np.where(is_out, 0, level + red(rng, shape, 0.6)) for _ in range(2)]

    return make


def shared_noise(rng, shape):
    noise = 0.5 * rng.normal(size=shape)
    return [red(rng, shape, 0.8) + noise for _ in range(2)]


def wet_days(share):
    return lambda rng, shape: (rng.random(shape) < share) * rng.gamma(0.7, 8, shape)
