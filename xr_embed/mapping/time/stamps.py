"""Reading a time coordinate, of whatever type, as numbers."""

from collections.abc import Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.mapping.time.calendars import NO_DATE, Calendar, CftimeCalendar, NumpyCalendar
from xr_embed.mapping.time.date_codes import STATED_LAYOUTS, spelled_dates
from xr_embed.mapping.time.date_labels import date_span
from xr_embed.mapping.time.durations import NANOSECONDS, parse_duration
from xr_embed.mapping.time.units import time_unit
from xr_embed.wording import advice

AS_THEY_STAND = "pass step='index' to take the rows as they stand"
_DATES = ("date", "datetime", "datetime64")  # as pandas infers types


@dataclass(frozen=True)
class Stamps:
    """Dates and durations as integer ticks of `unit`, or plain numbers."""

    dim: Hashable
    values: NDArray[Any]
    unit: str | None = None  # None for plain numbers
    calendar: Calendar | None = None  # None unless they are dates
    attrs: Mapping[str, str] = field(default_factory=dict)  # the units and calendar of numbers
    are_ages: bool = False  # `values` are then their negatives, which rise with time

    def __len__(self) -> int:
        return len(self.values)

    @property
    def units_attr(self) -> str:
        return self.attrs.get("units", "")

    @property
    def tick(self) -> int:
        """Nanoseconds in a tick; 0 for plain numbers."""
        return NANOSECONDS[self.unit] if self.unit else 0

    @property
    def as_they_stand(self) -> str:
        """The last resort for uneven stamps. Cores are listed from the top, against time."""
        return f"put the oldest first and {AS_THEY_STAND}" if self.are_ages else AS_THEY_STAND

    @property
    def zone(self) -> tzinfo | None:
        return self.calendar.zone if isinstance(self.calendar, NumpyCalendar) else None

    def take(self, rows: slice | Ints) -> "Stamps":
        return replace(self, values=self.values[rows])

    def missing(self) -> Bools:
        missing: Bools = ~np.isfinite(self.values.view("m8[s]") if self.unit else self.values)
        return missing

    def differences(self) -> Floats:
        """Return the distances between stamps that are in increasing order."""
        differences = np.diff(self.values)
        if differences.dtype == np.int64:  # 300 years of nanoseconds overflow the signed type
            differences = differences.view(np.uint64)
        return differences.astype(np.float64, copy=False)

    def days(self) -> Ints:
        """Return the local day of each date, counted from the start of 1970."""
        assert self.calendar
        return self.calendar.to_clock(self.values) // self.calendar.day

    def labels(self, values: NDArray[Any]) -> NDArray[Any]:
        if self.calendar:
            return self.calendar.dates(values)
        if self.are_ages:
            return np.asarray(0 - values)  # unlike -values, never -0.0
        return values.view(f"m8[{self.unit}]") if self.unit else values

    def describe(self, row: int) -> str:
        values = self.values[[row]]
        label = self.labels(self.calendar.to_clock(values) if self.calendar else values)[0]
        if isinstance(label, np.datetime64):
            return str(np.datetime_as_string(label, unit="auto"))
        return str(pd.Timedelta(label) if isinstance(label, np.timedelta64) else label)

    def extent(self) -> str:
        rows = np.flatnonzero(~self.missing())
        rows = rows[np.argsort(self.values[rows])]
        return f"{self.describe(rows[0])} to {self.describe(rows[-1])}" if rows.size else "nothing"

    def span(self, name: str, label: Any) -> tuple[float, float]:
        """Return the least and the greatest value that a user's label stands for."""
        with suppress(ValueError, TypeError, OverflowError):
            if self.calendar:
                return date_span(self.calendar, label)
            value = parse_duration(name, label) / self.tick if self.unit else float(label)
            if not isinstance(label, bool) and not np.isnan(value):
                return (-value, -value) if self.are_ages else (value, value)
        example = f"; give one like {self.describe(0)}" if len(self) else ""
        raise ValueError(f"{name}={label!r} is not a label of {self.dim!r}{example}")

    def between(self, name: str, first: Any, last: Any) -> Ints:
        """Return the rows from the start of one label to the end of another; None is open.

        Ages are a range of numbers: from the lesser to the greater, or with both ends in any order.
        """
        early, late = (last, first) if self.are_ages else (first, last)
        low = -np.inf if early is None else self.span(name, early)[0]
        high = np.inf if late is None else self.span(name, late)[1]
        if self.are_ages and low > high:
            low, high = high, low
        inside = ~self.missing() & (self.values >= low) & (self.values <= high)
        if not inside.any():
            asked = repr(first) if first == last else f"({first!r}, {last!r})"
            raise ValueError(f"{name}={asked} selects no time; the record holds {self.extent()}")
        return np.flatnonzero(inside)


def read_stamps(coordinate: xr.DataArray) -> Stamps:
    dim = coordinate.dims[0]
    index = _as_index(coordinate)
    if calendar := cftime_calendar(index):
        objects = index.to_numpy()
        known = pd.notna(objects)
        ticks = np.full(len(objects), NO_DATE)
        ticks[known] = calendar.ticks(objects[known])
        return Stamps(dim, ticks, calendar.unit, calendar)
    if isinstance(index, pd.IntervalIndex):  # from groupby_bins
        index = index.mid
    elif index.dtype == object and index.nlevels == 1:
        index = index.infer_objects()
    if isinstance(index, pd.TimedeltaIndex):
        return Stamps(dim, index.to_numpy().view(np.int64), index.unit)
    if index.dtype.kind in "iuf":
        whole = index.dtype.kind != "f" and not index.hasnans
        numbers = index.to_numpy(np.int64) if whole else index.to_numpy(float, na_value=np.nan)
        given = [key for key in ("units", "calendar") if key in coordinate.attrs]
        attrs = {key: str(coordinate.attrs[key]) for key in given}
        is_age = time_unit(attrs.get("units", "")).is_back
        if not is_age and (spelled := spelled_dates(dim, numbers, attrs)):
            return Stamps(dim, spelled[0], spelled[1].unit, spelled[1])
        return Stamps(dim, numbers, attrs=attrs)
    dates = _as_dates(dim, index)
    instants = (dates.tz_convert(None) if dates.tz else dates).to_numpy().view(np.int64)
    return Stamps(dim, instants, dates.unit, NumpyCalendar(dates.unit, dates.tz))


def holds_dates(coordinate: xr.DataArray) -> bool:
    """Tell from its first label whether a coordinate holds dates, parsed or not."""
    if coordinate.dtype.kind in "biufcm":
        return str(coordinate.attrs.get("units")) in STATED_LAYOUTS
    if coordinate.dtype.kind == "M":
        return True
    first = _as_index(coordinate).dropna()[:1]
    if cftime_calendar(first) or first.inferred_type in (*_DATES, "period"):
        return True
    # Not "2001" or "20010203", which may as well name a station.
    return first.inferred_type == "string" and bool(first.str.match(r"\d{4}-\d\d(-\d\d|$)").any())


def cftime_calendar(labels: "pd.Index[Any] | xr.Variable") -> CftimeCalendar | None:
    objects: Any = labels.to_numpy() if labels.dtype == object else []
    first = next((label for label in objects if not pd.isna(label)), None)
    return CftimeCalendar.of(first) if hasattr(first, "calendar") else None


def _as_index(coordinate: xr.DataArray) -> "pd.Index[Any]":
    index = coordinate.variable.to_index()
    return index.str.decode("latin-1") if index.inferred_type == "bytes" else index


def _as_dates(dim: Hashable, index: "pd.Index[Any]") -> pd.DatetimeIndex:
    if isinstance(index, pd.DatetimeIndex):
        return index
    if isinstance(index, pd.PeriodIndex):
        return index.to_timestamp()
    if isinstance(index, pd.CategoricalIndex):
        index = pd.Index(index.to_numpy())
    if index.inferred_type == "string" and "_" in str(index[:1].tolist()):
        index = index.str.replace("_", "T")  # WRF's 2000-01-24_12:00:00
    if index.inferred_type not in (*_DATES, "string", "empty"):
        raise ValueError(
            f"the labels of {dim!r}, such as {index[0]!r}, are neither dates nor numbers; "
            f"give it dates, or {AS_THEY_STAND}"
        )
    # In UTC, because the offsets in local stamps change with daylight saving.
    dates = pd.to_datetime(index, format="ISO8601", errors="coerce", utc=True)
    unread = index[dates.isna()].dropna().difference(["", "NaT", "nan"], sort=False)
    if len(unread):
        mend = advice(python="parse them with pandas.to_datetime", shell="write them as 2000-01-31")
        raise ValueError(
            f"{dim!r} holds strings that are not ISO dates, such as {unread[0]!r}; "
            f"{mend}, or {AS_THEY_STAND}"
        )
    return dates.tz_convert(None)
