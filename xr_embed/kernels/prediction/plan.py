"""What a backtest is asked to do, and the codes in which it answers. Needs no Numba."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.seasons.cycles import Cycle

_BASELINE_NAMES = ("persistence", "mean", "ar", "climatology")
MODELS = ("none", "simplex", "smap", "linear", "regressor", *_BASELINE_NAMES, "kernel")
NONE, SIMPLEX, SMAP, LINEAR, REGRESSOR, PERSISTENCE, MEAN, AR, CLIMATOLOGY, KERNEL = range(
    len(MODELS)
)
AUTO = NONE  # as a request, no model in particular
BASELINES = (PERSISTENCE, MEAN, AR, CLIMATOLOGY)
HIGHEST_ORDER = 24  # the most coordinates that an automatic choice takes


@runtime_checkable
class Regressor(Protocol):
    """Anything that fits and predicts as a scikit-learn regressor does."""

    def fit(self, vectors: Floats, targets: Floats, /) -> object: ...

    def predict(self, vectors: Floats, /) -> ArrayLike: ...


class Model(NamedTuple):
    name: str
    code: int
    seasonal: bool = False  # whether it forecasts departures from the cycle
    regressor: Regressor | None = None


class Joint(NamedTuple):
    """How further variables enter the state."""

    has_target: bool  # if not, the series itself comes first
    standardise: bool


@dataclass(frozen=True, eq=False)
class Plan:
    """Times are slots of the even grid."""

    leads: Ints
    start: int  # choices use the samples up to here
    inits: Ints
    limit: int  # no library has a later target
    window: int | None  # no library reaches further back from its origin
    model: Model
    baselines: tuple[Model, ...]
    phases: tuple[Cycle, ...]  # the slowest first
    joint: Joint | None
    limits: tuple[float, float] | None  # None takes those that the past shows
    level: float
    refit: int | None
    delays: int  # that get a coefficient; 0 if none is wanted


class Report(NamedTuple):
    """How the scores of a backtest are laid out."""

    compares: bool  # whether every forecaster is judged, or only the first
    periods: int = 0  # of the year, that are scored apart
    period_of: Ints | None = None  # each slot from the first init on


class Fixed(NamedTuple):
    """What the user has fixed, by series. None leaves it open, and NaN rules a series out."""

    tau: Floats | None = None
    d: Floats | None = None
    theta: Floats | None = None
    k: Floats | None = None

    def take(self, rows: Ints) -> "Fixed":
        return Fixed._make(None if each is None else each[rows] for each in self)

    def unset(self, rows: int) -> Bools:
        unset = np.zeros(rows, np.bool_)
        for each in self:
            if each is not None:
                unset |= np.isnan(each)
        return unset

    def settles(self, model: Model) -> bool:
        """Whether nothing is left to choose for a model."""
        if model.code in BASELINES:
            return model.code != AR
        if model.code in (AUTO, KERNEL) or (model.code == SMAP and self.theta is None):
            return False
        return self.tau is not None and self.d is not None


SWEPT = Fixed._fields  # a dimension of such a name tries several values of that parameter


class Choice(NamedTuple):
    """One model per series. A `tau` of 0 means that there is none, and a `k` of 0 the usual."""

    model: Ints
    tau: Ints
    d: Ints
    theta: Floats
    k: Ints

    @classmethod
    def of(
        cls, model: int, tau: Ints, d: Ints | int, theta: Floats | float = np.nan, k: Ints | int = 0
    ) -> "Choice":
        def by_row(value: Ints | int) -> Ints:
            return np.full(len(tau), value, np.int64)

        return cls(by_row(model), by_row(tau), by_row(d), np.full(len(tau), theta), by_row(k))

    @classmethod
    def none(cls, rows: int) -> "Choice":
        return cls.of(NONE, np.zeros(rows, np.int64), 0)

    def take(self, rows: Ints) -> "Choice":
        return Choice._make(each[rows] for each in self)

    def put(self, rows: Ints, other: "Choice") -> None:
        for values, new in zip(self, other, strict=True):
            values[rows] = new

    def where(self, kept: Bools, other: "Choice") -> "Choice":
        return Choice._make(np.where(kept, *pair) for pair in zip(self, other, strict=True))

    def only(self, rows: Bools) -> "Choice":
        return self._replace(tau=self.tau * rows)
