"""The variables of a joint state, and what each counts for."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import xarray as xr

from xr_embed.kernels import Ints
from xr_embed.mapping import checks
from xr_embed.mapping.areas import cell_areas
from xr_embed.mapping.decoding import real_numbers
from xr_embed.mapping.pairing import reordered
from xr_embed.wording import advice, listed

_ROUNDING = 1e-6  # of the greatest weight: in float32, the cosine of a pole is just below 0

StateDims: TypeAlias = Hashable | Sequence[Hashable]
Weights: TypeAlias = float | xr.DataArray | None


@dataclass(frozen=True, eq=False)
class Weighing:
    """The variables are numbered in C order over `dims`."""

    dims: tuple[Hashable, ...]
    word: str  # "none", "standardised", "area", "area_by_field" or "given"
    weights: xr.Variable | None  # over any other dimensions, then `dims`; None standardises
    fields: Ints | None = None  # each variable's field, where each field gets one scale

    def parameters(self, da: xr.DataArray) -> dict[str, object]:
        """What a result says of its state."""
        size = math.prod(da.sizes[dim] for dim in self.dims)
        return {"state": " ".join(map(str, self.dims)), "state_size": size, "weights": self.word}


def state_dims(da: xr.DataArray, time_dim: Hashable, state: StateDims) -> tuple[Hashable, ...]:
    """Check `state=`. The dimensions come in the order given."""
    dims = tuple(state) if isinstance(state, Sequence) and not isinstance(state, str) else (state,)
    others = [dim for dim in da.dims if dim != time_dim]
    mend = f"name one or more of: {listed(others)}" if others else "the data has only time"
    if not dims:
        raise ValueError(f"state={state!r} names no dimension; {mend}")
    for dim in dims:
        if not isinstance(dim, Hashable):
            raise TypeError(f"state= takes names of dimensions, not {type(dim).__name__}; {mend}")
        if dim == time_dim:
            raise ValueError(f"state= names the time dimension {dim!r}; {mend}")
        if dim not in others:
            raise ValueError(f"state= names {dim!r}, which is not a dimension; {mend}")
        if dims.count(dim) > 1:
            raise ValueError(f"state= names {dim!r} twice; name each dimension once")
        if not da.sizes[dim]:
            raise ValueError(f"state= names {dim!r}, which is empty; select at least one variable")
    return dims


def weigh(
    da: xr.DataArray, time_dim: Hashable, state: StateDims, weights: Weights = None
) -> Weighing:
    """Check `state=` and `weights=`. Nothing is computed, so lazy weights stay lazy."""
    dims = state_dims(da, time_dim, state)
    sizes = {dim: da.sizes[dim] for dim in dims}
    given = None if weights is None else _given(da, time_dim, weights)
    if math.prod(sizes.values()) == 1:
        return Weighing(dims, "none", _spread(xr.Variable((), 1.0), sizes))
    if given is not None:
        return Weighing(dims, "given", _spread(given, sizes))

    if (areas := cell_areas(da, dims)) is None:
        return Weighing(dims, "standardised", None)
    area = _spread(areas**0.5, sizes)
    layers = {dim: size for dim, size in sizes.items() if dim not in areas.dims}
    if (count := math.prod(layers.values())) == 1:
        return Weighing(dims, "area", area)
    fields = xr.Variable(tuple(layers), np.arange(count).reshape(tuple(layers.values())))
    return Weighing(dims, "area_by_field", area, _spread(fields, sizes).values.ravel())


def _spread(values: xr.Variable, sizes: dict[Hashable, int]) -> xr.Variable:
    others = {dim: size for dim, size in values.sizes.items() if dim not in sizes}
    spread: xr.Variable = values.set_dims(others | sizes)
    return spread


def _given(da: xr.DataArray, time_dim: Hashable, weights: float | xr.DataArray) -> xr.Variable:
    if not isinstance(weights, xr.DataArray):
        if np.ndim(weights):
            labelled = advice(python="a DataArray along the state", shell="a file of weights")
            raise TypeError(f"weights= has no labels; give {labelled}, or a number")
        return xr.Variable((), checks.number("weights", weights, above=0, below=math.inf))
    if weights.dtype.kind not in "biuf":
        raise TypeError(f"weights has dtype {weights.dtype}; give real numbers")
    for dim in weights.dims:
        if dim == time_dim:
            raise ValueError(f"weights varies along {dim!r}; give one weight per variable")
        if dim not in da.dims:
            raise ValueError(f"weights has the dimension {dim!r}, which the data lacks; rename it")
    weights = reordered(da, real_numbers(weights), "weights", skip=[time_dim])
    try:
        xr.align(da, weights, join="exact", copy=False)
    except ValueError as error:
        raise ValueError(
            "weights has other labels or sizes than the data; select the same variables in both"
        ) from error
    values = weights.variable.to_base_variable().astype(float)
    odd = (values < -_ROUNDING * values.where(values < math.inf).max()) | (values == math.inf)
    if values.chunks is None and odd.any():
        raise ValueError(
            f"weights holds {values.values[odd.values][0]:g}; give finite numbers from 0 up, "
            "or NaN to leave a variable out"
        )
    if values.chunks is None and not (values > 0).any():
        raise ValueError("weights leaves every variable out; give some a weight above 0")
    checked: xr.Variable = values.where(~odd)  # an odd lazy value leaves its variable out
    return checked
