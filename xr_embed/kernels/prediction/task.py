"""What a model is to forecast, from which states, and from what it may learn."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar, cast

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.lattice import find_lattice
from xr_embed.kernels.base.signals import Signals
from xr_embed.kernels.prediction.settings import Choice
from xr_embed.kernels.search.states import States

T = TypeVar("T")


class Memo:
    """Keeps what several forecasters need, so that it is computed once."""

    def __init__(self) -> None:
        self._kept: dict[Hashable, Any] = {}

    def __call__(self, key: Hashable, compute: Callable[[], T]) -> T:
        if key not in self._kept:
            self._kept[key] = compute()
        return cast(T, self._kept[key])


@dataclass(frozen=True, eq=False)
class Task:
    """Forecasts are indexed by (series, origin, lead).

    The library of an origin has the targets up to it, and up to `limit`. With a `window`, it lies
    wholly within so many samples.
    """

    x: Floats  # the target, by series and time
    origins: Ints  # by series and rising, but for any -1, which stands for none
    leads: Ints
    start: int  # the samples up to here may set a scale, or be fitted to
    limit: int
    window: int | None = None
    joint: Floats | None = None  # the state, by series, variable and time, if it is not the target
    others: Floats | None = None  # the further variables, likewise, until they join the state
    once: Memo = field(default_factory=Memo, init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "origins", np.ascontiguousarray(self.origins))  # for kernels

    @property
    def first(self) -> int:
        """The first sample of the library at the start."""
        return library_start(self.start, self.window)

    def take(self, rows: Ints) -> "Task":
        if len(rows) == len(self.x):
            return self
        joint, others = (None if each is None else each[rows] for each in (self.joint, self.others))
        return replace(self, x=self.x[rows], origins=self.origins[rows], joint=joint, others=others)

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

    def states(self, choice: Choice, d: Ints | int | None = None, spare: int = 0) -> States:
        """Those of a choice, or with another `d`. A series without a model is left out."""
        d = choice.d if d is None else d
        even = States.delays(self.signals, choice.tau, d, active=choice.is_made, spare=spare)
        if not choice.is_uneven.any():
            return even
        lags = -even.offsets[:, :: self.variables]
        for row in np.flatnonzero(choice.is_uneven):
            lags[row] = np.take(choice.lags[row], np.arange(lags.shape[1]), mode="clip")
        uneven = States.lagged(self.signals, lags, active=choice.is_made)
        # A forecast needs the sample at its origin, even if lag 0 is not in use.
        return even._replace(offsets=uneven.offsets, depth=uneven.depth * self.signals.present)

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


def library_start(last: int, window: int | None) -> int:
    return max(last + 1 - window, 0) if window else 0


def first_change(x: Floats) -> Ints:
    """The first sample that differs from those before; the length, if none does."""
    first = np.take_along_axis(x, np.isnan(x).argmin(axis=1)[:, None], axis=1)
    changed = np.abs(x - first) > 0
    return np.asarray(np.where(changed.any(axis=1), changed.argmax(axis=1), x.shape[1]))


def _centre(x: Floats) -> Floats:
    """A column that every fit knows: the median of the first three valid samples.

    A wild first sample alone would drown the variation.
    """
    seen = np.cumsum(~np.isnan(x), axis=1)
    places = [(seen >= np.minimum(seen[:, -1:], nth)).argmax(axis=1) for nth in (1, 2, 3)]
    return np.sort(np.take_along_axis(x, np.transpose(places), axis=1), axis=1)[:, 1:2]
