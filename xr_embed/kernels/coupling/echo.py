"""How a series that drives nothing still improves a forecast, and how that shows.

Where two series hold the same signal, or the same noise, one tells what the other's past really
was. Such an echo fades from the same step on, and is as strong if time runs backwards. Influence
sets in at its lag, and has a direction. Either mark will do.
"""

import numpy as np
from scipy import fft
from scipy.special import ndtr

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.jit import kernel
from xr_embed.kernels.coupling.drivers import Drivers, filled
from xr_embed.kernels.coupling.forms import Fits, terms_at, unexplained
from xr_embed.kernels.coupling.own_past import OwnPast, lagged
from xr_embed.kernels.coupling.stepwise import squares

_ORDER = 4  # of the autoregression whose errors are a series' surprises
_RIDGE = 1e-10
_FREQUENCIES = 64
_FADING_OF_BLUR = 0.7  # a smooth flow's forecast magnifies it, far above the spectrum's floor
_NOISE_SHARE = 0.95  # of a spectrum's floor, at most; the signal has some power there too


def marks_of_influence(
    model: OwnPast, drivers: Drivers, lags: Ints, fits: Fits, present: Bools, common: Floats | None
) -> tuple[Floats, Floats]:
    """The share of the evidence that no fading echo explains, and the chance of its direction.

    Arrays are by driver. What is `common` to other series at the same step is no source of echoes.
    """
    period = np.arange(max(model.times[0] - model.d, 0), model.times[-1] + 1)
    series, coefficients = model.series[0, period], fits.coefficients[:, None]
    _, [memory] = surprises(series[None])

    sooner = [coefficients @ terms_at(model, drivers, each)[0] for each in (0 * lags, lags - 1)]
    rows = np.concatenate(sooner if common is None else [*sooner, common[:, None]], axis=1)
    rests = unexplained(rows * model.fit.weights * present[:, None], model.fit.basis, present)
    echoes, errors = rests[:, :2], (fits.added + fits.errors)[:, None]
    if common is not None:
        slopes = np.nan_to_num(np.vecdot(echoes, rests[:, 2:]) / squares(rests[:, 2:]))
        echoes = echoes - slopes[..., None] * rests[:, 2:]
    # No echo exceeds a share of its source at the same step, nor all of itself a lag sooner.
    shares = np.sign(np.vecdot(echoes, errors))
    is_signal = shares[:, 0] * memory[0] > 0
    shares[:, 0] *= _FADING_OF_BLUR if model.blurred else _slowest_fading(memory, is_signal)
    onsets = fits.added[:, None] - shares[..., None] * echoes
    evidence = np.fmax.reduce(np.vecdot(onsets, errors).clip(0) ** 2 / squares(onsets), axis=1)
    sudden = evidence / squares(fits.added)

    effects = (coefficients[..., : drivers.shapes.shape[1]] @ drivers.shapes)[:, 0]
    effects = np.where(drivers.known, effects, np.nan).take(period + drivers.reach, axis=1)
    return sudden, _chance_if_symmetric(series, memory, effects, lags)


def surprises(series: Floats) -> tuple[Floats, Floats]:
    """The errors of a short autoregression, with 0 in gaps, and its coefficients; by row."""
    padded = np.hstack([np.full((len(series), _ORDER), np.nan), series])
    rows = lagged(filled(padded), _ORDER + np.arange(series.shape[1]), _ORDER)
    rows = np.where(np.isnan(series)[:, None], 0, np.concatenate([rows, series[:, None]], axis=1))
    gram = rows @ rows.swapaxes(1, 2)
    memory = np.linalg.solve(gram[:, :-1, :-1] + _RIDGE * np.eye(_ORDER), gram[:, :-1, -1:])
    return rows[:, -1] - (memory.swapaxes(1, 2) @ rows[:, :-1])[:, 0], np.asarray(memory[..., 0])


def _slowest_fading(memory: Floats, is_signal: Bools) -> Floats:
    """The most of an echo that is left one lag later, in a series with this autoregression.

    It comes of white noise in the series, which may be nearly all of its spectrum's floor. That
    holds for a shared signal. Shared noise turns the sign, and would show in the further lags.
    """
    gains = np.abs(fft.rfft(np.append(1, -memory), _FREQUENCIES)) ** 2
    possible, shown = _NOISE_SHARE / gains.max(), np.sqrt(squares(memory[1:]) / memory[0] ** 2)
    return np.asarray(np.where(is_signal, possible, min(possible, shown)))


def _chance_if_symmetric(series: Floats, memory: Floats, effects: Floats, lags: Ints) -> Floats:
    """Of each effect's covariance with the series' surprises, less that in reversed time.

    That is a sum over the imaginary part of the cross-spectrum, whose signs are a toss if time has
    no direction. So its own terms give its variance.
    """
    size = fft.next_fast_len(len(series), real=True)
    spectra = fft.rfft(_tied_down(np.vstack([series, effects])), size)
    sines = np.sin(
        (lags[:, None] - np.arange(_ORDER + 1))[..., None]
        * (2 * np.pi * np.arange(spectra.shape[1]) / size)
    )
    parts = (spectra[0].conj() * spectra[1:]).imag * (np.append(1, -memory) @ sines)
    return np.asarray(ndtr(np.nan_to_num(-parts.sum(axis=1) / np.sqrt(squares(parts)))))


@kernel
def _tied_down(series: Floats) -> Floats:
    """Bridge gaps, and take out the line from end to end. Both treat past and future alike."""
    result = np.zeros(series.shape)
    for row in range(len(series)):
        x, out, first, last = series[row], result[row], -1, -1
        for t in range(len(x)):
            if not np.isnan(x[t]):
                first, out[t] = t if first < 0 else first, x[t]
                for gap in range(last + 1 if last >= 0 else t, t):
                    out[gap] = x[last] + (x[t] - x[last]) * (gap - last) / (t - last)
                last = t
        for t in range(max(first, 0), last + 1):
            out[t] -= x[first] + (x[last] - x[first]) * (t - first) / max(last - first, 1)
    return result
