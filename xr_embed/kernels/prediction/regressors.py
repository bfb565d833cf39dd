"""Forecasts by a user's scikit-learn style regressor, fitted per series and lead."""

import copy
import warnings
from functools import partial
from typing import Any

import numpy as np

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.pieces import in_pieces
from xr_embed.kernels.prediction.plan import Choice, Regressor
from xr_embed.kernels.prediction.task import Task


def forecasts(
    task: Task, choice: Choice, regressor: Regressor, fit_times: Ints, failed: Bools
) -> Floats:
    """Fit at the latest of `fit_times` before each origin. Mark the series that raise an error."""
    result, states = task.empty(), task.states(choice.tau, choice.d)
    whole = states.complete()

    def one_lead(item: int, _: int) -> None:
        row, column = divmod(item, len(task.leads))
        x, origins, lead, complete = task.x[row], task.origins[row], task.leads[column], whole[row]
        d, values = choice.d[row], states.values[row]
        offsets = states.offsets[row].reshape(-1, task.variables)[:d][::-1].ravel()  # oldest first
        asked = np.flatnonzero((origins >= 0) & complete[origins])
        latest = np.searchsorted(fit_times, np.minimum(origins[asked], task.limit), "right") - 1
        members = np.flatnonzero(complete[:-lead] & ~np.isnan(x[lead:]))
        for fit in np.unique(latest):
            end, served = fit_times[fit], asked[latest == fit]
            library = members[members + lead <= end]
            if task.window:
                library = library[library - (d - 1) * choice.tau[row] > end - task.window]
            if len(library) < len(offsets) + 2:
                continue
            try:
                model = _unfitted(regressor)
                model.fit(values[library[:, None] + offsets], x[library + lead])
                predicted = model.predict(values[origins[served, None] + offsets])
                result[row, served, column] = np.ravel(predicted)
            except Exception as error:  # one series must not stop the others
                failed[row] = True
                warnings.warn(f"{type(regressor).__name__} failed: {error!r}", stacklevel=1)

    in_pieces(one_lead, len(task.x) * len(task.leads), np.inf)
    result[np.isinf(result)] = np.nan
    return result


def _unfitted(regressor: Any) -> Any:
    """Copy the settings alone where possible: a warm start would remember earlier data."""
    return getattr(regressor, "__sklearn_clone__", partial(copy.deepcopy, regressor))()
