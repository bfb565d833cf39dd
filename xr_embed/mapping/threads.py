"""Batches of work on all cores, with a progress bar and a prompt answer to Ctrl-C."""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from threading import Event

import xarray as xr

from xr_embed.kernels.base import pieces
from xr_embed.mapping.options import OPTIONS
from xr_embed.mapping.progress import progress_bar

Tasks = Sequence[Callable[[], object]]

_is_nested = ContextVar("is_nested", default=False)
_is_serial = ContextVar("is_serial", default=False)
_task_threads: ContextVar[int | None] = ContextVar("task_threads", default=None)


def worker_count() -> int:
    from dask.system import CPU_COUNT

    if _is_serial.get():
        return 1
    if (threads := _task_threads.get()) is not None:
        return min(threads, int(CPU_COUNT))  # a cluster's worker may have fewer cores
    return OPTIONS.workers or int(CPU_COUNT)


def threads_per_task(arrays: Sequence[xr.Variable]) -> int | None:
    """For arrays that are chunked alike: few blocks share the workers out. None if in memory."""
    if all(each.chunks is None for each in arrays):
        return None
    blocks = {dim: len(sizes) for each in arrays for dim, sizes in each.chunksizes.items()}
    return max(worker_count() // math.prod(blocks.values()), 1)


@contextmanager
def as_task(threads: int | None) -> Iterator[None]:
    """Batches here take so many threads, and draw no bar. None changes nothing."""
    token = _task_threads.set(threads or _task_threads.get())
    try:
        yield
    finally:
        _task_threads.reset(token)


@contextmanager
def in_this_thread(wanted: bool) -> Iterator[None]:
    """For batches of Python code: threads that take turns at it are slower than one."""
    token = _is_serial.set(wanted or _is_serial.get())
    try:
        yield
    finally:
        _is_serial.reset(token)


def run_batches(work: Callable[[range], None], batches: Sequence[range]) -> None:
    """Call `work` on each range of series.

    The pieces of all batches share a second pool, so that one slow batch still uses every core.
    """
    if _is_nested.get():  # the threads and the bar are there already
        pieces.runner.get()([partial(_within_a_batch()(work), batch) for batch in batches])
        return
    cancelled = Event()
    with (
        progress_bar(sum(map(len, batches)), hidden=_task_threads.get() is not None) as advance,
        _threads() as spread_batches,
        _threads() as spread_pieces,
    ):

        def run_pieces(tasks: Tasks) -> None:
            spread_pieces([partial(run_piece, task) for task in tasks])

        def run_piece(task: Callable[[], object]) -> None:
            if cancelled.is_set():
                raise CancelledError
            task()
            advance(0)

        def run_batch(batch: range) -> None:
            if cancelled.is_set():
                return
            token = pieces.runner.set(run_pieces)
            try:
                with _within_a_batch():
                    work(batch)
            finally:
                pieces.runner.reset(token)
            advance(len(batch))

        try:
            spread_batches([partial(run_batch, batch) for batch in batches])
        finally:
            cancelled.set()


@contextmanager
def _within_a_batch() -> Iterator[None]:
    """Here further batches run as pieces and start no threads of their own."""
    token = _is_nested.set(True)
    try:
        yield
    finally:
        _is_nested.reset(token)


@contextmanager
def _threads() -> Iterator[Callable[[Tasks], None]]:
    """Yield a function that runs tasks side by side, and returns when all are done."""
    workers = worker_count()
    pool = ThreadPoolExecutor(workers)  # a new one each time, since a pool dies in a fork

    def spread(tasks: Tasks) -> None:
        if min(workers, len(tasks)) <= 1:
            for task in tasks:
                task()
        else:
            for future in as_completed([pool.submit(task) for task in tasks]):
                future.result()

    try:
        yield spread
    finally:
        pool.shutdown(wait=False)
