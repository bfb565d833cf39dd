"""Which rows of two time axes belong together."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from xr_embed.kernels import Ints
from xr_embed.mapping.time.axis import TimeAxis
from xr_embed.mapping.time.numbered import stated_origin
from xr_embed.mapping.time.spacings import Interval, Months, Spacing
from xr_embed.mapping.time.units import time_unit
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
    _refuse_other_origin(axis, other, name)
    by_bounds = _share_periods(axis, other)
    ours = pd.Index(_labels(axis, wanted, by_bounds))
    theirs = pd.Index(_labels(other, other.slots, by_bounds))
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
            "calendar and stamps, such that no sample is stamped before it is known"
        )
    if isinstance(axis.step, Months) and axis.step.count > 1 and not by_bounds:
        own = pd.Index(axis.slots).get_indexer(pd.Index(wanted))
        both = (own >= 0) & (rows >= 0)
        _refuse_later_months(axis, other, own[both], rows[both], name)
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


def _refuse_later_months(
    axis: TimeAxis, other: TimeAxis, ours: Ints, theirs: Ints, name: str
) -> None:
    """A January must not meet the December after it. `ours` and `theirs` are the paired rows."""
    by_bounds = axis.period_start is not None and other.period_start is not None
    is_later = _last_months(other, by_bounds)[theirs] > _last_months(axis, by_bounds)[ours]
    if not is_later.any():
        return
    own, its = int(ours[is_later][0]), int(theirs[is_later][0])
    mend = advice(python=f".assign_coords({other.dim}=...)", shell="cdo settaxis, or cdo shifttime")
    raise ValueError(
        f"the sample of {name} for {other.row_stamps.describe(its)} would pair with the data's for "
        f"{axis.row_stamps.describe(own)}, but it reaches into a later month, and no time bounds "
        f"show the same period; restamp it with {mend}: give it the data's stamps if both stand "
        "for the same period, or else the data's next stamps, by which it is known"
    )


def _last_months(axis: TimeAxis, by_bounds: bool) -> Ints:
    """The month in which each row's period ends, or else that of its stamp."""
    assert isinstance(axis.step, Months)
    if by_bounds or axis.edge == "end":
        return _period_starts(axis, axis.slots) + axis.step.count - 1
    return axis.step.calendar.month_of(axis.row_stamps.days())


def _share_periods(axis: TimeAxis, other: TimeAxis) -> bool:
    if axis.period_start is None or other.period_start is None:
        return False
    assert isinstance(axis.step, Months)
    return (axis.period_start - other.period_start) % min(axis.step.count, 12) == 0


def _period_starts(axis: TimeAxis, slots: Ints) -> Ints:
    assert isinstance(axis.step, Months)
    months = axis.months(slots)
    if axis.period_start is None:
        return months
    return months - (months - axis.period_start) % min(axis.step.count, 12)


def _refuse_other_origin(axis: TimeAxis, other: TimeAxis, name: str) -> None:
    """The same number is then another time."""
    ours, theirs = axis.row_stamps, other.row_stamps
    if ours.are_ages != theirs.are_ages:
        raise ValueError(
            f"only one of the data and {name} runs along ages; give both the same axis"
        )
    if ours.are_ages:
        differ = time_unit(ours.units_attr).back_from != time_unit(theirs.units_attr).back_from
    else:
        origins = [stated_origin(each) for each in (ours, theirs)]
        differ = None not in origins and origins[0] != origins[1]
    if differ:
        raise ValueError(
            f"{name} counts time in {dict(theirs.attrs)} and the data in {dict(ours.attrs)}; "
            "restamp one of them, so that both count from the same origin in the same calendar"
        )


def _same_step(ours: Spacing | None, theirs: Spacing | None) -> bool:
    if isinstance(ours, Interval) and isinstance(theirs, Interval):  # inferred from rounded stamps
        units = [time_unit(each.units).days or each.length[1] for each in (ours, theirs)]
        return units[0] == units[1] and abs(ours.size / theirs.size - 1) < _SAME_STAMP
    return str(ours) == str(theirs)


def _labels(axis: TimeAxis, slots: Ints, by_bounds: bool) -> NDArray[Any]:
    """Monthly data pairs by month, whichever day or calendar stands for it."""
    if by_bounds:
        return _period_starts(axis, slots).astype(str)
    if isinstance(axis.step, Months):
        months = axis.months(slots)
        return (months // 12 if axis.step.count == 12 else months).astype(str)
    return axis.stamps(slots)
