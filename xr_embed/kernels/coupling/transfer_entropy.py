"""Transfer entropy from each driver to each series of a batch."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.blas import one_thread
from xr_embed.kernels.base.pieces import in_pieces
from xr_embed.kernels.base.series import FINEST, summarise
from xr_embed.kernels.base.signals import Signals
from xr_embed.kernels.base.status import Status, first_reason
from xr_embed.kernels.coupling.adjustment import Adjusted, adjust, with_wild_values_clipped
from xr_embed.kernels.coupling.drivers import Drivers
from xr_embed.kernels.coupling.neighbour_counts import counted_influence
from xr_embed.kernels.coupling.own_past import (
    FEWEST_SAMPLES,
    Request,
    alike,
    lagged,
    own_past,
    usual_reach,
)
from xr_embed.kernels.coupling.regression import influence, no_influence
from xr_embed.kernels.coupling.shared_period import covered, shared_periods
from xr_embed.kernels.reconstruction.kraskov import without_ties
from xr_embed.kernels.seasons.cycles import Cycle
from xr_embed.kernels.significance.surrogates import Null

_VALUES_AT_ONCE = 1 << 15  # of the drivers, whose terms then stay in the cache
_STEPS_PER_VALUE = 200
_SAME_VALUE = 100 * FINEST  # in standard deviations; a copy may have been stored in float32
_NAMES = ("transfer_entropy", "lag", "p_value", "d")


class Settings(NamedTuple):
    cycles: Sequence[Cycle] | None  # None takes out no period at all
    estimator: str = "auto"
    lag: int | None = None
    max_lag: int | None = None
    least_reach: int = 1  # of the search, where neither of those is stated
    most_reach: int | None = None  # likewise
    k: int = 3
    surrogates: int = 0
    seed: int = 0
    run: int | None = None  # in a pool: the samples of each run, with the gap after it

    def lags(self, samples: int) -> Ints:
        if self.lag:
            return np.array([self.lag])
        usual = max(min(usual_reach(samples), self.most_reach or samples), self.least_reach)
        return np.arange(self.max_lag or usual) + 1

    @property
    def nonlinear(self) -> bool:
        return self.estimator != "gaussian"

    def request(self, samples: int, d: int | None) -> Request:
        given_lags = max(int(self.lags(samples)[-1]), usual_reach(samples))
        return Request(d, given_lags, self.nonlinear, self.cycles or (), self.run)


class Prepared(NamedTuple):
    """Series by row and place. A single row serves all rows of a batch."""

    values: Floats  # as they came
    series: Adjusted
    present: Bools
    varying: Bools

    def take(self, rows: Ints) -> "Prepared":
        return self if len(self.present) == 1 else self.at(rows)

    def at(self, index: int | Ints) -> "Prepared":
        series = self.series.at(index)
        return Prepared(self.values[index], series, self.present[index], self.varying[index])

    def within(self, row: int, period: Bools, settings: Settings) -> "Prepared":
        """A row of drivers. Two series must lose their cycles over the same period to match."""
        if np.isnan(self.values[row][:, ~period]).all():
            return self.at(row)
        return prepare(np.where(period, self.values[row], np.nan)[None], settings).at(0)


class _Group(NamedTuple):
    """The drivers that share one period with a row, and so one model of its own past."""

    row: int
    places: Ints
    values: Floats  # the row's, by variable and time, with NaN outside that period
    drivers: Prepared
    d: int | None


def prepare(values: Floats, settings: Settings, *, are_drivers: bool = True) -> Prepared:
    """`values` is over row, place and time."""
    original = values
    if settings.estimator == "auto":
        values = with_wild_values_clipped(values)
    if settings.estimator == "kraskov":
        values = values.copy()
        for place in range(values.shape[1]):  # the series of one estimate must not share a dither
            signals = Signals.scalar(values[:, place].copy()).in_levels()
            values[:, place] = without_ties(signals, 0 if are_drivers else 1 + place)
    with one_thread():
        series = adjust(
            values, settings.cycles, only_if_shown=settings.estimator == "kraskov", run=settings.run
        )
    return Prepared(original, series, *_present_and_varying(original))


def transfer_entropy(
    x: Floats,
    other: Prepared,
    settings: Settings,
    given: Floats | None = None,
    d: Floats | None = None,
) -> dict[str, Floats | Ints]:
    """Return results by row and driver. `given` is over row, variable and time."""
    values = x[:, None] if given is None else np.concatenate([x[:, None], given], axis=1)
    present, varying = _present_and_varying(values)
    has_data = present[:, 0] & (given is None or present[:, 1:].any(axis=1))
    has_past = np.ones(len(x), np.bool_) if d is None else ~np.isnan(d)
    rows = np.flatnonzero(has_data & varying[:, 0] & has_past)

    found = np.full((len(_NAMES), len(x), other.present.shape[1]), np.nan)
    is_constant = ~varying[:, :1] | ~other.varying
    groups = _groups(values, rows, other, settings, d)
    with one_thread():
        for group, part in _with_prepared(groups, len(x), settings):
            if (present[group.row] & ~part.present).any():
                continue  # the series, or one that is given, lies outside the period
            useful = group.drivers.varying & part.varying[0]
            if np.count_nonzero(~np.isnan(part.values[0])) >= FEWEST_SAMPLES:
                is_constant[group.row, group.places] = ~useful
            if useful.any():
                series = group.drivers.series if useful.all() else group.drivers.series.at(useful)
                found[:, group.row, group.places[useful]] = _influences(
                    part.series.at(part.varying), series, group.d, settings
                )
    found[:, np.isnan(found[0])] = np.nan
    reasons = {
        Status.NO_DATA: ~has_data[:, None] | ~other.present,
        Status.CONSTANT: is_constant,
        Status.NO_PARAMETERS: np.broadcast_to(~has_past[:, None], found.shape[1:]),
        Status.TOO_SHORT: np.isnan(found[0]),
    }
    return {**dict(zip(_NAMES, found, strict=True)), "status": first_reason(reasons)}


def chance_for_states(
    signals: Signals, _: object, other: Prepared, settings: Settings
) -> dict[str, Floats]:
    """The p-value that a driver drives any variable of a state, given the other variables."""
    values, chances = signals.values, []
    for variable in range(signals.variables):
        rest = np.delete(values, variable, axis=1) if signals.variables > 1 else None
        chances.append(transfer_entropy(values[:, variable], other, settings, rest)["p_value"])
    return {"p_value": np.minimum(signals.variables * np.fmin.reduce(chances), 1.0)}


def _present_and_varying(values: Floats) -> tuple[Bools, Bools]:
    summary, shape = summarise(values.reshape(-1, values.shape[2])), values.shape[:2]
    return summary.valid.reshape(shape) > 0, summary.std.reshape(shape) > 0


def _groups(
    values: Floats, rows: Ints, other: Prepared, settings: Settings, d: Floats | None
) -> Iterator[_Group]:
    """Each row's drivers, by the period that they share with it.

    A stated lag and past say which samples beyond the ends of either series still form pairs.
    """

    @lru_cache(maxsize=1)  # rows mostly have the same drivers, and the same period
    def drivers_within(theirs: int, period: bytes, before: int) -> tuple[Prepared, Bools]:
        drivers = other.within(theirs, np.frombuffer(period, np.bool_), settings)
        return drivers, covered(~np.isnan(drivers.values), before, after=settings.lag or 0)

    for row in rows.tolist():
        theirs, known = row if len(other.present) > 1 else 0, ~np.isnan(values[row])
        length = None if d is None else int(d[row])
        period = covered(known[0], before=settings.lag or 0, after=0)
        before = max((length or 0) - (settings.lag or 1), 0)
        drivers, periods = drivers_within(theirs, period.tobytes(), before)
        for times, places in shared_periods(known.any(axis=0), periods):
            chosen = drivers if len(places) == len(periods) else drivers.at(places)
            yield _Group(row, places, np.where(times, values[row], np.nan), chosen, length)


def _with_prepared(
    groups: Iterator[_Group], at_once: int, settings: Settings
) -> Iterator[tuple[_Group, Prepared]]:
    """Each group with its own series prepared, which is quicker for many together."""
    while batch := list(islice(groups, at_once)):
        parts = prepare(np.array([each.values for each in batch]), settings, are_drivers=False)
        for place, group in enumerate(batch):
            yield group, parts.at(place)


def _influences(
    variables: Adjusted, drivers: Adjusted, d: int | None, settings: Settings
) -> Floats:
    """By name and driver."""
    samples = int(np.count_nonzero(~np.isnan(variables.plain[0])))
    lags, request = settings.lags(samples), settings.request(samples, d)
    method = _by_neighbours if settings.estimator == "kraskov" else _by_regression
    found = method(variables, drivers, request, lags, settings)
    known = is_known(drivers.plain, variables.plain) & ~np.isnan(found[0])
    found[:3, known] = no_influence(lags)[:3]
    return found


def _by_regression(
    variables: Adjusted, drivers: Adjusted, request: Request, lags: Ints, settings: Settings
) -> Floats:
    found = np.full((len(_NAMES), len(drivers.plain)), np.nan)
    if (model := own_past(variables, request)) is None:
        return found
    series, size = alike(drivers, model.adjusted, model.blurred), len(model.times)
    at_once = max(_VALUES_AT_ONCE // size, 1)

    def work(start: int, stop: int) -> None:
        for at in range(start, stop, at_once):
            part = slice(at, min(at + at_once, stop))
            tried = Drivers.of(
                series[part], lags, nonlinear=request.nonlinear, are_one_system=False
            )
            with np.errstate(divide="ignore", invalid="ignore"):
                places = model.search(tried).best_lags(model.fewest)
                found[:3, part] = influence(model, tried, places, run=settings.run)[:3]

    in_pieces(work, len(series), _STEPS_PER_VALUE * size * (len(lags) + len(model.fit.basis)))
    found[3] = model.d
    return found


def _by_neighbours(
    variables: Adjusted, drivers: Adjusted, request: Request, lags: Ints, settings: Settings
) -> Floats:
    """Neighbours need few coordinates, so a regression sums up a past that is long or open.

    Its forecast joins the conditions, and its error takes the place of the next value.
    """
    found = np.full((len(_NAMES), len(drivers.plain)), np.nan)
    own, series, times = variables.steady, drivers.steady, np.arange(drivers.plain.shape[1])
    found[3], outcome = request.d or np.nan, own[:1]
    if request.d is None or len(own) > 1:
        if (model := own_past(variables, request)) is None:
            return found
        if not model.adjusted:
            own, series = variables.plain, drivers.plain
        found[3], outcome = model.d, np.full((2, len(times)), np.nan)
        errors = np.zeros(len(model.times)) if model.fit.is_exact else model.fit.residual
        outcome[:, model.times] = own[0, model.times] - errors, errors
    pasts = lagged(own[0], times, request.d or 1), lagged(own[1:], times, 1)[:, 0]
    known, null = np.vstack([*pasts, outcome]), Null("iaaft", settings.seed, request.cycles)
    for place, driver in enumerate(series):
        found[:3, place] = counted_influence(
            known, driver, lags, settings.k, settings.surrogates, null, settings.run
        )
    return found


def is_known(drivers: Floats, variables: Floats) -> Bools:
    """Whether a driver is the series itself, or one that is given, in any units."""
    known = np.zeros(len(drivers), np.bool_)
    for variable in (*variables, *-variables):
        at = np.nanargmax(variable)  # a glance there clears nearly every driver
        alike = np.flatnonzero(np.abs(drivers[:, at] - variable[at]) < _SAME_VALUE)
        known[alike] |= np.fmax.reduce(np.abs(drivers[alike] - variable), axis=1) < _SAME_VALUE
    return known
