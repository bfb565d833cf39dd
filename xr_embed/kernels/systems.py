"""Orbits of the built-in systems. Each row of `settings` is a start followed by parameters."""

import numpy as np

from xr_embed.kernels import Floats
from xr_embed.kernels.base.jit import helper, kernel

LORENZ, ROSSLER, HENON, LOGISTIC = range(4)

Triple = tuple[float, float, float]


@helper
def _increment(system: int, state: Triple, parameters: Triple, h: float) -> Triple:
    x, y, z = state
    if system == LORENZ:
        sigma, beta, rho = parameters
        return h * (sigma * (y - x)), h * (x * (rho - z) - y), h * (x * y - beta * z)
    a, b, c = parameters
    return h * (-y - z), h * (x + a * y), h * (b + z * (x - c))


@helper
def _moved(state: Triple, by: Triple, share: float) -> Triple:
    return state[0] + by[0] * share, state[1] + by[1] * share, state[2] + by[2] * share


@helper
def _runge_kutta(system: int, state: Triple, parameters: Triple, h: float) -> Triple:
    # Chaos amplifies rounding, so reordering these sums changes the published example series.
    k1 = _increment(system, state, parameters, h)
    k2 = _increment(system, _moved(state, k1, 0.5), parameters, h)
    k3 = _increment(system, _moved(state, k2, 0.5), parameters, h)
    k4 = _increment(system, _moved(state, k3, 1.0), parameters, h)
    x, y, z = _moved(_moved(_moved(k1, k2, 2.0), k3, 2.0), k4, 1.0)
    return state[0] + x / 6, state[1] + y / 6, state[2] + z / 6


@kernel
def flow(system: int, settings: Floats, transient: int, h: float, steps: int, out: Floats) -> None:
    """Fill `out` (series, time, 3) with a flow, taking `steps` steps of `h` per sample."""
    for row in range(len(out)):
        given = settings[row]
        state, parameters = (given[0], given[1], given[2]), (given[3], given[4], given[5])
        for t in range(-transient, out.shape[1]):
            for _ in range(steps):
                state = _runge_kutta(system, state, parameters, h)
            if t >= 0:
                out[row, t, 0], out[row, t, 1], out[row, t, 2] = state


@kernel
def iterate(system: int, settings: Floats, transient: int, out: Floats) -> None:
    """Fill `out` (series, time, variables) with the iterates of a map."""
    for row in range(len(out)):
        given = settings[row]
        x, y = given[0], given[1]
        for t in range(-transient, out.shape[1]):
            if system == HENON:
                x, y = 1 - given[2] * x * x + y, given[3] * x
            else:
                x = given[1] * x * (1 - x)
            if t >= 0:
                out[row, t, 0] = x
                if system == HENON:
                    out[row, t, 1] = y


@helper
def _feedback(values: Floats, slopes: Floats, position: float, given: Floats) -> float:
    """Mackey-Glass production at a fractional step, by cubic Hermite interpolation of a ring."""
    past = given[0]
    if position > 0:
        whole = int(position)
        u, a, b = position - whole, whole % len(values), (whole + 1) % len(values)
        rise = values[b] - values[a]
        bend = (1 - u) * (slopes[a] - rise) - u * (slopes[b] - rise)
        past = values[a] + u * (rise + (1 - u) * bend)
    return float(given[2] * past / (1 + past ** given[4]))


@kernel
def mackey_glass(settings: Floats, transient: int, h: float, steps: int, out: Floats) -> None:
    """Fill `out` (series, time, 1). The delay must be finite and at least `h`."""
    for row in range(len(out)):
        given = settings[row]
        x, behind, gamma = given[0], given[1] / h, given[3]
        size = int(min(behind, (transient + out.shape[1]) * steps)) + 3
        values, slopes = np.zeros(size), np.zeros(size)
        feedback = _feedback(values, slopes, -behind, given)
        step = 0
        for t in range(-transient, out.shape[1]):
            for _ in range(steps):
                k1 = h * (feedback - gamma * x)
                values[step % size], slopes[step % size] = x, k1
                halfway = _feedback(values, slopes, step + 0.5 - behind, given)
                feedback = _feedback(values, slopes, step + 1 - behind, given)
                k2 = h * (halfway - gamma * (x + k1 / 2))
                k3 = h * (halfway - gamma * (x + k2 / 2))
                k4 = h * (feedback - gamma * (x + k3))
                x += (k1 + 2 * k2 + 2 * k3 + k4) / 6
                step += 1
            if t >= 0:
                out[row, t, 0] = x
