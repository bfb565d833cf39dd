"""The count of the wild values that were taken for gaps, and how an array keeps them."""

import numpy as np
import xarray as xr

from xr_embed.mapping.metadata import Output

WILD = "wild_values"
COUNT = {WILD: Output("number of wild values that were taken for gaps", dtype=np.int32)}
KEEP = "keep_wild_values"  # an attribute


def keeps_wild_values(da: xr.DataArray) -> bool:
    return str(da.attrs.get(KEEP)) in ("1", "1.0", "True")


def counted_in_attrs(result: xr.Dataset) -> xr.Dataset:
    """For results that are plain curves or series: any wild values are counted in an attribute.

    A lazy count is left out. As a coordinate, it would be computed whenever two arrays meet.
    """
    total, result = _total(result), result.drop_vars(WILD)
    if not total:
        return result
    return result.assign({name: each.assign_attrs({WILD: total}) for name, each in result.items()})


def plain_result(result: xr.Dataset, name: str) -> xr.DataArray:
    """One variable of `counted_in_attrs`."""
    return result[name].assign_attrs({WILD: total}) if (total := _total(result)) else result[name]


def _total(result: xr.Dataset) -> int:
    count = result.variables[WILD].data
    return int(count.sum()) if isinstance(count, np.ndarray) else 0


def with_more_wild_values(result: xr.Dataset, more: xr.Variable) -> xr.Dataset:
    """Add those of an array that was screened beforehand."""
    own = result.variables[WILD]
    more = more.sum([dim for dim in more.dims if dim not in own.dims])
    if own.chunks is not None:
        more = more.chunk({dim: own.chunksizes[dim] for dim in more.dims})
    return result.assign({WILD: own.copy(data=(own + more).astype(own.dtype).data)})
