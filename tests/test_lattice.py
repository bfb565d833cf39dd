"""Rounded values are recognised in any units, and nothing else is."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.random_series import red_noise
from xr_embed.kernels.base.lattice import find_lattice

UNITS = {
    "tenths": lambda x: 0.1 * x,
    "Fahrenheit": lambda x: 0.18 * x + 32,
    "tiny": lambda x: 1e-30 * x,
    "float32 kelvin": lambda x: np.float32(0.1 * x + 273.15).astype(float),
    "the same in Celsius": lambda x: np.float32(0.1 * x + 273.15).astype(float) - 273.15,
    "differences of prices": lambda x: (
        np.diff(1.2 + 1e-4 * np.nan_to_num(x).cumsum(), prepend=1.2) + 0 * x
    ),
}


@pytest.mark.parametrize("convert", UNITS.values(), ids=UNITS)
@pytest.mark.parametrize("spread", [1.5, 40])
def test_levels_are_the_same_in_any_units(convert, spread):
    x = np.round(spread * red_noise(0, 900))
    x[5::40] = np.nan
    values = convert(x)[None]
    lattice = find_lattice(np.sort(values))
    assert_array_equal(lattice.levels(values)[0], x - np.nanmin(x))
    assert_allclose(lattice.values(lattice.levels(values)), values, atol=0.01 * lattice.step[0])


NOISE = red_noise(1, 300)


@pytest.mark.parametrize(
    "x",
    [
        NOISE,
        NOISE[:3],
        1e9 + 1e-3 * NOISE,
        np.arange(300) + 1e-4 * NOISE,
        np.where(np.arange(300) % 2, 1e20, NOISE),
        np.tile([0, 1, 2.005], 50),
        np.full(9, 0.1),
        np.full(9, np.nan),
    ],
)
def test_other_values_lose_nothing(x):
    lattice = find_lattice(np.sort(x[None]))
    assert_array_equal(lattice.values(lattice.levels(x[None]))[0], x)


def test_a_later_value_off_the_lattice_is_kept():
    lattice = find_lattice(np.array([[0.1, 0.2, 0.4]]))
    assert_allclose(lattice.levels(np.array([[0.3, 0.35, np.nan]])), [[2, 2.5, np.nan]])
