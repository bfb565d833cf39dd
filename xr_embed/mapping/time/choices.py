"""The rows of a time axis that a user's labels name, and the stamps of the slots in a result."""

from collections.abc import Collection
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from xr_embed.kernels import Floats, Ints
from xr_embed.mapping.checks import plain
from xr_embed.mapping.time.axis import TimeAxis
from xr_embed.mapping.time.calendars import CftimeCalendar
from xr_embed.wording import advice

Period: TypeAlias = slice | tuple[Any, Any]

_SAME_STAMP = 0.1  # in steps, for stamps that are floats


def period_rows(axis: TimeAxis, name: str, period: object) -> tuple[Ints, str]:
    """The rows from one label to another, both included, and a description of them."""
    is_slice = isinstance(period, slice) and period.step is None
    ends = (period.start, period.stop) if isinstance(period, slice) and is_slice else period
    if not isinstance(ends, tuple | list) or len(ends) != 2:
        example = advice(python="('1991', '2020')", shell="1991:2020")
        raise TypeError(f"{name}={period!r} must give a first and a last label, as in {example}")
    stamps = axis.row_stamps
    rows = stamps.between(name, *map(plain, ends))
    return rows, f"{stamps.describe(rows[0])} to {stamps.describe(rows[-1])}"


def labelled_rows(axis: TimeAxis, name: str, labels: object) -> Ints:
    """The rows of a slice, a label or several labels: each once, in the order given."""
    if isinstance(labels, slice):
        return period_rows(axis, name, labels)[0]
    labels = plain(labels)
    if isinstance(labels, xr.DataArray):
        labels = labels.to_numpy().ravel()
    if isinstance(labels, str | bytes) or not isinstance(labels, Collection):
        labels = [labels]
    if not len(labels):
        raise ValueError(f"{name} lists no label; give at least one, or leave it out")
    return pd.unique(np.concatenate([_rows_of(axis, name, plain(each)) for each in labels]))


def _rows_of(axis: TimeAxis, name: str, label: object) -> Ints:
    stamps = axis.row_stamps
    first, last = stamps.span(name, label)
    if first == last and axis.edge == "end":  # one of the input's stamps, which end their months
        return np.searchsorted(axis.slots, [axis.slot_at(name, label)])
    if stamps.values.dtype.kind == "f" and len(stamps):  # 0.3 is to find 0.1 + 0.2
        misses = np.abs(stamps.values - first)
        if misses.min() <= _SAME_STAMP * axis.label_step.width(stamps):
            return np.array([misses.argmin()])
    return stamps.between(name, label, label)


def slots_apart(ours: TimeAxis, theirs: TimeAxis) -> int | None:
    """What turns one of our slots into theirs for the same stamp; None if they cannot compare."""
    a, b = ours.row_stamps, theirs.row_stamps
    kinds = [
        (type(getattr(each.calendar, "epoch", each.calendar)), not each.unit, each.are_ages)
        for each in (a, b)
    ]
    if kinds[0] != kinds[1]:
        return None
    values = a.values * (a.tick / b.tick if b.unit else 1.0)
    # Measure where the two are closest, because months and trading days vary in length.
    own = int(np.abs(values - b.values[0]).argmin())
    other = int(np.abs(b.values - values[own]).argmin())
    steps = round((values[own] - b.values[other]) / theirs.label_step.width(b))
    return int(theirs.slots[other] + steps - ours.slots[own])


def as_stamps(axis: TimeAxis, slots: xr.Variable) -> xr.Variable:
    """Turn slots, with NaN for none, into stamps that align with the input and can be saved."""
    labels = axis.coordinate(("slot",), axis.slots, slots.attrs["long_name"])
    table = np.asarray(labels.values)
    calendar = axis.row_stamps.calendar
    if isinstance(calendar, CftimeCalendar):
        # cftime has no missing date, so take one outside the record. xarray warns of late years.
        year = 1 if all(each.year > 1 for each in table) else 9999
        table = np.append(table, calendar.epoch.replace(year=year))
    elif table.dtype == object:
        table = np.append(table, [pd.NaT])
    else:
        table = np.append(table, np.array("NaT", table.dtype) if axis.row_stamps.unit else np.nan)
    stamps: xr.Variable = xr.apply_ufunc(
        partial(_look_up, axis.slots, table),
        slots,
        dask="parallelized",
        output_dtypes=[table.dtype],
    )
    stamps.attrs, stamps.encoding = slots.attrs | labels.attrs, slots.encoding | labels.encoding
    return stamps


def _look_up(known: Ints, table: NDArray[Any], slots: Floats) -> NDArray[Any]:
    return table[np.searchsorted(known, slots)]  # NaN sorts last
