"""Which of many series drive which directly."""

from collections.abc import Hashable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Literal, get_args

import numpy as np
import pandas as pd
import xarray as xr

from xr_embed.analyses.cycles import CycleChoice, chosen_cycles, cycle_names
from xr_embed.analyses.declaration import declared
from xr_embed.analyses.keywords import documented
from xr_embed.analyses.multiple_testing import benjamini_hochberg
from xr_embed.analyses.transfer_entropy import (
    MAX_LAG,
    OUTPUTS,
    conditions,
    to_take_out,
    transfer_entropy,
)
from xr_embed.kernels import Floats
from xr_embed.mapping import checks
from xr_embed.mapping.blocks import Array
from xr_embed.mapping.companions import Predictors
from xr_embed.mapping.metadata import Output
from xr_embed.mapping.record import Record
from xr_embed.mapping.time.axis import Span, Step
from xr_embed.mapping.time.window_axis import WINDOW
from xr_embed.wording import listed

if TYPE_CHECKING:
    from xr_embed.kernels.coupling.transfer_entropy import Settings

Estimator = Literal["auto", "gaussian"]

DRIVER = "driver"

_MOST_NODES = 500  # time grows with their square
_MOST_VALUES = 10_000_000  # of one network, which takes over 100 bytes for each

_OUTPUTS = {
    "link": Output("whether the driver drives directly", dtype=np.bool_),
    "p_value": OUTPUTS["p_value"],
    "lag": OUTPUTS["lag"],
    "transfer_entropy": OUTPUTS["transfer_entropy"],
    "strength": Output("partial correlation at that lag"),
    "same_step": Output("correlation of the two series' surprises"),
    "status": OUTPUTS["status"],
}


@declared("link", "strength", "same_step", headlines=("strength", "p_value"), summarised=())
@documented(transfer_entropy)
def network(
    da: xr.DataArray,
    nodes: Hashable,
    *,
    given: Predictors | None = None,
    max_lag: Span | None = None,
    estimator: Estimator = "auto",
    level: float = 0.05,
    cycle: CycleChoice = "auto",
    dim: Hashable | None = None,
    step: Step = None,
) -> xr.Dataset:
    """Which of the series along `nodes` drive which directly.

    Each pair gets the test of `transfer_entropy`, given the past of all the other series. So a
    chain, or a common driver that is among them, makes no link. Each position along any other
    dimension is a network of its own.

    Parameters
    ----------
    nodes : hashable
        The dimension of the series, of which there may be from 2 to 500.
    given : DataArray, Dataset or list of DataArrays, optional
        Possible common drivers that are no nodes, up to 32 series. They pair with the array along
        its other dimensions, and each position along any further one is one more series.
    estimator : {"auto", "gaussian"}
        "gaussian" finds linear links only, and is quicker. "auto" adds nonlinear terms.
    level : float
        The false discovery rate: the share of a network's links that may be there by luck.
    step : duration, number or "index", optional
        The sampling step of all arrays. Inferred by default.

    Returns
    -------
    Dataset
        Over `nodes` and `driver`, which has the same labels: `link`; `p_value`, `lag` and
        `transfer_entropy`; `strength`, the signed partial correlation at that lag; `same_step`,
        the correlation of the two series' surprises, which has no direction; and `status`.

    References
    ----------
    Runge, Nowack, Kretschmer, Flaxman and Sejdinovic (2019), Sci. Adv. 5, eaau4996.

    Examples
    --------
    >>> values = np.random.default_rng(0).normal(size=(3, 500))
    >>> values[1, 2:] += values[0, :-2]
    >>> values[2, 1:] -= values[1, :-1]
    >>> chain = xr.DataArray(values, {"site": ["a", "b", "c"]}, ("site", "time"))
    >>> found = chain.embed.network("site")
    >>> found.lag.where(found.link).to_series().dropna().to_dict()
    {('b', 'a'): 2.0, ('c', 'b'): 1.0}
    """
    from xr_embed.kernels.coupling.transfer_entropy import Settings

    if dim is None and nodes != "time" and da.ndim == 2 and nodes in da.dims:
        [dim] = set(da.dims) - {nodes}
    record = Record(da, dim, step)
    _check_nodes(record, nodes)
    record.inner = record.together = (nodes,)
    checks.choice("estimator", estimator, get_args(Estimator))
    level = checks.number("level", level, above=0, below=1)
    cycles = chosen_cycles(record.axis, cycle)
    settings = Settings(
        cycles=to_take_out(cycles, cycle),
        estimator=estimator,
        max_lag=None if max_lag is None else record.count("max_lag", max_lag, 1, MAX_LAG),
    )
    beside, named = conditions(record, given, step, record.data, apart=nodes)
    parameters = {
        "nodes": nodes,
        "other_dims": DRIVER,
        "estimator": estimator,
        "max_lag": settings.max_lag,
        "level": level,
        "cycle": cycle_names(cycles),
    }
    return record.map(
        partial(_network, settings=settings, level=level),
        {name: replace(each, dims=(nodes, DRIVER)) for name, each in _OUTPUTS.items()},
        coords=_driver_labels(record.data, nodes),
        beside=beside,
        parameters=parameters | named,
        weight=record.data.sizes[nodes],
    )


def _check_nodes(record: Record, nodes: Hashable) -> None:
    others = [name for name in record.data.dims if name not in (record.dim, WINDOW)]
    if nodes not in others:
        mend = f"name one of: {listed(others)}" if others else "the data has only time"
        raise ValueError(f"nodes={nodes!r} is not a dimension of series; {mend}")
    count = record.data.sizes[nodes]
    if not 2 <= count <= _MOST_NODES:
        raise ValueError(
            f"nodes={nodes!r} has {count:,} series, and a network takes from 2 to {_MOST_NODES}"
            + "; select some, or take regional means or leading components" * (count > 2)
        )
    record.check_length(f"a network of {count} series", _MOST_VALUES // max(count, 10))


def _driver_labels(da: xr.DataArray, nodes: Hashable) -> dict[Hashable, xr.Variable]:
    """Those of the nodes. Stacked nodes, whose labels no file could hold, are counted."""
    labels = da[nodes].variable
    if isinstance(da.indexes.get(nodes), pd.MultiIndex):
        return {DRIVER: xr.Variable(DRIVER, np.arange(labels.size))}
    return {DRIVER: xr.Variable(DRIVER, labels.values, labels.attrs)}


def _network(
    x: Floats, settings: "Settings", level: float, given: Floats | None = None
) -> dict[str, Array]:
    from xr_embed.kernels.coupling.network import network

    found = network(x, settings, given)
    tests = np.where(np.eye(x.shape[1], dtype=np.bool_), np.nan, found["p_value"])
    return {**found, "link": benjamini_hochberg(tests, axes=2) <= level}
