"""Modes: the trends and oscillations that a series or a field is the sum of."""

from collections.abc import Hashable, Mapping
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from xr_embed.analyses.declaration import declared
from xr_embed.analyses.keywords import documented
from xr_embed.kernels import Floats
from xr_embed.kernels.modes.expansion import Expansion, open_delays
from xr_embed.mapping import checks
from xr_embed.mapping.blocks import Array
from xr_embed.mapping.joint import Components
from xr_embed.mapping.metadata import (
    EMBEDDING,
    Output,
    count_coord,
    dimension_coords,
    status_output,
)
from xr_embed.mapping.record import PerSeries
from xr_embed.mapping.time.axis import Span, Step
from xr_embed.mapping.time.choices import period_rows
from xr_embed.mapping.weighing import StateDims, Weights
from xr_embed.mapping.whole_record import MOST_VALUES, WholeRecord, largest
from xr_embed.wording import advice

_MOST_MODES, _MOST_DELAYS = 1_000, 2_000


@declared(
    "pattern",
    over=("dim",),
    beside=("score", "variance", "period"),
    headlines=("variance", "period"),
    keeps_time=True,
)
@documented()
def modes(
    da: xr.DataArray,
    n: int = 10,
    *,
    tau: Span | xr.DataArray = 1,
    d: int | xr.DataArray | None = None,
    base: slice | tuple[Any, Any] | None = None,
    reconstruct: bool = True,
    state: StateDims | None = None,
    weights: Weights = None,
    dim: Hashable | None = None,
    step: Step = None,
) -> xr.Dataset:
    """The leading singular vectors of the delay vectors, less the series' mean.

    For one series that is singular spectrum analysis, and for a state extended EOFs. An oscillation
    is a pair of modes of like variance and period, but red noise has such pairs too, so compare
    with `surrogates`. `reconstruction` looks ahead: never forecast from it.

    Parameters
    ----------
    n : int
        How many modes, up to 1,000. Those past the number that there are hold NaN.
    tau : int, duration or DataArray
        The delay.
    d : int or DataArray, optional
        The number of delays, up to 2,000. By default they span a quarter of the record, but are
        100 at most.
    base : slice or pair of labels, optional
        The period, both ends included, that gives the means, scales and patterns, such as
        ``("1951", "2000")``. A later score then uses no sample after its own.
    reconstruct : bool
        Whether to give `reconstruction`, which is n times as large as the data.

    Returns
    -------
    Dataset
        Over `mode`: `singular_value`, the share of the `variance`, and the strongest `period` in
        samples, NaN for a trend; `pattern`, of length 1, over `dim` and the state; `score`, at the
        time of each vector's newest sample; and `reconstruction`, whose modes sum to the centred
        series. Also `status`, and the `tau` and `d` used.

    References
    ----------
    Ghil and others (2002), Reviews of Geophysics 40, 1003.

    Examples
    --------
    >>> wave = xr.DataArray(np.sin(2 * np.pi * np.arange(239) / 12), dims="time")
    >>> found = wave.embed.modes(2, d=24)
    >>> found.variance.round(2).values, found.period.round().values
    (array([0.5, 0.5]), array([12., 12.]))
    """
    components: Components = None if state is None else "all"
    record = WholeRecord(da, dim, step, state=state, weights=weights, components=components)
    record.most_delays = _MOST_DELAYS
    n, reconstruct = checks.whole("n", n, 1, _MOST_MODES), checks.flag("reconstruct", reconstruct)
    delay = record.lag("tau", 1 if tau is None else tau, 1)
    delays: PerSeries = None
    if isinstance(d, xr.DataArray):
        delays = record.dimension("d", d)
    elif d is not None:
        delays = checks.whole("d", d, 1, _MOST_DELAYS)
    slots, described = slice(0, record.axis.size), "whole record"
    if base is not None:
        rows, described = period_rows(record.axis, "base", base)
        slots = slice(int(record.axis.slots[rows[0]]), int(record.axis.slots[rows[-1]]) + 1)
    expansion = Expansion(n, _room(slots.stop - slots.start, delay, delays), slots, reconstruct)
    _check_size(record, expansion)

    coords = dimension_coords(expansion.delays)
    coords["mode"] = count_coord("mode", np.arange(1, n + 1), "mode")
    if isinstance(delay, int) and isinstance(delays, int):
        coords |= record.lag_coords(delay * np.arange(delays)[::-1], "dim")
    record.check_names(coords, keep_time=True)
    state_shape = tuple(record.data.sizes[name] for name in record.inner)
    result = record.map_whole(
        partial(_modes, expansion=expansion, state_shape=state_shape),
        _outputs(record, reconstruct),
        coords=coords,
        per_series={"tau": delay, "d": delays},
        parameters={"base": described},
        weight=n,
    )
    if reconstruct and record.applied_weights is not None:
        parts = result["reconstruction"].variable
        parts.data = (parts / record.applied_weights).transpose(*parts.dims).data
    return result


def _room(samples: int, tau: PerSeries, d: PerSeries) -> int:
    """The length of `dim`."""
    if d is None:
        return open_delays(samples, tau if isinstance(tau, int) else 1)
    return largest(d, checks.MAX_DIMENSION)


def _check_size(record: WholeRecord, expansion: Expansion) -> None:
    values = record.variables * record.axis.size
    if values > MOST_VALUES:
        raise ValueError(
            f"a state holds {values:,} values, and the limit is {MOST_VALUES:,}; select a region "
            "or a period, or coarsen the grid"
        )
    each = record.variables * expansion.delays + record.axis.size + expansion.reconstruct * values
    without = advice(python="reconstruct=False", shell="--no-reconstruct")
    record.check_result(expansion.n * each, f"give a smaller n, or {without}")


def _outputs(record: WholeRecord, reconstruct: bool) -> dict[str, Output]:
    time, units = record.dim, record.weighed_units
    outputs = {
        "singular_value": Output("singular value", ("mode",), units, is_difference=True),
        "variance": Output("share of the variance", ("mode",)),
        "period": Output("strongest period of the score in samples", ("mode",)),
        "pattern": Output("pattern of the mode", ("mode", "dim", *record.inner)),
        "score": Output("score of the mode", (time, "mode"), units, is_difference=True),
    }
    if reconstruct:
        dims = (time, "mode", *record.inner)
        outputs["reconstruction"] = Output(
            "part that is due to the mode", dims, record.units, is_difference=True
        )
    return outputs | {"status": status_output("why there are no modes")} | EMBEDDING


def _modes(
    x: Floats, *batch: Any, expansion: Expansion, state_shape: tuple[int, ...]
) -> Mapping[str, Array]:
    from xr_embed.kernels.modes.decomposition import modes

    found = dict(modes(x, *batch, expansion=expansion))
    for name in ("pattern", "reconstruction"):
        found[name] = found[name].reshape(*found[name].shape[:-1], *state_shape)
    return found
