"""Threads, progress, Ctrl-C and clusters."""

import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
import xarray as xr
from distributed import Client, LocalCluster

import xr_embed
from tests.calls import CALLS
from tests.random_series import red_noise
from tests.test_every_method import grid
from xr_embed.kernels.base import pieces
from xr_embed.mapping.metadata import Output
from xr_embed.mapping.options import OPTIONS
from xr_embed.mapping.record import Record
from xr_embed.mapping.threads import run_batches


def test_options_are_restored_after_a_block():
    before = OPTIONS.workers, OPTIONS.progress
    with xr_embed.set_options(workers=3, progress=True):
        assert (OPTIONS.workers, OPTIONS.progress) == (3, True)
    assert (OPTIONS.workers, OPTIONS.progress) == before


@pytest.mark.parametrize("progress", [True, False])
def test_progress_bar(progress, capsys):
    with xr_embed.set_options(progress=progress):
        xr.DataArray(red_noise(0, (70, 100)), dims=("cell", "time")).embed.acf()
    assert ("/70" in capsys.readouterr().err) == progress


@pytest.mark.parametrize("batches", [1, 2], ids=["pieces of one series", "batches"])
def test_work_runs_side_by_side(batches):
    meeting = threading.Barrier(2, timeout=60)
    passed = []

    def work(_):
        pieces.in_pieces(lambda *_: passed.append(meeting.wait()), 2 // batches, 1e12)

    with xr_embed.set_options(workers=2):
        run_batches(work, [range(1)] * batches)
    assert sorted(passed) == [0, 1]


@pytest.mark.parametrize(("series", "threads"), [(1, 2), (2, 1)])
def test_a_lone_dask_task_takes_the_idle_cores_quietly(series, threads, capsys, monkeypatch):
    monkeypatch.setattr("dask.system.CPU_COUNT", 2)
    meeting, seen = threading.Barrier(threads, timeout=60), set()

    def meet(*_):
        meeting.wait()
        seen.add(threading.get_ident())

    def function(x):
        pieces.in_pieces(meet, 2, 1e12)
        return x[:, 0]

    da = xr.DataArray(np.ones((series, 200_000)), dims=("cell", "time")).chunk(cell=1)
    with xr_embed.set_options(workers=2, progress=True):
        result = Record(da, None, None).map(function, {"first": Output("first")})
        result.compute(scheduler="synchronous")
    assert len(seen) == threads
    assert not capsys.readouterr().err


def test_a_failure_cancels_the_running_batches():
    started, ended, done = threading.Event(), threading.Event(), []

    def work(batch):
        if batch.start:
            started.wait(60)
            raise KeyboardInterrupt
        started.set()
        try:
            pieces.in_pieces(lambda *_: done.append(time.sleep(0.01)), 6000, 1e12)
        finally:
            ended.set()

    with xr_embed.set_options(workers=2), pytest.raises(KeyboardInterrupt):
        run_batches(work, [range(1), range(1, 2)])
    assert ended.wait(120)
    assert len(done) < 3000


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_ends_a_search_that_would_take_hours():
    script = """
import signal, numpy as np, xarray as xr, xr_embed
signal.signal(signal.SIGINT, signal.default_int_handler)
x = xr.DataArray(np.random.default_rng(0).normal(size=(20, 400_000)), dims=("cell", "time"))
x[0, :20_000].embed.fnn(1, 2)
print(flush=True)
x.embed.fnn(1, 30)
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as process:
        try:
            process.stdout.readline()
            time.sleep(1)
            process.send_signal(signal.SIGINT)
            assert "KeyboardInterrupt" in process.communicate(timeout=60)[1]
        finally:
            process.kill()


def test_a_cluster_of_processes_gives_the_same_results():
    expected = {name: call(grid()) for name, call in CALLS.items()}
    settings = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", **settings) as cluster, Client(cluster):
        for name, call in CALLS.items():
            xr.testing.assert_identical(call(grid().chunk(time=100)).compute(), expected[name])
        lazy, peak = grid().chunk(lon=1), lambda x: np.nanmax(x)
        xr.testing.assert_identical(lazy.embed.apply(peak).compute(), grid().embed.apply(peak))
        windows = [each.embed.rolling(100).trend(peak, surrogates=3) for each in (lazy, grid())]
        xr.testing.assert_identical(windows[0].compute(), windows[1])
        with pytest.raises(ZeroDivisionError, match=r"the series at lat = 10\.0, lon = 1\.0"):
            lazy.embed.apply(lambda x: 1 / int(np.ptp(x) != 0)).compute()


def test_uneven_chunks_give_a_result_that_zarr_takes(tmp_path):
    da = xr.DataArray(red_noise(0, (100, 60, 50)), dims=("y", "x", "time")).chunk(y=20)[7:]
    da.embed.acf(2).to_dataset().to_zarr(tmp_path / "acf.zarr", zarr_format=2)
    xr.testing.assert_equal(xr.open_zarr(tmp_path / "acf.zarr").acf, da.compute().embed.acf(2))


def test_many_blocks_with_per_series_arguments():
    da = xr.DataArray(red_noise(0, (40, 50, 300)), dims=("y", "x", "time")).transpose("time", ...)
    tau = xr.DataArray(1 + np.arange(50) % 4, dims="x")
    lazy = da.chunk(time=12).embed.fnn(tau, 2)
    assert lazy.data.npartitions > 1
    xr.testing.assert_identical(lazy.compute(), da.embed.fnn(tau, 2))
