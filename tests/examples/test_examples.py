"""Runs every example as a user would. Needs the `examples` extra, so the default run skips it."""

import os
import subprocess
import sys
from pathlib import Path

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


def test_notebook(tmp_path):
    """The cells run as one script, because a kernel under nbclient can stall with widgets."""
    notebook = nbformat.read(EXAMPLES / "lorenz.ipynb", as_version=4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs for cell in cells)
    # A slider keeps an error to itself, so also call what it calls, at the ends of its range.
    ends = "explore(10, 28, 8 / 3, 18, 3); explore(1, 5, 4, 1, 2); explore(20, 120, 0.5, 80, 6)"
    draw = "for number in plt.get_fignums(): plt.figure(number).savefig(f'{number}.png')"
    command = [sys.executable, "-c", "\n".join([*(cell.source for cell in cells), ends, draw])]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stderr
    assert "status ok" in run.stdout
    assert len(list(tmp_path.glob("*.png"))) >= 7
