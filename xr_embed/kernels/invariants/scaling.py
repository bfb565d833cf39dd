"""The straight stretches of divergence curves and correlation sums, and their slopes.

Each finder returns, per series, the slope and the two ends of the stretch, or NaN.
"""

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.jit import helper, kernel

# Divergence, in nats.
_HEADROOM = 1.15  # still to be gained by three times the last lag; a random walk gains 0.55
_LEAST_RISE = 1.2
_CROOKED = 0.05  # the root mean square residual over the rise
_FAR_BETTER = 1.5  # a ratio of residuals

# Correlation sums, on radii half an octave apart.
_FEWEST_RADII = 5
_LARGEST_RADIUS, _LARGEST_SHARE = 1.01, 0.2  # beyond these the attractor's outline shows
_UNEVEN = 0.05  # the root mean square deviation of the slopes over single octaves, relative
_EVEN_ENOUGH = 0.01
_UNSETTLED = 0.12  # the slope's relative change over two more coordinates
_LEAST_DIMENSION = 0.4  # below this, a few states that recur make up most close pairs


@helper
def _line(t: Floats, y: Floats, weights: Floats) -> tuple[float, float]:
    """The slope and the root mean square residual of a weighted least-squares line."""
    total = st = sy = stt = sty = syy = 0.0
    for i in range(len(t)):
        dt, dy, weight = t[i] - t[0], y[i] - y[0], weights[i]
        total, st, sy = total + weight, st + weight * dt, sy + weight * dy
        stt, sty, syy = stt + weight * dt * dt, sty + weight * dt * dy, syy + weight * dy * dy
    stt, sty, syy = stt - st * st / total, sty - st * sy / total, syy - sy * sy / total
    return sty / stt, np.sqrt(max(syy - sty * sty / stt, 0.0) / total)


@helper
def _last_with_headroom(t: Floats, y: Floats) -> int:
    last, reach, so_far, ahead = -1, 0, -np.inf, -np.inf
    for i in range(len(t)):
        while reach < len(t) and (reach <= i or t[reach - 1] < 3 * t[i]):
            ahead, reach = max(ahead, y[reach]), reach + 1
        so_far = max(so_far, y[i])
        last = i if ahead - so_far >= _HEADROOM else last
    return last


@kernel
def exponential_range(curves: Floats, lags: Ints, earliest: Ints, floor: Floats) -> Floats:
    """End well below saturation, and start as early as leaves the curve straight.

    A power of the lag, by which diffusion and shear separate orbits, must not fit far better.
    """
    fits = np.full((3, len(curves)), np.nan)
    t, log_t, y, weights = np.empty((4, len(lags)))
    for row in range(len(curves)):
        size = 0
        for i, lag in enumerate(lags):
            if curves[row, i] > floor[row]:
                t[size], log_t[size], y[size] = lag, np.log(lag + 0.5), curves[row, i]
                weights[size] = lag - lags[i - 1] if i else 1  # the lags thin out
                size += 1
        stop = _last_with_headroom(t[:size], y[:size]) + 1
        for start in range(stop - 2):
            if t[start] < earliest[row]:
                continue
            slope, residual = _line(t[start:stop], y[start:stop], weights[start:stop])
            rise = slope * (t[stop - 1] - t[start])
            if rise < _LEAST_RISE:
                break
            _, by_power = _line(log_t[start:stop], y[start:stop], weights[start:stop])
            if residual < min(_CROOKED * rise, _FAR_BETTER * by_power):
                fits[0, row], fits[1, row], fits[2, row] = slope, t[start], t[stop - 1]
                break
    return fits


@kernel
def power_range(octaves: Floats, radii: Floats, first: Ints) -> Floats:
    """Weigh width against evenness, among stretches whose slope more coordinates do not raise.

    `octaves` is log2 of the correlation sums in three successive dimensions. The slope is the mean
    of the higher two, since the lowest dimension that unfolds an attractor still crowds it.
    """
    fits = np.full((3, len(octaves)), np.nan)
    t, weights, slopes = np.arange(len(radii)) / 2, np.ones(len(radii)), np.empty(3)
    for row in range(len(octaves)):
        y, best = octaves[row], np.inf
        for start in range(first[row], len(radii)):
            for stop in range(start + _FEWEST_RADII, len(radii) + 1):
                if radii[stop - 1] > _LARGEST_RADIUS or y[1, stop - 1] > np.log2(_LARGEST_SHARE):
                    break
                for m in range(3):
                    slopes[m], _ = _line(t[start:stop], y[m, start:stop], weights)
                slope, squares = (slopes[1] + slopes[2]) / 2, 0.0
                for m in range(1, 3):
                    for i in range(start, stop - 2):
                        squares += (y[m, i + 2] - y[m, i] - slope) ** 2
                uneven = np.sqrt(squares / (2 * (stop - start - 2))) / slope
                cost = (uneven + _EVEN_ENOUGH) / (stop - start - 1) ** 2
                settled = abs(slopes[2] - slopes[0]) <= _UNSETTLED * slope
                if slope >= _LEAST_DIMENSION and uneven <= _UNEVEN and settled and cost < best:
                    best, fits[0, row] = cost, slope
                    fits[1, row], fits[2, row] = radii[start], radii[stop - 1]
    return fits
