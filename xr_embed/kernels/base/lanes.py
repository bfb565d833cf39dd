"""Float64 values that a kernel treats as one: eight in `Lanes`, and eight such rows in a `Tile`.

Numba vectorises simple loops, but not a tree walk. A row is LLVM's portable vector type: one
AVX-512 register, two AVX2 ones or four NEON ones. Both types support `+ - * /` and `< <= ==`, whose
masks support `&` and `|`. `Lanes` broadcast against a `Tile`. Rounding is that of scalar float64.

What is loaded from a float32 array stays float32 and takes half the room.
"""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from xr_embed.kernels import Floats
from xr_embed.kernels.base.jit import shared

WIDTH = 8
# The rows of a float64 tile that stay in registers through a loop. Only AVX-512 has room for eight.
HELD_ROWS = WIDTH if "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2] else 4
# These exist only in compiled code.
Lanes: TypeAlias = Any
Tile: TypeAlias = Any

_ITEMS = {
    types.float64: ir.DoubleType(),
    types.float32: ir.FloatType(),
    types.boolean: ir.IntType(1),
}
_INT32 = ir.IntType(32)
_Emit = Callable[..., Any]


class _Rows(types.Type):  # type: ignore[misc]
    def __init__(self, rows: int, item: Any = types.float64) -> None:
        self.rows, self.item = rows, item
        super().__init__(f"Lanes({item})x{rows}")


def _row_of(item: Any) -> Any:
    return ir.VectorType(_ITEMS[item], WIDTH)


@register_model(_Rows)  # type: ignore[untyped-decorator]
def _model(manager: Any, kind: _Rows) -> Any:
    return models.PrimitiveModel(manager, kind, ir.ArrayType(_row_of(kind.item), kind.rows))


def _unpack(builder: Any, value: Any) -> Any:
    return cgutils.unpack_tuple(builder, value)


def _by_row(emit: _Emit) -> _Emit:
    """Lift `emit(builder, *rows)` to a code generator for operands with any number of rows."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        operands = [_unpack(builder, value) for value in values]
        rows = [
            emit(builder, *(operand[row % len(operand)] for operand in operands))
            for row in range(signature.return_type.rows)
        ]
        return cgutils.pack_array(builder, rows)

    return generate


def _broadcast(*kinds: Any, mask: bool = False) -> _Rows | None:
    if not all(isinstance(kind, _Rows) for kind in kinds):
        return None
    return _Rows(max(kind.rows for kind in kinds), types.boolean if mask else kinds[-1].item)


def _operator(function: Any, emit: _Emit, mask: bool = False) -> None:
    type_callable(function)(lambda _: lambda a, b: _broadcast(a, b, mask=mask))
    lower_builtin(function, _Rows, _Rows)(_by_row(emit))


def _compare(symbol: str) -> _Emit:
    return lambda builder, a, b: builder.fcmp_ordered(symbol, a, b)


def _pick(symbol: str) -> _Emit:
    """The smaller or the larger. Of two float32 numbers, at most one may be negative."""

    def emit(builder: Any, a: Any, b: Any) -> Any:
        if not _is_single(a):
            return builder.select(builder.fcmp_ordered(symbol, a, b), a, b)
        # Those rank as their bits do. More of a core's units compare integers, and the compiler
        # cannot turn this into a masked store, which some processors do slowly.
        bits = [builder.bitcast(each, ir.VectorType(_INT32, WIDTH)) for each in (a, b)]
        return builder.bitcast(_llvm("smin" if symbol == "<" else "smax")(builder, *bits), a.type)

    return emit


def _is_single(row: Any) -> bool:
    return isinstance(row.type.element, ir.FloatType)


_operator(operator.add, ir.IRBuilder.fadd)
_operator(operator.sub, ir.IRBuilder.fsub)
_operator(operator.mul, ir.IRBuilder.fmul)
_operator(operator.truediv, ir.IRBuilder.fdiv)
_operator(operator.lt, _compare("<"), mask=True)
_operator(operator.le, _compare("<="), mask=True)
_operator(operator.eq, _compare("=="), mask=True)
_operator(operator.and_, ir.IRBuilder.and_, mask=True)
_operator(operator.or_, ir.IRBuilder.or_, mask=True)


def _llvm(name: str) -> _Emit:
    def emit(builder: Any, *rows: Any) -> Any:
        row = rows[0].type
        kind = ir.FunctionType(row, [row] * len(rows))
        full_name = f"llvm.{name}.v{WIDTH}{row.element.intrinsic_name}"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, full_name), rows)

    return emit


def _plus_squared_gap(builder: Any, total: Any, a: Any, b: Any) -> Any:
    gap = builder.fsub(a, b)
    if _is_single(gap):  # only a bound, whose rounding may differ by processor
        return _llvm("fmuladd")(builder, gap, gap, total)
    return builder.fadd(total, builder.fmul(gap, gap))


def _at_least_gap(builder: Any, most: Any, a: Any, b: Any) -> Any:
    return _pick(">")(builder, most, _llvm("fabs")(builder, builder.fsub(a, b)))


def _repeat(builder: Any, number: Any) -> Any:
    first = builder.insert_element(
        ir.VectorType(number.type, WIDTH)(ir.Undefined), number, _INT32(0)
    )
    return builder.shuffle_vector(first, first, ir.VectorType(_INT32, WIDTH)(None))


def _addresses(
    context: Any, builder: Any, signature: Any, values: Any, kind: Any, count: int
) -> list[Any]:
    """Point at `count` consecutive items of `kind`, from a flat position in an array."""
    array, start = context.make_array(signature.args[0])(context, builder, values[0]), values[1]
    if context.enable_boundscheck:
        last = start.type(count * getattr(kind, "count", 1) - 1)
        for position in (start, builder.add(start, last)):
            cgutils.do_boundscheck(context, builder, position, array.nitems)
    first = builder.bitcast(builder.gep(array.data, [start]), kind.as_pointer())
    return [builder.gep(first, [_INT32(item)]) for item in range(count)]


def _loader(rows: int) -> Any:
    """Read `rows` of lanes from a flat position of a contiguous array."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        row = _row_of(signature.args[0].dtype)
        addresses = _addresses(context, builder, signature, values, row, rows)
        return cgutils.pack_array(builder, [builder.load(each, align=4) for each in addresses])

    return intrinsic(
        lambda _, array, start: (_Rows(rows, array.dtype)(array, types.intp), generate)
    )


def _row_loader(rows: int) -> Any:
    """Read `rows` numbers, each filling a row."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        number = _ITEMS[signature.args[0].dtype]
        addresses = _addresses(context, builder, signature, values, number, rows)
        return cgutils.pack_array(builder, [_repeat(builder, builder.load(a)) for a in addresses])

    return intrinsic(
        lambda _, array, start: (_Rows(rows, array.dtype)(array, types.intp), generate)
    )


def _store(_: Any, array: Any, start: Any, numbers: Any) -> Any:
    """Write to a flat position of a contiguous array, row after row."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        addresses = _addresses(
            context, builder, signature, values, _row_of(array.dtype), numbers.rows
        )
        for row, address in zip(_unpack(builder, values[2]), addresses, strict=True):
            builder.store(row, address, align=4)

    return types.void(array, types.intp, numbers), generate


def _splat(_: Any, number: Any) -> Any:
    """The same number in every lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return cgutils.pack_array(builder, [_repeat(builder, values[0])])

    return _Rows(1)(types.float64), generate


def _filled(_: Any, like: Any, number: Any) -> Any:
    """As `splat`, in the precision of other lanes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return cgutils.pack_array(builder, [_repeat(builder, values[1])])

    return _Rows(1, like.item)(like, like.item), generate


def _least_row(_: Any, tile: Any) -> Any:
    """The minimum of each lane over a tile's rows."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        rows = _unpack(builder, values[0])
        while len(rows) > 1:  # pairwise, to keep the chain of dependent steps short
            rows = [_pick("<")(builder, *rows[at : at + 2]) for at in range(0, len(rows), 2)]
        return cgutils.pack_array(builder, rows)

    return _Rows(1, tile.item)(tile), generate


def _sift(_: Any, tile: Any, held: Any) -> Any:
    """Pass lanes down a tile's rows, each time keeping the smaller. Return the tile and them."""
    kind = types.Tuple([tile, held])

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        rows, [least] = (_unpack(builder, value) for value in values)
        for at, row in enumerate(rows):
            rows[at], least = _pick(">")(builder, row, least), _pick("<")(builder, row, least)
        packed = [cgutils.pack_array(builder, each) for each in (rows, [least])]
        return context.make_tuple(builder, kind, packed)

    return kind(tile, held), generate


def _first_lane(_: Any, mask: Any) -> Any:
    """The first lane that is set in any row of a mask, or `WIDTH` if none is."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = builder.bitcast(reduce(builder.or_, _unpack(builder, values[0])), ir.IntType(WIDTH))
        return builder.zext(builder.cttz(bits, cgutils.false_bit), cgutils.intp_t)

    return types.intp(mask), generate


load, load_tile, load_held_rows = _loader(1), _loader(WIDTH), _loader(HELD_ROWS)
load_as_rows, load_as_held_rows = _row_loader(WIDTH), _row_loader(HELD_ROWS)
store, splat, filled = map(intrinsic, (_store, _splat, _filled))
tile_of = intrinsic(lambda _, a: (_Rows(WIDTH, a.item)(a), _by_row(lambda _, row: row)))
least_row, sift, first_lane = map(intrinsic, (_least_row, _sift, _first_lane))
# These finish one row before they start the next. Taken step by step, a tile would spill.
plus_squared_gap = intrinsic(lambda _, t, a, b: (t(t, a, b), _by_row(_plus_squared_gap)))
at_least_gap = intrinsic(lambda _, t, a, b: (t(t, a, b), _by_row(_at_least_gap)))
square_root = intrinsic(lambda _, a: (a(a), _by_row(_llvm("sqrt"))))
smaller = intrinsic(lambda _, a, b: (_Rows(max(a.rows, b.rows), a.item)(a, b), _by_row(_pick("<"))))
larger = intrinsic(lambda _, a, b: (_Rows(max(a.rows, b.rows), a.item)(a, b), _by_row(_pick(">"))))
where = intrinsic(
    lambda _, mask, a, b: (_Rows(mask.rows, a.item)(mask, a, b), _by_row(ir.IRBuilder.select))
)


@shared
def scratch(rows: int) -> Floats:
    """Room for `rows` of lanes, none of which straddles a cache line."""
    room = np.empty((rows + 1) * WIDTH)
    return room[-np.int64(room.ctypes.data // 8) % WIDTH :]
