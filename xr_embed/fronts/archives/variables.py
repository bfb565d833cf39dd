"""Which variables of a file are series, and which only label or describe them."""

from collections.abc import Hashable, Iterable
from pathlib import Path

import xarray as xr

from xr_embed.fronts.archives.formats import group_names, opened
from xr_embed.mapping.time.dimension import find_time_dim
from xr_embed.mapping.time.stamps import holds_dates
from xr_embed.mapping.time.units import time_unit
from xr_embed.wording import listed

# The CF attributes that name other variables, which are then coordinates.
LINKS = ("coordinates", "bounds", "climatology", "cell_measures", "formula_terms", "grid_mapping")


def list_variables(path: Path, dim: Hashable | None = None) -> list[str]:
    """Name the variables that run along time; those in a group as "group/name"."""
    names = []
    for group in ["", *group_names(path)]:
        with opened(path, group) as dataset:
            names += [f"{group}/{name}".lstrip("/") for name in series_in(dataset, dim)]
    return names


def only_variable(path: Path, var: Hashable | None, dim: Hashable | None) -> str:
    """For a `var` that is open, or that the file lacks."""
    names = list_variables(path, dim)
    if var is None and len(names) == 1:
        return names[0]
    if not names:
        raise ValueError(f"{path} has no array of numbers; give another file")
    problem = "several variables; pass var=" if var is None else f"no variable '{var}'; give"
    raise ValueError(f"{path} has {problem} one of: {listed(names)}")


def series_in(dataset: xr.Dataset, dim: Hashable | None) -> list[Hashable]:
    """Leave out masks, cell areas, quality flags and the like, unless there is nothing else."""
    variables = dataset.variables
    numeric = [
        name
        for name in dataset.data_vars
        if variables[name].ndim and variables[name].dtype.kind in "biuf"
        if "inherited" not in variables[name].encoding
    ]
    helpers = linked(variables.values(), {*LINKS, "ancillary_variables"} - {"formula_terms"})
    main = [
        name
        for name in numeric
        if name not in helpers and not str(name).endswith(("_bnds", "_bounds"))
        if not is_dating(name, variables[name])
    ]
    if len(main) > 1 and not dim and "time" not in dataset.dims:
        widest = dataset[max(main, key=lambda name: variables[name].size)]
        try:
            dim = find_time_dim(widest.assign_coords(dates_of(dataset, widest)), None)
        except ValueError:
            return main
    return [name for name in main if (dim or "time") in variables[name].dims] or main or numeric


def linked(variables: Iterable[xr.Variable], keys: Iterable[str]) -> set[str]:
    """The words in these attributes that may name a variable. Free text simply names none."""
    words = set()
    for variable in variables:
        for key in keys:
            text = str(variable.attrs.get(key, variable.encoding.get(key, "")))
            # In "area: areacella" the first word is a role, but in "crs: x y" it is a variable.
            words.update((text.replace(":", " ") if key == "grid_mapping" else text).split())
    return {word.rpartition("/")[2] for word in words}


def dates_of(dataset: xr.Dataset, array: xr.DataArray) -> dict[Hashable, xr.Variable]:
    """The variables that may date a dimension of the array, whether or not it names them."""
    return {
        name: each
        for name, each in dataset.variables.items()
        if name != array.name and set(each.dims) <= set(array.dims) and is_dating(name, each)
    }


def is_dating(name: Hashable, variable: xr.Variable) -> bool:
    if variable.ndim != 1:
        return False
    units = str(variable.attrs.get("units"))
    if str(name).lower() == "age" and (time_unit(units).is_back or time_unit(units).is_geological):
        return True
    return name == "time" or " since " in units or holds_dates(xr.DataArray(variable))


def refuse_ragged(path: Path, dataset: xr.Dataset, dim: Hashable) -> None:
    """CF's ragged arrays lay all stations end to end, or interleave them, along one dimension."""
    for name, each in dataset.variables.items():
        counts = str(each.attrs.get("sample_dimension")) == dim and each.size > 1
        stations = dataset.sizes.get(str(each.attrs.get("instance_dimension")), 1)
        if counts or (each.dims == (dim,) and stations > 1):
            raise ValueError(
                f"{path} is a CF ragged array, in which '{name}' shares '{dim}' out among several "
                "series; give each a row of its own first, as the manual's page on archives shows"
            )
