"""A smooth map of one step, learnt from a record. The other kernels import it from here alone.

Samples                 a record, with its gaps bridged
search                  ranks a table of `Recipe`s; `choose` does so for a forecast
fit                     learns a `StepMap` of one `Shape`
follow, unseen_runs     its forecasts, and those of stretches that it has not seen
Orbits                  its bare orbits and their perturbations, free or along given samples
"""

from xr_embed.kernels.learnt_map.fitting import MOST_EXACT, MOST_STATES, Fit, fit, jittered_map
from xr_embed.kernels.learnt_map.forms import (
    KERNEL_DELAYS,
    Form,
    Trial,
    choose,
    is_smooth,
    to_learn_from,
    unseen_runs,
)
from xr_embed.kernels.learnt_map.formula import StepMap
from xr_embed.kernels.learnt_map.orbits import follow
from xr_embed.kernels.learnt_map.recipes import Recipe, Tried, ranked, search
from xr_embed.kernels.learnt_map.samples import Samples, Shape, without_spikes
from xr_embed.kernels.learnt_map.tangents import Orbits

__all__ = [
    "KERNEL_DELAYS",
    "MOST_EXACT",
    "MOST_STATES",
    "Fit",
    "Form",
    "Orbits",
    "Recipe",
    "Samples",
    "Shape",
    "StepMap",
    "Trial",
    "Tried",
    "choose",
    "fit",
    "follow",
    "is_smooth",
    "jittered_map",
    "ranked",
    "search",
    "to_learn_from",
    "unseen_runs",
    "without_spikes",
]
