"""Which series of a network drive which directly.

Each series gets the terms of the others that forecast it best. Each driver is then tested as in a
pair, given all those terms but its own.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.blas import one_thread
from xr_embed.kernels.base.pieces import in_pieces
from xr_embed.kernels.base.status import Status, first_reason
from xr_embed.kernels.coupling.adjustment import Adjusted
from xr_embed.kernels.coupling.drivers import Drivers, filled
from xr_embed.kernels.coupling.echo import surprises
from xr_embed.kernels.coupling.own_past import OwnPast, alike, own_past
from xr_embed.kernels.coupling.regression import Common, Influence, influence, no_influence
from xr_embed.kernels.coupling.stepwise import squares
from xr_embed.kernels.coupling.transfer_entropy import Settings, is_known, prepare

_NAMES = ("transfer_entropy", "lag", "p_value", "strength", "same_step")
_MOST_TERMS = 60  # of other series, in the forecast of one
_VALUES_AT_ONCE = 1 << 15  # of the drivers that are tested together, so that they stay in the cache
_STEPS_PER_VALUE = 100


def network(x: Floats, settings: Settings, given: Floats | None = None) -> dict[str, Floats | Ints]:
    """Return results by row, node and driver. `x` and `given` are over row, series and time."""
    rows, nodes, _ = x.shape
    prepared = prepare(x if given is None else np.concatenate([x, given], axis=1), settings)
    present, varying = prepared.present[:, :nodes], prepared.varying[:, :nodes]
    if given is not None:
        present = present & prepared.present[:, nodes:].any(axis=1, keepdims=True)
    found = np.full((len(_NAMES), rows, nodes, nodes), np.nan)
    with one_thread():
        for row in range(rows):
            if len(used := np.flatnonzero(present[row] & varying[row])):
                series = prepared.series.at(row).at(prepared.varying[row])
                found[:, row, used[:, None], used] = _links(series, len(used), settings)
    found[:, np.isnan(found[0])] = np.nan
    reasons = {
        Status.NO_DATA: ~(present[..., None] & present[:, None]),
        Status.CONSTANT: ~(varying[..., None] & varying[:, None]),
        Status.TOO_SHORT: np.isnan(found[0]),
    }
    return {**dict(zip(_NAMES, found, strict=True)), "status": first_reason(reasons)}


class _Shared(NamedTuple):
    """What the series share at the same step, such as a market or the weather of a region."""

    levels: Floats  # by series and time
    surprises: Floats
    weights: Floats  # by series and other: the regression of its surprises on theirs

    @classmethod
    def of(cls, series: Floats) -> "_Shared":
        series = np.pad(series, ((0, 0), (1, 0)), constant_values=np.nan)  # for the lags to reach
        errors, _ = surprises(series)
        sizes = np.sqrt(squares(errors))[:, None]
        sizes[sizes == 0] = np.inf
        errors /= sizes
        # Shrunk by about the noise in a correlation matrix of this size.
        noise = len(series) / max(int(np.count_nonzero(errors.any(axis=0))), 1)
        precision = np.linalg.inv(errors @ errors.T + noise * np.eye(len(series)))
        weights = np.eye(len(series)) - precision / precision.diagonal()[:, None]
        return cls(filled(series) / sizes, errors, weights)

    def without(self, drivers: Ints, node: int, totals: Floats, times: Ints) -> Common:
        own = np.stack([self.levels[drivers], self.surprises[drivers]], axis=1)
        rest = totals - self.weights[node, drivers, None, None] * own
        before = rest.take(np.array([times, times - 1]), axis=2).reshape(len(rest), -1, len(times))
        return Common(rest[:, 1].take(times + 1, axis=1), before[:, :3])

    def totals(self, node: int) -> Floats:
        return np.array([self.weights[node] @ self.levels, self.weights[node] @ self.surprises])


def _links(series: Adjusted, nodes: int, settings: Settings) -> Floats:
    """By name, node and driver. Any series after the `nodes` are given."""
    members, given = series.at(np.arange(nodes)), np.arange(nodes, len(series.plain))
    samples = np.count_nonzero(~np.isnan(members.plain), axis=1)
    lags = settings.lags(int(samples.max()))
    found = np.full((len(_NAMES), nodes, nodes), np.nan)
    errors = np.zeros(members.plain.shape)

    @cache
    def treated(adjusted: bool, blurred: bool) -> tuple[Drivers, _Shared]:
        values = alike(members, adjusted, blurred)
        drivers = Drivers.of(values, lags, nonlinear=settings.nonlinear, are_one_system=True)
        return drivers, _Shared.of(values)

    def work(start: int, stop: int) -> None:
        for node in range(start, stop):
            variables = series.at(np.append(node, given))
            model = own_past(variables, settings.request(int(samples[node]), None))
            if model is None:
                continue
            known = is_known(members.plain, variables.plain)
            with np.errstate(divide="ignore", invalid="ignore"):
                found[:-1, node] = _drivers_of(
                    node, model, known, *treated(model.adjusted, model.blurred)
                )
            errors[node, model.times] = 0 if model.fit.is_exact else model.fit.residual

    in_pieces(work, nodes, _STEPS_PER_VALUE * members.plain.size * len(lags))
    energies = errors**2 @ (errors != 0).T  # over the times that each two share
    found[-1] = (errors @ errors.T / np.sqrt(energies * energies.T)).clip(-1, 1)
    return found


def _drivers_of(
    node: int, model: OwnPast, known: Bools, drivers: Drivers, shared: _Shared
) -> Floats:
    """By name and driver. The model gains the terms that help, of those not `known` already."""
    alone, totals = model.fit.copy(), shared.totals(node)
    search = model.search(drivers)
    search.rule_out(known)
    taken = search.take(_MOST_TERMS, doubt=len(known), is_wary=True)
    found = np.empty((len(Influence._fields), len(known)))

    def test(model: OwnPast, chosen: Ints, places: Ints) -> None:
        common = shared.without(chosen, node, totals, model.times)
        found[:, chosen] = influence(model, drivers.at(chosen), places, common)

    parents = np.unique([each.driver for each in taken]).astype(np.int64)
    others, places = np.delete(np.arange(len(known)), parents), search.best_lags(model.fewest)
    at_once = max(_VALUES_AT_ONCE // len(model.times), 1)
    for start in range(0, len(others), at_once):
        chosen = others[start : start + at_once]
        test(model, chosen, places[chosen])
    for parent in parents[:, None]:
        without = model._replace(fit=alone.copy())
        for each in taken:
            if each.driver != parent:
                without.fit.add(each.values[None])
        test(without, parent, without.search(drivers.at(parent)).best_lags(without.fewest))
    found[:, known & ~np.isnan(found[0])] = no_influence(drivers.lags)
    return found
