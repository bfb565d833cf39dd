"""What results say about themselves, in forms that netCDF and Zarr can hold."""

import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum, IntFlag
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, DTypeLike

from xr_embed.kernels.base.status import Status

UNLISTED = "__"  # begins the name of an argument that results do not record

_TEMPERATURE = re.compile(
    r"(?<![a-z])(m?(?-i:K)|kelvins?|celsius|fahrenheit|(deg(rees?)?|°)[ _]?[cfk]|℃|℉)(?![a-z])",
    re.I,
)


@dataclass(frozen=True)
class Output:
    """One variable of a result. `dims` are its dimensions for one series; time comes first."""

    long_name: str
    dims: tuple[Hashable, ...] = ()
    units: str | None = "1"  # None leaves them unstated
    dtype: DTypeLike = np.float64
    attrs: Mapping[str, Any] = field(default_factory=dict)
    is_difference: bool = False  # of the data's values, as an error or an anomaly is

    def all_attrs(self) -> dict[str, Any]:
        units = {} if self.units is None else {"units": self.units}
        if self.is_difference and _TEMPERATURE.search(str(self.units)):
            units["units_metadata"] = "temperature: difference"  # 1 °C is then 1 K, not 274.15
        return {"long_name": self.long_name, **units, **self.attrs}


EMBEDDING = {"tau": Output("delay in samples"), "d": Output("embedding dimension")}
THEILER = {"theiler": Output("Theiler window in samples")}


def status_output(long_name: str) -> Output:
    return flag_output(long_name, words(Status))


def words(codes: type[IntEnum | IntFlag]) -> list[str]:
    return [name.lower() for name in codes.__members__]


def flag_output(long_name: str, meanings: Sequence[str]) -> Output:
    """A CF flag variable whose value is a position in `meanings`."""
    values = np.arange(len(meanings), dtype=np.int8)
    attrs = {"flag_values": values, "flag_meanings": " ".join(meanings)}
    return Output(long_name, dtype=np.int8, attrs=attrs)


def mask_output(long_name: str, meanings: Sequence[str]) -> Output:
    """A CF bit mask in which bit i stands for `meanings[i]`."""
    masks = (1 << np.arange(len(meanings))).astype(np.int16)
    attrs = {"flag_masks": masks, "flag_meanings": " ".join(meanings)}
    return Output(long_name, dtype=np.int16, attrs=attrs)


def count_coord(dim: Hashable, values: ArrayLike, long_name: str) -> xr.Variable:
    """Label a dimension of a result. Units of 1 would show as [1] in xarray's titles."""
    return xr.Variable([dim], values, {"long_name": long_name})


def dimension_coords(max_d: int) -> dict[Hashable, xr.Variable]:
    return {"dim": count_coord("dim", np.arange(1, max_d + 1), "embedding dimension")}


def parameter_attrs(parameters: Mapping[str, object]) -> dict[str, Any]:
    return {
        name: _storable(value)
        for name, value in parameters.items()
        if not name.startswith(UNLISTED)
    }


def _storable(value: object) -> object:
    if value is None:
        return "auto"
    if isinstance(value, xr.DataArray):
        return "per series"
    if isinstance(value, bool | np.bool_):
        return int(value)
    if isinstance(value, np.timedelta64):  # which passes for an integer
        return str(value)
    return value if isinstance(value, int | float | np.integer | np.floating) else str(value)


def keep_grid_mapping(source: xr.DataArray, result: xr.Variable) -> None:
    """Point to the source's map projection, if that travels along as a coordinate."""
    for old, new in ((source.attrs, result.attrs), (source.encoding, result.encoding)):
        if "grid_mapping" in old and str(old["grid_mapping"]) in source.coords:
            new["grid_mapping"] = old["grid_mapping"]


def keep_units_metadata(source: xr.DataArray, result: xr.Variable) -> None:
    """A forecast of temperature differences is one too."""
    if "units_metadata" in source.attrs and result.attrs.get("units") == source.attrs.get("units"):
        result.attrs.setdefault("units_metadata", source.attrs["units_metadata"])


def write_zeros_too(variable: xr.Variable) -> None:
    """Zarr would skip a chunk of whole numbers that are all 0, and state no fill value."""
    if variable.dtype.kind != "f":
        variable.encoding["write_empty_chunks"] = True
