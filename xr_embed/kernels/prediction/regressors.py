"""Forecasts by a user's scikit-learn style regressor, fitted per series and lead."""

import copy
import warnings
from functools import partial
from typing import Any

import numpy as np

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.pieces import in_pieces
from xr_embed.kernels.prediction.models import Task, delay_states
from xr_embed.kernels.prediction.plan import Plan

_GROWTH = 1.2  # of a series' length from one fit to the next


def forecasts(task: Task, tau: Ints, d: Ints, plan: Plan) -> tuple[Floats, Bools]:
    """Also tell for which series the regressor raised an error."""
    result, failed = task.empty(), np.zeros(len(tau), bool)
    depth = delay_states(task.signals, tau, d).depth

    def one_lead(item: int, _: int) -> None:
        row, column = divmod(item, len(task.leads))
        x, origins, lead = task.x[row], task.origins[row], task.leads[column]
        complete, lags = depth[row] >= d[row], tau[row] * np.arange(d[row])[::-1]
        if not tau[row] or not complete.any():
            return
        asked = np.flatnonzero((origins >= 0) & complete[origins])
        ends = _fit_times(np.minimum(origins[asked], task.limit), int(np.isnan(x).argmin()), plan)
        members = np.flatnonzero(complete[:-lead] & ~np.isnan(x[lead:]))
        for end in np.unique(ends):
            library, served = members[members + lead <= end], asked[ends == end]
            if len(library) < d[row] + 2:
                continue
            try:
                model = _unfitted(plan.regressor)
                model.fit(x[library[:, None] - lags], x[library + lead])
                values = model.predict(x[origins[served, None] - lags])
                result[row, served, column] = np.ravel(values)
            except Exception as error:  # one series must not stop the others
                failed[row] = True
                warnings.warn(f"{type(plan.regressor).__name__} failed: {error!r}", stacklevel=1)

    in_pieces(one_lead, len(tau) * len(task.leads), np.inf)
    result[np.isinf(result)] = np.nan
    return result, failed


def _fit_times(origins: Ints, first: int, plan: Plan) -> Ints:
    """The latest scheduled fit at or before each origin. One fit is at `start`."""
    start, refit = plan.start, plan.refit
    known = max(start - first + 1, 1)
    fits = np.floor(np.log(np.maximum(origins - first + 1, 1) / known) / np.log(_GROWTH))
    times = np.minimum(first - 1 + np.ceil(known * _GROWTH**fits).astype(np.int64), origins)
    if refit is None:
        return np.asarray(times)
    return np.where(origins < start, times, origins - (origins - start) % refit)


def _unfitted(regressor: Any) -> Any:
    """Copy the settings alone where possible: a warm start would remember earlier data."""
    return getattr(regressor, "__sklearn_clone__", partial(copy.deepcopy, regressor))()
