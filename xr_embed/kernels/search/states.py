"""The reconstructed states of a batch: where each coordinate of each vector is found."""

from typing import Literal, NamedTuple

import numpy as np

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.jit import kernel
from xr_embed.kernels.base.signals import Signals

# Whether a vector carries the time of its newest sample and lists it first, or of its oldest.
Direction = Literal["back", "ahead"]


class States(NamedTuple):
    """Coordinate c of the vector at time i is `values[row, i + offsets[row, c]]`.

    No vector is stored. Coordinates come delay by delay, each delay with all its variables, so
    the first `d * variables` of them are the state in dimension d. Kernels take this tuple whole.
    """

    values: Floats  # by row: its variables, laid end to end
    offsets: Ints  # by row and coordinate
    depth: Ints  # by row and time: the vector's delays up to the first with a gap; 0 if inactive
    d: Ints  # the delays in use; `offsets` may list more
    tau: Ints  # the longest step from one delay to the next
    theiler: Ints  # vectors up to so many samples apart are not neighbours
    active: Bools  # the rows to analyse
    variables: int
    run: int  # as in `Signals`

    @classmethod
    def delays(
        cls,
        signals: Signals,
        tau: Ints | int,
        d: Ints | int,
        theiler: Ints | int = 0,
        *,
        active: Bools | None = None,
        spare: int = 0,
        direction: Direction = "back",
    ) -> "States":
        """Evenly spaced delays: `d` in use, and `spare` more that can be looked at."""
        tau, d = _by_row(signals, tau), _by_row(signals, d)
        count = max(int(d.max(initial=0)), 1) + spare
        lags = tau[:, None] * np.arange(count)
        states = cls.lagged(signals, lags if direction == "back" else -lags, theiler, active=active)
        return states._replace(d=d, tau=tau)

    @classmethod
    def lagged(
        cls, signals: Signals, lags: Ints, theiler: Ints | int = 0, *, active: Bools | None = None
    ) -> "States":
        """Any lags, by row and delay: delay m of the vector at time i is sample `i - lags[m]`."""
        active = np.ones(signals.rows, np.bool_) if active is None else active
        values = signals.values.reshape(signals.rows, signals.variables * signals.size)
        starts = signals.size * np.arange(signals.variables)
        offsets = (starts - lags[:, :, None]).reshape(signals.rows, lags.shape[1] * len(starts))
        return cls(
            values=values,
            offsets=offsets,
            depth=_depth(signals.values, np.ascontiguousarray(lags), active, signals.run),
            d=_by_row(signals, lags.shape[1]),
            tau=np.abs(np.diff(lags, axis=1)).max(axis=1, initial=0),
            theiler=np.minimum(_by_row(signals, theiler), signals.run),  # to bar no other run
            active=active,
            variables=signals.variables,
            run=signals.run,
        )

    def take(self, rows: Ints) -> "States":
        *by_row, variables, run = self
        return States._make([*(np.take(each, rows, axis=0) for each in by_row), variables, run])

    def with_values(self, values: Floats) -> "States":
        """The same vectors of other values, which have the same gaps."""
        return self._replace(values=values.reshape(self.values.shape))

    def signals(self) -> Signals:
        rows, size = self.depth.shape
        return Signals(self.values.reshape(rows, self.variables, size), self.run)

    def complete(self, spare: int = 0) -> Bools:
        """By row and time: whether the vector has its `d` delays, and `spare` more."""
        return self.depth >= np.maximum(self.d, 1)[:, None] + spare


def _by_row(signals: Signals, value: Ints | int) -> Ints:
    return np.full(signals.rows, value, np.int64)


@kernel
def _depth(values: Floats, lags: Ints, active: Bools, run: int) -> Ints:
    rows, variables, size = values.shape
    depth = np.zeros((rows, size), np.int64)
    present = np.empty(size, np.bool_)
    for row in range(rows):
        if not active[row]:
            continue
        present[:] = True
        for variable in range(variables):
            for t in range(size):
                present[t] &= not np.isnan(values[row, variable, t])
        reached = depth[row]
        for m, lag in enumerate(lags[row]):
            if abs(lag - lags[row, 0]) >= run:
                break
            for i in range(max(lag, 0), min(size + lag, size)):
                at = np.uint64(i)
                reached[at] += (reached[at] == m) & present[np.uint64(i - lag)]
    return depth
