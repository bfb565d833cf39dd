"""Putting files in order of time, after checking that they are parts of one record."""

import re
import warnings
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import xarray as xr

from xr_embed.fronts.archives.headers import Header, placeholders
from xr_embed.kernels import Ints
from xr_embed.mapping.pairing import pair_orders, same_labels
from xr_embed.mapping.time.ages import as_ages, holds_ages
from xr_embed.mapping.time.dimension import time_coordinate
from xr_embed.mapping.time.stamps import Stamps, cftime_calendar, read_stamps
from xr_embed.wording import listed

_CALENDAR_UNITS = re.compile(r"(month|year)s? since (\d+)-(\d+)(.*)")
_REGRID = "regrid them, or give only files of one grid"


def join(headers: Iterator[Header]) -> tuple[list[Header], list[Ints], xr.DataArray]:
    """Return the files in order, the rows of each in order, and the labels of the whole."""
    files = _on_one_grid(headers)
    if len(files) == 1:
        return files, [np.arange(files[0].array.sizes[files[0].dim])], files[0].array
    dim = "time" if any(each.dim == "time" for each in files) else files[0].dim
    files = [_along(each, dim) for each in files]
    first = files[0].array
    files = [each for each in files if each.array.sizes[dim]] or files[:1]
    times = list(map(_time, files))
    shared = [
        name
        for name, each in first.coords.variables.items()
        if dim in each.dims and all(name in file.array.coords for file in files)
    ]
    labels = {name: [each.array.coords.variables[name] for each in files] for name in shared}
    if times[0].name != dim:
        labels.pop(dim, None)  # a counter, which may start again in each file
    labels[times[0].name] = _comparable(files, [each.variable for each in times])
    # The encoding is left behind: one file's units and type may not hold another's dates.
    joined = {
        name: xr.Variable([dim], np.concatenate([each.values for each in parts]), parts[0].attrs)
        for name, parts in labels.items()
    }

    starts = np.cumsum([0, *(each.size for each in times)])
    time = xr.DataArray(joined[times[0].name], name=times[0].name)
    stamps = read_stamps(time)
    rows = _in_order(files, starts, as_ages(stamps) if holds_ages(time) else stamps)
    order = np.concatenate([starts[file] + each for file, each in rows.items()])
    coords = {name: each for name, each in first.coords.variables.items() if dim not in each.dims}
    coords |= {name: each[order] for name, each in joined.items()}
    shape = tuple({**first.sizes, dim: len(order)}.values())
    values = placeholders(shape, np.result_type(*{each.array.dtype for each in files}))
    whole = xr.DataArray(values, coords, first.dims, first.name, first.attrs)
    whole.encoding = first.encoding
    return [files[file] for file in rows], list(rows.values()), whole


def _on_one_grid(headers: Iterator[Header]) -> list[Header]:
    """Compare each file with the first, and then forget its grid, which may be large."""
    first = next(headers)
    files = []
    varying: set[Hashable] = set()
    for other in headers:
        _check_alike(first, other)
        orders, differing = _match_cells(first, other)
        varying |= differing
        fixed = [
            n for n, each in other.array.coords.variables.items() if other.dim not in each.dims
        ]
        part = replace(other.part, orders=orders)
        files.append(replace(other, part=part, array=other.array.drop_vars(fixed), bounds={}))
    if varying:
        names = listed(sorted(map(str, varying)))
        warnings.warn(f"left out coordinates that differ between files: {names}", stacklevel=2)
    return [replace(first, array=first.array.drop_vars(varying)), *files]


def _match_cells(first: Header, other: Header) -> tuple[dict[Hashable, Ints], set[Hashable]]:
    """Return where `other` keeps each station, and the coordinates that differ harmlessly."""
    both, a, b = f"{first.part.path} and {other.part.path}", first.array, other.array
    times, ours, theirs = {first.dim, other.dim}, a.coords.variables, b.coords.variables
    unequal = [
        name
        for name in ours
        if name in theirs and times.isdisjoint([*ours[name].dims, *theirs[name].dims])
        if not ours[name].equals(theirs[name])
    ]
    if not unequal and ours.keys() - times == theirs.keys() - times:
        return {}, set()
    orders = pair_orders(a, b, both, skip=times)
    differing = {
        name
        for name in unequal
        if name not in orders
        if not same_labels(a[name], b[name].isel(orders, missing_dims="ignore"))
    }
    for name in differing:
        # A station may have been surveyed again, so long as it is known by its name.
        names_the_station = "cf_role" in a[name].attrs or "station" in str(name).lower()
        if set(a[name].dims) - set(orders) or (names_the_station and not a[name].ndim):
            raise ValueError(f"{both} differ in their '{name}' coordinate; {_REGRID}")
    return orders, differing


def _check_alike(first: Header, other: Header) -> None:
    both, a, b = f"{first.part.path} and {other.part.path}", first.array, other.array
    ours, theirs = ({d: n for d, n in f.array.sizes.items() if d != f.dim} for f in (first, other))
    if ours != theirs:
        raise ValueError(f"{both} differ in shape, {dict(a.sizes)} and {dict(b.sizes)}; {_REGRID}")
    units = [each.attrs["units"] for each in (a, b) if "units" in each.attrs]
    if len(set(map(str, units))) > 1:
        raise ValueError(f"{both} differ in units, {units[0]} and {units[1]}; convert one of them")


def _along(file: Header, dim: Hashable) -> Header:
    """Rename its time dimension, which a new version of a product may have renamed."""
    if file.dim == dim:
        return file
    array = file.array.drop_vars([dim], errors="ignore").rename({file.dim: dim})
    chunks = {dim if name == file.dim else name: size for name, size in file.part.chunks.items()}
    return replace(file, part=replace(file.part, chunks=chunks), array=array, dim=dim)


def _time(file: Header) -> xr.DataArray:
    coordinate = time_coordinate(file.array, file.dim)
    if coordinate is None:
        raise ValueError(
            f"{file.part.path} has no coordinate along '{file.dim}', so the files cannot be put "
            "in order; add one, or join them first with ncrcat"
        )
    return coordinate


def _comparable(files: Sequence[Header], times: list[xr.Variable]) -> list[xr.Variable]:
    """Return each file's times, all of one type and counted from one origin."""
    times = [each.to_base_variable() for each in times]
    # Dates are decoded as cftime objects only in the files that NumPy's range does not cover.
    if calendar := next(filter(None, map(cftime_calendar, times)), None):
        times = [_as_cftime(each, calendar.epoch.calendar) for each in times]
    earliest = min(str(each.attrs.get("units")) for each in times)
    times = [_rebased(each, earliest) for each in times]
    for file, time in zip(files, times, strict=True):
        if _reckoning(time) != _reckoning(times[0]):
            raise ValueError(
                f"{files[0].part.path} counts time in {_reckoning(times[0])} and {file.part.path} "
                f"in {_reckoning(time)}; give files of one calendar and unit"
            )
    return times


def _as_cftime(time: xr.Variable, calendar: Any) -> xr.Variable:
    if time.dtype.kind != "M" or calendar not in ("standard", "proleptic_gregorian"):
        return time
    dated = xr.Dataset(coords={"time": time.values}).convert_calendar(calendar, use_cftime=True)
    return time.copy(data=dated["time"].values)


def _rebased(time: xr.Variable, units: str) -> xr.Variable:
    """Count undecoded months or years from the origin of `units`."""
    old, new = (_CALENDAR_UNITS.fullmatch(str(u)) for u in (time.attrs.get("units"), units))
    if not old or not new or old.group(1, 4) != new.group(1, 4):
        return time
    months = 12 * (int(old[2]) - int(new[2])) + int(old[3]) - int(new[3])
    shift = months if new[1] == "month" else months / 12
    return xr.Variable(time.dims, time.values + np.float64(shift), {**time.attrs, "units": units})


def _reckoning(time: xr.Variable) -> str:
    if time.dtype.kind in "iuf":
        return str(time.attrs.get("units", "plain numbers"))
    default = {"M": "standard dates", "m": "durations"}.get(time.dtype.kind, "text")
    calendar = cftime_calendar(time)
    return f"{calendar.epoch.calendar} dates" if calendar else default


def _in_order(files: Sequence[Header], starts: Ints, stamps: Stamps) -> dict[int, Ints]:
    """Return the rows of each file that has a stamp, oldest first, and refuse an overlap."""
    values, known = stamps.values, ~stamps.missing()
    spans = []
    for file, (start, stop) in enumerate(pairwise(starts)):
        if (dated := start + np.flatnonzero(known[start:stop])).size:
            spans.append((dated[values[dated].argmin()], dated[values[dated].argmax()], file))
    if not spans:
        raise ValueError(f"{files[0].part.path} and the other files hold no time; give others")
    spans.sort(key=lambda span: values[span[0]])
    for (_, last, earlier), (first, _, later) in pairwise(spans):
        if values[first] <= values[last]:
            raise ValueError(
                f"{files[earlier].part.path} and {files[later].part.path} overlap in time, from "
                f"{stamps.describe(first)}; leave one out, or cut the shared rows from it"
            )
    return {
        file: np.arange(starts[file + 1] - starts[file])[:: -1 if first > last else 1]
        for first, last, file in spans
    }
