"""Forecasts by a user's scikit-learn style regressor, fitted per series and lead."""

import copy
import warnings
from functools import partial
from typing import Any

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.pieces import in_pieces
from xr_embed.kernels.prediction.fitting.selection import Search
from xr_embed.kernels.prediction.models.state_space import StateSpace
from xr_embed.kernels.prediction.settings import Choice, Regressor
from xr_embed.kernels.prediction.stages import Stages, fit_times
from xr_embed.kernels.prediction.task import Task


class OwnRegressor(StateSpace):
    name, keywords = "regressor", ("refit",)

    def __init__(self, regressor: Regressor, name: str) -> None:
        self.regressor, self.name = regressor, name

    def chosen(self, search: Search) -> Choice:
        """The state of the best named model, since trying it would take hundreds of fits."""
        best = search.any_model().choice
        return Choice.of(OwnRegressor.name, best.tau, best.d).only(best.is_made)

    def forecasts(self, stages: Stages) -> Floats:
        times = fit_times(stages.task, self.past.backtest.refit)
        return stages.apply(lambda task: self._fits(self.past.with_state(task), times))

    def _fits(self, task: Task, times: Ints) -> Floats:
        """Fit at the latest of `times` before each origin. Mark the series that raise an error."""
        result, states = task.empty(), task.states(self.choice)
        whole = states.complete()

        def one_lead(item: int, _: int) -> None:
            row, column = divmod(item, len(task.leads))
            x, origins, lead, complete = (
                task.x[row],
                task.origins[row],
                task.leads[column],
                whole[row],
            )
            d, values = self.choice.d[row], states.values[row]
            offsets = (
                states.offsets[row].reshape(-1, task.variables)[:d][::-1].ravel()
            )  # oldest first
            asked = np.flatnonzero((origins >= 0) & complete[origins])
            latest = np.searchsorted(times, np.minimum(origins[asked], task.limit), "right") - 1
            members = np.flatnonzero(complete[:-lead] & ~np.isnan(x[lead:]))
            for fit in np.unique(latest):
                end, served = times[fit], asked[latest == fit]
                library = members[members + lead <= end]
                if task.window:
                    library = library[library + offsets[0] > end - task.window]
                if len(library) < len(offsets) + 2:
                    continue
                try:
                    model = _unfitted(self.regressor)
                    model.fit(values[library[:, None] + offsets], x[library + lead])
                    predicted = model.predict(values[origins[served, None] + offsets])
                    result[row, served, column] = np.ravel(predicted)
                except Exception as error:  # one series must not stop the others
                    self.failed[row] = True
                    warnings.warn(f"{self.name} failed: {error!r}", stacklevel=1)

        in_pieces(one_lead, len(task.x) * len(task.leads), np.inf)
        result[np.isinf(result)] = np.nan
        return result


def _unfitted(regressor: Any) -> Any:
    """Copy the settings alone where possible: a warm start would remember earlier data."""
    return getattr(regressor, "__sklearn_clone__", partial(copy.deepcopy, regressor))()
