"""Print the figures of docs/lyapunov.md on the chaotic flows of dysts.

python -m tests.benchmarks.exponents FOLDER [--whole-state] [--half tuned]

The orbits are kept in FOLDER. Needs dysts. No rule was chosen on the held-out half.
"""

import argparse
import time
from itertools import product
from pathlib import Path

import numpy as np
import xarray as xr

import xr_embed  # noqa: F401
from tests.benchmarks.dynamics_accuracy import row, table
from tests.benchmarks.flows import chaotic_flows, converged_exponent

SAMPLES = 3000


def measure(orbit, noise, seed):
    """The exponent, its bounds, the slope of the curve, and the seconds that they took."""
    clean = (orbit - orbit.mean(axis=0)) / orbit.std(axis=0)
    noisy = clean + noise * np.random.default_rng(seed).normal(size=clean.shape)
    began = time.process_time()
    result = xr.DataArray(noisy, dims=("time", "variable")).embed.lyapunov(state="variable")
    found = [result[name].item() for name in ("exponent", "lower", "upper", "slope")]
    return *found, time.process_time() - began


def shares(ratios):
    """Of all flows: those answered, those within 25%, and those off twofold."""
    marks = ~np.isnan(ratios), np.abs(ratios - 1) <= 0.25, (ratios < 0.5) | (ratios > 2)
    return [f"{each.mean():.0%}" for each in marks]


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("--whole-state", action="store_true")
    parser.add_argument("--half", choices=["tuned", "held out"])
    options = parser.parse_args()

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
    main()
