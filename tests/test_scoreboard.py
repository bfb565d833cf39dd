"""The default forecast stays as accurate as it was, and the scoreboard scores it fairly."""

import json
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.stats import gmean

import xr_embed
from tests.benchmarks.flows import observe
from tests.benchmarks.scoreboard import board, catalogue, report
from tests.benchmarks.scoreboard.chaotic import followed
from tests.benchmarks.scoreboard.joint import walk_forward
from tests.benchmarks.scoreboard.scores import assess
from tests.benchmarks.scoreboard.tasks import Task, dated, hold_back

# Scaled RMSE and interval score on the tuning half. Lower them when the default improves.
REACHED = {
    "warming, yearly": (0.9289, 4.035),
    "sunspots, yearly": (0.9313, 4.723),
    "Niño 3.4, monthly": (0.5318, 2.628),
    "carbon dioxide, weekly": (1.066, 4.402),
    "a recent jump": (0.8244, 7.778),
    "level shifts": (0.7777, 5.503),
    "growth": (1.433, 6.795),
    "a trend": (1.514, 7.118),
    "a plateau": (0.2036, 1.402),
    "a fraction": (0.7178, 2.827),
    "sparse counts": (0.66, 2.884),
    "a running total": (1.44, 8.731),
    "a peg": (0.213, 2.473),
    "volatility clusters": (0.6958, 2.969),
    "squared returns": (0.8002, 4.068),
    "a growing season": (0.4755, 2.253),
    "a cycle without dates": (0.5686, 2.64),
    "gaps": (0.606, 2.874),
    "a late start": (0.8827, 5.187),
    "an early end": (0.8616, 4.057),
    "spikes": (0.3498, 1.924),
    "a noisy map": (0.4611, 1.755),
    "a fill value": (0.7851, 3.956),
    "a predictor with gaps": (0.3729, 1.452),
    "15 useless predictors": (0.8264, 3.441),
}
# Rounding can tip a choice of model for one series, so one task gets more room than their mean.
ROOM_OF_A_TASK, ROOM_OF_THE_MEAN = 1.08, 1.015


@cache
def task_named(name):
    [group] = [group for group, tasks in catalogue.GROUPS.items() if name in tasks]
    return catalogue.prepare(group, name, "tuning")


@cache
def answer(name):
    [trial] = task_named(name).trials
    return board.default_forecast(trial)


def setbacks(spoil=lambda *answer: answer):
    """The tasks that have fallen behind, and "mean" if all together have."""
    ratios = {}
    for name, reached in REACHED.items():
        found = assess(task_named(name), lambda _, name=name: spoil(*answer(name)))
        ratios[name] = np.divide([found["rmse"], found["interval"]], reached)
    behind = {name: each for name, each in ratios.items() if not (each <= ROOM_OF_A_TASK).all()}
    mean = gmean(list(ratios.values()))
    return behind if (mean <= ROOM_OF_THE_MEAN).all() else behind | {"mean": mean}


def test_accuracy_has_not_fallen():
    assert setbacks() == {}


def test_chaos_is_followed_as_far_as_it_was():
    x = xr_embed.systems.lorenz(6 * 812, dt=0.035).sel(component="x").values
    task = followed(*(each.reshape(6, -1) for each in observe(x, 0.01, 0)))
    assert assess(task, board.default_forecast)["valid"] > 55  # it was 74


@pytest.mark.parametrize(
    "spoil",
    [
        lambda forecast, lower, upper: (np.roll(forecast, 1, axis=1), lower, upper),
        lambda forecast, lower, upper: (forecast, 2 * lower - forecast, 2 * upper - forecast),
        lambda forecast, lower, upper: (forecast, lower, upper + np.nan),
    ],
    ids=["a lead late", "twice as wide", "no upper bound"],
)
def test_a_worse_forecast_is_noticed(spoil):
    assert "mean" in setbacks(spoil)


def scores_of(forecast, lower, upper, outcomes=(10, 20)):
    """After a past of 0, 2, 4, whose usual change is 2."""
    trial = hold_back(dated(np.array([[0.0, 2, 4, *outcomes]]), None), len(outcomes))
    found = assess(Task([trial]), lambda _: np.array([[forecast], [lower], [upper]], float))
    return [found[name] for name in ("rmse", "interval", "coverage", "missing")]


def test_scores_by_hand():
    found = scores_of([11, 13, 0], [8, 12, 0], [12, 17, 0], outcomes=[10, 20, np.nan])
    assert found == pytest.approx([5 / 2, (4 + 5 + 20 * 3) / 2 / 2, 0.5, 0])


@pytest.mark.parametrize("absent", [np.nan, np.inf])
def test_a_missing_interval_has_no_width_and_covers_nothing(absent):
    found = scores_of([10, 16], [0, 0], [absent, absent])
    assert found == pytest.approx([8**0.5 / 2, 20 * 4 / 2 / 2, 0, 1])


def test_a_missing_forecast_is_the_worse_of_the_latest_value_and_the_mean():
    found = scores_of([np.nan] * 2, [-9, -9], [9, 9], outcomes=[7, -1])
    assert found == pytest.approx([5 / 2, 20 * 5 / 2, 0, 1])


def test_a_hindcast_is_scored_on_the_outcomes_that_it_reports():
    record = task_named("a growing season").trials[0].record[:2]
    [trial] = walk_forward(record, 70, [1, 5]).trials
    observed = record.embed.hindcast([1, 5], **trial.options).observed
    expected = observed.transpose("series", "init", "lead").values.reshape(2, -1)
    np.testing.assert_array_equal(trial.outcomes, expected)


@pytest.fixture
def small_board(monkeypatch):
    """One task whose peers' scores hold, one whose inputs have changed, and one without data."""
    growth, [trend] = task_named("growth"), task_named("a trend").trials
    tasks = {
        "growth": lambda half: growth,
        "a trend": lambda half: Task([replace(trend, outcomes=trend.outcomes + 0.01)]),
        "absent": lambda half: pytest.skip("no such file"),
    }
    monkeypatch.setattr(board, "_load_kernels", lambda: None)
    monkeypatch.setitem(catalogue.GROUPS, "small", tasks)


def test_stale_peers_and_absent_data_are_named_and_left_out(small_board):
    figures = board.score("tuning", ["small"])
    assert list(figures["tasks"]) == ["growth", "a trend"]
    assert figures["tasks"]["growth"]["rmse / Theta"] < 1
    assert "rmse / Theta" not in figures["tasks"]["a trend"] | figures["groups"]["small"]
    assert "a trend: no scores of Theta for these inputs" in figures["notes"]
    assert "absent: skipped, no such file" in figures["notes"]


def test_changes_from_saved_figures(small_board, capsys):
    def without_bounds(trial):
        forecast, lower, upper = board.default_forecast(trial)
        return forecast, lower + np.nan, upper

    before = json.loads(json.dumps(board.score("tuning", ["small"])))
    after = board.score("tuning", ["small"], without_bounds)
    change = report.changes(before, after)["groups"]["small"]
    assert (change["rmse"], change["missing"]) == (0, 100)
    assert change["interval"] > 0
    assert report.changes(after, before)["tasks"]["growth"]["coverage / Theta"] == np.inf
    report.show(after, "Theta")
    report.show_changes(before, after)
    assert "| +100.00 |" in capsys.readouterr().out
