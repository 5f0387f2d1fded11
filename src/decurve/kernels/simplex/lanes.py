"""Vectors of eight integers, for kernels whose loops are too short for LLVM to vectorise.

An array is read in blocks of `LANES` items. LLVM turns each operation into the widest instructions
that the processor has, and the integers may be of any width that `simplex.wide` offers.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from decurve.kernels.simplex import wide
from decurve.kernels.simplex.wide import Exact

LANES = 8


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, item: Any) -> None:
        self.item = item
        super().__init__(f"lanes({item})")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _Lanes) -> None:
        item = manager.lookup(kind.item).get_value_type()
        super().__init__(manager, kind, ir.VectorType(item, LANES))


def _address(context: Any, builder: Any, kind: Any, array: Any, block: Any) -> Any:
    vector = context.get_value_type(_Lanes(kind.dtype))
    data = context.make_array(kind)(context, builder, array).data
    return builder.gep(builder.bitcast(data, vector.as_pointer()), [block])


def _from_operands(emit: Callable[..., Any]) -> Callable[..., Any]:
    return lambda context, builder, signature, operands: emit(builder, *operands)


@intrinsic  # type: ignore[untyped-decorator]
def load(typing: Any, array: Any, block: Any) -> Any:
    """The items from `LANES * block` on."""

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        return builder.load(_address(context, builder, array, *operands), align=8)

    return _Lanes(array.dtype)(array, types.int64), emit


@intrinsic  # type: ignore[untyped-decorator]
def store(typing: Any, array: Any, block: Any, values: Any) -> Any:
    """Write the items from `LANES * block` on."""

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> None:
        builder.store(operands[2], _address(context, builder, array, *operands[:2]), align=8)

    return types.void(array, types.int64, _Lanes(array.dtype)), emit


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(typing: Any, array: Any, item: Any) -> Any:
    """Have the processor fetch an item that will soon be read. It may lie past the array's end."""

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> None:
        data = context.make_array(array)(context, builder, operands[0]).data
        address = builder.bitcast(builder.gep(data, [operands[1]]), cgutils.voidptr_t)
        flags = [cgutils.int32_t(flag) for flag in (0, 3, 1)]  # to be read, kept near, as data
        kind = ir.FunctionType(ir.VoidType(), [each.type for each in (address, *flags)])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, *flags])

    return types.void(array, types.int64), emit


@intrinsic  # type: ignore[untyped-decorator]
def repeated(typing: Any, value: Any) -> Any:
    """The same value in every lane."""

    def emit(builder: Any, item: Any) -> Any:
        empty, index = ir.VectorType(item.type, LANES)(ir.Undefined), ir.IntType(32)
        first = builder.insert_element(empty, item, index(0))
        return builder.shuffle_vector(first, empty, ir.VectorType(index, LANES)(None))

    item = types.unliteral(value)
    return _Lanes(item)(item), _from_operands(emit)


@intrinsic  # type: ignore[untyped-decorator]
def plus(typing: Any, values: Any, others: Any) -> Any:
    """The sum in each lane."""
    return values(values, values), _from_operands(ir.IRBuilder.add)


@intrinsic  # type: ignore[untyped-decorator]
def minus(typing: Any, values: Any, others: Any) -> Any:
    """The difference in each lane."""
    return values(values, values), _from_operands(ir.IRBuilder.sub)


@intrinsic  # type: ignore[untyped-decorator]
def least(typing: Any, values: Any, others: Any) -> Any:
    """The smaller value in each lane."""

    def emit(builder: Any, a: Any, b: Any) -> Any:
        return builder.select(builder.icmp_signed("<", a, b), a, b)

    return values(values, values), _from_operands(emit)


@intrinsic  # type: ignore[untyped-decorator]
def mixed(typing: Any, hashes: Any, values: Any) -> Any:
    """Hashes that take in one more value in each lane."""

    def emit(builder: Any, old: Any, new: Any) -> Any:
        left, right = (old.type([bits] * LANES) for bits in (7, old.type.element.width - 7))
        return builder.add(builder.or_(builder.shl(old, left), builder.lshr(old, right)), new)

    return hashes(hashes, hashes), _from_operands(emit)


@intrinsic  # type: ignore[untyped-decorator]
def where_below(typing: Any, values: Any, others: Any, then: Any, otherwise: Any) -> Any:
    """`then` in the lanes where `values` is below `others`, and `otherwise` in the rest."""

    def emit(builder: Any, a: Any, b: Any, first: Any, second: Any) -> Any:
        return builder.select(builder.icmp_signed("<", a, b), first, second)

    return then(values, values, then, then), _from_operands(emit)


@intrinsic  # type: ignore[untyped-decorator]
def lowest(typing: Any, values: Any) -> Any:
    """The least of the lanes of 64-bit integers."""

    def emit(builder: Any, vector: Any) -> Any:
        form, name = ir.FunctionType(vector.type.element, [vector.type]), f"smin.v{LANES}i64"
        reduce = cgutils.get_or_insert_function(builder.module, form, f"llvm.vector.reduce.{name}")
        return builder.call(reduce, [vector])

    return types.int64(values), _from_operands(emit)


@intrinsic  # type: ignore[untyped-decorator]
def with_low_bits(typing: Any, values: Any, others: Any, mask: Any) -> Any:
    """The highest 64 bits of each value, in which those of `mask` are taken from `others`."""

    def emit(builder: Any, a: Any, b: Any, low: Any) -> Any:
        high = builder.trunc(builder.ashr(a, a.type([a.type.element.width - 64] * LANES)), b.type)
        return builder.or_(builder.and_(high, builder.not_(low)), builder.and_(b, low))

    return others(values, others, others), _from_operands(emit)


@intrinsic  # type: ignore[untyped-decorator]
def dot(typing: Any, values: Any, others: Any) -> Any:
    """The sum of the products of fixed-point numbers, as a float. They have at most 256 bits."""

    index, floats = ir.IntType(32), ir.VectorType(ir.DoubleType(), LANES)

    def as_floats(builder: Any, integers: Any) -> Any:
        if integers.type.element.width == 64:
            return builder.sitofp(integers, floats)
        vector = floats(ir.Undefined)
        for lane in map(index, range(LANES)):
            item = wide.emit_float(builder, builder.extract_element(integers, lane))
            vector = builder.insert_element(vector, item, lane)
        return vector

    def emit(builder: Any, *operands: Any) -> Any:
        sums = builder.fmul(*(as_floats(builder, each) for each in operands))
        for gap in (4, 2, 1):
            across = ir.VectorType(index, LANES)([lane ^ gap for lane in range(LANES)])
            sums = builder.fadd(sums, builder.shuffle_vector(sums, sums, across))
        unit = wide.scale(operands[0].type.element.width)
        return builder.fmul(builder.extract_element(sums, index(0)), floats.element(unit**-2))

    return types.float64(values, values), _from_operands(emit)


@intrinsic  # type: ignore[untyped-decorator]
def fixed(typing: Any, value: Any, like: Any) -> Any:
    """A float as a fixed-point number of an array's kind."""

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        integer, value = context.get_value_type(like.dtype), operands[0]
        scaled = builder.fmul(value, value.type(wide.scale(integer.width)))
        return wide.emit_integer(builder, scaled, integer)

    return like.dtype(types.float64, like), emit


def aligned_zeros(blocks: int, bits: int) -> Exact:
    """So many blocks of zeros, none of which straddles more cache lines than it must."""
    spare = wide.zeros(LANES * (blocks + 1), bits)
    skipped = -spare.ctypes.data % 64 // spare.itemsize
    return spare[skipped : skipped + LANES * blocks]
