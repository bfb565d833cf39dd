"""Compiling and running where there is no cache, in a forked child, and twice at once."""

import errno
import multiprocessing
import os
import shutil
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from types import FunctionType

import numpy as np
import pytest
import xarray as xr

import xr_embed
from xr_embed.kernels.base.jit import kernel

# Per-series delay vectors need one small kernel, which compiles quickly.
SCRIPT = """
import xarray as xr, xr_embed
vectors = xr.DataArray([1.0, 2.0, 3.0]).embed.delay_vectors(xr.DataArray(1), 2)
assert vectors.values[1:].tolist() == [[1, 2], [2, 3]]
stats = xr_embed.kernels.reconstruction.vectors.shifted.stats
print(xr_embed.__file__, stats.cache_path, len(stats.cache_hits), sep="\\n")
"""


@pytest.fixture
def installation(tmp_path):
    source = Path(xr_embed.__file__).parent
    shutil.copytree(source, tmp_path / "xr_embed", ignore=shutil.ignore_patterns("__pycache__"))
    return tmp_path


def start(installation, prelude="", **variables):
    inherited = {key: value for key, value in os.environ.items() if key != "NUMBA_CACHE_DIR"}
    return subprocess.Popen(
        [sys.executable, "-c", prelude + SCRIPT],
        cwd=installation,
        env=inherited | variables,
        stdout=subprocess.PIPE,
        text=True,
    )


def finish(process, installation):
    """Return the cache's folder, and whether the kernel came from it."""
    output, _ = process.communicate(timeout=120)
    assert process.returncode == 0
    package, cache, hits = output.splitlines()
    assert Path(package).parents[1].samefile(installation)
    return cache, hits != "0"


@pytest.mark.skipif(sys.platform == "win32", reason="the user's cache does not follow HOME there")
def test_no_writable_cache_directory(installation):
    # A file where each folder would go stops even a user who may write anywhere.
    blocker = installation / "xr_embed" / "kernels" / "reconstruction" / "__pycache__"
    blocker.touch()
    process = start(installation, HOME=str(blocker), XDG_CACHE_HOME=str(blocker))
    assert finish(process, installation) == ("None", False)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file sizes")
def test_no_room_for_the_cache(installation):
    prelude = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))"
    cache, hit = finish(start(installation, prelude, PYTHONDONTWRITEBYTECODE="1"), installation)
    assert not hit
    assert list(Path(cache).iterdir()) == []


def doubled(x):
    return 2 * x


@pytest.fixture
def from_the_cache(tmp_path, monkeypatch):
    """Run a kernel as a new process would, and tell whether it was loaded."""
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))

    def run():
        compiled = kernel(FunctionType(doubled.__code__, globals()))
        assert compiled(1.5) == 3
        return bool(compiled.stats.cache_hits)

    return run


def fail_to_write(monkeypatch, suffix, code):
    replace = os.replace

    def failing(source, target):
        if str(target).endswith(suffix):
            raise OSError(code, os.strerror(code))
        replace(source, target)

    monkeypatch.setattr(os, "replace", failing)


@pytest.mark.parametrize("suffix", [".nbi", ".nbc"])
@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EDQUOT, errno.EROFS])
def test_a_cache_that_cannot_be_written_is_written_later(from_the_cache, monkeypatch, suffix, code):
    with monkeypatch.context() as full:
        fail_to_write(full, suffix, code)
        assert not from_the_cache()
    assert [from_the_cache(), from_the_cache()] == [False, True]


@pytest.mark.parametrize("suffix", [".nbi", ".nbc"])
@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[: len(data) // 2], lambda data: bytes(len(data))],
    ids=["empty", "halved", "zeros"],
)
def test_a_damaged_cache_is_renewed(from_the_cache, tmp_path, monkeypatch, suffix, damage):
    from_the_cache()
    [file] = tmp_path.rglob(f"*{suffix}")
    file.write_bytes(damage(file.read_bytes()))
    with monkeypatch.context() as full:
        fail_to_write(full, (".nbi", ".nbc"), errno.ENOSPC)
        assert not from_the_cache()
    assert [from_the_cache(), from_the_cache()] == [False, True]


def test_two_processes_compile_at_once_and_leave_a_sound_cache(installation):
    for process in [start(installation), start(installation)]:
        finish(process, installation)
    cache, hit = finish(start(installation), installation)
    assert hit
    assert Path(cache).resolve().is_relative_to(installation.resolve())


def test_an_edit_to_an_imported_file_renews_the_cache(installation):
    finish(start(installation), installation)
    with (installation / "xr_embed" / "kernels" / "base" / "jit.py").open("a") as file:
        file.write("# edited\n")
    assert not finish(start(installation), installation)[1]


def analyse_on_threads():
    panel = xr.DataArray(np.random.default_rng(0).normal(size=(8, 2000)), dims=("cell", "time"))
    with xr_embed.set_options(workers=2):
        return panel.embed.fnn(max_d=2)


@pytest.mark.skipif(sys.platform != "linux", reason="forking is safe on Linux only")
@pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork:DeprecationWarning")
def test_a_child_forked_after_threaded_work():
    expected = analyse_on_threads()
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        xr.testing.assert_identical(pool.submit(analyse_on_threads).result(60), expected)


def test_each_kind_of_processor_has_cache_files_of_its_own(installation):
    for variables in ({}, {"NUMBA_CPU_NAME": "generic"}):
        cache, _ = finish(start(installation, **variables), installation)
    assert len(list(Path(cache).glob("*shifted*.nbi"))) == 2


def test_running_without_compilation_is_refused_in_words(installation, capfd):
    assert start(installation, NUMBA_DISABLE_JIT="1").wait(120) == 1
    assert "NUMBA_DISABLE_JIT is set" in capfd.readouterr().err.splitlines()[-1]
