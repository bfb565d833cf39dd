"""Random series that share chosen properties with a given one, and its gaps.

Here a batch is over (row, variable, time). The variables of a row are scrambled alike, which keeps
their correlations, and each may have gaps of its own.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.draws import mix, series_keys, uniform
from xr_embed.kernels.base.jit import kernel
from xr_embed.kernels.base.pieces import in_pieces
from xr_embed.kernels.base.series import Summary, standardise, summarise
from xr_embed.kernels.seasons.climatology import less_mean_cycle
from xr_embed.kernels.seasons.cycles import Cycle
from xr_embed.kernels.seasons.null_model import null_model
from xr_embed.kernels.significance.infill import fill_gaps

Spectra = NDArray[np.complex128]

_SAME_STATISTIC = 1e-9  # rounding error must not settle a tie
_MOST_ROUNDS = 200
_NO_PHASE = 1e-200  # a squared size from which no angle can be told
_WORTH_A_ROUND = 0.99  # IAAFT goes on while each round shrinks the spectrum's squared error so
_STEPS_PER_SAMPLE = 10_000  # of all rounds together; it also keeps a piece within the cache


class Null(NamedTuple):
    """The hypothesis that surrogates stand for."""

    kind: str
    seed: int
    cycles: Sequence[Cycle] = ()  # those that the kinds "seasonal" and "anomaly" keep
    rounds: int = _MOST_ROUNDS  # of IAAFT, at most
    alike: bool = False  # whether all series that span the same times get the same phases

    def without_cycles(self, x: Floats) -> Floats:
        return less_mean_cycle(_apart(x), self.cycles).reshape(x.shape)


def each_piece(series: int, length: int, count: int, use: Callable[[Ints, Ints], object]) -> None:
    """Call `use(rows, numbers)` to cover `count` surrogates of each series, a few at a time."""

    def work(start: int, stop: int) -> None:
        use(*np.divmod(np.arange(start, stop), count))

    in_pieces(work, series * count, _STEPS_PER_SAMPLE * length)


def several(x: Floats, numbers: range, null: Null) -> Floats:
    """The surrogates with these numbers, indexed by row, time, variable and number."""
    result, source = np.empty((len(x), len(numbers), *x.shape[1:])), _Source(x, null)

    def keep(rows: Ints, places: Ints) -> None:
        result[rows, places] = source.draw(rows, numbers.start + places)

    each_piece(len(x), x[0].size, len(numbers), keep)
    return result.transpose(0, 3, 2, 1)


def as_low(others: Floats, own: Floats) -> Bools:
    """Which surrogates rival a series' own statistic; those that have none count against it."""
    return ~(others > own + _SAME_STATISTIC)


def p_value(own: Floats, rivals: Ints, count: int) -> Floats:
    return np.where(np.isnan(own), np.nan, (1 + rivals) / (1 + count))


def draw(x: Floats, numbers: Ints, null: Null) -> Floats:
    """Surrogate `numbers[row]` of each single series. One that repeats is fitted only once."""
    bits = np.ascontiguousarray(x).view(np.int64)  # in which gaps are equal
    is_new = np.append(True, (bits[1:] != bits[:-1]).any(axis=1))
    return _Source(x[is_new, None], null).draw(np.cumsum(is_new) - 1, numbers)[:, 0]


def draw_together(x: Floats, numbers: Ints, null: Null) -> Floats:
    """Surrogates of one set of variables, by number, variable and time."""
    return _Source(x[None], null).draw(np.zeros_like(numbers), numbers)


class _Source:
    """A batch, with whatever its surrogates share."""

    def __init__(self, x: Floats, null: Null) -> None:
        self.x, self.null = x, null
        self.first_varying = _varying(x).argmax(axis=1)
        self.model = null_model(_apart(x), null.cycles) if null.kind == "anomaly" else None

    def draw(self, rows: Ints, numbers: Ints) -> Floats:
        x, null = self.x[rows], self.null
        keyed = np.empty((len(rows), 0)) if null.alike else self.x[rows, self.first_varying[rows]]
        keys = series_keys(keyed, null.seed, numbers)
        if null.kind == "shuffle":
            return _shuffled(x, keys)
        if null.kind == "fourier":
            return _over_spans(_fourier, x, keys)

        def iaaft(values: Floats) -> Floats:
            return _over_spans(partial(_iaaft, rounds=null.rounds), values.reshape(x.shape), keys)

        if self.model is not None:
            model = self.model.take((rows[:, None] * x.shape[1] + np.arange(x.shape[1])).ravel())
            return model.series(_apart(iaaft(model.parts.rest))).reshape(x.shape)
        if null.kind == "seasonal":
            rest = null.without_cycles(x)
            return x - rest + null.without_cycles(iaaft(rest))
        return iaaft(x)


def _apart(x: Floats) -> Floats:
    return x.reshape(-1, x.shape[-1])


def _varying(x: Floats) -> Bools:
    return np.asarray(np.fmax.reduce(x, axis=2) > np.fmin.reduce(x, axis=2))


def _over_spans(method: Callable[[Floats, Ints], Floats], x: Floats, keys: Ints) -> Floats:
    """Apply a method from each row's first valid sample to its last. Constants stay."""
    varying, result = _varying(x), x.copy()
    present = np.asarray((~np.isnan(x) & varying[:, :, None]).any(axis=1))
    first = present.argmax(axis=1)
    spans = (x.shape[2] - present[:, ::-1].argmax(axis=1) - first) * varying.any(axis=1)
    for span in np.unique(spans[spans > 0]):
        rows = np.flatnonzero(spans == span)
        if span == x.shape[2]:
            result[rows] = method(x[rows], keys[rows])
        else:
            times = first[rows, None, None] + np.arange(span)
            part = rows[:, None, None], np.arange(x.shape[1])[:, None], times
            result[part] = method(x[part], keys[rows])
    result[~varying] = x[~varying]
    return result


def _standardised(x: Floats) -> tuple[Floats, Summary]:
    """One variable to a row; zeros for one that is empty or constant."""
    summary = summarise(_apart(x))
    z = standardise(_apart(x), summary)
    z[summary.std == 0] = 0.0
    return z, summary


def _random_spectra(z: Floats, keys: Ints) -> Spectra:
    """By row, variable and frequency."""
    variables, filled = len(z) // len(keys), z.copy()
    fill_gaps(filled, _keys_by_variable(keys, variables))
    spectra = np.asarray(fft.rfft(filled), np.complex128).reshape(len(keys), variables, -1)
    _turn_phases(spectra, keys, z.shape[1])
    return spectra


def _fourier(x: Floats, keys: Ints) -> Floats:
    z, summary = _standardised(x)
    turned = _apart(fft.irfft(_random_spectra(z, keys), x.shape[2]))
    values = summary.mean[:, None] + summary.std[:, None] * turned
    return np.where(np.isnan(x), np.nan, values.reshape(x.shape))


def _iaaft(x: Floats, keys: Ints, rounds: int) -> Floats:
    """Impose the values and the spectra in turn (Schreiber and Schmitz 1996). Gaps float free."""
    z, _ = _standardised(x)
    ranked, gaps = np.sort(z, axis=1), np.isnan(z)
    wanted = _random_spectra(z, keys)
    spectra, errors = wanted.copy(), np.full(len(x), np.inf)
    rows, series = np.arange(len(x)), np.arange(len(z)).reshape(x.shape[:2])
    orders = np.empty(z.shape, np.int64)
    for done in range(1, rounds + 1):
        trial = _apart(np.asarray(fft.irfft(spectra, x.shape[2]), np.float64))
        _impose_values(trial, trial.argsort(axis=1), series[rows].ravel(), ranked, gaps, orders)
        if done == rounds:
            break
        spectra = np.asarray(fft.rfft(trial), np.complex128).reshape(spectra.shape)
        improving = _impose_spectra(spectra, rows, wanted, errors)
        if not improving.all():
            rows, spectra = rows[improving], spectra[improving]
        if not len(rows):
            break
    result = np.empty_like(z)
    _impose_values(result, orders, series.ravel(), np.sort(_apart(x), axis=1), gaps, orders)
    result[gaps] = np.nan
    return result.reshape(x.shape)


@kernel
def _keys_by_variable(keys: Ints, variables: int) -> Ints:
    """The first variable has its row's key."""
    own = np.repeat(keys, variables)
    for at in range(len(own)):
        own[at] = mix(own[at], -2 - at % variables) if at % variables else own[at]
    return own


@kernel
def _turn_phases(spectra: Spectra, keys: Ints, n: int) -> None:
    for row in range(len(spectra)):
        for f in range(1, spectra.shape[2]):
            angle = 2 * np.pi * uniform(keys[row], f)
            if 2 * f == n:  # the Nyquist term is real
                angle = np.pi * (angle > np.pi)
            turn = complex(np.cos(angle), np.sin(angle))
            for variable in range(spectra.shape[1]):
                spectra[row, variable, f] *= turn


@kernel
def _impose_values(
    trial: Floats, order: Ints, rows: Ints, ranked: Floats, gaps: Bools, orders: Ints
) -> None:
    """Hand out the `ranked` values in `order`, passing over gaps, and note it in `orders`."""
    for at, row in enumerate(rows):
        rank = np.uint64(0)
        for j in range(order.shape[1]):
            i = orders[row, j] = order[at, j]
            if not gaps[row, np.uint64(i)]:
                trial[at, np.uint64(i)] = ranked[row, rank]
                rank += np.uint64(1)


@kernel
def _impose_spectra(spectra: Spectra, rows: Ints, wanted: Spectra, errors: Floats) -> Bools:
    """Replace each frequency's terms by the `wanted` ones, turned together to lie closest.

    That restores their sizes and their phases relative to each other (Schreiber and Schmitz 2000,
    section 4.6).
    Returns which rows are still closing in on their spectra.
    """
    _, variables, frequencies = spectra.shape
    improving, misses = np.empty(len(rows), np.bool_), np.empty(frequencies)
    turns = np.empty(frequencies, np.complex128)
    for at, row in enumerate(rows):
        turns[:], misses[:] = 0.0, 0.0
        for variable in range(variables):
            for f in range(frequencies):
                turns[f] += spectra[at, variable, f] * wanted[row, variable, f].conjugate()
        for f in range(frequencies):
            square = turns[f].real ** 2 + turns[f].imag ** 2
            scale = 1 / np.sqrt(square) if square > _NO_PHASE else 0.0
            turns[f] = complex(turns[f].real * scale, turns[f].imag * scale)
        for variable in range(variables):
            for f in range(frequencies):
                term = wanted[row, variable, f] * turns[f]
                miss = term - spectra[at, variable, f]
                spectra[at, variable, f] = term
                misses[f] += miss.real**2 + miss.imag**2
        error = misses.sum()
        improving[at], errors[row] = error < _WORTH_A_ROUND * errors[row], error
    return improving


@kernel
def _shuffled(x: Floats, keys: Ints) -> Floats:
    """Permute the times at which a row has any value."""
    rows, variables, size = x.shape
    result, filled, source = x.copy(), np.empty(size, np.int64), np.empty(size, np.int64)
    for row in range(rows):
        count = 0
        for i in range(size):
            present = False
            for variable in range(variables):
                present |= not np.isnan(x[row, variable, i])
            if present:
                filled[count] = source[i] = i
                j = filled[int(uniform(keys[row], count) * (count + 1))]
                source[i], source[j] = source[j], source[i]
                count += 1
        for variable in range(variables):
            for i in filled[:count]:
                if np.isnan(x[row, variable, i]):
                    continue
                j = source[i]
                # Going on round the cycle uses each value once.
                while np.isnan(x[row, variable, j]):
                    j = source[j]
                result[row, variable, i] = x[row, variable, j]
    return result
