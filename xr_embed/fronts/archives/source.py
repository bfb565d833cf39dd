"""Reading any box of the selected values from the files that hold it."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from xr_embed.fronts.archives.boxes import Box, extent, grown, runs
from xr_embed.fronts.archives.files import digest, fingerprint
from xr_embed.fronts.archives.formats import stored_values
from xr_embed.kernels import Ints
from xr_embed.mapping.decoding import Decoder

_Picks: TypeAlias = slice | Ints
_COVER_SAMPLES = 1 << 22  # may be read at once for the sake of a few among them


@dataclass(frozen=True, eq=False)
class Part:
    """How one file holds the variable."""

    path: Path
    var: str  # with its group
    chunks: Mapping[Hashable, int]  # in the file's order of dimensions; 1 if it has no chunks
    decoder: Decoder
    orders: Mapping[Hashable, Ints] = field(default_factory=dict)  # where it keeps each station

    def read(self, wanted: Mapping[Hashable, Ints], into: xr.Variable) -> None:
        """Read boxes that cover the positions, since the library would fetch a list one by one."""
        picks = [self.orders[d][wanted[d]] if d in self.orders else wanted[d] for d in self.chunks]
        chunks = list(self.chunks.values())
        spans = [int(np.ptp(each)) + 1 for each in picks]
        sides = grown(chunks, spans, max(into.size, _COVER_SAMPLES))
        with stored_values(self.path, self.var) as stored:
            for pieces in product(*map(_pieces, picks, chunks, sides)):
                cover, within, target = zip(*pieces, strict=True)
                block = xr.Variable(tuple(self.chunks), stored[cover])[within]
                try:
                    values = self.decoder.decode(block.to_numpy())
                except ValueError as error:
                    raise ValueError(f"'{self.var}' in {self.path}: {error}") from error
                into[dict(zip(self.chunks, target, strict=True))] = xr.Variable(block.dims, values)


@dataclass(frozen=True, eq=False)
class Source:
    """Where the selected values are. Small enough to send to every worker."""

    paths: Sequence[Path]
    state: str  # of the files, when they were opened
    parts: Sequence[Part]
    dtype: np.dtype[Any]
    dims: tuple[Hashable, ...]  # time last
    picks: Sequence[Ints]  # along each dimension, the positions in a file
    file_of: Ints  # each time
    fixed: Mapping[Hashable, int]  # the dimensions of which one label was selected
    orders: Mapping[Hashable, Ints]  # how to arrange what was read, where the file's order won't do

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(len, self.picks))

    @property
    def chunks(self) -> list[tuple[int, ...]]:
        return [tuple(part.chunks.get(dim, 1) for dim in self.dims) for part in self.parts]

    @property
    def key(self) -> str:
        picks = [each.tobytes() for each in (*self.picks, self.file_of, *self.orders.values())]
        what = self.parts[0].var, self.parts[0].decoder, self.dtype
        return digest(self.state, what, self.dims, picks, self.fixed)

    def read(self, box: Box) -> NDArray[Any]:
        values = np.empty(extent(box), self.dtype)
        *cells, rows = (picks[part] for picks, part in zip(self.picks, box, strict=True))
        files = self.file_of[box[-1]]
        fixed = {dim: np.array([position]) for dim, position in self.fixed.items()}
        for run in runs(files) if values.size else []:
            wanted = fixed | dict(zip(self.dims, [*cells, rows[run]], strict=True))
            view = np.expand_dims(values[..., run], tuple(range(len(fixed))))
            self.parts[files[run.start]].read(wanted, xr.Variable(tuple(wanted), view))
        return values

    def check_unchanged(self) -> None:
        if fingerprint(self.paths) != self.state:
            raise ValueError("an input file has changed since it was opened; start again")


def _pieces(picks: Ints, chunk: int, side: int) -> Iterator[tuple[slice, _Picks, _Picks]]:
    """Yield stretches of neighbouring chunks, the picks within each, and their places among all."""
    order = np.argsort(picks)
    chunk_of = picks[order] // chunk
    tile_of = (chunk_of - chunk_of[0]) // -(-side // chunk)
    skips = np.cumsum(np.diff(chunk_of, prepend=chunk_of[0]) > 1)
    for run in runs(tile_of + skips):
        inside = picks[order[run]]
        yield slice(inside[0], inside[-1] + 1), _as_slice(inside - inside[0]), _as_slice(order[run])


def _as_slice(picks: Ints) -> _Picks:
    return slice(picks[0], picks[-1] + 1) if np.all(np.diff(picks) == 1) else picks
