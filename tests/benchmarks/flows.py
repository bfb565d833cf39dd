"""The ordinary differential equations of dysts (Gilpin 2021), with their largest exponents."""

import warnings
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.integrate import ODEintWarning, odeint

PER_PERIOD = 40  # samples
_PERIODS, _TRANSIENT = 160, 10
_NUDGE = 1e-6  # in standard deviations, between an orbit and its twin
_MOST_STEPS = 500  # of the solver for each sample; a stiffer system is left out
_LEAST_GROWTH = 8.0  # e-folds over the whole orbit; the shear about a cycle or torus gives under 6
_BLOCK, _FEWEST_BLOCKS, _MOST_BLOCKS = 50, 8, 40  # periods, over which growths are independent
_CONVERGED = 0.025  # a relative standard error


class Flow(NamedTuple):
    name: str
    orbit: np.ndarray  # by time and variable; empty if the solver failed
    exponent: float  # per sample, along that orbit


def _periods(system):
    """Follow an orbit and a twin that is drawn back after each period (Benettin et al. 1980).

    Yield each period's states and the twin's growth, until the solver fails.
    """
    size, spread = len(system.ic), np.asarray(system.std, float)
    times = np.linspace(0, system.period, PER_PERIOD + 1)

    def both(pair, time):
        return *system.rhs(pair[:size], time), *system.rhs(pair[size:], time)

    spread[list(system.unbounded_indices)] = 1.0
    state, direction = np.asarray(system.ic, float), np.ones(size) / np.sqrt(size)
    for period in count():
        pair = np.append(state, state + _NUDGE * spread * direction)
        with warnings.catch_warnings(action="error", category=ODEintWarning):
            try:
                span = times + period * system.period
                piece = odeint(both, pair, span, rtol=1e-9, atol=1e-10, mxstep=_MOST_STEPS)
            except ODEintWarning:
                return
        state, apart = piece[-1, :size], (piece[-1, size:] - piece[-1, :size]) / spread
        direction = apart / np.linalg.norm(apart)
        if period >= _TRANSIENT:
            yield piece[1:, :size], np.log(np.linalg.norm(apart) / _NUDGE)


def _system(name):
    from dysts import flows

    return getattr(flows, name)()


def integrate(name):
    system = _system(name)
    periods = list(islice(_periods(system), _PERIODS))
    if len(periods) < _PERIODS:
        return Flow(name, np.empty((0, len(system.ic))), np.nan)
    pieces, growths = zip(*periods, strict=True)
    orbit = np.concatenate(pieces)
    if hasattr(system, "_postprocessing"):  # wraps the angles, which grow without bound
        orbit = np.column_stack(system._postprocessing(*orbit.T))
    return Flow(name, orbit, np.mean(growths) / PER_PERIOD)


def chaotic_flows(cache: Path):
    """In order of name. Each is integrated once, and kept in the folder `cache`."""
    names = cache / "names.txt"
    if not names.exists():
        from dysts.systems import get_attractor_list

        cache.mkdir(parents=True, exist_ok=True)
        names.write_text("\n".join(sorted(get_attractor_list("continuous_no_delay"))))
    for name in names.read_text().split():
        path = cache / f"{name}.npz"
        if not path.exists():
            np.savez(path, **integrate(name)._asdict())
        with np.load(path) as stored:
            flow = Flow(name, stored["orbit"], float(stored["exponent"]))
        if flow.exponent * len(flow.orbit) > _LEAST_GROWTH:
            yield flow


def observe(orbit, noise, seed):
    """The standardised orbit, without and with white noise."""
    clean = (orbit - orbit.mean(axis=0)) / orbit.std(axis=0)
    return clean, clean + noise * np.random.default_rng(seed).normal(size=clean.shape)


def converged_exponent(flow, cache: Path):
    """Per sample, along a far longer orbit; but along the flow's own if its chaos dies away."""
    path = cache / f"{flow.name}-growth.npy"
    if not path.exists():
        periods, rates = _periods(_system(flow.name)), []
        while len(rates) < _MOST_BLOCKS and (block := list(islice(periods, _BLOCK))):
            rates.append(np.mean([growth for _, growth in block]) / PER_PERIOD)
            if len(rates) >= _FEWEST_BLOCKS and _error(rates) < _CONVERGED * np.mean(rates):
                break
        np.save(path, rates)
    exponent = np.load(path).mean()
    return exponent if exponent > flow.exponent / 2 else flow.exponent


def _error(rates):
    return np.std(rates, ddof=1) / np.sqrt(len(rates))
