"""The one causal pipeline: screen, choose, predict and bound.

A cohort is the series of a batch that begin at the same slot and start at the same origin. It is
cut to begin with its first sample, so padding changes nothing.
"""

from typing import NamedTuple

import numpy as np

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.thinning import scattered_origins
from xr_embed.kernels.prediction import intervals, limits, spread
from xr_embed.kernels.prediction.automatic import Automatic
from xr_embed.kernels.prediction.blend import guide_lead
from xr_embed.kernels.prediction.forecasters import Forecasters
from xr_embed.kernels.prediction.plan import AR, AUTO, BASELINES, Choice, Fixed, Plan
from xr_embed.kernels.prediction.survey import Survey
from xr_embed.kernels.prediction.task import Task

# Of the samples before the start, the share that is forecast too, for the errors that the first
# intervals and weights need. The rest is the first library.
_CALIBRATED_SHARE, _BLENDED_SHARE = 2 / 3, 5 / 6
_FLOW_STRIDE = 5


class Issued(NamedTuple):
    """By series, and then by init and lead."""

    forecasts: Floats  # with a second axis for the model and then the baselines
    observed: Floats
    lower: Floats
    upper: Floats
    slopes: Floats  # with last axes for the variables and the delays, the newest first
    choice: Choice
    ar_order: Ints
    failed: Bools
    gap_at_origin: Bools  # there are whole states, but none at an init


def issue(x: Floats, others: Floats, plan: Plan, fixed: Fixed) -> Issued:
    blended = plan.model.code == AUTO
    guide = min(guide_lead(plan.start), plan.leads[-1])
    leads = np.union1d(plan.leads, guide) if blended else plan.leads
    asked = np.isin(leads, plan.leads) if len(leads) > len(plan.leads) else slice(None)

    def forecasters_from(earlier: Ints) -> Forecasters:
        origins = np.hstack([earlier, np.tile(plan.inits, (len(x), 1))])
        task = Task(x, origins, leads, plan.start, plan.limit, plan.window)
        return Forecasters(task, others, plan, fixed)

    earlier = _earlier_origins(x, plan, blended)
    forecasters = forecasters_from(earlier)
    survey = Survey.of(forecasters) if blended else None
    is_flow = survey.is_flow if survey else np.zeros(len(x), np.bool_)
    if is_flow.any():
        forecasters = forecasters_from(_thinned(earlier, is_flow))
    task = forecasters.task
    origins, inits = task.origins, slice(task.origins.shape[1] - len(plan.inits), None)

    model, (floor, ceiling) = plan.model, _limits(task, plan, is_flow)
    forecast, choice = _predict(forecasters, survey, floor, ceiling)
    lower, upper = _bounds(task, plan, forecast, floor, ceiling)
    if is_flow.any():  # where too few errors are known, a flow may be anywhere on its attractor
        is_open = is_flow[:, None, None] & np.isnan(lower) & ~np.isnan(forecast)
        lower, upper = np.where(is_open, floor, lower), np.where(is_open, ceiling, upper)
    is_withheld = (origins < first_change(x)[:, None]) | fixed.unset(len(x))[:, None]
    for each in (forecast, lower, upper):
        each[is_withheld] = np.nan
    forecasts = [forecast]
    forecasts += [forecasters.baseline(each.code, each.seasonal) for each in plan.baselines]
    ar_order = np.zeros(len(x), np.int64)
    for baseline in plan.baselines:
        if baseline.code == AR:
            ar_order = forecasters.autoregression(baseline.seasonal).d
    slopes = forecasters.slopes(model, choice) if plan.delays else task.empty(0, 0)

    needed = choice.d if fixed.d is not None and model.code not in (AUTO, *BASELINES) else 1
    state = task if model.code in (AUTO, *BASELINES) else forecasters.with_state(task)
    complete = state.states(choice.tau, needed).complete()
    return Issued(
        forecasts=np.stack([each[:, inits, asked] for each in forecasts], axis=1),
        observed=task.observed[:, inits, asked],
        lower=lower[:, inits, asked],
        upper=upper[:, inits, asked],
        slopes=slopes[:, inits, asked],
        choice=choice,
        ar_order=ar_order,
        failed=forecasters.failed,
        gap_at_origin=np.asarray(complete.any(axis=1) & ~complete[:, plan.inits].any(axis=1)),
    )


def first_change(x: Floats) -> Ints:
    """The first sample that differs from those before; the length, if none does."""
    first = np.take_along_axis(x, np.isnan(x).argmin(axis=1)[:, None], axis=1)
    changed = np.abs(x - first) > 0
    return np.asarray(np.where(changed.any(axis=1), changed.argmax(axis=1), x.shape[1]))


def _earlier_origins(x: Floats, plan: Plan, blended: bool) -> Ints:
    """Origins spread over the past. A blend also takes each of the latest ones."""
    usable = ~np.isnan(x[:, : plan.start])
    count = min(intervals.calibration_size(plan.level), plan.start)
    if not blended:
        return scattered_origins(usable, _CALIBRATED_SHARE, count)
    valid, seen = usable.sum(axis=1, keepdims=True), usable.cumsum(axis=1)
    usable &= seen > (1 - _BLENDED_SHARE) * valid
    latest = usable & (seen > valid - count)
    parts = [scattered_origins(each, 1.0, count) for each in (usable & ~latest, latest)]
    return _packed(np.hstack(parts))


def _thinned(origins: Ints, rows: Bools) -> Ints:
    """Keep some of those rows' origins. On a flow, the errors from successive ones are alike."""
    is_dropped = np.arange(origins.shape[1])[::-1] % _FLOW_STRIDE > 0
    return _packed(np.where(rows[:, None] & is_dropped, -1, origins))


def _packed(origins: Ints) -> Ints:
    origins = np.sort(origins, axis=1)
    return origins[:, (origins >= 0).any(axis=0)]


def _predict(
    forecasters: Forecasters, survey: Survey | None, floor: Floats, ceiling: Floats
) -> tuple[Floats, Choice]:
    task, model, fixed = forecasters.task, forecasters.plan.model, forecasters.fixed
    if survey:
        automatic = Automatic(forecasters, model, survey)
        forecast, choice = automatic.forecasts(floor, ceiling), automatic.choice
    elif model.code in BASELINES:
        forecast = forecasters.baseline(model.code, model.seasonal)
        d = forecasters.autoregression(model.seasonal).d if model.code == AR else 1
        choice = Choice.of(model.code, np.ones(len(task.x), np.int64), d)
    else:
        choice = forecasters.choose(model)
        forecast = forecasters.named(model, choice)
    forecast, changes = np.clip(forecast, floor, ceiling), first_change(task.x)
    if model.code == AUTO:  # its errors count from the outset, for a dry spell tells of the next
        choice = choice.only(changes <= task.start)
    else:
        forecast[task.origins < changes[:, None]] = np.nan
    return forecast, choice.only(~fixed.unset(len(task.x)))


def _limits(task: Task, plan: Plan, is_flow: Bools) -> tuple[Floats, Floats]:
    if plan.limits is None and plan.model.code == AUTO:
        floor, ceiling = limits.shown(task)
    else:
        floor, ceiling = map(np.array, plan.limits or (-np.inf, np.inf))
    if not is_flow.any():
        return floor, ceiling
    low, high = (np.clip(each, floor, ceiling) for each in limits.attractor(task))
    rows = is_flow[:, None, None]
    return np.where(rows, low, floor), np.where(rows, high, ceiling)


def _bounds(
    task: Task, plan: Plan, forecast: Floats, floor: Floats, ceiling: Floats
) -> tuple[Floats, Floats]:
    if plan.model.code == AUTO:
        cycles = [phase.turns for phase in plan.phases if plan.model.seasonal]
        lower, upper = spread.bounds(
            forecast, task.observed, task.origins, task.leads, plan.level, cycles, floor, ceiling
        )
        lowest, highest = limits.conceivable(task)
        # Limits that are given may hold a forecast outside even that.
        lowest, highest = np.minimum(lowest, forecast), np.maximum(highest, forecast)
        return np.maximum(lower, lowest), np.minimum(upper, highest)
    width = intervals.half_widths(forecast - task.observed, task.origins, task.leads, plan.level)
    return np.clip(forecast - width, floor, ceiling), np.clip(forecast + width, floor, ceiling)
