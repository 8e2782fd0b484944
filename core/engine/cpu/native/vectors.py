"""A vector of the host's width that reads as ordinary Python. A number beside a vector is broadcast to it."""

import operator
from collections.abc import Callable
from typing import Protocol

from llvmlite import ir
from numba import types
from numba.extending import models, register_model

from layerloom.core.engine.cpu.native.lowering import (
    INT32,
    INT64,
    Call,
    Llvm,
    broadcast,
    call_vector,
    compiled_only,
    lowering,
)
from layerloom.core.engine.cpu.native.pointers import Place, Reals
from layerloom.core.engine.cpu.target import VECTOR_BYTES


class Mask(Protocol):
    """One truth per lane."""

    def __or__(self, other: "Mask") -> "Mask": ...
    def __and__(self, other: "Mask") -> "Mask": ...


class Vector(Protocol):
    def __add__(self, other: "Vector | float") -> "Vector": ...
    def __sub__(self, other: "Vector | float") -> "Vector": ...
    def __mul__(self, other: "Vector | float") -> "Vector": ...
    def __truediv__(self, other: "Vector | float") -> "Vector": ...
    def __radd__(self, other: float) -> "Vector": ...
    def __rsub__(self, other: float) -> "Vector": ...
    def __rmul__(self, other: float) -> "Vector": ...
    def __rtruediv__(self, other: float) -> "Vector": ...
    def __neg__(self) -> "Vector": ...
    def __lt__(self, other: "Vector | float") -> Mask: ...
    def __gt__(self, other: "Vector | float") -> Mask: ...
    def __le__(self, other: "Vector | float") -> Mask: ...
    def __ge__(self, other: "Vector | float") -> Mask: ...


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, real: Llvm) -> None:
        self.real = real
        self.count = 8 * VECTOR_BYTES // real.bitwidth
        super().__init__(f"{type(self).__name__}({real})")


class VectorType(_Lanes):
    pass


class MaskType(_Lanes):
    pass


class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Llvm, kind: _Lanes) -> None:
        lane = ir.IntType(1) if isinstance(kind, MaskType) else manager.lookup(kind.real).get_value_type()
        super().__init__(manager, kind, ir.VectorType(lane, kind.count))


register_model(VectorType)(_Model)
register_model(MaskType)(_Model)


def operands(call: Call, *numbers: int) -> list[Llvm]:
    """The given arguments as vectors."""
    like = next(kind for kind in (*call.kinds, call.result) if isinstance(kind, _Lanes))
    return [
        call.values[number]
        if isinstance(call.kinds[number], VectorType)
        else broadcast(call.builder, call.cast(number, like.real), like.count)
        for number in numbers
    ]


def lanes(memory: Reals) -> int:
    """How many of these numbers one vector holds."""
    compiled_only()


def load(memory: Reals, at: int) -> Vector:
    compiled_only()


def store(memory: Reals, at: int, vector: Vector | float) -> None:
    compiled_only()


def splat(like: Reals, number: float) -> Vector:
    compiled_only()


def where(mask: Mask, chosen: Vector | float, otherwise: Vector | float) -> Vector:
    compiled_only()


def equal(x: Vector, y: Vector | float) -> Mask:
    compiled_only()


def is_nan(x: Vector) -> Mask:
    compiled_only()


def fma(x: Vector, y: Vector | float, z: Vector | float) -> Vector:
    """x · y + z."""
    compiled_only()


def sqrt(x: Vector) -> Vector:
    compiled_only()


def absolute(x: Vector) -> Vector:
    compiled_only()


def total(x: Vector) -> float:
    """The sum of the lanes, always in the same order."""
    compiled_only()


@lowering(lanes, lambda memory: types.int64)
def _(call: Call) -> Llvm:
    return INT64(VectorType(call.kinds[0].dtype).count)


@lowering(load, lambda memory, at: VectorType(memory.dtype))
def _(call: Call) -> Llvm:
    return Place.element(call).load_vector(call.context.get_value_type(call.result))


@lowering(store, lambda memory, at, vector: types.void)
def _(call: Call) -> None:
    typed = Call(call.context, call.builder, call.kinds, call.values, VectorType(call.kinds[0].dtype))
    Place.element(call).store_vector(*operands(typed, 2))


@lowering(splat, lambda like, number: VectorType(like.dtype))
def _(call: Call) -> Llvm:
    return operands(call, 1)[0]


@lowering(where, lambda mask, chosen, otherwise: VectorType(mask.real))
def _(call: Call) -> Llvm:
    return call.builder.select(call.values[0], *operands(call, 1, 2))


@lowering(is_nan, lambda x: MaskType(x.real))
def _(call: Call) -> Llvm:
    return call.builder.fcmp_unordered("!=", call.values[0], call.values[0])


@lowering(fma, lambda x, y, z: x)
def _(call: Call) -> Llvm:
    return call_vector(call.builder, "fmuladd", *operands(call, 0, 1, 2))


@lowering(total, lambda x: x.real)
def _(call: Call) -> Llvm:
    parts = [call.builder.extract_element(call.values[0], INT32(lane)) for lane in range(call.kinds[0].count)]
    while len(parts) > 1:
        half = len(parts) // 2
        parts = [call.builder.fadd(low, high) for low, high in zip(parts[:half], parts[half:], strict=True)]
    return parts[0]


def _define_binary(function: Callable[..., object], result: type[_Lanes], build: Callable[..., Llvm]) -> None:
    def typer(x: Llvm, y: Llvm) -> Llvm:
        vectors = [kind for kind in (x, y) if isinstance(kind, VectorType)]
        return result(vectors[0].real) if vectors else None

    patterns = (VectorType, VectorType), (VectorType, types.Number), (types.Number, VectorType)
    lowering(function, typer, *patterns)(lambda call: build(call.builder, *operands(call, 0, 1)))


def _define_comparison(function: Callable[..., object], symbol: str) -> None:
    _define_binary(function, MaskType, lambda builder, x, y: builder.fcmp_ordered(symbol, x, y))


def _define_logic(function: Callable[..., object], build: Callable[..., Llvm]) -> None:
    define = lowering(function, lambda x, y: x if isinstance(x, MaskType) else None, (MaskType, MaskType))
    define(lambda call: build(call.builder, *call.values))


def define_unary(function: Callable[..., object], build: Callable[[Llvm, Llvm], Llvm]) -> None:
    define = lowering(function, lambda x: x if isinstance(x, VectorType) else None, (VectorType,))
    define(lambda call: build(call.builder, call.values[0]))


for _function, _in_place, _build in (
    (operator.add, operator.iadd, ir.IRBuilder.fadd),
    (operator.sub, operator.isub, ir.IRBuilder.fsub),
    (operator.mul, operator.imul, ir.IRBuilder.fmul),
    (operator.truediv, operator.itruediv, ir.IRBuilder.fdiv),
):
    _define_binary(_function, VectorType, _build)
    _define_binary(_in_place, VectorType, _build)
_define_comparison(operator.lt, "<")
_define_comparison(operator.gt, ">")
_define_comparison(operator.le, "<=")
_define_comparison(operator.ge, ">=")
_define_comparison(equal, "==")
_define_logic(operator.or_, ir.IRBuilder.or_)
_define_logic(operator.and_, ir.IRBuilder.and_)
define_unary(operator.neg, ir.IRBuilder.fneg)
define_unary(sqrt, lambda builder, x: call_vector(builder, "sqrt", x))
define_unary(absolute, lambda builder, x: call_vector(builder, "fabs", x))
