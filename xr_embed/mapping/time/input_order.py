"""A result along time, put back into the rows and the order of dimensions that the input has."""

import numpy as np
import xarray as xr

from xr_embed.mapping.time.axis import TimeAxis


def in_input_order(result: xr.DataArray, da: xr.DataArray, axis: TimeAxis) -> xr.DataArray:
    result = result.transpose(*da.dims)
    if len(axis.slots) in (da.sizes[axis.dim], 0):
        return result.isel({axis.dim: axis.rows})  # a reversal undoes itself
    source = np.full(da.sizes[axis.dim], -1)
    source[axis.rows] = np.arange(len(axis.slots))
    restored = result.variable.isel({axis.dim: source}).where(xr.Variable([axis.dim], source >= 0))
    return xr.DataArray(restored, da.coords, name=result.name, attrs=result.attrs)
