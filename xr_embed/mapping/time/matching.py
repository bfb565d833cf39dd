"""Which rows of two time axes belong together."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from xr_embed.kernels import Ints
from xr_embed.mapping.time.axis import TimeAxis
from xr_embed.mapping.time.spacings import Interval, Months, Spacing
from xr_embed.mapping.time.stamps import AS_THEY_STAND
from xr_embed.wording import advice

_SAME_STAMP = 0.01  # in steps, for stamps that are plain numbers


def match_rows(axis: TimeAxis, other: TimeAxis, lag: int, name: str = "other") -> tuple[Ints, Ints]:
    """Return slots of `axis`, and the rows of `other` that lie `lag` steps after them."""
    wanted = np.arange(axis.size) + lag
    if not axis.size or not other.size:
        return wanted[:0], wanted[:0]
    if other is axis and abs(lag) < axis.size:
        rows = pd.Index(axis.slots).get_indexer(pd.Index(wanted))
    elif axis.step is None or other.step is None:
        if len(axis.slots) != len(other.slots):
            raise ValueError(
                f"{name} has {len(other.slots)} rows and the data {len(axis.slots)}; without "
                "stamps on both they pair by position, so give them the same length"
            )
        if not all(
            isinstance(each.rows, slice) and each.rows.step is None for each in (axis, other)
        ):
            raise ValueError(
                f"only one of the data and {name} has stamps, and they do not run oldest first; "
                "give both stamps"
            )
        rows = pd.Index(axis.slots).get_indexer(pd.Index(wanted))
    else:
        rows = _rows_by_stamp(axis, other, wanted, name)
    return np.flatnonzero(rows >= 0), rows[rows >= 0]


def _rows_by_stamp(axis: TimeAxis, other: TimeAxis, wanted: Ints, name: str) -> Ints:
    if not _same_step(axis.step, other.step):
        raise ValueError(
            f"{name} has a step of {other.step} and the data one of {axis.step}; "
            "bring one to the step of the other, or state step="
        )
    _refuse_doubtful_months(axis, other, name)
    ours, theirs = pd.Index(_labels(axis, wanted)), pd.Index(_labels(other, other.slots))
    if ours.dtype.kind in "iuf" and theirs.dtype.kind in "iuf":
        tolerance = _SAME_STAMP * axis.label_step.width(axis.row_stamps)
        rows = theirs.astype(float).get_indexer(ours.astype(float), "nearest", tolerance=tolerance)
    elif type(ours[0]) is type(theirs[0]):
        rows = theirs.get_indexer(ours)
    else:
        rows = np.array([-1])
    if (rows < 0).all():
        at_lag = f" at lag={wanted[0]}" if wanted[0] else ""
        raise ValueError(
            f"{name} ({other.row_stamps.extent()}) shares no stamp with the data "
            f"({axis.row_stamps.extent()}){at_lag}; give both the same "
            f"calendar and stamps, or {AS_THEY_STAND}"
        )
    return np.asarray(rows)


def _refuse_doubtful_months(axis: TimeAxis, other: TimeAxis, other_name: str) -> None:
    """A mean stamped on 1 February may be January's, and only its bounds say."""
    for name, one, two in (("the data", axis, other), (other_name, other, axis)):
        ours, theirs = (getattr(each.row_stamps.calendar, "epoch", None) for each in (one, two))
        # Two that are stamped alike pair as xarray would pair them.
        alike = two.edge not in (None, "end") and type(ours) is type(theirs)
        doubtful = one.edge == "unseen bounds" and not alike
        if one.edge == "no bounds" and two.edge == "end" and type(ours) is type(theirs):
            doubtful = np.array_equal(one.stamps(one.slots), two.stamps(two.slots))  # a copy?
        if doubtful:
            mend = advice(
                python="use xr_embed.open_archive, or stamp the periods' starts in both with "
                ".assign_coords(time=ds.time_bnds[:, 0].values), or if the stamps are starts "
                "already with .assign_coords(time=da.time.values)",
                shell="give a file that holds them or, if the stamps are starts, "
                "run ncatted -a bounds,time,d,, FILE",
            )
            raise ValueError(
                f"the stamps of {name}, such as {one.row_stamps.describe(0)}, may start or end "
                f"their periods, and the time bounds that would tell cannot be found; {mend}"
            )


def _same_step(ours: Spacing | None, theirs: Spacing | None) -> bool:
    if isinstance(ours, Interval) and isinstance(theirs, Interval):  # inferred from rounded stamps
        return ours.length[1] == theirs.length[1] and abs(ours.size / theirs.size - 1) < _SAME_STAMP
    return str(ours) == str(theirs)


def _labels(axis: TimeAxis, slots: Ints) -> NDArray[Any]:
    """Monthly data pairs by month, whichever day or calendar stands for it."""
    if isinstance(axis.step, Months):
        months = axis.months(slots)
        return (months // 12 if axis.step.count == 12 else months).astype(str)
    return axis.stamps(slots)
