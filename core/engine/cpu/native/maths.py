"""Functions and random numbers, a whole vector at a time. The rarer ones call the C library lane by lane."""

import math

from llvmlite import ir
from numba import types

from layerloom.core.engine.cpu.native.lowering import (
    INT32,
    INT64,
    Call,
    Llvm,
    broadcast,
    call_named,
    call_vector,
    compiled_only,
    constant,
    lowering,
)
from layerloom.core.engine.cpu.native.pointers import Indices, Place, Reals
from layerloom.core.engine.cpu.native.vectors import Vector, VectorType, define_unary, operands
from layerloom.core.program.random_stream import FIRST_FACTOR, FRACTION_BITS, SECOND_FACTOR

# ln 2 in two parts, the first so short that its product with a whole exponent is exact.
_LN2_HEAD = 0.693145751953125
_LN2_TAIL = 1.42860682030941723212e-6

# Abramowitz and Stegun's formula 7.1.26, which is within 1.5e-7.
_ERFC_SPREAD = 0.3275911
_ERFC_TERMS = (0.254829592, -0.284496736, 1.421413741, -1.453152027, 1.061405429)


def exp(x: Vector) -> Vector:
    """Levels off just inside the range of normal numbers, so it never gives 0 or infinity."""
    compiled_only()


def expm1(x: Vector) -> Vector:
    compiled_only()


def tanh(x: Vector) -> Vector:
    compiled_only()


def erfc(x: Vector) -> Vector:
    compiled_only()


def log1p(x: Vector) -> Vector:
    compiled_only()


def asinh(x: Vector) -> Vector:
    compiled_only()


def power(x: Vector, exponent: float) -> Vector:
    compiled_only()


def with_sign(size: float, x: Vector) -> Vector:
    """`size`, with the sign bit of x."""
    compiled_only()


def truncate(number: float) -> int:
    """Towards zero. Beyond 64 bits it gives the nearest end, and NaN gives 0."""
    compiled_only()


def count_bits(word: int) -> int:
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


def _by_lane(builder: Llvm, name: str, x: Llvm) -> Llvm:
    lane_type = x.type.element
    for lane in map(INT32, range(x.type.count)):
        result = call_named(
            builder, name + "f" * (lane_type == ir.FloatType()), lane_type, builder.extract_element(x, lane)
        )
        x = builder.insert_element(x, result, lane)
    return x


def _erfc(builder: Llvm, x: Llvm) -> Llvm:
    kind = x.type
    if kind.element != ir.FloatType():
        return _by_lane(builder, "erfc", x)
    size, one = call_vector(builder, "fabs", x), constant(kind, 1.0)
    t = builder.fdiv(one, call_vector(builder, "fmuladd", size, constant(kind, _ERFC_SPREAD), one))
    series = constant(kind, 0.0)
    for term in reversed(_ERFC_TERMS):
        series = builder.fmul(builder.fadd(series, constant(kind, term)), t)
    tail = builder.fmul(series, _exp(builder, builder.fneg(builder.fmul(x, x))))
    return builder.select(builder.fcmp_ordered("<", x, kind(None)), builder.fsub(constant(kind, 2.0), tail), tail)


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
    keys = Place.element(call).load_vector(ir.VectorType(INT32, kind.count))
    words = _scramble(builder, builder.xor(keys, broadcast(builder, call.cast(2, types.uint32), kind.count)))
    fractions = builder.lshr(words, constant(words.type, 32 - FRACTION_BITS))
    return builder.fmul(builder.sitofp(fractions, kind), constant(kind, 2.0**-FRACTION_BITS))


@lowering(power, lambda x, exponent: x)
def _(call: Call) -> Llvm:
    return call_vector(call.builder, "pow", *operands(call, 0, 1))


@lowering(with_sign, lambda size, x: x)
def _(call: Call) -> Llvm:
    return call_vector(call.builder, "copysign", *operands(call, 0, 1))


@lowering(truncate, lambda number: types.int64)
def _(call: Call) -> Llvm:
    return call_named(call.builder, "llvm.fptosi.sat.i64.f64", INT64, call.cast(0, types.float64))


@lowering(count_bits, lambda word: types.int64)
def _(call: Call) -> Llvm:
    return call.builder.ctpop(call.integer(0))


define_unary(erfc, _erfc)
define_unary(log1p, lambda builder, x: _by_lane(builder, "log1p", x))
define_unary(asinh, lambda builder, x: _by_lane(builder, "asinh", x))
define_unary(exp, _exp)
define_unary(expm1, _expm1)
define_unary(tanh, _tanh)
