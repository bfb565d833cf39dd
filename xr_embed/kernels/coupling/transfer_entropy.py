"""Transfer entropy from each driver to each series of a batch."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.blas import one_thread
from xr_embed.kernels.base.pieces import in_pieces
from xr_embed.kernels.base.series import FINEST, summarise
from xr_embed.kernels.base.signals import Signals
from xr_embed.kernels.base.status import Status, first_reason
from xr_embed.kernels.coupling.adjustment import Adjusted, adjust
from xr_embed.kernels.coupling.neighbour_counts import counted_influence
from xr_embed.kernels.coupling.own_past import Request, lagged, own_past, usual_reach
from xr_embed.kernels.coupling.regression import ANY_FORM, LINEAR, influence
from xr_embed.kernels.dynamics.surrogates import Null
from xr_embed.kernels.reconstruction.kraskov import without_ties
from xr_embed.kernels.seasons.cycles import Cycle

_VALUES_AT_ONCE = 1 << 17  # of the drivers' terms, which then stay in the cache
_STEPS_PER_VALUE = 200
_NAMES = ("transfer_entropy", "lag", "p_value", "d")


class Settings(NamedTuple):
    cycles: Sequence[Cycle] | None  # None takes out no period at all
    estimator: str = "auto"
    lag: int | None = None
    max_lag: int | None = None
    least_reach: int = 1  # of the search, where neither of those is stated
    k: int = 3
    surrogates: int = 0
    seed: int = 0

    def lags(self, samples: int) -> Ints:
        if self.lag:
            return np.array([self.lag])
        return np.arange(self.max_lag or max(usual_reach(samples), self.least_reach)) + 1


class Prepared(NamedTuple):
    """Series by row and place. There is one row only if it serves all rows of the batch."""

    series: Adjusted
    present: Bools
    varying: Bools


def prepare(values: Floats, settings: Settings, role: int = 0) -> Prepared:
    """Each `role` has a dither of its own."""
    flat = values.reshape(-1, values.shape[2])
    summary = summarise(flat)
    if settings.estimator == "kraskov":
        values = without_ties(Signals.scalar(flat).in_levels(), role).reshape(values.shape)
    with one_thread():
        series = adjust(values, settings.cycles, clipped=settings.estimator == "auto")
    return Prepared(series, *((each > 0).reshape(values.shape[:2]) for each in summary[2::2]))


def transfer_entropy(
    x: Floats,
    other: Prepared,
    settings: Settings,
    given: Floats | None = None,
    d: Floats | None = None,
) -> dict[str, Floats | Ints]:
    """Return results by row and driver. `given` is over row, variable and time."""
    conditions = np.empty((len(x), 0, x.shape[1])) if given is None else given
    parts = [prepare(x[:, None], settings, 1)]
    parts += [
        prepare(conditions[:, [each]], settings, 2 + each) for each in range(conditions.shape[1])
    ]
    series = Adjusted._make(
        np.concatenate(each, axis=1) for each in zip(*(p.series for p in parts), strict=True)
    )
    present = np.concatenate([each.present for each in parts], axis=1)
    varying = np.concatenate([each.varying for each in parts], axis=1)
    has_data = present[:, 0] & (given is None or present[:, 1:].any(axis=1))
    has_past = np.ones(len(x), np.bool_) if d is None else ~np.isnan(d)

    found = np.full((len(_NAMES), len(x), other.present.shape[1]), np.nan)
    with one_thread():
        for row in np.flatnonzero(has_data & varying[:, 0] & has_past).tolist():
            theirs = row if len(other.present) > 1 else 0
            if (useful := other.varying[theirs]).any():
                variables, drivers = series.at(row).at(varying[row]), other.series.at(theirs)
                found[:, row, useful] = _one_series(
                    variables, drivers.at(useful), None if d is None else int(d[row]), settings
                )
    found[:, np.isnan(found[0])] = np.nan
    reasons = {
        Status.NO_DATA: ~has_data[:, None] | ~other.present,
        Status.CONSTANT: ~varying[:, :1] | ~other.varying,
        Status.NO_PARAMETERS: np.broadcast_to(~has_past[:, None], found.shape[1:]),
        Status.TOO_SHORT: np.isnan(found[0]),
    }
    return {**dict(zip(_NAMES, found, strict=True)), "status": first_reason(reasons)}


def _one_series(
    variables: Adjusted, drivers: Adjusted, d: int | None, settings: Settings
) -> Floats:
    """By name and driver."""
    samples = int(np.count_nonzero(~np.isnan(variables.plain[0])))
    lags, found = settings.lags(samples), np.full((len(_NAMES), len(drivers.plain)), np.nan)
    reach = max(int(lags[-1]), usual_reach(samples))
    model = own_past(variables, Request(d, reach, settings.estimator != "gaussian"))
    if model is None:
        return found
    found[3] = model.d
    series = drivers.anomalies if model.adjusted else drivers.plain

    if settings.estimator == "kraskov":
        target = _steady(variables)[0] if model.adjusted else variables.plain[0]
        series = _steady(drivers) if model.adjusted else series
        times = np.arange(len(target))
        known = [lagged(target, times, d or 1), lagged(model.series[1:], times, 1)[:, 0]]
        if d is None or len(model.series) > 1:
            forecast = np.full((1, len(target)), np.nan)
            forecast[0, model.times] = target[model.times] - model.fit.residual
            known.append(forecast)
        null = Null("iaaft", settings.seed, settings.cycles or ())
        for place, driver in enumerate(series):
            found[:3, place] = counted_influence(
                np.vstack([*known, target]), driver, lags, settings.k, settings.surrogates, null
            )
    else:
        forms = ANY_FORM if settings.estimator == "auto" else LINEAR
        each = len(model.times) * (len(lags) * forms.terms[-1] + len(model.fit.basis))
        at_once = max(_VALUES_AT_ONCE // each, 1)

        def work(start: int, stop: int) -> None:
            for at in range(start, stop, at_once):
                part = slice(at, min(at + at_once, stop))
                with np.errstate(divide="ignore", invalid="ignore"):
                    found[:3, part] = influence(model, series[part], lags, forms)

        in_pieces(work, len(series), _STEPS_PER_VALUE * each)
    nothing = (model.fit.is_exact | _is_known(drivers.plain, variables.plain)) & ~np.isnan(found[0])
    found[:3, nothing] = [[0], [lags[0]], [1]]
    return found


def _steady(series: Adjusted) -> Floats:
    """Anomalies of the same spread in every season."""
    return series.anomalies / np.where(series.spread > 0, series.spread, np.inf)


def _is_known(drivers: Floats, variables: Floats) -> Bools:
    """Whether a driver is the series itself, or one that is given, in any units."""
    known = np.zeros(len(drivers), np.bool_)
    for variable in variables:
        for sign in (1, -1):
            known |= np.fmax.reduce(np.abs(drivers - sign * variable), axis=1) < 10 * FINEST
    return known
