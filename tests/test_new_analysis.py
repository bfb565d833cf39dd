"""A new analysis is its kernel, its module and its line in the accessor."""

import ast
import inspect
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import xr_embed
from tests.test_plots import _plain_axes_and_no_windows, legend_of, noise  # noqa: F401  # a fixture
from xr_embed.analyses.declaration import DECLARED, declared, methods, recognised
from xr_embed.fronts import accessor
from xr_embed.fronts.cli.findings import findings
from xr_embed.mapping.metadata import Output, count_coord
from xr_embed.mapping.record import Record

EXAMPLE, PACKAGE = Path(__file__).with_name("new_analysis"), Path(xr_embed.__file__).parent


def test_the_example_gets_a_function_a_subcommand_a_summary_windows_and_a_plot(tmp_path):
    copy = tmp_path / "xr_embed"
    shutil.copytree(PACKAGE, copy, ignore=shutil.ignore_patterns("kernels", "__pycache__"))
    (copy / "kernels").mkdir()
    for part in (PACKAGE / "kernels").glob("[!.]*"):
        if part.name != "__pycache__":
            (copy / "kernels" / part.name).symlink_to(part)  # so that they stay compiled

    shutil.copy(EXAMPLE / "kernel.py", copy / "kernels" / "turning.py")
    shutil.copy(EXAMPLE / "analysis.py", copy / "analyses" / "turning.py")
    source = (PACKAGE / "fronts" / "accessor.py").read_text("utf-8")
    for old, new in {
        "from xr_embed.analyses.vectors": (
            "from xr_embed.analyses.turning import turning_rate as turning_rate\n"
        ),
        "    rolling = _method": "    turning_rate = _method(turning_rate)\n",
    }.items():
        source = source.replace(old, new + old)
    (copy / "fronts" / "accessor.py").write_text(source, "utf-8")

    words = [sys.executable, "-m", "doctest", "-o", "ELLIPSIS", str(EXAMPLE / "session.txt")]
    settings = os.environ | {"PYTHONPATH": str(tmp_path), "MPLBACKEND": "agg"}
    done = subprocess.run(words, cwd=tmp_path, env=settings, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_every_method_is_declared_and_exported_for_type_checkers():
    names = {name for name in vars(xr_embed.EmbedAccessor) if not name.startswith("_")} - {"plot"}
    assert names == {*methods(), "rolling"}
    nodes = ast.walk(ast.parse(inspect.getsource(accessor)))
    assert names == {node.asname for node in nodes if isinstance(node, ast.alias)} - {None, "xr"}
    assert names <= set(xr_embed.__all__)


@pytest.fixture
def moments():
    """An analysis that gives a curve, and a diagnostic before it."""

    @declared("moment", over=("order",))
    def moments(da, *, dim=None, step=None):
        orders = np.arange(1, 4)
        return Record(da, dim, step).map(
            lambda x: [np.zeros(len(x)), (x[:, :, None] ** orders).mean(axis=1)],
            {"flags": Output("flags"), "moment": Output("raw moment", ("order",))},
            coords={"order": count_coord("order", orders, "order of the moment")},
        )

    yield moments
    del DECLARED["moments"]


def test_a_curve_is_drawn_over_its_declared_dimension(moments):
    x = noise(time=100)
    [ax] = x.embed.plot.moments().axes
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("order of the moment", "raw moment")
    np.testing.assert_allclose(ax.lines[0].get_ydata(), [(x**n).mean() for n in (1, 2, 3)])


def test_and_followed_through_windows_without_its_diagnostics(moments):
    windows = noise(time=100).embed.rolling(50)
    [ax] = xr_embed.plot(windows.moments()).axes
    assert legend_of(ax) == ["order = 1", "order = 2", "order = 3"]
    _, lines = findings(windows.trend("moments", surrogates=3))
    assert [line.partition(":")[0] for line in lines] == [
        f"moments, moment, order = {n}" for n in (1, 2, 3)
    ]


def test_the_order_of_the_declarations_decides_nothing(monkeypatch):
    x = noise(time=200)
    linear = {"model": "linear", "tau": 1, "d": 1}
    calls = {"estimate": {}, "recurrence": {}, "cross_map": {"other": x**2}, "modes": {"d": 5}}
    calls |= {"forecast": linear, "hindcast": linear, "skill": linear}
    results = {name: getattr(xr_embed, name)(x, **keywords) for name, keywords in calls.items()}
    for order in (list, reversed):
        monkeypatch.setattr("xr_embed.analyses.declaration.DECLARED", dict(order(DECLARED.items())))
        assert [recognised(each).analysis.__name__ for each in results.values()] == list(calls)
    assert recognised(xr.Dataset({"tau": x})) is None
