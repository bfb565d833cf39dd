"""Batches of in-memory work on all cores, with a progress bar and a prompt answer to Ctrl-C."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from threading import Event

from xr_embed.kernels.base import pieces
from xr_embed.mapping.options import OPTIONS
from xr_embed.mapping.progress import progress_bar

Tasks = Sequence[Callable[[], object]]

_is_nested = ContextVar("is_nested", default=False)


def worker_count() -> int:
    from dask.system import CPU_COUNT

    return OPTIONS.workers or int(CPU_COUNT)


def run_batches(work: Callable[[range], None], batches: Sequence[range]) -> None:
    """Call `work` on each range of series.

    The pieces of all batches share a second pool, so that one slow batch still uses every core.
    """
    if _is_nested.get():  # the threads and the bar are there already
        pieces.runner.get()([partial(within_a_batch()(work), batch) for batch in batches])
        return
    cancelled = Event()
    with (
        progress_bar(sum(map(len, batches))) as advance,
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
                with within_a_batch():
                    work(batch)
            finally:
                pieces.runner.reset(token)
            advance(len(batch))

        try:
            spread_batches([partial(run_batch, batch) for batch in batches])
        finally:
            cancelled.set()


@contextmanager
def within_a_batch() -> Iterator[None]:
    """Here, as in a Dask task, further batches run as pieces and start no threads of their own."""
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
