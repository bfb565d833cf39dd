"""Each state's local dimension and extremal index, from its closest approaches by other states.

Faranda, Messori and Yiou (2017), Scientific Reports 7, 41278. Süveges (2007), Extremes 10, 41.
"""

import numpy as np
from scipy.special import gammaincinv

from xr_embed.kernels import Floats
from xr_embed.kernels.base.batches import Results
from xr_embed.kernels.base.counts import Given
from xr_embed.kernels.base.signals import Signals
from xr_embed.kernels.base.status import Status
from xr_embed.kernels.base.whole_state import with_exact_ties
from xr_embed.kernels.measures.exceedances import FEWEST_EXCEEDANCES, count_exceedances
from xr_embed.kernels.reconstruction.settling import Policy, settle
from xr_embed.kernels.search.blocked import Found, Search, nearest_in_blocks
from xr_embed.kernels.search.states import States

_ROUNDING = 1e-10  # distances that differ by this share are equal
_FEWEST_UNTIED = 2  # exceedances, which have one gap between them
# White noise in m coordinates, the most that they can hold, has a dimension of 4 to 5 sqrt(m).
_MOST_PER_ROOT, _BY_CHANCE = 6, 1e-6
_NEVER_TIED = 50  # a dimension at which the distances still differ by 2%


def local_dimension(signals: Signals, given: Given, *, quantile: float) -> Results:
    """The values of `signals` may be overwritten."""
    if given.d is not None:  # only the choice of d needs a Theiler window
        given = given._replace(theiler=np.zeros(signals.rows))
    states, status, used = settle(with_exact_ties(signals), given, Policy.EVENTS)
    dimension, extremal_index = np.full((2, signals.rows, signals.size), np.nan)
    for row in np.flatnonzero(states.active).tolist():
        status[row] = _one_row(states, row, quantile, dimension[row], extremal_index[row])
    return {**used, "dimension": dimension, "extremal_index": extremal_index, "status": status}


def _one_row(
    states: States, row: int, quantile: float, dimension: Floats, extremal_index: Floats
) -> Status:
    times = np.flatnonzero(states.depth[row] >= states.d[row])
    count, fraction = count_exceedances(len(times), quantile)
    if count < FEWEST_EXCEEDANCES or count + 1 >= len(times):
        return Status.TOO_SHORT

    def take(block: slice, found: Found) -> None:
        at = times[block]
        with np.errstate(divide="ignore", invalid="ignore"):  # this may be another thread
            dimension[at], extremal_index[at] = _indices(found, fraction, quantile)

    # A periodic series returns to a state but for rounding, and that is no close approach.
    low, high = np.quantile(states.values[row, times], [0.25, 0.75])
    itself = np.broadcast_to(times[:, None, None], (len(times), 1, 2))
    search = Search(times, times, count + 1, itself, copies=(_ROUNDING * (high - low)) ** 2)
    nearest_in_blocks(states, row, search, take, overwrite=True)
    is_tied = dimension > _highest(states.d[row] * states.variables, count)
    dimension[is_tied] = extremal_index[is_tied] = np.nan
    return Status.STATES_REPEAT if np.isnan(dimension).all() else Status.OK


def _highest(coordinates: int, exceedances: int) -> float:
    """The dimension is the inverse of the share by which the nearest states' distances differ.

    Many coordinates make distances alike, but only so far. Beyond that, those states are one clump
    seen from outside, as dry days are from a nearly dry one. The estimate's error is a gamma's.
    """
    sampling = exceedances / float(gammaincinv(exceedances, _BY_CHANCE))
    return max(_MOST_PER_ROOT * float(np.sqrt(coordinates)) * sampling, _NEVER_TIED)


def _indices(found: Found, fraction: float, quantile: float) -> tuple[Floats, Floats]:
    """`found` holds the neighbours above the threshold, and last the next one below it."""
    g = -0.5 * np.log(found.squared)
    threshold = g[:, -1] + fraction * (g[:, -2] - g[:, -1])
    exceeds = g > g[:, -1:] + _ROUNDING
    count = exceeds.sum(axis=1)
    dimension = count / np.where(exceeds, g - threshold[:, None], 0.0).sum(axis=1)

    # Places count complete states only, so that the summers of a record of winters are no wait.
    places = np.sort(np.where(exceeds, found.place, -1), axis=1)
    waits = np.where(places[:, :-1] >= 0, np.diff(places, axis=1) - 1, 0)
    clusters, scaled = np.count_nonzero(waits, axis=1), (1 - quantile) * waits.sum(axis=1)
    b = scaled + count - 1 + clusters
    # (B - root) / 2K, in a form that holds at K = 0 too.
    index = 4 * clusters / (b + np.sqrt(np.maximum(b * b - 8 * clusters * scaled, 0.0)))
    known = count >= _FEWEST_UNTIED
    return np.where(known, dimension, np.nan), np.where(known, np.minimum(index, 1.0), np.nan)
