"""Kernels that treat each number by itself."""

import math
from typing import get_args

from layerloom.core.engine.cuda.kernel import Indices, Kernel, Longs, Reals, helper, real
from layerloom.core.engine.cuda.kernels.common import bend, put, scramble, sigmoid, split, thread_share, uniform
from layerloom.core.program.functions import Function

FUNCTIONS = get_args(Function)
RELU, CLAMP, LEAKY, ELU, GELU, SILU, SIGMOID, TANH, SOFTPLUS, SOFTSIGN, ASINH, LINE, POWER = range(len(FUNCTIONS))

_ROOT_HALF, _BELL_PEAK = math.sqrt(0.5), 1 / math.sqrt(2 * math.pi)


@helper
def _value_and_slope(function: int, x: float, a: float, b: float) -> tuple[float, float]:
    zero, one = real(0), real(1)
    if function == RELU:
        return zero if x < zero else x, one if x > zero else zero
    if function == CLAMP:
        return a if x < a else b if x > b else x, one if a < x < b else zero
    if function == LEAKY:
        return (x, one) if x > zero else (a * x, a)
    if function == ELU:
        return (b * x, b) if x > zero else (a * b * real(math.expm1(x)), a * b * real(math.exp(x)))
    if function == GELU:
        share = real(math.erfc(-x * real(_ROOT_HALF))) * real(0.5)
        return x * share, share + x * real(math.exp(x * x * real(-0.5))) * real(_BELL_PEAK)
    if function == SILU:
        return x * sigmoid(x), sigmoid(x) * (one + x * sigmoid(-x))
    if function == SIGMOID:
        return sigmoid(x), sigmoid(x) * sigmoid(-x)
    if function == TANH:
        y = real(math.tanh(x))
        return y, one - y * y
    if function == SOFTPLUS:
        soft = (a * x if a * x > zero else zero) + real(math.log1p(math.exp(-abs(a * x))))
        return (x, one) if a * x > b else (soft / a, sigmoid(a * x))
    if function == SOFTSIGN:
        return x / (one + abs(x)), one / ((one + abs(x)) * (one + abs(x)))
    if function == ASINH:
        return real(math.asinh(x)), one / real(math.sqrt(one + x * x))
    if function == LINE:
        return a * x + b, a
    return b * real(x**a), a * b * real(x ** (a - one)) if a != zero else zero


@Kernel
def apply(
    x: Reals, dy: Reals, out: Reals, size: int, function: int, a: float, b: float, backward: bool, add: bool
) -> None:
    """The function's value, or else dy times its slope."""
    for at in thread_share(size):
        value, slope = _value_and_slope(function, x[at], a, b)
        put(out, at, dy[at] * slope if backward else value, add)


@Kernel
def bend_backward(dy: Reals, y: Reals, size: int, slope: float, low: float, high: float) -> None:
    for at in thread_share(size):
        dy[at] = (dy[at] if y[at] > real(0) else dy[at] * slope) if low < y[at] < high else real(0)


@Kernel
def combine(
    x: Reals, other: Reals, y: Reals, size: int, times: bool, add: bool, slope: float, low: float, high: float
) -> None:
    """The sum or the product of two values."""
    for at in thread_share(size):
        put(y, at, bend(x[at] * other[at] if times else x[at] + other[at], slope, low, high), add)


@Kernel
def pass_on(x: Reals, y: Reals, size: int, add: bool) -> None:
    for at in thread_share(size):
        put(y, at, x[at], add)


@Kernel
def dropout(
    x: Reals,
    y: Reals,
    clock: Indices,
    step_keys: Longs,
    place_keys: Longs,
    samples: int,
    size: int,
    rate: float,
    factor: float,
    add: bool,
) -> None:
    """Forward or backward. A step's key has the first sample's place in the batch added to it."""
    for at in thread_share(samples * size):
        sample, place = split(at, size)
        kept = uniform(scramble(step_keys[clock[0]] + sample), place_keys[place]) >= rate
        put(y, at, x[at] * (factor if kept else real(0)), add)
