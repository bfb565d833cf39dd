"""Systems with a slow variable, a long feedback or many dimensions."""

from functools import cache

import numpy as np
from scipy.integrate import odeint

from tests import suite
from xr_embed import systems


@cache
def mackey_glass(delay, dt, n=3000, seed=0):
    steps, start = int(4 * dt) + 1, 1.2 - 0.07 * seed
    orbit = systems.mackey_glass(
        n, delay=delay, dt=dt, substeps=steps, transient=int(3000 / dt), initial=start
    )
    return orbit.values


def long_henon(order, n=1500):
    """x' = 1.76 - x(t - order + 2)^2 - 0.1 x(t - order + 1)."""
    return suite.long_henon(order).make(np.random.default_rng(order), n, 1)


def hindmarsh_rose(dt, n):
    """Bursts, whose largest exponent is 0.0132 per unit of time."""

    def rate(state, _):
        x, y, z = state.tolist()
        return y - x**3 + 3 * x * x - z + 3.25, 1 - 5 * x * x - y, 0.006 * (4 * (x + 1.6) - z)

    times = np.r_[0:1000:10, 1000 + dt * np.arange(n)]
    return odeint(rate, [-1, 0, 3], times, rtol=1e-8, mxstep=10**5)[-n:, 0]


def lorenz_96(sites, dt, n):
    """By site and time. With 5 sites the largest exponent is 0.50 per unit of time."""
    start, times = 8 + np.sin(np.arange(sites)), np.r_[0:20, 20 + dt * np.arange(n)]
    orbit = odeint(lambda s, t: suite.lorenz_96(t, *s.tolist()), start, times, mxstep=10**5)
    return orbit[-n:].T
