"""All the tasks, by group and name."""

from functools import cache

import pytest

from tests.benchmarks.scoreboard import awkward, chaotic, competitions, files, joint

GROUPS = {
    "files": files.TASKS,
    "competitions": competitions.TASKS,
    "M3": competitions.M3,
    "awkward": awkward.TASKS,
    "chaos": chaotic.TASKS,
    "joint": joint.TASKS,
}
REAL = "files", "competitions"


class NoData(Exception):
    """A task's file or package is absent."""


@cache
def prepare(group, name, half):
    try:
        return GROUPS[group][name](half)
    except (pytest.skip.Exception, ModuleNotFoundError) as error:
        raise NoData(str(error)) from error
