"""The variables of a skill assessment, and its division by month or season."""

from collections.abc import Hashable
from typing import Literal, NamedTuple, get_args

import numpy as np
import xarray as xr

from xr_embed.kernels import Ints
from xr_embed.mapping import checks
from xr_embed.mapping.metadata import Output
from xr_embed.mapping.time.axis import TimeAxis
from xr_embed.mapping.time.cycles import calendar_cycles

By = Literal["month", "season", "init.month", "init.season"]

_SEASONS = ("DJF", "MAM", "JJA", "SON")


class Periods(NamedTuple):
    """The parts of the year that are scored apart."""

    of_slots: Ints  # each slot's position in `labels`
    labels: xr.Variable
    at_init: bool  # whether they go by the time of issue


def period_dim(by: str) -> str:
    """The dimension that `by` makes, named as by xarray's `groupby`."""
    return by.removeprefix("init.")


def periods(axis: TimeAxis, by: By) -> Periods:
    checks.choice("by", by, get_args(By))
    if not axis.is_dated() or "annual" not in axis.cycles():
        raise ValueError(
            f"by={by!r} needs dates along {axis.dim!r} that are less than a year apart; "
            "leave it out"
        )
    months = calendar_cycles(axis, ["annual"])["annual"].parts
    dim = period_dim(by)
    at_init = dim != by
    attrs = {"long_name": f"{dim} of {'issue' if at_init else 'the valid time'}"}
    if dim == "month":
        return Periods(months, xr.Variable(dim, np.arange(1, 13), attrs), at_init)
    return Periods((months + 1) % 12 // 3, xr.Variable(dim, list(_SEASONS), attrs), at_init)


def skill_outputs(
    units: str | None, by: By | None, compares: bool, has_categories: bool
) -> dict[str, Output]:
    """If the call `compares` a mapping of models, each forecaster gets a verdict."""
    period: tuple[Hashable, ...] = () if by is None else (period_dim(by),)
    each = (*period, "forecaster", "lead")
    judged = (*period, "forecaster") if compares else period
    return {
        "rmse": Output("root-mean-square error", each, units, is_difference=True),
        "mae": Output("mean absolute error", each, units, is_difference=True),
        "corr": Output("correlation of forecasts and observations", each),
        "anomaly_corr": Output("anomaly correlation", each),
        "crps": Output("continuous ranked probability score", each, units, is_difference=True),
        **({"rps": Output("ranked probability score", each)} if has_categories else {}),
        "n": Output("number of scored origins", each, dtype=np.int32),
        "skill_score": Output("skill score against the best baseline", (*judged, "lead")),
        "p_value": Output("p-value of the gain over the best baseline", (*judged, "lead")),
        "horizon": Output(
            "lead in samples up to which the model beats the climatology and the trend", judged
        ),
        "coverage": Output("share of observations inside the interval", (*period, "lead")),
        "ar_order": Output("order of the autoregressive baseline"),
    }
