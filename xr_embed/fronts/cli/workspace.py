"""The hidden folder beside an output, which holds all that a run has not yet finished."""

import os
import shutil
import signal
import sys
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from types import FrameType

from xr_embed.fronts.archives.whole_files import UNFINISHED
from xr_embed.wording import printable

_STOPS = (signal.SIGINT, signal.SIGTERM)


class Workspace:
    def __init__(self, output: Path) -> None:
        self.output = output
        self.folder = output.with_name(f".{output.name}.xr-embed")
        self._replaced = self.folder / "replaced"
        self._running = self.folder / "running"
        self._lock = self.folder / "lock"
        self._held = ExitStack()
        self._drafts: dict[Path, Path] = {}

    def claim(self) -> AbstractContextManager[object]:
        """Keep other runs out, until the context ends or the folder is removed."""
        import locket

        self.folder.mkdir(exist_ok=True)
        try:  # the system releases the lock when its holder dies
            self._held.enter_context(locket.lock_file(str(self._lock), timeout=0))
        except locket.LockError:
            raise FileExistsError(
                f"another run is writing {self.output}; wait for it, or choose another name"
            ) from None
        except OSError:  # no flock, as on some Lustre and NFS mounts
            self._claim_without_lock()
        return self._held

    def _claim_without_lock(self) -> None:
        """Keep other runs out by a file. Unlike a lock, it outlives a run that is killed."""
        try:
            self._running.touch(exist_ok=False)
        except FileExistsError:
            raise FileExistsError(
                f"another run is writing {self.output}, or was killed, which a file system without "
                f"locks cannot tell; wait for it, or else delete {self._running}"
            ) from None

    def keep_only(self, kind: str, folders: Collection[Path]) -> None:
        """Remove the work of runs with other inputs or options, and what a kill cut short."""
        for path in self.folder.glob(f"{kind}-*"):
            if path not in folders:
                _remove(path)
        for path in self.folder.glob(f"{kind}-*/*{UNFINISHED}"):
            _remove(path)

    def publish(self, writers: Mapping[Path, Callable[[Path], None]]) -> None:
        """Write each under another name on the same disk. Once all are written, move them."""
        for target, write in writers.items():
            folder = self.folder if target.parent == self.output.parent else target.parent
            draft = self._drafts[target] = folder / f".{target.name}.draft{target.suffix}"
            _remove(draft)
            write(draft)
        for target, draft in self._drafts.items():
            if target.exists() and (draft.is_dir() or target.is_dir()):  # no rename replaces these
                target.replace(self._replaced)
            draft.replace(target)

    def restore(self) -> None:
        """Undo a replacement that stopped between its two renames."""
        if self._replaced.exists() and not self.output.exists():
            self._replaced.replace(self.output)
        for path in [self._replaced, *self._drafts.values()]:
            _remove(path)

    def abandon(self) -> bool:
        """Tidy up after a failure, and tell whether any work is left to resume from."""
        self.restore()
        resumable = any(path.suffix != UNFINISHED for path in self.folder.glob("*-*/*"))
        if resumable:
            _remove(self._running)
        else:
            self.remove()
        return resumable

    def remove(self) -> None:
        """Empty the folder under the lock. Windows and NFS keep that file while it is open."""
        for path in list(self.folder.glob("*")):
            if path != self._lock:
                _remove(path)
        try:
            self._lock.unlink(missing_ok=True)
        except PermissionError:
            self._held.close()
            _remove(self._lock)  # refused again if another run has opened it since
        self._held.close()
        with suppress(OSError):
            self.folder.rmdir()


@contextmanager
def workspace(output: Path) -> Iterator[Workspace]:
    """Lock the folder against other runs. It is removed once the output is in place."""
    work = Workspace(output)
    with work.claim(), stopping_at_once(work):
        try:
            work.restore()
            yield work
        except BaseException:
            work.abandon()
            raise
        work.remove()


@contextmanager
def stopping_at_once(work: Workspace | None = None) -> Iterator[None]:
    """End the process from the signal's handler.

    KeyboardInterrupt would wait for the running kernels, can be swallowed while Numba compiles,
    and can leave xarray's locks held.
    """

    def stop(number: int, _: FrameType | None) -> None:
        kept = work is not None and work.abandon()
        advice = (
            f"; the same command resumes from {printable(work.folder)}" if work and kept else ""
        )
        with suppress(OSError):  # Ctrl-C also ends the reader of a pipe
            os.write(2, os.fsencode("\n" * sys.stderr.isatty() + f"Stopped{advice}\n"))
        # Dying of the signal also stops a shell loop around the command.
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)
        os._exit(128 + number)

    before = {number: signal.signal(number, stop) for number in _STOPS}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path, ignore_errors=True)
    else:
        with suppress(PermissionError):  # Windows, for a file that is open
            path.unlink(missing_ok=True)
