"""Many variables as one state: weighed, and if need be reduced to their leading components."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial
from typing import Literal, TypeAlias

import numpy as np
import xarray as xr

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.extremes import without_extremes
from xr_embed.mapping import checks
from xr_embed.mapping.blocks import Array
from xr_embed.mapping.coordinates import unlabelled
from xr_embed.mapping.decoding import real_numbers
from xr_embed.mapping.weighing import StateDims, Weighing, Weights, weigh

Components: TypeAlias = int | Literal["all"] | None
Reduction: TypeAlias = tuple[Floats, int, float, Bools]  # values, rank, share and who is used

STATE = "__state__"
USUAL_COMPONENTS = 10
_ONE_TASK = 1 << 25  # values: 256 MiB as float64
_USUAL_TASK = 1 << 22
_MOST_PIECES = 50_000  # a task takes a piece from every chunk of its states


@dataclass(frozen=True, eq=False)
class JointState:
    data: xr.DataArray  # float64 over (others..., STATE, pool, time); a row left out is NaN
    weighing: Weighing
    components: int | None  # the rows of `data`, or None if they are the variables themselves
    rank: xr.DataArray  # per state, the rows that hold values
    share: xr.DataArray  # per state, the share of the weighted variance that they hold
    used: xr.DataArray  # per state and variable, whether it was not left out
    wild: xr.Variable  # per state, the wild values that became gaps

    @property
    def variables(self) -> xr.DataArray:
        return self.used.sum(self.weighing.dims)

    @property
    def left_out(self) -> xr.DataArray | None:
        """None for a field, whose map would only swell a result that has no use for it."""
        return None if self.weighing.word.startswith("area") else ~self.used


def component_count(components: Components, variables: int) -> int | None:
    """Check `components=`, and give their number, or None for no reduction."""
    if components is None:
        return USUAL_COMPONENTS if variables > USUAL_COMPONENTS else None
    if isinstance(components, str):
        if components != "all":
            raise ValueError(f"components={components!r} is unknown; give a number or 'all'")
        return None
    count = checks.whole("components", components, 1, checks.MAX_DIMENSION)
    return min(count, variables) if variables > 1 else None


def joint_state(
    da: xr.DataArray,
    time_dim: Hashable,
    state: StateDims,
    weights: Weights = None,
    components: Components = None,
    pool: Hashable | None = None,
    known: int | None = None,
    screens: bool = False,
) -> JointState:
    """Replace the state's dimensions by `STATE`. The runs along `pool` count as more samples.

    Means, scales and patterns come from the first `known` rows of time, or from all. If it
    `screens`, wild values become gaps first.
    """
    da = real_numbers(da)
    weighing = weigh(da, time_dim, state, weights)
    dims = weighing.dims
    if pool is not None:
        _check_pool(da, time_dim, weighing, pool)
        if known is not None:
            raise ValueError("pooled runs have no common past; give pool= or known=, not both")
    samples = [time_dim] if pool is None else [pool, time_dim]
    variables = math.prod(da.sizes[dim] for dim in dims)
    count = component_count(components, variables)

    core = [*dims, *samples]
    data = da.variable.to_base_variable().transpose(..., *core)
    given = [] if weighing.weights is None else [weighing.weights]
    is_large = math.prod(data.sizes[dim] for dim in core) > _ONE_TASK
    if count and is_large and data.size and data.chunks is not None:
        from xr_embed.mapping.large_states import reduce_lazily  # loads dask.array and SciPy

        values, rank, share, used, wild = reduce_lazily(
            data, weighing, [STATE, *samples], count, known, screens
        )
    else:
        axes = len(dims), len(samples)
        each_state = partial(
            _each_state,
            axes=axes,
            count=count,
            fields=weighing.fields,
            known=known,
            screens=screens,
        )
        values, rank, share, used, wild = xr.apply_ufunc(
            each_state,
            _whole_states(data, core),
            *(each if each.chunks is None else each.chunk(-1) for each in given),
            input_core_dims=[core, *(dims for _ in given)],
            output_core_dims=[[STATE, *samples], [], [], dims, []],
            dask="parallelized",
            output_dtypes=[float, np.int64, float, bool, np.int64],
            dask_gufunc_kwargs={"output_sizes": {STATE: count or variables}},
            keep_attrs=False,
        )

    if data.chunks is not None and values.chunks is None:  # an empty one
        values, rank, share, used = (each.chunk() for each in (values, rank, share, used))

    labels, per_state = unlabelled(da, *dims).coords, unlabelled(da, *core).coords
    return JointState(
        xr.DataArray(values, labels, name=da.name),
        weighing,
        count,
        xr.DataArray(rank, per_state),
        xr.DataArray(share, per_state),
        xr.DataArray(used, unlabelled(da, *samples).coords),
        wild,
    )


def _check_pool(da: xr.DataArray, time_dim: Hashable, weighing: Weighing, pool: Hashable) -> None:
    if pool not in da.dims or pool == time_dim or pool in weighing.dims:
        raise ValueError(f"pool={pool!r} must name a dimension other than time and the state's")
    if weighing.weights is not None and pool in weighing.weights.dims:
        raise ValueError(f"weights varies along {pool!r}; give pooled runs the same weights")


def _whole_states(data: xr.Variable, core: list[Hashable]) -> xr.Variable:
    if data.chunks is None:
        return data
    if data.size == 0:  # Dask cannot map over it, and there is nothing to compute
        return xr.Variable(data.dims, np.empty(data.shape))
    pieces = math.prod(len(data.chunksizes[dim]) for dim in core)
    if pieces == 1:
        return data
    target = min(max(data.size * pieces // _MOST_PIECES, _USUAL_TASK), _ONE_TASK)
    chunks = tuple(-1 if dim in core else "auto" for dim in data.dims)
    return data.copy(data=data.data.rechunk(chunks, block_size_limit=target * data.dtype.itemsize))


def _each_state(
    block: Array,
    weights: Floats | None = None,
    *,
    axes: tuple[int, int],
    count: int | None,
    fields: Ints | None,
    known: int | None,
    screens: bool,
) -> tuple[Floats, Ints, Floats, Bools, Ints]:
    """`axes` counts the block's last axes: those of the state, then those of the samples."""
    from xr_embed.kernels.base.wild_values import without_wild_values

    first_sample = block.ndim - axes[1]
    first_variable = first_sample - axes[0]
    cells, samples = block.shape[:first_variable], block.shape[first_sample:]
    variables = math.prod(block.shape[first_variable:first_sample])
    if weights is not None:
        weights = np.broadcast_to(weights, block.shape[:first_sample])
    values = np.empty((*cells, count or variables, *samples))
    rank, share = np.empty(cells, np.int64), np.empty(cells)
    used = np.empty((*cells, variables), bool)
    wild = np.zeros(cells, np.int64)
    for cell in np.ndindex(cells):
        x = without_extremes(block[cell].reshape(variables * math.prod(samples[:-1]), samples[-1]))
        if screens:
            x, counts = without_wild_values(x)
            wild[cell] = counts.sum()
        x = x.reshape(variables, math.prod(samples))
        own = None if weights is None else weights[cell].ravel()
        rows, rank[cell], share[cell], used[cell] = _one_state(x, own, fields, count, known)
        values[cell] = rows.reshape(len(rows), *samples)
    return values, rank, share, used.reshape(block.shape[:first_sample]), wild


def _one_state(
    x: Array, weights: Floats | None, fields: Ints | None, count: int | None, known: int | None
) -> Reduction:
    from xr_embed.kernels.base.census import factors, take_census
    from xr_embed.kernels.base.components import fit
    from xr_embed.kernels.base.whole_state import in_own_steps

    if len(x) == 1:
        return x.astype(float), 1, 1.0, np.ones(1, bool)
    if weights is None:
        x = in_own_steps(x, slice(known), np.empty(x.shape))
    if count:
        basis = fit(x, count, weights, known, fields)
        if basis.variables:
            return basis.scores(x), basis.rank, basis.share, basis.factor > 0
    census = take_census(x[:, :known])
    factor = factors(census.variance, weights, fields)
    if count or not factor.any():
        # Nothing varies. Constants stay, as zeros, so that they are not reported as missing.
        best_covered = np.argsort(-census.valid, kind="stable")[:count]
        return 0.0 * (x[best_covered] if count else x), 0, np.nan, np.zeros(len(x), bool)
    if weights is None:
        x = x - census.mean[:, None]
    used = factor > 0
    return x * np.where(used, factor, np.nan)[:, None], int(used.sum()), 1.0, used
