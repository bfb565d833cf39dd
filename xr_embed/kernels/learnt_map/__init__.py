"""A smooth map of one step, learnt from a record. The other kernels import it from here alone.

| To | Use |
|---|---|
| prepare a record | `to_learn_from` or `without_spikes`, then `Samples` |
| find a form | `best_form`, or `search` with `Recipe`s and a judge of your own |
| reach a long feedback | `uneven_shapes` |
| learn a `StepMap` | `fit` or `jittered_map` |
| fit its weights in your own way, with its slopes | `Expansion`, `Features` |
| forecast | `follow`, or `unseen_runs` for honest errors |
| carry perturbations, freely or along given samples | `Orbits` |
"""

from xr_embed.kernels.learnt_map.expansion import Expansion, Features
from xr_embed.kernels.learnt_map.fitting import MOST_EXACT, MOST_STATES, Fit, fit, jittered_map
from xr_embed.kernels.learnt_map.forms import KERNEL_DELAYS, Form, Outline, best_form
from xr_embed.kernels.learnt_map.formula import StepMap
from xr_embed.kernels.learnt_map.orbits import follow
from xr_embed.kernels.learnt_map.recipes import (
    LEAST_RIDGE,
    Recipe,
    Tried,
    ranked,
    search,
    uneven_shapes,
)
from xr_embed.kernels.learnt_map.samples import Samples, Shape
from xr_embed.kernels.learnt_map.spikes import is_smooth, to_learn_from, without_spikes
from xr_embed.kernels.learnt_map.tangents import Orbits
from xr_embed.kernels.learnt_map.trials import unseen_runs

__all__ = [
    "KERNEL_DELAYS",
    "LEAST_RIDGE",
    "MOST_EXACT",
    "MOST_STATES",
    "Expansion",
    "Features",
    "Fit",
    "Form",
    "Orbits",
    "Outline",
    "Recipe",
    "Samples",
    "Shape",
    "StepMap",
    "Tried",
    "best_form",
    "fit",
    "follow",
    "is_smooth",
    "jittered_map",
    "ranked",
    "search",
    "to_learn_from",
    "uneven_shapes",
    "unseen_runs",
    "without_spikes",
]
