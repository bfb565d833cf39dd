"""The search for a map's form: try each recipe of a table, and rank the maps by their forecasts."""

from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Floats
from xr_embed.kernels.learnt_map.formula import StepMap
from xr_embed.kernels.learnt_map.samples import Samples, Shape
from xr_embed.kernels.learnt_map.symmetry import mirror_level
from xr_embed.kernels.reconstruction.feedback import Selection

LEAST_RIDGE = 1e-9
_UNEVEN, _MARGINS = Shape(1, 0, 1.5, taper=0.0, whitening=0.15), (0, 1, 3)


class Recipe(NamedTuple):
    shape: Shape
    ridge: float
    jitter: float = 0.0  # on the states, in the samples' units

    def for_noise(self, variance: float) -> "Recipe":
        """A table gives its ridges as multiples of the variance of the noise and the jitter."""
        return self._replace(ridge=max(self.ridge * (variance + self.jitter**2), LEAST_RIDGE))

    def mirrored(self, level: float | None) -> "Recipe":
        return self._replace(shape=self.shape._replace(mirror=level))


class Tried(NamedTuple):
    recipe: Recipe
    errors: Floats  # by lead, as logarithms, or the last would drown the rest
    step: StepMap | None = None  # if one map made all the forecasts

    @property
    def error(self) -> float:
        return float(np.mean(self.errors))


def uneven_shapes(selected: Selection) -> list[Shape]:
    """On selected lags. Those beside them average noise away."""
    return [_UNEVEN.on_lags(selected.for_one_step(margin)) for margin in _MARGINS]


def ranked(tried: Sequence[Tried]) -> list[Tried]:
    """The best first; of equals, the earliest."""
    return sorted(tried, key=attrgetter("error"))


def search(
    samples: Samples,
    recipes: Sequence[Recipe],
    attempt: Callable[[Recipe], Tried],
    has_promise: Callable[[Tried], bool] = lambda _: True,
) -> list[Tried]:
    """Rank the `recipes` by an `attempt` at each.

    The first is a probe. The search ends unless that `has_promise`. A symmetry of the samples
    doubles the record, and all recipes use it if it helps the probe.
    """
    probe = attempt(recipes[0])
    if not has_promise(probe):
        return [probe]
    if (level := mirror_level(samples.values)) is not None:
        probe = ranked([probe, attempt(probe.recipe.mirrored(level))])[0]
    level = probe.recipe.shape.mirror
    return ranked([probe, *(attempt(each.mirrored(level)) for each in recipes[1:])])
