"""Print the figures of docs/lyapunov.md.

python -m tests.benchmarks.exponents classics systems tori
python -m tests.benchmarks.exponents dysts --folder FOLDER [--whole-state] [--half tuned]

The orbits of dysts, which must be installed, are kept in FOLDER. No rule was chosen on the
held-out halves.
"""

import argparse
import time
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import xarray as xr

import xr_embed  # noqa: F401
from tests.benchmarks import known_dynamics as known
from tests.benchmarks.dynamics_accuracy import SEEDS, classic_stretches, row, spread, table
from tests.benchmarks.flows import chaotic_flows, converged_exponent, observe
from tests.benchmarks.job import batch

SAMPLES, PER_CYCLE = 3000, 25  # the first for dysts, the second for the other flows


def measure(orbit, noise, seed):
    """The exponent, its bounds, the slope of the curve, and the seconds that they took."""
    _, noisy = observe(orbit, noise, seed)
    began = time.process_time()
    result = xr.DataArray(noisy, dims=("time", "variable")).embed.lyapunov(state="variable")
    found = [result[name].item() for name in ("exponent", "lower", "upper", "slope")]
    return *found, time.process_time() - began


def marks(ratios):
    """Which exponents, over the true ones, are given at all, within 25%, and off twofold."""
    return ~np.isnan(ratios), np.abs(ratios - 1) <= 0.25, (ratios < 0.5) | (ratios > 2)


def shares(ratios):
    return [f"{each.mean():.0%}" for each in marks(ratios)]


def classics():
    table("System", "Exponent per unit of time")
    for name, stretches, dt in classic_stretches(4):
        exponents = batch(stretches).embed.lyapunov().exponent.values / dt
        row(name, spread(exponents, 4 if name == "Mackey-Glass" else 3))


def systems():
    """The systems of `known_dynamics` that are held out."""
    table("Series", "Answered", "Error, %", "Covered")
    for kind, n, noise in [
        ("maps", 1000, 0),
        ("maps", 3000, 0.02),
        ("maps", 3000, 0.05),
        ("flows", 3000, 0),
        ("flows", 3000, 0.05),
    ]:
        names = [name for name, s in known.HELD_OUT.items() if bool(s.cycle) == (kind == "flows")]
        ratios = []
        for name, seed in product(names, SEEDS if kind == "maps" else SEEDS[:1]):
            truth = known.exponent_per_step(name) * known.steps_per_sample(name, PER_CYCLE)
            orbit = known.series(name, n, PER_CYCLE, seed)[:, None]
            ratios.append(np.divide(measure(orbit, noise, seed)[:3], truth))
        exponent, lower, upper = np.transpose(ratios)
        given = exponent[~np.isnan(exponent)]
        row(
            f"{len(names)} {kind}, {n:,} samples, {noise:.0%} noise",
            f"{len(given)} of {len(exponent)}",
            spread(100 * (given - 1), 0),
            ((lower <= 1) & (upper >= 1)).sum(),
        )


def tori(count=100):
    """Three frequencies, mixed nonlinearly: too few samples to fill the torus, and no chaos."""
    rng = np.random.default_rng(SEEDS[0])
    a, b, c = rng.uniform(0.05, 0.3, (3, count, 1)) * np.arange(SAMPLES)
    exponents = batch(np.exp(np.sin(a) + np.sin(b) * np.cos(c))).embed.lyapunov().exponent.values
    table("Series", "Answered")
    row("3-tori", f"{np.isfinite(exponents).sum()} of {count}")


def dysts(options):
    flows, variables = list(chaotic_flows(options.folder)), None if options.whole_state else 1
    halves = {"tuned": flows[::2], "held out": flows[1::2]}
    measure(flows[0].orbit[:SAMPLES, :variables], 0, 0)  # compiles
    scores = ["Answered", "Within 25%", "Off twofold"]
    by_slope = [f"Slope: {each.lower()}" for each in scores]
    table("Flows", "Noise", *scores, "Covered", "Upper / lower", *by_slope, "CPU s")
    for name, noise in product([options.half] if options.half else halves, (0, 0.05)):
        half = halves[name]
        truth = np.array([converged_exponent(flow, options.folder) for flow in half])
        orbits = [flow.orbit[:SAMPLES, :variables] for flow in half]
        found = [measure(orbit, noise, seed) for seed, orbit in enumerate(orbits)]
        exponent, lower, upper, slope, seconds = np.transpose(found)
        covered = ((lower <= truth) & (truth <= upper))[~np.isnan(exponent)]
        row(
            f"{len(half)} {name}",
            f"{noise:.0%}",
            *shares(exponent / truth),
            f"{covered.mean():.0%}",
            f"{np.nanmedian(upper / lower):.2f}",
            *shares(slope / truth),
            f"{np.median(seconds):.2f}",
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("studies", nargs="+", choices=["classics", "systems", "tori", "dysts"])
    parser.add_argument("--folder", type=Path, default=Path("dysts-orbits"))
    parser.add_argument("--whole-state", action="store_true")
    parser.add_argument("--half", choices=["tuned", "held out"])
    options = parser.parse_args()
    studies = {
        "classics": classics,
        "systems": systems,
        "tori": tori,
        "dysts": partial(dysts, options),
    }
    for study in options.studies:
        studies[study]()
