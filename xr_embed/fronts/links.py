"""Who drives whom, read from a result of `transfer_entropy`, `cross_map` or `network`.

All are evidence that the argument, or the series along `driver`, drives the array. Plots and
summaries take the direction from here alone.
"""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from xr_embed.analyses.multiple_testing import FALSE_DISCOVERY_RATE, q_values
from xr_embed.analyses.network import DRIVER
from xr_embed.fronts.plots import labels
from xr_embed.wording import printable

# A result is measured by the first of these that it holds.
MEASURES = ("transfer_entropy", "corr", "strength", "same_step", "link", "p_value", "lag")

_LEAST_LINEAR_SHARE = 0.25  # of a link's information, for the sign to describe it


@dataclass(frozen=True)
class Links:
    """`table` has a value for each pair: `measure`, and perhaps `lag`, `p_value` and `q_value`."""

    table: xr.Dataset
    measure: str
    given_too: int = 0  # pairs that are no test, because their driver is among those given

    @property
    def strength(self) -> xr.DataArray:
        return self.table[self.measure]

    @property
    def passed(self) -> xr.DataArray:
        if "link" in self.table:
            return self.table["link"] == 1
        return self.table["q_value"] <= self.level

    @property
    def level(self) -> float:
        return float(self.strength.attrs.get("level", FALSE_DISCOVERY_RATE))

    @property
    def is_tested(self) -> bool:
        return "q_value" in self.table or "link" in self.table

    @property
    def tests(self) -> int:
        return int(self.table.get("p_value", self.strength).count())

    @property
    def sign(self) -> xr.DataArray:
        """Of a network's links; 0 for one that a straight line misses, as through a square."""
        correlation = self.table["strength"]
        explained = 1 - 4 ** -self.table["transfer_entropy"]
        return correlation.copy(data=np.sign(correlation)).where(
            correlation**2 >= _LEAST_LINEAR_SHARE * explained, 0
        )

    def sides(self) -> tuple[xr.DataArray, xr.DataArray]:
        """The names of each pair's driver and of what it drives."""
        like, drivers = self.strength, driver_dims(self.strength)
        driven = [dim for dim in like.dims if dim not in drivers]
        first, second = parties(like)
        differ = are_two_quantities(like)
        panel = panel_dims(like)
        places = [dim for dim in driven if dim != panel[1]] if panel else []
        targets = _named(like, [dim for dim in driven if dim not in places], second, differ)
        if places:
            targets = (
                targets + " (" + _labelled(like, places, labels.series_names(like, places)) + ")"
            )
        return _named(like, drivers, first, differ), targets


def links_of(result: xr.Dataset) -> Links:
    """Each network's tests are a family, and otherwise all are one.

    Of several lags of `cross_map`, the most skilful is kept.
    """
    wanted = [name for name in MEASURES if name in result.data_vars]
    measure = wanted[0]
    if "library_size" in result.dims:
        result = result.sel(library_size=result["library_size"].max())
    table = result[wanted + ["status"] * ("status" in result.data_vars)].compute()
    if nodes := nodes_of(table[measure]):
        table = _with_named_nodes(table, nodes)
    differ = ~_with_itself(table, measure)
    given_too = _given_too(Links(table, measure)) & differ
    table = table.assign({name: table[name].where(differ & ~given_too) for name in wanted})
    if "p_value" in table and table["p_value"].count():
        table["q_value"] = q_values(table["p_value"], [DRIVER, nodes] if nodes else None)
    if "lag" in table.dims:
        best = table[measure].fillna(-np.inf).argmax("lag")
        table = table.drop_vars("lag_time", errors="ignore").isel(lag=best).reset_coords("lag")
        table["lag"] = table["lag"].where(table[measure].notnull())
    for name in table.data_vars.keys() & result.data_vars.keys():
        table[name].attrs = result[name].attrs
    return Links(table, measure, int(given_too.sum()))


def off_diagonal(values: xr.DataArray) -> xr.DataArray:
    """Blank a network's diagonal, which holds no test. Other results stay as they are."""
    if not (nodes := nodes_of(values)) or not {nodes, DRIVER} <= set(values.dims):
        return values
    table = _with_named_nodes(values.to_dataset(), nodes)
    return values.where(~_with_itself(table, str(values.name)).variable)


def by_arrow(result: xr.Dataset) -> xr.Dataset:
    """Lay all pairs of a panel along one dimension, under names that tell their direction."""
    name, like = next(iter(result.items()))
    if nodes := nodes_of(like):
        result = _with_named_nodes(result, nodes)
        like = result[name]
    if (dims := panel_dims(like)) is None or min(like.sizes[dim] for dim in dims) < 2:
        return result
    corner = like.isel(dict.fromkeys(set(like.dims) - set(dims), 0)).transpose(*dims)
    drivers, driven = (each.values for each in Links(corner.to_dataset(), str(name)).sides())
    differ = drivers != driven
    if "p_value" in result:  # two panels may share their labels
        is_test = (result["p_value"] < 1).any(set(result["p_value"].dims) - set(dims))
        differ |= is_test.transpose(*dims).values
    rows, columns = np.nonzero(differ)
    picked = result.isel(
        {dims[0]: xr.Variable(dims[0], rows), dims[1]: xr.Variable(dims[0], columns)}
    )
    along = [key for key, coord in picked.coords.items() if dims[0] in coord.dims]
    return picked.drop_vars(along).assign_coords(
        {dims[0]: (drivers + " → " + driven)[rows, columns]}
    )


def nodes_of(result: xr.DataArray) -> Hashable | None:
    """The dimension of the driven series, if this is of a network and still tells its nodes."""
    nodes = result.attrs.get("nodes")
    return nodes if {nodes, DRIVER} <= {*result.dims, *result.coords} else None


def without_result(found: Links) -> list[int]:
    """The positions of a network's nodes that drive or are driven in no test."""
    tested = found.strength.notnull()
    drivers = set(tested[DRIVER].values[tested.any(set(tested.dims) - {DRIVER}).values])
    nodes = nodes_of(found.strength)
    driven = tested.any(set(tested.dims) - {nodes}).values
    names = tested[nodes].values
    return [at for at, name in enumerate(names) if not driven[at] and name not in drivers]


def parties(result: xr.DataArray) -> tuple[str, str]:
    """What to call the driver and the driven."""
    driver, driven = (printable(result.attrs.get(key, "")) for key in ("other_name", "input_name"))
    if driver == driven and driver:
        return f"the other {driver}", driven
    return driver or "the other", driven or "the data"


def question(result: xr.DataArray) -> str:
    """A title: what was asked, and of which part of the data."""
    driver, driven = parties(result)
    driven = "what" if nodes_of(result) else driven
    asked = "what drives" if driver_dims(result) else f"does {driver} drive"
    return labels.joined([f"{asked} {driven}{beyond(result)}?", labels.place(result)], "\n")


def beyond(result: xr.DataArray) -> str:
    given = result.attrs.get("given_name")
    return f", given {printable(given)}" if given else ""


def given_names(result: xr.DataArray) -> list[str]:
    given = result.attrs.get("given_name")
    return printable(given).split(", ") if given else []


def driver_dims(result: xr.DataArray) -> list[Hashable]:
    listed = f", {result.attrs.get('other_dims', '')}, "
    return [dim for dim in result.dims if f", {dim}, " in listed]


def panel_dims(result: xr.DataArray) -> tuple[Hashable, Hashable] | None:
    """The dimensions of drivers and of driven series, if it sets each against each.

    Among several dimensions, that of the driven series is known by the drivers' labels.
    """
    drivers = driver_dims(result)
    if len(drivers) != 1:
        return None
    not_series = (*drivers, "lag", "library_size", result.attrs.get("window_dim"))
    driven = [dim for dim in result.dims if dim not in not_series]
    if nodes := nodes_of(result):
        driven = [dim for dim in driven if dim == nodes]
    elif len(driven) > 1:
        names = set(labels.along(result, drivers[0]))
        are_counted = names == set(map(str, range(len(names))))  # and so match by chance
        if are_counted and result.attrs.get("other_name") != result.attrs.get("input_name"):
            return None
        driven = [dim for dim in driven if set(labels.along(result, dim)) == names]
    return (drivers[0], driven[0]) if len(driven) == 1 else None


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
    if nodes_of(strength):
        return diagonal
    if "p_value" in table:  # which is 1 for a copy
        return diagonal & (table["p_value"] == 1)
    return diagonal & bool(strength.attrs.get("other_name", "") == strength.attrs.get("input_name"))


def _given_too(found: Links) -> xr.DataArray:
    given = given_names(found.strength)
    if not given or "p_value" not in found.table or nodes_of(found.strength):
        return xr.DataArray(False)
    is_named = found.sides()[0].isin(given)
    return is_named & (found.table["p_value"] == 1) & (found.strength == 0)


def _with_named_nodes(table: xr.Dataset, nodes: Hashable) -> xr.Dataset:
    """Label both dimensions with one name for each node, also after a selection."""
    table = table.expand_dims([dim for dim in (nodes, DRIVER) if dim not in table.dims])
    index, drivers = table.indexes.get(nodes), table.get_index(DRIVER)
    is_stacked = isinstance(index, pd.MultiIndex)
    names, others = labels.along(table, nodes), labels.along(table, DRIVER)
    if index is None or is_stacked or DRIVER not in table.coords:  # the drivers are only counted
        is_whole = drivers.equals(pd.RangeIndex(len(names)))
        others = names if is_whole else [f"{DRIVER} {each}" for each in others]
    table = table.reset_index(nodes) if is_stacked else table
    return table.assign_coords({nodes: _distinct(names), DRIVER: _distinct(others)})


def _distinct(names: list[str]) -> list[str]:
    repeats = pd.Series(names).groupby(np.array(names, object)).cumcount()
    return [f"{name} ({n + 1})" if n else name for name, n in zip(names, repeats, strict=True)]


def _named(like: xr.DataArray, dims: list[Hashable], whole: str, differ: bool) -> xr.DataArray:
    names = np.array(labels.series_names(like, dims) if dims else [whole], object)
    if dims and (differ or all(like[dim].dtype.kind in "iuf" for dim in dims)):
        names = f"{whole} at " + names
    return _labelled(like, dims, names)


def _labelled(like: xr.DataArray, dims: list[Hashable], names: ArrayLike) -> xr.DataArray:
    spread = xr.Variable(dims, np.array(names, object).reshape([like.sizes[dim] for dim in dims]))
    return xr.DataArray(spread.set_dims(like.sizes))
