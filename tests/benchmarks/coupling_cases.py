"""The cases of the study of coupling. In each, the first array is the supposed driver."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tests import coupled as c


class Case(NamedTuple):
    make: Callable
    drives: bool | None = True  # the first array; None if each drives the other
    n: int = 480
    freq: str | None = "MS"


def unrelated(make, **settings):
    return Case(make, False, **settings)


TUNED = {
    **{f"linear, lag {lag}": Case(c.forced(lag=lag)) for lag in (1, 3, 6)},
    "through a square": Case(c.forced(lambda x: 0.3 * x**2, 2)),
    "wind and sea": Case(c.wind_and_sea),
    "a follower": Case(c.follower()),
    "a slow leader's follower": Case(c.follower(0.9)),
    "logistic maps": Case(c.logistic_maps()),
    "logistic maps, 5% noise": Case(c.measured(c.logistic_maps(), 0.05, 0.05)),
    "Hénon maps": Case(c.henon_maps()),
    "Rössler drives Lorenz": Case(c.rossler_drives_lorenz()),
    "Rössler drives Lorenz, finely sampled": Case(c.rossler_drives_lorenz(0.03)),
    "Rössler drives Lorenz, 5% noise": Case(c.measured(c.rossler_drives_lorenz(), 0.05, 0.05)),
    "Lorenz drives Lorenz": Case(c.lorenz_drives_lorenz()),
    "slow driver": Case(c.forced(driver=(0.95,))),
    "driver with 50% noise": Case(c.measured(c.forced(lambda x: x, driver=(0.8,)), 0.5, 0)),
    "feedback": Case(c.feedback, None),
    "same-step correlation": unrelated(c.same_step),
    "same-step correlation, with memory": unrelated(c.same_step_with_memory),
    "shared season": unrelated(c.seasonal()),
    "shared season, no dates": unrelated(c.seasonal(), freq=None),
    "shared weak season, no dates": unrelated(c.seasonal(0.6), freq=None),
    "shared season, 10 years": unrelated(c.seasonal(), n=120),
    "shared trend": unrelated(c.apart(c.trending)),
    "shared trend, no dates": unrelated(c.apart(c.trending), freq=None),
    "walks": unrelated(c.apart(c.walk)),
    "walks, no dates": unrelated(c.apart(c.walk), freq=None),
    "correlated GARCH": unrelated(c.correlated_garch),
    "rain": unrelated(c.apart(c.rain)),
    "rain, no dates": unrelated(c.apart(c.rain), freq=None),
    "daily showers, 4 years": unrelated(c.apart(c.showers), n=1461, freq="D"),
    "common driver, given": unrelated(c.common_driver()),
    "common driver through squares, given": unrelated(c.common_driver(np.square)),
}
