"""From a batch as it was measured to the `Signals` that analyses of states take."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.counts import Given, as_counts
from xr_embed.kernels.base.signals import Signals

Results = Mapping[str, NDArray[Any]]  # by name and row
SOURCE = "source"  # an output that numbers variables, by row and a dimension of its own


def on_signals(
    function: Callable[..., Results], x: Floats, in_levels: bool, **per_row: Any
) -> Results:
    """Call `function(signals, given)` on `x`, which is over (row, variable, run, time).

    Arguments that `Given` lacks, such as targets, are passed on by name. Rows go together if they
    have as many variables left.
    """

    def call(signals: Signals, per_row: dict[str, Any]) -> Results:
        given = Given(**{name: per_row.pop(name) for name in Given._fields if name in per_row})
        return function(signals.in_levels() if in_levels else signals, given, **per_row)

    signals = _runs_end_to_end(x)
    if signals.variables == 1:
        return call(signals, per_row)
    # A variable that is empty or constant is left out, unless all are.
    counts = np.maximum(np.count_nonzero(signals.std, axis=1), 1)
    has_data = signals.summary.valid.reshape(signals.std.shape) > 0
    useful_first = np.lexsort((~has_data, signals.std == 0), axis=1)
    results: dict[str, NDArray[Any]] = {}
    for count in np.unique(counts):
        rows = np.flatnonzero(counts == count)
        values = signals.values[rows[:, None], useful_first[rows, :count]]
        values = np.where(np.isnan(values).any(axis=1, keepdims=True), np.nan, values)
        part = {name: each.take(rows) for name, each in per_row.items()}
        for name, found in call(Signals(values, signals.run), part).items():
            results.setdefault(name, np.empty((len(x), *found.shape[1:]), found.dtype))
            results[name][rows] = (
                _renumbered(found, useful_first[rows]) if name == SOURCE else found
            )
    return results


def _renumbered(sources: Floats, numbers: Ints) -> Floats:
    """From places among the variables that were left, to those among all."""
    found = np.take_along_axis(numbers, as_counts(sources), axis=1)
    return np.where(np.isnan(sources), np.nan, found)


def _runs_end_to_end(x: Floats) -> Signals:
    rows, variables, runs, size = x.shape
    if runs == 1:
        return Signals(x[:, :, 0])
    padded = np.full((rows, variables, runs, 2 * size), np.nan)
    padded[..., :size] = x
    return Signals(padded.reshape(rows, variables, -1), size)
