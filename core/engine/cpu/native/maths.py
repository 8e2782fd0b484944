"""exp, tanh and random numbers, a whole vector at a time."""

import math

from llvmlite import ir
from numba import types

from layerloom.core.engine.cpu.native.lowering import (
    INT32,
    Call,
    Llvm,
    broadcast,
    call_vector,
    compiled_only,
    constant,
    load_vector,
    lowering,
)
from layerloom.core.engine.cpu.native.pointers import Indices, Reals
from layerloom.core.engine.cpu.native.vectors import Vector, VectorType, define_unary
from layerloom.core.program.random_stream import FIRST_FACTOR, FRACTION_BITS, SECOND_FACTOR

# ln 2 in two parts, the first so short that its product with a whole exponent is exact.
_LN2_HEAD = 0.693145751953125
_LN2_TAIL = 1.42860682030941723212e-6


def exp(x: Vector) -> Vector:
    """Levels off just inside the range of normal numbers, so it never gives 0 or infinity."""
    compiled_only()


def expm1(x: Vector) -> Vector:
    compiled_only()


def tanh(x: Vector) -> Vector:
    compiled_only()


def scramble(word: int) -> int:
    """`random_stream.scramble` for one word."""
    compiled_only()


def uniform(place_keys: Indices, at: int, sample_key: int, like: Reals) -> Vector:
    """A vector of `random_stream.uniform_numbers`."""
    compiled_only()


def _split_exp(builder: Llvm, x: Llvm) -> tuple[Llvm, Llvm]:
    """2ⁿ and eʳ − 1, where x = n·ln 2 + r and r is small enough for a short series."""
    kind = x.type
    single = kind.element == ir.FloatType()
    bits, fraction, bias, limit, terms = (32, 23, 127, 87.0, 7) if single else (64, 52, 1023, 708.0, 13)

    def number(value: float) -> Llvm:
        return constant(kind, value)

    def fma(*values: Llvm) -> Llvm:
        return call_vector(builder, "fmuladd", *values)

    # Ordered comparisons, so that NaN passes through.
    x = builder.select(builder.fcmp_ordered(">", x, number(limit)), number(limit), x)
    x = builder.select(builder.fcmp_ordered("<", x, number(-limit)), number(-limit), x)
    # Adding this pushes the fraction out, which leaves n + bias in the low bits.
    shifter = number(1.5 * 2**fraction + bias)
    shifted = fma(x, number(1 / math.log(2)), shifter)
    n = builder.fsub(shifted, shifter)
    r = fma(n, number(-_LN2_TAIL), fma(n, number(-_LN2_HEAD), x))
    series = number(1 / math.factorial(terms))
    for power in range(terms - 1, 0, -1):
        series = fma(series, r, number(1 / math.factorial(power)))
    words = ir.VectorType(ir.IntType(bits), kind.count)
    scale = builder.bitcast(builder.shl(builder.bitcast(shifted, words), constant(words, fraction)), kind)
    return scale, builder.fmul(series, r)


def _exp(builder: Llvm, x: Llvm) -> Llvm:
    scale, rest = _split_exp(builder, x)
    return call_vector(builder, "fmuladd", scale, rest, scale)


def _expm1(builder: Llvm, x: Llvm) -> Llvm:
    scale, rest = _split_exp(builder, x)
    return call_vector(builder, "fmuladd", scale, rest, builder.fsub(scale, constant(x.type, 1.0)))


def _tanh(builder: Llvm, x: Llvm) -> Llvm:
    grown = _expm1(builder, builder.fadd(x, x))
    return builder.fdiv(grown, builder.fadd(grown, constant(x.type, 2.0)))


def _scramble(builder: Llvm, words: Llvm) -> Llvm:
    def number(value: int) -> Llvm:
        return constant(words.type, value) if isinstance(words.type, ir.VectorType) else INT32(value)

    for shift, factor in ((16, FIRST_FACTOR), (15, SECOND_FACTOR)):
        words = builder.mul(builder.xor(words, builder.lshr(words, number(shift))), number(factor))
    return builder.xor(words, builder.lshr(words, number(16)))


@lowering(scramble, lambda word: types.uint32)
def _(call: Call) -> Llvm:
    return _scramble(call.builder, call.cast(0, types.uint32))


@lowering(uniform, lambda place_keys, at, sample_key, like: VectorType(like.dtype))
def _(call: Call) -> Llvm:
    builder, kind = call.builder, call.context.get_value_type(call.result)
    keys = load_vector(builder, call.element(), ir.VectorType(INT32, kind.count))
    words = _scramble(builder, builder.xor(keys, broadcast(builder, call.cast(2, types.uint32), kind.count)))
    fractions = builder.lshr(words, constant(words.type, 32 - FRACTION_BITS))
    return builder.fmul(builder.sitofp(fractions, kind), constant(kind, 2.0**-FRACTION_BITS))


define_unary(exp, _exp)
define_unary(expm1, _expm1)
define_unary(tanh, _tanh)
