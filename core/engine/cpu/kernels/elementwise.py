"""Kernels that treat each number by itself, and so suit any layout."""

from layerloom.core.engine.cpu.kernels.copying import put
from layerloom.core.engine.cpu.native.kernel import Kernel
from layerloom.core.engine.cpu.native.maths import exp, scramble, tanh, uniform
from layerloom.core.engine.cpu.native.pointers import Doubles, Indices, Reals
from layerloom.core.engine.cpu.native.vectors import lanes, load, store, where

FUNCTIONS = ("relu", "tanh", "sigmoid")
RELU, TANH, SIGMOID = range(3)


@Kernel
def apply_function(x: Reals, y: Reals, size: int, function: int) -> None:
    for at in range(0, size, lanes(x)):
        value = load(x, at)
        if function == RELU:
            value = where(value < 0, 0, value)
        elif function == TANH:
            value = tanh(value)
        else:
            value = 1 / (1 + exp(-value))
        store(y, at, value)


@Kernel
def apply_function_backward(dx: Reals, dy: Reals, y: Reals, size: int, function: int, add: bool) -> None:
    for at in range(0, size, lanes(y)):
        value, gradient = load(y, at), load(dy, at)
        if function == RELU:
            gradient = where(value > 0, gradient, 0)
        elif function == TANH:
            gradient *= 1 - value * value
        else:
            gradient *= value * (1 - value)
        put(dx, at, gradient, add)


@Kernel
def add_values(x: Reals, other: Reals, y: Reals, size: int) -> None:
    for at in range(0, size, lanes(x)):
        store(y, at, load(x, at) + load(other, at))


@Kernel
def pass_on(source: Reals, target: Reals, size: int, add: bool) -> None:
    for at in range(0, size, lanes(source)):
        put(target, at, load(source, at), add)


@Kernel
def drop(
    x: Reals,
    y: Reals,
    step_key: Indices,
    place_keys: Indices,
    numbers: Doubles,
    first: int,
    samples: int,
    size: int,
    add: bool,
) -> None:
    """`numbers` holds the rate and the scale of what is kept. The mask is drawn again for the backward pass."""
    rate, scale = numbers[0], numbers[1]
    for sample in range(samples):
        key = scramble(step_key[0] + first + sample)
        for at in range(0, size, lanes(x)):
            kept = uniform(place_keys, at, key, x) >= rate
            put(y, sample * size + at, load(x, sample * size + at) * where(kept, scale, 0), add)
