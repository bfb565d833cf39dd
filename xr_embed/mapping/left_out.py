"""Which variables of a state took no part in a result."""

from collections.abc import Hashable

import numpy as np
import xarray as xr

from xr_embed.mapping.metadata import Output, write_zeros_too
from xr_embed.wording import listed, printable

LEFT_OUT = "left_out"
MARK = Output("whether the variable is left out of the state", dtype=bool)


def with_left_out(result: xr.Dataset, marks: xr.DataArray | None) -> xr.Dataset:
    """Add the marks with their labels, unless the result has other series under those names."""
    if marks is None or not _fits(marks, result):
        return result
    variable = xr.Variable(marks.dims, marks.data, result.attrs | MARK.all_attrs())
    write_zeros_too(variable)
    own = marks.drop_vars([name for name in marks.coords if name in result.variables])
    return result.assign({LEFT_OUT: xr.DataArray(variable, own.coords)})


def names_left_out(result: xr.Dataset) -> str:
    """List those that any of its states went without. The cells of a field have no names."""
    if LEFT_OUT not in result.data_vars or result.attrs.get("weights", "").startswith("area"):
        return ""
    marks = result[LEFT_OUT]
    per_state = result["variables_used"].dims if "variables_used" in result.variables else ()
    marks = marks.any(per_state)
    labels = [_labels(marks, dim) for dim in marks.dims]
    return listed(
        " ".join(each[at] for each, at in zip(labels, place, strict=True))
        for place in np.argwhere(marks.values)
    )


def _labels(marks: xr.DataArray, dim: Hashable) -> list[str]:
    names = [
        each for each in marks.coords.values() if each.dims == (dim,) and each.dtype.kind in "OSUT"
    ]
    return [printable(each) for each in (names[0] if names else marks[dim]).values]


def _fits(marks: xr.DataArray, result: xr.Dataset) -> bool:
    theirs = {*result.variables, *result.dims}
    return LEFT_OUT not in theirs and all(
        dim in result.dims and marks[dim].variable.equals(result[dim].variable)
        for dim in marks.dims
        if dim in theirs
    )
