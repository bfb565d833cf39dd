"""The length that a classic netCDF file should have.

The netCDF library reads what is missing from such a file as zeros, and does not complain. It also
trusts the header's counts, and allocates or crashes accordingly.
"""

import math
import os
from typing import BinaryIO

_ITEM_SIZES = dict(enumerate([1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8], start=1))  # by type code
_CLASSIC_TYPES = 6  # the others came with CDF-5
_LONGEST_NAME, _MOST_DIMENSIONS = 256, 1024  # the library's limits


def declared_length(file: BinaryIO) -> int:
    """Return where the header says that the data ends. Raises ValueError if it is unsound."""
    header = _Header(file)
    records = header.count()
    lengths = [header.dimension() for _ in header.entries()]
    header.skip_attributes()
    variables = [header.variable(lengths) for _ in header.entries()]
    per_record = [size for _, size, unlimited in variables if unlimited]
    stride = sum(map(_padded, per_record)) if len(per_record) > 1 else sum(per_record)
    return max(
        (
            start + size + unlimited * (records - 1) * stride
            for start, size, unlimited in variables
            if records or not unlimited
        ),
        default=0,
    )


class _Header:
    """Reads the fields of CDF-1, CDF-2 and CDF-5, which differ in their widths alone."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._length = file.seek(0, os.SEEK_END)
        file.seek(3)
        version = self._number(1)
        self._count_width = 8 if version == 5 else 4
        self._offset_width = 4 if version == 1 else 8
        self._types = len(_ITEM_SIZES) if version == 5 else _CLASSIC_TYPES

    def count(self, least: int = 0, most: int = 2**63 - 1) -> int:
        return self._number(self._count_width, least, most)

    def entries(self) -> range:
        self._number(4)  # what kind of list follows
        return range(self.count())

    def dimension(self) -> int:
        self._skip_name()
        return self.count()

    def skip_attributes(self) -> None:
        for _ in self.entries():
            self._skip_name()
            self._file.seek(_padded(self._item_size() * self.count(0, self._length)), os.SEEK_CUR)

    def variable(self, lengths: list[int]) -> tuple[int, int, bool]:
        """Return its offset, its size (per record, if it has records) and whether it has."""
        self._skip_name()
        rank = self.count(0, _MOST_DIMENSIONS)
        shape = [lengths[self.count(0, len(lengths) - 1)] for _ in range(rank)]
        self.skip_attributes()
        size = self._item_size() * math.prod(filter(None, shape))
        self._file.seek(self._count_width, os.SEEK_CUR)  # the size again, but capped at 4 GiB
        return self._number(self._offset_width), size, 0 in shape

    def _item_size(self) -> int:
        return _ITEM_SIZES[self._number(4, 1, self._types)]

    def _skip_name(self) -> None:
        self._file.seek(_padded(self.count(1, _LONGEST_NAME)), os.SEEK_CUR)

    def _number(self, width: int, least: int = 0, most: int = 2**63 - 1) -> int:
        field = self._file.read(width)
        if len(field) < width or not least <= (number := int.from_bytes(field)) <= most:
            raise ValueError("the header is cut short or damaged")
        return number


def _padded(size: int) -> int:
    return size + -size % 4
