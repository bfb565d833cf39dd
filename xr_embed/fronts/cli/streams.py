"""Standard output and error whose reader may be gone, as in `xr-embed ... | head -1`."""

import errno
import io
import os
from pathlib import Path
from typing import Any, TextIO


class _Outlet(io.FileIO):
    def write(self, data: Any, /) -> int:
        try:
            return super().write(data)
        except OSError as error:
            # Windows reports a closed pipe as an invalid argument.
            if not isinstance(error, BrokenPipeError) and error.errno != errno.EINVAL:
                raise
            return len(data)


def forgiving(stream: TextIO | None) -> TextIO:
    """Return a stream that drops what nobody reads. A run's product is its file, so it goes on."""
    if stream is None:  # the shell closed it
        return Path(os.devnull).open("w")
    if stream.isatty():
        return stream
    outlet = io.BufferedWriter(_Outlet(stream.fileno(), "w", closefd=False))
    return io.TextIOWrapper(outlet, stream.encoding, "backslashreplace", line_buffering=True)
