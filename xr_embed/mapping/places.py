"""Which of an array's coordinates are latitude and longitude."""

from collections.abc import Callable

import xarray as xr

# Names, standard names and the spellings of the units that the CF conventions allow.
_NORTH = {"lat", "latitude", "nav_lat"} | {
    degree + north for degree in ("degree", "degrees") for north in ("_north", "_n", "n")
}
_EAST = {"lon", "longitude", "nav_lon"} | {
    degree + east for degree in ("degree", "degrees") for east in ("_east", "_e", "e")
}


def is_latitude(coord: xr.DataArray) -> bool:
    return _is_called(coord, _NORTH)


def is_longitude(coord: xr.DataArray) -> bool:
    return _is_called(coord, _EAST)


def latitude(da: xr.DataArray) -> xr.DataArray | None:
    """The first latitude among the coordinates that is not a scalar."""
    return _first(da, is_latitude)


def longitude(da: xr.DataArray) -> xr.DataArray | None:
    """The first longitude among the coordinates that is not a scalar."""
    return _first(da, is_longitude)


def rotated(da: xr.DataArray) -> tuple[xr.DataArray | None, xr.DataArray | None]:
    """The latitude and the longitude about a rotated pole."""
    north = _first(da, lambda each: _is_called(each, {"rlat", "grid_latitude"}))
    return north, _first(da, lambda each: _is_called(each, {"rlon", "grid_longitude"}))


def _first(da: xr.DataArray, fits: Callable[[xr.DataArray], bool]) -> xr.DataArray | None:
    return next((each for each in da.coords.values() if each.ndim and fits(each)), None)


def _is_called(coord: xr.DataArray, words: set[str]) -> bool:
    said = (coord.name, coord.attrs.get("standard_name"), coord.attrs.get("units"))
    return coord.dtype.kind in "iuf" and any(str(each).lower() in words for each in said)
