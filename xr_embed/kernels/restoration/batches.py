"""From a batch over (row, variable, time) to standardised values by time and variable, and back."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.batches import Results
from xr_embed.kernels.base.blas import one_thread
from xr_embed.kernels.base.series import summarise
from xr_embed.kernels.base.status import Status
from xr_embed.kernels.restoration import denoising, filling
from xr_embed.kernels.restoration.gaps import beside, lines
from xr_embed.kernels.restoration.methods import Method
from xr_embed.kernels.seasons.cycles import Cycle

_FLOOR = 3  # samples at the least or the greatest value, which make it a limit
_GRID = 2.0**-18  # orbits would magnify the rounding that a change of units brings


class _Standardised(NamedTuple):
    variables: Ints  # those that vary
    times: slice  # from their first valid sample to their last
    mean: Floats  # these two are columns
    std: Floats
    values: Floats  # by time and variable

    @classmethod
    def of(cls, state: Floats) -> "_Standardised | None":
        summary = summarise(state)
        if not (variables := np.flatnonzero(summary.std > 0)).size:
            return None
        own = summary.take(variables)
        times = slice(int(own.first.min()), int((own.first + own.span).max()))
        mean, std = own.mean[:, None], own.std[:, None]
        values = np.round((state[variables, times] - mean) / std / _GRID) * _GRID
        return cls(variables, times, mean, std, np.ascontiguousarray(values.T))

    def placed(self, cycles: Sequence[Cycle]) -> list[Cycle]:
        return [each.take(self.times) for each in cycles]


def denoise(x: Floats, cycles: Sequence[Cycle]) -> Results:
    valid = np.sum(~np.isnan(x), axis=2)
    noise, status = np.zeros(x.shape), np.where(valid.any(axis=1), Status.CONSTANT, Status.NO_DATA)
    with one_thread(), np.errstate(over="ignore"):
        for row, state in enumerate(x):
            if own := _Standardised.of(state):
                found, status[row] = denoising.denoise(own.values, own.placed(cycles))
                noise[row, own.variables, own.times] = own.std * found.T
    noise[np.isnan(x)] = 0.0
    return {
        "signal": x - noise,
        "noise": np.sqrt(np.sum(noise**2, axis=2) / valid),
        "status": status,
    }


def fill(x: Floats, longest: int, cycles: Sequence[Cycle]) -> Results:
    missing = np.isnan(x)
    filled, errors = x.copy(), np.where(missing, np.nan, 0.0)
    methods = np.where(missing, Method.NONE, Method.MEASURED).astype(np.int8)
    with one_thread(), np.errstate(over="ignore"):
        for row in np.flatnonzero(missing.any(axis=(1, 2))):
            if (wanted := _inner_gaps(missing[row], longest)).any():
                found = (each[wanted] for each in _filled(x[row], wanted, cycles))
                filled[row, wanted], errors[row, wanted], methods[row, wanted] = found
    status = np.where(missing.all(axis=(1, 2)), Status.NO_DATA, Status.OK)
    return {"filled": filled, "error": errors, "method": methods, "status": status}


def _inner_gaps(missing: Bools, longest: int) -> Bools:
    before, after = (each.T for each in beside(missing.T))
    is_inner = (before >= 0) & (after < missing.shape[1])
    return np.asarray(missing & is_inner & (after - before - 1 <= longest))


def _filled(state: Floats, wanted: Bools, cycles: Sequence[Cycle]) -> filling.Filled:
    """By variable and time. A constant goes on as it is."""
    result = filling.Filled(
        lines(state.T).T, np.zeros(state.shape), np.full(state.shape, Method.LINE)
    )
    if (own := _Standardised.of(state)) and wanted[part := (own.variables, own.times)].any():
        found = filling.fill(own.values, wanted[part].T, own.placed(cycles))
        floor, ceiling = _floor(state[part]), -_floor(-state[part])
        result.values[part] = np.clip(own.mean + own.std * found.values.T, floor, ceiling)
        result.errors[part], result.methods[part] = own.std * found.errors.T, found.methods.T
    return result


def _floor(state: Floats) -> Floats:
    """A column: a least value that recurs, as no rain does; else a range below it, or 0."""
    least = np.nanmin(state, axis=1, keepdims=True)
    recurs = np.sum(state == least, axis=1, keepdims=True) >= _FLOOR
    below = 2 * least - np.nanmax(state, axis=1, keepdims=True)
    return np.asarray(np.where(recurs, least, np.where(least >= 0, np.maximum(below, 0), below)))
