"""BLAS runs on one thread in our fits, whichever thread asks, and then gets its limit back."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from threading import Barrier, get_ident, local
from types import SimpleNamespace

import dask
import numpy as np
import pytest
import xarray as xr
from threadpoolctl import threadpool_info, threadpool_limits

import xr_embed
from xr_embed.kernels.base import blas
from xr_embed.kernels.base.blas import one_thread
from xr_embed.kernels.base.pieces import in_pieces
from xr_embed.mapping.threads import run_batches


def limits():
    return [each.num_threads for each in blas._LIBRARIES]


class Library:
    def __init__(self, store):
        self.store = store

    @property
    def num_threads(self):
        return getattr(self.store, "count", 4)

    def set_num_threads(self, count):
        self.store.count = count


@pytest.fixture(params=["installed", "installed, under the user's limit", "of both scopes"])
def _libraries(request, monkeypatch):
    if request.param == "of both scopes":
        monkeypatch.setattr(blas, "_LIBRARIES", [Library(SimpleNamespace()), Library(local())])
    with threadpool_limits(3) if "user" in request.param else ExitStack():
        yield


@pytest.mark.usefixtures("_libraries")
@pytest.mark.parametrize("order", ["abab", "abba", "abcabc", "abcbca", "abacbc", "aabb"])
def test_threads_enter_and_leave_in_any_order(order):
    """A letter's first turn enters, and its second leaves. Threads live on, as Dask's do."""
    with ExitStack() as stack:
        threads = {name: stack.enter_context(ThreadPoolExecutor(1)) for name in set(order)}
        before = {name: thread.submit(limits).result() for name, thread in threads.items()}
        own, inside = limits(), {}
        for name in order:
            if name in inside:
                threads[name].submit(inside.pop(name).__exit__, None, None, None).result()
            else:
                inside[name] = one_thread()
                threads[name].submit(inside[name].__enter__).result()
            assert all(set(threads[each].submit(limits).result()) <= {1} for each in inside)
        assert {name: each.submit(limits).result() for name, each in threads.items()} == before
        assert limits() == own
        with threadpool_limits(2, "blas"):  # no thread of ours keeps the user from setting it
            found = [each for each in threadpool_info() if each["user_api"] == "blas"]
            assert {each["num_threads"] for each in found} <= {2}


@pytest.mark.usefixtures("_libraries")
def test_pieces_on_other_threads_are_held_too():
    seen, both = {}, Barrier(2)

    def piece(*_):
        both.wait(30)
        seen[get_ident()] = limits()

    before = limits()
    with xr_embed.set_options(workers=2):
        run_batches(one_thread()(lambda _: in_pieces(piece, 2, 1e12)), [range(1)])
    assert list(seen.values()) == [[1] * len(before)] * 2
    assert limits() == before


@pytest.mark.usefixtures("_libraries")
def test_an_error_gives_the_limit_back():
    before = limits()
    with pytest.raises(ZeroDivisionError), one_thread(), one_thread():
        _ = 1 / 0
    assert limits() == before


@pytest.mark.parametrize("lazy", [False, True])
def test_modes_on_two_workers(lazy):
    noise = np.random.default_rng(0).normal(size=(12, 600))
    da = xr.DataArray(noise.cumsum(axis=1), dims=("cell", "time"))
    with threadpool_limits(1), xr_embed.set_options(workers=1):
        expected = da.embed.modes(3, d=150)
    with threadpool_limits(3), xr_embed.set_options(workers=2), dask.config.set(num_workers=2):
        before = limits()
        found = (da.chunk(cell=2) if lazy else da).embed.modes(3, d=150).compute()
        assert limits() == before
    xr.testing.assert_identical(found, expected)
