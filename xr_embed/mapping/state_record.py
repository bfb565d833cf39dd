"""A record whose series may be joint states of several variables, or pools of several runs."""

from collections.abc import Callable, Hashable, Mapping
from functools import partial
from typing import Any, TypeAlias

import xarray as xr

from xr_embed.kernels import Floats
from xr_embed.mapping import checks
from xr_embed.mapping.blocks import Array
from xr_embed.mapping.joint import STATE, Components, JointState, joint_state
from xr_embed.mapping.left_out import with_left_out
from xr_embed.mapping.metadata import Output
from xr_embed.mapping.record import PerSeries, Record
from xr_embed.mapping.time.axis import Span, Step
from xr_embed.mapping.time.window_axis import WINDOW
from xr_embed.mapping.weighing import StateDims, Weights
from xr_embed.mapping.wild import with_more_wild_values
from xr_embed.wording import listed

StateFunction: TypeAlias = Callable[..., Mapping[str, Array]]

REDUCTION = {
    "components": Output("number of leading components that stand for the state"),
    "variance_kept": Output("share of the state's weighted variance that the components hold"),
    "variables_used": Output("number of variables with enough values to take part"),
}


class StateRecord(Record):
    """With a `state`, `data` holds its weighed variables or its components, along `STATE`."""

    def __init__(
        self,
        da: xr.DataArray,
        dim: Hashable | None,
        step: Step,
        *,
        state: StateDims | None = None,
        weights: Weights = None,
        components: Components = None,
        pool: Hashable | None = None,
    ) -> None:
        super().__init__(da, dim, step)
        self.joint: JointState | None = None
        self.variables, self.runs = 1, 1
        self._parameters: dict[str, object] = {}
        if pool is not None:
            self.runs = self._count_runs(pool)
            self.inner = self.together = (pool,)
            self._parameters["pool"] = pool
        if state is None:
            checks.unused("weights", weights, None, "state=")
            checks.unused("components", components, None, "state=")
        else:
            self._join(state, weights, components, pool)

    def _join(
        self, state: StateDims, weights: Weights, components: Components, pool: Hashable | None
    ) -> None:
        self.joint = joint_state(
            self.data, self.dim, state, weights, components, pool, screens=self.screens
        )
        self.is_screened = True
        described, self.data = self.data, self.joint.data
        self.data.attrs, self.data.encoding = described.attrs, described.encoding
        self.variables, self.inner = self.data.sizes[STATE], (STATE, *self.inner)
        self.together = (*self.joint.weighing.dims, *self.together)
        self._parameters |= self.joint.weighing.parameters(described)
        self.most_delays = min(checks.MAX_COORDINATES // self.variables, checks.MAX_DIMENSION)
        self.delays("d", 1)

    @property
    def length(self) -> int:
        """What default lags are a share of. Pooled runs have pairs enough for twice the lag."""
        return self.axis.size * min(self.runs, 2)

    def delays(self, name: str, value: int) -> int:
        """Check a number of delays, each of which has a coordinate for every variable."""
        count = checks.whole(name, value, 1, checks.MAX_DIMENSION)
        if count > self.most_delays:
            raise ValueError(
                f"{name}={count} gives {count * self.variables:,} coordinates for a state of "
                f"{self.variables:,} variables, and the limit is {checks.MAX_COORDINATES}; give "
                f"fewer delays, or fewer components="
            )
        return count

    def dimension(self, name: str, value: int | xr.DataArray | None) -> PerSeries:
        if value is None or isinstance(value, xr.DataArray):
            return super().dimension(name, value)
        return self.delays(name, value)

    def delay_and_window(
        self, tau: Span | xr.DataArray | None, theiler: Span | xr.DataArray | None
    ) -> dict[str, PerSeries]:
        return {"tau": self.lag("tau", tau, 1), "theiler": self.lag("theiler", theiler, 0)}

    def embedding(
        self,
        tau: Span | xr.DataArray | None,
        d: int | xr.DataArray | None,
        theiler: Span | xr.DataArray | None,
    ) -> dict[str, PerSeries]:
        """Check the three settings of a search among delay vectors."""
        return {**self.delay_and_window(tau, theiler), "d": self.dimension("d", d)}

    def map_states(
        self,
        function: StateFunction,
        outputs: Mapping[str, Output],
        *,
        parameters: Mapping[str, object],
        in_levels: bool = True,
        **settings: Any,
    ) -> xr.Dataset:
        """As `map`, for a `function(signals, given)` that returns its outputs by name.

        With `in_levels`, rounded values arrive as whole numbers of their step, so that no change
        of units can break a tie. The outputs must then have no units.
        """
        if self.joint is not None and self.joint.weighing.word == "standardised":
            in_levels = False  # each variable was counted in its own step before it was scaled
        batch_function = partial(_on_signals, function, (self.variables, self.runs), in_levels)
        parameters = {**parameters, **self._parameters}
        result = self.map(batch_function, outputs, parameters=parameters, **settings)
        if self.joint is None:
            return result
        result = with_more_wild_values(result, self.joint.wild)
        if self.joint.components is None:
            return result
        self.check_names(REDUCTION, keep_time=False)
        reduction = self.joint.rank, self.joint.share, self.joint.variables
        measured = zip(REDUCTION.items(), reduction, strict=True)
        result = result.assign(
            {
                name: (values.dims, values.data, result.attrs | output.all_attrs())
                for (name, output), values in measured
            }
        )
        return with_left_out(result, self.joint.left_out)

    def _count_runs(self, pool: Hashable) -> int:
        others = [name for name in self.data.dims if name not in (self.dim, WINDOW)]
        if pool not in others:
            mend = f"name one of: {listed(others)}" if others else "the data has only time"
            raise ValueError(f"pool={pool!r} is not a dimension of runs; {mend}")
        if not self.data.sizes[pool]:
            raise ValueError(f"pool={pool!r} is empty; select at least one run")
        return self.data.sizes[pool]


def _on_signals(
    function: StateFunction, layout: tuple[int, int], in_levels: bool, x: Floats, **per_series: Any
) -> Mapping[str, Array]:
    from xr_embed.kernels.base.batches import on_signals

    return on_signals(function, x.reshape(len(x), *layout, x.shape[-1]), in_levels, **per_series)
