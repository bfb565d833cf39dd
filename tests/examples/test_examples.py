"""Runs every example as a user would. Needs the `examples` extra, so the default run skips it."""

import os
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import nbformat
import pytest

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"

# For each script, something that it must print and a file that it must save.
EXPECTED = {
    "chaos.py": ("the default: valid for", "chaos.png"),
    "climate_grid.py": ("of 1813 cells have a dimension", "detrended.png"),
    "cross_mapping.py": ("does x drive y? least p = 0.005", "cross_map.png"),
    "currencies.py": ("\n0 of ", "estimate.png"),
    "el_nino.py": ("persistence", "el_nino.png"),
    "field_forecast.py": ("coverage", "field_forecast.png"),
    "guide_pictures.py": ("predictable.png", "predictable.png"),
    "has_it_changed.py": ("in the patch", "rolling.png"),
    "joint_state.py": ("Saving to", "joint.png"),
    "local_dimension.py": ("median dimension: 2.0", "local_dimension.png"),
    "many_files.py": ("of 96 cells have a dimension", "estimate.nc"),
    "overview.py": ("overview.png", "overview.png"),
    "regularity.py": ("white noise: τ = 1", "entropy.png"),
}


@pytest.fixture(autouse=True)
def _this_checkout(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
    monkeypatch.setenv("MPLBACKEND", "agg")


@pytest.mark.parametrize("script", sorted(path.name for path in EXAMPLES.glob("[!_]*.py")))
def test_script(script, tmp_path):
    command = [sys.executable, EXAMPLES / script, "saved"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stderr
    words, saved = EXPECTED[script]
    assert words in run.stdout
    assert (tmp_path / "saved" / saved).stat().st_size > 0
    assert [path.name for path in tmp_path.iterdir()] == ["saved"]


def test_notebook(tmp_path, monkeypatch):
    """Runs under a real kernel, and then moves each slider to both its ends.

    `interact` must capture no error, which it would keep to itself, and no figure. nbclient sends
    captured output back on the socket where it awaits the kernel's reply, and a reply that arrives
    just then lies unread until the timeout. A notice of compilation comes well before the reply.
    """
    from nbclient import NotebookClient

    monkeypatch.delenv("MPLBACKEND")
    notebook = nbformat.read(EXAMPLES / "lorenz.ipynb", as_version=4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs for cell in cells)
    moves = """
        for end in ("min", "max"):
            for control in explore.widget.kwargs_widgets:
                before = picture.value
                control.value = getattr(control, end)
                assert picture.value != before, control
        assert not plt.get_fignums()
    """
    notebook.cells.append(nbformat.v4.new_code_cell(dedent(moves)))
    NotebookClient(notebook, timeout=600).execute(cwd=tmp_path)

    outputs = [output for cell in cells for output in cell.outputs]
    assert any("status ok" in output.get("text", "") for output in outputs)
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 4
    widgets = notebook.metadata.widgets["application/vnd.jupyter.widget-state+json"]["state"]
    (captured,) = (w["state"] for w in widgets.values() if w["model_name"] == "OutputModel")
    assert {output["output_type"] for output in captured["outputs"]} <= {"stream"}
