"""The further variables of a forecast's state, from `state=` and `predictors=`."""

import math
from collections.abc import Hashable
from functools import partial
from typing import NamedTuple

import numpy as np
import xarray as xr

from xr_embed.kernels import Floats
from xr_embed.kernels.prediction.settings import Joint
from xr_embed.kernels.seasons.cycles import Cycle
from xr_embed.mapping.blocks import Array, BatchFunction
from xr_embed.mapping.companions import VARIABLE, flattened, side_by_side, with_data
from xr_embed.mapping.joint import STATE, USUAL_COMPONENTS, joint_state
from xr_embed.mapping.metadata import Output
from xr_embed.mapping.record import Record
from xr_embed.mapping.weighing import StateDims, Weighing, Weights, weigh
from xr_embed.mapping.wild import WILD

_MOST_PLAIN = 24  # variables of one array; more are reduced to their leading components
_MOST_IN_ALL = 48
_ALONE = "__alone__"  # a dimension that no user's array has


class _Source(NamedTuple):
    array: xr.DataArray  # on the record's rows
    weighing: Weighing
    weights: Weights

    @property
    def size(self) -> int:
        return math.prod(self.array.sizes[dim] for dim in self.weighing.dims)

    @property
    def names(self) -> list[str]:
        name = "" if self.array.name is None else f"{self.array.name} "
        if self.size > _MOST_PLAIN:
            return _component_names(name)
        if self.weighing.dims == (_ALONE,):
            return [name.strip() or "predictor"]
        labels = [self.array[dim].values for dim in self.weighing.dims]
        return [
            name + " ".join(str(each[at]) for each, at in zip(labels, place, strict=True))
            for place in np.ndindex(*map(len, labels))
        ]


class Variables:
    """Weights go to the state if there is one, and else to the predictors."""

    def __init__(
        self,
        record: Record,
        state: StateDims | None,
        predictors: list[xr.DataArray],
        weights: Weights,
    ) -> None:
        if weights is not None and state is None and not predictors:
            raise ValueError(
                "weights= has no effect here; leave it out, or give state= or predictors="
            )
        self.record, self.sources = record, []
        self.wild: list[xr.Variable] = []  # the counts of each predictor, once `values` has run
        self.left_out: xr.DataArray | None = None  # of the state's components, likewise
        if state is not None:
            source = _Source(
                record.data.rename(None), weigh(record.data, record.dim, state, weights), weights
            )
            if source.size > 1:
                self.sources.append(source)
        has_target = bool(self.sources)
        for array in predictors:
            dims = [dim for dim in array.dims if dim not in record.data.dims]
            array = array if dims else array.expand_dims(_ALONE)
            own = weights if state is None else None
            self.sources.append(_Source(array, weigh(array, record.dim, dims or _ALONE, own), own))

        self.names = [name for source in self.sources for name in source.names]
        self.components = USUAL_COMPONENTS * sum(each.size > _MOST_PLAIN for each in self.sources)
        self._is_crowded = len(self.names) > _MOST_IN_ALL
        if self._is_crowded:
            self.names, self.components = _component_names(""), USUAL_COMPONENTS
        self.joint = None
        if self.sources:
            first = self.sources[0]
            in_own_units = first.size <= _MOST_PLAIN and first.weighing.weights is None
            self.joint = Joint(has_target, weights is None and (bool(predictors) or in_own_units))
        if not has_target:
            self.names.insert(0, "target" if record.data.name is None else str(record.data.name))

    def values(self, start: int, cycles: tuple[Cycle, ...]) -> xr.DataArray:
        """Over (..., variable, time). Cycles and components are fitted up to `start`."""
        known = int(np.searchsorted(self.record.axis.slots, start, "right"))
        clean = partial(_cleaned, start=start, cycles=cycles, screens=self.record.screens)
        cleaned = [self._cleaned(source, clean) for source in self.sources]
        pairs = zip(self.sources, cleaned, strict=True)
        parts = [self._stacked(source, each[STATE].rename(None), known) for source, each in pairs]
        # The variables of a state are the data's own series, which count their own.
        self.wild = [
            each.variables[WILD] for each in cleaned[bool(self.joint and self.joint.has_target) :]
        ]
        time = self.record.dim
        values = side_by_side(parts, time)
        return joint_state(values, time, VARIABLE, known=known).data if self._is_crowded else values

    def _cleaned(self, source: _Source, clean: BatchFunction) -> xr.Dataset:
        outputs = {STATE: Output("", (self.record.dim,))}
        return with_data(self.record, source.array).map(clean, outputs, screens_itself=True)

    def _stacked(self, source: _Source, array: xr.DataArray, known: int) -> xr.Variable:
        time, dims = self.record.dim, source.weighing.dims
        if source.size > _MOST_PLAIN:
            reduced = joint_state(array, time, dims, source.weights, known=known)
            if source is self.sources[0] and self.joint and self.joint.has_target:
                self.left_out = reduced.left_out
            return flattened(reduced.data.variable, [STATE], time)
        values, weights = array.variable.to_base_variable(), source.weighing.weights
        if weights is not None and self.joint and not self.joint.standardise:
            values = values * weights
        return flattened(values, dims, time)


def _component_names(prefix: Hashable) -> list[str]:
    return [f"{prefix}component {number}" for number in range(1, USUAL_COMPONENTS + 1)]


def _cleaned(x: Floats, start: int, cycles: tuple[Cycle, ...], screens: bool) -> dict[str, Array]:
    from xr_embed.kernels.base.wild_values import screen
    from xr_embed.kernels.prediction.fitting.harmonics import Waves, mean_cycle

    counts, size = {WILD: screen(x, start + 1)} if screens else {}, x.shape[1]
    return {STATE: x - mean_cycle(x, Waves.of(cycles), 0, start, size), **counts}
