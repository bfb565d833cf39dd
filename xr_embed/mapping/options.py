"""Settings for threads and progress."""

from dataclasses import dataclass

from xr_embed.mapping import checks

_MAX_WORKERS = 4_096


@dataclass
class _Options:
    workers: int | None = None
    progress: bool | None = None


OPTIONS = _Options()


class set_options:
    """Set how many threads work and whether they show progress, for good or inside a `with` block.

    Dask data is run by its scheduler, and draws no bar. There `workers`, as it stands at the call,
    sets the number of blocks to aim for when the data is rechunked: four to a worker. If there are
    fewer blocks than workers, their tasks share the threads.

    Parameters
    ----------
    workers : int, optional
        The number of threads. At first it is the number of cores that the process may use.
    progress : bool, optional
        Whether to draw a progress bar, and to say when kernels are being compiled. At first both
        appear in terminals and notebooks, the bar for work that lasts over two seconds.

    Examples
    --------
    >>> with xr_embed.set_options(workers=1, progress=False):
    ...     tau = x.embed.delay()
    """

    def __init__(self, *, workers: int | None = None, progress: bool | None = None) -> None:
        if progress is not None:
            progress = checks.flag("progress", progress)
        self._previous = (OPTIONS.workers, OPTIONS.progress)
        if workers is not None:
            OPTIONS.workers = checks.whole("workers", workers, 1, _MAX_WORKERS)
        if progress is not None:
            OPTIONS.progress = progress

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        OPTIONS.workers, OPTIONS.progress = self._previous
