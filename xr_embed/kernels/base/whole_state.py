"""A state with all its variables: weighed, without land, and with its scattered gaps filled.

A field may be a good part of the memory, so all of this is done in place.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.batches import Results
from xr_embed.kernels.base.census import Values, factors, slabs, take_census
from xr_embed.kernels.base.components import fit
from xr_embed.kernels.base.counts import Given
from xr_embed.kernels.base.coverage import cover
from xr_embed.kernels.base.lattice import find_lattice
from xr_embed.kernels.base.signals import Signals

_FILLING_COMPONENTS = 20  # more take longer, and add little to a distance
_MOST_WITH_TIES = 32  # variables


class Scales(NamedTuple):
    """How the variables of every state count; `weights` and `fields` are those of `factors`."""

    weights: Floats | None
    fields: Ints | None
    fills_gaps: bool  # otherwise a gap in any variable is a gap in the state


class WholeState(NamedTuple):
    values: Floats  # by variable that is kept, and time; all have the same gaps
    kept: Ints
    factor: Floats  # by which each was multiplied


def whole_state(
    x: Floats, scales: Scales, known: slice = slice(None), *, in_levels: bool = False
) -> WholeState:
    """Overwrite `x`, which is over (variable, time). All is learnt from the `known` samples.

    If no variable varies, the best-covered one stands for the state, as zeros.
    """
    if len(x) == 1:
        return WholeState(x, np.zeros(1, np.int64), np.ones(1))
    weights, fields, fills_gaps = scales
    if in_levels and weights is None:
        in_own_steps(x, known, x)
    census = take_census(x[:, known])
    factor = factors(census.variance, weights, fields)
    per_time = int(census.valid[factor > 0].sum() // max(census.length, 1))
    count = min(_FILLING_COMPONENTS, max(per_time // 2, 1))  # or most times would have too few
    if fills_gaps:
        factor = cover(census, count, weights, fields).factor
    kept = np.flatnonzero(factor)
    if not len(kept):
        return WholeState(0.0 * x[[census.valid.argmax()]], kept, factor[kept])

    missing = np.zeros(x.shape[1], np.int64)
    for place, variable in enumerate(kept):
        missing += np.isnan(np.multiply(x[variable], factor[variable], out=x[place]))
    values = x[: len(kept)]
    partly_missing = np.flatnonzero((missing > 0) & (missing < len(kept)))
    if fills_gaps and len(partly_missing):
        _fill(values, partly_missing, count, known)
    else:
        values[:, partly_missing] = np.nan
    return WholeState(values, kept, factor[kept])


def in_own_steps(x: Values, known: slice, out: Floats) -> Floats:
    """Count each rounded variable in the step that its `known` samples show."""
    if not x[:, known].size:
        out[:] = x
        return out
    for rows in slabs(*x.shape):
        values = np.array(x[rows], float, order="C")
        out[rows] = find_lattice(np.sort(values[:, known], axis=1)).levels(values)
    return out


def with_exact_ties(signals: Signals) -> Signals:
    """Count rounded values in their step, unless so many variables make ties rare."""
    return signals.in_levels() if signals.variables <= _MOST_WITH_TIES else signals


def _fill(values: Floats, times: Ints, count: int, known: slice) -> None:
    """Fill the gaps at some times from the leading components, or give up times with too many."""
    basis = fit(values[:, known], count, np.ones(len(values)))
    for some in slabs(len(times), len(values)):
        maps = values[:, times[some]]
        scores = basis.scores(maps)
        fitted = np.where(basis.factor[:, None] > 0, basis.values(scores), basis.mean[:, None])
        maps = np.where(np.isnan(maps), fitted, maps)
        values[:, times[some]] = np.where(np.isnan(scores[0]), np.nan, maps)


def on_whole_states(
    function: Callable[..., Results], x: Floats, scales: Scales, given: Given, **per_row: Floats
) -> Results:
    """Call `function(signals, given, **per_row)` on `x`, which is over (row, variable, time)."""
    if x.shape[1] == 1:
        return function(Signals(x), given, **per_row)
    results = []
    for row in range(len(x)):
        state = whole_state(x[row], scales, in_levels=x.shape[1] <= _MOST_WITH_TIES)
        own = Given._make(None if each is None else each[[row]] for each in given)
        others = {name: each[[row]] for name, each in per_row.items()}
        found = function(Signals(state.values[None]), own, **others)
        results.append({**found, "used": np.isin(np.arange(x.shape[1]), state.kept)[None]})
    return {name: np.concatenate([each[name] for each in results]) for name in results[0]}
