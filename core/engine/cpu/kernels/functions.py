"""The functions of one number, as `program.functions` defines them."""

import math

from layerloom.core.engine.cpu.kernels.copying import put
from layerloom.core.engine.cpu.native.kernel import Kernel, inlined
from layerloom.core.engine.cpu.native.maths import asinh, erfc, exp, expm1, log1p, power, tanh
from layerloom.core.engine.cpu.native.pointers import Doubles, Reals
from layerloom.core.engine.cpu.native.vectors import Vector, absolute, fma, lanes, load, sqrt, store, where

FUNCTIONS = (
    "relu",
    "sigmoid",
    "tanh",
    "clamp",
    "leaky-relu",
    "elu",
    "gelu",
    "silu",
    "softplus",
    "softsign",
    "asinh",
    "line",
    "power",
)
RELU, SIGMOID, TANH, CLAMP, LEAKY_RELU, ELU, GELU, SILU, SOFTPLUS, SOFTSIGN, ASINH, LINE, POWER = range(len(FUNCTIONS))
# The slopes of these follow from the output, so that the input need not be kept.
SLOPE_FROM_OUTPUT = (RELU, SIGMOID, TANH, CLAMP, LINE)

_ROOT_HALF = math.sqrt(0.5)
_BELL_HEIGHT = 1 / math.sqrt(2 * math.pi)


@inlined
def sigmoid(x: Vector) -> Vector:
    return 1 / (1 + exp(-x))


@inlined
def _value(function: int, x: Vector, a: float, b: float) -> Vector:
    if function == RELU:
        return where(x < 0, 0, x)
    if function == SIGMOID:
        return sigmoid(x)
    if function == TANH:
        return tanh(x)
    if function == CLAMP:
        return where(x < a, a, where(x > b, b, x))
    if function == LEAKY_RELU:
        return where(x > 0, x, x * a)
    if function == ELU:
        return where(x > 0, x, expm1(x) * a) * b
    if function == GELU:
        return x * erfc(x * -_ROOT_HALF) * 0.5
    if function == SILU:
        return x * sigmoid(x)
    if function == SOFTPLUS:
        return where(x * a > b, x, where(x > 0, x, 0) + log1p(exp(-absolute(x * a))) / a)
    if function == SOFTSIGN:
        return x / (1 + absolute(x))
    if function == ASINH:
        return asinh(x)
    if function == LINE:
        return fma(x, a, b)
    return (x * x if a == 2 else power(x, a)) * b


@inlined
def _times_slope(function: int, dy: Vector, x: Vector, a: float, b: float) -> Vector:
    """x is the output for the functions in `SLOPE_FROM_OUTPUT`."""
    if function == RELU:
        return where(x > 0, dy, 0)
    if function == SIGMOID:
        return dy * x * (1 - x)
    if function == TANH:
        return dy * (1 - x * x)
    if function == CLAMP:
        return where((x > a) & (x < b), dy, 0)
    if function == LEAKY_RELU:
        return where(x > 0, dy, dy * a)
    if function == ELU:
        return dy * where(x > 0, b, exp(x) * (a * b))
    if function == GELU:
        return dy * (erfc(x * -_ROOT_HALF) * 0.5 + x * exp(x * x * -0.5) * _BELL_HEIGHT)
    if function == SILU:
        share = sigmoid(x)
        return dy * share * (1 + x * (1 - share))
    if function == SOFTPLUS:
        return where(x * a > b, dy, dy * sigmoid(x * a))
    if function == SOFTSIGN:
        return dy / ((1 + absolute(x)) * (1 + absolute(x)))
    if function == ASINH:
        return dy / sqrt(fma(x, x, 1))
    if function == LINE or a == 0:
        return dy * a
    # The slope can be infinite in the padding, and after a ReLU, where no gradient arrives.
    return where(absolute(dy) > 0, dy * (x if a == 2 else power(x, a - 1)) * (a * b), dy)


@Kernel
def apply_function(x: Reals, y: Reals, numbers: Doubles, size: int, function: int) -> None:
    a, b = numbers[0], numbers[1]
    for at in range(0, size, lanes(x)):
        store(y, at, _value(function, load(x, at), a, b))


@Kernel
def apply_function_backward(
    dx: Reals, dy: Reals, x: Reals, numbers: Doubles, size: int, function: int, add: bool
) -> None:
    a, b = numbers[0], numbers[1]
    for at in range(0, size, lanes(x)):
        put(dx, at, _times_slope(function, load(dy, at), load(x, at), a, b), add)
