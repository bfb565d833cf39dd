"""The few lags, at any spacing, that forecast a series best."""

from collections.abc import Hashable, Mapping
from functools import partial
from typing import Any

import xarray as xr

from xr_embed.analyses.declaration import declared
from xr_embed.analyses.delay import last_lag
from xr_embed.analyses.keywords import documented
from xr_embed.kernels.reconstruction.verdicts import MOST_ADDED_LAGS
from xr_embed.mapping.blocks import Array
from xr_embed.mapping.joint import Components
from xr_embed.mapping.metadata import Output, dimension_coords, status_output
from xr_embed.mapping.state_record import StateRecord
from xr_embed.mapping.time.axis import Span, Step
from xr_embed.mapping.weighing import StateDims, Weights

_MOST_VARIABLES = 30
_MOST_CANDIDATES = 100_000  # lags times variables


@declared("lags", over=("dim",), beside=("error",), headlines=("lags", "error", "status"))
@documented()
def select_lags(
    da: xr.DataArray,
    lead: Span = 1,
    *,
    max_lag: Span | None = None,
    state: StateDims | None = None,
    weights: Weights = None,
    components: Components = None,
    pool: Hashable | None = None,
    dim: Hashable | None = None,
    step: Step = None,
) -> xr.Dataset:
    """The few lags, evenly spaced or not, whose values best forecast samples that are held out.

    From lag 0, the lag that most lowers the error of linear forecasts, local or global, is added
    for as long as one clearly does. Those that are then no longer needed are dropped, so noise
    gets lag 0 alone. The whole record takes part.

    Parameters
    ----------
    lead : int or duration
        How far ahead to forecast. Lags count back from the origin, so at lead 1 lag 0 is the sample
        before the target.
    max_lag : int or duration, optional
        The longest lag to try. By default 2 sqrt(N), but at least 100 and at most N / 4.
    state : hashable or sequence of them, optional
        The dimensions whose positions together make one state. All its variables are forecast,
        and each lag belongs to one of them.

    Returns
    -------
    Dataset
        Over `dim`: `lags`, ascending and padded with NaN; `error`, the root mean square error from
        the lags up to that one, in standard deviations; and for a state `source`, the position of
        the lag's variable or component, from 0. Also `status`.

    Examples
    --------
    >>> henon = xr_embed.systems.henon(1000).sel(component="x")
    >>> henon.embed.select_lags().lags.dropna("dim").values
    array([0., 1.])
    """
    record = StateRecord(
        da, dim, step, state=state, weights=weights, components=components, pool=pool
    )
    lead, last = record.count("lead", lead, 1), last_lag(record, max_lag)
    if record.variables > _MOST_VARIABLES:
        raise ValueError(
            f"the state has {record.variables:,} variables, and the limit for a selection of lags "
            f"is {_MOST_VARIABLES}; give fewer components="
        )
    if last * record.variables > _MOST_CANDIDATES:
        raise ValueError(
            f"max_lag={last} gives {last * record.variables:,} lags to try, and the limit is "
            f"{_MOST_CANDIDATES:,}; lower it, or take a coarser step"
        )
    outputs = {
        "lags": Output("lag in samples", ("dim",)),
        "error": Output("error from the lags so far, in standard deviations", ("dim",)),
    }
    if record.variables > 1:
        outputs["source"] = Output("position in the state of the lag's variable", ("dim",))
    size = record.variables + MOST_ADDED_LAGS
    return record.map_states(
        partial(_select, lead=lead, max_lag=last, size=size),
        outputs | {"status": status_output("why there are no lags")},
        coords=dimension_coords(size),
        parameters={"lead": lead, "max_lag": last},
        weight=20,
    )


def _select(*batch: Any, **settings: Any) -> Mapping[str, Array]:
    from xr_embed.kernels.reconstruction import lag_selection

    return lag_selection.select_lags(*batch, **settings)
