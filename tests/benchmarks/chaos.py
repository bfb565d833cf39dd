"""Print the figures of docs/chaos.md: forecasts of the chaotic flows of dysts.

python -m tests.benchmarks.chaos FOLDER [--samples 5000] [--whole-state] [--model kernel] [--nvar]

The orbits are kept in FOLDER. Needs dysts, and reservoirpy for --nvar.
"""

import argparse
import time
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import xarray as xr
from numpy.lib.stride_tricks import sliding_window_view

import xr_embed  # noqa: F401
from tests.benchmarks.flows import chaotic_flows, observe

LEADS, TOLERANCE = 300, 0.4  # the latter in standard deviations
COLUMNS = "valid steps", "copy of 5", "copy of 30", "better copy", "runs away", "coverage", "CPU s"


def valid_time(forecast, truth):
    is_close = np.abs(forecast - truth) <= TOLERANCE
    return np.append(is_close, False).argmin()


def copy_of_best_match(x, window):
    """What followed the nearest earlier window, over and over (Zhang and Gilpin 2025)."""
    distances = ((sliding_window_view(x[:-window], window) - x[-window:]) ** 2).sum(axis=1)
    return np.resize(x[distances.argmin() + window :], LEADS)


def ours(past, model):
    """The forecast of the first variable, and its bounds."""
    record = xr.DataArray(past, dims=("time", "variable"))
    predictors = record[:, 1:] if past.shape[1] > 1 else None
    result = record[:, 0].embed.forecast(LEADS, model=model, predictors=predictors)
    return result.forecast.values, result.lower.values, result.upper.values


def nvar(past):
    """The NVAR of reservoirpy whose run over the last fifth of the record stays valid longest."""
    from reservoirpy.nodes import NVAR, Ridge

    def run(x, steps, delay, strides, order, ridge):
        features, readout = NVAR(delay, order, strides), Ridge(ridge)
        states = features.run(x)
        readout.fit(states[delay * strides : -1], np.diff(x, axis=0)[delay * strides :])
        state, latest, orbit = states[-1], x[-1], np.full(steps, np.nan)
        for at in range(steps):
            latest = latest + readout.step(state)
            if not np.abs(latest).max() < 1e3:
                break
            state, orbit[at] = features.step(latest), latest[0]
        return orbit

    split = len(past) * 4 // 5
    held_out = past[split:, 0]
    grid = product((4, 8), (1, 3, 6), (2, 3), (1e-6, 1e-3, 1e-1))
    best = max(grid, key=lambda s: valid_time(run(past[:split], len(held_out), *s), held_out))
    return run(past, LEADS, *best), np.nan, np.nan


def assess(orbit, forecaster, samples, noise, records):
    """The `COLUMNS`, as means over records that are spread along the orbit."""
    clean, noisy = observe(orbit, noise, 0)
    rows, copies = [], []
    for end in np.linspace(len(orbit) - LEADS, samples, records).astype(int):
        past, truth = noisy[end - samples : end], clean[end : end + LEADS, 0]
        observed, began = noisy[end : end + LEADS, 0], time.process_time()
        forecast, lower, upper = forecaster(past)
        seconds = time.process_time() - began
        runs_away = not (np.abs(forecast) <= 2 * np.abs(past[:, 0]).max()).all()
        coverage = np.mean((lower <= observed) & (observed <= upper))
        rows.append([valid_time(forecast, truth), runs_away, coverage, seconds])
        copies.append([valid_time(copy_of_best_match(past[:, 0], w), truth) for w in (5, 30)])
    copied = np.mean(copies, axis=0)
    return np.insert(np.mean(rows, axis=0), 1, [*copied, copied.max()])


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("--samples", type=int, default=512)
    parser.add_argument("--records", type=int, default=4, help="of each flow")
    parser.add_argument("--model", default="auto")
    parser.add_argument("--whole-state", action="store_true")
    parser.add_argument("--nvar", action="store_true")
    parser.add_argument("--held-out-only", action="store_true")
    options = parser.parse_args()

    forecaster = nvar if options.nvar else partial(ours, model=options.model)
    variables = slice(None if options.whole_state else 1)
    orbits = [flow.orbit[:, variables] for flow in chaotic_flows(options.folder)]
    forecaster(orbits[0][: options.samples])  # compiles
    halves = {"tuned": orbits[::2], "held out": orbits[1::2]}
    if options.held_out_only:
        del halves["tuned"]
    print("| half | flows | noise | ratio | ratio, copy chosen by flow |", " | ".join(COLUMNS), "|")
    for (name, half), noise in product(halves.items(), (0, 0.05)):
        rows = [assess(each, forecaster, options.samples, noise, options.records) for each in half]
        means = np.mean(rows, axis=0)
        ratios = means[0] / means[1:3].max(), means[0] / means[3]
        figures = " | ".join(f"{each:.3g}" for each in (noise, *ratios, *means))
        print(f"| {name} | {len(half)} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
