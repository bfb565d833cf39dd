"""An analysis' array, as the shell names it: one variable of some files, or several."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

import xarray as xr

from xr_embed.fronts.archives.catalogue import Catalogue, read_catalogue
from xr_embed.fronts.archives.opening import lazy_array
from xr_embed.fronts.archives.variables import list_variables
from xr_embed.mapping.angles import without_wraps
from xr_embed.mapping.pairing import paired
from xr_embed.mapping.places import is_latitude, is_longitude
from xr_embed.wording import listed

VARIABLE = "variable"  # the dimension along which several lie, as in `Dataset.to_dataarray`
DRIVER = "driver"


@dataclass(frozen=True)
class Input:
    """`names` is a variable, or a list "u,v" whose items may be patterns such as "nino*"."""

    paths: Sequence[Path]
    names: str | None
    sel: Mapping[str, str] | None = None  # its own, in place of the job's

    def apart(self, dim: Hashable | None) -> list["Input"]:
        """An input for each variable, which may then have a grid and a period of its own."""
        holders = self._holders(dim) or {self.names: self.paths}
        return [Input(paths, name, self.sel) for name, paths in holders.items()]

    def read(
        self, dim: Hashable | None, sel: Mapping[str, str], *, skip_absent: bool = False
    ) -> "Variables":
        """Read the labels. With `skip_absent`, `sel` may name coordinates that the files lack."""
        holders = self._holders(dim)
        if self.sel is not None:
            sel, skip_absent = self.sel, False
        catalogues = [
            read_catalogue(paths, name, dim, sel, skip_absent=skip_absent)
            for name, paths in (holders or {self.names: self.paths}).items()
        ]
        return Variables(catalogues, list(map(str, holders)))

    def _holders(self, dim: Hashable | None) -> dict[str | None, Sequence[Path]]:
        """The files that hold each variable of a list or pattern; nothing for a single name."""
        if self.names is None or not set(self.names) & set(",*?["):
            return {}
        held: dict[str, list[Path]] = {}
        for path in self.paths:
            for name in list_variables(path, dim):
                held.setdefault(name, []).append(path)
        if self.names in held:  # a name that exists is no pattern
            return {}
        holders: dict[str | None, Sequence[Path]] = {}
        for item in self.names.rstrip(",").split(","):
            matches = [item] if item in held else [n for n in held if fnmatchcase(n, item.strip())]
            if not matches:
                within = "" if item == self.names else f", which '{self.names}' lists"
                raise ValueError(
                    f"the input has no variable '{item}'{within}; give any of: {listed(held)}"
                )
            holders |= {name: held[name] for name in matches}
        return holders


@dataclass(frozen=True)
class Variables:
    catalogues: Sequence[Catalogue]
    names: Sequence[str]  # along `VARIABLE`; none if a single variable was asked for

    def open(self, staging: Path | None) -> xr.DataArray:
        arrays = [lazy_array(each, staging) for each in self.catalogues]
        if not self.names:
            return arrays[0]
        # Once they are stacked, they no longer say which of them is an angle.
        times = [each.source.dims[-1] for each in self.catalogues]
        return _stacked(dict(zip(self.names, map(without_wraps, arrays, times), strict=True)))


def as_drivers(da: xr.DataArray, dim: str, time: Hashable) -> xr.DataArray:
    """Give `dim` and its coordinates names of their own, so that it broadcasts against itself."""
    series = [each for each in da.dims if each != time]
    if dim not in series:
        mend = f"give one of: {listed(series)}" if series else "give several, as in --var A,B,C"
        raise ValueError(f"pairs={dim!r} is not a dimension along which series lie; {mend}")
    along = {name: f"{DRIVER}_{name}" for name, each in da.coords.items() if dim in each.dims}
    renamed = da.rename(along | {dim: DRIVER})
    for name in along.keys() - {dim}:  # the pairs lie on the map where the driven series do
        if is_latitude(da[name]) or is_longitude(da[name]):
            renamed = renamed.drop_vars(along[name])
    return renamed


def _stacked(arrays: Mapping[str, xr.DataArray]) -> xr.DataArray:
    first_name, first = next(iter(arrays.items()))
    if VARIABLE in (*first.dims, *first.coords):
        raise ValueError(f"the input already has a '{VARIABLE}'; give one variable, or rename that")
    alike = []
    for name, each in arrays.items():
        if each.sizes != first.sizes:
            raise ValueError(
                f"'{first_name}' is over {_shape(first)} and '{name}' over {_shape(each)}; give "
                "variables on one grid and period, or --sel what they share"
            )
        alike.append(paired(first, each, f"'{name}'").rename(name))
    try:  # a coordinate on which they differ, such as the height, is left out
        stacked = xr.merge(alike, compat="minimal", join="exact", combine_attrs="drop_conflicts")
    except ValueError as error:
        raise ValueError(
            f"the variables {listed(arrays)} differ in their stamps or labels; give variables on "
            "one grid and period"
        ) from error
    result = stacked.to_dataarray(VARIABLE, name=listed(arrays))
    units = {str(each.attrs.get("units")) for each in alike}
    result.attrs = {"units": first.attrs["units"]} if units == {first.attrs.get("units")} else {}
    result.encoding = dict(first.encoding)
    return result


def _shape(da: xr.DataArray) -> str:
    return "(" + ", ".join(f"{dim}: {size:,}" for dim, size in da.sizes.items()) + ")"
