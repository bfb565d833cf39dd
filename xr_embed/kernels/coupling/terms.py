"""Functions of standardised values, for regressions to choose from. Each is a row of a result."""

from itertools import combinations_with_replacement

import numpy as np

from xr_embed.kernels import Floats, Ints

_LEVELS_OFF = 3  # standard deviations, beyond which a square hardly grows
_WAVENUMBER = 2  # radians per standard deviation: about two turns across the usual values
_LAGS_AND_DEGREES = ((1, 8), (2, 6), (3, 5), (4, 4), (6, 3))
_BUMP_LAGS, _BUMP_WIDTHS, _BUMP_CENTRES = (1, 2, 3, 5), (0.25, 0.7), 40
_SHIFT_PLACES = (4, 12)  # along the record; the more places, the quicker each shift
_SWINGS = np.arange(1.5, 3.5, 0.25)  # in the record; quicker ones are its own variability


def shapes(z: Floats) -> Floats:
    """The value, nearly its square, and an odd and an even wave, along a new axis before time.

    The last three are bounded, so that no few samples decide a fit.
    """
    square = _LEVELS_OFF**2 * np.tanh(z / _LEVELS_OFF) ** 2
    return np.stack([z, square, np.sin(_WAVENUMBER * z), np.cos(_WAVENUMBER * z)], axis=-2)


def trend(times: Ints) -> Floats:
    age = 2 * (times - times[0]) / (times[-1] - times[0]) - 1
    return np.array([age, age * age, age * age * age])


def slow_changes(times: Ints) -> Floats:
    """Shifts of level all along the record, and slow swings."""
    age = (times - times[0]) / (times[-1] - times[0])
    shifts = [np.tanh(2 * (count * age - np.arange(count)[:, None]) - 1) for count in _SHIFT_PLACES]
    angles = 2 * np.pi * _SWINGS[:, None] * age
    return np.vstack([*shifts, np.cos(angles), np.sin(angles)])


def products(coordinates: Floats, degree: int) -> Floats:
    """All monomials from the second degree up to `degree`."""
    made: dict[tuple[int, ...], Floats] = {(each,): row for each, row in enumerate(coordinates)}
    for power in range(2, degree + 1):
        for factors in combinations_with_replacement(range(len(coordinates)), power):
            made[factors] = made[factors[:-1]] * coordinates[factors[-1]]
    return np.array([*made.values()][len(coordinates) :])


def of_a_state(lags: Floats) -> list[Floats]:
    """Polynomials and Gaussian bumps, enough to follow a map or flow closely."""
    samples = lags.shape[1]
    # The lags of a smooth series are nearly equal, and their differences hold the state.
    centred = lags - lags.mean(axis=1, keepdims=True)
    state = np.linalg.qr(centred.T)[0].T * np.sqrt(samples)
    terms = [products(state[:count], degree) for count, degree in _LAGS_AND_DEGREES]
    centres = np.linspace(0, samples - 1, _BUMP_CENTRES).astype(np.int64)
    distances = np.zeros((_BUMP_CENTRES, samples))
    for count, coordinate in enumerate(state[: max(_BUMP_LAGS)], 1):
        distances += (coordinate - coordinate[centres, None]) ** 2
        if count in _BUMP_LAGS:
            terms += [np.exp(-distances / (2 * count * width**2)) for width in _BUMP_WIDTHS]
    return terms
