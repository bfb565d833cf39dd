"""Linear algebra on one thread, because its rounding depends on how the work is shared out.

A library's limit holds either for the process, as OpenBLAS's mostly does, or for the thread that
sets it, as MKL's and OpenMP's do. Which it is depends on the build, the system and the version of
threadpoolctl, so both kinds are set for every library.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from threading import Lock, Thread

import scipy.linalg  # noqa: F401  (SciPy has its own BLAS, which must be loaded to be found)
from threadpoolctl import LibController, OpenBLASController, ThreadpoolController

from xr_embed.kernels.base import pieces

Limits = Mapping[LibController, int]

_LIBRARIES = ThreadpoolController().lib_controllers
# Newer threadpoolctl lets the first thread that sets OpenBLAS's limit own it, and ignores the rest.
_disown = getattr(OpenBLASController, "clear_controlling_thread", lambda force: None)
_lock = Lock()
_users = 0
_before: Limits = {}


@contextmanager
def one_thread() -> Iterator[None]:
    """Hold BLAS to one thread, here and in the pieces that other threads run for this one."""
    with _in_the_process(), _in_this_thread():
        token = pieces.runner.set(partial(_each_on_one_thread, pieces.runner.get()))
        try:
            yield
        finally:
            pieces.runner.reset(token)


def _each_on_one_thread(run: pieces.Runner, tasks: Sequence[Callable[[], object]]) -> None:
    run([_in_this_thread()(task) for task in tasks])


@contextmanager
def _in_the_process() -> Iterator[None]:
    """The first thread to enter sets the shared limits, and the last to leave lifts them."""
    global _users, _before
    try:
        with _lock:
            _users += 1
            if _users == 1:
                _before = _above_one()
                _set_shared(dict.fromkeys(_before, 1))
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _set_shared(_before)


@contextmanager
def _in_this_thread() -> Iterator[None]:
    """With the shared limits at one, those that are left are this thread's own."""
    before = _above_one()
    try:
        _set(dict.fromkeys(before, 1))
        yield
    finally:
        _set(before)


def _above_one() -> Limits:
    return {each: count for each in _LIBRARIES if (count := each.num_threads or 1) > 1}


def _set_shared(limits: Limits) -> None:
    """Set them from a thread that then ends, and takes the limits of its own with it."""
    if limits:
        thread = Thread(target=_set, args=[limits])
        thread.start()
        thread.join()


def _set(limits: Limits) -> None:
    for library, count in limits.items():
        _disown(force=True)
        library.set_num_threads(count)
        _disown(force=True)
