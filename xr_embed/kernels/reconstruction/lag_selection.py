"""The few lags that forecast best, by stepwise selection."""

from collections.abc import Iterable
from functools import cache
from operator import attrgetter

import numpy as np

from xr_embed.kernels import Ints
from xr_embed.kernels.base.batches import SOURCE, Results
from xr_embed.kernels.base.blas import one_thread
from xr_embed.kernels.base.counts import Given
from xr_embed.kernels.base.pieces import in_pieces
from xr_embed.kernels.base.signals import Signals
from xr_embed.kernels.base.status import Status, first_reason
from xr_embed.kernels.reconstruction.delay import automatic, theiler_window
from xr_embed.kernels.reconstruction.lag_trials import Forecasts, LagTrials
from xr_embed.kernels.reconstruction.verdicts import FEWEST_SAMPLES, MOST_ADDED_LAGS

_SHORTLIST = 3
_LEAST_FALL, _NEGLIGIBLE = 0.02, 0.001  # a share of the error, and standard deviations
_EVIDENT = 2.5  # Student's t; for a lag that adds nothing it is half the t of its coefficient
_WINDOWS_PER_RECORD = 25
_STEPS_PER_SEARCH = 2e8


def select_lags(signals: Signals, _: Given, *, lead: int, max_lag: int, size: int) -> Results:
    """`size` is the room for each row's lags."""
    reasons = {
        Status.NO_DATA: signals.valid == 0,
        Status.CONSTANT: ~signals.varying & (signals.valid > 1),
        Status.TOO_SHORT: signals.span <= lead,
    }
    status = first_reason(reasons)
    lags, sources, errors = np.full((3, signals.rows, size), np.nan)
    values, windows = signals.over(signals.spread), held_out_window(signals) + lead
    rows = np.flatnonzero(status == Status.OK)

    def work(start: int, stop: int) -> None:
        for row in rows[start:stop]:
            reach = min(max_lag, int(signals.span[row] - lead) // 2)
            trials = LagTrials(values[row], lead, reach, int(windows[row]))
            if not (best := stepwise(trials)):
                status[row] = Status.TOO_SHORT
                continue
            places = trials.places(best.terms)
            for at, (lag, variable, _) in enumerate(places):
                so_far = tuple(sorted(term for *_, term in places[: at + 1]))
                lags[row, at], sources[row, at] = lag, variable
                errors[row, at] = (best if so_far == best.terms else trials.attempt(so_far)).error

    with one_thread():
        in_pieces(work, len(rows), _STEPS_PER_SEARCH)
    return {"lags": lags, "error": errors, SOURCE: sources, "status": status}


def held_out_window(signals: Signals) -> Ints:
    window = theiler_window(signals, automatic(signals))
    return np.asarray(np.minimum(window, signals.span // _WINDOWS_PER_RECORD))


def stepwise(trials: LagTrials) -> Forecasts | None:
    """From lag 0, add terms while one clearly gains; then drop those that no longer do.

    None if there are too few forecasts to tell.
    """
    attempt = cache(trials.attempt)

    def gains(more: Forecasts, fewer: Forecasts) -> bool:
        limit = (1 - _LEAST_FALL) * fewer.error_beside(more) - _NEGLIGIBLE
        return more.error_beside(fewer) < limit and trials.evidence(more, fewer) > _EVIDENT

    def least_error(choices: Iterable[set[int]]) -> Forecasts:
        return min((attempt(tuple(sorted(each))) for each in choices), key=attrgetter("error"))

    if len(trials.library) < FEWEST_SAMPLES:
        return None
    best = attempt(tuple(trials.newest.tolist()))
    for _ in range(MOST_ADDED_LAGS):
        near, whole = trials.promise(best)
        shortlist = sorted({*np.argsort(-near, kind="stable")[:_SHORTLIST], whole.argmax()})
        more = least_error({*best.terms, int(trials.terms[at])} for at in shortlist)
        if not gains(more, best):
            break
        best = more
    while len(best.terms) > 1:
        fewer = least_error({*best.terms} - {term} for term in best.terms)
        if gains(best, fewer):
            break
        best = fewer
    return best if np.isfinite(best.error) else None
