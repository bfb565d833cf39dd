"""A batch in groups of series that begin at the same slot and start at the same origin.

So each series is forecast from the first origin at which it can be. A group is cut to begin with
its first sample, so padding changes nothing.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Bools, Ints
from xr_embed.kernels.prediction.backtest.batch import Batch
from xr_embed.kernels.prediction.settings import Backtest

ENOUGH = 7  # valid samples to choose anything from
_SETTLED, _REGROWTH = 100, 4  # a choice from fewer is made again from so many times as many


class Group(NamedTuple):
    rows: Ints
    first: int  # the slot of their first sample
    variables: Ints  # the further ones that they have
    columns: slice  # of their inits among all
    backtest: Backtest  # counted from `first`


def all_groups(batch: Batch, *, must_choose: bool) -> Iterator[Group]:
    valid, live = ~np.isnan(batch.x), batch.live()
    yield from _groups(valid, live, batch.backtest, must_choose=must_choose)
    if not batch.backtest.is_scored:  # no baseline has a forecast to compare with these
        yield from _late_groups(valid, batch.is_wild, live, batch.backtest, must_choose=must_choose)


def _groups(valid: Bools, live: Bools, backtest: Backtest, *, must_choose: bool) -> Iterator[Group]:
    """A later start replaces an earlier. `live` marks each series' further variables."""
    seen, size = np.cumsum(valid, axis=1), valid.shape[1]

    def reaching(counts: Ints | int) -> Ints:
        """The slot at which each series has so many samples, or the size."""
        return np.asarray((seen < np.reshape(counts, (-1, 1))).sum(axis=1))

    firsts = reaching(1)
    starts = np.maximum(reaching(ENOUGH if must_choose else 1), backtest.start)
    while (waiting := np.flatnonzero(starts <= min(backtest.limit, size - 1))).size:
        known = seen[np.arange(len(seen)), np.minimum(starts, size - 1)]
        stops = np.where(must_choose & (known < _SETTLED), reaching(_REGROWTH * known), size)
        stops[(stops > backtest.limit) | (starts > backtest.limit)] = size
        keys = np.column_stack([firsts, starts, live])[waiting]
        _, numbers = np.unique(keys, axis=0, return_inverse=True)
        for number in range(numbers.max() + 1):
            rows = waiting[numbers.ravel() == number]
            first, start = int(firsts[rows[0]]), int(starts[rows[0]])
            columns = slice(*np.searchsorted(backtest.inits, [start, stops[rows].max()]))
            if len(backtest.inits[columns]):
                own = _counted_from(first, backtest, start, columns)
                yield Group(rows, first, np.flatnonzero(live[rows[0]]), columns, own)
        starts = stops


def _late_groups(
    valid: Bools, is_wild: Bools, live: Bools, backtest: Backtest, *, must_choose: bool
) -> Iterator[Group]:
    """Series without a sample at the first init are forecast from their latest, further ahead.

    Not if that is long ago for their length, or a wild value has come since, which may be a jump.
    """
    if not len(backtest.inits) or valid[:, backtest.inits[0]].all():
        return
    end = int(backtest.inits[0]) + 1
    seen = valid | is_wild
    gaps = seen[:, :end][:, ::-1].argmax(axis=1)
    is_recent = (gaps > 0) & (gaps**2 <= valid[:, :end].sum(axis=1))
    is_recent &= valid[np.arange(len(valid)), end - 1 - gaps]
    for gap in np.unique(gaps[is_recent]).tolist():
        rows, init = np.flatnonzero(is_recent & (gaps == gap)), end - 1 - gap
        earlier = replace(
            backtest,
            leads=backtest.leads + gap,
            start=min(backtest.start, init),
            inits=np.array([init]),
            limit=min(backtest.limit, init),
        )
        for group in _groups(valid[rows], live[rows], earlier, must_choose=must_choose):
            yield group._replace(rows=rows[group.rows])


def _counted_from(first: int, backtest: Backtest, start: int, columns: slice) -> Backtest:
    return replace(
        backtest,
        start=start - first,
        inits=backtest.inits[columns] - first,
        limit=backtest.limit - first,
        cycles=tuple(each.take(slice(first, None)) for each in backtest.cycles),
    )
