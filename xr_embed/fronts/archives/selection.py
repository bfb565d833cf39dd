"""From labels, which may be text as typed in a shell, to positions along a dimension."""

from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from xr_embed.fronts.archives.longitudes import eastward, on_this_grid
from xr_embed.kernels import Ints
from xr_embed.mapping.pairing import SINGLE_PRECISION, as_text
from xr_embed.mapping.places import is_longitude
from xr_embed.mapping.time.dimension import time_coordinate
from xr_embed.mapping.time.stamps import Stamps, holds_dates, read_stamps
from xr_embed.wording import listed, printable

_Finder: TypeAlias = Callable[[Any], Ints]  # from one label, or a slice

_CLEARLY_NEAREST = 0.01  # of the distance to the next label
_TIME_NAMES = ("time", "valid_time")  # which find the time dimension, whatever it is called


def positions(
    array: xr.DataArray,
    sel: Mapping[Any, object],
    time: Hashable | None = None,
    *,
    skip_absent: bool = False,
) -> dict[Hashable, int | Ints]:
    """Find, for each dimension or coordinate, a label, a list, or a slice that includes both ends.

    Text that is no label itself may spell a slice, "A:B", or a list, "A,B".
    """
    along = {name: each.dims[0] for name, each in array.coords.variables.items() if each.ndim == 1}
    along = {dim: dim for dim in array.dims} | along
    chosen: dict[Hashable, int | Ints] = {}
    for name, labels in sel.items():
        if name in _TIME_NAMES and name not in along and time is not None:
            name = time
        if name not in along:
            if skip_absent:
                continue
            raise ValueError(f"cannot select by '{printable(name)}'; choose from {listed(along)}")
        found = _search(array, name, labels, along[name] == time)
        if (earlier := chosen.get(along[name])) is not None:
            found = np.atleast_1d(found)[np.isin(np.atleast_1d(found), earlier)]
            if not found.size:
                raise ValueError(f"nothing along '{along[name]}' fits all selections; widen one")
        chosen[along[name]] = found
    return chosen


def _search(array: xr.DataArray, name: Hashable, labels: object, timed: bool) -> int | Ints:
    """The first coordinate that knows the labels decides. If none does, the first says why."""
    failures = []
    for find in _finders(array, name, timed):
        try:
            return _parsed(name, find, labels)
        except ValueError as error:
            failures.append(error)
    raise failures[0]


def _finders(array: xr.DataArray, name: Hashable, timed: bool) -> list[_Finder]:
    """A dimension is also known by its dates, and by the names of its stations."""
    own = array[name]
    names = [c for c in array.coords.values() if c.dims == (name,) and c.dtype.kind in "SUTO"]
    plain = [own, *names] if name in array.coords else [*names, own]
    finders: list[_Finder] = [partial(_by_value, each) for each in plain]
    with suppress(ValueError):  # labels that cannot be read as times can still be matched
        dates = time_coordinate(array, name) if timed and name in array.dims else own
        is_time = dates is not None and (timed or dates.dtype.kind == "m" or holds_dates(dates))
        if dates is not None and is_time and (stamps := read_stamps(dates)).unit:
            by_time = partial(_by_time, name, stamps)
            return [by_time] if dates.name == name else [by_time, *finders]
    return finders


def _parsed(name: Hashable, find: _Finder, labels: Any) -> int | Ints:
    if isinstance(labels, slice):
        if labels.step is not None:
            raise ValueError(f"the slice of '{name}' has a step; give its two ends alone")
        return find(labels)
    if np.ndim(labels):
        if not len(labels):
            raise ValueError(f"the list for '{name}' is empty; give at least one label")
        return np.unique(np.concatenate([find(each) for each in labels]))
    try:
        found = find(labels)
    except ValueError:
        if isinstance(labels, str) and labels.count(":") == 1:
            return find(slice(*(end or None for end in labels.split(":"))))
        if isinstance(labels, str) and "," in labels:
            return _parsed(name, find, labels.rstrip(",").split(","))
        raise
    return int(found[0]) if len(found) == 1 else found


def _ends(wanted: Any) -> list[Any]:
    ends = [wanted.start, wanted.stop] if isinstance(wanted, slice) else [wanted, wanted]
    return [np.asarray(e)[()] if isinstance(e, xr.DataArray | np.ndarray) else e for e in ends]


def _by_time(name: Hashable, stamps: Stamps, wanted: Any) -> Ints:
    try:
        return stamps.between(str(name), *_ends(wanted))
    except ValueError as error:
        what = "a range" if isinstance(wanted, slice) else "one"
        raise _not_found(name, wanted, f"give {what} within {stamps.extent()}") from error


def _by_value(coordinate: xr.DataArray, wanted: Any) -> Ints:
    """One label is a range that begins and ends with it."""
    numeric, circular = coordinate.dtype.kind in "iuf", is_longitude(coordinate)
    labels = coordinate.to_numpy() if numeric else as_text(coordinate.to_numpy())
    low, high = (_read(labels, end) for end in _ends(wanted))
    closed = numeric and isinstance(wanted, slice) and low is not None and high is not None
    if closed and circular and np.isfinite([low, high]).all():
        found = eastward(labels, float(low), float(high), coordinate.dims == (coordinate.name,))
    else:
        if circular:
            low, high = on_this_grid(labels, low), on_this_grid(labels, high)
        if closed and low > high:  # latitudes often fall
            low, high = high, low
        inside = pd.notna(labels) & (low is None or labels >= low)
        found = np.flatnonzero(inside & (high is None or labels <= high))
    if found.size:
        return found
    known = np.sort(labels[pd.notna(labels)])
    if not known.size:
        raise _not_found(coordinate.name, wanted, "it is empty")
    if isinstance(wanted, slice):
        mend = f"give a range within {printable(known[0])} to {printable(known[-1])}"
    elif numeric and np.isfinite(low):
        mend = f"the nearest is {known[np.abs(known - np.float64(low)).argmin()]!s}"
    else:
        mend = f"give one like {listed(labels[:3])}"
    raise _not_found(coordinate.name, wanted, mend)


def _not_found(name: Hashable, wanted: Any, mend: str) -> ValueError:
    first, last = ("" if end is None else printable(end) for end in _ends(wanted))
    what = f"in the range {first}:{last}" if isinstance(wanted, slice) else first
    return ValueError(f"'{name}' has no label {what}; {mend}")


def _read(labels: NDArray[Any], label: Any) -> Any:
    """Take a number for the label that it is a rounding of. Whole numbers are never rounded."""
    if label is None:
        return None
    if labels.dtype.kind == "U":
        return as_text(np.array([label]))[0]
    number = pd.to_numeric(str(label).encode(errors="replace").decode(), errors="coerce")
    if not labels.size or not np.isfinite(float(number)):
        return np.float64(number)
    distances = np.abs(labels.astype(float) - float(number))
    nearest, *others = np.argsort(distances)[:2]
    whole = number % 1 == 0 and np.rint(labels[nearest]) == labels[nearest]
    room = min([SINGLE_PRECISION * abs(float(number)), *_CLEARLY_NEAREST * distances[others]])
    return labels[nearest] if distances[nearest] <= room and not whole else np.array(number)[()]
