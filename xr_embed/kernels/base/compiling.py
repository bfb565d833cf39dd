"""Telling the layers above that a kernel is being compiled. Loads Numba only in `listen`."""

from collections.abc import Callable
from typing import Any

watchers: list[Callable[[], None]] = []


def listen() -> None:
    """Call the watchers whenever Numba compiles one of our functions, and has found no cache."""
    from numba.core import event

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, started: Any) -> None:
            if str(started.data["dispatcher"].py_func.__module__).startswith("xr_embed."):
                for watcher in watchers:
                    watcher()

        def on_end(self, ended: Any) -> None:
            pass

    event.register("numba:compile", Listener())
