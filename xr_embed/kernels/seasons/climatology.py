"""Least-squares cycles and trends, and what is left without them.

A cycle is a mean per group of samples, such as a calendar month. With few samples per group that
would remove the signal too, so a few harmonics stand in for the means. Means per date are noisy
even with many samples, and are smoothed.
"""

from collections.abc import Sequence

import numpy as np

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.jit import helper, kernel
from xr_embed.kernels.base.least_squares import back_substitute, eliminate
from xr_embed.kernels.seasons.cycles import PARTS, Cycle, Harmonics
from xr_embed.kernels.seasons.smoothing import weather_in_means

_SAMPLES_PER_COEFFICIENT = 3
_SAMPLES_PER_SPREAD = 8
_PARTS_PER_HARMONIC = 3  # that have samples; a whole cycle then gets four
_ROUNDING = 1e-13  # a spread this small, relative to the values, is none
_STILL_USUAL = 10  # times that spread, from a mean that has none


def anomalies(
    batch: Floats,
    cycles: Sequence[Cycle],
    degree: int,
    base: Bools,
    standardize: bool,
    stated: Harmonics = "auto",
) -> Floats:
    """Remove nested cycles, fastest first, and a polynomial trend from each row.

    Each row takes group means for as many of the cycles as its samples in `base` allow, and
    harmonics for the next. What is `stated` holds for the slowest cycle, whatever the samples.
    """
    out = np.empty_like(batch)
    todo = np.ones(len(batch), np.bool_)
    groups = np.zeros(batch.shape[1], np.int64)

    def fit(
        rows: Bools, waves: Floats, harmonics: Ints, spread_groups: Ints, per_date: int = 0
    ) -> None:
        for count in set(harmonics[rows].tolist()):
            chosen = np.flatnonzero(rows & (harmonics == count))
            _subtract(batch, chosen, groups, waves, 2 * count + 1, degree, base, per_date, out)
            if standardize:
                _standardize(batch, chosen, spread_groups, base, out)

    per_date, spread_groups = 0, groups
    for cycle in cycles:
        if stated == "auto":
            short = todo & (_per_group(batch, base, cycle.groups) < cycle.enough)
        else:
            short = todo & (cycle is cycles[-1] and stated != "all")
        parts = groups * PARTS + cycle.parts
        if short.any():
            covered = _covered(batch, base, cycle.parts)
            affordable = (_per_group(batch, base, groups) // _SAMPLES_PER_COEFFICIENT - 1) // 2
            harmonics = np.minimum(covered.sum(axis=1) // _PARTS_PER_HARMONIC, affordable)
            harmonics = harmonics.clip(0).astype(np.int64)
            if isinstance(stated, int):
                harmonics[:] = stated
            by_part = (harmonics > 0) & (_per_group(batch, base, parts) >= _SAMPLES_PER_SPREAD)
            fit(short & by_part, cycle.waves, harmonics, parts)
            fit(short & ~by_part, cycle.waves, harmonics, groups)
            # Harmonics say nothing about a part of the cycle that the base never saw.
            for row in np.flatnonzero(short & (harmonics > 0) & ~covered.all(axis=1)):
                out[row, ~covered[row, cycle.parts]] = np.nan
        todo &= ~short
        groups, per_date = cycle.groups, cycle.per_date if stated == "auto" else 0
        spread_groups = parts if per_date else groups
    fit(todo, np.empty((0, 2)), np.zeros(len(batch), np.int64), spread_groups, per_date)
    return out


def less_mean_cycle(batch: Floats, cycles: Sequence[Cycle]) -> Floats:
    """The anomalies from the whole record's cycles, with any trend left in."""
    return anomalies(batch, cycles, 0, np.ones(batch.shape[1], np.bool_), standardize=False)


def _subtract(
    batch: Floats,
    rows: Ints,
    groups: Ints,
    waves: Floats,
    local: int,
    degree: int,
    base: Bools,
    per_date: int,
    out: Floats,
) -> None:
    """Fit the trend together with the cycle on all samples, then the cycle alone on the base.

    Means by date, with `per_date` groups to each, are smoothed.
    """
    size = int(groups.max()) + 1
    if per_date:
        size = -(-size // per_date) * per_date
    removed = np.zeros((len(rows), size))
    if degree:
        everywhere = np.ones_like(base)
        _subtract_means(batch, rows, groups, everywhere, removed, out)
        _subtract_fit(out, rows, groups, waves, local, degree, everywhere)
    _subtract_means(out if degree else batch, rows, groups, base, removed, out)
    if per_date:
        _add(out, rows, groups, weather_in_means(out[rows], removed, groups, per_date, base))
    if local > 1:
        _subtract_fit(out, rows, groups, waves, local, 0, base)


def _per_group(batch: Floats, base: Bools, groups: Ints) -> Floats:
    """Return each row's mean number of samples in the groups that have any."""
    counts = _counts(batch, base, groups, int(groups.max(initial=0)) + 1)
    mean: Floats = counts.sum(axis=1) / np.count_nonzero(counts, axis=1).clip(1)
    return mean


def _covered(batch: Floats, base: Bools, parts: Ints) -> Bools:
    return _counts(batch, base, parts, PARTS) > 0


@kernel
def _counts(batch: Floats, base: Bools, groups: Ints, size: int) -> Ints:
    counts = np.zeros((len(batch), size), np.int64)
    for row in range(len(batch)):
        if row and _same_gaps(batch[row], batch[row - 1]):
            for group in range(size):
                counts[row, group] = counts[row - 1, group]
            continue
        for t in range(len(groups)):
            counts[row, np.uint64(groups[t])] += base[t] and not np.isnan(batch[row, t])
    return counts


@kernel
def _subtract_means(
    batch: Floats, rows: Ints, groups: Ints, base: Bools, removed: Floats, out: Floats
) -> None:
    """The means are added to `removed`, which has a row for each of `rows`."""
    size = removed.shape[1]
    for at, row in enumerate(rows):
        x, result = batch[row], out[row]
        # Measuring from one of its samples keeps a constant group exactly zero.
        origins, means, counts = np.zeros(size), np.zeros(size), np.zeros(size)
        for t in range(len(x)):
            if base[t] and not np.isnan(x[t]):
                group = np.uint64(groups[t])
                if counts[group] == 0:
                    origins[group] = x[t]
                means[group] += x[t] - origins[group]
                counts[group] += 1
        for each in range(size):
            means[each] /= counts[each]
            removed[at, each] += origins[each] + means[each]
        for t in range(len(x)):
            group = np.uint64(groups[t])
            result[t] = x[t] - origins[group] - means[group]


@kernel
def _add(x: Floats, rows: Ints, groups: Ints, by_group: Floats) -> None:
    for at, row in enumerate(rows):
        for t in range(len(groups)):
            x[row, t] += by_group[at, np.uint64(groups[t])]


@kernel
def _subtract_fit(
    x: Floats, rows: Ints, groups: Ints, waves: Floats, local: int, degree: int, use: Bools
) -> None:
    """Fit `local` coefficients per group and a shared polynomial, by least squares.

    Subtracts the polynomial, in place, or the groups' harmonics if there is none.
    """
    size, previous = _largest(groups) + 1, -1
    terms = np.zeros((local + degree, len(groups)))
    gram = np.empty((size, len(terms) + 1, len(terms) + 1))
    _set_waves(terms, waves, local)
    for row in rows:
        # The cells of a grid mostly have the same gaps, and so the same matrix.
        if previous < 0 or not _same_gaps(x[row], x[previous]):
            _set_polynomials(terms, local, x[row])
            _set_gram(gram, terms, x[row], use, groups)
        previous = row
        equations = _normal_equations(gram, terms, x[row], use, groups)
        for group in range(size):
            eliminate(equations[group], local, gram[group, 0, 0])
        if degree:
            _subtract_trend(x[row], terms, equations, local)
        else:
            _subtract_harmonics(x[row], terms, equations, groups)


@kernel
def _standardize(batch: Floats, rows: Ints, groups: Ints, base: Bools, out: Floats) -> None:
    size = _largest(groups) + 1
    for row in rows:
        x = out[row]
        variance = _mean_squares(x, base, groups, size)
        magnitude = _mean_squares(batch[row], base, groups, size)
        for t in range(len(x)):
            group = np.uint64(groups[t])
            noise = _ROUNDING**2 * magnitude[group]
            if variance[group] > noise:
                x[t] /= np.sqrt(variance[group])
            else:  # no spread: the usual value is 0, and any other has no measure
                x[t] = 0.0 if x[t] ** 2 <= _STILL_USUAL**2 * noise else np.nan


@helper
def _largest(groups: Ints) -> int:
    largest = 0
    for group in groups:
        largest = max(largest, group)
    return largest


@helper
def _same_gaps(x: Floats, y: Floats) -> bool:
    differences = 0
    for t in range(len(x)):
        differences += np.isnan(x[t]) != np.isnan(y[t])
    return differences == 0


@helper
def _mean_squares(x: Floats, use: Bools, groups: Ints, size: int) -> Floats:
    sums, counts = np.zeros(size), np.zeros(size)
    for t in range(len(x)):
        if use[t] and not np.isnan(x[t]):
            sums[np.uint64(groups[t])] += x[t] * x[t]
            counts[np.uint64(groups[t])] += 1
    for group in range(size):
        sums[group] /= counts[group]
    return sums


@helper
def _set_waves(terms: Floats, waves: Floats, local: int) -> None:
    """Write 1, then the cosine and sine of each harmonic."""
    for t in range(terms.shape[1]):
        terms[0, t], cos, sin = 1.0, 1.0, 0.0
        for i in range(1, local, 2):
            cos, sin = cos * waves[t, 0] - sin * waves[t, 1], sin * waves[t, 0] + cos * waves[t, 1]
            terms[i, t], terms[i + 1, t] = cos, sin


@helper
def _set_polynomials(terms: Floats, local: int, x: Floats) -> None:
    """Write Chebyshev's polynomials from degree 1, which are well conditioned on x's span."""
    first, last = len(x), 0
    for t in range(len(x)):
        if not np.isnan(x[t]):
            first, last = min(first, t), t
    scale = 2 / max(last - first, 1)
    for t in range(first, last + 1):
        u = (t - first) * scale - 1
        previous, current = 1.0, u
        for i in range(local, len(terms)):
            terms[i, t] = current
            previous, current = current, 2 * u * current - previous


@helper
def _set_gram(gram: Floats, terms: Floats, x: Floats, use: Bools, groups: Ints) -> None:
    gram.fill(0.0)
    for i in range(len(terms)):
        for j in range(i, len(terms)):
            for t in range(len(x)):
                if use[t] and not np.isnan(x[t]):
                    gram[np.uint64(groups[t]), i, j] += terms[i, t] * terms[j, t]


@helper
def _normal_equations(gram: Floats, terms: Floats, x: Floats, use: Bools, groups: Ints) -> Floats:
    equations = gram.copy()
    for i in range(len(terms)):
        for t in range(len(x)):
            if use[t] and not np.isnan(x[t]):
                equations[np.uint64(groups[t]), i, len(terms)] += terms[i, t] * x[t]
    return equations


@helper
def _subtract_harmonics(x: Floats, terms: Floats, equations: Floats, groups: Ints) -> None:
    coefficients = np.zeros((len(equations), len(terms)))
    for group in range(len(equations)):
        back_substitute(equations[group], coefficients[group])
    for i in range(len(terms)):
        for t in range(len(x)):
            x[t] -= coefficients[np.uint64(groups[t]), i] * terms[i, t]


@helper
def _subtract_trend(x: Floats, terms: Floats, equations: Floats, local: int) -> None:
    """Once the groups' own coefficients are eliminated, what is left adds up to the trend's."""
    degree = len(terms) - local
    shared, count = np.zeros((degree + 1, degree + 1)), 0.0
    for group in range(len(equations)):
        count += equations[group, 0, 0]
        for i in range(degree):
            for j in range(i, degree + 1):
                shared[i, j] += equations[group, local + i, local + j]
    coefficients = np.zeros(degree)
    eliminate(shared, degree, count)
    back_substitute(shared, coefficients)
    for i in range(degree):
        for t in range(len(x)):
            x[t] -= coefficients[i] * terms[local + i, t]
