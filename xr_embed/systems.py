"""Dynamical systems with known answers, as labelled arrays.

Every function returns `n` samples along `time`. The start is at time 0 and is not kept, and
`transient` further samples are dropped after it. A system of several variables has a last
dimension `component`. Parameters and starts may be DataArrays, which broadcast by name.
"""

from collections.abc import Callable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from xr_embed.kernels import Floats

__all__ = ["henon", "integrate", "logistic", "lorenz", "mackey_glass", "rossler"]

Parameter = float | xr.DataArray
State = Sequence[Parameter] | Floats | xr.DataArray


def lorenz(
    n: int = 3200,
    *,
    sigma: Parameter = 10.0,
    beta: Parameter = 8 / 3,
    rho: Parameter = 28.0,
    initial: State = (-8.0, 9.0, 20.0),
    dt: float = 0.01,
    substeps: int = 1,
    transient: int = 0,
) -> xr.DataArray:
    """The Lorenz (1963) flow: x' = sigma (y - x), y' = x (rho - z) - y, z' = x y - beta z.

    The other arguments and the result are as in `integrate`.

    Examples
    --------
    >>> lorenz(3200).sel(component="x").values[[0, -1]].round(6)
    array([-6.416697,  2.560258])
    >>> lorenz(100, rho=xr.DataArray([28, 99.96], dims="rho")).dims
    ('rho', 'time', 'component')
    """

    def fill(settings: Floats, out: Floats) -> None:
        from xr_embed.kernels import systems

        systems.flow(systems.LORENZ, settings, int(transient), *_steps(dt, substeps), out)

    parameters = {"sigma": sigma, "beta": beta, "rho": rho}
    return _orbit("lorenz", fill, n, dt, transient, _start(initial, "xyz"), parameters)


def rossler(
    n: int = 3200,
    *,
    a: Parameter = 0.2,
    b: Parameter = 0.2,
    c: Parameter = 5.7,
    initial: State = (0.0, -6.78, 0.02),
    dt: float = 0.1,
    substeps: int = 2,
    transient: int = 0,
) -> xr.DataArray:
    """The Rössler (1976) flow: x' = -y - z, y' = x + a y, z' = b + z (x - c).

    The other arguments and the result are as in `integrate`.

    Examples
    --------
    >>> rossler(500).shape
    (500, 3)
    """

    def fill(settings: Floats, out: Floats) -> None:
        from xr_embed.kernels import systems

        systems.flow(systems.ROSSLER, settings, int(transient), *_steps(dt, substeps), out)

    parameters = {"a": a, "b": b, "c": c}
    return _orbit("rossler", fill, n, dt, transient, _start(initial, "xyz"), parameters)


def henon(
    n: int = 3200,
    *,
    a: Parameter = 1.4,
    b: Parameter = 0.3,
    initial: State = (0.1, 0.1),
    transient: int = 0,
) -> xr.DataArray:
    """The Hénon (1976) map: (x, y) becomes (1 - a x² + y, b x). `time` counts iterations.

    The other arguments and the result are as in `integrate`.

    Examples
    --------
    >>> henon(2, initial=(0, 0)).values
    array([[ 1. ,  0. ],
           [-0.4,  0.3]])
    """

    def fill(settings: Floats, out: Floats) -> None:
        from xr_embed.kernels import systems

        systems.iterate(systems.HENON, settings, int(transient), out)

    return _orbit("henon", fill, n, 1, transient, _start(initial, "xy"), {"a": a, "b": b})


def logistic(
    n: int = 3200, *, r: Parameter = 4.0, initial: Parameter = 0.3, transient: int = 0
) -> xr.DataArray:
    """The logistic map (May 1976): x becomes r x (1 - x). `time` counts iterations.

    The other arguments and the result are as in `integrate`.

    Examples
    --------
    >>> logistic(3, r=2, initial=0.25).values
    array([0.375     , 0.46875   , 0.49804688])
    """

    def fill(settings: Floats, out: Floats) -> None:
        from xr_embed.kernels import systems

        systems.iterate(systems.LOGISTIC, settings, int(transient), out)

    return _orbit("logistic", fill, n, 1, transient, _start(initial, "x"), {"r": r})


def mackey_glass(
    n: int = 3200,
    *,
    delay: Parameter = 17.0,
    beta: Parameter = 0.2,
    gamma: Parameter = 0.1,
    power: Parameter = 10.0,
    initial: Parameter = 1.2,
    dt: float = 1.0,
    substeps: int = 4,
    transient: int = 0,
) -> xr.DataArray:
    """The Mackey-Glass (1977) equation: x' = beta u / (1 + u^power) - gamma x, u = x(t - delay).

    x equals `initial` at all times up to 0, and cubic interpolation gives u between steps. The
    other arguments and the result are as in `integrate`.

    Examples
    --------
    >>> mackey_glass(500, delay=xr.DataArray([17, 30], dims="delay")).shape
    (2, 500)
    """

    def fill(settings: Floats, out: Floats) -> None:
        h, steps = _steps(dt, substeps)
        if not (settings[:, 1] >= h).all():
            raise ValueError(
                f"delay must be at least dt / substeps = {h}, got {settings[:, 1].min()}; "
                "raise delay or substeps"
            )
        from xr_embed.kernels import systems

        systems.mackey_glass(settings, int(transient), h, steps, out)

    parameters = {"delay": delay, "beta": beta, "gamma": gamma, "power": power}
    return _orbit("mackey_glass", fill, n, dt, transient, _start(initial, "x"), parameters)


def integrate(
    n: int,
    rate: Callable[..., Sequence[ArrayLike] | Floats],
    initial: State,
    *,
    parameters: Mapping[str, Parameter] | None = None,
    components: Sequence[str] | None = None,
    dt: float = 0.01,
    substeps: int = 1,
    transient: int = 0,
) -> xr.DataArray:
    """Solve your own differential equation by the classical fourth-order Runge-Kutta method.

    Parameters
    ----------
    n
        The number of samples.
    rate
        ``rate(t, state, **parameters)`` returns the derivative of each variable. A sweep is
        solved all at once: each variable and parameter is then an array with one value per series.
    initial
        The state at time 0: one number or DataArray per variable, or a DataArray over `component`.
    parameters
        Numbers or DataArrays, which broadcast against each other and `initial`.
    components
        The variables' names. Default: x, y, z, or x1, x2, ... for more than three.
    dt
        The time between samples.
    substeps
        Runge-Kutta steps per sample.
    transient
        Samples to drop before the first one that is kept.

    Returns
    -------
    DataArray
        Over ``(..., time, component)``, without `component` if there is one variable. An orbit
        that escapes to infinity ends in values that are not finite, which analyses treat as gaps.

    Examples
    --------
    >>> def spring(t, state, k):
    ...     x, v = state
    ...     return v, -k * x
    >>> orbit = integrate(100, spring, (1, 0), parameters={"k": np.pi**2}, components=["x", "v"])
    >>> orbit.sel(time=1.0, component="x").round(6).item()
    -1.0
    """
    if not callable(rate):
        raise TypeError(f"rate must be a function, got {rate!r}; call integrate(n, rate, initial)")
    start, named = _start(initial, components), dict(parameters or {})

    def fill(settings: Floats, out: Floats) -> None:
        h, steps = _steps(dt, substeps)
        columns = settings[0] if len(settings) == 1 else settings.T  # scalars are much faster
        state, values = columns[: len(start)], dict(zip(named, columns[len(start) :], strict=True))

        def increment(t: float, at: Floats) -> Floats:
            result = np.empty_like(at)
            derivatives = rate(t, at, **values)
            if len(derivatives) != len(at):
                raise ValueError(f"rate must return {len(at)} derivatives, got {len(derivatives)}")
            for variable, derivative in enumerate(derivatives):
                result[variable] = derivative
            return h * result

        with np.errstate(over="ignore", invalid="ignore"):  # one escape must not stop a sweep
            for sample in range(transient + n):
                for step in range(sample * steps, (sample + 1) * steps):
                    state = _runge_kutta(increment, step * h, state, h)
                if sample >= transient:
                    out[:, sample - transient] = state.T

    return _orbit("orbit", fill, n, dt, transient, start, named)


def _runge_kutta(
    increment: Callable[[float, Floats], Floats], t: float, state: Floats, h: float
) -> Floats:
    k1 = increment(t, state)
    k2 = increment(t + h / 2, state + k1 / 2)
    k3 = increment(t + h / 2, state + k2 / 2)
    k4 = increment(t + h, state + k3)
    return state + (k1 + 2 * k2 + 2 * k3 + k4) / 6


def _steps(dt: float, substeps: int) -> tuple[float, int]:
    _check_count("substeps", substeps, 1)
    return float(dt / substeps), int(substeps)


def _check_count(name: str, value: object, least: int) -> None:
    if not isinstance(value, Integral) or value < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, got {value!r}")


def _start(initial: Any, names: Sequence[str] | None) -> dict[str, Parameter]:
    """Split a state into its named variables."""
    if isinstance(initial, xr.DataArray) and "component" in initial.dims:
        if names is not None and set(initial["component"].values) == set(names):
            initial = initial.sel(component=list(names))
        values = list(initial.transpose("component", ...))
    else:
        values = [initial] if isinstance(initial, Real | xr.DataArray) else list(initial)
    if names is None:
        names = (
            "xyz"[: len(values)] if len(values) <= 3 else [f"x{i + 1}" for i in range(len(values))]
        )
    if not len(values) == len(names) == len(set(names)):
        raise ValueError(f"initial needs one value for each of {list(names)}, got {len(values)}")
    return dict(zip(names, values, strict=True))


def _setting(name: str, value: Parameter) -> xr.DataArray:
    """Make a parameter ready to broadcast; one along a dimension of its own name labels it."""
    if not isinstance(value, Real | xr.DataArray):
        raise TypeError(
            f"{name} must be a number or a DataArray, got {value!r}; "
            f"for a sweep, pass xr.DataArray(values, dims={name!r})"
        )
    array = xr.DataArray(value)
    if {"time", "component"} & set(array.dims):
        raise ValueError(f"{name} has the dimensions {array.dims}; rename 'time' and 'component'")
    array = array.drop_vars(["time", "component"], errors="ignore")
    if array.dims == (name,) and name not in array.coords:
        array = array.assign_coords({name: array.values})
    return array


def _orbit(
    name: str,
    fill: Callable[[Floats, Floats], None],
    n: int,
    dt: float,
    transient: int,
    start: Mapping[str, Parameter],
    parameters: Mapping[str, Parameter],
) -> xr.DataArray:
    """Broadcast the settings, have `fill` compute the orbits, and label them."""
    _check_count("n", n, 1)
    _check_count("transient", transient, 0)
    if not (isinstance(dt, Real) and 0 < dt < np.inf):
        raise ValueError(f"dt must be a positive number, got {dt!r}")

    def solve(*arrays: Floats) -> Floats:
        settings = np.stack(np.broadcast_arrays(*arrays), axis=-1, dtype=np.float64)
        out = np.empty((*settings.shape[:-1], n, len(start)))
        fill(settings.reshape(-1, len(arrays)).copy(), out.reshape(-1, n, len(start)))
        return out

    settings = [_setting("initial", value) for value in start.values()]
    settings += [_setting(key, value) for key, value in parameters.items()]
    orbit: xr.DataArray = xr.apply_ufunc(
        solve,
        *(setting.compute() for setting in settings),
        output_core_dims=[["time", "component"]],
        keep_attrs=True,
    )
    time = dt * np.arange(transient + 1, transient + n + 1)
    orbit = orbit.assign_coords(time=time, component=list(start)).rename(name)
    orbit.attrs = {key: value for key, value in parameters.items() if isinstance(value, Real)}
    return orbit if len(start) > 1 else orbit.squeeze("component", drop=True)
