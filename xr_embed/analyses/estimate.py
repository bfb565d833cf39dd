"""A delay and a dimension for every series, or the reason for none."""

from collections.abc import Hashable
from functools import partial
from typing import Any

import xarray as xr

from xr_embed.analyses.declaration import declared
from xr_embed.analyses.dimension import fnn
from xr_embed.analyses.keywords import documented
from xr_embed.kernels.reconstruction.verdicts import (
    DEFAULT,
    DelayRule,
    Flag,
    Thresholds,
)
from xr_embed.mapping import checks
from xr_embed.mapping.joint import Components
from xr_embed.mapping.metadata import (
    EMBEDDING,
    THEILER,
    Output,
    flag_output,
    mask_output,
    status_output,
    words,
)
from xr_embed.mapping.state_record import StateRecord
from xr_embed.mapping.time.axis import Span, Step
from xr_embed.mapping.weighing import StateDims, Weights

_OUTPUTS = {
    "tau": Output("embedding delay in samples"),
    "d": EMBEDDING["d"],
    "status": status_output("why there is no dimension"),
    "flags": mask_output("reasons to read the result with care", words(Flag)),
    "tau_rule": flag_output("rule that gave the delay", words(DelayRule)),
    **THEILER,
    "scored_d": Output("dimension at which the nearest neighbours are described"),
    "vectors": Output("number of vectors scored"),
    "false_fraction": Output("fraction of false nearest neighbours"),
    "false_fraction_error": Output("standard error of the false fraction"),
    "neighbour_error": Output("nearest neighbour's error one delay ahead"),
    "forecast_error": Output("least error of local forecasts half a delay ahead"),
    "error_ratio": Output("error of local forecasts over that of a linear law"),
    "seasonal_share": Output("share of the variance that the annual or daily cycle explains"),
}


@declared("tau", "d", "status", headlines=("tau", "d", "status"), summarised=())
@documented(fnn)
def estimate(
    da: xr.DataArray,
    *,
    tau: Span | xr.DataArray | None = None,
    max_lag: Span | None = None,
    max_d: int = DEFAULT.max_d,
    theiler: Span | xr.DataArray | None = None,
    rtol: float = DEFAULT.rtol,
    atol: float = DEFAULT.atol,
    max_false: float = DEFAULT.max_false,
    max_error: float = DEFAULT.max_error,
    max_ratio: float = DEFAULT.max_ratio,
    state: StateDims | None = None,
    weights: Weights = None,
    components: Components = None,
    pool: Hashable | None = None,
    dim: Hashable | None = None,
    step: Step = None,
) -> xr.Dataset:
    """The embedding delay and dimension of each series, or the reason why it has none.

    A series gets a dimension if the neighbours of its delay vectors forecast it well, and it is
    either periodic or forecast better by them than by a linear law. The dimension is the first
    with few false neighbours, checked against the forecast errors and the memory of any long
    feedback. That shows a series to be predictable in few dimensions; it does not prove chaos.

    Parameters
    ----------
    max_lag : int or duration, optional
        How far to look for the delay. By default a quarter of each series' own span.
    max_false : float
        The fraction of false neighbours that counts as few.
    max_error : float
        The largest `forecast_error` to accept, in standard deviations of the series.
    max_ratio : float
        The largest `error_ratio` to accept, unless the series is periodic.

    Returns
    -------
    Dataset
        `tau` and `d`, NaN where there is none; `status`, which is 0 or says why `d` is NaN;
        `flags`, a bit mask of reasons for care; and the evidence: `tau_rule`, `theiler`,
        `forecast_error`, `error_ratio`, `seasonal_share` and, at the dimension `scored_d`,
        `vectors`, `false_fraction`, `false_fraction_error` and `neighbour_error`.

    References
    ----------
    Kennel, Brown and Abarbanel (1992), Phys. Rev. A 45, 3403.
    Farmer and Sidorowich (1987), Phys. Rev. Lett. 59, 845.

    Examples
    --------
    >>> result = x.embed.estimate()
    >>> float(result.tau), float(result.d), int(result.status)
    (18.0, 3.0, 0)
    """
    record = StateRecord(
        da, dim, step, state=state, weights=weights, components=components, pool=pool
    )
    if tau is not None:
        checks.unused("max_lag", max_lag, None, "tau left open")
    last = None if max_lag is None else record.count("max_lag", max_lag, 1)
    limits = Thresholds(
        record.delays("max_d", max_d),
        checks.number("rtol", rtol, above=0),
        checks.number("atol", atol, above=0),
        checks.number("max_false", max_false, above=0, below=1),
        checks.number("max_error", max_error, above=0),
        checks.number("max_ratio", max_ratio, above=0),
    )
    calendar: dict[str, Any] = {
        "season": record.axis.season(),
        "time_of_day": record.axis.time_of_day(),
    }
    return record.map_states(
        partial(_estimate, limits=limits, max_lag=last, **calendar),
        _OUTPUTS,
        per_series=record.delay_and_window(tau, theiler),
        parameters={"max_lag": last, **limits._asdict()},
        weight=0.5,  # its many short NumPy calls hold the GIL less in larger batches
    )


def _estimate(*batch: Any, **settings: Any) -> dict[str, Any]:
    from xr_embed.kernels.reconstruction.estimate import estimate

    return estimate(*batch, **settings)._asdict()
