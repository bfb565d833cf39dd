"""Series whose past may tell of another's next value, ready to be lagged."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.jit import kernel
from xr_embed.kernels.coupling import terms

_HALF_SHARE = 2  # so many lags after the first, a lag is half as likely


class Drivers(NamedTuple):
    """Arrays by driver. Time is last, and begins `reach` samples before the record does."""

    shapes: Floats  # by driver and shape, with gaps filled
    squares: Floats  # of those
    known: Bools
    lags: Ints  # to try; a range
    are_one_system: bool  # if not, no driver's rounding may depend on the others

    @classmethod
    def of(cls, series: Floats, lags: Ints, *, nonlinear: bool, are_one_system: bool) -> "Drivers":
        padded = np.hstack([np.full((len(series), _reach(lags)), np.nan), series])
        shapes = terms.shapes(padded) if nonlinear else padded[:, None]
        shapes = filled(shapes.reshape(-1, padded.shape[1])).reshape(shapes.shape)
        return cls(shapes, shapes**2, ~np.isnan(padded), lags, are_one_system)

    @property
    def reach(self) -> int:
        return _reach(self.lags)

    @property
    def nonlinear(self) -> bool:
        return bool(self.shapes.shape[1] > 1)

    @property
    def shares(self) -> Floats:
        """How likely each lag is held to be, before the data is seen."""
        odds = 1 / (np.arange(len(self.lags)) + _HALF_SHARE)
        return np.asarray(odds / odds.sum())

    def at(self, index: slice | Ints) -> "Drivers":
        return Drivers(self.shapes[index], self.squares[index], self.known[index], *self[3:])

    def products(self, values: Floats, rows: Floats, times: Ints) -> Floats:
        """Of some `rows` over `times` with `values` at each lag; by driver, lag, shape and row.

        The lags are views, so memory does not grow with their number.
        """
        drivers, count, _ = values.shape
        span = times[-1] - times[0] + 1
        if span > len(times):
            rows, packed = np.zeros((len(rows), span)), rows
            rows[:, times - times[0]] = packed
        if self.are_one_system:  # one large product is several times as quick
            values = values.reshape(1, drivers * count, -1)
        across, down, along = values.strides
        lagged = as_strided(
            values[..., self.reach + times[0] - self.lags[0] :],
            (len(values), len(self.lags), values.shape[1], span),
            (across, -along, down, along),
        )
        found = (lagged @ rows.T).swapaxes(0, 1)
        return found.reshape(len(self.lags), drivers, count, len(rows)).swapaxes(0, 1)


def _reach(lags: Ints) -> int:
    return int(lags[-1])


@kernel
def filled(series: Floats) -> Floats:
    """In a gap the last value fades to the mean, at the series' own pace. No future enters."""
    result = series.copy()
    for row in result:
        total = squares = changes = 0.0
        count = steps = 0
        for t in range(len(row)):
            if not np.isnan(row[t]):
                total, squares, count = total + row[t], squares + row[t] ** 2, count + 1
                if t and not np.isnan(row[t - 1]):
                    changes, steps = changes + (row[t] - row[t - 1]) ** 2, steps + 1
        mean = total / max(count, 1)
        variance = squares / max(count, 1) - mean**2
        memory = max(1 - changes / (2 * steps * variance), 0.0) if steps * variance > 0 else 0.0
        last = mean
        for t in range(len(row)):
            last = mean + memory * (last - mean) if np.isnan(row[t]) else row[t]
            row[t] = last
    return result
