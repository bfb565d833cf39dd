"""Transfer entropy as it is defined, in bits. Imports nothing from the package."""

import numpy as np
from scipy.special import digamma


def complete_rows(x, driver, lag, d):
    """Columns: the next value, the driver at its lag, and the own past."""
    rows = [
        [x[t], driver[t - lag], *(x[t - back] for back in range(1, d + 1))]
        for t in range(max(lag, d), len(x))
    ]
    return np.array([row for row in rows if not np.isnan(row).any()])


def gaussian(x, driver, lag, d):
    rows = complete_rows(x, driver, lag, d)

    def error(columns):
        design = np.column_stack([np.ones(len(rows)), columns])
        return np.linalg.lstsq(design, rows[:, 0])[1].item()

    return np.log2(error(rows[:, 2:]) / error(rows[:, 1:])) / 2


def kraskov(x, driver, lag, d, k):
    rows = complete_rows(x, driver, lag, d)
    rows = (rows - rows.mean(axis=0)) / rows.std(axis=0)
    total = 0
    for row in rows:
        gaps = np.abs(rows - row)
        radius = np.sort(gaps.max(axis=1))[k]
        inside = gaps < radius
        past = inside[:, 2:].all(axis=1)
        counts = past.sum(), (past & inside[:, 0]).sum(), (past & inside[:, 1]).sum()
        total += digamma(k) + digamma(counts[0]) - digamma(counts[1]) - digamma(counts[2])
    return total / len(rows) / np.log(2)
