"""Records to clean and to fill, and noise that must be left alone."""

import numpy as np
from scipy.signal import lfilter

from xr_embed import systems


def standardised(values):
    values = np.asarray(values)
    return (values - values.mean(axis=0)) / values.std(axis=0)


def henon(size, seed=0):
    orbit = systems.henon(size, transient=1000 + 7919 * seed)
    return standardised(orbit.sel(component="x"))


def lorenz(size, seed=0, dt=0.05):
    """All three variables, by time."""
    start = (-8.0, 9.0, 21.0 + seed)
    orbit = systems.lorenz(size + 500, initial=start, dt=dt, substeps=round(dt / 0.01))
    return standardised(orbit.transpose("time", ...)[500:])


def mackey_glass(size, seed=0):
    """With a delay of 100, which is 50 samples."""
    orbit = systems.mackey_glass(2 * size + 2000, delay=100, initial=1.2 - seed / 1000)
    return standardised(orbit.squeeze()[2000::2])


def noisy(clean, level, seed=0):
    return clean + level * np.random.default_rng([seed, 1]).normal(size=clean.shape)


def rms(errors):
    return float(np.sqrt(np.nanmean(np.square(np.asarray(errors)))))


def gain(measured, cleaned, clean):
    """In decibels."""
    return 20 * np.log10(rms(measured - clean) / rms(np.asarray(cleaned) - clean))


def holes(shape, length, share=0.1, seed=0):
    """Runs along the first axis, which do not touch, at other times in each series."""
    rng, marks = np.random.default_rng([seed, 2]), np.zeros(shape, bool)
    places = np.arange(1, shape[0] // (length + 2) - 1) * (length + 2)
    for series in marks.reshape(shape[0], -1).T:
        for start in rng.choice(places, int(shape[0] * share / length), replace=False):
            series[start : start + length] = True
    return marks


def noises(size, seed):
    """By name. The first eight are linear and Gaussian."""
    rng, time = np.random.default_rng([seed, size]), np.arange(size)

    def red(*memory):
        shocks = rng.normal(size=size + 500)
        return standardised(lfilter([1], [1, *-np.array(memory)], shocks)[500:])

    smooth = np.convolve(rng.normal(size=size + 20), np.hanning(21), "valid")
    return {
        "white": red(0.0),
        "AR(0.5)": red(0.5),
        "AR(0.9)": red(0.9),
        "AR(0.99)": red(0.99),
        "resonance": red(1.9, -0.99),
        "walk": red(0.0).cumsum(),
        "red and white": red(0.95) + 0.3 * red(0.0),
        "smoothed": smooth,
        "seasonal": np.sin(time * np.pi / 6) + 0.3 * red(0.5),
        "trending": 5 * time / size + red(0.3),
        "skewed": np.exp(red(0.9)),
        "rain": np.maximum(red(0.4) - 0.5, 0) ** 2,
        "clustered": np.exp(0.6 * red(0.97)) * red(0.0),
        "jump": 3.0 * (time > size / 2) + red(0.3),
    }
