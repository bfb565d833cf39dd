"""The files of an archive as one array: its labels, and the source of its values."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from xr_embed.fronts.archives.files import fingerprint
from xr_embed.fronts.archives.headers import placeholders, read_header
from xr_embed.fronts.archives.joining import join
from xr_embed.fronts.archives.selection import positions
from xr_embed.fronts.archives.source import Source


@dataclass(frozen=True, eq=False)
class Catalogue:
    source: Source
    labels: xr.DataArray  # the selected array, with placeholders for values
    bounds: Mapping[Hashable, xr.Variable]
    history: str


def read_catalogue(
    paths: Sequence[Path],
    var: Hashable | None,
    dim: Hashable | None,
    sel: Mapping[Any, object],
    *,
    skip_absent: bool = False,
) -> Catalogue:
    """With `skip_absent`, `sel` may name coordinates that the variable lacks."""
    state = fingerprint(paths)
    first = read_header(paths[0], var, dim, alone=len(paths) == 1)
    others = (read_header(path, first.part.var, dim, alone=False) for path in paths[1:])
    files, rows, whole = join(chain([first], others))
    dim = files[0].dim

    chosen = positions(whole, sel, dim, skip_absent=skip_absent)
    times = chosen[dim] = np.atleast_1d(chosen.get(dim, np.arange(whole.sizes[dim])))
    fixed = {name: each for name, each in chosen.items() if isinstance(each, int)}
    cells = [name for name in whole.dims if name != dim and name not in fixed]
    picks = {name: np.asarray(chosen.get(name, np.arange(whole.sizes[name]))) for name in cells}
    source = Source(
        paths=paths,
        state=state,
        parts=[each.part for each in files],
        dtype=whole.dtype,
        dims=(*cells, dim),
        # In the file's order, or a chunk with both ends of a circle of longitudes is read twice.
        picks=[*map(np.sort, picks.values()), np.concatenate(rows)[times]],
        file_of=np.repeat(np.arange(len(files)), list(map(len, rows)))[times],
        fixed=fixed,
        orders={name: p.argsort().argsort() for name, p in picks.items() if any(np.diff(p) < 0)},
    )
    bounds = {name: each.isel(chosen, missing_dims="ignore") for name, each in first.bounds.items()}
    return Catalogue(source, _selected(whole, chosen, source), bounds, first.history)


def _selected(whole: xr.DataArray, chosen: Mapping[Any, Any], source: Source) -> xr.DataArray:
    """Select the labels alone: indexing the placeholders would allocate them."""
    sizes = dict(zip(source.dims, source.shape, strict=True))
    dims = [name for name in whole.dims if name in sizes]
    coords = whole.coords.to_dataset().isel(chosen, missing_dims="ignore").coords
    values = placeholders(tuple(sizes[name] for name in dims), whole.dtype)
    labels = xr.DataArray(values, coords, dims, whole.name, whole.attrs)
    labels.encoding = whole.encoding
    return labels
