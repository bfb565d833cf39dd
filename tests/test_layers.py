"""Imports point down, and the slow ones wait until they are needed."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import xr_embed

LAYERS = ["fronts", "analyses", "mapping", "kernels"]


@pytest.mark.parametrize("layer", LAYERS[1:])
def test_no_layer_imports_one_above_it(layer):
    above = "|".join(LAYERS[: LAYERS.index(layer)])
    outside = "|xarray|dask|pandas" if layer == "kernels" else ""
    forbidden = re.compile(rf"^\s*(from|import) (xr_embed\.({above}){outside})\b", re.MULTILINE)
    sources = list((Path(xr_embed.__file__).parent / layer).rglob("*.py"))
    assert sources
    assert [path for path in sources if forbidden.search(path.read_text("utf-8"))] == []


def test_the_learnt_map_is_imported_by_its_interface_alone():
    sources = Path(xr_embed.__file__).parent.rglob("*.py")
    inside = {path.parent.name for path in sources if ".learnt_map." in path.read_text("utf-8")}
    assert inside == {"learnt_map"}


def test_importing_the_package_loads_no_slow_library():
    script = "import sys, xr_embed.fronts.cli.main; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numba", "scipy", "dask.array", "matplotlib"} & set(loaded)
