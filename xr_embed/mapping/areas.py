"""What is each cell's area? That of the cell measure, or else that which the places imply."""

import re
from collections.abc import Container, Hashable, Mapping
from typing import Any

import numpy as np
import xarray as xr

from xr_embed.kernels import Floats
from xr_embed.mapping import grids, places
from xr_embed.mapping.coordinates import unlabelled
from xr_embed.mapping.decoding import real_numbers

_STANDARD_NAME = "cell_area"
_NAMES = re.compile(r"cell_?area|area_?cell[a-z]?|[tu]area", re.IGNORECASE)
_SOLID_ANGLE = re.compile(r"sr|steradians?|rad(ian)?s?(\^|\*\*)?2")
_SURFACE = re.compile(r"[ck]?m(\^|\*\*)?[2²]")
_STATIONS = re.compile(r"station|site|gauge", re.IGNORECASE)
_FEWEST_REDUCED = 24  # points; the places of fewer are not even read


def is_cell_measure(name: Hashable, variable: xr.Variable) -> bool:
    """A plain "area" along one dimension may be that of a catchment."""
    units = str(variable.attrs.get("units"))
    fits = _SOLID_ANGLE.fullmatch(units) or (variable.ndim > 1 and _SURFACE.fullmatch(units))
    is_marked = str(variable.attrs.get("standard_name")) == _STANDARD_NAME
    is_named = _NAMES.fullmatch(str(name)) or (str(name).lower() == "area" and fits)
    return variable.dtype.kind in "iuf" and bool(is_marked or is_named)


def named_measure(attrs: Mapping[Any, Any], coords: Container[Hashable]) -> str | None:
    """The coordinate that `cell_measures` gives as the area, if it is there."""
    match = re.search(r"\barea:\s*(?:\S*/)?(\S+)", str(attrs.get("cell_measures")))
    return match[1] if match and match[1] in coords else None


def with_marked_measure(da: xr.DataArray) -> xr.DataArray:
    """Let the measure say what it is, since results keep coordinates but not `cell_measures`."""
    name = named_measure(da.encoding | da.attrs, da.coords)
    if name is None or is_cell_measure(name, da.coords.variables[name]):
        return da
    measure = da.coords.variables[name].copy(deep=False)
    measure.attrs = {**measure.attrs, "standard_name": _STANDARD_NAME}
    return da.assign_coords({name: measure})


def cell_areas(da: xr.DataArray, dims: tuple[Hashable, ...]) -> xr.Variable | None:
    """Over those of `dims` that span a map; None if they hold no cells, as stations do not.

    They add up to the cosines of the latitudes, which is what they are on a regular grid. A cell
    of unknown area has NaN. Lazy coordinates give lazy areas, but for those of a reduced grid.
    """
    own = unlabelled(da, *(dim for dim in da.dims if dim not in dims))
    north, east = _places(own)
    measure = _measure(own)
    given = [each for each in (north, east, measure) if each is not None]
    spanned = list(dict.fromkeys(dim for each in given for dim in each.dims))
    if len(spanned) == 1 and ((north is None) != (east is None) or _are_stations(own, spanned[0])):
        return None
    if measure is not None:
        areas = measure.where((measure > 0) & (measure < np.inf))
    elif north is None or east is None:
        return None
    elif len(spanned) > 1:
        areas = _on_whole_maps(north, east, spanned)
    elif north.size < _FEWEST_REDUCED:
        return None
    elif (reduced := grids.reduced_areas(north.values, east.values)) is not None:
        areas = xr.Variable(spanned, reduced)
    else:
        return None
    usual = xr.ones_like(areas) if north is None else north.copy(data=grids.cosine(north.data))
    scaled: xr.Variable = areas * ((usual + 0 * areas).sum() / (0 * usual + areas).sum())
    return scaled


def _places(da: xr.DataArray) -> tuple[xr.Variable | None, xr.Variable | None]:
    """In degrees, with NaN for a fill value. Those about a rotated pole serve as well as any."""
    north, east = places.latitude(da), places.longitude(da)
    if north is None and east is None:
        north, east = places.rotated(da)
    return _degrees(north, 90), _degrees(east, 720)


def _degrees(place: xr.DataArray | None, most: float) -> xr.Variable | None:
    if place is None:
        return None
    degrees = place.variable.to_base_variable().astype(float)
    if str(place.attrs.get("units")).startswith("rad"):
        degrees = (degrees * (180 / np.pi)).round(4)  # single precision overshoots a pole
    known: xr.Variable = degrees.where(abs(degrees) <= most)
    return known


def _measure(da: xr.DataArray) -> xr.Variable | None:
    coords = da.coords.variables
    marked = [name for name, each in coords.items() if is_cell_measure(name, each)]
    for name in (named_measure(da.encoding | da.attrs, coords), *marked):
        if name is not None and coords[name].ndim:
            return real_numbers(da[name]).variable.to_base_variable().astype(float)
    return None


def _are_stations(da: xr.DataArray, dim: Hashable) -> bool:
    """Points that were picked from a grid still carry the areas of its cells."""
    roles = [str(each.attrs.get("cf_role")) for each in da.coords.values() if dim in each.dims]
    return "timeseries_id" in roles or bool(_STATIONS.search(str(dim)))


def _on_whole_maps(north: xr.Variable, east: xr.Variable, dims: list[Hashable]) -> xr.Variable:
    sizes = {**north.sizes, **east.sizes}
    dims = sorted(dims, key=sizes.__getitem__)  # the tiles of a cubed sphere come first
    whole = [each if each.chunks is None else each.chunk(-1) for each in (north, east)]
    areas: xr.Variable = xr.apply_ufunc(
        _mesh_areas,
        *(each.set_dims(sizes) for each in whole),
        input_core_dims=[dims, dims],
        output_core_dims=[dims],
        dask="parallelized",
        output_dtypes=[float],
    )
    return areas


def _mesh_areas(north: Floats, east: Floats) -> Floats:
    areas = np.empty(north.shape)
    for tile in np.ndindex(north.shape[:-2]):
        areas[tile] = grids.mesh_areas(north[tile], east[tile])
    return areas
