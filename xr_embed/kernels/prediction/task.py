"""What a model is to forecast, from which states, and from what it may learn."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.lattice import find_lattice
from xr_embed.kernels.base.signals import Signals
from xr_embed.kernels.search.states import States


@dataclass(frozen=True, eq=False)
class Task:
    """Forecasts are indexed by (series, origin, lead).

    The library of an origin has the targets up to it, and up to `limit`. With a `window`, it lies
    wholly within so many samples.
    """

    x: Floats  # the target, by series and time
    origins: Ints  # by series and rising, but for any -1, which stands for none
    leads: Ints
    start: int  # the samples up to here may set a scale
    limit: int
    window: int | None = None
    joint: Floats | None = None  # the state, by series, variable and time, if it is not the target

    def take(self, rows: Ints) -> "Task":
        if len(rows) == len(self.x):
            return self
        joint = None if self.joint is None else self.joint[rows]
        return replace(self, x=self.x[rows], origins=self.origins[rows], joint=joint)

    def empty(self, *more: int) -> Floats:
        return np.full((*self.origins.shape, len(self.leads), *more), np.nan)

    def at_origins(self, values: Floats) -> Floats:
        """Pick each origin's entry from an array like `x`, and add an axis for the leads."""
        picked = np.take_along_axis(values, self.origins, axis=1)
        picked[self.origins < 0] = np.nan
        return picked[..., None]

    def at_leads(self, values: Floats) -> Floats:
        """Pick the entry at each forecast's valid time, or NaN past the end."""
        rows, n = values.shape
        padded = np.concatenate([values, np.full((rows, 1), np.nan)], axis=1)
        times = np.minimum(np.where(self.origins < 0, n, self.origins)[..., None] + self.leads, n)
        return padded[np.arange(rows)[:, None, None], times]

    def states(self, tau: Ints, d: Ints | int, spare: int = 0) -> States:
        """A series whose `tau` is 0 is left out."""
        return States.delays(self.signals, tau, d, active=tau > 0, spare=spare)

    @cached_property
    def signals(self) -> Signals:
        return Signals(self.x[:, None] if self.joint is None else self.joint)

    @property
    def variables(self) -> int:
        return 1 if self.joint is None else self.joint.shape[1]

    @cached_property
    def observed(self) -> Floats:
        return self.at_leads(self.x)

    @cached_property
    def centre(self) -> Floats:
        return _centre(self.x)

    @cached_property
    def centred(self) -> Floats:
        return self.x - self.centre

    @cached_property
    def centred_state(self) -> Floats:
        series = self.signals.series
        return self.centred if self.joint is None else series - _centre(series)

    @cached_property
    def levels(self) -> Floats:
        """The state with rounded variables in whole steps, so that ties are ties in any units."""
        series = self.signals.series
        lattice = find_lattice(np.sort(series[:, : self.start + 1], axis=1))
        if not lattice.slack.any():
            return series
        steps = lattice.step.reshape(-1, self.variables)
        # Single precision leaves room for a whole number of such steps to be exact.
        shares = (steps / steps.max(axis=1, keepdims=True)).astype(np.float32)
        return np.asarray(lattice.levels(series) * shares.reshape(-1, 1))


def _centre(x: Floats) -> Floats:
    """A column that every fit knows: the median of the first three valid samples.

    A wild first sample alone would drown the variation.
    """
    seen = np.cumsum(~np.isnan(x), axis=1)
    places = [(seen >= np.minimum(seen[:, -1:], nth)).argmax(axis=1) for nth in (1, 2, 3)]
    return np.sort(np.take_along_axis(x, np.transpose(places), axis=1), axis=1)[:, 1:2]
