"""The order of a file's dimensions, and what else CDO needs to read it.

CDO knows steps, levels and a map. It takes the unlimited dimension for the steps, whatever it is.
"""

from collections.abc import Hashable, Sequence

import xarray as xr

from xr_embed.mapping.coordinates import unlabelled
from xr_embed.mapping.places import latitude, longitude

_CHUNK_BYTES = 1 << 22
_SMALL_BYTES = 1 << 24  # a larger variable is stored in the chunks that it is written in
_MOST_IN_A_STEP = 3  # dimensions


def laid_out(result: xr.Dataset, source: xr.DataArray, time: Hashable | None) -> xr.Dataset:
    """Put time first, then the method's own dimensions, then the `source`'s, with the map last."""
    times = (time, "init", "lead" if "valid_time" in result.coords else None)
    first = [dim for dim in times if dim in result.dims][:1]
    horizontal = _horizontal(unlabelled(source, time))
    series = [*(dim for dim in source.dims if dim not in horizontal), *horizontal]
    place = {dim: number for number, dim in enumerate(series, 1)} | dict.fromkeys(first, -1)

    def ordered(dims: Sequence[Hashable]) -> list[Hashable]:
        return sorted(dims, key=lambda dim: place.get(dim, 0))

    steps = _steps([ordered(each.dims) for each in result.data_vars.values()], first, horizontal)
    place |= dict.fromkeys(steps, -1)
    result = result.assign(
        {name: each.variable.transpose(*ordered(each.dims)) for name, each in result.items()}
    )
    result.encoding = {"unlimited_dims": set(steps)}
    return result


def for_netcdf(result: xr.Dataset) -> xr.Dataset:
    result = result.copy()
    steps = result.encoding.get("unlimited_dims", set())
    for name, variable in result.variables.items():
        if variable.chunks and variable.nbytes > _SMALL_BYTES:
            variable.encoding["chunksizes"] = variable.data.chunksize
        elif variable.ndim > 1 and variable.size and steps.intersection(variable.dims):
            variable.encoding["chunksizes"] = _slab(variable)
        if name in result.dims and _holds_text(variable):
            variable.encoding["dtype"] = "S1"  # CDO skips all that lies along netCDF-4's strings
    if result.dims:  # CDO reads no file without any, and would crash on its grid
        for name in result.data_vars:
            _name_the_grid(result, name, steps)
    return result


def _steps(
    shapes: list[list[Hashable]], time: list[Hashable], horizontal: list[Hashable]
) -> list[Hashable]:
    """Time, unless only a variable without it has too many dimensions to do without steps."""
    wide = [dims for dims in shapes if len(dims) > _MOST_IN_A_STEP]
    if not wide or any(dims[:1] == time for dims in wide):
        return time
    timed = {dim for dims in shapes if dims[:1] == time for dim in dims}
    return [dim for dim in wide[0] if dim not in (*timed, *horizontal)][:1] or time


def _horizontal(da: xr.DataArray) -> list[Hashable]:
    found = (each for each in (latitude(da), longitude(da)) if each is not None)
    return list(dict.fromkeys(dim for each in found for dim in each.dims))


def _slab(variable: xr.Variable) -> tuple[int, ...]:
    """The library would make a chunk of each step, however few values it holds."""
    steps, *rest = variable.shape
    return (min(max(_CHUNK_BYTES * steps // variable.nbytes, 1), steps), *rest)


def _holds_text(coord: xr.Variable) -> bool:
    return coord.dtype.kind in "UO" and all(isinstance(each, str) for each in coord.values.flat)


def _name_the_grid(result: xr.Dataset, name: Hashable, steps: set[Hashable]) -> None:
    """CDO would take a single number for a coordinate, and leads by stations for a map."""
    variable, da = result.variables[name], result[name]
    north, east = latitude(da), longitude(da)
    if not da.dims:
        variable.attrs["CDI_grid_type"] = "generic"
    if north is None or east is None or not north.dims == east.dims == da.dims[-1:]:
        return
    for each in (north, east):  # CDO would look for a dimension of each
        result.variables[each.name].attrs.pop("axis", None)
    if len(set(da.dims) - steps) < _MOST_IN_A_STEP:
        variable.attrs["CDI_grid_type"] = "unstructured"
    else:  # without their places, stations can be one side of a map
        others = da.coords.keys() - {north.name, east.name, *da.dims}
        variable.encoding["coordinates"] = " ".join(sorted(map(str, others))) or None
