"""What one file says about a variable: its layout, labels and attributes, but not its values."""

from collections.abc import Hashable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from xr_embed.fronts.archives.dates import decoded, inside_bounds
from xr_embed.fronts.archives.formats import opened
from xr_embed.fronts.archives.source import Part
from xr_embed.fronts.archives.variables import (
    LINKS,
    dates_of,
    linked,
    only_variable,
    refuse_ragged,
    series_in,
)
from xr_embed.mapping.areas import is_cell_measure, named_measure
from xr_embed.mapping.decoding import Decoder, without_storage
from xr_embed.mapping.pairing import identifies
from xr_embed.mapping.time.bounds import bounds_name, holds_instants
from xr_embed.mapping.time.dimension import find_time_dim
from xr_embed.mapping.time.stamps import holds_dates


@dataclass(frozen=True, eq=False)
class Header:
    part: Part
    array: xr.DataArray  # with placeholders for values
    dim: Hashable
    bounds: dict[Hashable, xr.Variable]  # of the cells, by the coordinate that they belong to
    history: str


def read_header(path: Path, var: Hashable | None, dim: Hashable | None, alone: bool) -> Header:
    """`alone` says that the file is the whole record."""
    group, _, name = str(var or "").strip("/").rpartition("/")
    with opened(path, group) as dataset:
        if var is None:
            names = set(series_in(dataset, dim))
            # The surface pressure that defines a model's levels is not what its file is about.
            names = names - linked(dataset.variables.values(), ["formula_terms"]) or names
            name = str(names.pop()) if len(names) == 1 else ""
        if name in dataset.variables and "inherited" not in dataset.variables[name].encoding:
            return _header(path, dataset, f"{group}/{name}".lstrip("/"), dim, alone)
    return read_header(path, only_variable(path, var, dim), dim, alone)


def placeholders(shape: tuple[int, ...], dtype: np.dtype[Any]) -> np.ndarray[Any, Any]:
    return np.broadcast_to(np.zeros((), dtype), shape)


def _header(path: Path, dataset: xr.Dataset, var: str, dim: Hashable | None, alone: bool) -> Header:
    source = dataset[var.rpartition("/")[2]]
    stored = source.dtype if source.dtype == bool else np.dtype(source.encoding["dtype"])
    if stored.kind not in "biuf" or len(set(source.dims)) < source.ndim:
        raise TypeError(
            f"'{var}' in {path} has dtype {stored} and the dimensions {source.dims}; "
            "pass var= a variable of real numbers, which has no dimension twice"
        )
    decoder = Decoder.of(stored, source.encoding | source.attrs, {"dtype": stored})
    attrs = {key: value for key, value in without_storage(source.attrs).items() if key not in LINKS}
    values = placeholders(source.shape, decoder.dtype)

    labels, dates = _labels(dataset, source), dates_of(dataset, source)
    coords = {
        name: _read(dataset, source, name)
        for name, each in (labels | dates).items()
        if each.ndim < 2
    }
    array = xr.DataArray(values, coords, source.dims, source.name, attrs)
    array = array if alone else _with_time(array, dim)
    try:
        dim = find_time_dim(array, dim)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
    refuse_ragged(path, dataset, dim)

    array = array.drop_vars(_spare_dates(array, source, dim, set(dates), set(labels)))
    # A coordinate that varies in both time and space is as large as the data.
    fixed = {n: each for n, each in dataset.variables.items() if dim not in (n, *each.dims)}
    for name, each in fixed.items():
        if name in (*array.coords, source.name) or not set(each.dims) <= set(array.dims):
            continue
        is_label = name in labels or is_cell_measure(name, each)
        if is_label or (each.ndim == 1 and identifies(xr.DataArray(each, name=name))):
            array.coords[name] = decoded(each)
    if (mapping := str(source.attrs.get("grid_mapping"))) in array.coords:
        array.encoding["grid_mapping"] = mapping
    if area := named_measure(source.attrs, array.coords):
        array.encoding["cell_measures"] = f"area: {area}"

    links = {name: str(fixed[name].attrs.get("bounds")) for name in array.coords if name in fixed}
    bounds = {name: fixed[link].compute() for name, link in links.items() if link in fixed}
    chunks = dict.fromkeys(source.dims, 1) | source.encoding.get("preferred_chunks", {})
    history = str(dataset.attrs.get("history", ""))
    return Header(Part(path, var, chunks, decoder), array, dim, bounds, history)


def _labels(dataset: xr.Dataset, source: xr.DataArray) -> dict[Hashable, xr.Variable]:
    """Find the coordinates that the file declares and that fit the variable."""
    declared = {*dataset.coords, *linked(dataset.variables.values(), LINKS)}
    return {
        name: each
        for name, each in dataset.variables.items()
        if name in declared and name != source.name and set(each.dims) <= set(source.dims)
    }


def _read(dataset: xr.Dataset, source: xr.DataArray, name: Hashable) -> xr.Variable:
    coordinate = dataset.variables[name]
    link = bounds_name(coordinate)
    if holds_instants(source) or " since " not in str(coordinate.attrs.get("units")):
        return decoded(coordinate)
    for each in (link, f"{name}_bnds", f"{name}_bounds"):
        if each in dataset.variables:
            return inside_bounds(coordinate, dataset.variables[each])
    stamps = decoded(coordinate)
    if link:  # the file has lost its bounds, so what its stamps stand for stays in doubt
        stamps.attrs["bounds"] = link
    return stamps


def _spare_dates(
    array: xr.DataArray,
    source: xr.DataArray,
    dim: Hashable,
    dates: set[Hashable],
    declared: set[Hashable],
) -> set[Hashable]:
    """Keep the dates that the variable names, else those that the file declares, else any."""
    along = {name for name in dates if array.coords.variables[name].dims == (dim,)}
    real = {name for name in along if holds_dates(array[name])}
    named = {dim, *linked([source.variable], ["coordinates"])}
    undeclared = dates - declared
    if real & named:
        return undeclared | (along - named)
    return undeclared if real & declared else undeclared - along


def _with_time(array: xr.DataArray, dim: Hashable | None) -> xr.DataArray:
    """Add the time dimension, if a file of one time step has left it out."""
    name = dim or ("time" if "time" in array.coords else "valid_time")
    if name not in array.coords or array[name].ndim:
        return array
    dated = any(array[d].dtype.kind == "m" or holds_dates(array[d]) for d in array.dims)
    return array if dated and dim is None else array.expand_dims([name])
