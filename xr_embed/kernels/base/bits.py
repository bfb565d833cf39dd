"""Sixty-four answers in one unsigned word, the first in its lowest bit."""

from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from xr_embed.kernels.base.lanes import WIDTH

BITS = 64
Word: TypeAlias = Any  # Numba makes a float of a sum of this and a signed number
Words = NDArray[np.uint64]
NO_BITS, ONE, LAST = np.uint64(0), np.uint64(1), np.uint64(BITS - 1)

_WORD = ir.IntType(BITS)


def _as_word(_: Any, mask: Any) -> Any:
    """The lanes of a mask, row after row."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        word = _WORD(0)
        for row, lanes in enumerate(cgutils.unpack_tuple(builder, values[0])):
            bits = builder.zext(builder.bitcast(lanes, ir.IntType(WIDTH)), _WORD)
            word = builder.or_(word, builder.shl(bits, _WORD(row * WIDTH)))
        return word

    return types.uint64(mask), generate


def _count_ones(_: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda _, builder, __, values: builder.ctpop(values[0])


def _first_one(_: Any, word: Any) -> Any:
    """The place of the lowest bit that is set, in a word that has one."""
    return (
        types.int64(types.uint64),
        lambda _, builder, __, values: builder.cttz(values[0], cgutils.true_bit),
    )


as_word, count_ones, first_one = map(intrinsic, (_as_word, _count_ones, _first_one))
