"""The one causal pipeline: fit each model to the past, and have it forecast from every init."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.prediction.backtest import categories
from xr_embed.kernels.prediction.backtest.averages import trailing_mean
from xr_embed.kernels.prediction.backtest.batch import Batch
from xr_embed.kernels.prediction.backtest.groups import all_groups
from xr_embed.kernels.prediction.backtest.run import Issued, Role, Run, Shared
from xr_embed.kernels.prediction.forecaster import Model
from xr_embed.kernels.prediction.settings import Choice
from xr_embed.kernels.prediction.task import Memo, Task

_MOST_HELD = 1 << 17  # forecasts of each model or candidate at once
_FEWEST_LEADS = 8  # at once, since many fits serve that many for the price of one


class Part(NamedTuple):
    """The results at some of the leads. Arrays are by series, init and lead."""

    leads: Ints
    observed: Floats
    edges: Floats  # between the categories
    issued: list[Issued]  # by the models, the baselines and the helpers, in turn


class Account(NamedTuple):
    """How a forecaster fared with each series. Its choices are the first ones."""

    choice: Choice
    has_forecast: Bools
    failed: Bools
    gap_at_origin: Bools


class Issuing:
    """Go through `parts`, and then read the `account`s."""

    def __init__(
        self,
        batch: Batch,
        models: Sequence[Model],
        baselines: Sequence[Model] = (),
        helpers: Sequence[Model] = (),
    ) -> None:
        listed = [*models, *baselines, *helpers]
        roles = [Role.MODEL] * len(models) + [Role.BASELINE] * len(baselines)
        roles += [Role.HELPER] * len(helpers)
        # The baselines start together, whatever the models do.
        waits = np.ones(len(listed), np.bool_)
        waits[: len(models)] = [not each.forecaster.is_settled_by(batch.fixed) for each in models]
        self._batch, self._count = batch, len(listed)
        self._groups: list[tuple[Shared, dict[int, Run]]] = []
        for must_choose in np.unique(waits)[::-1].tolist():
            for group in all_groups(batch, must_choose=must_choose):
                shared, numbers = Shared(batch, group), np.flatnonzero(waits == must_choose)
                runs = {at: Run(shared, listed[at], roles[at]) for at in numbers.tolist()}
                self._groups.append((shared, runs))

    def parts(self) -> Iterator[Part]:
        batch, backtest = self._batch, self._batch.backtest
        outcomes = trailing_mean(batch.outcomes, backtest.average, is_strict=True)
        library = trailing_mean(batch.x, backtest.average, is_strict=False)
        inits = np.tile(backtest.inits, (len(outcomes), 1))
        held = [run.stages.task.origins.size for _, runs in self._groups for run in runs.values()]
        size = max(_MOST_HELD // max(1, inits.size, *held), _FEWEST_LEADS)
        for at in range(0, len(backtest.leads), size):
            columns = slice(at, at + size)
            leads = backtest.leads[columns]
            edges = categories.edges(library, backtest, leads)
            issued = [Issued.empty(batch, len(leads)) for _ in range(self._count)]
            for shared, runs in self._groups:
                for number, run in runs.items():
                    run.issue(columns, edges, issued[number])
                shared.for_these_leads = Memo()
            observed = Task(outcomes, inits, leads, backtest.start, backtest.limit).observed
            yield Part(leads, observed, edges, issued)

    def account(self, number: int) -> Account:
        """For a model, or for a baseline, whose numbers follow."""
        size = len(self._batch.x)
        account = Account(Choice.none(size), *np.zeros((3, size), np.bool_))
        for run in [runs[number] for _, runs in reversed(self._groups) if number in runs]:
            rows = run.shared.group.rows
            account.has_forecast[rows] |= run.has_forecast
            account.failed[rows] |= run.fitted.failed
            account.choice.put(rows, run.fitted.choice.only(~run.is_unset))
            account.gap_at_origin[rows] = run.has_gap_at_origin()
        return account
