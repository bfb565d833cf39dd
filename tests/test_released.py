"""What a release showed still runs, and what it wrote still opens. See `released/freeze.py`."""

import re
import tarfile
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest
import xarray as xr

import xr_embed
from tests.test_command_line import assert_saved
from tests.test_plots import _plain_axes_and_no_windows  # noqa: F401  (a fixture)
from xr_embed.fronts.cli.main import main

FROZEN = Path(__file__).with_name("released")
RESULTS = FROZEN / "5f51878-results.tar.xz"

_, *_PARTS = re.split(r"(?m)^# (\S+\.md)$", (FROZEN / "5f51878-examples.txt").read_text("utf-8"))
PAGES = dict(zip(_PARTS[::2], _PARTS[1::2], strict=True))

# Words that the picture of each result shows.
SHOWN = {
    "acf": "first below 1/e = 1, 1, none",
    "ami": "average mutual information [bit]",
    "anomalies": "empty (no values)",
    "cao": "E2",
    "correlation-dimension": "empty: no dimension: no_data",
    "cross-map": "empty (no values)",
    "delay": "delay τ [months]",
    "delay-vectors": "2 of 3 series",
    "estimate": "no_data",
    "estimate-saved": "no_data",
    "fnn": "embedding dimension",
    "forecast": "empty (no forecast)",
    "hindcast": "observed",
    "lyapunov": "empty: no exponent: no_data",
    "nonlinearity": "no_data",
    "sampled-fnn": "embedding dimension",
    "skill": "persistence",
    "surrogates": "surrogate = 0, empty (no values)",
}
formats = pytest.mark.parametrize("suffix", ["nc", "zarr"])


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(RESULTS) as archive:
        archive.extractall(folder, filter="data")
    assert {path.stem for path in folder.iterdir()} == {*SHOWN, "input"}
    return folder


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_still_run(page):
    exec(compile(PAGES[page], page, "exec"), {"raises": pytest.raises})


@formats
@pytest.mark.parametrize("name", SHOWN)
def test_results_are_still_drawn(stored, name, suffix):
    figure = xr_embed.plot(xr.load_dataset(stored / f"{name}.{suffix}", decode_timedelta=True))
    assert SHOWN[name] in {text.get_text() for text in figure.findobj(plt.Text)}


@formats
@pytest.mark.parametrize(
    "name", ["estimate", "estimate-saved", "lyapunov", "correlation-dimension"]
)
def test_results_still_give_tau_and_d(stored, tmp_path, name, suffix):
    path, source, output = stored / f"{name}.{suffix}", stored / "input.nc", tmp_path / "out.nc"
    words = ["delay-vectors", source, "-o", output, "--tau", path, "--d", path]
    assert main(list(map(str, words))) == 0
    old = xr.load_dataset(path, decode_timedelta=True)
    expected = xr.load_dataarray(source).embed.delay_vectors(old.tau, old.d)
    assert np.isfinite(expected).any()
    assert_saved(output, expected)
