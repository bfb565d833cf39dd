"""The vectors that `plot.attractor` draws, of single series or of a joint state."""

import math
from collections.abc import Hashable

import numpy as np
import xarray as xr

from xr_embed.analyses.delay import delay
from xr_embed.analyses.vectors import delay_vectors
from xr_embed.fronts.plots import labels, times
from xr_embed.fronts.plots.attractor import delayed
from xr_embed.mapping import checks
from xr_embed.mapping.coordinates import unlabelled
from xr_embed.mapping.joint import STATE, joint_state
from xr_embed.mapping.time.axis import Span, Step
from xr_embed.mapping.weighing import StateDims, Weights, state_dims

_DRAWN = 3  # coordinates


def orbits(
    da: xr.DataArray,
    tau: Span | xr.DataArray | None = None,
    d: int | xr.DataArray | None = None,
    state: StateDims | None = None,
    weights: Weights = None,
    dim: Hashable | None = None,
    step: Step = None,
) -> xr.DataArray:
    if state is not None:
        return _joint(times.on_even_steps(da, dim, step), tau, d, state, weights, step)
    checks.unused("weights", weights, None, "state=")
    tau = delay(da, dim=dim, step=step).compute() if tau is None else tau
    for name, value in (("tau", tau), ("d", d)):
        if isinstance(value, xr.DataArray) and value.isnull().all():
            raise ValueError(f"no series has a {name}; give one, as in tau=1, d=3")
    return delay_vectors(da, tau, _DRAWN if d is None else d, dim=dim, step=step)


def _joint(
    da: xr.DataArray,
    tau: Span | xr.DataArray | None,
    d: int | xr.DataArray | None,
    state: StateDims,
    weights: Weights,
    step: Step,
) -> xr.DataArray:
    """`da` has time last. The result names its coordinates in one called "coordinate"."""
    time = da.dims[-1]
    dims = state_dims(da, time, state)
    if math.prod(da.sizes[name] for name in dims) > _DRAWN:
        variables = joint_state(da, time, dims, weights, _DRAWN).data.compute()
        names = [f"component {number + 1}" for number in range(_DRAWN)]
    else:
        names = labels.series_names(da, dims)
        variables = unlabelled(da, *dims).stack({STATE: dims}, create_index=False).compute()
    # One variable alone needs its delays.
    delays = checks.whole("d", (1 if len(names) > 1 else _DRAWN) if d is None else d, 1)
    if tau is None:
        found = delay(variables, dim=time, step=step) if delays > 1 else xr.DataArray(1)
        tau = int(found.fillna(1).median())
    vectors = delay_vectors(variables, checks.plain(tau), delays, dim=time, step=step)
    if delays > 1:
        names = [delayed(name, lag) for lag in vectors["lag"].values for name in names]
    by_delay = unlabelled(vectors, "dim").rename(dim="delay")
    # xarray 2025 cannot stack into a dimension named "dim".
    joined = by_delay.stack(both=("delay", STATE), create_index=False).rename(both="dim")
    return joined.assign_coords(coordinate=("dim", np.array(names)))
