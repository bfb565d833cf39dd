"""What a person who waits is shown on standard error: a bar, and why a first call is slow."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

from xr_embed.kernels.base import compiling
from xr_embed.mapping.options import OPTIONS

_SECONDS_BEFORE_BAR = 2


@contextmanager
def progress_bar(total: int, *, hidden: bool) -> Iterator[Callable[[int], object]]:
    if hidden or not _is_wanted():
        yield lambda _: None
        return
    from tqdm import tqdm

    delay = 0 if OPTIONS.progress else _SECONDS_BEFORE_BAR
    with tqdm(
        total=total, unit=" series", delay=delay, miniters=0, smoothing=0, leave=False
    ) as bar:
        yield bar.update


def _is_wanted() -> bool:
    watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    return watched if OPTIONS.progress is None else OPTIONS.progress


def _on_compiling() -> None:
    if _is_wanted():
        _explain_the_wait()


@cache  # once in a process
def _explain_the_wait() -> None:
    from tqdm import tqdm

    tqdm.write(
        "xr_embed is compiling kernels for their first use; later runs reuse them", sys.stderr
    )


compiling.watchers.append(_on_compiling)
