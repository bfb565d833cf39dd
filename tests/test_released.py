"""What a release showed still runs, and what it wrote still opens. See `released/freeze.py`."""

import re
import shlex
import tarfile
from itertools import product
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest
import xarray as xr

import xr_embed
from tests.released.freeze import code_of
from tests.test_command_line import assert_saved
from tests.test_plots import _plain_axes_and_no_windows  # noqa: F401  (a fixture)
from xr_embed.fronts.archives.formats import opened
from xr_embed.fronts.cli.main import main

FROZEN = Path(__file__).with_name("released")
FIRST, SECOND = "5f51878", "6e01957"
INPUTS = {"input", "grid"}


def pages_to_run(release):
    """Leave out a page that today's manual still holds in full, since that runs as a doctest."""
    text = (FROZEN / f"{release}-examples.txt").read_text("utf-8")
    _, *parts = re.split(r"(?m)^# (\S+\.md)$", text)
    for page, code in zip(parts[::2], parts[1::2], strict=True):
        today = FROZEN.parents[1] / page
        if not (today.exists() and code_of(today).startswith(code.strip() + "\n")):
            yield pytest.param(page, code, id=f"{release}-{page}")


# Words that the picture of each result shows.
SHOWN_BY_BOTH = {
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
SHOWN = {
    FIRST: SHOWN_BY_BOTH,
    SECOND: SHOWN_BY_BOTH
    | {
        "acf-windows": "time, at the end of each window of 120 months",
        "analogues": "age [months]",
        "analogues-state": "time of the analogue, with its rank",
        "cross-map-pairs": "from (driver)",
        "delay-vectors": "x; 2 of 3 series",
        "estimate-grid": "no_data (1)",
        "estimate-state": "not_unfolded",
        "forecast-state": "lat = 10, lon = 0 (no forecast)",
        "hindcast-coefficients": "x; lead = 1 month",
        "hindcast-grid": "x; lead = 2 days",
        "hindcast-saved": "x; lead = 2 days",
        "local-dimension": "persistence [months]",
        "modes": "time in the pattern [months]",
        "modes-saved": "mode 1: 27.0% of the variance, period 2.05 days",
        "modes-state": "mode 1: 27.0% of the variance, period 2.05 days",
        "permutation-entropy": "permutation entropy",
        "permutation-entropy-trend": "Kendall's τ",
        "permutation-entropy-windows": "time, at the end of each window of 120 months",
        "q-values": "q-value",
        "recurrence": "laminarity",
        "sample-entropy": "sample entropy in nats",
        "skill-models": "simplex",
        "skill-seasons": "lead [months]",
        "skill-sweep": "Henon, theta = 4",
        "transfer-entropy-pairs": "transfer entropy [bit]",
    },
}
RESULTS = [(release, name) for release, names in SHOWN.items() for name in names]
releases = pytest.mark.parametrize("release", SHOWN)
formats = pytest.mark.parametrize("suffix", ["nc", "zarr"])


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folders = {release: tmp_path_factory.mktemp(release) for release in SHOWN}
    for release, folder in folders.items():
        with tarfile.open(FROZEN / f"{release}-results.tar.xz") as archive:
            archive.extractall(folder, filter="data")
        assert {path.stem for path in folder.iterdir()} - INPUTS == {*SHOWN[release]}
    return folders


def load(path):
    return xr.load_dataset(path, decode_timedelta=True)


def run(*words):
    assert main([*map(str, words), "-q"]) == 0


@pytest.mark.parametrize(("page", "code"), [*pages_to_run(FIRST), *pages_to_run(SECOND)])
def test_the_examples_still_run(page, code, monkeypatch):
    monkeypatch.undo()  # some draw on a projection
    exec(compile(code, page, "exec"), {"raises": pytest.raises})


@pytest.mark.parametrize(("release", "name"), RESULTS)
def test_results_still_open_whole_and_are_drawn(stored, release, name):
    paths = [stored[release] / f"{name}.{suffix}" for suffix in ("nc", "zarr")]
    result, from_zarr = map(load, paths)
    xr.testing.assert_equal(from_zarr, result)
    assert xr_embed.as_words(result).keys() == result.keys()
    for path, each in zip(paths, (result, from_zarr), strict=True):
        with opened(path) as ours:
            assert ours.load().variables.keys() == result.variables.keys()
        figure = xr_embed.plot(each)
        assert SHOWN[release][name] in {text.get_text() for text in figure.findobj(plt.Text)}


@pytest.mark.parametrize("name", [name for name in SHOWN[SECOND] if not name.endswith("-saved")])
def test_the_commands_still_give_their_variables(stored, tmp_path, monkeypatch, name):
    monkeypatch.chdir(stored[SECOND])
    old = load(f"{name}.nc")
    _, _, *words, _ = shlex.split(old.history.splitlines()[0])
    run(*words, tmp_path / "new.nc")
    new = load(tmp_path / "new.nc")
    for variable, values in old.variables.items():
        assert set(new[variable].dims) == set(values.dims), variable


@releases
@formats
@pytest.mark.parametrize(
    "name", ["estimate", "estimate-saved", "lyapunov", "correlation-dimension"]
)
def test_results_still_give_tau_and_d(stored, tmp_path, release, name, suffix):
    path, source = stored[release] / f"{name}.{suffix}", stored[release] / "input.nc"
    run("delay-vectors", source, "-o", tmp_path / "out.nc", "--tau", path, "--d", path)
    old = load(path)
    expected = xr.load_dataarray(source).embed.delay_vectors(old.tau, old.d)
    assert np.isfinite(expected).any()
    assert_saved(tmp_path / "out.nc", expected)


@formats
@pytest.mark.parametrize(
    ("release", "name"),
    [
        *product(SHOWN, ["nonlinearity", "cross-map"]),
        *product([SECOND], ["skill", "transfer-entropy-pairs", "permutation-entropy-trend"]),
    ],
)
def test_results_still_give_p_values(stored, tmp_path, release, name, suffix):
    path = stored[release] / f"{name}.{suffix}"
    run("q-values", path, "-o", tmp_path / "q.nc")
    expected = xr_embed.q_values(load(path).p_value)
    assert np.isfinite(expected).any()
    assert_saved(tmp_path / "q.nc", expected)


@formats
@pytest.mark.parametrize(
    ("release", "name", "var"),
    [
        *product(SHOWN, ["anomalies"], ["anomalies"]),
        *product(SHOWN, ["surrogates"], ["surrogates"]),
        (SECOND, "modes-state", "score"),
        (SECOND, "local-dimension", "dimension"),
    ],
)
def test_results_along_time_are_still_records(stored, tmp_path, release, name, var, suffix):
    path = stored[release] / f"{name}.{suffix}"
    run("acf", path, "--var", var, "--max-lag", 2, "-o", tmp_path / "out.nc")
    expected = load(path)[var].embed.acf(2)
    assert np.isfinite(expected).any()
    assert_saved(tmp_path / "out.nc", expected)
