"""The figures of docs/restoration.md: `python -m tests.benchmarks.restoration [study ...]`.

The constants were chosen on the tuning half of the flows, and on other orbits and seeds than these.
"""

import os
import sys
import time
from collections import Counter
from pathlib import Path

import numpy as np
import xarray as xr

from tests.restoration_cases import gain, henon, holes, lorenz, mackey_glass, noises, noisy, rms

SIZE, SEEDS = 5_000, range(101, 104)
SYSTEMS = {
    "Hénon": lambda seed: henon(SIZE, seed),
    "Lorenz, step 0.01": lambda seed: lorenz(SIZE, seed, 0.01)[:, 0],
    "Lorenz, step 0.05": lambda seed: lorenz(SIZE, seed)[:, 0],
    "Mackey-Glass, delay 100": lambda seed: mackey_glass(SIZE, seed),
}


def series(values):
    return xr.DataArray(values, dims="time")


def ours(values):
    return series(values).embed.denoise().signal.values


def with_ghkss(values):
    import ghkss

    return ghkss.filter_ghkss(values, ghkss.FilterConfig()).ravel()


def timed(function, *arguments):
    began = time.process_time()
    return function(*arguments), time.process_time() - began


def gains():
    ours(noisy(henon(500), 0.1))
    for name, system in SYSTEMS.items():
        for clean_up in (ours, with_ghkss):
            found, seconds = np.empty((2, 3, len(SEEDS)))
            for row, level in enumerate((0.05, 0.1, 0.2)):
                for column, seed in enumerate(SEEDS):
                    measured = noisy(clean := system(seed), level, seed)
                    cleaned, seconds[row, column] = timed(clean_up, measured)
                    found[row, column] = gain(measured, cleaned, clean)
            print(name, clean_up.__name__, found.mean(axis=1).round(1), "dB;", end=" ")
            print(f"least {found.min():.1f}; {np.median(seconds):.2f} s")


def flows():
    from tests.benchmarks.scoreboard.chaotic import flows_of
    from tests.restoration_cases import standardised

    for level in (0.1, 0.02, 0.005):
        found = {}
        for seed, flow in enumerate(flows_of("held-out")):
            measured = noisy(clean := standardised(flow.orbit[:SIZE, 0]), level, seed)
            found[flow.name] = gain(measured, ours(measured), clean)
        least = {name: round(float(found[name]), 1) for name in sorted(found, key=found.get)[:6]}
        print(f"{len(found)} flows, {level:.1%}: median {np.median([*found.values()]):.1f};", least)


def false_alarms():
    for size in (200, 1_000, 5_000):
        changed = Counter()
        for seed in range(100, 150):
            for name, values in noises(size, seed).items():
                changed[name] += not np.array_equal(ours(values), values)
        print(f"{size} samples: {changed.total()} of {50 * len(changed)} changed", dict(+changed))


def lengths():
    ours(noisy(henon(500), 0.1))
    for size in (5_000, 50_000, 200_000):
        measured = noisy(clean := lorenz(size)[:, 0], 0.1)
        cleaned, seconds = timed(ours, measured)
        print(f"{size} samples: {seconds:.2f} s, {gain(measured, cleaned, clean):.1f} dB")


def refilled(measured, truth, hidden, **keywords):
    """The errors of `fill` and of a line, and the first over the error that was claimed."""
    gappy = measured.where(~hidden)
    found = gappy.embed.fill(**keywords)
    line = gappy.interpolate_na("time", use_coordinate=False)
    scored = hidden & (truth + found.filled).notnull().values
    errors = [rms((each - truth).values[scored]) for each in (found.filled, line)]
    return *errors, rms((found.filled - measured).values[scored]) / rms(found.error.values[scored])


def chaotic_gaps():
    for length in (5, 20):
        rows = []
        for seed in range(101, 107):
            clean, hidden = series(lorenz(SIZE, seed)[:, 0]), holes((SIZE,), length, seed=seed)
            rows.append(refilled(series(noisy(clean.values, 0.05, seed)), clean, hidden))
        print(f"Lorenz, gaps of {length}: fill, line, calibration", np.round(rows, 3).T.tolist())


def real_gaps():
    folder = Path(os.environ["XR_EMBED_TEST_DATA"])
    sst = xr.load_dataset(folder / "kaplan_sst_pacific.nc").sst
    hidden = holes(sst.shape, 6, seed=101)
    print("Kaplan", np.round(refilled(sst, sst, hidden, state=("lat", "lon")), 3))
    stations = xr.load_dataset(folder / "ahccd_1950-2013.nc").transpose("time", ...)
    for name in ("tasmax", "pr"):
        for length in (1, 7, 60):
            for place in range(3):
                record = stations[name][:, place].astype(float)
                hidden = holes(record.shape, length, seed=101 + place)
                days = record.where(~hidden).groupby("time.dayofyear").mean()
                days = days.pad(dayofyear=15, mode="wrap").rolling(dayofyear=31, center=True).mean()
                usual = days.values[15:-15][record.time.dt.dayofyear - 1]
                row = *refilled(record, record, hidden), rms((record - usual).values[hidden])
                print(name, length, "fill, line, calibration, climatology", np.round(row, 2))


if __name__ == "__main__":
    STUDIES = gains, flows, false_alarms, lengths, chaotic_gaps, real_gaps
    for study in STUDIES:
        if study.__name__ in sys.argv or len(sys.argv) == 1:
            study()
