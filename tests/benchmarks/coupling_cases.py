"""The cases of the study of coupling. In each, the first array is the supposed driver.

The rules were chosen on `TUNED`, with other seeds. `HELD_BACK` was first run once they were fixed.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter

from tests import coupled as c


class Case(NamedTuple):
    make: Callable  # any arrays after the second are passed as `given`
    n: int = 480
    freq: str | None = "MS"


def strong(z):
    return 3 * z


def ricker_maps():
    return c.iterated(
        lambda x, _: x * np.exp(3 * (1 - x)), lambda y, _, x: y * np.exp(2.8 * (1 - y) - 0.2 * x)
    )


def lorenz_drives_an_oscillator(_, s):
    return *c.lorenz(*s[:3]), s[4], 2 * (1 - s[3] ** 2) * s[4] - 25 * s[3] + 2 * s[0], -s[5]


def by_a_product(rng, shape):
    x, y = c.red(rng, shape, 0.3), rng.normal(size=shape)
    for t in range(1, shape[1]):
        y[:, t] += 0.4 * (1 + np.tanh(x[:, t - 1])) * y[:, t - 1]
    return x, y


def heavy_tails(rng, shape):
    x, noise = rng.standard_t(3, (2, *shape))
    return x, 0.3 * c.later(x, 1) + noise


def moving_average(rng, shape):
    x = lfilter([1, 0.8], [1], rng.normal(size=shape))
    return x, c.remembered(0.5 * c.later(x, 2) + rng.normal(size=shape), 0.6)


def daily_weather(rng, shape):
    x, y = c.forced(lambda x: 0.2 * x, 3, (0.7,), 0.7)(rng, shape)
    return x + 3 * c.season(shape, 365.25), y + 4 * c.season(shape, 365.25, -0.5)


def counts(rng, shape):
    return rng.poisson(np.exp(0.5 + c.season(shape) + 0.3 * c.red(rng, shape, 0.7))).astype(float)


def growing(rng, shape):
    return np.exp(np.linspace(0, 2.5, shape[1])) + c.red(rng, shape, 0.5)


def monsoon(rng, shape):
    is_wet = np.arange(shape[1]) % 12 < 3
    return 5 * is_wet + (1 + 2 * is_wet) * c.red(rng, shape, 0.6)


def weekly(rng, shape):
    return 2.0 * (np.arange(shape[1]) % 7 < 2) + c.red(rng, shape, 0.5)


def shared_storms(rng, shape):
    size = np.exp(0.6 * c.red(rng, shape, 0.97))
    return [size * each for each in c.same_step(rng, shape)]


def two_common_drivers(rng, shape):
    *first, z = c.common_driver(lags=(2, 6))(rng, shape)
    *second, w = c.common_driver(np.abs, (1, 2))(rng, shape)
    return first[0] + second[0], first[1] + second[1], z, w


TUNED = {
    "one drives": {
        **{f"linear, lag {lag}": Case(c.forced(lag=lag)) for lag in (1, 3, 6)},
        "through a square": Case(c.forced(lambda x: 0.3 * x**2, 2)),
        "wind and sea": Case(c.wind_and_sea),
        "wind and sea, 20% gaps": Case(c.with_gaps(c.wind_and_sea, 0.2)),
        "a follower": Case(c.follower()),
        "a slow driver, AR(0.95)": Case(c.forced(driver=(0.95,))),
        "a slow driver, measured with 50% noise": Case(c.measured(c.follower(0.9), 0.5, 0)),
        **{f"shocks correlated at {r}": Case(c.correlated_shocks(r), 552) for r in (0.4, 0.6)},
        "the same, with memories of 0.8 and 0.5": Case(c.correlated_shocks(0.6, (0.8, 0.5)), 552),
        "the same, with 0.5 and 0.8, holding back": Case(
            c.correlated_shocks(0.6, (0.5, 0.8), -0.2), 552
        ),
        "volatility, between correlated assets": Case(c.spillover, 2500, None),
        "five events in 300 samples": Case(c.rare_events(), 300),
        "logistic maps": Case(c.logistic_maps()),
        "logistic maps, 5% noise": Case(c.measured(c.logistic_maps(), 0.05, 0.05)),
        "Hénon maps": Case(c.henon_maps()),
        "Rössler drives Lorenz": Case(c.rossler_drives_lorenz()),
        "Rössler drives Lorenz, only 14 cycles": Case(c.rossler_drives_lorenz(0.03)),
        "Rössler drives Rössler": Case(c.rossler_drives_rossler()),
        "Lorenz drives Lorenz": Case(c.lorenz_drives_lorenz()),
        "Lorenz drives Lorenz, strongly": Case(c.lorenz_drives_lorenz(0.05, 5)),
    },
    "each drives": {
        "feedback": Case(c.feedback()),
        "feedback, alike both ways": Case(c.feedback(0.2, 0.2, 0.5)),
        "feedback, three times weaker back": Case(c.feedback(0.6, 0.2, 0.5)),
    },
    "neither drives": {
        "same-step correlation": Case(c.same_step),
        "one signal, measured twice": Case(c.measured(c.twice(0.8), 0.7, 0.7)),
        "one slow signal, under as much noise": Case(c.measured(c.twice(0.95), 1, 1)),
        "the same noise on two slow series": Case(c.shared_noise),
        "shared dropouts": Case(c.shared_dropouts()),
        "shared dropouts of five samples": Case(c.shared_dropouts(0.05, 5)),
        "a shared season": Case(c.seasonal()),
        "a shared season, no dates": Case(c.seasonal(), freq=None),
        "a shared season, 10 years": Case(c.seasonal(), 120),
        "a shared trend": Case(c.apart(c.trending)),
        "a shared trend, no dates": Case(c.apart(c.trending), freq=None),
        "a shared jump": Case(c.apart(c.stepping)),
        "a shared S-shaped trend": Case(c.apart(c.bending)),
        "a shared season that grows": Case(c.apart(c.growing_season)),
        "walks": Case(c.apart(c.walk)),
        "correlated walks": Case(c.correlated_walks),
        "correlated GARCH": Case(c.correlated_garch),
        "rain": Case(c.apart(c.rain)),
        "rain, no dates": Case(c.apart(c.rain), freq=None),
        "a common driver, given": Case(c.common_driver()),
        "a common driver, given; seasons": Case(c.in_season(c.common_driver(strong), 1, 1, 0)),
        "a common driver through squares, given": Case(c.common_driver(np.square)),
    },
}

HELD_BACK = {
    "one drives": {
        **{
            f"linear, lag {lag}": Case(c.forced(lambda x: -0.3 * x, lag, (0.2,), 0.8))
            for lag in (2, 4, 5)
        },
        "linear, 10 years": Case(c.forced(lambda x: 0.5 * x, 2), 120),
        "linear, no dates": Case(c.forced(lag=4, driver=(1.2, -0.5)), freq=None),
        "linear, heavy tails": Case(heavy_tails),
        "a moving average drives": Case(moving_average),
        "daily weather, 4 years": Case(daily_weather, 1461, "D"),
        "through the absolute value": Case(c.forced(lambda x: 0.6 * np.abs(x), 3)),
        "through a threshold": Case(c.forced(lambda x: 1.0 * (x > 1), 1)),
        "through a product": Case(by_a_product),
        "a driver with memory 0.7 and 70% noise": Case(c.measured(c.follower(0.7), 0.7, 0.2)),
        "Ricker maps": Case(ricker_maps()),
        "Lorenz drives an oscillator": Case(c.flows(lorenz_drives_an_oscillator, 0.15, (0, 3))),
    },
    "each drives": {"feedback, slow": Case(c.feedback(0.15, -0.15, 0.9))},
    "neither drives": {
        "AR(0.98)": Case(c.apart(lambda rng, shape: c.red(rng, shape, 0.98))),
        "walks with drift": Case(c.apart(lambda rng, shape: rng.normal(0.2, 1, shape).cumsum(1))),
        "shared exponential growth": Case(c.apart(growing)),
        "a shared monsoon": Case(c.apart(monsoon)),
        "a shared week, daily": Case(c.apart(weekly), freq="D"),
        "seasonal counts": Case(c.apart(counts)),
        "daily showers, 4 years": Case(c.apart(c.showers), 1461, "D"),
        "shared volatility": Case(shared_storms),
        "two common drivers, given": Case(two_common_drivers),
    },
}


def snow(rng, shape):
    return np.maximum(c.red(rng, shape, 0.4) + 2 * c.season(shape, 365.25) - 2, 0) ** 2


def stormy(rng, shape):
    return np.exp(0.8 * c.red(rng, shape, 0.95)) * rng.normal(size=shape)


# For the far tail: each series is set against each of as many others, and none drives.
UNRELATED = {
    "2% wet days, 10 years": Case(c.wet_days(0.02), 3650, "D"),
    "10% wet": Case(c.wet_days(0.1)),
    "snow, in winter only": Case(snow, 2000, "D"),
    "lognormal, with memory": Case(lambda rng, shape: np.exp(1.5 * c.red(rng, shape, 0.5))),
    "Student's t with 2 degrees": Case(lambda rng, shape: rng.standard_t(2, shape)),
    "changing volatility": Case(stormy),
    "Gaussian": Case(lambda rng, shape: c.red(rng, shape, 0.5)),
    "seasons with a trend": Case(lambda rng, shape: c.trending(rng, shape) + 2 * c.season(shape)),
    "walks": Case(c.walk),
}
