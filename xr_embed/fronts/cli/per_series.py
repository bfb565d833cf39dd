"""A value for each series, from a file: a delay, a dimension or a p-value, or weights."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import xarray as xr

from xr_embed.fronts.archives.files import find_files
from xr_embed.fronts.archives.formats import opened
from xr_embed.fronts.archives.selection import positions
from xr_embed.mapping.pairing import paired


def read_per_series(path: Path, name: str) -> xr.DataArray:
    with opened(find_files(path)[0]) as result:
        if name not in result.data_vars:
            maker = {"tau": "estimate", "d": "estimate", "lags": "select-lags"}.get(name)
            example = f", such as a result of xr-embed {maker}" if maker else ""
            raise ValueError(f"{path} has no variable '{name}'; give a file that has{example}")
        stored = result[[name]].load()
    durations = xr.coders.CFTimedeltaCoder(decode_via_units=False)
    with suppress(ValueError):  # "months since" stay numbers, as they do in the data
        stored = xr.decode_cf(stored, decode_timedelta=durations)
    return stored[name]


def selected(
    values: xr.DataArray, whole: xr.DataArray, sel: Mapping[str, str], source: str
) -> xr.DataArray:
    """Take from `values` the series that `sel` takes from `whole`, in whatever order they stand."""
    values = paired(whole, values, source)
    for dim in set(values.dims) & set(whole.dims):
        names = [name for name in (dim, *whole.coords) if whole[name].dims == (dim,)]
        if not (along := {name: sel[name] for name in sel if name in names}):
            continue
        found = positions(whole, along)[dim]
        if all(name in whole.coords and name in values.coords for name in along):
            values = values.isel(positions(values, along))
        elif values.sizes[dim] == whole.sizes[dim]:
            values = values.isel({dim: found})
        # Otherwise it is of a part already, which the analysis pairs, unless one series is left.
        elif isinstance(found, int):
            raise ValueError(
                f"{source} holds other series along '{dim}' than the data; give a result of the "
                "whole data, or of the same --sel"
            )
    return values
