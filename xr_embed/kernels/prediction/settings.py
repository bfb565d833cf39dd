"""What a backtest is asked to do, and the parameters of a model. Needs no Numba."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeAlias, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.seasons.cycles import Cycle

BASELINES = ("persistence", "mean", "ar", "climatology", "trend")
NONE = "none"  # the model of a series for which none could be chosen


# By series: a tuple of rising lags that takes the place of the delays, or an empty one.
LagLists: TypeAlias = NDArray[np.object_]


def _lag_lists(rows: int) -> LagLists:
    lists = np.empty(rows, object)
    lists.fill(())
    return lists


@runtime_checkable
class Regressor(Protocol):
    """Anything that fits and predicts as a scikit-learn regressor does."""

    def fit(self, vectors: Floats, targets: Floats, /) -> object: ...

    def predict(self, vectors: Floats, /) -> ArrayLike: ...


class Joint(NamedTuple):
    """How further variables enter the state."""

    has_target: bool  # if not, the series itself comes first
    standardise: bool


@dataclass(frozen=True, eq=False)
class Backtest:
    """Times are slots of the even grid."""

    leads: Ints
    start: int  # choices use the samples up to here
    inits: Ints
    limit: int  # no library has a later target
    window: int | None  # no library reaches further back from its origin
    cycles: tuple[Cycle, ...]  # the slowest first
    joint: Joint | None
    limits: tuple[float, float] | None  # None takes those that the past shows
    levels: tuple[float, ...]  # of the interval's two ends, and then of any quantiles
    refit: int | None
    delays: int  # that get a coefficient; 0 if none is wanted
    candidates: tuple[str, ...] = ()  # whose weights are wanted
    week: int = 0  # its samples, if it may be a cycle too
    average: int = 1  # the samples whose mean is the target
    members: int = 0
    seed: int = 0
    categories: int = 0
    is_scored: bool = False
    runs: int = 0  # other runs, which lie before the record and end at `limit`
    stride: int = 0  # from the first slot of one to that of the next


class Report(NamedTuple):
    """How the scores of a backtest are laid out."""

    compares: bool  # whether every forecaster is judged, or only the first
    periods: int = 0  # of the year, that are scored apart
    period_of: Ints | None = None  # each slot from the first init on
    at_init: bool = False  # whether a forecast's period is that of its issue


class Fixed(NamedTuple):
    """What the user has fixed, by series. None leaves it open, and NaN rules a series out."""

    tau: Floats | None = None
    d: Floats | None = None
    theta: Floats | None = None
    k: Floats | None = None
    lags: LagLists | None = None  # `d` then counts them

    def on_lags(self, lags: Floats) -> "Fixed":
        """`lags` are by series and place, in any order and padded with NaN."""
        lists = _lag_lists(len(lags))
        for row, own in enumerate(lags):
            lists[row] = tuple(np.unique(own[~np.isnan(own)]).astype(int).tolist())
        d = np.array([len(each) or np.nan for each in lists], float)
        return self._replace(tau=np.ones(len(d)), d=d, lags=lists)

    def take(self, rows: Ints) -> "Fixed":
        return Fixed._make(None if each is None else each[rows] for each in self)

    def unset(self, rows: int) -> Bools:
        unset = np.zeros(rows, np.bool_)
        for each in (self.tau, self.d, self.theta, self.k):
            if each is not None:
                unset |= np.isnan(each)
        return unset


SWEPT = (
    "tau",
    "d",
    "theta",
    "k",
)  # a dimension of such a name tries several values of that parameter


class Choice(NamedTuple):
    """One model per series, by name, with its parameters. A `k` of 0 is the usual one."""

    model: NDArray[np.str_]
    tau: Ints
    d: Ints
    theta: Floats
    k: Ints
    lags: LagLists

    @classmethod
    def of(
        cls, model: str, tau: Ints, d: Ints | int, theta: Floats | float = np.nan, k: Ints | int = 0
    ) -> "Choice":
        def by_row(value: Ints | int) -> Ints:
            return np.full(len(tau), value, np.int64)

        names = np.full(len(tau), model, "U32")
        thetas, lags = np.full(len(tau), theta), _lag_lists(len(tau))
        return cls(names, by_row(tau), by_row(d), thetas, by_row(k), lags)

    @classmethod
    def none(cls, rows: int) -> "Choice":
        return cls.of(NONE, np.zeros(rows, np.int64), 0)

    @property
    def is_made(self) -> Bools:
        return np.asarray(self.model != NONE)

    @property
    def is_uneven(self) -> Bools:
        return self.lags.astype(np.bool_)

    def has(self, parameter: str) -> Bools:
        """Uneven lags have no `tau`."""
        return self.is_made & ~self.is_uneven if parameter == "tau" else self.is_made

    def on_lags_of(self, fixed: Fixed) -> "Choice":
        return self if fixed.lags is None else self._replace(lags=fixed.lags.copy())

    def take(self, rows: Ints) -> "Choice":
        return Choice._make(each[rows] for each in self)

    def put(self, rows: Ints, other: "Choice") -> None:
        for values, new in zip(self, other, strict=True):
            values[rows] = new

    def where(self, kept: Bools, other: "Choice") -> "Choice":
        return Choice._make(np.where(kept, *pair) for pair in zip(self, other, strict=True))

    def otherwise(self, other: "Choice") -> "Choice":
        return self.where(self.is_made, other)

    def only(self, rows: Bools) -> "Choice":
        return self._replace(model=np.where(rows, self.model, NONE))
