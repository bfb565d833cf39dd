"""Least squares on delay vectors: one fit per origin and lead, eight fits at a time.

Each fit solves its normal equations. Row a of their matrix holds the library's sums of z[a] z[b]
for b >= a, and then the state's z[a]. Here z is 1, the d coordinates of `_coordinate`, and the
target; with several variables, d counts the delays of all. The forecast from an origin sums only
over targets up to it, and up to `limit`, so later samples cannot even change its rounding.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.jit import ZERO, helper, kernel
from xr_embed.kernels.base.lanes import (
    HELD_ROWS,
    WIDTH,
    Lanes,
    Tile,
    larger,
    load,
    load_as_held_rows,
    load_held_rows,
    load_tile,
    scratch,
    smaller,
    splat,
    square_root,
    store,
    where,
)
from xr_embed.kernels.search.states import States

_COLLINEAR = 1e-12  # of a coordinate's sum of squares: what is left below this is rounding error
_CHUNK = 128  # library rows that stay in the fastest cache
_LAST_EXPONENT = 200.0  # smaller weights do not count, and would end in slow subnormal numbers
_ROUNDING = 1e-14  # a ridge without which nearly collinear delays can make a fit explode
_LEAST_REMAINDER = 1e-3  # of a rolling sum's peak; below it, subtraction has cost too many digits


class Wanted(IntEnum):
    FORECAST = 0
    SHORTENED = 1  # a state with a gap is forecast from its delays up to that
    BY_DIMENSION = 2  # the fits in every dimension, all on the library of the highest
    SLOPES = 3  # the coefficients of the coordinates


class Problem(NamedTuple):
    """The fields of a `Task`, with states and targets that are roughly centred."""

    states: States
    targets: Floats
    origins: Ints
    leads: Ints
    limit: int
    window: int
    wanted: int


class _Series(NamedTuple):
    """One row of a `Problem`."""

    values: Floats
    offsets: Ints
    depth: Ints
    targets: Floats
    delays: int
    variables: int


class _Pairs(NamedTuple):
    """The times from `low` to before `high`, within a library of vectors and their targets."""

    low: int
    high: int
    oldest: int  # vector
    end: int  # one past the latest target


@helper
def _series(problem: Problem, row: int) -> _Series:
    states = problem.states
    own = states.values[row], states.offsets[row], states.depth[row], problem.targets[row]
    return _Series(*own, states.d[row], states.variables)


@helper
def _at(a: int, b: int, d: int) -> int:
    """Where an entry of the matrix starts. Rows are padded, so that whole tiles fit."""
    return (a * (d + 2 + WIDTH) + b) * WIDTH


@helper
def _coordinate(values: Floats, offsets: Ints, variables: int, i: int, a: int) -> float:
    """z[a] at sample i: 1, each variable's sample, and then each step back along its delays.

    Steps give the same fit as the samples, which are nearly collinear in a smooth series.
    """
    # A load inside a branch would make Numba count references to both arrays at each call.
    own = values[np.uint64(i + offsets[np.uint64(max(a - 1, 0))])]
    newer = values[np.uint64(i + offsets[np.uint64(max(a - 1 - variables, 0))])]
    return float(own - newer if a > variables else own if a else 1.0)


@helper
def _workspace(d: int) -> tuple[Floats, Floats, Floats, Floats]:
    size = _at(d + 1, 0, d) // WIDTH
    return scratch(size), scratch(size), scratch(d + 1), scratch(d + 1)


@kernel
def _solve(sums: Floats, factor: Floats, inverses: Floats, fitted: Floats, d: int) -> None:
    """Eliminate row by row; `fitted[a]` is then the fit on the newest `a` samples at the state.

    A coordinate that the earlier ones explain is dropped, so a singular fit stays finite.
    """
    total = splat(0.0)
    for a in range(d + 1):
        for b in range(a, d + 3, WIDTH):
            tile = load_tile(sums, _at(a, b, d))
            for c in range(a):
                multiple = load(factor, _at(c, a, d)) * load(inverses, c * WIDTH)
                tile = tile - multiple * load_tile(factor, _at(c, b, d))
            store(factor, _at(a, b, d), tile)
        squares = load(sums, _at(a, a, d))
        pivot = load(factor, _at(a, a, d)) + splat(_ROUNDING) * squares
        independent = splat(_COLLINEAR) * squares < pivot
        inverse = where(independent, splat(1.0) / pivot, splat(0.0))
        store(inverses, a * WIDTH, inverse)
        total = total + load(factor, _at(a, d + 1, d)) * inverse * load(factor, _at(a, d + 2, d))
        store(fitted, a * WIDTH, total)


@kernel
def _back_substitute(factor: Floats, inverses: Floats, slopes: Floats, d: int) -> None:
    """After `_solve`, make `slopes[a]` the coefficient of z[a]."""
    for a in range(d, 0, -1):
        rest = load(factor, _at(a, d + 1, d))
        for b in range(a + 1, d + 1):
            rest = rest - load(factor, _at(a, b, d)) * load(slopes, b * WIDTH)
        store(slopes, a * WIDTH, rest * load(inverses, a * WIDTH))


@kernel
def _add_pairs(
    series: _Series, leads: Ints, pairs: _Pairs, sign: float, z: Floats, sums: Floats
) -> None:
    """Add pairs by the time of their target or, if `sign` is -1, take them out by their vector's.

    Each lane has one lead. `z` is room for a row of lanes for each term, and is 0 past those.
    """
    values, offsets, depth, targets, delays, variables = series
    d = delays * variables
    for time in range(pairs.low, pairs.high):
        if sign > 0 and np.isnan(targets[time]):
            continue
        for lane in range(len(leads)):
            i = time - leads[lane] if sign > 0 else time
            t = i + leads[lane]
            usable = pairs.oldest <= i and t < pairs.end and depth[i] >= delays
            usable = usable and not np.isnan(targets[t])
            z[(d + 1) * WIDTH + lane] = targets[t] if usable else 0.0
            for a in range(d + 1):
                term = _coordinate(values, offsets, variables, i, a) if usable else 0.0
                z[np.uint64(a * WIDTH + lane)] = term
        for a in range(d + 1):
            own = splat(sign) * load(z, a * WIDTH)
            for b in range(a, d + 2, WIDTH):
                at = _at(a, b, d)
                store(sums, at, load_tile(sums, at) + own * load_tile(z, b * WIDTH))


@helper
def _raise_peaks(sums: Floats, peaks: Floats, d: int) -> None:
    for a in range(d + 1):
        store(peaks, a * WIDTH, larger(load(peaks, a * WIDTH), load(sums, _at(a, a, d))))


@helper
def _is_worn(sums: Floats, peaks: Floats, d: int) -> bool:
    """Whether rolling sums have lost their precision, as after a spike has left the window."""
    worn = False
    for a in range(d + 1):
        for lane in range(WIDTH):
            worn |= sums[_at(a, a, d) + lane] < _LEAST_REMAINDER * peaks[a * WIDTH + lane]
    return worn


@kernel
def linear(problem: Problem, result: Floats, start: int, stop: int) -> None:
    """Fill `result[row, origin, lead]` with what is wanted. A work item is eight leads of a row."""
    wanted = problem.wanted
    for item in range(start, stop):
        row, packet = divmod(item, (len(problem.leads) + WIDTH - 1) // WIDTH)
        if not problem.states.active[row]:
            continue
        series, leads = _series(problem, row), problem.leads[packet * WIDTH : (packet + 1) * WIDTH]
        d = series.delays * series.variables
        span = -series.offsets[max(d - series.variables, 0)]
        sums, factor, inverses, fitted = _workspace(d)
        values, offsets, depths, _, delays, variables = series
        peaks = np.zeros((d + 1) * WIDTH)
        z = scratch(d + 2 + WIDTH)
        sums[:], z[:] = 0.0, 0.0
        oldest = end = ZERO  # of the pairs in the sums
        for column, origin in enumerate(problem.origins[row]):
            depth = min(depths[origin], delays) if origin >= 0 else 0
            if depth < (1 if wanted == Wanted.SHORTENED else delays):
                continue
            first = origin + 1 - problem.window + span
            if first > span:
                _raise_peaks(sums, peaks, d)
                _add_pairs(
                    series, leads, _Pairs(oldest, min(first, end), oldest, end), -1.0, z, sums
                )
                oldest = first
                if _is_worn(sums, peaks, d) or end < oldest:
                    sums[:], peaks[:], end = 0.0, 0.0, oldest
            added, end = end, min(origin, problem.limit) + 1
            _add_pairs(series, leads, _Pairs(added, end, oldest, end), 1.0, z, sums)
            known = depth * series.variables
            for a in range(d + 1):
                state = _coordinate(values, offsets, variables, origin, a) if a <= known else 0.0
                store(sums, _at(a, d + 2, d), splat(state))
            _solve(sums, factor, inverses, fitted, d)
            lowest, step = known, series.variables
            if wanted == Wanted.BY_DIMENSION:
                lowest = step
            elif wanted == Wanted.SLOPES:
                _back_substitute(factor, inverses, fitted, d)
                lowest, step = 1, 1
            for lane in range(len(leads)):
                if sums[lane] >= d + 2:  # the size of the library
                    for at, a in enumerate(range(lowest, known + 1, step)):
                        result[row, column, packet * WIDTH + lane, at] = fitted[a * WIDTH + lane]


@kernel
def least_aic(problem: Problem) -> Ints:
    """The delays, up to those of the states, with the least AIC; all fitted to the same targets."""
    order, size = np.ones(len(problem.targets), np.int64), problem.targets.shape[1]
    for row in range(len(order)):
        series = _series(problem, row)
        d = series.delays * series.variables
        sums, factor, inverses, explained = _workspace(d)
        z = scratch(d + 2 + WIDTH)
        sums[:], z[:] = 0.0, 0.0
        _add_pairs(series, problem.leads, _Pairs(ZERO, size, ZERO, size), 1.0, z, sums)
        for a in range(d + 1):
            store(sums, _at(a, d + 2, d), load(sums, _at(a, d + 1, d)))
        _solve(sums, factor, inverses, explained, d)
        squares, least = 0.0, np.inf
        for t in range(1, size):
            if series.depth[t - 1] >= series.delays and not np.isnan(series.targets[t]):
                squares += series.targets[t] ** 2
        for a in range(series.variables, d + 1, series.variables):
            residual = max(squares - explained[a * WIDTH], _COLLINEAR * squares)
            criterion = sums[0] * np.log(residual) + 2 * a
            if criterion < least:
                order[row], least = a // series.variables, criterion
    return order


@helper
def _decay(exponent: Tile) -> Tile:
    """exp(-exponent), as the 1024th power of a Taylor series; off by under 2e-13."""
    u = smaller(exponent, splat(_LAST_EXPONENT)) * splat(-1 / 1024)
    value = splat(1 / 120) + u * splat(1 / 720)
    for coefficient in (1 / 24, 1 / 6, 1 / 2, 1.0, 1.0):
        value = splat(coefficient) + u * value
    for _ in range(10):
        value = value * value
    return value


@helper
def _lay_out(series: _Series, lead: int, end: int, z: Floats, times: Ints) -> int:
    """Write the library's z row after row, and the times of its targets. Return its size."""
    size, d = 0, series.delays * series.variables
    for i in range(end - lead):
        if series.depth[i] >= series.delays and not np.isnan(series.targets[i + lead]):
            at = size * (d + 2)
            z[at + d + 1], times[size] = series.targets[i + lead], i + lead
            for a in range(d + 1):
                z[np.uint64(at + a)] = _coordinate(
                    series.values, series.offsets, series.variables, i, a
                )
            size += 1
    return size


@helper
def _add_gaps(
    squares: Lanes, z: Floats, row: int, states: Floats, first: int, step: int, d: int
) -> Lanes:
    """Add one variable's part of the squared distance from the states to a library row."""
    gap = splat(0.0)
    for a in range(first, d + 1, step):
        gap = gap + (load(states, a * WIDTH) - splat(z[np.uint64(row + a)]))
        squares = squares + gap * gap
    return squares


@helper
def _weigh(
    z: Floats,
    series: _Series,
    theta: float,
    states: Floats,
    sizes: Floats,
    size: int,
    weights: Floats,
) -> None:
    """Give each library row its squared S-map weight in each lane; 0 past that lane's size."""
    total, least, ends = splat(0.0), splat(np.inf), load(sizes, 0)
    variables, d = series.variables, series.delays * series.variables
    for j in range(size):
        squares = splat(0.0)
        if variables == 1:  # the same sum, in a loop that is a tenth quicker
            squares = _add_gaps(squares, z, j * (d + 2), states, 1, 1, d)
        else:
            for first in range(1, variables + 1):
                squares = _add_gaps(squares, z, j * (d + 2), states, first, variables, d)
        known = splat(j) < ends
        distance = where(known, square_root(squares), splat(np.inf))
        total, least = total + where(known, distance, splat(0.0)), smaller(distance, least)
        store(weights, j * WIDTH, distance)
    rate = where(splat(0.0) < total, splat(2 * theta) * ends / total, splat(0.0))
    for j in range(0, size, HELD_ROWS):
        # Measuring from the nearest row rescales all weights, and keeps them from vanishing.
        distances = load_held_rows(weights, j * WIDTH)
        decayed = _decay(rate * (distances - least))
        store(weights, j * WIDTH, where(distances < splat(np.inf), decayed, splat(0.0)))


@helper
def _add_weighted(z: Floats, d: int, weights: Floats, size: int, sums: Floats) -> None:
    for low in range(0, size, _CHUNK):
        for a in range(d + 1):
            for b in range(a, d + 2, HELD_ROWS):
                tile = load_held_rows(sums, _at(a, b, d))
                for j in range(low, min(low + _CHUNK, size)):
                    own = load(weights, j * WIDTH) * splat(z[np.uint64(j * (d + 2) + a)])
                    tile = tile + own * load_as_held_rows(z, j * (d + 2) + b)
                store(sums, _at(a, b, d), tile)


@kernel
def smap(problem: Problem, theta: Floats, result: Floats, start: int, stop: int) -> None:
    """Fill `result[row, origin, lead]`. A work item is eight origins of one lead of a row."""
    packets = (problem.origins.shape[1] + WIDTH - 1) // WIDTH
    n, most = min(problem.targets.shape[1], problem.limit + 1), problem.states.offsets.shape[1]
    z, times = np.zeros(n * (most + 2) + WIDTH), np.empty(n, np.int64)
    sums, factor, inverses, fitted = _workspace(most)
    weights, sizes, states = scratch(n + WIDTH), scratch(1), scratch(most + 1)
    for task in range(start // packets, (stop - 1) // packets + 1):
        row, column = divmod(task, len(problem.leads))
        if not problem.states.active[row]:
            continue
        series = _series(problem, row)
        d = series.delays * series.variables
        whole = _lay_out(series, problem.leads[column], n, z, times)
        available = 0
        for packet in range(max(start - task * packets, 0), min(stop - task * packets, packets)):
            own = problem.origins[row, packet * WIDTH : (packet + 1) * WIDTH]
            store(sizes, 0, splat(0.0))
            size = ZERO
            for lane in range(len(own)):
                while available < whole and times[available] <= own[lane]:
                    available += 1
                if (
                    own[lane] >= 0
                    and series.depth[own[lane]] >= series.delays
                    and available >= d + 2
                ):
                    sizes[lane] = size = available
                    for a in range(d + 1):
                        states[a * WIDTH + lane] = _coordinate(
                            series.values, series.offsets, series.variables, own[lane], a
                        )
            if not size:
                continue
            _weigh(z, series, theta[row], states, sizes, size, weights)
            sums[: _at(d + 1, 0, d)] = 0.0
            _add_weighted(z, d, weights, size, sums)
            for a in range(d + 1):
                store(sums, _at(a, d + 2, d), load(states, a * WIDTH))
            _solve(sums, factor, inverses, fitted, d)
            lowest = d
            if problem.wanted == Wanted.SLOPES:
                _back_substitute(factor, inverses, fitted, d)
                lowest = 1
            for lane in range(len(own)):
                place = packet * WIDTH + lane
                for a in range(lowest, d + 1 if sizes[lane] else 0):
                    result[row, place, column, a - lowest] = fitted[a * WIDTH + lane]
