"""The figures as Markdown tables."""

import math

from tests.benchmarks.dynamics_accuracy import row, table


def show(figures, peer):
    """Print the groups beside every peer, and the tasks beside one."""

    def is_shown(name):
        return name.endswith(peer) or not _names_a_peer(name)

    _table("Task", figures["tasks"], is_shown)
    groups = figures.get("groups", {})
    _table("Group", groups, lambda name: not _names_a_peer(name))
    for each in dict.fromkeys(name.partition(" / ")[2] for name in _columns(groups)):
        if each:
            _table("Group", groups, lambda name, each=each: name.endswith(each))
    worst = {
        group: {figure: f"{value:.2f}, {task}" for figure, (task, value) in found.items()}
        for group, found in figures.get("worst", {}).items()
    }
    _table("Worst task", worst, is_shown, str)


def show_changes(before, after):
    """Print `changes`. The figures beside the peers' change alike, and are left out."""
    for part, rows in changes(before, after).items():
        _table(f"Change in {part}, %", rows, lambda name: not _names_a_peer(name), "{:+.2f}".format)


def changes(before, after):
    """Of the figures that both have, by "tasks" and "groups": in percent, or points for shares."""
    if before["half"] != after["half"]:
        raise ValueError(f"cannot compare the {after['half']} half with the {before['half']} one")
    found = {}
    for part in ("tasks", "groups"):
        old, new = before.get(part, {}), after.get(part, {})
        found[part] = {
            name: {
                figure: _change(figure, old[name][figure], value)
                for figure, value in new[name].items()
                if figure in old[name]
            }
            for name in new
            if name in old
            and (part == "tasks" or before["members"][name] == after["members"][name])
        }
    return found


def _change(figure, old, new):
    is_relative = figure.split()[0] in ("rmse", "interval", "valid", "cpu") or " / " in figure
    if new == old or not is_relative:
        return 100 * (new - old)
    return 100 * (new / old - 1) if old else math.inf


def _names_a_peer(figure):
    return " / " in figure or " of " in figure


def _columns(rows):
    return list(dict.fromkeys(name for figures in rows.values() for name in figures))


def _table(title, rows, is_shown, write="{:.4g}".format):
    columns = list(filter(is_shown, _columns(rows)))
    if columns:
        table(title, *columns)
        for name, figures in rows.items():
            if any(each in figures for each in columns):
                row(name, *(write(figures[each]) if each in figures else "" for each in columns))
