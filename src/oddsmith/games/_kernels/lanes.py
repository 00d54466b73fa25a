"""Vectors for Numba: one value in each of 64 lanes, so that 64 games are played in step.

`Lanes` hold unsigned integers that wrap round, and take Python's operators. Comparing gives a
mask, which counts as 0 or 1. Mixed operands take the width of the widest lanes, and a plain
number is cut to that width and given to every lane.

These are LLVM's own vectors, which it splits into whatever registers the processor has. Numba's
automatic vectoriser is no substitute: it works on one innermost loop at a time, through memory.

Never carry a mask from one pass of a loop to the next: carry numbers, and compare them afresh.
Without AVX-512, LLVM moves such a mask one lane at a time, which is ten times slower.
"""

# Numba's extension interface is only partly annotated.
# mypy: allow-untyped-calls

import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.typing.templates import Signature
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

LANES = 64
_MARGIN = 4096
"""Bytes. A processor fetches lines ahead of need, but seldom beyond a page."""

Lanes: TypeAlias = Any
"""A vector, which exists only in compiled code."""
Rows: TypeAlias = NDArray[np.integer]
"""An array with a column for each lane."""
Integer = TypeVar("Integer", bound=np.integer)
Operands: TypeAlias = Sequence[ir.Value]
Intrinsic: TypeAlias = tuple[Signature, Callable[..., "ir.Value | None"]]


def zeros_apart(count: int, dtype: type[Integer]) -> NDArray[Integer]:
    """Zeros that start on a cache line, well away from any other array.

    A vector that straddles two lines takes twice as long. NumPy hands out small arrays side by
    side, and threads that write to neighbouring ones keep taking the lines from each other.
    """
    size = count * np.dtype(dtype).itemsize
    spare = np.zeros(size + 2 * _MARGIN + 64, np.uint8)
    start = _MARGIN + -spare.ctypes.data % 64
    return spare[start : start + size].view(dtype)


def empty_rows(count: int, dtype: type[Integer]) -> NDArray[Integer]:
    return zeros_apart(count * LANES, dtype).reshape(count, LANES)


class _Vector(types.Type):
    def __init__(self, bits: int, count: int = LANES) -> None:
        self.bits, self.count = bits, count
        self.llvm = ir.VectorType(ir.IntType(bits), count)
        super().__init__(f"Lanes({count} x u{bits})")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: object, vector: _Vector) -> None:
        super().__init__(manager, vector, vector.llvm)


def _widest(*kinds: types.Type) -> _Vector | None:
    """The type in which these operands meet, or None if this module has no say in it."""
    if not all(isinstance(kind, _Vector | types.Integer | types.Boolean) for kind in kinds):
        return None
    vectors = [kind for kind in kinds if isinstance(kind, _Vector)]
    return max(vectors, key=lambda vector: vector.bits, default=None)


def _convert(builder: ir.IRBuilder, value: ir.Value, to: _Vector) -> ir.Value:
    """A number or a vector as lanes of the given width."""
    if isinstance(value.type, ir.VectorType):
        resize = builder.zext if value.type.element.width < to.bits else builder.trunc
        return value if value.type == to.llvm else resize(value, to.llvm)
    resize = builder.zext if value.type.width < to.bits else builder.trunc
    blank = to.llvm(ir.Undefined)
    first = builder.insert_element(blank, resize(value, to.llvm.element), ir.IntType(32)(0))
    return builder.shuffle_vector(first, blank, _Vector(32, to.count).llvm(None))


def _define(name: str, emit: Callable[..., ir.Value], *, compares: bool = False) -> None:
    """Give lanes the operator `name`, with its in-place form if it has one."""

    def typer(left: types.Type, right: types.Type) -> _Vector | None:
        common = _widest(left, right)
        return _Vector(1, common.count) if common and compares else common

    def lower(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, operands: Operands
    ) -> ir.Value:
        common = _widest(*signature.args)
        assert common is not None
        return emit(builder, *(_convert(builder, operand, common) for operand in operands))

    for spelling in (f"__{name}__", f"__i{name}__"):
        if function := getattr(operator, spelling, None):
            type_callable(function)(lambda context: typer)
            lower_builtin(function, _Vector, _Vector)(lower)
            for number in (types.Integer, types.Boolean):
                lower_builtin(function, _Vector, number)(lower)
                lower_builtin(function, number, _Vector)(lower)


def _comparison(sign: str) -> Callable[..., ir.Value]:
    return lambda builder, left, right: builder.icmp_unsigned(sign, left, right)


_ARITHMETIC = {
    "add": ir.IRBuilder.add,
    "sub": ir.IRBuilder.sub,
    "mul": ir.IRBuilder.mul,
    "mod": ir.IRBuilder.urem,
    "and": ir.IRBuilder.and_,
    "or": ir.IRBuilder.or_,
    "xor": ir.IRBuilder.xor,
    "lshift": ir.IRBuilder.shl,
    "rshift": ir.IRBuilder.lshr,
}
for _name, _emit in _ARITHMETIC.items():
    _define(_name, _emit)
for _name, _sign in {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}.items():
    _define(_name, _comparison(_sign), compares=True)


def _primitive(definition: Callable[..., Intrinsic]) -> Callable[..., Lanes]:
    """A function for compiled code. `definition` takes the arguments' types, after Numba's typing
    context, and returns the signature with a function that emits the instructions.
    """
    return intrinsic(definition)


def _address(
    context: BaseContext, builder: ir.IRBuilder, signature: Signature, operands: Operands
) -> ir.Value:
    """Where a row starts, given an array and an index as the first two operands."""
    rows, index = signature.args[:2]
    assert (rows.ndim, rows.layout) == (2, "C")
    data = context.make_array(rows)(context, builder, operands[0]).data
    start = builder.bitcast(data, _Vector(_bits(rows)).llvm.as_pointer())
    return builder.gep(start, [context.cast(builder, operands[1], index, types.intp)])


@_primitive
def load(typing: object, rows: types.Array, index: types.Type) -> Intrinsic:
    """`rows[index]` as lanes. The index is not checked, and must not be negative."""

    def emit(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, operands: Operands
    ) -> ir.Value:
        return builder.load(_address(context, builder, signature, operands), align=1)

    return _Vector(_bits(rows))(rows, index), emit


@_primitive
def store(typing: object, rows: types.Array, index: types.Type, value: types.Type) -> Intrinsic:
    """`rows[index] = value`, from lanes of any width or a number."""

    def emit(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, operands: Operands
    ) -> None:
        lanes = _convert(builder, operands[2], _Vector(_bits(rows)))
        builder.store(lanes, _address(context, builder, signature, operands), align=1)

    return types.void(rows, index, value), emit


def _bits(holder: types.Array | types.DTypeSpec) -> int:
    """The width named by `np.uint8` or by `array.dtype`, or that of an array's items."""
    return 8 * np.dtype(holder.dtype.name).itemsize


@_primitive
def lanes_of(typing: object, value: types.Type, dtype: types.DTypeSpec) -> Intrinsic:
    """A number or lanes, as lanes of this type."""
    result = _Vector(_bits(dtype))

    def emit(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, operands: Operands
    ) -> ir.Value:
        return _convert(builder, operands[0], result)

    return result(value, dtype), emit


@_primitive
def view(typing: object, lanes: _Vector, dtype: types.DTypeSpec) -> Intrinsic:
    """The same bytes cut into lanes of this type, as by `ndarray.view`."""
    result = _Vector(_bits(dtype), lanes.bits * lanes.count // _bits(dtype))

    def emit(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, operands: Operands
    ) -> ir.Value:
        return builder.bitcast(operands[0], result.llvm)

    return result(lanes, dtype), emit


@_primitive
def where(typing: object, mask: _Vector, chosen: types.Type, otherwise: types.Type) -> Intrinsic:
    """As `np.where`. At least one of the two values is lanes."""
    result = _widest(chosen, otherwise)
    assert result is not None

    def emit(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, operands: Operands
    ) -> ir.Value:
        values = (_convert(builder, value, result) for value in operands[1:])
        return builder.select(operands[0], *values)

    return result(mask, chosen, otherwise), emit


@_primitive
def some(typing: object, mask: _Vector) -> Intrinsic:
    """Whether the mask holds in any lane."""

    def emit(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, operands: Operands
    ) -> ir.Value:
        kind = ir.FunctionType(ir.IntType(1), [mask.llvm])
        name = f"llvm.vector.reduce.or.v{mask.count}i1"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), operands)

    return types.boolean(mask), emit
