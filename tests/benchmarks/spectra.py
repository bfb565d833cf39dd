"""Print the table of spectra in docs/lyapunov.md, and that of long feedbacks in docs/estimate.md.

python -m tests.benchmarks.spectra
"""

from itertools import product

import numpy as np

from tests import hard_systems, suite
from tests.benchmarks.dynamics_accuracy import row, spread, table
from tests.benchmarks.job import batch
from xr_embed import systems
from xr_embed.kernels.base.status import Status

SAMPLES, STRETCHES = 5000, 3


def stretches(values, noise=0.0):
    x = np.asarray(values)[-STRETCHES * SAMPLES :]
    return batch(suite.noisy(noise, np.random.default_rng(11), x).reshape(STRETCHES, SAMPLES))


def spectra():
    n = (STRETCHES + 2) * SAMPLES
    henon, lorenz = (
        each.sel(component="x") for each in (systems.henon(n), systems.lorenz(n, dt=0.03))
    )
    cases = {
        "Hénon": (stretches(henon), 1),
        "Hénon, 5% noise": (stretches(henon, 0.05), 1),
        "Lorenz": (stretches(lorenz), 0.03),
        "Lorenz, 5% noise": (stretches(lorenz, 0.05), 0.03),
    }
    for delay in (17, 30, 50, 100):
        cases[f"Mackey-Glass, delay {delay}"] = (
            stretches(hard_systems.mackey_glass(delay, 3, n, 3)),
            3,
        )
    table("System", "Leading exponents", "Kaplan-Yorke", "Answered")
    for name, (da, dt) in cases.items():
        found = da.embed.lyapunov(spectrum=True)
        rates = found.spectrum.median(da.dims[0]).dropna("rank").values / dt
        known = found.kaplan_yorke.dropna(da.dims[0]).values
        leading = ", ".join(f"{each:.3g}" for each in rates[:3])
        row(name, leading, spread(known, 2) if len(known) else "", f"{len(known)} of {STRETCHES}")


def feedbacks():
    table("Delay", "d", "Too many dimensions", "Other")
    for delay in (17, 30, 50, 55, 70, 100):
        runs = product((1, 1.5, 2.5, 3, 5, 6), (4, 5, 6))
        found = batch(
            np.array([hard_systems.mackey_glass(delay, dt, 3000, seed) for dt, seed in runs])
        ).embed.estimate()
        d, too_many = (
            found.d.values[found.d.notnull()],
            int((found.status == Status.TOO_MANY_DIMENSIONS).sum()),
        )
        row(
            delay,
            f"{spread(d, 0)} in {len(d)}" if len(d) else "",
            too_many,
            found.d.size - len(d) - too_many,
        )


if __name__ == "__main__":
    spectra()
    feedbacks()
