"""The figures of the default forecast: for each task, beside the peers', and by group."""

from functools import cache

import numpy as np
from scipy.stats import gmean
from threadpoolctl import threadpool_limits

import xr_embed
from tests.benchmarks.scoreboard.catalogue import GROUPS, REAL, NoData, prepare
from tests.benchmarks.scoreboard.peers import PEERS, kept_scores
from tests.benchmarks.scoreboard.scores import assess

_NOT_GEOMETRIC = {"coverage": np.mean, "missing": np.mean, "cpu": np.sum}


def default_forecast(trial):
    embed = trial.record.embed
    method = embed.hindcast if "start" in trial.options else embed.forecast
    result = method(trial.leads, **trial.options).transpose("series", ..., "lead")
    names = "forecast", "lower", "upper"
    return [result[name].values.reshape(trial.outcomes.shape).astype(float) for name in names]


def score(half="tuning", groups=tuple(GROUPS), forecaster=default_forecast):
    """Return {"half", "tasks", "groups", "members", "worst", "notes"}, all plain data.

    A task's or group's figures are by name, such as "rmse" and "rmse / Chronos-2".
    """
    tasks, members, notes = {}, {}, []
    kept = {peer: kept_scores(peer) for peer in PEERS}
    with xr_embed.set_options(workers=1, progress=False), threadpool_limits(1):
        _load_kernels()
        for group in groups:
            for name in GROUPS[group]:
                try:
                    task = prepare(group, name, half)
                except NoData as reason:
                    notes.append(f"{name}: skipped, {reason}")
                    continue
                ours, theirs = assess(task, forecaster), {}
                for peer in PEERS if task.suits_peers else ():
                    entry = kept[peer].get(f"{half}: {name}", {})
                    if entry.get("fingerprint") == task.fingerprint():
                        theirs |= _beside(ours, peer, entry["scores"])
                    else:
                        notes.append(f"{name}: no scores of {peer} for these inputs")
                tasks[name] = ours | theirs
                for each in (group, "real") if group in REAL else (group,):
                    members.setdefault(each, {})[name] = tasks[name]
    if not set(REAL) <= set(members):
        members.pop("real", None)
    order = sorted(members, key=["real", *GROUPS].index)
    return {
        "half": half,
        "tasks": tasks,
        "groups": {group: _summary(list(members[group].values())) for group in order},
        "members": {group: list(members[group]) for group in order},
        "worst": {group: _worst(members[group]) for group in order},
        "notes": notes,
    }


@cache
def _load_kernels():
    """So that the first tasks' CPU time is not that of reading compiled code."""
    for name in ("a noisy map", "a plateau", "gaps", "a cycle without dates"):
        default_forecast(prepare("awkward", name, "tuning").trials[0])
    xr_embed.systems.lorenz(500).embed.hindcast(3, state="component")


def _beside(ours, peer, theirs):
    figures = {f"{name} of {peer}": theirs[name] for name in ("coverage", "cpu")}
    ratios = (name for name in theirs if name != "missing")
    return figures | {f"{name} / {peer}": ours[name] / theirs[name] for name in ratios}


def _summary(tasks):
    """Only the figures that all the tasks have, so that none is a mean of fewer."""
    summary = {}
    for figure in tasks[0]:
        if not all(figure in task for task in tasks):
            continue
        name, _, peer = figure.partition(" / ")
        combine = _NOT_GEOMETRIC.get(name.split()[0], gmean)
        if peer and combine is not gmean:
            summary[figure] = summary[name] / summary[f"{name} of {peer}"]
        else:
            summary[figure] = float(combine([task[figure] for task in tasks]))
    return summary


def _worst(tasks):
    """For each error over a peer's, the task where that is greatest, and its value."""
    worst = {}
    for figure in (f"{name} / {peer}" for peer in PEERS for name in ("rmse", "interval")):
        values = {name: task[figure] for name, task in tasks.items() if figure in task}
        if values:
            name = max(values, key=values.get)
            worst[figure] = [name, values[name]]
    return worst
