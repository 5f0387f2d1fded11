"""Integers of 64, 256 or 1,024 bits, so that one solver serves weights of any range.

LLVM has integers of every width. This module shows them to numba: a kernel that only adds,
subtracts, halves and compares the items of its arrays compiles for each of `WIDTHS`.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.typeconv import Conversion
from numba.core.typing.typeof import typeof_impl
from numba.extending import intrinsic, lower_cast, models, overload, register_model
from numpy.typing import NDArray

WIDTHS = (64, 256, 1024)
HEADROOM = 4  # bits above the fixed point, for signs and sums

_WORD, _DOUBLE = ir.IntType(64), ir.DoubleType()
_FRACTION_BITS, _BIAS = 52, 1023  # of a double

Exact = NDArray[Any]
"""An array of integers of one of the widths."""


class _WideArray(np.ndarray[Any, Any]):
    """Raw little-endian bytes to NumPy; integers to numba."""

    __numba_array_subtype_dispatch__ = True


def scale(bits: int) -> float:
    """The integer that stands for 1."""
    return 2.0 ** (bits - HEADROOM)


def zeros(count: int, bits: int) -> Exact:
    """An array of zeros that are so many bits wide."""
    if bits == 64:
        return np.zeros(count, np.int64)
    return np.zeros(count, f"V{bits // 8}").view(_WideArray)


def integers(values: NDArray[Any], bits: int) -> Exact:
    """The integer parts of non-negative floats, or of `Decimal`s."""
    if bits == 64:
        return values.astype(np.int64)
    result = zeros(len(values), bits)
    if values.dtype == object:
        raw = b"".join(int(value).to_bytes(bits // 8, "little") for value in values)
        result[:] = np.frombuffer(raw, result.dtype)
    else:
        limbs = np.asarray(result).view("<u8").reshape(len(values), bits // 64)
        for limb in limbs.T:
            values, limb[:] = np.divmod(values, 2.0**64)
    return result


def narrowed(array: Exact) -> NDArray[np.int64]:
    """Fixed-point numbers of any width, rounded down to 64 bits."""
    limbs = array.itemsize // 8
    return np.asarray(array).view("<i8")[limbs - 1 :: limbs]


def to_python(array: Exact) -> list[int]:
    """The items of an array of any width, as Python's integers."""
    return [int.from_bytes(item.tobytes(), "little", signed=True) for item in np.asarray(array)]


class _Wide(types.Type):  # type: ignore[misc]
    def __init__(self, bits: int) -> None:
        self.bits = bits
        super().__init__(f"wide{bits}")

    def can_convert_from(self, context: Any, other: Any) -> Any:
        return Conversion.safe if isinstance(other, types.Integer) else None


@register_model(_Wide)
class _WideModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _Wide) -> None:
        super().__init__(manager, kind, ir.IntType(kind.bits))


@typeof_impl.register(_WideArray)  # type: ignore[untyped-decorator]
def _array_type(array: _WideArray, context: Any) -> Any:
    return types.Array(_Wide(8 * array.itemsize), 1, "C")


@lower_cast(types.Integer, _Wide)  # type: ignore[untyped-decorator]
def _widen(context: Any, builder: Any, source: Any, target: _Wide, value: Any) -> Any:
    return builder.sext(value, ir.IntType(target.bits))


def _define(operation: Any, emit: Callable[..., Any], result: Any = None) -> None:
    """Give wide integers a binary operation, which `emit(builder, a, b)` generates."""

    @intrinsic  # type: ignore[untyped-decorator]
    def instruction(context: Any, a: Any, b: Any) -> Any:
        return (result or a)(a, a), lambda _, builder, __, operands: emit(builder, *operands)

    @overload(operation, strict=False, jit_options={"forceinline": True})  # type: ignore[untyped-decorator]
    def _(a: Any, b: Any) -> Any:
        return (lambda a, b: instruction(a, b)) if isinstance(a, _Wide) else None


def _comparison(symbol: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.icmp_signed(symbol, a, b)


for _operation in (operator.add, operator.iadd):
    _define(_operation, ir.IRBuilder.add)
for _operation in (operator.sub, operator.isub):
    _define(_operation, ir.IRBuilder.sub)
_define(operator.rshift, ir.IRBuilder.ashr)
for _operation, _symbol in {operator.lt: "<", operator.gt: ">", operator.eq: "=="}.items():
    _define(_operation, _comparison(_symbol), types.boolean)


@intrinsic  # type: ignore[untyped-decorator]
def negative(context: Any, value: Any) -> Any:
    """−value."""
    return value(value), lambda _, builder, __, operands: builder.neg(operands[0])


@intrinsic  # type: ignore[untyped-decorator]
def one(context: Any, like: Any) -> Any:
    """The fixed-point 1 of an array's integers, 2^(bits − HEADROOM)."""
    kind = like.dtype

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        integer = context.get_value_type(kind)
        return integer(1 << (integer.width - HEADROOM))

    return kind(like), emit


# LLVM converts between floats and integers of over 128 bits only on x86, and aborts on ARM. So
# this goes through 64 bits, and rounds exactly as its own conversion does.


def emit_float(builder: Any, integer: Any) -> Any:
    """The code that gives the float nearest to a signed integer of any width."""
    kind = integer.type
    if kind == _WORD:
        return builder.sitofp(integer, _DOUBLE)
    is_negative = builder.icmp_signed("<", integer, kind(0))
    size = builder.select(is_negative, builder.neg(integer), integer)
    leading = builder.ctlz(builder.or_(size, kind(1)), ir.IntType(1)(1))
    aligned = builder.shl(size, leading)
    top = builder.trunc(builder.lshr(aligned, kind(kind.width - 64)), _WORD)
    # The lowest bit stands for all that were cut off, so that what is not a tie rounds as none.
    cut = builder.icmp_unsigned("!=", builder.shl(aligned, kind(64)), kind(0))
    rounded = builder.uitofp(builder.or_(top, builder.zext(cut, _WORD)), _DOUBLE)
    exponent = builder.sub(_WORD(kind.width - 64), builder.trunc(leading, _WORD))
    value = builder.fmul(rounded, _emit_power_of_two(builder, exponent))
    return builder.select(is_negative, builder.fneg(value), value)


def _emit_power_of_two(builder: Any, exponent: Any) -> Any:
    biased = builder.add(exponent, _WORD(_BIAS))
    return builder.bitcast(builder.shl(biased, _WORD(_FRACTION_BITS)), _DOUBLE)


@intrinsic  # type: ignore[untyped-decorator]
def real(context: Any, value: Any) -> Any:
    """A fixed-point number as a float, so that `real(one(array))` is 1."""

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        (integer,) = operands
        return builder.fmul(emit_float(builder, integer), _DOUBLE(1 / scale(integer.type.width)))

    return types.float64(value), emit


@intrinsic  # type: ignore[untyped-decorator]
def choose(context: Any, condition: Any, a: Any, b: Any) -> Any:
    """`a if condition else b`, without a branch for the processor to guess."""

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        choice = builder.select(*operands)
        choice.set_metadata("unpredictable", builder.module.add_metadata([]))
        return choice

    return a(types.boolean, a, a), emit
