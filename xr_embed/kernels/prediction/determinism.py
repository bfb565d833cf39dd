"""Which series the automatic model learns a map of one step for, and how far it trusts that.

Noise fails a test that costs next to nothing. What passes it gets one small fit, which must run
further than a linear model does.
"""

import numpy as np

from xr_embed.kernels import Bools, Floats, Ints
from xr_embed.kernels.base.blas import one_thread
from xr_embed.kernels.prediction import models, step_map
from xr_embed.kernels.prediction.step_forms import TRIAL_LEADS, Trial, channels
from xr_embed.kernels.prediction.step_map import Shape
from xr_embed.kernels.prediction.task import Task

_FEWEST_SAMPLES, _LATEST_SAMPLES = 200, 512
_LAGS = (1, 2, 4, 8)
# When the lag doubles, the mean squared change grows fourfold on a smooth curve, and at most
# twofold for a random walk or red noise.
_SMOOTH = 2.6
_FLOW_PROBE, _MAP_PROBE = (Shape(1, 24, 1.5), 1e-3), (Shape(1, 3, 2.5), 1e-7)  # each with its ridge
_LEAST_GAIN = 0.1  # in the logarithm of the error; climate records and prices are mostly under 0
_DOUBTFUL, _SURE = 0.45, 0.65  # shares of past origins at which the orbit was closer than the blend
_CREDIBLE, _ERRORS_PER_LEAD = 1.25, 10  # times the largest linear error, once so many are known
_TIE = 0.999  # where the blend is the orbit already, rounding must not pick the winner
_LATEST_ORIGINS, _PRIOR_LOSSES = 1_000, 4


def promising(past: Task, is_nonlinear: Bools) -> Bools:
    """`is_nonlinear` marks the series on which a local model has won at the first lead."""
    is_smooth = _is_smooth(past.x)
    found = np.zeros(len(past.x), np.bool_)
    for row in np.flatnonzero(is_smooth | is_nonlinear).tolist():
        trial = Trial.of_latest(channels(past, row), past.variables, _LATEST_SAMPLES)
        if trial and trial.size >= _FEWEST_SAMPLES:
            shape, ridge = _FLOW_PROBE if is_smooth[row] else _MAP_PROBE
            found[row] = _gain(trial, shape, ridge) > _LEAST_GAIN
    return found


def credible(task: Task, orbits: Floats, linear: Floats) -> Floats:
    """Leave out the orbits that are further from a linear forecast than that has ever erred.

    The map is all but exact on familiar states, and can be far off on a new one.
    """
    result = orbits.copy()
    for row in _rows_with(orbits):
        errors, stops = np.abs(linear[row] - task.observed[row]), _known(task, row)
        largest = np.take_along_axis(np.pad(np.fmax.accumulate(errors), ((1, 0), (0, 0))), stops, 0)
        is_far = np.abs(orbits[row] - linear[row]) > _CREDIBLE * largest
        is_telling = _count_before(~np.isnan(errors), stops) >= _ERRORS_PER_LEAD * task.leads
        result[row, is_far & is_telling] = np.nan
    return result


def favour(task: Task, blended: Floats, orbits: Floats) -> Floats:
    """Move a blend towards the orbits, as far as they have more often been the closer.

    A blend weighs by mean squares, which the few orbits that are lost early dominate. Those that
    are not lost would be blurred by forecasts that know much less.
    """
    result = blended.copy()
    for row in _rows_with(orbits):
        observed, stops = task.observed[row], _known(task, row)
        gains = np.abs(blended[row] - observed) - _TIE * np.abs(orbits[row] - observed)
        wins, trials = (_count_before(each, stops) for each in (gains >= 0, ~np.isnan(gains)))
        share = np.interp(wins / (trials + _PRIOR_LOSSES), [_DOUBTFUL, _SURE], [0, 1])
        result[row] += share * np.nan_to_num(orbits[row] - blended[row])
    return result


def _rows_with(orbits: Floats) -> Ints:
    return np.flatnonzero(~np.isnan(orbits).all(axis=(1, 2)))


def _known(task: Task, row: int) -> Ints:
    """By origin and lead: how many of the origins have an error that is known there."""
    origins = task.origins[row]
    latest = np.minimum(origins, task.limit)[:, None] - task.leads
    return np.asarray(np.searchsorted(origins, latest, "right"))


def _count_before(marks: Bools, stops: Ints) -> Ints:
    """By origin and lead: the marks at the latest origins before each stop."""
    totals = np.pad(marks.cumsum(axis=0), ((1, 0), (0, 0)))
    starts = np.maximum(stops - _LATEST_ORIGINS, 0)
    return np.asarray(np.take_along_axis(totals, stops, 0) - np.take_along_axis(totals, starts, 0))


def _is_smooth(x: Floats) -> Bools:
    """Whether each series moves as a flow does, at some short lag that is above its noise."""
    x = x[:, -_LATEST_SAMPLES:]
    changes = np.empty((len(_LAGS), len(x)))
    for at, lag in enumerate(_LAGS):
        squares = (x[:, lag:] - x[:, :-lag]) ** 2
        changes[at] = np.nansum(squares, axis=1) / np.maximum((squares >= 0).sum(axis=1), 1)
    return np.asarray((changes[1:] > _SMOOTH * changes[:-1]).any(axis=0))


def _gain(trial: Trial, shape: Shape, ridge: float) -> float:
    """Over the autoregression, past the first lead, at which any smooth series is nearly linear."""
    values, variables = trial.samples.values, trial.samples.variables
    with one_thread():
        shape = shape._replace(d=-(-shape.d // variables))
        step = next(step_map.fit(trial.library, shape, (ridge,), draft=True), None)
    if step is None:
        return 0.0
    series, last = np.ascontiguousarray(values.T), len(trial.library.values) - 1
    joint = series[None, :variables] if len(series) > 1 else None
    task = Task(series[-1:], trial.origins[None], TRIAL_LEADS, last, last, joint=joint)
    linear = models.predict_despite_gaps(task, models.autoregression(task))[0]
    gains = (trial.errors(linear) - trial.errors(trial.run(step)))[1:]
    return float(gains.mean()) if gains.size else 0.0
