"""A copy of an archive on disk, one file per slab, in which each cell's samples lie together."""

import math
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xr_embed.fronts.archives.boxes import Box, extent
from xr_embed.fronts.archives.files import digest
from xr_embed.fronts.archives.slabs import plan_slabs
from xr_embed.fronts.archives.source import Source
from xr_embed.fronts.archives.whole_files import whole_file
from xr_embed.version import __version__


def staging_folder(source: Source, parent: Path) -> Path:
    """Name the folder after all that its contents depend on, so that it is never stale."""
    return parent / f"staged-{digest(__version__, source.key, plan_slabs(source))}"


@dataclass(frozen=True, eq=False)
class Stage:
    source: Source
    slabs: Sequence[Box]
    folder: Path

    @classmethod
    def within(cls, parent: Path, source: Source, slabs: Sequence[Box]) -> "Stage":
        """Make the folder, if the disk has room for all that is still to be written."""
        folder = staging_folder(source, parent)
        folder.mkdir(parents=True, exist_ok=True)
        present = sum(file.stat().st_size for file in folder.glob("*.raw"))
        needed = math.prod(source.shape) * source.dtype.itemsize - present
        if needed > (free := shutil.disk_usage(folder).free):
            raise OSError(
                f"staging needs {needed / 2**30:.2f} GiB in {parent}, which has "
                f"{free / 2**30:.2f} GiB free; pass staging= a folder on a larger disk",
            )
        return cls(source, slabs, folder)

    def write(self, number: int) -> None:
        if not self._file(number).exists():
            values = self.source.read(self.slabs[number])
            with whole_file(self._file(number)) as file:
                file.write(values.data)

    def checked(self, *_written: None) -> "Stage":
        self.source.check_unchanged()
        return self

    def read(self, box: Box) -> NDArray[Any]:
        values = np.empty(extent(box), self.source.dtype)
        for number, slab in enumerate(self.slabs):
            shared = [
                slice(max(a.start, b.start), min(a.stop, b.stop))
                for a, b in zip(box, slab, strict=True)
            ]
            if all(part.start < part.stop for part in shared):
                stored = np.memmap(self._file(number), values.dtype, "r", shape=extent(slab))
                values[_relative(shared, box)] = stored[_relative(shared, slab)]
        return values

    def _file(self, number: int) -> Path:
        return self.folder / f"{number}.raw"


def _relative(inner: Sequence[slice], outer: Box) -> Box:
    return tuple(
        slice(a.start - b.start, a.stop - b.start) for a, b in zip(inner, outer, strict=True)
    )
