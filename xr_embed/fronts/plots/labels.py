"""Words for axes, titles and legends, from names and attributes."""

import re
import textwrap
from collections.abc import Collection, Hashable, Iterable, Sequence
from typing import Any

import numpy as np
import xarray as xr

from xr_embed.fronts.flags import meanings
from xr_embed.mapping.pairing import as_text
from xr_embed.mapping.time.durations import UNITS
from xr_embed.wording import counted, printable

_TITLE_COORDS = 3
_HEADING_WIDTH = 36  # characters
_IN_SAMPLES = {
    "tau": "delay τ",
    "lag": "lag",
    "period": "period",
    "age": "age",
    "horizon": "horizon",
}
# Their long names define them, and these are what users call them.
_KNOWN_AS = {
    "corr": "correlation",
    "determinism": "determinism",
    "kendall_tau": "Kendall's τ",
    "laminarity": "laminarity",
    "p_value": "p-value",
    "permutation_entropy": "permutation entropy",
    "q_value": "q-value",
    "transfer_entropy": "transfer entropy",
}
_REPORTED = ("tau_used", "theiler_used", "components", "variance_kept", "variables_used")
_DURATIONS = {"min" if code == "m" else code: noun for code, noun in UNITS.values()}
_NOUNS = {*_DURATIONS.values(), "week", "month", "year", "trading day", "sample"}


def quantity(da: xr.DataArray) -> str:
    """What an array measures, and in which units."""
    name = da.attrs.get("long_name", da.attrs.get("standard_name", da.name))
    return with_units("value" if name is None else printable(name), da)


def heading(da: xr.DataArray) -> str:
    """What a panel shows."""
    if meanings(da):
        return printable(da.name)
    name = str(da.name)
    if name in _IN_SAMPLES:
        words = samples(_IN_SAMPLES[name], da)
    else:
        words = with_units(_KNOWN_AS[name], da) if name in _KNOWN_AS else quantity(da)
    return textwrap.fill(words, _HEADING_WIDTH)


def with_units(words: str, da: xr.DataArray) -> str:
    units = printable(da.attrs.get("units", ""))
    return words if units in ("", "1") else f"{words} [{units}]"


def step(result: xr.DataArray) -> str:
    """The time between samples: "1 month", "6 hours", or a bare number along plain numbers."""
    number, unit = _step(result)
    return counted(number, unit) if unit in _NOUNS else f"{number:g} {unit}".strip()


def samples(name: str, result: xr.DataArray) -> str:
    """Label an axis that counts samples, with the step if the result knows it."""
    number, unit = _step(result)
    if number == 1 and unit in (*_NOUNS, ""):
        return f"{name} [{unit or 'sample'}s]"
    return f"{name} [steps of {step(result)}{'' if unit else ' time units'}]"


def coordinate(coord: xr.DataArray, result: xr.DataArray) -> str:
    """Label the axis of a dimension that an analysis has added."""
    return samples(printable(coord.name), result) if _counts_samples(coord) else quantity(coord)


def span(count: float, result: xr.DataArray) -> str:
    """So many samples: "120 months", or "120 samples" where the step has no unit."""
    number, unit = _step(result)
    return counted(count * number, unit) if unit in _NOUNS else counted(count, "sample")


def lead(coord: xr.DataArray, result: xr.DataArray) -> str:
    """One lead: "6 months", or "lead 6" where the step has no unit."""
    words = position(coord, result)
    return f"lead {words}" if words.isdigit() else words


def place(da: xr.DataArray) -> str:
    """The scalar coordinates that say which part of the data this is."""
    scalars = [each for each in da.coords.values() if not each.ndim and not _is_bookkeeping(each)]
    names_first = sorted(scalars, key=lambda each: each.dtype.kind in "iuf")[:_TITLE_COORDS]
    return ", ".join(f"{printable(each.name)} = {position(each, da)}" for each in names_first)


def selection(da: xr.DataArray) -> str:
    """What was analysed, and which part of it."""
    subject = printable(da.attrs.get("input_name", ""))
    on_the_axis = f" {subject} " in f" {quantity(da)} "  # as in "sst anomalies"
    means = f"means of {span(da.attrs['average'], da)}" if _is_of_means(da) else ""
    return joined(["" if on_the_axis else subject, means, place(da)])


def _is_of_means(da: xr.DataArray) -> bool:
    return "time_step" in da.attrs and isinstance(da.attrs.get("average"), int | np.integer)


def joined(parts: Iterable[str], between: str = "; ") -> str:
    return between.join(filter(None, parts))


def along(da: xr.DataArray | xr.Dataset, dim: Hashable) -> list[str]:
    """Name each position of a dimension: by its coordinate, else by strings along it."""
    names = [c for c in da.coords.values() if c.dims == (dim,) and c.dtype.kind in "OSUT"]
    coord = da[dim] if dim in da.coords or not names else names[0]
    return [text(value) for value in coord.values]


def series_names(da: xr.DataArray | xr.Dataset, dims: Collection[Hashable]) -> list[str]:
    """Name each series of `dims`, in C order. Numbers mean little without their dimension."""
    columns = []
    for dim in dims:
        names = along(da, dim)
        bare = da[dim].dtype.kind in "iufb" and names == [text(each) for each in da[dim].values]
        columns.append([f"{printable(dim)} = {name}" for name in names] if bare else names)
    return [
        ", ".join(column[i] for column, i in zip(columns, index, strict=True))
        for index in np.ndindex(*map(len, columns))
    ]


def named_indexes(
    da: xr.DataArray | xr.Dataset, dims: Sequence[Hashable]
) -> list[tuple[str, dict[Hashable, int]]]:
    """Each series of `dims`: its name, and what `isel` takes to select it."""
    indexes = np.ndindex(*(da.sizes[dim] for dim in dims))
    named = zip(series_names(da, dims), indexes, strict=True)
    return [(name, dict(zip(dims, index, strict=True))) for name, index in named]


def text(value: Any) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(text, value))
    if isinstance(value, bytes):
        return printable(as_text(np.array([value]))[0])
    if isinstance(value, float | np.floating):
        return f"{value:g}"
    if isinstance(value, np.datetime64):
        return str(np.datetime_as_string(value, unit="auto"))
    if isinstance(value, np.timedelta64) and not np.isnat(value):
        counts = ((value / np.array(1, f"m8[{code}]"), noun) for code, noun in UNITS.values())
        return next(counted(count, noun) for count, noun in counts if count % 1 == 0)
    if hasattr(value, "calendar"):
        return str(value).removesuffix(" 00:00:00")
    return printable(value)


def rounded(value: float) -> str:
    """Three figures, or a whole number in place of an exponent."""
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e9 else f"{value:.3g}"


def _step(result: xr.DataArray) -> tuple[float, str]:
    """Read `time_step`, such as "6h", "1 month" or "0.01". A unit that we know comes singular."""
    written = printable(result.attrs.get("time_step", "1"))
    parts = re.fullmatch(r"([\d.]+(?:e[-+]\d+)?)(.*)", written)
    if parts is None:
        return 1, written
    number, unit = float(parts[1]), parts[2].strip()
    code, _, remark = parts[2].partition(" ")  # a code follows the number without a space
    if code in _DURATIONS and remark:  # "5min in session"
        return number, f"{_DURATIONS[code]}{'' if number == 1 else 's'} {remark}"
    unit = _DURATIONS.get(code, unit)
    return number, unit.removesuffix("s") if unit.removesuffix("s") in _NOUNS else unit


def position(coord: xr.DataArray, result: xr.DataArray) -> str:
    number, unit = _step(result)
    if _counts_samples(coord) and unit in _NOUNS:
        return counted(coord.item() * number, unit)
    return text(coord.values[()])


def _counts_samples(coord: xr.DataArray) -> bool:
    """Tell our lag or lead from a coordinate of that name which the input brought along."""
    return bool(coord.attrs.get("long_name") == f"{coord.name} in samples")


def _is_bookkeeping(coord: xr.DataArray) -> bool:
    count = coord.coords.get(str(coord.name).removesuffix("_time"))
    if count is not None and count.name != coord.name and _counts_samples(count):
        return True  # `lead_time` repeats `lead`
    return (
        coord.name in _REPORTED
        or bool(coord.attrs.keys() & {"grid_mapping_name", "crs_wkt", "flag_masks"})
        or coord.attrs.get("standard_name") == "forecast_reference_time"
    )
