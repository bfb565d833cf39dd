"""How well neighbours forecast their own series: a test statistic, and a way to choose d.

These serve noisy records too, which have no dimension that unfolds them.
"""

import math

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.series import listed, sample_of
from xr_embed.kernels.base.signals import Signals
from xr_embed.kernels.reconstruction.dimension import FEWEST_VECTORS
from xr_embed.kernels.search.simplex import Simplex
from xr_embed.kernels.search.states import States

_MOST_FORECASTS = 10_000
_CHOOSING_K = 4  # the same in all dimensions, or averaging alone would favour the highest
_NEARLY_BEST = 1.02
# Coordinates. The second look is for records whose gaps leave too few of the longest vectors.
_FEWEST, _MOST_AT_EACH_LOOK = 2, (8, 4)


def sufficient_dimension(signals: Signals, tau: Ints, theiler: Ints) -> Ints:
    """The lowest dimension that forecasts nearly as well as any, in rows that have a delay."""
    lowest = math.ceil(_FEWEST / signals.variables)
    d, waiting = np.full(signals.rows, lowest), np.flatnonzero(tau)
    for coordinates in _MOST_AT_EACH_LOOK:
        spare = math.ceil(coordinates / signals.variables) - lowest
        if not len(waiting) or not spare:
            break
        part = signals.take(waiting)
        states = States.delays(part, tau[waiting], lowest, theiler[waiting], spare=spare)
        errors = forecast_errors(states, dimensions=spare + 1, k=np.array(_CHOOSING_K))
        d[waiting] += (errors <= _NEARLY_BEST * errors.min(axis=1)[:, None]).argmax(axis=1)
        waiting = waiting[np.isnan(errors[:, 0])]
    return d


def forecast_errors(states: States, *, dimensions: int = 1, k: Ints | None = None) -> Floats:
    """The root mean square error one delay ahead, in `dimensions` dimensions from `states.d` up.

    All dimensions forecast the same samples. NaN if there are too few of them.
    """
    rows, size = states.depth.shape
    ahead = np.arange(size) + states.tau[:, None]
    values = states.values.reshape(rows, states.variables, size)
    targets = np.take_along_axis(values, np.minimum(ahead, size - 1)[:, None], axis=2)
    library = states.complete(spare=dimensions - 1) & (ahead < size) & ~np.isnan(targets[:, 0])
    queries = library if size <= _MOST_FORECASTS else sample_of(library, _MOST_FORECASTS, 0)
    simplex = Simplex.find(states, library, queries, dimensions=dimensions, k=k)
    times, squares = listed(queries), np.zeros(simplex.total.shape)
    for target in targets.transpose(1, 0, 2):
        actual = np.take_along_axis(target, times, axis=1)
        squares += (simplex.project(target) - actual[:, :, None]) ** 2
    counts = (~np.isnan(squares)).sum(axis=1)
    # A running sum, because the last digits of NumPy's pairwise one depend on the padding.
    totals = np.nancumsum(squares, axis=1).max(axis=1, initial=0)
    return np.where(counts >= FEWEST_VECTORS, np.sqrt(totals / counts), np.nan)
