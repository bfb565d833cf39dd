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
    "logistic maps, weakly coupled": Case(c.logistic_maps(0.02)),
    "logistic maps, both chaotic": Case(c.logistic_maps(0.1, (3.78, 3.77))),
    "logistic maps, strongly coupled": Case(c.logistic_maps(0.4, (3.8, 3.7))),
    "logistic maps, 5% noise": Case(c.measured(c.logistic_maps(), 0.05, 0.05)),
    "Hénon maps": Case(c.henon_maps()),
    "Rössler drives Lorenz": Case(c.rossler_drives_lorenz()),
    "Rössler drives Lorenz, finely sampled": Case(c.rossler_drives_lorenz(0.03)),
    "Rössler drives Lorenz, 5% noise": Case(c.measured(c.rossler_drives_lorenz(), 0.05, 0.05)),
    "Lorenz drives Lorenz": Case(c.lorenz_drives_lorenz()),
    "F RL .01": Case(c.rossler_drives_lorenz(0.01)),
    "F RL .05 x": Case(c.rossler_drives_lorenz(0.05, observed=(0, 3))),
    "F RL .2 x": Case(c.rossler_drives_lorenz(0.2, 1, observed=(0, 3))),
    "F RL .03": Case(c.rossler_drives_lorenz(0.03)),
    "F RL .05 x 1%": Case(c.measured(c.rossler_drives_lorenz(0.05, observed=(0, 3)), 0.01, 0.01)),
    "F RR .5": Case(c.rossler_drives_rossler()),
    "F RR 1": Case(c.rossler_drives_rossler(1)),
    "F LL .05": Case(c.lorenz_drives_lorenz(0.05, 5)),
    "F LL .2": Case(c.lorenz_drives_lorenz(0.2, 5)),
    "F store": Case(c.stored(c.lorenz_drives_lorenz())),
    "F MG": Case(c.stored(c.mackey_glass, 0.1)),
    "slow driver": Case(c.forced(driver=(0.95,))),
    "driver with 50% noise": Case(c.measured(c.forced(lambda x: x, driver=(0.8,)), 0.5, 0)),
    "slow driver with 50% noise": Case(c.measured(c.follower(0.9), 0.5, 0)),
    "slow driver with 100% noise": Case(c.measured(c.forced(lambda x: x, driver=(0.9,)), 1, 0)),
    "swinging driver with 30% noise": Case(
        c.measured(c.forced(lambda x: x, driver=(1.5, -0.7)), 0.3, 0)
    ),
    "slow driver, noisy follower": Case(c.forced(lambda x: 0.4 * x, driver=(0.9,), memory=0)),
    "feedback": Case(c.feedback(), None),
    "feedback, positive": Case(c.feedback(0.25, 0.25), None),
    "feedback, positive and lopsided": Case(c.feedback(0.6, 0.2, 0.5), None),
    "a late copy of Lorenz": Case(c.copied(c.lorenz_drives_lorenz())),
    "a late copy of Hénon": Case(c.copied(c.henon_maps())),
    "same-step correlation": unrelated(c.same_step),
    "same-step correlation, with memory": unrelated(c.same_step_with_memory),
    "one signal, measured twice": unrelated(c.measured(c.twice(0.8), 0.7, 0.7)),
    "correlated walks": unrelated(c.correlated_walks),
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
