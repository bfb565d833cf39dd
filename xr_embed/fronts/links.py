"""Who drives whom, read from a result of `transfer_entropy` or `cross_map`.

Both are evidence that the argument drives the array. Plots and summaries take the direction from
here alone.
"""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import xarray as xr

from xr_embed.analyses.multiple_testing import FALSE_DISCOVERY_RATE, q_values
from xr_embed.fronts.plots import labels
from xr_embed.wording import printable


@dataclass(frozen=True)
class Links:
    """`table` has a value for each pair: `measure`, and perhaps `lag`, `p_value` and `q_value`."""

    table: xr.Dataset
    measure: str

    @property
    def strength(self) -> xr.DataArray:
        return self.table[self.measure]

    @property
    def passed(self) -> xr.DataArray:
        return self.table["q_value"] <= FALSE_DISCOVERY_RATE

    @property
    def is_tested(self) -> bool:
        return "q_value" in self.table

    def sides(self) -> tuple[xr.DataArray, xr.DataArray]:
        """The names of each pair's driver and of what it drives."""
        like, drivers = self.strength, driver_dims(self.strength)
        driven = [dim for dim in like.dims if dim not in drivers]
        first, second = parties(like)
        differ = are_two_quantities(like)
        return _named(like, drivers, first, differ), _named(like, driven, second, differ)


def links_of(result: xr.Dataset) -> Links:
    """All tests are one family. Of several lags of `cross_map`, the most skilful is kept."""
    measure = "transfer_entropy" if "transfer_entropy" in result else "corr"
    if "library_size" in result.dims:
        result = result.sel(library_size=result["library_size"].max())
    wanted = [name for name in (measure, "lag", "p_value", "status") if name in result.data_vars]
    table = result[wanted].compute()
    differ = ~_with_itself(table, measure)
    table = table.assign({name: table[name].where(differ) for name in wanted if name != "status"})
    if "p_value" in table and table["p_value"].count():
        table["q_value"] = q_values(table["p_value"])
    if "lag" in table.dims:
        best = table[measure].fillna(-np.inf).argmax("lag")
        table = table.drop_vars("lag_time", errors="ignore").isel(lag=best).reset_coords("lag")
        table["lag"] = table["lag"].where(table[measure].notnull())
    for name in table.data_vars.keys() & result.data_vars.keys():
        table[name].attrs = result[name].attrs
    return Links(table, measure)


def parties(result: xr.DataArray) -> tuple[str, str]:
    """What to call the driver and the driven."""
    driver, driven = (printable(result.attrs.get(key, "")) for key in ("other_name", "input_name"))
    if driver == driven and driver:
        return f"the other {driver}", driven
    return driver or "the other", driven or "the data"


def question(result: xr.DataArray) -> str:
    """A title: what was asked, and of which part of the data."""
    driver, driven = parties(result)
    asked = "what drives" if driver_dims(result) else f"does {driver} drive"
    return labels.joined([f"{asked} {driven}{beyond(result)}?", labels.place(result)], "\n")


def beyond(result: xr.DataArray) -> str:
    given = result.attrs.get("given_name")
    return f", given {printable(given)}" if given else ""


def driver_dims(result: xr.DataArray) -> list[Hashable]:
    listed = f", {result.attrs.get('other_dims', '')}, "
    return [dim for dim in result.dims if f", {dim}, " in listed]


def panel_dims(result: xr.DataArray) -> tuple[Hashable, Hashable] | None:
    """The dimensions of drivers and of driven series, if it sets each against each."""
    drivers = driver_dims(result)
    driven = [dim for dim in result.dims if dim not in (*drivers, "lag", "library_size")]
    return (drivers[0], driven[0]) if len(drivers) == len(driven) == 1 else None


def are_two_quantities(result: xr.DataArray) -> bool:
    """Tell a panel of rain against one of temperature, whose labels alone would mislead."""
    names = {result.attrs.get(key) for key in ("other_name", "input_name")} - {None, ""}
    return len(names) == 2 and panel_dims(result) is not None and "variable" not in result.dims


def _with_itself(table: xr.Dataset, measure: str) -> xr.DataArray:
    """The diagonal of a panel against itself, which is no test. Two panels may share labels."""
    strength = table[measure]
    if (dims := panel_dims(strength)) is None:
        return xr.DataArray(False)
    drivers, driven = (np.array(labels.along(strength, dim), object) for dim in dims)
    diagonal = xr.DataArray(np.equal.outer(drivers, driven), dims=dims)
    if "p_value" in table:  # which is 1 for a copy
        return diagonal & (table["p_value"] == 1)
    return diagonal & bool(strength.attrs.get("other_name", "") == strength.attrs.get("input_name"))


def _named(like: xr.DataArray, dims: list[Hashable], whole: str, differ: bool) -> xr.DataArray:
    names = np.array(labels.series_names(like, dims) if dims else [whole], object)
    if dims and (differ or all(like[dim].dtype.kind in "iuf" for dim in dims)):
        names = f"{whole} at " + names
    spread = xr.Variable(dims, names.reshape([like.sizes[dim] for dim in dims]))
    return xr.DataArray(spread.set_dims(like.sizes))
