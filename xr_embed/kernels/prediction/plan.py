"""What a backtest is asked to do, and the codes in which it answers. Needs no Numba."""

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from xr_embed.kernels import Floats, Ints

MODELS = ("none", "simplex", "smap", "linear", "regressor")
NONE, SIMPLEX, SMAP, LINEAR, REGRESSOR = range(len(MODELS))

BASELINES = ("persistence", "mean", "ar")


@runtime_checkable
class Regressor(Protocol):
    """Anything that fits and predicts as a scikit-learn regressor does."""

    def fit(self, vectors: Floats, targets: Floats, /) -> object: ...

    def predict(self, vectors: Floats, /) -> ArrayLike: ...


@dataclass(frozen=True, eq=False)
class Plan:
    """Times are slots of the even grid, and None leaves a parameter open."""

    leads: Ints
    start: int  # choices use the samples up to here
    inits: Ints
    limit: int  # no library has a later target
    level: float
    model: int  # NONE leaves it open
    theta: float | None
    k: int | None
    regressor: Regressor | None
    refit: int | None


@dataclass
class Choice:
    """One model per series. A `tau` of 0 means that there is none."""

    model: Ints
    tau: Ints
    d: Ints
    theta: Floats

    @classmethod
    def of(cls, model: int, tau: Ints, d: Ints, theta: float | None = None) -> "Choice":
        rows = len(tau)
        return cls(np.full(rows, model), tau, d, np.full(rows, np.nan if theta is None else theta))
