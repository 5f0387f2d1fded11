"""Vectors of eight numbers, for kernels whose loops are too short for LLVM to vectorise.

An array is read in blocks of `LANES` items. LLVM turns each operation into the widest instructions
that the processor has. The numbers are 32-bit floats, or integers of 32 bits or of any width that
`wide` offers.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from decurve.kernels import wide
from decurve.kernels.wide import Exact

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
        return builder.load(_address(context, builder, array, *operands), align=4)

    return _Lanes(array.dtype)(array, types.int64), emit


@intrinsic  # type: ignore[untyped-decorator]
def store(typing: Any, array: Any, block: Any, values: Any) -> Any:
    """Write the items from `LANES * block` on."""

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> None:
        builder.store(operands[2], _address(context, builder, array, *operands[:2]), align=4)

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


def _are_floats(vector: Any) -> bool:
    return not isinstance(vector.type.element, ir.IntType)


def _is_below(builder: Any, a: Any, b: Any) -> Any:
    return (builder.fcmp_ordered if _are_floats(a) else builder.icmp_signed)("<", a, b)


def _in_each_lane(emit: Callable[[Any, Any, Any], Any]) -> Any:
    """An operation on two vectors of one kind, which `emit(builder, a, b)` generates."""
    return intrinsic(lambda typing, a, b: (a(a, a), _from_operands(emit)))


plus = _in_each_lane(lambda on, a, b: on.fadd(a, b) if _are_floats(a) else on.add(a, b))
minus = _in_each_lane(lambda on, a, b: on.fsub(a, b) if _are_floats(a) else on.sub(a, b))
times = _in_each_lane(ir.IRBuilder.fmul)
over = _in_each_lane(ir.IRBuilder.fdiv)
# Where a is NaN, both give b.
least = _in_each_lane(lambda on, a, b: on.select(_is_below(on, a, b), a, b))
greatest = _in_each_lane(lambda on, a, b: on.select(_is_below(on, b, a), a, b))
masked = _in_each_lane(ir.IRBuilder.and_)


def _converting(item: Any, emit: Callable[[Any, Any, Any], Any]) -> Any:
    """A conversion to vectors of `item`, which `emit(builder, vector, kind)` generates."""

    def generate(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        return emit(builder, operands[0], context.get_value_type(signature.return_type))

    return intrinsic(lambda typing, values: (_Lanes(item)(values), generate))


def _emit_doubles(builder: Any, integers: Any) -> Any:
    doubles = ir.VectorType(ir.DoubleType(), LANES)
    if integers.type.element.width == 64:
        return builder.sitofp(integers, doubles)
    vector = doubles(ir.Undefined)
    for lane in map(ir.IntType(32), range(LANES)):
        item = wide.emit_float(builder, builder.extract_element(integers, lane))
        vector = builder.insert_element(vector, item, lane)
    return vector


def _emit_rough(builder: Any, integers: Any, kind: Any) -> Any:
    if (width := integers.type.element.width) == 64:
        return builder.sitofp(integers, kind)
    doubles = _emit_doubles(builder, integers)
    return builder.fptrunc(builder.fmul(doubles, doubles.type([2.0 ** (64 - width)] * LANES)), kind)


rough = _converting(types.float32, _emit_rough)
"""Fixed-point numbers of any width as floats, in which 1 is 2⁶⁰."""
whole = _converting(types.int32, ir.IRBuilder.fptosi)
"""The integer parts of floats."""
bits_of = _converting(types.int32, ir.IRBuilder.bitcast)
from_bits = _converting(types.float32, ir.IRBuilder.bitcast)


def _emit_total(builder: Any, floats: Any) -> Any:
    index = ir.IntType(32)
    for gap in (4, 2, 1):
        across = ir.VectorType(index, LANES)([lane ^ gap for lane in range(LANES)])
        floats = builder.fadd(floats, builder.shuffle_vector(floats, floats, across))
    return builder.extract_element(floats, index(0))


@intrinsic  # type: ignore[untyped-decorator]
def total(typing: Any, values: Any) -> Any:
    """The sum of the lanes of floats."""
    return values.item(values), _from_operands(_emit_total)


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
        return builder.select(_is_below(builder, a, b), first, second)

    return then(values, values, then, then), _from_operands(emit)


@intrinsic  # type: ignore[untyped-decorator]
def where_set(typing: Any, bits: Any, then: Any, otherwise: Any) -> Any:
    """`then` in the lanes whose bit is set, lowest first, and `otherwise` in the rest."""

    def emit(builder: Any, word: Any, first: Any, second: Any) -> Any:
        lanes = builder.trunc(word, ir.IntType(LANES))
        chosen = builder.bitcast(lanes, ir.VectorType(ir.IntType(1), LANES))
        return builder.select(chosen, first, second)

    return then(types.int64, then, then), _from_operands(emit)


@intrinsic  # type: ignore[untyped-decorator]
def any_below(typing: Any, values: Any, others: Any) -> Any:
    """Whether `values` is below `others` in some lane."""

    def emit(builder: Any, a: Any, b: Any) -> Any:
        lanes = builder.bitcast(_is_below(builder, a, b), ir.IntType(LANES))
        return builder.icmp_unsigned("!=", lanes, lanes.type(0))

    return types.boolean(values, values), _from_operands(emit)


@intrinsic  # type: ignore[untyped-decorator]
def gather(typing: Any, array: Any, offset: Any, places: Any, block: Any) -> Any:
    """`array[offset + place]` for the places of a block."""

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        data = builder.gep(
            context.make_array(array)(context, builder, operands[0]).data, [operands[1]]
        )
        first = builder.mul(operands[3], operands[3].type(LANES))
        listed = builder.gep(
            context.make_array(places)(context, builder, operands[2]).data, [first]
        )
        vector = context.get_value_type(signature.return_type)(ir.Undefined)
        for lane in map(ir.IntType(32), range(LANES)):
            item = builder.load(
                builder.gep(data, [builder.load(builder.gep(listed, [lane]))]), align=8
            )
            vector = builder.insert_element(vector, item, lane)
        return vector

    return _Lanes(array.dtype)(array, types.int64, places, types.int64), emit


@intrinsic  # type: ignore[untyped-decorator]
def dot(typing: Any, values: Any, others: Any) -> Any:
    """The sum of the products of fixed-point numbers, as a float. They have at most 256 bits."""

    def emit(builder: Any, *operands: Any) -> Any:
        found = _emit_total(builder, builder.fmul(*(_emit_doubles(builder, x) for x in operands)))
        return builder.fmul(found, found.type(wide.scale(operands[0].type.element.width) ** -2))

    return types.float64(values, values), _from_operands(emit)


def aligned_zeros(blocks: int, bits: int) -> Exact:
    """So many blocks of zeros, none of which straddles more cache lines than it must.

    Those of 32 bits are floats.
    """
    count = LANES * blocks
    spare = np.zeros(count + 16, np.float32) if bits == 32 else wide.zeros(count + 8, bits)
    skipped = -spare.ctypes.data % 64 // spare.itemsize
    return spare[skipped : skipped + count]
