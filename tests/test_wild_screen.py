"""The screen's shortcuts give what walking through every sample gives."""

import numpy as np
import pytest

from xr_embed.kernels.base.wild_values import _walk, screen

CODES = [-999, -99, 99, 99.9, 0.999, 9.99, -8888, 9999, 32767, 1e20]
ODD = [*CODES, 0, -725.85, 2000, 1e9, np.inf, -np.inf, -1.8e300]


def awkward(rng, length):
    noise, steps = rng.normal(size=length), np.arange(length)
    shapes = [
        noise,
        noise.cumsum(),
        steps + 0.1 * noise,
        rng.standard_t(1, length),
        rng.gamma(0.5, 8, length) * (noise > 0.5),
        noise * np.exp(steps / rng.uniform(5, 300)),
        noise + rng.uniform(0, 60) * (steps > rng.uniform(0, length)),
    ]
    x = shapes[rng.integers(len(shapes))] * 10 ** rng.uniform(-2, 3) + rng.choice([0, 15, -50, 1e3])
    x = x.round(rng.choice([-1, 0, 1, 12]))
    first, spread = x[0], np.ptp(x[:20])
    for _ in range(rng.choice([0, 0, 1, 3])):
        far = first + spread * rng.uniform(-12, 12)  # about the edge of the reach
        x[rng.integers(length, size=rng.integers(1, 4))] = rng.choice([far, rng.choice(ODD)])
    x[rng.random(length) < rng.choice([0, 0, 0.1, 0.9, 1])] = np.nan
    return x


def first_distinct(series):
    firsts = np.sort(np.unique(series, return_index=True)[1])
    firsts = firsts[~np.isnan(series[firsts])][:20]
    return np.sort(series[firsts]), firsts[-1] if len(firsts) == 20 else len(series)


def is_code(value):
    """With no range to go by, a walk takes all values but the codes."""
    return _walk(np.array([value]), np.full(2, np.nan), 1, 0, False) == 1


def walked(series, known, tame):
    telling_from = 0
    if np.isnan(tame[0]):
        distinct, _ = first_distinct(series[:known])
        if len(distinct) == 20:
            tame[:] = distinct[5], distinct[14]
        else:
            plain = np.flatnonzero([not is_code(each) for each in distinct])
            tame[:] = distinct[(plain[0] + plain[-1]) // 2] if len(plain) else np.nan
            _, telling_from = first_distinct(series)
    outside, before = _walk(series[:known], tame, telling_from, known, False), -1
    while 0 < outside != before:
        outside, before = _walk(series[:known], tame, telling_from, 0, False), outside
    return _walk(series, tame, telling_from, 0, True)


@pytest.mark.parametrize("length", [1, 7, 20, 21, 45, 120, 131, 1030])
@pytest.mark.parametrize("share_known", [1, 0.6])
def test_the_shortcuts_change_nothing(length, share_known):
    rng, known = np.random.default_rng(length), round(share_known * length)
    x = np.array([awkward(rng, length) for _ in range(403)])
    ranges = np.full((len(x), 2), np.nan)
    ranges[::5] = np.sort(np.nan_to_num(x[::5, [0, -1]]).clip(-1e9, 1e9))
    slow, slow_ranges = np.where(abs(x) > 1e145, np.nan, x), ranges.copy()
    expected = [walked(series, known, tame) for series, tame in zip(slow, slow_ranges, strict=True)]
    assert screen(x, known, ranges).tolist() == expected
    np.testing.assert_array_equal(x, slow)
    np.testing.assert_array_equal(ranges, slow_ranges)
    assert 0 < np.count_nonzero(expected) < len(x) / 2


@pytest.mark.parametrize("digits", [999, 9999, 99999, 888, 8888, 777, 7777, 6999])
def test_codes_are_known_at_every_power_of_ten(digits):
    for code in -digits * 10.0 ** np.arange(-30, 31):
        assert is_code(code)
        assert is_code(float(np.float32(code)))
        assert not is_code(code * (1 - 1e-6))


def test_only_high_powers_of_ten_are_codes():
    assert [power for power in range(-40, 40) if is_code(10.0**power)] == [*range(20, 40)]
