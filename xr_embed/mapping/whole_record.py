"""A record whose states keep all their variables, even the thousands of a field."""

import math
from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from xr_embed.kernels import Floats, Ints
from xr_embed.mapping import checks
from xr_embed.mapping.blocks import Array
from xr_embed.mapping.joint import USUAL_COMPONENTS, Components, component_count
from xr_embed.mapping.left_out import LEFT_OUT, MARK
from xr_embed.mapping.metadata import Output
from xr_embed.mapping.record import PerSeries
from xr_embed.mapping.state_record import REDUCTION, StateFunction, StateRecord
from xr_embed.mapping.time.axis import Span, Step
from xr_embed.mapping.weighing import StateDims, Weights, weigh

MOST_VALUES = 1 << 28  # of one state, its vectors or its result: 2 GiB as float64
_MOST_IN_MEMORY = 1 << 31  # values of a result that is not lazy: 16 GiB


class WholeRecord(StateRecord):
    """`data` keeps the state's dimensions, and each batch is weighed where it lies.

    Only a state that is reduced, on request or for its size, takes the way of a `StateRecord`.
    """

    most_unreduced = 1 << 27  # values; a search holds a state between two and three times
    components_if_larger: Components = checks.MAX_DIMENSION

    def __init__(
        self,
        da: xr.DataArray,
        dim: Hashable | None,
        step: Step,
        *,
        state: StateDims | None,
        weights: Weights,
        components: Components,
    ) -> None:
        if state is None:
            super().__init__(da, dim, step, weights=weights, components=components)
        else:
            super().__init__(da, dim, step)
        self.applied_weights: xr.Variable | None = None  # those that are in `data` already
        self._weights: Floats | None = None
        self._fields: Ints | None = None
        self.weighed_units = self.units
        if state is None:
            return
        weighing = weigh(self.data, self.dim, state, weights)
        variables = math.prod(self.data.sizes[name] for name in weighing.dims)
        if components is None:
            is_large = variables * self.axis.size > self.most_unreduced
            components = self.components_if_larger if is_large else "all"
        if weighing.word in ("standardised", "area_by_field"):
            self.weighed_units = "1"
        elif weighing.word == "given" and np.ndim(weights):  # type: ignore[arg-type]
            self.weighed_units = None
        if component_count(components, variables):
            self._join(state, weights, components, pool=None)
        else:
            self.variables, self.inner, self.together = variables, weighing.dims, weighing.dims
            self._parameters = weighing.parameters(self.data)
            self._fields = weighing.fields
            self._take_weights(weighing.weights)

    def embedding(
        self,
        tau: Span | xr.DataArray | None,
        d: int | xr.DataArray | None,
        theiler: Span | xr.DataArray | None,
    ) -> dict[str, PerSeries]:
        """Several variables need no delays, so for them an open `d` is 1."""
        settings = super().embedding(tau, 1 if d is None and self.variables > 1 else d, theiler)
        delays = largest(settings["d"], 1)
        if (values := delays * self.variables * self.axis.size) > MOST_VALUES:
            raise ValueError(
                f"{self.axis.size:,} states of {delays * self.variables:,} coordinates are "
                f"{values:,} values, and the limit is {MOST_VALUES:,}; give a smaller d, or a "
                "number as components="
            )
        return settings

    def check_result(self, values: int, mend: str) -> None:
        """Refuse a result with too many `values` for each series, or for all if it is not lazy."""
        whole = (self.dim, *self.inner)
        series = math.prod(size for name, size in self.data.sizes.items() if name not in whole)
        if values > MOST_VALUES:
            raise ValueError(
                f"the result would hold {values:,} values for each series or state, and the "
                f"limit is {MOST_VALUES:,}; {mend}"
            )
        if self.data.chunks is None and series * values > _MOST_IN_MEMORY:
            raise ValueError(
                f"the result would hold {series * values:,} values, and the limit in memory is "
                f"{_MOST_IN_MEMORY:,}; {mend}, or chunk the data"
            )

    def map_whole(
        self,
        function: Callable[..., Mapping[str, Array]],
        outputs: Mapping[str, Output],
        *,
        parameters: Mapping[str, object],
        **settings: Any,
    ) -> xr.Dataset:
        """As `map`, for a `function(x, scales, given)` with `x` over (row, variable, time)."""
        has_many = self.variables > USUAL_COMPONENTS  # their gaps are filled, or they are left out
        used = {
            "variables_used": REDUCTION["variables_used"],
            LEFT_OUT: replace(MARK, dims=self.inner),
        }
        return self.map(
            partial(_on_variables, function, (self._weights, self._fields, has_many)),
            {**outputs, **(used if has_many else {})},
            parameters={**parameters, **self._parameters},
            **settings,
        )

    def map_signals(
        self, function: StateFunction, outputs: Mapping[str, Output], **settings: Any
    ) -> xr.Dataset:
        """As `map_states`, but rounded values arrive as they are."""
        if self.joint is not None:
            return self.map_states(function, outputs, in_levels=False, **settings)
        return self.map_whole(partial(_on_signals, function), outputs, **settings)

    def _take_weights(self, weights: xr.Variable | None) -> None:
        if weights is None:
            return
        if weights.chunks is None and weights.dims == self.inner:
            self._weights = weights.values.astype(float).ravel()
            return
        # Weights that are lazy, or differ from state to state, cannot be bound to a function.
        self.applied_weights = weights.where(weights > 0)
        weighed = (self.data.variable * self.applied_weights).transpose(*self.data.dims)
        self.data, self._weights = self.data.copy(data=weighed.data), np.ones(self.variables)


def largest(count: PerSeries, if_unknown: int) -> int:
    """The greatest of some counts, unless they are lazy or left open."""
    if isinstance(count, int):
        return count
    if count is None or count.chunks is not None:
        return if_unknown
    return int(np.nanmax(count.values, initial=1))


def _on_variables(
    function: Callable[..., Mapping[str, Array]],
    scales: tuple[Floats | None, Ints | None, bool],
    x: Floats,
    **per_series: Floats,
) -> Mapping[str, Array]:
    from xr_embed.kernels.base.counts import Given
    from xr_embed.kernels.base.whole_state import Scales

    given = Given(**{name: per_series.pop(name) for name in Given._fields if name in per_series})
    found = function(x.reshape(len(x), -1, x.shape[-1]), Scales(*scales), given, **per_series)
    if (used := found.get("used")) is None:  # a single series
        return found
    return {**found, "variables_used": used.sum(axis=1), LEFT_OUT: ~used.reshape(x.shape[:-1])}


def _on_signals(function: StateFunction, *batch: Any, **per_row: Any) -> Mapping[str, Array]:
    from xr_embed.kernels.base.whole_state import on_whole_states

    return on_whole_states(function, *batch, **per_row)
