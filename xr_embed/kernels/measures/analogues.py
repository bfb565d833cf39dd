"""The states that are most like a given one, each from a separate event."""

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.batches import Results
from xr_embed.kernels.base.counts import Given
from xr_embed.kernels.base.series import FINEST
from xr_embed.kernels.base.signals import Signals
from xr_embed.kernels.base.status import Status
from xr_embed.kernels.base.whole_state import with_exact_ties
from xr_embed.kernels.measures.analogue_search import AnalogueSearch, Runs
from xr_embed.kernels.reconstruction.settling import Policy, settle
from xr_embed.kernels.search.blocked import Found, Search, nearest_in_blocks
from xr_embed.kernels.search.neighbours import nearest
from xr_embed.kernels.search.states import States

# From so many queries, with short vectors and few neighbours, a tree beats comparing all pairs.
_TREE_QUERIES, _TREE_COORDINATES, _TREE_K = 20_000, 6, 20
_NEIGHBOURS_PER_EVENT = 3  # a query that needs more goes on to the blocked search


def analogues(signals: Signals, given: Given, *, search: AnalogueSearch) -> Results:
    """`analogue` is a slot of the record, or of the library's `run`."""
    levels = with_exact_ties(signals)
    states, status, used = settle(levels, given, Policy.APART)
    time, distance = np.full((2, signals.rows, len(search.at), search.k), np.nan)
    for row in np.flatnonzero(states.active).tolist():
        status[row] = _one_row(states, row, search, time[row], distance[row])
        if not np.array_equal(levels.values[row], signals.values[row], equal_nan=True):
            measured = states.with_values(signals.values)
            distance[row] = _distances(measured, row, search.at + search.runs.end, time[row])
    found = {**used, "distance": distance, "status": status}
    if search.runs.number:
        run, slot = np.divmod(time, search.runs.stride)
        return {**found, "analogue": slot, "run": run}
    return {**found, "analogue": time, "age": search.at[:, None] - time}


def _one_row(
    states: States, row: int, search: AnalogueSearch, time: Floats, distance: Floats
) -> Status:
    complete = states.depth[row] >= states.d[row]
    span = (states.d[row] - 1) * states.tau[row]
    for start in range(0, search.runs.end + 1, search.runs.stride):  # no vector joins two runs
        complete[start : start + span] = False
    asking = np.flatnonzero(complete[search.at + search.runs.end])
    queries = search.at[asking] + search.runs.end
    library = np.flatnonzero(complete & search.library)
    if len(library) and not len(queries):
        return Status.GAP_AT_ORIGIN

    apart = int(min(states.theiler[row], search.runs.stride // 2 if search.runs.number else np.inf))
    if _tree_pays(states, row, search, len(queries)):
        time[asking], distance[asking] = _among_nearest(states, row, search, queries)
        unfinished = np.isnan(time[asking, -1])
        asking, queries = asking[unfinished], queries[unfinished]

    def take(block: slice, found: Found) -> None:
        time[asking[block]] = np.where(found.place >= 0, library[found.place], np.nan)
        distance[asking[block]] = np.sqrt(found.squared)

    blocked = Search(queries, library, search.k, _barred(states, row, search, queries), apart)
    if search.season:
        blocked = blocked._replace(phases=search.season.dates, reach=search.season.reach)
    nearest_in_blocks(states, row, blocked, take)
    return Status.TOO_SHORT if np.isnan(time).all() else Status.OK


def _tree_pays(states: States, row: int, search: AnalogueSearch, queries: int) -> bool:
    """Whether the shared search can bar what this one does, and would skip most pairs."""
    is_plain = search.longest_age is None or search.longest_age >= states.depth.shape[1]
    is_plain &= search.season is None
    is_small = states.d[row] * states.variables <= _TREE_COORDINATES and search.k <= _TREE_K
    return bool(is_plain and not search.runs.number and is_small and queries >= _TREE_QUERIES)


def _among_nearest(
    states: States, row: int, search: AnalogueSearch, queries: Ints
) -> tuple[Floats, Floats]:
    """The times and distances of the separate events among a few nearest neighbours."""
    window, asks = states.theiler[row], np.zeros((1, states.depth.shape[1]), np.bool_)
    asks[0, queries] = True
    found = nearest(
        states.take(np.array([row])),
        k=search.k * min(2 * window + 1, _NEIGHBOURS_PER_EVENT),
        library=search.library[None],
        queries=asks,
        past_only=search.longest_age is not None,
        packed=True,
    )
    places = asks.cumsum()[queries] - 1
    time, distance = np.full((2, len(queries), search.k), np.nan)
    taken = np.zeros(len(queries), np.int64)
    for rank in range(found.sample.shape[3]):
        rows = np.flatnonzero(taken < search.k)
        rival = found.sample[0, places[rows], 0, rank]
        is_new = (rival >= 0) & ~(np.abs(time[rows] - rival[:, None]) <= window).any(axis=1)
        rows = rows[is_new]
        time[rows, taken[rows]] = rival[is_new]
        distance[rows, taken[rows]] = found.distance[0, places[rows], 0, rank]
        taken[rows] += 1
    return time, distance


def _barred(states: States, row: int, search: AnalogueSearch, queries: Ints) -> Ints:
    """By query and period, the first and the last time that cannot be its analogue."""
    window, size, runs = states.theiler[row], states.depth.shape[1], search.runs
    if search.longest_age is not None:
        periods = np.array([[-size, -search.longest_age - 1], [-window, size]])
        return np.asarray(queries[:, None, None] + periods)
    around = queries[:, None, None] + np.array([-window, window])
    if not runs.number:
        return np.asarray(around)
    starts = runs.stride * _own_runs(states.values[row].reshape(-1, size), runs)[:, None]
    in_run = around - runs.end + (runs.shift or 0)
    return np.asarray(starts + np.clip(in_run, -1, runs.stride // 2))


def _own_runs(values: Floats, runs: Runs) -> Ints:
    """The runs that are parts of the record itself: they agree with it wherever both have a map."""
    if runs.shift is None:
        return np.zeros(0, np.int64)
    slots = np.arange(values.shape[1] - runs.end)
    slots = slots[(slots + runs.shift >= 0) & (slots + runs.shift < runs.stride)]
    # One variable can agree by chance, as rain does; the sum of them all hardly.
    totals = values.sum(axis=0)
    theirs = totals[runs.stride * np.arange(runs.number)[:, None] + slots + runs.shift]
    differs = np.abs(theirs - totals[runs.end + slots]) > FINEST * np.nanstd(totals)
    return np.flatnonzero(~differs.any(axis=1))


def _distances(states: States, row: int, queries: Ints, time: Floats) -> Floats:
    """In the data's own units, for analogues that were chosen by counting in steps."""
    asking, rank = np.nonzero(~np.isnan(time))
    ours, theirs = queries[asking], time[asking, rank].astype(np.int64)
    values, total = states.values[row], np.zeros(len(ours))
    for offset in states.offsets[row, : states.d[row] * states.variables]:
        total += (values[ours + offset] - values[theirs + offset]) ** 2
    distance = np.full(time.shape, np.nan)
    distance[asking, rank] = np.sqrt(total)
    return np.maximum.accumulate(distance, axis=1)  # rounding must not put ties out of order
